"""The functions of a shading language, on values of any number type.

An elementary function is one operation, correctly rounded. The others are GLSL ES's formulas, and round at
each step.
"""

from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.numbers import names
from precision.numbers.calls import built_in
from precision.numbers.value import (
    TRACING,
    NumberType,
    Value,
    components,
    first_value,
    floor,
    function,
    sqrt,
    stack,
    where,
)


def cast(x: Any, number: str | NumberType) -> Value:
    """Round `x` to a number type, and go on in that type. The truth takes no notice.

    >>> float((cast(2048, "float16") + 1).floats())
    2048.0
    """
    target: Any = names.number(number)
    tracer: Any = TRACING.get(None)
    return (tracer.like(target) if tracer and not isinstance(x, Value) else target).of(x)


def _elementary(operation: str, *operands: Any) -> Any:
    return function(operation, *operands, plain=partial(_in_float64, operation))


def _in_float64(operation: str, *operands: Any) -> Any:
    return cast(operands[0], "float64").apply(operation, *operands).floats()[()]


def sin(x: Any) -> Any:
    """The sine of an angle in radians."""
    return _elementary("sin", x)


def cos(x: Any) -> Any:
    """The cosine of an angle in radians."""
    return _elementary("cos", x)


def tan(x: Any) -> Any:
    """The tangent of an angle in radians."""
    return _elementary("tan", x)


def asin(x: Any) -> Any:
    """The angle whose sine is `x`; NaN outside −1 to 1."""
    return _elementary("asin", x)


def acos(x: Any) -> Any:
    """The angle whose cosine is `x`; NaN outside −1 to 1."""
    return _elementary("acos", x)


def atan(x: Any) -> Any:
    """The angle whose tangent is `x`."""
    return _elementary("atan", x)


def atan2(y: Any, x: Any) -> Any:
    """The angle of the point (x, y), from −π to π. The origin has no true angle."""
    return _elementary("atan2", y, x)


def exp(x: Any) -> Any:
    """e to the power of `x`."""
    return _elementary("exp", x)


def exp2(x: Any) -> Any:
    """2 to the power of `x`."""
    return _elementary("exp2", x)


def log(x: Any) -> Any:
    """The natural logarithm."""
    return _elementary("log", x)


def log2(x: Any) -> Any:
    """The logarithm to base 2."""
    return _elementary("log2", x)


def pow(x: Any, y: Any) -> Any:
    """`x` to the power of `y`. As on a GPU, it is NaN for any negative `x`, and for 0 to the power of 0."""
    return _elementary("pow", x, y)


def min(x: Any, y: Any) -> Any:
    """`y` if it is less than `x`, and otherwise `x`."""
    return where(y < x, y, x)


def max(x: Any, y: Any) -> Any:
    """`y` if `x` is less than it, and otherwise `x`."""
    return where(x < y, y, x)


@built_in
def clamp(x: Any, low: Any, high: Any) -> Any:
    """min(max(x, low), high)."""
    return min(max(x, low), high)


def sign(x: Any) -> Any:
    """1, 0 or −1."""
    return where(x > 0, 1, where(x < 0, -1, x))


def ceil(x: Any) -> Any:
    return -floor(-x)


def trunc(x: Any) -> Any:
    return where(x < 0, ceil(x), floor(x))


def fract(x: Any) -> Any:
    """x − floor(x)."""
    return x - floor(x)


def mod(x: Any, y: Any) -> Any:
    """x − y·floor(x/y)."""
    return x - y * floor(x / y)


@built_in
def mix(x: Any, y: Any, a: Any) -> Any:
    """x·(1 − a) + y·a."""
    return x * (1 - a) + y * a


def step(edge: Any, x: Any) -> Any:
    """0 if `x` is less than `edge`, and otherwise 1."""
    value = first_value(x, edge)
    return where(x < edge, 0, 1 if value is None else value.type.of(1))


@built_in
def smoothstep(edge0: Any, edge1: Any, x: Any) -> Any:
    """From 0 at `edge0` to 1 at `edge1`, level at both."""
    t = clamp((x - edge0) / (edge1 - edge0), 0, 1)
    return t * t * (3 - 2 * t)


def inversesqrt(x: Any) -> Any:
    """1/√x, in two roundings."""
    return 1 / sqrt(x)


def vec(*parts: Any) -> Any:
    """A vector of these numbers. In a kernel a part may be a vector too, as in GLSL's `vec4(v, 1)`.

    >>> vec(cast(1, "float32"), 2, 3).zy.floats()
    array([3., 2.])
    """
    if TRACING.get(None):  # there are no samples here, so an axis holds components
        parts = tuple(x for part in parts for x in (part if _is_vector(part) else [part]))
    return _vector(*parts)


def _is_vector(x: Any) -> bool:
    return x.data.ndim > 0 if hasattr(x, "data") else isinstance(x, tuple | list)


def _vector(*parts: Any) -> Any:
    """The parts along a new last axis."""
    if first_value(*parts) is None and (tracer := TRACING.get(None)):
        return tracer.of(parts)
    return np.stack(np.broadcast_arrays(*parts), -1) if first_value(*parts) is None else stack(parts, -1)


def _paired(x: Any, y: Any) -> tuple[list[Any], list[Any]]:
    xs, ys = components(x), components(y)
    if len(xs) != len(ys):
        raise InputError(f"a vector of {len(xs)} components does not go with one of {len(ys)}")
    return xs, ys


@built_in
def dot(x: Any, y: Any) -> Any:
    """x₀·y₀ + x₁·y₁ + …, from the left."""
    return reduce(add, (p * q for p, q in zip(*_paired(x, y), strict=True)))


@built_in
def cross(x: Any, y: Any) -> Any:
    """The cross product of two vectors of three components."""
    if (size := len(components(x))) != 3:
        raise InputError(f"a cross product takes vectors of 3 components, not {size}")
    (x0, x1, x2), (y0, y1, y2) = _paired(x, y)
    return _vector(x1 * y2 - y1 * x2, x2 * y0 - y2 * x0, x0 * y1 - y0 * x1)


@built_in
def length(x: Any) -> Any:
    """√dot(x, x)."""
    return sqrt(dot(x, x))


@built_in
def normalize(x: Any) -> Any:
    """x / length(x)."""
    size = length(x)
    return _vector(*(part / size for part in components(x)))


@built_in
def reflect(incident: Any, normal: Any) -> Any:
    """incident − 2·dot(normal, incident)·normal."""
    twice = 2 * dot(normal, incident)
    return _vector(*(i - twice * n for i, n in zip(*_paired(incident, normal), strict=True)))
