"""Samples of ranges."""

from fractions import Fraction

import numpy as np
import pytest
from shader_runs import needs_glslang, written

import precision as pr
from precision.graph.ranges import Ranges, is_quick, typical_count
from precision.graph.tracing import trace_kernel
from precision.measuring.sampled import measure_ranges, summarize_outputs


def sampled(count, given=None, **inputs):
    return np.array(Ranges.of(None, pr.number("float32"), inputs, given).sample(count), float)


@pytest.mark.parametrize("ends", [(-1, 1), (0, 3600), (-0.001, 0), (1e-7, 1)])
def test_every_binade_of_a_vectors_length_is_reached(ends):
    *v, t = sampled(10_000, v=[ends] * 3, t=(1, 2))
    assert ends[0] <= np.min(v) and np.max(v) <= ends[1] and 1 <= t.min() <= t.max() <= 2
    assert set(range(-22, -9)) <= set(np.frexp(np.abs(v).max(0))[1])


def test_one_input_is_small_while_another_is_not():
    a, b = sampled(2000, a=(0, 1), b=(0, 1))
    assert ((a > 0) & (a < 1e-5) & (b > 0.1)).any() and ((b > 0) & (b < 1e-5) & (a > 0.1)).any()


def test_a_small_input_meets_the_ends_of_another_range():
    n, rough = sampled(2000, n=(-1, 1), rough=(0.125, 1))
    assert {0.125, 1} <= set(rough[(n != 0) & (abs(n) < 1e-3)])


@pytest.mark.parametrize(("high", "quick"), [(1000, True), (np.inf, False)])
def test_ranges_are_not_quick_if_most_of_their_truths_need_rationals(high, quick):
    ranges = Ranges.of(None, number := pr.number("float64"), {"x": (-1, high)})
    graph = trace_kernel(lambda x: pr.sqrt(x + 1) - pr.sqrt(x), number, ranges.shapes)
    assert is_quick(graph, ranges) == quick


def test_the_typical_samples_are_even():
    (x,) = sampled(16_000, x=(0, 1))
    assert np.histogram(x[: typical_count(len(x))], 10)[0] == pytest.approx([1500] * 10, rel=0.08)


def test_small_samples_meet_the_condition_too():
    s, t = sampled(2000, lambda s, t: s > t + 0.25, s=(0, 1), t=(0, 1))
    assert len(s) == 2000 and (s > t + 0.25).all() and ((t > 0) & (t < 1e-5)).any()


@pytest.mark.parametrize("ends", [("-inf", "inf"), ("-Infinity", "+INF"), (-np.inf, np.inf)])
def test_an_infinite_end_goes_as_far_as_the_type(ends):
    assert Ranges.of(None, pr.number("float16"), {"x": ends}).ends == ((Fraction(-65504), Fraction(65504)),)


@needs_glslang
@pytest.mark.parametrize(("qualifier", "code"), [("mediump", 1), ("highp", 0)])
def test_a_short_normal_is_found(tmp_path, precision_command, qualifier, code):
    body = "in vec3 n; out vec4 o_color; void main() { o_color = vec4(normalize(n) * 0.5 + 0.5, 1); }"
    shader = written(tmp_path, f"#version 300 es\nprecision {qualifier} float;\n{body}")
    found, text, _ = precision_command("measure", shader.path, "--input", "n=-1:1", "--fail-above", 0.1)
    assert found == code and ("infinite" in text) == bool(code)


def test_the_median_is_that_of_an_even_spread():
    def kernel(x):
        return (x + 1) - 1  # whose error in ulps grows as x shrinks

    number = pr.number("float32")
    (summary,) = summarize_outputs(
        table := measure_ranges(kernel, number, Ranges.of(None, number, {"x": (0, 1)}))
    )
    even = pr.measure_kernel(kernel, number, x=np.random.default_rng(1).random(len(table))).ulps.median()
    assert summary.median_ulps == pytest.approx(even, rel=0.025) and table.ulps.median() > 1.04 * even
