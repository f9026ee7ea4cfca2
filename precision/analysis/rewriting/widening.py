"""Giving `float16_t` variables 32 bits. GLSL narrows only on request, so a whole function goes together."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from precision.analysis.rewriting.source_file import Edit
from precision.analysis.rewriting.variant import Variant
from precision.errors import InputError

NARROW = re.compile(r"\bfloat16_t\b|\bf16(?=vec|mat)|(?<=[\d.])(?:hf|HF)\b")


def widened(variant: Variant, lines: Collection[int] = ()) -> Iterator[Variant]:
    """The bodies of the functions that have those `lines`, and then all of the text."""
    if variant.language != "GLSL" or not NARROW.search(variant.shader.text or ""):
        return
    file, words = variant.file, list(NARROW.finditer(variant.file.code))
    blamed = {span for line in lines for span in file.blocks_on(line)}
    near = [word for word in words if any(start < word.start() < end for start, end in blamed)]
    for chosen in filter(None, [near, words] if near != words else [words]):
        text = file.edited(Edit(*word.span(), "float" * (word[0] == "float16_t")) for word in chosen)
        step = "widen float16_t to float, on lines {} to {}".format(
            *(file.line_at(chosen[i].start()) for i in (0, -1))
        )
        with suppress(InputError):
            yield variant.then(variant.shader.with_text(text), "widen", step)
