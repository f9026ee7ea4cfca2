"""Compiled loops, kept in memory and on disk. Whatever is wrong with the disk's copy costs only time."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from filelock import FileLock
from numba.core import config
from platformdirs import user_cache_dir

from precision.files import atomically

PATIENCE_SECONDS = 30  # with another process that is compiling the same loop
_modules: dict[str, ModuleType] = {}  # only finished ones
_compiling = threading.Lock()


def loaded(name: str, source: Callable[[], str]) -> ModuleType:
    """The module of this source, run once in a process. Its global `CACHED` says whether numba may cache."""
    if name not in _modules:
        with _compiling:
            if name not in _modules:
                try:
                    _modules[name] = _through_the_disk(name, source())
                except Exception:  # a fault that is not the disk's is raised again here
                    _modules[name] = _run(name, source(), None)
    return _modules[name]


def _through_the_disk(name: str, source: str) -> ModuleType:
    folder = Path(os.environ.get("PRECISION_CACHE") or user_cache_dir("precision"), "loops")
    folder.mkdir(parents=True, exist_ok=True)
    path, seal = folder / f"{name}.py", folder / f"{name}.sha256"

    def files() -> list[Path]:
        return sorted([*folder.glob(path.name), *folder.glob(f"__pycache__/*{name}.*")])  # or guf-name

    def checksum() -> bytes:
        return hashlib.sha256(b"".join(map(Path.read_bytes, files()))).digest()

    with FileLock(path.with_suffix(".lock"), timeout=PATIENCE_SECONDS):
        # numba checks nothing of the machine code that it loads: one wrong bit would crash, or miscompute.
        sealed = seal.read_bytes() if seal.exists() else b""
        if sealed != checksum():
            for damaged in files():
                damaged.unlink()
            with atomically(path) as file:
                file.write(source.encode())
        with _caching_beside_the_source():
            module = _run(name, source, path)
        if sealed != checksum():
            seal.write_bytes(checksum())
    return module


@contextmanager
def _caching_beside_the_source() -> Iterator[None]:
    """Not in the user's NUMBA_CACHE_DIR, where the seal would not cover it."""
    config.reload_config()  # now, or it might undo what follows
    theirs, config.CACHE_DIR = config.CACHE_DIR, ""  # type: ignore[attr-defined]
    try:
        yield
    finally:
        config.CACHE_DIR = theirs  # type: ignore[attr-defined]


def _run(name: str, source: str, path: Path | None) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)  # numba finds a cached function's module by its name
    vars(module)["CACHED"] = path is not None
    exec(compile(source, path or name, "exec"), vars(module))
    return module
