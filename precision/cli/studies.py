"""The commands `report` and `list`. A study script has `run` too, so that is in `study.command`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from precision.cli.options import Json
from precision.study.command import Studies, Traceback, fail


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
    fail(errors.values(), traceback)


def list_(studies: Studies = None, as_json: Json = False) -> None:
    """List the built-in studies. Name some to see their parameters."""
    from precision.study.parameters import plain
    from precision.study.script import built_in, find

    scripts = [find(name) for name in studies or built_in()]
    if as_json:
        entries = [
            {
                "study": script.name,
                "question": script.question_and_method[0],
                "parameters": {name: plain(p.default) for name, p in script.parameters.items()},
                "meanings": script.meanings,
                "machine_dependent": bool(script.machine_key),
            }
            for script in scripts
        ]
        print(json.dumps(entries, indent=2))
        return
    width = max((len(script.name) for script in scripts), default=0)
    for script in scripts:
        print(f"{script.name:{width}}  {script.question_and_method[0]}")
        for line in script.manual() if studies else ():
            print(line)
