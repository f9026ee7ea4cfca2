"""Words for whoever explains a result. Every operation traced inside a scope carries its words.

| word | says |
|---|---|
| `stage` | the cause in the error budget that its roundings belong to |
| `name` | its name, in place of the variable that the source assigns it to |
| `expression`, `unfused` | how it is written, in place of the source; that it is half of a `mul_add` |
| `site` | its `Site`, where the source is not Python |
| `within` | the built-in function of a shader that it is part of |
| `call` | the `Call` of a built-in function, for a proof on any device |
| `unpromised` | that the API whose accuracy is asked for promises nothing of it |
| `repeats`, `masks` | that it is a repeating texture's coordinate; that it blanks a discarded pixel |
| `looks_up` | the sampler that it is a coordinate for |
| `guards` | that it is a min, max or clamp that drops a NaN on most devices |
| `narrowed_by` | the mediump integer that alone makes it mediump |
| `instruction` | which instruction of a shader made it |
| `cut_short` | that it is the NaN of a loop that was not followed to its end |
| `asks` | the GLSL test, isnan or isinf, that a condition stands for |
| `integers_as_floats` | that a shader's integer operations are to be traced as formulas of float64s |
| `whole_input` | the input that an integer is, but for its rounding to a whole number |
| `fields` | what lies along the last axis of the arrays that are worked on, such as "xyzw" |
| `carries` | the attribute, or for each field the attribute, that a vertex's number belongs to |
| `matrix`, `plane` | the matrix that is loaded, and the clip plane that is worked on |
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

WORDS: ContextVar[Mapping[str, Any]] = ContextVar("words", default=MappingProxyType({}))


@contextmanager
def scope(**words: Any) -> Iterator[None]:
    """Add these words to those of the scopes outside. It changes no result."""
    outer = WORDS.set({**WORDS.get(), **words})
    try:
        yield
    finally:
        WORDS.reset(outer)
