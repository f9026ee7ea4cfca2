"""The page of proven_bounds."""

from collections.abc import Sequence

import pandas as pd

from precision.report import Page, readable
from precision.studies.proven_bounds import PROVEN
from precision.study.tallies import rows_of

LABELS = {
    "limit": "proven limit",
    "found": "worst found",
    "error": "error (units of the attribute)",
    "depth_ratio": "depth ratio",
    "w": "the tip's w",
    "below_px": "below the horizon (px)",
}


def curves(page: Page, rows: pd.DataFrame, sweep: str, caption: str) -> None:
    """A figure of one sweep, and a table of its hardest end."""
    rows = rows_of(rows, sweep=sweep)
    long = rows.rename(columns={"at": sweep}).melt(
        ["number", "method", sweep], ["limit", "found"], var_name="figure", value_name="error"
    )
    options = {"dash": "figure", "col": "method", "wrap": 4, "reverse_x": sweep != "depth_ratio"}
    page.lines(sweep, caption, long, x=sweep, y="error", labels=LABELS, **options)
    last = rows_of(rows, at=page[f"last_{sweep}"])
    cells = [
        f"≤ {readable(row.limit)}, found {readable(row.found)}" if row.outcome == PROVEN else row.outcome
        for row in last.itertuples()
    ]
    page.table(last.assign(cell=cells).pivot_table("cell", "method", "number", "first", sort=False))


# fmt: off
def report(page: Page, rows: pd.DataFrame, methods: Sequence[str]) -> None:
    page.section("Rounding error", 10)
    page.values["tried"] = len(rows)
    counts = """Of {tried} rows in all types, {proven} have a proven limit, {none} are shown to have none, and
        {not_settled} are not settled."""
    page.answer("""In {numbers[0]} a proven limit is typically {gap_median} times the worst error found, and
        at most {gap_max} times. """ + counts, otherwise=counts)
    page.text("""
        The true worst error lies between the two lines of each type. A cross marks a row with no limit. In
        the tables, "there is none" means that some point gives a NaN or an overflow, and "not settled" that
        neither such a point nor a limit was found.

        ## Against the depth ratio""")
    curves(page, rows, "depth_ratio", "Along the row through the tip. The table is for {last_depth_ratio}.")
    page.text("## As w nears zero")
    curves(page, rows, "w", "Along the middle row of the frame. The table is for w = {last_w}.")
    page.text("## In the rows under the horizon")
    curves(page, rows, "below_px", "In metres across the ground. The table is for {last_below_px} px.")

    page.rule("""**On an edge, barycentrics in {numbers[0]} are never more than {edge_limit} out,** if its
        ends have values from 0 to 1 and w from 1 to {edge_ratio}, and lie at x = 0 and x = 1 on screen.
        An error of {edge_found} was found.""")
    page.rule("""**With barycentrics in {numbers[0]}, no point of this study's triangle slides by more than
        {triangle_limit} px** at a depth ratio of {last_depth_ratio}, however its inputs and operations
        round, if nothing is snapped. A slide of {triangle_found} px was found.""", gallery=False)
    if "barycentric" in methods:
        page.rule("""**{last_below_px} px under the horizon, this study's ground is within
            {limit_below_px_barycentric} m of its place across,** all along the row, with barycentrics in
            {numbers[0]}, if its far corners are directions and nothing is clipped.""", gallery=False)
    if {"barycentric", "plane"} <= set(methods):
        page.rule("""**With this study's tip off screen at w = {last_w}, barycentrics beat a plane that is
            anchored there.** In {numbers[0]}, unclipped, they are within {limit_w_barycentric} all along the
            middle row, where the plane is {found_w_plane} out at some point.""",
            when=page["limit_w_barycentric"] < page["found_w_plane"], gallery=False)
