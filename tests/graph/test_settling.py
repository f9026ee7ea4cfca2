"""Ties that need no deciding, the slow pass's budget, and what is said of a truth that was not settled."""

from fractions import Fraction

import gmpy2
import numpy as np
import pytest

import precision as pr
from precision.graph.derived import without_poles
from precision.graph.program import Program
from precision.graph.reference import rationals
from precision.graph.reference.around import comparisons_around
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.graph.wraps import period_of

FLOAT32 = pr.number("float32")
X = np.random.default_rng(0).uniform(1, 2, 100)


def reference(kernel, **options):
    return Reference(trace(kernel, 1, FLOAT32), **options)


def drawn(kernel, x=X):
    return Program(trace(kernel, 1, FLOAT32))(x)


def nothing(x):
    """Zero, which no enclosure can show, as is the derivative of a flat surface's normal."""
    return pr.sqrt(x) * pr.sqrt(x) - x


def roughness(x, given):
    return pr.min(given + abs(nothing(x)), 1)


def checkers(x):
    return pr.mod(pr.floor(x * 64) / 10, Fraction(1, 5)) > 0


TIES = {
    "max": (lambda x: pr.max(x + nothing(x), x), X),
    "abs": (lambda x: x + abs(nothing(x)), X),
    "sides that agree": (lambda x: pr.where(nothing(x) > 0, x / 3 * 3, x + nothing(x)), X),
    "a running maximum": (
        lambda x: [y := x, *(y := pr.max(y, x + i * nothing(x)) for i in range(40))][-1],
        X,
    ),
    "a root at a clamp's corner": (lambda x: 0.5 + pr.sqrt(1 - roughness(x, 1)), 0.5),
    "a test at a clamp's corner": (lambda x: pr.where(roughness(x, 1) < 1, 0, x), X),
    "the length of nothing": (lambda x: x + pr.length(pr.vec(nothing(x), nothing(2 * x))), X),
    "a power of nothing": (lambda x: x + pr.pow(pr.max(nothing(x), 0), 2.2), X),
    "an angle of nothing": (lambda x: 1 + pr.acos(pr.clamp(1 + nothing(x), -1, 1)) / 1e6, 1),
    "a number and itself": (lambda x: pr.where(pr.sin(x) == pr.sin(x), pr.sin(x) - pr.sin(x), 1), 0),
    "constants": (lambda x: pr.where(pr.cast(1, FLOAT32) / 49 * 49 < 1, 0, x), X),
    "tenths": (lambda x: pr.where(checkers(x), 1, 0), np.floor(X * 64) % 2),
}


@pytest.mark.parametrize("name", TIES)
def test_a_tie_needs_no_slow_pass(name):
    kernel, truth = TIES[name]
    quick = reference(kernel, budget=0)
    (found,), ((centre, radius),) = quick.truths(X), quick.screen(X)
    assert found.settled.all()
    assert (found.hi == truth).all()
    assert (abs(centre - truth) <= radius).all()
    assert radius.max() < 1e-12


@pytest.mark.parametrize("name", TIES)
def test_intervals_need_not_decide_a_tie(name):
    kernel, truth = TIES[name]
    assert reference(kernel).exactly(X[:3]).astype(float).tolist() == (truth + 0 * X)[:3].tolist()


def test_a_flat_surface_has_its_colour():
    def colour(x, given):
        return 0.5 + pr.sqrt(1 - roughness(x, given))

    table = pr.measure_kernel(colour, "float32", x=X, given=1)
    assert set(table.status) == {"ok"}
    assert set(table.truth) == {0.5}


def test_the_sine_hash_needs_no_slow_pass():
    (found,) = reference(lambda x: pr.fract(pr.sin(x * 7823.3) * 43758.5453), budget=0).truths(X)
    with gmpy2.context(precision=200):
        scaled = [gmpy2.sin(gmpy2.mpfr(x) * 7823.3) * 43758.5453 for x in X]
        assert found.hi.tolist() == [float(y - gmpy2.floor(y)) for y in scaled]
    assert found.settled.all()


@pytest.mark.parametrize(
    "step",
    [lambda a, b, t: a + t * (b - a), lambda a, b, t: a - (a - b) / (1 + t), lambda a, b, t: b + (a - a * t)],
)
def test_a_long_chain_of_blends_needs_no_slow_pass(step):
    def chain(x):
        a, t = x, x / 3
        for i in range(200):
            a = step(a, x + i % 7, t)
        return a

    quick = reference(chain, budget=0)
    assert quick.screen(X)[0][1].max() < 1e-12
    assert quick.pairs(X[:4]).hi.tolist() == [float(chain(Fraction(x))) for x in X[:4]]


@pytest.mark.parametrize(
    "kernel",
    [lambda x: pr.pow(-x, 2), lambda x: pr.log(1 - x), lambda x: 1 / (x * 0), lambda x: pr.asin(x) * 0],
)
def test_no_value_is_told_without_the_slow_pass(kernel):
    (found,) = reference(kernel, budget=0).comparisons([FLOAT32.of(X)], X)
    assert found.undefined.all()


def jump(x):
    return x + pr.where(nothing(x) > 0, 2.0**-10, 0)


def test_an_unsettled_truth_is_told_from_none_everywhere():
    def kernel(x):
        return pr.fract(jump(x))

    x = np.array([-1, 1.1, 2.25])
    (value,), both = drawn(kernel, x), reference(kernel)
    (around,) = comparisons_around(both, [value], [period_of(both.graph.outputs[0])], x)
    for found in around, *both.comparisons([value], x):
        assert found.settled.tolist() == [True, False, True]
        assert found.undefined.tolist() == [True, False, False]
        assert np.isnan([found.truth[1], found.error[1], found.ulps[1]]).all()
        least, most = found.error_range()
        assert least[1] == 0
        assert 2.0**-11 < most[1] < 2.0**-6
    assert np.isnan(both.pairs(x).lo).tolist() == [False, True, False]
    assert repr(both.exactly(x).tolist()) == "[nan, None, Fraction(1, 4)]"


def test_an_unsettled_enclosure_is_moved_round_the_wrap():
    both = reference(lambda x: pr.fract(jump(x)), budget=0)
    x, periods = np.array([1.99]), [period_of(both.graph.outputs[0])]
    (found,) = comparisons_around(both, [FLOAT32.of([0.01])], periods, x)
    least, most = found.error_range()
    assert not found.settled[0]
    assert 0.01 < least[0] <= 0.019 < 0.02 <= most[0] < 0.03


@pytest.fixture
def work(monkeypatch):
    """What each run of the slow pass cost."""
    done, run = [], rationals.SlowPass._try
    monkeypatch.setattr(rationals.SlowPass, "_try", lambda *given: done.append(run(*given)) or done[-1])
    return done


def test_tiles_share_one_budget_whatever_their_order(work):
    tiles = np.random.default_rng(1).uniform(1, 2, (4, 500))
    zeros = reference(lambda x: (nothing(x), nothing(x + 1)), total=tiles.size, budget=2e5)
    forward = [zeros.truths(x)[1] for x in tiles]
    assert 1e5 < sum(work) <= 2e5 + 4 * 200  # each tile stops at the operation that takes it past its share
    for x, found in reversed([*zip(tiles, forward, strict=True)]):
        assert (zeros.truths(x)[1].settled == found.settled).all()
        assert 0 < found.settled[:250].sum() < 250
        assert 0 < found.settled[250:].sum() < 250
        assert not found.hi[found.settled].any()
        assert (abs(found.hi) <= found.radius).all()
        assert found.radius.max() < 1e-29


def test_rational_truths_that_cancel_to_zero_take_a_tenth_of_the_work(work):
    a, b = np.random.default_rng(2).uniform(1, 2, (2, 10_000))
    c = np.where(np.arange(10_000) % 100, 0, 2.0**-200)  # too small for any enclosure to tell from 0
    b[:3] = 0, np.inf, np.nan
    graph = trace(lambda a, b, c: (a / b * b + c - a, -abs(a / -b) * b + a), 3, FLOAT32)
    found = Reference(graph, budget=1e5).truths(a, b, c)  # as 10⁶ samples are to the whole budget
    for each, expected in zip(found, (c, 0 * c), strict=True):
        assert each.settled.all()
        assert np.isnan(each.hi[:3]).all()
        assert each.hi[3:].tolist() == expected[3:].tolist()


@pytest.mark.parametrize("power", [pr.exp, pr.exp2])
def test_a_sigmoid_whose_power_overflows_is_screened(power):
    x = np.array([-1e13, -2000, -3, 0, 3, 2000, 1e13])
    sigmoid = reference(lambda x: 3 / (0.5 + power(x)))
    ((centre, radius),) = sigmoid.screen(x)
    with np.errstate(over="ignore"):
        assert centre == pytest.approx(3 / (0.5 + getattr(np, power.__name__)(x)), abs=1e-14)
    assert radius.max() < 1e-13
    assert sigmoid.pairs(x).hi[[0, 3, 6]].tolist() == [6, 2, 0]


def test_without_poles_a_quotient_by_zero_is_huge_unless_it_is_zero_over_zero():
    graph = trace(lambda a, b: pr.clamp(a / b, -9, 9), 2, FLOAT32)
    a, b = np.array([[1, -1e-9, 0, 1.0], [0, 0, 0, 4]])
    (found,) = Reference(without_poles(graph), budget=0).truths(a, b, tolerances=[1e-9])
    assert np.where(found.settled, found.hi, 7).tolist() == [9, -9, 7, 0.25]


def test_growing_rationals_do_not_stall(work):
    def squares(x):
        for _ in range(60):
            x = x * x - 2
        return pr.floor(nothing(abs(x)))

    assert not reference(squares, budget=1e5).truths(X)[0].settled.any()
    assert sum(work) < 1.5e5


def test_a_slow_type_is_judged_whatever_the_budget():
    number = pr.number("mp1000")
    graph = trace(pr.sqrt, 1, number)
    (found,) = Reference(graph, budget=0).comparisons(Program(graph)(X[:9]), X[:9])
    assert (found.ulps <= 0.5).all()


def test_a_tolerance_refines_only_what_is_over_it(work):
    def kernel(x):
        return nothing(x), pr.exp(x)

    tolerances = [1e-9, np.where(X < 1.5, 1e-9, 1e-20)]
    zero, power = reference(kernel).truths(X, tolerances=tolerances)
    assert not work
    assert zero.settled.all()
    assert (abs(zero.hi) <= zero.radius).all()
    assert (power.radius <= tolerances[1]).all()
    assert ((power.radius > 1e-20) == (X < 1.5)).all()


def test_all_outputs_at_once_are_as_each_alone():
    def kernel(x):
        shared = pr.sin(x * 1e3)
        return shared * x, pr.fract(x * 2**24), x / 3 * 3 - x, pr.log(shared), pr.cast(1, "float16"), x

    whole, values = reference(kernel), drawn(kernel)
    for output, value, found in zip(whole.graph.outputs, values, whole.comparisons(values, X), strict=True):
        (alone,) = whole.of(whole.graph.only(output)).comparisons([value], X)
        np.testing.assert_array_equal(found[:4], alone[:4])
        assert found.settled.all()
