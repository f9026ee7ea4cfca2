"""How far off one texture's mip level is over the visible pixels, added up a tile at a time."""

from collections import Counter

import numpy as np

from precision.measuring.judge import Tile
from precision.measuring.kinds import TEXTURE_SIZE
from precision.measuring.levels import Columns
from precision.measuring.tally import MipLevel, Spot, budget_at, keep_worst
from precision.scene.case import Case

WRONG = 1 / 4  # of a level: the texture is then 19% more blurred, or sharper, than it should be
NOTICED_SHARE, FEW = 0.05, 64  # of the texture's pixels, and the least number, on which that shows


class LevelTally:
    def __init__(self, case: Case, indices: list[int]) -> None:
        self.indices, components = indices, [case.components[i] for i in indices]
        self.given = np.any([c.given for c in components], axis=0)
        self.size = size_of(case, indices)
        self.kind, self.counts, self.worst = "", Counter[str](), dict[str, Spot]()
        self.budget: dict[str, float] = {}

    def add(self, tile: Tile) -> None:
        if not (tile.levels and (levels := tile.levels.of(self.indices))):
            return
        fragments, (rows, places, columns), self.kind = tile.fragments, levels, tile.levels.kind
        counted = (fragments.visible & self.given[fragments.triangle])[rows]
        if not counted.any():
            return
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
            off = abs(true[places[past]] - tile.levels.ideal(self.indices, rows[past]))
            keep_worst(self.worst, "horizon", off, [column[rows[past]] for column in fragments[:3]])

    def summary(self) -> MipLevel | None:
        counts, worst = self.counts, self.worst
        if not (pixels := counts["pixels"]):
            return None
        return MipLevel(
            size=self.size,
            derivatives=self.kind,
            pixels=pixels,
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
