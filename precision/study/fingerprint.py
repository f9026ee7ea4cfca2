"""What a shard's result depends on besides its arguments: the code, and the files that the script read."""

import hashlib
import os
import platform
import sys
import sysconfig
from collections.abc import Iterator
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
_reads: ContextVar[dict[str, str] | None] = ContextVar("reads", default=None)


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def file_digest(path: str) -> str:
    """A digest of a file's content; empty if there is no such file."""
    with suppress(OSError, ValueError):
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


@contextmanager
def noting_reads(reads: dict[str, str]) -> Iterator[None]:
    """Add to `reads` the path and digest of each of the user's files that Python opens for reading."""
    _install_hook()
    token = _reads.set(reads)
    try:
        yield
    finally:
        _reads.reset(token)


@cache
def _install_hook() -> None:
    installed = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    system = ["/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", user_cache_dir("precision")]
    if loops := os.environ.get("PRECISION_CACHE"):
        system.append(os.path.abspath(os.path.join(loops, "loops")))
    ignored = tuple(os.path.join(f, "") for f in [*installed, *system, *map(str, _package_folders())])

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or (reads := _reads.get()) is None:
            return
        file, _, flags = arguments
        if isinstance(file, int) or flags & (os.O_WRONLY | os.O_RDWR):
            return
        path = os.path.abspath(os.fsdecode(file))
        with suppress(ValueError):
            path = source_from_cache(path)
        if path not in reads and not path.startswith(ignored):
            reads[path] = ""  # first, because taking the digest opens the file again
            reads[path] = file_digest(path)

    sys.addaudithook(hook)
