"""The same surfaces from other triangles: smaller ones, or ones that reach to infinity. All is exact."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.numbers.literal import floats, fractions
from precision.scene.case import Case

# The fields of a vertex, each of them linear in its position. CLIP is x, y and w.
POSITION, WEIGHT, CLIP, ATTRIBUTES = slice(0, 4), 4, slice(5, 8), slice(8, None)
FAR = 256  # a vertex is huge beside one that is this many times nearer to the eye
NEXT = [1, 2, 0]  # edge i runs from vertex i to this one
MAX_NEW_TRIANGLES = 4096
FULL_SCREEN = np.array([[-1, -1, 1], [3, -1, 1], [-1, 3, 1]], object)  # clip x, y and w


def subdivided(case: Case, times: int, evenly: bool) -> Case:
    """`case` with edges halved `times` over: all, or those longer than their distance from the eye.

    Whether an edge is split depends on its two ends alone, so neighbours agree and no T-junction opens.
    """
    seen = from_eye(case)
    touched: Any = np.ones(len(case), bool) if evenly else _too_long(seen).any(axis=1)
    source = np.flatnonzero(touched)
    vertex, seen = _vertices(case, source), seen[source]
    for _ in range(times):
        marked = np.ones((len(source), 3), bool) if evenly else _too_long(seen)
        if not marked.any():
            raise InputError("no edge is left that is longer than its distance from the eye")
        if marked.sum() + len(source) - touched.sum() > MAX_NEW_TRIANGLES:
            raise InputError(f"that would add more than {MAX_NEW_TRIANGLES} triangles")
        while marked.any():
            # Turn each triangle to start at its longest marked edge, and cut from that edge's middle.
            cut, whole = np.flatnonzero(marked.any(axis=1)), ~marked.any(axis=1)
            first = np.where(marked, _length(seen[:, NEXT] - seen), -1)[cut].argmax(axis=1)
            turned = cut[:, None], (first[:, None] + [0, 1, 2]) % 3
            vertex, seen = (np.concatenate([v[whole], *_halves(v[turned])]) for v in (vertex, seen))
            marked = np.concatenate(
                [marked[whole], marked[turned] & [False, False, True], marked[turned] & [False, True, False]]
            )
            source = np.concatenate([source[whole], source[cut], source[cut]])
    return _replaced(case, touched, source, vertex)


def far_vertices_as_directions(case: Case) -> Case:
    """`case` with each huge vertex replaced by the direction to it from its triangle's nearest one."""
    with np.errstate(all="ignore"):
        distance = _length(from_eye(case)) / abs(floats(case.point_weights()))
    far = (distance > FAR * distance.min(axis=1, keepdims=True)) & (case.point_weights() != 0)
    source = np.flatnonzero(far.any(axis=1))
    vertex = _vertices(case, source)
    for corners, t in zip(vertex, source, strict=True):
        for i in np.flatnonzero(far[t]):
            corners[i] = _direction(corners[distance[t].argmin()], corners[i])
    return _replaced(case, far.any(axis=1), source, vertex)


def as_whole_plane(case: Case, x: int, y: int) -> Case:
    """`case` with the huge plane at pixel (x, y) as four triangles that meet there and reach the horizon."""
    huge, corners, unproject = _plane_at(case, x, y)
    centre = _device_point(case, x, y) @ unproject @ corners
    centre /= centre[WEIGHT]
    start, *ends = np.roll(corners, -np.argmax(corners[:, WEIGHT] != 0), axis=0)
    u, v = (_direction(start, end) for end in ends)
    wedges = np.array([[centre, p, q] for p, q in ((u, v), (v, -u), (-u, -v), (-v, u))])
    return _replaced(case, huge, np.flatnonzero(huge)[:1].repeat(4), wedges)


def as_ray_cast(case: Case, x: int, y: int) -> Case:
    """`case` with the huge plane at pixel (x, y) as one full-screen triangle with w = 1.

    Each corner is where its view ray meets the plane, divided by that distance. Dividing an attribute by the
    weight then intersects each pixel's own ray with the plane, and the far plane cuts off the sky.
    """
    huge, corners, unproject = _plane_at(case, x, y)
    same_winding = FULL_SCREEN if _determinant(unproject) > 0 else FULL_SCREEN[::-1]
    return _replaced(case, huge, np.flatnonzero(huge)[:1], (same_winding @ unproject @ corners)[None])


def _plane_at(case: Case, x: int, y: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The plane of the first huge triangle that a pixel's ray meets.

    Returns which huge triangles lie in it with the same attributes, that triangle's vertices, and the matrix
    that takes clip x, y and w to a mix of those.
    """
    huge: Any = _too_long(from_eye(case)).any(axis=1)
    hits = []
    for t, corners in zip(np.flatnonzero(huge), _vertices(case, np.flatnonzero(huge)), strict=True):
        seen = corners[:, CLIP]
        if determinant := _determinant(seen):
            unproject = np.cross(seen[NEXT], seen[NEXT][NEXT]).T / determinant
            mix = _device_point(case, x, y) @ unproject
            if min(mix) >= 0 and (nearness := mix @ corners[:, WEIGHT]) > 0:
                hits.append((nearness, t, corners, unproject))
    if not hits:
        raise InputError(f"pixel {x},{y} shows no triangle that is larger than its distance from the eye")
    _, t, corners, unproject = max(hits, key=lambda hit: hit[:2])
    if case.owner is not None:
        huge &= case.owner == case.owner[t]
    for c in case.components:
        huge &= c.given == c.given[t]
        if c.qualifier == "flat":
            huge &= _provoked(case, c.values) == _provoked(case, c.values)[t]
    huge[huge] = _in_span(corners, _vertices(case, np.flatnonzero(huge))).all(axis=1)
    return huge, corners, unproject


def _device_point(case: Case, x: int, y: int) -> np.ndarray:
    """The clip x, y and w of a pixel's centre, with w = 1."""
    width, height = case.viewport
    down = Fraction(2 * y + 1, height) - 1
    return np.array([Fraction(2 * x + 1, width) - 1, -down if case.y_axis == "up" else down, 1])


def _determinant(m: np.ndarray) -> Fraction:
    return m[0] @ np.cross(m[1], m[2])


def _provoked(case: Case, values: np.ndarray) -> np.ndarray:
    return values[:, 0 if case.provoking == "first" else 2]


def from_eye(case: Case) -> np.ndarray:
    """Each vertex's clip x, y and w, roughly. The eye is where all three are zero."""
    position = floats(case.positions)
    if (models := case.models()) is not None:
        position = (position[..., None, :] * floats(models)[case.owner, None]).sum(axis=-1)
    if case.camera is not None:
        position = (position[..., None, :] * floats(case.camera.matrix)).sum(axis=-1)
    return position[..., [0, 1, 3]]


def _length(v: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.sqrt((v * v).sum(axis=-1))


def _too_long(seen: np.ndarray) -> np.ndarray:
    return _length(seen[:, NEXT] - seen) > _length((seen[:, NEXT] + seen) / 2)


def _halves(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b, c = np.moveaxis(corners, 1, 0)
    middle = (a + b) / 2
    return np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)


def _direction(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The vertex of weight 0 that lies that way, with a length of about 1. Its attributes are rates."""
    step = end - start * (end[WEIGHT] / start[WEIGHT])
    return step / Fraction(2) ** math.frexp(floats(abs(step[POSITION])).max())[1]


def _in_span(basis: np.ndarray, vertex: np.ndarray) -> np.ndarray:
    """Whether each vertex is a linear mix of three others, by elimination."""
    while len(basis):
        pivot, column = basis[0], np.flatnonzero(basis[0] != 0)[0]
        basis, vertex = (v - v[..., column, None] / pivot[column] * pivot for v in (basis[1:], vertex))
    return (vertex == 0).all(axis=-1)


def _vertices(case: Case, rows: np.ndarray) -> np.ndarray:
    """(rows, 3, fields) Fractions. To be linear in the position, a `noperspective` attribute is times w."""
    world = fractions(case.take(rows).world_positions())
    x, y, _, w = np.moveaxis(world if case.camera is None else world @ case.camera.matrix.T, -1, 0)
    fields = [fractions(case.point_weights()[rows]), x, y, w]
    for c in case.components:
        if c.qualifier in ("smooth", "noperspective"):
            fields.append(fractions(c.values[rows]) * (1 if c.qualifier == "smooth" else w))
    return np.concatenate([fractions(case.positions[rows]), np.stack(fields, axis=-1)], axis=-1)


def _replaced(case: Case, gone: np.ndarray, source: np.ndarray, vertex: np.ndarray) -> Case:
    """`case` without the triangles `gone`. A new one takes its `source`'s turn to draw, and flat values."""
    if not gone.any():
        raise InputError("no triangle is large enough for this")
    kept = np.flatnonzero(~gone)
    w, fields = vertex[..., CLIP][..., 2], iter(np.moveaxis(vertex[..., ATTRIBUTES], -1, 0))
    rows = np.concatenate([kept, source])
    changed, components = case.take(rows), []
    for c, taken in zip(case.components, changed.components, strict=True):
        if c.qualifier in ("flat", "depth"):
            values = _provoked(case, c.values)[source, None].repeat(3, axis=1)
        elif c.qualifier == "smooth":
            values = next(fields)
        elif (w != 0).all():
            values = next(fields) / w
        else:
            raise InputError(f"{c.name} is noperspective, and has no value at a new vertex with w = 0")
        components.append(replace(taken, values=np.concatenate([c.values[kept], values]), slack=None))
    return replace(
        changed,
        positions=np.concatenate([case.positions[kept], vertex[..., POSITION]]),
        weights=np.concatenate([case.weights[kept], vertex[..., WEIGHT]]),
        components=tuple(components),
        position_slack=None,
    ).take(np.argsort(rows, kind="stable"))
