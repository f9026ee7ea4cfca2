"""How C, GLSL and HLSL differ in what an exported function needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from precision.numbers.formats import FLOAT16, FLOAT32, FLOAT64, Format


class CodeType(NamedTuple):
    name: str
    literal: str  # with {} for the digits
    vector: str = ""  # with {} for the length; without one, a vector is an array
    cast: str = "({name}){}"
    function_suffix: str = ""
    every_step_cast: bool = False  # whether the compiler may otherwise keep more digits within an expression


@dataclass(frozen=True)
class Dialect:
    name: str
    types: Mapping[Format | str, CodeType]  # an integer type goes by its name
    texts: Mapping[str, str]  # where an operation is not written as the table of operations has it
    infinity: str
    nan: str
    local: str = "precise "  # which forbids fusing and reordering
    result: str = "out "
    opening: str = ""
    opening_with_doubles: str = ""  # if some versions of the language have none
    closing: str = ""


# With the sign of the divisor, whichever sign `%` gives.
FLOORED_MODULO = "{0} % {1} + ({0} % {1} != 0 && (({0} % {1}) ^ {1}) < 0 ? {1} : 0)"


def _punned(source: str, result: str) -> str:
    """C for the same bits in another type."""
    return "((union {{ " + f"{source} given; {result} read;" + " }}){{ {} }}).read"


C = Dialect(
    "C",
    {
        FLOAT32: CodeType("float", "{}f", function_suffix="f"),
        FLOAT64: CodeType("double", "{}"),
        FLOAT16: CodeType("_Float16", "(_Float16){}", every_step_cast=True),
        "int32": CodeType("int", "{}"),
        "uint32": CodeType("unsigned", "{}u"),
    },
    {
        **{"absolute": "fabs({})", "mul_add": "fma({}, {}, {})", "modulo_int32": FLOORED_MODULO},
        **{  # a signed overflow is undefined
            f"{name}_int32": f"(int)((unsigned){{}} {symbol} {{}})"
            for name, symbol in {"add": "+", "subtract": "-", "multiply": "*", "shift_left": "<<"}.items()
        },
        "bits_of_float32": _punned("float", "unsigned"),
        "float32_of_bits": _punned("unsigned", "float"),
        "bits_of_float16": "(unsigned)" + _punned("_Float16", "unsigned short"),
        "float16_of_bits": "(float)" + _punned("unsigned short", "_Float16"),
    },
    "INFINITY",
    "NAN",
    local="",
    result="",
    opening="""\
#include <math.h>
#include <stdbool.h>

// No fusing and no reordering. Clang keeps to this unless it is given -ffast-math or -ffp-contract=fast.
#if defined(__clang__) || defined(_MSC_VER)
#pragma float_control(precise, on, push)
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma fp_contract(off)
#endif
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC optimize("no-fast-math", "fp-contract=off")
#endif
""",
    closing="""\
#if defined(__clang__) || defined(_MSC_VER)
#pragma float_control(pop)
#elif defined(__GNUC__)
#pragma GCC pop_options
#endif
""",
)

GLSL = Dialect(
    "GLSL",
    {
        FLOAT32: CodeType("highp float", "{}", "highp vec{}", "float({})"),
        FLOAT64: CodeType("double", "{}lf", "dvec{}", "double({})"),
        FLOAT16: CodeType("mediump float", "{}", "mediump vec{}", "float({})"),
        "int32": CodeType("highp int", "{}", "highp ivec{}", "int({})"),
        "uint32": CodeType("highp uint", "{}u", "highp uvec{}", "uint({})"),
    },
    {
        **{"atan2": "atan({}, {})", "mul_add": "fma({}, {}, {})", "modulo_int32": FLOORED_MODULO},
        **{"bits_of_float32": "floatBitsToUint({})", "float32_of_bits": "uintBitsToFloat({})"},
        **{"bits_of_float16": "packHalf2x16(vec2({}, 0.0))", "float16_of_bits": "unpackHalf2x16({}).x"},
    },
    "uintBitsToFloat(0x7f800000u)",
    "uintBitsToFloat(0x7fc00000u)",
    opening="// For GLSL 4.00 or GLSL ES 3.20, where `precise` forbids fusing and reordering.\n",
    opening_with_doubles="// For GLSL 4.00, where `precise` forbids fusing and reordering. It uses double.\n",
)

HLSL = Dialect(
    "HLSL",
    {
        **dict.fromkeys([FLOAT32, replace(FLOAT32, flush=True)], CodeType("float", "{}f", "float{}")),
        FLOAT64: CodeType("double", "{}L", "double{}"),
        FLOAT16: CodeType("half", "(half){}", "half{}"),
        "int32": CodeType("int", "{}", "int{}"),
        "uint32": CodeType("uint", "{}u", "uint{}"),
    },
    {
        **{"mul_add": "mad({}, {}, {})", "modulo_int32": FLOORED_MODULO},
        **{"bits_of_float32": "asuint({})", "float32_of_bits": "asfloat({})"},
        **{"bits_of_float16": "f32tof16({})", "float16_of_bits": "f16tof32({})"},
    },
    "asfloat(0x7f800000u)",
    "asfloat(0x7fc00000u)",
    opening="// `precise` forbids fusing and reordering.\n",
)
