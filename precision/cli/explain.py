"""The command `explain`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from typer import Option

from precision.cli.formulas import FormulaFile, FormulaOptions
from precision.cli.next_commands import typed
from precision.cli.options import CaseOptions, Json, PipelineOptions, Pixels, parse_pixels
from precision.errors import InputError


def explain(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    pixel: Pixels = None,
    triangle: Annotated[int | None, Option(metavar="I", help="Only this triangle, counted from 0.")] = None,
    attribute: Annotated[str | None, Option(metavar="NAME", help="Only this one, such as uv.x.")] = None,
    everything: Annotated[bool, Option("--all", help="Print every component and operation.")] = False,
    as_json: Json = False,
) -> None:
    """List the operations behind a pixel or a formula's worst sample, with each rounding's effect."""
    if file := FormulaFile.of(case, pipeline, formula, pixel=pixel, triangle=triangle):
        return file.explain(attribute, everything, as_json)
    if not pixel:
        raise InputError("explain needs the pixel of a case, such as --pixel 640,360")

    from precision.analysis.explaining.explain import explanations
    from precision.measuring import Measurement
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.explanation import LINES, OUTPUTS, explained_blocks, title
    from precision.report.terminal.verdict import fitted, next_lines

    config, pixels = pipeline.config(), parse_pixels(pixel) or []
    measurement = Measurement(config.fitting(case.read()), config)
    most = None if everything or as_json else OUTPUTS
    at = {xy: explanations(measurement, xy, triangle, attribute, most) for xy in pixels}
    found = [explanation for each in at.values() for explanation in each]
    if as_json:
        settings = terminal.case_settings(measurement.case) | config.describe()
        run = {"case": str(case.path), "settings": settings, "notes": measurement.case.notes}
        print(terminal.as_json(run | {"explanations": found}))
        return
    heading = terminal.heading(case.path, measurement.case, config.describe(), everything)
    which, viewport = "" if attribute is None else " with that attribute", measurement.case.viewport
    empty = (
        f"pixel {x},{y}: no triangle{which} covers or draws it" for (x, y), each in at.items() if not each
    )
    head = fitted(zip([*heading, *empty]), None if everything else 8)
    tail = next_lines([typed("advise", vars(case) | vars(pipeline))] if any(e.cause for e in found) else [])
    if attribute is None and (left := len(measurement.case.outputs) - OUTPUTS) > 0 and not everything:
        head.append(
            f"These are the worst {OUTPUTS} of {left + OUTPUTS:,} components; --attribute picks another."
        )
    room = None if everything else LINES - len(head + tail)
    found.sort(key=lambda e: not e.visible)
    blocks = explained_blocks(found, partial(title, viewport=viewport), everything)
    print(*head, *fitted(blocks, room), *tail, sep="\n")


commands: list[Callable[..., None]] = [explain]
