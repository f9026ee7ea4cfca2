"""The commands `advise`, `worst` and `compare`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from precision.cli.formula_file import FormulaFile, FormulaOptions
from precision.cli.found_files import (
    Saver,
    case_saver,
    case_writer,
    check_case_or_shader,
    frame_saver,
    measure_command,
    source_saver,
)
from precision.cli.frames import frame_in, inquiry_into
from precision.cli.gate import gate, threshold
from precision.cli.next_commands import typed
from precision.cli.options import CaseOptions, Edge, FailAbove, Json, PipelineOptions, Pixels, parse_pixels
from precision.files import COMPARISON, FOUND_CASE, PAGE, check_output

if TYPE_CHECKING:
    from precision.analysis.advising.remedy import Advice
    from precision.scene.case import Case

Range = str | None


def advise(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    pixel: Pixels = None,
    cure: Annotated[
        list[str] | None, Option(metavar="KIND", help="Try only this kind of cure. May be repeated.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="F.frag|F.toml", help="Write the cured shader, or the cured case.")
    ] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
    accuracy: Edge = None,
) -> None:
    """Try cures on a case, a shader or a formula, measure each, and rank them."""
    from precision.analysis.advising.advise import advise, advise_on_frame, advise_over
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.advice import picture_advice_lines, source_advice_lines
    from precision.report.terminal.frames import frame_data, frame_heading

    # Each kind of input gives its answers: the JSON's first keys, the lines to print, and the advice.
    kinds, is_list = cure or None, False
    if frame := frame_in(case, formula, accuracy, pixel=pixel):
        inquiry = inquiry_into(frame, pipeline, None, fail_above)
        given = vars(case) | vars(pipeline) | {"accuracy": accuracy, "mediump": formula.mediump}
        save = out and frame_saver(given, inquiry.renderer.frame, out)
        run = case.path, inquiry.renderer.frame, inquiry.renderer.config.describe()
        advice, data, heading = advise_on_frame(inquiry, kinds), frame_data(*run), frame_heading(*run, False)
        answers: list[tuple[Any, ...]] = [(data, picture_advice_lines(heading, advice), advice)]
    elif file := FormulaFile.of(case, pipeline, formula, accuracy, pixel=pixel, fail_above=fail_above):
        save, is_list = out and source_saver(file, out), not file.is_shader
        how, answers = (file.uses, kinds, threshold(fail_above)), []
        found = file.answers(lambda job: ({}, (advise_over(*job, *how), job.ranges)), guesses=True)
        for data, heading, result in found:  # a formula that was skipped has only its heading
            lines = source_advice_lines(heading, *result) if result else heading
            answers.append((data, lines, result[0] if result else {}))
    else:
        check_case_or_shader(out, case.path, pipeline.profile)
        scene, options, pixels = case.read(accuracy), _keywords(pipeline), parse_pixels(pixel)
        save = out and case_saver(case, scene, pipeline, pixel, out)
        advice = advise(scene, pixels=pixels, cures=kinds, threshold_px=threshold(fail_above), **options)
        data, heading = _run(case.path, scene, pipeline, pixels)
        answers = [(data, picture_advice_lines(heading, advice), advice)]

    first = answers[0][2]
    files, ending = _save_best(first, save) if save else ([], [])
    if as_json:
        each = [data | terminal.plain(advice) | {"files": files} for data, _, advice in answers]
        print(terminal.as_json(each if is_list else each[0]))
    else:
        print(*("\n".join(lines) for _, lines, _ in answers), *ending, sep="\n\n")
    if not is_list:
        gate(fail_above, first.summary.verdict)


def _save_best(advice: "Advice[Any]", save: Saver) -> tuple[list[Path], list[str]]:
    """Write the best useful remedy that the file can hold. It gives the files, and a paragraph on them."""
    from precision.report.terminal.text import closing

    for rank, remedy in enumerate(advice.remedies, start=1):
        if remedy.useful and (saved := save(remedy)):
            lines = closing(saved.commands, [f"cure {rank} to {path}" for path in saved.files])
            return saved.files, ["\n".join(lines)]
    return [], ["Nothing was written: no cure that helps can be held in such a file."]


def worst(
    case: CaseOptions,
    pipeline: PipelineOptions,
    move: Annotated[
        Range, Option(metavar="D|X,Y,Z", help="How far the camera moves, in world units.")
    ] = None,
    turn: Annotated[Range, Option(metavar="DEG|H,V", help="How far it turns, in degrees.")] = None,
    shift: Annotated[Range, Option(metavar="PX|X,Y", help="How far the picture shifts, in pixels.")] = None,
    vertex: Annotated[Range, Option(metavar="D|X,Y,Z[,W]", help="How far each vertex moves.")] = None,
    trials: Annotated[int, Option(metavar="N", help="How many cases to try.")] = 200,
    seed: Annotated[int, Option(metavar="N", help="Which ones.")] = 0,
    frames: Annotated[int, Option(metavar="N", help="Steps of the motion that swim is measured on.")] = 16,
    pixel: Pixels = None,
    out: Annotated[Path | None, Option(metavar="F.toml", help="Write the worst case.")] = None,
    html: Annotated[
        Path | None, Option(metavar="F.html", help="Write a page with a film of the fault.")
    ] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Try frames near a case for the error that shows most, and measure how it swims.

    Each range reaches both ways. With none, a camera given by eye and target moves by its near distance and
    turns by 1 degree, one given by view and projection only turns, and any other picture shifts by half
    a pixel.
    """
    from precision.analysis.searching.worst import worst
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.text import closing
    from precision.report.terminal.worst import worst_lines

    check_output(out, FOUND_CASE, case.path, pipeline.profile)
    check_output(html, PAGE)
    scene, options, pixels = case.read(), _keywords(pipeline), parse_pixels(pixel)
    given = {"move": move, "turn": turn, "shift": shift, "vertex": vertex}
    ranges: dict[str, Any] = {name: text.split(",") for name, text in given.items() if text is not None}
    search: dict[str, Any] = {"trials": trials, "seed": seed, "frames": frames}
    start = time.monotonic()
    found = worst(scene, pixels=pixels, threshold_px=threshold(fail_above), **options, **search, **ranges)
    lines = list(worst_lines(found))

    def write_worst(path: Path) -> None:
        title = f"The worst of {trials:,} tried near {case.path.name}: a slide of {found.slide_px:.3g} px"
        near = found.motion.near
        write = case_writer(case, scene, path, title, measure_command(path, pipeline, pixel))
        write(near.unshifted(found.place), then=near.edits(found.place))

    if out:
        write_worst(out)
        lines.append(f"wrote the worst case; check it with: {measure_command(out, pipeline, pixel)}")
    if html:
        from precision.cli.pages import WORST_CASE, worst_page

        judged = vars(pipeline) | {"pixel": pixel, "fail_above": fail_above}
        command = typed("worst", vars(case) | judged, **given, **search, out=WORST_CASE)
        worst_page(html, found, vars(case), judged, command, write_worst, time.monotonic() - start)
        lines += closing([], [html])
    (data, heading), end = _run(case.path, scene, pipeline, pixels), lines.index("")
    lines[end:end] = heading
    files = list(filter(None, [out, html]))
    print(terminal.as_json(data | terminal.plain(found), files=files) if as_json else "\n".join(lines))
    gate(fail_above, found.verdict)


def compare(
    a: Annotated[Path, Argument(metavar="A.parquet", help="A table from `precision measure --out`.")],
    b: Annotated[Path, Argument(metavar="B.parquet", help="The other.")],
    by_triangle: Annotated[
        bool, Option("--by-triangle", help="Pair each triangle's rows, hidden or not.")
    ] = False,
    depth: Annotated[
        str | None, Option(metavar="NAME", help="The attribute that is depth. Default: depth.")
    ] = None,
    reversed_depth: Annotated[
        bool, Option("--reversed-depth", help="A greater depth is nearer, in tables from release 0.1.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="F.parquet", help="Write the two side by side.")] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Set two error tables side by side, pixel by pixel, and say where their depths fight."""
    from precision.analysis.comparing.compare import compare
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.comparison import comparison_lines
    from precision.report.terminal.text import closing

    check_output(out, COMPARISON, a, b)
    limit = threshold(fail_above)
    found = compare(
        a, b, by_triangle=by_triangle, depth=depth, reversed_depth=reversed_depth, threshold_px=limit
    )
    if out:
        found.save(out)
    files = [out] if out else []
    lines = [*comparison_lines(found), *closing([], files)]
    print(terminal.as_json(found, files=files) if as_json else "\n".join(lines))
    gate(fail_above, found.verdict)


def _keywords(pipeline: PipelineOptions) -> dict[str, Any]:
    pipeline.config()  # so that `--set trials=3` is an unknown setting, and not a second `trials`
    return pipeline.keywords()


def _run(
    path: Path, case: "Case", pipeline: PipelineOptions, pixels: list[tuple[int, int]] | None
) -> tuple[dict[str, Any], list[str]]:
    """What was run: to open the JSON, and to follow the verdict."""
    from precision.report.terminal import summary as terminal
    from precision.verdict import count

    run = path, case, pipeline.config().describe()
    only = f"note: All that follows is of {count(len(set(pixels or ())), 'chosen pixel')} alone."
    return terminal.run_data(*run), [*terminal.heading(*run), *[only] * bool(pixels)]
