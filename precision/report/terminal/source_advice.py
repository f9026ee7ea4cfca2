"""What `advise` says of a shader alone, or of a formula."""

from collections.abc import Iterator

from precision.analysis.advising.remedy import CURES
from precision.analysis.advising.source_advice import SourceAdvice, SourceRemedy
from precision.graph.ranges import Ranges
from precision.report.terminal.formulas import sample_text
from precision.report.terminal.shaders import HEADING_LINES, shader_headline
from precision.report.terminal.text import fitted, printable, wrapped
from precision.report.terminal.verdict import story_lines
from precision.verdict import CLEAN, Summary, Symptom, count, figure

SHOWN = 3  # remedies that are printed with their code


def source_advice_lines(advice: SourceAdvice, ranges: Ranges, heading: list[str]) -> Iterator[str]:
    def place(_: Summary, s: Symptom) -> str:
        return "" if s.inputs is None else sample_text(s.inputs, ranges, s.cause, brief=True)

    is_clean = advice.summary.verdict == CLEAN if advice.summary else not advice.before.faults
    if advice.summary:
        yield from story_lines(advice.summary, False, shader_headline(advice.summary), place)
        yield ""
    yield from fitted(zip(heading), HEADING_LINES if ranges.guessed else 4, False, "  …")
    if not (advice.summary or is_clean):
        yield f"  as given, it {' and '.join(advice.before.faults.values())}"
    yield ""
    if advice.before.shows:
        yield from _remedy_lines(advice)
    else:
        yield "Nothing needs fixing." if is_clean else "No cure was tried, since nothing is known to show."


def _remedy_lines(advice: SourceAdvice) -> Iterator[str]:
    useful = [remedy for remedy in advice.remedies if remedy.useful][:SHOWN]
    if is_cured := bool(useful) and useful[0].verdict == CURES:
        yield from wrapped(f"Best: {'; then '.join(useful[0].actions)}.", "")
    elif useful:
        yield "Nothing is a full cure."
    else:
        yield "Nothing helps: no change that was tried clearly lowers the error and keeps the true values."
    for rank, remedy in enumerate(useful, start=1):
        yield ""
        yield from wrapped(f"{rank:2}. {remedy.verdict.upper()}: {'; then '.join(remedy.actions)}", "", 4)
        for line in (_judged(remedy, bool(advice.summary)), f"costs {remedy.cost}", *remedy.caveats):
            yield from wrapped(line, "    ", 0)
        for code in remedy.code:
            yield from (f"      {printable(line.expandtabs(4))}" for line in code.split("\n"))
    if not is_cured:
        tried = [advice.tried, *(remedy.actions[-1] for remedy in advice.remedies if not remedy.useful)]
        yield ""
        yield from wrapped(
            f"Tried: {'; '.join(dict.fromkeys(filter(None, tried))) or 'no cure applies'}.", ""
        )
        yield from wrapped(advice.needs, "")


def _judged(remedy: SourceRemedy, is_shader: bool) -> str:
    samples, unit = count(remedy.samples, "fresh sample"), "" if is_shader else " ulps"
    if remedy.left.faults:
        return f"leaves this, on {samples}: {'; '.join(remedy.left.faults.values())}"
    proof = "not proven" if remedy.proven is None else f"proven to be within {figure(remedy.proven)}{unit}"
    return f"nothing shows on {samples}, whose worst error is {figure(remedy.error)}{unit}; {proof}"
