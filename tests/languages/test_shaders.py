import struct
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image
from shader_runs import EXAMPLES, HAS_GLSLANG, needs_glslang, written

import precision as pr

pytestmark = needs_glslang

HEAD = "#version 300 es\nprecision mediump float;\n"
X = np.random.default_rng(0).uniform(0.1, 4, 200)
half, single = np.float16, np.float32


def value(shader, output="o", **inputs):
    return pr.evaluate(shader, "float32", **inputs)[output]


def worst(table, output):
    return table[table.output == output].error.abs().max()


@pytest.mark.parametrize(
    ("seconds", "distinct", "texels"), [(1.1, 256, 0.1), (150.1, 32, 5.1), (3600.1, 2, 69.9)]
)
def test_a_scrolling_texture_collapses(seconds, distinct, texels):
    shader = pr.read_shader(EXAMPLES / "scroll.frag")
    table = pr.measure_kernel(shader, "float32", v_u=(np.arange(256) + 0.5) / 256, u_seconds=seconds)
    assert (table.value.nunique(), worst(table, "o_u") * 256) == (distinct, pytest.approx(texels))


def test_a_length_overflows_in_mediump_and_not_in_highp():
    x, shader = np.arange(400) + 0.5, pr.read_shader(EXAMPLES / "lamp.frag")
    to_lamp = np.stack([x, 0 * x + 12, 0 * x + 30], -1)
    table = pr.measure_kernel(shader, "float32", v_to_lamp=to_lamp)
    assert x[table.status == "nonfinite"].tolist() == x[254:].tolist()
    (explained,) = pr.explain(shader, "float32", v_to_lamp=to_lamp)
    overflow = next(o for o in explained.operations if o.id == explained.faults[0])
    assert (overflow.name, overflow.line, overflow.expression) == ("d", 7, "+ in length")
    cured = shader.with_text(shader.text.replace("in vec3", "in highp vec3"))
    assert (pr.measure_kernel(cured, "float32", v_to_lamp=to_lamp).status == "ok").all()


def test_a_lookup_has_its_samplers_precision():
    shader, depth = pr.read_shader(EXAMPLES / "from_depth.frag"), (500 - 50 / np.linspace(3, 60, 512)) / 499.9
    inputs = {"u_depth": depth, "v_uv": np.stack([(np.arange(512) + 0.5) / 512] * 2, -1)}
    # Literals have no precision, so the arithmetic that follows the fetch is mediump too.
    assert (value(shader, "o_distance", **inputs) == half(50) / (half(500) - half(depth) * half(499.9))).all()
    widened = shader.with_text(shader.text.replace("* 499.9", "* (499.9 + 0.0 * v_uv.x)"))
    table = pr.measure_kernel(widened, "float32", **inputs)
    assert (table.value[:512].nunique(), round(worst(table, "o_distance"), 2)) == (56, 7.66)
    cured = shader.with_text(shader.text.replace("mediump sampler2D", "highp sampler2D"))
    assert worst(pr.measure_kernel(cured, "float32", **inputs), "o_distance") < 0.0035


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("o = m * 0.1;", lambda m, h: m * half(0.1)),
        ("o = m * m + h;", lambda m, h: single(m * m) + h),
        ("float t = h * h; o = t / h;", lambda m, h: single(half(h * h)) / h),
        ("highp float t = m; o = t * 0.1;", lambda m, h: single(m) * single(0.1)),
        ("o = narrow(h) * h;", lambda m, h: single(half(h) / half(3)) * h),
        ("S s = S(h, h); o = s.m * s.m + s.h;", lambda m, h: single(half(h) * half(h)) + h),
        ("o = vec2(m, h).x / 3.0;", lambda m, h: single(m) / single(3)),
        ("o = mix(m, 2.0, m);", lambda m, h: m * (half(1) - m) + half(2) * m),
    ],
)
def test_each_operation_has_the_precision_of_its_operands(tmp_path, body, expected):
    head = "struct S { float m; highp float h; }; float narrow(float x) { return x / 3.0; }\n"
    text = f"{HEAD}{head}in float m; in highp float h; out highp float o; void main() {{ {body} }}"
    assert (value(written(tmp_path, text), m=X, h=X[::-1]) == expected(half(X), single(X[::-1]))).all()


@pytest.mark.parametrize(
    ("text", "output"),
    [
        (
            "precision mediump float; varying float x; void main() { gl_FragColor = vec4(x / 3.0); }",
            "gl_FragColor",
        ),
        (
            "// a title\r\n#version 100\r\n#extension GL_OES_standard_derivatives : require\r\n"
            "precision mediump float; varying float x;\r\n"
            "float round(float texture) { return texture / 3.0; }\r\n"
            "void main() { gl_FragData[0] = vec4(round(x)); }",
            "gl_FragData[0].x",
        ),
        ("\ufeff#version 330 core\nin mediump float x; out vec4 o; void main() { o = vec4(x / 3.0); }", "o"),
        (
            "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
            "in float x; out vec4 o; void main() { o = vec4(float16_t(x) / 3.0hf); }",
            "o",
        ),
        ("attribute mediump float x; void main() { gl_Position = vec4(x / 3.0); }", "gl_Position"),
    ],
)
def test_every_dialect_keeps_its_sixteen_bits(tmp_path, text, output):
    found = value(written(tmp_path, text, "test.glsl"), output, x=X)
    assert (found.reshape(len(X), -1)[:, 0] == half(X) / half(3)).all()


def test_defines_and_includes_keep_their_own_lines(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "third.glsl").write_text("\nfloat third(float x) {\n  return x / float(N);\n}\n")
    text = f'{HEAD}#include "third.glsl"\nin float x; out float o;\nvoid main() {{ o = third(x); }}'
    shader = written(tmp_path, text, defines={"N": 3}, includes=[tmp_path / "lib"])
    (operation,) = pr.explain(shader, "float32", x=1)[0].operations[:1]
    assert (operation.file[-10:], operation.line, operation.code) == ("third.glsl", 3, "return x / float(N);")


def test_a_spv_file_needs_no_glslang(tmp_path, monkeypatch):
    (tmp_path / "a.frag").write_text(
        "#version 310 es\nin mediump float x; out highp float o; void main() { o = x / 3.0; }"
    )
    subprocess.run([HAS_GLSLANG, "-V", "--aml", "a.frag", "-o", "a.spv"], cwd=tmp_path, check=True)
    monkeypatch.setenv("PATH", "")
    assert (value(pr.read_shader(tmp_path / "a.spv"), x=X) == half(X) / half(3)).all()
    with pytest.raises(pr.InputError, match="apt install glslang-tools"):
        pr.read_shader(tmp_path / "a.frag")
    for broken in (
        b"",
        b"text",
        struct.pack("<6I", 0x07230203, 0, 0, 0, 0, 0),
        (tmp_path / "a.spv").read_bytes()[:-8],
    ):
        (tmp_path / "b.spv").write_bytes(broken)
        with pytest.raises(pr.InputError, match="no whole SPIR-V module"):
            pr.read_shader(tmp_path / "b.spv")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("o = y;", r"test.frag:5: 'y' : undeclared identifier"),
        ("o = x * u;", "test.frag:5: the input u is not given"),
        ("o = dFdx(x);", "test.frag:5: the input x_dx is not given"),
        ("for (int i = 0; i < n; i++) o += x;", "test.frag:5: the input n is not given"),
        ("int e; o = frexp(x, e);", "test.frag:5: the instruction Frexp.* is not supported"),
        ("while (x > 0.0) o += 1.0;", "test.frag:5: this loop is endless"),
        ("for (float i = 4096.0; i < 4104.0; i++) o += x;", "endless, or takes more than 1,0.. turns"),
        ("for (;;) {}", "test.frag:5: this loop is endless"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, body, message):
    text = f"{HEAD}in float x; uniform float u; uniform int n; out float o;\nvoid main() {{\n{body}\n}}"
    with pytest.raises(pr.InputError, match=message):
        value(written(tmp_path, text), x=X[:4])


def test_a_loop_that_rounding_lengthens_is_an_error(tmp_path):
    text = HEAD + "out float o; void main() { o = 0.0; for (float t = 0.0; t < 1.0; t += 0.05) o++; }"
    turns, t = 0, half(0)
    while t < 1:
        turns, t = turns + 1, t + half(0.05)
    table = pr.measure_kernel(written(tmp_path, text), "float32")
    assert (table.value[0], table.truth[0]) == (turns, 20) and turns != 20


def test_pow_of_a_negative_number_is_nan(tmp_path):
    shader = written(tmp_path, HEAD + "in float x; out float o; void main() { o = pow(x, 2.0); }")
    assert np.isnan(value(shader, x=[-1, 3])).tolist() == [True, False]


def test_discard_and_lookups_are_results(tmp_path):
    Image.fromarray(np.uint8([[[0, 51, 255], [255, 102, 255]]])).save(tmp_path / "two.png")
    text = "in vec2 uv; uniform sampler2D map; out vec4 o;"
    text += "void main() { if (uv.y < 0.0) discard; o = texture(map, uv); }"
    shader, uv = written(tmp_path, HEAD + text), [[0.25, 0], [0.5, 0], [2049.25, 0], [0.5, -1]]
    found = pr.evaluate(shader, "float32", uv=uv, map=tmp_path / "two.png")
    assert found["discarded"].tolist() == [0, 0, 0, 1]
    assert (found["o"][:2] == half([[0, 0.2, 1, 1], [0.5, 0.3, 1, 1]])).all()
    table = pr.measure_kernel(shader, "float32", uv=uv, map=0.5)
    assert table[table.output == "texture(map).x"].error.tolist() == [0, 0, -0.25, 0]  # 2050 repeats 2049


@pytest.mark.parametrize("number", ["float16", "float64"])
@pytest.mark.parametrize("kernel", [lambda x: pr.fract(x), lambda x: pr.mod(x, 3)])
def test_an_error_is_taken_around_the_wrap(number, kernel):
    table = pr.measure_kernel(kernel, number, x=[3 - Fraction(1, 2**60), 0.5])
    assert table.value.tolist() == [0, 0.5] and table.error.tolist() == [2.0**-60, 0]


def test_a_lookup_may_depend_on_another(tmp_path, compile_policy):
    text = "in vec2 uv; uniform sampler2D map; out float o;"
    text += "void main() { o = texture(map, texture(map, uv).xx).x + uv.y; }"
    shader = written(tmp_path, HEAD.replace("mediump", "highp") + "precision highp sampler2D;" + text)
    row, centres = np.linspace(0.1, 0.9, 8) ** 2, (np.arange(8) + 0.5) / 8
    table = pr.measure_kernel(shader, "float32", uv=np.stack([X, X], 1), map=row).query("output == 'o'")
    expected = np.interp(np.interp(X, centres, row, period=1), centres, row, period=1) + X
    np.testing.assert_allclose(table.truth, expected, rtol=1e-13)
    np.testing.assert_allclose(table.value, expected, rtol=1e-5)


@pytest.mark.parametrize("saved", [("utf-8-sig", "\n"), ("cp1252", "\r\n"), ("utf-8", "\r")])
def test_a_shader_and_its_includes_may_be_saved_in_any_way(tmp_path, saved):
    def save(name, text):
        (tmp_path / name).write_bytes(text.replace("\n", saved[1]).encode(saved[0]))
        return tmp_path / name

    save(
        "third.glsl",
        "// é\nhighp float third(highp float texture) {\n  return texture / 3.0;\n}\n"
        "void put(highp float x) { gl_FragData[0].x = x; }\n",
    )
    text = "// é\n#include <third.glsl>\nvarying mediump float x;\nvoid main() { put(third(x) - 0.25); }\n"
    shader = pr.read_shader(save("a.frag", text))
    operations = pr.explain(shader, "float32", x=1)[0].operations
    assert {(each.line, each.code) for each in operations} >= {(3, "return texture / 3.0;")}
    raised = pr.tune(shader, tolerance=4e-5, x=(0.6, 0.9)).text.encode(errors="surrogateescape")
    assert raised == shader.path.read_bytes().replace(b"mediump", b"highp")


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        (
            "#version 120\nvoid main() { gl_FragColor = gl_Color * gl_TexCoord[0].s; }",
            {"gl_Color": [1, 1, 1, 1], "gl_TexCoord": np.full((4, 4), 0.5)},
        ),
        (
            "#version 120\nvoid main() { gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex; }",
            {"gl_Vertex": [1, 1, 1, 1], "gl_ModelViewProjectionMatrix": np.eye(4) / 2},
        ),
        (
            "#extension GL_OES_EGL_image_external : require\nuniform lowp samplerExternalOES video;\n"
            "void main() { gl_FragColor = texture2D(video, vec2(0)); }",
            {"video": [0.5] * 4},
        ),
        (
            "precision mediump float; varying float x; float y = x * 2.0;\n"
            "void main() { gl_FragColor = vec4(y); }",
            {"x": 0.25},
        ),
        (
            "#version 330\nin float x; out vec4 o; float fma(float a, float b, float c) { return a * b + c; }"
            "void main() { float sample = x; o = vec4(fma(sample, x, 0.25)); }",
            {"x": 0.5},
        ),
    ],
)
def test_what_only_an_earlier_version_allows(tmp_path, text, inputs):
    first, *_ = pr.evaluate(written(tmp_path, text, "a.glsl"), "float32", **inputs).values()
    assert first.tolist() == [0.5] * 4


def test_explain_names_what_turned_a_branch(tmp_path):
    body = "mediump float y = x;\no = x < 9.0 && y > 1.0 ? 5.0 : 0.0;"
    shader = written(tmp_path, f"{HEAD}in highp float x; out float o;\nvoid main() {{ {body} }}")
    (turned,), (plain,) = (pr.explain(shader, "float32", x=x) for x in (1.0001, 1.1))
    assert (turned.error, turned.wrong_branch.variable, plain.wrong_branch) == (-5, "y", None)


HIGHP = "#version 310 es\nprecision highp float; precision highp int;\n"


@pytest.mark.parametrize("other", [-1, -256, 0, 0x5A0F, -(2**31)])
def test_bit_operations_are_those_of_twos_complement(tmp_path, other):
    body = "o = ivec4(x & y, x | y, x ^ y, uint(x) >> 4 ^ uint(y) >> 1);"
    shader = written(tmp_path, f"{HIGHP}flat in int x; uniform int y; out ivec4 o; void main() {{ {body} }}")
    x, y = np.int32([2, 7, 0, -1, -77, 2**20]), np.int32(other)
    expected = np.concatenate([x & y, x | y, x ^ y, x.view("u4") >> 4 ^ y.view("u4") >> 1]).tolist()
    table = pr.measure_kernel(shader, "float32", x=x, y=other)
    assert table.value.tolist() == table.truth.tolist() == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        *[(f, 0) for f in ("max(q, 0.0)", "max(0.0, q)", "clamp(q, 0.0, 1.0)", "smoothstep(x, x, x)")],
        *[(f, 2) for f in ("max(q, y)", "max(y, q)", "min(q, y)", "min(y, q)", "clamp(q, y, y + y)")],
        ("max(y / x, y)", np.inf),
        ("min(q, q)", np.nan),
    ],
)
def test_min_and_max_drop_a_nan_and_the_truth_stays_undefined(tmp_path, formula, expected):
    text = f"{HIGHP}in float x, y; out float o; void main() {{ float q = x / x; o = {formula}; }}"
    table = pr.measure_kernel(written(tmp_path, text), "float32", x=0, y=2)
    np.testing.assert_equal([table.value[0], table.truth[0]], [expected, np.nan])


def test_the_guard_against_a_nan_costs_a_proof_nothing(tmp_path):
    shader = written(
        tmp_path, f"{HIGHP}in float x, y; out float o; void main() {{ o = max(x * y, y / 3.0); }}"
    )
    ranges = {"x": (-9, 9), "y": (-9, 9)}
    assert pr.bound(shader, **ranges).error == pr.bound(lambda x, y: pr.max(x * y, y / 3), **ranges).error


def test_ldexp_reaches_both_ends_of_the_range(tmp_path):
    text = f"{HIGHP}in float x; flat in int n; out float o; void main() {{ o = ldexp(x, n); }}"
    x, n = single([0.5, 0.7, 2.0**100, 0, 1]), [128, -3, -200, 128, 128]
    with np.errstate(over="ignore"):
        assert (value(written(tmp_path, text), x=x, n=n) == np.ldexp(x, n)).all()


def test_a_choice_between_doubles_keeps_their_digits(tmp_path):
    text = (
        "#version 400\nin float x; out float o; void main() { o = float((x > 0.0 ? 0.1lf : 0.2lf) - 0.1lf); }"
    )
    assert value(written(tmp_path, text), x=1) == 0
