"""Guessed inputs, `// precision:` comments, and how far a guess can go."""

import json
import re

import numpy as np
import pytest

import precision as pr
from precision.analysis.checking.guessed import assess_shader
from precision.analysis.checking.trials import Trials
from precision.cli import main
from precision.graph.ranges import Ranges
from precision.languages.guesses import guessing
from precision.numbers.names import number
from tests.shader_runs import needs_glslang

pytestmark = needs_glslang

COPY = "varying vec2 uv; uniform sampler2D picture;\nvoid main() { gl_FragColor = texture2D(picture, uv); }"
PULSE = "uniform float u_time;\nvarying float v_x;\nvoid main() {\n float t = sin(u_time + v_x);{}\n"
PULSE += " gl_FragColor = vec4(t * 0.5);\n}"


@pytest.fixture
def measure(tmp_path, capsys):
    """The exit code of the gate on a mediump shader, and what it printed."""

    def run(source, *options, command=("measure", "--fail-above", "0.1")):
        (path := tmp_path / "a.frag").write_text("precision mediump float;\n" + source)
        with pytest.raises(SystemExit) as exit:
            main([*command, str(path), *options])
        printed = capsys.readouterr()
        is_json = "--json" in options and printed.out
        return exit.value.code, json.loads(printed.out)[0] if is_json else printed.out + printed.err

    return run


def pulse(comment=""):
    return PULSE.replace("{}", comment)


def test_a_copy_holds_for_the_textures_that_float16_can_address(measure):
    # Under 1, float16 rounds by up to 2⁻¹², which is 0.1 texel of a texture 409 wide.
    code, text = measure(COPY)
    assert code == 0 and "Holds for textures up to 256 wide." in text
    assert measure(COPY, "--input", "uv=0:1", "--input", "picture=0:1")[0] == 0
    assert measure(COPY, "--input", "uv=0:1", "--input", "picture=256x256")[0] == 0
    assert measure(COPY, "--input", "uv=0:1", "--input", "picture=512x512")[0] == 1
    assert measure(COPY, "--input", "uv=0:1", "--texture-size", "texture(picture)=512")[0] == 1


def test_neither_the_size_nor_the_texels_of_a_guessed_texture_fail_the_gate(measure):
    steep = COPY.replace("texture2D(picture, uv)", "texture2D(picture, uv * 3.0) * 3.0 - 1.0")
    assert measure(steep, "--input", "uv=0:1", "--input", "picture=16x16")[0] == 1
    assert measure(steep, "--input", "uv=0:1")[0] == 0


def test_a_coordinate_that_is_off_on_any_texture_shows(measure):
    assert measure(COPY, "--input", "uv=0:500")[0] == 1


def test_the_limit_of_a_guess_holds_once_it_is_stated_and_twice_that_does_not(measure):
    code, found = measure(pulse(), "--json")
    (limit,) = found["limits"]
    assert (code, found["verdict"], limit["inputs"]) == (0, "clean", ["u_time"])
    # From 8 to 16 each of two roundings reaches 2⁻⁸, and the colour has half of their sum: just over a step.
    assert limit["holds_to"] in (4, 8)
    assert measure(pulse(), "--input", f"u_time=0:{limit['holds_to']}")[0] == 0
    assert measure(pulse(), "--input", f"u_time=0:{2 * limit['holds_to']}", "--input", "v_x=0:1")[0] == 1


HASH = "fract(sin(dot(floor(gl_FragCoord.xy / 4.0) + floor(u_time), vec2(41.3, 289.1))) * 45758.5453)"


@pytest.mark.parametrize(
    "formula", [HASH, *(f"step(0.5, fract(v_x * 4.0 + u_time * {speed}))" for speed in (1.9, 17.0, 25.0))]
)
def test_a_limit_holds_for_any_one_time_under_it_and_for_all_together(measure, formula):
    # Half of this hash's seeds merge by luck at times from 500,000, and always at 1,000,000.
    source = "precision highp float; uniform float u_time; varying float v_x; // precision: v_x = 0:1\n"
    source += f"void main() {{ gl_FragColor = vec4({formula}); }}"
    limit = next(
        each["holds_to"] for each in measure(source, "--json")[1]["limits"] if each["what"] == "time"
    )
    assert limit >= (2**17 if formula == HASH else 256)
    for time in (f"0:{limit}", *(limit * share for share in (0.6, 0.8, 0.953, 0.99))):
        assert measure(source, "--input", f"u_time={time}")[0] == 0


def test_a_result_that_is_let_off_keeps_no_fault_or_cause(tmp_path):
    (path := tmp_path / "a.frag").write_text("precision mediump float;\n" + pulse())
    (shader, inputs), highp = guessing(pr.read_shader(path), {}), number("float32")
    summary, _ = assess_shader(shader, highp, Ranges.of(shader, highp, inputs), {})
    assert summary.verdict == "clean" and summary.symptoms
    assert not any(a.shows or a.faults or a.spots or a.cause or a.banding for a in summary.attributes)


def test_what_is_stated_shows_beside_a_guess(measure):
    assert measure(pulse(), "--input", "u_time=0:3600")[0] == 1
    assert measure("// precision: u_time = 0:3600\n" + pulse())[0] == 1
    assert measure("// precision: u_time = 0:3600\n" + pulse(), "--input", "u_time=0:1")[0] == 0


def test_a_stated_texture_size_shows_beside_a_guessed_coordinate(measure):
    assert measure(COPY, "--input", "picture=256x256")[0] == 0
    assert measure(COPY, "--input", "picture=1024x1024")[0] == 1


def test_a_stated_time_shows_though_the_guesses_alone_are_just_over_the_threshold(measure):
    source = """uniform float u_time, u_speed; varying vec2 v_uv;
        void main() { gl_FragColor = vec4(0.5 + 0.5 * sin(v_uv.x * 10.0 + u_time * u_speed)); }"""
    assert measure(source, "--input", "u_time=0:3600")[0] == 1
    assert measure(source, "--input", "u_time=0:2")[0] == 0


def test_what_is_stated_shows_where_only_a_part_of_the_guessed_picture_has_it(measure):
    masked = (
        pulse()
        .replace("t * 0.5", "v_x < 0.1 && is_on ? t : 0.0")
        .replace("varying", "uniform bool is_on; varying")
    )
    assert measure(masked, "--input", "u_time=0:3600")[0] == 1


def test_a_guess_does_not_show_beside_what_is_harmless(measure):
    edge = pulse().replace("t * 0.5", "smoothstep(0.0, 0.01, fract(v_x * 10.0)) * u_time")
    assert measure(edge, "--input", "u_time=0:1")[0] == 0
    assert measure(edge, "--input", "u_time=0:1", "--input", "v_x=0:1")[0] == 1


@pytest.mark.parametrize(
    ("formula", "code"),
    [
        ("(v_uv.x + 4000.0) - 4000.0", 1),
        ("sqrt(v_uv.x - 0.5)", 0),
        ("sqrt(-1.0 - u * u)", 1),
        ("log(u - 2.0)", 0),
    ],
)
def test_only_what_breaks_for_every_plausible_input_shows(measure, formula, code):
    source = f"varying vec2 v_uv; uniform float u;\nvoid main() {{ gl_FragColor = vec4({formula}); }}"
    assert measure(source)[0] == code


@pytest.mark.parametrize("formula", ["(v_uv.x + 4000.0) - 4000.0", "sqrt(-1.0 - u * u)"])
def test_the_later_single_values_are_judged_in_one_run(measure, monkeypatch, formula):
    counts, judge = [], Trials.judge

    def counted(trials, samples, *how):
        counts.append(len(samples["v_uv"]))
        return judge(trials, samples, *how)

    monkeypatch.setattr(Trials, "judge", counted)
    source = (
        f"varying vec2 v_uv; uniform float u;\nvoid main() {{ gl_FragColor = vec4(v_uv.y + ({formula})); }}"
    )
    assert measure(source)[0] == 1 and counts[1:] == [1, 1, 6]


def test_a_hash_that_float16_cannot_hold_shows_where_few_points_would(measure):
    source = """varying vec2 v_uv; void main() {
        float h = fract(sin(dot(floor(v_uv * 64.0), vec2(12.9898, 78.233))) * 43758.5453);
        gl_FragColor = vec4(v_uv.x < 0.1 ? h : 0.0); }"""
    code, text = measure(source)
    assert code == 1 and "collapses" in text
    assert measure("precision highp float;" + source)[0] == 0


def test_a_shader_with_no_precision_is_said_to_be_highp(tmp_path, precision_command):
    (path := tmp_path / "toy.glsl").write_text("void mainImage(out vec4 c, vec2 p) { c = p.xyxy / 2e3; }")
    assert "declares no precision, so it is highp" in precision_command("measure", str(path))[1]


def test_a_long_shader_is_judged_on_fewer_samples(measure, monkeypatch):
    monkeypatch.setattr("precision.analysis.checking.guessed.SAMPLE_STEPS", 3)
    monkeypatch.setattr("precision.analysis.checking.guessed.MOST_STEPS", 3)
    code, text = measure(pulse(), "--all")
    assert code == 0 and "the worst of 64 samples" in text and "cause " not in text
    assert measure(pulse(), "--json")[1]["verdict"] == "clean"
    code, text = measure("varying vec2 uv; void main() { gl_FragColor = vec4((uv.x + 4e3) - 4e3); }")
    assert code == 1 and "cause " in text


def test_on_a_guessed_screen_an_edge_may_move_by_a_tenth_of_a_pixel(measure):
    source = "uniform vec2 u_resolution;\nvoid main() { float x = gl_FragCoord.x / u_resolution.x;\n"
    source += "gl_FragColor = vec4(smoothstep(0.4, 0.6, fract(x * 32.0))); }"
    # The quotient is off by up to 2⁻¹² of the width: 0.06 px of 240, barely 0.1 of 480, and 0.23 of 960.
    assert re.search("Holds for screens up to (240|480) wide", measure(source)[1])


def test_guesses_can_be_pasted(measure):
    source = """struct Light { vec3 position; vec3 color; }; uniform Light lights[2]; uniform mat3 turns[2];
        varying vec3 v_normal; uniform int count; uniform float unused; uniform sampler2D map;
        void main() { for (int i = 0; i < count; i++)
            gl_FragColor += vec4(turns[i] * lights[i].color * v_normal, 1) * texture2D(map, v_normal.xy); }"""
    pasted = re.findall("// precision: .*", measure(source)[1])
    assert {line.split()[2] for line in pasted} == {"lights[*].color", "turns", "v_normal", "count", "map"}
    assert "guessed" not in measure("\n".join([*pasted, source]), "--json", "--count", "100")[1]


def test_an_allowed_line_is_let_off_and_no_other(measure):
    stated, allow = "// precision: u_time = 0:3600\n", " // precision: allow"
    assert measure(stated + pulse(allow))[0] == 0
    assert measure(stated + pulse(allow).replace("t * 0.5", "(t + 900.0) - 900.0"))[0] == 1
    nan = "varying float x; // precision: x = -1:1\n"
    nan += "void main() {\n float r = sqrt(x);{}\n gl_FragColor = vec4(r); }"
    assert [measure(nan.replace("{}", comment))[0] for comment in ("", allow)] == [1, 0]


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("u_tim = 0:1", "a.frag:2: unknown input 'u_tim' (did you mean 'u_time'?)"),
        ("u_time 0:1", "a.frag:2: write NAME = LOW:HIGH"),
        ("v_x = 0:1; u_time = 0:60 seconds", "a.frag:2: u_time: '60 seconds' is no number"),
        ("u_time = unit", "unit is for a vector"),
        ("u_time = 64x64", "a size is for a texture"),
    ],
)
def test_a_comment_that_cannot_be_used_is_refused(measure, comment, message):
    code, text = measure(f"// precision: {comment}\n" + pulse())
    assert code == 2 and message in text


def test_bound_and_tune_take_comments_and_no_guesses(measure):
    stated = "// precision: u_time = 0:1\n// precision: v_x = 0:1\n"
    for command in ("bound", "tune"):
        assert measure(stated + pulse(), command=[command])[0] == 0
        assert "u_time is not given" in measure(pulse(), command=[command])[1]


def test_unit_vectors_have_length_one_in_samples_and_in_proofs(tmp_path):
    (path := tmp_path / "a.frag").write_text(
        "#version 330\nin vec4 tangent; in vec3 n; out float o; // precision: n = unit\n"
        "void main() { o = 1.0 / dot(n, n) + tangent.w; }"
    )
    shader, inputs = guessing(pr.read_shader(path), {})
    ranges = Ranges.of(shader, number("float32"), inputs)
    samples = ranges.named(columns := ranges.sample(500))
    assert ranges.meet_conditions(columns).all() and (samples["tangent"][:, 3] == 1).all()
    for vectors in (samples["n"], samples["tangent"][:, :3]):
        assert np.allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-12) and vectors.std(axis=0).min() > 0.4
    assert pr.bound(pr.read_shader(path), "float32", tangent=1, time_limit=1).error < 1e-5


@pytest.mark.parametrize("name", ["m.npy", "m.csv", "m.json"])
def test_a_matrix_comes_from_a_file(measure, tmp_path, name):
    np.save(tmp_path / "m.npy", [[1, 0.25], [0, 2]])
    (tmp_path / "m.csv").write_text("\ufeffcolumn1;column2\r\n1; .25\r\n\r\n0; 2e0\r\n", "utf-8")
    (tmp_path / "m.json").write_text("[[1, 0.25], [0, 2]]")
    source = f"uniform mat2 m; // precision: m = {name}\n"
    source += "void main() { gl_FragColor = vec4(m * vec2(0, 1), 0, 0); }"
    outputs = measure(source, "--json")[1]["outputs"]
    assert [each["worst_error"]["truth"] for each in outputs[:2]] == [0.25, 2]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("1,\u22122\n3,4", "-2"),
        ("1,(2)\n3,4", "m.csv:1: '(2)' is no"),
        ("1;2\n3,5;4", "m.csv:2: '3,5' is no"),
    ],
)
def test_a_cell_is_read_whole_or_refused(measure, tmp_path, text, told):
    (tmp_path / "m.csv").write_text(text, "utf-8")
    source = "uniform mat2 m; // precision: m = m.csv\nvoid main() { gl_FragColor = vec4(m[1].x); }"
    assert told in measure(source)[1]
