"""HTML in which users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

EMPTY = ("img", "input", "meta")  # elements with no end tag


class Markup(str):
    """Text that is HTML already. Any other text is escaped on its way into the page."""


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """`class_` is written `class`, and `aria_label` is `aria-label`. What is None is left out."""
    inner = "".join(c if isinstance(c, Markup) else escape(str(c)) for c in children if c is not None)
    given = {key.rstrip("_").replace("_", "-"): x for key, x in attributes.items() if x is not None}
    written = "".join(f' {key}="{escape(str(x))}"' for key, x in given.items())
    return Markup(f"<{name}{written}>" + ("" if name in EMPTY else f"{inner}</{name}>"))


def folded(title: str, *children: object) -> Markup:
    return tag("details", tag("summary", title), *children)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], numbers: range = range(0)) -> Markup:
    """`numbers` are the columns that hold some. A wide table scrolls by itself, also by keyboard."""

    def row(kind: str, cells: Sequence[object]) -> Markup:
        return tag(
            "tr", *(tag(kind, c, class_="number" if i in numbers else None) for i, c in enumerate(cells))
        )

    whole = tag("table", row("th", header), *(row("td", cells) for cells in rows))
    return tag("div", whole, class_="table", tabindex=0)


def terminal_text(lines: Iterable[str]) -> Markup:
    return tag("pre", "\n".join(lines).strip("\n"))
