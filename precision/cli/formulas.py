"""The command `bound`, and `measure` and `explain` on a file of formulas over ranges of their inputs."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from precision.cli.gate import gate, threshold
from precision.cli.next_commands import typed
from precision.cli.options import CaseOptions, Json, PipelineOptions, assignments
from precision.errors import InputError, unknown
from precision.languages import SHADERS
from precision.progress import counted

if TYPE_CHECKING:
    from precision.graph.ranges import Ranges
    from precision.numbers.value import NumberType

Result = tuple[dict[str, Any], Any]  # as JSON data, and for printing
Accuracy = Annotated[
    str | None, Option(metavar="API", help="On any vulkan, wgsl, gles or d3d11 device.", show_default=False)
]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each proof.")]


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
        list[str] | None, Option("-D", "--define", metavar="NAME[=VALUE]", help="A macro for a shader.")
    ] = None
    include: Annotated[
        list[Path] | None, Option("-I", "--include", metavar="FOLDER", help="Where its #include looks.")
    ] = None
    mediump: Annotated[
        str | None, Option(metavar="N", help="The number type of its mediump. Default: float16.")
    ] = None

    def inputs(self) -> dict[str, Any]:
        return {name: _ranges(name, text) for name, text in assignments("--input", self.input).items()}


def _ranges(name: str, text: str) -> Any:
    if re.search(r"\.[a-z]{3,4}$", text, re.IGNORECASE) and "0x" not in text[:3].lower():
        return Path(text)
    ends = [tuple(part.split(":")) for part in text.split(",")]
    if max(map(len, ends)) > 2:
        raise InputError(
            f"--input {name} takes LOW:HIGH or VALUE, with commas between components, not {text!r}"
        )
    pairs = [(each[0], each[-1]) for each in ends]
    return pairs if pairs[1:] else pairs[0]


def _read_fpcore(path: Path, options: FormulaOptions) -> list[Any]:
    from precision.languages.fpcore import formulas_in

    refuse({name: getattr(options, name) for name in ("define", "include", "mediump")}, "a shader", path)
    return formulas_in(path, options.name)


def _read_shader(path: Path, options: FormulaOptions) -> list[Any]:
    from precision.languages.shader import read_shader

    macros = (text.partition("=") for text in options.define or ())
    defines = {name: value if equals else 1 for name, equals, value in macros}
    mediump, includes = options.mediump or "float16", options.include or ()
    return [read_shader(path, mediump, defines=defines, includes=includes, entry=options.name)]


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
            refuse(_given(options), KINDS, case.path)
            return None
        given = _given(case) | _given(pipeline) | for_cases
        own = ["path", "number"]
        own += ["kind", "tolerance", "texture_size", "fail_above"] * (case.path.suffix.lower() in SHADERS)
        refuse({name: x for name, x in given.items() if name not in own}, "a case", case.path)
        uses = {
            "kinds": assignments("--kind", case.kind),
            "tolerance": assignments("--tolerance", case.tolerance),
            "texture_size": assignments("--texture-size", case.texture_size),
        }
        return cls(case.path, options, pipeline.number, uses)

    def kernels(self) -> list[Any]:
        return READERS[self.path.suffix.lower()](self.path, self.options)

    def answers(
        self, work: Callable[[FormulaJob], Result], accuracy: str | None = None, examples: bool = False
    ) -> Iterator[Answer]:
        """Work on every formula. One that cannot be used is named with its reason, and the rest go on."""
        from precision.graph.ranges import Ranges
        from precision.measuring import fixing
        from precision.numbers.names import number
        from precision.report.terminal import formulas as terminal
        from precision.report.terminal.verdict import printable

        kernels, inputs, failures = self.kernels(), self.options.inputs(), []
        chosen = self.number and number(self.number)
        for name in inputs:
            if not any(name in kernel.shapes for kernel in kernels):
                raise unknown("input", name, sorted({name for kernel in kernels for name in kernel.shapes}))
        for kernel in counted(kernels, "formulas", len(kernels)) if kernels[1:] else kernels:
            try:
                type = chosen or number(getattr(kernel, "number", "float32"))
                own = {name: x for name, x in inputs.items() if name in kernel.shapes}
                fixed, rest = fixing(kernel, own, ranges=True)
                ranges = Ranges.of(
                    kernel, type, {**(getattr(kernel, "example", {}) if examples else {}), **rest}
                )
                data, result = work(FormulaJob(fixed, type, ranges))
                types = type.name + (f", with mediump in {kernel.mediump.name}" if self.is_shader else "")
                heading = list(terminal.heading(kernel.name, types, ranges, accuracy))
                yield Answer({"name": kernel.name, "number": type.name, **data}, heading, result)
            except InputError as error:
                failures.append(error)
                if len(failures) == len(kernels):
                    raise failures[0] from None
                data = {"name": kernel.name, "error": None, "found": None, "skipped": str(error)}
                yield Answer(data, [printable(kernel.name), f"  skipped: {printable(error)}"], None)

    def each(self, work: Callable[[FormulaJob], Result], as_json: bool, accuracy: str | None) -> None:
        """Print each formula's lines as soon as they are known."""
        from precision.report.terminal.summary import as_json as json_text

        if as_json:
            return print(json_text([answer.data for answer in self.answers(work, accuracy)]))
        for n, answer in enumerate(self.answers(work, accuracy)):
            print(*[""] * bool(n), *answer.heading, *answer.result or (), sep="\n", flush=True)

    def command(self, name: str, **more: Any) -> str:
        """Another command on the same file and inputs."""
        return typed(name, {"path": self.path, "number": self.number} | _given(self.options), **more)

    def measure(
        self, count: int | None, out: Path | None, as_json: bool, fail_above: float | None, everything: bool
    ) -> None:
        from precision.files import ERROR_TABLE, check_output
        from precision.measuring import measure_ranges, summarize_outputs
        from precision.report.terminal.summary import as_json as json_text
        from precision.report.terminal.verdict import STORIES, printable
        from precision.study.error_file import saved
        from precision.verdict import judged_alone, judgements

        check_output(out, ERROR_TABLE)
        if out and len(self.kernels()) > 1:
            raise InputError(
                f"--out holds one formula's table, and {self.path} has several; choose with --name"
            )

        def work(job: FormulaJob) -> Result:
            table = measure_ranges(*job, count)
            data: dict[str, Any] = {"outputs": summarize_outputs(table)}
            if out:
                parts: Any = [table]
                list(
                    saved(
                        parts, lambda _: table, out, {"formula": job.kernel.name, "number": job.number.name}
                    )
                )
            if not self.is_shader:
                return data, job.ranges
            most = None if everything or as_json else STORIES
            summary = judged_alone(*job, table, self.uses, threshold(fail_above), most)
            verdict = {"verdict": summary.verdict, "symptoms": summary.symptoms}
            return verdict | {"judgements": judgements(summary, table)} | data, (summary, table, job.ranges)

        answers, files = list(self.answers(work)), [f"wrote {printable(out)}"] if out else []
        if as_json:
            print(json_text([answer.data for answer in answers]))
        else:
            lines = self._of_shader if self.is_shader else self._of_formulas
            print(*lines(answers, files, everything), sep="\n")
        gate(fail_above, answers[0].data.get("verdict", ""))

    def _of_shader(self, answers: list[Answer], files: list[str], everything: bool) -> list[str]:
        from precision.report.terminal.shaders import shader_lines
        from precision.report.terminal.verdict import next_lines

        ((data, heading, (summary, table, ranges)),) = answers
        lead = next(
            (summary.attributes[s.output].name for s in summary.symptoms if s.weight == "shows"), None
        )
        command = self.command("explain", attribute=lead) if lead else self.command("bound")
        tail = [*files, *next_lines([command])]
        return shader_lines(summary, table, ranges, data["outputs"], heading, tail, everything)

    def _of_formulas(self, answers: list[Answer], files: list[str], everything: bool) -> list[str]:
        from precision.report.terminal.formulas import formula_lines
        from precision.report.terminal.verdict import next_lines

        measured = [(heading, ranges, data.get("outputs", [])) for data, heading, ranges in answers]
        commands = [self.command("explain"), self.command("bound")]
        return formula_lines(measured, [*files, *next_lines(commands)], everything)

    def explain(self, attribute: str | None, everything: bool, as_json: bool) -> None:
        from precision.analysis.explaining.kernels import explain_kernel
        from precision.measuring import samples_of
        from precision.report.terminal.explanation import LINES, OUTPUTS, explained_blocks
        from precision.report.terminal.formulas import sample_text
        from precision.report.terminal.summary import as_json as json_text
        from precision.report.terminal.verdict import MORE, fitted, next_lines

        def work(job: FormulaJob) -> Result:
            def title(e: Any) -> str:
                return f"{e.output} at {sample_text(e.inputs, job.ranges)}".lstrip()

            samples, most = job.ranges.named(samples_of(*job)), None if everything or as_json else OUTPUTS
            found = explain_kernel(job.kernel, job.number, samples, attribute, most)
            return {"explanations": found}, partial(explained_blocks, found, title, everything)

        answers, blocks = self.answers(work, examples=True), list[Any]()
        if as_json:
            return print(json_text([answer.data for answer in answers]))
        is_alone = self.is_shader or len(self.kernels()) == 1
        for _, heading, explained in answers:
            first, *rest = explained(detailed=int(is_alone)) if explained else [[]]
            heading = fitted(zip(heading), None if everything else 4, "  …")
            blocks += [[*([""] if blocks else []), *heading, *first[1:]], *rest]
            if sum(map(len, blocks)) > LINES and not everything:
                break
        more = f"… {MORE}" if is_alone else f"… --name picks one formula, and {MORE}"
        tail = next_lines([self.command("bound")])
        print(*fitted(blocks, None if everything else LINES - len(tail), more), *tail, sep="\n")


def _given(options: Any) -> dict[str, Any]:
    return dict(vars(options))


def refuse(options: dict[str, Any], meant_for: str, path: Path) -> None:
    """Refuse the first of these options that was given."""
    for name, value in options.items():
        if value is not None and value is not False:
            flag = "set" if name == "setting" else name.replace("_", "-")
            raise InputError(f"--{flag} is for {meant_for}, which {path} is not")


def bound(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    accuracy: Accuracy = None,
    time_limit: TimeLimit = 20,
    as_json: Json = False,
) -> None:
    """Prove a limit on the error of a formula over its ranges, or of a case at every point."""
    from precision.bounds import check_options, prove_kernel
    from precision.report.terminal.formulas import proof_data, proof_lines

    check_options(accuracy, time_limit)
    if (file := FormulaFile.of(case, pipeline, formula)) is None:
        refuse({"accuracy": accuracy}, KINDS, case.path)
        return _bound_case(case, pipeline, time_limit, as_json)

    def work(job: FormulaJob) -> Result:
        proof = prove_kernel(*job, accuracy, time_limit)
        return proof_data(proof), proof_lines(proof, accuracy)

    file.each(work, as_json, accuracy)


def _bound_case(options: CaseOptions, pipeline: PipelineOptions, time_limit: float, as_json: bool) -> None:
    from precision.bounds import prove_case
    from precision.report.terminal import summary
    from precision.report.terminal.case_proof import case_proof_data, case_proof_lines

    case, config = options.read(), pipeline.config()
    proof = prove_case(case, config, time_limit)
    if as_json:
        head = {"case": str(options.path), "settings": summary.case_settings(case) | config.describe()}
        print(summary.as_json(head | case_proof_data(proof)))
        return
    print(*summary.heading(options.path, case, config.describe()), sep="\n")
    if case.shading:
        print("note: these are the shader's inputs; to bound its results, give `bound` the shader itself")
    print(*case_proof_lines(proof), sep="\n")


commands: list[Callable[..., None]] = [bound]
