"""Frames judged by their pictures, with the causes and the figures that NumPy and mpmath give."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shader_runs import needs_glslang

import precision as pr
from precision.scene.frames.build import frame_from
from precision.scene.write import write_case

pytestmark = needs_glslang

CASES = Path(__file__).parents[2] / "examples" / "frames"


def lead(summary):
    return next(each for each in summary.symptoms if each.weight == "shows")


def with_uniforms(frame, **uniforms):
    return replace(frame, draw=[replace(each, uniforms=each.uniforms | uniforms) for each in frame.draw])


def painted(folder, color, precision="highp", time=0.3, before=""):
    """A frame of one full-screen draw, whose shader gives a grey."""
    (folder / "own.frag").write_text(
        f"#version 300 es\nprecision {precision} float;\nuniform float u_time;\nin vec2 v_uv;\n"
        f"out vec4 o_color;\n{before}\nvoid main() {{ o_color = vec4(vec3({color}), 1); }}\n"
    )
    draw = {
        "name": "own",
        "vertex": str(CASES / "quad.vert"),
        "fragment": "own.frag",
        "uniforms": {"u_time": time},
    }
    draw["vertices"] = {"a_position": [[-1, -1], [3, -1], [-1, 3]]}
    return frame_from({"viewport": [64, 48], "draw": [draw]}, folder)


def test_trails_stick_in_the_targets_format():
    frame = pr.read_case(CASES / "trails.toml")
    symptom = lead(pr.summary(frame))
    assert (symptom.draw, symptom.cause.stage, symptom.cause.within) == ("fade", "color", "screen")
    assert 255 * symptom.spot.worst == pytest.approx(16 - 255 * 0.97**300, abs=1e-3)
    assert pr.summary(frame.with_target("screen", color="float16")).verdict == "clean"


def test_packed_depth_is_blamed_on_the_earlier_pass():
    frame = pr.read_case(CASES / "packed_depth.toml")
    symptom = lead(pr.summary(frame))
    assert (symptom.draw, symptom.cause.stage, symptom.cause.within) == ("unpack", "color", "packed")
    assert round(255 * symptom.spot.worst) == 25
    assert pr.explain(frame)[0].cause.within == "packed"
    assert pr.summary(with_uniforms(frame, u_base=255)).verdict == "clean"


def test_a_sway_is_blamed_on_the_time_in_the_vertex_shader():
    frame = pr.read_case(CASES / "sway.toml")
    cause = lead(pr.summary(frame)).cause
    assert (cause.stage, cause.within, cause.culprit.line) == ("vertex", "grass", 5)
    assert "moves 2.31 px" in cause.text and "u_time" in cause.text
    assert pr.summary(with_uniforms(frame, u_time=4.0167)).verdict == "clean"


def command_on(precision_command, folder, frame, command, *options):
    write_case(frame, folder / "frame.toml")
    return precision_command(command, folder / "frame.toml", *options)


VALUE_NOISE = """
float hash(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453); }
float noise(vec2 p) {
    vec2 i = floor(p), f = fract(p), one = vec2(1, 0);
    return mix(mix(hash(i), hash(i + one), f.x), mix(hash(i + one.yx), hash(i + 1.0), f.x), f.y);
}"""


@pytest.mark.parametrize("color", ["hash(v_uv * 7.3)", "noise(v_uv * 9.0 + u_time)"])
def test_noise_is_clean_until_it_collapses(tmp_path, color):
    highp = pr.summary(painted(tmp_path, color, before=VALUE_NOISE))
    assert (highp.verdict, [each.reason for each in highp.symptoms]) == ("clean", ["noise"])
    assert "collapsed" in pr.summary(painted(tmp_path, color, "mediump", before=VALUE_NOISE)).shows


def test_explain_tells_of_a_hash_that_has_collapsed(tmp_path, precision_command):
    frame = painted(tmp_path, "hash(v_uv * 7.3)", "mediump", before=VALUE_NOISE)
    _, out, _ = command_on(precision_command, tmp_path, frame, "explain")
    assert "Cause: the hash in own.frag" in out and "does not show" not in out


def test_a_faint_dither_that_collapses_is_clean_beside_sound_noise(tmp_path):
    (tmp_path / "faint").mkdir()
    frame = painted(tmp_path, "hash(v_uv * 7.3)", before=VALUE_NOISE)
    (dither,) = painted(tmp_path / "faint", "0.5 + hash(v_uv) / 255.0", "mediump", before=VALUE_NOISE).draw
    both = replace(frame, draw=[*frame.draw, replace(dither, name="dither", scissor=(0, 0, 32, 48))])
    assert pr.summary(both).verdict == "clean"


def test_a_hash_in_a_vertex_shader_is_noise_too(tmp_path):
    text = (
        (CASES / "sway.vert")
        .read_text()
        .replace("sin(u_time * 2.1)", "fract(sin(a_position.y * 12.9) * 43758.5)")
    )
    (tmp_path / "noisy.vert").write_text(text)
    frame = replace(pr.read_case(CASES / "sway.toml"), viewport=(160, 90))
    assert pr.summary(frame.with_draw(0, vertex=tmp_path / "noisy.vert")).verdict == "clean"


def test_a_fault_in_what_noise_is_made_into_still_shows(tmp_path):
    color = "noise(v_uv * 9.0) * (0.5 + 0.5 * sin(u_time * 21.0))"
    cause = lead(pr.summary(painted(tmp_path, color, time=604800.0167, before=VALUE_NOISE))).cause
    assert "u_time" in cause.text


def test_a_line_that_is_allowed_raises_no_alarm(tmp_path):
    before = "float wave() { return sin(u_time * 2.1); }  // precision: allow"
    assert (
        pr.summary(painted(tmp_path, "0.5 + 0.5 * wave()", time=604800.0167, before=before)).verdict
        == "clean"
    )


@pytest.mark.parametrize(("time", "verdict"), [(604800.0167, "shows"), (4.0167, "clean")])
def test_a_busy_background_does_not_hide_a_sway(tmp_path, time, verdict):
    stripes = painted(tmp_path, "floor(mod(gl_FragCoord.x, 2.0))")
    sway = with_uniforms(pr.read_case(CASES / "sway.toml"), u_time=time)
    frame = replace(sway, viewport=(200, 120), draw=[*stripes.draw, *sway.draw])
    assert pr.summary(frame).verdict == verdict  # its tip moves 0.72 px


def test_clamping_the_base_of_a_square_changes_a_frame_as_it_does_a_case(tmp_path):
    advice = pr.advise(painted(tmp_path, "pow(v_uv.x - 0.5, 2.0)"))
    (clamp,) = (remedy for remedy in advice.remedies if remedy.kinds == ["clamp-pow"])
    assert clamp.verdict == "changes the picture" and "write x * x" in clamp.caveats[0]
    assert advice.best.kinds == ["rewrite"] and "max(" not in advice.best.diff


def test_a_formula_with_no_value_is_told_from_a_nan_by_rounding(tmp_path):
    frame = painted(tmp_path, "pow(v_uv.x - 0.5, 5.5)")
    symptom = lead(pr.summary(frame))
    assert (symptom.reason, symptom.pixels, symptom.cause.rounding) == ("undefined", 32 * 48, False)
    assert pr.advise(frame).best.kinds == ["clamp-pow"]
    symptom = lead(
        pr.summary(painted(tmp_path, "u_time * u_time / (u_time * u_time + v_uv.x)", "mediump", 300))
    )
    assert (symptom.reason, symptom.cause.rounding) == ("nonfinite", True)
    assert "overflows float16" in symptom.cause.text


def test_an_infinite_uniform_is_no_formula_without_a_value(tmp_path):
    assert (
        pr.summary(painted(tmp_path, "isinf(u_time) ? v_uv.x : exp(-u_time)", time=np.inf)).verdict == "clean"
    )


def test_a_fragile_shader_is_cured_in_its_text(tmp_path, precision_command):
    before = "float zoom(float step) { float sum = u_time + step, low = step - (sum - u_time);"
    before += "return (sum - 0.75) + low; }"
    frame = painted(tmp_path, "zoom(v_uv.x * 1e-7) * 1e7", time=0.75, before=before)
    (tmp_path / "own.frag").write_text((tmp_path / "own.frag").read_text().replace("300 es", "320 es"))
    advice = pr.advise(frame, cures="precise")
    assert (advice.summary.shows, advice.best.verdict) == (["fragile"], "cures")
    command_on(
        precision_command, tmp_path, frame, "advise", "--cure", "precise", "--out", tmp_path / "new.frag"
    )
    assert "precise float" in (tmp_path / "new.frag").read_text()


def test_a_depth_fight_is_named_and_cured(tmp_path):
    near, far = 0.01, 1000
    projection = [
        [1, 0, 0, 0],
        [0, 1, 0, 0],
        [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)],
        [0, 0, -1, 0],
    ]
    (tmp_path / "mesh.vert").write_text(
        "#version 300 es\nuniform mat4 u_clip; in vec4 a_position;"
        "void main() { gl_Position = u_clip * a_position; }"
    )

    def wall(name, z, color):
        corners = [[-90, -90, z], [90, -90, z - 9], [0, 90, z - 4]]
        shaders = {"vertex": "mesh.vert", "fragment": str(CASES / "paint.frag")}
        uniforms = {"u_clip": projection, "u_color": color}
        return {"name": name, **shaders, "vertices": {"a_position": corners}, "uniforms": uniforms}

    draws = [wall("wall", -50, [1, 1, 1, 1]), wall("poster", -49.5, [1, 0, 0, 1])]
    frame = frame_from(
        {"viewport": [64, 48], "target": {"screen": {"depth": "unorm16"}}, "draw": draws}, tmp_path
    )
    advice = pr.advise(frame)
    symptom = lead(advice.summary)
    assert (symptom.reason, symptom.cause.stage) == ("depth", "depth")
    assert symptom.text.startswith("draw wall fights with the nearer poster")
    assert {r.kinds[0] for r in advice.remedies if r.verdict == "cures"} == {"depth-format", "near-plane"}

    (tmp_path / "own.frag").write_text(
        "#version 300 es\nflat in int v_wall; out lowp vec4 o; void main() { o = vec4(v_wall); }"
    )
    (tmp_path / "own.vert").write_text(
        "#version 300 es\nuniform mat4 u_clip; in vec4 a_position; flat out int v_wall;"
        "void main() { gl_Position = u_clip * a_position; v_wall = gl_VertexID / 3; }"
    )
    corners = [corner for each in draws for corner in each["vertices"]["a_position"]]
    both = {"name": "house", "vertex": "own.vert", "fragment": "own.frag", "uniforms": {"u_clip": projection}}
    both["vertices"] = {"a_position": corners}
    advice = pr.advise(frame_from({"viewport": [64, 48], "target": frame.target, "draw": [both]}, tmp_path))
    assert lead(advice.summary).text.startswith("draw house fights with itself")
    assert "near-plane" in {r.kinds[0] for r in advice.remedies if r.verdict == "cures"}


def test_a_rounding_in_the_position_is_named_after_it(tmp_path):
    (tmp_path / "far.vert").write_text(
        "#version 300 es\nuniform float u_far; in vec4 a_position; out vec2 v_uv;"
        "void main() { v_uv = vec2(1); gl_Position = (a_position * vec4(0.3, 0.3, 1, 1) + u_far) - u_far; }"
    )
    far = {"u_far": np.array(4e6)}
    frame = painted(tmp_path, "v_uv.x").with_draw(0, vertex=tmp_path / "far.vert", uniforms=far)
    assert "the addition for gl_Position" in lead(pr.summary(frame)).cause.text


def test_a_screen_with_nothing_drawn_on_it_is_not_clean(tmp_path):
    frame = painted(tmp_path, "v_uv.x")
    assert pr.summary(frame.with_draw(0, cull="both")).verdict == "nothing"
    assert pr.summary(frame.with_draw(0, scissor=(0, 0, 1, 1))).verdict == "clean"


def test_only_one_draw_rounds_if_it_is_named():
    assert pr.summary(CASES / "packed_depth.toml", draw="pack").verdict == "shows"
    assert pr.summary(CASES / "packed_depth.toml", draw="unpack").verdict == "clean"


def test_many_faulty_draws_are_one_short_story(tmp_path, precision_command):
    frame = painted(tmp_path, "0.5 + 0.5 * sin(u_time * 2.1)", time=604800.0167)
    draws = [replace(frame.draw[0], name=f"strip {x}", scissor=(x, 0, 2, 48)) for x in range(0, 64, 2)]
    code, out, _ = command_on(
        precision_command, tmp_path, replace(frame, draw=draws), "measure", "--fail-above", 0.1
    )
    assert code == 1 and len(out.splitlines()) <= 30
    assert out.count("cause  ") == 1 and "and 28 more" in out


def test_what_is_left_out_and_unlike_the_browser_is_said(tmp_path, precision_command):
    frame = painted(tmp_path, "v_uv.y")
    drawn = tmp_path / "drawn.png"
    assert command_on(precision_command, tmp_path, frame, "measure", "--picture", drawn)[0] == 0
    assert np.array_equal(
        np.asarray(Image.open(drawn))[:, 0, 0], np.rint(255 * (np.arange(48)[::-1] + 0.5) / 48)
    )
    assert not pr.summary(replace(frame, browser=drawn)).symptoms
    other = painted(tmp_path, "v_uv.x")
    sky = replace(frame.draw[0], name="sky", not_modelled="it has a geometry shader")
    other = replace(other, browser=drawn, draw=[sky, *other.draw])
    _, out, _ = command_on(precision_command, tmp_path, other, "measure")
    assert out.startswith("Clean: the error does not show on 3,072 visible pixels. 1 draw left out: sky.")
    assert "of our pixels are within 2 of 255 of drawn.png" in out


def test_explain_follows_a_pixel_into_the_vertex_shader(precision_command):
    _, out, _ = precision_command("explain", CASES / "sway.toml", "--json")
    (found,) = json.loads(out)["explanations"]
    operations = found["shader"]["operations"][:2]
    assert [each["operation"] for each in operations] == ["multiply", "round"]
    assert 320 * abs(sum(each["share"] for each in operations)) == pytest.approx(2.31, abs=0.02)
    assert len(precision_command("explain", CASES / "sway.toml")[1].splitlines()) <= 60


@pytest.mark.parametrize(("case", "kind"), [("trails", "format"), ("sway", "wrap-time")])
def test_the_cured_frame_passes_the_gate(tmp_path, precision_command, case, kind):
    _, out, _ = precision_command(
        "advise", CASES / f"{case}.toml", "--json", "--out", tmp_path / "cured.toml"
    )
    assert json.loads(out)["remedies"][0]["kinds"] == [kind]
    assert precision_command("measure", tmp_path / "cured.toml", "--fail-above", 0.1)[0] == 0


def test_a_fade_in_is_not_wrapped_and_its_shader_is_written(tmp_path, precision_command):
    frame = painted(tmp_path, "min(u_time, 1.0) * (0.5 + 0.5 * sin(u_time + v_uv.x))", "mediump", 3600)
    _, out, _ = command_on(precision_command, tmp_path, frame, "advise", "--out", tmp_path / "cured.toml")
    assert "wrap u_time" not in out
    # It must be highp, though 3600 itself is a float16.
    assert "uniform highp float u_time" in (tmp_path / "cured-own.frag").read_text()
    assert precision_command("measure", tmp_path / "cured.toml", "--fail-above", 0.1)[0] == 0


def test_a_shader_is_tuned_for_all_of_its_frames(tmp_path):
    before = "float shade(float wave) { return 0.5 + 0.25 * wave; }"
    early, late = (
        painted(tmp_path, "shade(sin(u_time))", time=time, before=before) for time in (0.3, 3600.3)
    )
    assert not pr.tune(early).highp
    tuning = pr.tune([early, late])
    assert [(kept.name, kept.broken.inputs["frame"]) for kept in tuning.highp] == [("u_time", 2)]
    assert "shade.wave" in tuning.mediump
    assert pr.summary(late.with_draw(0, fragment=tuning.shader)).verdict == "clean"


@pytest.mark.parametrize(
    "command",
    [
        ["worst"],
        ["bound"],
        ["measure", "--draw", "fed"],
        ["measure", "--levels"],
        ["measure", "--profile", "all"],
        ["measure", "--mediump", "float17x"],
        ["explain", "--pixel", "16,0"],
        ["advise", "--cure", "subdivide"],
        ["tune", "--prove"],
    ],
)
def test_what_a_frame_cannot_take_gets_one_line(precision_command, command):
    code, out, error = precision_command(command[0], CASES / "trails.toml", *command[1:])
    assert (code, out, len(error.splitlines())) == (2, "", 1)
    assert "internal" not in error
