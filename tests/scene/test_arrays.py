import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from precision.errors import InputError
from precision.scene.arrays import case_from_arrays
from precision.scene.camera import Camera

TRIANGLE = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]


def build(**changes):
    return case_from_arrays(
        **{"positions": TRIANGLE, "attributes": {"u": [0, 1, 2]}, "viewport": (8, 4)} | changes
    )


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ([0.1, "0.1", "1/3"], [Fraction(0.1), Fraction(1, 10), Fraction(1, 3)]),
        ([2**53 + 1, 0.5, "0x1.8p-3"], [2**53 + 1, 0.5, Fraction(3, 16)]),
        ([Decimal("0.3"), np.float32(0.1), "-inf"], [Fraction(3, 10), Fraction(13421773, 2**27), -math.inf]),
        (np.array([2**53 + 1, 0, -(2**63)]), [2**53 + 1, 0, -(2**63)]),
        (np.array(["0.1", "2", "1e400"]), [Fraction(1, 10), 2, 10**400]),
    ],
)
def test_numbers_keep_their_exact_value(given, meant):
    assert build(attributes={"u": given}).components[0].values.tolist() == [meant]


def test_indexed_and_listed_triangles_are_the_same_case():
    rng = np.random.default_rng(0)
    points, uv, faces = rng.random((5, 4), np.float32), rng.random((5, 2)), rng.integers(5, size=(3, 3))
    indexed = build(positions=points, attributes={"uv": uv}, faces=faces)
    listed = build(positions=points[faces], attributes={"uv": uv[faces]})
    for case in indexed, listed:
        assert case.positions.dtype == np.float64
        assert (case.positions == points[faces]).all()
        assert [c.name for c in case.components] == ["uv.x", "uv.y"]
        assert (case.components[1].values == uv[faces, 1]).all()


def test_three_numbers_serve_every_triangle():
    case = build(positions=[TRIANGLE] * 3, weights=[1, 0, 0])
    assert case.weights.tolist() == [[1, 0, 0]] * 3
    assert case.components[0].values.tolist() == [[0, 1, 2]] * 3


def test_a_case_does_not_share_memory_with_its_input():
    positions = np.array(TRIANGLE, dtype=float)
    assert not np.shares_memory(build(positions=positions).positions, positions)


def test_weights_default_to_one_in_clip_space_and_to_w_in_world_space():
    positions = [[0, 0, 0, 1], [1, 0, 0, 0], [0, 2, 0, 2]]
    assert build(positions=positions).weights.tolist() == [[1, 1, 1]]
    assert build(positions=positions, camera=np.eye(4)).weights.tolist() == [[1, 0, 2]]
    assert build(positions=np.eye(3), camera=np.eye(4)).positions[0, :, 3].tolist() == [1, 1, 1]


def test_settings_go_by_attribute_or_by_component():
    case = build(
        attributes={"uv": np.eye(3)[:, :2], "id": [1, 2, 3]},
        qualifiers={"uv": "noperspective", "uv.y": "Flat"},
        texture_size={"uv": [64, 32]},
    )
    settings = [(c.qualifier, c.texture_size) for c in case.components]
    assert settings == [("noperspective", 64), ("flat", 32), ("smooth", None)]


def test_take_keeps_rows_together():
    case = build(positions=np.arange(36).reshape(3, 3, 4), attributes={"u": np.arange(9).reshape(3, 3)})
    assert case.take([2, 0]).positions[:, 0, 0].tolist() == [24, 0]
    assert case.take(1).components[0].values.tolist() == [[3, 4, 5]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"positions": np.ones((3, 3))}, "needs a camera"),
        ({"positions": np.ones((4, 4))}, "but got 4 × 4"),
        ({"positions": np.full((3, 4), np.nan)}, "positions[0][0]: must be finite"),
        ({"positions": np.empty((0, 3, 4))}, "no triangles"),
        ({"positions": [[1, 2, 3, 4], [1], [2]]}, "differ in length"),
        ({"attributes": {"u": [0, None, 1]}}, "attribute 'u'[1]: expected a number"),
        ({"attributes": {"u": np.ones(3, complex)}}, "expected a number"),
        ({"attributes": {"u": np.ones((3, 5))}}, "vectors of up to 4"),
        ({"attributes": {"u": np.ones((3, 2)), "u.x": [1, 2, 3]}}, "given twice"),
        ({"attributes": [0, 1, 2]}, "attributes: expected a table of name = value"),
        ({"attributes": np.ones(3)}, "attributes: expected a table of name = value"),
        ({"attributes": {}}, "nothing to measure"),
        ({"attributes": {"depth": [0, 1, 2]}, "depth": True}, "already named 'depth'"),
        ({"faces": [[0, 1, 3]]}, "faces[0][2]: must be the index of a vertex, from 0 to 2"),
        ({"faces": [[0, 1, -1]]}, "faces[0][2]"),
        ({"faces": [[0, 1.5, 2]]}, "faces[0][1]"),
        ({"weights": [1, 1]}, "weights: expected 3 numbers"),
        ({"viewport": None}, "viewport: expected a width and a height"),
        ({"camera": Camera.look_at([0, 0, 1], [0, 0, 0], aspect=2), "api": "d3d"}, "built for depth_range"),
    ],
)
def test_bad_arrays_are_refused(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        build(**changes)
