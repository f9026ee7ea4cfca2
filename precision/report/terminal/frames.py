"""A frame's verdict, and one of its pixels explained, in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from precision.analysis.explaining.frames import PixelExplanation
from precision.report.terminal.explanation import figures, findings, operation_blocks
from precision.report.terminal.summary import changed_settings
from precision.report.terminal.text import Block, answer, fitted, printable, wrapped
from precision.report.terminal.verdict import story_lines
from precision.scene.frames.frame import Frame
from precision.verdict import Screen, Summary, Symptom, count


def frame_data(name: object, frame: Frame, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What was run, to open a command's JSON."""
    own = {"viewport": list(frame.viewport), "frames": frame.frames, "mediump": _mediump(frame)}
    draws = [draw.name for draw in frame.draw]
    rest = {"notes": frame.notes, "draws": draws, "left_out": frame.left_out}
    return {"case": str(name), "settings": {**own, **settings}, **rest}


def _mediump(frame: Frame) -> str:
    return str(getattr(frame.mediump, "name", frame.mediump))


def frame_heading(name: object, frame: Frame, settings: Mapping[str, Any], everything: bool) -> list[str]:
    width, height = frame.viewport
    draws = count(sum(not (each.clear or each.blit) for each in frame.draw), "draw")
    draws += f" into {count(len(frame.target), 'target')} at {width}x{height}"
    times = f", {frame.frames:,} times" * (frame.frames > 1)
    if "renderer" in settings:
        return wrapped(f"{name}: {draws}{times}, on {settings['renderer']}, {settings['version']}", "")
    types = f"in {settings['number']}, with mediump in {_mediump(frame)}"
    notes = [wrapped(f"note: {note}", "") for note in frame.notes]
    title = wrapped(f"{name}: {draws}{times}, {types}", "")
    return [*title, *changed_settings(settings, everything), *fitted(notes, 4, everything)]


def _color(rgb: Sequence[float]) -> str:
    return " ".join(f"{255 * x:.{2 if 255 * x < 1 else 4}g}".replace("nan", "NaN") for x in rgb)


def frame_answer(
    summary: Summary, screen: Screen, heading: Block, tail: Block, everything: bool, rows: Block = ()
) -> str:
    def place(_: Summary, symptom: Symptom) -> str:
        if not (spot := symptom.spot):
            return ""
        colors = (
            f" is {_color(screen.drawn[spot.y, spot.x])}, and truly {_color(screen.true[spot.y, spot.x])}"
        )
        return f"pixel {spot.x},{spot.y}" + colors * (symptom.reason in ("slide", "color", "depth", "holes"))

    head = story_lines(summary, everything, place=place)
    return answer(head, zip(["", *heading, *_figures(summary), *rows]), tail, everything)


def _figures(summary: Summary) -> Iterator[str]:
    if errors := [a.error for a in summary.attributes if a.error]:
        worst, p99 = max(errors, key=lambda each: each.worst), max(each.p99 for each in errors)
        at = f"{255 * worst.worst:.3g} at pixel {worst.x},{worst.y}"
        yield f"errors on screen, of 255: worst {at}; 99th percentile {255 * p99:.3g}"
    yield "judged by the picture: an error shows from 2 of 255, but for tiny slides and a few flips at edges"


def pixel_blocks(e: PixelExplanation, everything: bool) -> Iterator[Block]:
    wrote = f", last written by draw {printable(e.draw)}" if e.draw else ""
    lines = ["", f"pixel {e.x},{e.y}{wrote}: it is {_color(e.value)} of 255, and truly {_color(e.truth)}"]
    if e.with_noise:
        lines += [f"  That is with the same noise in both. With its own it is {_color(e.with_noise)}."]
    if e.true_draw != e.draw:
        writer = f"draw {printable(e.true_draw)}" if e.true_draw else "no draw"
        lines += [f"  With no rounding, {writer} would write it last."]
    lines += [] if e.shows else ["  That does not show."]
    yield [*lines, *wrapped(f"Cause: {e.cause.text}.", most=None if everything else 6)] if e.cause else lines
    if e.stages:
        rows = [
            f"  {255 * error:>10.3g}  {printable(stage)}".replace("nan", "NaN")
            for stage, error in e.stages.items()
        ]
        yield ["", "  The pixel's error, of 255, if only this rounds:", *rows]
    if shader := e.shader:
        sentences = [figures(shader), *findings(shader)]
        lines = [line for each in sentences for line in wrapped(each, most=None if everything else 4)]
        yield ["", *wrapped(f"{shader.output}, in {e.where}", ""), *lines]
        yield from operation_blocks(shader, everything)


def table_lines(rows: pd.DataFrame) -> list[str]:
    """A frame's table at chosen pixels, with every digit of the value and the truth."""
    shown = rows.loc[
        rows.x >= 0, ["draw", "output", "x", "y", "value", "truth", *rows.filter(regex="^error")]
    ]
    for name in shown.select_dtypes(float):
        shown[name] = [repr(x) if name in ("value", "truth") else f"{x:.4g}" for x in shown[name].tolist()]
    shown[["draw", "output"]] = shown[["draw", "output"]].astype(str).map(printable)
    return shown.to_string(index=False).splitlines()
