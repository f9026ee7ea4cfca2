"""What `advise` says."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from precision.analysis.advising.remedy import (
    HARMS,
    NO_HELP,
    PictureAdvice,
    PictureRemedy,
    R,
    Remedy,
    SourceAdvice,
    SourceRemedy,
)
from precision.analysis.score import Score
from precision.graph.ranges import Ranges
from precision.printing import printable
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.shaders import HEADING_LINES, shader_headline
from precision.report.terminal.text import fitted, share, wrapped
from precision.report.terminal.verdict import reasons_text, story_lines
from precision.verdict import CLEAN, NOTHING, Summary, Symptom, count, figure

# The reasons that `_figures` has a figure for. Any other is told in its symptom's words.
HAVE_FIGURES = ("nonfinite", "slide", "overshoot", "level", "texels", "lost", "holes", "depth")
OWN_FLAGS = ("number", "method", "storage", "varying", "subpixel_bits", "profile")
NOT_TRIED = "No cure was tried, since nothing is known to show."
SHOWN = 3  # remedies of a shader alone or a formula that are printed with their code


def _flags(options: Mapping[str, Any]) -> list[str]:
    """`pr.measure`'s keywords as they are typed on the command line."""
    words = []
    for name, value in options.items():
        text = (",".join(value) or "none") if isinstance(value, tuple) else str(value)
        words += [f"--{name.replace('_', '-')}", text] if name in OWN_FLAGS else ["--set", f"{name}={text}"]
    return words


def picture_advice_lines(heading: Sequence[str], advice: PictureAdvice) -> Iterator[str]:
    before, summary = advice.before, advice.summary
    yield from (*story_lines(summary, everything=False), *heading, "", *depth_lines(summary))
    if summary.verdict == NOTHING:
        return
    if advice.incurable:
        yield from _wrapped(
            f"Nothing helps where the vertices themselves hold a NaN or an infinity, as they do in "
            f"{printable(', '.join(advice.incurable))}: look at what computes them. "
            "The figures below leave those pixels out.",
            "",
        )
    yield f"as given: {_figures(before)}" + (f", {count(advice.holes, 'hole')}" if advice.holes else "")
    yield ""
    if not before.shows:
        more = " else" if advice.incurable else " in the rounding" if summary.suspects else ""
        others = "" if summary.is_of_frame else " `precision worst` tries others."
        yield (
            NOT_TRIED
            if before.faults
            else f"Nothing{more} needs fixing: no error shows in this frame.{others}"
        )
        return
    ranked = [r for r in advice.remedies if r.verdict not in (NO_HELP, HARMS)]
    yield from _ranking(advice.best, ranked, _picture_details)
    for verdict, rest in groupby(advice.remedies[len(ranked) :], lambda remedy: remedy.verdict):
        yield ""
        yield f"{verdict.capitalize()}:"
        for remedy in rest:
            mark = "" if remedy.verified else " (sample)"
            yield from _wrapped(f"{_action(remedy)}: {_figures(remedy.left)}{_changes(remedy)}{mark}", "  ")
    if advice.sample_pixels:
        yield ""
        yield f"The sample is {count(advice.sample_pixels, 'pixel')}, the worst ones among them."


def source_advice_lines(heading: Sequence[str], advice: SourceAdvice, ranges: Ranges) -> Iterator[str]:
    from precision.report.terminal.formulas import sample_text  # slow to load, and a case needs none of it

    def place(_: Summary, s: Symptom) -> str:
        return "" if s.inputs is None else sample_text(s.inputs, ranges, s.cause, brief=True)

    is_clean = advice.summary.verdict == CLEAN if advice.summary else not advice.before.faults
    if advice.summary:
        yield from (*story_lines(advice.summary, False, shader_headline(advice.summary), place), "")
    yield from fitted(zip(heading), HEADING_LINES if ranges.guessed else 4, False, "  …")
    if not (advice.summary or is_clean):
        yield f"  as given, it {' and '.join(advice.before.faults.values())}"
    yield ""
    if not advice.before.shows:
        yield "Nothing needs fixing." if is_clean else NOT_TRIED
        return
    useful = [remedy for remedy in advice.remedies if remedy.useful][:SHOWN]
    yield from _ranking(advice.best, useful, partial(_source_details, "" if advice.summary else " ulps"))
    if advice.needs:
        tried = [advice.tried, *(remedy.actions[-1] for remedy in advice.remedies if not remedy.useful)]
        text = f"Tried: {'; '.join(dict.fromkeys(filter(None, tried))) or 'no cure applies'}."
        yield from ("", *wrapped(text, ""), *wrapped(advice.needs, ""))


def _ranking(best: R | None, ranked: Sequence[R], details: Callable[[R], Iterable[str]]) -> Iterator[str]:
    """The outcome, and then each remedy with its code."""
    if best is None:
        yield "Nothing helps: no cure that was tried clearly lowers the error and keeps the true result."
    elif best.is_cure:
        yield from wrapped(f"Best: {_action(best)}.", "")
    else:
        yield from wrapped(f"Nothing is a full cure. The best leaves {_remaining(best)}.", "")
    printed: set[str] = set()
    for rank, remedy in enumerate(ranked, start=1):
        yield ""
        yield from _wrapped(f"{rank:2}. {remedy.verdict.upper()}: {_action(remedy)}", "")
        for line in (*details(remedy), *remedy.caveats):
            yield from _wrapped(line, "    ")
        for code in (code for code in remedy.code if remedy.useful and code not in printed):
            printed.add(code)
            yield from (f"      {printable(line.expandtabs(4))}" for line in code.split("\n"))


def _action(remedy: Remedy) -> str:
    return printable("; then ".join(remedy.actions))


def _remaining(remedy: Remedy) -> str:
    original = remedy.against_original if isinstance(remedy, PictureRemedy) else None
    if faults := remedy.left.faults or (original or remedy.left).faults:
        return "this: " + printable("; ".join(faults.values()))
    return "nothing in this frame, but too little margin for others"


def _source_details(unit: str, remedy: SourceRemedy) -> Iterator[str]:
    samples = count(remedy.samples, "fresh sample")
    proof = "not proven" if remedy.proven is None else f"proven to be within {figure(remedy.proven)}{unit}"
    if remedy.left.faults:
        yield f"leaves this, on {samples}: {'; '.join(remedy.left.faults.values())}"
    else:
        yield f"nothing shows on {samples}, whose worst error is {figure(remedy.error)}{unit}; {proof}"
    yield f"costs {remedy.cost}"


def _picture_details(remedy: PictureRemedy) -> Iterator[str]:
    scope = "every pixel" if remedy.verified else "sample only"
    yield f"leaves {_figures(remedy.left)}{_changes(remedy)} ({scope})"
    if remedy.against_original:
        yield f"against the original values: {_figures(remedy.against_original)}"
    if remedy.rerolled and remedy.rerolled.shows:
        yield f"the same picture with other roundings: {_figures(remedy.rerolled)}"
    among = "" if remedy.verified else " in the sample"
    triangles = f" ({remedy.triangles_added:+,}{among})" if remedy.triangles_added else ""
    how = f"; {' '.join(_flags(remedy.options))}" if remedy.options else ""
    yield f"costs {remedy.cost}{triangles}{how}"
    if "centroid" in remedy.kinds and (shift := remedy.left.centroid_level) is not None:
        often = f", and by over 1/4 on {share(remedy.left.centroid_share or 0)} of pixels"
        yield f"centroid moves the unclamped mip level by up to {shift:.3g}{often}"


def _figures(v: Score) -> str:
    parts = [
        v.nonfinite and not v.is_of_frame and f"{v.nonfinite:,} NaN or infinite",
        v.slide_px and f"slide {v.slide_px:.3g} px",
        v.strays and f"{count(v.strays, 'pixel')} far out of range",
        "level" in v.shows and f"wrong mip level {share(v.wrong_level_share or 0)}",
        "texels" in v.shows and f"wrong texels {share(v.wrong_texel_share or 0)}",
        v.broken_constant_share is not None and f"changed constants {share(v.broken_constant_share)}",
        "lost" in v.shows and reasons_text(["lost"]),
        v.fighting and f"a fight on {count(v.fighting, 'pixel')}",
        *(
            printable(text)
            for reason, text in v.faults.items()
            if v.is_of_frame or reason not in HAVE_FIGURES
        ),
    ]
    return ", ".join(part for part in parts if isinstance(part, str)) or "no error that shows"


def _changes(remedy: PictureRemedy) -> str:
    parts = [
        remedy.pixels_cut and f"cuts away {count(remedy.pixels_cut, 'pixel')}",
        remedy.pixels_added and f"adds {count(remedy.pixels_added, 'pixel')}",
        remedy.holes and f"{count(remedy.holes, 'hole')}",
    ]
    return "".join(f", {part}" for part in parts if part)


def _wrapped(text: str, indent: str) -> list[str]:
    return wrapped(text, indent, hang=4 - len(indent))
