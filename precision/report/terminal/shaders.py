"""What `measure` says of a shader alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from precision.analysis.checking.guessed import UNDER_GUESSES, GuessLimit
from precision.graph.ranges import Ranges
from precision.languages.shader import Shader
from precision.languages.stated import Guess
from precision.languages.variables import declares_no_precision
from precision.measuring import summarize_outputs
from precision.numbers.value import NumberType
from precision.printing import printable
from precision.report.terminal.formulas import sample_text, summary_lines
from precision.report.terminal.outcome import Outcome
from precision.report.terminal.summary import as_json, brief_lines
from precision.report.terminal.text import MORE, Block, fitted, listed, wrapped
from precision.report.terminal.verdict import kind_lines, verdict_line
from precision.verdict import CLEAN, NOTHING, AttributeSummary, Summary, Symptom, count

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


def limits_text(limits: list[GuessLimit]) -> str:
    """Such as "Holds while u_time is under 16, and for textures up to 512 wide." """
    shown = sorted(limits, key=lambda each: not each.is_reached)
    parts = [
        HOLDS[each.what].format(
            names=listed(each.inputs, 3), are="are" if each.inputs[1:] else "is", limit=each.holds_to
        )
        for each in shown
    ]
    end = "." if any(each.is_reached for each in limits) else ", which is as far as it was tried."
    return f"Holds {', and '.join(parts)}{end}" if parts else ""


def shader_headline(summary: Summary) -> str:
    if summary.verdict == CLEAN and any(s.text.endswith(UNDER_GUESSES) for s in summary.symptoms):
        return CLEAN_SO_FAR
    return VERDICTS.get(summary.verdict) or verdict_line(summary, None)


@dataclass
class ShaderOutcome(Outcome):
    limits: list[GuessLimit]
    shader: Shader
    number: NumberType
    ranges: Ranges
    count: int | None  # of samples, if not the usual
    heading: list[str]  # what was run, in words
    about: dict[str, Any]  # and as JSON data
    table: pd.DataFrame | None  # which only JSON and `everything` need

    @property
    def headline(self) -> str:
        return shader_headline(self.summary)

    @property
    def holds(self) -> str:
        return limits_text(self.limits) if self.summary.verdict == CLEAN else ""

    @property
    def caveat(self) -> str:
        return f"These are the worst of {count(self.summary.attributes[0].pixels, 'sample')}, not a bound."

    def place(self, symptom: Symptom) -> str:
        rounded = {name: float(f"{x:.8g}") for name, x in (symptom.inputs or {}).items()}
        return sample_text(rounded, self.ranges, symptom.cause, brief=True) if rounded else ""

    def where(self, symptom: Symptom, everything: bool) -> str:
        inputs = symptom.inputs
        return "" if inputs is None else sample_text(inputs, self.ranges, symptom.cause, not everything)

    def stories(self, everything: bool) -> list[str]:
        verdict, *rest = super().stories(everything)
        return [verdict, *wrapped(self.holds, ""), *rest]

    def ran(self, everything: bool) -> list[str]:
        room, more = (HEADING_LINES, f"  … {MORE}") if self.shader.guessed else (4, "  …")
        return fitted(zip(self.heading), room, everything, more)

    def facts(self, everything: bool) -> Iterable[Block]:
        lines = [*brief_lines(self.summary), *kind_lines(self.summary)]
        lines += [ALL_HIGHP] * (not self.shader.narrow_types and declares_no_precision(self.shader))
        outputs = summarize_outputs(self.table) if everything and self.table is not None else []
        return zip(
            [*lines, *(line for each in outputs for line in summary_lines(each, self.ranges)), self.caveat]
        )

    def json(self, files: Sequence[Path]) -> str:
        assert self.table is not None
        summary, truths = self.summary, self.table.truth.to_numpy().reshape(len(self.summary.attributes), -1)
        verdict = {"verdict": summary.verdict, "symptoms": summary.symptoms, "limits": self.limits}
        verdict["judgements"] = list(map(_judgement, summary.attributes, truths))
        return as_json([self.about | verdict | {"outputs": summarize_outputs(self.table)}])


def _judgement(a: AttributeSummary, truths: np.ndarray) -> dict[str, Any]:
    """One result's part in the verdict. Its `error` is that which is most times its floor."""
    excess, sample = (a.excess.worst, a.excess.x) if a.excess else (0.0, 0)
    error = excess * float(a.purpose.floor_at(truths[sample]))
    return {"purpose": a.purpose, "shows": a.shows, "excess": excess, "error": error, "banding": a.banding}
