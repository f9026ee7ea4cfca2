"""What each graphics API allows a device to return, as plain data.

docs/reference/bounds.md lists the sources.

Under every API, + − × and conversions are rounded as `Api.nearest` says, and comparisons, floor, min and max
are exact. Any other operation has `Allowance`s. A built-in function is as accurate as the worst of its
formulas, with their sums and products taken in any order. Of anything else, nothing is promised.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from precision.errors import unknown
from precision.numbers import functions as fn
from precision.numbers.formats import FLOAT16, FLOAT32, FloatFormat
from precision.numbers.value import components, sqrt, stack

ANY = (0.0, math.inf)
LN2 = Fraction("0.6931471805599453094172321214581765680755")


class Allowance(NamedTuple):
    """A result z may be off by absolute + relative·|z|, and then by some ulps. x is the last operand."""

    ulps: float = 0
    ulps_per_x: float = 0  # and so many more times |x|
    relative: float = 0
    absolute: float = 0
    x: tuple[float, float] = ANY  # the magnitudes of x for which it holds
    others: tuple[float, float] = ANY  # and those of the other operands


class Proviso(NamedTuple):
    """Unless it `holds` of a built-in's arguments, the result may be further off by `otherwise`."""

    holds: Callable[..., Any]
    otherwise: float
    fault: str = ""


Allowances = Mapping[str, tuple[Allowance, ...]]  # by operation; the ranges of x adjoin
Formulas = Callable[..., Iterator[Any]]


@dataclass(frozen=True, eq=False)
class Api:
    name: str
    allowances: Mapping[FloatFormat, Allowances]  # `pow` is as exp2(y·log2 x), and has none of its own
    # The built-ins that are promised, each with its formulas, or None if the one that we run is the only one.
    formulas: Mapping[str, Formulas | None]
    absolute: Mapping[tuple[str, FloatFormat], float] = field(default_factory=dict)  # or this error, if worse
    nearest: bool = False  # whether + − × give the nearest number, and not just either neighbour
    has_precise: bool = True  # whether a shader can forbid the reordering of its operations
    has_mediump: bool = False  # as SPIR-V's RelaxedPrecision, taken to have float16's allowances


def _khronos(format: FloatFormat) -> dict[str, tuple[Allowance, ...]]:
    """What Vulkan, WGSL and GLSL ES share."""
    half, normal, epsilon = format == FLOAT16, 2.0**format.emin, 2.0**-format.fraction_bits
    exp = (Allowance(ulps=1 if half else 3, ulps_per_x=2),)
    near_one = Allowance(absolute=2.0**-7 if half else 2.0**-21, x=(0.5, 2))
    log = Allowance(ulps=3, x=(0, 0.5)), near_one, Allowance(ulps=3, x=(2, math.inf))
    return {
        "divide": (Allowance(ulps=2.5, x=(normal, 1 / normal)),),
        # As 1/inversesqrt. Two ulps of the divisor are a relative 2ε/(1 − 2ε), which this is just above.
        "sqrt": (Allowance(relative=2 * epsilon * (1 + 4 * epsilon), ulps=2.5),),
        **{"exp": exp, "exp2": exp, "log": log, "log2": log},
    }


def _vulkan(format: FloatFormat) -> dict[str, tuple[Allowance, ...]]:
    wave = (Allowance(absolute=2.0**-7 if format == FLOAT16 else 2.0**-11, x=(0, math.pi)),)
    angle = (Allowance(ulps=5 if format == FLOAT16 else 4096),)
    return _khronos(format) | {"sin": wave, "cos": wave, "atan": angle, "atan2": angle}


def _wgsl(format: FloatFormat) -> dict[str, tuple[Allowance, ...]]:
    shared, normal = _vulkan(format), 2.0**format.emin
    return shared | {
        "atan2": (shared["atan2"][0]._replace(x=(normal, 1 / normal), others=(normal, math.inf)),)
    }


_DIVISORS = (2.0**-126, 2.0**126)
_D3D11: Allowances = {
    # A reciprocal within 1 ulp, then a product. But 1/x itself may be `rcp`, or part of `rsq`.
    "divide": (Allowance(relative=2.0**-23, ulps=0.5, x=_DIVISORS),),
    "reciprocal": (Allowance(relative=2.0**-21, ulps=0.5, x=_DIVISORS),),
    "sqrt": (Allowance(ulps=1),),
    "exp2": (Allowance(relative=2.0**-21),),
    "log2": (
        Allowance(relative=2.0**-21, x=(0, 0.5)),
        Allowance(absolute=2.0**-21, x=(0.5, 2)),
        Allowance(relative=2.0**-21, x=(2, math.inf)),
    ),
    **dict.fromkeys(("sin", "cos"), (Allowance(absolute=0.0008, x=(0, 100 * math.pi)),)),
}


def _mix(x: Any, y: Any, a: Any) -> Iterator[Any]:
    yield fn.mix(x, y, a)
    yield x + a * (y - x)
    yield x - x * a + y * a


def _smoothstep(edge0: Any, edge1: Any, x: Any) -> Iterator[Any]:
    width = edge1 - edge0
    for share in (x - edge0) / width, x / width - edge0 / width:
        t = fn.clamp(share, 0, 1)
        yield t * t * (3 - 2 * t)
        # Each first term is the larger however it rounds, which intervals would not see without the max.
        yield t * fn.max(3 * t - 2 * t * t, 0)
        yield fn.max(3 * t * t - 2 * t * t * t, 0)


def _normalize(x: Any) -> Iterator[Any]:
    yield fn.normalize(x)
    scale = fn.inversesqrt(fn.dot(x, x))
    yield stack([part * scale for part in components(x)], -1)


def _as(formula: Callable[..., Any]) -> Formulas:
    return lambda *arguments: iter([formula(*arguments)])


_COMMON: dict[str, Formulas | None] = {
    **dict.fromkeys(("dot", "cross", "length", "reflect", "refract", "clamp", "round")),
    **{"mix": _mix, "smoothstep": _smoothstep, "normalize": _normalize},
    "ldexp": _as(lambda x, exponent: x * fn.exp2(exponent)),  # as in HLSL; elsewhere it is better
}
_TRIGONOMETRY: dict[str, Formulas | None] = {
    **dict.fromkeys(("sinh", "cosh", "tanh", "acosh", "atanh")),
    "asinh": _as(lambda x: fn.log(x + sqrt(x * x + 1))),  # which cancels where x is negative
    "tan": _as(lambda x: fn.sin(x) / fn.cos(x)),
    "asin": _as(lambda x: fn.atan2(x, sqrt(1 - x * x))),
    "acos": _as(lambda x: fn.atan2(sqrt(1 - x * x), x)),
}
_BY_BASE_2 = {"exp": _as(lambda x: fn.exp2(x * (1 / LN2))), "log": _as(lambda x: fn.log2(x) * LN2)}
_WGSL_ABSOLUTE = {
    ("asin", FLOAT32): 6.81e-5,
    ("acos", FLOAT32): 6.77e-5,
    ("asin", FLOAT16): 3.91e-3,
    ("acos", FLOAT16): 3.91e-3,
    ("tanh", FLOAT32): 1e-5,
    ("tanh", FLOAT16): 1e-5,
}

_DERIVATIVES = {"derivative": None}

VULKAN = Api(
    "vulkan",
    {format: _vulkan(format) for format in (FLOAT32, FLOAT16)},
    {**_COMMON, **_TRIGONOMETRY, **_DERIVATIVES},
    has_mediump=True,
)
WGSL = Api(
    "wgsl",
    {format: _wgsl(format) for format in (FLOAT32, FLOAT16)},
    {**_COMMON, **_TRIGONOMETRY},
    _WGSL_ABSOLUTE,
    has_precise=False,
    has_mediump=True,
)
GLES = Api("gles", {FLOAT32: _khronos(FLOAT32)}, _COMMON)
D3D11 = Api("d3d11", {FLOAT32: _D3D11}, {**_COMMON, **_BY_BASE_2, **_DERIVATIVES}, nearest=True)
APIS = {api.name: api for api in (VULKAN, WGSL, GLES, D3D11)}


def api_named(name: Any) -> Api:
    if str(name).lower() not in APIS:
        raise unknown("accuracy", name, APIS)
    return APIS[name.lower()]


# Of GLSL's and SPIR-V's built-ins, whatever the API.
PROVISOS = {
    "clamp": Proviso(
        lambda x, low, high: low <= high, math.inf, "clamp may be given its limits in the wrong order"
    ),
    "smoothstep": Proviso(
        lambda edge0, edge1, x: edge0 < edge1, math.inf, "smoothstep may be given edges that do not rise"
    ),
    "round": Proviso(lambda x: fn.fract(x) != 0.5, 1),  # a half may go either way
}
