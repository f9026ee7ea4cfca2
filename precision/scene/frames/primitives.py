"""From a draw's topology and indices to the vertices of each triangle, line or point."""

import numpy as np

from precision.errors import InputError
from precision.limits import check_counts
from precision.scene.frames.frame import array_of
from precision.scene.frames.schema import Draw
from precision.scene.keys import place

RESTART = -1
CORNERS = {"list": 3, "strip": 3, "fan": 3, "lines": 2, "line_strip": 2, "line_loop": 2, "points": 1}


def instance_count(draw: Draw) -> int:
    rows = _rows(draw.per_instance)
    count = min(rows.values(), default=1) if draw.instances is None else draw.instances
    for name, length in rows.items():
        if length < count or (draw.instances is None and length > count):
            raise InputError(f"per_instance: {name} has {length:,} rows, for {count:,} instances")
    return count


def primitives(draw: Draw, provoking: str = "last") -> np.ndarray:
    """(primitives, corners) indices of vertices, for one instance. The provoking vertex keeps its end."""
    indices = _drawn_indices(draw)
    runs = np.split(indices, np.flatnonzero(indices == RESTART))
    return np.concatenate([_assembled(run[run != RESTART], draw.topology, provoking) for run in runs])


def _rows(arrays: dict[str, np.ndarray]) -> dict[str, int]:
    rows = {}
    for name, given in arrays.items():
        with place(name):
            if not (array := array_of(given)).ndim:
                raise InputError("expected a row for each; one value for all belongs in uniforms")
        rows[name] = len(array)
    return rows


def _drawn_indices(draw: Draw) -> np.ndarray:
    with place("vertices"):
        rows = _rows(draw.vertices)
    stop = None if draw.count is None else draw.first + draw.count
    check_counts((draw.count or 0) // 3)
    if draw.indices is not None:
        with place("indices"):
            indices = _whole(array_of(draw.indices).ravel())
            if max(draw.first, stop or 0) > len(indices):
                raise InputError(f"there are {len(indices):,}, but first and count ask for more")
        indices = indices[draw.first : stop]
    elif rows and draw.first > max(rows.values()):
        raise InputError(f"first: there are only {max(rows.values()):,} vertices")
    elif rows or stop is not None:
        indices = np.arange(draw.first, max(rows.values()) if stop is None else stop)
    else:
        raise InputError("there is nothing to draw: give it vertices, or a count")
    for name, length in rows.items():
        if (last := indices.max(initial=RESTART)) >= length:
            raise InputError(f"vertex {last:,} is drawn, but {name} has only {length:,} rows")
    return indices


def _whole(indices: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        is_index = (indices % 1 == 0) & (indices >= np.int64(RESTART)) & (indices < np.int64(2**32))
    if not is_index.all():
        raise InputError(f"{indices[~is_index][0]} is not the number of a vertex")
    return indices.astype(np.int64)


def _assembled(v: np.ndarray, topology: str, provoking: str) -> np.ndarray:
    corners = CORNERS[topology]
    if topology in ("list", "lines", "points") or len(v) < corners:
        return v[: len(v) - len(v) % corners].reshape(-1, corners)
    if corners == 2:
        ends = np.column_stack([v, np.roll(v, -1)])
        return ends if topology == "line_loop" else ends[:-1]
    a, b, c = v[:-2], v[1:-1], v[2:]
    if topology == "fan":
        hub = np.full(len(a), v[0])
        return np.column_stack([hub, b, c] if provoking == "last" else [b, c, hub])
    turned = np.column_stack([b, a, c] if provoking == "last" else [a, c, b])  # so that all wind one way
    return np.where(np.arange(len(a))[:, None] % 2, turned, np.column_stack([a, b, c]))
