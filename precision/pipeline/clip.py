"""Sutherland–Hodgman clipping in clip space, of many triangles at once."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from precision.numbers.scope import scope
from precision.numbers.value import Value, concatenate, where
from precision.pipeline.settings import Framebuffer, Settings
from precision.pipeline.split import split_polygons
from precision.pipeline.vertices import Triangles

POSITION, W, WEIGHT, ATTRIBUTES = slice(0, 4), 3, 4, slice(5, None)  # the fields of a vertex


class Polygons(NamedTuple):
    """The vertices of many polygons, one polygon after another."""

    vertex: Value  # (vertices, fields), each linear in clip space
    owner: np.ndarray  # the triangle that a vertex belongs to
    corner: np.ndarray  # which of that triangle's corners it is, or −1 if the clipper made it


def distance(plane: str, position: Value, frame: Framebuffer, settings: Settings) -> Value:
    """How far inside a plane each position is."""
    x, y, z, w = (position[..., i] for i in range(4))
    match plane:
        case "near" | "far" if frame.depth_clamp:  # the side planes still keep w from being negative
            return w.type.of(np.ones(w.data.shape))
        case "left":
            return w * settings.guard_band + x
        case "right":
            return w * settings.guard_band - x
        case "bottom":
            return w * settings.guard_band + y
        case "top":
            return w * settings.guard_band - y
        case "near":
            return z if frame.zero_to_one else w + z
        case "far":
            return w - z
        case _:
            return w - settings.epsilon


@scope(fields="xyzw")
def mixed(start: Value, end: Value, t: Value, mix: str) -> Value:
    cut = start + t * (end - start) if mix == "difference" else (1 - t) * start + t * end
    return cut


def cut_edge(
    start: Value, end: Value, d_start: Value, d_end: Value, mix: str, projected: np.ndarray | None = None
) -> Value:
    """The vertex where an edge meets a plane, from its ends' distances to that plane.

    The `projected` fields are mixed by how far along the edge that vertex lies on screen.
    """
    # The signs differ, so this subtraction adds magnitudes: nothing cancels and t stays in [0, 1].
    t = d_start / (d_start - d_end)
    cut = mixed(start, end, t, mix)
    if projected is None:
        return cut
    return where(projected, mixed(start, end, screen_share(start, cut, end, t), mix), cut)


def screen_share(start: Value, cut: Value, end: Value, t: Value) -> Value:
    """How far `cut` is from `start` to `end` on screen, along x if their clip x differ, and else along y."""
    # Clip coordinates are the wrong thing to ask: they can differ where the projections do not, which gives
    # 0/0, and agree where the projections differ, which leaves t. Mesa's clipper has both faults.
    by_x, by_y = (start[:, axis, None] != end[:, axis, None] for axis in (0, 1))
    at_start, at_cut, at_end = (where(by_x, v[:, :1], v[:, 1:2]) / v[:, W, None] for v in (start, cut, end))
    share = (at_cut - at_start) / (at_end - at_start)
    return where(by_x | by_y, share, t)


def cut_polygons(polygons: Polygons, d: Value, mix_from: str, cut: Callable[..., Value]) -> Polygons:
    """What is left of each polygon where its vertices' distances `d` are not negative.

    `cut(start, end, d_start, d_end)` makes each new vertex.
    """
    vertex, owner, corner = polygons
    inside = d >= 0
    if inside.all():
        return polygons
    here = np.arange(len(owner))
    following, last = here + 1, np.flatnonzero(np.diff(owner, append=-1))
    following[last] = np.append(0, last[:-1] + 1)
    crossing = inside != inside[following]
    p, q = here[crossing], following[crossing]

    # Neighbours walk a shared edge in opposite directions, and the two directions round differently.
    # Every rule but "first" picks the same end for both, so that no crack opens between them.
    match mix_from:
        case "inside":
            from_p = inside[p]
        case "outside":
            from_p = inside[q]
        case "nearer":
            from_p = np.where(inside[p], d[p] <= -d[q], -d[p] < d[q])
        case "first":
            from_p = np.ones(len(p), bool)
    start, end = np.where(from_p, p, q), np.where(from_p, q, p)
    cuts = cut(vertex[start], vertex[end], d[start, None], d[end, None])

    # Each vertex that is inside, and after it any cut of the edge that leaves it.
    rows = np.column_stack([here, len(here) - 1 + np.cumsum(crossing)]).ravel()
    rows = rows.take(np.flatnonzero(np.column_stack([inside, crossing])))
    return Polygons(
        concatenate([vertex, cuts])[rows],
        np.concatenate([owner, owner[p]])[rows],
        np.concatenate([corner, np.full(len(p), -1)])[rows],
    )


def wholly_outside(position: Value, frame: Framebuffer, settings: Settings) -> np.ndarray:
    """Which triangles have all their vertices outside one plane."""
    hidden = np.zeros(len(position), bool)
    for plane in settings.planes:
        with scope(plane=plane):
            hidden |= (distance(plane, position, frame, settings) < 0).all(axis=1)
    return hidden


def outlines(
    vertex: Value, frame: Framebuffer, settings: Settings, cut: Callable[..., Value]
) -> tuple[Polygons, np.ndarray]:
    """What the planes leave of each triangle, and which were lost to a distance that was not finite."""
    given, lost = vertex[..., POSITION], np.zeros(len(vertex), bool)
    owner, corner = np.divmod(np.arange(3 * len(vertex)), 3)
    if settings.planes_visited == "crossed":  # then one that is wholly outside a plane is dropped uncut
        kept = ~wholly_outside(given, frame, settings)[owner]
        owner, corner = owner[kept], corner[kept]
    polygons = Polygons(vertex[owner, corner], owner, corner)
    for plane in settings.planes:
        with scope(plane=plane):
            d = distance(plane, polygons.vertex[:, POSITION], frame, settings)
            if settings.planes_visited == "crossed":  # and one that is wholly inside is never cut by it
                crossed = ~(distance(plane, given, frame, settings) >= 0).all(axis=1)
                d = where(crossed[polygons.owner], d, 1)
            lost[polygons.owner[~d.finite()]] = True
            polygons = cut_polygons(polygons, where(lost[polygons.owner], -1, d), settings.mix_from, cut)
    return polygons, lost


@scope(stage="clipping")
def clip(triangles: Triangles, frame: Framebuffer, settings: Settings) -> tuple[Triangles, np.ndarray]:
    """The pieces that clipping leaves, and the triangles lost to a distance that was not finite."""
    position, weight, attribute, qualifiers, source, _ = triangles
    noperspective = np.array([q == "noperspective" for q in qualifiers], bool)
    on_screen = noperspective & (settings.noperspective_mix == "screen")
    projected = None
    if settings.noperspective_mix == "projected" and noperspective.any():
        projected = np.concatenate([np.zeros(ATTRIBUTES.start, bool), noperspective])

    # What is linear on screen is linear in clip space once multiplied by w, whatever w's sign.
    # Carrying its offset from the first vertex keeps a constant constant.
    base = attribute[:, :1]
    carried = where(on_screen, (attribute - base) * position[..., W, None], attribute)
    vertex = concatenate([position, weight[..., None], carried], axis=-1)
    cut = partial(cut_edge, mix=settings.mix, projected=projected)
    (vertex, owner, corner), lost = outlines(vertex, frame, settings, cut)

    is_cut = corner < 0
    weights = vertex[:, WEIGHT] if settings.carry_weight else where(is_cut, 1, vertex[:, WEIGHT])
    values = vertex[:, ATTRIBUTES]
    values = where(on_screen, base[owner, 0] + values / vertex[:, W, None], values)
    attributes = where(is_cut[:, None], values, attribute[owner, corner])
    if settings.flat_from == "triangle":
        flat = np.array([q == "flat" for q in qualifiers], bool)
        attributes = where(flat, attribute[owner, frame.provoking], attributes)

    piece = split_polygons(owner, settings.split)
    if settings.hub == "provoking":
        was_cut = np.isin(owner[piece[:, 0]], owner[is_cut])
        piece = np.where(was_cut[:, None], np.roll(piece, frame.provoking, axis=1), piece)
    pieces = vertex[:, POSITION][piece], weights[piece], attributes[piece]
    return Triangles(*pieces, qualifiers, source[owner[piece[:, 0]]], is_cut[piece]), source[lost]


FEW = 2**10  # up to so many triangles, it is no quicker to pick out those that need clipping
BATCH = 2**15  # triangles at a time, so that a large mesh's temporaries stay small


def clip_many(triangles: Triangles, frame: Framebuffer, settings: Settings) -> tuple[Triangles, np.ndarray]:
    """What `clip` gives, for a mesh of any size: most of its triangles need no clipping."""
    if (count := len(triangles.source)) <= FEW:
        return clip(triangles, frame, settings)
    parts, lost = [], []
    for start in range(0, count, BATCH):
        batch = triangles.take(slice(start, start + BATCH))
        inside = np.ones(batch.is_cut.shape, bool)
        for plane in settings.planes:
            d = distance(plane, batch.position, frame, settings)
            inside &= (d >= 0) & d.finite()
        whole = inside[:, 0] & inside[:, 1] & inside[:, 2]
        if whole.all():
            parts.append(_as_pieces(batch, frame, settings))
            continue
        pieces, gone = clip(batch.take(np.flatnonzero(~whole)), frame, settings)
        if whole.any():
            pieces = Triangles.joined(
                [pieces, _as_pieces(batch.take(np.flatnonzero(whole)), frame, settings)]
            )
            pieces = pieces.take(np.argsort(pieces.source, kind="stable"))
        parts.append(pieces)
        lost.append(gone)
    if not lost:  # nothing was clipped, so no copy is needed
        return _as_pieces(triangles, frame, settings), triangles.source[:0]
    return Triangles.joined(parts), np.concatenate(lost)


def _as_pieces(whole: Triangles, frame: Framebuffer, settings: Settings) -> Triangles:
    flat = np.array([q == "flat" and settings.flat_from == "triangle" for q in whole.qualifiers], bool)
    if not flat.any():
        return whole
    return whole._replace(attribute=where(flat, whole.attribute[:, frame.provoking, None], whole.attribute))
