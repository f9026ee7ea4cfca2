"""A limit on any device holds for each way in which an API lets a built-in be computed.

The other ways are written out here from the specifications, and run in NumPy. They share no code with the
proof's own formulas.
"""

import math
from functools import reduce
from itertools import permutations
from operator import add

import numpy as np
import pytest
from shader_runs import needs_glslang, written

import precision as pr
from precision.bounds.errors import Errors
from precision.bounds.proof import domain_of, steps_of
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.languages.spirv.floats import FLOATS
from precision.languages.spirv.values import scalars

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
COUNT = 400


class Wayward:
    """A float16 under Vulkan, or a float32 under Direct3D, with each result as far out as it may be."""

    __array_ufunc__ = None

    def __init__(self, x, api, random):
        self.x, self.api, self.random = x, api, random
        self.bits, self.normal = (11, 2.0**-14) if api == "vulkan" else (24, 2.0**-126)

    def coin(self):
        return self.random.random(COUNT) < 0.5

    def read(self, other):
        x = other.x if isinstance(other, Wayward) else self.off(np.full(COUNT, float(other))).x
        return np.where(self.coin() & (abs(x) < self.normal), 0, x)

    def off(self, z, ulps=0, absolute=0):
        ulp, up = np.ldexp(1.0, np.frexp(np.fmax(abs(z), self.normal))[1] - self.bits), self.coin()
        if np.any(ulps) or np.any(absolute):
            reach = ulps + absolute / ulp
            steps = np.where(up, np.floor(z / ulp + reach), np.ceil(z / ulp - reach))
        else:
            steps = np.where(up, np.ceil(z / ulp), np.floor(z / ulp))
        steps = np.rint(z / ulp) if self.api == "d3d11" and not np.any(ulps + absolute) else steps
        return Wayward(steps * ulp, self.api, self.random)

    def __add__(self, other):
        return self.off(self.read(self) + self.read(other))

    def __mul__(self, other):
        return self.off(self.read(self) * self.read(other))

    def __neg__(self):
        return Wayward(-self.x, self.api, self.random)

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, other):
        if self.api == "d3d11":
            return self * self.off(1 / self.read(other), 1)
        return self.off(self.read(self) / self.read(other), 2.5)

    __radd__, __rmul__ = __add__, __mul__

    def then(self, function):
        return Wayward(function(self.x), self.api, self.random)

    def rsqrt(self):
        z = 1 / np.sqrt(self.read(self))
        return self.off(z, 2) if self.api == "vulkan" else self.off(z, absolute=z * 2.0**-21)

    def sqrt(self):
        x = self.read(self)
        root = self.off(np.sqrt(x), 1) if self.api == "d3d11" else self.off(1 / self.rsqrt().x, 2.5)
        return root.then(lambda z: np.where((x == 0) | np.isnan(z), 0, z))

    def exp2(self):
        return self.off(np.exp2(self.x), absolute=np.exp2(self.x) * 2.0**-21)

    def exp(self):
        if self.api == "d3d11":
            return (self * math.log2(math.e)).exp2()
        return self.off(np.exp(self.read(self)), 1 + 2 * abs(self.x))

    def log2(self):
        z = np.log2(self.x)
        return self.off(z, absolute=2.0**-21 * np.fmax(abs(z), 1))

    def log(self):
        if self.api == "d3d11":
            return self.log2() * math.log(2)
        near_one = (self.x >= 0.5) & (self.x <= 2)
        return self.off(np.log(self.x), 3 * ~near_one, 2.0**-7 * near_one)

    def wave(self, function):
        return self.off(function(self.read(self)), absolute=2.0**-7 if self.api == "vulkan" else 0.0008)

    def atan2(self, x):
        return self.off(np.arctan2(self.read(self), self.read(x)), 5)


def sums(*terms):
    """In every order, and in pairs."""
    for order in permutations(terms):
        yield reduce(add, order)
        if len(order) == 4:
            yield (order[0] + order[1]) + (order[2] + order[3])


def dots(x, y):
    return sums(*(p * q for p, q in zip(x, y, strict=True)))


def mixes(x, y, a):
    return [x * (1 - a) + y * a, x + a * (y - x), *sums(x, -(x * a), y * a)]


def smoothsteps(x, low, high):
    for share in (x - low) / (high - low), x / (high - low) - low / (high - low):
        t = share.then(lambda t: np.clip(t, 0, 1))
        yield from (t * t * (3 - 2 * t), t * (t * (3 - t * 2)), 3 * t * t - t * t * t * 2)


def refractions(a, b, c, d, eta):
    for cosine in dots((c, d), (a, b)):
        k = 1 - eta * (eta * (1 - cosine * cosine))
        yield (eta * a - (eta * cosine + k.sqrt()) * c).then(lambda z, k=k: np.where(k.x < 0, 0, z))


def first(op, *operands):
    return next(iter(scalars(FLOATS[op](*operands))))


BOTH, SIGNED, UNIT = ("vulkan", "d3d11"), (-3, 3), (0, 1)
# The APIs, the ranges, the reader's own call, and the other ways.
BUILT_INS = {
    "dot": (BOTH, [SIGNED] * 8, lambda *x: first("Dot", x[:4], x[4:]), lambda *x: dots(x[:4], x[4:])),
    "matrix": (
        BOTH,
        [SIGNED] * 6,
        lambda *x: first("MatrixTimesVector", tuple((m, m) for m in x[:3]), x[3:]),
        lambda *x: dots(x[:3], x[3:]),
    ),
    "mix": (BOTH, [(-90, 90), SIGNED, UNIT], lambda *x: first("FMix", *x), mixes),
    "smoothstep": (
        BOTH,
        [(3, 5), (3, 3.5), (4, 5)],
        lambda x, low, high: first("SmoothStep", low, high, x),
        smoothsteps,
    ),
    "length": (BOTH, [SIGNED] * 3, lambda *x: first("Length", x), lambda *x: [s.sqrt() for s in dots(x, x)]),
    "distance": (
        BOTH,
        [SIGNED] * 4,
        lambda *x: first("Distance", x[:2], x[2:]),
        lambda a, b, c, d: [((c - a) * (a - c) * -1 + (b - d) * (b - d)).sqrt()],
    ),
    "normalize": (
        BOTH,
        [SIGNED] * 3,
        lambda *x: first("Normalize", x),
        lambda *x: [z for s in dots(x, x) for z in (x[0] * s.rsqrt(), x[0] / s.sqrt())],
    ),
    "cross": (
        BOTH,
        [SIGNED] * 6,
        lambda *x: first("Cross", x[:3], x[3:]),
        lambda *x: [x[1] * x[5] - x[2] * x[4]],
    ),
    "reflect": (
        BOTH,
        [SIGNED] * 6,
        lambda *x: first("Reflect", x[:3], x[3:]),
        lambda *x: [x[0] - s * (2 * x[3]) for s in dots(x[:3], x[3:])],
    ),
    "refract": (
        BOTH,
        [(-0.7, 0.7)] * 4 + [(0.5, 1)],
        lambda *x: first("Refract", x[:2], x[2:4], x[4]),
        refractions,
    ),
    "inversesqrt": (BOTH, [(0.01, 9)], lambda x: first("InverseSqrt", x), lambda x: [x.rsqrt()]),
    "exp": (BOTH, [(-9, 9)], lambda x: first("Exp", x), lambda x: [x.exp()]),
    "log": (BOTH, [(0.01, 9)], lambda x: first("Log", x), lambda x: [x.log()]),
    "pow": (
        ["d3d11"],
        [(0.01, 9), (-9, 9)],
        lambda *x: first("Pow", *x),
        lambda x, y: [(y * x.log2()).exp2()],
    ),
    "sin": (["d3d11"], [(-314, 314)], lambda x: first("Sin", x), lambda x: [x.wave(np.sin)]),
    "tan": (
        ["vulkan"],
        [(-1.4, 1.4)],
        lambda x: first("Tan", x),
        lambda x: [x.wave(np.sin) / x.wave(np.cos)],
    ),
    "asin": (["vulkan"], [(-1, 1)], lambda x: first("Asin", x), lambda x: [x.atan2((1 - x * x).sqrt())]),
    "acos": (["vulkan"], [(-1, 1)], lambda x: first("Acos", x), lambda x: [(1 - x * x).sqrt().atan2(x)]),
    "sinh": (["vulkan"], [SIGNED], lambda x: first("Sinh", x), lambda x: [(x.exp() - (-x).exp()) * 0.5]),
    "cosh": (["vulkan"], [SIGNED], lambda x: first("Cosh", x), lambda x: [(x.exp() + (-x).exp()) * 0.5]),
    "tanh": (
        ["vulkan"],
        [SIGNED],
        lambda x: first("Tanh", x),
        lambda x: [((x.exp() - (-x).exp()) * 0.5) / ((x.exp() + (-x).exp()) * 0.5)],
    ),
    "asinh": (["vulkan"], [(-5, 5)], lambda x: first("Asinh", x), lambda x: [(x + (x * x + 1).sqrt()).log()]),
    "acosh": (["vulkan"], [(1, 9)], lambda x: first("Acosh", x), lambda x: [(x + (x * x - 1).sqrt()).log()]),
    "atanh": (
        ["vulkan"],
        [(-0.9, 0.9)],
        lambda x: first("Atanh", x),
        lambda x: [((1 + x) / (1 - x)).log() * 0.5],
    ),
}


def limits_at(function, number, columns, api):
    """Of each point by itself."""
    names = [f"x{i}" for i in range(len(columns))]
    ranges = Ranges.of(None, number, dict.fromkeys(names, (-1000, 1000)))
    graph = trace_kernel(lambda **x: function(*x.values()), number, ranges.shapes)
    errors = Errors.of(*graph.outputs, *steps_of(graph, ranges, api), domain_of(ranges))
    return errors(columns, columns, False)[0]


@pytest.mark.parametrize(
    ("name", "api"), [(name, api) for name, (apis, *_) in BUILT_INS.items() for api in apis]
)
def test_no_way_to_compute_a_built_in_is_past_the_limit(name, api):
    _, ranges, function, ways = BUILT_INS[name]
    random, number = np.random.default_rng(0), "float16" if api == "vulkan" else "float32"
    x = np.array([random.uniform(*ends, COUNT) for ends in ranges])
    shrinks = np.array([[low <= 0] for low, _ in ranges]) & (random.random(x.shape) < 0.3)
    x = np.ldexp(x, -random.integers(0, 18, x.shape) * shrinks).astype(number).astype(float)
    columns = {f"x{i}": column for i, column in enumerate(x)}
    truth = pr.evaluate(lambda **x: function(*x.values()), "float64", **columns)
    results = [z.x for _ in range(8) for z in ways(*(Wayward(column, api, random) for column in x))]
    error, limit = abs(results - truth).max(0), limits_at(function, pr.number(number), x, api)
    assert np.all((error <= limit * (1 + 1e-6)) | np.isinf(limit)) and np.isfinite(limit).mean() > 0.9
    assert np.nanmax(error / limit) > 0.3  # and it is not far above them


def test_every_instruction_of_the_reader_is_accounted_for():
    """A new one must be marked and given formulas, or be exact, or have just the one formula."""
    single = "FAdd FSub FMul FDiv Sqrt Sin Cos Atan Atan2 Pow Exp Log Exp2 Log2 InverseSqrt Tan Asin Acos"
    exact = "FNegate FAbs FSign Floor Ceil Trunc RoundEven Step FMin FMax NMin NMax Fract ModfStruct"
    rounded = "FConvert ConvertSToF ConvertUToF QuantizeToF16 VectorTimesScalar MatrixTimesScalar"
    one_formula = "OuterProduct Fma FMod FRem Radians Degrees"
    marked = """Dot MatrixTimesVector VectorTimesMatrix MatrixTimesMatrix Cross Length Distance Normalize
        Reflect Refract FaceForward FMix SmoothStep FClamp NClamp Round Ldexp Sinh Cosh Tanh Asinh Acosh Atanh
        Determinant MatrixInverse"""
    assert set(FLOATS) <= set(f"{single} {exact} {rounded} {one_formula} {marked}".split())


def proof_of(tmp_path, declarations, expression, api, **inputs):
    text = f"#version 310 es\nprecision highp float;\n{declarations} out float o;\n"
    text += f"void main() {{ o = {expression}; }}"
    return pr.bound(written(tmp_path, text), accuracy=api, **inputs)


def test_a_dot_may_be_summed_from_its_last_component():
    proof = pr.bound(pr.dot, x=[4096, 4096, (0, 1)], y=[1, -1, 0.5], accuracy="d3d11")
    z = np.float32(0.5 + 2**-12)
    backwards = abs((z * np.float32(0.5) - 4096 + 4096) - z * np.float32(0.5))
    assert 1.2e-4 < backwards <= proof.error < 5e-4


def test_a_mix_may_start_from_its_first_argument():
    proof = pr.bound(pr.mix, x=(1000, 1001), y=(0, 1), a=1, accuracy="vulkan")
    x, y = np.float32([1000, 2**-15])
    assert 3e-5 < abs(x + (y - x) - y) <= proof.error < 1.3e-4


def test_what_cancels_between_our_steps_of_a_built_in_need_not_on_a_device():
    def ratio(v):
        return pr.normalize(v).x - pr.normalize(v).x

    assert pr.bound(ratio, v=[3, 4, 12]).error < 1e-16
    assert pr.bound(ratio, v=[3, 4, 12], accuracy="gles").error > 2 * 2.5 * 2**-26


@needs_glslang
@pytest.mark.parametrize(
    ("expression", "name", "apis"),
    [
        ("determinant(mat2(x, 1, 2, 3))", "determinant", "vulkan wgsl gles d3d11"),
        ("inverse(mat2(x, 3, 2, 3))[0][0]", "inverse", "vulkan"),
        ("sin(x)", "sin", "gles"),
        ("tanh(x)", "tanh", "gles d3d11"),
        ("atan(x)", "atan", "d3d11"),
        ("dFdx(x)", "derivative", "wgsl gles"),
    ],
)
def test_where_nothing_is_promised_there_is_no_bound(tmp_path, expression, name, apis):
    inputs = {"x": (0, 1)} | ({"x_dx": 0.25} if name == "derivative" else {})
    for api in apis.split():
        proof = proof_of(tmp_path, "in float x;", expression, api, **inputs)
        assert (proof.error, proof.reason) == (math.inf, f"{api} promises no accuracy for {name} (o, line 4)")


@needs_glslang
def test_what_a_language_leaves_undefined(tmp_path):
    def proof(expression, x):
        return proof_of(tmp_path, "in float x;", expression, "vulkan", x=x)

    assert "edges that do not rise" in proof("smoothstep(1.0, 0.0, x)", (0, 1)).reason
    assert "limits in the wrong order" in proof("clamp(0.5, x, 1.0)", (0, 2)).reason
    assert 1 <= proof("round(x)", 2.5).error <= 2 and proof("round(x)", 2.25).error == 0
    assert proof("pow(smoothstep(0.0, 1.0, x), 2.2) + sqrt(1.0 - clamp(x, 0.0, 1.0))", (-1, 2)).error < 0.001


@needs_glslang
def test_mediump_may_end_at_two_to_the_fourteenth(tmp_path):
    def proof(x):
        return proof_of(tmp_path, "in mediump float x;", "x * 2.0", "vulkan", x=x)

    assert "may overflow mediump" in proof((10000, 30000)).reason and proof((8000, 8200)).error == math.inf
    assert 8 <= proof((4000, 8000)).error < 17
    half = pr.bound(lambda x: x * 2, "float16", x=(10000, 30000), accuracy="vulkan")
    assert half.error == pytest.approx(32, abs=0.01)  # a type that says float16 is one


def test_mediump_may_be_rounded_for_one_use_and_not_for_another():
    def lost(x):
        return pr.cast(low := pr.cast(x, "mediump"), "float32") - pr.cast(low + 0, "float32")

    assert pr.bound(lost, x=1 + 2**-11, accuracy="vulkan").error >= 2**-11


@needs_glslang
@pytest.mark.parametrize(("api", "words"), [("d3d11", "only with `precise`"), ("wgsl", "WGSL cannot demand")])
def test_the_limit_itself_says_that_it_needs_precise(tmp_path, precision_command, api, words):
    proof_of(tmp_path, "in float x;", "(x + 1.0) - 1.0", api, x=1)
    _, text, _ = precision_command("bound", tmp_path / "test.frag", "--input", "x=0:1", "--accuracy", api)
    assert words in " ".join(text.split("proven")[1].split("found")[0].split())
