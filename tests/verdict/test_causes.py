"""A cause is tested: without it, most of the error is gone."""

import json
import operator
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from shader_runs import EXAMPLES, needs_glslang

import precision as pr
from precision.graph.nodes import Node
from precision.graph.source import Site
from precision.numbers.names import number
from precision.verdict import culprits
from precision.verdict.blame import blame, stage_cause
from precision.verdict.culprits import Inquest

VERDICTS = Path(__file__).parents[2] / "examples" / "verdicts"
HEAD = "#version 300 es\nprecision mediump float;\n"
SRGB = """uniform sampler2D u_map; in {} vec2 v_uv; out vec4 o_color;
void main() {{
    vec3 linear = texture(u_map, v_uv).rgb;
    o_color = vec4(pow(linear, vec3(0.41666)) * 1.055 - 0.055, 1.0);
}}"""
FULL_SCREEN = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
OPERATORS = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}


def checkered(folder, qualifier):
    (folder / "a.frag").write_text(HEAD + SRGB.format(qualifier))
    checks = np.uint8(60 + 170 * (np.indices((8, 8)) // 2).sum(axis=0) % 340)
    np.save(folder / "checks.npy", checks)
    shader = {"fragment": folder / "a.frag", "textures": {"u_map": folder / "checks.npy"}}
    return pr.case_from_arrays(
        FULL_SCREEN, {"v_uv": [[500, 500], [502, 500], [500, 502]]}, (48, 27), shader=shader
    )


@pytest.fixture
def lone(precision_command, tmp_path):
    """The first symptom of a shader's text."""

    def run(text, *inputs):
        (tmp_path / "a.frag").write_text(HEAD + text)
        options = [word for each in inputs for word in ("--input", each)]
        (found,) = json.loads(
            precision_command("measure", tmp_path / "a.frag", *options, "--count", 300, "--json")[1]
        )
        return found["symptoms"][0]

    return run


@needs_glslang
def test_a_rounding_is_blamed_across_a_texel_where_no_derivative_sees_it(tmp_path):
    summary = pr.summary(checkered(tmp_path, "mediump"))
    assert {(s.cause.culprit.variable, s.cause.others) for s in summary.symptoms} == {("v_uv", ())}
    lead = summary.symptoms[0]
    assert (summary.attributes[lead.output].name, Path(lead.file).name, lead.line) == (
        "o_color.x",
        "a.frag",
        6,
    )
    assert lead.cause.text.startswith("the rounding of v_uv (a.frag:5), near 50")
    assert "float16's step is 0.25" in lead.cause.text
    (found,) = pr.explain(checkered(tmp_path, "mediump"), (lead.spot.x, lead.spot.y), attribute="o_color.x")
    assert found.cause == lead.cause
    assert pr.summary(checkered(tmp_path, "highp")).verdict == "clean"


@needs_glslang
def test_a_varying_that_is_rounded_before_the_shader_is_the_cause_of_its_colour(tmp_path):
    cause = pr.summary(checkered(tmp_path, "highp"), varying="float16").attributes[2].cause
    assert (cause.stage, cause.culprit, cause.coarse.name[:4], cause.coarse.step) == (
        "output",
        None,
        "v_uv",
        0.25,
    )


@needs_glslang
def test_a_lone_shader_names_the_input_that_makes_a_rounding_large(lone):
    text = "uniform float u_time; in float v_x; out float o;\nvoid main() { o = fract(u_time - v_x); }"
    found = lone(text, "u_time=3600", "v_x=0:0.4")
    assert (found["line"], found["cause"]["culprit"]["operation"]) == (4, "subtract")
    assert found["cause"]["text"] == (
        "the subtraction for o (a.frag:4), near 3,600, where float16's step is 2, because u_time is 3,600"
    )
    text = "in vec3 n; out vec3 o; void main() { o = normalize(n); }"
    assert "underflows float16 at 1e-08, because n.x is 0.0001" in lone(text, "n=0.0001")["cause"]["text"]


@needs_glslang
def test_two_additions_in_one_line_are_two_suspects(lone):
    text = "in float x; in float far; out float o; void main() { o = (x + 1.0) * 1000.0 + (far + x) * 1e-3; }"
    cause = lone(text, "x=0.0004", "far=2000")["cause"]
    assert "the addition for o (a.frag:3), near 1," in cause["text"] and not cause["others"]


@needs_glslang
def test_noise_by_design_is_not_blamed_for_the_error_after_it(lone):
    text = """in highp float x; in float far; out float o; void main() {
        highp float noise = fract(sin(x * 12.9898) * 43758.5453);
        o = noise + sin(far);
    }"""
    cause = lone(text, "x=100:900", "far=300:400")["cause"]
    assert (cause["culprit"]["variable"], cause["others"]) == ("far", [])


@needs_glslang
def test_a_formula_with_no_value_is_its_own_cause_and_a_guard_is_no_cure(lone):
    cause = lone("in float x; out float o; void main() { o = pow(x, 8.0); }", "x=-0.5")["cause"]
    assert (cause["rounding"], cause["culprit"]["operation"]) == (False, "pow")
    assert cause["text"].endswith("has no value for -0.5 and 8, where x is -0.5")
    for guarded in "max(x / x, 0.0)", "max(0.0, x / x)", "clamp(x / x, 0.0, 1.0)":
        text = lone(f"in float x; out float o; void main() {{ o = {guarded}; }}", "x=0")["cause"]["text"]
        assert "has no value for 0 / 0, where x is 0" in text and "holds only on some devices" in text


@needs_glslang
def test_a_nan_is_blamed_on_what_spoils_its_operand_and_not_on_a_last_straw():
    cause = pr.summary(EXAMPLES / "face_normal.toml").symptoms[0].cause
    assert (cause.culprit.operation, cause.stage) == ("normalize", "arithmetic") and cause.coarse.size > 1e4


def half(x):
    return Fraction(float(np.float16(float(x))))


def by_hand(inputs, steps, rounding):
    """Each line's result before it is rounded, and the last one's after, if only some lines round."""
    before, after = [], []
    for line, step in enumerate([*inputs, *steps], start=1):
        before.append(
            step if line <= len(inputs) else OPERATORS[step[0]](after[-1], after[step[1] % len(after)])
        )
        after.append(half(before[-1]) if line in rounding else before[-1])
    return before, after[-1]


def traced(inputs, steps):
    nodes = []
    for line, step in enumerate([*inputs, *steps], start=1):
        operands = (nodes[-1], nodes[step[1] % len(nodes)]) if line > len(inputs) else ()
        words = {"site": Site("f", line, variable=f"v{line}")}
        nodes.append(Node(step[0] if operands else "input", number("float16"), operands, words=words))
    return nodes[-1], {node: np.array(x, object) for node, x in zip(nodes, inputs, strict=False)}


@settings(max_examples=150)
@given(
    st.lists(st.fractions(Fraction(1, 10), Fraction(13, 10), max_denominator=997), min_size=2, max_size=3),
    st.lists(st.tuples(st.sampled_from(list(OPERATORS)), st.integers(0, 3)), min_size=2, max_size=6),
)
def test_without_its_cause_most_of_an_error_is_gone(inputs, steps):
    every = range(1, 1 + len(inputs) + len(steps))
    (before, value), (_, truth) = by_hand(inputs, steps, every), by_hand(inputs, steps, ())
    cause = Inquest(*traced(inputs, steps)).cause()
    assert (cause is None) == (value == truth)
    if cause:
        rounded = {line for line, x in zip(every, before, strict=True) if half(x) != x}
        blamed = {each.line for each in (cause.culprit, *cause.others)}
        remaining = abs((by_hand(inputs, steps, rounded - blamed)[1] - truth) / (value - truth))
        assert blamed <= rounded and remaining < 0.5
        assert cause.removed == pytest.approx(1 - remaining)
        assert cause.text.startswith("no single rounding") == bool(cause.others)


def test_in_a_hash_no_rounding_is_the_cause_by_luck():
    dice = {"abc": 0.4, "bc": 0.01, "a": 0.35, "b": 0.3, "c": 0.25, "": 0}
    assert blame(list("abc"), lambda acting: dice.get("".join(sorted(acting)), 0.3)).guilty == list("abc")


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(culprits, "STEPS", 0)
    cause = Inquest(*traced([Fraction(1, 3)] * 2, [("add", 0), ("multiply", 1)])).cause()
    assert cause.text.startswith("no single rounding was found; it is among 3, in lines 1, 2 and 4")


def test_stages_that_cancel_are_named_together():
    assert stage_cause({"input": 0.1, "arithmetic": 0.9}).others == ()
    assert stage_cause({"input": -2, "clipping": 0.01, "arithmetic": 3}).others == ("input",)
    assert stage_cause({"input": 0.0}) is None


def test_a_step_that_takes_many_suspects_to_cross_is_found():
    found = blame(list(range(64)), lambda acting: float({3, 40} <= set(acting)))
    assert found.guilty in ([3], [40]) and found.removed == 1


def test_the_stage_that_makes_a_seam_is_named():
    window = [(4, 4), (60, 32), (4, 60), (60, 4), ("23.2", "13.6")]
    positions = [[Fraction(x) / 32 - 1, 1 - Fraction(y) / 32, 0, 1] for x, y in window]
    faces = [[0, 1, 2], [0, 3, 4], [4, 3, 1]]
    case = pr.case_from_arrays(positions, {"color": [1] * 5}, (64, 64), faces=faces, blend=True)
    assert pr.summary(case, subpixel_bits=0).symptoms[-1].cause.stage == "snapping"
    assert pr.summary(case).verdict == "clean"


def test_the_stage_that_opens_a_hole_or_loses_a_triangle_is_named():
    holes, *_ = pr.summary(VERDICTS / "t_junction.toml", subpixel_bits=4).symptoms
    assert (holes.text, holes.cause.stage) == ("12 holes", "snapping")
    assert pr.summary(VERDICTS / "t_junction.toml", pixels=[(holes.spot.x, holes.spot.y)]).verdict == "clean"
    (lost,) = pr.summary(VERDICTS / "lost_floor.toml", number="float16").symptoms
    assert (lost.spot.triangle, lost.cause.text) == (0, "a clip position overflows")
