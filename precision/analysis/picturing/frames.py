"""A frame's screen as a picture."""

from dataclasses import replace

import numpy as np

from precision.analysis.picturing.shot import LARGEST, MARKS, WHITE, Crop, Shot, Side, pins_of
from precision.measuring import NONFINITE
from precision.verdict import PICTURE_FLOOR, FrameInquiry, Summary


def frame_shot(inquiry: FrameInquiry, summary: Summary) -> Shot:
    """With any noise in it. The error map is the verdict's, which silences noise unless it collapses."""
    screen, everywhere = inquiry.screen, np.ones(inquiry.screen.size.shape, bool)
    true = inquiry.renderer.true.picture if inquiry.noise.rewrites else screen.true

    def side(picture: np.ndarray, writer: np.ndarray | None) -> Side:
        return Side(
            WHITE * np.moveaxis(picture, -1, 0), everywhere, -1 * everywhere if writer is None else writer
        )

    sides = side(inquiry.drawn, screen.writer), side(true, screen.true_writer)
    error, times = sides[0].values - sides[1].values, screen.size / PICTURE_FLOOR
    times = np.where(screen.wrong, times, times.clip(0, 1 / 2))
    if "collapsed" in summary.shows:
        times = np.nan_to_num(abs(error).max(axis=0)) / (WHITE * PICTURE_FLOOR)
    marks = np.zeros(times.shape, np.int8)
    marks[screen.holes & ("holes" in summary.shows)] = MARKS.index("holes")
    marks[screen.status == NONFINITE] = MARKS.index("nonfinite")
    spots = {s.reason: s.spot for s in summary.symptoms[:1] if s.spot and s.weight == "shows"}
    shot = Shot(
        "screen",
        [a.name for a in summary.attributes],
        "screen",
        Crop(0, 0, *inquiry.renderer.frame.viewport),
        *sides,
        error,
        times,
        marks,
        replace(summary.attributes[0], shows=summary.shows, spots=spots),
        screen.names,
        pins_of(summary),
    )
    return shot.cut_down(LARGEST)
