"""A frame's verdict, and one of its pixels explained, in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from precision.analysis.explaining.frames import PixelExplanation
from precision.printing import printable
from precision.report.terminal.explanation import explained_blocks
from precision.report.terminal.outcome import Outcome
from precision.report.terminal.summary import as_json, as_texts, changed_settings, plain
from precision.report.terminal.text import Block, fitted, wrapped
from precision.scene.frames.frame import Frame
from precision.scene.frames.schema import Draw
from precision.verdict import FrameInquiry, Symptom, count

BY_PICTURE = (
    "judged by the picture: an error shows from 2 of 255, but for tiny slides and a few flips at edges"
)


def frame_data(name: object, frame: Frame, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What was run, to open a command's JSON."""
    own = {"viewport": list(frame.viewport), "frames": frame.frames, "mediump": _mediump(frame)}
    draws = [draw.name for draw in frame.draw]
    rest = {"notes": frame.notes, "draws": draws, "left_out": frame.left_out}
    return {"case": str(name), "settings": {**own, **settings}, **rest}


def _mediump(frame: Frame) -> str:
    return str(getattr(frame.mediump, "name", frame.mediump))


def draw_count(draws: Iterable[Draw]) -> str:
    """Clears and copies are not counted."""
    return count(sum(not (each.clear or each.blit) for each in draws), "draw")


def frame_heading(name: object, frame: Frame, settings: Mapping[str, Any], everything: bool) -> list[str]:
    width, height = frame.viewport
    draws = draw_count(frame.draw)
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


@dataclass
class FrameOutcome(Outcome):
    inquiry: FrameInquiry
    settings: Mapping[str, Any]
    rows: pd.DataFrame | None  # its table, at the pixels that were asked for

    def place(self, symptom: Symptom) -> str:
        return f"pixel {symptom.spot.x},{symptom.spot.y}" if symptom.spot else ""

    def where(self, symptom: Symptom, everything: bool) -> str:
        if not (spot := symptom.spot) or symptom.reason not in ("slide", "color", "depth", "holes"):
            return self.place(symptom)
        drawn, true = (
            _color(x[spot.y, spot.x]) for x in (self.inquiry.screen.drawn, self.inquiry.screen.true)
        )
        return f"{self.place(symptom)} is {drawn}, and truly {true}"

    def ran(self, everything: bool) -> list[str]:
        return frame_heading(self.name, self.inquiry.renderer.frame, self.settings, everything)

    def facts(self, everything: bool) -> Iterator[Block]:
        if errors := [a.error for a in self.summary.attributes if a.error]:
            worst, p99 = max(errors, key=lambda each: each.worst), max(each.p99 for each in errors)
            at = f"{255 * worst.worst:.3g} at pixel {worst.x},{worst.y}"
            yield [f"errors on screen, of 255: worst {at}; 99th percentile {255 * p99:.3g}"]
        yield [BY_PICTURE]
        if (rows := self.rows) is not None:
            columns = ["draw", "output", "x", "y", "value", "truth", *rows.filter(regex="^error")]
            yield from zip(as_texts(rows.loc[rows.x >= 0, columns]).to_string(index=False).splitlines())

    def json(self, files: Sequence[Path]) -> str:
        data = frame_data(self.name, self.inquiry.renderer.frame, self.settings) | plain(self.summary)
        return as_json(data, rows=self.rows, files=files)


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
    if e.shader:
        yield from explained_blocks([e.shader], lambda shader: f"{shader.output}, in {e.where}", everything)
