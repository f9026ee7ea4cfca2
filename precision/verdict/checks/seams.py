"""A seam in a blended surface: pixels that it draws twice, and so blends twice. An opaque one hides them."""

import numpy as np

from precision.verdict.check import Check, Evidence, Findings, Totals
from precision.verdict.symptom import Spot, Symptom, count


class SeamCheck(Check):
    def read(self, evidence: Evidence) -> Totals:
        fragments, opaque = evidence.tile.fragments, self.truth.visibility.opaque
        each = fragments.samples or fragments
        rows = np.flatnonzero(np.atleast_2d(each.hits > each.covered).any(axis=0) & evidence.counted)
        rows = rows[~opaque[fragments.triangle[rows]]]
        totals = Totals()
        totals.keep("surplus", np.stack([column[rows] for column in fragments.at], axis=1).astype(np.int64))
        return totals

    def conclude(self, findings: Findings) -> None:
        surplus, to_key = np.concatenate(self.totals.kept["surplus"]), [1, self.truth.width]
        doubles = findings.of_picture["picture"].double_pixels
        twice = surplus[np.isin(surplus[:, 1:] @ to_key, doubles @ to_key)]
        if pixels := len(np.unique(twice[:, 1:] @ to_key)):
            text = f"a blended surface is drawn twice on {count(pixels, 'pixel')}"
            findings.symptoms.append(Symptom("seam", text, pixels, Spot(1.0, *twice[0].tolist())))
