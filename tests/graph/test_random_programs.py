"""Every enclosure, and the simplified graph, against rationals and Arb on programs that are full of ties."""

import math
import operator
from fractions import Fraction

import flint
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import precision as pr
from precision.graph.program import Program
from precision.graph.reference import quick, simplifying
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.numbers.enclosures.elementary import BALLS, PAIRS
from precision.numbers.enclosures.rough import ROUGHS

STEPS = [
    *("{} + {}", "{} - {}", "{} * {}", "{} / {}", "-{}", "abs({})", "{0} * {0}", "{} / 3 * 3", "{} * 0.1"),
    *(
        "pr.min({}, {})",
        "pr.max({}, {})",
        "pr.clamp({}, 0, 1)",
        "pr.floor({})",
        "pr.fract({})",
        "pr.sign({})",
    ),
    *("pr.mod(pr.floor({}), 3)", "pr.floor({} * 4) / 4", "pr.step({}, {})", "{0} + {1} * ({2} - {0})"),
    *("{0} - ({0} - {1}) / {2}", "pr.where({} < {}, {}, {})", "pr.where({} == {}, {}, {})"),
    *("pr.where(({} <= {}) & ({} != {}), {}, {})", "pr.where(({} > {}) | ~({} >= {}), {}, {})"),
    *("pr.sqrt({})", "pr.sqrt(pr.max({}, 0))", "pr.pow({}, {})", "pr.pow(abs({}), {})", "pr.atan2({}, {})"),
    *("pr.asin(pr.clamp({}, -1, 1))", "pr.acos(pr.clamp({}, -1, 1))"),
    *(
        f"pr.{name}({{}})"
        for name in ["sin", "cos", "tan", "asin", "acos", "atan", "exp", "exp2", "log", "log2"]
    ),
]
CONSTANTS = [0, 1, -1, 2, 0.5, Fraction(1, 10), Fraction(1, 3)]
SPECIAL = [0, 1, -1, 2, 3, 0.5, -0.25, 0.1, 1 / 3, 1 + 2**-52, 1e-20, -1e-170, 1e-310, 1e15, 1e200]
NO_VALUE, UNKNOWN = "no value", "unknown"

programs = st.lists(
    st.tuples(st.sampled_from(STEPS), st.lists(st.integers(0, 13), min_size=6, max_size=6)),
    min_size=6,
    max_size=12,
)


def traced(program, number):
    """Each step is an output. It works on the latest results, or on a constant."""

    def run(*inputs):
        results = list(inputs)
        for step, picks in program:
            pool = [*(results * 3)[-7:][::-1], *(pr.cast(x, number) for x in CONSTANTS)]
            results.append(eval(step.format(*(f"x[{i}]" for i in picks)), {"pr": pr, "x": pool}))
        return tuple(results[3:])

    return trace(run, 3, pr.number(number))


def samples(count):
    rng = np.random.default_rng(0)
    return np.where(
        rng.random((3, count)) < 0.5, rng.choice(SPECIAL, (3, count)), rng.uniform(-2, 3, (3, count))
    )


def arb(x):
    return flint.arb(flint.fmpq(*x.as_integer_ratio())) if isinstance(x, Fraction | float) else x


def less(a, b):
    a, b = (a, b) if isinstance(a, Fraction) and isinstance(b, Fraction) else (arb(a), arb(b))
    return True if a < b else False if a >= b else UNKNOWN


def either(p, q):
    return True if p is True or q is True else next((x for x in (UNKNOWN, NO_VALUE) if x in (p, q)), False)


def invert(p):
    return not p if isinstance(p, bool) else p


def outside(name, a, b=None):
    """Whether the operands are out of a function's domain."""
    zero = Fraction(0)
    match name:
        case "divide":
            return invert(less(zero, abs(b)))
        case "sqrt":
            return less(a, zero)
        case "log" | "log2":
            return invert(less(zero, a))
        case "asin" | "acos":
            return less(Fraction(1), abs(a))
        case "atan2":
            return invert(either(less(zero, abs(a)), less(zero, abs(b))))
        case "pow":
            return either(less(a, zero), invert(either(less(zero, a), less(zero, b))))
    return False


ARITHMETIC = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}
ARITHMETIC |= {"negate": operator.neg, "absolute": abs}
FUNCTIONS = {
    "exp2": lambda a: 2**a,
    "log2": lambda a: a.log_base(2),
    "pow": operator.pow,
    "atan2": flint.arb.atan2,
}


def meaning(name, *x):
    """A Fraction, an Arb ball, a bool, or one of the two words."""
    if name == "where":
        return x[0] if isinstance(x[0], str) else x[1 if x[0] else 2]
    if name in ("either", "both"):
        return either(*x) if name == "either" else invert(either(*map(invert, x)))
    if words := [word for word in (NO_VALUE, UNKNOWN) if any(each is word for each in x)]:
        return words[0]
    if name == "invert":
        return invert(*x)
    if name in ("less", "less_equal", "equal"):
        below, above = less(*x), less(*x[::-1])
        return {"less": below, "less_equal": invert(above), "equal": invert(either(below, above))}[name]
    if out := outside(name, *x):
        return NO_VALUE if out is True else out
    if all(isinstance(each, Fraction) for each in x) and (name in ARITHMETIC or name == "floor"):
        return Fraction(ARITHMETIC.get(name, math.floor)(*x))
    result = ((ARITHMETIC | FUNCTIONS).get(name) or getattr(flint.arb, name))(*map(arb, x))
    return result if result.is_finite() and result.rad() < 2.0**-1070 else UNKNOWN


def oracle(graph, sample):
    known = dict(zip(graph.inputs, map(Fraction, sample), strict=True))
    for node in graph.nodes:
        if node.operation == "constant":
            known[node] = Fraction(node.constant.item())
        elif node.operands:
            known[node] = meaning(node.operation, *(known[x] for x in node.operands))
    return [known[output] for output in graph.outputs]


def check(truths, hi, lo, radius):
    """A finite enclosure holds the true value, and so there is one."""
    for i in np.flatnonzero(np.isfinite([hi, lo, radius]).all(axis=0)):
        assert truths[i] is not NO_VALUE
        if truths[i] is not UNKNOWN:
            assert not abs(arb(truths[i]) - float(hi[i]) - float(lo[i])) > float(radius[i]), (
                i,
                truths[i],
                hi[i],
                lo[i],
                radius[i],
            )


def check_program(program, number, count):
    graph, inputs = traced(program, number), samples(count)
    truths = list(zip(*(oracle(graph, sample) for sample in inputs.T), strict=True))
    for each in graph, simplifying.simplified(graph, {}):
        for kind, parts in (
            (ROUGHS, lambda x: (x.value, np.float64(0), x.radius)),
            (PAIRS, lambda x: (*x.ball()[:2], x.ball().radius)),
            (BALLS, lambda x: (x.hi, x.lo, x.radius)),
        ):
            found = Program(each, number=kind).data(inputs, None, lambda *xs, parts=parts: [*map(parts, xs)])
            for true, enclosure in zip(truths, found, strict=True):
                check(true, *enclosure)
    for true, found in zip(truths, Reference(graph, budget=2e5).truths(*inputs), strict=True):
        check(true, *found[:3])
        for x, hi in zip(np.array(true, object)[found.settled], found.hi[found.settled], strict=True):
            assert x is UNKNOWN or math.isnan(hi) == (x is NO_VALUE)
            assert not isinstance(x, Fraction) or abs(x) > 1e308 or hi == float(x)


@pytest.fixture(autouse=True)
def every_rule_applies(monkeypatch):
    monkeypatch.setattr(flint.ctx, "prec", 2400)
    monkeypatch.setattr(simplifying, "SHORT_CHAIN", 0)
    monkeypatch.setattr(quick, "MANY_UNKNOWN", 1)


@settings(max_examples=25)
@given(programs, st.sampled_from(["float32", "float64"]))
def test_every_enclosure_holds_the_truth_of_any_program(program, number):
    check_program(program, number, 24)


def test_every_step_is_screened_compiled_as_it_is_in_numpy(monkeypatch):
    inputs = samples(64)
    graph = trace(
        lambda *x: tuple(
            eval(step.format(*(f"x[{i % 3}]" for i in range(6))), {"pr": pr, "x": x}) for step in STEPS
        ),
        3,
        pr.number("float32"),
    )
    screened = []
    for policy in "never", "always":
        monkeypatch.setenv("PRECISION_COMPILE", policy)
        screened.append(np.array(Reference(graph).screen(*inputs)))
    np.testing.assert_array_equal(*screened)
    truths = zip(*(oracle(graph, sample) for sample in inputs.T), strict=True)
    for true, (centre, radius) in zip(truths, screened[1], strict=True):
        check(true, centre, np.zeros_like(radius), radius)
        assert (radius < 1e-12).sum() > 8
