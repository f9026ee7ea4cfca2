"""The command `bound`, and `measure` and `explain` on a file of formulas over ranges of their inputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from precision.cli.options import CaseOptions, Json, PipelineOptions, assignments, grouped
from precision.errors import InputError, unknown

if TYPE_CHECKING:
    from precision.graph.ranges import Ranges
    from precision.numbers.value import NumberType

Result = tuple[dict[str, Any], Iterable[str]]  # as JSON data, and as lines


@dataclass
class FormulaOptions:
    """Which formula of a file, and the ranges of its inputs."""

    name: Annotated[str | None, Option(metavar="N", help="Of an FPCore file, only this formula.")] = None
    input: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=LOW:HIGH|VALUE", help="A formula's input; a vector is 0:1,0:4. May be repeated."
        ),
    ] = None

    def inputs(self) -> dict[str, Any]:
        return {name: _ranges(name, text) for name, text in assignments("--input", self.input).items()}


def _ranges(name: str, text: str) -> Any:
    ends = [tuple(part.split(":")) for part in text.split(",")]
    if max(map(len, ends)) > 2:
        raise InputError(
            f"--input {name} takes LOW:HIGH or VALUE, with commas between components, not {text!r}"
        )
    pairs = [(each[0], each[-1]) for each in ends]
    return pairs if pairs[1:] else pairs[0]


def _read_fpcore(path: Path, options: FormulaOptions) -> list[Any]:
    from precision.languages.fpcore import formulas_in

    return formulas_in(path, options.name)


# By suffix. Each gives kernels with a `name`, perhaps a `number`, and what `Ranges` asks of them.
READERS: dict[str, Callable[[Path, FormulaOptions], list[Any]]] = {".fpcore": _read_fpcore}


class Job(NamedTuple):
    kernel: Any
    number: "NumberType"
    ranges: "Ranges"


@dataclass
class FormulaFile:
    path: Path
    options: FormulaOptions
    number: str | None

    @classmethod
    def of(
        cls, case: CaseOptions, pipeline: PipelineOptions, options: FormulaOptions, **for_cases: Any
    ) -> "FormulaFile | None":
        """None if the path is a case's. Options that are for the other kind of file are refused."""
        if case.path.suffix.lower() not in READERS:
            refuse(_given(options), f"a file of formulas ({', '.join(READERS)})", case.path)
            return None
        given = _given(case) | _given(pipeline) | for_cases
        refuse({name: x for name, x in given.items() if name not in ("path", "number")}, "a case", case.path)
        return cls(case.path, options, pipeline.number)

    def kernels(self) -> list[Any]:
        return READERS[self.path.suffix.lower()](self.path, self.options)

    def each(
        self,
        work: Callable[[Job], Result],
        as_json: bool,
        accuracy: str | None = None,
        examples: bool = False,
    ) -> None:
        """Work on every formula. One that cannot be used is named with its reason, and the rest go on."""
        from precision.graph.ranges import Ranges
        from precision.numbers.names import number
        from precision.report.terminal import formulas as terminal, summary

        kernels, inputs, results, failures = self.kernels(), self.options.inputs(), [], []
        chosen = self.number and number(self.number)
        for name in inputs:
            if not any(name in kernel.shapes for kernel in kernels):
                raise unknown("input", name, sorted({name for kernel in kernels for name in kernel.shapes}))
        for kernel in kernels:
            try:
                type = chosen or number(getattr(kernel, "number", "float32"))
                own = {name: x for name, x in inputs.items() if name in kernel.shapes}
                ranges = Ranges.of(kernel, type, (getattr(kernel, "example", {}) if examples else {}) | own)
                data, lines = work(Job(kernel, type, ranges))
                results.append({"name": kernel.name, "number": type.name, **data})
                lines = [*terminal.heading(kernel.name, type.name, ranges, accuracy), *lines]
            except InputError as error:
                failures.append(error)
                if len(failures) == len(kernels):
                    raise failures[0] from None
                results.append({"name": kernel.name, "error": None, "found": None, "skipped": str(error)})
                lines = [summary.printable(kernel.name), f"  skipped: {summary.printable(error)}"]
            if not as_json:
                print(*lines, sep="\n", end="\n" if kernel is kernels[-1] else "\n\n", flush=True)
        if as_json:
            print(summary.as_json(results))

    def measure(self, count: int | None, out: Path | None, as_json: bool) -> None:
        from precision.files import ERROR_TABLE, check_output
        from precision.measuring.sampled import measure_ranges, summarize_outputs
        from precision.report.terminal.formulas import summary_lines
        from precision.study.error_file import saved

        check_output(out, ERROR_TABLE)
        if out and len(self.kernels()) > 1:
            raise InputError(
                f"--out holds one formula's table, and {self.path} has several; choose with --name"
            )

        def work(job: Job) -> Result:
            table = measure_ranges(*job, count)
            outputs = summarize_outputs(table)
            lines = [line for output in outputs for line in summary_lines(output)]
            lines.append("  These are the worst of the samples, not a bound. `precision bound` proves one.")
            if out:
                parts: Any = [table]
                list(
                    saved(
                        parts, lambda _: table, out, {"formula": job.kernel.name, "number": job.number.name}
                    )
                )
                lines.append(f"  wrote {out}")
            return {"outputs": outputs}, lines

        self.each(work, as_json)

    def explain(self, everything: bool, as_json: bool) -> None:
        from precision.analysis.explaining.kernels import explain_kernel
        from precision.measuring.sampled import samples_of
        from precision.report.terminal.formulas import explanation_lines

        def work(job: Job) -> Result:
            found = explain_kernel(job.kernel, job.number, job.ranges.named(samples_of(*job)))
            return {"explanations": found}, [line for e in found for line in explanation_lines(e, everything)]

        self.each(work, as_json, examples=True)


def _given(options: Any) -> dict[str, Any]:
    return {field.name: getattr(options, field.name) for field in fields(options)}


def refuse(options: dict[str, Any], meant_for: str, path: Path) -> None:
    """Refuse the first of these options that was given."""
    for name, value in options.items():
        if value is not None and value is not False:
            flag = "set" if name == "setting" else name.replace("_", "-")
            raise InputError(f"--{flag} is for {meant_for}, which {path} is not")


@grouped
def bound(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    accuracy: Annotated[
        str | None,
        Option(metavar="API", help="On any vulkan, wgsl, gles or d3d11 device.", show_default=False),
    ] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For each formula.")] = 20,
    as_json: Json = False,
) -> None:
    """Prove a limit on the error of a formula, over the ranges of its inputs."""
    from precision.analysis.proving.bound import check_options, prove
    from precision.graph.tracing import trace_kernel
    from precision.report.terminal.formulas import proof_data, proof_lines

    check_options(accuracy, time_limit)
    if (file := FormulaFile.of(case, pipeline, formula)) is None:
        raise InputError(f"bound takes a file of formulas ({', '.join(READERS)}), which {case.path} is not")

    def work(job: Job) -> Result:
        proof = prove(
            trace_kernel(job.kernel, job.number, job.ranges.shapes), job.ranges, accuracy, time_limit
        )
        return proof_data(proof), proof_lines(proof)

    file.each(work, as_json, accuracy)


commands: list[Callable[..., None]] = [bound]
