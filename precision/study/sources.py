"""A script's text and the modules beside it, read once, so that any worker runs the same code.

Pickling the functions by value would not do: an import inside a function would find the worker's own copy.
"""

import ast
import sys
from dataclasses import dataclass
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any


@dataclass(frozen=True)
class SourceFile:
    """One module. A package without an `__init__.py` has empty text."""

    file: str
    text: bytes


def gather(name: str, script: Path) -> dict[str, SourceFile]:
    """The script as module `name`, with what it imports from its own folder, and what those import."""
    sources = {name: SourceFile(str(script), script.read_bytes())}
    unread = [sources[name]]
    while unread:
        for top in sorted(_imported_by(unread.pop()) - sources.keys()):
            found = _modules_at(script.parent / top)
            sources |= found
            unread += found.values()
    return sources


def _imported_by(source: SourceFile) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source.text)))
    except (SyntaxError, ValueError):
        return set()  # importing it will say where
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"precision"}


def _modules_at(stem: Path, prefix: str = "") -> dict[str, SourceFile]:
    name, file, init = prefix + stem.name, stem.with_name(f"{stem.name}.py"), stem / "__init__.py"
    if file.is_file() and not init.is_file():
        return {name: SourceFile(str(file), file.read_bytes())}
    # As in Python, a bare folder gives way to an installed module of its name.
    installed = not prefix and not init.is_file() and getattr(PathFinder.find_spec(name), "origin", None)
    if installed or not any(stem.glob("**/*.py")):
        return {}
    modules = {name: SourceFile(str(init), init.read_bytes() if init.is_file() else b"")}
    for child in sorted({path.stem for path in stem.iterdir() if path.stem.isidentifier()} - {"__init__"}):
        modules |= _modules_at(stem / child, f"{name}.")
    return modules


class Importer(MetaPathFinder):
    """Imports from gathered sources, ahead of any copy of them that a worker has on its own path."""

    def __init__(self, sources: dict[str, SourceFile]) -> None:
        self.sources = sources
        self.modules: dict[str, ModuleType] = {}

    def activate(self) -> None:
        """Take over from any other script's importer: two scripts may each have a `helpers.py`."""
        for other in [finder for finder in sys.meta_path if isinstance(finder, Importer)]:
            sys.meta_path.remove(other)
            loaders = {name: getattr(sys.modules.get(name), "__loader__", None) for name in other.sources}
            other.modules = {n: sys.modules.pop(n) for n in loaders if isinstance(loaders[n], _Loader)}
        sys.meta_path.insert(0, self)
        sys.modules.update(self.modules)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (source := self.sources.get(name)) is None:
            return None
        return spec_from_file_location(name, source.file, loader=_Loader(name, source))


class _Loader(SourceFileLoader):
    """No bytecode cache is used: it misses a quick edit of the same length."""

    def __init__(self, name: str, source: SourceFile) -> None:
        super().__init__(name, source.file)
        self.source = source

    def get_code(self, name: str) -> CodeType:
        return compile(self.source.text, self.source.file, "exec")
