"""The commands `run`, `report` and `list`."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from precision.cli.options import Json
from precision.errors import InputError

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
    fresh: Annotated[bool, Option("--fresh", help="Reuse no shard of an earlier run.")] = False,
    as_json: Json = False,
    traceback: Traceback = False,
) -> None:
    """Run studies and store their tables.

    Each goes to DIR/<study>/<table>.parquet.
    """
    from precision.study.run import DATA, run
    from precision.study.store import command

    try:
        runs = run(
            studies or [],
            quick=quick,
            settings=settings or [],
            out=out,
            jobs=jobs,
            scheduler=scheduler,
            fresh=fresh,
        )
    except KeyboardInterrupt:
        print(
            "precision: interrupted; finished shards are kept, and the same command resumes", file=sys.stderr
        )
        raise typer.Exit(130) from None
    except InputError as error:
        _fail([error], traceback)
        raise
    results = [_result(each) for each in runs]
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
    _fail([each.error for each in runs if each.error], traceback)


def _result(run: Any) -> dict[str, Any]:
    from precision.report.terminal.summary import plain

    result = {
        "study": run.script.name,
        "folder": str(run.folder.tables),
        "error": run.error and str(run.error),
    }
    if run.record:
        result |= {
            "files": run.record.files,
            "parameters": run.record.parameters,
            "shards": len(run.shards),
            "reused": run.reused,
            "findings": plain(run.findings),
        }
    return result


def report(
    studies: Studies = None,
    data: Annotated[Path, Option(metavar="DIR", help="Where the tables are.")] = Path("data"),
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: reports, or DIR/reports after --data DIR.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help="Worker processes. Default: as useful.")
    ] = None,
    as_json: Json = False,
    traceback: Traceback = False,
) -> None:
    """Draw the studies' pages from their stored tables."""
    from precision.report.pages.build import build
    from precision.study.run import DATA

    out = out or (Path("reports") if data.resolve() == DATA.resolve() else data / "reports")
    results = build(studies or [], data, out, jobs)
    pages = {name: str(page) for name, page in results.items() if isinstance(page, Path)}
    errors = {name: error for name, error in results.items() if isinstance(error, Exception)}
    gallery = str(out / "README.md") if pages else None
    if as_json:
        failed = {name: str(error) for name, error in errors.items()}
        print(json.dumps({"gallery": gallery, "pages": pages, "errors": failed}, indent=2))
    elif pages:
        print(*pages.values(), gallery, sep="\n")
    _fail(errors.values(), traceback)


def list_(studies: Studies = None, as_json: Json = False) -> None:
    """List the built-in studies. Name some to see their parameters."""
    from precision.study.parameters import plain, show
    from precision.study.script import built_in, find

    scripts = [find(name) for name in studies or built_in()]
    if as_json:
        entries = [
            {
                "study": script.name,
                "question": script.question_and_method[0],
                "parameters": {name: plain(p.default) for name, p in script.parameters.items()},
                "machine_dependent": bool(script.machine_key),
            }
            for script in scripts
        ]
        print(json.dumps(entries, indent=2))
        return
    width = max((len(script.name) for script in scripts), default=0)
    for script in scripts:
        print(f"{script.name:{width}}  {script.question_and_method[0]}")
        for name, parameter in script.parameters.items() if studies else ():
            print(f"  {name}={show(parameter.default)}")


def _fail(errors: Iterable[Exception], traceback: bool) -> None:
    """If there are errors, print a line for each and exit with 2."""
    lines = [f"{getattr(error, 'trace', '') if traceback else ''}precision: {error}" for error in errors]
    if lines:
        print(*lines, sep="\n", file=sys.stderr)
        raise typer.Exit(2)


commands: list[Callable[..., None]] = [run, report, list_]
