"""`pr.worst`: try many frames near a case, and keep the one whose error shows most."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import nlargest
from typing import Any

import numpy as np

from precision.analysis.sample import MAX_TRIANGLES, sample_of, worst_pixels
from precision.analysis.searching.neighbourhood import STEPS, Neighbourhood
from precision.analysis.searching.swim import Swim, swim
from precision.errors import InputError
from precision.measuring import CaseLike, Config, Measurement, Pixels, as_case, checked
from precision.numbers.literal import floats
from precision.progress import counted
from precision.scene.case import Case
from precision.scene.keys import place, whole_number
from precision.scene.remesh import from_eye
from precision.truth import scatter
from precision.verdict import (
    NOTHING,
    SHOWS,
    VISIBLE_SLIDE_PX,
    Effort,
    Summary,
    assess,
    gravest,
)

SAMPLE = 1024  # pixels a trial, and surface points for swim
FINALISTS = 3  # the worst so many trials are measured on every pixel
MAX_TRIALS, MAX_FRAMES = 100_000, 1000


@dataclass(frozen=True)
class Motion:
    """Equal steps from a case to the place `end` in its neighbourhood."""

    near: Neighbourhood
    config: Config
    end: np.ndarray
    steps: int

    def frames(self, triangles: Any = slice(None)) -> Iterator[Measurement]:
        """With one sample in a pixel, since swim follows points of a surface wherever they fall."""
        for step in range(self.steps + 1):
            case = self.near.at(self.end * step // self.steps, triangles)
            yield Measurement(replace(case, samples=1), self.config)


@dataclass(frozen=True)
class Worst:
    """The worst case found. Its slide is a maximum over the trials, not a bound."""

    verdict: str  # "shows" if the worst case or the swim does, or else "clean"
    ranges: dict[str, list[float]]  # the neighbourhood, each reaching both ways
    trials: int
    seed: int
    triangles_searched: int
    nonfinite_trials: int
    given: Summary  # of the case as given
    summary: Summary  # of the worst case, as `pr.measure` finds it
    offsets: dict[str, Any]  # from the one to the other
    frames: int
    swim: list[Swim]  # the worst first
    case: Case = field(repr=False)
    place: np.ndarray = field(repr=False, compare=False)  # of that case, in the motion's neighbourhood
    motion: Motion = field(repr=False)  # that swim was measured on

    @property
    def slide_px(self) -> float:
        return self.summary.worst_slide_px


def worst(
    case: CaseLike,
    number: Any = None,
    method: Any = None,
    *,
    move: Any = None,
    turn: Any = None,
    shift: Any = None,
    vertex: Any = None,
    trials: int = 200,
    seed: int = 0,
    frames: int = 16,
    pixels: Pixels | None = None,
    threshold_px: float = VISIBLE_SLIDE_PX,
    **options: Any,
) -> Worst:
    """Try random frames near a case for the error that shows most, and measure how much the error swims.

    Parameters
    ----------
    case, number, method, pixels, options : as for `pr.measure`.
    move, turn, shift, vertex : how far, either way, the camera moves (world units) and turns (degrees), the
        picture shifts (pixels) and each vertex moves. Each is one number, or one for each axis.
    trials, seed : how many cases are tried, and which.
    frames : the number of steps of the motion that swim is measured on.
    threshold_px : the slide, or the swim, from which an error shows.

    Example
    -------
    ``pr.worst("examples/floor.toml", move=[5, 0, 5], trials=100).slide_px``
    """
    config = Config.of(number=number, method=method, **options)
    case = config.fitting(as_case(case))
    with place("trials"):
        trials = whole_number(trials, MAX_TRIALS)
    with place("frames"):
        frames = whole_number(frames, MAX_FRAMES)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed: must be a whole number from 0 up, not {seed!r}")
    chosen = None if pixels is None else np.stack(checked(pixels, case), axis=1)
    Neighbourhood(case, np.arange(1), move, turn, shift, vertex)  # refuse a bad range before any work

    start, rng = Measurement(case, config), np.random.default_rng(seed)
    given = assess(start, chosen, threshold_px)
    if given.verdict == NOTHING:
        raise InputError("there is no error to search for: nothing is drawn")
    sample = sample_of(start.truth, given, SAMPLE, rng)
    triangles, hot = _with_nearest(case, sample.triangles), worst_pixels(given, case.viewport)
    near = Neighbourhood(case, triangles, move, turn, shift, vertex)

    def screened(spot: np.ndarray) -> Summary:
        moved = Measurement(near.at(spot, triangles), config)
        some = np.concatenate([hot, scatter(moved.truth, SAMPLE, rng)[:, 1:]]) if chosen is None else chosen
        return assess(moved, some, threshold_px, Effort.SCREEN)

    def verified(spot: np.ndarray) -> Summary:
        return assess(Measurement(near.at(spot), config), chosen, threshold_px)

    def is_fair(summary: Summary) -> bool:
        """Some shift puts any sprite's centres on texel edges. That counts only if shifts were asked for."""
        return not (near.is_default and "shift" in near.ranges and "texels" in _new(summary, given))

    def rank(tried: tuple[Summary, np.ndarray]) -> tuple[Any, ...]:
        return is_fair(tried[0]), _gravity(tried[0], given)

    leaders: list[tuple[Summary, np.ndarray]] = []
    nonfinite_trials = 0
    for _ in counted(range(trials), "trials", trials):
        summary = screened(spot := rng.integers(-STEPS, STEPS + 1, near.size))
        leaders = nlargest(FINALISTS, [(summary, spot), *leaders], key=rank)
        nonfinite_trials += _has_new_nan(summary, given)
    finalists = [(given, np.zeros(near.size, int)), *((verified(spot), spot) for _, spot in leaders)]
    summary, spot = max(finalists, key=lambda f: (is_fair(f[0]), f[0].verdict == SHOWS, rank(f)))

    motion = Motion(near, config, _near_corner(near.size, rng), frames)
    followed = _seen_at(start, sample.pixels if chosen is None else chosen, triangles)
    swims = swim(motion.frames(triangles), followed, triangles, threshold_px)
    verdicts = {*(each.verdict for each, _ in finalists if is_fair(each)), *(SHOWS for s in swims if s.shows)}
    return Worst(
        verdict=gravest(verdicts - {NOTHING}),
        ranges={name: floats(sizes).tolist() for name, sizes in near.ranges.items()},
        trials=trials,
        seed=int(seed),
        triangles_searched=len(triangles),
        nonfinite_trials=nonfinite_trials,
        given=given,
        summary=summary,
        offsets={name: floats(offset).tolist() for name, offset in near.offsets(spot).items()},
        frames=frames,
        swim=sorted(swims, key=lambda s: (s.shows, s.reaches_floor, s.worst_px), reverse=True),
        case=near.at(spot),
        place=spot,
        motion=motion,
    )


def _gravity(summary: Summary, given: Summary) -> tuple[bool, int, int, float, float, float]:
    """A new NaN is worst, then what shows at any size, the largest fight and stray, and the slide."""
    return (
        _has_new_nan(summary, given),
        len(_new(summary, given) - {"slide", "constant", "edges"}),
        max(a.faults.get("depth", 0) for a in summary.attributes),
        max((s.worst / a.floor for a in summary.attributes if (s := a.spots.get("overshoot"))), default=0),
        max((a.excess.worst for a in summary.attributes if a.excess), default=0),
        summary.worst_slide_px,
    )


def _new(summary: Summary, given: Summary) -> set[str]:
    return set(summary.shows) - set(given.shows)


def _has_new_nan(summary: Summary, given: Summary) -> bool:
    broken = {a.name for a in given.attributes if a.statuses["nonfinite"]}
    return any(a.statuses["nonfinite"] and a.name not in broken for a in summary.attributes)


def _with_nearest(case: Case, triangles: np.ndarray) -> np.ndarray:
    """Those, and up to the limit the others that are nearest to the eye, which motion may bring into view."""
    nearest = np.argsort(abs(from_eye(case)).max(axis=2).min(axis=1), kind="stable")[:MAX_TRIANGLES]
    return np.sort(list(dict.fromkeys([*triangles, *nearest]))[:MAX_TRIANGLES])


def _near_corner(size: int, rng: np.random.Generator) -> np.ndarray:
    """A place near a corner of the box, not on it: exactly representable steps would hide rounding error."""
    return rng.choice([-1, 1], size) * rng.integers(STEPS * 9 // 10, STEPS, size)


def _seen_at(measurement: Measurement, pixels: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Rows of triangle, x and y, where one of `triangles` is seen at a pixel. They number it among those."""
    seen = [np.stack(tile.fragments.at, axis=1)[tile.fragments.visible] for tile in measurement.tiles(pixels)]
    spots = np.concatenate(seen).astype(np.int64)
    spots = spots[np.isin(spots[:, 0], triangles)]
    return np.column_stack([np.searchsorted(triangles, spots[:, 0]), spots[:, 1:]])
