"""What the commands do with a case that has `[[draw]]`."""

import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from precision.cli.concluding import conclude
from precision.cli.formula_file import KINDS, FormulaOptions, refuse
from precision.cli.gate import threshold
from precision.cli.next_commands import Options, after_measuring, flag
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
    *written: Path | None,
    device: Options | None = None,
    rows: "pd.DataFrame | None" = None,
) -> None:
    """Print the verdict, and gate. `options` gave the frame and its drawing, or else a `device` drew it."""
    from precision.report.terminal.frames import FrameOutcome

    start, settings = time.monotonic(), device or inquiry.renderer.config.describe()
    outcome = FrameOutcome(options["path"], inquiry.summary(report.effort), inquiry, settings, rows)
    commands = after_measuring(outcome.summary, options, not device, fail_above=report.fail_above)
    conclude(outcome, {**options, "draw": None}, report, commands, start, *written)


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
    report_frame(options, inquiry, report, out, picture, rows=table if pixels else None)


def _write_picture(path: Path, picture: "np.ndarray") -> None:
    import numpy as np
    from PIL import Image, PngImagePlugin

    info = PngImagePlugin.PngInfo()
    info.add_text("Software", "precision")
    with atomically(path) as file:
        Image.fromarray(np.rint(255 * np.nan_to_num(picture)).astype(np.uint8)).save(
            file, "PNG", pnginfo=info
        )
