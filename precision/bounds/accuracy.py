"""What the graphics APIs allow a device to return for each operation, and a graph's steps under that."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from precision.bounds import functions
from precision.bounds.intervals import (
    UNKNOWN,
    Interval,
    around,
    between,
    choose,
    either_way,
    hull,
    maximum,
)
from precision.bounds.rounding import Rounded, Rounding
from precision.bounds.steps import Step, needed_by
from precision.errors import InputError
from precision.numbers.formats import FLOAT16, FLOAT32, FloatFormat

ACCURACIES = ("vulkan", "wgsl", "gles", "d3d11")
NOT_COVERED = (
    "a compiler that reassociates or otherwise rewrites the formula, as Vulkan and WGSL allow",
    "a device that reads a subnormal as zero in a comparison, but not in the value that the comparison picks",
    "a device on which sqrt(0) or pow(0, y) is not 0, or on which either is ever negative",
)

# How far a result may be from `z`, given its format and its operands. Unknown where nothing is promised.
Slack = Callable[..., Interval]


@dataclass(frozen=True)
class OnDevice(Rounding):
    either: bool = True

    def overflow(self, exact: Interval, rounded: Rounded) -> Rounded:
        """It need not give an infinity that a later step could undo: in WGSL it gives any value at all."""
        rounded = super().overflow(exact, rounded)
        return rounded._replace(value=choose(rounded.value.finite, rounded.value, UNKNOWN))


@dataclass(frozen=True)
class Neighbour(OnDevice):
    """Either neighbour of the exact result; or only the `nearest`, with ties going either way."""

    nearest: bool = False
    fusable: bool = False  # or not rounded at all

    def digits_after(self, digits: float) -> float:
        return math.inf if self.fusable else self.digits

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Interval) -> Rounded:
        value, error, new_grid = super().__call__(exact, grid, digits)
        if self.nearest:
            error = error.within(Rounding(self.format)(exact, grid, digits).error)
        if self.fusable:
            return Rounded(hull(value, exact), hull(error, around(0)), np.minimum(grid, new_grid))
        return Rounded(value, error, new_grid)


@dataclass(frozen=True)
class Approximation(OnDevice):
    """Any number within some slack of the exact result."""

    slack: Any = None

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Interval) -> Rounded:
        error = either_way(self.slack(self.format, exact, *operands).most)
        return self.overflow(exact, Rounded(exact + error, error, 0.0))


@dataclass(frozen=True)
class Read(Rounding):
    """An operand as one operation reads it: a subnormal may be flushed to zero there, and kept elsewhere."""

    def digits_after(self, digits: float) -> float:
        return digits

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Interval) -> Rounded:
        flushes = (exact.least < self.normal) & ~(np.asarray(grid) >= self.normal)
        error = choose(flushes, hull(-exact.within(either_way(self.normal)), around(0)), 0.0)
        return Rounded(choose(flushes, hull(exact, around(0)), exact), error, grid)


def _ulp(format: FloatFormat, z: Interval) -> Interval:
    return between(0.0, format.spacings(z.most, 0.0))


def _epsilon(format: FloatFormat) -> float:
    return math.ldexp(1, -format.fraction_bits)


def _divides(format: FloatFormat, x: Interval) -> np.ndarray:
    return (x.least >= math.ldexp(1, format.emin)) & (x.most <= math.ldexp(1, -format.emin))


def _divide(format: FloatFormat, z: Interval, a: Interval, b: Interval) -> Interval:
    return choose(_divides(format, b), 2.5 * _ulp(format, z), UNKNOWN)


def _sqrt(format: FloatFormat, z: Interval, a: Interval) -> Interval:
    """As 1/inversesqrt: 2 ulps, then 2.5. The first is never subnormal, so its ulp is relative."""
    first = abs(z) * (1 / around(1 - 2 * _epsilon(format)) - 1)
    return first + 2.5 * _ulp(format, abs(z) + first)


def _exp(format: FloatFormat, z: Interval, x: Interval) -> Interval:
    return (2 * abs(x) + (3 if format == FLOAT32 else 1)) * _ulp(format, z)


def _log(format: FloatFormat, z: Interval, x: Interval) -> Interval:
    near_one = choose((x.high >= 0.5) & (x.low <= 2), 2.0**-21 if format == FLOAT32 else 2.0**-7, 0.0)
    return maximum(near_one, choose((x.low < 0.5) | (x.high > 2), 3 * _ulp(format, z), 0.0))


def _pow(format: FloatFormat, z: Interval, x: Interval, y: Interval) -> Interval:
    """As exp2(y·log2 x). The logarithm and the product may be flushed too."""
    normal, x = math.ldexp(1, format.emin), maximum(x, around(format.spacing(Fraction(0))))
    logarithm = functions.log2(x)
    first = abs(y) * (_log(format, logarithm, x) + normal)
    product = abs(y * logarithm) + first
    shift = first + _ulp(format, product) + normal
    spread = abs(z) * (functions.exp2(shift) - 1)
    return spread + _exp(format, abs(z) + spread, product + shift)


def _wave(format: FloatFormat, z: Interval, x: Interval) -> Interval:
    return choose(x.most <= math.pi, 2.0**-11 if format == FLOAT32 else 2.0**-7, UNKNOWN)


def _atan(format: FloatFormat, z: Interval, *operands: Interval) -> Interval:
    return (4096 if format == FLOAT32 else 5) * _ulp(format, z)


def _wgsl_atan2(format: FloatFormat, z: Interval, y: Interval, x: Interval) -> Interval:
    return choose(_divides(format, x) & (y.least >= math.ldexp(1, format.emin)), _atan(format, z), UNKNOWN)


def _d3d_divide(format: FloatFormat, z: Interval, a: Interval, b: Interval) -> Interval:
    """A reciprocal within 1 ulp, then a product. 1/x may be `rcp` or `rsq`, good to a relative 2⁻²¹."""
    first = abs(z) * choose((a.low == 1) & (a.high == 1), 2.0**-21, _epsilon(format))
    return choose(_divides(format, b), first + 0.5 * _ulp(format, abs(z) + first), UNKNOWN)


_GLES: dict[str, Slack] = {"divide": _divide, "sqrt": _sqrt, "pow": _pow}
_GLES.update(exp=_exp, exp2=_exp, log=_log, log2=_log)
_VULKAN: dict[str, Slack] = {**_GLES, "sin": _wave, "cos": _wave, "atan": _atan, "atan2": _atan}
_D3D11: dict[str, Slack] = {"divide": _d3d_divide, "sqrt": lambda format, z, a: _ulp(format, z)}
SLACKS: dict[str, dict[str, Slack]] = {
    "vulkan": _VULKAN,
    "wgsl": {**_VULKAN, "atan2": _wgsl_atan2},
    "gles": _GLES,
    "d3d11": _D3D11,
}
FORMATS = {"vulkan": (FLOAT32, FLOAT16), "wgsl": (FLOAT32, FLOAT16), "gles": (FLOAT32,), "d3d11": (FLOAT32,)}
_SUMS = ("add", "subtract", "fract")
_ROUNDED = ("input", "constant", "cast", "floor", "multiply", "square", *_SUMS)


@dataclass(frozen=True)
class _KeepsZero(Approximation):
    """For sqrt and pow, whose formulas pass through ∞ at zero and come back to 0."""

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Interval) -> Rounded:
        rounded = super().__call__(exact, grid, digits, *operands)
        return rounded._replace(value=rounded.value.within(between(0.0, math.inf)))


def on_device(output: Step, accuracy: str) -> Step:
    """The same steps, with every result that a specification allows."""
    new: dict[Step, Step] = {}
    for step in needed_by(output):
        operation, operands = step.operation, [new[x] for x in step.operands]
        if operation == "mul_add":
            operation, operands = "add", [_remade(step, "multiply", operands[:2], accuracy), operands[2]]
        new[step] = _remade(step, operation, operands, accuracy)
    return _read(new[output])


def _remade(step: Step, operation: str, operands: list[Step], accuracy: str) -> Step:
    if operation in _SUMS:
        operands = [_again(x) if x.may_fuse else x for x in operands]
    if operation not in ("where", "negate", "both", "either", "invert"):
        operands = [_read(x) for x in operands]
    rounding = (
        _rounding(step, operation, accuracy) if step.rounding and operation != "fetch" else step.rounding
    )
    name = "loose_fract" if operation == "fract" else operation
    return Step(name, tuple(operands), rounding, step.node, step.constant)


def _again(product: Step) -> Step:
    """A product of its own for each sum, since one sum may fuse it while another takes it rounded."""
    operands = (_again(product.operands[0]),) if product.operation == "negate" else product.operands
    return Step(product.operation, operands, product.rounding, product.node)


def _read(x: Step) -> Step:
    return Step("cast", (x,), Read(getattr(x.node.type, "format", FLOAT32)), x.node)


def _rounding(step: Step, operation: str, accuracy: str) -> Rounding:
    number, site = step.node.type, step.node.site
    place = f" (line {site.line})" if site.line else ""
    format: Any = getattr(number, "format", None)
    if format not in FORMATS[accuracy] or getattr(number, "reciprocal", None):
        covered = "float32 and float16" if FLOAT16 in FORMATS[accuracy] else "float32 only"
        raise InputError(f"{accuracy} gives the accuracy of {covered}, not of {number.name}{place}")
    if operation in _ROUNDED:
        nearest = accuracy == "d3d11" and bool(step.operands)
        return Neighbour(format, nearest=nearest, fusable=operation in ("multiply", "square"))
    if operation not in SLACKS[accuracy]:
        raise InputError(
            f"no accuracy is known for {operation} under {accuracy}{place}, so it has no bound there"
        )
    return (_KeepsZero if operation in ("sqrt", "pow") else Approximation)(
        format, slack=SLACKS[accuracy][operation]
    )
