import json
import shutil
import subprocess
from pathlib import Path

import mpmath
import numpy as np
import pytest
from shader_runs import needs_glslang, written

import precision as pr
from precision.analysis.rewriting.statements import statements_of
from precision.errors import InputError

CURES = Path(__file__).parents[2] / "examples" / "cures"
SAG = {"R": 6371000, "x": (0, 3000)}  # how far the ground falls away over a distance
SAG_INPUTS = "uniform float R; in float x;"


def shader(folder, declarations, body):
    lines = ["#version 300 es", "precision highp float;", declarations, "out vec4 o;", "void main() {", body]
    return written(folder, "\n".join([*lines, "}"]))


def added(remedy):
    return [line[1:].strip() for line in remedy.diff.split("\n")[2:] if line.startswith("+")]


def rewritten(subject, **inputs):
    best = pr.advise(subject, cures=["rewrite"], **inputs).best
    assert best.verdict == "cures"
    return best


@needs_glslang
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("blur", "float16_t w = exp(-0.5hf * (at / sigma) * (at / sigma));"),
        ("unproject", "o_dir = normalize(far_point.xyz);"),
        (
            "mist",
            "uniform float u_centre_radius;",
        ),
    ],
)
def test_a_case_is_cured_in_its_shader_and_keeps_its_truth(name, line):
    case = pr.read_case(CURES / f"{name}.toml", viewport=(4, 120) if name == "mist" else (8, 2))
    advice = pr.advise(case)
    assert (advice.best.kinds, advice.best.verdict, added(advice.best)[0].split("  //")[0]) == (
        ["rewrite"],
        "cures",
        line,
    )
    assert not {"subdivide", "directions"} & {kind for remedy in advice.remedies for kind in remedy.kinds}
    before, after = pr.measure(case), pr.measure(advice.best.case)
    assert np.allclose(before.truth, after.truth, rtol=0, atol=1e-7) and after.error.abs().max() < 0.004


@needs_glslang
def test_a_cured_case_and_its_shader_are_written(tmp_path, precision_command):
    for out in tmp_path / "new.toml", tmp_path / "new.frag":
        assert precision_command("advise", CURES / "mist.toml", "--cure", "rewrite", "--out", out)[0] == 0
    assert pr.summary(tmp_path / "new.toml").verdict == "clean"
    old, new = (
        (CURES / "mist.frag").read_text().split("\n"),
        (tmp_path / "new.frag").read_text().split("\n"),
    )
    assert [line.split("=")[0].strip() for line in old if line not in new] == ["float altitude"]
    assert precision_command("advise", CURES / "mist.toml", "--out", CURES / "mist.frag")[0] == 2


@needs_glslang
def test_float16_is_widened():
    best = pr.advise(pr.read_case(CURES / "blur.toml", viewport=(16, 2)), cures=["widen"]).best
    assert best.verdict == "cures" and "float spread = sigma * sigma;" in added(best)


@needs_glslang
def test_unit_vectors_give_a_cure_in_mediump():
    best = pr.advise(CURES / "ggx.frag", cures=["rewrite"]).best
    assert added(best) == ["vec3 across = cross(n, h);", "float s = dot(across, across);"] and best.useful
    assert best.caveats == ["It holds while NoH == dot(n, h), as at every sample."]


@needs_glslang
def test_only_the_statement_changes_and_the_file_keeps_its_habits(tmp_path, precision_command):
    lines = [
        "#version 300 es",
        "precision highp float; // größe",
        "const float RADIUS = 4096.;",
        "in float x;",
    ]
    lines += [
        "out float o;",
        "void main(){",
        "\tfloat a=2.*x, sag=RADIUS-sqrt(RADIUS*RADIUS-x*x); /* ok */",
        "\to=sag*1e4;}",
    ]
    (tmp_path / "a.frag").write_bytes("\r\n".join([*lines, ""]).encode())
    inputs = ["--input", "x=0:1"]
    code, said, _ = precision_command("advise", tmp_path / "a.frag", *inputs, "--out", tmp_path / "b.frag")
    assert code == 0 and "proven to be within" in said
    lines[6] = "\tfloat a=2.*x, sag=x*x/(RADIUS+sqrt(RADIUS*RADIUS-x*x)); /* ok */"
    assert (tmp_path / "b.frag").read_bytes().decode().split("\r\n")[: len(lines)] == lines
    assert precision_command("measure", tmp_path / "b.frag", *inputs, "--fail-above", "0.1")[0] == 0
    glslang = shutil.which("glslangValidator") or shutil.which("glslang")
    assert subprocess.run([glslang, tmp_path / "b.frag"], capture_output=True, check=False).returncode == 0


@needs_glslang
@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("#define sag(r, x) (r - sqrt(r * r - x * x))", "test.frag:7, in the macro sag"),
        ('#include "sag.glsl"', "sag.glsl:2, for sag"),
    ],
)
def test_a_change_in_a_macro_or_an_include_is_judged_and_placed(tmp_path, source, place):
    (tmp_path / "sag.glsl").write_text(
        "float sag(float R, float x) {\n  return R - sqrt(R * R - x * x);\n}\n"
    )
    best = rewritten(shader(tmp_path, f"{source}\n{SAG_INPUTS}", "float s = sag(R, x); o = vec4(s);"), **SAG)
    assert best.text is None and best.error < 1e-6
    assert best.code == [f"// {place}:\n-R - sqrt(R * R - x * x)\n+x * x / (R + sqrt(R * R - x * x))"]


@needs_glslang
def test_a_variable_that_has_changed_is_not_taken_for_its_old_value(tmp_path):
    body = "float y = x; float root = sqrt(R * R - y * y); y = 2.0 * y; o = vec4(R - root, y / 6000.0, 0, 1);"
    advice = pr.advise(shader(tmp_path, SAG_INPUTS, body), cures=["rewrite"], **SAG)
    assert advice.best is None and "more bit" in advice.needs


@needs_glslang
def test_a_variable_is_seen_through_after_a_branch_and_a_new_value(tmp_path):
    body = "float d = R * R - x * x; if (d < 0.0) discard; d = sqrt(max(0.0, d));\no = vec4(R - d);"
    best = rewritten(shader(tmp_path, SAG_INPUTS, body), **SAG)
    assert best.error < 1e-6 and "x * x / (" in added(best)[0]


@needs_glslang
@pytest.mark.parametrize(
    "body",
    [
        "float d = sqrt(R * R - x * x); if (x > 2999.0) d = R - 0.5; o = vec4(R - d);",
        "float d = sqrt(R * R - x * x); for (int i = 0; i < 2; i++) { o = vec4(R - d); d = R - 0.5; }",
    ],
)
def test_a_definition_that_a_branch_or_a_loop_changes_is_not_written_in(tmp_path, body):
    statements = statements_of(shader(tmp_path, SAG_INPUTS, body))
    assert "subtract(R, d)" in {repr(x) for found in statements.values() for x in found.term.parts()}


@needs_glslang
@pytest.mark.parametrize(
    ("declarations", "body", "inputs", "formula"),
    [
        (
            "in vec3 x;",  # the law of cosines on a sphere
            "float c = sin(x.x) * sin(x.y) + cos(x.x) * cos(x.y) * cos(x.z); o = vec4(acos(c) * 4000.0);",
            [(0.9, 0.9001), (0.9, 0.9001), (0, 0.0001)],
            lambda a, b, c: 4000 * np.arccos(np.sin(a) * np.sin(b) + np.cos(a) * np.cos(b) * np.cos(c)),
        ),
        (
            "precision mediump float; in vec3 x;",
            "o = vec4(log2(exp2(32.0 * x.x) + exp2(32.0 * x.y)) / 32.0);",
            [(-1, 1)] * 3,
            lambda a, b, _: np.logaddexp2(32 * a, 32 * b) / 32,
        ),
        (
            "precision mediump float; in vec3 x;",
            "vec3 w = exp(x + 11.0); w /= w.x + w.y + w.z; o.rgb = w * 0.5;",
            [(0, 1)] * 3,
            lambda *x: 0.5 * np.exp(x[0]) / np.exp(x).sum(),
        ),
        (
            "precision mediump float; in vec3 x;",
            "float d2 = dot(x, x); vec3 l = x * inversesqrt(d2); o = vec4(l.x * 2500.0 / d2);",
            [(50, 400), (10, 300), (4, 5)],
            lambda *x: 2500 * x[0] / np.linalg.norm(x) ** 3,
        ),
    ],
    ids=["great circle", "smooth maximum", "softmax", "inverse square"],
)
def test_several_parts_are_changed_together(tmp_path, declarations, body, inputs, formula):
    best = rewritten(shader(tmp_path, declarations, body), x=inputs)
    points = np.random.default_rng(0).uniform(*np.transpose(inputs), (20, 3))
    drawn = pr.measure_kernel(best.kernel, "float32", x=points).value[:20]  # the first component
    assert np.allclose(drawn, [formula(*x) for x in points], rtol=0, atol=1 / 255)


@needs_glslang
def test_a_guard_does_not_hide_an_overflow_behind_a_wrong_number(tmp_path):
    body = "o = vec4(log(exp(40.0 * x) + exp(39.0 * x) + exp(38.0 * x)) / 50.0);"
    advice = pr.advise(shader(tmp_path, "precision mediump float; in float x;", body), x=(-1, 1))
    assert advice.best.verdict == "cures" and not any("guard" in x for x in advice.best.actions)


@needs_glslang
def test_a_vertex_shaders_matrices_are_multiplied_on_the_cpu(tmp_path):
    text = "#version 300 es\nuniform mat4 model, view; in vec3 p;\nvoid main() {\n"
    text += "vec4 world = model * vec4(p, 1.0);\ngl_Position = view * world;\n}\n"
    model, view = np.eye(4), np.diag([2.0, 1, 1, 1])
    model[0, 3], view[0, 3] = 4000000.3, -8000001.1
    best = rewritten(written(tmp_path, text, "far.vert"), model=model, view=view, p=(-1, 1))
    assert added(best)[1] == "gl_Position = view_model * vec4(p, 1.0);"
    assert np.array_equal(best.given({"model": model, "view": view})["view_model"], view @ model)


@needs_glslang
@pytest.mark.parametrize(("fade", "kind"), [("1.0", "wrap-time"), ("min(t, 1.0)", "rewrite")])
def test_a_time_is_wrapped_only_if_the_shader_repeats(tmp_path, precision_command, fade, kind):
    body = f"o = vec4({fade} * sin(x + t * 3.0) * cos(x - t * 0.7));"
    path, inputs = (
        shader(tmp_path, "uniform float t; in float x;", body).path,
        ["--input", "t=0:6e5", "--input", "x=0:9"],
    )
    said = precision_command("advise", path, *inputs, "--json", "--out", tmp_path / "new.frag")[1]
    best = json.loads(said)["remedies"][0]
    assert (best["kinds"], best["verdict"]) == ([kind], "cures")
    assert ("fmod(t, 62.83185" in best["code"][0]) == (kind == "wrap-time")
    inputs = inputs[2 * (kind == "wrap-time") :]
    assert precision_command("measure", tmp_path / "new.frag", *inputs, "--fail-above", "0.1")[0] == 0


@needs_glslang
@pytest.mark.parametrize(
    ("formula", "cured"),
    [
        ("sqrt(x)", "sqrt(max(x, 0.0))"),  # and not min(sqrt(x), …), which drops a NaN only on some devices
        ("pow(x, 2.0)", "x * x"),  # a guard would make it 0
        ("acos(2.0 * x)", "acos(clamp(2.0 * x, -1.0, 1.0))"),
    ],
)
def test_a_formula_with_no_value_is_given_one(tmp_path, formula, cured):
    best = rewritten(shader(tmp_path, "in float x;", f"o = vec4({formula});"), x=(-1, 1))
    assert added(best) == [f"o = vec4({cured});"]


@needs_glslang
def test_a_scroll_is_wrapped_on_the_cpu_where_the_time_cannot_be(tmp_path):
    body = "vec2 at = uv + 0.37 * t; o.rgb = texture(map, at).rgb * min(t, 1.0);"
    subject = shader(tmp_path, "uniform sampler2D map; uniform float t; in vec2 uv;", body)
    best = rewritten(subject, map=np.random.default_rng(0).random((64, 64, 4)), t=(0, 1e5), uv=(0, 1))
    assert "vec2 at = uv + t_term;" in best.diff and best.caveats == ["The texture must repeat."]


@needs_glslang
def test_a_tone_curve_is_clamped_where_it_has_levelled_off(tmp_path):
    body = "#if 0\nif (true) {\n#endif\n"  # a brace that is never closed
    body += "o.rgb = clamp(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 0.0, 1.0);"
    best = rewritten(shader(tmp_path, "precision mediump float; in vec3 x;", body), x=(0, 3000))
    assert added(best)[0].startswith("vec3 t = min(x, ") and best.error < 0.004


@needs_glslang
def test_what_cancels_across_a_call_is_cured_in_the_caller(tmp_path):
    declarations = f"{SAG_INPUTS}\nfloat leg(float side) {{ return sqrt(R * R - side * side); }}"
    best = rewritten(shader(tmp_path, declarations, "float drop = R - leg(x); o = vec4(drop);"), **SAG)
    assert added(best) == ["float drop = x * x / (R + leg(x)); o = vec4(drop);"]


@needs_glslang
def test_where_nothing_helps_it_says_what_is_needed(tmp_path, precision_command):
    path = shader(tmp_path, "in float x;", "o = vec4(sin(x));").path
    said = precision_command("advise", path, "--input", "x=1e7:1.1e7", "--out", tmp_path / "new.frag")[1]
    assert "Nothing helps" in said and "Rounding x to float32 alone" in said
    assert not (tmp_path / "new.frag").exists()


def test_a_python_kernel_is_cured_and_its_code_runs():
    def fog(density, depth):
        return {"fog": (1 - pr.exp(-density * depth)) / density}

    best = rewritten(fog, density=(1e-9, 1), depth=(0.5, 2))
    scope = {"pr": pr}
    exec(best.text, scope)
    densities = np.float32(np.logspace(-9, 0, 200)).astype(float)
    true = np.array([float(-mpmath.expm1(-1.5 * mpmath.mpf(k)) / k) for k in densities])
    for kernel in scope["fog"], best.kernel:
        values = pr.evaluate(kernel, "float32", density=densities, depth=1.5)["fog"]
        assert abs(values / true - 1).max() < 16 * 2.0**-23


def test_a_kernels_vectors_stay_vectors():
    def one_less_cosine(a, b):
        return 1 - pr.dot(pr.normalize(a), pr.normalize(b))

    near = [(-0.01, 0.01), (-0.01, 0.01), 1]
    assert "pr.dot(" in rewritten(one_less_cosine, a=near, b=near, tolerance=1e-9).text


def test_an_fpcore_formula_is_written_as_fpcore(tmp_path, precision_command):
    path, out = tmp_path / "a.fpcore", tmp_path / "b.fpcore"
    path.write_text('(FPCore (x) :name "a root" :pre (<= 1 x 1e12) (- (sqrt (+ x 1)) (sqrt x)))')
    assert precision_command("advise", path, "--out", out)[0] == 0
    cured = pr.read_fpcore(out, "a root")
    assert cured.ranges == {"x": (1, 10**12)}
    assert pr.evaluate(cured, "float64", x=1e12) == pytest.approx(
        float(1 / (mpmath.sqrt(10**12 + 1) + 10**6)), 1e-15
    )


def test_a_sound_formula_is_left_alone_and_a_wrong_kind_is_refused():
    assert pr.advise(lambda x: x * x + 1, x=(0, 9)).remedies == []
    with pytest.raises(InputError, match="subdivide"):
        pr.advise(lambda x: x, x=(0, 1), cures=["subdivide"])
