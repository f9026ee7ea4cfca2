"""What the judge concludes: the verdict, its symptoms, and the figures behind them.

See docs/reference/verdict.md.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from precision.verdict.checks.banding import Banding
from precision.verdict.checks.coverage import Lost, Picture
from precision.verdict.checks.levels import MipLevel
from precision.verdict.checks.near_misses import OtherRoundings
from precision.verdict.checks.overshoot import Overshoot
from precision.verdict.checks.sizes import KeptConstant, Spread
from precision.verdict.checks.suspects import Suspect
from precision.verdict.checks.texels import TexelFetches
from precision.verdict.fights import Fight, Order
from precision.verdict.purposes import Purpose
from precision.verdict.symptom import Cause, Spot, Symptom, stories

SHOWS, CLEAN, UNSURE, NOTHING = "shows", "clean", "unsettled", "nothing"


@dataclass(frozen=True)
class AttributeSummary:
    """One output. A figure that no check gave is None."""

    name: str
    qualifier: str  # "shader" for a shader's result
    purpose: Purpose
    shows: list[str]  # the reasons of its own symptoms, and the picture's if it was left undrawn
    faults: dict[str, int]  # on how many pixels, for each of its own
    spots: dict[str, Spot]  # and one of those pixels
    pixels: int
    statuses: dict[str, int]
    excess: Spot | None  # how many times too large the worst slide or changed constant is; 1 shows
    seen_slide: Spot | None  # the worst slide whose error reaches the floor
    slide_px: Spread | None = None
    error: Spread | None = None
    ulps: Spread | None = None
    texels: TexelFetches | None = None
    constant: KeptConstant | None = None
    budget: dict[str, float] | None = None  # each cause's signed error at the worst slide, or else error
    largest_cause: str | None = None
    cause: Cause | None = None  # that of its first symptom
    other_roundings: OtherRoundings | None = None
    banding: Banding | None = None  # of a shader's result whose error shows
    order: Order | None = None  # of a depth: the test, and the surfaces that fight
    overshoot: Overshoot | None = None
    level: MipLevel | None = None  # of a whole texture coordinate, with the component that slides most

    @property
    def kind(self) -> str:
        return self.purpose.kind

    @property
    def floor(self) -> float:
        return self.purpose.floor


@dataclass(frozen=True)
class Summary:
    """Its verdict follows from its symptoms, so the two cannot disagree."""

    # "shows", "clean", "unsettled" if a doubt could hide an error, or "nothing" was measured.
    verdict: str = field(init=False)
    shows: list[str] = field(init=False)  # every reason why
    symptoms: list[Symptom]  # the worst first
    threshold_px: float
    attributes: list[AttributeSummary]
    ranking: list[int] = field(repr=False)  # their indices: those that show, NaNs first, then by `excess`
    triangles: int
    picture: Picture = field(default_factory=Picture)
    # The triangles that cover no pixel: "degenerate", "edge-on", "culled" or "hidden".
    empty: dict[str, list[int]] = field(default_factory=dict)
    lost: list[Lost] = field(default_factory=list)  # why, for the first few lost triangles
    suspects: list[Suspect] = field(default_factory=list)  # what looks wrong in the case itself
    is_measured: bool = field(default=True, repr=False)

    def __post_init__(self) -> None:
        verdicts = [{"shows": SHOWS, "doubt": UNSURE}.get(s.weight) for s in self.symptoms]
        reasons = [s.reason for s in self.showing if s.output is None]
        reasons += [reason for a in self.attributes for reason in a.shows]
        object.__setattr__(self, "verdict", gravest([*verdicts, CLEAN if self.is_measured else NOTHING]))
        object.__setattr__(self, "shows", list(dict.fromkeys(reasons)))

    @property
    def showing(self) -> list[Symptom]:
        return [s for s in self.symptoms if s.weight == "shows"]

    @property
    def lead(self) -> Symptom | None:
        """The worst symptom that shows, which the headline tells."""
        return next(iter(self.showing), None)

    @property
    def stories(self) -> list[list[Symptom]]:
        """The symptoms as they are told: each list is one story, led by its worst."""
        return stories(self.symptoms, [a.name for a in self.attributes])

    @property
    def is_of_frame(self) -> bool:
        """Whether only a picture was judged, as in a case with `[[draw]]`."""
        return any(a.purpose.is_displayed for a in self.attributes)

    def name_of(self, symptom: Symptom) -> str:
        """That of its output. The picture's own symptoms have none."""
        return "" if symptom.output is None else self.attributes[symptom.output].name

    def told(self, symptom: Symptom) -> str:
        """Such as "uv.x slides 6.23 px"."""
        return f"{self.name_of(symptom)} {symptom.text}".lstrip()

    @property
    def worst_slide_px(self) -> float:
        """Over all visible pixels, whether or not the error behind it is large enough to see."""
        return max((a.slide_px.worst for a in self.attributes if a.slide_px), default=0.0)

    @property
    def order(self) -> Order | None:
        """The test of window depth, if that is measured."""
        return next((a.order for a in self.attributes if a.qualifier == "depth"), None)

    @property
    def fights(self) -> list[Fight]:
        """The surfaces that fight in it, the most pixels first."""
        return self.order.fights if self.order else []


def gravest(verdicts: Collection[str | None]) -> str:
    """The verdict on several things together."""
    return next((each for each in (SHOWS, UNSURE, NOTHING) if each in verdicts), CLEAN)
