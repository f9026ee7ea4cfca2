"""The `precision` command. Argument parsing only: each command imports its work when it runs."""

import sys
from collections.abc import Callable, Sequence
from typing import Annotated, NoReturn

import typer

from precision import __version__
from precision.cli import bound, capture, check, diagnose, explain, export, gpu, measure, studies, tune
from precision.cli.options import with_options
from precision.program import execute, new_app
from precision.study.command import run

COMMANDS: dict[str, Callable[..., None]] = {
    "capture": capture.capture,
    "measure": measure.measure,
    "check": check.check,
    "explain": explain.explain,
    "bound": bound.bound,
    "export": export.export,
    "tune": tune.tune,
    "advise": diagnose.advise,
    "worst": diagnose.worst,
    "compare": diagnose.compare,
    "gpu": gpu.gpu,
    "run": run,
    "report": studies.report,
    "list": studies.list_,
}


def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """How wrong an interpolated value is, where, why, and what to change."""
    if version or context.invoked_subcommand is None:
        print(f"precision {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command."""
    app, words = new_app(), sys.argv[1:] if arguments is None else arguments
    app.callback(invoke_without_command=True)(overview)
    for name, command in COMMANDS.items():  # options are slow to build, so only the named one gets its own
        app.command(name, help=command.__doc__)(with_options(command) if name in words else lambda: None)
    execute(app, arguments, "precision")
