"""A verdict in words: each symptom with its place and its cause, in as many lines as there is room for."""

import math
import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import PurePath

from precision.verdict import (
    CLEAN,
    NOTHING,
    SHOWS,
    VISIBLE_SLIDE_PX,
    AttributeSummary,
    Purpose,
    Summary,
    Symptom,
    count,
    family,
    figure,
    some_of,
)


class _Words(dict[str, str]):
    def __missing__(self, reason: str) -> str:
        return reason


SYMPTOMS = _Words(
    {
        "nonfinite": "NaN or infinite values",
        "undefined": "the formula has no value",
        "lost": "a triangle is lost",
        "holes": "holes",
        "strays": "stray pixels",
        "branch": "a branch goes the other way",
        "collapsed": "noise collapses",
        "seam": "a seam is drawn twice",
        "edges": "an edge moves",
        "slide": "the picture slides",
        "texels": "wrong texels",
        "constant": "a constant varies",
        "integer": "an integer truncates to another",
        "depth": "the wrong surface wins",
        "overshoot": "values far outside their range",
        "level": "the wrong mip level",
    }
)
LEADING = 3  # stories in the verdict line
WIDTH, LINES = 110, 30  # of a short answer
STORIES, STORY_LINES = 6, 18  # the most that it tells, and the most lines that they take
OPENINGS = {"shows": "Also", "doubt": "In doubt", "note": "Note"}
MOST_ULPS = 10_000  # a larger count says only that the truth is near 0, or that the value is lost
MORE = "--all has the rest"

Block = Sequence[str]  # lines that are printed together, or not at all


def printable(text: object) -> str:
    """Users' text with control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def listed(items: Sequence[object], most: int = 8) -> str:
    return printable(some_of(items, most))


def wrapped(text: str, indent: str = "  ", hang: int = 2, most: int | None = None) -> list[str]:
    """Lines end only at spaces, so that a number keeps its sign and an input can be copied."""
    style = {"break_long_words": False, "break_on_hyphens": False, "max_lines": most, "placeholder": " …"}
    wrapper = textwrap.TextWrapper(WIDTH, indent, indent + " " * hang, **style)  # type: ignore[arg-type]
    return wrapper.wrap(printable(text))


def fitted(blocks: Iterable[Block], room: int | None, more: str = f"… {MORE}") -> list[str]:
    """As many of the blocks as fit in so many lines, and a last line that says if any is left out."""
    blocks, lines = list(blocks), list[str]()
    if room is None or sum(map(len, blocks)) <= room:
        return [line for block in blocks for line in block]
    for block in blocks:
        lines += block if len(lines) + len(block) < room else ()
    return [*lines, more]


def next_lines(commands: Sequence[str]) -> list[str]:
    """Each command is on one line, so that it can be pasted."""
    lines = [f"{'  or' if n else 'Next'}: {printable(command)}" for n, command in enumerate(commands)]
    return ["", *lines] if lines else []


def slide_text(px: float, viewport: tuple[int, int]) -> str:
    return "farther than the frame is wide" if px > max(viewport) else f"{px:.3g} px"


def ulps_text(ulps: float) -> str:
    return f" ({figure(ulps)} ulps)" if ulps < MOST_ULPS else ""


def clean(summary: Summary) -> str:
    """The word, with the threshold if that allows a slide which can be seen."""
    lenient = summary.threshold_px > VISIBLE_SLIDE_PX
    return f"Clean, if a slide of {summary.threshold_px:g} px is allowed" if lenient else "Clean"


def verdict_line(summary: Summary, most: int | None = LEADING) -> str:
    """The verdict in a sentence, with the first few stories; with None, only the first and no count."""
    if summary.verdict == NOTHING:
        if summary.picture.pixels:
            return "Nothing is measured: no visible pixel is drawn with a value."
        return "Nothing is drawn, so there is no error to measure."
    if summary.verdict == CLEAN:
        pixels = count(summary.picture.pixels, "visible pixel")
        return f"{clean(summary)}: the error does not show on {pixels}."
    weight, opening = ("shows", "The error SHOWS") if summary.verdict == SHOWS else ("doubt", "No verdict")
    found = [symptom_text(summary, lead) for lead, *_ in summary.stories if lead.weight == weight]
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
        block = [f"{OPENINGS[s.weight]}: {symptom_text(summary, s)}." if lines else verdict]
        is_counted = s.pixels < 2 or f"{s.pixels:,} " in s.text
        names = [summary.attributes[other.output].name for other in others if other.output is not None]
        where = [
            place(summary, s) + ("" if is_counted else f", the worst of {s.pixels:,}"),
            f"{PurePath(s.file).name}:{s.line}" if s.line else "",
            f"likewise {listed(names, 3)}" if names else "",
        ]
        parts = {"where": "; ".join(filter(None, where))}
        if s.cause:
            is_new = (first := told.setdefault(s.cause.key, s)) is s or everything or first.output is None
            parts["cause"] = (
                s.cause.text if is_new else f"as for {summary.attributes[first.output or 0].name}"
            )
        for label, text in parts.items():
            block += wrapped(f"{label}  {text}", hang=7, most=None if everything else 5) if text else ()
        if not everything and (n == STORIES or len(lines) + len(block) >= STORY_LINES):
            return [*lines, f"And {count(len(stories) - n, 'more symptom')}; {MORE}."]
        lines += block
    return lines


def symptom_text(summary: Summary, symptom: Symptom) -> str:
    if symptom.output is None:
        return symptom.text
    return f"{printable(summary.attributes[symptom.output].name)} {symptom.text}"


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
