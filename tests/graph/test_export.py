"""Exported code, compiled and run, gives the measured bits."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from oracles import same_bits
from shader_runs import needs_glslang, written

import precision as pr
from precision.devices.opengl.context import open_context
from precision.measuring.config import Config, draw
from precision.numbers.operations import OPERATIONS

ROOT = Path(__file__).parents[2]
A, B, T = np.random.default_rng(0).uniform(-4, 4, (3, 200)).astype(np.float32)
METHODS = ["barycentric", "difference", "plane", "incremental", "homogeneous", "spans8", "affine"]


def tricky(a, b, t):
    """What a compiler would like to fuse, reorder or fold."""
    half = a * b + t
    lost = (a + 1000) - 1000 - (b - (t - a)) * -0.1
    chosen = pr.where((a < b) & ~(t == 0) | (b >= 3), pr.floor(lost) / (3 * (t * a)), -(0.5 * -abs(half)))
    return pr.sqrt(abs(chosen)) / 7 + pr.mul_add(a, pr.sqrt(2) / 3, lost) + pr.fract(half) * (a > 0)


def mixed(a, b, t):
    return (pr.cast(a, "float16") * 0.1 + pr.cast(b, "float16")) * 3 * t + pr.cast(t, "float64") / 3


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


def compiled(source, folder, *flags):
    (folder / "f.c").write_text(source, encoding="utf-8")
    run = [program("gcc"), "-O3", "-Wall", "-Werror", "-fPIC", *flags, "-c", "f.c"]
    subprocess.run(run, cwd=folder, check=True)
    subprocess.run([run[0], "-shared", "f.o", "-o", "f.so", "-lm"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "f.so"))


@pytest.mark.parametrize("flags", [["-march=native"], ["-march=native", "-ffast-math"]])
@pytest.mark.parametrize(
    ("kernel", "number"),
    [(tricky, "float32"), (tricky, "float32:fma"), (tricky, "float64"), (mixed, "float32")],
)
def test_c_gives_our_bits(kernel, number, flags, tmp_path):
    source = pr.export(kernel, "c", number)
    function = getattr(compiled(source, tmp_path, *flags), kernel.__name__)
    function.argtypes = [ctypes.c_double if number == "float64" else ctypes.c_float] * 3
    function.restype = ctypes.c_double if f"double {kernel.__name__}(" in source else ctypes.c_float
    found = np.array([function(*row) for row in zip(A, B, T, strict=True)])
    assert same_bits(found, pr.evaluate(kernel, number, a=A, b=B, t=T))


@pytest.mark.parametrize("method", METHODS)
def test_a_method_in_c_draws_what_measure_does(method, tmp_path):
    case = pr.case_from_arrays(
        [[-0.9, -1, 0, 1], [2.7, -2, 0, 3], [0.1, 6, 0, 7]], {"u": [0.1, 7.7, 3]}, (24, 16)
    )
    source, table = pr.export(method, "c"), pr.measure(case, method=method)
    function = getattr(compiled(source, tmp_path), method)
    function.restype = ctypes.c_float
    corners = [(ctypes.c_float * 3)(*x.floats()[0]) for x in draw(case, Config.of(method=method)).corners(0)]
    size = [
        n
        for n, name in zip(case.viewport, ["width", "height"], strict=True)
        if re.search(f"float {name}[,)]", source)
    ]
    found = [
        function(*corners, *map(ctypes.c_float, [x + 0.5, y + 0.5, *size]))
        for x, y in zip(table.x, table.y, strict=True)
    ]
    assert len(found) > 50
    assert found == table.value.tolist()


def test_vectors_and_several_results_in_c(tmp_path):
    def lit(normal, light):
        unit = pr.normalize(normal)
        return {"unit": unit, "diffuse": pr.max(pr.dot(unit, light), 0)}

    vector = ctypes.c_float * 3
    unit, diffuse = vector(), ctypes.c_float()
    library = compiled(pr.export(lit, "c", normal=3, light=3), tmp_path)
    library.lit(vector(1, 2, 3), vector(0, 1, 0), unit, ctypes.byref(diffuse))
    expected = pr.evaluate(lit, "float32", normal=[1, 2, 3], light=[0, 1, 0])
    assert (list(unit), diffuse.value) == (expected["unit"].tolist(), expected["diffuse"])
    with pytest.raises(pr.InputError, match="give its length"):
        pr.export(lit, "c")


def on_mesa(source, call):
    """What a `call` of exported GLSL leaves in `found`, for each of A, B and T as `given`."""
    try:
        context = open_context("llvmpipe")
    except pr.InputError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
    version = "320 es" if "ES 3.20" in source else "400"
    text = f"#version {version}\n{source}in vec3 given; out float found; void main() {{ {call}; }}"
    shader = context.program(text, f"#version {version}\nvoid main() {{}}", varyings=["found"])
    given, found = context.buffer(np.stack([A, B, T], axis=1).tobytes()), context.buffer(reserve=A.nbytes)
    context.simple_framebuffer((1, 1)).use()
    context.vertex_array(shader, given, "given").transform(found, mode=0)
    numbers = np.frombuffer(found.read(), np.float32)
    context.release()
    return numbers


def test_glsl_on_mesa_gives_our_bits():
    found = on_mesa(pr.export(tricky, "glsl"), "found = tricky(given.x, given.y, given.z)")
    assert same_bits(found, pr.evaluate(tricky, "float32", a=A, b=B, t=T))


@needs_glslang
@pytest.mark.parametrize(
    ("body", "is_es"),
    [
        (
            "switch (int(a.x)) { case -3: o += 1.; case -1: o += 2.; break; default: o += 8.; case 2: o++; }",
            True,
        ),
        ("float z = floor(abs(a.x) / 2.); o = float(isnan(z / z)) + 2. * float(isinf(1. / z));", True),
        ("o = max(sqrt(a.x), a.y) + 9. * min(a.y, sqrt(a.z)) + 99. * clamp(sqrt(a.y), 0., 1.);", True),
        ("o = float(!(sqrt(a.x) < 1.)) + 2. * float((a.y + 1e8) - 1e8 > 0.);", True),
        ("o = (a.y + 1e8) - 1e8;", True),
        ("o = float(int(a.x) * 1234567891 % 8 & 7);", True),
    ],
)
def test_a_shader_is_exported_in_the_version_that_the_heading_names(body, is_es, tmp_path):
    text = f"#version 310 es\nprecision highp float; in vec3 a; out float o; void main() {{ o = 0.; {body} }}"
    source = pr.export(shader := written(tmp_path, text), "glsl")
    expected = pr.evaluate(shader, "float32", a=np.stack([A, B, T], axis=1))["o"]
    assert ("ES 3.20" in source) == is_es and same_bits(on_mesa(source, "test(given, found)"), expected)


def test_what_a_language_lacks_in_float64_is_refused():
    with pytest.raises(pr.InputError, match="GLSL has no sin in float64"):
        pr.export(lambda x: pr.sin(x), "glsl", "float64")


def every_operation(a, b, t):
    numeric = [
        name
        for name, meaning in OPERATIONS.items()
        if not (meaning.decides or meaning.is_on_bits) and name != "where"
    ]
    return tricky(a, b, t), *(a.apply(name, *(a, b, t)[: OPERATIONS[name].arity]) for name in numeric)


def check_compiles(source, language, folder):
    if language == "c":
        return compiled(source, folder)
    start, main, flags = {
        "glsl": ("#version 450\n", "void main() {}", []),
        "hlsl": ("", "float4 main() : SV_Target { return 0; }", ["-D", "-V", "-e", "main", "-o", "f.spv"]),
    }[language]
    (folder / "f.frag").write_text(start + source + main, encoding="utf-8")
    subprocess.run([program("glslangValidator"), *flags, "f.frag"], cwd=folder, check=True)


@pytest.mark.parametrize("language", ["c", "glsl", "hlsl"])
def test_every_operation_and_method_compiles(language, tmp_path):
    sources = [pr.export(kernel, language) for kernel in (every_operation, mixed, *METHODS)]
    assert len(set(sources)) == 9
    check_compiles("".join(sources), language, tmp_path)


@pytest.mark.parametrize("language", ["c", "glsl", "hlsl"])
def test_a_users_names_stay_names(language, tmp_path, precision_command):
    path = tmp_path / "odd.fpcore"
    path.write_text(
        '(FPCore (float x*/y gl_x x-y x.y __a sinf) :name "f(){}\\" */\n#error" :precision binary32\n'
        "(let ([in (+ float x*/y)] [half (* gl_x x-y)])"
        " (- (* in in) (/ (sin (* half half)) (+ x.y (* __a sinf))))))",
        encoding="utf-8",
    )
    code, source, _ = precision_command("export", path, "--to", language)
    assert code == 0
    assert (" half = " if language == "c" else " half_ = ") in source
    check_compiles(source, language, tmp_path)


@pytest.mark.parametrize(
    ("kernel", "number"), [(tricky, "float32:fma"), (tricky, "e7m16:rtz"), (mixed, "float32")]
)
def test_fpcore_reads_back_with_the_same_values_and_truth(kernel, number, tmp_path):
    path = tmp_path / "f.fpcore"
    path.write_text(pr.export(kernel, "fpcore", number), encoding="utf-8")
    formula = pr.read_fpcore(path)
    ours, theirs = (
        pr.measure_kernel(f, n, a=A, b=B, t=T) for f, n in ((kernel, number), (formula, formula.number))
    )
    assert ours.equals(theirs)


def test_fpcore_has_a_word_for_every_operation():
    assert {"while", "fma", "cast", "atan2", "fabs", "if"} <= set(
        re.findall(r"\((\w+) ", pr.export(every_operation, "fpcore"))
    )


def test_the_manual_shows_real_output():
    def lerp(a, b, t):
        difference = b - a
        return a + t * difference

    assert pr.export(lerp, "glsl") in (ROOT / "docs/reference/export.md").read_text(encoding="utf-8")
    assert "float lerp(float a, float b, float t)\n" in pr.export(lerp, "c")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["plane", "--to", "c", "--number", "q16.16"], "C has no type for q16.16"),
        (["plane", "--to", "fpcore", "--number", "float32:ftz"], "no precision for float32:ftz"),
        (["plane", "--to", "rust"], "unknown language 'rust'"),
        (["plain", "--to", "c"], "unknown method 'plain'"),
    ],
)
def test_what_cannot_be_exported_is_named(arguments, words, precision_command):
    code, out, error = precision_command("export", *arguments)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert words in error


@pytest.mark.parametrize(
    ("name", "in_c", "in_glsl"),
    [("smoothstep", "smoothstep", "smoothstep_kernel"), ("round", "round_kernel", "round_kernel"),
     ("y0", "y0_kernel", "y0"), ("add", "add", "add"), ("dist", "dist", "dist"), ("line", "line", "line_")],
)  # fmt: skip
def test_a_function_keeps_its_name_unless_the_language_has_it(name, in_c, in_glsl, tmp_path):
    def kernel(a):
        return a * 3

    kernel.__name__ = name
    assert hasattr(compiled(pr.export(kernel, "c"), tmp_path), in_c)
    assert f"float {in_glsl}(" in pr.export(kernel, "glsl")


def test_a_formula_that_cannot_be_exported_is_named_and_the_rest_go_on(tmp_path, precision_command):
    path = tmp_path / "two.fpcore"
    path.write_text('(FPCore (n) :name "count" (while (< i n) ([i 0 (+ i 1)]) i)) (FPCore twice (x) (+ x x))')
    code, source, said = precision_command("export", path, "--to", "c")
    assert code == 0 and "double twice(" in source and "skipped count" in said and "`while`" in said
    assert precision_command("export", path, "--to", "c", "--name", "count")[0] == 2
