"""Cures applied to a case and measured: what error they leave, and what else they do to the picture."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from precision.analysis.advising.cure import Cure, Situation
from precision.analysis.advising.remedy import (
    ALTERS,
    CURES,
    GAIN,
    HARMS,
    HELPS,
    LUCK,
    NO_HELP,
    PictureRemedy,
    gains,
)
from precision.analysis.rewriting.variant import diff_of
from precision.analysis.score import Score
from precision.measuring import Config, Measurement, Tile
from precision.scene.case import Case
from precision.truth import Truth
from precision.verdict import SCALES, Effort, assess

HOLE_SHARE = 0.001  # of the pixels: new holes in more are harm, even if the error falls


@dataclass(frozen=True)
class TrialScene:
    """What cures are tried on: all that the user asked about, or a sample of it."""

    case: Case
    options: Mapping[str, Any]  # as for `pr.measure`
    pixels: np.ndarray | None
    threshold_px: float
    scene: Case  # of which `case` may be only some triangles
    is_sample: bool = False


class Trial:
    """Some cures, applied in order and measured. Raises `InputError` if one of them does not fit the case."""

    def __init__(self, subject: TrialScene, cures: tuple[Cure, ...] = ()) -> None:
        self.subject, self.cures = subject, cures
        options = {name: value for cure in cures for name, value in cure.options.items()}
        self.case, self.config = self._with(cures), Config.of(**{**subject.options, **options})
        # No cure can mend a NaN that the vertices hold, and it would outweigh all that one can.
        self.truth = Truth(self.case.finite_part())
        self.covered = np.zeros(self.case.viewport, bool)
        self._values: dict[str, list[np.ndarray]] = {}  # some true values of each component

        measurement = Measurement(self.case, self.config, self.truth)
        effort = Effort.SCREEN if subject.is_sample else Effort.VERDICT if cures else Effort.FULL
        self.summary = assess(measurement, subject.pixels, subject.threshold_px, effort, watch=self._noted)
        self.remaining_error = Score.of(self.summary)

    def _with(self, cures: Iterable[Cure]) -> Case:
        return reduce(lambda case, cure: cure.applied(case), cures, self.subject.case)

    def _noted(self, tiles: Iterable[Tile]) -> Iterator[Tile]:
        for tile in tiles:
            seen = np.flatnonzero(tile.fragments.visible)
            triangle, x, y = (column[seen] for column in tile.fragments.at)
            self.covered[x.astype(int), y.astype(int)] = True
            for component, judged in zip(self.case.outputs, tile.outputs, strict=True):
                truth = judged.columns["truth"][seen[::16]][component.on(triangle[::16])]
                self._values.setdefault(component.name, []).append(truth[np.isfinite(truth)])
            yield tile

    @cached_property
    def situation(self) -> Situation:
        values = {name: np.concatenate(parts) for name, parts in self._values.items()}
        typical = {name: float(np.median(v)) for name, v in values.items() if len(v)}
        return Situation(
            self.case, self.config, self.subject.options, self.summary, typical, self.subject.scene
        )

    @cached_property
    def _intended(self) -> Truth:
        """The truth of the cured triangles with the values that were asked for: before any bias or `flat`."""
        if not any(cure.changes_values for cure in self.cures):
            return self.truth
        return Truth(self._with(cure for cure in self.cures if not cure.changes_values).finite_part())

    @cached_property
    def against_original(self) -> Score:
        """What shows when the drawn values are judged against those that were asked for."""
        return self.remaining_error if self._intended is self.truth else self._score(self.case)

    @cached_property
    def under_other_roundings(self) -> Score:
        """The worst `against_original` of the same picture with other roundings, which exposes luck."""
        scores = (self._score(self.case.scaled(scale)) for scale in SCALES)
        return max(scores, key=lambda score: (bool(score.shows), score.excess, score.slide_px or 0))

    def _score(self, case: Case) -> Score:
        drawn, subject = Measurement(case, self.config, self._intended), self.subject
        return Score.of(assess(drawn, subject.pixels, subject.threshold_px, Effort.SCREEN))


def judged(cured: Trial, uncured: Trial, unlucky: Score | None, uncured_unlucky: Score) -> PictureRemedy:
    """Judge two trials of one subject. Each `unlucky` is that case's error under other roundings.

    Cures must lower the error, and not by hiding it or by luck.
    """
    cures, remaining, against_original = cured.cures, cured.remaining_error, cured.against_original
    original = uncured.remaining_error
    cut = int(np.count_nonzero(uncured.covered & ~cured.covered))
    added = int(np.count_nonzero(cured.covered & ~uncured.covered))
    order, before = cured.summary.order, uncured.summary.order
    if order and before:  # what a bias pulls a surface through is hidden too
        cut += max(0, order.shown_through - before.shown_through)
    pixels, holes = np.count_nonzero(uncured.covered), cured.summary.picture.holes
    new_holes, worst = holes - uncured.summary.picture.holes, unlucky or against_original
    alters = cut or added or any(cure.alters for cure in cures)
    if cut > pixels / 2 or new_holes > HOLE_SHARE * pixels or _more_nonfinite(cured, uncured):
        verdict = HARMS
    elif not (gains(remaining, original) or gains(against_original, original)):
        verdict = NO_HELP
    elif alters or not gains(against_original, original) or _distorts(against_original, remaining):
        verdict = ALTERS
    elif (order and order.lucky and not remaining.shows) or (
        not gains(worst, uncured_unlucky) and gains(against_original, worst)
    ):
        verdict = LUCK
    else:
        verdict = HELPS if remaining.faults or against_original.shows or worst.shows else CURES
    verified = not cured.subject.is_sample
    return PictureRemedy.of(
        cures,
        remaining,
        verdict=verdict,
        verified=verified,
        against_original=None if against_original is remaining else against_original,
        rerolled=unlucky,
        pixels_cut=cut,
        pixels_added=added,
        holes=holes,
        triangles_added=len(cured.case) - len(uncured.case),
        case=cured.case if verified else None,
        keeps_the_picture=not alters,
        diff=_diff(uncured.case, cured.case),
    )


def _diff(before: Case, after: Case) -> str:
    if not (before.shading and after.shading):
        return ""
    old, new = before.shading.shader, after.shading.shader
    return diff_of(old.text, new.text, old.name) if old.text and new.text else ""


def _distorts(against_original: Score, remaining: Score) -> bool:
    """Whether a change of values can itself be seen."""
    new = set(against_original.shows) - set(remaining.shows)
    return bool(new) or against_original.excess > remaining.excess + GAIN


def _more_nonfinite(cured: Trial, uncured: Trial) -> bool:
    pairs = zip(cured.summary.attributes, uncured.summary.attributes, strict=True)
    return any(now.statuses["nonfinite"] > then.statuses["nonfinite"] for now, then in pairs)
