from functools import partial

import pandas as pd
from devices.drivers import opened
from stored import stored

import precision as pr
from precision.report import Page
from precision.studies.pages.real_rasterizers import report
from precision.studies.real_rasterizers import study
from precision.studies.scenes.rasterizers import near_w0

TABLES, _ = stored("real_rasterizers")


def mesa(table):
    rows = table[table.device.str.contains("pipe Mesa 22.3.6")]
    assert rows.device.nunique() >= 2
    return rows


def test_rates_and_weights_survive_mesas_clipper():
    ground = mesa(TABLES["ground"])
    assert ground.worst_slide_px.max() < 0.001
    assert ground.nonfinite.sum() == 0
    assert TABLES["ground"].query("device.str.contains('dropped')").worst_slide_px.max() > 10


def test_noperspective_breaks_only_in_a_real_clipper():
    counts = TABLES["noperspective"]
    assert (mesa(counts).query("way == 'clipped'")[["with_nan", "wrong"]] > 0).all(axis=None)
    for control in mesa(counts).query("way != 'clipped'"), counts.query("not real"):
        assert (control[["with_nan", "wrong"]] == 0).all(axis=None)
    assert (mesa(TABLES["faults"]).query("fault == 'same x/w'").status == "nonfinite").all()


def test_the_models_rows_are_the_same_on_every_machine():
    for name, fresh in study("", "float32").items():
        rows = TABLES[name][TABLES[name].device.isin(fresh.device)]
        pd.testing.assert_frame_equal(
            rows.reset_index(drop=True), fresh.reset_index(drop=True), check_dtype=False, check_exact=True
        )


def test_a_driver_is_recorded_under_its_name_and_version():
    with opened("llvmpipe") as device:
        tables = study("llvmpipe", "float32", decades=(0, 20), near_size=16, samples=30)
    assert all(t.device.str.startswith(f"llvmpipe {device.release}").all() for t in tables.values())
    assert tables["devices"].match_rate.item() == 1
    assert tables["ground"].worst_slide_px.max() < 0.01


def test_without_a_driver_nothing_is_measured(tmp_path, monkeypatch):
    (tmp_path / "moderngl.py").write_text("raise ImportError", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    assert study("gpu", "float32") == study("softpipe", "float32") == {}


def test_with_no_driver_recorded_the_page_says_so():
    page = Page(TABLES["findings"], {}, {})
    names = ("devices", "near", "ground", "noperspective", "faults")
    report(page, *(TABLES[name].query("not real") for name in names))
    assert page.summary.startswith("No real rasterizer is recorded") and not page.figures


def test_swiftshaders_rows_are_those_of_its_profile():
    """So the rows that a browser drew can be checked where there is none."""
    rows = TABLES["near"][TABLES["near"].device.str.startswith("swiftshader Chromium 156, aarch64")]
    ours = near_w0(partial(pr.measure, profile="swiftshader"), (2, 8), 128, 3, 0)
    both = ours.merge(rows, on=["meaning", "w"])
    assert len(both) == 6
    assert both.worst_relative_x.equals(both.worst_relative_y)
