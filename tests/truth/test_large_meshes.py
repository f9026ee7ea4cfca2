"""The enclosed set-up of a large mesh gives what the Python ints give, on the hardest triangles."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import precision as pr
from precision.graph import program
from precision.measuring import config
from precision.numbers.enclosures.rough import ROUGHS
from precision.pipeline import clip
from precision.scene.arrays import joined
from precision.truth import outlines, truth
from precision.truth.solve import Solve
from precision.truth.spans import covered_rows

SIZE, COUNT = (32, 16), 100


def from_window(points, w):
    """Clip positions that land on window points, exactly if w is a power of two."""
    x, y = points[..., 0] / 16 - 1, 1 - points[..., 1] / 8
    return np.stack([x * w, y * w, 0.3 * w - 0.1 * abs(x) * w / (1 + abs(x)), w], axis=-1)


def small(rng):
    return rng.random((COUNT, 1, 2)) * SIZE + rng.normal(0, 2, (COUNT, 3, 2))


def ordinary(rng):
    return from_window(small(rng), rng.uniform(1, 9, (COUNT, 3))), {}


def slivers(rng):
    """Through pixel centres, and down to the last bit in thickness."""
    centre = np.floor(rng.random((COUNT, 1, 2)) * SIZE) + 0.5
    along = rng.integers(-4, 5, (COUNT, 1, 2)) * np.array([[1], [-1], [0.3]])
    across = rng.normal(0, 1, (COUNT, 3, 2)) * 2.0 ** -rng.integers(0, 55, (COUNT, 1, 1))
    return from_window(centre + along + across, rng.uniform(1, 9, (COUNT, 3))), {}


def through_centres(rng):
    """Vertices on pixel centres, so that edges are shared, level, and pass through more centres."""
    return from_window(np.floor(small(rng)) + 0.5, 2.0 ** rng.integers(-3, 4, (COUNT, 3))), {}


def nearly_through_centres(rng):
    return from_window(np.floor(small(rng)) + 0.5, rng.uniform(1, 9, (COUNT, 3))), {}


def extreme_w(rng):
    w = 2.0 ** (
        rng.integers(-900, 900, (COUNT, 1))
        + rng.integers(-60, 60, (COUNT, 3)) * rng.integers(0, 2, (COUNT, 1))
    )
    return from_window(small(rng), w * rng.uniform(1, 2, (COUNT, 3))), {}


def through_the_eye(rng):
    """Cut by the depth limits, with w of either sign or zero, and directions."""
    return rng.integers(-4, 6, (40, 3, 4)) / 3, {"weights": rng.integers(0, 3, (40, 3))}


def far_from_origin(rng):
    points = rng.normal(0, 2, (COUNT, 1, 3)) + rng.normal(0, 0.5, (COUNT, 3, 3))
    model = [[0.6, 0, 0.8, 50000.1], [0, 1, 0, 0], [-0.8, 0, 0.6, 0], [0, 0, 0, 1]]
    camera = {"eye": [50000, "0.3", 6], "target": [50000, 0, 0], "near": 3, "far": 9}
    return points, {"camera": camera, "model": model, "cull": "back", "api": "vulkan"}


def fractions(rng):
    points = rng.integers(-9, 9, (COUNT, 1, 3)) + rng.integers(-3, 4, (COUNT, 3, 3))
    return points * Fraction(1, 3), {"camera": {"eye": [0, 0, 8], "target": [0, 0, 0]}}


def orthographic(rng):
    points = rng.normal(0, 0.5, (COUNT, 1, 3)) + rng.normal(0, 0.1, (COUNT, 3, 3))
    return points, {"camera": [[0.8, 0, 0.6, 0], [0, 1, 0, "0.1"], [-0.6, 0, 0.8, 0], [0, 0, 0, 1]]}


SCENES = [ordinary, slivers, through_centres, nearly_through_centres, extreme_w, through_the_eye]
SCENES += [far_from_origin, fractions, orthographic]


def case_of(scene):
    rng = np.random.default_rng(7)
    positions, options = scene(rng)
    u = rng.random((len(positions), 3))
    u[::5], u[1::25], u[2::25, 0] = u[::5, :1], 0, np.nan
    attributes = {"u": u, "far": 1000 + u / 1000, "screen": u, "face": u}
    qualifiers = {"screen": "noperspective", "face": "flat"}
    return pr.case_from_arrays(
        positions, attributes, SIZE, qualifiers=qualifiers, texture_size={"u": 8}, depth=True, **options
    )


@pytest.fixture
def as_large(monkeypatch):
    def switch():
        monkeypatch.setattr(outlines, "SMALL", 8)
        monkeypatch.setattr(outlines, "AT_ONCE", 64)
        monkeypatch.setattr(outlines, "EXACT_AT_ONCE", 16)
        monkeypatch.setattr(truth, "FEW", 8)
        monkeypatch.setattr(config, "BATCH", 64)
        monkeypatch.setattr(program, "MANY_GROUPS", 8)

    return switch


def spans(solved):
    rows = np.zeros(len(solved.case), int)
    ((_, _, first, stop),) = covered_rows(solved, rows, rows + SIZE[1])
    return np.where(first < stop, [first, stop], 0)


@pytest.mark.parametrize("scene", SCENES)
def test_a_large_mesh_has_the_table_and_the_verdict_of_the_ints(scene, as_large):
    case = case_of(scene)
    exact, table, summary = pr.Truth(case), pr.measure(case), pr.summary(case)
    as_large()
    enclosed, found = pr.Truth(case), pr.measure(case)
    assert exact.is_small and not enclosed.is_small and len(table) > 50
    assert (enclosed.orientation == exact.orientation).all()
    assert (spans(enclosed) == spans(exact)).all()

    sizes = ["error", "ulps", "slide_px"]
    pd.testing.assert_frame_equal(found.drop(columns=sizes), table.drop(columns=sizes), check_exact=True)
    # Each error is within twice the reference's tolerance of the true one, apart from its own rounding.
    slack = 2.0**-72 * abs(table.truth) + 2.0**-51 * abs(table.error)
    assert not (abs(found.error - table.error) > slack).any()
    same = (found.error == table.error) | (found.error.isna() & table.error.isna())
    assert same.mean() > 0.9
    np.testing.assert_allclose(found[sizes][same], table[sizes][same], rtol=1e-9)

    again = pr.summary(case)
    assert (again.shows, again.picture, again.empty) == (summary.shows, summary.picture, summary.empty)
    for a, b in zip(again.attributes, summary.attributes, strict=True):
        assert (a.statuses, a.faults, a.constant) == (b.statuses, b.faults, b.constant)


@pytest.mark.parametrize("scene", [slivers, nearly_through_centres, extreme_w])
def test_compiled_enclosures_decide_as_the_ints_do(scene, as_large, monkeypatch):
    case = case_of(scene)
    exact = spans(pr.Truth(case))
    as_large()
    monkeypatch.setenv("PRECISION_COMPILE", "always")
    assert (spans(pr.Truth(case)) == exact).all()


def test_ordinary_triangles_need_no_ints_even_on_the_moon(as_large, monkeypatch):
    rng = np.random.default_rng(1)
    points = rng.normal(0, 1, (COUNT, 1, 3)) + rng.normal(0, 0.7, (COUNT, 3, 3)) + [4e8, 0, 0]
    attributes = {"u": rng.random((COUNT, 3)), "zero": [0, 0, 0], "face": [1, 2, 3]}
    camera = {"eye": ["400000000.1", 1, 6], "target": [4e8, 0, 0]}
    case = pr.case_from_arrays(
        points, attributes, SIZE, camera=camera, depth=True, qualifiers={"face": "flat"}
    )
    solved, solve = [], Solve.__init__
    monkeypatch.setattr(Solve, "__init__", lambda self, part: solved.append(len(part)) or solve(self, part))
    as_large()
    assert 0 < pr.measure(case, "float64").visible.mean() < 1
    assert sum(solved) == 0


@pytest.mark.parametrize("scale", [1.0, 2.0**-520, 2.0**300])
def test_a_rough_number_encloses_the_true_one(scale):
    def formula(a, b, c, d):
        return (a * b - c * d) * (a - c) / (a * d - b * c + d * d)

    rng = np.random.default_rng(2)
    inputs = scale * (1 + rng.normal(0, 1, (4, 300)) * 2.0 ** -rng.integers(0, 50, 300))
    found = formula(*map(ROUGHS.of, inputs)).data
    true = formula(*np.frompyfunc(Fraction, 1, 1)(inputs))
    with np.errstate(all="ignore"):
        assert not ((found.low > true) | (found.high < true)).any()
    assert scale != 1 or found.has_sign.mean() > 0.4


@pytest.mark.parametrize("profile", [None, "llvmpipe"])
def test_a_large_mesh_is_clipped_as_a_small_one_is(profile, monkeypatch):
    case = joined([case_of(ordinary), case_of(extreme_w), case_of(through_the_eye)])
    table = pr.measure(case, profile=profile)
    monkeypatch.setattr(clip, "FEW", 0)
    monkeypatch.setattr(clip, "BATCH", 16)
    pd.testing.assert_frame_equal(pr.measure(case, profile=profile), table, check_exact=True)


def test_a_large_mesh_has_the_budget_of_a_small_one(as_large):
    case = joined([case_of(ordinary).take(slice(12)), case_of(through_the_eye).take(slice(6))])
    case = replace(case, samples=2, components=(replace(case.components[0], sampling="centroid"),))
    table = pr.measure(case, budget=True, subpixel_bits=4)
    as_large()
    pd.testing.assert_frame_equal(
        pr.measure(case, budget=True, subpixel_bits=4), table, rtol=1e-9, atol=1e-20
    )
