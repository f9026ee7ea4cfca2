"""The depth test in words: which surfaces fight, and by how much."""

from collections.abc import Iterator

from precision.printing import printable
from precision.report.terminal.text import wrapped
from precision.verdict import Fight, Summary, Surface, count, numbered


def surface_text(surface: Surface | None) -> str:
    if surface is None:
        return "the cleared buffer"
    if surface.name and surface.is_whole:
        return printable(surface.name)
    return numbered(surface.triangles) + (f" of {printable(surface.name)}" if surface.name else "")


def depth_lines(summary: Summary, everything: bool = False) -> Iterator[str]:
    """The first fight's cause is its symptom's, and so is left out."""
    for order in filter(None, (a.order for a in summary.attributes)):
        buffer = f"{order.format}, {order.test}" if order.format else "no buffer is given, so as computed"
        if order.contested or order.format:
            overlap = f"surfaces overlap on {count(order.contested, 'pixel')}"
            overlap += "" if order.fights else ", and none fight"
            yield f"depth test ({buffer}): {overlap if order.contested else 'no surfaces overlap'}"
        fights = order.fights if everything else order.fights[:1]
        for f in fights:
            often = f"{f.pixels:,} of {count(f.contested, 'pixel')}" if f.rival else count(f.pixels, "pixel")
            yield from wrapped(fight_text(f, f" on {often}"))
            if f.cause and f is not fights[0]:
                yield from wrapped(f"cause  {f.cause.text}", "    ", hang=7)
            changes = [f"{stage} {x:+.2g}" for stage, x in (f.budget or {}).items() if x]
            if everything and changes:
                yield f"    the lead is changed by: {', '.join(changes)}"
        if more := len(order.fights) - len(fights) + order.more_fights:
            yield f"  and {count(more, 'more pair')} of surfaces"
        if order.lucky and not order.fights:
            yield f"  on {count(order.lucky, 'pixel')} the right surface wins by luck, by under a step"
        if order.shown_through:
            yield f"  a bias pulls a surface through a nearer one on {count(order.shown_through, 'pixel')}"


def fight_text(f: Fight, often: str = "") -> str:
    facts = [
        f"{f.distance:.4g} away" if f.distance is not None else "",
        f"{f.apart:.3g} apart" if f.apart is not None and not f.coplanar else "",
        f"a true lead in depth of {f.gap:.3g}" if f.gap is not None else "",
    ]
    figures = f"; at pixel {f.x},{f.y}: {', '.join(filter(None, facts))}" if any(facts) else ""
    return f"{surface_text(f.front)} should win, but lost to {surface_text(f.rival)}{often}{figures}"
