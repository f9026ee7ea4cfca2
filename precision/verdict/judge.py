"""The one judge: tiles in, a summary out. See docs/reference/verdict.md."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from precision.measuring import Measurement, Pixels, Source, Tile
from precision.verdict.blame import STAGES
from precision.verdict.causes import Causes
from precision.verdict.check import Findings
from precision.verdict.checks import CHECKS
from precision.verdict.evidence import Evidence, Inquiry
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.purposes import purposes_of
from precision.verdict.results import Results
from precision.verdict.summary import CLEAN, NOTHING, SHOWS, UNSURE, AttributeSummary, Summary
from precision.verdict.symptom import Symptom

Watch = Callable[[Iterator[Tile]], Iterable[Tile]]


class Judge:
    """Give it each tile with `add(read(tile))`, in order, and then ask for its `summary`.

    For `most`, see `Causes`.
    """

    def __init__(self, inquiry: Inquiry, most: int | None = None) -> None:
        self.inquiry, self.causes = inquiry, Causes(inquiry, most)
        self.checks = [check for kind in CHECKS for check in kind.each(inquiry)]

    def read(self, tile: Tile) -> list[Any]:
        """Most of the work on a tile. Any thread may do it."""
        evidence = Evidence(self.inquiry, tile)
        return [check.read(evidence) for check in self.checks]

    def add(self, readings: list[Any]) -> None:
        for check, reading in zip(self.checks, readings, strict=True):
            check.add(reading)

    def summary(self) -> Summary:
        inquiry, findings = self.inquiry, Findings(len(self.inquiry.purposes))
        for check in self.checks:
            check.conclude(findings)
        ranking = sorted(range(len(inquiry.purposes)), key=partial(_gravity, findings), reverse=True)
        symptoms = [s for index in (None, *ranking) for s in findings.symptoms if s.output == index]
        findings.symptoms = symptoms = self.causes.given_to(symptoms, findings)
        attributes = [self._attribute(findings, index) for index in range(len(ranking))]
        reasons = [*(s.reason for s in findings.showing(None)), *(r for a in attributes for r in a.shows)]
        verdict = _verdict(symptoms, any(a.error for a in attributes))
        shows, limit = list(dict.fromkeys(reasons)), inquiry.threshold_px
        return Summary(
            verdict, shows, symptoms, limit, attributes, ranking, inquiry.triangles, **findings.of_picture
        )

    def _attribute(self, findings: Findings, index: int) -> AttributeSummary:
        purpose, truth = self.inquiry.purposes[index], self.inquiry.truth
        own, figures = findings.showing(index), findings.of_output[index]
        faults, statuses = {s.reason: s.pixels for s in own if s.pixels}, figures["statuses"]
        is_undrawn = statuses["missed"] + statuses["nonfinite"] > faults.get("nonfinite", 0)
        qualifier = truth.case.components[index].qualifier if truth and not purpose.is_result else "shader"
        cause = next((s.cause for s in own if s.cause), None)
        if cause and cause.stage in STAGES and not figures["budget"]:
            figures = figures | {"largest_cause": cause.stage}
        return AttributeSummary(
            name=purpose.name,
            qualifier=qualifier,
            purpose=purpose,
            shows=[s.reason for s in own + (findings.showing(None) if is_undrawn else [])],
            faults=faults,
            spots={s.reason: s.spot for s in own if s.spot},
            cause=cause,
            **figures,
        )


def _gravity(findings: Findings, index: int) -> tuple[bool, bool, float]:
    reasons, excess = [s.reason for s in findings.showing(index)], findings.of_output[index]["excess"]
    return "nonfinite" in reasons, bool(reasons), excess.worst if excess else 0


def _verdict(symptoms: list[Symptom], is_measured: bool) -> str:
    weights = {symptom.weight for symptom in symptoms}
    return (
        SHOWS if "shows" in weights else UNSURE if "doubt" in weights else CLEAN if is_measured else NOTHING
    )


def summarize(inquiry: Inquiry, tiles: Iterable[Tile], most: int | None = None) -> Summary:
    judge = Judge(inquiry, most)
    for tile in tiles:
        judge.add(judge.read(tile))
    return judge.summary()


def assess(
    source: Source,
    pixels: Pixels | None = None,
    threshold_px: float = VISIBLE_SLIDE_PX,
    *,
    more: Callable[[Tile], Tile] = lambda tile: tile,
    watch: Watch = iter,
    tables: bool = False,
    redraws: bool = True,
    explains: bool = True,
    most: int | None = None,
) -> Summary:
    """The verdict on a source's `pixels`, or its whole frame.

    `more` adds columns to each tile, and `watch` passes them on. If they go into `tables` or get a budget,
    a shader's results need more digits than the verdict does. For the rest, see `Inquiry`.
    """
    truth, drawing = source.truth, source if isinstance(source, Measurement) else None
    inquiry = Inquiry(
        purposes_of(truth.case),
        threshold_px,
        truth,
        drawing,
        triangles=len(truth.case),
        whole_frame=pixels is None,
        redraws=redraws,
        explains=explains,
    )
    judge = Judge(inquiry, most)
    results = Results(drawing, threshold_px) if drawing else None

    def read(tile: Tile) -> tuple[Tile, list[Any]]:
        tile = more(tile)
        return tile, judge.read(results.in_place_of_table(tile) if results and tables else tile)

    def passing() -> Iterator[Tile]:
        tiles = drawing.map_tiles(read, pixels, results) if drawing and not tables else None
        for tile, readings in tiles or source.map_tiles(read, pixels):
            judge.add(readings)
            yield tile

    for _ in watch(passing()):
        pass
    return judge.summary()
