"""Limits for a case hold at every pixel, under roundings that the proof never saw."""

import json
import math
import time
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.bounds.cases import proof as cases, triangles
from precision.bounds.cases.any_rounding import AnyRounding, Snap
from precision.bounds.cases.set_up import PointErrors
from precision.bounds.intervals import ZERO

EXAMPLES = Path(__file__).parents[2] / "examples"
# It crosses the near plane and two sides.
CLIPPED = pr.case_from_arrays(
    [[-9.1, -1.3, -3.3, -0.7], [31.7, -1.9, 20.3, 23.1], [-2.3, 5.9, 6.1, 8.3]],
    {"u": [[3.1], [47.3], [-9.7]]},
    (48, 32),
)


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    """A shorter search is as sound."""
    monkeypatch.setattr(cases, "ROUNDINGS", cases.ROUNDINGS[::4])
    monkeypatch.setattr(triangles, "TOLERANCE", 0.5)
    monkeypatch.setenv("PRECISION_COMPILE", "never")


def worst_measured(case, number, scales=2, **options):
    random, truth = np.random.default_rng(5), pr.Truth(case)
    x, y = random.uniform(0, case.viewport, (1500, 2)).T
    errors = []
    for scale in [Fraction(int(k), 10007) for k in random.integers(5000, 20000, scales)]:
        drawing = pr.Drawing(case.scaled(scale), number, truth=truth, **options)
        for table in drawing.errors(), drawing.at(x, y):
            errors.append(table[table.status.isin(["ok", "double"])][["error", "slide_px"]].abs().max())
    return np.max(errors, axis=0)


def own_method(t, x, y):
    q = [weight / w for weight, w in zip(pr.screen_weights(t, x, y), t.w, strict=True)]
    return (q[0] * t.a[0] + q[1] * t.a[1] + q[2] * t.a[2]) / (q[0] + q[1] + q[2])


@pytest.mark.parametrize(
    ("number", "options"),
    [
        ("float32", {}),
        ("e8m13:rtz:fma", {"method": "difference"}),
        ("float64", {"method": "plane"}),
        ("float32", {"method": "homogeneous"}),
        ("float32", {"method": "affine"}),
        ("float32", {"method": own_method, "subpixel_bits": 4}),
        ("float32", {"storage": "float16", "varying": "float16"}),
        (None, {"profile": "llvmpipe"}),
    ],
)
def test_no_point_of_any_rounding_is_past_the_limits(number, options):
    proof = pr.bound(CLIPPED, number, time_limit=600, **options)
    error, slide = worst_measured(CLIPPED, number, **options)
    assert not proof.decisions and not proof.table.centres_only.any()
    assert error <= proof.error < 100 * error and slide <= proof.slide_px < 100 * slide


@pytest.mark.parametrize("method", ["barycentric", "plane"])
def test_the_limits_reach_the_centres_that_multisampling_extrapolates_to(method):
    wire = [[-0.9, 0.022, 0, 1], [9, 0.227, 0, 10], [-0.9, 0.0235, 0, 1]]
    case = pr.case_from_arrays(wire, {"u": [0, 1, 0.5]}, (64, 33), samples=4)
    proof, table = pr.bound(case, method=method, time_limit=600), pr.measure(case, method=method)
    assert abs(table.error).max() <= proof.error < math.inf
    assert table.slide_px.max() <= proof.slide_px < math.inf
    assert proof.table.found[0] > 0


@pytest.mark.parametrize("left_out", ["set-up", "snapping"])
def test_that_test_fails_when_a_term_is_left_out(left_out, monkeypatch):
    if left_out == "set-up":
        options = {"storage": "float16"}
        monkeypatch.setattr(PointErrors, "inherited", lambda *_: ZERO)
    else:
        options = {"subpixel_bits": 4}
        monkeypatch.setattr(Snap, "__call__", AnyRounding.__call__)
    assert pr.bound(CLIPPED, **options).slide_px < worst_measured(CLIPPED, "float32", 1, **options)[1]


def test_a_horizon_has_limits_at_pixel_centres():
    case = replace(pr.read_case(EXAMPLES / "horizon.toml"), viewport=(69, 40))
    proof, table = pr.bound(case, time_limit=600), pr.measure(case)
    assert (
        proof.table.centres_only.all()
        and table.slide_px.max() <= proof.slide_px < 16 * proof.table.found_slide_px[0]
    )
    assert not proof.decisions  # its directions lie on the far plane, but z and w round alike


def test_a_vertex_within_rounding_of_a_plane_is_named():
    corners = [[-0.5, -0.5, 0, 1], [1.1 - 1e-8, -0.5, 0, 1.1], [0, 0.5, 0, 1]]
    proof = pr.bound(pr.case_from_arrays(corners, {"u": [[0], [1], [2]]}, (8, 8)))
    assert [(d.plane, d.vertex) for d in proof.decisions] == [("right", "vertex 1")]


def test_a_full_screen_triangle_has_limits_off_the_sliver_that_clipping_leaves():
    case = pr.case_from_arrays([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]], {"u": [[0], [2], [0]]}, (8, 8))
    proof = pr.bound(case, time_limit=600)
    assert proof.error == math.inf and proof.table.error_off_slivers[0] < 1e-5
    assert [d.vertex for d in proof.decisions] == ["cut 2"]  # the given vertices lie on planes, but safely


def test_an_overflow_leaves_no_limit():
    case = replace(CLIPPED, positions=CLIPPED.positions * 10**4)
    assert pr.bound(case, "float16").error == math.inf


def test_the_command_says_what_it_did_not_reach(precision_command):
    code, out, _ = precision_command("bound", EXAMPLES / "mesh.toml", "--time-limit", 0)
    assert code == 0 and "NOTHING IS PROVEN of" in out
    _, out, _ = precision_command("bound", EXAMPLES / "triangle.toml", "--json", "--time-limit", 600)
    result = json.loads(out)
    assert not result["unreached"] and result["slide_px"] < 16 * result["triangles"][0]["found_slide_px"]
    code, _, err = precision_command("bound", EXAMPLES / "triangle.toml", "--method", "incremental")
    assert code == 2 and "incremental" in err


def test_time_can_run_out_within_a_triangle(monkeypatch):
    ticks = count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 100)  # a hundredth of a second for each step
    proof = pr.bound(CLIPPED, time_limit=1)
    assert proof.unreached == [0] and proof.error == math.inf and next(ticks) < 220
