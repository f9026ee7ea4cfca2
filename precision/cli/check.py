"""The command `check`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from precision.cli.formula_file import Defines, FormulaOptions, Includes, Mediump, Preludes
from precision.cli.options import Edge, FailAbove, Json
from precision.errors import InputError
from precision.files import OutputKind, check_output, write_text
from precision.printing import printable
from precision.progress import counted
from precision.threads import threads

if TYPE_CHECKING:
    from precision.analysis.checking.findings import FileVerdict

SARIF = OutputKind("a SARIF log", (".sarif", ".json"), rb'"driver": \{\s*"name": "precision"')


def check(
    paths: Annotated[list[Path], Argument(metavar="FILE|FOLDER…", help="Shaders and cases.")],
    define: Defines = None,
    include: Includes = None,
    prelude: Preludes = None,
    mediump: Mediump = None,
    accuracy: Edge = None,
    fail_above: FailAbove = None,
    as_json: Json = False,
    sarif: Annotated[Path | None, Option(metavar="F.sarif", help="Write a log for code review.")] = None,
) -> None:
    """Judge many shaders and cases, a line for each. Exit with 1 if any shows, or 2 if any is not judged.

    A project's settings are in the nearest precision.toml.
    """
    from precision.analysis.checking import findings as told
    from precision.analysis.checking.folders import files_in
    from precision.analysis.checking.settings import unused_inputs

    check_output(sarif, SARIF)
    options = FormulaOptions(define=define, include=include, prelude=prelude, mediump=mediump)
    findings, work = [], partial(_checked, options, accuracy and _api(accuracy), fail_above)
    for finding in _findings(files_in(paths), work):
        findings.append(finding)
        if not as_json:
            print(printable(finding.line()), flush=True)
    for line in unused_inputs((Path(each.file), each.inputs) for each in findings if each.inputs is not None):
        typer.echo(f"precision: {printable(line)}", err=True)
    if sarif:
        write_text(sarif, SARIF, told.sarif(findings))
    if as_json:
        from precision.report.terminal import summary as terminal

        print(terminal.as_json(findings))
    else:
        typer.echo(told.tally(findings), err=True)
    raise typer.Exit(told.exit_code(findings))


def _findings(files: list[Path], work: Callable[[Path], list["FileVerdict"]]) -> Iterator["FileVerdict"]:
    """In the order of the files, each as soon as it and those before it are known."""
    from precision.analysis.checking.findings import unjudged
    from precision.study.workers import MOST_JOBS, outcomes

    jobs = min(threads(), len(files), MOST_JOBS)
    done, waiting = {}, files[::-1]
    with closing(outcomes(work, iter(files), jobs)) as results:
        for file, result in counted(results, "files", len(files)):
            done[file] = [unjudged(file, result)] if isinstance(result, InputError) else result
            while waiting and waiting[-1] in done:
                yield from done.pop(waiting.pop())


def _api(name: str) -> str:
    from precision.graph.accuracy import api_named

    return api_named(name).name


def _checked(
    options: FormulaOptions, accuracy: str | None, fail_above: float | None, file: Path
) -> list["FileVerdict"]:
    """Only a worker pays for the imports."""
    from precision.cli.checked_file import findings_in

    return findings_in(file, options, accuracy, fail_above)
