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
from precision.printing import printable
from precision.progress import counted

if TYPE_CHECKING:
    from precision.analysis.checking.settings import ShaderSettings
    from precision.graph.ranges import Ranges
    from precision.numbers.value import NumberType

Result = tuple[dict[str, Any], Any]  # as JSON data, and for printing
Defines = Annotated[
    list[str] | None, Option("-D", "--define", metavar="NAME[=VALUE]", help="A shader's macro or constant.")
]
Includes = Annotated[
    list[Path] | None, Option("-I", "--include", metavar="FOLDER", help="Where its #include looks.")
]
Preludes = Annotated[
    list[Path] | None, Option(metavar="FILE", help="GLSL to put first, with an engine's declarations.")
]
Mediump = Annotated[str | None, Option(metavar="N", help="The number type of its mediump. Default: float16.")]


@dataclass
class FormulaOptions:
    """Which formula of a file, and the ranges of its inputs."""

    name: Annotated[
        str | None, Option(metavar="N", help="One formula of an FPCore file, or a shader's entry point.")
    ] = None
    input: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=LOW:HIGH|VALUE", help="An input; a vector is 0:1,0:4, and a texture may be a file."
        ),
    ] = None
    ranges: Annotated[
        Path | None, Option(metavar="CASE", help="Take a shader's inputs from a captured frame.")
    ] = None
    define: Defines = None
    include: Includes = None
    prelude: Preludes = None
    mediump: Mediump = None

    def inputs(self) -> dict[str, Any]:
        from precision.languages.stated import parsed_input

        given = assignments("--input", self.input).items()
        return {name: parsed_input(f"--input {name}", text) for name, text in given}


FORMULAS = (".fpcore", *SHADERS)  # each gives kernels with a `name`, and what `Ranges` asks of them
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
    # The API at the edge of which a shader's built-ins run. None is the settings', and False is none at all.
    accuracy: Any = False

    def __post_init__(self) -> None:
        keys = ("kinds", "tolerance", "texture_size")
        self.uses = {key: getattr(self.settings, key) | self.uses.get(key, {}) for key in keys}
        self.accuracy = self.settings.accuracy if self.accuracy is None else self.accuracy

    @cached_property
    def settings(self) -> "ShaderSettings":
        """The project's, over which the options win."""
        from precision.analysis.checking.settings import ShaderSettings, settings_for

        return settings_for(self.path).of_shader(self.path) if self.is_shader else ShaderSettings()

    @property
    def defines(self) -> dict[str, Any]:
        macros = (text.partition("=") for text in self.options.define or ())
        return self.settings.defines | {name: value if equals else 1 for name, equals, value in macros}

    @property
    def is_shader(self) -> bool:
        return self.path.suffix.lower() in SHADERS

    @classmethod
    def of(
        cls,
        case: CaseOptions,
        pipeline: PipelineOptions,
        options: FormulaOptions,
        accuracy: Any = False,
        **for_cases: Any,
    ) -> "FormulaFile | None":
        """None if the path is a case's. Options that are for the other kind of file are refused."""
        if case.path.suffix.lower() not in FORMULAS:
            refuse(vars(options), KINDS, case.path)
            return None
        from precision.graph.accuracy import api_named

        given = vars(case) | vars(pipeline) | for_cases
        own = ["path", "number"]
        own += ["kind", "tolerance", "texture_size", "fail_above"] * (case.path.suffix.lower() in SHADERS)
        refuse({name: x for name, x in given.items() if name not in own}, "a case", case.path)
        uses = {
            "kinds": assignments("--kind", case.kind),
            "tolerance": assignments("--tolerance", case.tolerance),
            "texture_size": assignments("--texture-size", case.texture_size),
        }
        if case.path.suffix.lower() not in SHADERS:
            refuse({"accuracy": accuracy}, "a shader", case.path)
        return cls(case.path, options, pipeline.number, uses, accuracy and api_named(accuracy).name)

    @cached_property
    def kernels(self) -> list[Any]:
        options, settings = self.options, self.settings
        if not self.is_shader:
            from precision.languages.fpcore import formulas_in

            for_shaders = {name: x for name, x in vars(options).items() if name not in ("name", "input")}
            refuse(for_shaders, "a shader", self.path)
            return formulas_in(self.path, options.name)
        from precision.languages.shader import read_shader

        shader = read_shader(
            self.path,
            options.mediump or settings.mediump or "float16",
            defines=self.defines,
            includes=[*(options.include or ()), *settings.includes],
            preludes=[*settings.preludes, *(options.prelude or ())],
            entry=options.name,
            accuracy=self.accuracy or None,
        )
        return [shader]

    def inputs_of(self, kernel: Any) -> dict[str, Any]:
        """What the options give it; and the settings or a capture, where a shader's comments are silent."""
        from precision.languages.stated import matching, stated_inputs

        given = {name: x for name, x in self.options.inputs().items() if matching(name, kernel.shapes)}
        if not self.is_shader:
            return given
        usual = {
            each: x for name, x in self.settings.inputs.items() for each in matching(name, kernel.shapes)
        }
        return (
            self._captured(kernel)
            | usual
            | stated_inputs(kernel.module, kernel.shapes, self.options.inputs())
        )

    def _captured(self, shader: Any) -> dict[str, Any]:
        if not (path := self.options.ranges or self.settings.ranges):
            return {}
        from precision.analysis.checking.captured import captured_inputs

        if (inputs := captured_inputs(shader, path)) is None and self.options.ranges:
            raise InputError(f"no draw of {path} has {shader.name}, or a shader with all its inputs")
        return inputs or {}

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

        kernels, inputs, failures = self.kernels, self.options.inputs(), []
        chosen = self.number and number(self.number)
        for name in inputs:
            if not any(matching(name, kernel.shapes) for kernel in kernels):
                raise unknown("input", name, sorted({name for kernel in kernels for name in kernel.shapes}))
        for kernel in counted(kernels, "formulas", len(kernels)) if kernels[1:] else kernels:
            try:
                type = chosen or number(getattr(kernel, "number", "float32"))
                own = self.inputs_of(kernel)
                fixed, rest = (
                    guessing(kernel, own) if guesses and self.is_shader else fixing(kernel, own, True)
                )
                example = getattr(kernel, "example", {}) if examples else {}
                ranges = Ranges.of(fixed, type, {**example, **rest})
                data, result = work(FormulaJob(fixed, type, ranges))
                narrow = [f"{word} in {name}" for word, name in getattr(kernel, "narrow_types", {}).items()]
                types = type.name + (
                    f", with {' and '.join(narrow)}" if narrow else " throughout" * self.is_shader
                )
                types += f", with built-ins as wrong as {self.accuracy} allows" * bool(self.accuracy)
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

    def guessed(self) -> tuple[dict[str, Any], list[str], FormulaJob]:
        """A shader with any inputs that were not given guessed, after its `Answer`'s data and heading."""
        return next(self.answers(lambda job: ({}, job), guesses=True))

    def command(self, name: str, **more: Any) -> str:
        """Another command on the same file and inputs."""
        return typed(
            name,
            {"path": self.path, "number": self.number, "accuracy": self.accuracy} | vars(self.options),
            **more,
        )


def refuse(options: dict[str, Any], meant_for: str, path: Path) -> None:
    """Refuse the first of these options that was given."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{flag(name)} is for {meant_for}, which {path} is not")
