"""The `precision` command. Argument parsing only: each command imports its work when it runs."""

import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from precision import __version__
from precision.cli import bound, diagnose, explain, export, gpu, measure, studies, tune
from precision.cli.options import with_options
from precision.program import execute, new_app

COMMANDS = {
    command.__name__.rstrip("_").replace("_", "-"): command
    for module in (measure, explain, bound, export, tune, diagnose, gpu, studies)
    for command in module.commands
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
