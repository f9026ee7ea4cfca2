"""A frame's draws, in passes: runs of them that go into the same targets."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from precision.printing import printable
from precision.report.html.markup import Markup, tag
from precision.report.terminal.frames import draw_count
from precision.scene.frames.frame import Frame, has_shaders
from precision.scene.frames.schema import Draw
from precision.verdict import SHOWS, Cause, Screen, Summary, count

UNFOLDED = 12  # draws of one pass, past which it starts folded


def draw_list(frame: Frame, screen: Screen, summary: Summary) -> Markup:
    """A draw or a target that is blamed has the number of its story."""
    stories = list(enumerate(summary.stories, start=1))
    passes = [list(run) for _, run in groupby(enumerate(frame.draw), lambda each: each[1].target)]
    pixels = Counter(dict(enumerate(np.bincount(screen.draw[screen.draw >= 0]).tolist())))

    def pins(name: str, is_target: bool) -> Iterator[Markup]:
        for n, story in stories:
            if any(s.cause and _blames(s.cause, name, is_target) for s in story):
                yield tag("strong", tag("span", n, class_="pin"), "the cause")
            elif not is_target and any(s.draw == name and s.weight == "shows" for s in story):
                yield tag("strong", tag("span", n, class_="pin"), "shows it")

    def listed(number: int, draws: list[tuple[int, Draw]]) -> Markup:
        targets = list(filter(None, draws[0][1].target))
        blame = [pin for name in targets for pin in pins(name, True)]
        own = [list(pins(draw.name, False)) for _, draw in draws]
        items = [
            tag("li", printable(draw.name), *marks, tag("div", _what(frame, draw, pixels[i]), class_="aside"))
            for (i, draw), marks in zip(draws, own, strict=True)
        ]
        into = ", ".join(_target(frame, name) for name in targets)
        title = f"Pass {number}: {draw_count(draw for _, draw in draws)} into {into}"
        is_open = len(draws) <= UNFOLDED and (len(passes) == 1 or any(own))
        blame += [] if is_open else [pin for marks in own for pin in marks]
        parts = tag("summary", title, *blame), tag("ul", *items)
        return tag("details", *parts, open="" if is_open else None)

    title = f"{draw_count(frame.draw)} in {len(passes):,} {'pass' if len(passes) == 1 else 'passes'}"
    parts = tag("summary", title), *(listed(n, draws) for n, draws in enumerate(passes, start=1))
    return tag("details", *parts, id="draws", open="" if summary.verdict == SHOWS else None)


def _blames(cause: Cause, name: str, is_target: bool) -> bool:
    """Its first stage has the name in a field, and each of the others ends its words with it."""
    is_first = cause.within == name and (cause.stage in ("color", "depth")) == is_target
    ending = f" {'target' if is_target else 'draw'} {name}"
    return is_first or any(isinstance(other, str) and other.endswith(ending) for other in cause.others)


def _target(frame: Frame, name: str) -> str:
    target, (width, height) = frame.target[name], frame.size(name)
    formats = [target.color] * (target.color != "none") + [f"depth {target.depth}"] * bool(target.depth)
    return f"{printable(name)} ({', '.join([*formats, f'{width} × {height}'])})"


def _what(frame: Frame, draw: Draw, pixels: int) -> str:
    if draw.not_modelled:
        return printable(f"not judged: {draw.not_modelled}")
    kind = "a clear" if draw.clear else "a copy" if draw.blit else "an upload"
    shaders = [each.name for each in (draw.vertex, draw.fragment) if each] if has_shaders(draw) else [kind]
    reads = ", ".join(dict.fromkeys(frame.reads(draw)))
    parts = (
        ", ".join(shaders),
        reads and f"reads {reads}",
        f"{count(pixels, 'pixel')} of the screen" * bool(pixels),
    )
    return printable("; ".join(filter(None, parts)))
