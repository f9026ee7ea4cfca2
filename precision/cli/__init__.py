"""The `precision` command. Argument parsing only: each command imports its work when it runs."""

from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from precision import __version__
from precision.cli import cases, diagnose, explain, export, formulas, gpu, studies, tune
from precision.program import execute, new_app

app = new_app()
for command in (
    *cases.commands,
    *explain.commands,
    *formulas.commands,
    *export.commands,
    *tune.commands,
    *diagnose.commands,
    *gpu.commands,
    *studies.commands,
):
    app.command(command.__name__.rstrip("_").replace("_", "-"))(command)


@app.callback(invoke_without_command=True)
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
    execute(app, arguments, "precision")
