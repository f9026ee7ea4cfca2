"""Giving `float16_t` variables 32 bits. GLSL narrows only on request, so a whole function goes together."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from precision.analysis.rewriting.source_text import blocks, plain_code
from precision.analysis.rewriting.variant import Variant
from precision.errors import InputError

NARROW = re.compile(r"\bfloat16_t\b|\bf16(?=vec|mat)|(?<=[\d.])(?:hf|HF)\b")


def widened(variant: Variant, lines: Collection[int] = ()) -> Iterator[Variant]:
    """The bodies of the functions that have those `lines`, and then all of the text."""
    if (text := variant.shader.text) is None or variant.language != "GLSL":
        return
    code = plain_code(text)
    words = list(NARROW.finditer(code))
    rows = {
        span: range(code.count("\n", 0, span[0]) + 1, code.count("\n", 0, span[1]) + 2)
        for span in blocks(code)
    }
    blamed = [span for span in rows if any(line in rows[span] for line in lines)]
    near = [word for word in words if any(start < word.start() < end for start, end in blamed)]
    for chosen in filter(None, [near, words] if near != words else [words]):
        new = text
        for word in reversed(chosen):
            new = new[: word.start()] + "float" * (word[0] == "float16_t") + new[word.end() :]
        first, last = (code.count("\n", 0, word.start()) + 1 for word in (chosen[0], chosen[-1]))
        with suppress(InputError):
            yield variant.then(
                variant.shader.with_text(new),
                "widen",
                f"widen float16_t to float, on lines {first} to {last}",
            )
