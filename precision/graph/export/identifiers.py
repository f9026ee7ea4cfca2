"""Users' names as identifiers that mean nothing else in the language."""

import re

from precision.numbers.operations import OPERATIONS

# Each word is a pattern.
_CALLED = "|".join(re.findall(r"(\w+)\(", " ".join(x.text for x in OPERATIONS.values() if not x.is_on_bits)))
_COMMON = rf"""
({_CALLED}|fabs|fma)f? asm bool break case const continue default do double else enum extern false float for
goto if inline int long register restrict return short signed sizeof static struct switch true typedef union
unsigned void volatile while
"""
_SHADING = r"""
active asfloat attribute auto buffer cast catch cbuffer centroid char class coherent column_major common
compile delete discard explicit export external filter fixed flat friend groupshared highp in inout input
interface invariant isinf isnan layout line lineadj linear lowp mad main matrix mediump mutable namespace new
nointerpolation noinline noperspective operator out output packed packoffset partition pass patch point
precise precision private protected public readonly resource row_major sample shared smooth snorm string
subroutine superp tbuffer technique template this throw triangle triangleadj try typename uintBitsToFloat
uniform unorm using varying vector virtual writeonly asuint f16tof32 f32tof16
floatBitsToUint (un)?packHalf2x16
(float|double|half|bool|u?int|dword|min\d\d\w+)(\d+(x\d|_t)?)?
[bdfhiu]?(vec|mat)\d(x\d)? [iu]?(sampler|image|[Tt]exture)(\dD\w*|Cube\w*|Buffer|State)?
"""
_C = r"auto char linux main math_errhandling typeof unix INFINITY NAN NULL (M|FP|FLT|DBL|HUGE|MATH)_\w+"
_FPCORE = r"and array cast digits let not or E PI(_\d)? LN\d+ LOG\d+E M_\w+ SQRT\w+ TRUE FALSE INFINITY NAN"
RESERVED = {"C": _C, "GLSL": _SHADING, "HLSL": _SHADING, "FPCore": _FPCORE}

# A variable may hide a built-in function, but a function may not take its name.
BUILT_IN = {
    "C": r"""a?(sin|cos|tan)hf? (cbrt|ceil|copysign|erfc?|exp10|expm1|fdim|fmax|fmin|fmod|frexp|[lt]?gamma)f?
        (hypot|[jy][01n]|ldexp|log10|log1p|logb|modf|nan|nextafter|remainder|l*rint|l*round|sincos|trunc)f?
        div finite index isfinite isinf isnan signbit""",
    "GLSL": r"""a?(sin|cos|tan)h all any ceil clamp cross degrees determinant distance dot faceforward fract
        frexp fwidth inverse inversesqrt isinf isnan ldexp length max min mix mod modf normalize not radians
        reflect refract round sign smoothstep step transpose trunc""",
}


class Identifiers:
    """Gives each name once."""

    def __init__(self, language: str) -> None:
        self._reserved = re.compile("|".join(f"{_COMMON} {RESERVED[language]}".split()))
        self._built_in = re.compile("|".join(BUILT_IN.get(language, "").split()))
        self._uses: dict[str, int] = {}

    def of_function(self, name: str) -> str:
        word = self.new(name)
        return self.new(f"{word}_kernel") if self._built_in.fullmatch(word) else word

    def new(self, name: str) -> str:
        stem = "_".join(re.findall("[A-Za-z0-9]+", name))[:60] or "v"
        stem = f"v_{stem}" if re.match(r"\d|gl_|GL_", stem) else stem
        word = f"{stem}_" if self._reserved.fullmatch(stem) else stem
        while word in self._uses:
            self._uses[stem] = self._uses.get(stem, 1) + 1
            word = f"{stem}_{self._uses[stem]}"
        self._uses[word] = 1
        return word
