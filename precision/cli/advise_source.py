"""`advise` on a shader alone, or on an FPCore file."""

from pathlib import Path

from precision.cli.formula_file import FormulaFile, FormulaJob, Result
from precision.cli.gate import gate, threshold
from precision.cli.tune import SHADER
from precision.errors import InputError
from precision.files import OutputKind, check_output, write_text

FORMULA = OutputKind("a formula", (".fpcore",), comment=";")
NOT_WRITTEN = "Nothing was written: no change that can be made in this file is called for, or helps."


def advise_source(
    file: FormulaFile, kinds: list[str] | None, out: Path | None, as_json: bool, fail_above: float | None
) -> None:
    from precision.analysis.advising.advise import advise_over
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.source_advice import source_advice_lines
    from precision.report.terminal.text import closing

    def work(job: FormulaJob) -> Result:
        return {}, advise_over(*job, file.uses, kinds, threshold(fail_above))

    kind = SHADER if file.is_shader else FORMULA
    check_output(out, kind, file.path)
    if out and file.kernels[1:]:
        raise InputError(f"--out holds one formula, and {file.path} has several; choose with --name")
    answers = list(file.answers(work, guesses=True))
    first, tail, files = answers[0].result, [], []
    if out and (best := first and next((r for r in first.remedies if r.useful and r.text), None)):
        write_text(out, kind, best.text)
        files, tail = (
            [out],
            [
                "",
                *closing(
                    [file.command("measure", path=out)], [f"cure {first.remedies.index(best) + 1} to {out}"]
                ),
            ],
        )
    elif out:
        tail = ["", NOT_WRITTEN]
    if as_json:
        data = [each.data | terminal.plain(each.result or {}) | {"files": files} for each in answers]
        print(terminal.as_json(data[0] if file.is_shader else data))
    else:
        texts = (
            "\n".join(source_advice_lines(x.result, x.heading) if x.result else x.heading) for x in answers
        )
        print("\n\n".join(texts), *tail, sep="\n")
    if file.is_shader:
        gate(fail_above, first.summary.verdict)
