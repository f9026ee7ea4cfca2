"""How well a value is kept on the triangles where it is truly constant. These are figures, not symptoms."""

from dataclasses import dataclass

import numpy as np

from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck, Totals


@dataclass(frozen=True)
class KeptConstant:
    pixels: int
    changed_share: float  # the value is not that constant; one that is not whole may be rounded to the type
    below_share: float  # it is less, so a whole number would truncate to the one before


class ConstantCheck(OutputCheck):
    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return bool(inquiry.truth) and not inquiry.purposes[index].is_result

    def read(self, evidence: Evidence) -> Totals:
        _, (triangle, _, _), value, columns, _ = evidence.seen[self.index]
        field, totals = self.truth.field(self.index), Totals()
        if np.isnan(columns["slide_px"]).any() and (constant := field.constant[triangle]).any():
            triangles, each = np.unique(triangle[constant], return_inverse=True)
            drawn, expected = value[constant], value.type.of(field.constants[triangles])[each]
            # Rounding a tenth to the type changes nothing that shows; rounding an ID makes it another ID.
            truth = columns["truth"][constant]
            error = np.where(truth == np.floor(truth), columns["error"][constant], 0)
            changed, below = (drawn != expected) | (error != 0), (drawn < expected) | (error < 0)
            totals.count(constant=constant, changed=changed, below=below)
        return totals

    def conclude(self, findings: Findings) -> None:
        counts = self.totals.counts
        if total := counts["constant"]:
            found = KeptConstant(total, counts["changed"] / total, counts["below"] / total)
            findings.of_output[self.index]["constant"] = found
