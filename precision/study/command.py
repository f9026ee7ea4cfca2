"""The command that runs studies: as `precision run`, and as the last line of a script."""

import inspect
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from precision.errors import InputError
from precision.program import execute, new_app

Studies = Annotated[
    list[str] | None,
    Argument(metavar="STUDY", help="Names or .py scripts. Default: all.", show_default=False),
]
Traceback = Annotated[bool, Option("--traceback", help="Show the traceback when a script raises.")]


def run(
    studies: Studies = None,
    quick: Annotated[bool, Option("--quick", help="A small sweep, for a first look.")] = False,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Set a parameter; a list takes commas.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: data, or trials after --quick or --set.")
    ] = None,
    jobs: Annotated[int, Option(metavar="N", help="Worker processes.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    resume: Annotated[
        bool | None, Option("--resume/--fresh", help="Go on with an interrupted run, or discard it.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    traceback: Traceback = False,
) -> None:
    """Run studies and store their tables.

    Each goes to DIR/<study>/<table>.parquet. `precision list STUDY` explains its parameters.
    """
    from precision.study.run import DATA, run
    from precision.study.store import command

    options: dict[str, Any] = {"out": out, "jobs": jobs, "scheduler": scheduler, "resume": resume}
    try:
        runs = run(studies or [], quick=quick, settings=settings or [], **options)
    except KeyboardInterrupt:
        print("precision: interrupted; finished shards are kept, and --resume goes on", file=sys.stderr)
        raise typer.Exit(130) from None
    except InputError as error:
        fail([error], traceback)
        raise
    results = [each.outcome() for each in runs]
    if as_json:
        print(json.dumps(results, indent=2))
    else:
        for result in (result for result in results if not result["error"]):
            print(f"{result['study']}: wrote {', '.join(result['files'])} in {result['folder']}")
            for finding in result["findings"] if len(runs) == 1 else ():
                print(f"  {finding['id']} = {float(finding['value']):.6g} {finding['unit']}".rstrip())
        for data in sorted({each.folder.data for each in runs if not each.error} - {DATA}):
            named = [name for name in studies or [] if len(runs) == 1]
            print(f"{DATA} is unchanged. To draw these: {command('report', *named, '--data', data)}")
    fail([each.error for each in runs if each.error], traceback)


def run_script(path: str) -> None:
    """Do what `precision run path` does, with this process's options. `--help` lists the parameters too.

    Example:
        if __name__ == "__main__":
            run_script(__file__)
    """
    from precision.study.script import find

    def this_study(**options: Any) -> None:
        run([path], **options)

    _, *options = inspect.signature(run).parameters.values()
    this_study.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    app, about = new_app(), ""
    if "--help" in sys.argv:
        script = find(path)
        manual = ["Parameters, at their defaults:", *(script.manual() or ["  none"])]
        about = "\n".join([script.question_and_method[0], "", "\b", *manual])  # \b: no rewrapping
    app.command(help=about)(this_study)
    execute(app, None, f"python {Path(path).name}")


def fail(errors: Iterable[Exception], traceback: bool) -> None:
    """If there are errors, print a line for each and exit with 2."""
    lines = [f"{getattr(error, 'trace', '') if traceback else ''}precision: {error}" for error in errors]
    if lines:
        print(*lines, sep="\n", file=sys.stderr)
        raise typer.Exit(2)
