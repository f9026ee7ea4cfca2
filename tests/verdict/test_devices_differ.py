"""A device does not compute what is written: its compiler simplifies, and its built-ins are inexact."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import mpmath
import numpy as np
import pytest
from shader_runs import EXAMPLES, needs_glslang, on_driver, written

import precision as pr
from precision.devices.opengl.context import open_context
from precision.graph.drivers import INEXACT
from precision.languages.hlsl import compiler

pytestmark = needs_glslang

HERE = Path(__file__).parent / "devices"
PAIR = (HERE / "pair.frag").read_text()
PAIR_INPUTS = ["--input=u_hi=0.75", "--input=u_lo=1e-8", "--input=v_step=-2e-6:2e-6"]
GLOBE = ["--input=a_y=0.4096:0.4098", "--input=u_sin0=0.5134", "--input=u_scale=166886"]
GLOBE = [HERE / "globe.vert", *GLOBE, "--tolerance=v_pixels=0.5"]
A, B = np.float32(np.random.default_rng(0).uniform([0.1, 1000], [1, 9000], (128, 2)).T)


@pytest.fixture(scope="module")
def context():
    try:
        context = open_context("llvmpipe")
    except pr.InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    yield context
    context.release()


def mesa_and_ours(context, folder, body, declared=""):
    """What Mesa draws; and what we make of the shader as it is written, and simplified."""
    head = "#version 320 es\nprecision highp float; in float a, b; uniform float one; out vec4 o;"
    text = f"{head} {declared}\nvoid main() {{ {body} }}"
    shader, given = written(folder, text), {"a": A, "b": B, "one": 1}
    ours = (pr.evaluate(replace(shader, simplified=x), "float32", **given)["o"] for x in (False, True))
    return on_driver(context, text, {"a": A, "b": B}, {"one": 1}), *ours


REWRITTEN = [rule.replace("J", "4096.5").replace("K", "4095.3") for rule in INEXACT]
REWRITTEN[REWRITTEN.index("(a - b) - a")] = "(b - a) - b"  # so that the sum rounds
REWRITTEN += ["(b + a) - b", "-b + (a + b)", "(a + b * 3.0) - 3.0 * b", "(a + b) * 1.0 + 0.0 - b"]


@pytest.mark.parametrize("expression", REWRITTEN)
def test_each_rule_is_what_mesa_does(context, tmp_path, expression):
    drawn, as_written, simplified = mesa_and_ours(context, tmp_path, f"o = vec4({expression}, 0, 0, 0);")
    assert np.array_equal(drawn, simplified) and not np.array_equal(drawn, as_written)


@pytest.mark.parametrize(
    ("body", "declared"),
    [
        ("precise float r = (a + b) - b; o = vec4(r);", ""),
        ("precise float s = a + b; o = vec4(s - b);", ""),
        ("o = vec4((a + b) - b);", "precise o;"),
        ("float s = a + b; o = vec4(s - b);", "invariant o;"),
        ("o = vec4(f(a, b));", "float f(float x, float y) { precise float r = (x + y) - y; return r; }"),
        ("o = vec4((a + b) * one - b);", ""),
        ("o = vec4((b - a) + 0.3, (b - a) * 3.0, 0, 0);", ""),
        ("o = vec4(b - (b - a), b - (a + b), 0, 0);", ""),
        ("float s = a + b; if (a > 2.0) s = a; o = vec4(s - b);", ""),
    ],
)
def test_what_mesa_leaves_alone_is_left_alone(context, tmp_path, body, declared):
    drawn, as_written, simplified = mesa_and_ours(context, tmp_path, body, declared)
    assert np.array_equal(drawn, as_written) and np.array_equal(drawn, simplified)
    assert not np.array_equal(drawn[:, 0], A)


def test_an_emulated_double_is_what_mesa_makes_of_it(context, tmp_path):
    steps, uniforms = np.linspace(-2e-6, 2e-6, 256, dtype="f4"), {"u_hi": 0.75, "u_lo": 1e-8}
    text = PAIR.replace("0.75", "u_centre").replace("u_lo;", "u_lo, u_centre;", 1)
    shader, uniforms = replace(written(tmp_path, text), simplified=True), uniforms | {"u_centre": 0.75}
    ours = pr.evaluate(shader, "float32", v_step=steps, **uniforms)["o_pixels"]
    assert np.array_equal(on_driver(context, text, {"v_step": steps}, uniforms)[:, 0], ours)
    assert len(set(ours)) < 70


def test_a_fragile_case_shows_and_is_cured(precision_command, tmp_path):
    (symptom,) = (summary := pr.summary(HERE / "pair.toml")).symptoms
    assert (symptom.reason, symptom.line) == ("fragile", 9) and "slides 1.91 px" in symptom.text
    result = summary.attributes[symptom.output]
    assert (result.faults, result.spots) == ({"fragile": symptom.pixels}, {"fragile": symptom.spot})
    assert precision_command("advise", HERE / "pair.toml", "--out", tmp_path / "pair.frag")[0] == 0
    (tmp_path / "pair.toml").write_text((HERE / "pair.toml").read_text())
    assert pr.summary(tmp_path / "pair.toml").verdict == "clean"


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("", "", 1),
        ("out float", "invariant out float", 0),
        ("precision highp", "#pragma STDGL invariant(all)\nprecision highp", 0),
        ("sum - u_hi;", "sum - u_hi;  // precision: allow", 0),
    ],
)
def test_a_shader_alone_is_fragile_unless_it_is_protected(precision_command, tmp_path, old, new, code):
    (tmp_path / "a.frag").write_text(PAIR.replace(old, new))
    assert precision_command("measure", tmp_path / "a.frag", *PAIR_INPUTS, "--fail-above", 0.1)[0] == code


def test_advise_makes_a_shader_precise_where_it_can(precision_command, tmp_path):
    (tmp_path / "a.frag").write_text(PAIR.replace("300 es", "320 es"))
    precision_command("advise", tmp_path / "a.frag", *PAIR_INPUTS, "--out", tmp_path / "b.frag")
    assert "precise float taken" in (tmp_path / "b.frag").read_text()
    assert precision_command("measure", tmp_path / "b.frag", *PAIR_INPUTS, "--fail-above", 0.1)[0] == 0


@pytest.mark.skipif(not compiler.library(), reason="Slang is missing")
def test_hlsl_is_fragile_until_it_is_precise(precision_command, tmp_path):
    body = PAIR[PAIR.index("{") :].replace("o_pixels =", "return")
    (tmp_path / "a.hlsl").write_text(f"float u_hi, u_lo; float main(float v_step : S) : SV_Target {body}")
    out = precision_command("advise", tmp_path / "a.hlsl", *PAIR_INPUTS, "--out", tmp_path / "b.hlsl")[1]
    assert "is fragile" in out and "taken (a.hlsl:3)" in out
    assert precision_command("measure", tmp_path / "b.hlsl", *PAIR_INPUTS, "--fail-above", 0.1)[0] == 0


def test_a_rewrite_that_does_no_harm_raises_no_alarm(precision_command, tmp_path):
    text = "precision mediump float; varying float v; void main() { gl_FragColor = vec4(1. - (1. - v)); }"
    (tmp_path / "a.frag").write_text(text)
    assert precision_command("measure", tmp_path / "a.frag", "--input=v=0:1", "--fail-above", 0.1)[0] == 0


def frame(folder, fragment):
    vertex = "#version 300 es\nin vec2 p; out float v_step;\n"
    (folder / "a.vert").write_text(
        vertex + "void main() { v_step = p.x * 1e-7; gl_Position = vec4(p, 0, 1); }"
    )
    (folder / "a.frag").write_text(fragment)
    (folder / "a.toml").write_text(
        'viewport = [64, 32]\n[[draw]]\nname = "zoom"\nvertex = "a.vert"\nfragment = "a.frag"\n'
        "vertices = { p = [[-1, -1], [3, -1], [-1, 3]] }\nuniforms = { u_hi = 0.75, u_lo = 1e-8 }\n"
    )
    return folder / "a.toml"


def test_a_frames_shader_is_fragile_and_inexact(precision_command, tmp_path):
    text = PAIR.replace("out float", "out vec4").replace("((sum - 0.75) + low) * 64000000.0", "vec4(X)")
    zoomed = text.replace("X", "((sum - 0.75) + low) * 4e6 + 0.5")
    (symptom,) = json.loads(precision_command("measure", frame(tmp_path, zoomed), "--json")[1])["symptoms"]
    assert (symptom["reason"], symptom["line"], symptom["draw"]) == ("fragile", 9, "zoom")
    case = frame(tmp_path, text.replace("X", "(sin(u_hi + v_step * 1e4) - 0.68) * 100.0 + 0.3"))
    assert precision_command("measure", case, "--fail-above", 0.1)[0] == 0
    code, out, _ = precision_command("measure", case, "--fail-above", 0.1, "--accuracy", "vulkan")
    assert code == 1 and "sin()" in out


@pytest.mark.parametrize(
    ("api", "call", "true", "allowed"),
    [
        ("vulkan", "sin(a)", mpmath.sin, lambda x, ulp: 2.0**-11),
        ("vulkan", "atan(a)", mpmath.atan, lambda x, ulp: 4096 * ulp),
        ("gles", "exp(a)", mpmath.exp, lambda x, ulp: (3 + 2 * x) * ulp),
        ("wgsl", "1.0 / a", lambda x: 1 / x, lambda x, ulp: 2.5 * ulp),
        ("d3d11", "cos(a)", mpmath.cos, lambda x, ulp: 0.0008),
    ],
)
def test_a_built_in_is_at_the_edge_of_its_allowance_and_not_past_it(tmp_path, api, call, true, allowed):
    text = f"#version 300 es\nprecision highp float; in float a; out float o; void main() {{ o = {call}; }}"
    table = pr.measure_kernel(written(tmp_path, text, accuracy=api), "float32", a=A)
    truth = np.array([float(true(mpmath.mpf(float(x)))) for x in A])
    shares = (table.value - truth) / allowed(A, np.spacing(np.float32(truth)).astype(float))
    assert np.allclose(table.truth, truth, rtol=1e-15, atol=0)
    assert abs(shares).min() > 0.5 and abs(shares).max() <= 1 and shares.min() < 0 < shares.max()


def test_a_built_in_may_have_another_formula(tmp_path):
    text = "#version 330\nin float x, y, t; out float o; void main() { o = mix(x, y, t); }"
    shader, given = written(tmp_path, text), {"x": B, "y": A, "t": 1}
    assert not pr.measure_kernel(shader, "float32", **given).error.any()
    found = pr.evaluate(replace(shader, accuracy="vulkan"), "float32", **given)["o"]
    assert np.array_equal(found, B + (A - B))


def test_the_built_ins_to_blame_are_named(precision_command):
    assert precision_command("measure", *GLOBE, "--fail-above", 0.1)[0] == 0
    code, out, _ = precision_command("measure", *GLOBE, "--accuracy", "vulkan", "--fail-above", 0.1)
    out = " ".join(out.split())
    assert code == 1 and "atan() for latitude (globe.vert:8)" in out and "sin() for v_pixels" in out
    assert 215 < float(re.search(r"off by (\d+)", out)[1]) <= 222  # which `bound` proves
    assert "atan() for latitude" in precision_command("explain", *GLOBE, "--accuracy", "vulkan")[1]
    assert "gles promises no accuracy" in precision_command("measure", *GLOBE, "--accuracy", "gles")[1]


def test_advise_finds_a_formula_with_no_inexact_built_in(precision_command, tmp_path):
    cured = tmp_path / "globe.vert"
    assert "CURES" in precision_command("advise", *GLOBE, "--accuracy", "vulkan", "--out", cured)[1]
    assert precision_command("measure", cured, *GLOBE[1:], "--accuracy=vulkan", "--fail-above", 0.1)[0] == 0


def test_accuracy_is_refused_where_it_means_nothing(precision_command):
    for arguments in ([*GLOBE, "--accuracy=metal"], [EXAMPLES.parent / "triangle.toml", "--accuracy=vulkan"]):
        code, _, error = precision_command("measure", *arguments)
        assert code == 2 and "accuracy" in error
