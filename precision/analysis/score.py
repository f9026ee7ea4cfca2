"""A summary cut down to the few figures by which cures, and the trials of a search, are ranked."""

from dataclasses import dataclass, field

from precision.verdict import AttributeSummary, Summary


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
    edge_excess: float = field(default=0, repr=False)  # the part of `excess` that is for edges that move
    is_of_frame: bool = field(default=False, repr=False)  # then only its `faults` tell what is wrong

    @classmethod
    def of(cls, summary: Summary) -> "Score":
        each = summary.attributes
        symptoms = [s for s in summary.symptoms if s.weight != "note"]
        showing = [s for s in symptoms if s.weight == "shows"]
        levels, texels = [a.level for a in each if a.level], [a.texels for a in each if a.texels]
        return cls(
            shows=list(summary.shows),
            slide_px=max((_slide(a, summary.threshold_px) for a in each if a.slide_px), default=None),
            wrong_texel_share=max((t.wrong_share + t.wrong_tie_share for t in texels), default=None),
            broken_constant_share=max((a.constant.changed_share for a in each if a.constant), default=None),
            nonfinite=max(a.statuses["nonfinite"] for a in each),
            excess=sum(s.halvings for s in showing),
            fighting=max(a.faults.get("depth", 0) for a in each),
            strays=max(a.faults.get("overshoot", 0) for a in each),
            wrong_level_share=max((m.wrong / m.pixels for m in levels), default=None),
            centroid_level=max((m.centroid_error.worst for m in levels if m.centroid_error), default=None),
            centroid_share=max(
                (m.centroid_wrong / m.pixels for m in levels if m.centroid_error), default=None
            ),
            texel_excess=sum(s.halvings for s in showing if s.reason == "texels"),
            faults={s.reason: summary.told(s) for s in reversed(symptoms)},
            edge_excess=sum(s.halvings for s in showing if s.reason == "edges"),
            is_of_frame=summary.is_of_frame,
        )


def _slide(a: AttributeSummary, threshold_px: float) -> float:
    """The worst slide; but a long one counts only where its error reaches the floor."""
    spot = a.slide_px if a.slide_px and a.slide_px.worst < threshold_px else a.seen_slide
    return spot.worst if spot else 0.0
