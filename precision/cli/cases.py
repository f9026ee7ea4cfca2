"""The command `measure`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from precision.cli.gate import gate, threshold
from precision.cli.options import (
    CaseOptions,
    FailAbove,
    Json,
    Out,
    PipelineOptions,
    Pixels,
    grouped,
    parse_pixels,
)
from precision.files import ERROR_TABLE, PAGE, check_output


@grouped
def measure(
    case: CaseOptions,
    pipeline: PipelineOptions,
    pixel: Pixels = None,
    budget: Annotated[bool, typer.Option("--budget", help="Split the error into its six causes.")] = False,
    out: Out = None,
    html: Annotated[Path | None, typer.Option(metavar="F.html", help="Write a page with pictures.")] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Measure how wrong every pixel of a case is, and say whether it shows."""
    from precision.analysis.picturing.cells import Cells, Window
    from precision.measuring.budget import with_budget
    from precision.measuring.lost_digits import slack_effect
    from precision.measuring.measurement import Measurement
    from precision.report.terminal.explanation import slack_lines
    from precision.report.terminal.outcome import conclude

    check_output(out, ERROR_TABLE)
    check_output(html, PAGE)
    config, pixels = pipeline.config(), parse_pixels(pixel)
    measurement = Measurement(config.fitting(case.read()), config)
    cells = Cells(measurement.truth, Window.whole(measurement.case.viewport)) if html else None
    tiles = cells.watch(measurement.tiles(pixels)) if cells else measurement.tiles(pixels)
    tiles = with_budget(measurement, tiles) if budget else tiles
    outcome = conclude(case.path, measurement, config.describe(), tiles, pixels, out, threshold(fail_above))
    if effects := slack_effect(measurement, outcome.summary):
        outcome.extras["slack"] = effects, list(slack_lines(effects))
    if html and cells:
        from precision.analysis.picturing.portraits import portraits
        from precision.report.pages.html import write_page

        write_page(html, outcome, portraits(measurement, outcome.summary, cells, whole_frame=not pixels))
        outcome.files.append(html)
    print(outcome.json() if as_json else outcome.text())
    gate(fail_above, outcome.summary.verdict)


commands: list[Callable[..., None]] = [measure]
