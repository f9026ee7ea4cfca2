"""The depth test in words: which surfaces fight, and why."""

from collections.abc import Iterator

from precision.report.terminal.verdict import CAUSES, numbered, printable
from precision.verdict.fights import Fight, Order, Surface
from precision.verdict.summary import Summary
from precision.verdict.symptom import count

WHY = CAUSES | {
    "direction": "the test, which lets the farther surface win; it must turn round with reversed depth",
    "bias": "a bias that pushes it away from the eye; its sign is wrong",
    "clamp": "the clamp, which gives one depth to everything beyond the depth range",
    "tie": "the test, which turns down an equal depth",
    "coplanar": "they lie in one plane, so the least rounding decides",
    "buffer": "the buffer's step",
    "projection": "the projection, which crowds distant depths together just under 1",
    "transform": "the vertex transform",
    "clipper": "the vertices that the clipper makes",
}
LISTED = 4  # fights


def surface_text(surface: Surface | None) -> str:
    if surface is None:
        return "the cleared buffer"
    if surface.name and surface.is_whole:
        return printable(surface.name)
    return numbered(surface.triangles) + (f" of {printable(surface.name)}" if surface.name else "")


def depth_lines(summary: Summary) -> Iterator[str]:
    for a in summary.attributes:
        yield from _order_lines(a.order) if a.order else ()


def _order_lines(order: Order) -> Iterator[str]:
    buffer = f"{order.format}, {order.test}" if order.format else "no buffer is given, so as computed"
    if order.contested or order.format:
        overlap = f"surfaces overlap on {count(order.contested, 'pixel')}"
        overlap += "" if order.fights else ", and none fight"
        yield f"depth test ({buffer}): {overlap if order.contested else 'no surfaces overlap'}"
    for fight in order.fights[:LISTED]:
        yield from _fight_lines(fight)
    if more := len(order.fights[LISTED:]) + order.more_fights:
        yield f"  and {count(more, 'more pair')} of surfaces"
    if order.lucky and not order.fights:
        pixels = count(order.lucky, "pixel")
        yield f"  on {pixels} the right surface wins by luck, leading by under a step; try `precision worst`"
    if order.shown_through:
        yield f"  a bias pulls a surface through a nearer one on {count(order.shown_through, 'pixel')}"


def _fight_lines(f: Fight) -> Iterator[str]:
    where = f"{f.pixels:,} of {count(f.contested, 'pixel')}" if f.rival else count(f.pixels, "pixel")
    yield f"  FIGHT  {_outcome(f)} on {where}"
    yield from (f"         {line}" for line in _reasons(f))


def fight_sentences(f: Fight) -> str:
    """A fight at one pixel."""
    return " ".join(f"{line[0].upper()}{line[1:]}." for line in (f"a fight: {_outcome(f)}", *_reasons(f)))


def _outcome(f: Fight) -> str:
    return f"{surface_text(f.front)} should win, but lost to {surface_text(f.rival)}"


def _reasons(f: Fight) -> Iterator[str]:
    if f.gap is not None:
        steps = f" ({f.gap / f.step:.3g} of the buffer's step)" if f.step and f.gap else ""
        facts = [
            f"{f.distance:.4g} away" if f.distance is not None else "",
            f"{f.apart:.3g} apart" if f.apart is not None and not f.coplanar else "",
            f"a true lead in depth of {f.gap:.3g}{steps}",
        ]
        yield f"at pixel {f.x},{f.y}: {', '.join(filter(None, facts))}"
    yield from (f"cause: {WHY[cause]}" for cause in f.causes)
    if f.budget and any(f.budget.values()):
        changes = ", ".join(f"{cause} {change:+.2g}" for cause, change in f.budget.items() if change)
        yield f"the lead is changed by: {changes}"
