"""What `measure` says of a shader alone."""

from collections.abc import Iterator

from precision.report.terminal.formulas import wrapped
from precision.report.terminal.verdict import listed, symptoms_line
from precision.verdict.purposes import Purpose
from precision.verdict.summary import CLEAN, NOTHING, Summary
from precision.verdict.symptom import count


def verdict_lines(summary: Summary) -> Iterator[str]:
    lines = {
        CLEAN: "Clean: at these samples, no error reaches the limit of its kind.",
        NOTHING: "Nothing is measured: no sample has a true value.",
    }
    yield from wrapped(lines.get(summary.verdict) or symptoms_line(summary))
    for a in (summary.attributes[index] for index in summary.ranking):
        if b := a.banding:
            distinct = count(b.distinct, "distinct value")
            yield from wrapped(f"banding: {a.name} has {distinct}, where the truth has {b.possible:,}")
    kinds: dict[str, list[str]] = {}
    for a in summary.attributes:
        kinds.setdefault(_judged_as(a.purpose), []).append(a.name)
    for kind, names in kinds.items():
        yield from wrapped(f"judged as {kind}: {listed(names)}")


def _judged_as(p: Purpose) -> str:
    return (
        f"{p.kind} ({'guessed; ' * p.guessed}{'tolerance' if p.tolerance else 'limit'} {p.in_units(p.floor)})"
    )
