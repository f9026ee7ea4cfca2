"""What the `precision` command and a study script have in common as programs."""

import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

import typer

from precision.errors import InputError
from precision.progress import watching

# typer does not export the class of its usage errors, only this subclass of it.
UsageError: type[Exception] = typer.BadParameter.__mro__[1]


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def execute(app: typer.Typer, arguments: Sequence[str] | None, name: str) -> NoReturn:
    """Run the app and exit. Any failure ends in one line on stderr and exit code 2: 1 is for a verdict."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe has no ε
    # Looking for cycles among the libraries' objects, while they load and at the exit, would take 0.4 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        with watching():
            sys.exit(app(arguments, prog_name=name, standalone_mode=False) or 0)
    except UsageError as error:
        message = error.format_message()  # type: ignore[attr-defined]
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except Exception as error:
        if os.environ.get("PRECISION_TRACEBACK"):
            traceback.print_exc()
        cause = "out of memory" if isinstance(error, MemoryError) else f"internal error ({error!r})"
        message = f"{cause}; PRECISION_TRACEBACK=1 shows where"
    print("precision:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
