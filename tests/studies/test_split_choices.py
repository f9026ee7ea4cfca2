from fractions import Fraction

import pytest
from stored import stored

import precision as pr
from precision.measuring.config import Config, draw
from precision.studies.scenes import ground
from precision.studies.scenes.seams import neighbours, seams

TABLES, FOUND = stored("split_choices")


def test_every_triangulation_is_there():
    counts = (
        TABLES["splits"].groupby(["number", "weight", "triangle", "sides"])["split"].nunique().reset_index()
    )
    assert set(zip(counts["sides"], counts["split"], strict=True)) == {(4, 2), (5, 5), (6, 14)}  # Catalan's


def test_in_exact_arithmetic_only_the_weight_matters():
    splits, mixes = (TABLES[name].query("number == 'exact'") for name in ("splits", "mixes"))
    assert not splits.query("weight == 'carried'")[["slide_px", "kink_px"]].any(axis=None)
    assert not mixes[["worst_slide_px", "jump_px", "cracks", "doubles", "faults"]].any(axis=None)
    dropped = splits.query("weight == 'dropped'")
    assert (dropped["slide_px"] > 1).all()
    assert dropped["kink_px"].max() > 0.01
    assert not splits["jump_px"].any()


def test_with_the_weight_carried_the_last_row_is_as_good_as_expected():
    assert FOUND["carried_last_row_float32"] < 1e-4
    assert FOUND["carried_last_row_float64"] < 1e-11


def test_only_mixing_in_winding_order_spoils_a_shared_edge():
    mixes = TABLES["mixes"].query("number == 'float32'")
    for fault in ("cracks", "doubles"):
        assert ((mixes[fault] > 0) == (mixes["mix_from"] == "first")).all()


@pytest.mark.parametrize("start", ["inside", "outside", "nearer", "first"])
def test_the_cause_is_that_neighbours_get_different_vertices(start):
    pieces = draw(
        neighbours(20, 0, ground.EYE_HEIGHT, 1e4), Config.of(planes=("near",), mix_from=start)
    ).pieces
    cuts = [
        set(map(tuple, pieces.position.floats()[(pieces.source == i)[:, None] & pieces.is_cut]))
        for i in range(40)
    ]
    assert all(cuts[i] & cuts[i + 1] for i in range(0, 40, 2)) == (start != "first")


def test_the_kink_is_the_change_of_slope_in_the_drawn_picture():
    case, options = (
        ground.clipped(),
        {"number": "exact", "planes": ("near",), "split": "fan1", "carry_weight": False},
    )
    measurement = pr.Drawing(case, **options)
    (x0, x1), (y0, y1) = measurement.raster.x[0, [0, 2]].exact(), measurement.raster.y[0, [0, 2]].exact()
    y, h = (y0 + 400) / 2, Fraction(1, 1000)
    x = x0 + (y - y0) / (y1 - y0) * (x1 - x0)
    left, right, above, below, here = measurement.values([x - h, x + h, x, x, x], [y, y, y - h, y + h, y])[0]
    change = abs(complex(left + right - 2 * here, above + below - 2 * here)) / h
    true_slope = 1224.46 / (y - ground.HORIZON_Y) ** 2
    assert seams(measurement, 1)["kink_px"].item() == pytest.approx(change / true_slope, rel=0.02)


def test_not_splitting_is_exact_until_a_snapped_vertex_overflows():
    tips, horizons = (TABLES[name].query("number == 'exact'") for name in ("tips", "horizons"))
    for table in tips, horizons:
        assert not table.query("snap == 'not snapped'").worst_slide_px.any()
    flying = tips.query("meaning == 'off_screen' and snap != 'not snapped'")
    overflows = (flying.design == "unsplit") & (flying.w <= 1e-6)  # 512 · 256 · y / w is past 2³¹
    assert (flying.worst_slide_px > 1).equals(overflows)
