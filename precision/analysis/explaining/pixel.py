"""What surrounds an explained value: its pixel's samples, and its quad's mip level."""

from dataclasses import dataclass

from precision.measuring import Columns, Fragments, budget_at
from precision.pipeline.samples import sample_number


@dataclass(frozen=True)
class Sampled:
    """Where in a multisampled pixel a value was evaluated."""

    drawn: list[int]  # the samples' numbers
    covered: list[int]  # truly
    x: float
    y: float
    overshoot: float  # above the range of the triangle's vertices, or below it if negative

    @classmethod
    def of(cls, fragment: Fragments, count: int, cells: dict[str, float]) -> "Sampled | None":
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
        level, truth, ideal = (
            float(columns[name][row]) for name in ("level_value", "level_truth", "level_ideal")
        )
        shift = float(columns["level_centroid"][row]) if "level_centroid" in columns else 0.0
        budget = budget_at(columns, row, "level_error_")
        return cls(level, truth, ideal, budget, shift, bool(columns["past_horizon"][row]))
