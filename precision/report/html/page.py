"""The page itself. Its first screen has the verdict, the picture, the cause and the cure."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from PIL.ImageColor import getrgb

from precision import __version__
from precision.files import atomically
from precision.printing import printable
from precision.report.html.figure import figure
from precision.report.html.markup import Markup, tag
from precision.report.html.paint import HEAT
from precision.report.html.source import cure_code, sources
from precision.report.html.views import View
from precision.report.terminal.text import listed
from precision.report.terminal.verdict import at_pixel
from precision.verdict import SHOWS, STORIES, Summary, Symptom, count

Place = Callable[[Summary, Symptom], str]

POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
NOTES = 3  # of each kind, which are in the open; the folded parts have them all


@dataclass
class Prescription:
    """What to do next."""

    commands: Sequence[str] = ()
    remedy: Mapping[str, Any] | None = None  # as `advise --json` gives it
    remark: str = ""


@dataclass
class Sheet:
    """All that a page says."""

    name: object
    verdict: str
    headline: str
    summary: Summary
    views: list[View]
    prescription: Prescription
    notes: Sequence[str] = ()
    sources: Mapping[str, str] = field(default_factory=dict)  # each shader's text, by its path
    more: Sequence[Markup] = ()  # what follows those
    place: Place = at_pixel


def write_page(path: Path, sheet: Sheet) -> None:
    def asset(name: str) -> Markup:
        return Markup(files(__package__).joinpath(name).read_text(encoding="utf-8"))

    head = [
        tag("meta", charset="utf-8"),
        tag("title", f"precision: {printable(sheet.name)}"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("style", asset("page.css")),
    ]
    # Without a "<", no name can end the script element that holds the pictures.
    pictures = {"views": [view | {"preview": None} for view in sheet.views], "heat": list(map(getrgb, HEAT))}
    data = Markup(json.dumps(pictures, allow_nan=False).replace("<", r"\u003c"))
    script = Markup("\n".join(map(asset, ("planes.js", "viewer.js", "page.js"))))
    scripts = (
        tag("script", data, id="pictures", type="application/json"),
        tag("script", script, type="module"),
    )
    body = tag("body", *_body(sheet), *scripts, class_=sheet.verdict)
    with atomically(path) as file:
        file.write(f"<!doctype html>\n{tag('html', tag('head', *head), body, lang='en')}\n".encode())


def _body(sheet: Sheet) -> Iterator[Markup]:
    notes = (tag("p", printable(note), class_="aside") for note in sheet.notes[:NOTES])
    yield tag("header", tag("p", printable(sheet.name), class_="name"), tag("h1", sheet.headline), *notes)
    findings = tag("div", *_findings(sheet), class_="findings")
    first = tag("div", figure(sheet.views) if sheet.views else None, findings, class_="first")
    yield tag("main", first, *sources(sheet.sources, sheet.summary.stories), *sheet.more)
    yield tag("footer", f"Made by precision {__version__}.", class_="aside")


def _findings(sheet: Sheet) -> Iterator[Markup]:
    stories = list(enumerate(sheet.summary.stories))
    lead = stories.pop(0) if stories and stories[0][1][0].weight != "note" else None
    if lead:
        cause = lead[1][0].cause
        words = tag("p", _sentence(cause.text), id="cause") if cause else None
        yield tag("section", tag("h2", "Cause" if cause else "Where"), words, _where(sheet, *lead))
    yield from _prescribed(sheet.prescription, "Cure" if sheet.verdict == SHOWS else "Next")
    if stories:
        told = {lead[1][0].cause.key} if lead and lead[1][0].cause else set()
        most = STORIES if lead else NOTES
        items = [_story(sheet, n, story, told) for n, story in stories[:most]]
        more = tag("p", f"And {count(len(stories) - most, 'more')}, below.") if stories[most:] else None
        yield tag("section", tag("h2", "Also" if lead else "Notes"), *items, more)


def _story(sheet: Sheet, n: int, story: list[Symptom], told: set) -> Markup:
    """A cause that is in `told` is not spelled out again."""
    lead, why = story[0], None
    if lead.cause:
        why = (
            "Its cause is given above." if lead.cause.key in told else f"Cause: {printable(lead.cause.text)}."
        )
        told.add(lead.cause.key)
    emphasis = "span" if lead.weight == "note" else "strong"
    what = tag(emphasis, "In doubt: " * (lead.weight == "doubt"), f"{printable(sheet.summary.told(lead))}. ")
    return tag("div", tag("p", what, why), _where(sheet, n, story), class_="story")


def _where(sheet: Sheet, n: int, story: list[Symptom]) -> Markup:
    """With a button that goes there, in a close-up or in a view of its own attribute if there is one."""
    summary, (lead, *others) = sheet.summary, story
    having = [i for i, view in enumerate(sheet.views) if n in view["stills"][0]["pins"]]
    place = printable(sheet.place(summary, lead))
    names = list(filter(None, (summary.name_of(s) or s.draw for s in others)))
    likewise = tag("span", f" Likewise {listed(names, 3)}.", class_="aside") if names else None
    if not having:
        return tag("p", place and f"At {place}.", likewise)

    def fitness(i: int) -> tuple[bool, bool, bool]:
        view = sheet.views[i]
        return "isCloseUp" in view, summary.name_of(lead) in view["components"], "isOverview" not in view

    pin, view = tag("span", n + 1, class_="pin"), max(having, key=fitness)
    return tag("p", tag("button", pin, place or "Show it", data_story=n, data_in=view), likewise)


def _prescribed(p: Prescription, title: str) -> Iterator[Markup]:
    parts = []
    if r := p.remedy:
        parts.append(tag("p", tag("strong", _sentence("; then ".join(r["actions"])))))
        parts += cure_code(r["code"], r.get("diff", ""))
        left = "; ".join(r["left"]["faults"].values()) or "too little margin for other frames"
        outcome = (
            "With it no error shows" if r["verdict"] == "cures" else f"It helps, but leaves this: {left}"
        )
        words = " ".join([f"{outcome}. It costs {r['cost']}.", *r["caveats"]])
        parts.append(tag("p", printable(words), class_="aside"))
    parts += [tag("p", p.remark, class_="aside" if p.remedy else None)] if p.remark else []
    parts += map(_command, p.commands)
    yield from [tag("section", tag("h2", title), *parts, id="cure")] if parts else ()


def _command(command: str) -> Markup:
    """Each option is a box of its own, so that a line ends between options and not at one's hyphens."""
    boxes = Markup(" ".join(tag("span", part) for part in re.split(" (?=--)", printable(command))))
    return tag("div", tag("code", boxes), tag("button", "Copy"), class_="command")


def _sentence(text: str) -> str:
    """A name at its start keeps its case."""
    is_word = re.match(r"[a-z]+[ ,]", text)
    return printable(text[0].upper() + text[1:] if is_word else text) + "."
