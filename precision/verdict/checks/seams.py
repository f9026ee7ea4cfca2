"""A seam in a blended surface: pixels that it draws twice, and so blends twice. An opaque one hides them."""

import numpy as np

from precision.verdict.check import Check, Findings
from precision.verdict.evidence import Evidence, Inquiry
from precision.verdict.symptom import Spot, Symptom, count


class SeamCheck(Check):
    def __init__(self, inquiry: Inquiry) -> None:
        super().__init__(inquiry)
        self._surplus = [np.empty((0, 3), np.int64)]  # the triangle, x and y of blended fragments too many

    def read(self, evidence: Evidence) -> np.ndarray:
        fragments, opaque = evidence.tile.fragments, self.truth.visibility.opaque
        each = fragments.samples or fragments
        rows = np.flatnonzero(np.atleast_2d(each.hits > each.covered).any(axis=0) & evidence.counted)
        rows = rows[~opaque[fragments.triangle[rows]]]
        return np.stack([column[rows] for column in fragments[:3]], axis=1).astype(np.int64)

    def add(self, reading: np.ndarray) -> None:
        self._surplus.append(reading)

    def conclude(self, findings: Findings) -> None:
        surplus, to_key = np.concatenate(self._surplus), [1, self.truth.width]
        twice = surplus[
            np.isin(surplus[:, 1:] @ to_key, findings.of_picture["picture"].double_pixels @ to_key)
        ]
        if pixels := len(np.unique(twice[:, 1:] @ to_key)):
            text = f"a blended surface is drawn twice on {count(pixels, 'pixel')}"
            findings.symptoms.append(Symptom("seam", text, pixels, Spot(1.0, *twice[0].tolist())))
