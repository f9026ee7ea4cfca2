"""Users' names as identifiers that mean nothing else in any of the languages."""

import re

from precision.numbers.operations import OPERATIONS

_WORDS = """
active asm attribute auto break buffer case cast catch cbuffer centroid char class coherent column_major
common compile const continue default delete discard do else enum explicit export extern external false
filter fixed flat for friend goto groupshared highp if in inline inout input interface invariant layout line
lineadj linear long lowp main matrix mediump mutable namespace new nointerpolation noinline noperspective
operator out output packed packoffset partition pass patch point precise precision private protected public
readonly register resource restrict return row_major sample shared short signed sizeof smooth snorm static
string struct subroutine superp switch tbuffer technique template this throw triangle triangleadj true try
typedef typename typeof uniform union unorm unsigned using varying vector virtual void volatile while
writeonly abs asfloat fma mad uintBitsToFloat linux unix and or not let array E PI LN2 LN10 SQRT2 TRUE FALSE
NAN INFINITY
"""
_PATTERNS = (
    r"(float|double|half|bool|u?int|dword|min\d\d\w+)(\d+(x\d|_t)?)?",
    r"[bdfhiu]?(vec|mat)\d(x\d)?",
    r"[iu]?(sampler|image|[Tt]exture)(\dD\w*|Cube\w*|Buffer|State)?",
    rf"({'|'.join([*OPERATIONS, 'fabs', 'fma'])})f?",
    r"(M|FP|FLT|DBL|HUGE)_\w+",
)
_RESERVED = re.compile("|".join([*_WORDS.split(), *_PATTERNS]))


class Identifiers:
    """Gives each name once."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def new(self, name: str) -> str:
        stem = "_".join(re.findall("[A-Za-z0-9]+", name))[:60] or "v"
        stem = f"v_{stem}" if re.match(r"\d|gl_|GL_", stem) else stem
        word = f"{stem}_" if _RESERVED.fullmatch(stem) else stem
        while word in self._uses:
            self._uses[stem] = self._uses.get(stem, 1) + 1
            word = f"{stem}_{self._uses[stem]}"
        self._uses[word] = 1
        return word
