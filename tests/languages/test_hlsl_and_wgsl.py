"""HLSL and WGSL, against NumPy's own float16 and against each other."""

import os
from pathlib import Path

import numpy as np
import pytest
from shader_runs import written

import precision as pr
from precision.languages import wgsl
from precision.languages.hlsl import compiler

HERE = Path(__file__).parent
needs_slang = pytest.mark.skipif(not (compiler.library() or os.environ.get("CI")), reason="Slang is missing")
needs_naga = pytest.mark.skipif(not wgsl.command(), reason="naga is missing")

h, f = np.float16, np.float32
X = f(np.random.default_rng(0).uniform(0.5, 3, 200))
GGX = {
    "ggx.hlsl": ["i.n", "i.v", "_LightDir", "_Rough", "_Albedo", "_Metal"],
    "ggx.wgsl": ["nIn", "vIn", "p.lightDir", "p.rough", "p.albedo", "p.metal"],
}
TEXTS = ["0:0.05,0:0.05,1", "0,0,1", "0,0,1", "0.2:0.5", "0.5", "0"]


def inputs_of(name):
    return [f"--input={each}={text}" for each, text in zip(GGX[name], TEXTS, strict=True)]


@needs_slang
def test_each_operation_has_the_precision_that_hlsl_gives_it(tmp_path):
    text = """static const float K = 0.3;
    #define THIRD 0.3
    struct Out { float4 a : SV_Target0; float4 b : SV_Target1; };
    half twice(half y) { return y * 2.1; }
    Out main(float x : TEXCOORD0) {
        half y = x;
        min16float m = x;
        float k = 0.3, wide = m;
        Out o;
        o.a = float4(y * 0.3 + 1, y * 0.3f, (float)y * 0.3, y * K);
        o.b = float4(y * k, wide * 0.3, twice(x), lerp(y, 1.0, THIRD));
        return o;
    }"""
    found, y = pr.evaluate(written(tmp_path, text, "a.hlsl"), "float32", x=X), h(X)
    wide, blend = f(y) * f(0.3), y * (1 - h(0.3)) + h(0.3)
    assert np.array_equal(found["a"].T, [y * h(0.3) + 1, wide, wide, wide])
    assert np.array_equal(found["b"].T, [wide, wide, y * h(2.1), blend])
    in_32_bits = pr.evaluate(pr.read_shader(tmp_path / "a.hlsl", "float32"), "float32", x=X)
    assert np.array_equal(in_32_bits["a"][:, 0], X * f(0.3) + 1)


BOTH_STAGES = """#include <lib/scale.hlsli>
cbuffer Frame : register(b0) { row_major float2x3 M; float3x2 N; float weights[2]; };
float4 _Tint;
Texture2D image : register(t0); SamplerState nearest : register(s0);
struct V { float4 position : SV_Position; float2 uv : TEXCOORD0; };
V VS(float4 p : SV_Position) { V o; o.position = p; o.uv = mul(M, p.xyz) + mul(p.xyz, N); return o; }
float4 PS(V i) : SV_Target {
    return scaled(image.Sample(nearest, i.uv)) * _Tint + weights[1];
}
"""


@needs_slang
def test_entry_points_includes_macros_buffers_and_textures(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/scale.hlsli").write_text("#pragma once\nfloat4 scaled(float4 c) {\n return c * GAIN; }")
    shader = written(tmp_path, BOTH_STAGES, "a.hlsl", defines={"GAIN": 3})
    given = {"i.uv": [0.5, 0.5], "image": (0.25, 0.5, 1, 1), "_Tint": [1, 2, 4, 1], "weights": [9, 0.5]}
    assert pr.evaluate(shader, "float32", **given)["SV_Target"].tolist() == [1.25, 3.5, 12.5, 3.5]
    vertex = pr.read_shader(tmp_path / "a.hlsl", defines={"GAIN": 3}, entry="VS")
    m, n, p = np.arange(6).reshape(2, 3), np.arange(6).reshape(3, 2) ** 2, np.array([1, 2, 5, 1])
    assert np.array_equal(pr.evaluate(vertex, "float32", M=m, N=n, p=p)["uv"], m @ p[:3] + p[:3] @ n)
    with pytest.raises(pr.InputError, match=r"scale\.hlsli:3: .*GAIN"):
        pr.read_shader(tmp_path / "a.hlsl")
    with pytest.raises(pr.InputError, match=r"of VS \(vertex\), PS \(fragment\)"):
        pr.read_shader(tmp_path / "a.hlsl", entry="main")


@needs_naga
def test_wgsl_with_loops_overrides_nested_comments_and_a_prelude(tmp_path):
    (tmp_path / "first.wgsl").write_text("enable f16;\nfn third(x: f16) -> f16 { return x / 3; }")
    text = """/* a /* nested */ comment; let */
    @id(0) override turns: i32 = 1;
    @group(0) @binding(0) var<uniform> m: mat2x3f;
    @vertex fn vs() -> @builtin(position) vec4f { return vec4f(); }
    @fragment fn fs(@location(0) x: f32) -> @location(0) vec4f {
        var sum = 0h;
        let to = &sum;
        for (var i = 0; i < turns; i++) { if i == 1 { continue; } else { *to += third(f16(x)); } }
        switch turns { case 3: { sum *= 2; } default: {} }
        return vec4f(f32(sum), m * vec2f(1, 10));
    }"""
    shader = written(tmp_path, text, "a.wgsl", defines={"turns": 3}, preludes=tmp_path / "first.wgsl")
    found = pr.evaluate(shader, "float32", x=X, m=[[1, 2], [3, 4], [5, 6]])["out0"]
    assert np.array_equal(found[:, 0], (h(X) / h(3) + h(X) / h(3)) * 2)
    assert found[0, 1:3].tolist() == [21, 43]
    with pytest.raises(pr.InputError, match=r"a\.wgsl:6: .*f16"):
        pr.read_shader(tmp_path / "a.wgsl")


@pytest.mark.parametrize(
    ("name", "line", "word"),
    [
        pytest.param("ggx.hlsl", 8, "half", marks=needs_slang),
        pytest.param("ggx.wgsl", 6, "f16", marks=needs_naga),
    ],
)
def test_the_fault_of_ggx_has_the_sources_names_and_lines(precision_command, name, line, word):
    code, out, _ = precision_command("measure", HERE / name, *inputs_of(name), "--fail-above", 0.1)
    assert code == 1 and "is off by 1.43" in out
    assert f"normalize() for n ({name}:{line})" in out and f"with {word} in float16" in out


@needs_slang
def test_a_shader_with_nothing_in_16_bits_does_not_say_float16(precision_command, tmp_path):
    (tmp_path / "a.hlsl").write_text("float4 main(float x : X) : SV_Target { return x * 0.5; }")
    out = precision_command("measure", tmp_path / "a.hlsl", "--input", "x=0:1")[1]
    assert "in float32 throughout" in out and "float16" not in out


@needs_slang
def test_tune_writes_hlsl_back(precision_command, tmp_path):
    tuned, inputs = tmp_path / "tuned.hlsl", inputs_of("ggx.hlsl")
    assert precision_command("tune", HERE / "ggx.hlsl", *inputs, "--out", tuned)[0] == 0
    assert "float3 n = normalize(float3(i.n))" in tuned.read_text() and "half3 F =" in tuned.read_text()
    assert precision_command("measure", tuned, *inputs, "--fail-above", 0.1)[0] == 0


@needs_slang
def test_tune_leaves_buffers_and_what_other_code_uses(tmp_path):
    text = """cbuffer C { float gain; };
    float shared_by(float y) { float z = y * 0.5; return z; }
    float4 VS(float4 p : POSITION) : SV_Position { return shared_by(p.x); }
    float4 PS(float x : X) : SV_Target {
        float low = x * gain;
        float t = x;
    #ifdef SCROLL
        t += 3600.0;
    #endif
        return shared_by(low) + t;
    }"""
    found = pr.tune(written(tmp_path, text, "a.hlsl"), x=(0, 0.5), gain=(0, 1))
    assert found.passes and "half low" in found.text and "half4 PS(half x" in found.text
    assert all(each in found.text for each in ("float gain", "float z", "float t =", "float4 VS(float4 p"))


@needs_naga
def test_tune_names_the_variables_and_lines_of_wgsl(precision_command, tmp_path):
    code, out, _ = precision_command("tune", HERE / "ggx.wgsl", *inputs_of("ggx.wgsl"))
    assert code == 0 and "f32: NoH (line 8)" in out and "f32: cast:6" in out and "F (line 12)" in out
    code, _, error = precision_command("tune", HERE / "ggx.wgsl", "--out", tmp_path / "a.wgsl")
    assert code == 2 and "writes only GLSL and HLSL" in error


@needs_naga
def test_tune_sees_a_conversion_to_f16_that_no_variable_holds(precision_command, tmp_path):
    (path := tmp_path / "a.wgsl").write_text("""enable f16;
        @group(0) @binding(0) var<uniform> light: vec3f;
        @fragment fn fs(@location(0) world: vec3f) -> @location(0) vec4f {
            return vec4f(vec3f(normalize(vec3h(light - world))), 1.0); }""")
    code, out, _ = precision_command("tune", path, "--input", "light=0", "--input", "world=200:400")
    assert code == 0 and "f32: cast (line 4)" in out and "overflows float16" in out


@needs_slang
def test_a_statement_that_starts_with_min16float_has_its_line(precision_command, tmp_path):
    (path := tmp_path / "a.hlsl").write_text("""float4 main(float t : T) : SV_Target {
        min16float w = sin((min16float)t);
        return w; }""")
    assert "(a.hlsl:2)" in precision_command("measure", path, "--input", "t=0:3000")[1]


@pytest.mark.parametrize("name", GGX)
def test_a_missing_compiler_is_named(monkeypatch, name):
    monkeypatch.setattr(compiler, "library", lambda: None)
    monkeypatch.setattr(wgsl, "command", lambda: None)
    with pytest.raises(pr.InputError, match=r"needs (Slang|naga): "):
        pr.read_shader(HERE / name)


@needs_slang
def test_advise_rewrites_hlsl(precision_command, tmp_path):
    text = """float lost(float x) {
        float next = x + 1.0;
        return sqrt(next) - sqrt(x);
    }
    float main(float x : X) : SV_Target { return lost(x) * 2000.0; }"""
    (tmp_path / "a.hlsl").write_text(text)
    inputs = ["--input=x=1e6:4e6"]
    assert (
        "CURES" in precision_command("advise", tmp_path / "a.hlsl", *inputs, "--out", tmp_path / "b.hlsl")[1]
    )
    found = pr.evaluate(pr.read_shader(tmp_path / "b.hlsl"), "float32", x=(x := f(X * 1e6)))["SV_Target"]
    assert np.allclose(found, 2000 / (np.sqrt(x + np.float64(1)) + np.sqrt(np.float64(x))), rtol=1e-6)


LATE = {
    "a.hlsl": """float time; Texture2D image; SamplerState s;
    struct V { float4 position : SV_Position; float2 uv : TEXCOORD0; };
    V VS(float2 p : POSITION, uint i : SV_VertexID) { V o = { float4(p, 0, 1), p / 2 + i / 3 }; return o; }
    float4 PS(V v) : SV_Target { half t = time; return image.Sample(s, v.uv + t); }""",
    "a.wgsl": """enable f16; @group(0) @binding(0) var<uniform> time: f32;
    @group(0) @binding(1) var image: texture_2d<f32>; @group(0) @binding(2) var s: sampler;
    struct V { @builtin(position) position: vec4f, @location(0) out: vec2f }
    @fragment fn fs(@location(0) uv: vec2f) -> @location(0) vec4f { let t = f16(time);
        return textureSample(image, s, uv + f32(t)); }
    @vertex fn vs(@location(0) p: vec2f, @builtin(vertex_index) i: u32) -> V {
        return V(vec4f(p, 0, 1), p / 2 + f32(i / 3)); }""",
}


@pytest.mark.parametrize(
    "name", [pytest.param("a.hlsl", marks=needs_slang), pytest.param("a.wgsl", marks=needs_naga)]
)
def test_both_stages_draw_a_frame_and_a_texture_is_guessed(precision_command, tmp_path, name):
    (tmp_path / name).write_text(LATE[name])
    np.save(tmp_path / "t.npy", np.random.default_rng(0).random((4, 4, 3)))
    (tmp_path / "a.toml").write_text(
        f'viewport = [32, 32]\n[texture.t]\nfile = "t.npy"\n'
        f'[[draw]]\nvertex = "{name}"\nfragment = "{name}"\ntextures = {{ image = "t" }}\n'
        "vertices = { p = [[-1, -1], [3, -1], [-1, 3]] }\nuniforms = { time = 1000.2 }"
    )
    assert f"the rounding of t ({name}:4)" in " ".join(
        precision_command("measure", tmp_path / "a.toml")[1].split()
    )
    assert "Holds while time is under" in precision_command("measure", tmp_path / name)[1]
