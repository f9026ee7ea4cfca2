"""A measurement as one HTML page that needs no other file, no script and no network."""

import base64
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np

from precision.analysis.explaining.explain import Explanation, Operation, explanations
from precision.errors import InputError
from precision.files import atomically
from precision.measuring.budget import with_budget
from precision.measuring.judge import MISSED, NONFINITE, Tile
from precision.measuring.lost_digits import slack_effect
from precision.measuring.measurement import Measurement, Pixels
from precision.measuring.summary import AttributeSummary, Summary, summarize
from precision.report.pages.html_pictures import Pictures, Window
from precision.report.terminal import explanation as words, summary as terminal

PICTURED = 3  # attributes, the worst first

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2730; background: white; max-width: 1100px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 2em; border-bottom: 1px solid #ccd3d9 }
pre { background: #f4f6f8; padding: .8em; overflow-x: auto; font-size: 13px }
figure { margin: 1em 0 } figcaption, .aside { color: #55626d } img { max-width: 100% }
.maps { display: flex; flex-wrap: wrap; gap: 0 1em } .maps figure { flex: 1 1 420px; margin: 0 }
.table { overflow-x: auto; margin: .8em 0 } summary { cursor: pointer }
table { border-collapse: collapse; font-size: 14px; overflow-wrap: normal }
th, td { padding: .2em .6em; border-bottom: 1px solid #e3e8ec; text-align: left; vertical-align: top }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.bar { height: 1em; margin-top: .25em; background: #35566b }
"""

Place = tuple[int, int, int]  # triangle, x, y
Faults = dict[tuple[int, np.int8], Place]  # by component and status


class Markup(str):
    """Text that is HTML already. Any other text is escaped on its way into the page."""


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    inner = "".join(child if isinstance(child, Markup) else escape(str(child)) for child in children)
    written = "".join(f' {key.rstrip("_")}="{escape(str(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>" + ("" if name in ("img", "meta") else f"{inner}</{name}>"))


def write_html(
    path: str | os.PathLike[str],
    measurement: Measurement,
    pixels: Pixels | None = None,
    name: object = "case",
) -> None:
    """Write the page of the case called `name`. With `pixels`, only those are judged, and no frame drawn."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the page's file name must end in .html")
    faults: Faults = {}
    tiles = _noting_faults(measurement, with_budget(measurement, measurement.tiles(pixels)), faults)
    summary = summarize(measurement.truth, tiles, whole_frame=pixels is None)
    title = f"precision: {terminal.printable(name)}"
    body = [tag("h1", title), *_overview(name, measurement, summary)]
    ranked = _worst_attributes(measurement, summary)
    if ranked[PICTURED:]:
        body.append(tag("p", f"Of {len(ranked)} attributes, the worst {PICTURED} follow.", class_="aside"))
    for indices in ranked[:PICTURED]:
        found = summary.attributes[indices[0]]
        spread = found.slide_px if found.slide_px and found.slide_px.worst else found.error
        worst = (spread.triangle, spread.x, spread.y) if spread else faults.get((indices[0], MISSED))
        place = faults.get((indices[0], NONFINITE), worst)
        body.append(tag("section", *_attribute(measurement, indices, found, place, pixels is None)))
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(STYLE)),
    ]
    page = tag("html", tag("head", *head), tag("body", *body), lang="en")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with atomically(Path(path)) as file:
        file.write(f"<!doctype html>\n{page}\n".encode())


def _noting_faults(measurement: Measurement, tiles: Iterable[Tile], faults: Faults) -> Iterator[Tile]:
    """The tiles, with the first NaN and the first missed pixel of each component put in `faults`."""
    for tile in tiles:
        triangle, x, y = tile.fragments[:3]
        for index, component in enumerate(measurement.case.components):
            for status in (NONFINITE, MISSED):
                for i in np.flatnonzero(
                    (tile.components[index].status == status) & component.given[triangle]
                )[:1]:
                    faults.setdefault((index, status), (int(triangle[i]), int(x[i]), int(y[i])))
        yield tile


def _worst_attributes(measurement: Measurement, summary: Summary) -> list[list[int]]:
    """For each attribute, the worst first: its worst component and one more if it is a vector."""

    def gravity(index: int) -> tuple[bool, bool, float]:
        found = summary.attributes[index]
        return "nonfinite" in found.shows, bool(found.shows), found.slide_px.worst if found.slide_px else 0

    groups: dict[str, list[int]] = {}
    for index in sorted(range(len(summary.attributes)), key=gravity, reverse=True):
        if summary.attributes[index].pixels:
            groups.setdefault(measurement.case.components[index].attribute, []).append(index)
    return [indices[:2] for indices in groups.values()]


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], numbers: range) -> Markup:
    def row(kind: str, cells: Sequence[object]) -> Markup:
        return tag(
            "tr", *(tag(kind, c, class_="number" if i in numbers else "text") for i, c in enumerate(cells))
        )

    return tag("div", tag("table", row("th", header), *(row("td", cells) for cells in rows)), class_="table")


def _figure(png: bytes, caption: str) -> Markup:
    source = f"data:image/png;base64,{base64.b64encode(png).decode('ascii')}"
    return tag("figure", tag("img", src=source, alt=caption), tag("figcaption", caption))


def _overview(name: object, measurement: Measurement, summary: Summary) -> Iterator[Markup]:
    def row(a: AttributeSummary) -> list[str]:
        shows = ", ".join(terminal.SYMPTOMS[symptom] for symptom in a.shows)
        worst = (f"{spread.worst:.3g}" if spread else "none" for spread in (a.slide_px, a.error))
        cause = terminal.CAUSES[a.largest_cause] if a.largest_cause else "none"
        return [terminal.printable(a.name), f"yes: {shows}" if shows else "no", *worst, cause]

    header = ("attribute", "does the error show?", "worst slide (px)", "worst error", "main cause")
    if drawn := [a for a in summary.attributes if a.pixels]:
        yield _table(header, map(row, drawn), range(2, 4))
    heading = terminal.heading(name, measurement.case, measurement.config.describe())
    slack = words.slack_lines(slack_effect(measurement, summary))
    yield from (tag("p", terminal.printable(note), class_="aside") for note in measurement.case.notes)
    for lines in (terminal.summary_lines(summary), slack):
        if text := "\n".join(lines).strip():
            yield tag("pre", text)
    yield tag("details", tag("summary", "What was run"), tag("pre", "\n".join(heading)))


def _attribute(
    measurement: Measurement, indices: list[int], found: AttributeSummary, place: Place | None, whole: bool
) -> Iterator[Markup]:
    case = replace(measurement.case, components=tuple(measurement.case.components[i] for i in indices))
    alone, names = (
        Measurement(case, measurement.config),
        [terminal.printable(c.name) for c in case.components],
    )

    def checks(pictures: Pictures) -> str:
        return (
            f"{'Checks' if names[1:] else 'Stripes'} of {pictures.check_size():.6g} in {' and '.join(names)}"
        )

    yield tag("h2", names[0])
    if whole:
        frame = Pictures(alone, Window.whole(case.viewport), alone.tiles())
        step = frame.window.step
        cells = f" Each dot, and each count, is a cell of {step} × {step} pixels." if step > 1 else ""
        if not frame.empty:
            yield _figure(
                frame.scene(case.viewport), f"{checks(frame)}, faded where too fine to draw.{cells}"
            )
        captions = {"slide_px": "How far the picture slides."} if found.slide_px else {}
        captions["error"] = "The absolute error." + (
            f"{cells} The worst pixel of each shows." if cells else ""
        )
        yield tag(
            "div", *(_figure(frame.heat_map(key), text) for key, text in captions.items()), class_="maps"
        )
    if found.budget:
        worst = "slide" if found.slide_px and found.slide_px.worst else "error"
        yield tag("h3", f"The budget at the worst {worst}")
        yield _budget(found.budget)
    if place:
        triangle, x, y = place
        window = Window.around(x, y, case.viewport)
        near = Pictures(alone, window, alone.tiles(window.corners()))
        explanation = explanations(alone, (x, y), triangle, case.components[0].name)[0]
        yield tag("h3", f"The worst pixel: {words.title(explanation).removeprefix('pixel ')}")
        yield _figure(near.scene(None), f"Around it, pixel by pixel. {checks(near)}.")
        yield from _explained(explanation)


def _budget(budget: dict[str, float]) -> Markup:
    largest = max(map(abs, budget.values())) or 1

    def row(cause: str) -> list[str]:
        bar = tag("div", class_="bar", style=f"width: {14 * abs(budget[cause]) / largest:.2f}em")
        return [cause, terminal.CAUSES[cause].partition(";")[0], words.signed(budget[cause]), bar]

    return _table(("cause", "what it is", "error", ""), map(row, budget), range(2, 3))


def _explained(e: Explanation) -> Iterator[Markup]:
    def listed(operations: list[Operation]) -> Markup:
        rows = ([*row[:5], tag("code", row[5]), *row[6:]] for row in map(words.operation_row, operations))
        return _table(words.OPERATION_HEADER, rows, range(4))

    yield tag("p", words.figures(e))
    yield from (tag("p", sentence) for sentence in words.findings(e))
    if accounts := words.account_rows(e):
        yield _table(words.ACCOUNT_HEADER, accounts, range(1, 4))
        yield tag("p", words.SUMS, class_="aside")
    caption, leading = words.leading(e)
    if leading:
        yield tag("p", f"{caption}:")
        yield listed(leading)
    for caption, sentences in words.remarks(e).items():
        yield tag("h4", caption)
        yield tag("ul", *(tag("li", sentence) for sentence in sentences))
    if e.operations:
        yield tag("details", tag("summary", "Every operation"), listed(e.operations))
