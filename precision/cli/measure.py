"""The command `measure`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from precision.cli.concluding import conclude, judge_and_report
from precision.cli.formula_file import FormulaFile, FormulaJob, FormulaOptions, Result, refuse
from precision.cli.frames import FRAME, Draw, frame_in, inquiry_into, measure_frame
from precision.cli.gate import threshold
from precision.cli.options import CaseOptions, Edge, Out, PipelineOptions, ReportOptions
from precision.errors import InputError
from precision.files import ERROR_TABLE, PAGE, check_output

if TYPE_CHECKING:
    import pandas as pd


def measure(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    report: ReportOptions,
    count: Annotated[int | None, typer.Option(metavar="N", help="How many samples of a formula.")] = None,
    budget: Annotated[bool, typer.Option("--budget", help="Split the error into its six causes.")] = False,
    levels: Annotated[
        bool, typer.Option("--levels", help="Add each texture's mip level to the table.")
    ] = False,
    values: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Judge your own rasterizer's values: .npy, .csv or .parquet."),
    ] = None,
    out: Out = None,
    draw: Draw = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="F.png", help="Write a frame's screen as it is drawn.")
    ] = None,
    accuracy: Edge = None,
) -> None:
    """Measure how wrong every pixel of a case is, and whether it shows; or sample a shader or a formula."""
    check_output(report.html, PAGE)
    given = vars(case) | vars(pipeline) | {"accuracy": accuracy, "mediump": formula.mediump}
    given |= {"draw": draw, "values": values}
    if frame := frame_in(case, formula, accuracy, count=count, levels=levels, values=values):
        inquiry = inquiry_into(frame, pipeline, draw, report.fail_above)
        return measure_frame(given, inquiry, report, out, picture, budget)
    refuse({"draw": draw, "picture": picture}, FRAME, case.path)
    for_cases = {"pixel": report.pixel, "budget": budget, "levels": levels, "values": values}
    if file := FormulaFile.of(case, pipeline, formula, accuracy, **for_cases, fail_above=report.fail_above):
        check_output(out, ERROR_TABLE)
        if file.is_shader:
            return _measure_shader(case, file, count, out, report)
        refuse({"html": report.html}, "a case or a shader", case.path)
        return _measure_formulas(file, count, out, report)
    refuse({"count": count}, "a file of formulas", case.path)

    from precision.devices.sources import measurement_of

    dumps = _dumps(values or [])
    check_output(out, ERROR_TABLE, *dumps.values())
    options = pipeline.keywords()
    if str(options.get("profile")).strip().lower() != "all":
        drawn = measurement_of(case.read(accuracy), dumps or None, budget, options)
        return judge_and_report(given, drawn, report, out, budget, levels)
    if budget or levels or dumps or out or report.html:
        raise InputError("--budget, --levels, --values, --out and --html take one profile, not --profile all")

    from precision.cli.every_profile import measure_every_profile

    measure_every_profile(case.read(accuracy), options, given, report)


def _measure_shader(
    case: CaseOptions, file: FormulaFile, count: int | None, out: Path | None, report: ReportOptions
) -> None:
    from precision.analysis.checking.guessed import assess_shader, sample_count
    from precision.report.terminal.shaders import ShaderOutcome

    data, heading, job = file.guessed()
    start = time.monotonic()
    summary, limits = assess_shader(
        job.kernel, job.number, job.ranges, file.uses, threshold(report.fail_above), report.effort, count
    )
    count = sample_count(job.ranges) if count is None else count
    table = _table(job, count, out) if out or report.everything or report.as_json else None
    commands = [] if job.ranges.guessed else [file.command("bound")]
    if summary.lead:
        commands = [file.command("explain", attribute=summary.name_of(summary.lead))]
    outcome = ShaderOutcome(file.path, summary, limits, *job, count, heading, data, table)
    options = vars(case) | vars(file.options) | {"number": file.number, "accuracy": file.accuracy}
    conclude(outcome, options, report, commands, start, out)


def _measure_formulas(file: FormulaFile, count: int | None, out: Path | None, report: ReportOptions) -> None:
    from precision.measuring import summarize_outputs
    from precision.report.terminal.formulas import formulas_answer
    from precision.report.terminal.summary import as_json
    from precision.report.terminal.text import closing

    def work(job: FormulaJob) -> Result:
        return {"outputs": summarize_outputs(_table(job, count, out))}, job.ranges

    if out and len(file.kernels) > 1:
        raise InputError(f"--out holds one formula's table, and {file.path} has several; choose with --name")
    answers = list(file.answers(work))
    if report.as_json:
        return print(as_json([each.data for each in answers]))
    measured = [(heading, ranges, data.get("outputs", [])) for data, heading, ranges in answers]
    tail = closing([file.command("explain"), file.command("bound")], [out] if out else [])
    print(formulas_answer(measured, tail, report.everything))


def _table(job: FormulaJob, count: int | None, out: Path | None) -> "pd.DataFrame":
    """A formula's error table, which is also written to `out`."""
    from precision.measuring import measure_ranges
    from precision.study.error_file import saved

    table: Any = measure_ranges(*job, count)
    if out:
        list(saved([table], lambda _: table, out, {"formula": job.kernel.name, "number": job.number.name}))
    return table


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
