"""The four ways in which a model matrix and a camera meet a vertex."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from devices.drivers import opened
from hypothesis import given, settings, strategies as st

import precision as pr
from precision.devices.table import DeviceMeasurement
from precision.measuring.budget import BUDGET_COLUMNS
from precision.measuring.config import Config, load_triangles
from precision.scene.arrays import joined
from precision.scene.edits import edited

ROAD = pr.read_case(Path(__file__).parents[2] / "examples" / "road.toml")
PIXELS = [(x, y) for x in range(11, 960, 79) for y in range(299, 540, 40)]
WAYS = "chain", "premultiplied", "premultiplied64", "camera-relative"


def times(matrix, v):
    """In NumPy's own arithmetic, one column after another."""
    return (
        matrix[:, 0] * v[..., :1]
        + matrix[:, 1] * v[..., 1:2]
        + matrix[:, 2] * v[..., 2:3]
        + matrix[:, 3] * v[..., 3:]
    )


def product(a, b):
    return times(a, b.T).T


def slide(case, **options):
    return pr.measure(case, pixels=PIXELS, **options).slide_px.max()


def test_each_way_has_the_bits_of_its_formula():
    exact = [np.array(m) for m in (ROAD.camera.projection, ROAD.camera.view, ROAD.objects[0].model)]
    p64, v64, m64 = (m.astype(float) for m in exact)
    p, v, m, vertex = (x.astype(float).astype(np.float32) for x in (*exact, ROAD.positions))
    v_relative, m_relative = v.copy(), m.copy()
    v_relative[:3, 3], m_relative[:3, 3] = 0, exact[2][:3, 3] - ROAD.camera.eye
    expected = {
        "chain": times(product(p, v), times(m, vertex)),
        "premultiplied": times(product(product(p, v), m), vertex),
        "premultiplied64": times(np.float32(product(product(p64, v64), m64)), vertex),
        "camera-relative": times(product(p, v_relative), times(m_relative, vertex)),
    }
    for way, clip in expected.items():
        assert np.array_equal(load_triangles(ROAD, Config.of(transform=way)).position.floats(), clip), way


def test_the_road_slides_until_the_large_numbers_cancel_before_rounding():
    slides = {way: slide(ROAD, transform=way) for way in WAYS}
    assert 0.14 < slides["chain"] < 0.17
    assert 0.05 < slides["premultiplied"] < 0.1
    assert max(slides["premultiplied64"], slides["camera-relative"]) < 0.001


def test_the_truth_is_that_of_the_exact_product():
    camera = ROAD.camera.matrix @ ROAD.objects[0].model
    plain = replace(ROAD, camera=pr.Camera.from_matrix(camera), objects=(), owner=None)
    mine, theirs = (pr.measure(case, "float64", pixels=PIXELS) for case in (ROAD, plain))
    assert len(mine) > 100
    assert mine.truth.tolist() == theirs.truth.tolist()


@settings(max_examples=10, deadline=None)
@given(st.lists(st.fractions(-2, 2, max_denominator=9), min_size=6, max_size=6), st.sampled_from(WAYS))
def test_without_rounding_every_way_draws_the_truth(numbers, way):
    a, b, c, x, y, z = numbers
    model = [[-1, a, b, x], [0, 2, c, y], [0, 0, Fraction(1, 3), z], [0, 0, 0, 1]]
    view = {"camera": {"eye": [1, 2, 9], "target": [0, 0, 0]}, "viewport": (12, 12)}
    corners = [[-9, -5, 0], [9, -4, 1], [0, 6, 2]]
    parts = [pr.case_from_arrays(corners, {"u": [0, 1, 5]}, model=m, **view) for m in (model, None)]
    table = pr.measure(joined(parts), "exact", transform=way)
    assert set(table.triangle) == {0, 1}
    assert table.error.abs().max() <= (1e-11 if way == "premultiplied64" else 0)


@pytest.mark.parametrize("way", WAYS)
def test_the_budget_and_explain_put_the_loss_on_the_input(way):
    table = pr.measure(ROAD, pixels=PIXELS, budget=True, transform=way).query("status == 'ok'")
    np.testing.assert_allclose(table[list(BUDGET_COLUMNS)].sum(axis=1), table.error, rtol=0, atol=1e-18)
    row = table.loc[table.error.abs().idxmax()]
    (explained,) = pr.explain(ROAD, (row.x, row.y), attribute=row.attribute, transform=way)
    assert (explained.value, explained.error) == (row.value, row.error)
    if way in WAYS[:2]:
        assert row.error_input == pytest.approx(row.error, rel=0.01)


def test_vertices_in_world_space_need_an_origin_of_their_own():
    baked = replace(ROAD, positions=ROAD.world_positions(), objects=(), owner=None)
    moved = edited(baked, [{"own_origins": True}])
    assert (moved.world_positions() == baked.positions).all()
    assert abs(moved.positions).max() < 8
    assert slide(baked, transform="camera-relative") > 0.02 > 20 * slide(moved, transform="camera-relative")


@pytest.mark.parametrize("way", WAYS)
def test_a_real_driver_draws_what_its_profile_predicts(way):
    small = replace(ROAD, viewport=(96, 54))
    with opened("llvmpipe") as device:
        measurement = DeviceMeasurement(small, device, way)
        drawn = measurement.table(measurement.tiles())
    predicted = pr.measure(small, profile="llvmpipe", transform=way)
    assert len(drawn) > 4000
    assert np.array_equal(drawn[["value", "error"]], predicted[["value", "error"]], equal_nan=True)
