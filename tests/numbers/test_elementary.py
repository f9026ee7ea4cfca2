"""The quick elementary functions and their truth, against MPFR and Arb."""

from fractions import Fraction
from itertools import product

import flint
import gmpy2
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from oracles import same_bits

import precision as pr
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.numbers.binary import Binary
from precision.numbers.enclosures.ball import Ball
from precision.numbers.enclosures.elementary import BALLS, EXP2, PAIRS
from precision.numbers.enclosures.pair import Pair
from precision.numbers.enclosures.rough import ROUGHS, Rough
from precision.numbers.operations import OPERATIONS

FUNCTIONS = [name for name, meaning in OPERATIONS.items() if meaning.kind == "elementary"]
DOMAINS = {"asin": (-1, 1), "acos": (-1, 1), "log": (0, 9), "log2": (0, 9), "pow": (0, 9)}


def ordinary(name, count=300):
    return np.random.default_rng(0).uniform(*DOMAINS.get(name, (-40, 40)), (OPERATIONS[name].arity, count))


def hard(name, count=60):
    """Huge and tiny arguments, and those next to a zero, a pole or the end of a reduction's range."""
    rng = np.random.default_rng(1)
    shape = OPERATIONS[name].arity, count
    near = 1 + rng.choice([-1, 1], shape) * 2.0 ** -rng.integers(1, 56, shape)
    spread = rng.choice([-1, 1], shape) * 2.0 ** rng.uniform(-70, 70, shape)
    quarters = np.pi / 4 * np.rint(2.0 ** rng.uniform(0, 45, shape))
    halves = rng.integers(-2200, 2200, shape) / 2
    return np.hstack([near, -near, near * 2**0.5, spread, spread**12, quarters, halves, halves * near])


def holds(name, hi, lo, radius, *operands):
    with gmpy2.context(precision=3000):
        true = getattr(gmpy2, name, pow)(*(gmpy2.mpfr(gmpy2.mpq(*x.as_integer_ratio())) for x in operands))
        return abs(true - float(hi) - float(lo)) <= float(radius) and not (name == "pow" and operands[0] < 0)


def escapes(name, ball, *operands):
    """The samples whose true value is not in their ball."""
    rows = zip(ball.hi, ball.lo, ball.radius, *operands, strict=True)
    return [row for row in rows if np.isfinite(row[:3]).all() and not holds(name, *row)]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_enclosures_hold_the_true_value_and_are_narrow(name):
    inputs = np.hstack([ordinary(name), hard(name)])
    thirds = [[Fraction(x) / 3 for x in row] for row in inputs]
    for function, operands in (lambda *x: x, inputs), (lambda *x: [a / 3 for a in x], thirds):
        graph = trace(lambda *x, f=function: x[0].apply(name, *f(*x)), len(inputs))
        for kind, then in (PAIRS, Pair.ball), (BALLS, Ball._make):
            ball = Program(graph, number=kind).data(inputs, None, then)
            assert escapes(name, ball, *operands) == []
            assert (ball.radius[:300] <= 2.0**-78 * abs(ball.hi[:300])).all()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_operands_radius_is_carried(name):
    centres = ordinary(name, 100)
    ball = BALLS.apply(name, *(Ball(x, 0 * x, 2.0**-40 * abs(x)) for x in centres))
    assert np.isfinite(ball.radius).all()
    for side in -1, 1:
        moved = [[Fraction(x) * (1 + Fraction(side, 2**40)) for x in row] for row in centres]
        assert escapes(name, ball._replace(spread=ball.spread * 0.51), *moved) == []


def test_the_check_fails_if_a_series_leaves_out_more_than_it_counts(monkeypatch):
    head, tail = EXP2.terms
    monkeypatch.setattr(EXP2, "terms", (head, tail[:-2]))
    (x,) = ordinary("exp2")
    assert escapes("exp2", BALLS.apply("exp2", Ball(x)), x)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    ("number", "bits", "mode"), [("float32", 32, "RoundToNearest"), ("float64:rdn", 64, "RoundDown")]
)
def test_rounded_as_mpfr_rounds(name, number, bits, mode, compile_policy):
    inputs = pr.number(number).of(np.hstack([ordinary(name), hard(name, 12)])).floats()
    inputs = inputs[:, np.isfinite(inputs).all(axis=0) & ((inputs[0] > 0) | (name != "pow"))]
    with gmpy2.context(gmpy2.ieee(bits), round=getattr(gmpy2, mode)):
        expected = np.array([float(getattr(gmpy2, name, pow)(*map(gmpy2.mpfr, x))) for x in inputs.T])
    graph = trace(getattr(pr, name), len(inputs), pr.number(number))
    assert same_bits(Program(graph)(*inputs)[0].floats(), expected)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if OPERATIONS[name].arity == 1])
def test_every_eighth_float16(name):
    x = np.arange(0, 2**16, 8, np.uint16).view(np.float16)
    x = x[~np.isnan(x)].astype(float)
    with gmpy2.context(gmpy2.ieee(16)):
        expected = np.array([float(getattr(gmpy2, name)(gmpy2.mpfr(a))) for a in x])
    assert same_bits(pr.evaluate(getattr(pr, name), "float16", x=x), expected)


def test_the_truth_of_a_shading_kernel_is_arbs(compile_policy, monkeypatch):
    def shade(x, t, n):
        return pr.sin(40 * x + t) * pr.exp2(-3 * x) + pr.pow(pr.max(x - 0.5, 0), n) / pr.log2(2 + x)

    x, t, n = np.random.default_rng(2).random((3, 200)) * [[1], [1e5], [64]]
    t[:4] = 1e22, 1e300, -40 * x[2], np.pi * 1e6 - 40 * x[3]
    table = pr.measure_kernel(shade, "float64", x=x, t=t, n=n)
    monkeypatch.setattr(flint.ctx, "prec", 1500)
    for row, *inputs in zip(table.itertuples(), x, t, n, strict=True):
        a, b, c = map(flint.arb, inputs)
        true = (40 * a + b).sin() * 2 ** (-3 * a) + ((a - 0.5) ** c if a > 0.5 else 0) / (2 + a).log_base(2)
        assert row.truth == float(true)
        ulp = np.spacing(abs(row.truth))
        assert row.error == pytest.approx(float(row.value - true), abs=1e-6 * ulp, rel=1e-15)


operands = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-40, 40) | st.floats(-1, 1)


@pytest.mark.parametrize("name", [*FUNCTIONS, "sqrt", "floor"])
@settings(max_examples=25)
@given(st.lists(operands, min_size=2, max_size=2), st.sampled_from([0, 2.0**-50, 2.0**-20, 0.1, 0.45]))
def test_the_screen_holds_the_function_of_all_that_it_is_given(name, centres, doubt):
    centres = np.array(centres[: OPERATIONS[name].arity])[:, None]
    value, spread = ROUGHS.apply(name, *(Rough(x, doubt * abs(x)) for x in centres))
    for sides in product([-1, 1], repeat=len(centres)):
        moved = [
            [Fraction(x) + side * Fraction(doubt * abs(x))] for (x,), side in zip(centres, sides, strict=True)
        ]
        assert escapes(name, Ball(value, np.zeros(1), spread * 0.501), *moved) == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_screen_is_narrow_and_holds_at_hard_arguments(name):
    inputs = np.hstack([ordinary(name), hard(name)])
    value, spread = ROUGHS.apply(name, *map(ROUGHS.round, inputs))
    zeros = np.zeros(len(value))
    assert escapes(name, Ball(value, zeros, spread * 0.501), *inputs) == []
    assert escapes(name, Ball(value, zeros, spread / 100), *inputs)
    assert np.median(spread[:300] / abs(value[:300])) < 2.0**-44  # a few roundings of an argument up to 40


def extreme_arguments(name, top):
    """Of a format whose exponents reach `top`: huge angles, results out of range, and arguments next to 0."""
    rng = np.random.default_rng(2)
    digits = rng.choice([-1, 1], (3, 40)) * rng.uniform(1, 2, (3, 40)).astype(np.float32)
    huge, tiny = np.ldexp(digits[:2].astype(float), rng.integers([[12], [-top]], [[top], [-71]], (2, 40)))
    if name == "pow":
        return np.array([[*abs(huge), *abs(tiny), *abs(huge)], [*huge[::-1], *huge, *tiny]])
    return np.array([[*tiny, *([] if name in ("asin", "atan") else huge)]])


@pytest.mark.parametrize(("number", "top"), [("float64", 1020), ("float32:rup", 126), ("float32:rtz", 126)])
@pytest.mark.parametrize("name", ["sin", "cos", "tan", "asin", "atan", "exp", "exp2", "pow"])
def test_extreme_arguments_are_rounded_without_rationals(name, number, top, monkeypatch):
    inputs, kind = extreme_arguments(name, top), pr.number(number)
    context = gmpy2.ieee(64 if top > 126 else 32)
    context.round = {"rup": gmpy2.RoundUp, "rtz": gmpy2.RoundToZero}.get(kind.format.mode, context.round)
    expected = [float(getattr(context, name)(*map(gmpy2.mpfr, x))) for x in inputs.T.tolist()]
    monkeypatch.setattr(Binary, "_in_rationals", lambda *_: pytest.fail("rationals"))
    assert same_bits(getattr(pr, name)(*map(kind.of, inputs)).floats(), np.array(expected))


def test_a_huge_angle_has_the_same_sine_and_truth_compiled_or_not(compile_policy):
    (x,) = extreme_arguments("sin", 1020)[:, 40:]
    graph = trace(lambda x: pr.sin(x + 0.375), 1, pr.number("float64"))
    with gmpy2.context(precision=1200):
        assert Program(graph)(x)[0].floats().tolist() == [float(gmpy2.sin(each + 0.375)) for each in x]
        truths = [float(gmpy2.sin(gmpy2.mpfr(each) + 0.375)) for each in x]
    assert Reference(graph, budget=0).pairs(x)[0].tolist() == truths


@pytest.mark.parametrize(("number", "largest"), [("float32", np.inf), ("float16:rtz", 65504)])
def test_an_overflow_is_rounded_without_rationals(number, largest, monkeypatch):
    assert np.isnan(pr.evaluate(pr.pow, number, x=-3, y=6e4))
    assert pr.evaluate(pr.exp2, number, x=np.inf) == np.inf
    monkeypatch.setattr(Binary, "_in_rationals", lambda *_: pytest.fail("rationals"))
    found = pr.evaluate(lambda x: (pr.exp(x), pr.exp2(x), pr.pow(x, x)), number, x=[2000, 6e4])
    assert (np.array(found) == largest).all()
