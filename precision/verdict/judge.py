"""The one judge: tiles in, a summary out. See docs/reference/verdict.md."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from precision.languages.shader import Shader
from precision.measuring import Measurement, Pixels, Source, Tile
from precision.verdict.blame import STAGES
from precision.verdict.causes import explained
from precision.verdict.check import Check, Findings
from precision.verdict.checks import CHECKS
from precision.verdict.evidence import Effort, Evidence, Inquiry
from precision.verdict.fragile import some_pixels, with_fragility, with_shader
from precision.verdict.hashes import Noise
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.purposes import purposes_of
from precision.verdict.results import for_the_verdict
from precision.verdict.summary import CLEAN, NOTHING, SHOWS, UNSURE, AttributeSummary, Summary
from precision.verdict.symptom import Symptom


class Judge:
    """Give it each tile with `add(read(tile))`, in order, and then ask for its `summary`."""

    def __init__(self, inquiry: Inquiry, checks: Sequence[Check] = ()) -> None:
        self.inquiry = inquiry
        self.checks = checks or [check for kind in CHECKS for check in kind.each(inquiry)]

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
        findings.symptoms = [s for index in (None, *ranking) for s in findings.symptoms if s.output == index]
        if inquiry.noise and inquiry.noise.allowed:  # a NaN from such a line is known only by its cause
            symptoms = explained(replace(inquiry, effort=Effort.FULL), findings)
            findings.symptoms = list(map(inquiry.noise.letting_off, symptoms))
        elif inquiry.explains:
            findings.symptoms = explained(inquiry, findings)
        symptoms = findings.symptoms
        attributes = [self._attribute(findings, index) for index in range(len(ranking))]
        reasons = [*(s.reason for s in findings.showing(None)), *(r for a in attributes for r in a.shows)]
        # A result that has no truth is still measured, against the truth beside it.
        is_measured = any(a.error or (a.purpose.is_result and a.statuses["nonfinite"]) for a in attributes)
        verdict = _verdict(symptoms, is_measured)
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
            qualifier="screen" if purpose.is_displayed else qualifier,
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
    if "shows" in weights:
        return SHOWS
    return UNSURE if "doubt" in weights else CLEAN if is_measured else NOTHING


def summarize(inquiry: Inquiry, tiles: Iterable[Tile], checks: Sequence[Check] = ()) -> Summary:
    """By default, with every check that the inquiry needs."""
    judge = Judge(inquiry, checks)
    for tile in tiles:
        judge.add(judge.read(tile))
    return judge.summary()


def assess(
    source: Source,
    pixels: Pixels | None = None,
    threshold_px: float = VISIBLE_SLIDE_PX,
    effort: Effort = Effort.FULL,
    *,
    for_table: Callable[[Tile], Tile] | None = None,
    watch: Callable[[Iterator[Tile]], Iterable[Tile]] = iter,
) -> Summary:
    """The verdict on a source's `pixels`, or its whole frame. `watch` passes the tiles on, in order.

    If those are also wanted `for_table`, that function adds any further columns to each.
    """
    truth, drawing = source.truth, source if isinstance(source, Measurement) else None
    purposes, noise = purposes_of(truth.case), Noise.in_picture(truth)
    judge = Judge(
        Inquiry(purposes, threshold_px, effort, truth, drawing, None, noise, len(truth.case), pixels is None)
    )
    seen = drawing and for_the_verdict(drawing, noise, threshold_px)

    def read(tile: Tile) -> tuple[Tile, list[Any]]:
        if not for_table:
            return tile, judge.read(tile)
        tile = for_table(tile)
        return tile, judge.read(_with_results_of(seen, tile) if seen and truth.case.results else tile)

    def passing() -> Iterator[Tile]:
        for tile, readings in (seen if seen and not for_table else source).map_tiles(read, pixels):
            judge.add(readings)
            yield tile

    for _ in watch(passing()):
        pass
    if not (drawing and (shading := drawing.case.shading) and drawing.case.results):
        return judge.summary()

    def again(shader: Shader) -> Summary:
        return assess(with_shader(drawing, shader), pixels, threshold_px, effort)

    return with_fragility(
        judge.summary(), shading.shader, shading.graph, partial(some_pixels, drawing), again
    )


def _with_results_of(seen: Measurement, tile: Tile) -> Tile:
    """A table's tile with the shader's results as the verdict sees them. Further columns stay."""
    first = len(seen.case.components)
    pairs = zip(tile.outputs[first:], seen.results(tile.fragments), strict=True)
    results = (own._replace(columns=table.columns | own.columns) for table, own in pairs)
    return tile._replace(outputs=[*tile.outputs[:first], *results])
