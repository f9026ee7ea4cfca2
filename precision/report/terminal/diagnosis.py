"""The results of `advise`, `worst` and `compare` as text."""

import shlex
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from precision.analysis.advising.advise import Advice
from precision.analysis.advising.remedy import ALTERS, CURES, HELPS, LUCK, Remedy
from precision.analysis.comparing.compare import PassComparison
from precision.analysis.comparing.tally import Difference, Largest, PixelBox
from precision.analysis.score import Score
from precision.analysis.searching.swim import Swim
from precision.analysis.searching.worst import Worst
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.summary import share
from precision.report.terminal.verdict import (
    SYMPTOMS,
    clean,
    in_units,
    listed,
    printable,
    story_lines,
    verdict_line,
    wrapped,
)
from precision.verdict import NOTHING, SHOWS, STAGES, UNSURE, Summary, count

IN_FULL = 6  # components that get lines of their own
HAVE_FIGURES = (
    "nonfinite",
    "slide",
    "overshoot",
    "level",
    "texels",
    "lost",
    "holes",
    "depth",
)  # see _figures
OWN_FLAGS = ("number", "method", "storage", "varying", "subpixel_bits", "profile")
RANGES = {
    "move": "the camera moves by {}",
    "turn": "the camera turns by {}°",
    "shift": "the picture shifts by {} px",
    "vertex": "each vertex moves by {}",
}
DIFFERENCES = STAGES | {
    "transform": "the vertex transform; compute one invariant position for both passes "
    "(`invariant gl_Position`, or `precise` in HLSL)",
    "storage": "the types that the vertices are stored in",
    "projection": "the projection",
    "clipping": "the clipper, which cuts the triangles differently; clip both passes alike, or clamp both",
    "method": "the method of interpolation",
    "number": "the number type; measure both with --budget to find the stage",
    "buffer": "the depth buffer's format or a bias",
    "geometry": "the triangles: the same surface is drawn from other vertices, which round differently",
    "close": "the surfaces are closer than their depths can tell; put both in one case for `advise`",
}


def flags(options: Mapping[str, Any]) -> list[str]:
    """`pr.measure`'s keywords as they are typed on the command line."""
    words = []
    for name, value in options.items():
        text = (",".join(value) or "none") if isinstance(value, tuple) else str(value)
        words += [f"--{name.replace('_', '-')}", text] if name in OWN_FLAGS else ["--set", f"{name}={text}"]
    return words


def measure_command(path: Path, options: Mapping[str, Any], pixels: list[tuple[int, int]] | None) -> str:
    """The command that reproduces a written case's figures."""
    chosen = (word for x, y in pixels or () for word in ("--pixel", f"{x},{y}"))
    return printable(shlex.join(["precision", "measure", path.as_posix(), *flags(options), *chosen]))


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
        yield f"Nothing{more} needs fixing: no error shows in this frame. `precision worst` tries others."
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
            yield from (f"      {printable(line)}" for line in code.split("\n"))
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
    triangles = (
        f" ({remedy.triangles_added:+,}{'' if remedy.verified else ' in the sample'})"
        if remedy.triangles_added
        else ""
    )
    how = f"; {' '.join(flags(remedy.options))}" if remedy.options else ""
    yield f"costs {remedy.cost}{triangles}{how}"
    if "centroid" in remedy.kinds and (shift := remedy.left.centroid_level) is not None:
        often = f", and by over 1/4 on {share(remedy.left.centroid_share or 0)} of pixels"
        yield f"centroid moves the unclamped mip level by up to {shift:.3g}{often}"
    yield from map(printable, remedy.caveats)


def _figures(v: Score) -> str:
    parts = [
        v.nonfinite and f"{v.nonfinite:,} NaN or infinite",
        v.slide_px and f"slide {v.slide_px:.3g} px",
        v.strays and f"{count(v.strays, 'pixel')} far out of range",
        "level" in v.shows and f"wrong mip level {share(v.wrong_level_share or 0)}",
        "texels" in v.shows and f"wrong texels {share(v.wrong_texel_share or 0)}",
        v.broken_constant_share is not None and f"changed constants {share(v.broken_constant_share)}",
        "lost" in v.shows and SYMPTOMS["lost"],
        v.fighting and f"a fight on {count(v.fighting, 'pixel')}",
        *(printable(text) for reason, text in v.faults.items() if reason not in HAVE_FIGURES),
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


def worst_lines(found: Worst) -> Iterator[str]:
    def sizes(values: list[float]) -> str:
        return f"up to {values[0]:g}" if len(set(values)) == 1 else f"up to {_vector(values)}"

    yield worst_verdict(found)
    yield ""
    yield "neighbourhood, either way: " + "; ".join(
        RANGES[name].format(sizes(v)) for name, v in found.ranges.items()
    )
    some = found.triangles_searched < found.given.triangles
    where = f", in {found.triangles_searched:,} of {count(found.given.triangles, 'triangle')}" if some else ""
    yield f"{count(found.trials, 'trial')} (seed {found.seed}) on samples of pixels{where}"
    if found.nonfinite_trials:
        yield f"{count(found.nonfinite_trials, 'trial')} made NaN or infinite values, which outrank any slide"
    yield ""
    yield f"as given     {_slide(found.given)}"
    yield f"worst found  {_slide(found.summary)}"
    facts = *story_lines(found.summary, everything=False)[1:], *depth_lines(found.summary)
    yield from (f"  {line}" for line in facts)
    for name, offset in found.offsets.items():
        moves = [_vector(row) for row in offset] if name == "vertex" else [_vector(offset)]
        more = f" and {len(moves) - 3:,} more" if moves[3:] else ""
        yield f"  {name:<10} {', '.join(moves[:3])}{more}"
    yield ""
    yield f"swim: the slide's change at one surface point, over {count(found.frames, 'step')} of such motion"
    yield from (f"  {swim_text(s)}" for s in found.swim[:IN_FULL])
    if rest := found.swim[IN_FULL:]:
        yield f"  and {count(len(rest), 'more component')}, with {sum(s.shows for s in rest):,} that show"
    if not found.swim:
        yield "  no point stays in sight, with a finite slide, for two frames in a row"
    yield ""
    yield "Both frames were measured on every pixel. The worst is the maximum over the trials, not a bound."


def worst_verdict(found: Worst) -> str:
    if found.summary.verdict == SHOWS:
        return verdict_line(found.summary).replace("SHOWS:", "SHOWS in the worst frame found:", 1)
    if found.verdict == SHOWS:
        swim = found.swim[0]
        how = "is NaN or infinite" if swim.nonfinite else f"swims {swim.worst_px:.3g} px between frames"
        return f"The error SHOWS in motion: {printable(swim.name)} {how}."
    if found.summary.verdict == UNSURE:
        return verdict_line(found.summary).replace("No verdict:", "No verdict on the worst frame found:", 1)
    return f"{clean(found.summary)}: the error does not show in any frame that was tried, and does not swim."


def swim_text(s: Swim) -> str:
    verdict = "SHOWS" if s.shows else "does not show" if s.reaches_floor else "is below the threshold"
    broken = f"; {s.nonfinite:,} not finite" if s.nonfinite else ""
    most = f"{s.worst_px:.3g} px from pixel {s.x},{s.y}, at step {s.frame}; median {s.median_px:.3g}"
    return f"{printable(s.name)}: the swim {verdict}" + (f": worst {most}" if s.steps else "") + broken


def _vector(values: list[float]) -> str:
    return "(" + ", ".join(f"{v:g}" for v in values) + ")"


def _slide(summary: Summary) -> str:
    """The verdict, with the slide of the attribute that shows most."""
    verdict = (
        f"SHOWS ({', '.join(SYMPTOMS[reason] for reason in summary.shows)})" if summary.shows else "clean"
    )
    for a in (summary.attributes[index] for index in summary.ranking):
        if stray := a.spots.get("overshoot"):
            where = f"at pixel {stray.x},{stray.y} of triangle {stray.triangle}"
            return f"{verdict}; overshoot {in_units(a, stray.worst)} in {printable(a.name)} {where}"
        if at := a.seen_slide or a.slide_px:
            where = f"at pixel {at.x},{at.y} of triangle {at.triangle}"
            floor = "" if a.seen_slide else ", below the threshold"
            return f"{verdict}; slide {at.worst:.3g} px in {printable(a.name)} {where}{floor}"
    return verdict


def comparison_lines(found: PassComparison) -> Iterator[str]:
    showing, clean = ([d for d in found.attributes if bool(d.shows) == shows] for shows in (True, False))
    if found.verdict == SHOWS:
        faults = [f"{d.name} ({', '.join(SYMPTOMS[reason] for reason in d.shows)})" for d in showing]
        yield f"The difference SHOWS: {listed([count(found.holes, 'hole')] * bool(found.holes) + faults, 3)}."
    elif found.verdict == NOTHING:
        yield "Nothing is compared: no pixel is drawn in both."
    else:
        yield "Clean: no difference between the two shows."
    for letter, table, only in ("A", found.a, found.only_a), ("B", found.b, found.only_b):
        extra = f"; only it has {', '.join(only)}" if only else ""
        yield printable(f"{letter}: {table['name']} ({table['number']}, {table['method']}){extra}")
    if found.settings:
        both = (f"{name} ({a} and {b})" for name, (a, b) in found.settings.items())
        yield from _wrapped(printable(f"settings that differ: {', '.join(both)}"), "")
    for d in (showing + clean)[:IN_FULL]:
        yield ""
        yield from _difference_lines(d, d.name == found.depth)
    if rest := (showing + clean)[IN_FULL:]:
        yield ""
        yield f"and {listed([d.name for d in rest])}, with {len(showing[IN_FULL:]):,} that show"


def _difference_lines(d: Difference, is_depth: bool) -> Iterator[str]:
    def region(r: PixelBox) -> str:
        return f"{count(r.pixels, 'pixel')} within {r.left},{r.top} to {r.right},{r.bottom}"

    def largest(at: Largest, unit: str = "") -> str:
        return f"{at.value:.3g}{unit} at pixel {at.x},{at.y}"

    if not d.both:
        yield f"{printable(d.name)}: no pixel is drawn in both"
    else:
        verdict = f"{share(d.differ.pixels / d.both)} differ" if d.differ else "the same"
        yield f"{printable(d.name)} ({d.kind}): {count(d.both, 'pixel')} drawn in both, {verdict}"
    if d.differ:
        yield f"  differ       {region(d.differ)}"
    if d.differ and d.difference:
        yield f"  B - A        largest {largest(d.difference)}"
    if d.flicker_px and d.flicker_px.value:
        visibly = f"visibly on {count(d.flickering, 'pixel')}"
        yield f"  flicker      the slide moves by up to {largest(d.flicker_px, ' px')}; {visibly}"
    if d.truth_differs:
        yield f"  truth        differs too, on {count(d.truth_differs, 'pixel')}"
    for label, r in ("only in A", d.only_a), ("only in B", d.only_b), ("in neither", d.neither):
        if r:
            yield f"  {label:<12} {region(r)}"
    if any(d.nonfinite):
        yield "  nonfinite    {:,} in A, {:,} in B".format(*d.nonfinite)
    if any(d.hidden):
        rows = "{:,} of A's rows and {:,} of B's".format(*d.hidden)
        yield f"  hidden       {rows} give way to another triangle; --by-triangle pairs them all"
    if d.nearer and d.both:
        sides = [f"{letter} on {count(n, 'pixel')}" for letter, n in zip("AB", d.nearer, strict=True) if n]
        yield f"  truly nearer {', '.join(sides) or 'neither: they lie in one plane'}"
    for cause in d.causes:
        yield f"  cause        {DIFFERENCES[cause]}"
    if f := d.fight:
        yield f"  they FIGHT   on {region(f.where)}: A's depth is less on {f.a_less:,}, B's on {f.b_less:,}"
        yield f"               {f.coplanar:,} truly equal but drawn apart, {f.tied:,} apart but drawn equal"
        yield f"               {f.swapped:,} drawn in the wrong order"
        if f.gap.value:
            yield f"               {f.should_win} should win, and is drawn behind by up to {largest(f.gap)}"
            yield "               an offset towards the eye must exceed that"
        else:
            yield f"               {f.should_win} should win, and is never drawn behind"
    elif is_depth and d.both:
        yield "  no fight     the depths are in their true order wherever both are finite"
