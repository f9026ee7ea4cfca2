"""The ways to interpolate: each is a formula for one attribute at one window point."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from precision.numbers.value import Value, floor, mul_add, repeat_add, where
from precision.pipeline.geometry import (
    EDGES,
    Triple,
    device_point,
    divided,
    dot,
    edge_functions,
    inverse_rows,
)
from precision.pipeline.planes import Planes, at_first_pixel, plane_through
from precision.pipeline.settings import Framebuffer, Settings


class Corners(NamedTuple):
    """One triangle as a method sees it. A `noperspective` attribute comes with w = k = 1."""

    x: Triple  # in pixels
    y: Triple
    w: Triple  # clip w
    a: Triple  # the attribute
    k: Triple  # the weight: 1 for a point, 0 for a direction


Method = Callable[[Corners, Value, Value], Value]
Weights = Callable[[Corners, Value, Value], Triple]

SLIVER = 64  # how many times as long as thick


def screen_weights(t: Corners, x: Value, y: Value) -> Triple:
    """The barycentric coordinates λ of a window point."""
    edge0, edge1, edge2 = edge_functions(t.x, t.y, x, y)
    area = edge0 + edge1 + edge2
    lambda0, lambda1, lambda2 = edge0 / area, edge1 / area, edge2 / area
    return lambda0, lambda1, lambda2


def refined_weights(t: Corners, x: Value, y: Value) -> Triple:
    """`screen_weights`, with those of a sliver corrected so that they do lead to the point.

    A sliver's edge functions cancel, and its weights then lead to some other point along it. Hardware snaps
    its vertices, which leaves the thinnest no area. With no rounding, the correction is zero.
    """
    weights = screen_weights(t, x, y)
    width, height = _spread(t.x), _spread(t.y)
    wide = width > height
    length, point = where(wide, width, height), where(wide, x, y)
    s0, s1, s2 = along = where(wide, t.x[0], t.y[0]), where(wide, t.x[1], t.y[1]), where(wide, t.x[2], t.y[2])
    # These add up to zero, so adding them to the weights moves the point along the sliver, by `moves`.
    d0, d1, d2 = (((along[i] - along[j]) + (along[i] - along[k])) / length for i, (j, k) in enumerate(EDGES))
    moves = d1 * (s1 - s0) + d2 * (s2 - s0)
    overshoot = dot(weights, (s0 - point, s1 - point, s2 - point)) / moves
    thickness = abs(edge_functions(t.x, t.y, t.x[0], t.y[0])[0]) / length
    is_sliver = thickness < length / SLIVER
    lambda0 = where(is_sliver, weights[0] - overshoot * d0, weights[0])
    lambda1 = where(is_sliver, weights[1] - overshoot * d1, weights[1])
    lambda2 = where(is_sliver, weights[2] - overshoot * d2, weights[2])
    return lambda0, lambda1, lambda2


def _spread(s: Triple) -> Value:
    """The largest of three numbers less the least."""
    return abs(s[0] - s[1]) / 2 + abs(s[1] - s[2]) / 2 + abs(s[2] - s[0]) / 2


def over_w(values: Triple, w: Triple, divide: str = "quotient") -> Triple:
    if divide == "quotient":
        over_w0, over_w1, over_w2 = values[0] / w[0], values[1] / w[1], values[2] / w[2]
    else:
        over_w0, over_w1, over_w2 = values[0] * (1 / w[0]), values[1] * (1 / w[1]), values[2] * (1 / w[2])
    return over_w0, over_w1, over_w2


def affine(t: Corners, x: Value, y: Value, weights: Weights = screen_weights) -> Value:
    return dot(weights(t, x, y), t.a)


def barycentric(t: Corners, x: Value, y: Value, weights: Weights = screen_weights) -> Value:
    q = over_w(weights(t, x, y), t.w)
    attribute = dot(q, t.a) / dot(q, t.k)
    return attribute


def difference(t: Corners, x: Value, y: Value, weights: Weights = screen_weights) -> Value:
    q = over_w(weights(t, x, y), t.w)
    base = t.a[0]
    offsets = t.a[0] - t.k[0] * base, t.a[1] - t.k[1] * base, t.a[2] - t.k[2] * base  # a rate has no base
    attribute = base + dot(q, offsets) / dot(q, t.k)
    return attribute


def set_up_planes(t: Corners, settings: Settings) -> Planes:
    anchor = settings.anchor
    i = 0 if isinstance(anchor, str) else anchor
    top, bottom = (
        plane_through(t.x, t.y, over_w(values, t.w, settings.vertex_divide), i, settings.gradients)
        for values in (t.a, t.k)
    )
    if anchor == "origin":
        top, bottom = (plane._replace(value=plane.at(-t.x[i], -t.y[i])) for plane in (top, bottom))
        return Planes(top, bottom, 0, 0, settings)
    if anchor in ("first_pixel", "corner"):
        start = 0.5 if anchor == "first_pixel" else 0
        top, bottom = (at_first_pixel(plane, t.x[i], t.y[i], start) for plane in (top, bottom))
        return Planes(top, bottom, start, start, settings)
    return Planes(top, bottom, t.x[i], t.y[i], settings)


def plane(t: Corners, x: Value, y: Value, settings: Settings) -> Value:
    return set_up_planes(t, settings).attribute(x, y)


def row_ends(t: Corners, x: Value, y: Value, width: int) -> tuple[Value, Value]:
    """The first and last point of this row of the triangle, each a whole number of pixels from x."""
    left, right = x.type.of(width), x.type.of(0)
    for i, j in EDGES:
        meets_row = (t.y[i] <= y) != (t.y[j] <= y)
        crossing = t.x[i] + (y - t.y[i]) / (t.y[j] - t.y[i]) * (t.x[j] - t.x[i])
        left = where(meets_row & (crossing < left), crossing, left)
        right = where(meets_row & (crossing > right), crossing, right)
    phase = x - floor(x)  # ½ at a pixel centre
    first = phase - floor(phase - where(left > 0, left, 0))
    last = phase - floor(phase - where(right < width, right, width)) - 1
    return where(first < x, first, x), where(last > x, last, x)


def incremental(t: Corners, x: Value, y: Value, width: int, settings: Settings) -> Value:
    planes = set_up_planes(t, settings)
    first, _ = row_ends(t, x, y, width)
    top, bottom = planes.at(first, y)
    stepped_top = repeat_add(top, planes.top.ddx, x - first)
    stepped_bottom = repeat_add(bottom, planes.bottom.ddx, x - first)
    attribute = divided(stepped_top, stepped_bottom, settings.pixel_divide)
    return attribute


def spans(t: Corners, x: Value, y: Value, width: int, length: int, settings: Settings) -> Value:
    planes = set_up_planes(t, settings)
    first, last = row_ends(t, x, y, width)
    start = first + length * floor((x - first + 0.5) / length)
    end = where(start + length < last, start + length, last)  # past the last pixel, 1/w may reach zero
    at_start, at_end = planes.attribute(start, y), planes.attribute(end, y)
    attribute = mul_add((x - start) / (end - start), at_end - at_start, at_start)
    return where(end > start, attribute, at_start)


def homogeneous(t: Corners, x: Value, y: Value, width: int, height: int) -> Value:
    """Here the corners' x and y are clip coordinates, with y downward: nothing is clipped or projected."""
    x, y = device_point(x, y, width, height)
    row0, row1, row2 = inverse_rows(t.x, t.y, t.w)
    shares = row0.at(x, y), row1.at(x, y), row2.at(x, y)
    attribute = dot(shares, t.a) / dot(shares, t.k)
    return attribute


def with_weight_varying(method: Method, t: Corners, x: Value, y: Value) -> Value:
    """A rasterizer that knows only points interpolates the weight too, and the shader divides by it."""
    one = x.type.of(1)
    points = t._replace(k=(one, one, one))
    rate, weight = method(points, x, y), method(points._replace(a=t.k), x, y)
    attribute = rate / weight
    return where((t.k[0] == 1) & (t.k[1] == 1) & (t.k[2] == 1), rate, attribute)


def unclipped(method: Method) -> Method:
    """Mark a method of your own as one that works in clip space, as a visibility buffer's does.

    Its corners hold the clip x, y and w of the whole triangle, never clipped, projected or snapped. Its point
    is the pixel's x/w and y/w, from −1 to 1. Which pixels are drawn is decided as for any other method.
    See docs/guides/own-rasterizer.md.
    """
    method.unclipped = True  # type: ignore[attr-defined]
    return method


def is_unclipped(method: object) -> bool:
    return getattr(method, "unclipped", False)


def in_clip_space(method: Method, frame: Framebuffer, t: Corners, x: Value, y: Value) -> Value:
    """An `unclipped` method, from what `homogeneous` is given."""
    x, y = device_point(x, y, frame.width, frame.height)
    return method(t._replace(y=(-t.y[0], -t.y[1], -t.y[2])), x, -y) if frame.y_up else method(t, x, y)


def chosen_method(frame: Framebuffer, settings: Settings, refined: bool) -> Method:
    name = settings.method
    if callable(name):
        return partial(in_clip_space, name, frame) if is_unclipped(name) else name
    if name.startswith("spans"):
        return partial(spans, width=frame.width, length=int(name.removeprefix("spans")), settings=settings)
    weights = refined_weights if refined else screen_weights
    methods: dict[str, Method] = {
        "barycentric": partial(barycentric, weights=weights),
        "difference": partial(difference, weights=weights),
        "plane": partial(plane, settings=settings),
        "incremental": partial(incremental, width=frame.width, settings=settings),
        "homogeneous": partial(homogeneous, width=frame.width, height=frame.height),
        "affine": partial(affine, weights=weights),
    }
    return methods[name]
