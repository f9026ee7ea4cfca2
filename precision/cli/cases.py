"""The command `measure`."""

from collections.abc import Callable
from typing import Annotated

import typer

from precision.cli.formulas import FormulaFile, FormulaOptions, refuse
from precision.cli.options import (
    CaseOptions,
    FailAbove,
    Html,
    Json,
    Out,
    PipelineOptions,
    Pixels,
    parse_pixels,
)
from precision.errors import InputError
from precision.files import ERROR_TABLE, PAGE, check_output


def measure(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    count: Annotated[int | None, typer.Option(metavar="N", help="How many samples of a formula.")] = None,
    pixel: Pixels = None,
    budget: Annotated[bool, typer.Option("--budget", help="Split the error into its six causes.")] = False,
    levels: Annotated[
        bool, typer.Option("--levels", help="Add each texture's mip level to the table.")
    ] = False,
    values: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Judge your own rasterizer's values: .npy, .csv or .parquet."),
    ] = None,
    out: Out = None,
    html: Html = None,
    everything: Annotated[bool, typer.Option("--all", help="Print every symptom and figure.")] = False,
    as_json: Json = False,
    fail_above: FailAbove = None,
) -> None:
    """Measure how wrong every pixel of a case is, and whether it shows; or sample a shader or a formula."""
    for_cases = {
        "pixel": pixel,
        "budget": budget,
        "levels": levels,
        "values": values,
        "html": html,
        "fail_above": fail_above,
    }
    if file := FormulaFile.of(case, pipeline, formula, **for_cases):
        return file.measure(count, out, as_json, fail_above, everything)
    refuse({"count": count}, "a file of formulas", case.path)

    from precision.cli.concluding import judge_and_report
    from precision.cli.every_profile import measure_every_profile
    from precision.measurements import measurement_of

    dumps = _dumps(values or [])
    check_output(out, ERROR_TABLE, *dumps.values())
    check_output(html, PAGE)
    options, pixels = pipeline.keywords(), parse_pixels(pixel)
    given = vars(case) | vars(pipeline)
    if str(options.get("profile")).strip().lower() == "all":
        if budget or levels or dumps or out or html:
            raise InputError(
                "--budget, --levels, --values, --out and --html take one profile, not --profile all"
            )
        return measure_every_profile(
            case.read(), options, given | {"pixel": pixel}, pixels, as_json, fail_above, everything
        )
    drawn = measurement_of(case.read(), dumps or None, budget, options)
    judge_and_report(given, drawn, pixels, out, html, as_json, fail_above, everything, budget, levels)


def _dumps(texts: list[str]) -> dict[str, str]:
    """Each name's file, whose path may hold an equals sign."""
    dumps: dict[str, str] = {}
    for name, _, file in (text.partition("=") for text in texts):
        if not (name and file):
            raise InputError(f"--values takes NAME=FILE, such as uv=dump.npy, not {name or file!r}")
        if name.strip() in dumps:
            raise InputError(f"--values is given twice for {name!r}")
        dumps[name.strip()] = file
    return dumps


commands: list[Callable[..., None]] = [measure]
