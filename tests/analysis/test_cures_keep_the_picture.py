"""A cure holds at other times and places, and with the camera turned, and not only in the frame at hand."""

import math

import numpy as np
import pytest
from shader_runs import needs_glslang

import precision as pr
from precision.analysis.advising.shifts import common_period, periods_of
from precision.scene.shaders import reshaded

FULL_SCREEN = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
HEAD = "#version 300 es\nprecision mediump float; uniform float t; uniform vec2 eye; in vec2 p; out vec4 o;\n"


def shaded(folder, colour, corner=(0, 0), **more):
    (folder / "a.frag").write_text(f"{HEAD}uniform sampler2D map; void main() {{ o = vec4({colour}); }}")
    uniforms = {"t": 3603.3, "eye": list(corner)}
    shader = {"fragment": folder / "a.frag", "uniforms": uniforms, "textures": {"map": np.eye(4)[..., None]}}
    return pr.case_from_arrays(
        FULL_SCREEN, {"p": np.add(corner, [[0, 0], [2, 0], [0, 2]])}, (8, 2), shader=shader
    )


def truths(case):
    table = pr.measure(case)
    return table.truth[table.attribute.str.startswith("o")].to_numpy()


@needs_glslang
@pytest.mark.parametrize(
    ("colour", "period"),
    [
        ("sin(p.x + t)", math.tau),
        ("sin(3.0 * t) * cos(p.y - 0.7 * t)", 10 * math.tau),
        ("cos(t + sin(2.0 * t)) * abs(sin(t))", math.tau),
        ("mod(floor(t * 2.0), 3.0) + fract(t)", 3),
        ("p.x > 0.5 ? texture(map, p + t / 8.0).r : 0.0", 8),
        ("min(t, 1.0) * sin(p.x + t)", None),  # a fade, once
        ("sin(t) + step(9000.0, t) * step(t, 9000.01)", None),  # a flash that is still to come
        ("t < 2.0 ? 0.0 : sin(t)", None),
        ("sin(t) + exp(-t)", None),
        ("sin(t) + step(5.0, p.x) * sin(t * p.x)", None),  # out of view
        ("sin(t) + sin(2.00001 * t)", None),  # a slow beat
    ],
)
def test_time_has_a_period_only_if_it_has_it_for_ever(tmp_path, colour, period):
    case = shaded(tmp_path, colour)
    periods = periods_of(case.shading.traced("t"), ["t"])
    found = periods and common_period(periods)
    assert found == (period and pytest.approx(period))
    if found:
        then, now = (reshaded(case, uniforms={"t": t, "eye": 0}) for t in (0.3, 0.3 + 7 * float(found)))
        # A literal is out by up to 2⁻²⁴, and so is the phase that it gives, whose rate is at most 3.
        assert truths(then) == pytest.approx(truths(now), abs=2**-24 * 3 * 7 * period)


@needs_glslang
@pytest.mark.parametrize("speed", [2, 5000])
def test_only_the_time_is_wrapped_and_its_period_follows_the_speed(tmp_path, speed):
    (tmp_path / "a.frag").write_text(f"{HEAD}uniform float k; void main() {{ o = vec4(sin(t * k + p.x)); }}")
    shader = {"fragment": tmp_path / "a.frag", "uniforms": {"t": 3603.3, "k": speed}}
    case = pr.case_from_arrays(FULL_SCREEN, {"p": [[0, 0], [2, 0], [0, 2]]}, (8, 2), shader=shader)
    (remedy,) = pr.advise(case, cures=["wrap-time"]).remedies
    assert remedy.actions == [f"wrap t at {math.tau} / k on the CPU"]


@needs_glslang
def test_clamping_the_base_of_a_square_changes_the_picture(tmp_path):
    (remedy,) = pr.advise(shaded(tmp_path, "pow(p.x - 0.5, 2.0)"), cures=["clamp-pow"]).remedies
    assert remedy.verdict == "changes the picture" and "write x * x" in remedy.caveats[0]


@needs_glslang
def test_a_fade_in_is_not_made_to_play_again(tmp_path):
    advice = pr.advise(shaded(tmp_path, "min(t, 1.0) * (0.5 + 0.5 * sin(p.x + t))"), cures=["wrap-time"])
    assert (advice.summary.verdict, advice.remedies) == ("shows", [])


@needs_glslang
@pytest.mark.parametrize(
    ("colour", "offsets", "words"),
    [
        ("length(p - eye)", [500, 701], "follow the camera\n"),
        ("fract(p.x / 8.0) + length(p.y - eye.y)", [504, 701], "but p.x in steps of 8\n"),
        ("p.x - eye.x + max(p.y - 1000.0, 0.0)", [500, 0], "but p.y not at all\n"),
        ("fract(p.x) * step(length(p), 2000.0)", None, ""),  # the world's edge would follow the camera
    ],
)
def test_a_varying_moves_only_as_the_shader_allows(tmp_path, colour, offsets, words):
    case = shaded(tmp_path, colour, (500 - 0.2 + 0.3 * ("8.0" in colour), 700.3))
    remedies = pr.advise(case, cures=["relative"]).remedies
    assert [[-x for x in r.edits[0]["add"].values()] for r in remedies] == [offsets] * bool(offsets)
    for remedy in remedies:
        assert words in remedy.code[0]
        assert truths(remedy.case) == pytest.approx(truths(case), abs=1e-9)


def test_flat_is_no_cure_where_the_attribute_varies_out_of_view():
    seen = [["-0.9", "-0.8", 0, 1], ["2.7", "-2.9", 0, 3], ["0.3", "6.1", 0, 7]]
    aside = np.add(FULL_SCREEN, [9, 0, 0, 0]).tolist()
    verdicts = []
    for values in [7, 7, 7], [1, 2, 3]:
        case = pr.case_from_arrays([seen, aside], {"u": [[18] * 3, values]}, (16, 16), kinds={"u": "integer"})
        verdicts += [remedy.verdict for remedy in pr.advise(case, cures="flat").remedies]
    assert verdicts == ["cures", "changes the picture"]


@pytest.mark.parametrize(("reach", "alters"), [(12, True), (1200, False)])
def test_a_floor_is_made_endless_only_if_its_edge_is_far(reach, alters):
    """The camera looks down, and sees no edge of either."""
    corners = np.array([[-1, 0, 1], [1, 0, 1], [0, 0, -2]]) * reach
    camera = {"eye": [0, 2, 0], "target": [0, 0, -1], "fov_y_degrees": 30}
    case = pr.case_from_arrays(corners, {"u": corners @ [1.1, 0, 0.37]}, (16, 16), camera=camera)
    remedies = pr.advise(case, cures=["directions", "ray-cast"], number="bfloat16").remedies
    assert remedies and all(any("edge is near" in text for text in r.caveats) == alters for r in remedies)
    assert any(remedy.useful for remedy in remedies) != alters


@needs_glslang
@pytest.mark.parametrize(("colour", "verdict"), [("u", "cures"), ("gl_FragCoord.z", "changes the picture")])
def test_depth_is_not_reversed_under_a_shader_that_reads_it(tmp_path, colour, verdict):
    (tmp_path / "a.frag").write_text(
        f"#version 330\nin float u; out vec4 o; void main() {{ o = vec4({colour}); }}"
    )
    walls = [[[-900, -900, z], [900, -900, z], [0, 900, z]] for z in (-400, -400.01)]
    keys = {
        "camera": {"eye": [0, 0, 0], "target": [0, 0, -1], "near": 0.01},
        "depth_buffer": {"format": "unorm24"},
    }
    case = pr.case_from_arrays(
        walls[::-1], {"u": [0, 1, 0]}, (8, 8), shader={"fragment": tmp_path / "a.frag"}, **keys
    )
    assert pr.advise(case, cures=["reversed-depth"]).remedies[0].verdict == verdict


def test_nothing_is_subtracted_from_a_colour():
    case = pr.case_from_arrays(FULL_SCREEN, {"color": [12, 12.1, 12]}, (8, 2))
    advice = pr.advise(case, cures="subtract", varying="float16")
    assert (advice.summary.verdict, advice.remedies) == ("shows", [])
