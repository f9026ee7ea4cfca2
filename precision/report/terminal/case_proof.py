"""What `bound` says of a case."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from precision.bounds import CaseProof
from precision.printing import printable
from precision.report.terminal.formulas import upward
from precision.report.terminal.text import WIDTH, answer, fitted, listed
from precision.verdict import count

LISTED = 8
MEANING = (
    "The limits hold at every point of each triangle, hidden or not, under every rounding of the inputs and "
    "the operations. The worst found is of sampled pixels, in this picture and in {others} other roundings."
)


def case_proof_answer(proof: CaseProof, heading: list[str], everything: bool) -> str:
    attributes = proof.table.groupby("attribute", sort=False)
    blocks = [["", printable(attribute), *_attribute_lines(rows)] for attribute, rows in attributes]
    return answer(fitted(zip(heading), 6, everything), blocks, list(_conditions(proof)), everything)


def _conditions(proof: CaseProof) -> Iterator[str]:
    if proof.decisions:
        yield from ("", f"Rounding could change {count(len(proof.decisions), 'decision')} of the clipper's:")
        for d in proof.decisions[:LISTED]:
            yield (
                f"  triangle {d.triangle}, {d.plane} plane: {d.vertex} is {abs(d.distance):.3g} from it, "
                f"give or take {d.error:.3g}"
            )
        yield from ["  and more, which --json lists"] * (len(proof.decisions) > LISTED)
        yield "  Those triangles' limits hold while these fall as they do here."
    for paragraph in _closing(proof):
        yield from ("", *textwrap.wrap(paragraph, WIDTH))


def _closing(proof: CaseProof) -> Iterator[str]:
    if proof.table.empty:
        yield "Nothing is proven: no triangle " + ("was finished." if proof.unreached else "is in view.")
    else:
        yield MEANING.format(others=max(proof.roundings - 1, 0))
        if not proof.decisions:
            yield f"No rounding can change a decision of the clipper's{' in those' * bool(proof.unreached)}."
    if proof.unreached:
        yield (
            f"Time ran out. NOTHING IS PROVEN of {count(len(proof.unreached), 'triangle')} "
            f"({listed(proof.unreached)}); the largest went first. Give a longer --time-limit."
        )


def _attribute_lines(rows: pd.DataFrame) -> Iterator[str]:
    for label, limit, found, unit in (
        ("|error|", "error", "found", ""),
        ("slide", "slide_px", "found_slide_px", " px"),
    ):
        if rows[limit].isna().all():
            continue
        worst, seen = rows.loc[rows[limit].idxmax()], rows[found].max()
        has_limit = math.isfinite(worst[limit])
        proven = f"≤ {upward(worst[limit])}{unit}" if has_limit else "has no limit that could be proven"
        beside = "no pixel was sampled" if math.isnan(seen) else f"worst found {seen:.3g}{unit}"
        yield f"  {label:8}{proven}, on triangle {worst.triangle}; {beside}"
    if len(thin := rows[rows.error_off_slivers.notna()]):
        slide = thin.slide_off_slivers_px.max()
        yield f"  Rounding could flatten a sliver of triangle {listed(thin.triangle.tolist())}."
        yield f"  Off the slivers there, |error| ≤ {upward(thin.error_off_slivers.max())}" + (
            f", and the slide ≤ {upward(slide)} px." if math.isfinite(slide) else "."
        )
    if len(centres := rows.triangle[rows.centres_only]):
        which = f"{count(len(centres), 'triangle')} ({listed(centres.tolist())})"
        yield f"  On {which} these hold at pixel centres only: between them none could be proven."


def case_proof_data(proof: CaseProof) -> dict[str, Any]:
    return {
        "error": proof.error,
        "slide_px": proof.slide_px,
        "triangles": proof.table,
        "decisions": [decision._asdict() for decision in proof.decisions],
        "unreached": proof.unreached,
    }
