"""What every mesh reader gives, and the triangles of a file's polygons, strips and fans."""

from dataclasses import dataclass, field

import numpy as np

from precision.limits import check_counts
from precision.scene.objects import Object
from precision.scene.schema import Provoking

FOLD = 1e-6  # a fan triangle that faces backward by less of its polygon's area is only rounding


@dataclass(frozen=True)
class Mesh:
    """Triangles as a file stores them. `attributes` have a row for each point."""

    points: np.ndarray  # (points, 3)
    faces: np.ndarray  # (triangles, 3) indices of points
    attributes: dict[str, np.ndarray]
    present: dict[str, np.ndarray] = field(default_factory=dict)  # (triangles,), where only some have one
    object: Object | None = None


def within(sizes: np.ndarray) -> np.ndarray:
    """Each item's place in its own run, for runs of these sizes: 0, 1, 2, 0, 1 for 3 and 2."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def triangulated(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(triangles, 3) indices of `corners`, the points of polygons of these sizes, one after another.

    A polygon becomes a fan from its first corner, unless it is concave and the fan would fold over.
    """
    starts, counts = np.cumsum(sizes) - sizes, np.maximum(sizes - 2, 0)
    check_counts(int(counts.sum()))
    polygon = np.repeat(np.arange(len(sizes)), counts)
    hub, step = starts[polygon], within(counts)
    fans = np.stack([hub, hub + step + 1, hub + step + 2], axis=1)
    larger = polygon[fanned := counts[polygon] > 1]
    with np.errstate(all="ignore"):
        areas, normals = _areas(corners[fans[fanned]]), np.zeros((len(sizes), 3))
        np.add.at(normals, larger, areas)
        folded = (areas * normals[larger]).sum(axis=1) < -FOLD * (normals * normals).sum(axis=1)[larger]
    if not len(concave := np.unique(larger[folded])):
        return fans
    cuts = [starts[k] + _clipped_ears(corners[starts[k] :][: sizes[k]], normals[k]) for k in concave]
    faces = np.concatenate([fans[~np.isin(polygon, concave)], *cuts])
    return faces[np.argsort(np.searchsorted(starts, faces[:, 0], side="right"), kind="stable")]


def _areas(triangles: np.ndarray) -> np.ndarray:
    """Each triangle's normal, as long as twice its area."""
    a, b, c = np.moveaxis(triangles.astype(np.float64), 1, 0)
    return np.cross(b - a, c - a)


def _clipped_ears(outline: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The triangles of one polygon, wound as it is."""
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(outline, abs(normal).argmax(), axis=1), np.float64)
    faces = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3).astype(np.intp)
    backward = (_areas(outline[faces]) * normal).sum() < 0
    return faces[:, ::-1] if backward else faces


def assemble(vertices: np.ndarray, topology: str, provoking: Provoking) -> np.ndarray:
    """(triangles, 3) of `vertices`, all wound alike, each with its provoking vertex at the stated end."""
    if topology == "list":
        return vertices[: len(vertices) // 3 * 3].reshape(-1, 3)
    i = np.arange(len(vertices) - 2)
    odd = i % 2
    if topology == "strip":
        corners = (i, i + 1 + odd, i + 2 - odd) if provoking == "first" else (i + odd, i + 1 - odd, i + 2)
    else:
        corners = (i + 1, i + 2, 0 * i) if provoking == "first" else (0 * i, i + 1, i + 2)
    return vertices[np.stack(corners, axis=1)]


def assemble_runs(indices: np.ndarray, restart: int, topology: str, provoking: Provoking) -> np.ndarray:
    """`assemble` for each run of `indices` between those that equal `restart`."""
    runs = np.split(indices, np.flatnonzero(indices == restart))
    return np.concatenate([assemble(run[run != restart], topology, provoking) for run in runs])
