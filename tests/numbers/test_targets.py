"""The channels of render targets, against their definitions in rationals."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, strategies as st

import precision as pr


def stored(name, x):
    return pr.number(name).of(x).floats()


@given(st.floats(-1, 2, width=32), st.sampled_from([1, 2, 8, 10, 16]))
def test_a_normalized_channel_keeps_the_nearest_code(x, bits):
    top = 2**bits - 1
    code = math.floor(min(max(Fraction(x), 0), 1) * top + Fraction(1, 2))
    assert stored(f"unorm{bits}", x) == np.float32(code) / np.float32(top)


def test_srgb_keeps_the_nearest_code_of_the_encoding():
    light = np.random.default_rng(0).random(20_000) ** 3

    def codes(x):
        return 255 * np.where(x < 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)

    np.testing.assert_allclose(codes(stored("srgb8", light)), np.rint(codes(light)), atol=2e-5)


@pytest.mark.parametrize(("name", "bits"), [("float11", 6), ("float10", 5)])
def test_a_small_float_is_a_half_with_its_last_bits_zero(name, bits):
    halves = np.arange(0x7C00, dtype=np.uint16)
    every, kept = halves.view(np.float16).astype(float), halves >> (10 - bits) << (10 - bits)
    np.testing.assert_array_equal(stored(f"{name}:rtz", every), kept.view(np.float16))
    levels = np.unique(kept).view(np.float16).astype(float)
    nearest = abs(every[::7, None] - levels).min(axis=1)
    np.testing.assert_array_equal(abs(stored(name, every[::7]) - every[::7]), nearest)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("unorm8", [0, 0, 1, 1, 0]),
        ("srgb8", [0, 0, 1, 1, 0]),
        ("float11", [0, 0, 65024, math.inf, math.nan]),
        ("float10", [0, 0, 64512, math.inf, math.nan]),
    ],
)
def test_what_does_not_fit(name, expected):
    np.testing.assert_array_equal(stored(name, [-math.inf, -1, 1e9, math.inf, math.nan]), expected)


@pytest.mark.parametrize("name", ["unorm8", "srgb8", "unorm10", "float11"])
def test_a_kernel_stores_to_a_channel_and_is_half_a_step_out(name):
    x = np.linspace(0, 1, 3001, dtype=np.float32).astype(float)
    table = pr.measure_kernel(lambda x: pr.cast(x, name), "float32", x=x)
    np.testing.assert_array_equal(table.value, stored(name, x))
    np.testing.assert_array_equal(table.truth, x)
    assert 0.45 < pr.measure_kernel(lambda x: x, name, x=x).ulps.max() < 0.52


def test_a_fade_in_eight_bits_sticks():
    def fade(x):
        for _ in range(200):
            x = pr.cast(pr.cast(x, "float32") * 0.97, "unorm8")
        return x

    assert round(pr.evaluate(fade, "float32", x=1).item() * 255) == 16  # 16 × 0.03 is under half a step


@pytest.mark.parametrize("name", ["unorm0", "unorm24", "unorm8:rtz", "float11:ftz"])
def test_a_channel_that_does_not_exist_is_refused(name):
    with pytest.raises(pr.InputError, match=name):
        pr.number(name)
