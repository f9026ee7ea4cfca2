"""What a check finds: what shows, where, how much, and why."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import PurePath
from typing import Literal

from precision.graph.source import Site
from precision.numbers.literal import nearest_float

FATAL = 64  # halvings that a NaN or a lost triangle counts for, and no finite error for more
NO_NUMBER = ("nonfinite", "undefined")  # the reasons of symptoms whose value is NaN or infinite


@dataclass(frozen=True)
class Spot:
    """The worst of some figure, with the first pixel that has it. With no picture, x numbers the sample.

    In a frame, `triangle` is the index of a draw.
    """

    worst: float
    triangle: int
    x: int
    y: int


@dataclass(frozen=True)
class Coarse:
    """A number so large that its type's step accounts for an error."""

    what: str  # "value" at the pixel, "vertex value", "position" or "clip position"
    size: float
    type: str
    step: float  # infinite past the type's range
    name: str = ""  # of the varying, where the error is in a shader's result


@dataclass(frozen=True)
class Culprit:
    """One operation of a shader or a formula that is to blame: by its rounding, or for having no value."""

    variable: str
    file: str
    line: int
    operation: str
    type: str
    value: float
    text: str  # "the subtraction for t (water.frag:4)"


@dataclass(frozen=True)
class Cause:
    """Why a symptom shows at its spot. It has been tested: without it, most of the error there is gone."""

    stage: str  # of the budget; "vertex" for a NaN in the case itself, "extrapolation", or a fight's cause
    rounding: bool  # if not, exact arithmetic would do the same
    text: str
    coarse: Coarse | None = None
    culprit: Culprit | None = None  # where the stage is "shader"
    # If no single one is enough, the above are of the largest, and it takes these roundings or stages too.
    others: tuple[Culprit | str, ...] = ()
    removed: float | None = None  # the part of the error that is gone without them all
    within: str = ""  # in a frame, the draw, target or texture whose stage it is

    @property
    def key(self) -> Hashable:
        """The same for causes that differ only in their figures."""
        if self.within:
            return self.stage, self.within, self.culprit
        if c := self.culprit:
            return c.text, frozenset(getattr(other, "text", other) for other in self.others)
        return self.stage, self.others, self.coarse.what if self.coarse else self.text


@dataclass(frozen=True)
class Symptom:
    """One thing that is wrong with an output, or with the picture as a whole."""

    reason: str  # one word, such as "slide" or "holes"
    text: str  # what it does, to follow the output's name: "slides 6.23 px"
    pixels: int  # on how many; 0 if it shows only under other roundings
    spot: Spot | None = None
    output: int | None = None  # the index of the output, among the summary's `attributes`
    # A doubt leaves the verdict open, and a note does not change it.
    weight: Literal["shows", "doubt", "note"] = "shows"
    cause: Cause | None = None
    file: str = ""  # and the line in which a shader makes that output
    line: int = 0
    inputs: dict[str, float] | None = (
        None  # with no picture: the spot's sample, of those that the output reads
    )
    draw: str = ""  # of a frame, the name of that which wrote its pixels
    size: float | None = field(default=None, repr=False)  # see `halvings`, which by default are its pixels'

    @property
    def halvings(self) -> float:
        """How often it must be halved to be gone. Cures are ranked by this."""
        return math.log2(1 + self.pixels) if self.size is None else self.size


def halvings_of(excess: float) -> float:
    """The size of an error that is so many times too large."""
    return math.log2(min(max(excess, 1), 2**FATAL))


def family(name: str) -> str:
    """An output's name less its axis, its index, and its number among one sampler's lookups."""
    return re.sub(r"\.[xyzw]$|\[\d+\]|, \d+(?=\))", "", name)


def stories(symptoms: Iterable[Symptom], names: Sequence[str]) -> list[list[Symptom]]:
    """Symptoms that are told once: the same on the components of a vector, or on the lookups of one line.

    So are those of other outputs that have the same words and pixel, unless their cause is known to differ.
    """
    found: dict[Hashable, list[Symptom]] = {}
    for s in symptoms:
        whole = "" if s.output is None else family(names[s.output])
        # A frame's draws are told together once they are known to have one cause.
        key = s.reason, s.weight, whole, s.line * whole.endswith(")")
        found.setdefault((s.weight, s.cause.key) if s.draw and s.cause else key, []).append(s)
    told: list[list[Symptom]] = []
    firsts: dict[Hashable, list[Symptom]] = {}
    for story in found.values():
        lead = story[0]
        place = lead.spot and (lead.spot.triangle, lead.spot.x, lead.spot.y)
        first = firsts.setdefault((lead.reason, lead.weight, lead.text, lead.line, place), story)
        cause = first[0].cause
        if first is not story and (not lead.cause or (cause and cause.key == lead.cause.key)):
            first += story
        else:
            told.append(story)
    worst = {(story[0].reason, story[0].weight): story for story in reversed(told)}

    def turn(story: list[Symptom]) -> tuple[int, bool]:
        """The worst of each kind comes before the second of any, which there may be no room for."""
        weight = story[0].weight
        return ("shows", "doubt", "note").index(weight), story is not worst[story[0].reason, weight]

    return sorted(told, key=turn)


def figure(x: Fraction | float) -> str:
    """Three digits, or all the whole ones of a number up to a billion: 0.125, 3,600, 1e-08."""
    x = nearest_float(x)
    return f"{x:,.0f}" if 100 <= abs(x) < 1e9 else f"{x:.3g}".replace("nan", "NaN")


def some_of(items: Sequence[object], most: int = 8) -> str:
    more = f" and {len(items) - most:,} more" if items[most:] else ""
    return ", ".join(map(str, items[:most])) + more


def numbered(triangles: Sequence[int]) -> str:
    return f"triangle{'s' if triangles[1:] else ''} {some_of(triangles)}"


def count(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'' if n == 1 else 's'}"


def slide_text(px: float, frame_px: float) -> str:
    return "farther than the frame is wide" if px > frame_px else f"{px:.3g} px"


def place_of(source: Site | Symptom) -> str:
    return f"{PurePath(source.file).name}:{source.line}"
