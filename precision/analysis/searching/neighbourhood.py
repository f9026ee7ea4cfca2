"""The cases near a case: its camera moved or turned, its picture shifted, its vertices displaced."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np

from precision.errors import InputError
from precision.numbers.literal import floats, fractions
from precision.scene.camera import Camera
from precision.scene.case import Case
from precision.scene.values import exact_array

STEPS = 10**6  # from the middle of a range to its end; a decimal grid keeps the worst case readable
MAX_TURN = 45

_mp = mpmath.MPContext()


class Neighbourhood:
    """A box about a case. A *place* in it has one whole number from −STEPS to STEPS for each free coordinate.

    With no range given, a look-at camera moves by its near distance and turns by 1°; any other picture shifts
    by half a pixel. Only the vertices of the triangles in `movable` are displaced.
    """

    def __init__(
        self,
        case: Case,
        movable: np.ndarray,
        move: Any = None,
        turn: Any = None,
        shift: Any = None,
        vertex: Any = None,
    ) -> None:
        look = case.camera and case.camera.look
        if all(size is None for size in (move, turn, shift, vertex)):
            move, turn, shift = (look.near, 1, None) if look else (None, None, Fraction(1, 2))
        self.case = case
        self.ranges = {
            "move": _range("move", move, 3),
            "turn": _range("turn", turn, 2),
            "shift": _range("shift", shift, 2),
            "vertex": _range("vertex", vertex, 3 if case.camera else 4),
        }
        if self.ranges["move"].any() and not case.camera:
            raise InputError("move: this case is in clip space, with no camera to move; give shift or vertex")
        if self.ranges["turn"].any() and not look:
            raise InputError("turn: only a camera given by eye and target can turn; give shift instead")
        if self.ranges["turn"].max() > MAX_TURN:
            raise InputError(f"turn: must be at most {MAX_TURN} degrees")
        self.ranges = {name: sizes for name, sizes in self.ranges.items() if sizes.any()}
        if not self.ranges:
            raise InputError("every range is 0, so there is nowhere to search")
        # By position, so that triangles which share a vertex go on sharing it.
        corners = case.positions[movable].reshape(-1, 4) if "vertex" in self.ranges else ()
        self.vertices = {key: i for i, key in enumerate(dict.fromkeys(map(tuple, corners)))}
        self.size = sum(int(np.count_nonzero(sizes)) for _, sizes in self._boxes())

    def _boxes(self) -> Iterator[tuple[str, np.ndarray]]:
        for name, sizes in self.ranges.items():
            yield name, np.tile(sizes, (len(self.vertices), 1)) if name == "vertex" else sizes

    def offsets(self, place: np.ndarray) -> dict[str, np.ndarray]:
        """What a place means, as Fractions by the name of each range."""
        steps, found = iter(place.tolist()), {}
        for name, sizes in self._boxes():
            offsets = [size and size * Fraction(next(steps), STEPS) for size in sizes.flat]
            found[name] = np.array(offsets, object).reshape(sizes.shape)
        return found

    def at(self, place: np.ndarray, triangles: Any = slice(None)) -> Case:
        """The case at a place, or some of its triangles."""
        case, offsets = self.case.take(triangles), self.offsets(place)
        if not place.any():
            return case
        case = replace(case, position_slack=None)
        if "vertex" in offsets:
            positions = fractions(case.positions)
            for corner in positions.reshape(-1, 4):
                if (i := self.vertices.get(tuple(corner))) is not None:
                    corner[: len(offsets["vertex"][i])] += offsets["vertex"][i]
            case = replace(case, positions=positions)
        if case.camera and "move" in offsets:
            case = replace(case, camera=case.camera.moved(offsets["move"]))
        if case.camera and "turn" in offsets:
            case = replace(case, camera=_turned(case.camera, *offsets["turn"]))
        return _shifted(case, *offsets["shift"]) if "shift" in offsets else case


def _range(name: str, given: Any, count: int) -> np.ndarray:
    sizes = fractions(exact_array(0 if given is None else given, name))
    if sizes.shape not in ((), (1,), (count,)):
        raise InputError(f"{name}: expected one number, or {count}")
    if (sizes < 0).any():
        raise InputError(f"{name}: a range reaches both ways, so it cannot be negative")
    return np.broadcast_to(sizes, count)


def _turned(camera: Camera, right: Fraction, up: Fraction) -> Camera:
    """The camera with its target moved across the picture by these angles, in degrees."""
    assert camera.look is not None
    target = np.array(camera.look.target)
    ahead = floats(target - camera.look.eye)
    across = np.cross(ahead, floats(np.array(camera.look.up)))
    step = np.zeros(3)
    for axis, angle in (across, right), (np.cross(across, ahead), up):
        step += (
            axis
            * np.sqrt((ahead * ahead).sum() / (axis * axis).sum())
            * float(_mp.tan(_mp.radians(float(angle))))
        )
    return camera.changed(target=target + [Fraction(f"{x:.7g}") for x in step])


def _shifted(case: Case, right: Fraction, down: Fraction) -> Case:
    """The same picture, so many pixels to the right and down."""
    clip = case.camera.matrix.T if case.camera else fractions(case.positions)
    width, height = case.viewport
    clip[..., 0] += clip[..., 3] * (2 * right / width)
    clip[..., 1] += clip[..., 3] * (2 * down / height) * (-1 if case.y_axis == "up" else 1)
    return replace(case, camera=Camera.from_matrix(clip.T)) if case.camera else replace(case, positions=clip)
