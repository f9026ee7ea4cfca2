"""What an unknown rasterizer does, from its pictures alone.

The stages are settled in turn: the device draws a probe, and our pipeline draws it under every candidate for
the settings that this probe brings into play. The tie rule, flushing and the guard band are read directly.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations, product
from typing import Any

import numpy as np

from precision.devices import probes
from precision.devices.drawing import Drawing, Match, keys, match, places, predict
from precision.devices.families import sample_case
from precision.measuring.config import Config
from precision.measuring.truth import Truth
from precision.pipeline.profiles import PROFILES, Options
from precision.pipeline.settings import CHOICES
from precision.scene.case import Case

Draw = Callable[[Case], Drawing]

MAX_REACH = 2**16  # the widest guard band that is looked for, in half viewports
SPLITS = ("fan", "fan1", "fan2", "fan3", "fan4", "strip")
FUSING = ("float32", "float32:fma")
# These two are what `Device` does around any driver.
GIVEN: Options = {"fuse_transform": False, "weight_as": "varying"}


@dataclass(frozen=True)
class Identity:
    options: Options  # the profile that fits best
    evidence: dict[
        str, float
    ]  # for each fitted option, the share of its probe's pixels that came out identical
    owned_edges: list[str]  # which of "left", "right", "low" and "high" draw a centre exactly on them
    guard_band: float | None  # None if nothing was clipped at the sides
    flushes: bool
    match: Match  # of `options`, on triangles that took no part in the fit
    named: dict[str, Match]  # of each named profile on those triangles, the closest first


def every(**choices: Any) -> Iterator[Options]:
    """Each combination. With `...` for its values, a setting takes all that it can."""
    values = [CHOICES[name] if given is ... else given for name, given in choices.items()]
    return (dict(zip(choices, combination, strict=True)) for combination in product(*values))


class Fit:
    """The options settled so far."""

    def __init__(self, draw: Draw) -> None:
        self.draw, self.options = draw, dict(GIVEN)
        self.evidence: dict[str, float] = {}

    def settle(self, case: Case, *candidates: Iterable[Options]) -> None:
        """Take the first candidate that is exact, or else the nearest."""
        drawn, truth, tried = self.draw(case), Truth(case), []
        for candidate in (each for group in candidates for each in group):
            found = match(drawn, predict(case, Config.of(**self.options | candidate), truth))
            tried.append((found, candidate))
            if found.rate == 1:
                break
        found, best = min(tried, key=lambda pair: pair[0].wrong_bits)
        self.options |= best
        self.evidence |= dict.fromkeys(best, found.rate)


def identify(draw: Draw) -> Identity:
    fit, guard_band, flushes = Fit(draw), find_guard_band(draw), not draw(probes.subnormal()).values.any()
    fit_coverage(fit)
    fit_interpolation(fit)
    fit_clipper(fit)
    if guard_band is not None:
        fit.options["guard_band"] = guard_band
        fit_plane_order(fit)
    fit.options["number"] += ":ftz" * flushes  # only now, since flushing is slow to emulate
    fit_rare_choices(fit)
    if guard_band is not None and fit.evidence["planes"] < 1:  # a rare choice may have been in the way
        fit_plane_order(fit)

    case = sample_case(40, seed=2)
    drawn, truth = draw(case), Truth(case)
    named = {name: match(drawn, predict(case, Config.of(name), truth)) for name in PROFILES}
    named = dict(sorted(named.items(), key=lambda item: (-item[1].rate, item[1].wrong_bits)))
    fitted = match(drawn, predict(case, Config.of(**fit.options), truth))
    return Identity(fit.options, fit.evidence, owned_edges(draw), guard_band, flushes, fitted, named)


def fit_coverage(fit: Fit) -> None:
    case, grids = probes.snapping(), range(1, probes.MAX_BITS + 1)
    fit.settle(case, every(coverage=...))  # most of its edges stay on their centres on any likely grid
    fit.settle(case, every(subpixel_bits=[None]), every(subpixel_bits=grids, snap_rounding=("even", "floor")))
    if bits := fit.options["subpixel_bits"]:
        near = [each for each in (bits, bits - 1, bits + 1) if each in grids]
        fit.settle(case, every(subpixel_bits=near, snap_origin=..., snap_rounding=..., coverage=...))
        fit.settle(probes.off_grid(), every(setup_from=...))


def fit_interpolation(fit: Fit) -> None:
    fit.settle(
        probes.in_order(),
        every(method=("barycentric", "difference"), number=FUSING),
        every(method=["plane"], stepping=..., anchor=..., gradients=..., number=FUSING),
        every(method=["incremental"], anchor=..., gradients=..., number=FUSING),
    )
    fit.settle(probes.any_order(), every(vertex_order=...))
    if fit.options["subpixel_bits"]:  # again, now that the values can be exact
        fit.settle(probes.off_grid(), every(setup_from=...))
    fit.settle(probes.in_perspective(), every(vertex_divide=..., pixel_divide=...))
    fit.settle(probes.in_perspective(y_axis="up"), every(window_y=...))


def fit_clipper(fit: Fit) -> None:
    three, four, five = (-2, -2, 0), (-2, 0, 0), (-2, 0, 2)  # depths that leave so many vertices
    fit.settle(probes.depth_cut(three), every(mix=..., mix_from=..., hub=..., fuse_cut_vertices=...))
    fit.settle(probes.depth_cut(three, qualifier="noperspective"), every(noperspective_mix=...))
    depth_orders = [("near", "far"), ("far", "near")]
    fit.settle(probes.depth_cut(four, five), every(planes=depth_orders, split=SPLITS, hub=...))
    fit.settle(probes.depth_cut(four, five, qualifier="flat"), every(flat_from=..., hub=...))


def fit_plane_order(fit: Fit) -> None:
    near_and_far = tuple(plane for plane in fit.options["planes"] if plane in ("near", "far"))
    orders = [
        sum(pairs, ())
        for across, along in product(permutations(("left", "right")), permutations(("bottom", "top")))
        for pairs in permutations((near_and_far, across, along))
    ]
    hubs = sorted(CHOICES["hub"], key=lambda hub: hub != fit.options["hub"])
    fit.settle(probes.every_plane(fit.options["guard_band"]), every(hub=hubs, planes=orders))


def fit_rare_choices(fit: Fit) -> None:
    """On all but a few triangles, snapping hides how a vertex was projected, and sorting hides the hub."""
    clipper = {"planes_visited": ..., "hub": ..., "fuse_cut_vertices": ...}
    fit.settle(probes.grazing(), [{}], every(**clipper))
    projections = every(snap_origin=..., window_y=..., vertex_divide=..., **clipper)
    fit.settle(sample_case(40, seed=1, size=probes.OBLONG), [{}], projections)


def owned_edges(draw: Draw) -> list[str]:
    case = probes.edge_ties()
    on_edge = keys(case, np.arange(4), np.full(4, 8), np.full(4, 8))
    return np.array(["left", "right", "low", "high"])[np.isin(on_edge, draw(case).key)].tolist()


def find_guard_band(draw: Draw) -> float | None:
    """The farthest x/w that is not clipped, as the shortest number that the probe cannot tell from it."""
    reaches = np.ldexp(1 + 2.0**-10, np.arange(-1, MAX_REACH.bit_length()))
    clipped = _clipped(draw, reaches)
    if not clipped.any():
        return None
    for _ in range(3):
        first = max(1, int(clipped.argmax()))
        low, high = reaches[first - 1 : first + 1]
        reaches = np.linspace(low, high, 17, dtype=np.float32).astype(np.float64)
        clipped = np.append(_clipped(draw, reaches[:-1]), True)
    # A cut very near the vertex can leave every bit as it was, so the truth may lie a little lower.
    high = float(reaches[clipped.argmax()])
    binary = [high // 2.0**power * 2.0**power for power in range(16, -14, -1)]
    decimal = [float(f"{high:.{digits}g}") for digits in range(1, 5)]
    guard_band = min(
        (g for g in binary + decimal if high * (1 - 2**-10) <= g <= high), key=lambda g: len(repr(g))
    )
    return max(1, int(guard_band) if guard_band.is_integer() else guard_band)


def _clipped(draw: Draw, reaches: np.ndarray) -> np.ndarray:
    case = probes.reaching(reaches, 1)
    drawings = draw(case), draw(probes.reaching(reaches, 2**20))
    parts = [places(case, drawing.key)[0] // probes.TRIALS for drawing in drawings]
    pairs = (
        [d.take(part == i) for d, part in zip(drawings, parts, strict=True)] for i in range(len(reaches))
    )
    return np.array([match(*pair).rate < 1 for pair in pairs])
