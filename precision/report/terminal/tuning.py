"""What `tune` says."""

import math
from collections.abc import Iterator

from precision.analysis.tuning.samples import Break
from precision.analysis.tuning.tuner import Tuning
from precision.report.terminal.formulas import proof_lines, wrapped
from precision.report.terminal.verdict import culprit_text
from precision.verdict.symptom import count


def _outcome(b: Break) -> str:
    inputs = " ".join(f"{name}={_typed(x)}" for name, x in b.inputs.items())
    digits = next((n for n in range(3, 17) if f"{abs(b.error):.{n}g}" != f"{b.limit:.{n}g}"), 3)
    off = f"is off by {abs(b.error):.{digits}g}, where {b.limit:.{digits}g} is allowed,"
    off = off if math.isfinite(b.value) else f"is {b.value}"
    return f"{b.output} {off} at {inputs or 'its one sample'}"


def _typed(x: object) -> str:
    """As `--input` and `--pixel` take it."""
    return ",".join(map(_typed, x)) if isinstance(x, list) else repr(x)


def tuning_lines(t: Tuning, mediump: str) -> Iterator[str]:
    if not t.passes:
        yield "Even with every variable in highp, the tolerance is missed."
        yield from wrapped(f"{_outcome(t.worst)}; {culprit_text(t.worst.culprit)}")
        return
    total = len(t.mediump) + len(t.highp)
    yield f"{len(t.mediump):,} of {count(total, 'variable')} can be mediump, taken as {mediump}."
    yield from wrapped(f"mediump: {'; '.join(t.mediump)}") if t.mediump else ()
    for kept in t.highp:
        yield from wrapped(f"highp: {kept.name} (line {kept.line})")
        if kept.broken:
            yield from wrapped(f"in mediump, {_outcome(kept.broken)}", "    ")
            yield from wrapped(f"most of that: {culprit_text(kept.broken.culprit)}", "    ")
        else:
            why = "no proof was found" if t.proof else "a loop never ends"
            yield f"    in mediump, {why}"
    yield from wrapped(f"On {count(t.samples, 'fresh sample')}, the closest call: {_outcome(t.worst)}.", "")
    if t.proof is None:
        yield "Sampling is no proof: another input may break this. Over ranges, --prove gives one."
        return
    each = (
        "as accurate as the specification asks" if t.proof.not_covered else "rounded once, as it is written"
    )
    verdict = "PROVEN for every input in the ranges" if t.proven else "NOT proven, even in highp"
    yield from wrapped(f"{verdict}, if mediump is {mediump} and each operation is {each}:", "")
    yield from proof_lines(t.proof)
