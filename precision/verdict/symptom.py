"""What a check finds: what shows, where, how much, and why."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Spot:
    """The worst of some figure, with the first pixel that has it. With no picture, x numbers the sample."""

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
    step: float
    name: str = ""  # of the varying, where the error is in a shader's result


@dataclass(frozen=True)
class Culprit:
    """The operation of a shader that first gives no finite number, or else has the largest share."""

    variable: str
    file: str
    line: int
    operation: str
    type: str
    value: float


@dataclass(frozen=True)
class Cause:
    """The largest of the budget's causes, at a pixel where the error shows."""

    stage: str  # or "vertex", where the case itself holds a NaN or an infinity
    rounding: bool  # if not, exact arithmetic would do the same
    coarse: Coarse | None
    culprit: Culprit | None = None  # where the stage is "shader"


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


def count(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'' if n == 1 else 's'}"
