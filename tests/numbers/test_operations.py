"""Every interpreter has a rule for every operation of the table, and the rules agree with its meaning."""

from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from oracles import same_bits

import precision as pr
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.numbers.enclosures.elementary import BALLS, PAIRS
from precision.numbers.enclosures.pair import Pair
from precision.numbers.operations import OPERATIONS as ALL_OPERATIONS
from precision.numbers.value import where

OPERATIONS = {name: meaning for name, meaning in ALL_OPERATIONS.items() if not meaning.is_on_bits}
OPERANDS = [Fraction(3, 8), Fraction(5, 4), Fraction(3)]
NUMERIC = [name for name, meaning in OPERATIONS.items() if not meaning.decides and name != "where"]
ELEMENTARY = [name for name, meaning in OPERATIONS.items() if meaning.kind == "elementary"]


def formula(operation):
    """A function of three numbers that uses the operation."""
    meaning = OPERATIONS[operation]
    if meaning.kind == "logic":
        return lambda a, b, c: where(meaning.machine(*[a < b, c < b][: meaning.arity]), a, b)
    if operation == "where":
        return lambda a, b, c: where(a < b, c, a)
    if meaning.decides:
        return lambda a, b, c: where(a.apply(operation, a, b).data, a, b)
    return lambda *x: x[0].apply(operation, *x[: meaning.arity])


def meant(operation):
    meaning, (a, b, c) = OPERATIONS[operation], OPERANDS
    if operation in NUMERIC:
        return meaning.between(*OPERANDS[: meaning.arity], bits=200)[0]
    if operation == "where":
        return c
    return (
        a if meaning.exact(*([a < b, c < b] if meaning.kind == "logic" else [a, b])[: meaning.arity]) else b
    )


def graph_of(operation, number):
    graph = trace(formula(operation), 3, pr.number(number))
    assert operation in [node.operation for node in graph.nodes]
    return graph


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("number", ["float32", "float64", "float16:rup", "q16.16", "e15m112", "mp80"])
def test_every_type_rounds_every_operation(operation, number, compile_policy):
    samples = [np.full(4, float(x)) for x in OPERANDS]
    (value,) = Program(graph_of(operation, number))(*samples)
    assert value.exact().tolist() == [pr.number(number).of(meant(operation)).exact().item()] * 4


@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_enclosure_holds_every_operation(operation):
    graph, samples = graph_of(operation, "exact"), [np.array([float(x)]) for x in OPERANDS]
    for kind, then in (PAIRS, Pair.ball), (BALLS, lambda ball: ball):
        ball = Program(graph, number=kind).data(samples, None, then)
        assert (
            abs(Fraction(ball.hi[0]) + Fraction(ball.lo[0]) - meant(operation)) <= ball.radius[0] + 2.0**-190
        )
    assert abs(Reference(graph).exactly(*samples)[0] - meant(operation)) < 2.0**-190


@pytest.mark.parametrize("operation", NUMERIC)
def test_slopes_are_the_derivatives(operation):
    meaning, step = OPERATIONS[operation], Fraction(1, 2**60)
    operands = OPERANDS[: meaning.arity]
    for i, slope in enumerate(meaning.slopes(meant(operation), *operands)):
        moved = meaning.between(*(x + step * (i == j) for j, x in enumerate(operands)), bits=200)[0]
        assert abs((moved - meant(operation)) / step - slope) < 2**-50


HARD = [
    0.0,
    -0.0,
    1,
    -1,
    2,
    0.5,
    0.25,
    3,
    -3,
    0.1,
    1e-30,
    -1e-40,
    1e22,
    -1e30,
    88.7,
    1 - 2**-24,
    np.inf,
    -np.inf,
    np.nan,
]


@pytest.mark.parametrize("operation", [*ELEMENTARY, "sqrt"])
@pytest.mark.parametrize(
    ("number", "bits", "mode"), [("float32", 32, 0), ("float64:rtz", 64, 1), ("float16:rup", 16, 2)]
)
def test_functions_are_rounded_as_mpfr_rounds_them(operation, number, bits, mode):
    arity = OPERATIONS[operation].arity
    inputs = [pr.number(number).of(x.ravel()).floats() for x in np.meshgrid(*[HARD] * arity)]
    if operation == "pow":  # where a GPU's pow is C's too
        inputs = [x[(inputs[0] > 0) & np.isfinite(inputs).all(axis=0)] for x in inputs]
    with gmpy2.context(
        gmpy2.ieee(bits), round=[gmpy2.RoundToNearest, gmpy2.RoundToZero, gmpy2.RoundUp][mode]
    ):
        theirs = getattr(gmpy2, operation, pow)
        expected = [float(theirs(*map(gmpy2.mpfr, x))) for x in zip(*inputs, strict=True)]
    ours = getattr(pr, operation)(*(pr.number(number).of(x) for x in inputs))
    assert same_bits(ours.floats(), np.array(expected))


def test_a_power_of_a_negative_number_is_nan_as_on_a_gpu():
    table = pr.measure_kernel(pr.pow, "float32", x=[-2, 0, 0, 4], y=[2, 0, 2, 1.5])
    assert table.status.tolist() == ["nonfinite", "nonfinite", "ok", "ok"]
    assert table.truth[2:].tolist() == [0, 8]


def test_exact_takes_only_rational_results():
    assert pr.evaluate(lambda a: pr.log2(a) + a**0.5 + pr.cos(a - 4), "exact", a=4) == 5
    with pytest.raises(pr.InputError, match=r"pr\.sin has an irrational result"):
        pr.evaluate(lambda a: np.sin(a), "exact", a=1)


def test_a_graph_keeps_only_what_an_output_needs():
    graph = trace(lambda a, b: (a + 1, b * 2), 2)
    assert [node.operation for node in graph.only(graph.outputs[1]).nodes] == [
        "input",
        "constant",
        "multiply",
    ]
