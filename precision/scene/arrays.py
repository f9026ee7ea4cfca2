"""Triangles from arrays. Every reader of a file makes its own this way too, and so has the same checks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.limits import check_counts
from precision.scene.build import case_of
from precision.scene.case import Case
from precision.scene.keys import among, checked
from precision.scene.matrices import affine_matrix, product
from precision.scene.objects import Object
from precision.scene.outputs import Component
from precision.scene.schema import CaseDescription
from precision.scene.surfaces import owners
from precision.scene.values import checked_array, subscript, wrong_shape

_LOOSE = Object()  # holds the triangles that were given outside any object


def case_from_arrays(
    positions: Any,
    attributes: Mapping[str, Any] | None = None,
    viewport: Sequence[int] | None = None,
    *,
    faces: Any = None,
    weights: Any = None,
    qualifiers: Mapping[str, str] | None = None,
    texture_size: Mapping[str, Any] | None = None,
    kinds: Mapping[str, str] | None = None,
    tolerance: Mapping[str, Any] | None = None,
    api: str = "gl",
    depth_range: str | None = None,
    y_axis: str | None = None,
    provoking: str | None = None,
    camera: Any = None,
    depth: bool = False,
    samples: int = 1,
    depth_buffer: Any = None,
    reversed_depth: bool = False,
    name: str | None = None,
    model: Any = None,
    bias: Any = None,
    blend: bool = False,
    cull: str | None = None,
    shader: Mapping[str, Any] | None = None,
) -> Case:
    """A case from NumPy arrays or nested lists of floats, integers, Fractions or strings.

    Parameters
    ----------
    positions : (3, 4) for one triangle, (triangles, 3, 4) for many, or (vertices, 4) with `faces`.
        In clip space; with a `camera`, in world space, where the fourth component may be left out.
    attributes : for each name, a number or a vector of up to four for each vertex of `positions`.
        Without `faces`, three numbers alone serve every triangle.
    viewport : width and height in pixels.
    faces : (triangles, 3) indices of vertices.
    weights : like a scalar attribute. By default 1 in clip space, and the fourth component in world space.
    qualifiers, texture_size, kinds, tolerance : by attribute (`uv`) or by component (`uv.x`).
    api : "gl", "d3d" or "vulkan", which gives the defaults of `depth_range`, `y_axis` and `provoking`.
    camera : a `Camera`, a 4 × 4 matrix, or a dict with the keys of a case file's `[camera]`.
    depth : whether window depth is measured too.
    samples : 1, 2, 4, 8 or 16 in each pixel.
    depth_buffer : a format's name, or a dict with the keys of a case file's `[depth_buffer]`.
    reversed_depth : whether a nearer surface has the greater depth.
    name, model, bias, blend, cull : the keys of an `[[object]]`. With any, the triangles are one object.
    shader : a dict with the keys of a case file's `[shader]`. A texture may be an array.

    >>> len(case_from_arrays([[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]], {"u": [0, 1, "1/3"]}, (64, 64)))
    1
    """
    given = {key: x for key, x in locals().items() if x is not None and x is not False}
    if isinstance(depth_buffer, str):
        given["depth_buffer"] = {"format": depth_buffer}
    if not isinstance(camera, Mapping | None):
        given["camera"] = {"matrix": camera}
    described = checked(CaseDescription, among(CaseDescription, given) | {"viewport": viewport})

    def with_arrays(empty: Case) -> Case:
        by_name = checked(dict[str, Any], given.get("attributes", {}), "attributes")
        case = with_triangles(empty, positions, by_name, faces=faces, weights=weights)
        return as_object(case, checked(Object, state)) if (state := among(Object, given)) else case

    return case_of(described, with_arrays)


def with_triangles(
    case: Case, positions: Any, attributes: Mapping[str, Any], *, faces: Any = None, weights: Any = None
) -> Case:
    """`case` with these triangles in place of its own. The shapes are those of `case_from_arrays`."""
    points = _positions(positions, world=case.camera is not None, indexed=faces is not None)
    shape = points.shape[:-1]
    corners = None if faces is None else _faces(faces, len(points))
    check_counts(triangles := points.size // 12 if corners is None else len(corners))
    expected = " × ".join(map(str, shape)) + " numbers, one for each vertex"

    def by_triangle(array: np.ndarray) -> np.ndarray:
        return array.reshape(-1, 3, *array.shape[len(shape) :]) if corners is None else array[corners]

    def by_vertex(values: Any, name: str, finite: bool) -> np.ndarray:
        array = checked_array(values, name, finite=finite)
        return np.tile(array, (shape[0], 1)) if array.shape == (3,) and len(shape) == 2 else array

    if weights is None:
        weights = np.ones(shape) if case.camera is None else points[..., 3]
    weights = by_vertex(weights, "weights", finite=True)
    if weights.shape != shape:
        raise wrong_shape("weights", expected, weights)

    columns: dict[str, np.ndarray] = {}
    for name, values in attributes.items():
        label = f"attribute {name!r}"
        array = by_vertex(values, label, finite=False)
        if array.shape == shape:
            parts = {name: array}
        elif array.shape[:-1] == shape and 1 <= array.shape[-1] <= 4:
            parts = {f"{name}.{'xyzw'[i]}": array[..., i] for i in range(array.shape[-1])}
        else:
            raise wrong_shape(label, f"{expected}, or as many vectors of up to 4", array)
        if twice := parts.keys() & columns.keys():
            raise InputError(f"attribute {min(twice)!r} is given twice")
        columns |= parts
        check_counts(triangles, len(columns))
    components = tuple(Component(name, by_triangle(array)) for name, array in columns.items())
    for c in components:
        if c.attribute != c.name and c.attribute in columns:
            raise InputError(f"attribute {c.attribute!r} is given both as a number and as a vector")
    return replace(case, positions=by_triangle(points), weights=by_triangle(weights), components=components)


def as_object(case: Case, whole: Object) -> Case:
    """`case` with its triangles made one object. Objects that it holds already become that one's parts."""
    if whole.model is not None:
        if case.camera is None:
            raise InputError("model: takes positions to world space, so the case needs a [camera]")
        whole = replace(whole, model=affine_matrix(whole.model, "model"))
    if case.api == "d3d" and (constant := whole.bias.constant).denominator != 1:
        raise InputError(f"bias: constant: Direct3D takes a whole number, not {float(constant):g}")

    def inside(part: Object) -> Object:
        matrices = [matrix for matrix in (whole.model, part.model) if matrix is not None]
        return replace(
            whole,
            name=f"{whole.name}/{part.name}" if part.name and len(case.objects) > 1 else whole.name,
            model=reduce(product, matrices) if matrices else None,
            blend=whole.blend or part.blend,
        )

    return replace(case, objects=tuple(map(inside, case.objects or [_LOOSE])), owner=owners(case))


def joined(parts: Sequence[Case]) -> Case:
    """The triangles of all `parts`, in order, in the frame of the first. Their attributes may differ."""
    if len(parts) == 1:
        return parts[0]
    total = sum(map(len, parts))
    pieces: dict[tuple[str, ...], list[tuple[np.ndarray, Component]]] = {}
    start = 0
    for part in parts:
        for c in part.components:
            pieces.setdefault((c.name, c.qualifier, c.sampling), []).append((start + np.arange(len(part)), c))
        start += len(part)
    check_counts(total, len(pieces))
    components = []
    for group in pieces.values():
        rows = np.concatenate([rows for rows, _ in group])
        known = np.concatenate([c.values for _, c in group])
        values, present = np.zeros((total, 3), known.dtype), np.zeros(total, bool)
        values[rows] = known
        present[rows] = np.concatenate([c.given for _, c in group])
        components.append(replace(group[0][1], values=values, present=None if present.all() else present))
    objects: list[Object] = []
    owned = []
    if any(part.objects for part in parts):
        for part in parts:
            own = part.objects or (_LOOSE,)
            objects += own[own[0] in objects[-1:] :]  # neighbours that share an object go on sharing it
            owned.append(owners(part) + len(objects) - len(own))
    return replace(
        parts[0],
        objects=tuple(objects),
        owner=np.concatenate(owned) if owned else None,
        positions=np.concatenate([part.positions for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
        components=tuple(components),
        notes=tuple(note for part in parts for note in part.notes),
    )


def _positions(positions: Any, *, world: bool, indexed: bool) -> np.ndarray:
    if isinstance(positions, list) and world:
        positions = _padded(positions)
    points = checked_array(positions, "positions")
    laid_out = points.ndim == 2 if indexed else points.ndim in (2, 3) and points.shape[-2] == 3
    if not laid_out or points.shape[-1] not in ((3, 4) if world else (4,)):
        vertex = "world x, y, z, with an optional w" if world else "clip x, y, z, w (x, y, z needs a camera)"
        raise wrong_shape("positions", f"{'rows' if indexed else '3 rows a triangle'} of {vertex}", points)
    if points.shape[-1] == 3:
        return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
    return points


def _padded(rows: list[Any]) -> list[Any]:
    """Points typed as x, y, z beside directions typed as x, y, z, 0, all with four components."""
    if all(isinstance(row, list) for row in rows) and {len(row) for row in rows} == {3, 4}:
        return [[*row, 1][:4] for row in rows]
    return rows


def _faces(faces: Any, vertices: int) -> np.ndarray:
    are_whole = isinstance(faces, np.ndarray) and faces.dtype.kind in "iu"
    corners = faces if are_whole else checked_array(faces, "faces")
    if corners.ndim not in (1, 2) or corners.shape[-1] != 3:
        raise wrong_shape("faces", "3 vertex indices a triangle", corners)
    if (bad := (corners < 0) | (corners >= vertices) | (not are_whole and corners % 1 != 0)).any():
        index = subscript(tuple(np.argwhere(bad)[0]))
        raise InputError(f"faces{index}: must be the index of a vertex, from 0 to {vertices - 1}")
    return corners.astype(np.intp).reshape(-1, 3)
