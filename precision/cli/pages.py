"""`--html`: what goes on the page of each command."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from precision.analysis.checking.guessed import ShaderVerdict
from precision.analysis.explaining.explain import explanations
from precision.analysis.explaining.kernels import explain_kernel
from precision.analysis.picturing.cases import case_shots
from precision.analysis.picturing.film import films
from precision.analysis.picturing.frames import frame_shot
from precision.analysis.picturing.sweeps import sweeps
from precision.analysis.searching.worst import Worst
from precision.cli.best_cure import best_cure
from precision.cli.formula_file import FormulaJob
from precision.cli.next_commands import Options, typed
from precision.cli.options import parse_pixels
from precision.languages import SHADER_STAGES, SHADERS
from precision.languages.shader import Shader
from precision.measuring import Measurement, Pixels, Source, samples_of
from precision.report.html.details import explained_details, fight_details
from precision.report.html.draws import draw_list
from precision.report.html.markup import Markup, folded, terminal_text
from precision.report.html.page import Place, Prescription, Sheet, write_page
from precision.report.html.source import blamed_lines
from precision.report.html.views import views
from precision.report.terminal.explanation import title
from precision.report.terminal.formulas import sample_text
from precision.report.terminal.frames import frame_answer, frame_heading
from precision.report.terminal.outcome import Outcome
from precision.report.terminal.shaders import limits_text, shader_headline
from precision.report.terminal.summary import heading
from precision.report.terminal.text import listed, printable
from precision.report.terminal.verdict import at_pixel, kind_lines, story_lines, verdict_line
from precision.report.terminal.worst import worst_lines, worst_verdict
from precision.scene.case import Case
from precision.scene.frames.frame import has_shaders
from precision.verdict import CLEAN, SHOWS, STORIES, UNSURE, FrameInquiry, Summary, Symptom, count

WORST_CASE = Path("worst.toml")
ELSEWHERE = "This was drawn elsewhere. To see whether our own pipeline has the fault too, run:"
NOT_RUN = "To judge the shader too, on our own pipeline, run:"
# A shader can name any file as its source, and a page is sent to others. So only these are ever read into it.
SOURCES = {*SHADERS, ".h", ".inc", ".glsli", ".hlsli", ".cginc", ".slang"} - {".spv"}


def case_page(
    path: Path, source: Source, outcome: Outcome, options: Options, commands: list[str], seconds: float
) -> None:
    """Of `measure` and `gpu`. `options` are those for `advise`, and `seconds` what the measurement took."""
    summary, case = outcome.summary, outcome.case
    prescription = Prescription(commands, remark=NOT_RUN if outcome.not_run and commands else "")
    if summary.verdict == SHOWS and isinstance(source, Measurement):
        prescription = best_cure(options, seconds)
    elif summary.verdict == SHOWS:
        prescription = Prescription([typed("measure", options, values=None)], remark=ELSEWHERE)
    extras = (line for _, lines in outcome.extras.values() for line in ["", *lines])
    more = [
        *_worst_pixel(source, summary),
        _every_figure(summary, [*outcome.facts(everything=True), *extras], outcome.headline),
        folded("What was run", terminal_text(heading(outcome.name, case, outcome.settings, everything=True))),
    ]
    sheet = Sheet(
        outcome.name,
        UNSURE if outcome.not_run and summary.verdict != SHOWS else summary.verdict,
        outcome.headline,
        summary,
        views(case_shots(source, summary, outcome.pixels)),
        prescription,
        [*_chosen(outcome.pixels), *case.notes],
        _sources(_shaders(case), summary),
        more,
    )
    write_page(path, sheet)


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
    shots, prescription = case_shots(drawing, summary, pixels), Prescription()
    if summary.verdict == SHOWS and summary.shows[0] in found.given.shows:
        prescription = best_cure(options, seconds)
    elif summary.verdict == SHOWS:
        with TemporaryDirectory() as folder:
            write_worst(written := folder / WORST_CASE)
            prescription = best_cure({"path": written, **judged}, seconds)
        prescription.commands = [command, typed("advise", {"path": WORST_CASE, **judged})]
    elif found.verdict == SHOWS:  # two slides that are each under half of the threshold cannot swim by it
        prescription = best_cure({**options, "fail_above": summary.threshold_px / 2}, seconds)
    settings = heading(options["path"], found.case, found.motion.config.describe(), everything=True)
    more = [
        folded("The search, and the swim", terminal_text(worst_lines(found))),
        *_worst_pixel(drawing, summary),
        folded("What was run", terminal_text(settings)),
    ]
    pictures = views(shots, films(found, shots[0]) if shots else ())
    notes, sources = [*_chosen(pixels), *found.case.notes], _sources(_shaders(found.case), summary)
    said = found.verdict, worst_verdict(found), summary
    write_page(path, Sheet(options["path"], *said, pictures, prescription, notes, sources, more))


def frame_page(
    path: Path,
    inquiry: FrameInquiry,
    summary: Summary,
    settings: Mapping[str, Any],
    options: Options,
    commands: list[str],
    seconds: float,
) -> None:
    """`options` are those for `advise`."""
    renderer, frame = inquiry.renderer, inquiry.renderer.frame
    prescription = Prescription(commands, remark=ELSEWHERE if commands else "")
    if summary.verdict == SHOWS and inquiry.picture is None:
        prescription = best_cure(options, seconds)
    faulty = {
        name for s in summary.symptoms if s.weight == "shows" for name in (s.draw, s.cause and s.cause.within)
    }
    draws = [i for i, draw in enumerate(frame.draw) if draw.name in faulty and has_shaders(draw)][:STORIES]
    shaders = [
        renderer.shader(i, stage) for i in draws for stage in SHADER_STAGES if getattr(frame.draw[i], stage)
    ]
    run = frame_heading(options["path"], frame, settings, everything=True)
    sheet = Sheet(
        options["path"],
        summary.verdict,
        verdict_line(summary, None),
        summary,
        views([frame_shot(inquiry, summary)]),
        prescription,
        sources=_sources(shaders, summary),
        more=[
            draw_list(frame, inquiry.screen, summary),
            folded("Every figure", terminal_text([frame_answer(summary, inquiry.screen, [], [], True)])),
            folded("What was run", terminal_text(run)),
        ],
        place=_on_screen,
    )
    write_page(path, sheet)


def _on_screen(_: Summary, symptom: Symptom) -> str:
    return f"pixel {symptom.spot.x},{symptom.spot.y}" if symptom.spot else ""


def shader_page(
    path: Path, job: FormulaJob, found: ShaderVerdict, settings: list[str], options: Options, seconds: float
) -> None:
    """Of a shader alone. `settings` are the lines that say what was run, and `options` are for `advise`."""

    def place(_: Summary, s: Symptom) -> str:
        rounded = {name: float(f"{x:.8g}") for name, x in (s.inputs or {}).items()}
        return sample_text(rounded, job.ranges, s.cause, brief=True) if rounded else ""

    summary, headline, more = found.summary, shader_headline(found.summary), []
    samples = samples_of(*job, options.get("count"))
    if (lead := _lead(summary)) and lead.spot:
        worst = job.ranges.named([each[lead.spot.x : lead.spot.x + 1] for each in samples])
        (explained,) = explain_kernel(job.kernel, job.number, worst, summary.name_of(lead))
        more.append(explained_details(f"{printable(explained.output)} at its worst sample", explained))
    more.append(_every_figure(summary, kind_lines(summary), headline, place))
    more.append(
        folded("What was run" + ", and what was guessed" * bool(job.ranges.guessed), terminal_text(settings))
    )
    notes = [
        limits_text(found.limits) * (summary.verdict == CLEAN),
        f"Ranges were guessed for {listed(sorted(job.ranges.guessed), 4)}." * bool(job.ranges.guessed),
        f"This is the worst of {count(summary.attributes[0].pixels, 'sample')}, not a bound.",
    ]
    prescription = best_cure({**options, "count": None}, seconds) if lead else Prescription()
    pictures, sources = views(sweeps(*job, samples, summary)), _sources([job.kernel], summary)
    said = options["path"], summary.verdict, headline, summary
    write_page(path, Sheet(*said, pictures, prescription, [" ".join(notes).strip()], sources, more, place))


def _chosen(pixels: Pixels | None) -> list[str]:
    return [] if pixels is None else [f"The verdict is on {count(len(set(pixels)), 'chosen pixel')} alone."]


def _lead(summary: Summary) -> Symptom | None:
    return next((s for s in summary.symptoms if s.weight == "shows"), None)


def _every_figure(summary: Summary, facts: Iterable[str], headline: str, place: Place = at_pixel) -> Markup:
    return folded("Every figure", terminal_text([*story_lines(summary, True, headline, place), "", *facts]))


def _worst_pixel(source: Source, summary: Summary) -> Iterator[Markup]:
    """That of the headline, taken apart. Values that a device drew have no operations."""
    lead, worst = _lead(summary), summary.attributes[summary.ranking[0]]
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


def _shaders(case: Case) -> list[Shader]:
    return [case.shading.shader] if case.shading else []


def _sources(shaders: Iterable[Shader], summary: Summary) -> dict[str, str]:
    """Their texts, and those of any included files that are blamed."""
    included = (file for file in map(Path, blamed_lines(summary.stories)) if file.suffix.lower() in SOURCES)
    texts = {str(file): file.read_text("utf-8", "replace") for file in included if file.is_file()}
    return texts | {str(shader.path): shader.text for shader in shaders if shader.text}
