"""From a description to its case. Every way to give a case ends here, and so has the same checks."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from precision.errors import InputError
from precision.scene.camera import Camera
from precision.scene.case import Case
from precision.scene.edits import edited
from precision.scene.keys import among, changed, place
from precision.scene.schema import CameraTable, CaseDescription, Conventions, UsesTable
from precision.scene.shaders import with_shader
from precision.scene.uses import with_uses


def case_of(described: CaseDescription, with_geometry: Callable[[Case], Case], folder: Path = Path()) -> Case:
    """The case that is `described`. `with_geometry` gives an empty case its triangles.

    Paths start from `folder`.
    """
    conventions = among(Conventions, vars(described))
    empty = Case(
        np.empty((0, 3, 4)), np.empty((0, 3)), (), declared_reversed=described.reversed_depth, **conventions
    )
    with place("camera"):
        empty = _with_camera(empty, described.camera) if described.camera else empty
    case = with_geometry(empty).as_an_engine()
    if not len(case):
        raise InputError(". ".join(["there are no triangles to draw", *case.notes]))
    if described.depth or case.depth_buffer or (described.shader and not case.components):
        case = case.with_depth()
    if not case.components:
        raise InputError("there is nothing to measure: give the triangles an attribute, or ask for depth")
    with place("shader"):
        case = with_shader(case, described.shader, folder) if described.shader else case
    case = with_uses(case, **among(UsesTable, vars(described)))
    with place("edit"):
        return edited(case, described.edit)


def _with_camera(case: Case, table: CameraTable) -> Case:
    conventions = {"depth_range": case.depth_range, "y_axis": case.y_axis}
    declared = case.declared_reversed or table.reversed_depth  # None if neither key speaks of it
    given = changed(replace(table, reversed_depth=None))  # type: ignore[arg-type]
    for form in {"matrix"}, {"view", "projection"}:
        if (matrices := form & given.keys()) and (others := [key for key in given if key not in form]):
            raise InputError(f"give either {max(matrices)} or {', '.join(others)}, not both")
    if isinstance(camera := table.matrix, Camera):
        for key, value in conventions.items():
            if camera.look and getattr(camera.look, key) != value:
                raise InputError(f"built for {key} {getattr(camera.look, key)!r}, but the case has {value!r}")
    elif "matrix" in given:
        camera = Camera.from_matrix(**given)
    elif given.keys() & {"view", "projection"}:
        if len(given) < 2:
            raise InputError("give both view and projection")
        camera = Camera.from_view(**given)
    elif given.keys() >= {"eye", "target"}:
        aspect = Fraction(*case.viewport)
        camera = Camera.look_at(**given, **conventions, aspect=aspect, reversed_depth=bool(declared))
    else:
        raise InputError("give eye and target, or a matrix, or view and projection")
    by_camera = camera.reversed_depth
    if None not in (declared, by_camera) and declared != by_camera:
        raise InputError(
            f"reversed_depth: this camera's depth {'falls' if by_camera else 'grows'} with distance"
        )
    return replace(case, camera=camera, declared_reversed=bool(declared) and by_camera is None)
