"""`advise` on a shader alone, or on an FPCore file."""

from pathlib import Path
from typing import TYPE_CHECKING

from precision.cli.formula_file import FormulaFile, FormulaJob, Result
from precision.cli.gate import gate, threshold
from precision.cli.tune import SHADER
from precision.errors import InputError
from precision.files import OutputKind, check_output, write_text

if TYPE_CHECKING:
    from precision.analysis.advising.source_advice import SourceAdvice

FORMULA = OutputKind("a formula", (".fpcore",), comment=";")
NOT_WRITTEN = "Nothing was written: no cure that helps lies in the text of this file."


def advise_source(
    file: FormulaFile, kinds: list[str] | None, out: Path | None, as_json: bool, fail_above: float | None
) -> None:
    from precision.analysis.advising.advise import advise_over
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.source_advice import source_advice_lines

    def work(job: FormulaJob) -> Result:
        return {}, (advise_over(*job, file.uses, kinds, threshold(fail_above)), job.ranges)

    if out and file.path.suffix.lower() in (".wgsl", ".spv"):
        raise InputError(
            "advise writes only GLSL and HLSL; without --out it prints each change and its place"
        )
    check_output(out, SHADER if file.is_shader else FORMULA, file.path)
    if out and file.kernels[1:]:
        raise InputError(f"--out holds one formula, and {file.path} has several; choose with --name")
    answers = list(file.answers(work, guesses=True))
    written = _written(file, answers[0].result[0], out) if out else []
    if as_json:
        files = {"files": [out] if written else []}
        data = [x.data | terminal.plain(x.result[0] if x.result else {}) | files for x in answers]
        print(terminal.as_json(data[0] if file.is_shader else data))
    else:
        texts = []
        for _, heading, result in answers:
            texts.append("\n".join(source_advice_lines(result[0], result[1], heading) if result else heading))
        print(*texts, *(["\n".join(written) or NOT_WRITTEN] if out else []), sep="\n\n")
    if file.is_shader:
        gate(fail_above, answers[0].result[0].summary.verdict)


def _written(file: FormulaFile, advice: "SourceAdvice", out: Path) -> list[str]:
    """Write the best cure that has a text, if there is one, and say so."""
    from precision.report.terminal.text import closing

    for rank, remedy in enumerate(advice.remedies, start=1):
        if remedy.useful and remedy.text:
            write_text(out, SHADER if file.is_shader else FORMULA, remedy.text)
            inputs = [
                x for x in file.options.input or () if x.partition("=")[0].strip() not in remedy.uniforms
            ]
            uses = {"kind": "kinds", "tolerance": "tolerance", "texture_size": "texture_size"}
            given = {
                flag: [f"{name}={x}" for name, x in file.uses[key].items()] for flag, key in uses.items()
            }
            return closing(
                [file.command("measure", path=out, input=inputs, **given)], [f"cure {rank} to {out}"]
            )
    return []
