"""The commands `advise`, `worst` and `compare`."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from precision.cli.advise_frame import advise_frame
from precision.cli.advise_source import NOT_WRITTEN, advise_source
from precision.cli.formula_file import FormulaFile, FormulaOptions
from precision.cli.frames import frame_in, inquiry_into
from precision.cli.gate import gate, threshold
from precision.cli.next_commands import typed
from precision.cli.options import (
    CaseOptions,
    Edge,
    FailAbove,
    Json,
    PipelineOptions,
    Pixels,
    assignments,
    parse_pixels,
)
from precision.cli.tune import SHADER
from precision.files import COMPARISON, FOUND_CASE, PAGE, check_output, write_text

if TYPE_CHECKING:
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
    if frame := frame_in(case, formula, accuracy, pixel=pixel):
        given = vars(case) | vars(pipeline) | {"accuracy": accuracy, "mediump": formula.mediump}
        return advise_frame(
            given, inquiry_into(frame, pipeline, None, fail_above), cure, out, as_json, fail_above
        )
    if file := FormulaFile.of(case, pipeline, formula, accuracy, pixel=pixel, fail_above=fail_above):
        return advise_source(file, cure, out, as_json, fail_above)

    from precision.analysis.advising.advise import advise
    from precision.report.terminal.advice import advice_lines
    from precision.report.terminal.text import closing

    names_shader = out is not None and out.suffix.lower() in SHADER.suffixes
    check_output(out, SHADER if names_shader else FOUND_CASE, case.path, pipeline.profile)
    scene, options, pixels = case.read(accuracy), _keywords(pipeline), parse_pixels(pixel)
    shader = scene.shading.shader.path if scene.shading and names_shader else None
    if names_shader:  # the case must have a shader, and that must not be the file
        check_output(out, SHADER if shader else FOUND_CASE, shader)
    advice = advise(scene, pixels=pixels, cures=cure or None, threshold_px=threshold(fail_above), **options)
    lines, files = list(advice_lines(advice)), []
    if out and shader and (best := advice.best_for_shader):
        write_text(out, SHADER, best.case.shading.shader.text)
        lines += ["", *closing([], [f"the shader of cure {advice.remedies.index(best) + 1} to {out}"])]
        files.append(out)
    elif shader:
        lines += ["", NOT_WRITTEN]
    elif out and (best := advice.best_for_scene) and best.case:
        command = _measure_command(out, pipeline, pixel)
        title = f"{case.path.name}, cured: {'; then '.join(best.actions)}"
        _writer(case, scene, out, title, command)(best.case, edits=best.edits)
        lines += ["", f"wrote cure {advice.remedies.index(best) + 1}; check it with: {command}"]
        files.append(out)
    elif out:
        lines += ["", "Nothing was written: no change to the scene alone is called for, or helps."]
    _print(case.path, scene, pipeline, pixels, advice if as_json else lines, files)
    gate(fail_above, advice.summary.verdict)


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
        near, write = (
            found.motion.near,
            _writer(case, scene, path, title, _measure_command(path, pipeline, pixel)),
        )
        write(near.unshifted(found.place), then=near.edits(found.place))

    if out:
        write_worst(out)
        lines.append(f"wrote the worst case; check it with: {_measure_command(out, pipeline, pixel)}")
    if html:
        from precision.cli.pages import WORST_CASE, worst_page

        judged = vars(pipeline) | {"pixel": pixel, "fail_above": fail_above}
        command = typed("worst", vars(case) | judged, **given, **search, out=WORST_CASE)
        worst_page(html, found, vars(case), judged, command, write_worst, time.monotonic() - start)
        lines += closing([], [html])
    _print(case.path, scene, pipeline, pixels, found if as_json else lines, list(filter(None, [out, html])))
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


def _measure_command(path: Path, pipeline: PipelineOptions, pixel: list[str] | None) -> str:
    """That which gives a written case's figures again."""
    from precision.report.terminal.text import printable

    return printable(typed("measure", {"path": path} | vars(pipeline), pixel=pixel))


def _writer(given: CaseOptions, scene: "Case", out: Path, title: str, command: str) -> Callable[..., None]:
    """What writes a case that was found from `scene`, in the shape of the `given` file."""
    from precision.report.terminal.text import printable
    from precision.scene.read import CAPTURE_SUFFIXES
    from precision.scene.rewrite import rewrite_case

    source = scene if given.path.suffix.lower() in CAPTURE_SUFFIXES else given.path
    qualifiers = [{"qualifiers": assignments("--qualifier", given.qualifier)}] if given.qualifier else []

    def write(found: "Case", edits: Sequence[Any] = (), then: Sequence[Any] = ()) -> None:
        rewrite_case(found, source, [*qualifiers, *edits], out, f"{printable(title)}.\n\n    {command}", then)

    return write


def _print(
    path: Path,
    case: "Case",
    pipeline: PipelineOptions,
    pixels: list[tuple[int, int]] | None,
    result: object,
    files: list[Path],
) -> None:
    """A result as JSON; or its lines, with what was run after the first paragraph, which has the verdict."""
    from precision.report.terminal import summary as terminal
    from precision.verdict import count

    run = path, case, pipeline.config().describe()
    if not isinstance(result, list):
        return print(terminal.as_json(terminal.run_data(*run) | terminal.plain(result), files=files))
    only = f"note: All that follows is of {count(len(set(pixels or ())), 'chosen pixel')} alone."
    end = result.index("")
    print(*result[:end], *terminal.heading(*run), *([only] if pixels else []), *result[end:], sep="\n")
