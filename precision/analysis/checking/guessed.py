"""The verdict on a shader some of whose inputs are guessed, and how far those can go.

A guess may be wrong, so it never fails the gate. See docs/reference/inputs.md.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from precision.analysis.checking.limits import Limit, LimitSearch
from precision.analysis.checking.other_guesses import OtherGuesses
from precision.analysis.checking.trials import (
    Trials,
    broken_results,
    collapsed_results,
    faulty_results,
    first_samples,
)
from precision.graph.ranges import Ranges
from precision.graph.reference.certified import BUDGET
from precision.languages.shader import Shader
from precision.measuring import bind, samples_of
from precision.numbers.value import NumberType
from precision.verdict import (
    VISIBLE_SLIDE_PX,
    Effort,
    Summary,
    Symptom,
    Uses,
    family,
)

FEW_SAMPLES = 2000  # where only guesses vary: their corners and small numbers are not looked into
SAMPLE_STEPS, FEWEST_SAMPLES = 2_000_000, 64  # a long shader on guesses gets fewer, to save time
GUESS_BUDGET = BUDGET / 20  # for truths in rationals, of which guesses need few
MOST_STEPS = 8000  # of a shader whose limits are sought, which takes a dozen more runs
NOISE_COST = 8  # times as many samples are drawn to look at a hash
UNDER_GUESSES = ", but only for some of the guessed inputs"


class ShaderVerdict(NamedTuple):
    summary: Summary
    limits: list[Limit]


def assess_shader(
    shader: Shader,
    number: NumberType,
    ranges: Ranges,
    uses: Uses,
    threshold_px: float = VISIBLE_SLIDE_PX,
    effort: Effort = Effort.FULL,
    count: int | None = None,
    goes_further: bool = True,
) -> ShaderVerdict:
    """Unless it `goes_further`, no limit is sought beyond the guesses."""
    few = sample_count(ranges)
    samples = ranges.named(samples_of(shader, number, ranges, few if count is None else count))
    if few and count is None:
        kernel = bind(shader, number, first_samples(FEWEST_SAMPLES, samples))
        samples = first_samples(max(SAMPLE_STEPS // len(kernel.graph.nodes), FEWEST_SAMPLES), samples)
    else:
        kernel = bind(shader, number, samples)

    trials, others = Trials(shader, number, kernel, uses, threshold_px), OtherGuesses(shader, samples)
    # Causes take a long shader a minute, which is not spent on a note.
    first_effort = Effort.SCREEN if few and count is None and len(kernel.graph.nodes) > MOST_STEPS else effort
    summary = trials.in_full(samples, first_effort, GUESS_BUDGET if few else BUDGET)
    broken, limits = broken_results(summary, trials, others, is_all_guessed=bool(few)), []
    collapsed = collapsed_results(summary, trials, others, broken)
    if (broken or collapsed) and first_effort < effort:
        summary = trials.in_full(samples, effort, GUESS_BUDGET)
    if not (broken or collapsed) and _is_worth_a_search(summary, len(kernel.graph.nodes), goes_further):
        limits = LimitSearch(others, summary, trials.judged).limits(goes_further)
    return ShaderVerdict(with_notes(summary, broken, collapsed), limits)


def sample_count(ranges: Ranges) -> int | None:
    """None, for the usual number, unless just guesses vary."""
    varying = set(map(ranges.owners.__getitem__, ranges.varying))
    return FEW_SAMPLES if varying and varying <= ranges.guessed else None


def _is_worth_a_search(summary: Summary, steps: int, goes_further: bool) -> bool:
    if faulty_results(summary, ("doubt",)):
        return False
    has_noise = any(s.reason in ("noise", "collapsed", "blocks") for s in summary.symptoms)
    needs_runs = goes_further or faulty_results(summary)
    return not needs_runs or steps * (NOISE_COST if has_noise else 1) <= MOST_STEPS


def with_notes(summary: Summary, broken: Collection[str], collapsed: Collection[str] = ()) -> Summary:
    """Every symptom becomes a note, but those of the `broken` results and the noise of the `collapsed`."""

    def weighed(s: Symptom) -> Symptom:
        name = family(summary.name_of(s))
        stays = s.weight == "note" or name in broken or (name in collapsed and s.reason == "collapsed")
        return s if stays else replace(s, weight="note", text=s.text + UNDER_GUESSES)

    symptoms = list(map(weighed, summary.symptoms))
    if symptoms == summary.symptoms:
        return summary
    attributes = []
    for index, a in enumerate(summary.attributes):
        left = [s.reason for s in symptoms if (s.output, s.weight) == (index, "shows")]
        attributes.append(replace(a, shows=left, banding=a.banding if left else None))
    return replace(summary, symptoms=symptoms, attributes=attributes, is_measured=True)
