"""A script's text and the modules beside it, read once, so that any worker runs the same code."""

import ast
import sys
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class Source:
    """One module. A package without an `__init__.py` has empty text."""

    file: str
    text: bytes
    is_package: bool = False


def gather(name: str, script: Path) -> dict[str, Source]:
    """The script as module `name`, with what it imports from its own folder, and what those import."""
    sources = {name: Source(str(script), script.read_bytes())}
    unread = [sources[name]]
    while unread:
        for top in sorted(_imported_by(unread.pop()) - sources.keys()):
            found = _modules_at(script.parent / top)
            sources |= found
            unread += found.values()
    return sources


def _imported_by(source: Source) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source.text)))
    except (SyntaxError, ValueError):
        return set()  # importing it will say where
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"precision"}


def _modules_at(stem: Path, prefix: str = "") -> dict[str, Source]:
    name, file, init = prefix + stem.name, stem.with_name(f"{stem.name}.py"), stem / "__init__.py"
    if file.is_file() and not init.is_file():
        return {name: Source(str(file), file.read_bytes())}
    if not any(stem.glob("**/*.py")):
        return {}
    modules = {name: Source(str(init), init.read_bytes() if init.is_file() else b"", is_package=True)}
    for child in sorted({path.stem for path in stem.iterdir() if path.stem.isidentifier()} - {"__init__"}):
        modules |= _modules_at(stem / child, f"{name}.")
    return modules


class Importer(MetaPathFinder, Loader):
    """Imports from gathered sources. No bytecode cache is used: it misses a quick edit of the same length."""

    def __init__(self, sources: dict[str, Source]) -> None:
        self.sources = sources
        self.modules: dict[str, ModuleType] = {}

    def activate(self) -> None:
        """Take over from any other script's importer: two scripts may each have a `helpers.py`."""
        for other in [finder for finder in sys.meta_path if isinstance(finder, Importer)]:
            sys.meta_path.remove(other)
            other.modules = {name: sys.modules.pop(name) for name in other.modules if name in sys.modules}
        sys.meta_path.append(self)
        sys.modules.update(self.modules)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        source = self.sources.get(name)
        return ModuleSpec(name, self, origin=source.file, is_package=source.is_package) if source else None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        module.__file__, self.modules[module.__name__] = source.file, module
        exec(compile(source.text, source.file, "exec"), module.__dict__)
