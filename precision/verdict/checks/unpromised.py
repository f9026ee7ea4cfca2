"""Under an API's accuracy, the built-ins that it promises nothing of. They ran correctly rounded."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Self

from precision.graph.nodes import Graph
from precision.verdict.check import Check, Findings
from precision.verdict.evidence import Inquiry
from precision.verdict.symptom import Symptom, some_of


class UnpromisedCheck(Check):
    @classmethod
    def each(cls, inquiry: Inquiry) -> list[Self]:
        return [cls(inquiry)] if inquiry.alone or (inquiry.drawing and inquiry.drawing.case.shading) else []

    def conclude(self, findings: Findings) -> None:
        shader = self.inquiry.alone.kernel if self.inquiry.alone else self.truth.case.shading
        findings.symptoms += unpromised([shader.graph] if shader else [])


def unpromised(graphs: Iterable[Graph]) -> list[Symptom]:
    found: dict[str, dict[str, None]] = {}
    for node in (node for graph in graphs for node in graph.nodes if "unpromised" in node.words):
        name = f"{node.words.get('within') or 'division'} ({PurePath(node.site.file).name}:{node.site.line})"
        found.setdefault(node.words["unpromised"], {})[name] = None
    texts = (f"{why} for {some_of(list(names), 4)}, so a device may do worse" for why, names in found.items())
    return [Symptom("unpromised", text, 0, weight="note") for text in texts]
