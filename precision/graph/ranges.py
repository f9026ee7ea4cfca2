"""The inputs of a kernel as ranges of real numbers, and samples of them."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.graph.nodes import Graph
from precision.graph.reference.certified import Reference
from precision.graph.tracing import Shape, Test, component_name, trace_kernel
from precision.numbers.formats import FixedFormat
from precision.numbers.literal import exact_scalar, nearest_float
from precision.numbers.scalar import EXACT
from precision.numbers.value import NumberType

Range = tuple[Fraction, Fraction]
LARGEST = Fraction(np.finfo(np.float64).max)
WIDE = 2**24  # past this ratio of its ends, half the samples of a range are spread over its binades
SMALL_SHARE = 16  # one sample in so many is of the small numbers, which an even spread would never reach
SMALL_BINADES = 26  # how far those go below 1, or below a lesser range: just past the least float16
TRIAL, FEW_SLOW = 1000, 0.07  # samples that tell whether a kernel is quick, and the share that may be slow
UNIT = "unit"  # in place of the ranges of a vector's components: its length is 1
UNIT_SLACK = 2.0**-40  # of its squared length, since hardly any vector of rationals has just 1
TRIES = 20  # draws, to find samples that meet a condition


@dataclass(frozen=True)
class Ranges:
    """`ends` has a range for each component, in the order of `shapes`. A single number is a range too.

    A kernel that is read from a file may say what it takes, in attributes: `shapes`, a shape for each input;
    `ranges`, defaults in the form that `of` takes; `given`, a condition on them; `input_types`, for inputs
    that are held in a type of their own; and `offsets`, for components that are a whole number plus so much.
    Inputs that it lists as `guessed` are sampled evenly, with neither corners nor small numbers.
    """

    shapes: dict[str, Shape]
    ends: tuple[Range, ...]
    conditions: tuple[Callable[..., Any], ...] = field(default=())
    offsets: Mapping[int, float] = field(default_factory=dict)  # by component: 0 for integers, ½ for pixels
    units: Mapping[str, int] = field(default_factory=dict)  # by vector: so many components have length 1
    guessed: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls,
        kernel: Any,
        number: NumberType,
        inputs: Mapping[str, Any],
        given: Callable[..., Any] | None = None,
    ) -> Ranges:
        """Each input is a number, a range `(low, high)`, or a vector: a list of those, an array, or "unit".

        A range with an infinite end goes as far as the input's number type does.
        """
        declared: Mapping[str, Shape] = getattr(kernel, "shapes", {})
        own_types: Mapping[str, NumberType] = getattr(kernel, "input_types", {})
        inputs = {**getattr(kernel, "ranges", {}), **inputs}
        if stray := [name for name in inputs if declared and name not in declared]:
            raise unknown("input", stray[0], declared)
        shapes, ends, units = {}, [], {}
        for name, x in inputs.items():
            try:
                if own := _unit_components(x, declared.get(name)):
                    units[name], rest = own, x[1:] if isinstance(x, list) else []
                    x = [(-1, 1)] * own + rest
                pairs = _pairs(x, declared.get(name))
                shapes[name] = declared.get(name, pairs.shape[:-1])
                if pairs.shape[:-1] not in ((), shapes[name]) and name not in units:
                    raise InputError(f"it has {math.prod(shapes[name])} components, not {pairs.size // 2}")
                pairs = np.broadcast_to(pairs, (*shapes[name], 2)).reshape(-1, 2)
                ends += [_range(low, high, own_types.get(name, number)) for low, high in pairs]
            except InputError as error:
                raise InputError(f"input {name}: {error}") from None
        conditions = tuple(each for each in (getattr(kernel, "given", None), given) if each is not None)
        ranges = cls(shapes, tuple(ends), conditions, {}, units, frozenset(getattr(kernel, "guessed", ())))
        return ranges._with_offsets(getattr(kernel, "offsets", {}))

    def _with_offsets(self, by_name: Mapping[str, float]) -> Ranges:
        """Each such range then ends on numbers that can occur. One that has none stays as it is."""
        ends, offsets = list(self.ends), {}
        for i, (name, (low, high)) in enumerate(zip(self.names, self.ends, strict=True)):
            if name in by_name:
                offset = Fraction(by_name[name])
                first, last = math.ceil(low - offset) + offset, math.floor(high - offset) + offset
                if first <= last:
                    ends[i], offsets[i] = (first, last), by_name[name]
        return replace(self, ends=tuple(ends), offsets=offsets)

    def nearest(self, component: int, x: np.ndarray) -> np.ndarray:
        """The nearest float64s that a component can be."""
        offset = self.offsets.get(component)
        return x if offset is None else np.rint(x - offset) + offset

    @property
    def names(self) -> list[str]:
        """Of the components."""
        return [
            component_name(name, i, shape) for name, shape in self.shapes.items() for i in np.ndindex(shape)
        ]

    @property
    def owners(self) -> list[str]:
        """For each component, the name of its input."""
        return [name for name, shape in self.shapes.items() for _ in range(math.prod(shape))]

    @property
    def varying(self) -> list[int]:
        """The components that are not single numbers."""
        return [i for i, (low, high) in enumerate(self.ends) if low != high]

    def named(self, components: Sequence[Any]) -> dict[str, Any]:
        """One number or array for each component, as a kernel's inputs by name."""
        inputs, rest = {}, iter(components)
        for name, shape in self.shapes.items():
            parts = [next(rest) for _ in range(math.prod(shape))]
            joined = np.stack(np.broadcast_arrays(*parts), -1)
            inputs[name] = joined.reshape(*joined.shape[:-1], *shape) if shape else parts[0]
        return inputs

    @cached_property
    def condition(self) -> Graph | None:
        """The graph of all the conditions together, as 1 or 0. Each takes just the inputs that it names."""

        def all_hold(**inputs: Any) -> Any:
            holds: Any = True
            for condition in self.conditions:
                test = condition(**{name: inputs[name] for name in _wanted(condition, inputs)})
                if not (isinstance(test, bool) or (isinstance(test, Test) and not test.data.ndim)):
                    raise InputError(
                        "`given` must return a condition such as s + t <= 1; join several with &"
                    )
                holds = test & holds
            for name, size in self.units.items():
                for index in np.ndindex(self.shapes[name][:-1]):
                    first, *rest = (inputs[name][*index, i] * inputs[name][*index, i] for i in range(size))
                    squared = sum(rest, first)
                    holds = (squared <= 1) & (squared >= 1 - UNIT_SLACK) & holds
            return holds

        return trace_kernel(all_hold, EXACT, self.shapes) if self.conditions or self.units else None

    def meet_conditions(self, samples: Sequence[np.ndarray]) -> Any:
        """Which samples, given as an exact array for each component, surely do."""
        return Reference(self.condition).pairs(*samples)[0] == 1 if self.condition else np.True_

    def sample(self, count: int, seed: int = 0) -> list[np.ndarray]:
        """For each component, `count` exact numbers that meet the conditions.

        Corners come first. Those after the first `typical_count` are of the small numbers of the ranges.
        """
        random = np.random.default_rng(seed)
        samples = self._meeting(count, lambda attempt: self._draw(count, random, corners=not attempt))
        if not samples:
            return samples
        if not (found := len(samples[0])):
            raise InputError(f"none of {TRIES * count:,} samples meets the condition; narrow the ranges")
        if not (few := found - typical_count(found)):
            return samples
        small = self._meeting(few, lambda _: self._draw(few, random, small=True))
        return [np.append(x[: found - len(end)], end) for x, end in zip(samples, small, strict=True)]

    def _meeting(self, count: int, draw: Callable[[int], list[np.ndarray]]) -> list[np.ndarray]:
        """Up to `count` samples that meet the conditions, from several attempts to draw as many."""
        parts = []
        for attempt in range(TRIES if self.conditions else 1):
            drawn = self.normalized(draw(attempt))
            holds = np.broadcast_to(self.meet_conditions(drawn) if self.conditions else True, count)
            parts.append([x[holds] for x in drawn])
            if sum(len(part[0]) for part in parts if part) >= count:
                break
        return [np.concatenate(column)[:count] for column in zip(*parts, strict=True)]

    def normalized(self, columns: Sequence[np.ndarray]) -> list[np.ndarray]:
        """With each unit vector just short of length 1, so that 1 - z² is never negative."""
        columns, owners = list(columns), self.owners
        for name, size in self.units.items():
            start = owners.index(name)
            for first in range(start, start + owners.count(name), self.shapes[name][-1]):
                vector = np.array(columns[first : first + size], float)
                vector[-1] += ~vector.any(axis=0)
                length = np.sqrt((vector * vector).sum(axis=0))
                columns[first : first + size] = vector / (length * (1 + UNIT_SLACK / 16))
        return columns

    def _reaches(self, count: int, random: np.random.Generator) -> list[np.ndarray]:
        """How far from zero each component may be. A vector's are often small together, as its length is."""
        reaches, ends = [], iter(self.ends)
        share = random.choice([1 / len(self.shapes), 0.5, 1], count)  # of the inputs, that are small at once
        for shape in self.shapes.values():
            own = [next(ends) for _ in np.ndindex(shape)]
            top = math.frexp(min(max(abs(float(end)) for pair in own for end in pair), WIDE))[1]
            reach = np.ldexp(1.0, random.integers(min(top, 0) - SMALL_BINADES, top, count))
            is_small, together = random.random(count) < share, random.random(count) < 0.5
            reaches += [
                np.where(is_small & (together | (random.random(count) < 0.5)), reach, math.inf) for _ in own
            ]
        return reaches

    def _draw(
        self, count: int, random: np.random.Generator, corners: bool = False, small: bool = False
    ) -> list[np.ndarray]:
        reaches = self._reaches(count, random) if small else []
        is_guessed = [name in self.guessed for name in self.owners]
        free = [i for i in self.varying if not is_guessed[i]]
        first = min(2 ** len(free), max(count // 8, min(count, 2))) if corners else 0
        columns = []
        for i, (low, high) in enumerate(self.ends):
            if is_guessed[i]:
                columns.append(self.nearest(i, random.uniform(float(low), float(high), count)))
                continue
            x = spread(*inner_floats(low, high), count, random) if i in free else np.full(count, float(low))
            x = _drawn_in(x, *inner_floats(low, high), reaches[i], random) if small and i in free else x
            x = self.nearest(i, x)
            if first == 2 ** len(free) and i in free:
                upper = np.arange(first) >> free.index(i) & 1 == 1
            else:
                upper = np.append([False, True], random.random(max(first - 2, 0)) < 0.5)[:first]
            if float(low) != low or float(high) != high:
                x = x.astype(object) if i in free else np.full(count, low)
            x[:first] = np.array([low, high])[upper.astype(int)]
            columns.append(x)
        return columns


def is_quick(graph: Graph, ranges: Ranges) -> bool:
    """Whether a kernel compiles, and hardly any of its truths over these ranges need rationals."""
    if not graph.compiles:
        return False
    truths = Reference(graph, budget=0).truths(*ranges.sample(TRIAL))
    return bool(np.any([~each.settled for each in truths], axis=0).mean() <= FEW_SLOW)


def typical_count(count: int) -> int:
    """How many of the samples, from the first, are spread over the ranges. A median takes just those."""
    return count - count // SMALL_SHARE


def _drawn_in(
    x: np.ndarray, low: float, high: float, reach: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """New samples within `reach` of a range's number nearest zero, wherever that is finite.

    Half of the others go to an end of the range, since a peak may need one input small and another extreme.
    """
    x = np.where(random.random(len(x)) < 0.5, x, random.choice([low, high], len(x)))
    nearest, limited = min(max(low, 0.0), high), np.isfinite(reach)
    reach = np.where(limited, reach, 0.0)
    small = random.uniform(np.maximum(low, nearest - reach), np.minimum(high, nearest + reach))
    return np.where(limited & (reach > abs(nearest)), np.clip(small, low, high), x)


def inner_floats(low: Fraction, high: Fraction) -> tuple[float, float]:
    """The ends of a range, rounded inward to float64."""
    a, b = float(low), float(high)
    return math.nextafter(a, math.inf) if a < low else a, math.nextafter(b, -math.inf) if b > high else b


def spread(low: float, high: float, count: int, random: np.random.Generator) -> np.ndarray:
    """Random float64s of a range: evenly, and where it spans many binades, evenly over those too."""
    share = random.random(count)
    x = low * (1 - share) + high * share
    far, near = max(abs(low), abs(high)), max(low, -high, 0)
    if far > WIDE * (near or 1):
        top = math.frexp(far)[1]
        exponent = random.integers(math.frexp(near)[1] if near else -min(top, 40), top + 1, count)
        moderate = random.integers(-10, 11, count)
        size = np.ldexp(0.5 + share / 2, np.where(random.random(count) < 0.5, moderate, exponent))
        scattered = np.copysign(size, x)
        x = np.where((random.random(count) < 0.75) & (low <= scattered) & (scattered <= high), scattered, x)
    return np.clip(x, low, high)


def _wanted(condition: Callable[..., Any], inputs: Mapping[str, Any]) -> list[str]:
    parameters = inspect.signature(condition).parameters.values()
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return list(inputs)
    if stray := [p.name for p in parameters if p.name not in inputs and p.default is p.empty]:
        raise unknown("input of `given`", stray[0], inputs)
    return [p.name for p in parameters if p.name in inputs]


def _unit_components(x: Any, shape: Shape | None) -> int:
    """How many components "unit" stands for, alone or at the start of a list."""
    first, *rest = x if isinstance(x, list) and x else [x]
    if not (isinstance(first, str) and first == UNIT):
        return 0
    if (size := (3 if shape is None else shape[-1] if shape else 1) - len(rest)) < 2:
        raise InputError("unit is for a vector, or for the first components of one")
    return size


def _pairs(x: Any, shape: Shape | None) -> np.ndarray:
    """An object array whose last axis is (low, high)."""
    if isinstance(x, np.ndarray) or not isinstance(x, tuple | list):
        return np.stack([np.asarray(x, object)] * 2, -1)
    two_numbers = len(x) == 2 and not any(isinstance(part, tuple | list | np.ndarray) for part in x)
    if two_numbers and (isinstance(x, tuple) or not shape):
        return np.array(x, object)
    parts = [_pairs(part, shape and shape[1:]) for part in x]
    if len({part.shape for part in parts}) != 1:
        raise InputError("a vector is a list with a number or a range (low, high) for each component")
    return np.stack(parts)


def _end(x: Any) -> Fraction | float:
    is_infinite = isinstance(x, str) and re.fullmatch(r"\s*[+-]?inf(inity)?\s*", x, re.IGNORECASE)
    return float(x) if is_infinite else exact_scalar(x)


def _range(low: Any, high: Any, number: NumberType) -> Range:
    low, high = _end(low), _end(high)
    if not low <= high or low == math.inf or high == -math.inf:
        raise InputError(f"{nearest_float(low):g} to {nearest_float(high):g} is no range; give (low, high)")
    format = number.format
    least, most = -LARGEST, LARGEST
    if isinstance(format, FixedFormat):
        least, most = Fraction(-format.limit), format.limit - format.spacing(Fraction(0))
    elif format:
        least, most = max(least, -format.largest), min(most, format.largest)
    low, high = min(least, high) if low == -math.inf else low, max(most, low) if high == math.inf else high
    if max(-low, high) > LARGEST:
        raise InputError("a range must lie within float64's")
    return Fraction(low), Fraction(high)
