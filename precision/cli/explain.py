"""The command `explain`."""

from functools import partial
from itertools import chain
from typing import Annotated, Any

from typer import Option

from precision.cli.formula_file import FormulaFile, FormulaJob, FormulaOptions, Result, refuse
from precision.cli.frames import FRAME, Draw, frame_in, inquiry_into
from precision.cli.next_commands import typed
from precision.cli.options import CaseOptions, Edge, Everything, Json, PipelineOptions, Pixels, parse_pixels
from precision.errors import InputError


def explain(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    pixel: Pixels = None,
    triangle: Annotated[int | None, Option(metavar="I", help="Only this triangle, counted from 0.")] = None,
    attribute: Annotated[str | None, Option(metavar="NAME", help="Only this one, such as uv.x.")] = None,
    draw: Draw = None,
    everything: Everything = False,
    as_json: Json = False,
    accuracy: Edge = None,
) -> None:
    """List the operations behind a pixel or a formula's worst sample, with each rounding's effect."""

    def tell(run: dict[str, Any], found: list[Any], head: list[str], blocks: Any, is_wrong: bool) -> None:
        from precision.report.terminal import summary as terminal
        from precision.report.terminal.explanation import LINES
        from precision.report.terminal.text import answer, closing

        if as_json:
            return print(terminal.as_json(run, explanations=found))
        advise = typed("advise", vars(case) | vars(pipeline), accuracy=accuracy, mediump=formula.mediump)
        print(answer(head, blocks, closing([advise] if is_wrong else []), everything, LINES))

    if frame := frame_in(case, formula, accuracy, triangle=triangle, attribute=attribute):
        from precision.analysis.explaining.frames import explain_pixel
        from precision.report.terminal.frames import frame_data, frame_heading, pixel_blocks

        inquiry = inquiry_into(frame, pipeline, draw)
        pixels = [explain_pixel(inquiry, xy) for xy in parse_pixels(pixel) or ()] or [explain_pixel(inquiry)]
        ran = case.path, inquiry.renderer.frame, inquiry.renderer.config.describe()
        head, blocks = (
            frame_heading(*ran, everything),
            (b for e in pixels for b in pixel_blocks(e, everything)),
        )
        return tell(frame_data(*ran), pixels, head, blocks, any(e.shows for e in pixels))
    refuse({"draw": draw}, FRAME, case.path)
    if file := FormulaFile.of(case, pipeline, formula, accuracy, pixel=pixel, triangle=triangle):
        return _explain_formulas(file, attribute, everything, as_json)
    if not pixel:
        raise InputError("explain needs the pixel of a case, such as --pixel 640,360")
    from precision.analysis.explaining.explain import explanations
    from precision.measuring import Drawing
    from precision.report.terminal.explanation import OUTPUTS, explained_blocks, title
    from precision.report.terminal.summary import heading, run_data
    from precision.report.terminal.text import fitted

    config, chosen = pipeline.config(), parse_pixels(pixel) or []
    measurement = Drawing(case.read(accuracy), **pipeline.keywords())
    most = None if everything or as_json else OUTPUTS
    at = {xy: explanations(measurement, xy, triangle, attribute, most) for xy in chosen}
    found, run = list(chain(*at.values())), (case.path, measurement.case, config.describe())
    nothing = f"no triangle{'' if attribute is None else ' with that attribute'} covers or draws it"
    empty = (f"pixel {x},{y}: {nothing}" for (x, y), each in at.items() if not each)
    head = fitted(zip([*heading(*run, everything), *empty]), 8, everything)
    if attribute is None and most and (total := len(measurement.case.outputs)) > most:
        head.append(f"These are the worst {most} of {total:,} components; --attribute picks another.")
    seen_first, titled = sorted(found, key=lambda e: not e.visible), partial(title, viewport=run[1].viewport)
    tell(
        run_data(*run),
        found,
        head,
        explained_blocks(seen_first, titled, everything),
        any(e.cause for e in found),
    )


def _explain_formulas(file: FormulaFile, attribute: str | None, everything: bool, as_json: bool) -> None:
    from precision.analysis.explaining.operations import explain_kernel
    from precision.measuring import samples_of
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.explanation import LINES, OUTPUTS, explained_blocks
    from precision.report.terminal.formulas import sample_text
    from precision.report.terminal.text import MORE, answer, closing, fitted

    def work(job: FormulaJob) -> Result:
        def title(e: Any) -> str:
            return f"{e.output} at {sample_text(e.inputs, job.ranges, e.cause, not everything)}".lstrip()

        samples, most = job.ranges.named(samples_of(*job)), None if everything or as_json else OUTPUTS
        found = explain_kernel(job.kernel, job.number, samples, attribute, most)
        guessed.update(job.ranges.guessed)
        return {"explanations": found}, explained_blocks(found, title, everything, detailed=int(is_alone))

    is_alone, blocks, guessed = len(file.kernels) == 1, list[Any](), set[str]()
    answers = file.answers(work, examples=True, guesses=True)
    if as_json:
        return print(terminal.as_json([each.data for each in answers]))
    for _, heading, explained in answers:
        first, *rest = explained or [[]]
        heading = fitted(zip(heading), 4, everything, "  …")
        blocks += [[*([""] if blocks else []), *heading, *first[1:]], *rest]
        if sum(map(len, blocks)) > LINES and not everything:
            break
    more = f"… {MORE}" if is_alone else f"… --name picks one formula, and {MORE}"
    command = file.command("advise" if guessed else "bound")  # a proof takes no guesses
    print(answer([], blocks, closing([command]), everything, LINES, more))
