"""A case file's `[[edit]]` tables: what an application does to its vertices, exactly, before storing them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.numbers.literal import fractions
from precision.scene import remesh
from precision.scene.arrays import matched, with_qualifiers
from precision.scene.camera import vector
from precision.scene.case import Case
from precision.scene.matrices import translation
from precision.scene.origins import with_own_origins
from precision.scene.outputs import Component
from precision.scene.values import exact_array, finite_number, place, whole_number

Edit = Mapping[str, Any]  # a name in `EDITS`, and its argument as plain data

MAX_HALVINGS = 24


def edited(case: Case, edits: Iterable[Edit]) -> Case:
    """`case` after each of the edits in turn."""
    for name, argument in (item for edit in edits for item in edit.items()):
        if name not in EDITS:
            raise unknown("edit", name, EDITS)
        with place(name), np.errstate(invalid="ignore"):  # attributes may be infinite
            case = EDITS[name](case, argument)
    return case


def _add(case: Case, amounts: Mapping[str, Any]) -> Case:
    def moved(c: Component, amount: Any) -> Component:
        weight = fractions(case.point_weights()) if c.qualifier == "smooth" else 1  # a rate has no offset
        return replace(c, values=fractions(c.values) + finite_number(amount) * weight)

    return replace(
        case, components=tuple(c if n is None else moved(c, n) for c, n in matched(case.components, amounts))
    )


def _translate(case: Case, offset: Any) -> Case:
    if case.camera is None:
        raise InputError("is in world space, so the case needs a [camera]")
    return case.translated(vector(offset, "offset"))


def _shift(case: Case, pixels: Any) -> Case:
    """The same picture, so many pixels to the right and down."""
    if (steps := exact_array(pixels, "pixels")).shape != (2,):
        raise InputError("expected pixels to the right and down, such as [0.25, -0.5]")
    x, y = (2 * finite_number(step) / size for step, size in zip(steps, case.viewport, strict=True))
    return case.remapped(translation([x, -y if case.y_axis == "up" else y, 0]))


def _subdivide(case: Case, times: Any, evenly: bool) -> Case:
    return remesh.subdivided(case, whole_number(times, MAX_HALVINGS), evenly)


def _if_true(edit: Callable[[Case], Case], case: Case, wanted: Any) -> Case:
    if not isinstance(wanted, bool):
        raise InputError("expected true or false")
    return edit(case) if wanted else case


def _at_pixel(rebuild: Callable[[Case, int, int], Case], case: Case, pixel: Any) -> Case:
    xy = exact_array(pixel, "pixel")
    if xy.shape != (2,) or (xy % 1 != 0).any():
        raise InputError("expected a pixel that shows the plane, such as [640, 700]")
    return rebuild(case, int(xy[0]), int(xy[1]))


EDITS: dict[str, Callable[[Case, Any], Case]] = {
    "add": _add,
    "translate": _translate,
    "shift": _shift,
    "own_origins": partial(_if_true, with_own_origins),
    "qualifiers": with_qualifiers,
    "subdivide_near": partial(_subdivide, evenly=False),
    "subdivide_evenly": partial(_subdivide, evenly=True),
    "far_directions": partial(_if_true, remesh.far_vertices_as_directions),
    "whole_plane": partial(_at_pixel, remesh.as_whole_plane),
    "ray_cast": partial(_at_pixel, remesh.as_ray_cast),
}
