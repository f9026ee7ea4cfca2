"""The true results of a case's shader: its graph, fed with the exact quotient of each varying."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from precision.graph.feeding import fed
from precision.graph.program import Program
from precision.graph.reference.certified import Comparison, Reference
from precision.graph.tracing import trace_kernel
from precision.graph.wraps import compare_around, period_of
from precision.numbers import literal
from precision.numbers.enclosures.ball import Ball
from precision.numbers.enclosures.elementary import BALLS, PAIRS
from precision.numbers.enclosures.pair import from_ball
from precision.numbers.scalar import NAN
from precision.numbers.value import NumberType, Value
from precision.pipeline.samples import quad_steps
from precision.scene.case import Case
from precision.scene.kinds import kind_of
from precision.scene.outputs import Output
from precision.scene.shading import HIGHP, PIXEL
from precision.truth.field import Field, quotient

T = TypeVar("T")

# Half the width of the difference that gives a true slope. A pixel on the wrong side of a step that is this
# near counts as sliding this far, which is just under the slide that shows.
SLOPE_STEP_PX = 3 / 32
OFF_CENTRE = 2.0**-14  # px. A quick evaluation cannot decide an edge that runs right through a centre
FLAT = 2.0**-16 / 0.1  # of a value, per pixel: a flatter result has no slide, and counts as a constant


class Recent(Generic[T]):
    """A function of arrays that remembers its last few results. Each output asks for the same."""

    def __init__(self, function: Callable[..., T]) -> None:
        self._function, self._known = function, list[tuple[Sequence[Any], T]]()

    def __call__(self, *arrays: Any) -> T:
        for given, result in self._known:
            if all(a is b for a, b in zip(given, arrays, strict=True)):
                return result
        result = self._function(*arrays)
        self._known = [(arrays, result), *self._known[:3]]
        return result


class Shaded:
    """All of the shader's results. `fields` are those of the components that it reads, by name."""

    def __init__(self, case: Case, fields: Mapping[str, Field], front: np.ndarray) -> None:
        assert case.shading
        self.shading, self.front = case.shading, front.astype(float)
        self._fields = fields.values()
        self.slopes = Recent(self._slopes)
        shader, shapes = self.shading.graph, dict.fromkeys(fields, (6,)) | dict.fromkeys(PIXEL, ())
        feeder = trace_kernel(self._inputs, HIGHP, shapes)
        self.graph = fed(shader, feeder.outputs, feeder.inputs)

    @cached_property
    def defined(self) -> np.ndarray:
        return np.all([np.ones(len(self.front), bool), *(field.defined for field in self._fields)], axis=0)

    @cached_property
    def shared(self) -> list[Any]:
        return [x for field in self._fields for x in field.reference.shared]

    @cached_property
    def enclosures(self) -> list[Any]:
        return [x for field in self._fields for x in field.reference.enclosures]

    def _inputs(self, /, **given: Value) -> tuple[Value, ...]:
        x, y, across, down, _ = pixel = [given[name] for name in PIXEL]
        varyings = []
        for node in self.shading.graph.inputs[len(PIXEL) :]:
            row, column = divmod(node.index[0] if node.index else 0, 2)
            at = x + across if column else x, y + down if row else y
            varyings.append(quotient(*(*given[node.words["input"]], *at)))
        return *pixel, *varyings

    def pixel(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """The columns of `PIXEL`. Quads start at the window's origin."""
        steps = quad_steps(literal.floats(x), literal.floats(y), self.shading.gl_height)
        return [x, y, *np.array(steps, float), self.front[triangle]]

    @cached_property
    def _programs(self) -> tuple[Program, Program]:
        with np.errstate(all="ignore"):
            quick = Program(self.graph, [Value(PAIRS, from_ball(x)) for x in self.enclosures], PAIRS)
            return quick, Program(self.graph, [Value(BALLS, x) for x in self.enclosures], BALLS)

    def _roughly(self, triangle: np.ndarray, *pixel: np.ndarray) -> list[Ball]:
        """Every result, with no check on its digits. Balls decide what pairs cannot, such as a == b."""
        quick, careful = self._programs
        found = quick.data(pixel, triangle, _as_balls)
        if len(redo := np.flatnonzero(~np.all([np.isfinite(ball.spread) for ball in found], axis=0))):
            for ball, better in zip(
                found, careful.data([x[redo] for x in pixel], triangle[redo]), strict=True
            ):
                ball.hi[redo], ball.lo[redo] = better[:2]
        return found

    def _slopes(
        self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each result, about its size and the length of its gradient."""
        x, y, *rest = self.pixel(triangle, literal.floats(x), literal.floats(y))
        x, y = x + OFF_CENTRE, y + OFF_CENTRE / 3
        around = (
            (x, y),
            (x + SLOPE_STEP_PX, y),
            (x - SLOPE_STEP_PX, y),
            (x, y + SLOPE_STEP_PX),
            (x, y - SLOPE_STEP_PX),
        )
        found = [self._roughly(triangle, *at, *rest) for at in around]
        results = []
        for output, ((hi, lo, _), *near) in zip(self.graph.outputs, zip(*found, strict=True), strict=True):
            with np.errstate(all="ignore"):
                steps = np.array([(p - hi) + (q - lo) for p, q, _ in near])
                if period := period_of(output):
                    reference = Reference(self.graph.only(period), self.shared, self.enclosures)
                    turn = reference.pairs(x, y, *rest, group=triangle)[0]
                    steps -= turn * np.rint(steps / turn)
                across, down = np.fmax(*abs(steps[:2])), np.fmax(*abs(steps[2:]))  # a crease has two slopes
                results.append((abs(hi), np.sqrt(across * across + down * down) / SLOPE_STEP_PX))
        return results


def _as_balls(*pairs: Any) -> list[Ball]:
    return [pair.ball() for pair in pairs]


class ShadedField:
    """One result's true value over the window, with the methods of a `Field`."""

    def __init__(self, shaded: Shaded, component: Output) -> None:
        self.shaded, self.place = shaded, shaded.graph.names.index(component.name)
        self.output, self.constant = shaded.graph.outputs[self.place], np.zeros(len(shaded.front), bool)
        self._flat = 2.0**-60 if kind_of(component) == "texture" else FLAT
        self._reference = Reference(shaded.graph.only(self.output), shaded.shared, shaded.enclosures)

    def _blank(self, triangle: np.ndarray, *columns: np.ndarray) -> None:
        for column in columns:
            column[~self.shaded.defined[triangle]] = np.nan

    def pairs(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hi, lo = self._reference.pairs(*self.shaded.pixel(triangle, x, y), group=triangle)
        self._blank(triangle, hi, lo)
        return hi, lo

    def exactly(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        exact = self._reference.exactly(*self.shaded.pixel(triangle, x, y), group=triangle, like=HIGHP)
        exact[[each is None for each in exact]] = NAN
        self._blank(triangle, exact)
        return exact

    def compare(
        self, value: Value, number: NumberType, triangle: np.ndarray, x: np.ndarray, y: np.ndarray
    ) -> Comparison:
        """Ulps are those of the result's own type."""
        found = compare_around(self._reference, value, *self.shaded.pixel(triangle, x, y), group=triangle)
        self._blank(triangle, found.truth, found.error, found.ulps)
        return found

    def periods(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
        if (period := period_of(self.output)) is None:
            return None
        reference = Reference(self.shaded.graph.only(period), self.shaded.shared, self.shaded.enclosures)
        return reference.pairs(*self.shaded.pixel(triangle, x, y), group=triangle)[0]

    def slope(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """From differences over `SLOPE_STEP_PX`; NaN where the result is as good as constant."""
        size, slope = self.shaded.slopes(triangle, x, y)[self.place]
        return np.where(slope > self._flat * size, slope, np.nan)

    def texels(
        self, size: int, triangle: np.ndarray, x: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        scaled = self.exactly(triangle, x, y) * size
        return scaled // 1, scaled % 1 == 0


def short_way(difference: np.ndarray, period: np.ndarray | None) -> np.ndarray:
    """A difference between two values that wrap around at `period`, if they do."""
    if period is None:
        return difference
    return np.where(np.isfinite(difference), difference - period * np.rint(difference / period), difference)
