"""What looks guilty in a case itself, when rounding is innocent."""

from dataclasses import dataclass, replace

import numpy as np

from precision.measuring import Config, load_triangles, truth_of
from precision.numbers.literal import floats, fractions
from precision.scene.case import Case
from precision.truth import Truth, covered_pixels
from precision.verdict.check import Check, Findings
from precision.verdict.policy import ALIKE_W, BENT_Z, CUT_AWAY, LONE_W, ROUNDED_AREA
from precision.verdict.symptom import Symptom, numbered

MOST = 64  # triangles of one kind that are drawn to count their pixels


@dataclass(frozen=True)
class Suspect:
    """Something in the case itself that looks like a mistake."""

    kind: str  # "area", "lone w" or "z"
    triangles: list[int]
    pixels: int = 0  # "area": how many they cover once they are rounded to `type`
    type: str = ""
    w: tuple[float, ...] = ()  # "lone w": those of the first triangle
    cut_share: float = 0.0  # "z": of their pixels, those that the depth planes cut away

    @property
    def text(self) -> str:
        where = numbered(self.triangles)
        if self.kind == "area":
            covers = f"rounded to {self.type} it covers {self.pixels:,} pixels"
            return f"only rounding gives {where} an area: {covers}"
        if self.kind == "lone w":
            others = " and ".join(f"{w:.4g}" for w in self.w if w != 1)
            return f"one w is exactly 1 beside {others} in {where}, as if that vertex was divided by its w"
        cut = f", and the depth planes cut away most of the triangle ({self.cut_share:.0%})"
        return (
            f"z is not linear in w, as a projection would make it, in {where}{cut if self.cut_share else ''}"
        )


class SuspectCheck(Check):
    def conclude(self, findings: Findings) -> None:
        if not self.inquiry.explains:
            return
        case, drawing, empty = self.truth.case, self.inquiry.drawing, findings.of_picture["empty"]
        flat = [*empty.get("degenerate", []), *empty.get("edge-on", [])]
        suspects = rounded_area(case, drawing.config if drawing else Config.of(), flat)
        suspects += [] if findings.shows else odd_positions(case)
        findings.of_picture["suspects"] = suspects
        findings.symptoms += [Symptom(s.kind, s.text, 0, weight="note") for s in suspects]


def rounded_area(case: Case, config: Config, flat: list[int]) -> list[Suspect]:
    """Of the `flat` triangles, which truly have no area, those that storing their vertices gives one."""
    if not flat:
        return []
    part = case.take(flat)
    stored = truth_of(load_triangles(part, config), part)
    first, stop = stored.rows()
    if (pixels := covered_pixels(stored)) < ROUNDED_AREA:
        return []
    return [Suspect("area", np.compress(first < stop, flat).tolist(), pixels, config.storage.name)]


def odd_positions(case: Case) -> list[Suspect]:
    """Clip positions that no projection would give. With a camera, one has made them."""
    if case.camera:
        return []
    z, w = np.moveaxis(floats(case.positions[..., 2:]), -1, 0)
    points = (case.weights == 1).all(axis=1)
    with np.errstate(all="ignore"):
        return [*_lone_w(w, points), *_bent_z(case, z, w, points)]


def _lone_w(w: np.ndarray, points: np.ndarray) -> list[Suspect]:
    """A vertex whose w was set to 1, as after a divide by hand, beside two that are alike."""
    one = w == 1
    others = np.where(one, np.nan, abs(w))
    least, most = np.fmin.reduce(others, axis=1), np.fmax.reduce(others, axis=1)
    apart = ((least >= LONE_W) | (most <= 1 / LONE_W)) & (most <= ALIKE_W * least)
    found = np.flatnonzero(points & (one.sum(axis=1) == 1) & apart)
    return [Suspect("lone w", found.tolist(), w=tuple(w[found[0]].tolist()))] if len(found) else []


def _bent_z(case: Case, z: np.ndarray, w: np.ndarray, points: np.ndarray) -> list[Suspect]:
    """A projection makes z = slope·w + shift. Any other z, such as a logarithm, is clipped wrongly."""
    order = np.argsort(w, axis=1)
    (z0, z1, z2), (w0, w1, w2) = (np.take_along_axis(v, order, axis=1).T for v in (z, w))
    slope, deep = (z2 - z0) / (w2 - w0), points & (w2 - w0 > BENT_Z * abs(w).max(axis=1))
    bent = deep & (abs(z1 - z0 - slope * (w1 - w0)) > BENT_Z * (w2 - w0))
    # Two vertices at one w put any z on a line, but then not on a line that a projection has.
    found = np.flatnonzero(bent | (deep & (case.far_depth() is None)))
    if not len(found):
        return []
    part = case.take(found[:MOST])
    uncut = fractions(part.positions)
    uncut[..., 2] = uncut[..., 3] / 2
    whole = covered_pixels(Truth(replace(part, positions=uncut)))
    cut = 1 - covered_pixels(Truth(part)) / whole if whole else 0.0
    if cut > CUT_AWAY:
        return [Suspect("z", found.tolist(), cut_share=cut)]
    return [Suspect("z", np.flatnonzero(bent).tolist())] if bent.any() else []
