"""The least error in each output that anyone could see, and how far past that an error is."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from precision.scene.case import Case
from precision.scene.kinds import TEXTURE_SIZE, kind_of
from precision.scene.outputs import Output, Result
from precision.verdict.policy import (
    BRIGHT_SHARE,
    BRIGHTEST,
    CONSTANT_SHARE,
    FLOORS,
    SAMPLER_STEP,
    SHADED_FLOOR,
    SUBPIXEL,
)


@dataclass(frozen=True)
class Purpose:
    """How one output is judged."""

    name: str
    attribute: str
    kind: str
    floor: float  # in the value's own units; for a direction, the turn in radians
    tolerance: float | None = None  # the user's own floor, on the plain error
    guessed: bool = True
    texture_size: int | None = None
    is_shaded_color: bool = False
    is_result: bool = field(default=False, repr=False)  # of a shader
    is_displayed: bool = field(default=False, repr=False)  # a channel of a frame's screen
    size_is_guessed: bool = field(default=False, repr=False)  # and so is taken as the smallest plausible

    def floor_at(self, truth: Any) -> Any:
        if self.tolerance or not self.is_shaded_color:
            return self.floor
        return np.where(abs(truth) > 1, BRIGHT_SHARE * np.fmin(abs(truth), BRIGHTEST), self.floor)

    def matters(self, over: np.ndarray) -> np.ndarray:
        """Whether each error may count as a wrong decision. Any may, unless the user gave a tolerance."""
        return over >= (0 if self.tolerance is None else 1)

    def in_units(self, size: float) -> str:
        """An error in words, in the unit that its kind is judged by."""
        if self.kind == "texture":
            texels = self.texture_size or TEXTURE_SIZE
            return f"{size * texels:.3g} texels at size {texels}"
        is_turn = self.kind == "direction" and not self.tolerance
        return f"{math.degrees(size):.3g} degrees" if is_turn else f"{size:.3g}"


def purposes_of(case: Case) -> list[Purpose]:
    return [purpose_of(output) for output in case.outputs]


def purpose_of(output: Output) -> Purpose:
    kind, size, is_result = kind_of(output), output.texture_size, isinstance(output, Result)
    tolerance, shaded = output.tolerance and float(output.tolerance), is_result and kind == "color"
    usual = SAMPLER_STEP / (size or TEXTURE_SIZE) if kind == "texture" else FLOORS[kind]
    floor, guessed = tolerance or (SHADED_FLOOR if shaded else usual), output.kind is None
    return Purpose(
        output.name, output.attribute, kind, floor, tolerance or None, guessed, size, shaded, is_result
    )


def over_floor(
    judged_as: Sequence[Purpose],
    errors: Sequence[np.ndarray],
    truths: Sequence[np.ndarray],
    slope: Callable[[int], np.ndarray] | None = None,
) -> list[np.ndarray]:
    """For each output, how many times its floor each error is. All arrays are of the same fragments.

    Where there is a picture, `slope` gives the change per pixel of the output with an index.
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


def can_be_seen(judged_as: Sequence[Purpose], errors: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """Which errors reach their floor, or make an integer another. Each array has a row for each output."""
    is_integer = np.array([[purpose.kind == "integer"] for purpose in judged_as])
    return (np.array(over_floor(judged_as, list(errors), list(truths))) >= 1) | (
        is_integer & (abs(errors) >= 1)
    )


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
