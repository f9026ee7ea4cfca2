"""The command `bound`."""

from precision.cli.formula_file import KINDS, FormulaFile, FormulaJob, FormulaOptions, Result, refuse
from precision.cli.options import Accuracy, CaseOptions, Everything, Json, PipelineOptions, TimeLimit


def bound(
    case: CaseOptions,
    pipeline: PipelineOptions,
    formula: FormulaOptions,
    accuracy: Accuracy = None,
    time_limit: TimeLimit = 20,
    everything: Everything = False,
    as_json: Json = False,
) -> None:
    """Prove a limit on the error of a formula over its ranges, or of a case at every point."""
    from precision.bounds import check_options, prove_kernel
    from precision.graph.tracing import trace_kernel
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.formulas import proof_data, proof_lines
    from precision.report.terminal.text import LINES, fitted
    from precision.verdict import result_purposes

    check_options(accuracy, time_limit)
    if (file := FormulaFile.of(case, pipeline, formula)) is None:
        refuse({"accuracy": accuracy}, KINDS, case.path)
        return _bound_case(case, pipeline, time_limit, everything, as_json)

    def work(job: FormulaJob) -> Result:
        colors = None
        if file.is_shader and file.uses["kinds"]:
            graph = trace_kernel(job.kernel, job.number, job.ranges.shapes)
            colors = [p.name for p in result_purposes(job.kernel, graph, file.uses) if p.kind == "color"]
        proof = prove_kernel(*job, accuracy, time_limit, colors)
        return proof_data(proof), proof

    answers = file.answers(work, accuracy)
    if as_json:
        return print(terminal.as_json([each.data for each in answers]))
    for n, (_, heading, proof) in enumerate(answers):  # each as soon as it is known
        heading = fitted(zip(heading), 4, everything, "  …")
        lines = proof_lines(proof, accuracy, None if everything else LINES - len(heading)) if proof else []
        print(*[""] * bool(n), *heading, *lines, sep="\n", flush=True)


def _bound_case(
    options: CaseOptions, pipeline: PipelineOptions, time_limit: float, everything: bool, as_json: bool
) -> None:
    from precision.bounds import prove_case
    from precision.report.terminal import summary as terminal
    from precision.report.terminal.case_proof import case_proof_answer, case_proof_data

    case, config = options.read(), pipeline.config()
    proof, run = prove_case(case, config, time_limit), (options.path, case, config.describe())
    if as_json:
        return print(terminal.as_json(terminal.run_data(*run) | case_proof_data(proof)))
    note = "note: these are the shader's inputs; to bound its results, give `bound` the shader itself"
    print(case_proof_answer(proof, [*terminal.heading(*run), *([note] if case.shading else [])], everything))
