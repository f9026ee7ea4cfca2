"""A graph too long to compile whole gives the same bits, in memory that does not grow with it."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from oracles import same_bits

import precision as pr
from precision.graph import tracing
from precision.graph.compiling import schedule

X, Y = np.random.default_rng(0).uniform(0.1, 0.9, (2, 301))


def chain(x, y, length=40):
    total = x
    for i in range(length):
        total = pr.mul_add(total, y, x / (i + 2)) - 0.01
    return total


def varied(x, y):
    narrow = pr.cast(chain(x, y), "float16")
    return pr.where((x < y) & ~(y > 0.8), pr.exp2(narrow), pr.sqrt(abs(pr.floor(-9 * x)))), x > 0.5, 3


@pytest.mark.parametrize("number", ["float32:fma", "e7m16:rtz"])
def test_step_by_step_equals_numpy(number, monkeypatch):
    monkeypatch.setattr(schedule, "LONG", 0)
    tables = []
    for policy in "never", "always":
        monkeypatch.setenv("PRECISION_COMPILE", policy)
        tables.append(pr.measure_kernel(varied, number, x=X, y=Y))
    assert all(same_bits(tables[0][name], tables[1][name]) for name in ("value", "truth", "error", "ulps"))


def test_a_frame_step_by_step_equals_numpy(monkeypatch):
    monkeypatch.setattr(schedule, "LONG", 0)
    corners = np.random.default_rng(1).uniform([-2, -2, -1, 1], [2, 2, 1, 3], (5, 3, 4))
    case = pr.case_from_arrays(corners, {"u": corners[..., 0]}, (40, 30))
    tables = []
    for policy in "never", "always":
        monkeypatch.setenv("PRECISION_COMPILE", policy)
        tables.append(pr.measure(case))
    assert len(tables[0]) > 100
    assert tables[0].equals(tables[1])


def test_a_long_chain_has_its_exact_truth_and_keeps_few_arrays(monkeypatch):
    monkeypatch.setenv("PRECISION_COMPILE", "never")
    x, y = np.resize(X, 2000), np.resize(Y, 2000)
    tracemalloc.start()
    table = pr.measure_kernel(lambda x, y: chain(x, y, 300), "float32", x=x, y=y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 4 * x.nbytes  # an array for each operation, where a pair has three
    true = Fraction(x[0])
    for i in range(300):
        true = true * Fraction(y[0]) + Fraction(x[0]) / (i + 2) - Fraction(0.01)
    assert table.truth[0] == float(true)


def test_an_endless_function_is_refused(monkeypatch):
    monkeypatch.setattr(tracing, "MAX_OPERATIONS", 100)
    with pytest.raises(pr.InputError, match="more operations than the limit of 100"):
        pr.evaluate(lambda x, y: chain(x, y, 10**9), "float32", x=1, y=2)
