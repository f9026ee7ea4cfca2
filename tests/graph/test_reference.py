"""The certified reference against plain Fractions, on inputs chosen to break it."""

import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import precision as pr
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.numbers.enclosures.ball import Ball, scaled_integers
from precision.numbers.enclosures.elementary import BALLS, PAIRS
from precision.numbers.enclosures.pair import Pair


def rump(a, b):
    return (
        Fraction(1335, 4) * b**6
        + a**2 * (11 * a**2 * b**2 - b**6 - 121 * b**4 - 2)
        + Fraction(11, 2) * b**8
        + a / (2 * b)
    )


KERNELS = {
    "sums": lambda a, b, c: ((a / 3 + b) + c / 7) - a / 3,
    "total cancellation": lambda a, b, c: (a + b) * (a - b) - (a * a - b * b),
    "near cancellation": lambda a, b, c: (a / b) * b - a + c,
    "products": lambda a, b, c: (a + b) * (b + c) * (c + a),
    "quotients": lambda a, b, c: (a + b) / (b + c),
    "small divisor": lambda a, b, c: c / (a / 3 * 3 - a + b),
    "absolute": lambda a, b, c: abs(a * b - c) / 5,
    "rump": lambda a, b, c: rump(a, b),
}


def hostile(count=400):
    rng = np.random.default_rng(7)
    special = [
        0,
        -0.0,
        1,
        -1,
        3,
        1e300,
        -1e300,
        1e-300,
        5e-324,
        -1.5e-323,
        2.0**-1022,
        1.7e308,
        1e-160,
        1e154,
    ]
    ordinary = rng.uniform(-2, 2, (3, count)) * 2.0 ** rng.integers(-60, 60, (3, count))
    close = rng.uniform(1, 2, count) * (1 + rng.integers(-4, 5, (3, count)) * 2.0**-52) * [[1], [-1], [1]]
    mixed = np.where(rng.random((3, count)) < 0.6, rng.choice(special, (3, count)), ordinary)
    return np.concatenate(
        [ordinary, close, mixed, rng.uniform(-2, 2, (3, count)), [[77617], [33096], [0]]], axis=1
    )


def exactly(kernel, inputs):
    try:
        return kernel(*map(Fraction, inputs))
    except ZeroDivisionError:
        return None


def escapes(kernel, kind, count=400):
    """How many true values lie outside their balls, and how many balls make a claim."""
    inputs = hostile(count)
    ball = Program(trace(kernel, 3), number=kind).data(
        inputs, None, Pair.ball if kind is PAIRS else Ball._make
    )
    with np.errstate(all="ignore"):
        radius = ball.radius
        claims = np.flatnonzero(np.isfinite(ball.hi + ball.lo + radius))
    truths = [exactly(kernel, inputs[:, i]) for i in claims]
    outside = [
        truth is None or abs(truth - Fraction(ball.hi[i]) - Fraction(ball.lo[i])) > Fraction(radius[i])
        for i, truth in zip(claims, truths, strict=True)
    ]
    return sum(outside), len(claims)


@pytest.mark.parametrize("kind", [PAIRS, BALLS], ids=repr)
@pytest.mark.parametrize("name", KERNELS)
def test_every_ball_contains_the_truth(name, kind, compile_policy):
    outside, claims = escapes(KERNELS[name], kind)
    assert outside == 0
    assert claims > 700


formulas = st.recursive(
    st.sampled_from("abc"),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from("+-*/"), part) | part.map("abs({})".format)
    ),
    max_leaves=10,
)


@settings(max_examples=80)
@given(formulas)
def test_enclosures_hold_for_any_formula(formula):
    for kind in PAIRS, BALLS:
        assert escapes(eval(f"lambda a, b, c: {formula}"), kind, count=25)[0] == 0


@pytest.mark.parametrize("name", ["sums", "products", "quotients", "total cancellation"])
@pytest.mark.parametrize(("kind", "factor"), [(PAIRS, 256), (BALLS, 4)], ids=repr)
def test_containment_fails_when_the_radius_is_shrunk(name, kind, factor, monkeypatch):
    monkeypatch.setattr(Ball, "radius", property(lambda ball: 2 * ball.spread / factor))
    assert escapes(KERNELS[name], kind)[0] > 0


@pytest.mark.parametrize("number", ["float32", "float64"])
@pytest.mark.parametrize("name", KERNELS)
def test_the_error_is_right_to_a_millionth_of_an_ulp(name, number):
    inputs, kernel = hostile(100), KERNELS[name]
    table = pr.measure_kernel(kernel, number, **dict(zip("abc", inputs, strict=True)))
    for sample, row in zip(inputs.T, table.itertuples(), strict=True):
        truth = exactly(kernel, sample)
        if truth is None:
            assert math.isnan(row.truth)
            assert row.status != "ok"
        elif math.isfinite(row.value) and abs(truth) < 1e308:
            error, ulp = Fraction(row.value) - truth, pr.number(number).spacing(truth)
            storing = abs(error) / 2**52 + Fraction(5e-324)  # the column is a float64
            assert abs(Fraction(row.error) - error) <= ulp / 10**6 + storing
            assert row.truth == float(truth)
            if abs(error) / ulp < 1e300:
                assert row.ulps == pytest.approx(float(abs(error) / ulp), abs=1e-6, rel=2**-51)


def test_rumps_polynomial():
    (row,) = pr.measure_kernel(rump, "float64", a=77617, b=33096).itertuples()
    assert row.truth == -54767 / 66192
    assert abs(row.error) > 1


def without_fractions(kernel, *inputs):
    return Reference(trace(kernel, len(inputs), pr.number("float64")), budget=0).truths(*inputs)[0]


def test_exact_zeros_need_no_fractions():
    a = np.random.default_rng(0).random(100)
    ball = without_fractions(lambda a, zero: (a / 3) * zero / (a + 1), a, a * 0)
    assert ball.settled.all()
    assert not ball.hi.any()


@pytest.mark.parametrize(
    "kernel",
    [
        lambda a, b, c: (a + b + c) / 2,
        lambda a, b, c: a * b - b * a,
        lambda a, b, c: pr.floor(a * b / b * 2**53),
    ],
)
def test_ties_and_exact_cancellation_need_no_fractions(kernel):
    inputs = np.random.default_rng(0).random((3, 200))
    ball = without_fractions(kernel, *inputs)
    assert ball.settled.all()
    assert ball.hi.tolist() == [float(exactly(kernel, sample)) for sample in inputs.T]


def test_a_finite_value_with_no_truth_is_marked():
    table = pr.measure_kernel(lambda a: (a - a) / (a / 49 * 49 - a), "float64", a=[1.0])
    assert (table.value[0], table.status[0]) == (0, "undefined")
    assert table[["truth", "error", "ulps"]].isna().all(axis=None)


def test_a_branch_not_taken_may_have_no_value():
    table = pr.measure_kernel(lambda a: pr.where((a != 0) & (1 / a > 0), 1 / a, 7), "float32", a=[0, 2])
    assert table.truth.tolist() == [7, 0.5]
    assert pr.measure_kernel(lambda a: pr.where(a / a > 0, 1, 2), "float32", a=0).status[0] == "undefined"


def test_comparisons_and_floors_on_a_knife_edge_are_decided_exactly():
    a = np.arange(1.0, 200)
    assert (pr.measure_kernel(lambda a: pr.floor(a / 49 * 49), "float64", a=a).truth == a).all()
    assert (pr.measure_kernel(lambda a: pr.where(a / 49 * 49 < a, 1, 0), "float64", a=a).truth == 0).all()
    assert (pr.measure_kernel(lambda a: pr.floor(a - 1e-200), "float64", a=a).truth == a - 1).all()


@settings(max_examples=60)
@given(st.lists(st.floats(0, 1e300), min_size=2, max_size=2))
def test_roots_match_mpfr(pair):
    a, b = pair
    (row,) = pr.measure_kernel(lambda a, b: pr.sqrt(a + b) - pr.sqrt(a), "float64", a=a, b=b).itertuples()
    with gmpy2.context(precision=4000):
        truth = gmpy2.sqrt(gmpy2.mpfr(a) + b) - gmpy2.sqrt(gmpy2.mpfr(a))
        assert row.truth == float(truth)
        assert abs(row.error - (row.value - truth)) <= gmpy2.mpfr(math.ulp(row.truth)) / 10**6 + math.ulp(
            row.error
        )


def test_root_balls_contain_the_truth():
    a, b, _ = abs(hostile())
    ball = without_fractions(lambda a, b: pr.sqrt(a / 3 + b), a, b)
    for i in np.flatnonzero(np.isfinite(ball.radius)):
        middle, radius = Fraction(ball.hi[i]) + Fraction(ball.lo[i]), Fraction(ball.radius[i])
        assert max(middle - radius, 0) ** 2 <= Fraction(a[i]) / 3 + Fraction(b[i]) <= (middle + radius) ** 2


def test_an_irrational_tie_is_unsettled_not_guessed():
    assert pr.measure_kernel(lambda a: pr.sqrt(a) ** 2 - a, "float64", a=2).truth[0] == 0
    assert pr.measure_kernel(lambda a: pr.floor(pr.sqrt(a) ** 2), "float64", a=[2, 4]).status.tolist() == [
        "unsettled",
        "ok",
    ]
    assert pr.measure_kernel(lambda a: pr.sqrt(a), "mp4096", a=2).ulps[0] <= 0.5


@given(st.integers(-(2**3000), 2**3000), st.integers(-3200, 100))
def test_scaled_integers_are_enclosed(n, exponent):
    ball = scaled_integers(np.array([n], object), np.array([exponent]))
    hi, lo, radius = ball.hi[0], ball.lo[0], ball.radius[0]
    if math.isfinite(hi):
        assert abs(n * Fraction(2) ** exponent - Fraction(hi) - Fraction(lo)) <= Fraction(radius)


@pytest.mark.parametrize("steps", [50, 70, 100, 1100])
def test_counts_that_overflow_vouch_for_nothing(steps):
    def compound(rate):
        z = 1 + rate
        for _ in range(steps):
            z = z * z
        return pr.where(1 + 2 * z < 1e9, 1, 0)  # z is nearly e³², though its high part stays at 1

    rate = Fraction(32, 2**steps)
    assert pr.measure_kernel(compound, "float32", rate=float(rate) or rate).truth[0] == 0


@pytest.mark.parametrize("number", ["float32", "mp100"])
def test_a_chaotic_iteration_matches_mpfr(number):
    def logistic(x):
        for _ in range(200):
            x = 3.9 * x * (1 - x)
        return x

    table = pr.measure_kernel(logistic, number, x=[0.1, 0.7])
    with gmpy2.context(precision=2000):
        assert table.truth.tolist() == [float(logistic(gmpy2.mpfr(x))) for x in (0.1, 0.7)]


def test_an_iteration_may_run_past_any_exponent():
    def squares(x):
        for _ in range(400):
            x = x * x
        return -x

    table = pr.measure_kernel(squares, "float32", x=[3, 0.3, 1])
    assert table.truth.tolist() == [-math.inf, 0, -1]
    assert table.status.tolist() == ["nonfinite", "ok", "ok"]
    with pytest.raises(pr.InputError, match="run away"):
        pr.evaluate(squares, "mp64", x=3)


def test_a_clamp_has_a_truth_at_its_corner_but_a_jump_has_none():
    def square(a):
        return pr.sqrt(a) ** 2 / a

    clamped = pr.measure_kernel(lambda a: pr.where(square(a) > 1, 1, square(a)), "float64", a=[2, 3])
    assert clamped.truth.tolist() == [1, 1]
    assert clamped.error.tolist() == (clamped.value - 1).tolist()
    jump = pr.measure_kernel(lambda a: pr.where(square(a) > 1, 1, 0), "float64", a=[2, 4, -2])
    assert jump.status.tolist() == ["unsettled", "ok", "undefined"]


def test_an_irrational_truth_just_off_a_tie_goes_to_the_right_side():
    def near_tie(two, nudge):
        return pr.sqrt(two) ** 2 + 2.0**-52 + nudge

    table = pr.measure_kernel(near_tie, "float64", two=2, nudge=[-1e-200, 1e-200])
    assert table.truth.tolist() == [2, 2 + 2.0**-51]
