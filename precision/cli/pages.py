"""`--html`: what goes on the page of each command."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from precision.analysis.explaining.explain import explanations
from precision.analysis.explaining.operations import explain_kernel
from precision.analysis.picturing.cases import case_shots
from precision.analysis.picturing.film import Film, films
from precision.analysis.picturing.frames import frame_shot
from precision.analysis.picturing.shot import Shot
from precision.analysis.picturing.sweeps import sweeps
from precision.analysis.searching.worst import Worst
from precision.cli.best_cure import best_cure
from precision.cli.next_commands import Options, typed
from precision.cli.options import parse_pixels
from precision.languages import SHADER_STAGES, SHADERS
from precision.languages.shader import Shader
from precision.measuring import Measurement, Source, samples_of
from precision.printing import printable
from precision.report.html.details import explained_details, fight_details
from precision.report.html.draws import draw_list
from precision.report.html.markup import Markup, folded, terminal_text
from precision.report.html.page import Prescription, Sheet, write_page
from precision.report.html.source import blamed_lines
from precision.report.html.views import views
from precision.report.terminal.explanation import title
from precision.report.terminal.frames import FrameOutcome
from precision.report.terminal.outcome import CaseOutcome, Outcome
from precision.report.terminal.shaders import ShaderOutcome
from precision.report.terminal.text import listed
from precision.report.terminal.worst import worst_lines, worst_verdict
from precision.scene.frames.frame import has_shaders
from precision.verdict import SHOWS, STORIES, UNSURE, Summary, count

WORST_CASE = Path("worst.toml")
ELSEWHERE = "This was drawn elsewhere. To see whether our own pipeline has the fault too, run:"
NOT_RUN = "To judge the shader too, on our own pipeline, run:"
# A shader can name any file as its source, and a page is sent to others. So only these are ever read into it.
SOURCES = {*SHADERS, ".h", ".inc", ".glsli", ".hlsli", ".cginc", ".slang"} - {".spv"}


class Illustrations(NamedTuple):
    """What a page has beyond the terminal's answer."""

    shots: list[Shot]
    shaders: list[Shader]  # whose text is shown
    notes: list[str]
    details: list[Markup]


def measured_page(
    path: Path, outcome: Outcome, options: Options, commands: list[str], seconds: float
) -> None:
    """Of `measure` and `gpu`. `options` are those for `advise`, and `seconds` what the measurement took."""
    verdict, is_ours, prescription = outcome.summary.verdict, True, Prescription(commands)
    match outcome:
        case CaseOutcome():
            parts, is_ours = _of_case(outcome), isinstance(outcome.source, Measurement)
            if outcome.not_run and verdict != SHOWS:
                verdict, prescription.remark = UNSURE, NOT_RUN if commands else ""
        case FrameOutcome():
            parts, is_ours = _of_frame(outcome), outcome.inquiry.picture is None
        case ShaderOutcome():
            parts = _of_shader(outcome)
    if verdict == SHOWS:
        elsewhere = Prescription([typed("measure", options, values=None)], remark=ELSEWHERE)
        prescription = best_cure(options, seconds) if is_ours else elsewhere
    write_page(path, replace(_sheet(outcome, parts, prescription), verdict=verdict))


def worst_page(
    path: Path,
    found: Worst,
    given: Options,
    judged: Options,
    command: str,
    write_worst: Callable[[Path], None],
    seconds: float,
) -> None:
    """The case was `given` and `judged` by those options. The `command` writes `WORST_CASE`."""
    options, pixels = {**given, **judged}, parse_pixels(judged["pixel"])
    summary, drawing = found.summary, Measurement(found.case, found.motion.config)
    outcome = CaseOutcome(options["path"], summary, drawing, found.case, drawing.config.describe(), pixels)
    parts, prescription = _of_case(outcome), Prescription()
    if summary.verdict == SHOWS and summary.shows[0] in found.given.shows:
        prescription = best_cure(options, seconds)
    elif summary.verdict == SHOWS:
        with TemporaryDirectory() as folder:
            write_worst(written := folder / WORST_CASE)
            prescription = best_cure({"path": written, **judged}, seconds)
        prescription.commands = [command, typed("advise", {"path": WORST_CASE, **judged})]
    elif found.verdict == SHOWS:  # two slides that are each under half of the threshold cannot swim by it
        prescription = best_cure({**options, "fail_above": summary.threshold_px / 2}, seconds)
    parts.details.insert(0, folded("The search, and the swim", terminal_text(worst_lines(found))))
    sheet = _sheet(outcome, parts, prescription, films(found, parts.shots[0]) if parts.shots else ())
    write_page(path, replace(sheet, verdict=found.verdict, headline=worst_verdict(found)))


def _sheet(
    outcome: Outcome, parts: Illustrations, prescription: Prescription, filmed: Sequence[Film] = ()
) -> Sheet:
    summary, figures = (
        outcome.summary,
        [*outcome.stories(everything=True), "", *chain(*outcome.facts(everything=True))],
    )
    guessed = ", and what was guessed" if any(shader.guessed for shader in parts.shaders) else ""
    more = [
        *parts.details,
        folded("Every figure", terminal_text(figures)),
        folded(f"What was run{guessed}", terminal_text(outcome.ran(everything=True))),
    ]
    said = outcome.name, summary.verdict, outcome.headline, summary
    shown = views(parts.shots, filmed), prescription, parts.notes, _sources(parts.shaders, summary)
    return Sheet(*said, *shown, more, lambda _, symptom: outcome.place(symptom))


def _of_case(outcome: CaseOutcome) -> Illustrations:
    source, summary, pixels, case = outcome.source, outcome.summary, outcome.pixels, outcome.case
    chosen = [f"The verdict is on {count(len(set(pixels)), 'chosen pixel')} alone."] if pixels else []
    shots, shaders = case_shots(source, summary, pixels), [case.shading.shader] if case.shading else []
    return Illustrations(shots, shaders, [*chosen, *case.notes], list(_worst_pixel(source, summary)))


def _of_frame(outcome: FrameOutcome) -> Illustrations:
    inquiry, summary, frame = outcome.inquiry, outcome.summary, outcome.inquiry.renderer.frame
    faulty = {name for s in summary.showing for name in (s.draw, s.cause and s.cause.within)}
    draws = [i for i, draw in enumerate(frame.draw) if draw.name in faulty and has_shaders(draw)][:STORIES]
    keys = [(i, stage) for i in draws for stage in SHADER_STAGES if getattr(frame.draw[i], stage)]
    shaders = [inquiry.renderer.shader(*key) for key in keys]
    return Illustrations(
        [frame_shot(inquiry, summary)], shaders, [], [draw_list(frame, inquiry.screen, summary)]
    )


def _of_shader(outcome: ShaderOutcome) -> Illustrations:
    shader, number, ranges, summary = outcome.shader, outcome.number, outcome.ranges, outcome.summary
    samples, details = samples_of(shader, number, ranges, outcome.count), []
    if (lead := summary.lead) and lead.spot:
        worst = ranges.named([each[lead.spot.x : lead.spot.x + 1] for each in samples])
        (explained,) = explain_kernel(shader, number, worst, summary.name_of(lead))
        details.append(explained_details(f"{printable(explained.output)} at its worst sample", explained))
    guessed = f"Ranges were guessed for {listed(sorted(ranges.guessed), 4)}." if ranges.guessed else ""
    note = " ".join(filter(None, [outcome.holds, guessed, outcome.caveat]))
    return Illustrations(sweeps(shader, number, ranges, samples, summary), [shader], [note], details)


def _worst_pixel(source: Source, summary: Summary) -> Iterator[Markup]:
    """That of the headline, taken apart. Values that a device drew have no operations."""
    lead, worst = summary.lead, summary.attributes[summary.ranking[0]]
    if lead and lead.reason == "depth" and lead.output is not None:
        order = summary.attributes[lead.output].order
        yield from map(fight_details, order.fights[:1] if order else ())
        return
    spot = lead.spot if lead else worst.slide_px or worst.error
    is_of_noise = lead and lead.reason in ("collapsed", "blocks")  # which no one pixel shows
    if is_of_noise or not (spot and isinstance(source, Measurement)):
        return
    name = (lead and summary.name_of(lead)) or worst.name
    found = explanations(source, (spot.x, spot.y), spot.triangle if spot.triangle >= 0 else None, name)
    if lead and lead.output is None:  # of the triangles there, that which was drawn wrongly
        found = sorted((e for e in found if e.coverage), key=lambda e: not e.visible)
    for e in found[:1]:
        yield explained_details(f"The worst {title(e, source.case.viewport)}", e)


def _sources(shaders: Iterable[Shader], summary: Summary) -> dict[str, str]:
    """Their texts, and those of any included files that are blamed."""
    included = (file for file in map(Path, blamed_lines(summary.stories)) if file.suffix.lower() in SOURCES)
    texts = {str(file): file.read_text("utf-8", "replace") for file in included if file.is_file()}
    return texts | {str(shader.path): shader.text for shader in shaders if shader.text}
