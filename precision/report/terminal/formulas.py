"""What `measure`, `explain` and `bound` say of a formula or a shader alone."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from precision.bounds import Proof
from precision.graph.accuracy import APIS
from precision.graph.ranges import Ranges
from precision.measuring import OutputSummary, Sample
from precision.printing import printable
from precision.report.terminal.explanation import figures
from precision.report.terminal.text import LINES, MORE, answer, listed, ulps_text, wrapped
from precision.verdict import Cause, count, family, some_of

MANY_INPUTS = 8  # components; a short answer gives no more with every digit
STATUS_WORDS = {
    "nonfinite": "a value that is NaN or infinite",
    "undefined": "no true value",
    "unsettled": "a true value that could not be settled",
}


def upward(limit: float) -> str:
    """Four digits, rounded up: a limit must still hold as it is printed."""
    return f"{float(Context(4, ROUND_CEILING).plus(Decimal(limit))):.4g}"


def heading(name: str, number: str, ranges: Ranges, accuracy: str | None = None) -> Iterator[str]:
    yield printable(f"{name}, in {number}") + (f", on any {accuracy} device" if accuracy else "")
    inputs, components = [], zip(ranges.names, ranges.ends, strict=True)
    for whole, shape in ranges.shapes.items():
        own = dict(islice(components, math.prod(shape)))
        if whole in ranges.guessed:
            continue
        if size := ranges.units.get(whole):
            inputs.append(f"{whole} of unit length")
            own = dict(islice(own.items(), size, shape[-1]))
        elif len(ends := set(own.values())) == 1:
            own = {whole: ends.pop()}
        for part, (low, high) in own.items():
            between = f"= {float(low):.9g}" if low == high else f"from {float(low):.9g} to {float(high):.9g}"
            inputs.append(f"{part} {between}")
    yield from wrapped(", ".join(inputs) + (", where its precondition holds" if ranges.conditions else ""))


def exactly(x: Any) -> Any:
    """An input with every digit: a float where that holds it, and otherwise text such as "1/10"."""
    if isinstance(x, np.ndarray):
        return [exactly(part) for part in x]
    return str(x) if isinstance(x, Fraction) and float(x) != x else float(x)


def _at(inputs: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {exactly(x)}" for name, x in inputs.items()) or "its one sample"


def proof_lines(proof: Proof, accuracy: str | None = None, room: int | None = None) -> list[str]:
    """Each result's proof. If there is no `room` for that, the worst component of each, the worst first."""

    def block(names: list[str], most: int | None = None) -> list[str]:
        sentences, indent = _proof_sentences(results[names[0]], accuracy), "    " if names[0] else "  "
        lines = [line for sentence in sentences for line in wrapped(sentence, indent, most=most)]
        others = f", and no worse: {listed(names[1:], 3)}" if names[1:] else ""
        return [f"  {printable(names[0])}{others}", *lines] if names[0] else lines

    results, tail = proof.outputs or {"": proof}, []
    if proof.not_covered and any(math.isfinite(each.error) for each in results.values()):
        tail = wrapped(f"Not covered: {'; '.join(proof.not_covered)}.")
    lines = [line for name in results for line in block([name])]
    if room is None or len(lines + tail) <= room:
        return lines + tail

    families: dict[str, list[str]] = {}
    for name in sorted(results, key=lambda name: -results[name].error):
        families.setdefault(family(name), []).append(name)
    unbounded = sum(math.isinf(each.error) for each in results.values())
    overall = f"{unbounded:,} with no bound" if unbounded else f"each with |error| ≤ {upward(proof.error)}"
    head = [f"  {count(len(results), 'result')}, {overall}. The worst first:"] if proof.outputs else []
    blocks = [block(names, most=4) for names in families.values()]
    while blocks[1:] and len(head + tail) + sum(map(len, blocks)) >= room:
        blocks.pop()
    return [*head, *chain(*blocks), f"  … {MORE}", *tail]


def _proof_sentences(proof: Proof, accuracy: str | None) -> Iterator[str]:
    if math.isfinite(proof.error):
        limits = [f"|error| ≤ {upward(proof.error)}" + (", taken around the wrap" if proof.wraps else "")]
        limits += [] if proof.relative is None else [f"relative error ≤ {upward(proof.relative)}"]
        limits += [] if proof.ulps is None else [f"at most {upward(proof.ulps)} ulps"]
        yield f"proven  {'; '.join(limits)}{_only_in_order(accuracy) if accuracy else ''}"
    else:
        yield f"no bound: {proof.reason.removeprefix('there is none: ')}"
    if math.isinf(proof.found):
        yield f"witness {_at(proof.witness)}"
    elif math.isnan(proof.found):
        why = "nothing in the time" if proof.stopped == "out of time" else "no input that meets the condition"
        yield f"found   {why}, so nothing shows how tight this is"
    else:
        is_tight = 0 < proof.found <= proof.error < math.inf
        tight = f" (the limit is {proof.error / proof.found:.3g} times that)" if is_tight else ""
        yield f"found   |error| = {proof.found:.4g}{tight} at {_at(proof.witness)}"
    if math.isinf(proof.error) and not math.isinf(proof.found) and proof.box:
        sides = (f"{name} from {low:.9g} to {high:.9g}" for name, (low, high) in proof.box.items())
        yield f"box     {', '.join(sides)}"
    if proof.stopped == "out of time":
        yield "Time ran out. What is proven holds, and a longer --time-limit may tighten it."


def _only_in_order(accuracy: str) -> str:
    if APIS[accuracy.lower()].has_precise:
        return ". It holds only with `precise`, without which a compiler may reorder your operations"
    return ". It holds only if the compiler keeps the order of your operations, which WGSL cannot demand"


def proof_data(proof: Proof) -> dict[str, Any]:
    witness = {name: exactly(x) for name, x in proof.witness.items()}
    return asdict(proof) | {"witness": witness, "outputs": list(map(proof_data, proof.outputs.values()))}


def sample_text(
    inputs: Mapping[str, Any], ranges: Ranges, cause: Cause | None = None, brief: bool = False
) -> str:
    """A sample is given by the inputs that vary. The heading has the others.

    Of many, a `brief` text has only a few: first those that its `cause` names.
    """
    fixed = {name for name, (low, high) in zip(ranges.names, ranges.ends, strict=True) if low == high}
    varying = {name: x for name, x in inputs.items() if name not in fixed}
    if not brief or len(varying) <= MANY_INPUTS:
        return _at(varying)
    words = re.split(r"[\s,;]", cause.text) if cause else []
    names = sorted(varying, key=lambda name: name not in words)
    return some_of([f"{name} = {float(varying[name]):.6g}" for name in names], MANY_INPUTS // 2)


def summary_lines(summary: OutputSummary, ranges: Ranges) -> Iterator[str]:
    name, total = f"{summary.output}: " if summary.output else "", sum(summary.statuses.values())
    median = f", median error {summary.median_ulps:.3g} ulps" if summary.worst_error else ""
    yield from wrapped(f"{name}{count(total, 'sample')}{median}")
    samples: dict[str, Sample | None] = {"largest error": summary.worst_error}
    samples["most ulps"] = None if summary.worst_ulps == summary.worst_error else summary.worst_ulps
    samples |= {
        f"{summary.statuses[s.status]:,} with {STATUS_WORDS[s.status]}, such as": s for s in summary.faults
    }
    for label, s in samples.items():
        yield from wrapped(f"{label}: {figures(s)}, at {sample_text(s.inputs, ranges)}", "    ") if s else ()


def formulas_answer(
    formulas: Sequence[tuple[list[str], Ranges, list[OutputSummary]]], tail: list[str], everything: bool
) -> str:
    """Each formula under its heading if all fit, or else in a line, with those that have faults first."""
    tail, lines, brief = ["These are the worst of the samples, not a bound.", *tail], list[str](), []
    for heading, ranges, outputs in formulas:
        lines += [*heading, *(line for output in outputs for line in summary_lines(output, ranges)), ""]
        facts = [f"{o.statuses[s.status]:,} with {STATUS_WORDS[s.status]}" for o in outputs for s in o.faults]
        is_sound = not facts
        if s := max(filter(None, (o.worst_error for o in outputs)), key=lambda s: abs(s.error), default=None):
            facts.append(f"largest error {abs(s.error):.3g}{ulps_text(s.ulps)}")
        brief.append((is_sound, f"{heading[0]}: {'; '.join(facts[:3]) or heading[1].strip()}"))
    if everything or len(lines + tail) <= LINES:
        return "\n".join([*lines, *tail])
    more = f"… {count(len(formulas), 'formula')} in all; --name picks one, and {MORE}"
    return answer([], ([line] for _, line in sorted(brief, key=itemgetter(0))), tail, everything, more=more)
