"""A case file's `[[edit]]` tables: what an application does to its vertices, exactly, before storing them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Annotated, Any

import numpy as np

from precision.errors import InputError, unknown
from precision.numbers.literal import fractions
from precision.scene import remesh
from precision.scene.case import Case
from precision.scene.keys import checked, numbers, place, whole_number
from precision.scene.matrices import translation
from precision.scene.outputs import Component
from precision.scene.schema import Qualifiers, Vector
from precision.scene.surfaces import with_own_origins
from precision.scene.uses import matched, with_qualifiers

Edit = Mapping[str, Any]  # a name in `EDITS`, and its argument as plain data

MAX_HALVINGS = 24


def edited(case: Case, edits: Iterable[Edit]) -> Case:
    """`case` after each of the edits in turn."""
    for name, argument in (item for edit in edits for item in edit.items()):
        if name not in EDITS:
            raise unknown("edit", name, EDITS)
        kind, edit = EDITS[name]
        if (argument := checked(kind, argument, name)) is not False:
            with place(name), np.errstate(invalid="ignore"):  # attributes may be infinite
                case = edit(case, argument)
    return case


def _add(case: Case, amounts: Mapping[str, Fraction]) -> Case:
    def moved(c: Component, amount: Fraction) -> Component:
        weight = fractions(case.point_weights()) if c.qualifier == "smooth" else 1  # a rate has no offset
        return replace(c, values=fractions(c.values) + amount * weight)

    return replace(
        case, components=tuple(c if n is None else moved(c, n) for c, n in matched(case.components, amounts))
    )


def _shift(case: Case, pixels: tuple[Fraction, ...]) -> Case:
    """The same picture, so many pixels to the right and down."""
    x, y = (2 * step / size for step, size in zip(pixels, case.viewport, strict=True))
    return case.remapped(translation([x, -y if case.y_axis == "up" else y, 0]))


def _pixel(given: Any) -> tuple[int, ...]:
    pixel = numbers(given, 2, expected := "a pixel that shows the plane, such as [640, 700]")
    if any(each % 1 for each in pixel):
        raise InputError(f"expected {expected}")
    return tuple(map(int, pixel))


Steps = Annotated[
    Any, partial(numbers, count=2, expected="pixels to the right and down, such as [0.25, -0.5]")
]
Halvings = Annotated[int, partial(whole_number, most=MAX_HALVINGS)]
Pixel = Annotated[Any, _pixel]

EDITS: dict[str, tuple[Any, Callable[[Case, Any], Case]]] = {  # the type of its argument, and what it does
    "add": (dict[str, Fraction], _add),
    "translate": (Vector, Case.translated),
    "shift": (Steps, _shift),
    "own_origins": (bool, lambda case, _: with_own_origins(case)),
    "qualifiers": (Qualifiers, with_qualifiers),
    "subdivide_near": (Halvings, partial(remesh.subdivided, evenly=False)),
    "subdivide_evenly": (Halvings, partial(remesh.subdivided, evenly=True)),
    "far_directions": (bool, lambda case, _: remesh.far_vertices_as_directions(case)),
    "whole_plane": (Pixel, lambda case, pixel: remesh.as_whole_plane(case, *pixel)),
    "ray_cast": (Pixel, lambda case, pixel: remesh.as_ray_cast(case, *pixel)),
}
