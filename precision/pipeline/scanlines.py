"""Coverage by walking edges from row to row, in the type under study. Neighbours can disagree on a pixel."""

from typing import NamedTuple

from precision.numbers.value import Condition, Value, floor, where
from precision.pipeline.geometry import Triple


class Edge(NamedTuple):
    """An edge as it is walked, from its end with the lesser y."""

    first_row: Value
    height: Value  # from the centre of that row to the far end
    start: Value  # x + ½ on that row, so that truncating it gives a column
    slope: Value


def ceiling(x: Value) -> Value:
    return -floor(-x)


def walk(xs: Triple, ys: Triple, p: int, q: int) -> Edge:
    slope = where(ys[q] == ys[p], 0, (xs[q] - xs[p]) / (ys[q] - ys[p]))
    first_row = ceiling(ys[p] - 0.5)
    start = (xs[p] + 0.5) + (first_row - (ys[p] - 0.5)) * slope
    return Edge(first_row, (ys[q] - 0.5) - first_row, start, slope)


def covers_scanlines(xs: Triple, ys: Triple, x: Value, y: Value) -> tuple[Condition, Condition]:
    """As `covers`, for vertices in order of y. A point on an edge goes to the triangle on its left."""
    area = (xs[2] - xs[0]) * (ys[1] - ys[0]) - (xs[1] - xs[0]) * (ys[2] - ys[0])
    long, upper, lower = walk(xs, ys, 0, 2), walk(xs, ys, 0, 1), walk(xs, ys, 1, 2)
    row, column_end = y - 0.5, x + 0.5

    def between(short: Edge, from_y: Value, long_start: Value) -> Condition:
        steps = row - short.first_row
        on_long, on_short = long_start + steps * long.slope, short.start + steps * short.slope
        left, right = where(area < 0, on_long, on_short), where(area < 0, on_short, on_long)
        return (from_y - 0.5 <= row) & (steps < short.height) & (left < column_end) & (column_end <= right)

    # The long edge jumps ahead to the lower half, so a neighbour that walks straight on rounds otherwise.
    resumed = long.start + ceiling(upper.height) * long.slope
    inside = between(upper, ys[0], long.start) | between(lower, ys[1], resumed)
    return inside & (1 / area).finite(), area.finite()
