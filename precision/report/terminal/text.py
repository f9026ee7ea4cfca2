"""Lines for a terminal, and how a short answer is made to fit. Nothing is markup."""

import textwrap
from collections.abc import Iterable, Sequence

from precision.printing import printable
from precision.verdict import figure, some_of

WIDTH, LINES = 110, 30  # of a short answer
MOST_ULPS = 10_000  # a larger count says only that the truth is near 0, or that the value is lost
MORE = "--all has the rest"

Block = Sequence[str]  # lines that are printed together, or not at all


def listed(items: Sequence[object], most: int = 8) -> str:
    return printable(some_of(items, most))


def wrapped(text: str, indent: str = "  ", hang: int = 2, most: int | None = None) -> list[str]:
    """Lines end only at spaces, so that a number keeps its sign and an input can be copied."""
    style = {"break_long_words": False, "break_on_hyphens": False, "max_lines": most, "placeholder": " …"}
    wrapper = textwrap.TextWrapper(WIDTH, indent, indent + " " * hang, **style)  # type: ignore[arg-type]
    return wrapper.wrap(printable(text))


def fitted(blocks: Iterable[Block], room: int, everything: bool, more: str = f"… {MORE}") -> list[str]:
    """`everything`, or else the blocks that fit in so many lines, with a last that says if there is more."""
    blocks, lines = list(blocks), list[str]()
    if everything or sum(map(len, blocks)) <= room:
        return [line for block in blocks for line in block]
    for block in blocks:
        lines += block if len(lines) + len(block) < room else ()
    return [*lines, more]


def answer(
    head: Block,
    blocks: Iterable[Block],
    tail: Block,
    everything: bool,
    room: int = LINES,
    more: str = f"… {MORE}",
) -> str:
    """The head and the tail, and between them the blocks that fit."""
    return "\n".join([*head, *fitted(blocks, room - len(head) - len(tail), everything, more), *tail])


def closing(commands: Sequence[str], files: Iterable[object] = ()) -> list[str]:
    """The files that were written, and what to run next. A command is one line, so that it can be pasted."""
    lines = [f"{'  or' if n else 'Next'}: {printable(command)}" for n, command in enumerate(commands)]
    return [*(f"wrote {printable(path)}" for path in files), *(["", *lines] if lines else [])]


def ulps_text(ulps: float) -> str:
    return f" ({figure(ulps)} ulps)" if ulps < MOST_ULPS else ""


def share(fraction: float) -> str:
    """A percentage that is 0% or 100% only when it is exactly that."""
    text = f"{100 * fraction:.3g}"
    return ">99.9%" if text == "100" and fraction < 1 else f"{text}%"
