"""The command `explain`."""

from collections.abc import Callable
from typing import Annotated

from typer import Option

from precision.cli.formulas import FormulaFile, FormulaOptions
from precision.cli.options import CaseOptions, Json, PipelineOptions, Pixels, parse_pixels
from precision.errors import InputError


def explain(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    pixel: Pixels = None,
    triangle: Annotated[int | None, Option(metavar="I", help="Only this triangle, counted from 0.")] = None,
    attribute: Annotated[str | None, Option(metavar="NAME", help="Only this one, such as uv.x.")] = None,
    everything: Annotated[bool, Option("--all", help="List every operation, as --json does.")] = False,
    as_json: Json = False,
) -> None:
    """List the operations behind a pixel or a formula's worst sample, with each rounding's share."""
    if file := FormulaFile.of(case, pipeline, formula, pixel=pixel, triangle=triangle, attribute=attribute):
        return file.explain(everything, as_json)
    if not pixel:
        raise InputError("explain needs the pixel of a case, such as --pixel 640,360")

    from precision.analysis.explaining.explain import explanations
    from precision.measuring.measurement import Measurement
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.explanation import explained_lines

    config, pixels = pipeline.config(), parse_pixels(pixel) or []
    measurement = Measurement(config.fitting(case.read()), config)
    at = {xy: explanations(measurement, xy, triangle, attribute) for xy in pixels}
    found = [explanation for each in at.values() for explanation in each]
    if as_json:
        settings = terminal.case_settings(measurement.case) | config.describe()
        head = {"case": str(case.path), "settings": settings, "notes": measurement.case.notes}
        print(terminal.as_json(head | {"explanations": found}))
        return
    heading = terminal.heading(case.path, measurement.case, config.describe())
    which = "" if attribute is None else " with that attribute"
    empty = [
        f"pixel {x},{y}: no triangle{which} covers or draws it" for (x, y), each in at.items() if not each
    ]
    print(*heading, *empty, *explained_lines(found, everything), sep="\n")


commands: list[Callable[..., None]] = [explain]
