"""What `tune` says."""

import math
from collections.abc import Iterator

import numpy as np

from precision.analysis.tuning.estimate import Break
from precision.analysis.tuning.tuner import Tuning
from precision.languages.variables import PRECISION_WORDS
from precision.printing import printable
from precision.report.terminal.formulas import MANY_INPUTS, proof_lines
from precision.report.terminal.text import listed, wrapped
from precision.verdict import count

NO_PROOF = "Sampling is no proof: another input may break this. Over ranges, --prove gives one."
OTHER_FRAMES = "That is no proof: another view, a later time or other macros may break it. Give more frames."


def _outcome(b: Break) -> str:
    inputs = " ".join(f"{name}={_typed(x)}" for name, x in b.inputs.items())
    if any(np.size(x) > MANY_INPUTS for x in b.inputs.values()):  # it would not fit in a line
        inputs = "a sample that --json gives"
    digits = next((n for n in range(3, 17) if f"{abs(b.error):.{n}g}" != f"{b.limit:.{n}g}"), 3)
    off = f"is off by {abs(b.error):.{digits}g}, where {b.limit:.{digits}g} is allowed,"
    off = off if math.isfinite(b.value) else f"is {b.value}"
    return f"{b.output} {off} at {inputs or 'its one sample'}"


def _typed(x: object) -> str:
    """As `--input` and `--pixel` take it."""
    return (
        ",".join(map(_typed, x)) if isinstance(x, list) else printable(x) if isinstance(x, str) else repr(x)
    )


def _break_lines(b: Break, start: str) -> Iterator[str]:
    yield from wrapped(f"{start}{_outcome(b)}", "    ")
    yield from wrapped(f"cause: {b.culprit.text}", "    ") if b.culprit else ()


def tuning_lines(t: Tuning, mediump: str, accuracy: str | None = None) -> Iterator[str]:
    of = f" of {printable(t.shader.name)}" if "draw" in t.worst.inputs else ""  # a frame has several shaders
    low, high = PRECISION_WORDS[t.shader.module.language]
    if not t.passes:
        yield from wrapped(f"Even with every variable{of} in {high}, {listed(t.faults, 3)}.", "")
        yield from () if abs(t.worst.error) < t.worst.limit else _break_lines(t.worst, "")
        return
    total = len(t.mediump) + len(t.highp)
    yield f"{len(t.mediump):,} of {count(total, 'variable')}{of} can be {low}, taken as {mediump}."
    names = [name + f" (line {t.lines.get(name)})" * bool(t.lines.get(name)) for name in t.mediump]
    yield from wrapped(f"{low}: {'; '.join(names)}") if names else ()
    explained = [kept for kept in t.highp if kept.endless or (kept.broken and kept.broken.culprit)]
    for kept in explained:
        yield from wrapped(f"{high}: {kept.name} (line {kept.line})")
        yield from (
            _break_lines(kept.broken, f"in {low}, ") if kept.broken else [f"    in {low}, a loop never ends"]
        )
    others = [kept for kept in t.highp if kept not in explained]
    others_use = "code that these macros leave out" + ", or another entry point," * (low == "half")
    groups = {
        f"{high}, each with an input that breaks it in --json": [k.name for k in others if k.broken],
        f"{high} for {'the proof' if t.proof else 'a margin'}": [k.name for k in others if not k.broken],
        "left as written, since no result depends on them here": t.unused,
        f"left as written, since {others_use} names them": t.uncompiled,
    }
    for why, names in groups.items():
        yield from wrapped(f"{why}: {'; '.join(names)}") if names else ()
    judged = count(t.samples, "pixel" if "pixel" in t.worst.inputs else "sample")
    yield from wrapped(f"It is clean on {judged}. The closest call: {_outcome(t.worst)}.", "")
    if t.proof is None:
        yield OTHER_FRAMES if of else NO_PROOF
        return
    each = (
        "as accurate as the specification asks" if t.proof.not_covered else "rounded once, as it is written"
    )
    verdict = "PROVEN for every input in the ranges" if t.proven else f"NOT proven, even in {high}"
    yield from wrapped(f"{verdict}, if {low} is {mediump} and each operation is {each}:", "")
    yield from proof_lines(t.proof, accuracy)
