"""The budget: each cause alone, all together, and against runs in exact arithmetic."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.graph.reference.rationals import SlowPass
from precision.measuring.budget import BUDGET_COLUMNS, CAUSES, budgeting
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement

SYMPTOMS = Path(__file__).parents[2] / "examples" / "symptoms"
CORNER = [[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 1, 0, 1]]  # on a 16 × 16 frame, float32 makes no rounding
ORDINARY = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
CLIPPED = [["-3.1", "-0.9", "0.2", "1.3"], ["2.7", "-1.3", "-2.9", "0.7"], ["0.3", "9.1", "4.1", "5.3"]]
METHODS = ["barycentric", "difference", "plane", "incremental", "homogeneous", "spans4", "affine"]


def triangle(positions, u, size=(16, 16), **options):
    return pr.case_from_arrays([positions], {"u": [u]}, size, **options)


def budget(case, pixels=None, **options):
    measurement = Measurement(case, Config.of(**options))
    return measurement.table(measurement.map_tiles(budgeting(measurement), pixels))


def present(table):
    return [cause for cause in CAUSES if (table[f"error_{cause}"].dropna() != 0).any()]


def assert_adds_up(table):
    table = table[np.isfinite(table.error)]
    parts = table[list(BUDGET_COLUMNS)].to_numpy()
    # Each column is rounded to float64, and each reference is good to 2⁻⁷⁴ of the value.
    allowed = 2.0**-50 * abs(parts).sum(axis=1) + 2.0**-70 * abs(table.truth) * (table.number != "exact")
    assert len(table)
    assert (abs(parts.sum(axis=1) - table.error) <= allowed).all()


ONE_CAUSE = [
    ("input", triangle(CORNER, ["1.001", 1, 1]), {"storage": "float16"}),
    ("input", triangle(CLIPPED, ["0.1", "0.7", "0.3"]), {"number": "exact", "storage": "float16"}),
    (
        "clipping",
        triangle(CLIPPED, [0, 1, 5], qualifiers={"u": "noperspective"}),
        {"number": "exact", "noperspective_mix": "clip"},
    ),
    ("snapping", triangle([[-1 + 2**-7, -1, 0, 1], *CORNER[1:]], [0, 1, 5]), {"subpixel_bits": 2}),
    ("snapping", triangle(CLIPPED, [0, 1, 5]), {"number": "exact", "subpixel_bits": 4}),
    ("method", triangle([[-2, -2, 0, 2], *CORNER[1:]], [0, 1, 5]), {"method": "affine"}),
    ("method", triangle(CLIPPED, [0, 1, 5]), {"number": "exact", "method": "spans4"}),
    ("arithmetic", triangle(ORDINARY, [0, 1, 5]), {}),
    ("arithmetic", triangle(ORDINARY, [0, 1, 5]), {"number": "float64", "method": "homogeneous"}),
    ("arithmetic", triangle(ORDINARY, [0, 1, 5]), {"number": "mp200", "method": "incremental"}),
    ("output", triangle(CORNER, [1000, 1001, 1005]), {"varying": "float16"}),
]


@pytest.mark.parametrize(("cause", "case", "options"), ONE_CAUSE)
def test_one_cause_takes_the_whole_error_and_the_rest_are_exactly_zero(cause, case, options):
    table = budget(case, **options)
    assert present(table) == [cause]
    assert_adds_up(table)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("qualifier", ["smooth", "noperspective", "flat"])
def test_columns_add_up_with_every_cause_on(method, qualifier):
    case = triangle(CLIPPED, ["0.1", "7.7", "3.3"], (24, 16), qualifiers={"u": qualifier}, depth=True)
    bits = None if method == "homogeneous" else 6
    table = budget(case, method=method, subpixel_bits=bits, storage="e8m16", varying="float16")
    assert_adds_up(table)
    assert method in ("affine", "spans4") or "method" not in present(table)


def test_each_column_is_the_step_between_two_runs_in_exact_arithmetic():
    case = triangle([["-0.9", "-0.8", 0, 1], ["2.3", "-2.1", 0, 3], ["0.1", "6.1", 0, 7]], ["0.1", 2, "0.7"])
    options = {"storage": "float16", "subpixel_bits": 4, "method": "spans4"}
    table = budget(case, **options).set_index(["x", "y"])
    before, switched = 0, {}
    for column, option in zip(["error_input", "error_snapping", "error_method"], options, strict=True):
        switched[option] = options[option]
        error = pr.measure(case, "exact", **switched).set_index(["x", "y"]).error
        gap = (table[column] - (error - before)).dropna()
        assert len(gap) > 50
        assert abs(gap).max() < 1e-15
        before = error


def test_the_huge_floor_shakes_from_the_clipper():
    table = budget(pr.read_case(SYMPTOMS / "huge_floor_shakes.toml"), [(x, 719) for x in range(1280)])
    assert present(table) == ["clipping", "arithmetic"]
    assert table.error_clipping.abs().max() > 1000 * table.error_arithmetic.abs().max()


def test_the_vertex_transform_counts_as_input():
    camera = pr.Camera.look_at(["50001.3", 1, 5], [50000, 0, 0], aspect=1)
    corners = [[49999, 0, 0, 1], [50001, 0, 0, 1], [50000, 1, 0, 1]]
    table = budget(triangle(corners, [0, 1, 5], (64, 64), camera=camera))
    assert table.error_input.abs().max() > 100 * table.error_arithmetic.abs().max()
    assert_adds_up(table)


def test_a_vertex_tipped_to_the_other_grid_point_is_still_snapping():
    x = Fraction(2 * 100 + 1, 2 * 256) / 8 - 1  # halfway between two grid points
    w = Fraction(float(np.float32(1.7)))
    case = triangle([[float(np.float32(x * w)), -w, 0, w], *CORNER[1:]], [0, 1, 5])
    rounded, exact = (Measurement(case, Config.of(number=n, subpixel_bits=8)) for n in ("float32", "exact"))
    assert rounded.raster.x.floats()[0, 0] != exact.raster.x.floats()[0, 0]
    table = budget(case, subpixel_bits=8)
    assert table.error_snapping.abs().max() > 100 * table.error_arithmetic.abs().max()


def test_a_function_of_your_own_is_split_into_method_and_arithmetic():
    def root(corners, x, y):
        return pr.sqrt(x)

    table = budget(triangle(CORNER, [0, 0, 0]), method=root)
    np.testing.assert_allclose(table.error_method, np.sqrt(table.x + 0.5), rtol=1e-15)
    assert 0 < table.error_arithmetic.abs().max() <= 2.0**-23


@pytest.mark.parametrize(
    ("cause", "options"),
    [("input", {"storage": "float16"}), ("output", {"varying": "float16"}), ("arithmetic", {})],
)
def test_an_overflow_goes_to_the_cause_that_made_it(cause, options):
    positions = [[-1e-3, -1e-3, 0, 1e-3], *CORNER[1:]] if cause == "arithmetic" else CORNER
    table = budget(triangle(positions, [2.0**127] * 3), **options)
    assert (table.status == "nonfinite").all()
    assert [c for c in CAUSES if not np.isfinite(table[f"error_{c}"]).all()] == [cause]


def test_a_pixel_that_is_not_drawn_has_no_budget():
    table = budget(triangle(CLIPPED, [0, 1, 5], (32, 32)), subpixel_bits=0)
    missed = table.status == "missed"
    assert missed.any()
    assert table.loc[missed, list(BUDGET_COLUMNS)].isna().all(axis=None)
    assert table.loc[~missed, list(BUDGET_COLUMNS)].notna().all(axis=None)


def test_a_case_that_draws_nothing_still_has_the_columns():
    table = budget(triangle([[0, 0, 0, -1], [1, 0, 0, -1], [0, 1, 0, -1]], [0, 1, 5]))
    assert table.empty
    assert set(BUDGET_COLUMNS) <= set(table.columns)


def test_spans_that_start_exactly_on_an_edge_match_exact_arithmetic():
    case = triangle([[-3, -3, 0, 3], [1, -1, 0, 1], [2, 2, 0, 2]], [0, 1, 5], (30, 30))
    table, exact = budget(case, method="spans4"), pr.measure(case, "exact", "spans4")
    assert len(table) == len(exact)
    np.testing.assert_allclose(table.error_method, exact.error, rtol=1e-14)


@pytest.mark.parametrize("profile", ["llvmpipe", "softpipe", "d3d11"])
@pytest.mark.parametrize("qualifier", ["smooth", "noperspective", "flat"])
def test_a_profile_adds_no_error_of_method(profile, qualifier):
    table = budget(triangle(CLIPPED, ["0.1", "7.7", "3.3"], qualifiers={"u": qualifier}), profile=profile)
    assert "method" not in present(table)
    assert table.error_arithmetic.abs().max() < 1e-4
    assert_adds_up(table)


@pytest.mark.parametrize("method", ["barycentric", "spans4"])
def test_a_frame_needs_no_rationals_for_each_pixel(method, monkeypatch):
    asked, run = [], SlowPass.run

    def counted(self, *limits, **named):
        asked.append(self.samples.size)
        return run(self, *limits, **named)

    monkeypatch.setattr(SlowPass, "run", counted)
    through_centres = [[-3, -3, 0, 3], [1, -1, 0, 1], [2, 2, 0, 2]]
    values = {"u": [[1, 2, 5], [1, np.nan, 5], [1, 1e30, 5]]}
    table = budget(
        pr.case_from_arrays([through_centres] * 3, values, (90, 90)), method=method, storage="float16"
    )
    assert sum(asked) < len(table) / 20
