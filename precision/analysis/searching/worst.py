"""`pr.worst`: search the neighbourhood of a case for the largest slide."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.sample import MAX_TRIANGLES, HotSpots, sample_of, scatter
from precision.analysis.searching.neighbourhood import STEPS, Neighbourhood
from precision.analysis.searching.swim import Swim, swim
from precision.errors import InputError
from precision.measuring.config import Config
from precision.measuring.measurement import CaseLike, Measurement, Pixels, as_case, checked
from precision.measuring.summary import Summary, summarize
from precision.measuring.truth import Truth
from precision.numbers.literal import floats
from precision.scene.case import Case
from precision.scene.remesh import from_eye
from precision.scene.values import choice, place, whole_number

STRATEGIES = ("search", "random")
SAMPLE = 1024  # pixels a trial, and surface points for swim
FINALISTS = 3  # the best so many trials are measured on every pixel
MAX_TRIALS, MAX_FRAMES = 100_000, 1000


@dataclass(frozen=True)
class Worst:
    """The worst case found. Its slide is a maximum over the trials, not a bound."""

    ranges: dict[str, list[float]]  # the neighbourhood, each reaching both ways
    strategy: str
    trials: int
    seed: int
    triangles_searched: int
    nonfinite_trials: int
    given: Summary  # of the case as given
    summary: Summary  # of the worst case, as `pr.measure` finds it
    offsets: dict[str, Any]  # from the one to the other
    frames: int
    swim: list[Swim]
    case: Case = field(repr=False)

    @property
    def slide_px(self) -> float:
        return self.summary.worst_slide_px

    def exceeds(self, limit_px: float) -> bool:
        """Whether the worst slide is above the limit, as a NaN in any frame is."""
        return self.summary.exceeds(limit_px) or any(s.nonfinite for s in self.swim)


class _Trial(NamedTuple):
    score: tuple[int, float]
    place: np.ndarray
    hot: np.ndarray  # the pixels where it was worst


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
    strategy: str = "search",
    pixels: Pixels | None = None,
    **options: Any,
) -> Worst:
    """Search near a case for the largest slide, and measure how much the error swims there.

    Parameters
    ----------
    case, number, method, pixels, options : as for `pr.measure`.
    move, turn, shift, vertex : how far, either way, the camera moves (world units) and turns (degrees), the
        picture shifts (pixels) and each vertex moves. Each is one number, or one for each axis.
    trials, seed : how many cases are tried, and which.
    frames : the number of steps of the motion that swim is measured on.
    strategy : "search" climbs from the best trials so far; "random" samples uniformly.

    Example
    -------
    ``pr.worst("examples/floor.toml", move=[5, 0, 5], trials=100).slide_px``
    """
    config, case = Config.of(number=number, method=method, **options), as_case(case)
    strategy = choice("strategy", strategy, STRATEGIES)
    with place("trials"):
        trials = whole_number(trials, MAX_TRIALS)
    with place("frames"):
        frames = whole_number(frames, MAX_FRAMES)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed: must be a whole number from 0 up, not {seed!r}")
    chosen = None if pixels is None else np.stack(checked(pixels, case), axis=1)
    Neighbourhood(case, np.arange(1), move, turn, shift, vertex)  # refuse a bad range before any work

    truth, rng = Truth(case), np.random.default_rng(seed)
    given, hot = _measured(truth, config, chosen)
    if not any(a.slide_px or a.statuses["nonfinite"] for a in given.attributes):
        drawn = any(a.pixels for a in given.attributes)
        why = "every attribute is constant; `precision advise` judges those" if drawn else "nothing is drawn"
        raise InputError(f"there is no slide to search for: {why}")
    triangles = _with_nearest(case, sample_of(truth, hot, SAMPLE, rng).triangles)
    near = Neighbourhood(case, triangles, move, turn, shift, vertex)
    origin, end = np.zeros(near.size, np.int64), _corner(near.size, rng)
    broken = {a.name for a in given.attributes if a.statuses["nonfinite"]}

    def score(summary: Summary) -> tuple[int, float]:
        """A NaN in an attribute that had none is worse than any slide."""
        return any(
            a.statuses["nonfinite"] and a.name not in broken for a in summary.attributes
        ), summary.worst_slide_px

    tried: list[_Trial] = []
    for spot, inherited in _proposals(strategy, tried, trials, near.size, hot[:, 1:], rng):
        moved = Truth(near.at(spot, triangles))
        sample = np.concatenate([inherited, scatter(moved, SAMPLE, rng)[:, 1:]]) if chosen is None else chosen
        summary, spots = _measured(moved, config, sample)
        tried.append(_Trial(score(summary), spot, spots[:, 1:]))
        tried.sort(key=lambda trial: trial.score, reverse=True)

    finalists = ((_measured(Truth(near.at(t.place)), config, chosen)[0], t.place) for t in tried[:FINALISTS])
    summary, spot = max([(given, origin), *finalists], key=lambda pair: score(pair[0]))

    path = (near.at(end * step // frames, triangles) for step in range(frames + 1))
    followed = _followed(Measurement(case.take(triangles), config), chosen, hot[:, 1:], rng)
    return Worst(
        ranges={name: floats(sizes).tolist() for name, sizes in near.ranges.items()},
        strategy=strategy,
        trials=trials,
        seed=int(seed),
        triangles_searched=len(triangles),
        nonfinite_trials=sum(trial.score[0] for trial in tried),
        given=given,
        summary=summary,
        offsets={name: floats(offset).tolist() for name, offset in near.offsets(spot).items()},
        frames=frames,
        swim=swim(path, config, followed, triangles),
        case=near.at(spot),
    )


def _measured(truth: Truth, config: Config, pixels: np.ndarray | None) -> tuple[Summary, np.ndarray]:
    hot, tiles = HotSpots(truth.case), Measurement(truth.case, config, truth).tiles(pixels)
    return summarize(truth, hot.watch(tiles), whole_frame=pixels is None), hot.spots()


def _with_nearest(case: Case, triangles: np.ndarray) -> np.ndarray:
    """Those, and up to the limit the others that are nearest to the eye, which motion may bring into view."""
    nearest = np.argsort(abs(from_eye(case)).max(axis=2).min(axis=1), kind="stable")[:MAX_TRIANGLES]
    return np.sort(list(dict.fromkeys([*triangles, *nearest]))[:MAX_TRIANGLES])


def _proposals(
    strategy: str, tried: list[_Trial], trials: int, size: int, hot: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each place to try, with pixels to be sure to look at. The caller keeps `tried` in order, worst first.

    The error is noise under a smooth envelope. Long steps climb the envelope; a step in a few coordinates, or
    a short one, keeps most of the parent's roundings and draws the others afresh. Uniform trials go on
    throughout, since a sliver from the clipper is a spike that no slope leads to.
    """
    for n in range(trials):
        if strategy == "random" or n < trials // 4 or n % 4 == 0:
            yield rng.integers(-STEPS, STEPS + 1, size), hot
            continue
        parent = tried[min(rng.integers(min(n, 4), size=2))]
        changed = rng.random(size) < rng.random() / 2
        changed[rng.integers(size)] = True
        reach = 2 * STEPS >> (rng.integers(3) if rng.random() < 0.5 else rng.integers(3, 14))
        step = changed * rng.integers(-reach, reach + 1, size)
        yield np.clip(parent.place + step, -STEPS, STEPS), parent.hot


def _corner(size: int, rng: np.random.Generator) -> np.ndarray:
    """A place near a corner of the box. The corner itself would give steps too round to round."""
    return rng.choice([-1, 1], size) * rng.integers(STEPS * 9 // 10, STEPS, size)


def _followed(
    measurement: Measurement, chosen: np.ndarray | None, hot: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Rows of triangle, x and y for swim: at the chosen pixels, or else the hot ones and a sample."""
    x, y = (hot if chosen is None else chosen).T
    found = [np.stack(p[:3], axis=1)[p.covered] for p in measurement.scanner.pixels(x, y, 2**16)]
    extra = scatter(measurement.truth, SAMPLE, rng) if chosen is None else np.empty((0, 3))
    return np.unique(np.concatenate([*found, extra]).astype(np.int64), axis=0)
