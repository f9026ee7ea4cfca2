"""A shader's integers, bit casts and packing functions, beside NumPy's own integers and floats."""

import ctypes
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from shader_runs import needs_glslang, written

import precision as pr
from precision.graph.nodes import Graph, Node
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace_kernel
from precision.numbers.binary import INT32, UINT32
from precision.numbers.integers import PACKED, bits_of, exact_bits_of, float_of
from precision.numbers.operations import OPERATIONS

RANDOM = np.random.default_rng(0)
WORDS = np.uint32([0, 1, 2**31, 2**32 - 1, 2**31 - 1, 65536, *RANDOM.integers(2**32, size=58)])
IN_NUMPY = {
    **{"add": np.add, "subtract": np.subtract, "multiply": np.multiply, "modulo": np.mod},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **{"shift_left": lambda a, b: a << (b & 31), "shift_right": lambda a, b: a >> (b & 31)},
    "divide": lambda a, b: (a - np.fmod(a, b)) // b,
}
PCG = """uint pcg(uint v) {
    uint state = v * 747796405u + 2891336453u;
    uint word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}"""


def shader(folder, body, inputs="in float x;", output="uint"):
    start = "#version 310 es\nprecision highp float; precision highp int;"
    return written(folder, f"{start}\n{inputs} out {output} o;\n{PCG}\nvoid main() {{ {body} }}")


def pcg(v):
    state = v * np.uint32(747796405) + np.uint32(2891336453)
    word = ((state >> ((state >> 28) + 4)) ^ state) * np.uint32(277803737)
    return (word >> 22) ^ word


@pytest.mark.parametrize("number", [INT32, UINT32])
def test_every_integer_operation_is_numpys_as_drawn_and_in_truth(number, compile_policy):
    a, b = WORDS.astype(number.name), (WORDS[::-1] >> (WORDS % 31) | 2).astype(number.name)
    inputs = Node("input", number), Node("input", number)
    graph = Graph.of(inputs, [Node(f"{name}_{number.name}", number, inputs) for name in IN_NUMPY])
    expected = [function(a, b).tolist() for function in IN_NUMPY.values()]
    samples = a.astype(float), b.astype(float)
    assert [x.tolist() for x in Program(graph).floats(*samples)] == expected
    assert [x.hi.tolist() for x in Reference(graph).truths(*samples)] == expected
    assert [(x + radius).tolist() for x, radius in Reference(graph).screen(*samples)] == expected
    exactly = (OPERATIONS[node.operation].exact for node in graph.outputs)
    assert [list(map(exact, a.tolist(), b.tolist())) for exact in exactly] == expected


@pytest.mark.parametrize("name", PACKED)
def test_bits_are_numpys(name):
    bits = (
        np.arange(2**16, dtype="u2") if name == "float16" else RANDOM.integers(2**32, size=10**4, dtype="u4")
    )
    with np.errstate(all="ignore"):
        floats = bits.view(name).astype(float)
        np.testing.assert_array_equal(float_of(PACKED[name], bits.astype(float)), floats)
        numbers = floats[np.isfinite(floats)]
        x = np.concatenate([numbers, (numbers[1:] + numbers[:-1]) / 2, numbers * 1.0003, [np.inf, -1e300]])
        expected = x.astype(name).view(bits.dtype)
        np.testing.assert_array_equal(bits_of(PACKED[name], x), expected)
    some = np.flatnonzero(np.isfinite(x) & (x != 0))[::97]
    assert [exact_bits_of(PACKED[name], Fraction(each)) for each in x[some]] == expected[some].tolist()


@needs_glslang
def test_a_pcg_hash_is_a_few_exact_nodes(tmp_path):
    kernel, x = shader(tmp_path, "o = pcg(uint(x));"), np.arange(0, 6400, 100)
    table = pr.measure_kernel(kernel, "float32", x=x)
    assert table.value.tolist() == table.truth.tolist() == pcg(np.uint32(x)).tolist()
    assert len(trace_kernel(kernel, pr.number("float32"), {"x": ()}).nodes) < 30


@needs_glslang
def test_the_true_bits_are_those_of_the_true_value_rounded_once(tmp_path):
    x = np.float32(RANDOM.uniform(1, 2, 64))
    table = pr.measure_kernel(shader(tmp_path, "o = floatBitsToUint(x * x * x);"), "float32", x=x)
    assert table.value.tolist() == (x * x * x).view("u4").tolist()
    assert (
        table.truth.tolist() == np.float32(x.astype(float) ** 3).view("u4").tolist() != table.value.tolist()
    )


@needs_glslang
def test_the_bits_of_a_tie_are_settled(tmp_path):
    kernel = shader(tmp_path, "o = packHalf2x16(vec2(x / 3.0 * 3.0, 0));")
    table = pr.measure_kernel(kernel, "float32", x=[2049, 2051])
    assert table.truth.tolist() == np.float16([2048, 2052]).view("u2").tolist()


@needs_glslang
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("Half2x16", "f2"), ("Unorm2x16", "u2"), ("Snorm2x16", "i2"), ("Unorm4x8", "u1"), ("Snorm4x8", "i1")],
)
def test_packing_is_by_the_specification(tmp_path, name, dtype):
    n, is_half = int(name[name.index("x") - 1]), dtype == "f2"
    x, white = np.float32(RANDOM.uniform(-1.2, 1.2, (64, n))), 1 if is_half else np.iinfo(dtype).max
    codes = (x if is_half else np.rint(x.clip(-(dtype[0] == "i"), 1) * white)).astype(dtype)
    packed = pr.evaluate(shader(tmp_path, f"o = pack{name}(x);", f"in vec{n} x;"), "float32", x=x)["o"]
    assert packed.tolist() == codes.view("u4").ravel().tolist()
    both = shader(tmp_path, f"highp uint w = pack{name}(x); o = unpack{name}(w);", f"in vec{n} x;", f"vec{n}")
    unpacked = pr.evaluate(both, "float32", x=x)["o"]
    assert unpacked.tolist() == (np.float32(codes) / np.float32(white)).tolist()


MIXED = """int i = int(x) - 50; uint h = pcg(floatBitsToUint(x) + uint(n));
    int k = (i * 123456789 << 3) / 7 + (i + 50) % 5 + (i > 3 ? -1 : abs(i) >> 1);
    o = h ^ uint(k) ^ packHalf2x16(unpackHalf2x16(h & 0x3fff3fffu))
        ^ uint(intBitsToFloat(~k & 0x43ffffff));"""


@needs_glslang
@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is missing")
def test_exported_c_has_integers_and_the_same_bits(tmp_path):
    kernel = shader(tmp_path, MIXED, "in float x; flat in int n;")
    (tmp_path / "a.c").write_text(text := pr.export(kernel, "c"))
    assert "double" not in text
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", "a.c", "-o", "a.so", "-lm"], cwd=tmp_path, check=True)
    x, n, found = np.float32(RANDOM.uniform(0, 100, 64)), RANDOM.integers(-9, 9, 64), ctypes.c_uint()
    for a, b, expected in zip(x, n, pr.evaluate(kernel, "float32", x=x, n=n)["o"], strict=True):
        ctypes.CDLL(tmp_path / "a.so").test(ctypes.c_float(a), int(b), ctypes.byref(found))
        assert found.value == expected


@needs_glslang
def test_exported_glsl_has_integers_and_the_same_bits(tmp_path):
    kernel = shader(tmp_path, MIXED, "in float x; flat in int n;")
    start = "#version 320 es\nprecision highp float; in float x; flat in highp int n; out highp uint o;\n"
    again = written(tmp_path, start + pr.export(kernel, "glsl") + "void main() { test(x, n, o); }", "b.frag")
    inputs = {"x": np.float32(RANDOM.uniform(0, 100, 64)), "n": RANDOM.integers(-9, 9, 64)}
    first, second = (pr.evaluate(each, "float32", **inputs)["o"].tolist() for each in (kernel, again))
    assert first == second


@needs_glslang
def test_a_bound_goes_through_integers(tmp_path):
    kernel = shader(tmp_path, "o = x + float((n * 3 + 1) & 7);", "in float x; flat in int n;", "float")
    assert pr.bound(kernel, "float32", x=(0, 1), n=(0, 20), time_limit=1).error < 1e-5


@needs_glslang
@pytest.mark.parametrize(("time", "verdict"), [(0.5, "clean"), (1e6, "shows")])
def test_a_hash_of_bits_is_noise_until_its_seeds_merge(tmp_path, time, verdict):
    body = "o = vec4(float(pcg(floatBitsToUint(x * 1.3 + t)) >> 8) / 16777216.);"
    shader(tmp_path, body, "in float x; uniform float t;", "vec4")
    corners = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
    table = {"fragment": tmp_path / "test.frag", "uniforms": {"t": time}}
    assert (
        pr.summary(pr.case_from_arrays(corners, {"x": [0, 2, 0.37]}, (96, 96), shader=table)).verdict
        == verdict
    )
