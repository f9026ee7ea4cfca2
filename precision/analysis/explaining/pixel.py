"""Around an explained value: its pixel's samples and coverage, its quad's mip level, and the depth test."""

import math
from dataclasses import dataclass
from fractions import Fraction

from precision.measuring import Budget, Columns, Fragments, Measurement, Points, budget_at
from precision.numbers.literal import nearest_float
from precision.pipeline.samples import sample_number
from precision.verdict import Fight, deciding_stage, hits_by_stage, order_of, with_causes


@dataclass(frozen=True)
class SamplePlace:
    """Where in a multisampled pixel a value was evaluated."""

    drawn: list[int]  # the samples' numbers
    covered: list[int]  # truly
    x: float
    y: float
    overshoot: float  # above the range of the triangle's vertices, or below it if negative

    @classmethod
    def of(cls, fragment: Fragments, count: int, cells: dict[str, float]) -> "SamplePlace | None":
        if count == 1:
            return None
        samples = fragment.each_sample()
        drawn, covered = (
            sample_number(samples.x[v > 0], count).tolist() for v in (samples.hits, samples.covered)
        )
        return cls(drawn, covered, cells["at_x"], cells["at_y"], cells["overshoot"])


@dataclass(frozen=True)
class Mip:
    """The mip level of a texture coordinate at one pixel, before a sampler clamps it."""

    level: float
    truth: float  # from the same quad with no rounding
    ideal: float  # from the true gradient at the pixel's centre
    budget: dict[str, float]  # each cause's part in level − truth
    centroid: float  # what `centroid` adds to the truth
    past_horizon: bool  # a pixel of the quad is

    @classmethod
    def of(cls, columns: Columns, row: int) -> "Mip":
        row = min(row, len(columns["level_value"]) - 1)
        level, truth, ideal = (float(columns[f"level_{name}"][row]) for name in ("value", "truth", "ideal"))
        shift = float(columns["level_centroid"][row]) if "level_centroid" in columns else 0.0
        budget = budget_at(columns, row, "level_error_")
        return cls(level, truth, ideal, budget, shift, bool(columns["past_horizon"][row]))


@dataclass(frozen=True)
class CoverageFault:
    """Why a pixel is drawn too seldom or too often."""

    cause: str  # the stage from which on it is drawn as often as it finally is
    hits: dict[str, int]  # how often it is drawn: in truth, and after each stage
    edge_distance_px: float  # from its centre to the nearest true edge or depth limit
    sample: int | None = None  # in a multisampled pixel, all this is of the first sample that is wrong

    @classmethod
    def of(cls, budget: Budget, point: Points) -> "CoverageFault":
        truth, hits = budget.measurement.truth, hits_by_stage(budget, point)
        x, y, shares = Fraction(point.x[0]), Fraction(point.y[0]), truth.shares[0]
        lines = [*shares, truth.near[0] @ shares, truth.far[0] @ shares]
        squares = [(a * x + b * y + c) ** 2 / (a * a + b * b) for a, b, c in lines if a or b]
        distance, count = math.sqrt(nearest_float(min(squares, default=math.inf))), truth.case.samples
        sample = int(sample_number(point.x, count)[0]) if count > 1 else None
        return cls(deciding_stage(hits), hits, distance, sample)


@dataclass(frozen=True)
class DepthTest:
    """What became of a window depth on its way into the buffer, and how it fared there."""

    bias: float  # as asked for, with no rounding
    stored: float  # at the pixel's centre
    should_win: bool
    fights: list[Fight]  # those of this pixel that the triangle takes part in


def depth_tests(
    measurement: Measurement, pixel: tuple[int, int], chosen: list[int]
) -> dict[tuple[int, str], DepthTest]:
    """By triangle and component, if window depth is tested and is among those `chosen`."""
    writer, truth = measurement.depth_writer, measurement.truth
    if not writer or writer.index not in chosen:
        return {}
    order = with_causes(order_of(measurement, writer.index, [pixel]), truth, writer.index, measurement)
    tests, name = {}, measurement.case.outputs[writer.index].name
    for fragments in (tile.fragments for tile in measurement.tiles([pixel])):
        for t, stored in zip(fragments.triangle.tolist(), writer.stored(fragments), strict=True):
            fights = [f for f in order.fights if t in f.samples.front or t in f.samples.rival]
            should_win = bool(fragments.visible[fragments.triangle == t].any())
            tests[t, name] = DepthTest(float(truth.visibility.biases[t]), float(stored), should_win, fights)
    return tests
