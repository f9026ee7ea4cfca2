"""From a name such as `e7m16:rtz` to its number type."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

from precision.errors import InputError, unknown
from precision.numbers.binary import Emulated, Native, reciprocal_format
from precision.numbers.formats import FLOAT16, FLOAT32, FLOAT64, FixedFormat, FloatFormat, Format
from precision.numbers.scalar import EXACT, Mp
from precision.numbers.targets import Normalized, Srgb, UnsignedFloat
from precision.numbers.value import NumberType
from precision.numbers.wide import Wide

MAX_MP_BITS = 4096
MAX_EXPONENT_BITS = 15
MAX_UNORM_BITS = 16
MAX_FIELD_BITS = 240  # for a fraction, or the integer part of fixed point

FORMATS = {
    "float32": FLOAT32,
    "float64": FLOAT64,
    "float16": FLOAT16,
    "bfloat16": FloatFormat(8, 7),
    "mediump": FloatFormat(5, 10, flush=True, unused_binades=2),  # GLSL ES promises only 2⁻¹⁴ to 2¹⁴
}
UNSIGNED_FLOATS = {"float11": FloatFormat(5, 6), "float10": FloatFormat(5, 5)}
MODES = ("rtz", "rup", "rdn")
_registered: dict[str, NumberType] = {}


def number(name: str | NumberType) -> NumberType:
    """The number type with this name.

    >>> float((number("float16").of(1) / 3).floats())
    0.333251953125
    """
    if isinstance(name, NumberType):
        return name
    if not isinstance(name, str):
        raise InputError(f"a number type is a name such as 'float32', not {name!r}")
    return _registered.get(name) or _built_in(name.strip().lower())


def register(type: NumberType) -> NumberType:
    """Make a type of your own known by its name, in this process."""
    try:
        _built_in(type.name.lower())
    except InputError:
        _registered[type.name] = type
        return type
    raise InputError(f"{type.name!r} already names a built-in number type")


@cache
def _built_in(name: str) -> NumberType:
    base, *suffixes = name.split(":")
    if base in UNSIGNED_FLOATS:
        if suffixes not in ([], ["rtz"]):
            raise InputError(f"{name}: {base} takes no suffix but :rtz")
        return UnsignedFloat(name, replace(UNSIGNED_FLOATS[base], mode="rtz" if suffixes else "nearest"))
    if (plain := _without_suffixes(base)) is None:
        return _binary(name, _format(base), suffixes)
    if suffixes:
        raise InputError(f"{name}: {base} takes no suffix; use a format such as e15m112")
    return plain


def _without_suffixes(name: str) -> NumberType | None:
    if match := re.fullmatch(r"mp(\d{1,30})", name):
        return Mp(_within(name, "precision", match[1], 2, MAX_MP_BITS))
    if match := re.fullmatch(r"unorm(\d{1,30})", name):
        return Normalized(name, _within(name, "channel", match[1], 1, MAX_UNORM_BITS))
    return {"exact": EXACT, "srgb8": Srgb("srgb8", 8)}.get(name)


def _within(name: str, field: str, digits: str, least: int, most: int) -> int:
    if not least <= int(digits) <= most:
        raise InputError(f"{name}: the {field} must have from {least} to {most} bits")
    return int(digits)


def _format(name: str) -> Format:
    if match := re.fullmatch(r"e(\d{1,30})m(\d{1,30})", name):
        exponent_bits = _within(name, "exponent", match[1], 2, MAX_EXPONENT_BITS)
        return FloatFormat(exponent_bits, _within(name, "fraction", match[2], 1, MAX_FIELD_BITS))
    if match := re.fullmatch(r"q(\d{1,30})\.(\d{1,30})", name):
        integer_bits = _within(name, "integer part", match[1], 1, MAX_FIELD_BITS)
        return FixedFormat(integer_bits, _within(name, "fraction", match[2], 0, MAX_FIELD_BITS))
    if name not in FORMATS:
        others = ["exact", "mp<bits>", "e<E>m<M>", "q<I>.<F>", "unorm<bits>", "srgb8", *UNSIGNED_FLOATS]
        raise unknown("number type", name, [*FORMATS, *others, *_registered])
    return FORMATS[name]


def _binary(name: str, format: Any, suffixes: list[str]) -> NumberType:
    floating = isinstance(format, FloatFormat)
    fused, reciprocal_bits = False, 0
    for suffix in suffixes:
        if suffix in MODES and format.mode == "nearest":
            format = replace(format, mode=suffix)
        elif suffix == "ftz" and floating:
            format = replace(format, flush=True)
        elif suffix == "fma":
            fused = True
        elif (match := re.fullmatch(r"rcp(\d{1,30})", suffix)) and not reciprocal_bits:
            most = format.fraction_bits + (1 if floating else format.integer_bits)
            reciprocal_bits = _within(name, "reciprocal", match[1], 2, most)
        elif suffix == "ftz":
            raise InputError(f"{name}: fixed point has no subnormals to flush")
        elif suffix in MODES or match:
            raise InputError(f"{name}: :{suffix} contradicts an earlier suffix")
        else:
            raise unknown("suffix", suffix, [*MODES, "ftz", "fma", "rcp<bits>"])
    reciprocal = reciprocal_format(format, reciprocal_bits) if reciprocal_bits else None
    if format in (FLOAT32, FLOAT64) and not reciprocal:
        return Native(name, format, fused)
    if not format.fits_float64 or (fused and floating and format.exponent_bits > 9):
        return Wide(name, format, fused, reciprocal)
    return Emulated(name, format, fused, reciprocal)
