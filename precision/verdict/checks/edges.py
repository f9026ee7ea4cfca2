"""An edge that moves: a pixel that is left out, or drawn in excess, well inside or outside its triangle.

It counts at a silhouette, and between two surfaces whose values differ. A slide or a lost triangle moves
edges too, so this is looked for only where nothing else shows.
"""

import numpy as np

from precision.measuring import Fragments
from precision.pipeline.samples import slots
from precision.verdict.check import Check, Evidence, Findings, Totals
from precision.verdict.checks.coverage import AROUND
from precision.verdict.symptom import Spot, Symptom, count


class EdgeCheck(Check):
    def read(self, evidence: Evidence) -> Totals:
        fragments = evidence.tile.fragments
        each = fragments.samples or fragments
        is_odd = np.atleast_2d((each.hits > 0) != each.covered).any(axis=0)
        odd = fragments.take(np.flatnonzero(is_odd & ~fragments.broken)).each_sample()
        totals = Totals()
        totals.keep("missed", odd.take(np.flatnonzero(odd.visible & (odd.hits == 0))))
        totals.keep("extra", odd.take(np.flatnonzero(~odd.covered & (odd.hits > 0))))
        return totals

    def conclude(self, findings: Findings) -> None:
        if findings.shows:
            return
        missed, extra = (Fragments.joined(self.totals.kept[name]) for name in ("missed", "extra"))
        case = self.truth.case
        left_out, taken = (slots(each.x, each.y, case.viewport, case.samples) for each in (missed, extra))
        missed, extra = missed.take(np.flatnonzero(~np.isin(left_out, taken))), self._far(extra)
        wrong = Fragments.joined([self._far(missed), extra.take(np.flatnonzero(self._can_be_seen(extra)))])
        if not len(wrong.x):
            return
        distance = abs(self.truth.inside_by(*wrong.at))
        if not (is_far := distance >= self.inquiry.threshold_px).any():
            return
        undrawn = int(np.isin(missed.triangle, wrong.triangle[is_far & wrong.covered]).sum())
        counts = {"not drawn": undrawn, "drawn in excess": int((is_far & ~wrong.covered).sum())}
        faults = " and ".join(f"{count(n, 'pixel')} {how}" for how, n in counts.items() if n)
        row = np.nanargmax(distance)
        spot = Spot(float(distance[row]), *(int(column[row]) for column in wrong.at))
        text = f"{faults}, up to {spot.worst:.3g} px from an edge"
        findings.symptoms.append(Symptom("edges", text, sum(counts.values()), spot))

    def _far(self, fragments: Fragments) -> Fragments:
        """Those that no edge is found near, by a test that is much quicker than their exact distance."""
        for offset in np.array(AROUND) if len(fragments.x) else ():
            dx, dy = offset * self.inquiry.threshold_px / np.hypot(*offset)
            beside = self.truth.covers(fragments.triangle, fragments.x + dx, fragments.y + dy)
            if not len((fragments := fragments.take(np.flatnonzero(beside == fragments.covered))).x):
                break
        return fragments

    def _can_be_seen(self, extra: Fragments) -> np.ndarray:
        """Whether each is in front of what is truly seen at its pixel, and looks different."""
        if not len(extra.x):
            return extra.covered
        triangle, x, y, truth = extra.triangle, extra.x, extra.y, self.truth
        front = truth.visibility.at(x, y).front
        differs, rows = front < 0, np.flatnonzero(front >= 0)
        for index, output in enumerate(truth.case.outputs):
            both = rows[output.on(triangle[rows]) & output.on(front[rows])]
            own, true = (truth.field(index).pairs(t[both], x[both], y[both])[0] for t in (triangle, front))
            floor = self.inquiry.purposes[index].floor_at(true)
            differs[both] |= abs(own - true) >= np.fmin(floor, 1)  # an integer's step is 1
        return differs & truth.visibility.unhidden(triangle, x, y)
