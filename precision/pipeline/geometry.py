"""What coverage and interpolation share: edge functions, plane equations and the vertex matrix."""

from typing import NamedTuple

from precision.numbers.value import Value, mul_add

Triple = tuple[Value, Value, Value]
EDGES = ((1, 2), (2, 0), (0, 1))  # edge i faces vertex i


def edge_functions(xs: Triple, ys: Triple, x: Value, y: Value) -> Triple:
    """Twice the signed area that the point (x, y) spans with each edge."""
    # Measured from the point, an edge walked backwards gives exactly the negative, so neighbours agree on
    # every pixel. And a vertex far off screen is never subtracted from a near one, which would lose it.
    dx0, dx1, dx2 = xs[0] - x, xs[1] - x, xs[2] - x
    dy0, dy1, dy2 = ys[0] - y, ys[1] - y, ys[2] - y
    edge0 = dx1 * dy2 - dy1 * dx2
    edge1 = dx2 * dy0 - dy2 * dx0
    edge2 = dx0 * dy1 - dy0 * dx1
    return edge0, edge1, edge2


def divided(top: Value, bottom: Value, how: str) -> Value:
    quotient = top / bottom if how == "quotient" else top * (1 / bottom)
    return quotient


def dot(p: Triple, q: Triple) -> Value:
    weighted_sum = mul_add(p[2], q[2], mul_add(p[1], q[1], p[0] * q[0]))
    return weighted_sum


class Plane(NamedTuple):
    """A linear function of x and y, with its `value` where both are zero."""

    ddx: Value
    ddy: Value
    value: Value

    def at(self, x: Value, y: Value) -> Value:
        plane_value = mul_add(self.ddy, y, mul_add(self.ddx, x, self.value))
        return plane_value


def inverse_rows(xs: Triple, ys: Triple, ws: Triple) -> list[Plane]:
    """The inverse of the matrix with the clip (x, y, w) as columns: row i at a point is vertex i's share."""
    cofactors = [
        (ys[j] * ws[k] - ws[j] * ys[k], ws[j] * xs[k] - xs[j] * ws[k], xs[j] * ys[k] - ys[j] * xs[k])
        for j, k in EDGES
    ]
    determinant = dot(cofactors[0], (xs[0], ys[0], ws[0]))
    inverse = [Plane(a / determinant, b / determinant, c / determinant) for a, b, c in cofactors]
    return inverse


def device_point(x: Value, y: Value, width: int, height: int) -> tuple[Value, Value]:
    """A window point on the scale from −1 to 1, with y still growing downward."""
    device_x, device_y = (2 * x - width) / width, (2 * y - height) / height
    return device_x, device_y
