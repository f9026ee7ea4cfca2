"""How `measure` and `gpu` end, whatever was judged: one page, one answer and one gate."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from precision.cli.gate import gate, threshold
from precision.cli.next_commands import Options, after_measuring, typed
from precision.cli.options import ReportOptions, parse_pixels
from precision.progress import Share, progress

if TYPE_CHECKING:
    from precision.devices.table import DeviceMeasurement
    from precision.measuring import Measurement, Tile
    from precision.report.terminal.outcome import Outcome
    from precision.truth import Truth


def conclude(
    outcome: "Outcome",
    options: Options,
    report: ReportOptions,
    commands: list[str],
    start: float,
    *written: Path | None,
) -> None:
    """`options` are those for `advise`, `commands` what to run next, and `start` when the judging began."""
    if report.html:
        from precision.cli.pages import measured_page

        advised = {**options, "fail_above": report.fail_above}
        measured_page(report.html, outcome, advised, commands, time.monotonic() - start)
    files = list(filter(None, [*written, report.html]))
    print(outcome.json(files) if report.as_json else outcome.text(commands, files, report.everything))
    gate(report.fail_above, outcome.summary.verdict)


def judge_and_report(
    options: Options,
    drawn: "Measurement | DeviceMeasurement",
    report: ReportOptions,
    out: Path | None,
    budget: bool = False,
    levels: bool = False,
) -> None:
    """Go through a case's tiles once: for the verdict, for `out`, and for the rows of `pixels`.

    `options` are those that the case and its drawing were given by.
    """
    from precision.analysis.lost_digits import slack_effect
    from precision.measuring import Measurement, more_columns, recorded
    from precision.report.terminal.outcome import CaseOutcome
    from precision.report.terminal.summary import case_settings
    from precision.verdict import CLEAN, assess

    pixels, start, kept = parse_pixels(report.pixel), time.monotonic(), list["Tile"]()
    settings = drawn.config.describe() if isinstance(drawn, Measurement) else drawn.describe()

    def watch(tiles: Iterable["Tile"]) -> Iterable["Tile"]:
        if out:
            from precision.study.error_file import saved

            tiles = saved(
                tiles, drawn.table, out, case_settings(drawn.case) | settings | recorded(drawn.case)
            )
        if pixels:
            kept.extend(tiles)
        return kept or _with_progress(tiles, drawn.truth)

    for_table = more_columns(drawn, budget, levels) if out or pixels or budget or levels else None
    summary = assess(
        drawn, pixels, threshold(report.fail_above), report.effort, for_table=for_table, watch=watch
    )
    rows = drawn.table(kept) if pixels else None
    outcome = CaseOutcome(options["path"], summary, drawn, drawn.case, settings, pixels, rows)
    if isinstance(drawn, Measurement):
        outcome.slack = slack_effect(drawn, summary)
    else:
        outcome.not_run = drawn.not_run
    judging = {"pixel": report.pixel, "fail_above": report.fail_above}
    commands = after_measuring(summary, options, isinstance(drawn, Measurement), **judging)
    if outcome.not_run and summary.verdict == CLEAN:  # our own pipeline does run it
        commands = [typed("measure", options, values=None, **judging)]
    conclude(outcome, {**options, **judging}, report, commands, start, out)


def _with_progress(tiles: Iterable["Tile"], truth: "Truth") -> Iterator["Tile"]:
    """Tiles come in order of triangle and row, so the area of the boxes so far tells how far they are."""
    import numpy as np

    left, right, top, bottom = truth.boxes
    areas = np.cumsum((right - left) * (bottom - top))
    with progress(Share("the frame", int(areas[-1]))) as task:
        for tile in tiles:
            for last, y in zip(tile.fragments.triangle[-1:], tile.fragments.y[-1:], strict=True):
                rows_to_go = bottom[last] - np.clip(y, top[last], bottom[last])
                task.done = int(areas[last] - (right[last] - left[last]) * rows_to_go)
            yield tile
