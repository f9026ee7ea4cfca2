"""One file of `precision check`, read and judged as `measure` would."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from precision.analysis.checking.findings import FileVerdict, Problem, unjudged
from precision.analysis.checking.guessed import UNDER_GUESSES, assess_shader
from precision.analysis.checking.settings import settings_for
from precision.cli.formula_file import FormulaFile, FormulaOptions
from precision.cli.gate import threshold
from precision.devices.sources import measurement_of
from precision.errors import InputError
from precision.languages import SHADERS
from precision.languages.entries import entries_of
from precision.report.terminal.shaders import limits_text
from precision.report.terminal.summary import plain
from precision.report.terminal.verdict import verdict_line
from precision.scene.frames.frame import Frame
from precision.scene.read import case_or_frame_in
from precision.scene.shaders import reshaded
from precision.verdict import CLEAN, SHOWS, Effort, FrameInquiry, Summary, Symptom, assess


def findings_in(
    path: Path, options: FormulaOptions, accuracy: str | None, fail_above: float | None
) -> list[FileVerdict]:
    """One for each stage or entry in each variant."""
    if fail_above is None and (usual := settings_for(path).fail_above) is not None:
        fail_above = float(usual)
    px = threshold(fail_above)
    if path.suffix.lower() not in SHADERS:
        return [_attempt(path, "", partial(_of_case, path, options.mediump, accuracy, px))]
    file, findings = FormulaFile(path, options, None, {}, accuracy), []
    entries: list[str | None] = [*(file.settings.entries or entries_of(path, file.defines))]
    for entry, macros in product(entries or [None], file.settings.variants or [{}]):
        defines = [f"{name}={int(x) if isinstance(x, bool) else x}" for name, x in macros.items()]
        own = replace(options, name=entry, define=[*defines, *(options.define or ())])
        variant = " ".join([f"--name {entry}"] * bool(entry) + [f"-D {each}" for each in defines])
        findings.append(_attempt(path, variant, partial(_of_shader, replace(file, options=own), px)))
    return findings


def _attempt(path: Path, variant: str, judged: Callable[[], FileVerdict]) -> FileVerdict:
    """No fault in one file, even ours, keeps the others from being judged."""
    try:
        return replace(judged(), variant=variant)
    except (InputError, OSError) as error:
        return unjudged(path, getattr(error, "strerror", None) or error, variant)
    except Exception as error:
        if os.environ.get("PRECISION_TRACEBACK"):
            raise
        return unjudged(path, f"internal error ({error!r}); PRECISION_TRACEBACK=1 shows where", variant)


def _of_case(path: Path, mediump: str | None, accuracy: str | None, threshold_px: float) -> FileVerdict:
    changes: dict[str, Any] = {name: x for name, x in {"mediump": mediump, "accuracy": accuracy}.items() if x}
    if isinstance(case := case_or_frame_in(path, {}), Frame):
        summary = FrameInquiry.under(replace(case, **changes), {}, threshold_px).summary(Effort.BRIEF)
    else:
        case = reshaded(case, **changes) if changes and case.shading else case
        summary = assess(measurement_of(case, None, False, {}), None, threshold_px, Effort.BRIEF)
    return _finding(path, summary)


def _of_shader(file: FormulaFile, threshold_px: float) -> FileVerdict:
    data, _, job = file.guessed()
    summary, limits = assess_shader(
        job.kernel, job.number, job.ranges, file.uses, threshold_px, Effort.BRIEF, goes_further=False
    )
    finding, reached = _finding(file.path, summary), [each for each in limits if each.is_reached]
    details = finding.details | {"guessed": data.get("guessed", {}), "limits": plain(limits)}
    return replace(
        finding,
        remark=limits_text(reached) or finding.remark,
        details=details,
        inputs=[*file.kernels[0].shapes],
    )


def _finding(path: Path, summary: Summary) -> FileVerdict:
    details = {"symptoms": plain(summary.symptoms)}
    if summary.verdict not in (SHOWS, CLEAN):
        return replace(unjudged(path, verdict_line(summary)), details=details)
    leads = [lead for lead, *_ in summary.stories]
    problems = [_problem(path, summary, s) for s in leads if s.weight == "shows"]
    remark = next((f"Note: {summary.told(s)}" for s in leads if _is_worth_a_remark(s)), "")
    return FileVerdict(path.as_posix(), summary.verdict, "", problems, "" if problems else remark, details)


def _is_worth_a_remark(s: Symptom) -> bool:
    """A few samples on an edge are not."""
    return s.weight == "note" and (s.reason not in ("branch", "unsettled") or s.text.endswith(UNDER_GUESSES))


def _problem(path: Path, summary: Summary, s: Symptom) -> Problem:
    """At the line to blame, which is where `// precision: allow` goes."""
    culprit = s.cause and s.cause.culprit
    file, line = (culprit.file, culprit.line) if culprit and culprit.line else (s.file, s.line)
    is_own = not (line and Path(file).is_file()) or Path(file).samefile(path)
    message = summary.told(s) + (f"; cause: {s.cause.text}" if s.cause else "")
    place = Path(file).relative_to(Path.cwd()) if Path(file).is_relative_to(Path.cwd()) else Path(file)
    return Problem(s.reason, (path if is_own else place).as_posix(), line or 1, message)
