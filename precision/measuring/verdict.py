"""The whole verdict on a drawing: its summary, near misses under other roundings, causes and suspects."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from precision.measuring.causes import cause_at, level_budget, why_lost
from precision.measuring.config import Config
from precision.measuring.fight_causes import with_causes
from precision.measuring.findings import Cause, OtherRoundings
from precision.measuring.judge import Tile
from precision.measuring.measurement import Measurement, Pixels
from precision.measuring.roundings import Resample
from precision.measuring.summary import SHOWS, VISIBLE_SLIDE_PX, Summary, summarize
from precision.measuring.suspects import odd_positions, rounded_area
from precision.measuring.tally import AttributeSummary
from precision.measuring.truth import Truth

NEAR_MISS = 5  # a slide within this factor below the threshold may be luck
EXPLAINED = 4  # components and lost triangles whose causes are looked for


class Source(Protocol):
    """Whatever drew a case: our pipeline, a device, or a file of values."""

    @property
    def truth(self) -> Truth: ...

    def tiles(self, pixels: Pixels | None = None) -> Iterator[Tile]: ...


def assess(
    source: Source,
    tiles: Iterable[Tile] | None = None,
    pixels: Pixels | None = None,
    threshold_px: float = VISIBLE_SLIDE_PX,
    explained: bool = True,
) -> Summary:
    """The verdict on a source's `pixels`, or its whole frame. Pass its `tiles` to see them go by.

    Only our own pipeline can draw again, so only its summary has other roundings and causes. One that
    is not to be `explained` has only what can change the verdict, and the causes of fights.
    """
    tiles = source.tiles(pixels) if tiles is None else tiles
    if isinstance(source, Measurement):
        sample, config = Resample(source), source.config
        summary = summarize(source.truth, sample.watch(tiles), pixels is None, threshold_px)
        if explained or "slide" not in summary.shows:
            summary = _with_other_roundings(summary, sample)
        summary = _with_causes(summary, source) if explained else summary
    else:
        summary, config = summarize(source.truth, tiles, pixels is None, threshold_px), Config.of()
    case, flat = source.truth.case, [*summary.empty.get("degenerate", []), *summary.empty.get("edge-on", [])]
    suspects = rounded_area(case, config, flat) + ([] if summary.verdict == SHOWS else odd_positions(case))
    return with_fight_causes(replace(summary, suspects=suspects), source)


def with_fight_causes(summary: Summary, source: Source) -> Summary:
    """`summary` with the figures and causes of each fight."""
    ours = source if isinstance(source, Measurement) else None
    attributes = [
        replace(a, order=with_causes(a.order, source.truth, index, ours)) if a.order else a
        for index, a in enumerate(summary.attributes)
    ]
    return replace(summary, attributes=attributes)


def _with_other_roundings(summary: Summary, sample: Resample) -> Summary:
    limit = summary.threshold_px

    def is_close(a: AttributeSummary) -> bool:
        return bool(a.seen_slide and NEAR_MISS * a.seen_slide.worst >= limit)

    def taken_over(a: AttributeSummary, others: OtherRoundings | None) -> AttributeSummary:
        if not (others and a.seen_slide and is_close(a)):
            return a
        if "slide" not in a.shows and others.most_px >= limit:
            excess = replace(a.seen_slide, worst=others.most_px / limit)
            a = replace(a, shows=["slide", *a.shows], spots={"slide": a.seen_slide} | a.spots, excess=excess)
        return replace(a, other_roundings=others)

    if not any(map(is_close, summary.attributes)):
        return summary
    found = sample.other_roundings(summary.attributes)
    return replace(summary, attributes=list(map(taken_over, summary.attributes, found)))


def _with_causes(summary: Summary, measurement: Measurement) -> Summary:
    attributes = list(summary.attributes)
    for index in summary.worst_first()[:EXPLAINED]:
        a = attributes[index]
        if "level" in a.spots and a.level and not a.level.budget:
            budget = level_budget(measurement, a.purpose.attribute, a.spots["level"])
            attributes[index] = a = replace(a, level=replace(a.level, budget=budget))
        # A wrong winner lies between two surfaces, which one triangle's budget cannot tell.
        if spot := next((spot for reason, spot in a.spots.items() if reason != "depth"), None):
            extrapolated = spot is a.spots.get("overshoot")
            cause = (
                Cause("extrapolation", False, None) if extrapolated else cause_at(measurement, index, spot)
            )
            stage = cause.stage if cause and cause.stage not in ("vertex", "extrapolation") else None
            attributes[index] = replace(a, cause=cause, largest_cause=a.largest_cause if a.budget else stage)
    lost = [why_lost(measurement, triangle) for triangle in summary.picture.lost[:EXPLAINED]]
    return replace(summary, attributes=attributes, lost=lost)
