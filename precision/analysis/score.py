"""A summary cut down to the few figures by which cures, and the trials of a search, are ranked."""

import math
from dataclasses import dataclass, field

from precision.verdict import AttributeSummary, Summary, Symptom

CEILING = 64  # halvings; what any NaN or lost triangle counts for, and no finite error more
# An output's `excess` measures the first two, and `CEILING` the last. Any other symptom counts by its pixels.
BY_SIZE = ("slide", "constant", "lost")


@dataclass(frozen=True)
class Score:
    """Each figure is that of the attribute for which it is worst, as `precision measure` gives it."""

    shows: list[str]  # the verdict's reasons; empty if nothing shows
    slide_px: float | None  # None where every attribute is constant
    wrong_texel_share: float | None  # ties included; None with no texture size
    broken_constant_share: float | None  # None with no constant
    nonfinite: int
    excess: float  # how many halvings until nothing shows, added over attributes and reasons
    fighting: int = 0  # pixels on which the wrong surface wins
    strays: int = 0  # pixels on which an overshoot shows
    wrong_level_share: float | None = None  # of pixels whose mip level is out by over ¼; None with no texture
    centroid_level: float | None = None  # the most that `centroid` moves a mip level; None with none
    centroid_share: float | None = None  # of pixels on which that is over ¼
    texel_excess: float = 0  # the part of `excess` that is for wrong texels
    faults: dict[str, str] = field(default_factory=dict)  # by reason, the words for each symptom or doubt
    picture_excess: float = field(default=0, repr=False)  # the part of `excess` for no output, holes apart

    @classmethod
    def of(cls, summary: Summary) -> "Score":
        each, picture = summary.attributes, summary.picture
        symptoms = [s for s in summary.symptoms if s.weight != "note"]
        counted = [s for s in symptoms if s.weight == "shows" and s.reason not in BY_SIZE]
        levels = [a.level for a in each if a.level]
        return cls(
            list(summary.shows),
            max((_slide(a, summary.threshold_px) for a in each if a.slide_px), default=None),
            max((a.texels.wrong_share + a.texels.wrong_tie_share for a in each if a.texels), default=None),
            max((a.constant.changed_share for a in each if a.constant), default=None),
            max(a.statuses["nonfinite"] for a in each),
            sum(map(_size, each)) + sum(_halvings(s.pixels) for s in counted) + CEILING * bool(picture.lost),
            max(a.faults.get("depth", 0) for a in each),
            max(a.faults.get("overshoot", 0) for a in each),
            max((m.wrong / m.pixels for m in levels), default=None),
            max((m.centroid_error.worst for m in levels if m.centroid_error), default=None),
            max((m.centroid_wrong / m.pixels for m in levels if m.centroid_error), default=None),
            sum(_halvings(a.faults.get("texels", 0)) for a in each),
            {s.reason: _words(s, each) for s in reversed(symptoms)},
            sum(_halvings(s.pixels) for s in counted if s.output is None) - _halvings(picture.holes),
        )


def _words(symptom: Symptom, attributes: list[AttributeSummary]) -> str:
    return symptom.text if symptom.output is None else f"{attributes[symptom.output].name} {symptom.text}"


def _slide(a: AttributeSummary, threshold_px: float) -> float:
    """The worst slide; but a long one counts only where its error reaches the floor."""
    spot = a.slide_px if a.slide_px and a.slide_px.worst < threshold_px else a.seen_slide
    return spot.worst if spot else 0.0


def _size(a: AttributeSummary) -> float:
    """In halvings, how far its continuous error is past showing, and a NaN past any such error."""
    size = math.log2(min(max(a.excess.worst, 1), 2**CEILING)) if a.excess else 0
    return size + CEILING * ("nonfinite" in a.faults)


def _halvings(pixels: int) -> float:
    return math.log2(1 + pixels)
