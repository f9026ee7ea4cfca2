"""Explanations: the recorded run is the measured one, its shares add up, and its names mean something."""

import json
import linecache
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import precision as pr
from precision.analysis.explaining.explain import explain
from precision.pipeline.settings import CHOICES
from precision.report.terminal.explanation import explained_blocks, title

SYMPTOMS = Path(__file__).parents[2] / "examples" / "symptoms"
CORNER = [[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 1, 0, 1]]
ORDINARY = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
CLIPPED = [["-3.1", "-0.9", "0.2", "1.3"], ["2.7", "-1.3", "-2.9", "0.7"], ["0.3", "9.1", "4.1", "5.3"]]
METHODS = ["barycentric", "difference", "plane", "incremental", "homogeneous", "spans4", "affine"]
PIXEL = 9, 7


def explained_lines(found):
    return [line for block in explained_blocks(found, lambda e: title(e, (64, 64)), False) for line in block]


def triangle(positions, u=("0.1", "7.7", "3.3"), **options):
    return pr.case_from_arrays([positions], {"u": [u]}, (24, 16), **options)


def text(found):
    return " ".join(" ".join(explained_lines(found)).split())


def assert_accounts_for(e, second_order):
    """The recorded run gave the measured value, and each cause's shares come to its column of the budget."""
    assert max(e.operations, key=lambda o: o.id).value == e.value
    size = math.fsum(abs(o.share) for o in e.operations)
    assert e.method + e.shares + e.remainder == pytest.approx(e.error, abs=1e-14 * (size + abs(e.method)))
    for cause, account in e.causes.items():
        shares = math.fsum(o.share for o in e.operations if o.cause == cause)
        assert shares == pytest.approx(account.shares, abs=1e-14 * size)
        assert abs(account.remainder) <= second_order * size, cause


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("number", ["float32", "e7m20:rtz:fma", "q24.24", "mp100"])
def test_shares_add_up_to_the_budget(method, number):
    # With a method that is itself wrong, a vertex's rounding also changes the method's error.
    qualifiers = {"u": "noperspective"} if method in ("affine", "spans4") else None
    case = triangle(CLIPPED, qualifiers=qualifiers, depth=True)
    found = explain(case, PIXEL, number=number, method=method)
    table = pr.measure(case, number, method, pixels=[PIXEL])
    assert [(e.attribute, e.error) for e in found] == list(zip(table.attribute, table.error, strict=True))
    for e in found:
        assert_accounts_for(e, second_order=1e-4)
        shares = [abs(o.share) for o in e.operations]
        assert shares == sorted(shares, reverse=True)


RIGHT_CHOICES = {name: st.sampled_from(choices) for name, choices in CHOICES.items()} | {
    "carry_weight": st.just(True),
    "noperspective_mix": st.just("screen"),
    "flat_from": st.just("triangle"),
}


@settings(max_examples=30)
@given(
    options=st.fixed_dictionaries(RIGHT_CHOICES),
    method=st.sampled_from(METHODS[:4]),
    bits=st.sampled_from([None, 14, 22]),
    qualifier=st.sampled_from(["smooth", "noperspective", "flat"]),
)
def test_it_holds_under_any_settings(options, method, bits, qualifier):
    case = triangle(
        CLIPPED, qualifiers={"u": qualifier}, weights=[[1, 0, 1]] if qualifier == "smooth" else None
    )
    types = {"number": "float32:fma", "storage": "e8m20", "attribute_storage": "e8m18", "varying": "e8m21"}
    (e,) = explain(case, PIXEL, method=method, subpixel_bits=bits, **types, **options)
    assert e.method == 0
    assert_accounts_for(e, second_order=1e-4)


@pytest.mark.parametrize("profile", ["llvmpipe", "softpipe", "d3d11"])
def test_profiles_from_the_camera_on(profile):
    case = pr.read_case(SYMPTOMS.parent / "mesh.toml")
    for e in explain(case, (320, 200), profile=profile, varying="float16"):
        assert_accounts_for(e, second_order=1e-3)
        assert "row 0, column 3 of the camera's matrix: stored" in [o.name for o in e.operations]


def test_a_share_is_the_rounding_times_the_derivative():
    def ninth(corners, x, y):
        third = x / 3
        square = third * third
        return square

    (e,) = explain(triangle(CORNER, [0, 0, 0]), (2, 12), method=ninth)
    third, square = sorted(e.operations, key=lambda o: o.id)
    rounded = Fraction(float(np.float32(2.5) / np.float32(3)))
    assert third.rounding == float(rounded - Fraction(5, 6))
    assert third.share == float(2 * rounded * (rounded - Fraction(5, 6)))
    assert square.share == float(Fraction(e.value) - rounded**2)
    assert e.remainder == pytest.approx(-(third.rounding**2), rel=1e-6)
    assert (third.name, third.expression, third.file, third.code) == (
        "third",
        "x / 3",
        __file__,
        "third = x / 3",
    )
    assert square.operands == [third.id, third.id]
    assert linecache.getline(__file__, square.line).strip() == "square = third * third"


def test_every_operation_that_a_function_may_use():
    def mixed(t, x, y):
        size = pr.sqrt(abs(-x) * 0.1 + t.a[1] ** 2)
        size += pr.mul_add(x, 0.3, pr.floor(y / 3))
        return pr.where((x > 1) & ~(y < 0), size / 7, 0)

    (e,) = explain(triangle(CORNER, [0, 1, 0]), (2, 12), method=mixed)
    assert_accounts_for(e, second_order=1e-5)
    assert {"sqrt", "absolute", "negate", "floor"} <= {o.operation for o in e.operations}
    assert "x * 0.3" in [o.expression for o in e.operations]


def test_functions_with_no_source_or_no_arithmetic():
    (e,) = explain(triangle(CORNER), (2, 12), method=eval("lambda t, x, y: x / 3"))
    assert [(o.expression, o.line) for o in e.operations] == [("/", 1)]
    (e,) = explain(triangle(CORNER, [1, 1, 1]), (2, 12), method=lambda t, x, y: 1)
    assert (e.error, e.operations) == (0, [])


def test_the_huge_floor_is_traced_to_a_cancellation_in_the_clipper():
    found = explain(SYMPTOMS / "huge_floor_shakes.toml", (600, 719))
    (e,) = found
    assert_accounts_for(e, second_order=1e-4)
    assert {o.cause for o in e.operations[:10]} == {"clipping"}
    by_id = {o.id: o for o in e.operations}
    assert max(by_id[o.cancelled_in].cancelled_bits for o in e.operations[:3] if o.cancelled_in) >= 16
    assert "bits cancel" in text(found)


def test_names_tell_vertices_fields_and_planes_apart():
    (e,) = explain(triangle([[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 5, 0, 1]], ["0.1", 2, 8]), (3, 2))
    assert e.cuts["cut 1"] == "where the top plane meets the edge from vertex 1 to vertex 2"
    last = {o.name: o.value for o in sorted(e.operations, key=lambda o: o.id)}
    assert last["vertex 2, top plane: distance"] == -4
    assert last["cut 1, top plane: t"] == pytest.approx(1 / 3)
    assert last["x of cut 1, top plane: cut"] == pytest.approx(1 / 3)
    assert last["u of cut 1, top plane: cut"] == pytest.approx(4)
    assert last["cut 1: window_x"] == pytest.approx(16)
    assert last["u of vertex 0: stored"] == np.float32(0.1)
    assert last["u: dot(q, t.a) > weighted_sum"] / last[
        "weight: dot(q, t.k) > weighted_sum"
    ] == pytest.approx(e.value)


def test_snapping_is_an_operation():
    (e,) = explain(triangle([["-0.93", -1, 0, 1], *CORNER[1:]]), (3, 12), subpixel_bits=4)
    first = e.operations[0]
    assert (first.name, first.cause, first.value) == ("vertex 0: window_x, snapped", "snapping", 13 / 16)
    assert_accounts_for(e, second_order=1e-2)


def faults(e):
    return [next(o for o in e.operations if o.id == id) for id in e.faults]


def test_an_overflow_and_the_nan_that_follows_are_both_named():
    found = explain(
        triangle([[-(2**-10), -(2**-10), 0, 2**-10], *CORNER[1:]], [2.0**127] * 3), (3, 12), method="plane"
    )
    overflow, nan = faults(found[0])
    assert (overflow.name, overflow.value) == ("u of vertex 0: over_w0", math.inf)
    assert math.isnan(nan.value)
    assert not any(map(math.isnan, nan.inputs))
    assert "An overflow comes first" in text(found)


@pytest.mark.parametrize(
    ("positions", "options", "name"),
    [
        ([*CORNER[:2], [-1, 70000, 0, 1]], {"storage": "float16"}, "y of vertex 2: stored"),
        ([*CORNER[:2], [-40000, 40000, 0, 40000]], {"number": "float16"}, "vertex 2, right plane: distance"),
        (CORNER, {"number": "q8.8"}, "edge0"),
        ([*CORNER[:2], [0, 1, 0, 0]], {"planes": ()}, "vertex 2: device_x"),
        ([*CORNER[:2], [0, 1, 0, 0]], {"planes": (), "subpixel_bits": 8}, "vertex 2: device_x"),
    ],
)
def test_a_pixel_that_was_never_drawn_names_the_operation_that_lost_it(positions, options, name):
    found = explain(triangle(positions), (1, 14), **options)
    (fault,) = faults(found[0])
    assert found[0].status == "nonfinite"
    assert fault.name.endswith(name)
    assert all(map(math.isfinite, fault.inputs))
    assert "kept it from being drawn" in text(found)


@pytest.mark.parametrize(
    ("u", "options", "words"),
    [
        ([0, math.nan, 1], {}, "The case itself gives a number that is not finite at"),
        ([1e5] * 3, {"varying": "float16"}, "round to float16"),
        ([0, 0, 0], {"method": lambda t, x, y: 1 / (1 / t.a[0]), "number": "exact"}, "A division by zero"),
        ([0, 0, 0], {"method": lambda t, x, y: 1 / (1 / t.a[0])}, "A division by zero"),
        ([0, 0, 0], {"method": lambda t, x, y: pr.sqrt(-x)}, "The root of a negative number"),
    ],
)
def test_other_faults(u, options, words):
    assert words in text(explain(triangle(CORNER, u), (3, 12), **options))


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [("-0.95", {"subpixel_bits": 1}, "snapping"), ("-0.93", {"storage": "e5m1"}, "input")],
)
def test_an_extra_pixel_names_the_stage_that_drew_it(x, options, cause):
    (e,) = explain(triangle([[x, -1, 0, 1], [1, -1, 0, 1], [x, 1, 0, 1]]), (0, 12), **options)
    assert (e.status, e.coverage.cause) == ("extra", cause)
    assert e.coverage.edge_distance_px == pytest.approx(12 * (float(x) + 1) - 0.5)
    assert e.operations


def test_a_missed_pixel_has_a_cause_and_no_operations():
    found = explain(
        triangle([[-1, -1, 0, 1], ["-0.95", -1, 0, 1], ["-0.95", 9, 0, 1]]), (0, 15), subpixel_bits=1
    )
    (e,) = found
    assert (e.status, e.coverage.cause, e.operations) == ("missed", "snapping", [])
    assert "it was not drawn. Its centre is 0.1 px from" in text(found)


def test_every_triangle_and_component_or_just_one():
    uv = [[0, 0], [1, 0], [0, 1]]
    case = pr.case_from_arrays([CORNER, ORDINARY], {"uv": [uv, uv], "id": [[1] * 3] * 2}, (24, 16))

    def chosen(pixel=(9, 13), **options):
        return [(e.triangle, e.attribute) for e in explain(case, pixel, **options)]

    assert chosen() == [(t, name) for t in (0, 1) for name in ("uv.x", "uv.y", "id")]
    assert chosen(triangle=1, attribute="uv") == [(1, "uv.x"), (1, "uv.y")]
    assert chosen((23, 0)) == []
    for options, words in [
        ({"triangle": 5}, "try 0, 1"),
        ({"attribute": "uw"}, "unknown attribute 'uw'"),
        ({"pixel": (24, 0)}, "outside the 24 × 16 viewport"),
    ]:
        with pytest.raises(pr.InputError, match=words):
            chosen(**options)


def test_the_command(precision_command, tmp_path):
    path = tmp_path / "case.toml"
    attribute = '"[red]$u$\\u001b" = [0.1, 7.7, 3.3]'
    path.write_text(
        f"viewport = [24, 16]\n[[triangle]]\npositions = {ORDINARY}\n[triangle.attributes]\n{attribute}",
        encoding="utf-8",
    )
    code, out, _ = precision_command("explain", str(path), "--pixel", "12,10", "--pixel", "0,0")
    assert code == 0
    assert "pixel 12,10, triangle 0: [red]$u$\\x1b slides " in out
    assert "\x1b" not in out
    assert "pixel 0,0: no triangle covers or draws it" in out
    (e,) = json.loads(precision_command("explain", str(path), "--pixel", "12,10", "--json")[1])[
        "explanations"
    ]
    everything = precision_command("explain", str(path), "--pixel", "12,10", "--all")[1]
    assert everything.count(".py:") >= len(e["operations"]) > out.count(".py:")
    assert precision_command("explain", str(path))[0] == 2
