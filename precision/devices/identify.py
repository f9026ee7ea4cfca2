"""What an unknown rasterizer does, from its pictures alone.

The stages are settled in turn: the device draws a probe, and our pipeline draws it under every candidate for
the settings that this probe brings into play. The tie rule, flushing and the guard band are read directly.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Any

import numpy as np

from precision.devices import probes
from precision.devices.drawing import DevicePixels, PixelMatch, keys, match, predict
from precision.measuring import Config
from precision.pipeline.profiles import PROFILES, Options
from precision.pipeline.settings import CHOICES
from precision.scene.case import Case
from precision.truth import Truth

Draw = Callable[[Case], DevicePixels]

SPLITS = ("fan", "fan1", "fan2", "fan3", "fan4", "strip")
FUSING = ("float32", "float32:fma")
# These hold for any device: what `Submission` does around it, and none of our own refinements.
GIVEN: Options = {"fuse_transform": False, "weight_as": "varying", "slivers": "plain"}
UNPROBED = ("depth_rules", "sample_w")  # no probe has a depth buffer, or more than one sample


@dataclass(frozen=True)
class Identity:
    options: Options  # the profile that fits best
    evidence: dict[str, float]  # for each fitted option, the share of its probe that came out identical
    owned_edges: list[str]  # which of "left", "right", "low" and "high" draw a centre exactly on them
    guard_band: float | None  # None if nothing was clipped at the sides
    flushes: bool
    match: PixelMatch  # of `options`, on triangles that took no part in the fit
    named: dict[str, PixelMatch]  # of each named profile on those triangles, the closest first


def every(**choices: Any) -> Iterator[Options]:
    """Each combination. With `...` for its values, a setting takes all that it can."""
    values = [CHOICES[name] if given is ... else given for name, given in choices.items()]
    return (dict(zip(choices, combination, strict=True)) for combination in product(*values))


class Fit:
    """The options settled so far."""

    def __init__(self, draw: Draw, noperspective: bool) -> None:
        self.draw, self.noperspective, self.options = draw, noperspective, dict(GIVEN)
        self.evidence: dict[str, float] = {}

    def matcher(self, case: Case) -> Callable[[Options], PixelMatch]:
        """How well any options predict the device's drawing of a case."""
        own = [
            i for i, c in enumerate(case.components) if self.noperspective or c.qualifier != "noperspective"
        ]
        drawn, case = self.draw(case), replace(case, components=tuple(case.components[i] for i in own))
        drawn, truth = drawn._replace(values=drawn.values[:, own]), Truth(case)
        return lambda options: match(drawn, predict(case, Config.of(**options), truth))

    def settle(self, case: Case, *candidates: Iterable[Options], or_nearest: bool = True) -> None:
        """Take the first candidate that is exact, or else the nearest."""
        matches, tried = self.matcher(case), []
        for candidate in (each for group in candidates for each in group):
            tried.append((found := matches(self.options | candidate), candidate))
            if found.rate == 1:
                break
        found, best = min(tried, key=lambda pair: pair[0].wrong_bits)
        if found.rate == 1 or or_nearest:
            self.options |= best
            self.evidence |= dict.fromkeys(best, found.rate)


def identify(draw: Draw, noperspective: bool = True) -> Identity:
    """`draw` is asked only for `probes.every_probe`. Without `noperspective`, such values are ignored."""
    fit, flushes = Fit(draw, noperspective), not draw(probes.subnormal()).values.any()
    fit_coverage(fit)
    fit_interpolation(fit)
    if fit.options["method"] == "unsplit":
        fit_outline(fit)
        fit.options["number"] += ":ftz" * flushes
    else:
        fit_clipper(fit)
        fit_guard_band(fit)
        fit_plane_order(fit)
        fit.options["number"] += ":ftz" * flushes  # only now, since flushing is slow to emulate
        fit_rare_choices(fit)
        if fit.evidence["planes"] < 1:  # a rare choice may have been in the way
            fit_plane_order(fit)

    matches = fit.matcher(probes.held_out())
    named = {name: matches({"profile": name}) for name in PROFILES}
    named = dict(sorted(named.items(), key=lambda item: (-item[1].rate, item[1].wrong_bits)))
    closest = next(iter(named))
    if named[closest].rate == 1:  # then it is that rasterizer, whose other habits are known
        fit.options |= {name: value for name, value in PROFILES[closest].items() if name in UNPROBED}
    guard_band, fitted = fit.options.get("guard_band"), matches(fit.options)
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
        every(method=["unsplit"], number=FUSING),
        every(method=["incremental"], anchor=..., gradients=..., number=FUSING),
    )
    fit.settle(probes.any_order(), every(vertex_order=...))
    if fit.options["subpixel_bits"]:  # again, now that the values can be exact
        fit.settle(probes.off_grid(), every(setup_from=...))
    fit.settle(probes.in_perspective(), every(viewport_map=..., vertex_divide=..., pixel_divide=...))
    fit.settle(probes.in_perspective(y_axis="up"), every(window_y=...))


def fit_clipper(fit: Fit) -> None:
    three, four, five = probes.THREE, probes.FOUR, probes.FIVE
    fit.settle(probes.depth_cut(three), every(mix=..., mix_from=..., hub=..., fuse_cut_vertices=...))
    if fit.noperspective:
        fit.settle(probes.depth_cut(three, qualifier="noperspective"), every(noperspective_mix=...))
    depth_orders = [("near", "far"), ("far", "near")]
    fit.settle(probes.depth_cut(four, five), every(planes=depth_orders, split=SPLITS, hub=...))
    fit.settle(probes.depth_cut(four, five, qualifier="flat"), every(flat_from=..., hub=...))


def fit_guard_band(fit: Fit) -> None:
    """The first of the probe's reaches that is clipped, or a nearer one if that alone gives every bit."""
    reaches = probes.REACHES
    first = bisect_left(reaches, True, key=lambda r: match(*map(fit.draw, probes.reaching_pair(r))).rate < 1)
    if first < len(reaches):
        fit.options["guard_band"] = _plain(reach := reaches[first])
        fit.options["planes"] = plane_orders(fit.options["planes"])[0]  # in this probe, only one cuts
        nearer = {float(f"{g:.2g}") for g in np.linspace(reaches[max(first - 1, 0)], reach, 100)}
        bands = map(_plain, [reach, *sorted(nearer)])
        fit.settle(probes.reaching(reach, 1), every(guard_band=bands, hub=...), or_nearest=False)


def _plain(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def plane_orders(near_and_far: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [
        sum(pairs, ())
        for across, along in product(permutations(("left", "right")), permutations(("bottom", "top")))
        for pairs in permutations((near_and_far, across, along))
    ]


def fit_plane_order(fit: Fit) -> None:
    if "guard_band" in fit.options:
        orders = plane_orders(tuple(plane for plane in fit.options["planes"] if plane in ("near", "far")))
        hubs = sorted(CHOICES["hub"], key=lambda hub: hub != fit.options["hub"])
        spread = next(each for each in probes.SPREADS if each >= fit.options["guard_band"])
        fit.settle(probes.every_plane(spread), every(hub=hubs, planes=orders))


def fit_outline(fit: Fit) -> None:
    """Where nothing is split, the clipper shows in coverage alone, and its order only on rare triangles."""
    fit.settle(probes.every_plane(1), every(guard_band=[2**power for power in range(17)]))
    fit.settle(probes.assorted(), every(window_y=...))
    orders = plane_orders(("near", "far")) + plane_orders(("far", "near"))
    for case in (probes.grazing(), probes.assorted()):
        fit.settle(case, [{}], every(planes=orders))


def fit_rare_choices(fit: Fit) -> None:
    """On all but a few triangles, snapping hides how a vertex was projected, and sorting hides the hub."""
    clipper = {"planes_visited": ..., "hub": ..., "fuse_cut_vertices": ...}
    fit.settle(probes.grazing(), [{}], every(**clipper))
    projections = every(viewport_map=..., snap_origin=..., window_y=..., vertex_divide=..., **clipper)
    fit.settle(probes.assorted(), [{}], projections)


def owned_edges(draw: Draw) -> list[str]:
    case = probes.edge_ties()
    on_edge = keys(case, np.arange(4), np.full(4, 8), np.full(4, 8))
    return np.array(["left", "right", "low", "high"])[np.isin(on_edge, draw(case).key)].tolist()
