"""What `advise` gives: cures that have been tried, each with its verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from precision.analysis.advising.cure import COSTS, Cure
from precision.analysis.score import Score
from precision.scene.case import Case
from precision.scene.edits import Edit
from precision.scene.frames.frame import Frame
from precision.verdict import Summary

VERDICTS = CURES, HELPS, ALTERS, LUCK, NO_HELP, HARMS = (
    "cures",
    "helps",
    "changes the picture",
    "only by luck",
    "little or no help",
    "does harm",
)
GAIN, NOISE = 1.0, 0.5  # in halvings of the visible error: what counts as help, and what as no difference


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """One cure, or several together, and what was measured with it."""

    kinds: list[str]
    actions: list[str]
    code: list[str]  # the lines of shader or CPU code that apply them, or the whole new formula
    diff: str = ""  # unified; empty if no line of a shader changes
    verdict: str
    cost: str
    price: tuple[float, ...] = field(repr=False)  # that cost as numbers to sort by
    caveats: list[str]
    left: Score  # what `measure` then finds, but for NaNs that the vertices hold

    @property
    def is_cure(self) -> bool:
        return self.verdict == CURES

    @property
    def useful(self) -> bool:
        return self.verdict in (CURES, HELPS)

    @property
    def grade(self) -> int:
        return VERDICTS.index(self.verdict)

    @property
    def excess(self) -> float:
        return self.left.excess

    @property
    def rank(self) -> tuple[float, ...]:
        """By verdict, by the visible error left to the nearest halving, then by cost."""
        return self.grade, round(self.excess), *self.price


@dataclass(frozen=True, kw_only=True)
class PictureRemedy(Remedy):
    """Of a case or a frame, which are judged by their pixels."""

    verified: bool = True  # on every pixel; otherwise these figures are those of the sample
    against_original: Score | None  # with a bias or `flat`: judged against the values that were asked for
    rerolled: Score | None  # on the sample, the worst of the same picture with other roundings
    pixels_cut: int = 0  # no longer truly covered
    pixels_added: int = 0  # newly covered
    holes: int
    triangles_added: int
    options: dict[str, Any]  # for the pipeline; empty if only the scene changes
    edits: list[Edit] = field(repr=False)  # of the vertices, as a case file holds them
    case: Case | None = field(default=None, repr=False)  # the cured case, once verified
    frame: Frame | None = field(default=None, repr=False)  # or the cured frame
    keeps_the_picture: bool = field(default=True, repr=False)  # whether or not it helps
    # For a search to go on from: its cures, and the strengths of the last that were not tried.
    cures: tuple[Cure, ...] = field(repr=False)
    stronger: tuple[Cure, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, cures: tuple[Cure, ...], left: Score, triangles_added: int = 0, **measured: Any) -> Self:
        cost = max((COSTS.index(cure.cost) for cure in cures), default=0)
        return cls(
            kinds=[cure.kind for cure in cures],
            actions=[cure.action for cure in cures],
            code=[cure.code for cure in cures],
            cost=COSTS[cost],
            price=(cost, len(cures), triangles_added, left.slide_px or 0),
            caveats=[text for cure in cures for text in (cure.alters, cure.caveat) if text],
            left=left,
            triangles_added=triangles_added,
            options={name: value for cure in cures for name, value in cure.options.items()},
            edits=[cure.edit for cure in cures if cure.edit],
            cures=cures,
            **measured,
        )

    @property
    def harmless(self) -> bool:
        return self.verdict not in (ALTERS, HARMS) and self.keeps_the_picture

    @property
    def excess(self) -> float:
        return max(score.excess for score in (self.left, self.against_original, self.rerolled) if score)

    def as_good_as(self, other: Remedy) -> bool:
        return self.grade <= other.grade and self.excess <= other.excess + NOISE


@dataclass(frozen=True, kw_only=True)
class SourceRemedy(Remedy):
    """Of a shader alone or a formula, which are judged at samples that the search has not seen."""

    error: float  # the worst at the samples; of a formula in ulps, unless it has a tolerance
    samples: int
    kernel: Any = field(repr=False)  # the cured shader or formula
    text: str | None = field(repr=False)  # its source; None if a change lies where it cannot be written
    # From the original's inputs to the kernel's, which may have uniforms that the CPU computes.
    given: Callable[[Mapping[str, Any]], dict[str, Any]] = field(default=dict, repr=False)
    uniforms: list[str] = field(default_factory=list)  # their names
    proven: float | None = None  # `bound`'s limit on the error, if that is under what shows


R = TypeVar("R", bound=Remedy)


@dataclass(frozen=True)
class Advice(Generic[R]):
    summary: Summary | None  # of what was given; a formula has none
    before: Score
    remedies: Sequence[R]  # the best first; empty if nothing needs fixing

    @property
    def best(self) -> R | None:
        """The first remedy, if it cures or helps."""
        return next((r for r in self.remedies if r.useful), None)


@dataclass(frozen=True)
class PictureAdvice(Advice[PictureRemedy]):
    summary: Summary
    holes: int
    # Components that show a NaN or an infinity from their own vertices. Every score leaves out those pixels.
    incurable: list[str] = field(default_factory=list)
    sample_pixels: int | None = None  # None if nothing was sampled


@dataclass(frozen=True)
class SourceAdvice(Advice[SourceRemedy]):
    name: str
    tried: str = ""  # what was searched, in words
    needs: str = ""  # what it would take, if nothing cures


def until_cured(strengths: Iterable[R]) -> Iterator[R]:
    """Up to the first that cures. The rest are never measured."""
    for remedy in strengths:
        yield remedy
        if remedy.is_cure:
            return


def gains(after: Score, before: Score) -> bool:
    """Whether the error no longer shows, or clearly fell.

    Each symptom adds noise to `excess`, so unless one is gone, a larger excess must fall by more.
    """
    one_gone = set(before.shows) - set(after.shows)
    needed = GAIN if one_gone else min(max(before.excess / 5, GAIN), 6 * GAIN)
    # Under a long slide the texels were wrong already, though only the slide was counted.
    no_more_wrong = (after.wrong_texel_share or 0) <= (before.wrong_texel_share or 0)
    uncovered = after.texel_excess if no_more_wrong and not before.texel_excess else 0
    # Nor is an edge that moves looked for while anything else shows.
    uncovered += after.edge_excess if set(after.shows).isdisjoint(before.shows) else 0
    return not after.shows or before.excess - (after.excess - uncovered) >= needed
