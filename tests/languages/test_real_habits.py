"""What real shaders do: overload a built-in, count in floats, and leave their integers mediump."""

import pytest
from shader_runs import needs_glslang, written

import precision as pr
from precision.bounds import prove_kernel
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.languages.variables import variables_of, with_highp

pytestmark = needs_glslang

HEAD = "#version 300 es\nprecision highp float;\n"


def nodes_of(shader):
    return trace_kernel(shader, pr.number("float32"), shader.shapes).nodes


def test_a_range_that_ends_on_a_literal_stays_in_the_domain(tmp_path, precision_command):
    shader = written(tmp_path, f"{HEAD}in float x; out float o; void main() {{ o = sqrt(x - 0.1); }}")
    assert pr.measure_kernel(shader, "float32", x=["0.1", 0.1]).truth.tolist() == [0, 0]
    assert pr.bound(shader, x=("0.1", 1)).error < 1e-3
    assert "no value" not in precision_command("measure", shader.path, "--input", "x=0.1:1", "--count", 64)[1]


def test_es_100_may_overload_a_built_in_and_use_both(tmp_path):
    text = """#ifdef GL_ES
        precision mediump float;
        #endif
        varying vec3 p; uniform highp float far;
        float NAME(vec2 a, float size) { return a.x * size; }
        void main() { gl_FragColor = vec4(cross(p, vec3(0, 0, 1)), NAME(p.xy, 3.0) + far); }"""
    overloading, plain = (written(tmp_path, text.replace("NAME", name)) for name in ("cross", "own"))
    assert pr.evaluate(overloading, "float32", p=[1, 2, 3], far=1)["gl_FragColor"].tolist() == [2, -1, 0, 4]
    ours, theirs = ([(x.operation, x.type, x.site.line) for x in nodes_of(s)] for s in (overloading, plain))
    assert ours == theirs


@pytest.mark.parametrize(
    ("step", "message"), [(1, "in float16 rounding stops t at 2048"), (0, r"turns \(in")]
)
def test_a_counter_that_rounding_stops_is_named(tmp_path, monkeypatch, step, message):
    monkeypatch.setattr("precision.languages.spirv.interpreter.MOST_TURNS", 20)
    monkeypatch.setattr("precision.languages.spirv.interpreter.MOST_FIXED_TURNS", 100)
    loop = f"for (mediump float t = 2040.0; t < 2060.0; t += {step}.0) o += x;"
    shader = written(tmp_path, f"{HEAD}in float x; out float o; void main() {{ {loop} }}")
    with pytest.raises(pr.InputError, match=message):
        nodes_of(shader)


def test_a_mediump_integer_is_a_variable_if_it_narrows_a_float(tmp_path):
    loop = "for (int i = 1; i < 2; i++) for (int j = 0; j < 1; j++) o = x + 100.3 * float(i) + float(k) * y;"
    shader = written(
        tmp_path,
        f"{HEAD}in float x; in mediump float y; out float o; void main() {{ highp int k = 1; {loop} }}",
    )
    assert [v.name for v in variables_of(shader) if not v.is_highp] == ["y", "i"]
    assert "k" not in [v.name for v in variables_of(shader)]
    narrow = [x for x in nodes_of(shader) if x.operation == "multiply" and x.type.name == "float16"]
    assert [x.words["narrowed_by"] for x in narrow] == ["i"]
    assert not any("narrowed_by" in x.words for x in nodes_of(with_highp(shader, ["i"])))


def test_a_variable_that_uncompiled_code_names_is_marked(tmp_path):
    body = "float t = x;\n#ifdef SCROLL\nt += 9.0;\n#endif\no = t;"
    text = f"{HEAD}in float x; out float o; void main() {{ {body} }}"
    for defines, marked in ({}, ["t"]), ({"SCROLL": 1}, []):
        variables = variables_of(written(tmp_path, text, defines=defines))
        assert [v.name for v in variables if v.is_in_uncompiled_code] == marked


def test_a_condition_and_a_member_have_names(tmp_path):
    text = "uniform Frame { mediump float time; } frame; out float o;"
    shader = written(tmp_path, f"{HEAD}{text} void main() {{ if (frame.time + 1.0 > 2.0) o = 1.0; }}")
    named = {(x.operation, x.name) for x in nodes_of(shader)}
    assert {("cast", "frame.time"), ("add", "the condition")} <= named


@pytest.mark.parametrize(("width", "error"), [(1024, 0), (2048, 0.5)])
def test_the_window_position_is_sampled_and_bounded_at_pixel_centres(tmp_path, width, error):
    shader = written(tmp_path, "precision highp float; void main() { gl_FragDepthEXT = gl_FragCoord.x; }")
    ranges = Ranges.of(shader, number := pr.number("float32"), {"gl_FragCoord": (0, width)})
    x, y, z, _ = ranges.sample(200)
    assert set(x % 1) == set(y % 1) == {0.5} and len(set(z % 1)) > 100
    assert (x.min(), x.max()) == (0.5, width - 0.5)
    proof = prove_kernel(shader, number, ranges)  # in GLSL ES 1.00 it is mediump
    assert proof.error == proof.found == error
    with pytest.raises(pr.InputError, match="input gl_FragCoord is not given"):
        pr.evaluate(shader, number)


def test_a_proof_takes_a_value_round_the_wrap_but_never_a_colour(tmp_path):
    text = "uniform float t; out vec3 o; out float phase; void main() { o.x = phase = fract(t); }"
    proofs = pr.bound(written(tmp_path, f"#version 330\n{text}"), t=(3, 4.5)).outputs
    assert proofs["phase"].wraps and proofs["phase"].error < 1e-6
    assert not proofs["o.x"].wraps and 0.99 < proofs["o.x"].found <= proofs["o.x"].error


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("float(k)", "test.frag:4: .* an integer that varies"),
        ("texture(map, vec2(x)).x", "texture's filtering"),
    ],
)
def test_what_no_api_bounds_is_named(tmp_path, formula, message):
    head = f"{HEAD}in float x; flat in highp int k; uniform highp sampler2D map; out float o;\n"
    shader = written(tmp_path, f"{head}void main() {{ o = {formula}; }}")
    with pytest.raises(pr.InputError, match=message):
        pr.bound(shader, x=(0, 1), k=(0, 5), map=[[0, 1], [1, 0]], accuracy="vulkan")
