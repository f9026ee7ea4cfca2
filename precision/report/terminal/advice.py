"""What `advise` says."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from precision.analysis.advising.advise import Advice
from precision.analysis.advising.remedy import ALTERS, CURES, HELPS, LUCK, Remedy
from precision.analysis.score import Score
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.text import printable, share, wrapped
from precision.report.terminal.verdict import reasons_text, story_lines
from precision.verdict import NOTHING, count

# The reasons that `_figures` has a figure for. Any other is told in its symptom's words.
HAVE_FIGURES = ("nonfinite", "slide", "overshoot", "level", "texels", "lost", "holes", "depth")
OWN_FLAGS = ("number", "method", "storage", "varying", "subpixel_bits", "profile")


def _flags(options: Mapping[str, Any]) -> list[str]:
    """`pr.measure`'s keywords as they are typed on the command line."""
    words = []
    for name, value in options.items():
        text = (",".join(value) or "none") if isinstance(value, tuple) else str(value)
        words += [f"--{name.replace('_', '-')}", text] if name in OWN_FLAGS else ["--set", f"{name}={text}"]
    return words


def advice_lines(advice: Advice) -> Iterator[str]:
    before, summary = advice.before, advice.summary
    yield from story_lines(summary, everything=False)
    yield ""
    yield from depth_lines(summary)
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
    if before.faults and not before.shows:
        yield "No cure was tried, since nothing is known to show."
        return
    if not before.shows:
        more = " else" if advice.incurable else " in the rounding" if summary.suspects else ""
        others = "" if summary.is_of_frame else " `precision worst` tries others."
        yield f"Nothing{more} needs fixing: no error shows in this frame.{others}"
        return

    ranked = [r for r in advice.remedies if r.verdict in (CURES, HELPS, ALTERS, LUCK)]
    if advice.best is None:
        yield "Nothing helps: no cure that was tried clearly lowers the visible error and keeps the picture."
    elif advice.best.verdict == HELPS:
        yield f"Nothing is a full cure. The best leaves {_remaining(advice.best)}."
    else:
        yield f"Best: {_action(advice.best)}."
    printed: set[str] = set()
    for rank, remedy in enumerate(ranked, start=1):
        yield ""
        yield from _wrapped(f"{rank:2}. {remedy.verdict.upper()}: {_action(remedy)}", "")
        for line in _details(remedy):
            yield from _wrapped(line, "    ")
        for code in (code for code in remedy.code if remedy.useful and code not in printed):
            printed.add(code)
            yield from (f"      {printable(line.expandtabs(4))}" for line in code.split("\n"))
    for verdict, rest in groupby(advice.remedies[len(ranked) :], lambda remedy: remedy.verdict):
        yield ""
        yield f"{verdict.capitalize()}:"
        for remedy in rest:
            mark = "" if remedy.verified else " (sample)"
            yield from _wrapped(f"{_action(remedy)}: {_figures(remedy.left)}{_changes(remedy)}{mark}", "  ")
    if advice.sample_pixels:
        yield ""
        yield f"The sample is {count(advice.sample_pixels, 'pixel')}, the worst ones among them."


def _action(remedy: Remedy) -> str:
    return printable("; then ".join(remedy.actions))


def _remaining(remedy: Remedy) -> str:
    if faults := remedy.left.faults or (remedy.against_original or remedy.left).faults:
        return "this: " + printable("; ".join(faults.values()))
    return "nothing in this frame, but too little margin for others"


def _details(remedy: Remedy) -> Iterator[str]:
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
    yield from map(printable, remedy.caveats)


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


def _changes(remedy: Remedy) -> str:
    parts = [
        remedy.pixels_cut and f"cuts away {count(remedy.pixels_cut, 'pixel')}",
        remedy.pixels_added and f"adds {count(remedy.pixels_added, 'pixel')}",
        remedy.holes and f"{count(remedy.holes, 'hole')}",
    ]
    return "".join(f", {part}" for part in parts if part)


def _wrapped(text: str, indent: str) -> list[str]:
    return wrapped(text, indent, hang=4 - len(indent))
