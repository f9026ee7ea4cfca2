"""The commands `run` and `report`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Studies = Annotated[
    list[str] | None, Argument(metavar="[STUDY]...", help="Names or .py files. Default: all.")
]


def run(
    studies: Studies = None,
    quick: bool = False,
    settings: Annotated[list[str] | None, Option("--set")] = None,
    out: Path | None = None,
) -> None:
    """Run studies and store their tables."""
    from precision.study.run import run

    for result in run(studies or [], quick, settings or [], out):
        print(result["folder"], result["findings"].to_string(index=False), sep="\n")


def report(studies: Studies = None, data: Path = Path("data"), out: Path = Path("reports")) -> None:
    """Draw reports from stored tables."""
    from precision.report.build import build

    print(*build(studies or [], data, out, 1), sep="\n")


commands: list[Callable[..., None]] = [run, report]
