"""`--method file.py:function`."""

import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from precision.errors import InputError, unknown


def names_a_file(method: str) -> bool:
    return ".py:" in method.lower() or method.lower().endswith(".py")


def load_method(text: str) -> Callable[..., Any]:
    """Run the file, as a module and not as the main program, and take one function from it."""
    file, _, name = text.rpartition(":")
    if not file.lower().endswith(".py"):
        raise InputError(f"--method {text} names no function; write {text}:FUNCTION")
    if not Path(file).is_file():
        raise InputError(f"{file}: no such file")
    sys.path.append(str(Path(file).resolve().parent))  # so that it can import its neighbours
    try:
        defined = runpy.run_path(file)
    except (Exception, SystemExit) as error:
        lines = [
            f", line {f.lineno}" for f in traceback.extract_tb(error.__traceback__) if f.filename == file
        ]
        raise InputError(f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None
    functions = [key for key, value in defined.items() if callable(value) and not key.startswith("__")]
    if name not in functions:
        raise InputError(f"{file}: {unknown('function', name, functions)}")
    return defined[name]
