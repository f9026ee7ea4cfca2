"""How far off one texture's mip level is over the visible pixels, added up a tile at a time."""

from collections import Counter

import numpy as np

from precision.measuring.judge import Tile
from precision.measuring.kinds import TEXTURE_SIZE
from precision.measuring.levels import Columns, TileLevels
from precision.measuring.tally import MipLevel, Spot, budget_at, keep_worst
from precision.scene.case import Case

WRONG = 1 / 4  # of a level: the texture is then 19% more blurred, or sharper, than it should be
NOTICED_SHARE, FEW = 0.05, 64  # of the texture's pixels, and the least number, on which that shows
SPOT_CHECK, SMALL = 128, 4096  # one fragment in so many is tried first, unless a tile has no more than these
SOUND = WRONG / 4  # if none of those is out by more, the others are let be


class LevelTally:
    def __init__(self, case: Case, indices: list[int]) -> None:
        self.indices, components = indices, [case.components[i] for i in indices]
        self.given = np.any([c.given for c in components], axis=0)
        self.size = size_of(case, indices)
        self.has_centroid = case.samples > 1 and any(c.sampling == "centroid" for c in components)
        self.kind, self.counts, self.worst = "", Counter[str](), dict[str, Spot]()
        self.budget: dict[str, float] = {}

    def add(self, tile: Tile) -> None:
        if not (whole := tile.levels):
            return
        fragments, self.kind = whole.fragments, whole.kind
        rows = np.flatnonzero(fragments.visible & (fragments.hits > 0) & self.given[fragments.triangle])
        if len(rows) > SMALL and not (self.has_centroid or whole.has(self.indices)):
            some = whole.among(np.union1d(self._most_wrong(whole, rows), self._by_horizon(whole, rows)))
            if (found := some.of(self.indices)) and (sampled_error(self.size, found.columns) < SOUND).all():
                self.counts["unchecked"] += len(rows) - len(found.rows)
                whole = some
        if len(rows):
            self._count(whole)

    def _most_wrong(self, tile: TileLevels, rows: np.ndarray) -> np.ndarray:
        """Of each `SPOT_CHECK` rows in turn, that whose value is out by most, or is NaN."""
        error = sum(abs(tile.columns[i]["error"]) for i in self.indices)
        blocks = np.pad(rows, (0, -len(rows) % SPOT_CHECK), "edge").reshape(-1, SPOT_CHECK)
        return blocks[np.arange(len(blocks)), np.take(error, blocks).argmax(axis=1)]

    def _by_horizon(self, tile: TileLevels, rows: np.ndarray) -> np.ndarray:
        """The rows of each triangle's scanline that has an end within a quad's reach of the horizon."""
        triangle, x, y = tile.fragments[:3]
        first = np.flatnonzero(np.r_[True, (triangle[1:] != triangle[:-1]) | (y[1:] != y[:-1])])
        last, field = np.append(first[1:], len(x)) - 1, tile.truth.field(self.indices[0])
        near = np.any([field.near_horizon(triangle[end], x[end], y[end]) for end in (first, last)], axis=0)
        return rows[np.repeat(near, last + 1 - first)[rows]] if near.any() else rows[:0]

    def _count(self, tile: TileLevels) -> None:
        if not (levels := tile.of(self.indices)):
            return
        fragments, (rows, places, columns) = tile.fragments, levels
        counted = (fragments.visible & self.given[fragments.triangle])[rows]
        rows, places = rows[counted], places[counted]
        pixels = np.bincount(places, minlength=len(columns["level_value"]))
        example = np.zeros(len(pixels), np.int64)
        example[places] = rows
        at = [column[example] for column in fragments[:3]]

        true, sizes = columns["level_truth"], {"error": sampled_error(self.size, columns)}
        if "level_centroid" in columns:
            sizes["centroid"] = abs(columns["level_centroid"])
        masks = {name: size > WRONG for name, size in sizes.items()}
        masks |= {"pixels": pixels > 0, "nan": np.isnan(sizes["error"]), "horizon": columns["past_horizon"]}
        self.counts.update({name: int(pixels[mask].sum()) for name, mask in masks.items()})
        for name, size in sizes.items():
            place = keep_worst(self.worst, name, np.where(pixels > 0, size, np.nan), at)
            if name == "error" and place is not None:
                self.budget = budget_at(columns, place, "level_error_")
        if len(past := np.flatnonzero(columns["past_horizon"][places])):
            with np.errstate(invalid="ignore"):  # both levels of a constant are −∞
                off = abs(true[places[past]] - tile.ideal(self.indices, rows[past]))
            keep_worst(self.worst, "horizon", off, [column[rows[past]] for column in fragments[:3]])

    def summary(self) -> MipLevel | None:
        counts, worst = self.counts, self.worst
        if not counts["pixels"]:
            return None
        return MipLevel(
            size=self.size,
            derivatives=self.kind,
            pixels=counts["pixels"] + counts["unchecked"],
            checked=counts["pixels"],
            error=worst.get("error"),
            budget=self.budget or None,
            wrong=counts["error"],
            nan=counts["nan"],
            horizon=counts["horizon"],
            horizon_error=worst.get("horizon"),
            centroid_error=worst.get("centroid"),
            centroid_wrong=counts["centroid"],
        )


def is_noticed(found: MipLevel) -> bool:
    return found.wrong >= max(FEW, NOTICED_SHARE * found.pixels)


def size_of(case: Case, indices: list[int]) -> int:
    """The longest side of a coordinate's texture."""
    return max(case.components[i].texture_size or TEXTURE_SIZE for i in indices)


def sampled_error(size: int, columns: Columns) -> np.ndarray:
    """How far each level is from its truth, once a sampler has clamped both to those that a texture has."""
    levels = np.array([columns["level_value"], columns["level_truth"]])
    drawn, true = clamped = levels.clip(0, size.bit_length() - 1)
    return abs(np.where((clamped == levels).all(axis=0), columns["level_error"], drawn - true))
