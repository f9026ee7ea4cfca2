"""Sparing the pipeline the pixels that it cannot draw must change nothing but the wait."""

import numpy as np
import pytest

import precision as pr
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement
from precision.truth.spans import covered_rows


def slivers(count, seed):
    """Needles along lines through pixel centres, some reaching far off screen or behind the eye."""
    rng = np.random.default_rng(seed)
    ends = (rng.integers(0, 64, (2, count, 1, 2)) + 0.5) / 32 - 1
    along = rng.normal(size=(count, 3, 1)) * 10.0 ** rng.integers(0, 5, (count, 1, 1))
    astray = rng.normal(size=(count, 3, 2)) * 10.0 ** rng.integers(-10, 0, (count, 1, 1))
    xy = ends[0] + along * (ends[1] - ends[0]) + astray
    w = rng.uniform(-0.2, 2, (count, 3, 1)) * 10.0 ** rng.choice([0, 0, 0, -13, 12], (count, 1, 1))
    return np.concatenate([xy, rng.uniform(-1.5, 1.5, (count, 3, 1)), np.ones((count, 3, 1))], axis=2) * w


def measurement(positions, viewport, **options):
    case = pr.case_from_arrays(positions, {"u": positions[..., 0]}, viewport=viewport)
    return Measurement(case, Config.of(**options))


def wanted(measurement):
    tiles = map(measurement.scanner.fragments, measurement.scanner.frame(2**16))
    rows = np.concatenate([np.stack(tile[:-1], axis=1) for tile in tiles])
    return rows[(rows[:, 3] == 1) | (rows[:, 4] > 0)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"planes": ()},
        {"number": "float32:rup:ftz", "guard_band": 1000},
        {"number": "float32:rcp8", "method": "homogeneous"},
        {"number": "bfloat16"},
        {"method": "homogeneous"},
        {"subpixel_bits": 4, "window_y": "with_clip_y", "coverage": "bottom_left"},
    ],
    ids=str,
)
def test_no_drawn_pixel_is_left_out(options, monkeypatch):
    measured = measurement(slivers(300, 0), (64, 64), **options)
    within_reach = wanted(measured)
    monkeypatch.setattr("precision.measuring.coverage.WIDE", 64)  # so that whole boxes are tested
    everything = wanted(measured)
    assert (everything[:, 3] == 0).any()  # some are drawn by rounding alone
    assert np.array_equal(within_reach, everything)


@pytest.mark.parametrize("method", ["barycentric", "homogeneous"])
def test_a_needle_or_a_triangle_past_the_far_plane_does_not_cost_its_bounding_box(method):
    needle, far = (
        [[-1, -1, 0, 1], [1, 1, 0, 1], [0.99, 1, 0, 1]],
        [[-1, -1, 3, 1], [1, -1, 3, 1], [0, 1, 3, 1]],
    )
    scanner = measurement(np.array([needle, far]), (1920, 1080), method=method).scanner
    covered = np.concatenate([points.covered for points in scanner.frame(2**16)])
    assert covered.mean() > 0.9


def test_hidden_triangles_do_not_upset_the_size_of_a_batch():
    seen, hidden = [[-1, -1, 0, 1], [1, -1, 0, 1], [0, 1, 0, 1]], [[2, 2, 0, 1], [3, 2, 0, 1], [2, 3, 0, 1]]
    measured = measurement(np.array([seen, hidden] * 8), (1, 2**15))
    top, bottom = np.tile([[0, 2**15], [2**15, 0]], 8)
    assert [len(y) for _, y, _, _ in covered_rows(measured.truth, top, bottom)] == [2**16] * 4
