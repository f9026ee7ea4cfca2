"""The instructions on floats. Each takes values already in its precision, and rounds at each step."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from precision.languages.nans import fclamp, fmax, fmin, is_infinite, is_nan
from precision.languages.spirv.values import as_vector, each
from precision.numbers import functions as fn
from precision.numbers.calls import built_in
from precision.numbers.scope import scope
from precision.numbers.value import Value, components, floor, mul_add, sqrt, stack, where

Vector = tuple[Value, ...]
Matrix = tuple[Vector, ...]

_GUARD = scope(guards=True)  # it drops a NaN on most devices, though GLSL and SPIR-V do not promise so
_clamp = built_in(fclamp, "clamp")


def round_even(x: Value) -> Value:
    below = floor(x)
    odd = floor(below / 2) * 2 != below
    return where((x - below > 0.5) | ((x - below == 0.5) & odd), below + 1, below)


@built_in
def _smoothstep(edge0: Value, edge1: Value, x: Value) -> Value:
    t = _GUARD(fclamp)((x - edge0) / (edge1 - edge0), x.type.of(0), x.type.of(1))
    return t * t * (3 - 2 * t)


@built_in
def _ldexp(x: Value, exponent: Value) -> Value:
    """In two steps, since 2¹²⁸ overflows where ½·2¹²⁸ does not."""
    half = floor(exponent / 2)
    return x * fn.exp2(half) * fn.exp2(exponent - half)


@built_in
def _sinh(x: Value) -> Value:
    return (fn.exp(x) - fn.exp(-x)) / 2


@built_in
def _cosh(x: Value) -> Value:
    return (fn.exp(x) + fn.exp(-x)) / 2


def transpose(m: Matrix) -> Matrix:
    return tuple(zip(*m, strict=True))


def _times_vector(m: Matrix, v: Vector) -> Vector:
    return tuple(fn.dot(row, v) for row in transpose(m))


def _cofactor(m: Matrix, column: int, row: int) -> Value:
    minor = _determinant(tuple(c[:row] + c[row + 1 :] for c in m[:column] + m[column + 1 :]))
    return -minor if (column + row) % 2 else minor


@built_in
def _determinant(m: Matrix) -> Value:
    if len(m) == 1:
        return m[0][0]
    return reduce(operator.add, (x * _cofactor(m, 0, row) for row, x in enumerate(m[0])))


@built_in
def _inverse(m: Matrix) -> Matrix:
    size, places = _determinant(m), range(len(m))
    return tuple(tuple(_cofactor(m, row, column) / size for row in places) for column in places)


@built_in
def _refract(incident: Vector, normal: Vector, ratio: Vector) -> Value:
    (eta,), cosine = ratio, fn.dot(normal, incident)
    k = 1 - eta * eta * (1 - cosine * cosine)
    bend = eta * cosine + sqrt(k)
    return stack([where(k < 0, 0, eta * i - bend * n) for i, n in zip(incident, normal, strict=True)], -1)


def _face_forward(normal: Vector, incident: Vector, reference: Vector) -> Value:
    faces = fn.dot(reference, incident) < 0
    return stack([where(faces, n, -n) for n in normal], -1)


def _to_vector(function: Callable[..., Value], *operands: Any) -> Any:
    """A function of vectors that gives one. In GLSL a scalar will do for a vector."""
    parts = tuple(components(function(*map(as_vector, operands))))
    return parts if parts[1:] else parts[0]


_SAME_NAME = "Sin Cos Tan Asin Acos Atan Atan2 Pow Exp Log Exp2 Log2 InverseSqrt Fract Step"
_BY_COMPONENT: dict[str, Callable[..., Any]] = {
    **{name: getattr(fn, name.lower()) for name in _SAME_NAME.split()},
    **dict.fromkeys(("FMul", "VectorTimesScalar", "MatrixTimesScalar"), operator.mul),
    **{"FAdd": operator.add, "FSub": operator.sub, "FDiv": operator.truediv, "FNegate": operator.neg},
    **{"FMin": _GUARD(fmin), "FMax": _GUARD(fmax), "FClamp": _GUARD(_clamp), "SmoothStep": _smoothstep},
    **{"NMin": fmin, "NMax": fmax, "NClamp": _clamp, "FMix": fn.mix, "FMod": fn.mod, "FSign": fn.sign},
    **{"FAbs": abs, "Sqrt": sqrt, "Fma": mul_add, "Floor": floor, "Trunc": fn.trunc},
    **{"Round": built_in(round_even, "round"), "RoundEven": round_even},
    **dict.fromkeys(("FConvert", "ConvertSToF", "ConvertUToF"), operator.pos),
    "QuantizeToF16": lambda x: x.type.of(fn.cast(x, "float16:ftz")),
    "FRem": lambda x, y: x - y * fn.trunc(x / y),
    "Ceil": fn.ceil,
    "Ldexp": _ldexp,
    "Radians": lambda x: x * (math.pi / 180),
    "Degrees": lambda x: x * (180 / math.pi),
    "Sinh": _sinh,
    "Cosh": _cosh,
    "Tanh": built_in(lambda x: _sinh(x) / _cosh(x), "tanh"),
    "Asinh": built_in(lambda x: fn.sign(x) * fn.log(abs(x) + sqrt(x * x + 1)), "asinh"),
    "Acosh": built_in(lambda x: fn.log(x + sqrt(x * x - 1)), "acosh"),
    "Atanh": built_in(lambda x: fn.log((1 + x) / (1 - x)) / 2, "atanh"),
}
FLOATS: dict[str, Callable[..., Any]] = {
    **{op: partial(each, function) for op, function in _BY_COMPONENT.items()},
    "Dot": fn.dot,
    "Length": lambda x: fn.length(as_vector(x)),
    "Distance": lambda x, y: fn.length(as_vector(each(operator.sub, x, y))),
    "Cross": partial(_to_vector, fn.cross),
    "Normalize": partial(_to_vector, fn.normalize),
    "Reflect": partial(_to_vector, fn.reflect),
    "Refract": partial(_to_vector, _refract),
    "FaceForward": partial(_to_vector, _face_forward),
    "MatrixTimesVector": _times_vector,
    "VectorTimesMatrix": lambda v, m: tuple(fn.dot(v, column) for column in m),
    "MatrixTimesMatrix": lambda a, b: tuple(_times_vector(a, column) for column in b),
    "OuterProduct": lambda column, row: tuple(each(operator.mul, column, x) for x in row),
    "Determinant": _determinant,
    "MatrixInverse": _inverse,
    "ModfStruct": lambda x: (each(operator.sub, x, whole := each(fn.trunc, x)), whole),
}
COMPARISONS: dict[str, Callable[..., Any]] = {  # an unordered comparison holds for a NaN
    **{"FOrdEqual": operator.eq, "FOrdLessThan": operator.lt, "FOrdLessThanEqual": operator.le},
    **{"FUnordNotEqual": operator.ne, "FOrdGreaterThan": operator.gt, "FOrdGreaterThanEqual": operator.ge},
    "FOrdNotEqual": lambda a, b: (a < b) | (b < a),
    "FUnordEqual": lambda a, b: ~((a < b) | (b < a)),
    "FUnordLessThan": lambda a, b: ~(a >= b),
    "FUnordLessThanEqual": lambda a, b: ~(a > b),
    "FUnordGreaterThan": lambda a, b: ~(a <= b),
    "FUnordGreaterThanEqual": lambda a, b: ~(a < b),
    "IsNan": is_nan,
    "IsInf": is_infinite,
}
