"""How `measure` and `gpu` end, whatever drew the case: one table, summary, page and gate."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from precision.analysis.lost_digits import slack_effect
from precision.cli.gate import gate, threshold
from precision.cli.next_commands import Options, after_measuring, typed
from precision.cli.options import ReportOptions, parse_pixels
from precision.devices.table import DeviceMeasurement
from precision.measuring import Measurement, Tile, more_columns, recorded
from precision.progress import Share, progress
from precision.report.terminal.explanation import slack_lines
from precision.report.terminal.outcome import Outcome
from precision.report.terminal.summary import case_settings
from precision.truth import Truth
from precision.verdict import CLEAN, assess


def judge_and_report(
    options: Options,
    drawn: Measurement | DeviceMeasurement,
    report: ReportOptions,
    out: Path | None,
    budget: bool = False,
    levels: bool = False,
) -> None:
    """Go through the tiles once: for the verdict, for `out`, and for the rows of `pixels`.

    `options` are those that the case and its drawing were given by.
    """
    pixels, start = parse_pixels(report.pixel), time.monotonic()
    settings = drawn.config.describe() if isinstance(drawn, Measurement) else drawn.describe()
    kept: list[Tile] = []

    def watch(tiles: Iterable[Tile]) -> Iterable[Tile]:
        if out:
            from precision.study.error_file import saved

            parameters = case_settings(drawn.case) | settings | recorded(drawn.case)
            tiles = saved(tiles, drawn.table, out, parameters)
        if pixels:
            kept.extend(tiles)
        return kept or _with_progress(tiles, drawn.truth)

    for_table = more_columns(drawn, budget, levels) if out or pixels or budget or levels else None
    summary = assess(
        drawn, pixels, threshold(report.fail_above), report.effort, for_table=for_table, watch=watch
    )
    rows = drawn.table(kept) if pixels else None
    outcome = Outcome(options["path"], drawn.case, settings, summary, pixels, rows, [out] if out else [])
    if isinstance(drawn, DeviceMeasurement):
        outcome.not_run = drawn.not_run
    elif effects := slack_effect(drawn, summary):
        outcome.extras["slack"] = effects, list(slack_lines(effects))
    judging = {"pixel": report.pixel, "fail_above": report.fail_above}
    commands = after_measuring(summary, options, isinstance(drawn, Measurement), **judging)
    if outcome.not_run and summary.verdict == CLEAN:  # our own pipeline does run it
        commands = [typed("measure", options, values=None, **judging)]
    if report.html:
        from precision.cli.pages import case_page

        case_page(report.html, drawn, outcome, {**options, **judging}, commands, time.monotonic() - start)
        outcome.files.append(report.html)
    print(outcome.json() if report.as_json else outcome.text(commands, report.everything))
    gate(report.fail_above, summary.verdict)


def _with_progress(tiles: Iterable[Tile], truth: Truth) -> Iterator[Tile]:
    """Tiles come in order of triangle and row, so the area of the boxes so far tells how far they are."""
    left, right, top, bottom = truth.boxes
    areas = np.cumsum((right - left) * (bottom - top))
    with progress(Share("the frame", int(areas[-1]))) as task:
        for tile in tiles:
            for last, y in zip(tile.fragments.triangle[-1:], tile.fragments.y[-1:], strict=True):
                rows_to_go = bottom[last] - np.clip(y, top[last], bottom[last])
                task.done = int(areas[last] - (right[last] - left[last]) * rows_to_go)
            yield tile
