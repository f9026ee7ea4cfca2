"""Source text on the page: a shader with its blamed lines marked, and a cure's code or diff."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, product
from pathlib import PurePath

from precision.printing import printable
from precision.report.html.markup import Markup, folded, tag
from precision.verdict import Culprit, Symptom, count

CONTEXT = 6  # lines that stay unfolded on each side of a marked one
WORTH_FOLDING = 4  # lines
CHANGES = {"+": "added", "-": "removed"}

Blame = dict[int, tuple[str, int, str]]  # by line: its class, its story's number, and what is said under it


def blamed_lines(stories: Sequence[Sequence[Symptom]], files: Iterable[str] = ()) -> dict[str, Blame]:
    """By file: the line in which each story comes out, and those whose roundings cause it.

    A cause may also name a line in its words alone, which is found if it is in one of the `files`.
    """
    found: dict[str, Blame] = {}
    leads = [(n, lead) for n, (lead, *_) in enumerate(stories, start=1) if lead.weight != "note"][::-1]
    for n, lead in leads:
        if lead.line:
            found.setdefault(lead.file, {})[lead.line] = "effect", n, "The error comes out here."
    for (n, lead), file in product(leads, files):
        name = re.escape(PurePath(file).name)
        for line in re.findall(rf"(?<![^ (]){name}:(\d+)", lead.cause.text if lead.cause else ""):
            found.setdefault(file, {})[int(line)] = "cause", n, "The cause names this line."
    for n, lead in leads:
        for c in (*lead.cause.others, lead.cause.culprit) if lead.cause else ():
            if isinstance(c, Culprit) and c.line:
                found.setdefault(c.file, {})[c.line] = "cause", n, f"Cause: {printable(c.text)}."
    return found


def sources(texts: Mapping[str, str], stories: Sequence[Sequence[Symptom]]) -> Iterator[Markup]:
    """Each file that is blamed. The others are folded away."""
    blamed = blamed_lines(stories, texts)
    for file, text in sorted(texts.items(), key=lambda item: item[0] not in blamed):
        name, listing = printable(PurePath(file).name), _listing(text, blamed.get(file, {}))
        yield tag("section", tag("h2", name), listing) if file in blamed else folded(name, listing)


def _listing(text: str, blame: Blame) -> Markup:
    def line(number: int, code: str) -> Markup:
        kind, story, words = blame.get(number, (None, None, None))
        remark = words and tag("small", tag("span", story, class_="pin"), words)
        return tag("div", tag("code", _plain(code)), remark, class_=kind, data_line=number)

    def is_near(numbered: tuple[int, str]) -> bool:
        return not blame or any(abs(numbered[0] - marked) <= CONTEXT for marked in blame)

    parts = []
    for near, run in groupby(enumerate(text.removeprefix("\ufeff").rstrip().split("\n"), start=1), is_near):
        lines = [line(*each) for each in run]
        parts += lines if near or len(lines) < WORTH_FOLDING else [folded(count(len(lines), "line"), *lines)]
    return tag("div", *parts, class_="listing")


def cure_code(codes: Sequence[str], diff: str) -> Iterator[Markup]:
    """The diff comes first, unless the code holds it already."""
    has_diff = any(text.startswith("--- ") for text in codes)
    for text in filter(None, codes if has_diff else [diff, *codes]):
        yield tag("div", *_code_lines(text.rstrip().split("\n"), text.startswith("--- ")), class_="code")


def _code_lines(lines: list[str], is_diff: bool) -> Iterator[Markup]:
    """A diff's headers are told as a file and a line."""
    file = ""
    for line in lines:
        if is_diff and line.startswith(("--- ", "+++ ")):
            file = line[4:]
        elif is_diff and (hunk := re.match(r"@@ -(\d+)", line)):
            yield tag("div", f"{printable(file)}:{hunk[1]}", class_="aside")
        else:
            yield tag("div", tag("code", _plain(line)), class_=CHANGES.get(line[:1]) if is_diff else None)


def _plain(line: str) -> str:
    return printable(line.rstrip().expandtabs(2))
