"""Whether the error shows: tiles from any rasterizer boiled down to a verdict. See docs/verdict.md."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from precision.measuring.fights import Fight, Order
from precision.measuring.findings import Lost, Suspect
from precision.measuring.judge import Tile
from precision.measuring.kinds import over_floor, purposes
from precision.measuring.level_tally import LevelTally, is_noticed
from precision.measuring.levels import textures
from precision.measuring.overshoot import OvershootTally, Surfaces
from precision.measuring.picture import Canvas, Picture
from precision.measuring.tally import AttributeSummary, MipLevel, Tally
from precision.measuring.texels import FULL_SIZE
from precision.measuring.truth import Truth

VISIBLE_SLIDE_PX = 0.1  # a slide that changes from frame to frame is seen as a shimmer from about here
SHOWS, CLEAN, NOTHING = "shows", "clean", "nothing"


@dataclass(frozen=True)
class Summary:
    verdict: str = field(init=False)  # "shows", "clean", or "nothing" if no visible pixel was measured
    shows: list[str] = field(init=False)  # every reason why
    threshold_px: float
    attributes: list[AttributeSummary]
    picture: Picture
    triangles: int
    empty: dict[str, list[int]]  # those that cover no pixel: "degenerate", "edge-on", "culled" or "hidden"
    lost: list[Lost] = field(default_factory=list)  # why, for the first few lost triangles
    suspects: list[Suspect] = field(default_factory=list)  # what looks wrong in the case itself

    def __post_init__(self) -> None:
        shows = [*_picture_faults(self.picture), *(reason for a in self.attributes for reason in a.shows)]
        measured = any(a.error for a in self.attributes)
        object.__setattr__(self, "shows", list(dict.fromkeys(shows)))
        object.__setattr__(self, "verdict", SHOWS if shows else CLEAN if measured else NOTHING)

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

    def worst_first(self) -> list[int]:
        """The attributes' indices: those that show, NaNs first, and then by how much too large they are."""

        def gravity(index: int) -> tuple[bool, bool, float]:
            a = self.attributes[index]
            return "nonfinite" in a.spots, bool(a.spots), a.excess.worst if a.excess else 0

        return sorted(range(len(self.attributes)), key=gravity, reverse=True)


def _picture_faults(picture: Picture) -> list[str]:
    faults = {"lost": picture.lost, "holes": picture.holes, "strays": picture.strays}
    return [reason for reason, found in faults.items() if found]


def summarize(
    truth: Truth, tiles: Iterable[Tile], whole_frame: bool = True, threshold_px: float = VISIBLE_SLIDE_PX
) -> Summary:
    """The verdict on some tiles, as they were drawn. `assess` adds other roundings and causes.

    Without the `whole_frame`, it cannot tell which triangles cover no pixel.
    """
    case, judged_as = truth.case, purposes(truth.case)
    canvas = Canvas(len(case), case.viewport, case.samples, lambda x, y: truth.visibility.at(x, y).layers)
    tallies = [Tally(truth, index, purpose, threshold_px) for index, purpose in enumerate(judged_as)]
    levels, surfaces = [LevelTally(case, indices) for indices in textures(case).values()], Surfaces(case)
    overshoots = [OvershootTally(surfaces, *each) for each in enumerate(judged_as) if case.samples > 1]
    seen = np.zeros(len(case), bool) if whole_frame else truth.drawable.copy()
    for tile in tiles:
        fragments = tile.fragments
        seen[fragments.triangle[fragments.covered]] = True
        canvas.add(fragments, tile.strays)
        counted, extra = fragments.visible.copy(), np.flatnonzero(~fragments.covered)
        counted[extra] = truth.visibility.unhidden(*fragments.take(extra)[:3])
        errors, truths = ([judged.columns[name] for judged in tile.components] for name in ("error", "truth"))
        minified, slope = _minified(truth, tile), truth.slopes_at(*fragments[:3])
        for tally, over in zip(tallies, over_floor(judged_as, errors, truths, slope), strict=True):
            if fragments.samples:
                _spare_extrapolated(truth, tile, tally.index, over)
            tally.add(tile, counted, over, minified.get(tally.purpose.attribute))
        for overshoot in overshoots:
            overshoot.add(tile, counted)
        for level in levels:
            level.add(tile)
    empty = truth.why_empty(np.flatnonzero(~seen))
    picture = canvas.picture()
    attributes = [tally.summary(_picture_faults(picture)) for tally in tallies]
    for overshoot in overshoots:
        if found := overshoot.summary():
            a = replace(attributes[overshoot.index], overshoot=found)
            attributes[overshoot.index] = a.showing("overshoot", found.strays, found.worst_stray)
    for level in levels:
        index = max(level.indices, key=lambda i: getattr(attributes[i].excess, "worst", 0))
        attributes[index] = _with_level(attributes[index], level.summary(), threshold_px)
    return Summary(threshold_px, attributes, picture, len(case), empty)


def _spare_extrapolated(truth: Truth, tile: Tile, index: int, over: np.ndarray) -> None:
    """Clear `over` for slides outside their triangle. There is no picture there to slide, only overshoot."""
    rows = tile.fragments.at_edges()
    rows = rows[(over[rows] >= 1) & ~np.isnan(tile.components[index].columns["slide_px"][rows])]
    over[rows[~truth.covers(*tile.fragments.take(rows).placed(truth.case, index)[:3])]] = 0


def _with_level(a: AttributeSummary, level: MipLevel | None, threshold_px: float) -> AttributeSummary:
    a = replace(a, level=level)
    # Whoever allows a longer slide than usual, or a larger error, allows what that does to the level.
    counts = a.seen_slide and (threshold_px <= VISIBLE_SLIDE_PX or "slide" in a.shows)
    return a.showing("level", level.wrong, level.error) if counts and level and is_noticed(level) else a


def _minified(truth: Truth, tile: Tile) -> dict[str, np.ndarray]:
    """For each texture with a size, the fragments at which some axis makes a sampler read a smaller level."""
    found: dict[str, np.ndarray] = {}
    for index, c in enumerate(truth.case.components):
        if c.texture_size:
            steep = truth.field(index).slope(*tile.fragments[:3]) > FULL_SIZE / c.texture_size
            found[c.attribute] = found.get(c.attribute, False) | steep
    return found
