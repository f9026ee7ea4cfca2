"""Finding a study script, importing it, and calling its functions."""

import ast
import inspect
import runpy
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from precision.errors import InputError, unknown
from precision.study.parameters import Parameter, declared_by, plain, show, split_docstring
from precision.study.sources import Importer, SourceFile, gather

PACKAGE = "precision.studies"
MODULE = "precision_user_study"  # what a script from elsewhere is imported as


def built_in_folder() -> Path:
    return Path(import_module(PACKAGE).__path__[0]).resolve()


def built_in() -> dict[str, Path]:
    """The studies that ship with the package. A file whose name starts with `_` is not a study."""
    return {path.stem: path for path in sorted(built_in_folder().glob("[!_.]*.py"))}


def find(name: str) -> "Script":
    """The study that a command-line argument means: a built-in name, or the path of a script."""
    if name.lower().endswith(".py"):
        if not Path(name).is_file():
            raise InputError(f"{name}: no such study script")
        if Path(name).name.startswith("."):
            raise InputError(f"{name}: a study's name cannot start with a dot")
        return Script.at(Path(name).resolve())
    if (key := name.lower().replace("-", "_")) not in built_in():
        raise unknown("study", name, [*built_in(), "or the path of a .py script"])
    return Script.at(built_in()[key])


class Script:
    """A study's code. It is imported on first need, from `sources` unless it is built in."""

    def __init__(self, file: str, name: str, is_built_in: bool, sources: dict[str, SourceFile]) -> None:
        self.file, self.name, self.is_built_in, self.sources = file, name, is_built_in, sources
        self.importer = Importer(sources)

    @classmethod
    def at(cls, path: Path) -> "Script":
        is_built_in = built_in().get(path.stem) == path
        return cls(str(path), path.stem, is_built_in, {} if is_built_in else gather(MODULE, path))

    @cached_property
    def module(self) -> ModuleType:
        with self.running("on import"):
            module = import_module(f"{PACKAGE}.{self.name}" if self.is_built_in else MODULE)
        if not inspect.isfunction(getattr(module, "study", None)):
            raise ScriptError(f"{self.name}.py needs a function named study that returns its tables")
        return module

    @cached_property
    def docstring(self) -> str:
        """Reading it runs nothing."""
        text = Path(self.file).read_bytes() if self.is_built_in else self.sources[MODULE].text
        with self.running("on import"):
            return ast.get_docstring(ast.parse(text, self.file)) or ""

    @property
    def question_and_method(self) -> tuple[str, str]:
        """The docstring's first paragraph, and the rest of its prose."""
        question, _, method = split_docstring(self.docstring)[0].partition("\n\n")
        return " ".join(question.split()) or self.name, method

    @property
    def meanings(self) -> dict[str, str]:
        return split_docstring(self.docstring)[1]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        with self.running("in its parameters"):
            declared = declared_by(self.module.study)
            for name, parameter in (declared_by(self.module.shards) if self.has("shards") else {}).items():
                if name in declared:
                    raise InputError(f"{name!r} has a default in both study and shards; keep one")
                declared[name] = parameter
        return declared

    def values(self, quick: bool, settings: Mapping[str, str]) -> dict[str, Any]:
        """Every parameter's value: its default, then `QUICK`, then those `settings` that this study has."""
        with self.running("in QUICK"):
            overrides = dict(self.constant("QUICK", {})) if quick else {}
            if stray := overrides.keys() - self.parameters.keys():
                raise unknown("parameter", min(stray), self.parameters)
        return {
            name: p.parse(settings[name]) if name in settings else overrides.get(name, p.default)
            for name, p in self.parameters.items()
        }

    def changed(self, values: Mapping[str, Any]) -> list[str]:
        """The parameters whose values are not the defaults."""
        return [name for name, p in self.parameters.items() if plain(p.default) != plain(values[name])]

    def manual(self) -> Iterator[str]:
        """Lines that give each parameter's default and meaning."""
        for name, parameter in self.parameters.items():
            yield f"  {name}={show(parameter.default)}"
            yield from (f"      {line}" for line in textwrap.wrap(self.meanings.get(name, "")))

    @property
    def is_self_contained(self) -> bool:
        """Whether its shards are known to depend on nothing but their parameters and the code."""
        return self.is_built_in and self.name in import_module(PACKAGE).SELF_CONTAINED

    @property
    def machine_key(self) -> str | None:
        """For a machine-dependent study, the column by which stored rows are kept."""
        return self.constant("KEEP_ROWS_PER", None)

    @property
    def units(self) -> dict[str, str]:
        with self.running("in UNITS"):
            return {str(column): str(unit) for column, unit in self.constant("UNITS", {}).items()}

    def constant(self, name: str, default: Any) -> Any:
        return getattr(self.module, name, default)

    @property
    def page_file(self) -> Path:
        """Where `report` is, if the script has none of its own."""
        return Path(self.file).with_name("pages") / Path(self.file).name

    def has(self, function: str) -> bool:
        if inspect.isfunction(self.constant(function, None)):
            return True
        # A folder named pages may be another program's, whose files must not be run.
        return (
            function == "report"
            and self.page_file.is_file()
            and b"def report(" in self.page_file.read_bytes()
        )

    def function(self, name: str) -> Callable[..., Any]:
        return self.constant(name, None) or runpy.run_path(str(self.page_file))[name]

    def call(
        self,
        function: str,
        values: Mapping[str, Any],
        tables: Mapping[str, Callable[[], Any]],
        parts: Mapping[str, Callable[[], Any]] = {},
    ) -> Any:
        """Call one of the script's functions with the tables and values that its arguments name.

        An argument annotated as an Iterator gets its table's `parts`.
        """
        arguments: dict[str, Any] = {}
        called = self.function(function)
        for name, argument in inspect.signature(called).parameters.items():
            table = name if name in tables else f"_{name}"
            if argument.kind is argument.VAR_KEYWORD:
                arguments |= values
            elif table in tables:
                in_parts = table in parts and "Iterator[" in str(argument.annotation)
                arguments[name] = (parts if in_parts else tables)[table]()
            elif name in values:
                arguments[name] = values[name]
            elif argument.default is argument.empty:
                raise unknown(f"argument of {function}():", name, [*tables, *values])
        return called(**arguments)

    @contextmanager
    def running(self, doing: str) -> Iterator[None]:
        """Run the script's code, and turn whatever it raises into one line with its line number."""
        self.importer.activate()
        try:
            with redirect_stdout(sys.stderr):  # stdout is for results
                yield
        except ScriptError:
            raise
        except (Exception, SystemExit) as error:
            own = (self.file, getattr(sys.modules.get(f"{PACKAGE}.{self.name}"), "__file__", None))
            names = dict.fromkeys(own, f"{self.name}.py") | {str(self.page_file): f"pages/{self.name}.py"}
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in names]
            place = f"{names[frames[-1].filename]}, line {frames[-1].lineno}" if frames else f"{self.name}.py"
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            message = f"{place}, {doing}: {' '.join(cause.split())}"
            raise ScriptError(message, traceback.format_exc()) from None


class ScriptError(InputError):
    """A study script raised. `trace` is the traceback, as text so that it can leave a worker."""

    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace
