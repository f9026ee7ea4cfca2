"""Finding a study script, importing it, and calling its functions."""

import ast
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from precision.errors import InputError, unknown
from precision.study.parameters import Parameter, declared_by

PACKAGE = "precision.studies"


def built_in() -> dict[str, Path]:
    """The studies that ship with the package. A file whose name starts with `_` is not a study."""
    folder = Path(import_module(PACKAGE).__path__[0]).resolve()
    return {path.stem: path for path in sorted(folder.glob("[!_.]*.py"))}


def find(name: str) -> "Script":
    """The study that a command-line argument means: a built-in name, or the path of a script."""
    if name.lower().endswith(".py"):
        if not Path(name).is_file():
            raise InputError(f"{name}: no such study script")
        return Script(Path(name).resolve())
    if (key := name.lower().replace("-", "_")) not in built_in():
        raise unknown("study", name, [*built_in(), "or the path of a .py script"])
    return Script(built_in()[key])


@dataclass(frozen=True)
class Script:
    """A study's file. It is imported on first need."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def is_built_in(self) -> bool:
        return built_in().get(self.name) == self.path

    @cached_property
    def source(self) -> bytes:
        return self.path.read_bytes()

    @cached_property
    def module(self) -> ModuleType:
        with self.blame("on import"):
            module = import_module(f"{PACKAGE}.{self.name}") if self.is_built_in else self._execute()
        if not inspect.isfunction(getattr(module, "study", None)):
            raise InputError(f"{self.path}: a study script needs a function named study that returns tables")
        return module

    def _execute(self) -> ModuleType:
        if str(self.path.parent) not in sys.path:
            sys.path.append(str(self.path.parent))  # for the modules beside it
        module = ModuleType(f"precision_study_{self.name}")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module
        # Not through the bytecode cache, which misses an edit of the same length within a second.
        exec(compile(self.source, self.path, "exec"), module.__dict__)
        return module

    @cached_property
    def question_and_method(self) -> tuple[str, str]:
        """The docstring's first paragraph, and the rest. Reading them runs nothing."""
        with self.blame("on import"):
            question, _, method = (ast.get_docstring(ast.parse(self.source, self.path)) or "").partition(
                "\n\n"
            )
        return " ".join(question.split()) or self.name, method

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        with self.blame("in its parameters"):
            declared = declared_by(self.module.study)
            for name, parameter in (declared_by(self.module.shards) if self.has("shards") else {}).items():
                if name in declared:
                    raise InputError(f"{name!r} has a default in both study and shards; keep one")
                declared[name] = parameter
        return declared

    def values(self, quick: bool, settings: Mapping[str, str]) -> dict[str, Any]:
        """Every parameter's value: its default, then `QUICK`, then those `settings` that this study has."""
        overrides = self.constant("QUICK", {}) if quick else {}
        for name in overrides.keys() - self.parameters.keys():
            raise unknown(f"parameter in QUICK of {self.path.name}:", name, self.parameters)
        return {
            name: p.parse(settings[name]) if name in settings else overrides.get(name, p.default)
            for name, p in self.parameters.items()
        }

    def constant(self, name: str, default: Any) -> Any:
        return getattr(self.module, name, default)

    def has(self, function: str) -> bool:
        return inspect.isfunction(self.constant(function, None))

    def call(self, function: str, values: Mapping[str, Any], tables: Mapping[str, Callable[[], Any]]) -> Any:
        """Call one of the script's functions with the tables and values that its arguments name."""
        arguments = {}
        for name, argument in inspect.signature(getattr(self.module, function)).parameters.items():
            table = name if name in tables else f"_{name}"
            if argument.kind is argument.VAR_KEYWORD:
                arguments |= values
            elif table in tables:
                arguments[name] = tables[table]()
            elif name in values:
                arguments[name] = values[name]
            elif argument.default is argument.empty:
                raise unknown(f"argument of {function}():", name, [*tables, *values])
        return getattr(self.module, function)(**arguments)

    @contextmanager
    def blame(self, doing: str) -> Iterator[None]:
        """Turn whatever the script raises into one line with its line number, and the cause attached."""
        try:
            yield
        except ScriptError:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(self.path)]
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            message = f"{self.path.name}{lines[-1] if lines else ''}, {doing}: {' '.join(cause.split())}"
            raise ScriptError(message, traceback.format_exc()) from None


class ScriptError(InputError):
    """A study script raised. `trace` is the traceback, as text so that it can leave a worker."""

    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace
