"""What `precision check` says of each shader or case: as a line, and as SARIF for a code review."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from precision import __version__

SHOWS, CLEAN, UNJUDGED = "shows", "clean", "unjudged"
SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


@dataclass(frozen=True)
class Problem:
    reason: str  # a symptom's, or "unjudged"
    file: str
    line: int
    message: str


@dataclass(frozen=True)
class FileVerdict:
    """Of one shader in one variant, or of one case."""

    file: str
    verdict: str  # "shows", "clean" or "unjudged"
    variant: str = ""  # the options that give `measure` the same one
    problems: list[Problem] = field(default_factory=list)  # the worst first
    remark: str = ""  # on one that is clean
    details: dict[str, Any] = field(default_factory=dict)  # as `measure --json` names them
    inputs: list[str] | None = field(default=None, repr=False)  # the names of a shader's, once it is judged

    def told(self, problem: Problem) -> str:
        """With whose it is, if its place does not tell."""
        within = " ".join(filter(None, [self.file * (problem.file != self.file), self.variant]))
        return f"{problem.message} [{within}]" if within else problem.message

    def line(self) -> str:
        if not self.problems:
            return f"{self.file}: clean{f' [{self.variant}]' if self.variant else ''}. {self.remark}".rstrip(
                ". "
            )
        first, *others = self.problems
        return (
            f"{first.file}:{first.line}: {self.told(first)}{f' (and {len(others)} more)' if others else ''}"
        )


def unjudged(file: Path, error: object, variant: str = "") -> FileVerdict:
    """The place that the error starts with, if that is in this file, becomes the problem's."""
    own = "|".join(map(re.escape, {str(file), file.as_posix(), file.name}))
    found = re.match(rf"(?:(?:{own})(?::(\d+))?: )*(.*)", " ".join(str(error).splitlines()))
    assert found
    problem = Problem(UNJUDGED, file.as_posix(), int(found[1] or 1), f"not judged: {found[2]}")
    return FileVerdict(file.as_posix(), UNJUDGED, variant, [problem])


def exit_code(findings: Sequence[FileVerdict]) -> int:
    verdicts = {each.verdict for each in findings}
    return 1 if SHOWS in verdicts else 2 if UNJUDGED in verdicts else 0


def tally(findings: Sequence[FileVerdict]) -> str:
    counts = Counter(each.verdict for each in findings)
    words = {SHOWS: "with an error that shows", CLEAN: "clean", UNJUDGED: "not judged"}
    return ", ".join(f"{counts[verdict]:,} {text}" for verdict, text in words.items())


def sarif(findings: Sequence[FileVerdict]) -> str:
    results = [
        {
            "ruleId": problem.reason,
            "level": "error" if finding.verdict == SHOWS else "warning",
            "message": {"text": finding.told(problem)},
            "locations": [{"physicalLocation": _location(problem)}],
        }
        for finding in findings
        for problem in finding.problems
    ]
    rules = [{"id": reason} for reason in sorted({str(each["ruleId"]) for each in results})]
    run = {
        "tool": {"driver": {"name": "precision", "version": __version__, "rules": rules}},
        "results": results,
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _location(problem: Problem) -> dict[str, Any]:
    """From the working folder if it is in there, as a code host needs."""
    path, here = Path(os.path.abspath(problem.file)), Path.cwd()
    uri = (
        quote(os.fsencode(path.relative_to(here).as_posix())) if path.is_relative_to(here) else path.as_uri()
    )
    return {"artifactLocation": {"uri": uri}, "region": {"startLine": problem.line}}
