"""The command `tune`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from precision.cli.formula_file import FormulaFile, FormulaOptions
from precision.cli.frames import FRAME, frame_in
from precision.cli.options import Accuracy, CaseOptions, Json, PipelineOptions, TimeLimit
from precision.errors import InputError
from precision.files import OutputKind, check_output, write_text
from precision.languages import SHADERS

SHADER = OutputKind(
    "a shader", tuple(suffix for suffix in SHADERS if suffix not in (".spv", ".wgsl")), comment="//"
)


def tune(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    more: Annotated[
        list[Path] | None, Argument(metavar="[FRAME]...", help="More frames that have the same shader.")
    ] = None,
    draw: Annotated[
        str | None, Option(metavar="NAME", help="Whose fragment shader, in a frame. Default: the busiest.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="F.frag", help="Write the tuned shader.")] = None,
    prove: Annotated[bool, Option("--prove", help="Keep in highp what a proof needs.")] = False,
    accuracy: Accuracy = None,
    time_limit: TimeLimit = 20,
    as_json: Json = False,
) -> None:
    """Find which variables of a shader can be mediump, over ranges of its inputs or on a case or frames.

    `--tolerance E` is for all outputs, and `--tolerance NAME=E` for one. It exits with 1 if even highp misses
    the tolerance, or the proof.
    """
    from precision.analysis.tuning.tune import tune_with
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.formulas import proof_data
    from precision.report.terminal.text import closing
    from precision.report.terminal.tuning import tuning_lines

    overall = [text for text in case.tolerance or () if "=" not in text]
    case.tolerance = [text for text in case.tolerance or () if "=" in text] or None
    subject: Any
    inputs: dict[str, Any]
    file, uses = None, dict[str, Any]()
    if frame := frame_in(case, formula):
        others = [frame_in(CaseOptions(**vars(case) | {"path": path}), formula) for path in more or ()]
        if None in others:
            raise InputError(f"{(more or [])[others.index(None)]} is not {FRAME}")
        subject, inputs = [frame, *others], pipeline.keywords() | {"draw": draw}
        sources = [each.fragment for one in subject for each in one.draw]
    elif more or draw:
        raise InputError(f"--draw and further files are for {FRAME}, which {case.path} is not")
    elif file := FormulaFile.of(case, pipeline, formula):
        if not file.is_shader:
            raise InputError(f"tune changes a shader's qualifiers, and {case.path} is no shader")
        subject, uses = file.kernels[0], file.uses
        inputs, sources = file.inputs_of(subject), []
    else:
        subject, inputs = case.read(), pipeline.keywords()
        sources = [subject.shading.shader.path] if subject.shading else []
    if out and any(str(path).lower().endswith((".wgsl", ".spv")) for path in (case.path, *sources)):
        raise InputError("tune writes only GLSL and HLSL; without --out it names the variables and lines")
    check_output(out, SHADER, case.path, *sources)
    proof = (accuracy, time_limit) if prove else None
    if accuracy and not prove:
        raise InputError("--accuracy is for a proof; add --prove")
    found = tune_with(subject, file and file.number, inputs, overall[-1] if overall else None, uses, proof)
    succeeded = found.passes and found.proven == prove
    if out and succeeded:
        write_text(out, SHADER, found.text)
    files = [out] if out and succeeded else []
    if as_json:
        proven = found.proof and proof_data(found.proof)
        print(terminal.as_json(replace(found, proof=None), proof=proven, files=files))
    else:
        print(*tuning_lines(found, found.shader.mediump.name, accuracy), *closing([], files), sep="\n")
    if not succeeded:
        raise typer.Exit(1)
