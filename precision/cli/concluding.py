"""How `measure` and `gpu` end, whatever drew the case: one table, summary, page and gate."""

from pathlib import Path

from precision.analysis.picturing.cells import Cells, Window
from precision.cli.gate import gate, threshold
from precision.devices.table import DeviceMeasurement
from precision.measurements import tiles_of
from precision.measuring.lost_digits import slack_effect
from precision.measuring.measurement import Measurement
from precision.report.terminal.explanation import slack_lines
from precision.report.terminal.outcome import Pixels, conclude


def judge_and_report(
    name: object,
    drawn: Measurement | DeviceMeasurement,
    pixels: Pixels | None,
    out: Path | None,
    html: Path | None,
    as_json: bool,
    fail_above: float | None,
    budget: bool = False,
) -> None:
    cells = Cells(drawn.truth, Window.whole(drawn.case.viewport)) if html else None
    tiles = tiles_of(drawn, pixels, budget)
    tiles = cells.watch(tiles) if cells else tiles
    settings = drawn.config.describe() if isinstance(drawn, Measurement) else drawn.describe()
    outcome = conclude(name, drawn, settings, tiles, pixels, out, threshold(fail_above))
    if isinstance(drawn, Measurement) and (effects := slack_effect(drawn, outcome.summary)):
        outcome.extras["slack"] = effects, list(slack_lines(effects))
    if html and cells:
        from precision.analysis.picturing.portraits import portraits
        from precision.report.pages.html import write_page

        write_page(html, outcome, portraits(drawn, outcome.summary, cells, whole_frame=not pixels))
        outcome.files.append(html)
    print(outcome.json() if as_json else outcome.text())
    gate(fail_above, outcome.summary.verdict)
