"""The gallery, and the card that each page carries for it.

A card is a comment at the end of a page. With it, redrawing one study needs no other's tables,
and a README that precision did not write is never written over.
"""

import re
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from precision.errors import InputError
from precision.files import atomically
from precision.report.text import escape

MARK = "<!-- Made by `precision report`; edits here are lost."
INTRODUCTION = """\
# What interpolation gets wrong

Each study asks one question and measures its answer. Every number and figure comes from its stored tables."""


class Card(BaseModel):
    """What the gallery shows of one page."""

    question: str
    answer: str
    figures: list[str]
    rules: list[str]


def read_card(page: Path) -> Card | None:
    text = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    try:
        return Card.model_validate_json(text.rpartition(MARK)[2].strip().removesuffix("-->"))
    except ValidationError:
        return None


def check_ours(page: Path) -> None:
    if page.exists() and MARK.encode() not in page.read_bytes():
        raise InputError(f"{page} was not written by precision; move it, or choose another --out")


def write_page(path: Path, blocks: list[str], card: Card | None = None) -> None:
    hidden = card.model_dump_json().replace(">", "\\u003e") if card else ""
    with atomically(path) as file:
        file.write("\n\n".join([*filter(None, blocks), f"{MARK} {hidden} -->\n"]).encode())


def write_gallery(out: Path) -> Path:
    """List every page under `out`: its first figure and its answer, and then all the rules."""
    cards = {page.parent.name: card for page in sorted(out.glob("*/README.md")) if (card := read_card(page))}
    blocks, rules = [INTRODUCTION], []
    for name, card in cards.items():
        folder = quote(name)
        blocks += [f"## [{escape(card.question)}]({folder}/README.md)", _relocated(card.answer, folder)]
        blocks += [f"[![{escape(name)}]({folder}/{quote(f)})]({folder}/README.md)" for f in card.figures[:1]]
        rules += [
            f"- {_relocated(rule, folder)} ([{escape(name)}]({folder}/README.md))" for rule in card.rules
        ]
    if rules:
        blocks.insert(1, "In a hurry? Go to the [practical rules](#practical-rules).")
        blocks += ["## Practical rules", "\n".join(rules)]
    write_page(out / "README.md", blocks)
    return out / "README.md"


def _relocated(markdown: str, folder: str) -> str:
    """A page's text with its relative links made to work from the gallery."""
    return re.sub(r"\]\((?!\w+:|/)(#?)", lambda m: f"]({folder}/{'README.md#' if m[1] else ''}", markdown)
