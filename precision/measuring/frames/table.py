"""A frame's error table: every value of every draw beside its truth, and then the screen's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np
import pandas as pd

from precision.errors import InputError
from precision.measuring.budget import STAGES, Level, steps
from precision.measuring.frames.choices import EVERYTHING
from precision.measuring.frames.readings import PLACES, Reader, Readings
from precision.measuring.frames.renderer import Renderer
from precision.measuring.measurement import Pixels, checked
from precision.measuring.tiles import EXTRA, MISSED, NONFINITE, OK, STATUSES, UNSETTLED
from precision.numbers.value import NumberType
from precision.scene.frames.schema import SCREEN

# What rounds in each of the budget's `STAGES`, by the kinds of `Renderer.stages`.
ROUNDS_IN = {"raster": ("raster", "depth"), "shader": ("fragment",), "format": ("color", "texture")}
DOUBT = 2.0**-42  # of a value or of 1: a step of the budget that is less is float64's own
FIRST_COLUMNS = ["draw", "output", "attribute", "instance", "triangle", "vertex", "x", "y"]


def frame_table(
    renderer: Renderer, pixels: Pixels | None = None, budget: bool = False, draw: str | None = None
) -> pd.DataFrame:
    """The table of all draws or of one, at all pixels or at some of the screen's."""
    frame, mask = renderer.frame, None
    if pixels is not None:
        x, y = checked(pixels, frame)
        mask = np.zeros(frame.viewport[::-1], bool)
        mask[y, x] = True
    only = None if draw is None else frame.index(draw)
    exact = [EVERYTHING, *(_still_exact(renderer) if budget else ()), frozenset()]
    levels = [Reader(renderer, each, mask, only).readings() for each in exact]
    names = [*(each.name for each in frame.draw), SCREEN]
    keys = sorted({*levels[0], *levels[-1]}, key=lambda key: (key[0], key[1] != "vertex"))
    parts = [_rows([level.get(key) for level in levels]).assign(draw=names[key[0]]) for key in keys]
    if not parts:
        raise InputError(f"draw {draw!r} runs no shader{' at these pixels' * (mask is not None)}")
    table = pd.concat(parts, ignore_index=True)
    for name in "draw", "output":
        table[name] = pd.Categorical(table[name], table[name].unique())
    table["attribute"] = table["output"]
    table.attrs = renderer.config.describe() | {"viewport": list(frame.viewport)}
    return table[[*FIRST_COLUMNS, *table.columns.drop(FIRST_COLUMNS)]]


def _still_exact(renderer: Renderer) -> Iterator[frozenset[tuple[str, str]]]:
    """The stages that are, after each cause but the last is switched on."""
    stages = renderer.stages()
    for name in list(STAGES)[:-1]:
        yield frozenset(stages := [stage for stage in stages if stage[0] not in ROUNDS_IN.get(name, [name])])


def _rows(levels: list[Readings | None]) -> pd.DataFrame:
    """From the truth, any levels of the budget, and what was drawn. Each may lack some places, or all."""
    known = [each for each in (levels[-1], levels[0]) if each]
    types, places = known[0].types, known[0].places.union(known[-1].places)
    true, *between, drawn = (_at(each, places, types) for each in levels)
    with np.errstate(all="ignore"):
        error = drawn["values"] - true["values"]
        ulps = abs(error) / np.column_stack(list(map(_ulps, types.values(), true["values"].T)))
        figures = {"value": drawn["values"], "truth": true["values"], "error": error, "ulps": ulps}
        figures["slide_px"] = abs(error) / true["slopes"]
        figures |= _budget([true, *between, drawn], error) if between else {}
    is_unsettled = (true["unsettled"] == 1) & np.isfinite(drawn["values"])
    causes = [~drawn["is_there"], ~true["is_there"], is_unsettled, ~np.isfinite(error)]
    status = np.select(
        [np.broadcast_to(x, error.shape) for x in causes], [MISSED, EXTRA, UNSETTLED, NONFINITE], OK
    )
    return pd.DataFrame(
        {
            "output": np.tile(np.array(list(types), object), len(places)),
            **{x: places.get_level_values(x).to_numpy(np.int32).repeat(len(types)) for x in PLACES},
            **{name: column.ravel() for name, column in figures.items()},
            "status": pd.Categorical.from_codes(status.ravel(), STATUSES[:-1]),
            "visible": (true["visible"] == 1).ravel().repeat(len(types)),
        }
    )


def _at(
    readings: Readings | None, places: pd.MultiIndex, types: Mapping[str, NumberType]
) -> dict[str, np.ndarray]:
    """Each of its arrays with a row for each of these places, and NaN at those that it lacks."""
    rows = readings.places.get_indexer(places) if readings else np.full(len(places), -1)
    found = {"is_there": rows[:, None] >= 0}
    for name, width in {"values": len(types), "slopes": len(types), "visible": 1, "unsettled": 1}.items():
        own = getattr(readings, name).reshape(-1, width) if readings else np.empty((0, width))
        found[name] = np.vstack([own, np.full(width, np.nan)])[rows]
    return found


def _ulps(number: NumberType, truth: np.ndarray) -> np.ndarray:
    """One ulp near each true value."""
    if number.format:
        return np.broadcast_to(number.format.spacings(abs(truth), 0.0), truth.shape)
    sizes, which = np.unique(np.nan_to_num(truth).astype(np.float16).clip(-65504, 65504), return_inverse=True)
    return np.array([float(number.spacing(Fraction(float(x)))) for x in sizes])[which]


def _budget(levels: list[dict[str, np.ndarray]], error: np.ndarray) -> dict[str, np.ndarray]:
    """A place that was not drawn has none."""
    found = steps([Level(each["values"]) for each in levels], error, lambda x: DOUBT * np.fmax(abs(x), 1))
    pairs = zip(STAGES, found, strict=True)
    return {f"error_{stage}": np.where(levels[-1]["is_there"], step, np.nan) for stage, step in pairs}
