"""The one judge: tiles in, a summary out. See docs/reference/verdict.md."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from precision.languages.shader import Shader
from precision.measuring import Measurement, Pixels, Source, Tile
from precision.scene.case import Case
from precision.truth import Truth
from precision.verdict.blame import STAGES
from precision.verdict.causes import explained
from precision.verdict.check import Check, Effort, Evidence, Findings, Inquiry
from precision.verdict.checks import CHECKS
from precision.verdict.fragile import FragileCheck
from precision.verdict.noise import Noise
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.purposes import purposes_of
from precision.verdict.results import for_the_verdict
from precision.verdict.summary import AttributeSummary, Summary
from precision.verdict.symptom import Symptom


class Judge:
    """Give it each tile with `add(read(tile))`, in order, and then ask for its `summary`."""

    def __init__(self, inquiry: Inquiry, checks: Sequence[Check]) -> None:
        self.inquiry, self.checks = inquiry, checks

    def read(self, tile: Tile) -> list[Any]:
        """Most of the work on a tile. Any thread may do it."""
        evidence = Evidence(self.inquiry, tile)
        return [check.read(evidence) for check in self.checks]

    def add(self, readings: list[Any]) -> None:
        for check, reading in zip(self.checks, readings, strict=True):
            check.add(reading)

    @cached_property
    def _concluded(self) -> tuple[Findings, list[int]]:
        """What the checks find, with its causes; and the outputs, the worst first."""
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
        return findings, ranking

    def summary(self, weighed: Callable[[Symptom, str], Symptom] | None = None) -> Summary:
        """Each symptom may first be `weighed` again, given its output's name. Nothing runs twice for that."""
        inquiry, (found, ranking) = self.inquiry, self._concluded
        findings = copy(found)
        if weighed:
            findings.symptoms = [
                weighed(s, "" if s.output is None else inquiry.purposes[s.output].name)
                for s in found.symptoms
            ]
        attributes = [self._attribute(findings, index) for index in range(len(ranking))]
        # A result that has no truth is still measured, against the truth beside it.
        is_measured = any(a.error or (a.purpose.is_result and a.statuses["nonfinite"]) for a in attributes)
        is_measured |= findings.symptoms != found.symptoms  # a doubt that is let off leaves it clean
        whole: dict[str, Any] = {"is_measured": is_measured, **findings.of_picture}
        return Summary(
            findings.symptoms, inquiry.threshold_px, attributes, ranking, inquiry.triangles, **whole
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
            **(figures if own else figures | {"banding": None}),
        )


def _gravity(findings: Findings, index: int) -> tuple[bool, bool, float]:
    reasons, excess = [s.reason for s in findings.showing(index)], findings.of_output[index]["excess"]
    return "nonfinite" in reasons, bool(reasons), excess.worst if excess else 0


def checks_for(inquiry: Inquiry) -> list[Check]:
    return [check for kind in CHECKS for check in kind.each(inquiry)]


def summarize(inquiry: Inquiry, tiles: Iterable[Tile], checks: Sequence[Check] = ()) -> Summary:
    """By default, with every check that the inquiry needs."""
    judge = Judge(inquiry, checks or checks_for(inquiry))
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
    inquiry = Inquiry(
        purposes, threshold_px, effort, truth, drawing, None, noise, len(truth.case), pixels is None
    )
    checks = checks_for(inquiry)
    if drawing and (shading := drawing.case.shading) and drawing.case.results:

        def again(shader: Shader) -> Summary:
            return assess(_with_shader(drawing, shader), pixels, threshold_px, effort)

        checks.append(FragileCheck(inquiry, shading.shader, again))
    judge = Judge(inquiry, checks)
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
    return judge.summary()


def _with_results_of(seen: Measurement, tile: Tile) -> Tile:
    """A table's tile with the shader's results as the verdict sees them. Further columns stay."""
    first = len(seen.case.components)
    pairs = zip(tile.outputs[first:], seen.results(tile.fragments), strict=True)
    results = (own._replace(columns=table.columns | own.columns) for table, own in pairs)
    return tile._replace(outputs=[*tile.outputs[:first], *results])


def _with_shader(drawing: Measurement, shader: Shader) -> Measurement:
    """The same drawing, whose shader has other roundings."""

    def reshaded(case: Case) -> Case:
        assert case.shading
        return replace(case, shading=replace(case.shading, shader=shader))

    return Measurement(reshaded(drawing.case), drawing.config, Truth(reshaded(drawing.truth.case)))
