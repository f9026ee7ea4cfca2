"""What `measure` says of a shader alone."""

import pandas as pd

from precision.graph.ranges import Ranges
from precision.measuring import OutputSummary
from precision.report.terminal.formulas import sample_text, summary_lines
from precision.report.terminal.summary import brief_lines
from precision.report.terminal.verdict import LINES, fitted, kind_lines, story_lines
from precision.verdict import CLEAN, NOTHING, Summary, Symptom, count

VERDICTS = {
    CLEAN: "Clean: at these samples, no error reaches the threshold of its kind.",
    NOTHING: "Nothing is measured: no sample has a true value.",
}


def shader_lines(
    summary: Summary,
    table: pd.DataFrame,
    ranges: Ranges,
    outputs: list[OutputSummary],
    heading: list[str],
    tail: list[str],
    everything: bool,
) -> list[str]:
    def place(_: Summary, symptom: Symptom) -> str:
        row = table.iloc[symptom.spot.x if symptom.spot else 0]
        return sample_text({name: row[f"input.{name}"] for name in ranges.names}, ranges)

    head = story_lines(summary, everything, VERDICTS.get(summary.verdict, ""), place)
    lines = [
        "",
        *fitted(zip(heading), None if everything else 4, "  …"),
        *brief_lines(summary),
        *kind_lines(summary),
    ]
    lines += [line for output in outputs if everything for line in summary_lines(output, ranges)]
    lines.append(f"These are the worst of {count(len(table) // len(outputs), 'sample')}, not a bound.")
    return [*head, *fitted(zip(lines), None if everything else LINES - len(head + tail)), *tail]
