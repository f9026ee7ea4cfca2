"""The method that never splits, against the exact truth. test_browser.py has it against SwiftShader."""

import numpy as np
import pytest

import precision as pr
from precision.devices.families import sample_case


@pytest.mark.parametrize("api", ["gl", "d3d", "vulkan"])
def test_exact_arithmetic_gives_the_truth(api):
    case = sample_case(3, 1, (12, 10), api=api).take(range(15))  # up to those near w = 0
    table = pr.measure(case, "exact", "unsplit")
    assert len(table) > 400
    assert set(table.status) == {"ok"}
    assert not table.error.any()


def test_the_budget_blames_no_clipping_and_adds_up():
    case = sample_case(4, 1, (16, 16)).take(range(4, 12))
    table = pr.measure(case, profile="swiftshader", budget=True).query("status == 'ok'")
    assert not table.error_clipping.any()
    assert not table.error_method.any()
    assert table.error_snapping.abs().max() > 100 * table.error_arithmetic.abs().max() > 0
    assert np.allclose(table.filter(like="error_").sum(axis=1), table.error, rtol=1e-9, atol=1e-15)


def test_it_can_be_explained():
    case = sample_case(4, 1, (16, 16)).take([8])
    row = pr.measure(case, profile="swiftshader").query("status == 'ok' and attribute == 'smooth'").iloc[0]
    (found,) = pr.explain(case, (int(row.x), int(row.y)), attribute="smooth", profile="swiftshader")
    assert found.value == row.value
