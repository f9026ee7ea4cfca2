"""`pr.bound` as a user meets it. That its limits hold is tested in graph/test_bounds_are_sound.py."""

import math
import time
from fractions import Fraction

import numpy as np
import pytest

import precision as pr
from precision.bounds import witness
from precision.bounds.errors import Errors


def lerp(a, b, t):
    return a + t * (b - a)


def perspective(a, b, t, u, v):
    p, q = (1 - t) / u, t / v
    return (p * a + q * b) / (p + q)


def srgb(x):
    return pr.where(x <= 0.0031308, 12.92 * x, 1.055 * pr.pow(x, 1 / 2.4) - 0.055)


def error_at(function, number, witness):
    return pr.measure_kernel(function, number, **witness).error.abs().max()


def test_a_sum_has_the_limit_that_can_be_worked_by_hand():
    proof = pr.bound(lambda a, b: a + b, "float16", a=(0, 1), b=(1, 2))
    assert proof.error == 2**-12 + 2**-11 + 2**-10  # half an ulp of a, of b and of the sum
    assert proof.ulps == 1.75 and 2**-10 <= proof.relative <= 1.06 * 2**-10


@pytest.mark.parametrize(
    ("function", "number", "inputs"),
    [
        (lerp, "float32", {"a": (0, 64), "b": (0, 64), "t": (0, 1)}),
        (lerp, "float64:rtz", {"a": (0, 64), "b": (0, 64), "t": (0, 1)}),
        (lerp, "q16.16", {"a": "0.1", "b": (0, 64), "t": (0, 1)}),
        (perspective, "float32", {"a": (0, 64), "b": (0, 64), "t": (0, 1), "u": (1, 100), "v": (1, 100)}),
        (srgb, "float32", {"x": (0, 1)}),
        (lambda v: pr.length(v), "float32", {"v": [(-300, 300)] * 3}),
        (lambda x, y: pr.sqrt(pr.max(1 - x * x - y * y, 0)), "float32", {"x": (-1, 1), "y": (-1, 1)}),
        (lambda x: pr.where(x > 0, pr.sqrt(x), 0), "float32", {"x": (-1, 1)}),
        (lambda x: 1 / (1 + pr.exp(-x)), "float16", {"x": (-20, 20)}),  # exp overflows, harmlessly
        (lambda u, t: pr.fract(u + t), "float16", {"u": (0, 1), "t": (0, 100)}),
        (lambda x: pr.mod(x, 3), "float32", {"x": (0, 10)}),
        (lambda x: pr.cast(x, "float16") * 3, "float32", {"x": (0, 1e-5)}),
        (lambda x: pr.where(x < Fraction(1, 3), 0, x), "float64", {"x": (0, 1)}),
    ],
)
def test_the_limit_is_near_an_error_that_the_witness_really_has(function, number, inputs):
    proof = pr.bound(function, number, time_limit=600, **inputs)
    assert 0 < proof.found <= proof.error <= 2.5 * proof.found
    assert error_at(function, number, proof.witness) == pytest.approx(proof.found, rel=1e-6)


def test_a_branch_that_rounding_can_flip_is_part_of_the_error():
    assert pr.bound(lambda x: pr.step(0.3, x), "float32", x=(0, 1)).found == 1
    assert pr.bound(lambda x: pr.step(0.3, x), "float32", x=(0.4, 1)).error == 0
    assert pr.bound(lambda x: pr.floor(x * 10), "float32", x=(0.01, 0.09)).error == 0


def test_relative_error_is_given_only_away_from_zero():
    assert pr.bound(lambda x: x * x - 1, "float32", x=(0, 2)).relative is None
    proof = pr.bound(lambda x: x * x - 1, "float32", x=(1.5, 2))
    table = pr.measure_kernel(lambda x: x * x - 1, "float32", x=np.linspace(1.5, 2, 1999))
    assert proof.ulps / 2 < table.ulps.max() <= proof.ulps
    assert proof.relative / 2 < (table.error / table.truth).abs().max() <= proof.relative


def test_a_condition_keeps_a_divisor_from_zero():
    def weight(s, t):
        return s / (1.25 - s - t)

    assert pr.bound(weight, "float32", s=(0, 1), t=(0, 1)).error == math.inf
    proof = pr.bound(weight, "float32", s=(0, 1), t=(0, 1), given=lambda s, t: s + t <= 1)
    assert proof.error < 2.5 * proof.found and proof.witness["s"] + proof.witness["t"] <= 1


def test_weights_may_sum_to_exactly_one():
    unit = dict.fromkeys("abc", (0, 1))
    proof = pr.bound(lambda a, b, c: a / (a + b + c), "float32", **unit, given=lambda a, b, c: a + b + c == 1)
    assert proof.error < 4 * proof.found and sum(map(Fraction, proof.witness.values())) == 1


@pytest.mark.parametrize(
    ("function", "number", "ends", "words"),
    [
        (lambda x: 1 / (x - 0.25), "float32", (0, 1), "a divisor may be zero"),
        (lambda x: x * x, "float16", (0, 300), "may overflow float16"),
        (lambda x: x * x, "q4.4", (0, 3), "may overflow q4.4"),
        (lambda x: pr.sqrt(x * 3 - 1), "e4m3:rdn", ("1/3", 1), "after rounding, sqrt"),
    ],
)
def test_where_there_is_no_bound_a_witness_shows_why(function, number, ends, words):
    proof = pr.bound(function, number, x=ends)
    assert proof.error == proof.found == math.inf and words in proof.reason
    assert pr.measure_kernel(function, number, **proof.witness).status[0] != "ok"


def test_the_answer_is_sound_whenever_it_stops():
    inputs = {"a": (0, 64), "b": (0, 64), "t": (0, 1)}
    hasty = pr.bound(lerp, "float32", time_limit=0, **inputs)
    assert hasty.stopped == "out of time" and hasty.error >= pr.bound(lerp, "float32", **inputs).error
    hasty = pr.bound(perspective, "float32", time_limit=0, **inputs, u=(1, 100), v=(1, 100))
    assert hasty.reason.startswith("time ran out on a box") and hasty.box["t"] == (0, 1)


def test_each_result_has_its_own_proof():
    proof = pr.bound(lambda x: {"small": x / 3, "large": x * 300}, "float32", x=(1, 2))
    assert proof.output == "large" and proof.error == proof.outputs["large"].error
    assert proof.outputs["small"].error < proof.error / 100


def test_a_device_may_divide_two_and_a_half_ulps_out():
    def error(accuracy):
        return pr.bound(lambda a, b: a / b, "float32", a=5, b=3, accuracy=accuracy).error / 2**-23

    assert error(None) == pytest.approx(1 / 3)
    assert [error(name) for name in ("vulkan", "wgsl", "gles")] == pytest.approx([2.5] * 3)
    assert error("d3d11") == pytest.approx(5 / 3 + 0.5)  # a reciprocal's ulp, and the product's half


def test_a_device_may_flush_and_says_what_is_not_covered():
    proof = pr.bound(lambda x: x * 1000, "float16", x=(0, 2**-15), accuracy="vulkan")
    assert proof.error >= 1000 * 2**-15 and "reassociates" in proof.not_covered[0]
    reason = pr.bound(lambda x: pr.sin(x), x=(0, 4), accuracy="wgsl").reason
    assert reason.startswith("on wgsl, sin's accuracy is specified only for sizes from 0 to 3.142")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"x": (1, 0)}, "input x: 1 to 0 is no range"),
        ({"x": (0, math.nan)}, "input x"),
        ({"x": "one"}, "input x"),
        ({"x": (0, 1), "given": lambda x: x > 2}, "no input in the ranges meets"),
        ({"x": (0, 1), "given": lambda y: y > 0}, "'y'"),
        ({"x": (0, 1), "given": lambda x: x + 1}, "must return a condition"),
        ({"x": (0, 1), "accuracy": "metal"}, "unknown accuracy"),
        ({"x": (0, 1), "time_limit": -1}, "time limit"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(pr.InputError, match=words):
        pr.bound(lambda x: pr.sin(x), "float32", **arguments)


def test_a_specification_covers_only_its_own_types():
    with pytest.raises(pr.InputError, match="gles gives the accuracy of float32 only, not of float16"):
        pr.bound(lambda x: x + 1, "float16", x=(0, 1), accuracy="gles")


def test_a_device_may_give_anything_after_an_overflow():
    def clamped(a):
        return pr.min(a * a, 1)

    assert pr.bound(clamped, "float16", a=(0, 300)).error < 0.001
    proof = pr.bound(clamped, "float16", a=(0, 300), accuracy="wgsl")
    assert proof.error == math.inf and "may overflow float16" in proof.reason


def test_a_witness_that_there_is_no_limit_needs_no_more_time():
    proof = pr.bound(lambda a: pr.sqrt(a), "float32", a=(-1, 1), time_limit=0)
    assert proof.reason.startswith("there is none") and proof.stopped == "converged"


def test_a_wrap_holds_when_the_error_is_more_turns_than_float64_can_count():
    def wrapped(x):
        return pr.mod(x, 7)

    proof = pr.bound(wrapped, "float64", x=(1e40, 1e150), time_limit=1)
    assert proof.found <= proof.error == 3.5
    x = 6.6940645671624964e153
    value, _, error = pr.measure_kernel(wrapped, "float64", x=x).iloc[0, :3]
    assert value > 1e130 and error == (int(value) - int(x) + 3) % 7 - 3


def test_a_tower_overflows_and_needs_no_truth(monkeypatch):
    monkeypatch.setattr(witness, "comparisons_around", None)
    proof = pr.bound(lambda x: pr.exp(pr.exp(x)), "float32", x=(0, 30000), time_limit=1)
    assert proof.reason.startswith("there is none: a value may overflow float32") and proof.found == math.inf


@pytest.mark.parametrize(("turns", "results"), [(20, 1), (150, 1), (1500, 1), (10, 100)])
def test_the_time_limit_is_kept(turns, results, monkeypatch):
    """On a clock that counts work: a millisecond for each step of a pass, or node on up to 100 samples."""
    now = [0.0]

    def costing(function, seconds):
        def timed(self, first, *rest):
            now[0] += seconds(self, first)
            return function(self, first, *rest)

        return timed

    def chain(x):
        for _ in range(turns):
            x = x * 0.75 + 0.125
        return x

    def of_samples(hunt, inputs):
        return len(hunt.graph.nodes) * max(len(inputs[0]) / 100, 1) / 1000

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(Errors, "enclose", costing(Errors.enclose, lambda *_: 0.001))
    monkeypatch.setattr(witness.WitnessSearch, "_errors", costing(witness.WitnessSearch._errors, of_samples))
    proof = pr.bound(lambda x: [chain(x + i) for i in range(results)], x=(0, 1), time_limit=1)
    assert now[0] < 2.1 and proof.stopped == "out of time"
    assert proof.error < 1e-6 if turns * results < 1000 else proof.reason.startswith("time ran out")
