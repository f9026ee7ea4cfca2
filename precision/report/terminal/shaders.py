"""What `measure` says of a shader alone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from precision.analysis.checking.guessed import UNDER_GUESSES, ShaderVerdict
from precision.analysis.checking.limits import Limit
from precision.graph.ranges import Ranges
from precision.languages.shader import Shader
from precision.languages.stated import Guess
from precision.languages.variables import declares_no_precision
from precision.measuring import OutputSummary
from precision.report.terminal.formulas import sample_text, summary_lines
from precision.report.terminal.summary import brief_lines
from precision.report.terminal.text import MORE, answer, fitted, listed, printable, wrapped
from precision.report.terminal.verdict import kind_lines, story_lines, verdict_line
from precision.verdict import CLEAN, NOTHING, Spot, Summary, Symptom, count

VERDICTS = {
    CLEAN: "Clean: at these samples, no error reaches the threshold of its kind.",
    NOTHING: "Nothing is measured: no sample has a true value.",
}
CLEAN_SO_FAR = "Clean so far: whether an error shows depends on inputs that were guessed."
ALL_HIGHP = "It declares no precision, so it is highp; `precision tune` finds what could be mediump."
HOLDS = {
    "time": "while {names} {are} under {limit:,}",
    "position": "while {names} {are} within ±{limit:,}",
    "screen": "for screens up to {limit:,} wide",
    "texture": "for textures up to {limit:,} wide",
}
HEADING_LINES = 14


def guess_lines(guessed: Mapping[str, Guess]) -> list[str]:
    """As comments to paste. What is guessed alike for every element of an array is said once."""
    texts: dict[str, dict[str, str]] = {}
    for name, guess in sorted(guessed.items(), key=lambda item: item[1].role in ("matrix", "step")):
        texts.setdefault(re.sub(r"\[\d+\]", "[*]", name), {})[name] = guess.text
    lines = ["guessed; paste into the shader and correct, or give as --input NAME=…:"]
    for every, own in texts.items():
        alike = {every: min(own.values())} if len(own) > 1 and len(set(own.values())) == 1 else own
        lines += [printable(f"  // precision: {name} = {text}") for name, text in alike.items()]
    return lines


def limits_text(limits: list[Limit]) -> str:
    """Such as "Holds while u_time is under 16, and for textures up to 512 wide." """
    reached = [each for each in limits if each.is_reached]
    shown = sorted(limits, key=lambda each: not each.is_reached)
    parts = [
        HOLDS[each.what].format(
            names=listed(each.inputs, 3), are="are" if each.inputs[1:] else "is", limit=each.holds_to
        )
        for each in shown
    ]
    end = "." if reached else ", which is as far as it was tried."
    return f"Holds {', and '.join(parts)}{end}" if parts else ""


def shader_headline(summary: Summary) -> str:
    if summary.verdict == CLEAN and any(s.text.endswith(UNDER_GUESSES) for s in summary.symptoms):
        return CLEAN_SO_FAR
    return VERDICTS.get(summary.verdict) or verdict_line(summary, None)


def shader_answer(
    found: ShaderVerdict,
    shader: Shader,
    ranges: Ranges,
    outputs: list[OutputSummary],
    heading: list[str],
    tail: list[str],
    everything: bool,
) -> str:
    def place(_: Summary, s: Symptom) -> str:
        return "" if s.inputs is None else sample_text(s.inputs, ranges, s.cause, brief=not everything)

    summary, limits = found
    head = story_lines(summary, everything, shader_headline(summary), place)
    head[1:1] = wrapped(limits_text(limits), "") if summary.verdict == CLEAN else []
    heading = fitted(
        zip(heading),
        HEADING_LINES if shader.guessed else 4,
        everything,
        f"  … {MORE}" if shader.guessed else "  …",
    )
    lines = ["", *heading, *brief_lines(summary), *kind_lines(summary)]
    lines += [ALL_HIGHP] * (not shader.narrow_types and declares_no_precision(shader))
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
