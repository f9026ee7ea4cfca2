import numpy as np
import pytest
from shader_runs import EXAMPLES, needs_glslang

import precision as pr
from precision.scene.shaders import reshaded

pytestmark = needs_glslang


def cured(name, kind, viewport):
    best = pr.advise(pr.read_case(EXAMPLES / f"{name}.toml", viewport=viewport), cures=[kind]).best
    assert best.verdict == "cures"
    return best, pr.measure(best.case)


def test_time_is_wrapped_on_the_cpu():
    best, table = cured("scroll", "wrap-time", (256, 1))
    rows = table[table.attribute == "o_u"]
    assert best.actions == ["wrap u_seconds at 4 on the CPU"]
    assert (rows.value.nunique(), round(rows.error.abs().max() * 256, 1)) == (256, 0.1)


@pytest.mark.parametrize(
    ("name", "width", "variable", "error"),
    [("lamp", 400, "v_to_lamp", 0.2), ("from_depth", 512, "u_depth", 0.0035)],
)
def test_one_variable_in_highp_is_enough(name, width, variable, error):
    best, table = cured(name, "highp", (width, 1))
    assert best.actions == [f"make {variable} highp"] and table.error.abs().max(skipna=False) < error


def test_the_base_of_pow_is_clamped():
    assert cured("rim", "clamp-pow", (8, 8))[0].actions == ["clamp the base of pow, on line 9"]


def test_a_relative_varying_keeps_the_normal():
    table = cured("face_normal", "relative", (40, 30))[1]
    errors = table[table.attribute.str.startswith("o_normal")].error.to_numpy().reshape(-1, 3)
    assert np.degrees(np.linalg.norm(errors, axis=1).max()) < 0.01


def test_no_cure_changes_what_the_shader_computes(tmp_path):
    text = "#version 300 es\nprecision mediump float; uniform float t; in float x; out float o;\n"
    (tmp_path / "a.frag").write_text(text + "void main() { o = sin(t + x) + t * 1e-3 + x; }")
    shader = {"fragment": tmp_path / "a.frag", "uniforms": {"t": 900.3}}
    triangle = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
    case = pr.case_from_arrays(triangle, {"x": [500, 502, 501]}, (8, 8), shader=shader)
    advice = pr.advise(case, cures=["wrap-time", "relative", "subtract"])
    assert advice.summary.verdict == "shows" and not advice.remedies


def test_a_wrapped_time_that_leaves_a_tenth_of_a_texel_helps():
    case = reshaded(pr.read_case(EXAMPLES / "scroll.toml", viewport=(256, 4)), uniforms={"u_seconds": 150.1})
    advice = pr.advise(case, cures=["wrap-time"])
    assert (round(advice.before.slide_px, 1), round(advice.best.left.slide_px, 1)) == (5.1, 0.1)
    assert advice.best.verdict == "helps"
