"""A verdict in words: each symptom with its place and its cause, in as many lines as there is room for."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence

from precision.printing import printable
from precision.report.terminal.text import MORE, listed, wrapped
from precision.verdict import (
    CLEAN,
    NOTHING,
    SHOWS,
    STORIES,
    VISIBLE_SLIDE_PX,
    AttributeSummary,
    Purpose,
    Summary,
    Symptom,
    count,
    family,
    place_of,
)

SYMPTOMS = {  # by reason, where that word will not do
    "nonfinite": "NaN or infinite values",
    "undefined": "the formula has no value",
    "lost": "a triangle is lost",
    "strays": "stray pixels",
    "branch": "a branch goes the other way",
    "collapsed": "noise collapses",
    "blocks": "blocks of noise move",
    "seam": "a seam is drawn twice",
    "edges": "an edge moves",
    "slide": "the picture slides",
    "color": "wrong colours",
    "texels": "wrong texels",
    "constant": "a constant varies",
    "integer": "an integer truncates to another",
    "depth": "the wrong surface wins",
    "overshoot": "values far outside their range",
    "fragile": "a driver simplifies it",
    "level": "the wrong mip level",
}
LEADING = 3  # stories in the verdict line
STORY_LINES = 18  # the most that a short answer's stories take
OPENINGS = {"shows": "Also", "doubt": "In doubt", "note": "Note"}


def in_a_word(summary: Summary) -> str:
    return f"SHOWS ({reasons_text(summary.shows)})" if summary.shows else summary.verdict


def reasons_text(reasons: Sequence[str]) -> str:
    return ", ".join(SYMPTOMS.get(reason, reason) for reason in reasons)


def clean(summary: Summary) -> str:
    """The word, with the threshold if that allows a slide which can be seen."""
    lenient = summary.threshold_px > VISIBLE_SLIDE_PX
    return f"Clean, if a slide of {summary.threshold_px:g} px is allowed" if lenient else "Clean"


def verdict_line(summary: Summary, most: int | None = LEADING) -> str:
    """The verdict, with the first few stories; with None, only the first and no count."""
    left_out = [each.draw for each in summary.symptoms if each.reason == "left_out"]
    but = f" {count(len(left_out), 'draw')} left out: {listed(left_out, 3)}." if left_out else ""
    return _sentence(summary, most) + but


def _sentence(summary: Summary, most: int | None) -> str:
    if summary.verdict == NOTHING:
        if summary.picture.pixels:
            return "Nothing is measured: no visible pixel is drawn with a value."
        return "Nothing is drawn, so there is no error to measure."
    if summary.verdict == CLEAN:
        pixels = count(summary.picture.pixels, "visible pixel")
        return f"{clean(summary)}: the error does not show on {pixels}."
    weight, opening = ("shows", "The error SHOWS") if summary.verdict == SHOWS else ("doubt", "No verdict")
    found = [printable(summary.told(lead)) for lead, *_ in summary.stories if lead.weight == weight]
    more = f"; and {len(found) - most:,} more" if most and found[most:] else ""
    return f"{opening}: {'; '.join(found[: most or 1])}{more}."


def at_pixel(summary: Summary, symptom: Symptom) -> str:
    if not (spot := symptom.spot):
        return ""
    triangle = f" of triangle {spot.triangle}" if summary.triangles > 1 and spot.triangle >= 0 else ""
    return f"pixel {spot.x},{spot.y}{triangle}"


def story_lines(
    summary: Summary, everything: bool, verdict: str = "", place: Callable[[Summary, Symptom], str] = at_pixel
) -> list[str]:
    """The verdict, and then each story with its place and its cause. With `everything`, each symptom."""
    stories = [[s] for s in summary.symptoms] if everything else summary.stories
    stories.sort(key=lambda story: list(OPENINGS).index(story[0].weight))
    verdict, told = verdict or verdict_line(summary, None), dict[Hashable, Symptom]()
    lines = [] if stories and stories[0][0].weight != "note" else [verdict]
    for n, (s, *others) in enumerate(stories):
        block = [f"{OPENINGS[s.weight]}: {printable(summary.told(s))}." if lines else verdict]
        is_counted = s.pixels < 2 or f"{s.pixels:,} " in s.text
        names = list(filter(None, (summary.name_of(each) or each.draw for each in others)))
        where = [
            place(summary, s) + ("" if is_counted else f", the worst of {s.pixels:,}"),
            place_of(s) if s.line else "",
            f"likewise {listed(names, 3)}" if names else "",
        ]
        parts = {"where": "; ".join(filter(None, where))}
        if s.cause:
            is_new = (first := told.setdefault(s.cause.key, s)) is s or everything or first.output is None
            assert first.cause
            is_new |= s.cause.coarse != first.cause.coarse and not s.cause.culprit  # it names its own value
            again = "the same" if first.output == s.output else f"as for {summary.name_of(first)}"
            parts["cause"] = s.cause.text if is_new else again
        for label, text in parts.items():
            block += wrapped(f"{label}  {text}", hang=7, most=None if everything else 5) if text else ()
        if not everything and (n == STORIES or len(lines) + len(block) >= STORY_LINES):
            return [*lines, f"And {count(len(stories) - n, 'more symptom')}; {MORE}."]
        lines += block
    return lines


def in_units(a: AttributeSummary, size: float) -> str:
    """A difference in a component, in texels if it has them."""
    texels = a.purpose.texture_size
    return f"{size * texels:.3g} texels" if texels else f"{size:.3g}"


def kind_lines(summary: Summary) -> Iterator[str]:
    """What each output was taken for, with the least error that counts."""
    kinds: dict[str, dict[str, None]] = {}
    for p in (summary.attributes[index].purpose for index in summary.ranking):
        kind = f"{p.kind} ({'guessed; ' * p.guessed}{_threshold(p)})"
        kinds.setdefault(kind, {})[family(p.name)] = None
    yield from (f"judged as {kind}: {listed(list(names), 5)}" for kind, names in kinds.items())


def _threshold(p: Purpose) -> str:
    if p.tolerance:
        return f"tolerance {p.tolerance:.3g}"
    if math.isinf(p.floor):
        return "must let the right surface win" if p.kind == "depth" else "must truncate to the same number"
    steps = f"{'an' if p.is_shaded_color else 'half an'} 8-bit step"
    return f"threshold {steps if p.kind == 'color' else p.in_units(p.floor)}"
