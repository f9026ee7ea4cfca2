import math
from fractions import Fraction

import numpy as np
import pytest
from stored import stored

import precision as pr
from precision.studies import subdivision

TABLES, FOUND = stored("subdivision")
DEPTHS = {
    "geometric": lambda n: np.geomspace(2, 20, n + 1),
    "world_equal": lambda n: np.linspace(2, 20, n + 1),
    "page_equal": lambda n: 1 / np.linspace(1 / 2, 1 / 20, n + 1),
    "root_equal": lambda n: np.linspace(math.sqrt(2), math.sqrt(20), n + 1) ** 2,
}


def test_every_row_has_the_closed_forms():
    for row in TABLES["cuts"].itertuples():
        z = DEPTHS[row.cut](row.pieces)
        root, tolerance = np.sqrt(z), 1e-2 if row.number == "float32" else 1e-5
        expected = (
            (np.diff(root) / (root[1:] + root[:-1])).max(),
            (np.diff(root) ** 2).max() / 18,
            512 * (np.diff(1 / root) ** 2).max() / (1 / 2 - 1 / 20),
            max(z[2:] / z[:-2], default=1),
        )
        assert (row.of_piece, row.of_range, row.worst_px, row.slope_jump) == pytest.approx(
            expected, rel=tolerance
        )


def test_spans_match_straight_lines_between_their_divides():
    s = (np.arange(512) + 0.5) / 512
    t = 2 * s / (20 * (1 - s) + 2 * s)
    for row in TABLES["spans"].itertuples():
        divides = [*range(0, 511, row.every_px), 511]
        assert row.divides == len(divides)
        assert row.of_range == pytest.approx(abs(np.interp(s, s[divides], t[divides]) - t).max(), rel=1e-3)


def test_a_divide_per_pixel_leaves_only_rounding():
    assert FOUND["control_float32"] < 1e-5
    assert FOUND["control_float64"] < 1e-14
    assert FOUND["control_mp128"] < 1e-36


@pytest.mark.parametrize(("far", "target"), [(4, 0.03), (50, 0.2), (3, 0.9)])
def test_the_search_finds_the_fewest_pieces(far, target):
    ratio = ((1 + target) / (1 - target)) ** 2
    found = subdivision.fewest("geometric", Fraction(1), Fraction(far), 512, target)
    assert found == math.ceil(math.log(far) / math.log(ratio))


def test_an_edge_of_one_depth_is_refused():
    with pytest.raises(pr.InputError, match="far_depth"):
        subdivision.study(far_depth=2)
