"""`precision check`: folders, settings, exit codes, JSON and SARIF; and ranges from a frame."""

import json
from pathlib import Path

import pytest

from precision.cli import main
from tests.shader_runs import needs_glslang

pytestmark = needs_glslang

EXAMPLES = Path(__file__).parents[2] / "examples"
COPY = "precision mediump float; varying vec2 uv; uniform sampler2D map;\n"
COPY += "void main() { gl_FragColor = texture2D(map, uv); }"
PULSE = """precision mediump float; uniform highp float u_time;
#include "wave.glsl"
void main() { gl_FragColor = vec4(wave(u_time)); }"""
WAVE = "\nfloat wave(float t) { return sin(t); }"
BOTH = """#type vertex
attribute vec4 p; void main() { gl_Position = p; }
#type fragment
precision PRECISION float; varying float x;
void main() { gl_FragColor = vec4((x + OFFSET) - OFFSET * 0.9999); }"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRECISION_THREADS", "1")

    def run(command, files={}):  # noqa: B006
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        with pytest.raises(SystemExit) as exit:
            main(command.split())
        printed = capsys.readouterr()
        return exit.value.code, (printed.out or printed.err).splitlines()

    return run


def test_a_folder_gets_a_line_for_each_and_the_worst_exit_code(run, monkeypatch):
    files = {"a/copy.frag": COPY, "a/pulse.frag": PULSE, "a/wave.glsl": WAVE, "pyproject.toml": "[project]"}
    code, lines = run("check .", files | {".git/x.frag": "", "node_modules/x.frag": ""})
    assert code == 0 and lines[0] == "a/copy.frag: clean. Holds for textures up to 256 wide"
    assert len(lines) == 2 and lines[1].startswith("a/pulse.frag: clean. Holds while u_time is under")

    code, lines = run("check a gone.frag", {"a/broken.frag": "\nvoid main() { oops }"})
    assert code == 2 and lines[0].startswith("a/broken.frag:2: not judged: 'oops' : undeclared")
    assert len(lines) == 4 and lines[3].startswith("gone.frag:1: not judged: cannot read it")

    monkeypatch.setenv("PRECISION_THREADS", "2")
    code, lines = run("check a --sarif log.sarif", {"precision.toml": 'inputs = { u_time = "0:3600" }'})
    assert code == 1 and lines[2].startswith("a/pulse.frag:3: gl_FragColor.x is off by")
    results = json.loads(Path("log.sarif").read_text())["runs"][0]["results"]
    assert [(each["ruleId"], each["level"]) for each in results] == [
        ("unjudged", "warning"),
        ("error", "error"),
    ]
    place = {"artifactLocation": {"uri": "a/pulse.frag"}, "region": {"startLine": 3}}
    assert results[1]["locations"] == [{"physicalLocation": place}]


def test_an_input_that_no_shader_has_gets_one_line(run, capsys):
    settings = """inputs = { u_tmie = "0:3600", uv = "0:1", map = "16x16" }
    shaders = [{ files = ["pulse.frag"], inputs = { u_time = "0:1", u_fog = 1 } }]"""
    run("check copy.frag", {"copy.frag": COPY, "pulse.frag": PULSE, "wave.glsl": WAVE})
    Path("precision.toml").write_text(settings)
    with pytest.raises(SystemExit) as exit:
        main(["check", "."])
    assert exit.value.code == 0 and capsys.readouterr().err.splitlines()[:-1] == [
        "precision: precision.toml: inputs: no shader that was judged has 'u_tmie' (did you mean 'u_time'?)",
        "precision: precision.toml: inputs: no shader that was judged has 'u_fog'",
    ]


def test_the_line_that_is_named_can_be_allowed(run):
    source = "precision mediump float;\nuniform highp float t; // precision: t = 0:3600\n"
    source += "void main() {\n float phase = t;\n gl_FragColor = vec4(sin(phase));\n}"
    code, (line,) = run("check a.frag", {"a.frag": source})
    assert code == 1 and line.startswith("a.frag:4: ")
    assert run("check a.frag", {"a.frag": source.replace("= t;", "= t; // precision: allow")})[0] == 0


def test_settings_give_variants_of_both_stages_and_measure_agrees(run):
    settings = """\ufeffexclude = ["old"]
        defines = { PRECISION = "highp", OFFSET = 3000.5 }
        [[shaders]]
        files = ["./fx/*.glsl"]
        variants = [{}, { PRECISION = "mediump" }]"""
    files = {"precision.toml": settings, "fx/both.glsl": BOTH, "old/broken.frag": "oops"}
    code, lines = run("check . --json", files)
    assert code == 1 and {each["variant"]: each["verdict"] for each in json.loads("".join(lines))} == {
        "--name vertex": "clean",
        "--name vertex -D PRECISION=mediump": "clean",
        "--name fragment": "clean",
        "--name fragment -D PRECISION=mediump": "shows",
    }
    assert run("measure fx/both.glsl --fail-above 0.1")[0] == 0
    assert run("measure fx/both.glsl --fail-above 0.1 -D PRECISION=mediump")[0] == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [("include = []", "did you mean 'includes'"), ("oops", "not valid TOML"), ("[[shaders]]", "files")],
)
def test_bad_settings_are_refused(run, settings, message):
    code, (line,) = run("check .", {"precision.toml": settings, "a.frag": COPY})
    assert code == 2 and line.startswith("precision: precision.toml: ") and message in line


def test_an_accuracy_comes_from_the_option_or_the_settings(run):
    source = "#version 330\nin float x; out vec4 o; // precision: x = 0:0.001\n"
    source += "void main() { o = vec4(500.0 * sin(x)); }"  # Vulkan allows its sine to be off by 2⁻¹¹
    assert run("check a.frag", {"a.frag": source})[0] == 0
    assert run("check a.frag --accuracy vulkan")[0] == 1
    assert run("check a.frag", {"precision.toml": 'accuracy = "vulkan"'})[0] == 1


def test_a_folder_leaves_out_compute_shaders_and_takes_long_suffixes(run):
    files = {"a.fragmentshader": COPY, "b.hlsl": "[numthreads(1, 1, 1)] void main() {}"}
    code, (line,) = run("check .", files | {"c.wgsl": "@compute @workgroup_size(1) fn f() {}"})
    assert code == 0 and line.startswith("a.fragmentshader: clean")


def test_a_shader_of_another_suffix_is_not_taken_for_a_case(run):
    code, (line,) = run("measure a.txt", {"a.txt": COPY})
    assert code == 2 and "seems to be a shader" in line and ".frag" in line


def test_an_empty_folder_does_not_pass(run):
    assert run("check .") == (2, ["precision: there is no shader or case in ."])


def test_cases_are_judged_as_by_measure(run):
    files = {name: (EXAMPLES / "shaders" / name).read_text() for name in ("scroll.toml", "scroll.frag")}
    code, (line,) = run("check scroll.toml", files)
    assert code == 1 and line.startswith("scroll.frag:7: o_u slides 69.9 px") and "[scroll.toml]" in line


def test_ranges_come_from_a_frame(run):
    frame = """viewport = [8, 8]
        [[draw]]
        vertex = "a.vert"
        fragment = "a.frag"
        vertices = { p = [[-1, -1], [3, -1], [-1, 3]] }
        uniforms = { u_time = 3600.5 }"""
    vertex = "attribute vec2 p; varying vec2 v; void main() { v = p * 8.0; gl_Position = vec4(p, 0, 1); }"
    fragment = "precision mediump float; varying vec2 v; uniform float u_time;\n"
    fragment += "void main() { gl_FragColor = vec4(sin(v + u_time), 0, 1); }"
    files = {"frame.toml": frame, "a.vert": vertex, "a.frag": fragment, "copy.frag": COPY}
    code, lines = run("measure a.frag --ranges frame.toml --fail-above 0.1", files)
    assert code == 1 and "  v from -7 to 7, u_time = 3600.5" in lines  # at the centres of the outer pixels
    code, (line,) = run("check frame.toml --mediump float32")
    assert code == 0 and line.startswith("frame.toml: clean")
    assert run("measure a.frag --ranges frame.toml --fail-above 0.1 --input u_time=0")[0] == 0
    assert "no draw of frame.toml has copy.frag" in run("measure copy.frag --ranges frame.toml")[1][0]
    code, lines = run("check a.frag copy.frag", {"precision.toml": 'ranges = "frame.toml"'})
    assert code == 1 and ["clean" in line for line in lines] == [False, True]
