"""`pr.evaluate` and `pr.measure_kernel` as users call them."""

import math
import os
import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from oracles import same_bits

import precision as pr
from precision.numbers.literal import parse_literal
from precision.numbers.value import repeat_add

TYPES = ["float16", "float32", "float64", "bfloat16", "mp80", "exact", "q16.16", "e15m112"]


def everything(a, b):
    mixed = pr.mul_add(a, b, 0.1) / (abs(b) + 1) - a**3 + 2 * b**-2
    return pr.where((a < b) & ~(a == 0.5) | (b >= 3), pr.sqrt(abs(mixed)), pr.floor(mixed * 7)) + (a > 1) * b


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize(
    "scalar", [0.1, np.float64(0.1), np.float32(0.1), Fraction(1, 10), np.int64(3), "0.1"]
)
def test_a_scalar_never_changes_the_type(name, scalar):
    number = pr.number(name)
    x = number.of([1, 3])
    for result in x * scalar, scalar * x:
        assert result.type is number
        assert result.data.dtype == x.data.dtype
        assert result.exact().tolist() == (x * number.of(scalar)).exact().tolist()


def test_types_do_not_mix_unasked():
    with pytest.raises(TypeError, match="cannot mix float32 with float64"):
        pr.number("float32").of(1) + pr.number("float64").of(1)


def test_two_mpmath_precisions_work_side_by_side():
    before = mpmath.mp.prec
    thirds = [pr.number(name).of(1) / 3 for name in ("mp64", "mp256", "mp64")]
    errors = [abs(third.exact().item() - Fraction(1, 3)) for third in thirds]
    assert errors == [Fraction(1, 3 * 2**65), Fraction(1, 3 * 2**257), Fraction(1, 3 * 2**65)]
    assert mpmath.mp.prec == before


@pytest.mark.parametrize("name", TYPES)
def test_dividing_by_zero_is_one_nonfinite_sample(name):
    table = pr.measure_kernel(lambda a, b: a / b, name, a=[1, 0, 1], b=[0, 0, 4])
    assert table.status.tolist() == ["nonfinite", "nonfinite", "ok"]
    assert table.truth.isna().tolist() == [True, True, False]


def test_the_truth_takes_inputs_and_constants_as_given():
    table = pr.measure_kernel(lambda a: a - 0.1, "float32", a=["0.1", 0.1])
    assert table.value.tolist() == [0, 0]
    assert table.truth.tolist() == [float(Fraction("0.1") - Fraction(0.1)), 0]


def test_the_error_is_subtracted_before_rounding_to_float64():
    (row,) = pr.measure_kernel(lambda a: a / 3, "mp256", a=[1]).itertuples()
    assert row.value == row.truth
    assert (row.error, row.ulps) == (float(Fraction(1, 3 * 2**257)), 1 / 3)
    assert pr.measure_kernel(lambda a: a / 3, "mp4096", a=1).ulps[0] == 1 / 3


def test_ulps_use_the_spacing_at_the_truth_even_just_under_a_power_of_two():
    assert pr.measure_kernel(lambda a, b: a - b, "float64", a=1, b=2.0**-60).ulps[0] == 2.0**-7


def test_large_integers_keep_every_digit():
    for given in [2**53 + 1, 0.5], np.array([2**53 + 1, 1]):
        assert pr.measure_kernel(lambda a: a, "float64", a=given).error[0] == -1


def test_a_masked_input_has_no_value():
    table = pr.measure_kernel(lambda a: a, "float32", a=np.ma.array([1, 2], mask=[False, True]))
    assert table.status.tolist() == ["ok", "nonfinite"]


def test_inputs_broadcast_and_may_be_empty_or_unused():
    assert pr.evaluate(lambda a, b: a * b, "float32", a=[[1], [2]], b=[3, 4]).tolist() == [[3, 4], [6, 8]]
    assert pr.evaluate(lambda a: 2, "float32", a=[1, 2]).tolist() == [2, 2]
    assert pr.evaluate(lambda a: pr.where(a > 1, 5, 6), "exact", a=[1, 2]).tolist() == [6, 5]
    assert len(pr.measure_kernel(lambda a: a + 1, "float32", a=[])) == 0
    assert len(pr.measure_kernel(lambda a: a + 1, "exact", a=[])) == 0


def test_float32_is_numpys_float32():
    a, b = np.random.default_rng(0).uniform(-4, 4, (2, 500)).astype(np.float32)

    def formula(a, b):
        return (a * b + 0.1) / (abs(b) + 1) - pr.sqrt(a * a) + pr.floor(b)

    assert same_bits(pr.evaluate(formula, "float32", a=a, b=b), formula(a, b))
    assert same_bits(pr.evaluate(formula, "float16", a=a, b=b), formula(np.float16(a), np.float16(b)))


@pytest.mark.parametrize("name", ["float32", "float64:fma", "bfloat16", "e7m16:rtz:fma", "q16.16:rcp12"])
def test_compiled_results_equal_uncompiled_ones(name, monkeypatch):
    a, b = np.random.default_rng(1).uniform(-4, 4, (2, 2**18 + 3))
    a[:6], b[:6] = [0, 0.5, np.inf, np.nan, 1e-320, 1e300], [0, 1, 1, 1, 1e-5, 1e300]
    tables = []
    for policy in "never", "always":
        monkeypatch.setenv("PRECISION_COMPILE", policy)
        tables.append(pr.measure_kernel(everything, name, a=a, b=b))
    assert all(
        same_bits(tables[0][column], tables[1][column]) for column in ("value", "truth", "error", "ulps")
    )
    assert tables[0].status.equals(tables[1].status)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: a if a > 0 else -a, "write pr.where"),
        (lambda a: max(a, 1), "write pr.where"),
        (lambda a: 1 if a else 0, "write pr.where"),
        (lambda a: math.sqrt(a), "write pr.sqrt"),
        (lambda a: np.sinh(a), "pr.sqrt"),
        (lambda a: np.where(a > 0, a, 0), "pr.where"),
        (lambda a: a**2000, "write pr.pow"),
        (lambda a: np.float32(a), "cannot be traced"),
        (lambda a: a * np.ones(20), "as an argument"),
        (lambda a: None, "returns nothing"),
        (lambda b: b, "unexpected keyword argument 'a'"),
    ],
)
def test_what_cannot_be_traced_says_what_to_write(function, message):
    with pytest.raises(pr.InputError, match=message):
        pr.evaluate(function, "float32", a=[1, 2])


def test_bad_inputs_are_named():
    with pytest.raises(pr.InputError, match=r"a \(2,\), b \(3,\)"):
        pr.evaluate(lambda a, b: a, "float32", a=[1, 2], b=[1, 2, 3])
    with pytest.raises(pr.InputError, match="input a: 'x' is not a finite number"):
        pr.evaluate(lambda a: a, "float32", a=["x"])
    with pytest.raises(pr.InputError, match="irrational"):
        pr.evaluate(lambda a: pr.sqrt(a), "exact", a=2)


def test_literals_mean_what_is_typed():
    assert [parse_literal(t) for t in ("0.1", "-1/3", "0x1.8p-3", "-0X.8", " 1E2 ")] == [
        Fraction(1, 10), Fraction(-1, 3), Fraction(3, 16), Fraction(-1, 2), 100,
    ]  # fmt: skip
    for text in "1e999999999", "0x1p-9999999", "1/0", "nan", "1" * 5000:
        with pytest.raises(pr.InputError):
            parse_literal(text)


@pytest.mark.parametrize("name", ["float32", "bfloat16", "mp30"])
def test_repeated_addition_rounds_at_every_step(name):
    number = pr.number(name)
    start, step, count = [1, 1, 1, 5, 7, 1], [0.1, 0.1, 0.1, 0.3, 0.7, 0.1], [0, 1, 90, 7, 0, 33]
    expected = []
    for total, each, times in zip(number.of(start), number.of(step), count, strict=True):
        for _ in range(times):
            total = total + each
        expected.append(total.floats())
    assert same_bits(repeat_add(number.of(start), number.of(step), number.of(count)).floats(), expected)


SCRIPT = """
import sys, numpy as np, precision as pr
total = pr.measure_kernel(lambda a: (a + 1) / 3, "e6m9", a=np.arange(100.0)).error.sum()
loops = [module.loop for name, module in sys.modules.items() if name.startswith("precision_loop")]
print(total, "numba" in sys.modules, sum(len(loop.stats.cache_misses) for loop in loops))
"""


def test_two_processes_share_the_disk_cache_and_small_jobs_skip_it(tmp_path):
    def start(policy):
        environment = os.environ | {"PRECISION_CACHE": str(tmp_path), "PRECISION_COMPILE": policy}
        return subprocess.Popen(
            [sys.executable, "-c", SCRIPT], env=environment, stdout=subprocess.PIPE, text=True
        )

    first, second, small = (
        process.communicate()[0].split() for process in [start("always"), start("always"), start("auto")]
    )
    assert first[0] == second[0] == small[0]
    assert small[1] == "False"
    assert int(first[2]) + int(second[2]) == len(list(tmp_path.glob("loops/*.py"))) == 3  # each compiled once


def test_the_root_of_a_constant_is_taken_in_the_type():
    (row,) = pr.measure_kernel(lambda a: pr.sqrt(2) - a, "mp200", a=math.sqrt(2)).itertuples()
    with mpmath.workprec(400):
        assert row.value == row.truth == float(mpmath.sqrt(2) - math.sqrt(2)) != 0
    assert pr.sqrt(2) == math.sqrt(2)  # and outside a kernel it is still a plain number


def test_a_condition_counts_as_one_or_zero():
    def steps(a):
        return ((a > 0) - (a < 0)) * 100 + 10.0 * ((a >= 0) ^ (a > 1)) + (1 - (a > 1)) / 2 + -(a == 2)

    table = pr.measure_kernel(steps, "float32", a=[-1, 0, 1, 2])
    assert table.value.tolist() == table.truth.tolist() == [steps(a) for a in (-1, 0, 1, 2)]


def test_an_mpf_keeps_every_digit():
    with mpmath.workprec(100):
        given = [-1 - mpmath.mpf(2) ** -80, mpmath.mpf(0), mpmath.inf]
    table = pr.measure_kernel(lambda a: a, "float64", a=given)
    assert table.value.tolist() == [-1, 0, math.inf]
    assert table.error[0] == 2.0**-80


def test_results_that_differ_only_in_which_input_they_use_are_told_apart(compile_policy):
    a, b = np.random.default_rng(0).random((2, 64))
    table = pr.measure_kernel(lambda a, b: (3 * a, 3 * b), "float64", a=a, b=b)
    assert table.truth.tolist() == [*3 * a, *3 * b]
