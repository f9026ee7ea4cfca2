"""What must hold of the pipeline and the truth for any triangle."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from oracles import Mpfr32, same_bits, solve

import precision as pr
from precision.pipeline.settings import FRUSTUM
from precision.pipeline.split import triangulate, triangulations
from precision.truth.truth import Truth

CORRECT = ["barycentric", "difference", "plane", "incremental", "homogeneous", "spans1"]
VIEWPORT = 6, 4  # with small whole coordinates, edges and depth limits often pass through pixel centres
QUALIFIERS = {"smooth": "smooth", "linear": "noperspective", "id": "flat"}

apis = st.sampled_from(["gl", "d3d", "vulkan"])
sound_choices = st.fixed_dictionaries(
    {
        "planes": st.permutations(FRUSTUM),
        "guard_band": st.sampled_from([1, 1, Fraction(3, 2), 100]),
        "mix_from": st.sampled_from(["inside", "outside", "nearer", "first"]),
        "mix": st.sampled_from(["difference", "weighted"]),
        "split": st.sampled_from(["fan", "fan1", "fan4", "strip", "nth1", "nth3", "nth11"]),
        "anchor": st.sampled_from([0, 1, 2, "origin"]),
    }
)


@st.composite
def cases(draw, count=5):
    """A few triangles of both windings, some behind the eye, degenerate or with directions for vertices."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    positions = np.concatenate(
        [rng.integers(-6, 7, (count, 3, 3)), rng.integers(-2, 7, (count, 3, 1))], axis=2
    )
    positions[::2, :, 2] //= 3
    attributes = {name: rng.integers(-9, 10, (count, 3)) for name in QUALIFIERS}
    weights = rng.choice([0, 1, 1, 1, 2], (count, 3))
    return pr.case_from_arrays(
        positions, attributes, VIEWPORT, weights=weights, qualifiers=QUALIFIERS, api=draw(apis), depth=True
    )


def pixels_of(table):
    return list(zip(table.triangle, table.x, table.y, strict=True))


def expected_by_elimination(case):
    """The design's definition, with the top-left rule as a nudge to the right and a smaller one down."""
    nudge, rows = Fraction(1, 10**9), []
    for t, corners in enumerate(case.positions):
        z, w = ([Fraction(v[i]) for v in corners] for i in (2, 3))
        k = [Fraction(v) for v in case.weights[t]] if case.weights[t].any() else [1, 1, 1]
        lowest = 0 if case.depth_range == "zero-to-one" else -1
        for y, x in np.ndindex(VIEWPORT[::-1]):
            centre = x + Fraction(1, 2), y + Fraction(1, 2)
            b = solve(corners, centre[0] + nudge, centre[1] + nudge**2, VIEWPORT, case.y_axis)
            if b is None or min(b) < 0 or not lowest <= np.dot(b, z) <= 1:
                continue
            b = np.array(solve(corners, *centre, VIEWPORT, case.y_axis))
            smooth, linear, flat = ([Fraction(v) for v in c.values[t]] for c in case.components[:3])
            truths = [
                b.dot(smooth) / b.dot(k) if b.dot(k) else np.nan,
                (b * w).dot(linear),
                flat[0 if case.provoking == "first" else 2],
                (b.dot(z) - lowest) / (1 - lowest),
            ]
            rows += [((t, x, y), float(truth)) for truth in truths]
    return rows


@settings(max_examples=40)
@given(cases())
def test_the_truth_is_the_designs_solve(case):
    table = pr.measure(case, "float64")
    table, expected = table[table.status != "extra"], expected_by_elimination(case)
    covered = Truth(case).covers(
        table.triangle.to_numpy(), table.x.to_numpy() + 0.5, table.y.to_numpy() + 0.5
    )
    assert pixels_of(table[covered]) == [pixel for pixel, _ in expected]
    assert same_bits(table.truth[covered] + 0.0, [truth for _, truth in expected])


@pytest.mark.parametrize("method", CORRECT)
@settings(max_examples=25)
@given(cases(), sound_choices)
def test_in_exact_arithmetic_every_correct_method_is_the_truth(method, case, choices):
    table = pr.measure(case, "exact", method, **choices)
    on_the_horizon = table.truth.isna()
    assert (table.status[~on_the_horizon] == "ok").all()
    assert (table.error[~on_the_horizon] == 0).all()
    assert (table.status[on_the_horizon] == "nonfinite").all()


@settings(max_examples=20)
@given(cases(), st.fractions(Fraction(1, 1000), 1000), st.integers(-20, 20))
def test_scaling_a_triangles_clip_coordinates_changes_nothing(case, factor, exponent):
    exact = np.vectorize(Fraction, otypes=[object])(case.positions)
    assert pr.measure(replace(case, positions=exact * factor), "exact").equals(pr.measure(case, "exact"))
    assert pr.measure(replace(case, positions=case.positions * 2.0**exponent)).equals(pr.measure(case))


@pytest.mark.parametrize(
    ("number", "options"),
    [("exact", {}), ("exact", {"method": "homogeneous"}), ("float32", {"subpixel_bits": 4})],
)
@settings(max_examples=30)
@given(
    st.integers(0, 11),
    st.integers(0, 7),
    st.booleans(),
    st.lists(st.integers(1, 5), min_size=5, max_size=5),
    apis,
)
def test_triangles_that_share_edges_cover_each_pixel_once(number, options, x, y, flip, w, api):
    # Four triangles fill the frame, and meet at a pixel's centre, edge or corner.
    points = [(-1, -1), (1, -1), (1, 1), (-1, 1), (Fraction(x, 6) - 1, Fraction(y, 4) - 1)]
    positions = [[px * pw, py * pw, 0, pw] for (px, py), pw in zip(points, w, strict=True)]
    faces = [[4, 0, 1], [1, 2, 4], [3, 2, 4] if flip else [2, 3, 4], [3, 0, 4]]
    case = pr.case_from_arrays(positions, {"u": [0, 1, 2, 3, 4]}, VIEWPORT, faces=faces, api=api)
    table = pr.measure(case, number, **options)
    everything = sorted(np.ndindex(VIEWPORT))
    for left_out in "missed", "extra":  # first as drawn, then as truly covered
        rows = table[table.status != left_out]
        assert sorted(zip(rows.x, rows.y, strict=True)) == everything


def random_case(seed, count=6, viewport=(12, 9)):
    rng = np.random.default_rng(seed)
    w = rng.uniform(-1, 5, (count, 3, 1))
    positions = np.concatenate(
        [rng.uniform(-4, 4, (count, 3, 2)), w * rng.uniform(-1.2, 1.2, w.shape), w], axis=2
    )
    attributes = {name: rng.uniform(-50, 50, (count, 3)) for name in QUALIFIERS}
    return pr.case_from_arrays(positions, attributes, viewport, qualifiers=QUALIFIERS, depth=True)


@pytest.mark.parametrize("method", [*CORRECT[:5], "spans4", "affine"])
def test_float32_equals_the_same_lines_run_on_mpfr_a_type_the_pipeline_has_never_seen(method):
    for seed, options in enumerate([{}, {"subpixel_bits": None if method == "homogeneous" else 8}]):
        case = random_case(seed)
        ours, theirs = (pr.measure(case, number, method, **options) for number in ("float32", Mpfr32()))
        assert len(ours) > 200
        assert pixels_of(ours) == pixels_of(theirs)
        assert same_bits(ours.value + 0.0, theirs.value)
        assert same_bits(ours.truth, theirs.truth)
        assert np.allclose(ours.ulps, theirs.ulps, rtol=2**-50, atol=1e-6, equal_nan=True)


@pytest.mark.parametrize(
    ("number", "method"),
    [("float32", "barycentric"), ("float32:fma", "spans8"), ("e7m16", "plane"), ("float64", "homogeneous")],
)
def test_compiled_tables_equal_uncompiled_ones(number, method, monkeypatch):
    tables = []
    for policy in "never", "always":
        monkeypatch.setenv("PRECISION_COMPILE", policy)
        tables.append(pr.measure(random_case(3, 20, (64, 48)), number, method))
    assert tables[0].equals(tables[1])


@pytest.mark.parametrize("method", ["barycentric", "incremental", "spans4"])
def test_a_triangle_or_pixel_alone_gives_what_it_gives_in_company(method):
    case = random_case(5, 8, (40, 30))
    whole = pr.measure(case, method=method).drop(columns="triangle")
    parts = [pr.measure(case.take(i), method=method).drop(columns="triangle") for i in range(len(case))]
    assert same_bits(whole.value, np.concatenate([part.value for part in parts]))
    chosen = pr.measure(case, method=method, pixels=[(25, 14), (7, 20)]).drop(columns="triangle")
    assert len(chosen)
    assert chosen.equals(whole.query("(x == 25 and y == 14) or (x == 7 and y == 20)").reset_index(drop=True))


def test_splits_list_every_triangulation():
    assert [len(set(triangulations(size))) for size in range(3, 9)] == [1, 2, 5, 14, 42, 132]  # Catalan
    for split in "fan", "fan3", "strip":
        pieces = {tuple(sorted(piece)) for piece in triangulate(7, split)}
        assert pieces in [set(each) for each in triangulations(7)]
