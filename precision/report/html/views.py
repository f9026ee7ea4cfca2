"""Shots as the data that viewer.js shows, within a limit on their size.

Every array goes as planes of bytes: each byte less the one on its left, deflated, in base64.
"""

import base64
import io
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from precision.analysis.picturing.film import Film
from precision.analysis.picturing.shot import MARKS, NEAREST, Shot
from precision.printing import printable
from precision.report.html.paint import FAULTS, Checks, Colors, Paint, heat, painter
from precision.report.terminal.worst import swim_text
from precision.verdict import figure

View = dict[str, Any]

ROOM = 12_000_000  # characters for the pictures, so that with a close-up and its text a page is under 15 MB
# How many leading bytes of each float64 are kept, of the values and of the errors: the first pair that fits.
PRECISIONS = (5, 3), (4, 3), (4, 2), (3, 2), (3, 0), (0, 0)
DIGITS = {5: 8, 4: 6, 3: 3, 2: 1, 0: 0}  # that so many bytes hold
SCREEN_DIGITS = 4  # a tenth of an 8-bit step
TRIAL_ROWS = 32  # one row in so many is packed, to tell whether all would fit
THINNEST = 5  # a picture that is more times as wide as tall, or as tall as wide, is stretched
FEW = 64  # marked pixels, which each get a ring since they would be missed


def views(shots: Sequence[Shot], films: Sequence[Film] = ()) -> list[View]:
    """Films come first. The first shot is cut down if need be, and another with no room is left out."""
    found = list(map(_filmed, films))
    for n, shot in enumerate(shots):
        room = ROOM - len(str(found))
        brush, share = painter(shot), room // min(2, len(shots) - n)
        if n == 0:
            found += _fitted(shot, brush, share, room) + _close_up(shot, brush)
        elif len(str(view := _view(shot, brush, share))) <= room:
            found.append(view)
    return found


def _fitted(shot: Shot, brush: Colors | Checks, share: int, room: int) -> list[View]:
    """Its values may fill its `share`. If its pictures overfill the `room`, an overview and a part."""
    whole: list[View] = []
    while True:
        if shot.overview and not whole:
            whole = [_view(shot.overview, brush, share // 3) | {"isOverview": True}]
            share, room = (each - len(str(whole)) for each in (share, room))
        view = _view(shot, brush, share)
        if len(str(view)) <= room or min(shot.window[2:]) <= NEAREST:
            return [*whole, view | {"name": f"{view['name']}, in part"}] if whole else [view]
        shot = shot.cut_down([side * 3 // 4 for side in shot.window[2:]])


def _close_up(shot: Shot, brush: Colors | Checks) -> list[View]:
    """None, unless it shows more than zooming in does."""
    if not (near := shot.close_up()):
        return []
    closer = painter(near) if isinstance(brush, Checks) else brush.contrasted(near)
    shows_more = (
        2 * near.window.columns <= shot.window.columns if isinstance(brush, Checks) else closer is not brush
    )
    return [_view(near, closer, ROOM) | {"isCloseUp": True}] if shows_more else []


def _view(shot: Shot, brush: Colors | Checks, room: int) -> View:
    paint = brush.paint(shot)
    pins = {n: (x + 0.5, y + 0.5) for n, (x, y) in shot.pins.items() if shot.window.holds(x, y)}
    return _described(shot, paint, [_still(shot, paint, room) | {"pins": pins}])


def _filmed(film: Film) -> View:
    """The view is a pixel smaller than its stills, which slide under it to keep the point in its place."""
    key_step, key, point = film.key
    brush = painter(key, film.swim.worst_px if film.swim else None)
    brush = brush.cornered_at(key, point) if isinstance(brush, Checks) else brush
    moves = np.ptp([each.shot.window[:2] for each in film.stills], axis=0) > 0
    stills = []
    for step, shot, (x, y) in film.stills:
        more = {"label": f"step {step}", "shift": (np.mod([x, y], 1) * moves).tolist(), "cross": (x, y)}
        stills.append(_still(shot, brush.paint(shot), ROOM // 8 // len(film.stills)) | more)
    view = _described(key, brush.paint(key), stills)
    what = f"{swim_text(film.swim)}." if film.swim else f"The worst frame is step {key_step}."
    return view | {
        "name": "The swim" if film.swim else "In motion",
        "caption": f"{what} The view follows the point under the cross. {view['caption']}",
        "size": (view["size"] - moves).tolist(),
        "key": [each.step for each in film.stills].index(key_step),
    }


def _described(shot: Shot, paint: Paint, stills: list[dict[str, Any]]) -> View:
    columns, rows = shot.window[2:]
    stretch = [max(1, rows // (THINNEST * columns)), max(1, columns // (THINNEST * rows))]
    sweeps = [
        f"{printable(axis.name)} runs {way} from {figure(axis.values[0])} to {figure(axis.values[-1])}"
        for axis, way in zip(shot.axes, ("across", "down"), strict=False)
    ]
    words = [
        f"{', and '.join(sweeps)}." * bool(sweeps),
        "This is only a part of the screen." * shot.is_part,
        printable(shot.note),
        printable(paint.caption),
        f"Each pixel is stretched {max(stretch)} times." * (max(stretch) > 1 and not sweeps),
    ]
    marks = [MARKS[mark] for mark in np.unique(shot.marks) if mark]
    return {
        "name": printable(shot.name),
        "caption": " ".join(filter(None, words)),
        "components": list(map(printable, shot.components)),
        "surfaces": list(map(printable, shot.surfaces)),
        "axes": [{"name": printable(axis.name), "values": axis.values.tolist()} for axis in shot.axes],
        "size": [columns, rows],
        "stretch": stretch,
        "detail": paint.detail,
        "isColor": shot.is_color,
        "shows": bool(shot.shows),
        "marks": [FAULTS[mark] for mark in marks],
        "stills": stills,
        "key": 0,
        "preview": _preview(paint.drawn, stretch),
    }


def _still(shot: Shot, paint: Paint, room: int) -> dict[str, Any]:
    drawn, true = map(_less_green, paint[:2])
    marked = np.argwhere(shot.marks > MARKS.index("doubles"))[:, ::-1] + shot.window[:2] + 0.5
    still = {
        "window": shot.window,
        "shift": (0, 0),
        "pins": {},
        "rings": marked.tolist() if len(marked) <= FEW else [],
        "middle": _middle(shot),
        "drawn": _packed(drawn),
        "change": _packed(true - drawn),  # which is mostly 0
        "heat": _packed(heat(shot)[None]),
    }
    if shot.surfaces:
        still["surfaces"] = _packed(_leading_bytes(np.array([shot.drawn.surface, shot.true.surface]), 4))
    return still | _values(shot, room - len(str(still)))


def _less_green(rgb: np.ndarray) -> np.ndarray:
    """Three planes. Red and blue mostly follow green, so they pack far better as differences from it."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    return np.array([red - green, green, blue - green])


def _middle(shot: Shot) -> list[float]:
    """Where a wipe starts, as shares of the picture: so that it cuts the fault in two."""
    faulty = np.argwhere((shot.marks > 0) | (shot.excess >= 1))[:, ::-1] if shot.shows else ()
    return ((np.median(faulty, axis=0) + 0.5) / shot.window[2:]).tolist() if len(faulty) else [0.5, 0.5]


def _values(shot: Shot, room: int) -> dict[str, Any]:
    """With as many digits as there is room for."""

    most = SCREEN_DIGITS if shot.kind == "screen" else max(DIGITS.values())

    def planes(rows: slice, of_values: int, of_errors: int) -> dict[str, Any]:
        kept = (shot.drawn.values, of_values), (shot.true.values, of_values), (shot.error, of_errors)
        return {
            "present": _packed(np.array([shot.drawn.has_value[rows], shot.true.has_value[rows]], np.uint8)),
            "numbers": [
                {
                    "bytes": count,
                    "digits": min(DIGITS[count], most),
                    "planes": _packed(_leading_bytes(x[:, rows], count)),
                }
                for x, count in kept
            ],
        }

    some = slice(None, None, TRIAL_ROWS)
    likely = (each for each in PRECISIONS if len(str(planes(some, *each))) * TRIAL_ROWS < room)
    return planes(slice(None), *next(likely, PRECISIONS[-1]))


def _leading_bytes(numbers: np.ndarray, count: int) -> np.ndarray:
    """(planes × count, rows, columns), from (planes, rows, columns) that are rounded to so many bytes."""
    half = np.uint64(1 << (63 - 8 * count))
    rounded = (np.ascontiguousarray(numbers, np.float64).view(np.uint64) + half).astype(">u8")
    each = rounded.view(np.uint8).reshape(*numbers.shape, 8)[..., :count]
    return np.moveaxis(each, -1, 1).reshape(-1, *numbers.shape[1:])


def _packed(planes: np.ndarray) -> str:
    steps = np.diff(planes, prepend=np.uint8(0))
    return base64.b64encode(zlib.compress(steps.tobytes(), 4)).decode()


def _preview(rgb: np.ndarray, stretch: list[int]) -> str:
    """A small picture, for a mail program's preview, which runs no script."""
    image, file = Image.fromarray(rgb), io.BytesIO()
    size = np.multiply(image.size, stretch)
    image.resize(np.ceil(size * 480 / size.max()).astype(int).tolist(), Image.Resampling.BOX).save(
        file, "jpeg"
    )
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
