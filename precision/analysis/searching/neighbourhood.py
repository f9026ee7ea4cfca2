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
from precision.scene.edits import Edit, edited
from precision.scene.matrices import product, translation
from precision.scene.values import checked_array

STEPS = 10**6  # from the middle of a range to its end; a decimal grid keeps the worst case readable
MAX_TURN = 45

_mp = mpmath.MPContext()


class Neighbourhood:
    """A box about a case. A *place* in it has one whole number from −STEPS to STEPS for each free coordinate.

    With no range given, a look-at camera moves by its near distance and turns by 1°; one given as a view
    and a projection only turns; and any other picture shifts by half a pixel. Only the vertices of the
    triangles in `movable` are displaced.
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
        camera = case.camera
        self.is_default = all(size is None for size in (move, turn, shift, vertex))
        if self.is_default:
            move = camera.look.near if camera and camera.look else None
            turns = camera and camera.eye and (camera.look or camera.view)
            turn, shift = (1, None) if turns else (None, Fraction(1, 2))
        self.case = case
        self.ranges = {
            "move": _range("move", move, 3),
            "turn": _range("turn", turn, 2),
            "shift": _range("shift", shift, 2),
            "vertex": _range("vertex", vertex, 3 if case.camera else 4),
        }
        if self.ranges["move"].any() and not case.camera:
            raise InputError("move: this case is in clip space, with no camera to move; give shift or vertex")
        if self.ranges["turn"].any() and not (camera and camera.eye):
            raise InputError("turn: only a perspective camera has an eye to turn about; give shift instead")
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
        return edited(self.unshifted(place, triangles), self.edits(place))

    def edits(self, place: np.ndarray) -> list[Edit]:
        """The picture's shift at a place, as a case file would hold it."""
        shift = self.offsets(place).get("shift", np.zeros(2))
        return [{"shift": list(shift)}] if shift.any() else []

    def unshifted(self, place: np.ndarray, triangles: Any = slice(None)) -> Case:
        """What `at` gives, but for its `edits`."""
        case, offsets = self.case.take(triangles), self.offsets(place)
        if not place.any():
            return case
        case = replace(case, position_slack=None)
        if "vertex" in offsets:
            positions = fractions(case.positions)
            for corner in positions.reshape(-1, 4):
                if (i := self.vertices.get(tuple(corner))) is not None:
                    for axis in np.flatnonzero(offsets["vertex"][i]):
                        corner[axis] = Fraction(_typed(corner[axis] + offsets["vertex"][i, axis]))
            case = replace(case, positions=positions)
        if case.camera and "move" in offsets:
            case = replace(case, camera=case.camera.moved(offsets["move"]))
        if case.camera and "turn" in offsets:
            case = replace(case, camera=_turned(case, case.camera, *offsets["turn"]))
        return case


def _range(name: str, given: Any, count: int) -> np.ndarray:
    sizes = fractions(checked_array(0 if given is None else given, name))
    if sizes.shape not in ((), (1,), (count,)):
        raise InputError(f"{name}: expected one number, or {count}")
    if (sizes < 0).any():
        raise InputError(f"{name}: a range reaches both ways, so it cannot be negative")
    return np.broadcast_to(sizes, count)


def _turned(case: Case, camera: Camera, right: Fraction, up: Fraction) -> Camera:
    """The case's camera with its line of sight moved across the picture by these angles, in degrees."""
    if look := camera.look:
        ahead = floats(np.array(look.target) - look.eye)
        across = np.cross(ahead, floats(np.array(look.up)))
        step = _step(ahead, across, right if look.handedness == "right" else -right)
        step += _step(ahead, np.cross(across, ahead), up)
        return camera.changed(target=np.array(look.target) + [Fraction(f"{x:.7g}") for x in step])

    x, y, _, ahead = floats(camera.matrix[:, :3])
    across, upward = (np.cross(ahead, np.cross(row, ahead)) for row in (x, y))  # square to the line of sight
    sight = ahead + _step(ahead, across, right) + _step(ahead, upward, up if case.y_axis == "up" else -up)
    eye = np.array(camera.eye)
    turned = camera.after(product(translation(eye), product(_rotation(sight, ahead), translation(-eye))))
    if turned.view and turned.projection:
        return Camera.from_view(_typed(turned.view), turned.projection)
    return Camera.from_matrix(_typed(turned.rows))


def _step(ahead: np.ndarray, axis: np.ndarray, degrees: Fraction) -> np.ndarray:
    """What to add to `ahead` to turn it towards an `axis` that is square to it."""
    tangent = float(_mp.tan(_mp.radians(float(degrees))))
    return axis * np.sqrt((ahead * ahead).sum() / (axis * axis).sum()) * tangent


def _rotation(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The matrix that turns one direction into another. Cayley's formula makes it exactly a rotation."""
    lengths = np.sqrt((start * start).sum() * (end * end).sum())
    x, y, z = fractions(np.cross(start, end) / (lengths + (start * end).sum()))  # the axis · tan(angle / 2)
    cross = np.array([[0, -z, y, 0], [z, 0, -x, 0], [-y, x, 0, 0], [0, 0, 0, 0]])
    return translation([0, 0, 0]) + (cross + cross @ cross) * (2 / (1 + x * x + y * y + z * z))


def _typed(numbers: Any) -> Any:
    """A number or a matrix, as text with no more digits than a person could paste into an engine."""
    return list(map(_typed, numbers)) if np.ndim(numbers) else f"{float(numbers):.15g}"
