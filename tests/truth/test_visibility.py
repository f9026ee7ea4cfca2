"""Which triangle is seen, against a painter that works in rationals, one pixel at a time."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import precision as pr
from precision.scene.arrays import joined

SIZE = 12, 10
FULL = np.array([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]], object)


def determinant(p, q, r):
    return sum(p[i] * (q[j] * r[k] - q[k] * r[j]) for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)))


def depth(positions, x, y):
    """z/w at a pixel centre, by Cramer's rule."""
    rows = [[Fraction(v[0]), Fraction(v[1]), Fraction(v[3])] for v in positions]
    point = [Fraction(2 * x + 1, SIZE[0]) - 1, 1 - Fraction(2 * y + 1, SIZE[1]), 1]
    shares = [determinant(*rows[:i], point, *rows[i + 1 :]) / determinant(*rows) for i in range(3)]
    return sum(share * Fraction(v[2]) for share, v in zip(shares, positions, strict=True))


def layer(z, **state):
    positions = FULL.copy()
    positions[:, 2] = z
    return pr.case_from_arrays(positions, {"u": [0, 1, 2]}, SIZE, **state)


def seen(case, **options):
    table = pr.measure(case, **options)
    return sorted(set(table.triangle[table.visible]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("reverse", [False, True])
def test_the_nearest_is_seen_and_the_later_at_equal_depth(seed, reverse):
    random = np.random.default_rng(seed)
    w = random.integers(1, 4, (12, 3, 1))
    device = np.dstack([random.integers(-6, 7, (12, 3, 2)) / 4, random.integers(1, 4, (12, 3, 1)) / 4])
    device[::3, :, 2] = 0.5  # coplanar, while the others cross it and each other
    positions, blend = np.dstack([device * w, w]), random.random(12) < 0.25
    frame = {"viewport": SIZE, "api": "d3d", "reversed_depth": reverse}
    parts = zip(positions, blend.tolist(), strict=True)
    case = joined([pr.case_from_arrays(p, {"u": [0, 1, 2]}, blend=b, **frame) for p, b in parts])
    away = 1 if case.far_depth() in (1, None) else -1
    assert away == -1 or not reverse

    table = pr.measure(case, "exact")
    for (x, y), rows in table.groupby(["x", "y"]):
        order = {t: (away * depth(positions[t], int(x), int(y)), -t) for t in rows.triangle}
        front = min((order[t] for t in order if not blend[t]), default=(2, 0))
        assert rows.visible.tolist() == [order[t] <= front for t in rows.triangle]

    few = pr.measure(case, "exact", pixels=[(5, 4)])
    assert few.visible.tolist() == table.query("x == 5 and y == 4").visible.tolist()


def test_depths_closer_than_float64_are_told_apart():
    assert seen(joined([layer(Fraction(1, 3)), layer(Fraction(1, 3) + Fraction(1, 10**40))])) == [0]
    assert seen(joined([layer(Fraction(1, 3)), layer(Fraction(1, 3))])) == [1]


def test_a_capture_with_reversed_depth_is_recognised():
    def wall(w):  # an endless reversed projection has z = near
        return [[-w, -w, 0.1, w], [6 * w, -2 * w, 0.1, 2 * w], [-w, 3 * w, 0.1, w]]

    assert seen(pr.case_from_arrays([wall(2), wall(50)], {"u": [0, 1, 2]}, SIZE, api="d3d")) == [0]


def test_with_no_depth_test_the_last_is_seen():
    case = joined([layer(z, depth_buffer={"test": "off"}) for z in (0.1, 0.9)])
    assert seen(case) == [1]


@pytest.mark.parametrize("method", ["barycentric", "homogeneous"])
@pytest.mark.parametrize("profile", [None, "llvmpipe", "softpipe"])
@pytest.mark.parametrize(("api", "front"), [("gl", True), ("d3d", False), ("vulkan", False)])
def test_culling_follows_the_apis_front_face(api, front, profile, method):
    # FULL runs counterclockwise where y is up. Vulkan's y is down, and Direct3D's front is clockwise.
    for cull in "back", "front":
        case = joined([layer(0.9, api=api), layer(0.1, api=api, cull=cull)])
        table = pr.measure(case, method=method, profile=profile)
        kept = front == (cull == "back")
        assert set(table.triangle) == ({0, 1} if kept else {0})
        assert set(table.triangle[table.visible]) == {int(kept)}
        assert set(table.status) == {"ok"}


def test_points_between_pixel_centres_have_a_front_too():
    sloped = replace(layer(0), positions=np.array([[[-1, -1, -0.5, 1], [3, -1, 1.5, 1], [-1, 3, -0.5, 1]]]))
    truth = pr.Truth(joined([sloped, layer(0)]))  # they cross at x = 6
    front, layers = truth.visibility.at(np.array([5.9375, 6, 6.0625]), np.full(3, 2.25))
    assert (front.tolist(), layers.tolist()) == ([0, 1, 1], [2, 2, 2])
