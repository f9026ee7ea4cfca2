"""The gallery, and the card that each page carries for it.

A card is a comment at the end of a page. With it, redrawing one study needs no other's tables,
and a README that precision did not write is never written over.
"""

import re
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from precision.files import atomically
from precision.report.pages.markdown import escape

MARK = "<!-- Made by `precision report`; edits here are lost."
INTRODUCTION = """\
# What interpolation gets wrong

Each study asks one question and measures its answer. Every number and figure comes from its stored tables."""
SECTIONS = {  # in this order, before any others
    "Start here": "Three places where interpolation is most often blamed.",
    "Method error": "What an approximation or a mistake costs. More bits do not help.",
    "Rounding error": "What a correct method loses to its number format.",
    "Open questions": "We know of no published answer to these.",
}


class Card(BaseModel):
    """What the gallery shows of one page."""

    question: str
    answer: str
    changes: str = ""  # the parameters that are not the defaults
    figures: list[str]
    signed: bool = False  # whether the figures say that they are ours; those of release 0.1.0 do not
    rules: list[str]
    section: str = "More studies"
    place: int = 0

    @property
    def order(self) -> tuple[int, str, int]:
        return [*SECTIONS, self.section].index(self.section), self.section, self.place


def read_card(page: Path) -> Card | None:
    text = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    try:
        return Card.model_validate_json(text.rpartition(MARK)[2].strip().removesuffix("-->"))
    except ValidationError:
        return None


def write_page(path: Path, blocks: list[str], card: Card | None = None) -> None:
    hidden = card.model_dump_json().replace(">", "\\u003e") if card else ""
    with atomically(path) as file:
        file.write("\n\n".join([*filter(None, blocks), f"{MARK} {hidden} -->\n"]).encode())


def write_gallery(out: Path) -> Path:
    """List every page under `out` by section, with its answer and its first figure, and then the rules."""
    cards = {page.parent.name: card for page in sorted(out.glob("*/README.md")) if (card := read_card(page))}
    names = sorted(cards, key=lambda name: cards[name].order)
    sections = {
        title: [SECTIONS.get(title, ""), *(_entry(name, cards[name]) for name in members)]
        for title, members in groupby(names, lambda name: cards[name].section)
    }
    rules = [
        f"- {_relocated(rule, quote(name))} ([{escape(name)}]({quote(name)}/README.md))"
        for name in names
        for rule in cards[name].rules
    ]
    if rules:
        sections["Practical rules"] = [*sections.get("Practical rules", []), "\n".join(rules)]
    blocks = [INTRODUCTION, " · ".join(f"[{title}](#{_anchor(title)})" for title in sections)]
    for title, entries in sections.items():
        blocks += [f"## {title}", *entries]
    write_page(out / "README.md", blocks)
    return out / "README.md"


def _entry(name: str, card: Card) -> str:
    folder = quote(name)
    heading = f"### [{escape(card.question)}]({folder}/README.md)"
    figure = [f"[![{escape(name)}]({folder}/{quote(f)})]({folder}/README.md)" for f in card.figures[:1]]
    changes = [f"> Run with {card.changes}."] if card.changes else []
    return "\n\n".join([heading, *changes, _relocated(card.answer, folder), *figure])


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def _relocated(markdown: str, folder: str) -> str:
    """A page's text with its relative links made to work from the gallery."""
    return re.sub(r"\]\((?!\w+:|/)(#?)", lambda m: f"]({folder}/{'README.md#' if m[1] else ''}", markdown)
