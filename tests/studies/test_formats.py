import numpy as np
import pandas as pd
import pytest
from stored import stored

from precision.studies import formats
from precision.studies.scenes.receding import FRAME, receding
from precision.studies.scenes.sampled import sweep
from precision.study.tallies import rows_of

TABLES, _ = stored("formats")
NEEDS, NAMED = TABLES["needs"], TABLES["named"]


@pytest.mark.parametrize(("kind", "saved"), [("fixed", 0), ("float", 1)])
def test_a_varying_needs_a_spacing_of_one_texel(kind, saved):
    rows = rows_of(NEEDS, kind=kind, stage="varying")  # between ½ and 1, a float's hidden bit saves one
    assert list(2 ** (rows["fraction_bits"] + saved)) == list(rows["texture_size"])


def test_fixed_point_has_just_the_integer_bits_for_w_and_for_areas():
    fixed = rows_of(NEEDS, kind="fixed").assign(integer=lambda t: t["total_bits"] - t["fraction_bits"])
    storage = rows_of(fixed, stage="storage")
    assert list(2 ** (storage["integer"] - 2)) == list(storage["depth_ratio"])
    assert set(2 ** (rows_of(fixed, stage="arithmetic")["integer"] - 1)) == {FRAME**2}


def test_a_lucky_width_is_not_the_answer():
    widths = pd.Series([4, 5, 6, 7, 8])
    assert formats.fewest(widths, pd.Series([False, True, False, True, True])) == 7
    assert formats.fewest(widths, widths > 0) == 4
    assert np.isnan(formats.fewest(widths, widths < 8))


@pytest.mark.parametrize("fault", ["missed", "nonfinite"])
def test_one_lost_pixel_fails_a_format(fault):
    errors = pd.DataFrame(
        {"worst_error": [2.0**-11] * 2} | dict.fromkeys(formats.FAULTS, 0) | {fault: [0, 1]}
    )
    assert list(formats.largest_texture(errors)) == [1024, 0]


def test_each_stored_format_passes_and_one_bit_less_fails():
    members = receding(sweep(60, depth_ratio=[16]), seed=0)
    for row in rows_of(NEEDS, depth_ratio=16, texture_size=1024).itertuples():
        bits = int(row.fraction_bits)
        range_bits = int(row.total_bits) - bits - (row.kind == "float")
        for less, wanted in (0, True), (1, False):
            option = {formats.STAGES[row.stage]: formats.name(row.kind, range_bits, bits - less)}
            table = members.errors(**dict.fromkeys(formats.STAGES.values(), "float64") | option)
            assert ((table["status"] == "ok") & (table["error"].abs() < 0.5 / 1024)).all() == wanted


def test_samples_are_pixel_centres_half_a_pixel_inside():
    members = receding(sweep(200, depth_ratio=[1, 256]), seed=1)
    x, y, _, w = np.moveaxis(members.case.positions, -1, 0)
    corners = (x / w + 1 + 1j * (1 - y / w)) * FRAME / 2
    edges = np.roll(corners, 1, axis=1) - corners
    offsets = (members.x + 1j * members.y)[..., None] - corners[:, None]
    assert (offsets / (edges / abs(edges))[:, None]).imag.min() >= 0.5
    assert (members.x % 1 == 0.5).all()


def test_exact_arithmetic_makes_no_error_and_float16_overflows():
    assert rows_of(NAMED, number="exact", stage="all")["worst_error"].max() == 0
    assert rows_of(NAMED, number="float16", stage="arithmetic")["nonfinite"].min() > 0
