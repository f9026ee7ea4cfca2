"""Under an API's accuracy, the built-ins that it promises nothing of. They ran correctly rounded."""

from collections.abc import Iterable
from typing import Self

from precision.graph.nodes import Graph
from precision.verdict.check import Check, Findings, Inquiry
from precision.verdict.symptom import Symptom, place_of, some_of


class UnpromisedCheck(Check):
    @classmethod
    def each(cls, inquiry: Inquiry) -> list[Self]:
        return [cls(inquiry)] if inquiry.alone or inquiry.drawing else []

    def conclude(self, findings: Findings) -> None:
        findings.symptoms += unpromised(filter(None, [self.inquiry.graph]))


def unpromised(graphs: Iterable[Graph]) -> list[Symptom]:
    found: dict[str, dict[str, None]] = {}
    for node in (node for graph in graphs for node in graph.nodes if "unpromised" in node.words):
        name = f"{node.words.get('within') or 'division'} ({place_of(node.site)})"
        found.setdefault(node.words["unpromised"], {})[name] = None
    texts = (f"{why} for {some_of(list(names), 4)}, so a device may do worse" for why, names in found.items())
    return [Symptom("unpromised", text, 0, weight="note") for text in texts]
