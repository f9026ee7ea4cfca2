"""What `tune` writes passes the gate on the same inputs, and it changes only what it has compiled and run."""

import pytest
from shader_runs import needs_glslang, written

import precision as pr
from precision.languages.variables import variables_of

pytestmark = needs_glslang

HEAD = "#version 300 es\nprecision highp float;\n"
FULL_SCREEN = "[[triangle]]\npositions = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]\n"
# Only the four pixels around the middle divide 0 by 0.
SPOT = "in vec2 p; out vec4 o; void main() { float r = length(p); o = vec4(vec3(sin(r) / r), 1.0); }"
ID = "in float k; out float layer; void main() { float t = k / 49.0; layer = t * 49.0; }"
LAGRANGE = """uniform vec3 L; uniform float rough; uniform vec3 albedo; uniform float metal;
in vec3 vN; in vec3 vV; out vec4 o;
void main() {
  vec3 n = normalize(vN); vec3 v = normalize(vV); vec3 h = normalize(v + L);
  float NoH = clamp(dot(n, h), 0., 1.); float NoL = clamp(dot(n, L), 0., 1.);
  float NoV = abs(dot(n, v)) + 1e-4; float a = rough * rough;
  vec3 c = cross(n, h); float s = dot(c, c); float k = a / (s + (NoH * a) * (NoH * a));
  float D = k * k * 0.31830988; float Vis = .5 / mix(2. * NoL * NoV, NoL + NoV, a);
  vec3 f0 = mix(vec3(.04), albedo, metal);
  vec3 F = f0 + (1. - f0) * pow(1. - clamp(dot(v, h), 0., 1.), 5.);
  o = vec4((albedo * (1. - metal) * 0.31830988 + D * Vis * F) * NoL, 1.);
}"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def case_file(folder, text, viewport, attributes):
    (folder / "a.frag").write_text(HEAD + text)
    for name in "a", "tuned":
        frame = f'viewport = {viewport}\n[shader]\nfragment = "{name}.frag"\n'
        (folder / f"{name}.toml").write_text(f"{frame}{FULL_SCREEN}attributes = {{ {attributes} }}\n")


@pytest.mark.parametrize(
    ("text", "viewport", "attributes", "highp"),
    [
        (SPOT, [256, 256], "p = [[-0.04, -0.04], [0.12, -0.04], [-0.04, 0.12]]", ["p"]),
        (ID, [8, 8], "k = [2, 2, 2]", ["k", "t"]),
    ],
    ids=["spot", "id"],
)
def test_it_passes_on_every_pixel_of_a_case(precision_command, tmp_path, text, viewport, attributes, highp):
    case_file(tmp_path, text, viewport, attributes)
    code, said, _ = precision_command("tune", "a.toml", "--out", "tuned.frag")
    assert (code, [line.split()[1] for line in said.splitlines() if "highp:" in line]) == (0, highp)
    assert precision_command("measure", "tuned.toml", "--fail-above", "0.1")[0] == 0


def test_it_passes_on_the_samples_of_measure(precision_command, tmp_path):
    written(tmp_path, HEAD + LAGRANGE, "a.frag")
    given = "L=0,0.6,0.8", "rough=0.1:1", "albedo=0.5", "metal=0", "vN=-0.1:0.1,-0.1:0.1,1", "vV=0,-0.6,0.8"
    inputs = [word for each in given for word in ("--input", each)]
    code, said, _ = precision_command("tune", "a.frag", *inputs, "--out", "tuned.frag")
    assert code == 0 and int(said.split()[0]) >= 15  # of 21 variables
    for more in [], ["--count", 50_000]:
        assert precision_command("measure", "tuned.frag", *inputs, *more, "--fail-above", "0.1")[0] == 0


@pytest.mark.parametrize(
    ("result", "uv", "words"),
    [("sqrt(uv - 0.5)", [0, 2, 0], "o has no value"), ("0.5 + 1e-9 * uv", [3e5, 300000.2, 3e5], "uv slides")],
    ids=["no value", "a varying shows"],
)
def test_nothing_is_written_if_no_qualifier_can_pass(precision_command, tmp_path, result, uv, words):
    text = f"in float uv; out vec4 o; void main() {{ o = vec4({result}); }}"
    case_file(tmp_path, text, [16, 4], f"uv = {uv}")
    code, said, _ = precision_command("tune", "a.toml", "--out", "tuned.frag")
    assert (code, (tmp_path / "tuned.frag").exists()) == (1, False) and f"in highp, {words}" in said


def test_a_tolerance_holds_on_a_case_though_nothing_slides(tmp_path):
    text = "in float x; out vec4 o; void main() { float t = x * 0.9; o = vec4(t * t); }"
    case_file(tmp_path, text, [8, 2], "x = [0.1, 2, 0.1]")
    assert not pr.tune("a.toml").highp
    (tmp_path / "tuned.frag").write_text(pr.tune("a.toml", tolerance=3e-4).text)
    assert 0 < pr.measure("tuned.toml").error.abs().max() < 3e-4


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_was_not_compiled_or_run_is_left_alone(tmp_path, newline):
    text = f"""{HEAD}in float x; uniform float time; uniform bool late; out vec4 o;
#if defined(SCROLL) && \\
    SCROLL > 0
float moved(float by) {{ float t = fract(x + time);
#elif 1  // the usual
float moved(float by) {{ float v = x; float t = v;
#  ifdef NESTED
  float u;
#  endif
#else
float moved(float by) {{ float t;
#endif
  return t * by; }}
void main() {{ o = vec4(moved(0.5)); if (late) {{ float unseen = time * time; o *= unseen; }} }}
""".replace("\n", newline)
    (tmp_path / "a.frag").write_bytes(text.encode())
    tuning = pr.tune("a.frag", x=(0, 1), time=(0, 3600), late=0)
    lowered = [i for i, line in enumerate(tuning.text.split(newline), 1) if "mediump" in line]
    assert (lowered, tuning.unused, tuning.highp) == ([3, 8], ["unseen"], [])
    assert {"x", "time", "moved.t"} <= set(tuning.uncompiled)
    assert tuning.text.replace("mediump ", "") == text


def test_it_tunes_around_what_macros_declare(tmp_path):
    text = """#define HP highp
#define real highp float
#define AT(n) layout(location = n) highp
#define DECLARE(what) highp what
in HP vec2 uv; HP uniform float gain; AT(0) out vec4 a; layout(location = 1) out vec4 b;
float twice(HP float);
float twice(highp float x) { return x + x; }
void main() {
    HP float s = uv.x * 0.5; DECLARE(float d) = s; float plain = twice(d) * gain;
    { real t = plain; a = vec4(t); }
    for (float t = 0.25; t < 1.0; t += 0.5) b = vec4(t * plain);
}"""
    shader = written(tmp_path, HEAD.replace("300", "310") + text)
    assert [each.name for each in variables_of(shader)] == ["b", "twice()", "plain", "t"]
    assert pr.tune(shader, uv=(0, 1), gain=(0, 1)).mediump == ["b", "twice()", "plain", "t"]


def test_a_counter_that_would_never_reach_its_end_stays_highp(tmp_path):
    loop = "float sum = 0.0; for (float i = 4096.0; i < 4100.0 + x; i++) sum += x / 4.0;"
    shader = written(tmp_path, f"{HEAD}in float x; out vec4 o; void main() {{ {loop} o = vec4(sum); }}")
    assert [each.name for each in pr.tune(shader, x=(0.25, 1)).highp if each.endless] == ["i"]


def test_noise_stays_noise_and_what_it_tints_is_lowered(precision_command, tmp_path):
    noise = "float n = fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453);"
    text = f"in vec2 p; out vec4 o; void main() {{ {noise} float grey = 0.4 + 0.2 * n; o = vec4(grey); }}"
    case_file(tmp_path, text, [32, 32], "p = [[0, 0], [2, 0], [0, 2]]")
    for subject, tuned in (["a.toml"], "tuned.toml"), (["a.frag", "--input", "p=0:1"], "tuned.frag"):
        assert precision_command("tune", *subject, "--out", "tuned.frag")[0] == 0
        assert "mediump float grey" in (tmp_path / "tuned.frag").read_text()
        assert precision_command("measure", tuned, *subject[1:], "--fail-above", "0.1")[0] == 0


@pytest.mark.parametrize(("edge", "highp"), [("step(0.3, x)", []), ("floor(fract(x * 200.0) * 2.0)", ["x"])])
def test_an_edge_may_move_as_far_as_the_judge_allows(tmp_path, edge, highp):
    shader = written(tmp_path, f"{HEAD}in float x; out vec4 o; void main() {{ o = vec4({edge}); }}")
    assert [each.name for each in pr.tune(shader, x=(0, 1)).highp] == highp


def test_what_uncompiled_code_names_is_left_as_written(precision_command, tmp_path):
    body = "void main() { float t = x;\n#ifdef SCROLL\nt += time;\n#endif\no = vec4(sin(t)); }"
    (tmp_path / "a.frag").write_text(f"{HEAD}in float x; uniform float time; out vec4 o; {body}")
    _, said, _ = precision_command("tune", "a.frag", "--input", "x=0:1", "--out", "tuned.frag")
    assert (
        "leave out names them: time; t" in said and "{ float t = x;" in (tmp_path / "tuned.frag").read_text()
    )
