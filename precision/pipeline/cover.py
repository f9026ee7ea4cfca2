"""Which points a triangle draws. A point exactly on an edge belongs to it if that is a top or left edge."""

from typing import NamedTuple

from precision.numbers.functions import ceil
from precision.numbers.value import Condition, Value, where
from precision.pipeline.geometry import EDGES, Plane, Triple, dot, edge_functions, inverse_rows


def within(f: Value, ddx: Value, ddy: Value) -> Condition:
    """The top-left rule for a function that is positive inside: it grows to the right, or straight down."""
    return (f > 0) | ((f == 0) & ((ddx > 0) | ((ddx == 0) & (ddy > 0))))


def covers(xs: Triple, ys: Triple, x: Value, y: Value) -> tuple[Condition, Condition]:
    """Whether a triangle of either winding draws a window point, and whether the test stayed finite."""
    edges = edge_functions(xs, ys, x, y)
    slopes = [(ys[j] - ys[k], xs[k] - xs[j]) for j, k in EDGES]
    # Trying both windings needs no area, whose sign rounding could flip.
    a, b, c = (within(e, ddx, ddy) for e, (ddx, ddy) in zip(edges, slopes, strict=True))
    p, q, r = (within(-e, -ddx, -ddy) for e, (ddx, ddy) in zip(edges, slopes, strict=True))
    return (a & b & c) | (p & q & r), edges[0].finite() & edges[1].finite() & edges[2].finite()


def covers_bottom_left(xs: Triple, ys: Triple, x: Value, y: Value) -> tuple[Condition, Condition]:
    """As `covers`, with a level edge drawn by the triangle on its other side."""
    return covers(xs, (-ys[0], -ys[1], -ys[2]), x, -y)


def covers_unclipped(
    xs: Triple, ys: Triple, ws: Triple, near: Triple, far: Triple, x: Value, y: Value
) -> tuple[Condition, Condition]:
    """As `covers`, from clip coordinates and each vertex's distance to the two depth limits."""
    rows = inverse_rows(xs, ys, ws)
    b0, b1, b2 = shares = rows[0].at(x, y), rows[1].at(x, y), rows[2].at(x, y)
    inside = within(b0, *rows[0][:2]) & within(b1, *rows[1][:2]) & within(b2, *rows[2][:2])
    for distances in (near, far):
        limit = Plane(*(dot(column, distances) for column in zip(*rows, strict=True)))
        lies_on_limit = (distances[0] == 0) & (distances[1] == 0) & (distances[2] == 0)
        inside &= within(dot(shares, distances), limit.ddx, limit.ddy) | lies_on_limit
    return inside, b0.finite() & b1.finite() & b2.finite()


class Edge(NamedTuple):
    """An edge as it is walked, from its end with the lesser y."""

    first_row: Value
    height: Value  # from the centre of that row to the far end
    start: Value  # x + ½ on that row, so that truncating it gives a column
    slope: Value


def walk(xs: Triple, ys: Triple, p: int, q: int) -> Edge:
    slope = where(ys[q] == ys[p], 0, (xs[q] - xs[p]) / (ys[q] - ys[p]))
    first_row = ceil(ys[p] - 0.5)
    start = (xs[p] + 0.5) + (first_row - (ys[p] - 0.5)) * slope
    return Edge(first_row, (ys[q] - 0.5) - first_row, start, slope)


def covers_scanlines(xs: Triple, ys: Triple, x: Value, y: Value) -> tuple[Condition, Condition]:
    """As `covers`, by walking edges from row to row in the type under study, so neighbours can disagree.

    The vertices are in order of y. A point on an edge goes to the triangle on its left.
    """
    area = (xs[2] - xs[0]) * (ys[1] - ys[0]) - (xs[1] - xs[0]) * (ys[2] - ys[0])
    long, upper, lower = walk(xs, ys, 0, 2), walk(xs, ys, 0, 1), walk(xs, ys, 1, 2)
    row, column_end = y - 0.5, x + 0.5

    def between(short: Edge, from_y: Value, long_start: Value) -> Condition:
        steps = row - short.first_row
        on_long, on_short = long_start + steps * long.slope, short.start + steps * short.slope
        left, right = where(area < 0, on_long, on_short), where(area < 0, on_short, on_long)
        return (from_y - 0.5 <= row) & (steps < short.height) & (left < column_end) & (column_end <= right)

    # The long edge jumps ahead to the lower half, so a neighbour that walks straight on rounds otherwise.
    resumed = long.start + ceil(upper.height) * long.slope
    inside = between(upper, ys[0], long.start) | between(lower, ys[1], resumed)
    return inside & (1 / area).finite(), area.finite()
