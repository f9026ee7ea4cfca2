"""The commands `advise`, `worst` and `compare`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from precision.cli.options import CaseOptions, FailAbove, Json, PipelineOptions, Pixels, grouped, parse_pixels
from precision.files import COMPARISON, FOUND_CASE, check_output

if TYPE_CHECKING:
    from precision.scene.case import Case

Range = str | None


@grouped
def advise(
    case: CaseOptions,
    pipeline: PipelineOptions,
    pixel: Pixels = None,
    cure: Annotated[
        list[str] | None, Option(metavar="KIND", help="Try only this kind of cure. May be repeated.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="F.toml", help="Write the best cure that changes only the scene.")
    ] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Try the known cures on a case, measure each, and rank them."""
    from precision.analysis.advising.advise import advise
    from precision.report.terminal import diagnosis, summary as terminal
    from precision.scene.write import write_case

    check_output(out, FOUND_CASE, case.path, pipeline.profile)
    scene, options, pixels = case.read(), _keywords(pipeline), parse_pixels(pixel)
    advice = advise(scene, pixels=pixels, cures=cure or None, **options)
    lines, files = list(diagnosis.advice_lines(advice)), []
    if out and (best := advice.best_for_scene) and best.case:
        command = diagnosis.measure_command(out, options, pixels)
        steps = terminal.printable("; then ".join(best.actions))
        write_case(best.case, out, f"{terminal.printable(case.path.name)}, cured: {steps}.\n\n    {command}")
        lines += ["", f"wrote cure {advice.remedies.index(best) + 1}; check it with: {command}"]
        files.append(out)
    elif out:
        lines += ["", "Nothing was written: no change to the scene alone is called for, or helps."]
    _print(case.path, scene, pipeline, pixels, diagnosis.data(advice) if as_json else lines, files)
    if fail_above is not None and advice.summary.exceeds(fail_above):
        raise typer.Exit(1)


@grouped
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
    strategy: Annotated[str, Option(metavar="S", help="search or random.")] = "search",
    pixel: Pixels = None,
    out: Annotated[Path | None, Option(metavar="F.toml", help="Write the worst case.")] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Search near a case for the largest slide, and measure how the error swims.

    Each range reaches both ways. With none, a camera given by eye and target moves by its near distance and
    turns by 1 degree, and any other picture shifts by half a pixel.
    """
    from precision.analysis.searching.worst import worst
    from precision.report.terminal import diagnosis, summary as terminal
    from precision.scene.write import write_case

    check_output(out, FOUND_CASE, case.path, pipeline.profile)
    scene, options, pixels = case.read(), _keywords(pipeline), parse_pixels(pixel)
    given = {"move": move, "turn": turn, "shift": shift, "vertex": vertex}
    ranges = {name: text.split(",") for name, text in given.items() if text is not None}
    found = worst(
        scene, trials=trials, seed=seed, frames=frames, strategy=strategy, pixels=pixels, **(options | ranges)
    )
    lines = list(diagnosis.worst_lines(found))
    if out:
        command = diagnosis.measure_command(out, options, pixels)
        title = f"The worst of {terminal.count(trials, 'trial')} near {terminal.printable(case.path.name)}"
        write_case(found.case, out, f"{title}: a slide of {found.slide_px:.3g} px.\n\n    {command}")
        lines.append(f"wrote the worst case; check it with: {command}")
    files = [out] if out else []
    _print(case.path, scene, pipeline, pixels, diagnosis.data(found) if as_json else lines, files)
    if fail_above is not None and found.exceeds(fail_above):
        raise typer.Exit(1)


def compare(
    a: Annotated[Path, Argument(metavar="A.parquet", help="A table from `precision measure --out`.")],
    b: Annotated[Path, Argument(metavar="B.parquet", help="The other.")],
    by_triangle: Annotated[
        bool, Option("--by-triangle", help="Pair each triangle's rows, hidden or not.")
    ] = False,
    depth: Annotated[
        str | None, Option(metavar="NAME", help="The attribute that is depth. Default: depth.")
    ] = None,
    reversed_depth: Annotated[bool, Option("--reversed-depth", help="A greater depth is nearer.")] = False,
    out: Annotated[Path | None, Option(metavar="F.parquet", help="Write the two side by side.")] = None,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Set two error tables side by side, pixel by pixel, and say where their depths fight."""
    from precision.analysis.comparing.compare import compare
    from precision.report.terminal import diagnosis, summary as terminal

    check_output(out, COMPARISON, a, b)
    found = compare(a, b, by_triangle=by_triangle, depth=depth, reversed_depth=reversed_depth)
    files = [str(out)] if out else []
    if out:
        diagnosis.save_comparison(found, out)
    lines = [*diagnosis.comparison_lines(found), *(f"wrote {terminal.printable(path)}" for path in files)]
    print(terminal.as_json(diagnosis.data(found) | {"files": files}) if as_json else "\n".join(lines))
    if fail_above is not None and found.exceeds(fail_above):
        raise typer.Exit(1)


def _keywords(pipeline: PipelineOptions) -> dict[str, Any]:
    pipeline.config()  # so that `--set trials=3` is an unknown setting, and not a second `trials`
    return pipeline.keywords()


def _print(
    path: Path,
    case: "Case",
    pipeline: PipelineOptions,
    pixels: list[tuple[int, int]] | None,
    result: dict[str, Any] | Iterable[str],
    files: list[Path],
) -> None:
    """A result under what was run: JSON if it is data, or else its lines."""
    from precision.report.terminal import summary as terminal

    settings = pipeline.config().describe()
    if isinstance(result, dict):
        head = {"case": str(path), "settings": terminal.case_settings(case) | settings, "notes": case.notes}
        print(terminal.as_json(head | result | {"files": [str(file) for file in files]}))
    else:
        only = (
            [f"note: All that follows is of {terminal.count(len(set(pixels)), 'chosen pixel')} alone."]
            if pixels
            else []
        )
        print("\n".join([*terminal.heading(path, case, settings), *only, *result]))


commands: list[Callable[..., None]] = [advise, worst, compare]
