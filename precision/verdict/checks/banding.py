"""Banding: a result that takes far fewer distinct values than its type could give it."""

from dataclasses import dataclass

import numpy as np

from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck
from precision.verdict.policy import BANDING

MOST = 2**16  # distinct values that are counted


@dataclass(frozen=True)
class Banding:
    distinct: int
    possible: int  # distinct true values, once they are rounded to the result's type; counted up to `MOST`


class BandingCheck(OutputCheck):
    """Says so of a shader's result whose error shows already."""

    def __init__(self, inquiry: Inquiry, index: int) -> None:
        super().__init__(inquiry, index)
        self.distinct = [np.empty(0), np.empty(0)]  # drawn values, and true ones

    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return inquiry.purposes[index].is_result

    def read(self, evidence: Evidence) -> list[np.ndarray]:
        seen = evidence.seen[self.index]
        value, truth = seen.columns["value"], seen.columns["truth"]
        known = np.isfinite(value) & np.isfinite(truth)
        both = value[known], seen.value.type.of(truth[known]).floats()
        return [
            np.unique(new if len(old) < MOST else []) for old, new in zip(self.distinct, both, strict=True)
        ]

    def add(self, reading: list[np.ndarray]) -> None:
        self.distinct = list(map(np.union1d, self.distinct, reading))

    def conclude(self, findings: Findings) -> None:
        distinct, possible = (min(len(found), MOST) for found in self.distinct)
        shows = any(symptom.reason != "nonfinite" for symptom in findings.showing(self.index))
        if shows and 0 < BANDING * distinct <= possible:
            findings.of_output[self.index]["banding"] = Banding(distinct, possible)
