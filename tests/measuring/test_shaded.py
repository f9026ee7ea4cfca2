"""A fragment shader in a case."""

import numpy as np
import pytest
from devices.drivers import opened
from shader_runs import EXAMPLES, needs_glslang

import precision as pr
from precision.devices.opengl.context import open_context

pytestmark = needs_glslang

HEAD = "#version 300 es\nprecision highp float;\nin vec2 uv; out vec4 color;\n"
TILTED = [[-1, -1, 0, 1], [9, -3, 0, 3], [-2, 6, 0, 2]]
UV = {"uv": [[0, 0], [5, 0.3], [0.1, 4]]}


def shaded(folder, body, head="", viewport=(32, 24), table=(), **options):
    (folder / "a.frag").write_text(f"{HEAD}{head}\nvoid main() {{ {body} }}")
    shader = {"fragment": folder / "a.frag", **dict(table)}
    return pr.case_from_arrays(TILTED, UV, viewport, shader=shader, **options)


def found(case, name, **options):
    return next(a for a in pr.summary(case, **options).attributes if a.name == name)


def test_the_examples_show_their_faults():
    scroll = found(EXAMPLES / "scroll.toml", "o_u")
    assert (round(scroll.texels.worst_error, 1), scroll.banding.distinct) == (69.9, 2)
    lamp = found(EXAMPLES / "lamp.toml", "o_falloff")
    assert (lamp.faults["nonfinite"], lamp.spots["nonfinite"].x) == (146 * 8, 254)
    assert (lamp.cause.culprit.variable, lamp.cause.culprit.line) == ("d", 7)
    assert found(EXAMPLES / "from_depth.toml", "o_distance").banding.possible == 512


def test_a_normal_from_derivatives_is_lost_even_with_a_perfect_varying():
    def normals(viewport):
        case = pr.read_case(EXAMPLES / "face_normal.toml", viewport=viewport)
        pixels = np.random.default_rng(0).integers(viewport, size=(1500, 2))
        table = pr.measure(case, "float64", varying="float32", pixels=pixels)
        rows = table[table.attribute.str.startswith("o_normal")]
        return rows.value.to_numpy().reshape(-1, 3), rows.truth.to_numpy().reshape(-1, 3)

    value, truth = normals((160, 120))
    assert np.degrees(np.median(np.arccos((value * truth).sum(axis=1).clip(-1, 1)))) == pytest.approx(
        9.9, abs=0.5
    )
    value, _ = normals((1280, 960))
    assert np.isnan(value).any(axis=1).mean() == pytest.approx(0.6, abs=0.05)


def test_one_budget_runs_from_the_vertices_to_the_colour(tmp_path):
    body = "mediump float wave = sin(uv.x * 3.0); color = vec4(wave * wave, fract(uv.y * 9.0), fwidth(uv));"
    case = shaded(tmp_path, body)
    table = pr.measure(case, budget=True, varying="e8m18", subpixel_bits=8)
    np.testing.assert_allclose(table.filter(like="error_").sum(axis=1), table.error, atol=1e-15)
    shares = table.groupby("attribute").error_shader.agg(lambda x: x.abs().max())
    assert shares["color.x"] > 1e-4 and shares["color.y"] < 1e-5 and shares["uv.x"] == 0
    for e in pr.explain(case, (7, 9), attribute="color", varying="e8m18"):
        assert all(abs(account.remainder) <= abs(e.error) / 20 + 1e-9 for account in e.causes.values())
    worst = pr.explain(case, (7, 9), attribute="color.x")[0].operations[0]
    assert (worst.cause, worst.line) == ("shader", 5) and worst.name in ("wave", "color")


@pytest.mark.parametrize(
    "body",
    [
        "color = vec4(step(0.5, fract(uv * 3.0)), floor(uv.x * 8.0) / 40.0, 1);",
        "color = vec4(100.0 * sin(uv * 4.0), length(uv), abs(uv.x - 1.0));",
        "if (length(uv - 1.0) < 0.5) discard; color = texture(map, fract(uv)) * pow(uv.x + 0.1, 0.45);",
        "mediump vec3 n = normalize(vec3(uv, 2)); color = vec4(max(dot(n, vec3(0.6, 0, 0.8)), 0.0));",
    ],
)
def test_an_ordinary_shader_is_clean(tmp_path, body):
    table = {"textures": {"map": np.random.default_rng(0).random((7, 5, 3))}}
    case = shaded(tmp_path, body, "uniform sampler2D map;", (96, 64), table)
    assert pr.summary(case).verdict == "clean"


@pytest.mark.parametrize("viewport", [(16, 12), (15, 11)])
def test_derivatives_and_built_ins_are_mesas(tmp_path, viewport):
    opened("llvmpipe").close()  # or skip
    body = (
        "color = vec4(dFdx(uv.x * uv.y), dFdy(sin(uv.y)), gl_FragCoord.y + gl_FragCoord.z, gl_FrontFacing);"
    )
    case, context = shaded(tmp_path, body, viewport=viewport), open_context("llvmpipe")
    vertex = "#version 300 es\nin vec4 p; in vec2 a; out vec2 uv; void main() { gl_Position = p; uv = a; }"
    program = context.program(vertex_shader=vertex, fragment_shader=(tmp_path / "a.frag").read_text())
    frame = context.framebuffer(context.renderbuffer(viewport, 4, dtype="f4"))
    frame.use()
    context.vertex_array(
        program, context.buffer(np.float32(np.hstack([TILTED, UV["uv"]]))), "p", "a"
    ).render()
    drawn = np.frombuffer(frame.read(components=4, dtype="f4"), np.float32).reshape(*viewport[::-1], 4)[::-1]
    context.release()
    rows = pr.measure(case).query("attribute.str.startswith('color')")
    for column in "value", "truth":
        np.testing.assert_allclose(rows[column].to_numpy().reshape(drawn.shape), drawn, atol=2e-5)


def test_a_case_is_written_with_its_shader(tmp_path):
    table = {"uniforms": {"light": {"power": "1/3"}, "n": 2}, "defines": {"K": 3}}
    head = "struct L { float power; }; uniform L light; uniform int n;"
    case = shaded(tmp_path, "color = vec4(uv, light.power, n * K);", head, table=table)
    pr.write_case(case, tmp_path / "out" / "case.toml")
    assert 'fragment = "../a.frag"' in (tmp_path / "out" / "case.toml").read_text()
    assert pr.measure(tmp_path / "out" / "case.toml").equals(pr.measure(case))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "a.frag:5: the input time is not given"),
        ({"uniforms": {"tim": 1}}, "did you mean 'time'"),
        ({"uniforms": {"time": [1, 2]}}, "time has the shape"),
        ({"uniforms": 3}, "uniforms: expected a table"),
        ({"vertex": "a.vert"}, "runs only a fragment shader"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, table, message):
    with pytest.raises(pr.InputError, match=message):
        shaded(tmp_path, "color = vec4(time);", "uniform float time;", table=table)


@pytest.mark.parametrize(
    ("output", "gain", "verdict"),
    [
        ("vec4 o", 1, "clean"),
        ("vec3 result", 1, "clean"),
        ("float shade", 1, "clean"),
        ("vec3 bright", 8, "clean"),
        ("vec3 gPosition", 8, "shows"),
        ("highp float o", 1, "shows"),
    ],
)
def test_plain_mediump_lighting_is_clean_where_it_goes_to_the_screen(tmp_path, output, gain, verdict):
    *_, type, name = output.split()
    (tmp_path / "a.frag").write_text(
        f"#version 300 es\nprecision mediump float; in vec2 uv; out {output};\n"
        "void main() { float d = max(dot(normalize(vec3(uv, 2)), vec3(0.36, 0.48, 0.8)), 0.0);"
        f"{name} = {type}({gain}.0 * (0.1 + 0.6 * d + 0.3 * pow(d, 4.0))); }}"
    )
    case = pr.case_from_arrays(TILTED, UV, (48, 32), shader={"fragment": tmp_path / "a.frag"})
    assert pr.summary(case).verdict == verdict


def test_a_wrong_discard_is_put_down_to_its_cause_and_spares_earlier_lookups(tmp_path):
    case = shaded(
        tmp_path,
        "color = texture(map, uv);\nmediump float far = uv.x + 1000.0;\nif (far > 1000.6) discard;",
        "uniform highp sampler2D map;",
        table={"textures": {"map": 0.5}},
    )
    results = {a.name: a for a in pr.summary(case).attributes}
    assert results["discarded"].shows and not results["texture(map).x"].shows
    culprit = results["color.x"].cause.culprit
    assert (culprit.variable, culprit.line, culprit.type) == ("far", 6, "float16")


@pytest.mark.parametrize(("edge", "verdict"), [(300.58, "clean"), (600.65, "shows")])
def test_an_edge_shows_once_it_moves_a_tenth_of_a_pixel(tmp_path, edge, verdict):
    """In float16 each of these edges falls on a pixel's centre."""
    body, head = "color = vec4(step(edge, gl_FragCoord.x));", "uniform mediump float edge;"
    case = shaded(tmp_path, body, head, (640, 1), {"uniforms": {"edge": edge}})
    assert pr.summary(case).verdict == verdict
