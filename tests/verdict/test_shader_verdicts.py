"""What is no rounding that shows: a formula with no value, noise by design, and an unsettled truth."""

import json

import pytest
from random_shaders import UNIFORMS, Program
from shader_runs import needs_glslang

import precision as pr
from precision.graph.reference.rationals import SlowPass
from precision.truth import shaded
from precision.verdict import policy
from precision.verdict.noise import Noise

pytestmark = needs_glslang

SCREEN = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
SINE = "float hash(vec2 p) { return fract(sin(dot(p, vec2(41.3, 289.1))) * 45758.5453); }"
FOLDED = "float hash(vec2 p) { p = fract(p * 0.1379); p += dot(p, p.yx + 31.7); return fract(p.x * p.y); }"
SQUARED = """float turn(float i) { return mod((34.0 * i + 1.0) * i, 289.0); }
float hash(vec2 p) { return fract(turn(turn(mod(p.x, 289.0)) + mod(p.y, 289.0)) / 41.0); }"""
LATE = "float late() { mediump float rounded = t; highp float wide = rounded; return wide - 1024.0; }"
VALUE = """float value(vec2 p) {
  vec2 i = floor(p * 2.0), f = fract(p * 2.0), e = vec2(0, 1);
  return mix(mix(hash(i), hash(i + e.yx), f.x), mix(hash(i + e), hash(i + 1.0), f.x), f.y);
}"""


@pytest.fixture
def shader(tmp_path):
    def write(colour, precision="highp", head=""):
        (tmp_path / "a.frag").write_text(
            f"#version 300 es\nprecision {precision} float;\nin vec2 uv; uniform float t; out vec3 color;\n"
            f"{head}\nvoid main() {{ color = vec3({colour}); }}"
        )
        return tmp_path / "a.frag"

    return write


def on_screen(path, t=0, viewport=(64, 48), uv=((0, 0), (2, 0), (0, 2))):
    return pr.case_from_arrays(SCREEN, {"uv": uv}, viewport, shader={"fragment": path, "uniforms": {"t": t}})


def told(summary):
    return summary.verdict, {symptom.reason for symptom in summary.symptoms}


@pytest.fixture
def alone(precision_command):
    def run(path, uv="0:1", t=0):
        inputs = "--input", f"uv={uv}", "--input", f"t={t}"
        code, text, _ = precision_command(
            "measure", path, *inputs, "--count", 2000, "--json", "--fail-above", 0.1
        )
        found = json.loads(text)
        return code, {
            symptom["reason"] for symptom in (found[0] if isinstance(found, list) else found)["symptoms"]
        }

    return run


def test_a_colour_with_no_true_value_shows(shader, alone):
    path = shader("min(1.0, pow(uv.x - 3.0, 8.0))", "mediump")
    assert told(pr.summary(on_screen(path))) == ("shows", {"undefined"})
    assert alone(path) == (1, {"undefined"})


def test_an_infinity_that_is_clamped_away_is_no_fault(shader, alone):
    path = shader("min(0.1 / abs(uv.x), 1.0)")
    case = on_screen(path, viewport=(5, 4), uv=[[-1, 0], [3, 0], [-1, 0]])
    assert pr.measure(case).truth.isna().sum() == 3 * 4
    assert told(pr.summary(case)) == ("clean", set())
    assert alone(path) == (0, set())
    assert alone(shader("max(uv.x / uv.x, 0.0)")) == (1, {"undefined"})


def test_a_ray_may_run_along_a_slab(shader, alone):
    head = "float hit(vec2 d) { vec2 near = min(vec2(1, -1) / d, 2.0 / d); return max(near.x, near.y); }"
    path = shader("0.5 * hit(vec2(1.0 + uv.x, 0.0))", head=head)
    assert told(pr.summary(on_screen(path, viewport=(4, 3)))) == ("clean", set())
    assert alone(path) == (0, set())


def test_a_proof_takes_round_the_wrap_only_what_is_no_colour(shader, precision_command):
    command = "bound", shader("fract(t)", "mediump"), "--input", "t=3:4.5", "--time-limit", 0.3, "--json"
    kinds = (), ("--kind", "color=value")
    as_colour, as_value = (json.loads(precision_command(*command, *kind)[1])[0]["error"] for kind in kinds)
    assert as_colour >= 0.99 and as_value <= 2**-8


def test_a_colour_does_not_wrap(shader, alone):
    path = shader("fract(t)", "mediump")
    case = on_screen(path, 3.9995)
    assert pr.summary(case).verdict == "shows"
    assert pr.measure(case).error.min() == pytest.approx(-0.9995)
    assert alone(path, t=3.9995) == (1, {"branch"})
    as_value = pr.case_from_arrays(
        SCREEN, {}, (4, 4), shader=case.shading.table, tolerance={"color": 0.01}, kinds={"color": "value"}
    )
    assert pr.summary(as_value).verdict == "clean"


@pytest.mark.parametrize("colour", ["step(t, gl_FragCoord.x)", "fract((gl_FragCoord.x - t) / 1024.0)"])
@pytest.mark.parametrize(
    ("edge", "allowed_px", "verdict"),
    [(300.58, 0.1, "clean"), (300.58, 0.05, "shows"), (600.65, 0.1, "shows"), (600.65, 0.2, "clean")],
)
def test_an_edge_shows_once_it_moves_by_the_threshold(
    tmp_path, precision_command, colour, edge, allowed_px, verdict
):
    """In float16 each of these edges falls on a pixel's centre."""
    (tmp_path / "a.frag").write_text(
        "#version 300 es\nprecision highp float; uniform mediump float t; out vec3 color;\n"
        f"void main() {{ color = vec3({colour}); }}"
    )
    pr.write_case(on_screen(tmp_path / "a.frag", edge, (640, 1)), tmp_path / "a.toml")
    assert precision_command("measure", tmp_path / "a.toml", "--fail-above", allowed_px)[0] == (
        verdict == "shows"
    )


def test_frag_coord_is_mediump_in_the_first_glsl_es(tmp_path):
    (tmp_path / "a.frag").write_text(
        "#version 100\nprecision mediump float;\n"
        "void main() { gl_FragColor = vec4(fract(gl_FragCoord.x * 0.5)); }"
    )
    cases = (
        pr.case_from_arrays(SCREEN, {}, (w, 1), shader={"fragment": tmp_path / "a.frag"})
        for w in (1000, 2400)
    )
    assert [pr.summary(case).verdict for case in cases] == ["clean", "shows"]


def test_alone_a_wrong_branch_shows_on_enough_samples(shader, alone):
    assert alone(shader("floor(uv.x * 5.0) / 5.0, fract(uv.y * 3.0), 0", "mediump")) == (0, {"branch"})
    assert alone(shader("step(uv.x, 0.0)", "mediump"), uv="0:1e-3") == (0, {"branch"})
    assert alone(shader("step(t + 0.53, uv.x + t)", "mediump"), t=100) == (1, {"branch"})


@pytest.mark.parametrize(
    ("head", "colour"),
    [
        (SINE, "hash(uv + t)"),
        (SINE, "hash(floor(gl_FragCoord.xy / 4.0) + floor(t))"),
        (FOLDED, "hash(gl_FragCoord.xy + t)"),
        ("", "fract(52.9829189 * fract(dot(gl_FragCoord.xy + 1e5 * t, vec2(0.06711056, 0.00583715))))"),
        ("", "fract(tan(distance(gl_FragCoord.xy * 1.618, gl_FragCoord.xy) * 0.7 + t) * gl_FragCoord.x)"),
        (SINE + VALUE, "fract(10.5 * value(uv * 4.0 + t))"),
    ],
)
def test_noise_is_clean_until_it_collapses(shader, head, colour):
    assert told(pr.summary(on_screen(shader(colour, head=head), 1.3))) == ("clean", {"noise"})
    assert "collapsed" in pr.summary(on_screen(shader(colour, head=head), 1e7 + 0.3)).shows


def test_noise_is_judged_alike_alone_and_keeps_its_plain_truth_in_tables(shader, alone):
    path = shader("hash(uv + t)", head=SINE)
    assert (alone(path, t="0:10"), alone(path, t="0:3600")) == ((0, {"noise"}), (1, {"collapsed"}))
    assert pr.measure(on_screen(path, 10)).error.abs().max() > 0.9
    assert told(pr.summary(on_screen(path, 10, (8, 6)), budget=True)) == ("clean", {"noise"})
    assert pr.worst(on_screen(path, 10, (8, 6)), trials=1, frames=2).verdict == "clean"


def test_a_hash_in_mediump_collapses_unless_it_is_too_faint_to_see(shader):
    summary = pr.summary(on_screen(shader("hash(uv)", "mediump", SINE)))
    assert summary.shows == ["collapsed"]
    assert "a.frag:4" in summary.symptoms[0].cause.text
    assert pr.summary(on_screen(shader("0.5 + hash(uv) / 400.0", "mediump", SINE))).verdict == "clean"


def test_a_permutation_is_noise_and_what_follows_noise_is_still_judged(shader):
    assert pr.summary(on_screen(shader("value(uv * 20.0)", head=SQUARED + VALUE))).verdict == "clean"
    assert pr.summary(on_screen(shader("(value(uv) + t) - t", head=SINE + VALUE), 1e6)).shows[0] == "slide"


@pytest.mark.parametrize(
    "colour",
    [
        "fract(fract(uv.x) * 255.0) + fract(fract(uv.x) * 65025.0)",
        "fract(uv.x * 100.5 + t)",
        "fract(uv.x * 8.0 + 40.5 * fract(t))",
        "fract(2000.5 * (uv.x * cos(t) - uv.y * sin(t)))",
        "fract(uv.x * 50.0 + 200.5 * sin(uv.y))",
        "fract(40.0 * dot(fract(uv) - 0.5, fract(uv) - 0.5))",
        "mod(floor(uv.x) * floor(uv.y), 2.0)",
        "uv.x - t * t",
        "float((uint(uv.x * 8.0) * 747796405u + 1u) * (uint(uv.y * 8.0) * 277803737u) >> 24) / 255.0",
        "fract(50.5 * sin(0.1 * uv.x + 0.05 * uv.y + t))",
        "fract(40.5 * sin(floor(uv.x * 8.0) / 500.0))",
        "fract(uv.x * tan(uv.y))",
        "fract(gl_FragCoord.x * tan(t))",
    ],
)
def test_a_pattern_is_no_hash(shader, colour):
    assert Noise.in_picture(pr.Truth(on_screen(shader(colour), 1.3))) is None


def test_smooth_stripes_are_judged_as_plain_arithmetic(shader, alone):
    path = shader("fract(50.5 * sin(0.5 + 0.1 * uv.x + 0.1 * uv.y))", "mediump")
    assert told(pr.summary(on_screen(path)))[1] <= {"slide", "constant"}
    assert "error" in alone(path)[1]


@pytest.mark.parametrize("head", [SINE, FOLDED])
def test_blocks_of_noise_show_once_their_borders_move(shader, alone, head):
    """Near 600,000 float32's step is 1/16, which is half a block."""
    path = shader("hash(mod(floor((uv + t) * 8.0), 16.0))", head=head)
    assert pr.summary(on_screen(path, 60.3)).verdict == "clean"
    late = pr.summary(on_screen(path, 600000.3))
    assert (
        late.shows == ["blocks"]
        and "near 600,000, where float32's step is 0.0625" in late.symptoms[0].cause.text
    )
    assert (alone(path, t="0:60")[0], alone(path, t=600000.3)) == (0, (1, {"blocks"}))


def test_a_collapse_is_put_down_to_the_rounding_that_merges_the_seeds(shader):
    head = "float seed() { return uv.x / 512.0 + t; }"
    assert pr.summary(on_screen(shader("fract(sin(seed()) * 43758.5453)", head=head), 0)).verdict == "clean"
    cause = (
        pr.summary(on_screen(shader("fract(sin(seed()) * 43758.5453)", head=head), 2000)).symptoms[0].cause
    )
    assert "merged by the addition" in cause.text and cause.text.endswith("because t is 2,000")


def test_a_mediump_integer_is_named(shader):
    head = "float f(int i) { return sin(uv.x + 100.3 * float(i)); }"
    assert (
        "because i is a mediump int"
        in pr.summary(on_screen(shader("f(7)", head=head))).symptoms[0].cause.text
    )


def test_noise_with_no_borders_in_sight_may_be_of_any_cell(shader):
    """The time rounds up to the next whole second; and cells of one pixel are no blocks."""
    for seed in "floor(uv * 4.0) + floor(late())", "floor(uv * 64.0 + late() * 9.0)":
        case = on_screen(shader(f"hash({seed})", head=SINE.replace("41.3", "12.9") + LATE), 1023.9)
        assert told(pr.summary(case)) == ("clean", {"noise"})


def test_edges_through_pixel_centres_show_if_they_are_all_over_a_surface(shader, monkeypatch):
    monkeypatch.setenv("PRECISION_COMPILE", "never")
    scanlines = on_screen(shader("mod(floor(uv.y * 180.0), 2.0)"), viewport=(160, 90))
    wrong = (pr.measure(scanlines).query("attribute == 'color.x'").error != 0).sum()
    (symptom, *_) = pr.summary(scanlines).symptoms
    assert (symptom.reason, symptom.pixels, symptom.weight) == ("branch", wrong, "shows")
    one_edge = on_screen(shader("step(177.0, uv.y * 180.0)"), viewport=(160, 90))
    assert pr.measure(one_edge).error.abs().max() == 1 and pr.summary(one_edge).verdict == "clean"


def test_a_jump_is_no_slide(shader):
    """In float16 the time is 0.2 too small, which moves the whole sawtooth by a fifth of its 32 pixels."""
    case = on_screen(shader("fract(uv.x * 2.0 + late())", head=LATE), 1024.2)
    assert pr.summary(case).worst_slide_px == pytest.approx(6.4, rel=1e-3)


def test_alone_a_depth_is_held_to_a_buffers_step(tmp_path):
    (tmp_path / "a.frag").write_text(
        "#version 300 es\nprecision highp float; in float w;\n"
        "void main() { float d = log2(1.0 + w); gl_FragDepth = d * 0.1; }"
    )
    assert {"d", "w"} <= {kept.name for kept in pr.tune(tmp_path / "a.frag", w=(0.1, 1000)).highp}


def test_the_search_for_hashes_gets_through_a_random_program(tmp_path):
    (tmp_path / "a.frag").write_text(Program(4).text)
    attributes = {name: [[0, 1, -2, 3], [1, 0.5, 2, -1], [-3, 2, 0.1, 1]] for name in "ab"}
    case = pr.case_from_arrays(
        SCREEN, attributes, (4, 3), shader={"fragment": tmp_path / "a.frag", "uniforms": UNIFORMS}
    )
    assert Noise.in_picture(pr.Truth(case)) is None


def test_a_whole_result_is_wrong_only_where_it_is_not_beside_an_edge(shader):
    def shows(colour, uv):
        table = on_screen(shader(colour), 49).shading.table
        case = pr.case_from_arrays(SCREEN, {"uv": uv}, (50, 4), shader=table, kinds={"color": "integer"})
        return pr.summary(case).shows

    assert shows("2.0 / t * t", [[0, 0]] * 3) == []
    assert shows("floor(uv.x * 100.0)", [[0, 0], [2, 0], [0, 2]]) == []
    assert shows("uv.x", [[7, 0]] * 3) == ["integer"]


def test_a_flat_surface_needs_no_rationals(shader, monkeypatch):
    monkeypatch.setattr(SlowPass, "run", lambda *_: pytest.fail("the slow pass ran"))
    roughness = "min(1.0 + abs(dFdx(normalize(vec3(uv, 0.3)).y)), 1.0)"
    colour = f"0.5 + sqrt(1.0 - {roughness}), floor(uv.x), fwidth(sin(uv.y))"
    case = on_screen(shader(colour), uv=[[2, "0.9"]] * 3)
    assert told(pr.summary(case)) == ("clean", set())


def test_a_loop_with_a_bound_is_followed_to_it(shader):
    loop = "for (int i = 0; i < 300; i++) { if (d <= 0.0) break; n++; }"
    head = f"float march(float d) {{ float n = 0.0; {loop} return n; }}"
    assert told(
        pr.summary(on_screen(shader("march(0.1 - dot(uv, uv)) / 300.0", head=head), viewport=(16, 16)))
    ) == ("clean", set())


def test_a_loop_that_is_cut_short_is_unsettled_and_no_nan(shader):
    head = "float turns(float end) { float n = 0.0; while (n < end) n++; return n; }"
    case = on_screen(shader("turns(abs(uv.x - 0.25) < 1e-6 ? 500.0 : 3.0)", head=head), viewport=(2, 3))
    summary = pr.summary(case)
    assert told(summary) == ("unsettled", {"unsettled"})
    assert summary.symptoms[0].pixels == 3
    assert set(pr.measure(case).status) == {"ok", "unsettled"}


@pytest.mark.parametrize(("weight", "verdict"), [("0.001", "clean"), ("1.0", "unsettled")])
def test_an_unsettled_truth_is_a_doubt_only_if_an_error_could_show(shader, weight, verdict):
    """No number of digits can tell on which side of 1 the sum of these squares is."""
    colour = f"{weight} * step(1.0, sin(uv.x) * sin(uv.x) + cos(uv.x) * cos(uv.x))"
    assert told(pr.summary(on_screen(shader(colour), viewport=(2, 1)))) == (verdict, {"unsettled"})


def test_a_table_slides_as_the_verdict_does():
    assert (
        pytest.approx(policy.EDGE_SLIDE * policy.VISIBLE_SLIDE_PX),
        policy.FLAT,
    ) == (shaded.SLOPE_STEP_PX, shaded.FLAT)
