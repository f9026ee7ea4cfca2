"""A mip level that is out, so that a texture is too blurred or too sharp. See docs/reference/samples.md."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from precision.measuring import Columns, TileLevels, budget_at, textures
from precision.scene.case import Case
from precision.scene.kinds import TEXTURE_SIZE
from precision.verdict.blame import stage_cause
from precision.verdict.causes import level_budget
from precision.verdict.check import Check, Evidence, Findings, Inquiry, Totals
from precision.verdict.policy import LEVEL_ERROR, LEVEL_SLIDE, SOUND_LEVEL, VISIBLE_SLIDE_PX, WRONG_LEVELS
from precision.verdict.symptom import Spot, Symptom, count

SPOT_CHECK, SMALL = 128, 4096  # one fragment in so many is tried first, unless a tile has no more than these


@dataclass(frozen=True)
class MipLevel:
    """The level that a sampler picks for a texture coordinate, within those that a texture of `size` has."""

    size: int
    derivatives: str  # "coarse" or "fine"
    pixels: int
    checked: int  # of those; fewer where a spot check found the level sound
    error: Spot | None  # in levels, against the same quads with no rounding
    budget: dict[str, float] | None  # each cause's signed part in it there, before the level is clamped
    wrong: int  # pixels on which it is over ¼
    nan: int  # pixels with no level, since a value in their quad is NaN or infinite
    horizon: int  # pixels whose quad reaches past the horizon
    horizon_error: Spot | None  # of their true level against the true gradient's, both unclamped
    centroid_error: Spot | None  # what `centroid` alone does to the level, unclamped
    centroid_wrong: int  # pixels on which that is over ¼


class LevelCheck(Check):
    """Of one texture coordinate, whose components have these `indices`."""

    def __init__(self, inquiry: Inquiry, indices: list[int]) -> None:
        super().__init__(inquiry)
        case = self.truth.case
        self.indices, components = indices, [case.components[i] for i in indices]
        self.given = np.any([c.given for c in components], axis=0)
        self.size = size_of(case, indices)
        self.has_centroid = case.samples > 1 and any(c.sampling == "centroid" for c in components)

    @classmethod
    def each(cls, inquiry: Inquiry) -> list[Self]:
        return [cls(inquiry, axes) for axes in textures(inquiry.truth.case).values()] if inquiry.truth else []

    def read(self, evidence: Evidence) -> Totals:
        totals = Totals()
        if not (whole := evidence.tile.levels):
            return totals
        fragments = whole.fragments
        rows = np.flatnonzero(fragments.visible & (fragments.hits > 0) & self.given[fragments.triangle])
        if len(rows) > SMALL and not (self.has_centroid or whole.has(self.indices) or self._slides(whole)):
            some = whole.among(np.union1d(self._most_wrong(whole, rows), self._by_horizon(whole, rows)))
            found = some.of(self.indices)
            if found and (sampled_error(self.size, found.columns) < SOUND_LEVEL).all():
                totals.counts["unchecked"] = len(rows) - len(found.rows)
                whole = some
        if len(rows):
            self._count(whole, totals)
        totals.keep("derivatives", whole.kind)
        return totals

    def conclude(self, findings: Findings) -> None:
        if not self.totals.counts["pixels"]:
            return
        index = max(self.indices, key=lambda i: getattr(findings.of_output[i]["excess"], "worst", 0))
        figures, found, drawing = findings.of_output[index], self._figures(), self.inquiry.drawing
        # Whoever allows a longer slide than usual, or a larger error, allows what that does to the level.
        slides = any(symptom.reason == "slide" and symptom.pixels for symptom in findings.showing(index))
        counts = figures["seen_slide"] and (self.inquiry.threshold_px <= VISIBLE_SLIDE_PX or slides)
        if counts and (spot := found.error) and found.wrong >= WRONG_LEVELS.of(found.pixels):
            text = f"puts the mip level out by over 1/4 on {count(found.wrong, 'pixel')}"
            if drawing and self.inquiry.explains and not found.budget:
                attribute = self.inquiry.purposes[index].attribute
                found = replace(found, budget=level_budget(drawing, attribute, spot))
            cause = stage_cause(found.budget or {})
            findings.symptoms.append(Symptom("level", text, found.wrong, spot, index, cause=cause))
        figures["level"] = found

    def _slides(self, tile: TileLevels) -> bool:
        """Whether any value is so far out that it could spoil a level. If not, only a helper pixel can."""
        for columns in (tile.columns[i] for i in self.indices):
            may_slide = ~(columns["slide_px"] < LEVEL_SLIDE)  # a constant has NaN
            if (abs(columns["error"][may_slide]) * self.size >= LEVEL_SLIDE).any():
                return True
        return False

    def _most_wrong(self, tile: TileLevels, rows: np.ndarray) -> np.ndarray:
        """Of each `SPOT_CHECK` rows in turn, that whose value is out by most, or is NaN."""
        error = sum(abs(tile.columns[i]["error"]) for i in self.indices)
        blocks = np.pad(rows, (0, -len(rows) % SPOT_CHECK), "edge").reshape(-1, SPOT_CHECK)
        return blocks[np.arange(len(blocks)), np.take(error, blocks).argmax(axis=1)]

    def _by_horizon(self, tile: TileLevels, rows: np.ndarray) -> np.ndarray:
        """The rows of each triangle's scanline that has an end within a quad's reach of the horizon."""
        triangle, x, y = tile.fragments.at
        first = np.flatnonzero(np.r_[True, (triangle[1:] != triangle[:-1]) | (y[1:] != y[:-1])])
        last, field = np.append(first[1:], len(x)) - 1, tile.truth.field(self.indices[0])
        near = np.any([field.near_horizon(triangle[end], x[end], y[end]) for end in (first, last)], axis=0)
        return rows[np.repeat(near, last + 1 - first)[rows]] if near.any() else rows[:0]

    def _count(self, tile: TileLevels, totals: Totals) -> None:
        if not (levels := tile.of(self.indices)):
            return
        fragments, (rows, places, columns) = tile.fragments, levels
        counted = (fragments.visible & self.given[fragments.triangle])[rows]
        rows, places = rows[counted], places[counted]
        pixels = np.bincount(places, minlength=len(columns["level_value"]))
        example = np.zeros(len(pixels), np.int64)
        example[places] = rows
        at = [column[example] for column in fragments.at]

        true, sizes = columns["level_truth"], {"error": sampled_error(self.size, columns)}
        if "level_centroid" in columns:
            sizes["centroid"] = abs(columns["level_centroid"])
        masks = {name: size > LEVEL_ERROR for name, size in sizes.items()}
        masks |= {"pixels": pixels > 0, "nan": np.isnan(sizes["error"]), "horizon": columns["past_horizon"]}
        totals.counts.update({name: int(pixels[mask].sum()) for name, mask in masks.items()})
        for name, size in sizes.items():
            place = totals.keep_worst(name, np.where(pixels > 0, size, np.nan), at)
            if name == "error" and place is not None:
                totals.budgets["error"] = budget_at(columns, place, "level_error_")
        if len(past := np.flatnonzero(columns["past_horizon"][places])):
            with np.errstate(invalid="ignore"):  # both levels of a constant are −∞
                off = abs(true[places[past]] - tile.ideal(self.indices, rows[past]))
            totals.keep_worst("horizon", off, [column[rows[past]] for column in fragments.at])

    def _figures(self) -> MipLevel:
        counts, worst = self.totals.counts, self.totals.worst
        return MipLevel(
            size=self.size,
            derivatives=self.totals.kept["derivatives"][-1],
            pixels=counts["pixels"] + counts["unchecked"],
            checked=counts["pixels"],
            error=worst.get("error"),
            budget=self.totals.budgets.get("error") or None,
            wrong=counts["error"],
            nan=counts["nan"],
            horizon=counts["horizon"],
            horizon_error=worst.get("horizon"),
            centroid_error=worst.get("centroid"),
            centroid_wrong=counts["centroid"],
        )


def size_of(case: Case, indices: list[int]) -> int:
    """The longest side of a coordinate's texture."""
    return max(case.components[i].texture_size or TEXTURE_SIZE for i in indices)


def sampled_error(size: int, columns: Columns) -> np.ndarray:
    """How far each level is from its truth, once a sampler has clamped both to those that a texture has."""
    levels = np.array([columns["level_value"], columns["level_truth"]])
    drawn, true = clamped = levels.clip(0, size.bit_length() - 1)
    return abs(np.where((clamped == levels).all(axis=0), columns["level_error"], drawn - true))
