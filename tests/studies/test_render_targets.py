"""Each format's limits, against closed forms and NumPy's own float16."""

import numpy as np
import pytest
from stored import stored


@pytest.fixture(scope="module")
def tables():
    return {
        name: table.set_index("number")
        for name, table in stored("render_targets")[0].items()
        if "number" in table
    }


@pytest.mark.parametrize(("number", "top"), [("unorm8", 255), ("unorm10", 1023)])
def test_a_fade_sticks_at_the_code_that_loses_half_a_step(tables, number, top):
    fades = tables["fades"].loc[number]
    codes, half_a_step = fades.left_steps * top / 255, 0.5 / (1 - fades.keep)
    assert fades.stuck.all()
    assert ((half_a_step - 1.001 < codes) & (codes < half_a_step + 0.001)).all()


def test_a_fade_in_half_floats_ends_where_numpys_does(tables):
    fades = tables["fades"].loc["float16"]
    left = np.ones(len(fades), np.float16)
    for _ in range(3600):
        left = (left * fades.keep.to_numpy(np.float32)).astype(np.float16)
    np.testing.assert_array_equal(fades.left_steps, left.astype(float) * 255)


def test_each_added_layer_loses_up_to_half_a_step(tables):
    added = tables["layers"].loc["unorm8"].query("blend == 'add' and layers <= 256")
    assert (added.worst_steps / added.layers).between(0.48, 0.5001).all()


def test_ranges_are_the_formats_own(tables):
    most = {"unorm8": 1, "float10": 63 * 2**10, "float11": 127 * 2**9, "float16": 65504}
    assert tables["ranges"].most[list(most)].to_dict() == most
    assert tables["ranges"].beyond[["float11", "float16", "float32"]].tolist() == [
        "clamped",
        "not finite",
        "kept",
    ]


def test_linear_light_in_eight_bits_bands_while_the_encoding_is_twice_as_steep():
    shown = 255 * (1.055 * (np.arange(1, 256) / 255) ** (1 / 2.4) - 0.055)
    assert stored("render_targets")[1]["bands_unorm8"] == np.ceil(shown[1:][np.diff(shown) > 2].max())
