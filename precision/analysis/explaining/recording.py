"""One triangle drawn by the pipeline itself, on a type that records every operation."""

from dataclasses import replace
from typing import Any

import numpy as np

from precision.graph.tape import Entry, Tape
from precision.measuring.budget import Budget
from precision.measuring.config import TYPES, load_triangles
from precision.numbers.scalar import EXACT
from precision.numbers.value import Value
from precision.pipeline.raster import Formula, rasterize


class Recording:
    """The set-up of a budget's only triangle on a tape, to which pixels add their own operations."""

    def __init__(self, budget: Budget) -> None:
        measurement, self.tape = budget.measurement, Tape(__name__)
        self.components = measurement.case.components
        types = {name: getattr(measurement.config, name) for name in TYPES}
        recorders: dict[str, Any] = {name: type and self.tape.recorder(type) for name, type in types.items()}
        self.config = config = replace(measurement.config, **recorders)
        triangles = load_triangles(measurement.case, config)
        self.raster = raster = rasterize(triangles, measurement.raster.frame, config.settings)
        if config.settings.subpixel_bits is not None:
            exact = budget.exact_raster()
            self._join(raster.window.x, raster.x, exact.x - exact.window.x)
            self._join(raster.window.y, raster.y, exact.y - exact.window.y)

    def _join(self, projected: Value, snapped: Value, shift: Value) -> None:
        """Put snapping on the tape, which it leaves for a moment.

        The budget snaps the exact projection, by `shift`. So there are two steps: the projection's own error
        is absorbed, as far as the grid hides it, and then comes the shift.
        """
        unshifted = (EXACT.of(snapped) - shift).exact()
        for before, after, middle in zip(projected.data.flat, snapped.data.flat, unshifted.flat, strict=True):
            between = replace(after, operation="absorb", operands=(before,), result=middle)
            after.operation, after.operands = "snap", (between,)
            self.tape.entries.insert(self.tape.entries.index(after), between)

    def _run(self, formula: Formula, piece: int, x: float, y: float) -> Value:
        pixel_x = self.config.number.of(x)
        pixel_y = self.config.number.of(y)
        return formula.flat(*(value[piece] for value in formula.shared()), pixel_x, pixel_y)

    def shade(self, component: int, piece: int, x: float, y: float) -> Entry:
        """The last operation behind one component's value."""
        value = self.config.number.of(self._run(self.raster.interpolation(component), piece, x, y))
        varying = self.config.varying_of(self.components[component]).of(value)
        return varying.data.item()

    def spoiler(self, x: float, y: float) -> Entry | None:
        """The first NaN or infinity that was tested on the way to deciding whether a point is drawn."""
        left, right, top, bottom = self.raster.boxes()
        for piece in np.flatnonzero((left <= x) & (x <= right) & (top <= y) & (y <= bottom)):
            self._run(self.raster.coverage(), int(piece), x, y)
        tests = (e for e in self.tape.entries if e.operation == "multiply" and _is_zero(e.operands[1]))
        return next((test.operands[0] for test in tests if not test.finite), None)


def _is_zero(entry: Entry) -> bool:
    """Whether this is a constant 0, by which `Value.finite` multiplies."""
    return entry.operation == "round" and entry.given == 0 and not entry.shape
