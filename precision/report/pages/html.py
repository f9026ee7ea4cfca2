"""The pages of `measure` and `worst`: each one HTML file that needs no other, no script and no network."""

import base64
import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import starmap
from pathlib import Path

from precision.analysis.explaining.explain import Explanation
from precision.analysis.explaining.operations import ExplainedOperation
from precision.analysis.picturing.close_up import Film
from precision.analysis.picturing.portraits import Portrait
from precision.analysis.searching.worst import Worst
from precision.files import atomically
from precision.report.pages import html_pictures as pictures
from precision.report.terminal import explanation as words, worst
from precision.report.terminal.outcome import Outcome
from precision.report.terminal.summary import full_lines, heading
from precision.report.terminal.text import printable
from precision.report.terminal.verdict import story_lines, verdict_line
from precision.verdict import STAGES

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
.bar { height: .9em; margin-top: .3em; background: #35566b }
.verdict { font-size: 18px; font-weight: 600 }
.film { max-width: 100%; overflow: hidden }
.film > div { display: flex; width: calc(100% * var(--frames));
              animation: film var(--seconds) steps(var(--frames)) infinite }
.film:hover > div { animation-play-state: paused }
.film > div > div { flex: 1; min-width: 0; font-weight: 600 } .film img { display: block }
@keyframes film { to { transform: translateX(-100%) } }
@media print { .film > div { animation: none; width: 100% } }
"""


class Markup(str):
    """Text that is HTML already. Any other text is escaped on its way into the page."""


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    inner = "".join(child if isinstance(child, Markup) else escape(str(child)) for child in children)
    written = "".join(f' {key.rstrip("_")}="{escape(str(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>" + ("" if name in ("img", "meta") else f"{inner}</{name}>"))


def write_page(path: Path, outcome: Outcome, portraits: list[Portrait]) -> None:
    """The page of one frame: its summary, then pictures of its worst attributes."""
    blocks = [
        story_lines(outcome.summary, False)[1:],
        outcome.facts(everything=False),
        *(lines for _, lines in outcome.extras.values()),
    ]
    body = [
        tag("p", verdict_line(outcome.summary, None), class_="verdict"),
        *(tag("p", printable(note), class_="aside") for note in outcome.case.notes),
        *(tag("pre", text) for lines in blocks if (text := "\n".join(lines).strip("\n"))),
        tag(
            "details",
            tag("summary", "Every figure"),
            tag("pre", "\n".join(full_lines(outcome.summary)).strip()),
        ),
        _what_was_run(heading(outcome.name, outcome.case, outcome.settings, everything=True)),
        *(tag("section", *_attribute(portrait, outcome.case.viewport)) for portrait in portraits),
    ]
    _write(path, outcome.name, body)


def write_swim_page(path: Path, name: object, found: Worst, film: Film | None) -> None:
    """The page of a search: the swim as an animation, then the figures."""
    body = [tag("p", worst.worst_verdict(found), class_="verdict")]
    if film:
        checks = pictures.Checks.fitting(film.frames[0].view, film.components)
        frames = [
            (f"step {frame.step} of {found.frames}", pictures.following(frame, checks))
            for frame in film.frames
        ]
        caption = (
            "Left, as computed; right, as it should be. The view follows the point of the surface under "
            f"the cross, where a corner of the checks should stay. {checks}. "
        ) + pictures.magnified(film.frames[0].view)
        body += [tag("h2", "The swim"), tag("p", f"{worst.swim_text(found.swim[0])}.")]
        body.append(_film([*frames, *frames[-2:0:-1]], 0.15, 2 * pictures.WIDTH, caption))
    body.append(tag("pre", "\n".join(list(worst.worst_lines(found))[1:]).strip()))
    _write(path, name, [*body, _what_was_run(heading(name, found.case, found.motion.config.describe()))])


def _write(path: Path, name: object, body: list[Markup]) -> None:
    title = f"precision: {printable(name)}"
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(STYLE)),
    ]
    page = tag("html", tag("head", *head), tag("body", tag("h1", title), *body), lang="en")
    with atomically(path) as file:
        file.write(f"<!doctype html>\n{page}\n".encode())


def _what_was_run(lines: Iterable[str]) -> Markup:
    return tag("details", tag("summary", "What was run"), tag("pre", "\n".join(lines)))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], numbers: range) -> Markup:
    def row(kind: str, cells: Sequence[object]) -> Markup:
        return tag(
            "tr", *(tag(kind, c, class_="number" if i in numbers else "text") for i, c in enumerate(cells))
        )

    return tag("div", tag("table", row("th", header), *(row("td", cells) for cells in rows)), class_="table")


def _image(png: bytes, words: str) -> Markup:
    return tag("img", src=f"data:image/png;base64,{base64.b64encode(png).decode('ascii')}", alt=words)


def _figure(png: bytes, caption: str) -> Markup:
    return tag("figure", _image(png, caption), tag("figcaption", caption))


def _film(frames: list[tuple[str, bytes]], seconds_each: float, width: int, caption: str) -> Markup:
    """Labelled pictures shown in turn: a strip that CSS moves behind a window."""
    timing = f"--frames: {len(frames)}; --seconds: {len(frames) * seconds_each:.2f}s"
    strip = tag("div", *(tag("div", label, _image(png, label)) for label, png in frames), style=timing)
    window = tag("div", strip, class_="film", style=f"width: {width}px")
    return tag("figure", window, tag("figcaption", f"{caption} Hold the pointer over it to pause."))


def _attribute(p: Portrait, viewport: tuple[int, int]) -> Iterator[Markup]:
    yield tag("h2", printable(p.found.name))
    if p.close_up and p.pixel and p.found.shows != ["overshoot"]:  # whose values equal their truths
        checks = pictures.Checks.showing(p.found, p.close_up, p.components)
        caption = f"Around the worst pixel, which is outlined. {checks}. {pictures.magnified(p.close_up)}"
        yield _film(pictures.blink(p.close_up, checks, p.pixel), 0.6, pictures.WIDTH, caption)
    if p.frame and p.error_map:
        step, checks = p.frame.window.step, pictures.Checks.showing(p.found, p.frame, p.components)
        cells = f" Each dot, and each count, is a cell of {step} × {step} pixels." if step > 1 else ""
        if scene := pictures.scene(p.frame, checks, viewport):
            yield _figure(scene, f"{checks}{', faded where too fine to draw' * bool(checks.names)}.{cells}")
        captions = {"slide_px": "How far the picture slides."} if p.found.slide_px else {}
        captions["error"] = "The absolute error." + (
            f"{cells} The worst pixel of each shows." if cells else ""
        )
        if p.found.overshoot:
            captions["overshoot"] = "How far multisampling extrapolates it outside its vertices' range."
        if (p.error_map.worst["level"] > 0).any():
            captions["level"] = "The error of the mip level that a sampler picks."
        if len(p.error_map.pixels):
            maps = (
                _figure(pictures.heat_map(p.error_map, key, viewport), text) for key, text in captions.items()
            )
            yield tag("div", *maps, class_="maps")
    if p.budget:
        worst = "slide" if p.found.slide_px and p.found.slide_px.worst else "error"
        yield tag("h3", f"The budget at the worst {worst}")
        yield _budget(p.budget)
    if p.explanation:
        yield tag("h3", f"The worst pixel: {words.title(p.explanation, viewport).removeprefix('pixel ')}")
        yield from _explained(p.explanation)


def _budget(budget: dict[str, float]) -> Markup:
    largest = max((abs(error) for error in budget.values() if math.isfinite(error)), default=0) or 1

    def row(cause: str, error: float) -> list[str]:
        bar = tag("div", class_="bar", style=f"width: {14 * min(1, abs(error) / largest):.2f}em")
        return [cause, STAGES[cause], words.signed(error), bar]

    return _table(("cause", "what it is", "error", ""), starmap(row, budget.items()), range(2, 3))


def _explained(e: Explanation) -> Iterator[Markup]:
    def listed(operations: list[ExplainedOperation]) -> Markup:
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
    for caption, sentences in words.remarks(e, e.operations).items():
        yield tag("h4", caption)
        yield tag("ul", *(tag("li", sentence) for sentence in sentences))
    if e.operations:
        yield tag("details", tag("summary", "Every operation"), listed(e.operations))
