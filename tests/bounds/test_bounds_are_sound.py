"""No sample's error is ever past the limit of a box that holds it.

Each sample gets boxes of its own, from a single point to a wide one. That asks far more than one limit for
the whole range would, since a small box's limit is nearly attained.
"""

import math
import operator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import precision as pr
from precision.bounds import errors as errors_module, rounding
from precision.bounds.errors import Errors
from precision.bounds.intervals import ZERO
from precision.bounds.proof import domain_of, steps_of
from precision.bounds.rules import RULES
from precision.graph.nodes import replay
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.numbers.operations import OPERATIONS

TENTH = Fraction(1, 10)

FORMULAS = {
    "sum": lambda a, b: (a + b) - a * TENTH,
    "product": lambda a, b: a * b,
    "square": lambda a, b: (a - b) * (a - b) - a * a,
    "halves": lambda a, b: (a * 0.5 + b / 4) * 2,
    "quotient": lambda a, b: a / b,
    "share": lambda a, b: a / (a - b) + b / (a + b),
    "fused": lambda a, b: pr.mul_add(a, b, -a),
    "root": lambda a, b: pr.sqrt(abs(a - b)),
    "floor": lambda a, b: pr.floor(a * b) + b,
    "fract": lambda a, b: pr.fract(a + b) * b,
    "wrap": lambda a, b: pr.fract(a * b),
    "mod": lambda a, b: pr.mod(a * 3, b),
    "clamp": lambda a, b: pr.clamp(a * 3, -b, 1) - a,
    "branch": lambda a, b: pr.where(a * 3 < b, a + 1, b * b),
    "guard": lambda a, b: pr.where(a > TENTH, pr.sqrt(a - TENTH) + b, a * b),
    "logic": lambda a, b: pr.where((a <= b) & ~(a * b == 1) | (b > 2), a, -b),
    "saturating": lambda a, b: 1 / (1 + a * a * b * b),
    "mixed": lambda a, b: pr.cast(pr.cast(a, "float16") * pr.cast(b, "float16"), "e3m4") + 1,
}
SMALL_TYPES = [
    "e4m3",
    "e4m3:rtz:fma",
    "e5m2:rup:ftz",
    "e3m4:rdn:rcp3",
    "e2m5:ftz",
    "q4.4:fma",
    "q3.5:rtz:rcp4",
]
WIDE_TYPES = ["float32", "float64", "float64:rup", "bfloat16:ftz", "q16.16", "q32.32:rdn", "e15m63", "mp70"]


def limits(function, number, columns, accuracy=None, given=None, seed=0):
    """The least limit over several boxes round each sample."""
    ends = {name: (x.min() - 1, x.max() + 1) for name, x in columns.items()}
    ranges = Ranges.of(function, pr.number(number), ends, given)
    graph = trace_kernel(function, pr.number(number), ranges.shapes)
    errors = Errors.of(*graph.outputs, *steps_of(graph, ranges, accuracy), domain_of(ranges))
    x = np.array(list(columns.values()))
    random, ulp = np.random.default_rng(seed), float(pr.number(number).spacing(Fraction(1)))
    found = [errors(x, x, False)[0], errors(x, x, True)[0]]
    for width in ulp, math.sqrt(ulp), 1:
        below, above = random.random((2, *x.shape)) ** 3 * width * (abs(x) + random.choice([0, 1], x.shape))
        found.append(errors(x - below, x + above, False)[0])
    return np.min(found, axis=0)


def excess(function, number, columns, **options):
    """How many samples are past their limit, and the share that have a finite limit."""
    limit = limits(function, number, columns, **options)
    table = pr.measure_kernel(function, number, **columns)
    error = np.where(table.status == "ok", abs(table.error), math.inf)
    return np.count_nonzero((error * (1 - 1e-12) > limit) & (table.status != "unsettled")), np.isfinite(
        limit
    ).mean()


def every_number(number, bits):
    """Every finite number of a small format."""
    format = pr.number(number).format
    if hasattr(format, "integer_bits"):
        return np.arange(-(2 ** (bits - 1)), 2 ** (bits - 1)) * 2.0**-format.fraction_bits
    exponent, fraction = np.divmod(
        np.arange(2 ** (bits - 1) - 2**format.fraction_bits), 2**format.fraction_bits
    )
    size = np.ldexp(
        fraction * 2.0**-format.fraction_bits + (exponent > 0), np.maximum(exponent, 1) - format.emax
    )
    return np.append(-size[:0:-1], size)


def off_the_grid(x, step, random):
    """Real inputs that round to a number or its neighbour: mostly by as much as can be."""
    return x + step * random.choice([0, 0.01, 0.49, 0.5, 0.51, 0.99], x.shape)


def every_pair(number):
    numbers, random = every_number(number, 8), np.random.default_rng(0)
    steps = np.append(np.diff(numbers), numbers[-1] - numbers[-2])
    i, j = np.indices((len(numbers),) * 2).reshape(2, -1)
    return {"a": off_the_grid(numbers[i], steps[i], random), "b": off_the_grid(numbers[j], steps[j], random)}


def test_every_operation_has_a_rule():
    on_floats = {name for name, meaning in OPERATIONS.items() if not meaning.is_on_bits}
    assert on_floats - set(RULES) == {"repeat_add"}  # a loop, which is refused by name
    with pytest.raises(pr.InputError, match="repeat_add"):
        pr.bound(lambda a: a.apply("repeat_add", a, a, 3), "float32", a=(0, 1))


@pytest.mark.parametrize("name", FORMULAS)
def test_every_pair_of_8_bit_numbers(name, monkeypatch):
    monkeypatch.setenv("PRECISION_COMPILE", "never")
    number = SMALL_TYPES[list(FORMULAS).index(name) % len(SMALL_TYPES)]
    past, finite = excess(FORMULAS[name], number, every_pair(number))
    assert past == 0 and finite > 0.05


@pytest.mark.parametrize("number", ["float16", "bfloat16:rtz:ftz", "q8.8"])
def test_every_16_bit_number(number, monkeypatch):
    monkeypatch.setenv("PRECISION_COMPILE", "never")
    numbers = every_number(number, 16)
    x = off_the_grid(numbers[:-1], np.diff(numbers), np.random.default_rng(0))
    past, finite = excess(lambda x: pr.smoothstep(0, 3, x) + x / pr.sqrt(1 + x * x), number, {"x": x})
    assert past == 0 and finite > 0.05


@pytest.mark.parametrize(
    "name", [name for name, meaning in OPERATIONS.items() if meaning.kind == "elementary"]
)
def test_elementary_functions(name):
    def function(a, b):
        return getattr(pr, name)(*[a * 3 - b, b * TENTH + a][: OPERATIONS[name].arity]) - a

    random = np.random.default_rng(0)
    for number, size in ("e4m3", 0.4), ("float16:rtz", 4), ("float64", 0.4):
        a, b = random.uniform(-size, size, (2, 150))
        past, finite = excess(function, number, {"a": a, "b": b})
        assert past == 0 and finite > 0.05, number


def random_formula(seed):
    """A function of three numbers that runs on values and on Fractions alike."""
    random = np.random.default_rng(seed)
    plan = [(random.integers(12), random.integers(1, 4), *random.integers(0, 3 + i, 3)) for i in range(7)]
    constants = [Fraction(int(p), int(q)) for p, q in random.integers(1, 9, (7, 2))]

    def formula(a, b, c):
        exact = isinstance(a, Fraction)
        choose = (lambda p, x, y: x if p else y) if exact else pr.where
        floor = (lambda x: Fraction(math.floor(x))) if exact else pr.floor
        values = [a, b, c]
        for (kind, back, *others), k in zip(plan, constants, strict=True):
            x, (y, z, w) = values[-back], (values[i] for i in others)
            plain = [operator.add, operator.sub, operator.mul, operator.truediv, operator.sub, operator.mul]
            if kind < len(plain):
                values.append(plain[kind](x, y))
            else:
                others = [x * k, k - x, abs(x), x - floor(x), choose(x < y, z, w), choose(x > k, x - y, k)]
                values.append(others[kind - len(plain)])
        return values[-1] + values[-2]

    return formula


def excess_over_rationals(formula, number, seed, count=60):
    random = np.random.default_rng(seed)
    x = np.ldexp(random.uniform(-1, 1, (3, count)), random.integers(-4, 4, (3, count)))
    columns = dict(zip("abc", np.where(random.random(x.shape) < 0.2, np.rint(x * 4) / 4, x), strict=True))
    limit = limits(formula, number, columns, seed=seed)
    values = formula(**{name: pr.number(number).of(column) for name, column in columns.items()})
    for value, most, *inputs in zip(
        np.broadcast_to(values.exact(), count), limit, *columns.values(), strict=True
    ):
        try:
            truth = formula(*map(Fraction, inputs))
        except ZeroDivisionError:  # perhaps in a step that the result does not use
            continue
        yield most < math.inf and not (math.isfinite(value) and abs(Fraction(value) - truth) <= most)


@pytest.mark.parametrize("number", [*WIDE_TYPES, "float16", *SMALL_TYPES])
def test_random_formulas_against_exact_rationals(number):
    first = 100 * sum(map(ord, number))
    for seed in range(first, first + 12):
        assert not any(excess_over_rationals(random_formula(seed), number, seed)), seed


@pytest.mark.parametrize("number", ["e4m3", "float16:rup"])
def test_what_is_known_of_unit_vectors(number):
    def shading(x, y, z, t):
        n, other = pr.normalize(pr.vec(x, y, z)), pr.vec(x + t, y, z)
        h = other * pr.inversesqrt(pr.dot(other, other))
        not_unit = n.x * h.x + n.x * h.y + n.y * h.y, x / pr.sqrt(abs(x * x - y * y)), n.x + h.y + n.z
        return pr.dot(n, h) ** 8 * (n.x * 3 - n.y * 4) ** 2 + sum(part**3 for part in not_unit)

    x, y, z, t = np.random.default_rng(0).uniform(-1, 1, (4, 3000))
    past, finite = excess(shading, number, {"x": x, "y": y, "z": z, "t": t / 8})
    assert past == 0 and finite > 0.5


def test_an_infinite_operand_does_not_saturate():
    assert pr.evaluate(lambda a: a / a, "e3m4:rdn:rcp3", a=-0.05) == math.inf
    assert pr.bound(lambda a: a / a, "e3m4:rdn:rcp3", a=(-0.06, -0.04)).error == math.inf


def test_the_sign_of_an_exact_zero_can_turn_an_angle():
    proof = pr.bound(lambda a: pr.atan2(-pr.floor(a), -1), "float32", a=(0.1, 0.9))
    assert 6.28 < proof.found <= proof.error < 6.29


def test_a_condition_narrows_only_what_it_should():
    random = np.random.default_rng(0)
    s = random.random(3000)
    t = (1 - s) * (1 - 2.0 ** -random.integers(1, 30, 3000))
    options = {"given": lambda s, t: 2 * s + 2 * t <= 2}
    past, finite = excess(
        lambda s, t: pr.sqrt(abs(1 - s - t)) / (s + t), "float16", {"s": s, "t": t}, **options
    )
    assert past == 0 and finite > 0.9


def _without(monkeypatch, operation, **parts):
    monkeypatch.setitem(RULES, operation, RULES[operation]._replace(**parts))


def _rounding(monkeypatch, change):
    call = rounding.Rounding.__call__
    monkeypatch.setattr(rounding.Rounding, "__call__", lambda self, *x: change(call, self, *x))


def _format(**fields):
    return lambda call, self, *x: call(replace(self, format=replace(self.format, **fields)), *x)


def _inputs_exact(monkeypatch):
    round = errors_module._round
    monkeypatch.setattr(
        errors_module,
        "_round",
        lambda step, *x: (
            round(step, *x)._replace(error=ZERO) if step.operation == "input" else round(step, *x)
        ),
    )


def _constants_exact(monkeypatch):
    of = rounding.Rounding.of_constant
    monkeypatch.setattr(rounding.Rounding, "of_constant", lambda self, x: of(self, x)._replace(error=ZERO))


def _first_order(operation, slopes):
    return lambda m: _without(m, operation, slopes=slopes)


# What is left out, then a formula and a type on which that must show.
OMISSIONS = {
    "the rounding of inputs": (_inputs_exact, "product", "e4m3"),
    "the rounding of constants": (_constants_exact, "sum", "q4.4"),
    "a product of two errors": (
        _first_order("multiply", lambda z, a, b: [b.true, a.true]),
        "product",
        "e5m2:rup",
    ),
    "the divisor's error": (
        _first_order("divide", lambda z, a, b: [1 / b.true, -z / b.true]),
        "quotient",
        "e4m3",
    ),
    "the curve of a root": (_first_order("sqrt", lambda z, a: [0.5 / z]), "root", "e4m3"),
    "the jump of floor": (lambda m: _without(m, "floor", jump=None), "floor", "e4m3"),
    "a flipped comparison": (lambda m: _without(m, "less", jump=None), "branch", "e4m3"),
    "the gap between branches": (lambda m: m.setattr(Errors, "flipped", lambda *_: None), "branch", "e4m3"),
    "subnormals": (lambda m: _rounding(m, _format(exponent_bits=8)), "product", "e4m3"),
    "flushing": (lambda m: _rounding(m, _format(flush=False)), "product", "e4m3:ftz"),
    "the rounding's direction": (lambda m: _rounding(m, _format(mode="nearest")), "product", "e4m3:rtz"),
    "overflow": (lambda m: m.setattr(rounding.Rounding, "overflow", lambda _, z, r: r), "product", "e4m3"),
}


@pytest.mark.parametrize("omission", OMISSIONS)
def test_these_tests_fail_when_a_term_is_left_out(omission, monkeypatch):
    leave_out, name, number = OMISSIONS[omission]
    columns = {key: x[::11] for key, x in every_pair(number).items()}
    if omission == "subnormals":  # not overflow, which a wider exponent hides too
        columns = {key: x[np.maximum(abs(columns["a"]), abs(columns["b"])) < 2] for key, x in columns.items()}
    assert excess(FORMULAS[name], number, columns)[0] == 0
    leave_out(monkeypatch)
    assert excess(FORMULAS[name], number, columns)[0] > 0


def on_a_wayward_device(function, columns, random):
    """float16, with each result as far out as Vulkan lets it be, and each use flushed or fused at random."""
    graph = trace_kernel(function, pr.number("float16"), dict.fromkeys(columns, ()))
    count, values, unrounded = len(columns["a"]), {}, {}

    def coin():
        return random.random(count) < 0.5

    def within(z, ulps):
        """A float16 next to z, or one as far from it as so many ulps allow."""
        ulp, up = (
            np.maximum(np.ldexp(1.0, np.frexp(z)[1] - 11), 2.0**-24) * (z != 0) + 2.0**-24 * (z == 0),
            coin(),
        )
        if not np.any(ulps):
            return np.where(up, np.ceil(z / ulp), np.floor(z / ulp)) * ulp
        return np.where(up, np.floor(z / ulp + ulps), np.ceil(z / ulp - ulps)) * ulp

    def read(node, fuses=False):
        x = np.where(coin(), unrounded[node], values[node]) if fuses and node in unrounded else values[node]
        return np.where(coin() & (abs(x) < 2.0**-14), 0, x)

    for node in graph.nodes:
        if not node.operands:
            x = columns[node.name] if node.operation == "input" else np.full(count, float(node.constant))
            values[node] = within(x, 0)
            continue
        operands = [read(x, node.operation in ("add", "subtract")) for x in node.operands]
        if node.operation == "multiply" and node.operands[0] is node.operands[1]:
            operands[1] = operands[0]
        z = OPERATIONS[node.operation].machine(*operands)
        match node.operation:
            case "multiply":
                unrounded[node], values[node] = z, within(z, 0)
            case "divide":
                values[node] = within(z, 2.5)
            case "sqrt":
                values[node] = np.where(z == 0, 0, within(1 / within(1 / z, 2), 2.5))
            case "exp2":
                values[node] = within(z, 1 + 2 * abs(operands[0]))
            case "sin":
                values[node] = z + np.where(coin(), 2.0**-7, -(2.0**-7))
            case _:
                values[node] = within(z, 0)
    return read(graph.outputs[0])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: a / b,
        lambda a, b: a * b - a * b,
        lambda a, b: ((p := a * b) + 1) - p,
        lambda a, b: (a + b) - a,
        lambda a, b: a / pr.sqrt(a * a + b * b),
        lambda a, b: pr.sin(a) * pr.exp2(b * TENTH),
    ],
)
def test_no_result_that_a_specification_allows_is_past_the_limit(function):
    random = np.random.default_rng(0)
    a, b = np.ldexp(random.uniform(-1, 1, (2, 2000)), random.choice([-15, -7, 0, 1], (2, 2000)))
    columns = {"a": a, "b": b}
    graph = trace_kernel(function, pr.number("float16"), dict.fromkeys(columns, ()))
    truth = replay(graph.nodes, dict(zip(graph.inputs, (a, b), strict=True)), pr.number("float64"))[
        graph.outputs[0]
    ]
    error = np.max([abs(on_a_wayward_device(function, columns, random) - truth) for _ in range(12)], axis=0)
    limit = limits(function, "float16", columns, accuracy="vulkan")
    assert np.all((error * (1 - 1e-9) <= limit) | np.isinf(limit)) and np.isfinite(limit).mean() > 0.5
    assert np.any(error > limits(function, "float16", columns))  # which IEEE rounding does not allow for
