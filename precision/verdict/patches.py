"""Small squares of a picture, on which noise is looked at. A lone shader gets a picture made up for it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from precision.measuring import PICTURE, Fragments, LoneShader, Measurement, ShaderAt, moved
from precision.numbers.literal import floats
from precision.verdict.policy import PATCH

PATCHES = 16  # of neighbours. One more is spread over everything, for noise whose cells are large
SAMPLES_TO_A_PATCH = 128  # whoever can afford only a few samples of a shader gets fewer patches
SIZE = PATCH * PATCH


class Patches(NamedTuple):
    """The shader at `SIZE` points to a patch."""

    shader: ShaderAt
    spots: np.ndarray  # for each point, the triangle, x and y to report it by
    is_inside: np.ndarray  # whether each is in its triangle, and in the frame


def in_picture(drawing: Measurement, sample: np.ndarray) -> Patches | None:
    """Squares of pixels around some of the sample, each in the plane of its middle's triangle."""
    scanner = drawing.scanner
    spread = scanner.fragments(scanner.points(sample[:, 0].astype(np.int64), sample[:, 1], sample[:, 2]))
    if not len(drawn := np.flatnonzero(spread.hits)):
        return None
    middles = spread.take(drawn[np.arange(1, 2 * PATCHES, 2) * len(drawn) // (2 * PATCHES)].repeat(SIZE))
    dy, dx = np.tile(np.divmod(np.arange(SIZE), PATCH), PATCHES) - PATCH // 2
    spread = spread.take(drawn[np.arange(SIZE) * len(drawn) // SIZE])
    points = Fragments.joined([moved(drawing.raster, middles, dx, dy), spread])
    is_inside = drawing.truth.inside_by(*points.at) > 0
    spots = np.where(is_inside, points.at, Fragments.joined([middles, spread]).at)
    return Patches(drawing.shader_at(points), spots.T.astype(np.int64), is_inside)


def in_ranges(alone: LoneShader) -> Patches:
    """Around some samples, at their uniforms. The last two have the largest uniforms."""
    columns = list(zip(map(floats, alone.kernel.samples), alone.varies, strict=True))
    count, random = len(columns[0][0]) if columns else 1, np.random.default_rng(0)
    largeness = sum(abs(x) / (abs(x).max() or 1) for x, varies in columns if not varies)
    patches = min(2 + count // SAMPLES_TO_A_PATCH, PATCHES)
    middles = np.append(random.integers(count, size=patches - 1), [np.argmax(largeness)] * 2)
    own, others = middles.repeat(SIZE), random.integers(count, size=len(middles) * SIZE)
    reach = np.repeat([PATCH / PICTURE] * patches + [1], SIZE)
    samples = [x[own] + reach * (x[others] - x[own]) if varies else x[own] for x, varies in columns]
    shader = replace(alone, kernel=alone.kernel._replace(samples=samples, shape=own.shape)).everywhere()
    return Patches(shader, np.stack([0 * own, own, 0 * own], axis=1), np.ones(len(own), bool))
