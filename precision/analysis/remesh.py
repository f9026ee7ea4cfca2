"""The same surfaces from other triangles: smaller ones, or ones that reach to infinity. All is exact."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.measuring.config import frame_of
from precision.measuring.truth import Truth
from precision.numbers.literal import floats, fractions
from precision.scene.case import Case

WEIGHT = 4  # a vertex's fields are its position, its weight, then its interpolated attributes
FAR = 256  # a vertex is huge beside one that is this many times nearer to the eye
NEXT = [1, 2, 0]  # edge i runs from vertex i to this one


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


def as_whole_plane(case: Case, triangle: Case, x: int, y: int) -> Case:
    """`case` with its huge triangles in the plane of `triangle` replaced by four that reach the horizon.

    They meet at the point that `triangle` shows at pixel (x, y).
    """
    (corners,) = _vertices(triangle, np.arange(1))
    shares = Truth(triangle).shares[0] @ [2 * x + 1, 2 * y + 1, 2]
    shares = np.array([Fraction(b * 2**60 // max(abs(shares)), 2**60) for b in shares])
    centre = shares @ corners
    if centre[WEIGHT] <= 0 or [c.name for c in triangle.components] != [c.name for c in case.components]:
        raise InputError("this triangle does not stand for a plane")
    centre /= centre[WEIGHT]
    start, *ends = corners[np.argsort(corners[:, WEIGHT] == 0, kind="stable")]
    u, v = (_direction(start, end) for end in ends)

    huge: Any = _too_long(from_eye(case)).any(axis=1)
    for mine, theirs in zip(triangle.components, case.components, strict=True):
        huge &= theirs.given
        if theirs.qualifier == "flat":
            provoking = frame_of(case).provoking
            huge &= theirs.values[:, provoking] == mine.values[0, provoking]
    huge[huge] = _in_span(corners, _vertices(case, np.flatnonzero(huge))).all(axis=1)
    wedges = np.array([[centre, p, q] for p, q in ((u, v), (v, -u), (-u, -v), (-v, u))])
    return _replaced(case, huge, np.flatnonzero(huge)[:1].repeat(4), wedges)


def from_eye(case: Case) -> np.ndarray:
    """Each vertex's clip x, y and w, roughly. The eye is where all three are zero."""
    position = floats(case.positions)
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
    return step / Fraction(2) ** math.frexp(floats(abs(step[:WEIGHT])).max())[1]


def _in_span(basis: np.ndarray, vertex: np.ndarray) -> np.ndarray:
    """Whether each vertex is a linear mix of three others, by elimination."""
    while len(basis):
        pivot, column = basis[0], np.flatnonzero(basis[0] != 0)[0]
        basis, vertex = (v - v[..., column, None] / pivot[column] * pivot for v in (basis[1:], vertex))
    return (vertex == 0).all(axis=-1)


def _clip_w(case: Case, position: np.ndarray) -> np.ndarray:
    return position[..., 3] if case.camera is None else position @ case.camera.matrix[3]


def _vertices(case: Case, rows: np.ndarray) -> np.ndarray:
    """(rows, 3, fields) Fractions, each field linear in the position: a `noperspective` one is times w."""
    position = fractions(case.positions[rows])
    fields = [fractions(case.point_weights()[rows])]
    for c in case.components:
        if c.qualifier in ("smooth", "noperspective"):
            fields.append(
                fractions(c.values[rows]) * (1 if c.qualifier == "smooth" else _clip_w(case, position))
            )
    return np.concatenate([position, np.stack(fields, axis=-1)], axis=-1)


def _replaced(case: Case, gone: np.ndarray, source: np.ndarray, vertex: np.ndarray) -> Case:
    """`case` without the triangles `gone`, and with new ones that take their flat values from `source`."""
    if not gone.any():
        raise InputError("no triangle is large enough for this")
    kept = np.flatnonzero(~gone)
    rows, fields = np.concatenate([kept, source]), iter(np.moveaxis(vertex[..., WEIGHT + 1 :], -1, 0))
    position, components = vertex[..., :WEIGHT], []
    for c in case.components:
        if c.qualifier in ("flat", "depth"):
            values = c.values[source][:, [frame_of(case).provoking] * 3]
        elif c.qualifier == "smooth":
            values = next(fields)
        elif ((w := _clip_w(case, position)) != 0).all():
            values = next(fields) / w
        else:
            raise InputError(f"{c.name} is noperspective, and has no value at a new vertex with w = 0")
        present = None if c.present is None else c.present[rows]
        components.append(
            replace(c, values=np.concatenate([c.values[kept], values]), present=present, slack=None)
        )
    return replace(
        case,
        positions=np.concatenate([case.positions[kept], position]),
        weights=np.concatenate([case.weights[kept], vertex[..., WEIGHT]]),
        components=tuple(components),
        position_slack=None,
    )
