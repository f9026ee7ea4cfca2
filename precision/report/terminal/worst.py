"""What `worst` says."""

from collections.abc import Iterator

from precision.analysis.searching.swim import Swim
from precision.analysis.searching.worst import Worst
from precision.printing import printable
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.verdict import clean, in_a_word, in_units, story_lines, verdict_line
from precision.verdict import SHOWS, UNSURE, Summary, count

IN_FULL = 6  # components that get lines of their own
RANGES = {
    "move": "the camera moves by {}",
    "turn": "the camera turns by {}°",
    "shift": "the picture shifts by {} px",
    "vertex": "each vertex moves by {}",
}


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
    verdict = in_a_word(summary)
    for a in (summary.attributes[index] for index in summary.ranking):
        if stray := a.spots.get("overshoot"):
            where = f"at pixel {stray.x},{stray.y} of triangle {stray.triangle}"
            return f"{verdict}; overshoot {in_units(a, stray.worst)} in {printable(a.name)} {where}"
        if at := a.seen_slide or a.slide_px:
            where = f"at pixel {at.x},{at.y} of triangle {at.triangle}"
            floor = "" if a.seen_slide else ", below the threshold"
            return f"{verdict}; slide {at.worst:.3g} px in {printable(a.name)} {where}{floor}"
    return verdict
