"""Each stage against a closed form, or a case small enough to do by hand."""

import json
from fractions import Fraction

import numpy as np
import pytest

import precision as pr

FULL_SCREEN = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
RECEDING = [[-2, -2, 0, 2], [20, -20, 0, 20], [-2, 2, 0, 2]]  # w goes from 2 to 20 along each row


def case(positions, u, viewport=(16, 16), **options):
    return pr.case_from_arrays(positions, {"u": u}, viewport, **options)


def true_u(x, width):
    s = Fraction(x) / width
    return 2 * s / (20 * (1 - s) + 2 * s)


def test_affine_is_linear_on_screen():
    table = pr.measure(case(RECEDING, [0, 1, 0]), "exact", "affine")
    assert (table.value == (table.x + 0.5) / 16).all()
    assert table.truth.tolist() == [float(true_u(x + 0.5, 16)) for x in table.x]


def test_spans_divide_every_n_pixels_and_at_the_rows_end():
    row = pr.measure(case(RECEDING, [0, 1, 0], (64, 64)), "exact", "spans16").query("y == 40")
    assert row.x.tolist() == list(range(40))
    assert row.x[row.error == 0].tolist() == [0, 16, 32, 39]
    assert row.value.iloc[20] == float((3 * true_u(16.5, 64) + true_u(32.5, 64)) / 4)


def test_incremental_adds_one_step_a_pixel():
    row = pr.measure(case(FULL_SCREEN, [0, "0.7", 0], (512, 1)), method="incremental", planes=())
    step = np.float32("0.7") / np.float32(1024)
    assert row.value.tolist() == np.add.accumulate(np.float32([step / 2] + [step] * 511)).tolist()


@pytest.mark.parametrize("qualifier", ["smooth", "noperspective"])
def test_difference_keeps_a_constant_through_the_clipper(qualifier):
    clipped = case(
        [[-3, -1, 0, 1], [9, -3, 0, 3], [0, 17, -9, 7]], [18] * 3, (64, 64), qualifiers={"u": qualifier}
    )
    assert (pr.measure(clipped, method="difference").value == 18).all()
    assert (pr.measure(clipped, method="plane").value.round(3) == 18).all()


@pytest.mark.parametrize(("api", "value"), [("gl", 9), ("d3d", 7)])
def test_flat_is_the_provoking_vertex_even_when_that_is_clipped_away(api, value):
    table = pr.measure(
        case([[-3, -3, 0, 1], [5, -1, 0, 1], [-1, 5, 0, 1]], [7, 8, 9], api=api, qualifiers={"u": "flat"})
    )
    assert set(table.value) == set(table.truth) == {value}


def test_y_down_mirrors_the_picture():
    up, down = (pr.measure(case(FULL_SCREEN, [0, 0, 32], y_axis=axis)) for axis in ("up", "down"))
    assert (up.truth == 15.5 - up.y).all()
    assert (down.truth == down.y + 0.5).all()


def test_the_top_left_rule_on_a_square_through_pixel_centres():
    corners = [[Fraction(x, 8) - 1, 1 - Fraction(y, 8), 0, 1] for x, y in ((3, 3), (9, 3), (9, 9), (3, 9))]
    table = pr.measure(case(corners, [0] * 4, (8, 8), faces=[[0, 1, 2], [0, 2, 3]]))
    assert sorted(zip(table.x, table.y, strict=True)) == [(x, y) for x in (1, 2, 3) for y in (1, 2, 3)]
    assert set(table.status) == {"ok"}


def test_a_triangle_on_the_far_plane_is_drawn():
    for method in "barycentric", "homogeneous":
        table = pr.measure(case([[x, y, 1, 1] for x, y, _, _ in FULL_SCREEN], [0, 1, 2]), method=method)
        assert table.status.value_counts()["ok"] == 256


@pytest.mark.parametrize("reach", [1, 2**30])
def test_snapping_moves_an_edge_across_pixel_centres(reach):
    # The left edge is at x = 4.53, which four bits snap onto the centres at 4.5.
    # The far reach needs integers wider than float64.
    x = Fraction(453, 800) - 1
    triangle = case([[x, -3, 0, 1], [x, 3, 0, 1], [9 * reach, 0, 0, 1]], [0, 0, 1])
    table = pr.measure(triangle, subpixel_bits=4, planes=())
    assert table.query("status == 'extra'").x.tolist() == [4] * 16
    assert (table.query("x == 4").value == 0).all()
    assert (
        pr.measure(triangle, subpixel_bits=4, planes=(), setup_from="unsnapped").query("x == 4").value < 0
    ).all()
    assert set(pr.measure(triangle, subpixel_bits=8, planes=()).status) == {"ok"}


def test_the_inside_test_is_decided_in_the_type():
    just_behind = case([[x, y, "-1.00000001", 1] for x, y, _, _ in FULL_SCREEN], [0, 1, 2])
    assert set(pr.measure(just_behind, "float32").status) == {"extra"}
    assert len(pr.measure(just_behind, "float64")) == 0


@pytest.mark.parametrize(
    ("number", "positions"),
    [
        ("q16.16", FULL_SCREEN),  # the edge functions overflow
        ("float16", FULL_SCREEN),
        ("float32", np.array(FULL_SCREEN, object) * 10**39),  # the vertices do
    ],
)
def test_an_overflow_is_nonfinite_and_no_pixel_is_dropped(number, positions):
    table = pr.measure(case(positions, [0, 1, 2], (512, 512)), number, pixels=[(10, 300), (400, 500)])
    assert table.status.tolist() == ["nonfinite"] * 2
    assert table.truth.notna().all()


def test_a_nan_attribute_spoils_only_itself():
    table = pr.measure(pr.case_from_arrays(FULL_SCREEN, {"bad": [np.nan, 1, 2], "good": [0, 1, 2]}, (8, 8)))
    assert set(table.query("attribute == 'bad'").status) == {"nonfinite"}
    assert set(table.query("attribute == 'good'").status) == {"ok"}


def test_the_vertex_transform_runs_in_the_type():
    def floor_at(x):
        camera = {"eye": [x, 2, 0], "target": [x + 1, 0, -5]}
        return case([[x - 9, 0, -2], [x + 9, 0, -2], [x, 0, -30]], [0, 1, 2], camera=camera)

    near, far = (pr.measure(floor_at(x)) for x in (0, 100_000))
    assert near.truth.equals(far.truth)
    matrix, world = np.float32(floor_at(100_000).camera.matrix), np.float32(floor_at(100_000).positions[0])
    by_hand = sum(matrix[:, i] * world[:, i, None] for i in range(4))
    assert far.value.equals(pr.measure(case(by_hand, [0, 1, 2])).value)
    assert far.slide_px.median() > near.slide_px.max()
    assert (pr.measure(floor_at(100_000), "exact").error == 0).all()


def test_a_users_method_is_judged_like_ours():
    def first_vertex(t, x, y):
        return t.a[0]

    table = pr.measure(case(RECEDING, [5, 6, 5]), method=first_vertex)
    assert set(table.method) == {"first_vertex"}
    assert np.allclose(table.error, [-float(true_u(x + 0.5, 16)) for x in table.x], rtol=1e-15)


def test_slide_is_the_error_over_the_gradient():
    table = pr.measure(case(RECEDING, [0, 1, 0]), "exact", "affine")
    s = (table.x + 0.5) / 16
    assert np.allclose(table.slide_px, table.error.abs() / (40 / (20 - 18 * s) ** 2 / 16), rtol=1e-12)
    assert pr.measure(case(RECEDING, [3, 3, 3])).slide_px.isna().all()


def test_slide_is_right_a_hair_below_the_horizon():
    ground = case([[0, -1, 0, 1], [-1, 0, 0, 1], [1, 0, 0, 1]], [0, 1, 1], (2, 2), weights=[1, 0, 0])
    below = Fraction(1, 10**14)  # u = 1/below − 1 there
    (row,) = pr.measure_points(ground, 1, 1 + below, number="exact", method="affine").itertuples()
    assert row.truth == 10**14 - 1
    assert row.slide_px == pytest.approx(abs(row.error) / 1e28, rel=1e-12)


def test_settings_may_be_numpy_scalars():
    case = pr.case_from_arrays([[[-1, -1, 0, 1], [3, -2, 0, 2], [0, 3, 0, 3]]], {"u": [[0, 1, 2]]}, (7, 5))
    given = {"subpixel_bits": 32, "anchor": 1, "carry_weight": True}
    table = pr.measure(case, "exact", "plane", **{name: np.array(x)[()] for name, x in given.items()})
    assert table.equals(pr.measure(case, "exact", "plane", **given))
    assert json.loads(json.dumps(table.attrs)).items() >= given.items()


@pytest.mark.parametrize("method", [lambda t, x, y: (x, y), lambda t, x, y: x > y])
def test_a_method_returns_one_number(method):
    with pytest.raises(pr.InputError, match="one number per pixel"):
        pr.measure(case(FULL_SCREEN, [0, 1, 2]), method=method)
