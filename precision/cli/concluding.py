"""How `measure` and `gpu` end, whatever drew the case: one table, summary, page and gate."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from precision.analysis.lost_digits import slack_effect
from precision.analysis.picturing.cells import CellGrid, Cells
from precision.cli.gate import gate, threshold
from precision.cli.next_commands import Options, after_measuring
from precision.devices.table import DeviceMeasurement
from precision.measuring import Measurement, Tile, more_columns, recorded
from precision.progress import Share, progress
from precision.report.terminal.explanation import slack_lines
from precision.report.terminal.outcome import Outcome, Pixels
from precision.report.terminal.summary import case_settings
from precision.report.terminal.verdict import STORIES
from precision.truth import Truth
from precision.verdict import assess


def judge_and_report(
    options: Options,
    drawn: Measurement | DeviceMeasurement,
    pixels: Pixels | None,
    out: Path | None,
    html: Path | None,
    as_json: bool,
    fail_above: float | None,
    everything: bool,
    budget: bool = False,
    levels: bool = False,
) -> None:
    """Go through the tiles once: for the verdict, for `out`, for the page, and for the rows of `pixels`.

    `options` are those that the case and its drawing were given by.
    """
    cells = Cells(drawn.truth, CellGrid.whole(drawn.case.viewport)) if html else None
    settings = drawn.config.describe() if isinstance(drawn, Measurement) else drawn.describe()
    kept: list[Tile] = []

    def watch(tiles: Iterable[Tile]) -> Iterable[Tile]:
        tiles = cells.watch(tiles) if cells else tiles
        if out:
            from precision.study.error_file import saved

            tiles = saved(
                tiles, drawn.table, out, case_settings(drawn.case) | settings | recorded(drawn.case)
            )
        if pixels:
            kept.extend(tiles)
        return kept or _with_progress(tiles, drawn.truth)

    more = more_columns(drawn, budget, levels)
    summary = assess(
        drawn,
        pixels or None,
        threshold(fail_above),
        more=more,
        watch=watch,
        tables=bool(out or pixels or budget),
        most=None if everything or as_json else STORIES,
    )
    rows = drawn.table(kept) if pixels else None
    outcome = Outcome(options["path"], drawn.case, settings, summary, pixels, rows, [out] if out else [])
    if isinstance(drawn, Measurement) and (effects := slack_effect(drawn, summary)):
        outcome.extras["slack"] = effects, list(slack_lines(effects))
    if html and cells:
        from precision.analysis.picturing.portraits import portraits
        from precision.report.pages.html import write_page

        write_page(html, outcome, portraits(drawn, summary, cells, whole_frame=not pixels))
        outcome.files.append(html)
    chosen = [f"{x},{y}" for x, y in pixels or ()]
    commands = after_measuring(
        summary, options, isinstance(drawn, Measurement), pixel=chosen, fail_above=fail_above
    )
    print(outcome.json() if as_json else outcome.text(commands, everything))
    gate(fail_above, summary.verdict)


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
