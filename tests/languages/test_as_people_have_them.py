"""Shaders with no version, no `main` or two of them, and with what only an engine or WebGL would take."""

import re
import shutil
import subprocess

import pytest

import precision as pr
from tests.shader_runs import needs_glslang

pytestmark = needs_glslang

VERTEX = "attribute float a; void main() { gl_Position = vec4(a * 2.0); }"
FRAGMENT = "varying float v; void main() { gl_FragColor = vec4(v * 3.0); }"
LIBRARY = """float twice(float x) { return 2.0 * x; }
vec2 twice(vec2 x) { return 2.0 * x; }
bool split(const in mediump float x, int n, out float low, inout float sum) {
    low = x - float(n); sum += x; return x > 1.0;
}
mat2 shear(float x) { return mat2(1.0, x, 0.0, 1.0); }"""
SPECIALIZED = """#version 450
layout(constant_id = 3) const int TAPS = 2;
layout(constant_id = 4) const float GAIN = 0.5;
layout(constant_id = 5) const bool IS_ON = true;
const int ALL = IS_ON && TAPS > 1 ? (TAPS * 2 - 9) / 2 + 6 : 1;
layout(location = 0) in float x; layout(location = 0) out float o;
void main() { float w[ALL]; o = float(w.length()) + GAIN * x; }"""


@pytest.fixture
def read(tmp_path):
    def read(source, name="a.glsl", **options):
        (tmp_path / name).write_text(source)
        return pr.read_shader(tmp_path / name, **options)

    return read


def run(shader, **inputs):
    return {name: x.tolist() for name, x in pr.evaluate(shader, "float32", **inputs).items()}


@pytest.mark.parametrize("start", ["", "#version 300 es\n", "precision highp float;\n", "#version 330\n"])
def test_later_glsl_needs_no_version_or_precision_and_may_hide_a_built_in(read, start):
    source = "in vec2 at; out vec4 color; uniform highp sampler2D map; uniform float length, filter;\n"
    source += "vec4 tap(highp sampler2D sampler) { return texture(sampler, at); }\n"
    source += "void main() { color = tap(map) + length * filter; }"
    shader = read(start + source.replace("highp", "highp" * ("es" in start or "highp" in start)))
    assert run(shader, at=[0, 0], map=0.5, length=1024, filter=2)["color"] == [2048.5] * 3 + [2049]


@pytest.mark.parametrize("start", ["precision mediump float;\n", "#version 330\n"])
def test_old_and_new_words_may_be_mixed(read, start):
    source = "in vec2 at; out vec4 unused; uniform sampler2D map;\n"
    source += "void main() { gl_FragColor = texture2D(map, at) + texture(map, at); }"
    assert run(read(start + source), at=[0, 0], map=0.25)["gl_FragColor"] == [0.5, 0.5, 0.5, 2]


def test_shadertoy(read):
    shader = read(
        "float same(float iTime) { return iTime; }\n"
        "void mainImage(out vec4 c, in vec2 p) { c = vec4(p / iResolution.xy, same(iTime), 1); }"
    )
    inputs = {"gl_FragCoord": [0.5, 1.5, 0, 1], "iResolution": [2, 2, 1], "iTime": 2049}
    assert set(shader.inputs) == set(inputs) and run(shader, **inputs) == {"fragColor": [0.25, 0.75, 2049]}


@pytest.mark.parametrize(
    "form",
    [
        "#if defined(VERTEX)\n{}\n#elif defined(FRAGMENT)\n{}\n#endif",
        "#ifdef COMPILING_VS\n{}\n#else\n{}\n#endif",
        "#type vertex\n#version 120\n{}\n#type fragment\n#version 120\n{}",
        "#shader vertex\r\n{}\r\n#shader geometry\r\nnonsense\r\n#shader pixel\r\n{}",
    ],
)
def test_both_stages_in_one_file(read, form):
    source = form.format(VERTEX, FRAGMENT)
    assert run(read(source), v=1) == {"gl_FragColor": [3] * 4}
    assert run(read(source, entry="vertex"), a=1) == {"gl_Position": [2] * 4}
    line = source.count("\n", 0, source.index("v * 3.0")) + 1
    with pytest.raises(pr.InputError, match=f"a.glsl:{line}: 'w' : undeclared"):
        read(source.replace("v * 3.0", "w"))


def test_a_prelude_comes_after_the_version(read, tmp_path):
    (prelude := tmp_path / "engine.glsl").write_text("precision mediump float; uniform float u; out float o;")
    shader = read("#version 300 es\nvoid main() { o = u + 1.0; }", preludes=[prelude])
    assert run(shader, u=2048) == run(shader.with_text(shader.text), u=2048) == {"o": 2048}


def test_one_function_of_a_library(read):
    assert run(read(LIBRARY, entry="twice(vec2)"), x=[1, 2]) == {"result": [2, 4]}
    assert run(read(LIBRARY, entry="split"), x=2049, n=1, sum=2) == {
        "low": 2047,
        "sum_out": 2050,
        "result": 1,
    }
    assert run(read(LIBRARY, entry="shear"), x=3) == {"result": [[1, 3], [0, 1]]}
    with pytest.raises(pr.InputError, match=re.escape("name one of 'twice(float)', 'twice(vec2)'")):
        read(LIBRARY, entry="twice")


def test_specialization_constants(read, tmp_path):
    assert run(read(SPECIALIZED, "a.frag"), x=1) == {"o": 4.5}
    assert run(read(SPECIALIZED, defines={"TAPS": 7, "GAIN": "0.25"}), x=1) == {"o": 8.25}
    glslang = shutil.which("glslangValidator") or shutil.which("glslang")
    subprocess.run([glslang, "-V", "a.frag", "-o", "a.spv"], cwd=tmp_path, check=True, capture_output=True)
    assert run(pr.read_shader(tmp_path / "a.spv", defines={"5": "false"}), x=1) == {"o": 1.5}
    for defines, message in [({"TAP": 1}, "unknown specialization constant"), ({"TAPS": 1.5}, "no value")]:
        with pytest.raises(pr.InputError, match=message):
            pr.read_shader(tmp_path / "a.spv", defines=defines)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (LIBRARY, "a library; choose a function with --name, such as twice, split, shear"),
        ("void main() { gl_Position = projectionMatrix * vec4(position, 1.0); }", "--prelude"),
        ("vec4 fade(vec2 uv) { return vec4(progress); }", "--prelude.*a library"),
        ("shader_type canvas_item;\nvoid fragment() { COLOR = vec4(1.0); }", "Godot"),
        ("float4 main(float2 uv : TEXCOORD0) : SV_Target { return 0; }", "HLSL"),
        ("void main() { gl_FragColor = vec4(${gain}); }", "a template"),
    ],
)
def test_what_cannot_be_read_is_named(read, source, advice):
    with pytest.raises(pr.InputError, match=advice):
        read(source)
