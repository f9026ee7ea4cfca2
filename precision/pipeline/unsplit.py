"""A rasterizer that never splits a clipped triangle, with SwiftShader's arithmetic.

Only positions are clipped, and only to find the outline that is filled. The planes of all values are set up
from the three given vertices, even one behind the eye. Window coordinates here have pixel centres at whole
numbers.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from precision.numbers.scope import scope
from precision.numbers.value import Condition, Value, mul_add, where
from precision.pipeline import clip
from precision.pipeline.geometry import Plane, Triple
from precision.pipeline.methods import Corners
from precision.pipeline.project import Window, rows_run_up, snap
from precision.pipeline.settings import Framebuffer, Settings

INT32 = 2**31  # snapped positions are counts of subpixels, from −INT32 to INT32 − 1


def reciprocal(w: Value) -> Value:
    per_w = 1 / where(w == 0, 1, w)
    return per_w


def project(position: Value, frame: Framebuffer, settings: Settings) -> Window:
    """Its depth is z/w, which the plane of depth takes to the range from 0 to 1."""
    x, y, z, w = (position[..., i] for i in range(4))
    per_w, half_width, half_height = reciprocal(w), frame.width / 2, frame.height / 2
    turned = frame.y_up and not rows_run_up(frame, settings)
    window_x = (half_width - 0.5) + (x * per_w) * half_width
    window_y = (half_height - 0.5) + (y * per_w) * (-half_height if turned else half_height)
    device_z = z * per_w
    return Window(window_x, window_y, device_z)


def fixed_point(coordinate: Value, settings: Settings) -> Value:
    """Snapped, and held at the ends of what 32 bits can count."""
    if (bits := settings.subpixel_bits) is None:
        return coordinate
    end = INT32 / 2**bits
    held = where(coordinate > end, end, where(coordinate < -end, -end, coordinate))
    return snap(held, bits, settings.snap_rounding)


def cut_edge(inside: Value, outside: Value, d_inside: Value, d_outside: Value) -> Value:
    cut = (d_outside * inside - d_inside * outside) * (1 / (d_outside - d_inside))
    return cut


@scope(stage="clipping")
def outlines(position: Value, frame: Framebuffer, settings: Settings) -> tuple[clip.Polygons, np.ndarray]:
    """What clipping leaves of each triangle, and which were lost to a distance that was not finite."""
    return clip.outlines(
        position, frame, replace(settings, planes_visited="crossed", mix_from="inside"), cut_edge
    )


def winding(xs: Triple, ys: Triple, ws: Triple) -> Condition:
    """Whether the outline's edges towards a greater y are on its left. Each w < 0 turns a triangle over."""
    area = (ys[0] - ys[2]) * xs[1] + (ys[2] - ys[1]) * xs[0] + (ys[1] - ys[0]) * xs[2]
    return where((ws[0] < 0) ^ (ws[1] < 0) ^ (ws[2] < 0), -area, area) > 0


def covers_outline(
    xs: Sequence[Value], ys: Sequence[Value], x: Value, y: Value
) -> tuple[Condition, Condition]:
    """Whether a point is in its row's span. Edges towards a greater y start spans, and the others end them.

    Left and low edges own their ties. Where snapping has put two starts or ends on a row, the later counts.
    """
    past_start = before_end = x.type.of(-1)
    for p, q in zip(range(len(xs)), [*range(1, len(xs)), 0], strict=True):
        inward = (xs[q] - x) * (ys[p] - y) - (ys[q] - y) * (xs[p] - x)
        past_start = where((ys[p] <= y) & (y < ys[q]), inward, past_start)
        before_end = where((ys[q] <= y) & (y < ys[p]), inward, before_end)
    return (past_start >= 0) & (before_end > 0), past_start.finite() & before_end.finite()


def anchor_first(y: Value, w: Value) -> np.ndarray:
    """Vertex numbers, (triangles, 3), rotated first for the least clip y and then for the greatest w."""
    rows, turns = np.arange(len(y)), np.zeros(len(y), np.int64)
    for key in (y, -w):
        first, second, third = (key[rows, (turns + i) % 3] for i in range(3))
        turns += (second <= first) & (second <= third)
        turns -= (third <= first) & (third <= second)
    return (turns[:, None] + np.arange(3)) % 3


def from_anchor(coordinate: Value, bits: int | None) -> Value:
    """Each vertex's offset from the first, (triangles, 3). Counts of subpixels are subtracted in 32 bits."""
    offset = coordinate - coordinate[:, :1]
    if bits is None:
        return offset
    steps = np.nan_to_num(coordinate.floats() * 2**bits).clip(-INT32, INT32 - 1)
    wrapped = (steps - steps[:, :1] + INT32) % (2 * INT32) - INT32
    is_far = (abs(steps) >= INT32 / 2).any(axis=1, keepdims=True)  # nearer, floats subtract just the same
    return where(is_far, coordinate.type.of(wrapped / 2**bits), offset)


def vertex_planes(t: Corners) -> list[Plane]:
    """For each vertex, the plane of its share over w. The anchor, vertex 0, is at the origin."""
    x1, y1, x2, y2 = t.w[1] * t.x[1], t.w[1] * t.y[1], t.w[2] * t.x[2], t.w[2] * t.y[2]
    area, per_w0, zero = x1 * y2 - x2 * y1, reciprocal(t.w[0]), x1.type.of(0)
    per_area = 1 / area
    scale = per_area * per_w0
    slopes = (
        ((y1 * t.w[2] - y2 * t.w[1]) * scale, (x2 * t.w[1] - x1 * t.w[2]) * scale),
        (y2 * per_area, -x2 * per_area),
        (-y1 * per_area, x1 * per_area),
    )
    has_area = (area < 0) | (area > 0)
    return [
        Plane(where(has_area, ddx, 0), where(has_area, ddy, 0), value)
        for (ddx, ddy), value in zip(slopes, (per_w0, zero, zero), strict=True)
    ]


def mixed(values: Triple, planes: Sequence[Plane]) -> Plane:
    plane = [(values[0] * m0 + values[1] * m1) + values[2] * m2 for m0, m1, m2 in zip(*planes, strict=True)]
    return Plane(*plane)


def at(plane: Plane, x: Value, y: Value) -> Value:
    plane_value = mul_add(x, plane.ddx, plane.value + y * plane.ddy)
    return plane_value


def smooth(t: Corners, x: Value, y: Value) -> Value:
    planes = vertex_planes(t)
    attribute = at(mixed(t.a, planes), x, y) * (1 / at(mixed(t.k, planes), x, y))
    return attribute


def noperspective(t: Corners, x: Value, y: Value) -> Value:
    times_w = t.a[0] * t.w[0], t.a[1] * t.w[1], t.a[2] * t.w[2]
    return at(mixed(times_w, vertex_planes(t)), x, y)


def depth(t: Corners, x: Value, y: Value, zero_to_one: bool) -> Value:
    """Here the attribute is z/w."""
    scale, shift = (1, 0) if zero_to_one else (0.5, 0.5)
    rise1, rise2 = t.a[1] - t.a[0], t.a[2] - t.a[0]
    per_area = scale / (t.x[1] * t.y[2] - t.x[2] * t.y[1])
    ddx = (t.y[2] * rise1 - t.y[1] * rise2) * per_area
    ddy = (t.x[1] * rise2 - t.x[2] * rise1) * per_area
    return at(Plane(ddx, ddy, t.a[0] * scale + shift), x, y)
