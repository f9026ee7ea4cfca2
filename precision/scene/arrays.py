"""Cases from arrays. Every file reader builds its case from the same three steps, and so shares their checks.

`empty_case` settles the frame, `with_triangles` fills it, and `finished` applies what is set by name.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from precision.errors import InputError, unknown
from precision.limits import check_counts
from precision.numbers.names import number
from precision.scene.camera import DEPTH_RANGES, Y_AXES, Camera
from precision.scene.case import APIS, PROVOKING, QUALIFIERS, SAMPLE_COUNTS, SAMPLINGS, Case
from precision.scene.kinds import KINDS
from precision.scene.matrices import affine_matrix, product
from precision.scene.objects import CULLS, Bias, DepthBuffer, Object
from precision.scene.outputs import Component, Output
from precision.scene.shaders import with_shader
from precision.scene.values import (
    choice,
    exact_array,
    finite_number,
    flag,
    place,
    subscript,
    whole_number,
    wrong_shape,
)

AnOutput = TypeVar("AnOutput", bound=Output)

_LOOSE = Object()  # holds the triangles that were given outside any object

MAX_VIEWPORT = 32768
MAX_TEXTURE_SIZE = 2**31
LOOK_AT_KEYS = ("eye", "target", "up", "fov_y_degrees", "near", "far", "handedness")
CAMERA_KEYS = (*LOOK_AT_KEYS, "reversed_depth", "matrix", "view", "projection")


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
    conventions = {"depth_range": depth_range, "y_axis": y_axis, "provoking": provoking}
    case = empty_case(viewport, api, camera, samples, depth_buffer, reversed_depth, **conventions)
    case = with_triangles(
        case, positions, {} if attributes is None else attributes, faces=faces, weights=weights
    )
    if blend or any(given is not None for given in (name, model, bias, cull)):
        case = as_object(case, name or "", model, bias, blend, cull)
    case = finished(case, qualifiers, None, depth or bool(shader and not case.components))
    case = with_texture_size(case if shader is None else with_shader(case, shader), texture_size)
    return with_uses(case, kinds=kinds, tolerance=tolerance)


def empty_case(
    viewport: Any,
    api: str,
    camera: Any = None,
    samples: Any = 1,
    depth_buffer: Any = None,
    reversed_depth: bool = False,
    **conventions: str | None,
) -> Case:
    """A case with no triangles yet. `conventions` are those that differ from the API's."""
    if isinstance(viewport, str) or np.array(viewport, dtype=object).shape != (2,):
        raise InputError("viewport: expected a width and a height, such as [1920, 1080]")
    with place("viewport"):
        width, height = (whole_number(side, MAX_VIEWPORT) for side in viewport)
    api = choice("api", api, APIS)
    chosen = dict(APIS[api], api=api)
    chosen["samples"] = int(choice("number of samples", samples, [*map(str, SAMPLE_COUNTS)]))
    with place("depth_buffer"):
        chosen["depth_buffer"] = None if depth_buffer is None else DepthBuffer.of(depth_buffer)
    for key, known in ("depth_range", DEPTH_RANGES), ("y_axis", Y_AXES), ("provoking", PROVOKING):
        if conventions.get(key) is not None:
            chosen[key] = choice(key, conventions[key], known)
    case = Case((width, height), np.empty((0, 3, 4)), np.empty((0, 3)), (), **chosen)
    case = replace(case, declared_reversed=flag("reversed_depth", reversed_depth))
    with place("camera"):
        return case if camera is None else _with_camera(case, camera)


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
        check_counts(triangles, len(columns))
    components = tuple(Component(name, by_triangle(array)) for name, array in columns.items())
    for c in components:
        if c.attribute != c.name and c.attribute in columns:
            raise InputError(f"attribute {c.attribute!r} is given both as a number and as a vector")
    return replace(case, positions=by_triangle(points), weights=by_triangle(weights), components=components)


def as_object(
    case: Case, name: str, model: Any = None, bias: Any = None, blend: bool = False, cull: str | None = None
) -> Case:
    """`case` with its triangles made one object. Objects that it holds already become that one's parts."""
    if model is not None:
        if case.camera is None:
            raise InputError("model: takes positions to world space, so the case needs a [camera]")
        model = affine_matrix(model, "model")
    with place("bias"):
        bias = Bias() if bias is None else Bias.of(bias)
        if case.api == "d3d" and bias.constant.denominator != 1:
            raise InputError(f"constant: Direct3D takes a whole number, not {float(bias.constant):g}")
    culled = choice("cull", "none" if cull is None else cull, CULLS)
    whole = Object(str(name), model, bias, flag("blend", blend), culled)

    def inside(part: Object) -> Object:
        matrices = [matrix for matrix in (whole.model, part.model) if matrix is not None]
        return replace(
            whole,
            name=f"{name}/{part.name}" if part.name and len(case.objects) > 1 else whole.name,
            model=reduce(product, matrices) if matrices else None,
            blend=whole.blend or part.blend,
        )

    parts, owner = _objects(case)
    return replace(case, objects=tuple(map(inside, parts)), owner=owner)


def with_qualifiers(case: Case, qualifiers: Mapping[str, str] | None) -> Case:
    """`case` with the named attributes interpolated as `qualifiers` says."""
    components = []
    with place("qualifiers"):
        for component, qualifier in matched(case.components, qualifiers):
            if qualifier is not None:
                component = _qualified(component, qualifier)
            components.append(component)
    return replace(case, components=tuple(components))


def with_texture_size(case: Case, texture_size: Mapping[str, Any] | None) -> Case:
    """`case` with the named attributes given a size in texels: one number, or one for each component."""
    components = []
    with place("texture_size"):
        for component, size in matched(case.outputs, texture_size):
            with place(repr(component.name)):
                if isinstance(size, list | tuple):
                    siblings = [c.name for c in case.outputs if c.attribute == component.attribute]
                    axes = list(dict.fromkeys(siblings))
                    if len(size) != len(axes):
                        raise InputError(f"expected one size for each of {axes}, but got {len(size)}")
                    size = size[axes.index(component.name)]
                if size is not None:
                    component = replace(component, texture_size=whole_number(size, MAX_TEXTURE_SIZE))
            components.append(component)
    return case.with_outputs(components)


def with_uses(case: Case, **tables: Mapping[str, Any] | None) -> Case:
    """`case` with what its attributes are for and are held in. Each table is named by a key of `USES`."""
    for key, table in tables.items():
        field, checked = USES[key]
        outputs = [each for each in case.outputs if hasattr(each, field)]
        components = []
        with place(key):
            for component, given in matched(outputs, table):
                with place(repr(component.name)):
                    changes = {} if given is None else {field: checked(given)}
                    components.append(replace(component, **changes))
        case = case.with_outputs([*components, *case.outputs[len(outputs) :]])
    return case


def _tolerance(given: Any) -> Fraction:
    if not sys.float_info.min <= (tolerance := finite_number(given)) <= sys.float_info.max:
        raise InputError(f"a tolerance must be above 0 and within float64's range, not {given}")
    return tolerance


USES: dict[str, tuple[str, Callable[[Any], Any]]] = {  # a case file's key: the component's field, its check
    "kinds": ("kind", lambda given: choice("kind", str(given).lower().replace("colour", "color"), KINDS)),
    "tolerance": ("tolerance", _tolerance),
    "storage": ("storage", lambda given: number(given).name),
    "varying": ("varying", lambda given: number(given).name),
}


def finished(
    case: Case, qualifiers: Mapping[str, str] | None, texture_size: Mapping[str, Any] | None, depth: bool
) -> Case:
    """`case` with its settings by name, and checked to hold something to measure."""
    if not len(case):
        raise InputError(". ".join(["there are no triangles to draw", *case.notes]))
    depth = depth or case.depth_buffer is not None
    if not (case.components or depth):
        raise InputError("there is nothing to measure: give the triangles an attribute, or ask for depth")
    case = with_qualifiers(case.as_an_engine(), qualifiers)
    return with_texture_size(case.with_depth() if depth else case, texture_size)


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
    owners = []
    if any(part.objects for part in parts):
        for own, owner in map(_objects, parts):
            objects += own[own[0] in objects[-1:] :]  # neighbours that share an object go on sharing it
            owners.append(owner + len(objects) - len(own))
    return replace(
        parts[0],
        objects=tuple(objects),
        owner=np.concatenate(owners) if owners else None,
        positions=np.concatenate([part.positions for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
        components=tuple(components),
        notes=tuple(note for part in parts for note in part.notes),
    )


def _objects(case: Case) -> tuple[tuple[Object, ...], np.ndarray]:
    return ((_LOOSE,), np.zeros(len(case), np.intp)) if case.owner is None else (case.objects, case.owner)


def _qualified(component: Component, text: object) -> Component:
    """`component` under a qualifier such as `flat`, `centroid` or `noperspective centroid`."""
    words = [choice("qualifier", word, QUALIFIERS + SAMPLINGS) for word in str(text).split() or [""]]
    qualifiers, samplings = ([word for word in words if word in kind] for kind in (QUALIFIERS, SAMPLINGS))
    for clash in qualifiers, samplings:
        if len(clash) > 1:
            raise InputError(f"{component.name} cannot be both {clash[0]} and {clash[1]}")
    sampling: Any = samplings[0] if samplings else "centre"
    return replace(
        component, qualifier=qualifiers[0] if qualifiers else component.qualifier, sampling=sampling
    )


def _with_camera(case: Case, given: Any) -> Case:
    """`case` seen by a `Camera`, a matrix, or a table with the keys of `[camera]`."""
    conventions = {"depth_range": case.depth_range, "y_axis": case.y_axis}
    said = True if case.declared_reversed else None  # about reversed depth
    if isinstance(given, Camera):
        camera = given
        for key, value in conventions.items():
            if camera.look and getattr(camera.look, key) != value:
                raise InputError(f"built for {key} {getattr(camera.look, key)!r}, but the case has {value!r}")
    elif isinstance(given, Mapping):
        keys = dict(given)
        if "reversed_depth" in keys:
            said = flag("reversed_depth", keys.pop("reversed_depth")) or case.declared_reversed
        camera = _camera(keys, aspect=Fraction(*case.viewport), reversed_depth=bool(said), **conventions)
    else:
        camera = Camera.from_matrix(given)
    told = camera.reversed_depth
    if None not in (said, told) and said != told:
        raise InputError(f"reversed_depth: this camera's depth {'falls' if told else 'grows'} with distance")
    return replace(case, camera=camera, declared_reversed=bool(said) and told is None)


def _camera(keys: Mapping[str, Any], **implied: Any) -> Camera:
    for key in keys:
        if key not in CAMERA_KEYS:
            raise unknown("key", key, CAMERA_KEYS)
    for names, build in (["matrix"], Camera.from_matrix), (["view", "projection"], Camera.from_view):
        if mine := [name for name in names if name in keys]:
            if others := [key for key in keys if key not in names]:
                raise InputError(f"give either {mine[0]} or {', '.join(others)}, not both")
            if mine != names:
                raise InputError("give both view and projection")
            return build(**keys)
    if "eye" not in keys or "target" not in keys:
        raise InputError("give eye and target, or a matrix, or view and projection")
    return Camera.look_at(**keys, **implied)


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
    are_whole = isinstance(faces, np.ndarray) and faces.dtype.kind in "iu"
    corners = faces if are_whole else exact_array(faces, "faces")
    if corners.ndim not in (1, 2) or corners.shape[-1] != 3:
        raise wrong_shape("faces", "3 vertex indices a triangle", corners)
    if (bad := (corners < 0) | (corners >= vertices) | (not are_whole and corners % 1 != 0)).any():
        index = subscript(tuple(np.argwhere(bad)[0]))
        raise InputError(f"faces{index}: must be the index of a vertex, from 0 to {vertices - 1}")
    return corners.astype(np.intp).reshape(-1, 3)


def _by_name(table: Any, label: str) -> Mapping[str, Any]:
    if not isinstance(table, Mapping) or not all(isinstance(name, str) and name for name in table):
        raise InputError(f"{label} must be given by attribute name, and no name can be empty")
    return table


def matched(outputs: Sequence[AnOutput], settings: Mapping[str, Any] | None) -> list[tuple[AnOutput, Any]]:
    """Each output with its setting: its own, else its attribute's, else None."""
    settings = _by_name({} if settings is None else settings, "these")
    known = dict.fromkeys(name for c in outputs for name in (c.attribute, c.name))
    for name in settings:
        if name not in known:
            raise unknown("attribute", name, known) if known else InputError(f"no attribute {name!r}")
    return [(c, settings.get(c.name, settings.get(c.attribute))) for c in outputs]
