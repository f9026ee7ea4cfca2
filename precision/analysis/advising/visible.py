"""What the eye could see of a measurement, in the few figures that cures and searches are judged by."""

import math
from dataclasses import dataclass

from precision.measuring.summary import VISIBLE_SHARE, VISIBLE_SLIDE_PX, AttributeSummary, Summary

CEILING = 64  # halvings; what any NaN counts for, and no finite error more


@dataclass(frozen=True)
class Visible:
    """Each figure is that of the attribute for which it is worst, as `precision measure` gives it."""

    shows: list[str]  # as in the summary; empty if nothing shows
    slide_px: float | None  # None where every attribute is constant
    wrong_texel_share: float | None  # ties included; None with no texture size
    broken_constant_share: float | None  # None with no constant
    nonfinite: int
    excess: float  # halvings until nothing shows, added over attributes and symptoms

    @classmethod
    def of(cls, summary: Summary) -> "Visible":
        each = summary.attributes
        return cls(
            list(dict.fromkeys(reason for a in each for reason in a.shows)),
            max((a.slide_px.worst for a in each if a.slide_px), default=None),
            max((_wrong_share(a) for a in each if a.texels), default=None),
            max((a.constant.changed_share for a in each if a.constant), default=None),
            max(a.statuses["nonfinite"] for a in each),
            sum(_excess(a) for a in each if a.shows),
        )


def _wrong_share(a: AttributeSummary) -> float:
    return a.texels.wrong_share + a.texels.wrong_tie_share if a.texels else 0.0


def _excess(a: AttributeSummary) -> float:
    miscovered = sum(a.statuses[status] for status in ("missed", "extra", "double")) / a.pixels
    broken = a.constant.changed_share if a.constant else 0
    over = (
        a.slide_px.worst / VISIBLE_SLIDE_PX if a.slide_px else 0,
        _wrong_share(a) / VISIBLE_SHARE,
        miscovered / VISIBLE_SHARE,
        2 + broken / VISIBLE_SHARE if broken else 0,  # one broken pixel already shows
    )
    nonfinite = a.statuses["nonfinite"] / a.pixels
    return sum(min(math.log2(x), CEILING) for x in over if x > 1) + CEILING * (bool(nonfinite) + nonfinite)
