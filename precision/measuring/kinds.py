"""What each value is for, and so the least error in it that anyone could see. See docs/verdict.md."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from precision.numbers.literal import floats
from precision.scene.case import Case, Component

WORDS = {  # in order of precedence
    "integer": "id ids idx index indices layer blendindices",
    "texture": "uv uvs uvw st texcoord texcoords texturecoord texturecoords texturecoordinates",
    "color": "color colors colour colours col tint red green blue alpha rgb rgba albedo",
    "direction": "normal normals norm nrm tangent tangents bitangent binormal dir direction",
}
QUANTITIES = "position pos world depth distance dist height velocity motion"  # outputs that are no colour
TEXTURE_SIZE = 4096  # where none is given
SAMPLER_STEP = 1 / 256  # texels: filter weights have 8 bits
FLOORS = {
    "color": 1 / 510,
    "direction": 0.2 * math.pi / 180,
    "value": 2.0**-20,
    "integer": math.inf,  # these two are judged by what they decide, not by size
    "depth": math.inf,
}
CONSTANT_SHARE = 2.0**-16  # of its size, by which a constant must be off as well
SHADED_FLOOR = 1 / 255  # of a shader's colour: plain lighting in float16 is off by over half a step
BRIGHT_SHARE = 2.0**-7  # of such a colour above 1, which is clamped or tone mapped before it is seen
BRIGHTEST = 16  # where that floor stops growing: a larger result may well be no colour
SUBPIXEL = 1 / 256  # px: the least that a rasterizer moves a point by


@dataclass(frozen=True)
class Purpose:
    """How one component is judged."""

    name: str
    attribute: str
    kind: str
    floor: float  # in the value's own units; for a direction, the turn in radians
    tolerance: float | None = None  # the user's own floor, on the plain error
    guessed: bool = True
    texture_size: int | None = None
    is_shaded_color: bool = False

    def floor_at(self, truth: Any) -> Any:
        if self.tolerance or not self.is_shaded_color:
            return self.floor
        return np.where(abs(truth) > 1, BRIGHT_SHARE * np.fmin(abs(truth), BRIGHTEST), self.floor)


def purposes(case: Case) -> list[Purpose]:
    """The purpose of each of a case's components."""
    return [purpose_of(component) for component in case.components]


def described(case: Case) -> list[dict[str, Any]]:
    """`purposes` as JSON data, for a table to carry. JSON has no infinity, so no floor is null."""
    return [vars(p) | {"floor": p.floor if p.floor < math.inf else None} for p in purposes(case)]


def from_description(description: Sequence[Mapping[str, Any]]) -> list[Purpose]:
    return [Purpose(**{**each, "floor": each["floor"] or math.inf}) for each in description]


def purpose_of(c: Component) -> Purpose:
    kind = c.kind or _named_kind(c) or _unnamed_kind(c)
    floor = SAMPLER_STEP / (c.texture_size or TEXTURE_SIZE) if kind == "texture" else FLOORS[kind]
    tolerance = None if c.tolerance is None else float(c.tolerance)
    shaded = kind == "color" and c.qualifier == "shader"
    floor = tolerance or (SHADED_FLOOR if shaded else floor)
    return Purpose(c.name, c.attribute, kind, floor, tolerance, c.kind is None, c.texture_size, shaded)


def _words(c: Component) -> set[str]:
    words = [word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+", c.attribute)]
    return {*words, *map("".join, pairwise(words)), *(["uv"] if c.texture_size else [])}


def _named_kind(c: Component) -> str | None:
    if c.qualifier == "depth":
        return "depth"
    words = _words(c)
    return next((kind for kind, names in WORDS.items() if words.intersection(names.split())), None)


def _unnamed_kind(c: Component) -> str:
    if c.usual_kind and _words(c).isdisjoint(QUANTITIES.split()):
        return c.usual_kind
    return "integer" if _is_label(c) else "value"


def _is_label(c: Component) -> bool:
    """Whether this is a scalar that is a whole constant on every triangle, and not only 0 or 1."""
    if c.name != c.attribute:
        return False
    values = c.values[c.given]
    constant = c.qualifier == "flat" or (values == values[:, :1]).all()
    return bool(constant and _whole(values) and ((values != 0) & (values != 1)).any())


def _whole(values: np.ndarray) -> bool:
    nearest = floats(values)
    return bool(np.isfinite(nearest).all() and (nearest == np.floor(nearest)).all())


def passes_whole(c: Component) -> bool:
    """Whether this is a flat integer. A GPU carries one in an integer register, so nothing rounds it."""
    return c.qualifier == "flat" and (c.kind or _named_kind(c)) in (None, "integer") and _whole(c.values)


def over_floor(
    judged_as: Sequence[Purpose],
    errors: Sequence[np.ndarray],
    truths: Sequence[np.ndarray],
    slope: Callable[[int], np.ndarray] | None = None,
) -> list[np.ndarray]:
    """For each component, how many times its floor each error is. All arrays are of the same fragments.

    Where there is a picture, `slope` gives the change per pixel of the component with an index.
    """
    sizes: list[np.ndarray] = [abs(error) for error in errors]
    floors: list[Any] = [p.floor_at(truth) for p, truth in zip(judged_as, truths, strict=True)]
    with np.errstate(all="ignore"):
        for axes in _vectors(judged_as):
            p, xyz = judged_as[axes[0]], [i for i in axes if not judged_as[i].name.endswith(".w")]
            if p.kind == "direction" and len(xyz) > 1:  # w is a handedness
                turns = _turns(np.array([errors[i] for i in xyz]), np.array([truths[i] for i in xyz]))
                for i, turn in zip(xyz, turns, strict=True):
                    sizes[i] = turn
            elif slope and len(xyz) == 3 and _is_point(p, len(axes)):
                # On a nearly level surface the height slides far, while the point stays where it is.
                least = np.fmax(p.floor, SUBPIXEL * np.fmax.reduce([slope(i) for i in xyz]))
                for i in xyz:
                    floors[i] = least
        return [size / floor for size, floor in zip(sizes, floors, strict=True)]


def _vectors(judged_as: Sequence[Purpose]) -> Iterator[list[int]]:
    """The indices of each attribute's axes, less those that have a tolerance of their own."""
    found: dict[tuple[str, str], list[int]] = {}
    for i, p in enumerate(judged_as):
        if p.tolerance is None:
            found.setdefault((p.attribute, p.kind), []).append(i)
    # An axis comes twice where its qualifier differs between triangles. Then each stands alone.
    return (axes for axes in found.values() if len({judged_as[i].name for i in axes}) == len(axes))


def _is_point(p: Purpose, axes: int) -> bool:
    """Whether a vector is taken for a point in space. HLSL passes those as a TEXCOORD of three axes."""
    return p.kind == "value" or (p.kind == "texture" and axes == 3 and not p.texture_size)


def _turns(error: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """How far a vector turns, put down to the axes in proportion to their errors, the largest in full."""

    def length(vector: np.ndarray) -> np.ndarray:
        return np.sqrt((vector * vector).sum(axis=0))

    value = truth + error
    turn = length(value / length(value) - truth / length(truth))
    turn = np.where(np.isnan(turn), length(error), turn)  # a zero vector has no direction
    return turn * abs(error) / np.fmax(abs(error).max(axis=0), 2.0**-1022)


def excess(
    over: np.ndarray, error: np.ndarray, truth: np.ndarray, slide: np.ndarray, threshold_px: float
) -> np.ndarray:
    """How many times too large each error is; from 1 up, it shows. `over` is from `over_floor`."""
    with np.errstate(all="ignore"):
        moves, constant = slide / threshold_px, np.isnan(slide)
        if constant.any():
            moves[constant] = abs(error[constant] / truth[constant]) / CONSTANT_SHARE
        return np.fmin(over, moves)
