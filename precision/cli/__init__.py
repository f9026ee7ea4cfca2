"""The `precision` command. Argument parsing only: each command imports its work when it runs."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from precision import __version__
from precision.cli import cases, diagnose, explain, gpu, studies
from precision.errors import InputError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (*cases.commands, *explain.commands, *diagnose.commands, *gpu.commands, *studies.commands):
    app.command(command.__name__.rstrip("_").replace("_", "-"))(command)

# typer does not export the class of its usage errors, only this subclass of it.
UsageError: type[Exception] = typer.BadParameter.__mro__[1]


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
    """Run one command. Bad input ends in one line on stderr and exit code 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe has no ε
    try:
        sys.exit(app(arguments, prog_name="precision", standalone_mode=False) or 0)
    except UsageError as error:
        message = error.format_message()  # type: ignore[attr-defined]
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print("precision:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
