"""What the commands do with a case that has `[[draw]]`."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from precision.cli.formula_file import KINDS, FormulaOptions, refuse
from precision.cli.gate import gate, threshold
from precision.cli.next_commands import Options, flag, typed
from precision.cli.options import CaseOptions, PipelineOptions, ReportOptions, parse_pixels
from precision.errors import InputError
from precision.files import ERROR_TABLE, FIGURE, atomically, check_output
from precision.limits import TEXT_BYTES, no_larger

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from precision.scene.frames.frame import Frame
    from precision.verdict import FrameInquiry

Draw = Annotated[str | None, Option(metavar="NAME", help="Of a frame, only this draw.", show_default=False)]
FRAME = "a case with [[draw]]"
DRAWS = re.compile(rb"""(?m)^\W*draw["']?\s*(\]\]|=)""")


def frame_in(
    case: CaseOptions, formula: FormulaOptions, accuracy: str | None = None, **not_for_frames: Any
) -> "Frame | None":
    """None if the file holds no frame. A large case of triangles is not read twice to find that out."""
    text = b""
    with suppress(OSError, InputError):
        text = no_larger(case.path, TEXT_BYTES).read_bytes() if case.path.suffix.lower() == ".toml" else b""
    if not DRAWS.search(text):
        return None

    from precision.graph.accuracy import api_named
    from precision.numbers.names import number
    from precision.scene.frames.frame import Frame

    if not isinstance(frame := case.read_any(), Frame):
        return None
    refuse(vars(replace(formula, mediump=None)), KINDS, case.path)
    for name in (name for name, x in not_for_frames.items() if x is not None and x is not False):
        raise InputError(f"{flag(name)} is not for {FRAME}, which is judged by its whole picture")
    frame = replace(frame, accuracy=api_named(accuracy).name) if accuracy else frame
    return replace(frame, mediump=number(formula.mediump).name) if formula.mediump else frame


def inquiry_into(
    frame: "Frame", pipeline: PipelineOptions, draw: str | None, limit: float | None = None
) -> "FrameInquiry":
    from precision.verdict import FrameInquiry

    if str(pipeline.profile).strip().lower() == "all":
        raise InputError(f"{FRAME} takes one profile, not --profile all")
    pipeline.config()  # so that `--set draw=a` is an unknown setting
    return FrameInquiry.under(frame, pipeline.keywords() | {"draw": draw}, threshold(limit))


def report_frame(
    options: Options,
    inquiry: "FrameInquiry",
    report: ReportOptions,
    files: Sequence[Path] = (),
    device: Options | None = None,
    rows: "pd.DataFrame | None" = None,
) -> None:
    """Print the verdict, and gate. `options` gave the frame and its drawing, or else a `device` drew it."""
    from precision.report.terminal.frames import frame_answer, frame_data, frame_heading, table_lines
    from precision.report.terminal.summary import as_json, plain
    from precision.report.terminal.text import closing

    start, commands = time.monotonic(), []
    summary = inquiry.summary(report.effort)
    run = options["path"], inquiry.renderer.frame, device or inquiry.renderer.config.describe()
    advised = {**options, "draw": None, "fail_above": report.fail_above}
    if spot := next((s.spot for s in summary.symptoms if s.weight == "shows"), None):
        ours = [typed("advise", advised), typed("explain", options, pixel=f"{spot.x},{spot.y}")]
        commands = ours if inquiry.picture is None else [typed("measure", options)]
    if report.html:
        from precision.cli.pages import frame_page

        frame_page(report.html, inquiry, summary, run[2], advised, commands, time.monotonic() - start)
        files = [*files, report.html]
    if report.as_json:
        print(as_json(frame_data(*run) | plain(summary), rows=rows, files=files))
    else:
        heading, tail = frame_heading(*run, report.everything), closing(commands, files)
        lines = [] if rows is None else table_lines(rows)
        print(frame_answer(summary, inquiry.screen, heading, tail, report.everything, lines))
    gate(report.fail_above, summary.verdict)


def measure_frame(
    options: Options,
    inquiry: "FrameInquiry",
    report: ReportOptions,
    out: Path | None,
    picture: Path | None,
    budget: bool,
) -> None:
    """Chosen pixels limit the table. The verdict is always that of the whole picture."""
    from precision.measuring import frame_table
    from precision.study.error_file import saved

    check_output(out, ERROR_TABLE)
    check_output(picture, FIGURE)
    pixels, table = parse_pixels(report.pixel), None
    if out or pixels:
        table = frame_table(inquiry.renderer, pixels, budget, inquiry.only)
    elif budget:
        raise InputError(f"in {FRAME}, --budget adds columns to the table of --out or --pixel")
    if out and table is not None:
        list(saved([table], lambda _: table, out, table.attrs))
    if picture:
        _write_picture(picture, inquiry.drawn)
    report_frame(options, inquiry, report, list(filter(None, [out, picture])), rows=table if pixels else None)


def _write_picture(path: Path, picture: "np.ndarray") -> None:
    import numpy as np
    from PIL import Image, PngImagePlugin

    info = PngImagePlugin.PngInfo()
    info.add_text("Software", "precision")
    with atomically(path) as file:
        Image.fromarray(np.rint(255 * np.nan_to_num(picture)).astype(np.uint8)).save(
            file, "PNG", pnginfo=info
        )


def explain_frame(
    options: Options, inquiry: "FrameInquiry", pixel: list[str] | None, everything: bool, json: bool
) -> None:
    """With no pixel, at the worst."""
    from precision.analysis.explaining.frames import explain_pixel, worst_pixel
    from precision.report.terminal.explanation import LINES
    from precision.report.terminal.frames import frame_data, frame_heading, pixel_blocks
    from precision.report.terminal.summary import as_json
    from precision.report.terminal.text import answer, closing

    found = [explain_pixel(inquiry, each) for each in parse_pixels(pixel) or [worst_pixel(inquiry)]]
    run = options["path"], inquiry.renderer.frame, inquiry.renderer.config.describe()
    if json:
        return print(as_json(frame_data(*run), explanations=found))
    tail = closing([typed("advise", options, draw=None)] if any(e.shows for e in found) else [])
    blocks = (block for e in found for block in pixel_blocks(e, everything))
    print(answer(frame_heading(*run, everything), blocks, tail, everything, LINES))
