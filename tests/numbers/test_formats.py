"""Every format against MPFR, APyTypes or gfloat, bit for bit."""

import math
import operator
from fractions import Fraction

import apytypes
import gfloat
import gfloat.formats
import gmpy2
import numpy as np
import pytest
from oracles import MODES, mpfr_context, same_bits

import precision as pr
from precision.numbers.wide import Wide

OPERATIONS = {
    "add": lambda a, b, c: a + b,
    "sub": lambda a, b, c: a - b,
    "mul": lambda a, b, c: a * b,
    "div": lambda a, b, c: a / b,
    "sqrt": lambda a, b, c: pr.sqrt(a),
    "fma": pr.mul_add,
}
ARITY = {"sqrt": 1, "fma": 3}


def decode(codes, exponent_bits, fraction_bits):
    codes = np.asarray(codes, np.uint64)
    fraction = (codes & np.uint64(2**fraction_bits - 1)).astype(float)
    exponent = (codes >> np.uint64(fraction_bits) & np.uint64(2**exponent_bits - 1)).astype(int)
    bias = 2 ** (exponent_bits - 1) - 1
    with np.errstate(over="ignore"):
        size = np.ldexp(
            fraction + (exponent > 0) * 2.0**fraction_bits, np.maximum(exponent, 1) - bias - fraction_bits
        )
    size = np.where(exponent == 2**exponent_bits - 1, np.where(fraction > 0, np.nan, np.inf), size)
    return np.where(codes >> np.uint64(exponent_bits + fraction_bits) & np.uint64(1), -size, size)


def hard_cases(exponent_bits, fraction_bits, count=1500):
    """Operands with few set bits, close exponents or extreme ones: ties, cancellation and the limits."""
    rng, top = np.random.default_rng(exponent_bits * 100 + fraction_bits), 2**exponent_bits - 1

    def fraction():
        full, sparse = 2**fraction_bits - 1, sum(1 << int(b) for b in set(rng.integers(0, fraction_bits, 2)))
        return [0, 1, full, sparse, full - sparse, int(rng.integers(0, full + 1))][rng.integers(6)]

    def code(exponent):
        exponent = int(np.clip(exponent, 0, top))
        return (int(rng.integers(2)) << exponent_bits | exponent) << fraction_bits | fraction()

    rows = []
    for _ in range(count):
        a = rng.choice([0, 1, top // 4, top // 2, top // 2, top - 1, top, rng.integers(top)])
        b = rng.choice(
            [a, a - fraction_bits, top // 2, top // 2 - a, 3 * top // 2 - a, rng.integers(top)]
        ) + rng.integers(-2, 3)
        c = a + b - top // 2 + rng.choice([0, 1, fraction_bits + 1, -fraction_bits - 1, -3 * fraction_bits])
        rows.append([code(a), code(b), code(c)])
    return decode(rows, exponent_bits, fraction_bits).T


def by_mpfr(name, context, *operands):
    exact = [[gmpy2.mpfr(x, 53) for x in column.tolist()] for column in operands[: ARITY.get(name, 2)]]
    return [float(x) for x in map(getattr(context, name), *exact)]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("bits", [(4, 3), (5, 2), (3, 4), (2, 5)])
def test_8_bit_floats_match_mpfr_on_every_pair(bits, mode, monkeypatch):
    a, b = (grid.ravel() for grid in np.meshgrid(*[decode(range(256), *bits)] * 2))
    for name in ("add", "sub", "mul", "div"):
        expected = by_mpfr(name, mpfr_context(*bits, mode), a, b)
        for policy in ("never", "always") if bits == (4, 3) else ("never",):
            monkeypatch.setenv("PRECISION_COMPILE", policy)
            assert same_bits(
                pr.evaluate(OPERATIONS[name], "e{}m{}".format(*bits) + mode, a=a, b=b, c=0), expected
            )


WIDER = [
    (5, 10),
    (8, 7),
    (7, 16),
    (8, 23),
    (9, 24),
    (9, 25),
    (8, 40),
    (9, 52),
    (10, 30),
    (11, 4),
    (11, 51),
    (11, 52),
]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("bits", WIDER)
def test_wider_floats_match_mpfr_on_hard_cases(bits, mode, monkeypatch):
    a, b, c = hard_cases(*bits)
    for name, function in OPERATIONS.items():
        number = "e{}m{}".format(*bits) + mode + (":fma" if name == "fma" else "")
        expected = by_mpfr(name, mpfr_context(*bits, mode), a, b, c)
        for policy in ("never", "always") if bits in [(8, 23), (11, 52)] else ("never",):
            monkeypatch.setenv("PRECISION_COMPILE", policy)
            assert same_bits(pr.evaluate(function, number, a=a, b=b, c=c), expected), name


@pytest.mark.parametrize("mode", MODES)
def test_the_rational_path_matches_mpfr_on_special_values(mode):
    a, b, c = hard_cases(5, 10, 600)
    number = Wide("wide", pr.number(f"e5m10{mode}").format, fused=True, reciprocal=None)
    for name, function in OPERATIONS.items():
        assert same_bits(
            pr.evaluate(function, number, a=a, b=b, c=c), by_mpfr(name, mpfr_context(5, 10, mode), a, b, c)
        )


@pytest.mark.parametrize("mode", MODES)
def test_quadruple_precision_matches_mpfr(mode):
    number, context = pr.number(f"e15m112{mode}"), mpfr_context(15, 112, mode)
    third, root = number.of(1) / 3, pr.sqrt(number.of(2))
    expected = context.sub(context.mul(context.div(gmpy2.mpfr(1), 3), context.sqrt(2)), 7)
    assert (third * root - 7).exact().item() == Fraction(*map(int, expected.as_integer_ratio()))


QUANTIZATION = {"": "TIES_EVEN", ":rtz": "TO_ZERO", ":rup": "TO_POS", ":rdn": "TO_NEG"}


def by_apytypes(operation, a, b, whole, part, mode):
    x, y = (apytypes.APyFixed.from_float(v, int_bits=whole, frac_bits=part) for v in (a, b))
    if operation is operator.truediv:
        if b == 0:
            return math.nan
        x = x.cast(
            int_bits=whole, frac_bits=3 * (whole + part)
        )  # its quotient truncates, so make that harmless
    quantization = getattr(apytypes.QuantizationMode, QUANTIZATION[mode])
    result = float(
        operation(x, y).cast(int_bits=2 * (whole + part), frac_bits=part, quantization=quantization)
    )
    return result if -(2 ** (whole - 1)) <= result < 2 ** (whole - 1) else math.nan


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("whole", "part"), [(4, 4), (16, 16), (1, 15), (23, 30)])
def test_fixed_point_matches_apytypes(whole, part, mode, compile_policy):
    bits = whole + part
    if bits == 8:
        a, b = (grid.ravel() / 2**part for grid in np.meshgrid(*[np.arange(-128, 128)] * 2))
    else:
        rng = np.random.default_rng(bits)
        a, b = (
            rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (2, 1000)) >> rng.integers(0, bits, (2, 1000))
        ) / 2**part
    for name in ("add", "sub", "mul", "truediv"):
        operation = getattr(operator, name)
        expected = [
            by_apytypes(operation, x, y, whole, part, mode)
            for x, y in zip(a.tolist(), b.tolist(), strict=True)
        ]
        assert same_bits(
            pr.evaluate(OPERATIONS[name[-3:]], f"q{whole}.{part}{mode}", a=a, b=b, c=0), expected
        ), name


def test_64_bit_fixed_point_keeps_every_bit_and_reports_overflow():
    number = pr.number("q32.32")
    assert (number.of(2**30) + number.of(1) / 3).exact().item() == 2**30 + Fraction(2**32 // 3, 2**32)
    assert pr.measure_kernel(lambda a: a * 2, number, a=[2**30, -(2**30)]).status.tolist() == [
        "nonfinite",
        "ok",
    ]


@pytest.mark.parametrize(
    ("name", "info"), [("bfloat16", "bfloat16"), ("float16", "binary16"), ("e5m2", "ocp_e5m2")]
)
def test_inputs_round_as_in_gfloat(name, info):
    rng = np.random.default_rng(0)
    x = np.ldexp(rng.integers(-(2**13), 2**13, 5000).astype(float), rng.integers(-150, 120, 5000))
    expected = gfloat.round_ndarray(getattr(gfloat.formats, f"format_info_{info}"), x)
    assert same_bits(pr.number(name).of(x).floats(), expected)


@pytest.mark.parametrize("name", ["float32", "float32:ftz", "float32:fma"])
def test_a_decimal_is_rounded_once(name):
    just_above_a_tie = (
        "1.00000005960464477539062500000001"  # as a float64 it is the tie, and would round down
    )
    assert pr.number(name).of(just_above_a_tie).floats() == 1 + 2**-23


@pytest.mark.parametrize("mode", MODES)
def test_inputs_beyond_float64_round_in_the_right_direction(mode):
    inputs = [sign * Fraction(10) ** exponent for sign in (1, -1) for exponent in (400, -400)]
    for bits in (8, 23), (11, 52):
        with mpfr_context(*bits, mode):
            expected = [float(gmpy2.mpfr(gmpy2.mpq(x.numerator, x.denominator))) for x in inputs]
        assert same_bits(pr.number("e{}m{}".format(*bits) + mode).of(inputs).floats(), expected)


@pytest.mark.parametrize("name", ["float32:fma", "float32:fma:ftz"])
def test_a_fused_multiply_add_rounds_once(name, compile_policy):
    a = np.full(8, 0.9474001)
    assert pr.evaluate(pr.mul_add, name, a=a, b=4.639901e-7, c=-0.24325085)[0] == float.fromhex(
        "-0x1.f22d46p-3"
    )


def test_mul_add_rounds_twice_without_the_suffix():
    inputs = {"a": 1 + 2**-12, "b": 1 + 2**-12, "c": -1}
    assert pr.evaluate(pr.mul_add, "float32", **inputs) == 2**-11
    assert pr.evaluate(pr.mul_add, "float32:fma", **inputs) == 2**-11 + 2**-24


def test_ftz_flushes_inputs_and_results_and_keeps_the_sign(compile_policy):
    a, b, _ = hard_cases(8, 23)

    def flush(x):
        return np.where(abs(x) < 2**-126, np.copysign(np.float32(0), x), x)

    with np.errstate(all="ignore"):
        expected = flush(flush(np.float32(a)) * flush(np.float32(b)))
    assert same_bits(pr.evaluate(lambda a, b: a * b, "float32:ftz", a=a, b=b), expected)


@pytest.mark.parametrize("mode", MODES)
def test_rcp_multiplies_by_a_short_reciprocal(mode, compile_policy):
    a, b, _ = hard_cases(8, 23)
    reciprocal = np.array(by_mpfr("div", mpfr_context(8, 11, mode), np.ones(len(b)), b))
    expected = by_mpfr("mul", mpfr_context(8, 23, mode), a, reciprocal)
    assert same_bits(pr.evaluate(lambda a, b: a / b, f"float32:rcp12{mode}", a=a, b=b), expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("flaot32", "did you mean 'float32'"),
        ("mp1", "from 2 to 4096"),
        ("mp99999999999", "from 2 to 4096"),
        ("e16m10", "exponent must have from 2 to 15"),
        ("e8m0", "fraction must have from 1"),
        ("q0.8", "integer part"),
        ("q8.8:ftz", "no subnormals"),
        ("float32:rtz:rup", "contradicts"),
        ("float32:rcp25", "from 2 to 24"),
        ("float32:fmaa", "did you mean 'fma'"),
        ("exact:rtz", "takes no suffix"),
    ],
)
def test_a_bad_name_is_refused(name, message):
    with pytest.raises(pr.InputError, match=message):
        pr.number(name)
