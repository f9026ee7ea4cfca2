"""What a shard's result depends on besides its arguments: the code, and what the script read."""

import hashlib
import os
import platform
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

LIBRARIES = ("numpy", "mpmath", "numba", "pandas", "pyarrow")
INSTALLED = re.compile(r"\b(site|dist)-packages\b")
_reads: ContextVar[dict[str, str] | None] = ContextVar("reads", default=None)
_imports: dict[str, str] = {}  # Python reads a module once, for whichever script imports it first


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def file_digest(path: str) -> str:
    """A digest of a file's content, or of the names in a folder; empty if there is neither."""
    with suppress(OSError, ValueError):
        if os.path.isdir(path):
            names = (name for name in os.listdir(path) if not name.startswith((".", "__pycache__")))
            return digest(*sorted(map(os.fsencode, names)))
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _package_folders() -> list[Path]:
    return [Path(import_module(name).__path__[0]) for name in ("precision", "precision.studies")]


@cache
def package_digest() -> str:
    """The package's source, the same in a checkout and in a wheel, whatever the line endings."""
    files = {path for folder in _package_folders() for path in folder.rglob("[!.]*.py")}
    return digest(*sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in files))


@cache
def environment_digest() -> str:
    return digest(repr([sys.version, platform.machine(), *map(version, LIBRARIES)]).encode())


def loaded_digest(reads: Mapping[str, str]) -> str:
    """The files among `reads`, wherever they lie."""
    return digest(*sorted(content.encode() for path, content in reads.items() if os.path.isfile(path)))


def note_imports() -> None:
    """Note the user's modules that are imported already, as when a script is itself the program."""
    for name, module in sys.modules.copy().items():
        path = getattr(module, "__dict__", {}).get("__file__")
        if not name.endswith("_main__") and isinstance(path, str) and _is_users(path):
            _imports[path] = file_digest(path)


@contextmanager
def noting_reads(reads: dict[str, str]) -> Iterator[None]:
    """Add to `reads` the path and digest of each of the user's files and folders that Python reads."""
    _install_hook()
    token = _reads.set(reads)
    try:
        yield
    finally:
        _reads.reset(token)
        reads |= _imports


def _is_users(path: str) -> bool:
    return not os.path.join(path, "").startswith(_system_folders()) and not INSTALLED.search(path)


@cache
def _system_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"), *map(str, _package_folders())]
    folders += ["/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", user_cache_dir("precision")]
    if loops := os.environ.get("PRECISION_CACHE"):
        folders.append(os.path.abspath(os.path.join(loops, "loops")))
    return tuple(os.path.join(folder, "") for folder in folders)


@cache
def _install_hook() -> None:
    _system_folders()  # now, since finding them opens files

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or (reads := _reads.get()) is None:
            return
        importing = "importlib" in sys._getframe(1).f_globals.get("__name__", "")
        # An import lists every folder that it searches.
        is_input = not arguments[2] & (os.O_WRONLY | os.O_RDWR) if event == "open" else not importing
        if not is_input or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        with suppress(ValueError):
            path = source_from_cache(path)
        if path not in reads and _is_users(path):
            reads[path] = ""  # first, because taking the digest opens the file again
            reads[path] = file_digest(path)
            if importing:
                _imports[path] = reads[path]

    sys.addaudithook(hook)
