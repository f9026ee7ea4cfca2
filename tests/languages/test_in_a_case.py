"""What a case gives a shader: its varyings, its built-ins, and enough turns of each loop."""

import numpy as np
import pytest
from shader_runs import needs_glslang

import precision as pr

pytestmark = needs_glslang

HEAD = "#version 300 es\nprecision highp float;\n"
SCREEN = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]


def case(folder, text, attributes, viewport=(8, 8)):
    (folder / "a.frag").write_text(text)
    return pr.case_from_arrays(SCREEN, attributes, viewport, shader={"fragment": folder / "a.frag"})


def values(case, name="o"):
    return pr.measure(case).query("attribute == @name").value.to_numpy()


@pytest.mark.parametrize(
    "loop",
    [
        "for (int i = 0; i < 300; i++) { if (p.x != 2.5 || p.y != 2.5) break; o++; }",
        "while (p.x == 2.5 && !(p.y != 2.5 || o == 300.0)) o++;",
        "for (float n = distance(p, vec2(2.5)) < 0.9 && gl_FragCoord.x < 3. ? 300. : 0.; n > 0.; n--) o++;",
    ],
)
def test_a_loop_runs_as_long_as_a_pixel_inside_a_triangle_needs(tmp_path, loop):
    text = f"{HEAD}in vec2 p; out float o; void main() {{ o = 0.0; {loop} }}"
    shading = case(tmp_path, text, {"p": [[0, 0], [16, 0], [0, 16]]})
    assert sorted(values(shading)) == [0] * 63 + [300]


@pytest.mark.parametrize(("version", "exact"), [("100", False), ("300 es", True)])
def test_the_window_position_is_mediump_only_in_es_100(tmp_path, version, exact):
    declaration, o = ("out vec4 o;", "o") if exact else ("", "gl_FragColor")
    body = f"void main() {{ {o} = vec4(fract(gl_FragCoord.x * 0.5)); }}"
    text = f"#version {version}\nprecision mediump float; {declaration} {body}"
    x = (np.float32 if exact else np.float16)(np.arange(2400) + 0.5)
    assert (values(case(tmp_path, text, {"v": [0, 0, 0]}, (2400, 1)), f"{o}.x") == x / 2 % 1).all()


@pytest.mark.parametrize(
    ("declaration", "read", "attributes"),
    [
        ("vec2 c[1]", "c[0].y", {"c[0]": [1, 7]}),
        ("vec2 c[1]", "c[0].y", {"c": [1, 7]}),
        ("vec2 c[6]", "c[5].y", {"c[5]": [1, 7]}),
        ("float c[3]", "c[1]", {"c[1]": 7}),
        ("float c[3]", "c[1]", {"c": [1, 7, 2]}),
        ("mat3x2 c", "c[2].y", {"c[2]": [1, 7]}),
    ],
)
def test_an_array_binds_as_glsl_spells_it(tmp_path, declaration, read, attributes):
    text = f"{HEAD}in {declaration}; out float o; void main() {{ o = {read}; }}"
    assert values(case(tmp_path, text, {name: [x] * 3 for name, x in attributes.items()})) == pytest.approx(7)


@pytest.mark.parametrize("operations", [6000, 600])
def test_a_bound_that_is_too_far_to_reach_is_no_fault(tmp_path, monkeypatch, operations):
    monkeypatch.setattr("precision.graph.tracing.MAX_OPERATIONS", operations)
    loop = "for (int i = 0; i < 1000; i++) { if (o > p) break; o++; }"
    text = f"{HEAD}in float p; out float o; void main() {{ o = 0.0; {loop} }}"
    assert set(values(case(tmp_path, text, {"p": [4.5] * 3}))) == {5}


@pytest.mark.parametrize(
    ("layout", "first", "slope"),
    [
        ("", (0.5, 7.5), 1),
        ("origin_upper_left", (0.5, 0.5), -1),
        ("pixel_center_integer", (0, 7), 1),
        ("origin_upper_left, pixel_center_integer", (0, 0), -1),
    ],
)
def test_the_window_position_follows_its_layout(tmp_path, layout, first, slope):
    declaration = f"layout({layout or 'origin_upper_left'}) in vec4 gl_FragCoord;"
    text = f"#version 330\n#if {len(layout)}\n{declaration}\n#endif\n"
    shading = case(
        tmp_path, text + "out vec3 o; void main() { o = vec3(gl_FragCoord.xy, dFdy(gl_FragCoord.y)); }", {}
    )
    corner = pr.measure(shading, pixels=[(0, 0)]).set_index("attribute").loc[["o.x", "o.y", "o.z"]]
    assert corner.value.tolist() == corner.truth.tolist() == [*first, slope]
    assert pr.evaluate(shading.shading.shader, "float32", gl_FragCoord=[1, 2, 0, 1])["o"][2] == slope


def test_a_uniform_or_a_constant_attribute_that_is_typed_as_a_literal_equals_it(tmp_path):
    body = "o = vec3(cut >= 0.1, -level <= -0.1, time > 1000000.0);"
    (tmp_path / "a.frag").write_text(
        f"{HEAD}uniform float cut, time; flat in float level; out vec3 o; void main() {{ {body} }}"
    )
    shader = {"fragment": tmp_path / "a.frag", "uniforms": {"cut": "0.1", "time": "1000000.01"}}
    shading = pr.case_from_arrays(
        SCREEN, {"level": ["0.1"] * 3}, (2, 2), qualifiers={"level": "flat"}, shader=shader
    )
    rows = pr.measure(shading, pixels=[(0, 0)]).set_index("attribute").loc[["o.x", "o.y", "o.z"]]
    assert rows.truth.tolist() == [1, 1, 1]
    assert rows.value.tolist() == [1, 1, 0]  # that literal was not rounded, so the input really is greater


def test_a_flat_integer_reaches_the_shader_with_every_bit(tmp_path):
    (tmp_path / "a.frag").write_text(
        HEAD + "flat in highp int id; out float o; void main() { o = float(id & 255); }"
    )
    ids, shader = {"id": [10**9 + 7] * 3}, {"fragment": tmp_path / "a.frag"}
    shading = pr.case_from_arrays(SCREEN, ids, (4, 4), qualifiers={"id": "flat"}, shader=shader)
    assert set(values(shading)) == {7} and pr.summary(shading).verdict == "clean"
    assert [each.value for each in pr.explain(shading, (1, 1), attribute="o")] == [7]
