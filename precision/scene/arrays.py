"""Cases from arrays. Every file reader builds its case from the same three steps, and so shares their checks.

`empty_case` settles the frame, `with_triangles` fills it, and `finished` applies what is set by name.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.scene.camera import Camera
from precision.scene.case import APIS, DEPTH_RANGES, PROVOKING, QUALIFIERS, Y_AXES, Case, Component
from precision.scene.values import choice, exact_array, place, subscript, whole_number, wrong_shape

MAX_VIEWPORT = 32768
MAX_TEXTURE_SIZE = 2**31
LOOK_AT_KEYS = ("eye", "target", "up", "fov_y_degrees", "near", "far")


def case_from_arrays(
    positions: Any,
    attributes: Mapping[str, Any] | None = None,
    viewport: Sequence[int] | None = None,
    *,
    faces: Any = None,
    weights: Any = None,
    qualifiers: Mapping[str, str] | None = None,
    texture_size: Mapping[str, Any] | None = None,
    api: str = "gl",
    depth_range: str | None = None,
    y_axis: str | None = None,
    provoking: str | None = None,
    camera: Any = None,
    depth: bool = False,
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
    qualifiers, texture_size : by attribute (`uv`) or by component (`uv.x`).
    api : "gl", "d3d" or "vulkan", which gives the defaults of `depth_range`, `y_axis` and `provoking`.
    camera : a `Camera`, a 4 × 4 matrix, or a dict with the keys of a case file's `[camera]`.
    depth : whether window depth is measured too.

    >>> len(case_from_arrays([[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]], {"u": [0, 1, "1/3"]}, (64, 64)))
    1
    """
    case = empty_case(viewport, api, camera, depth_range=depth_range, y_axis=y_axis, provoking=provoking)
    case = with_triangles(
        case, positions, {} if attributes is None else attributes, faces=faces, weights=weights
    )
    return finished(case, qualifiers, texture_size, depth)


def empty_case(viewport: Any, api: str, camera: Any = None, **conventions: str | None) -> Case:
    """A case with no triangles yet. `conventions` are those that differ from the API's."""
    if isinstance(viewport, str) or np.array(viewport, dtype=object).shape != (2,):
        raise InputError("viewport: expected a width and a height, such as [1920, 1080]")
    with place("viewport"):
        width, height = (whole_number(side, MAX_VIEWPORT) for side in viewport)
    chosen = dict(APIS[choice("api", api, APIS)])
    for key, known in ("depth_range", DEPTH_RANGES), ("y_axis", Y_AXES), ("provoking", PROVOKING):
        if conventions.get(key) is not None:
            chosen[key] = choice(key, conventions[key], known)
    case = Case((width, height), np.empty((0, 3, 4)), np.empty((0, 3)), (), **chosen)
    with place("camera"):
        return case if camera is None else replace(case, camera=_camera(camera, case))


def with_triangles(
    case: Case, positions: Any, attributes: Mapping[str, Any], *, faces: Any = None, weights: Any = None
) -> Case:
    """`case` with these triangles in place of its own. The shapes are those of `case_from_arrays`."""
    points = _positions(positions, world=case.camera is not None, indexed=faces is not None)
    shape = points.shape[:-1]
    corners = None if faces is None else _faces(faces, len(points))
    expected = " × ".join(map(str, shape)) + " numbers, one for each vertex"

    def by_triangle(array: np.ndarray) -> np.ndarray:
        return array.reshape(-1, 3, *array.shape[len(shape) :]) if corners is None else array[corners]

    def by_vertex(values: Any, name: str, finite: bool) -> np.ndarray:
        array = exact_array(values, name, finite=finite)
        return np.tile(array, (shape[0], 1)) if array.shape == (3,) and len(shape) == 2 else array

    if weights is None:
        weights = np.ones(shape) if case.camera is None else points[..., 3]
    weights = by_vertex(weights, "weights", finite=True)
    if weights.shape != shape:
        raise wrong_shape("weights", expected, weights)

    columns: dict[str, np.ndarray] = {}
    for name, values in _by_name(attributes, "attributes").items():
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
    components = tuple(Component(name, by_triangle(array)) for name, array in columns.items())
    for c in components:
        if c.attribute != c.name and c.attribute in columns:
            raise InputError(f"attribute {c.attribute!r} is given both as a number and as a vector")
    return replace(case, positions=by_triangle(points), weights=by_triangle(weights), components=components)


def with_qualifiers(case: Case, qualifiers: Mapping[str, str] | None) -> Case:
    """`case` with the named attributes interpolated as `qualifiers` says."""
    components = []
    with place("qualifiers"):
        for component, qualifier in _matched(case, qualifiers):
            if qualifier is not None:
                component = replace(component, qualifier=choice("qualifier", qualifier, QUALIFIERS))
            components.append(component)
    return replace(case, components=tuple(components))


def with_texture_size(case: Case, texture_size: Mapping[str, Any] | None) -> Case:
    """`case` with the named attributes given a size in texels: one number, or one for each component."""
    components = []
    with place("texture_size"):
        for component, size in _matched(case, texture_size):
            with place(repr(component.name)):
                if isinstance(size, list | tuple):
                    siblings = [c.name for c in case.components if c.attribute == component.attribute]
                    names = list(dict.fromkeys(siblings))
                    if len(size) != len(names):
                        raise InputError(f"expected one size for each of {names}, but got {len(size)}")
                    size = size[names.index(component.name)]
                if size is not None:
                    component = replace(component, texture_size=whole_number(size, MAX_TEXTURE_SIZE))
            components.append(component)
    return replace(case, components=tuple(components))


def finished(
    case: Case, qualifiers: Mapping[str, str] | None, texture_size: Mapping[str, Any] | None, depth: bool
) -> Case:
    """`case` with its settings by name, and checked to hold something to measure."""
    if not len(case):
        raise InputError("there are no triangles to draw")
    if not (case.components or depth):
        raise InputError("there is nothing to measure: give the triangles an attribute, or ask for depth")
    case = with_qualifiers(case, qualifiers)
    return with_texture_size(case.with_depth() if depth else case, texture_size)


def joined(parts: Sequence[Case]) -> Case:
    """The triangles of all `parts`, in order, in the frame of the first. Their attributes may differ."""
    total = sum(map(len, parts))
    pieces: dict[tuple[str, str], list[tuple[np.ndarray, Component]]] = {}
    start = 0
    for part in parts:
        for c in part.components:
            pieces.setdefault((c.name, c.qualifier), []).append((start + np.arange(len(part)), c))
        start += len(part)
    components = []
    for group in pieces.values():
        rows = np.concatenate([rows for rows, _ in group])
        known = np.concatenate([c.values for _, c in group])
        values, present = np.zeros((total, 3), known.dtype), np.zeros(total, bool)
        values[rows] = known
        present[rows] = np.concatenate([c.given for _, c in group])
        components.append(replace(group[0][1], values=values, present=None if present.all() else present))
    return replace(
        parts[0],
        positions=np.concatenate([part.positions for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
        components=tuple(components),
        notes=tuple(note for part in parts for note in part.notes),
    )


def _camera(camera: Any, case: Case) -> Camera:
    conventions = {"depth_range": case.depth_range, "y_axis": case.y_axis}
    if isinstance(camera, Camera):
        for key, value in conventions.items():
            if camera.look and getattr(camera.look, key) != value:
                raise InputError(f"built for {key} {getattr(camera.look, key)!r}, but the case has {value!r}")
        return camera
    if not isinstance(camera, Mapping):
        return Camera.from_matrix(camera)
    for key in camera:
        if key not in (*LOOK_AT_KEYS, "matrix"):
            raise unknown("key", key, (*LOOK_AT_KEYS, "matrix"))
    if "matrix" in camera:
        if others := [key for key in camera if key != "matrix"]:
            raise InputError(f"give either matrix or {', '.join(others)}, not both")
        return Camera.from_matrix(camera["matrix"])
    if "eye" not in camera or "target" not in camera:
        raise InputError("give eye and target, or a matrix")
    return Camera.look_at(**camera, aspect=Fraction(*case.viewport), **conventions)


def _positions(positions: Any, *, world: bool, indexed: bool) -> np.ndarray:
    if isinstance(positions, list) and world:
        positions = _padded(positions)
    points = exact_array(positions, "positions")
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
    corners = exact_array(faces, "faces")
    if corners.ndim not in (1, 2) or corners.shape[-1] != 3:
        raise wrong_shape("faces", "3 vertex indices a triangle", corners)
    if (bad := (corners < 0) | (corners >= vertices) | (corners % 1 != 0)).any():
        index = subscript(tuple(np.argwhere(bad)[0]))
        raise InputError(f"faces{index}: must be the index of a vertex, from 0 to {vertices - 1}")
    return corners.astype(np.intp).reshape(-1, 3)


def _by_name(table: Any, label: str) -> Mapping[str, Any]:
    if not isinstance(table, Mapping) or not all(isinstance(name, str) and name for name in table):
        raise InputError(f"{label} must be given by attribute name, and no name can be empty")
    return table


def _matched(case: Case, settings: Mapping[str, Any] | None) -> list[tuple[Component, Any]]:
    """Each component with its setting: its own, else its attribute's, else None."""
    settings = _by_name({} if settings is None else settings, "these")
    known = dict.fromkeys(name for c in case.components for name in (c.attribute, c.name))
    for name in settings:
        if name not in known:
            raise unknown("attribute", name, known) if known else InputError(f"no attribute {name!r}")
    return [(c, settings.get(c.name, settings.get(c.attribute))) for c in case.components]
