"""What `worst` found, filmed from near as the camera moves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from precision.analysis.picturing.cases import shots_in
from precision.analysis.picturing.shot import Crop, Shot, close_up_size
from precision.analysis.searching.swim import SurfacePoints, Swim
from precision.analysis.searching.worst import Worst
from precision.measuring import Measurement
from precision.verdict import AttributeSummary, Effort, Spot, assess

MOST_STEPS = 16  # to each side of the one that matters
FAULT_SIZE = 96, 60  # pixels, of the film of any fault but a slide or a swim


class Still(NamedTuple):
    step: int
    shot: Shot
    point: tuple[float, float]  # where the point that is followed appears


class Film(NamedTuple):
    stills: list[Still]
    key: Still  # that in which the fault is worst
    swim: Swim | None = None  # if that is what is filmed


def films(found: Worst, worst_frame: Shot) -> list[Film]:
    """First the fault in the headline, and then the swim if that is another and shows."""
    lead = found.summary.lead
    swims = [s for s in found.swim if s.shows] if lead else found.swim[:1]
    swims = [s for s in swims if not s.nonfinite]  # their worst step is not where the NaN is
    own = [s for s in swims if lead and lead.reason == "slide" and s.name == found.summary.name_of(lead)]
    if own:
        return _of_swim(found, own[0])
    fault = _of_fault(found, lead.spot, worst_frame.found) if lead and lead.spot and worst_frame.found else []
    return fault + (_of_swim(found, swims[0]) if swims else [])


def _of_swim(found: Worst, swim: Swim) -> list[Film]:
    frames, spot = list(found.motion.frames()), Spot(swim.worst_px, swim.triangle, swim.x, swim.y)
    attribute = next(a for a in found.summary.attributes if a.name == swim.name)
    size = close_up_size(swim.worst_px)
    filmed = _following(found, frames, _track(frames, 0, spot), swim.frame, size, attribute)
    return [each._replace(swim=swim) for each in filmed]


def _of_fault(found: Worst, spot: Spot, attribute: AttributeSummary) -> list[Film]:
    """From the case as given to the worst frame; or, if that is the worst, away from it."""
    near, config, steps = found.motion.near, found.motion.config, found.motion.steps
    end, key = (found.place, steps) if found.place.any() else (found.motion.end, 0)
    frames = [Measurement(near.at(end * step // steps), config) for step in range(steps + 1)]
    size = close_up_size(spot.worst) if spot is attribute.spots.get("slide") else FAULT_SIZE
    return _following(found, frames, _track(frames, key, spot), key, size, attribute)


def _track(frames: list[Measurement], first: int, spot: Spot) -> np.ndarray:
    """Where each frame has the point that frame `first` has at `spot`. A hole is on no surface, and stays."""
    if spot.triangle < 0:
        return np.tile([spot.x + 0.5, spot.y + 0.5], (len(frames), 1))
    point = SurfacePoints(frames[first].truth, np.array([[spot.triangle, spot.x, spot.y]]))
    return np.array([np.ravel(point.window(frame.truth)) for frame in frames])


def _following(
    found: Worst,
    frames: list[Measurement],
    track: np.ndarray,
    key: int,
    size: tuple[int, int],
    attribute: AttributeSummary,
) -> list[Film]:
    """None, if the point is out of sight. The window keeps to it along each axis that has room to move."""
    if np.isnan(track[key, 0]):
        return []
    viewport, pixels = found.case.viewport, np.nan_to_num(track).astype(int)
    at_key = Crop.around(pixels[key], (size[0] + 1, size[1] + 1), viewport)
    index = next(i for i, a in enumerate(found.summary.attributes) if a is attribute)

    def still(step: int) -> Still:
        left, top = at_key[:2] + (pixels[step] - pixels[key]) * np.less(at_key[2:], viewport)
        window = at_key._replace(left=int(left), top=int(top))
        seen = assess(frames[step], window.pixels(viewport), found.summary.threshold_px, Effort.SCREEN)
        (shot,) = shots_in(window, frames[step], seen, {attribute.purpose.attribute: index})
        return Still(step, replace(shot, found=attribute), tuple(track[step].tolist()))

    in_sight = np.flatnonzero(~np.isnan(track[:, 0])).tolist()
    stills = {step: still(step) for step in in_sight if abs(step - key) <= MOST_STEPS}
    return [Film(list(stills.values()), stills[key])]
