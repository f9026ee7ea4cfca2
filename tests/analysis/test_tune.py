import json
import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from shader_runs import EXAMPLES, needs_glslang, written

import precision as pr
from precision.analysis.tuning.estimate import Switches
from precision.analysis.tuning.search import Descent
from precision.graph.tracing import trace_kernel
from precision.languages.variables import lowest, text_with, variables_of
from precision.numbers.scope import scope

pytestmark = needs_glslang

EVERYTHING = """#version 300 es
precision highp float;
#define HALF(x) (0.5 * (x))
struct Light { vec2 direction; float power; };
layout(std140) uniform Scene { mat2 turn; mediump float gain; };
uniform Light lights[2]; uniform lowp sampler2D map;
const float K = 0.3;
in vec2 uv; /* float commented; */
layout(location = 0) out vec4 color;
float shade(vec2, out float);
float shade(vec2 n, out float rest) { rest = n.x / 3.0; if (n.y > 0.7) return 0.1; return n.y * K + rest; }
Light dimmed(const in Light light, const float by) { return Light(light.direction / 3.0, light.power * by); }
void main() {
    float sum = 0.0, rest;
    for (int i = 0; i < 2; i++) {
        vec2 n = turn * lights[i].direction + uv;
        sum += shade(n, rest) * dimmed(lights[i], rest).power;
    }
    float[2] pair = float[2](uv.x > 0.5 ? sum / 3.0 : rest / 7.0, HALF(gain));
    highp int cell = int(uv.x * 9.0);
    float edge = float(uv.y > 0.5) * 0.1 + 0.2 + float((cell + 16777217) % 7);
    color = texture(map, uv / 3.0) / 3.0 + vec4(pair[0], pair[1] / 3.0, edge, float(int(sum * 9.0)) / 7.0);
}
"""
SMALL = """#version 300 es
precision highp float;
in float x; in float y; out float o;
void main() { float a = x * 1.7 + y; float b = a * a - x; float c = b / (1.0 + y); o = c - a * 0.3; }
"""


def unqualified(text):
    return re.sub(r"\b(lowp|mediump|highp) ", "", text)


def test_every_declaration_is_found(tmp_path):
    assert [v.name for v in variables_of(written(tmp_path, EVERYTHING))] == [
        *("Light.direction", "Light.power", "Scene.turn", "Scene.gain", "map", "uv", "color", "shade()"),
        *("shade.n", "shade.rest", "dimmed.by", "sum, rest", "n", "pair", "edge"),
    ]


@pytest.mark.parametrize("mediump", ["float16", "e5m7:rtz:rcp5"])
def test_a_choice_gives_the_bits_of_the_shader_compiled_with_it(tmp_path, mediump):
    shader, random = pr.read_shader(written(tmp_path, EVERYTHING).path, mediump), np.random.default_rng(0)
    shader = shader.fixing({"map": random.random((4, 4, 4))})[0]
    inputs = {name: random.random((20, *shape)) for name, shape in shader.shapes.items() if name != "map"}
    variables, float32 = variables_of(shader), pr.number("float32")
    low, raisers = lowest(shader, variables)
    with scope(every_store=True):
        graph = trace_kernel(low, float32, {name: x.shape[1:] for name, x in inputs.items()})
    columns = {node.name: inputs[node.words["input"]][:, *node.index] for node in graph.inputs}
    choices = [frozenset(np.flatnonzero(random.random(len(variables)) < 0.4).tolist()) for _ in range(6)]
    found, _ = Switches(graph, raisers, low.mediump, float32).run(choices, columns)
    for row, high in enumerate(choices):
        text = text_with(shader, variables, [variables[i] for i in high])
        assert unqualified(text) == unqualified(EVERYTHING)
        compiled = pr.evaluate(shader.with_text(text), "float32", **inputs)["color"]
        assert (np.stack([found[f"color.{axis}"][row] for axis in "xyzw"], 1) == compiled).all()


def test_it_is_as_good_as_compiling_every_choice(tmp_path):
    shader, (x, y) = written(tmp_path, SMALL), np.random.default_rng(5).random((2, 20_000))
    variables = variables_of(shader)

    def error(shader):
        return pr.measure_kernel(shader, "float32", x=x, y=y).error.abs().max()

    tuning = pr.tune(shader, tolerance=0.0025, x=(0, 1), y=(0, 1))
    assert error(tuning.shader) <= 0.0025 and 0 < len(tuning.highp) < len(variables)
    for high in combinations(variables, len(tuning.highp) - 1):
        assert error(shader.with_text(text_with(shader, variables, high))) > 0.0025 * 0.95
    for kept in tuning.highp:
        high = [v for v in variables if v.name != kept.name and v.name not in tuning.mediump]
        lowered = shader.with_text(text_with(shader, variables, high))
        (found,) = pr.measure_kernel(lowered, "float32", **kept.broken.inputs).error
        assert found == pytest.approx(kept.broken.error) and abs(found) > 0.0025


@pytest.mark.parametrize("seed", range(20))
def test_the_search_is_within_one_of_the_best(seed):
    random, variables = np.random.default_rng(seed), range(12)
    # Each rounding costs its weight, unless one of its operands is highp.
    roundings = [
        (set(random.choice(12, random.integers(1, 4)).tolist()), random.random() ** 3) for _ in range(20)
    ]

    @cache
    def excess(high):
        return sum(weight for operands, weight in roundings if operands.isdisjoint(high)) / 0.7

    best = next(n for n in range(13) if any(excess(high) <= 1 for high in combinations(variables, n)))
    descent = Descent(lambda choices: np.array([excess(each) / 1.2 for each in choices]), excess, 40, {})
    found = descent.fewest(frozenset(variables))
    assert excess(found) < 1 and len(found) <= best + 1


def test_the_search_takes_no_more_runs_for_more_variables():
    def runs(pairs):
        """Either of a pair may be lowered, but not both; and every variable that is lowered adds a little."""

        def screen(choices):
            count.append(1)
            clash = [any({v, v + 1}.isdisjoint(high) for v in range(0, 2 * pairs, 2)) for high in choices]
            return np.where(clash, np.inf, [(2 * pairs - len(high)) / (0.75 * pairs) for high in choices])

        count, neighbours = [], {v: frozenset([v, v ^ 1]) for v in range(2 * pairs)}
        found = Descent(screen, lambda high: screen([high])[0], 12, neighbours).fewest(frozenset(neighbours))
        assert 2 * pairs - len(found) == 0.75 * pairs - 1
        return len(count)

    assert runs(120) <= runs(12) < 40


def test_a_proof_keeps_what_samples_would_let_go(tmp_path):
    text = SMALL.replace("o = c - a * 0.3;", "o = x < 0.300001 && x > 0.3 ? 9.0 : y;")
    options = {"tolerance": 0.05, "x": (0, 1), "y": (0, 1)}
    assert not pr.tune(written(tmp_path, text), **options).highp
    assert not pr.tune(written(tmp_path, text), prove=True, time_limit=0.2, **options).proven
    tuning = pr.tune(written(tmp_path, SMALL), prove=True, **options | {"tolerance": 0.006})
    assert tuning.proven and tuning.mediump
    assert pr.bound(tuning.shader, x=(0, 1), y=(0, 1)).error <= 0.006


def test_on_a_case_the_overflow_is_the_reason():
    tuning = pr.tune(EXAMPLES / "lamp.toml")
    ((name, broken),) = [(kept.name, kept.broken) for kept in tuning.highp]
    assert (name, broken.culprit.operation, broken.inputs["pixel"][0] >= 254) == ("v_to_lamp", "length", True)


def test_the_command_writes_only_over_its_own(precision_command, tmp_path):
    source, out = tmp_path / "a.frag", tmp_path / "b.frag"
    source.write_bytes((EXAMPLES / "scroll.frag").read_bytes().replace(b"\n", b"\r\n"))
    command = "tune", source, "--input", "v_u=0:1", "--input", "u_seconds=0:3600", "--tolerance"
    for _ in range(2):
        code, said, _ = precision_command(*command, "1/510", "--out", out)
        assert code == 0 and "highp: u_seconds (line 4)" in said and "no proof" in said
        *lines, seal = out.read_bytes().splitlines(keepends=True)
        assert b"".join(lines) == source.read_bytes().replace(b"uniform float", b"uniform highp float")
        assert seal.startswith(b"// Written by precision") and seal.endswith(b"\r\n")
    assert precision_command("tune", out, *command[2:], "1/510", "--out", source)[0] == 2
    code, said, _ = precision_command(*command, "1e-9", "--out", tmp_path / "c.frag", "--json")
    assert (code, json.loads(said)["passes"], (tmp_path / "c.frag").exists()) == (1, False, False)
    out.write_bytes(edited := out.read_bytes().replace(b"highp", b"lowp"))
    for path in source, out:
        assert precision_command(*command, "0.1", "--out", path)[0] == 2
    assert out.read_bytes() == edited


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("scroll.frag --input v_u=0:1 --input u_seconds=150.1", 1, "banding: o_u has 32 distinct values"),
        ("scroll.frag --input v_u=0:1 --input u_seconds=0.1", 0, "Clean"),
        ("scroll.frag --input v_u=0:1 --input u_seconds=150.1 --mediump float32", 0, "Clean"),
        ("lamp.frag --input v_to_lamp=0:400,12,30", 1, "o_falloff is NaN or infinite"),
        ("from_depth.frag --input v_uv=0:1 --input u_depth=from_depth.npy", 1, "is off by 14.3"),
        ("from_depth.frag --input v_uv=0:1 --input u_depth=from_depth.npy -D mediump=highp", 0, "Clean"),
        ("from_depth.frag --input v_uv=0:1 --input u_depth=absent.png", 2, "cannot read absent.png"),
        ("scroll.frag --input v_u=0:1", 0, "Holds while u_seconds is under"),
    ],
)
def test_a_shader_is_measured_alone(precision_command, monkeypatch, arguments, code, words):
    monkeypatch.chdir(EXAMPLES)
    found, *said = precision_command("measure", *arguments.split(), "--fail-above", "0.1", "--count", 2000)
    assert found == code and words in "".join(said)


def test_each_variable_that_stays_highp_has_an_input_that_breaks_it(tmp_path):
    shader = written(
        tmp_path,
        "#version 300 es\nprecision mediump float; in vec3 p; uniform vec3 lamps[2];\n"
        "uniform int n; out vec3 o;\n"
        "void add(vec3 lamp, inout vec3 sum) { vec3 d = lamp - p; float r = length(d); sum += abs(d) / r; }\n"
        "void main() { vec3 sum = vec3(0.1); add(lamps[n], sum); add(lamps[0], sum); o = sqrt(sum * 0.4); }",
    )
    tuning = pr.tune(shader, tolerance=6e-4, p=(-1, 1), lamps=(2, 5), n=(0, 1))
    assert tuning.highp and all(abs(kept.broken.error) > 6e-4 for kept in tuning.highp)
    assert {kept.broken.inputs["n"] for kept in tuning.highp} <= {0, 1}


@pytest.mark.parametrize("version", ["", "#version 120\n"])
def test_a_language_with_no_qualifiers_is_refused(tmp_path, version):
    shader = written(tmp_path, version + "varying float x; void main() { gl_FragColor = vec4(x); }")
    with pytest.raises(pr.InputError, match="has no precision qualifiers"):
        pr.tune(shader, x=(0, 1))


def test_a_vertex_shader_with_no_version_is_tuned_as_glsl_es(tmp_path):
    text = "attribute vec4 p, c; varying vec4 color; void main() { color = c; gl_Position = p; }"
    assert pr.tune(written(tmp_path, text, "a.vert"), p=(0, 1), c=(0, 1)).mediump == ["color"]
