"""Plane equations over the window: their set-up from three vertices, and their value at a point."""

from typing import NamedTuple

from precision.numbers.value import Value, floor, where
from precision.pipeline.geometry import EDGES, Plane, Triple, divided
from precision.pipeline.settings import Settings


def plane_through(xs: Triple, ys: Triple, values: Triple, anchor: int, gradients: str = "quotient") -> Plane:
    """The plane through three values, with x and y measured from the vertex `anchor`."""
    i, (j, k) = anchor, EDGES[anchor]
    if gradients == "scaled_edges":  # here the first edge runs towards the anchor
        ux, uy, u = xs[i] - xs[j], ys[i] - ys[j], values[i] - values[j]
    else:
        ux, uy, u = xs[j] - xs[i], ys[j] - ys[i], values[j] - values[i]
    vx, vy, v = xs[k] - xs[i], ys[k] - ys[i], values[k] - values[i]
    if gradients == "quotient":
        area = ux * vy - uy * vx
        ddx = (u * vy - v * uy) / area
        ddy = (v * ux - u * vx) / area
    elif gradients == "reciprocal":
        per_area = 1 / (vx * uy - ux * vy)
        ddx = (uy * v - u * vy) * per_area
        ddy = (vx * u - v * ux) * per_area
    else:
        per_area = 1 / (ux * vy - uy * vx)
        ddx = u * (vy * per_area) - v * (uy * per_area)
        ddy = v * (ux * per_area) - u * (vx * per_area)
    return Plane(ddx, ddy, values[i])


def at_first_pixel(plane: Plane, x0: Value, y0: Value, start: float) -> Plane:
    """A plane moved from (x0, y0) to the point (start, start) of pixel (0, 0), however far away that is."""
    first_value = plane.value - (plane.ddx * (x0 - start) + plane.ddy * (y0 - start))
    return plane._replace(value=first_value)


class Planes(NamedTuple):
    """The plane equations of a/w and k/w, and the window point that they are measured from."""

    top: Plane
    bottom: Plane
    x0: Value | float
    y0: Value | float
    settings: Settings

    def at(self, x: Value, y: Value) -> tuple[Value, Value]:
        if self.settings.stepping == "quad":
            return self.in_quad(self.top, x, y), self.in_quad(self.bottom, x, y)
        dx, dy = x - self.x0, y - self.y0
        return self.top.at(dx, dy), self.bottom.at(dx, dy)

    def in_quad(self, plane: Plane, x: Value, y: Value) -> Value:
        """The plane at the first pixel of a 2 × 2 quad, then stepped along x and along y."""
        quad_x, quad_y = 2 * floor(x / 2) + 0.5, 2 * floor(y / 2) + 0.5
        at_quad = plane.at(quad_x - self.x0, quad_y - self.y0)
        at_column = where(x == quad_x, at_quad, at_quad + plane.ddx * (x - quad_x))
        at_pixel = where(y == quad_y, at_column, at_column + plane.ddy * (y - quad_y))
        return at_pixel

    def attribute(self, x: Value, y: Value) -> Value:
        top, bottom = self.at(x, y)
        if self.settings.sample_w == "centre":
            _, bottom = self.at(floor(x) + 0.5, floor(y) + 0.5)
        attribute = divided(top, bottom, self.settings.pixel_divide)
        return attribute
