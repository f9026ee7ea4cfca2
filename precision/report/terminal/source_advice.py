"""What `advise` says of a shader alone, or of a formula."""

from collections.abc import Iterator

from precision.analysis.advising.remedy import CURES
from precision.analysis.advising.source_advice import SourceAdvice, SourceRemedy
from precision.report.terminal.text import printable, wrapped
from precision.report.terminal.verdict import story_lines
from precision.verdict import CLEAN, count, figure

SHOWN = 3  # remedies that are printed with their code


def source_advice_lines(advice: SourceAdvice, heading: list[str]) -> Iterator[str]:
    if advice.summary and advice.summary.verdict != CLEAN:
        yield from story_lines(advice.summary, everything=False)
        yield ""
    yield from heading
    if not advice.summary and advice.before.shows:
        yield f"as given, it {' and '.join(advice.before.faults.values())}"
    yield ""
    if not advice.before.shows:
        is_open = advice.summary and advice.summary.verdict != CLEAN
        yield (
            "No cure was tried, since nothing is known to show."
            if is_open
            else "Nothing needs fixing at these samples."
        )
        return
    useful = [remedy for remedy in advice.remedies if remedy.useful][:SHOWN]
    if not useful:
        yield "Nothing helps: no change that was tried clearly lowers the error and keeps the true values."
    elif useful[0].verdict == CURES:
        yield from wrapped(f"Best: {'; then '.join(useful[0].actions)}.", "")
    else:
        yield "Nothing is a full cure."
    for rank, remedy in enumerate(useful, start=1):
        yield ""
        yield from wrapped(f"{rank:2}. {remedy.verdict.upper()}: {'; then '.join(remedy.actions)}", "", 4)
        for line in (_judged(remedy, bool(advice.summary)), f"costs {remedy.cost}", *remedy.caveats):
            yield from wrapped(line, "    ", 0)
        yield from (
            f"      {printable(line.expandtabs(4))}" for code in remedy.code for line in code.split("\n")
        )
    if not useful or useful[0].verdict != CURES:
        others = [remedy.actions[-1] for remedy in advice.remedies if not remedy.useful]
        yield ""
        yield from wrapped(
            f"Tried: {'; '.join(filter(None, [advice.tried, *dict.fromkeys(others)])) or 'no cure applies'}.",
            "",
        )
        yield from wrapped(advice.needs, "")


def _judged(remedy: SourceRemedy, is_shader: bool) -> str:
    samples, unit = count(remedy.samples, "fresh sample"), "" if is_shader else " ulps"
    if remedy.left.faults:
        return f"leaves this, on {samples}: {'; '.join(remedy.left.faults.values())}"
    proof = "not proven" if remedy.proven is None else f"proven to be within {figure(remedy.proven)}{unit}"
    return f"off by at most {figure(remedy.error)}{unit} on {samples}; {proof}"
