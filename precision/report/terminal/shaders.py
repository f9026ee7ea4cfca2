"""What `measure` says of a shader alone."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from precision.graph.ranges import Ranges
from precision.measuring import OutputSummary
from precision.report.terminal.formulas import sample_text, summary_lines
from precision.report.terminal.summary import brief_lines
from precision.report.terminal.text import answer, fitted
from precision.report.terminal.verdict import kind_lines, story_lines
from precision.verdict import CLEAN, NOTHING, Spot, Summary, Symptom, count

VERDICTS = {
    CLEAN: "Clean: at these samples, no error reaches the threshold of its kind.",
    NOTHING: "Nothing is measured: no sample has a true value.",
}


def shader_answer(
    summary: Summary,
    ranges: Ranges,
    outputs: list[OutputSummary],
    heading: list[str],
    tail: list[str],
    everything: bool,
) -> str:
    def place(_: Summary, s: Symptom) -> str:
        return "" if s.inputs is None else sample_text(s.inputs, ranges, s.cause, brief=not everything)

    head = story_lines(summary, everything, VERDICTS.get(summary.verdict, ""), place)
    lines = ["", *fitted(zip(heading), 4, everything, "  …"), *brief_lines(summary), *kind_lines(summary)]
    lines += [line for output in outputs if everything for line in summary_lines(output, ranges)]
    lines.append(f"These are the worst of {count(summary.attributes[0].pixels, 'sample')}, not a bound.")
    return answer(head, zip(lines), tail, everything)


def judgements(summary: Summary, table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """For JSON, each result's part in the verdict. Its `error` is that which is most times its floor."""
    for a, truths in zip(
        summary.attributes, table.truth.to_numpy().reshape(len(summary.attributes), -1), strict=True
    ):
        worst = a.excess or Spot(0.0, 0, 0, 0)
        error = worst.worst * float(a.purpose.floor_at(truths[worst.x]))
        yield {
            "purpose": a.purpose,
            "shows": a.shows,
            "excess": worst.worst,
            "error": error,
            "banding": a.banding,
        }
