"""Interval arithmetic holds the true result, and is no wider than it must be."""

import math
import operator
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st

from precision.bounds import functions
from precision.bounds.intervals import around, between, sqrt

floats = st.floats(allow_nan=False, allow_infinity=False)
MP = mpmath.MPContext()
MP.prec = 400

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@given(a=floats, b=floats)
def test_arithmetic_rounds_outward_and_only_if_it_must(operation, a, b):
    result = operation(around(a), around(b))
    if operation is operator.truediv and b == 0:
        assert result.unknown
        return
    exact = operation(Fraction(a), Fraction(b))
    assert float(result.low) <= exact <= float(result.high)
    if all(2.0**-800 < abs(x) < 2.0**1000 for x in (a, b, exact)):
        assert result.ends == around(exact).ends


@given(a=st.floats(0, allow_infinity=False))
def test_a_root_rounds_outward(a):
    root = sqrt(around(a))
    assert root.low >= 0 and Fraction(float(root.low)) ** 2 <= a <= Fraction(float(root.high)) ** 2


def test_what_may_have_no_value_is_unknown():
    unit, endless = between(-1.0, 1.0), between(1.0, math.inf)
    for x in (
        1 / unit,
        sqrt(unit),
        unit * endless,
        endless - endless,
        endless / endless,
        functions.sin(endless),
    ):
        assert x.unknown and (x * 0.0).unknown and x.within(unit).unknown


def test_the_constants_are_enclosed():
    for constant, truth in (functions.PI, MP.pi), (functions.LN2, MP.log(2)):
        assert float(constant.low) < truth < float(constant.high)


def signed(random, least, most, count=150):
    return np.ldexp(random.uniform(-1, 1, count), random.integers(least, most + 1, count))


DRAWS = {
    "exp": lambda random: signed(random, -60, 9),
    "exp2": lambda random: signed(random, -60, 10),
    "log": lambda random: np.append(abs(signed(random, -1060, 1020)), 1 + signed(random, -50, -1)),
    "log2": lambda random: np.append(abs(signed(random, -1060, 1020)), 1 + signed(random, -50, -1)),
    "sin": lambda random: np.append(signed(random, -60, 60), np.arange(-40, 40) * math.pi / 4),
    "cos": lambda random: np.append(signed(random, -60, 60), np.arange(-40, 40) * math.pi / 4),
    "tan": lambda random: signed(random, -60, 0),
    "atan": lambda random: np.append(signed(random, -1070, 1020), signed(random, -3, 3)),
    "asin": lambda random: np.append(signed(random, -60, 0), [-1, 1, *(1 - abs(signed(random, -50, 0)))]),
    "acos": lambda random: np.append(signed(random, -60, 0), [-1, 1, *(1 - abs(signed(random, -50, 0)))]),
}


@pytest.mark.parametrize("name", DRAWS)
def test_functions_hold_mpmaths_values(name):
    function, random = getattr(functions, name), np.random.default_rng(1)
    truth = {"exp2": lambda x: MP.power(2, x), "log2": lambda x: MP.log(x, 2)}.get(name) or getattr(MP, name)
    x = DRAWS[name](random)
    truths = [truth(MP.mpf(float(each))) for each in x]
    others = random.permutation(x), np.sort(x)[np.maximum(x.argsort().argsort() - 1, 0)]
    for a, b in (x, x), (x, others[1]), others[::-1], (x, others[0]):
        y = function(between(np.minimum.reduce([a, b, x]), np.maximum.reduce([a, b, x])))
        assert all(
            low <= t <= high for low, t, high in zip(y.low.tolist(), truths, y.high.tolist(), strict=True)
        )
    y = function(between(x, x))
    assert np.all(y.high - y.low <= 1e-12 * (y.most + (2 * abs(x) if name in ("sin", "cos") else 0)) + 1e-320)


def test_functions_of_two_numbers_hold_mpmaths_values():
    random = np.random.default_rng(2)
    a, b, wider = signed(random, -5, 5), signed(random, -5, 5), abs(signed(random, -20, 0))
    for function, truth, first in (functions.atan2, MP.atan2, a), (functions.power, MP.power, abs(a)):
        y = function(between(first, first + wider), between(b, b + wider))
        assert y.finite.mean() > 0.9
        for i in np.flatnonzero(y.finite):
            assert float(y.low[i]) <= truth(MP.mpf(float(first[i])), MP.mpf(float(b[i]))) <= float(y.high[i])
