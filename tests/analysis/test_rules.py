"""Each rule, step of algebra and series is an identity, by arithmetic that the search does not use."""

import re
from fractions import Fraction
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st

from precision.analysis.rewriting.algebra import TermAlgebra, in_ratios, written
from precision.analysis.rewriting.rules import REPEAT, RESCALE, RULES, applications, built
from precision.analysis.rewriting.series import Expansion
from precision.analysis.rewriting.spelling import Spelling
from precision.analysis.rewriting.terms import Term, leaf, number

NUMPY = {
    **{name: getattr(np, name) for name in ("sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log2", "dot", "cross", "mod", "where")},
    **{"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "atan2": np.arctan2},
    **{"min": np.minimum, "max": np.maximum, "clamp": np.clip, "length": np.linalg.norm},
    **{"TINY": 1e-300, "HUGE": 1e300, "TAU": 2 * np.pi, "h": np.pi / 2},
    "pow": lambda x, y: np.exp(y * np.log(x)),
    "inversesqrt": lambda x: x**-0.5,
    "fract": lambda x: x % 1,
    "mix": lambda x, y, t: x * (1 - t) + y * t,
    "step": lambda edge, x: float(x >= edge),
    "smoothstep": lambda a, b, x: np.polyval([-2, 3, 0, 0], np.clip((x - a) / (b - a), 0, 1)),
    "distance": lambda u, v: np.linalg.norm(u - v),
    "normalize": lambda v: v / np.linalg.norm(v),
    "vec": lambda *parts: np.array(parts),
    "highest": np.max,
    "largest": lambda v: abs(v).max(),
    "scale": lambda v: 8.0,
}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.text)
def test_a_rule_is_an_identity_wherever_its_left_has_a_value(rule):
    left, right, condition, *_ = [*re.split("->| if ", rule.text), "True"]
    random, checked = np.random.default_rng(0), 0
    for _ in range(120):
        letters = {x: np.float64(random.uniform(-2, 2)) for x in "abcdstkr"}
        letters |= {x: random.normal(size=3) for x in "uvw"} | {x: random.normal(size=(3, 3)) for x in "AB"}
        letters |= {x: NUMPY["normalize"](random.normal(size=3)) for x in "mn"}
        with np.errstate(all="ignore"):
            before, after, holds = (eval(x.strip(), NUMPY | letters) for x in (left, right, condition))
        if holds and np.isfinite(before).all():
            checked += 1
            after += np.rint(before - after) if rule.name == REPEAT else 0
            after *= abs(before[0] / after[0]) if rule.name == RESCALE else 1
            assert np.allclose(after, before, rtol=1e-9, atol=1e-9), letters
    assert checked >= 5


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.text)
def test_a_rule_finds_its_own_left_side(rule):
    letters = {x: leaf(x) for x in "abcdst"} | {x: leaf(x, (3,)) for x in "uvwmn"}
    letters |= {x: leaf(x, (3, 3)) for x in "AB"}
    letters |= {"h": number(1.5707964), "r": Term("sqrt", leaf("r")), "k": leaf("k", uniform=("k", ()))}
    special = {"highest": leaf("highest"), "largest": leaf("largest"), "scale": number(8)}
    facts = SimpleNamespace(holds=lambda _: True, special=lambda name, *_: special.get(name))
    found = [term for term, _ in applications(rule, built(rule.left, letters, facts), facts)]
    assert built(rule.right, letters, facts) in found


X, Y = leaf("x"), leaf("y")
terms = st.recursive(
    st.sampled_from([X, Y, number(1), number(2), number(-3), number(0.5)]),
    lambda parts: (
        st.builds(Term, st.sampled_from(["add", "subtract", "multiply", "divide"]), parts, parts)
        | parts.map(lambda x: -x)
    ),
    max_leaves=9,
)


def exactly(term, **values):
    """By way of its text, which checks the brackets too."""
    names = {
        x: SimpleNamespace(text=f"F('{x.detail}')", within=lambda _, x=x: f"F('{x.detail}')")
        for x in term.parts()
        if x.op == "number"
    }
    return eval(Spelling("Python", names)(term).text, {"F": Fraction, **values})


@settings(max_examples=300, derandomize=True, deadline=None)
@given(terms)
def test_algebra_keeps_the_exact_value(term):
    at, algebra = {"x": Fraction(17, 13), "y": Fraction(-101, 7)}, TermAlgebra()
    try:
        value = exactly(term, **at)
    except ZeroDivisionError:
        assume(False)
    product = algebra.polynomial(term, False)
    forms = [algebra.tidied(term), written(product), written(algebra.polynomial(term))]
    forms += [in_ratios(*each) for each in product.items() if len(product) == 1]
    assert {exactly(form, **at) for form in forms} == {value}
    assert forms[0].size <= term.size


def of(name, *args):
    return Term(name, *args)


@pytest.mark.parametrize(
    ("term", "function"),
    [
        ((X - of("sin", X)) / (X - of("tan", X)), lambda x: (x - mpmath.sin(x)) / (x - mpmath.tan(x))),
        (of("log", number(1) - X) / of("atan", X), lambda x: mpmath.log(1 - x) / mpmath.atan(x)),
        (of("sqrt", number(4) + of("asin", X)), lambda x: mpmath.sqrt(4 + mpmath.asin(x))),
        (number(1) / X - number(1) / of("tanh", X), lambda x: 1 / x - mpmath.coth(x)),
        (of("cos", X * X) - of("exp", -X), lambda x: mpmath.cos(x * x) - mpmath.exp(-x)),
    ],
)
def test_a_series_is_right_up_to_the_order_that_it_claims(term, function):
    series, x = Expansion(X, 0, 12, TermAlgebra()).of(term), Fraction(1, 1000)
    with mpmath.workdps(80):
        value = exactly(series.written(X, 99), x=x)
        error = abs(mpmath.mpf(value.numerator) / value.denominator - function(mpmath.mpf(1) / 1000))
    assert series.end >= 6 and error < float(x) ** series.end
