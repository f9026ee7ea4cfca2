"""A shader or an FPCore file with its inputs' ranges, which several commands take in place of a case."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from precision.cli.next_commands import flag, typed
from precision.cli.options import CaseOptions, PipelineOptions, assignments
from precision.errors import InputError, unknown
from precision.languages import SHADERS
from precision.progress import counted

if TYPE_CHECKING:
    from precision.graph.ranges import Ranges
    from precision.numbers.value import NumberType

Result = tuple[dict[str, Any], Any]  # as JSON data, and for printing


@dataclass
class FormulaOptions:
    """Which formula of a file, and the ranges of its inputs."""

    name: Annotated[
        str | None, Option(metavar="N", help="One formula of an FPCore file, or a .spv's entry point.")
    ] = None
    input: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=LOW:HIGH|VALUE", help="An input; a vector is 0:1,0:4, and a texture may be a file."
        ),
    ] = None

    define: Annotated[
        list[str] | None,
        Option("-D", "--define", metavar="NAME[=VALUE]", help="A shader's macro or constant."),
    ] = None
    include: Annotated[
        list[Path] | None, Option("-I", "--include", metavar="FOLDER", help="Where its #include looks.")
    ] = None
    prelude: Annotated[
        list[Path] | None, Option(metavar="FILE", help="GLSL to put first, with an engine's declarations.")
    ] = None
    mediump: Annotated[
        str | None, Option(metavar="N", help="The number type of its mediump. Default: float16.")
    ] = None

    def inputs(self) -> dict[str, Any]:
        from precision.languages.stated import parsed_input

        given = assignments("--input", self.input).items()
        return {name: parsed_input(f"--input {name}", text) for name, text in given}


def _read_fpcore(path: Path, options: FormulaOptions) -> list[Any]:
    from precision.languages.fpcore import formulas_in

    refuse(
        {name: getattr(options, name) for name in ("define", "include", "prelude", "mediump")},
        "a shader",
        path,
    )
    return formulas_in(path, options.name)


def _read_shader(path: Path, options: FormulaOptions) -> list[Any]:
    from precision.languages.shader import read_shader

    macros = (text.partition("=") for text in options.define or ())
    defines = {name: value if equals else 1 for name, equals, value in macros}
    mediump, includes = options.mediump or "float16", options.include or ()
    return [
        read_shader(
            path,
            mediump,
            defines=defines,
            includes=includes,
            entry=options.name,
            preludes=options.prelude or (),
        )
    ]


# By suffix. Each gives kernels with a `name`, perhaps a `number`, and what `Ranges` asks of them.
READERS: dict[str, Callable[[Path, FormulaOptions], list[Any]]] = {".fpcore": _read_fpcore}
READERS |= dict.fromkeys(SHADERS, _read_shader)
KINDS = "a shader or an FPCore file"


class Answer(NamedTuple):
    """For one formula."""

    data: dict[str, Any]
    heading: list[str]
    result: Any  # what the work gave for printing; None if it was skipped


class FormulaJob(NamedTuple):
    kernel: Any
    number: "NumberType"
    ranges: "Ranges"


@dataclass
class FormulaFile:
    path: Path
    options: FormulaOptions
    number: str | None
    uses: dict[str, Any]  # what a shader's results are for

    @property
    def is_shader(self) -> bool:
        return self.path.suffix.lower() in SHADERS

    @classmethod
    def of(
        cls, case: CaseOptions, pipeline: PipelineOptions, options: FormulaOptions, **for_cases: Any
    ) -> "FormulaFile | None":
        """None if the path is a case's. Options that are for the other kind of file are refused."""
        if case.path.suffix.lower() not in READERS:
            refuse(vars(options), KINDS, case.path)
            return None
        given = vars(case) | vars(pipeline) | for_cases
        own = ["path", "number"]
        own += ["kind", "tolerance", "texture_size", "fail_above"] * (case.path.suffix.lower() in SHADERS)
        refuse({name: x for name, x in given.items() if name not in own}, "a case", case.path)
        uses = {
            "kinds": assignments("--kind", case.kind),
            "tolerance": assignments("--tolerance", case.tolerance),
            "texture_size": assignments("--texture-size", case.texture_size),
        }
        return cls(case.path, options, pipeline.number, uses)

    @cached_property
    def kernels(self) -> list[Any]:
        return READERS[self.path.suffix.lower()](self.path, self.options)

    def answers(
        self,
        work: Callable[[FormulaJob], Result],
        accuracy: str | None = None,
        examples: bool = False,
        guesses: bool = False,
    ) -> Iterator[Answer]:
        """Work on every formula. One that cannot be used is named with its reason, and the rest go on.

        An input that is not given may be taken from a formula's `examples`, or a shader's from `guesses`.
        """
        from precision.graph.ranges import Ranges
        from precision.languages.guesses import guessing
        from precision.languages.stated import matching
        from precision.measuring import fixing
        from precision.numbers.names import number
        from precision.report.terminal import formulas as terminal
        from precision.report.terminal.shaders import guess_lines
        from precision.report.terminal.text import printable

        kernels, inputs, failures = self.kernels, self.options.inputs(), []
        chosen = self.number and number(self.number)
        for name in inputs:
            if not any(matching(name, kernel.shapes) for kernel in kernels):
                raise unknown("input", name, sorted({name for kernel in kernels for name in kernel.shapes}))
        for kernel in counted(kernels, "formulas", len(kernels)) if kernels[1:] else kernels:
            try:
                type = chosen or number(getattr(kernel, "number", "float32"))
                own = {name: x for name, x in inputs.items() if matching(name, kernel.shapes)}
                fixed, rest = (
                    guessing(kernel, own) if guesses and self.is_shader else fixing(kernel, own, True)
                )
                example = getattr(kernel, "example", {}) if examples else {}
                ranges = Ranges.of(fixed, type, {**example, **rest})
                data, result = work(FormulaJob(fixed, type, ranges))
                types = type.name + (f", with mediump in {kernel.mediump.name}" if self.is_shader else "")
                heading = list(terminal.heading(kernel.name, types, ranges, accuracy))
                if guessed := getattr(fixed, "guessed", None):
                    heading += guess_lines(guessed)
                    data = {"guessed": {name: guess.text for name, guess in guessed.items()}, **data}
                yield Answer({"name": kernel.name, "number": type.name, **data}, heading, result)
            except InputError as error:
                failures.append(error)
                if len(failures) == len(kernels):
                    raise failures[0] from None
                data = {"name": kernel.name, "error": None, "found": None, "skipped": str(error)}
                yield Answer(data, [printable(kernel.name), f"  skipped: {printable(error)}"], None)

    def command(self, name: str, **more: Any) -> str:
        """Another command on the same file and inputs."""
        return typed(name, {"path": self.path, "number": self.number} | vars(self.options), **more)


def refuse(options: dict[str, Any], meant_for: str, path: Path) -> None:
    """Refuse the first of these options that was given."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{flag(name)} is for {meant_for}, which {path} is not")
