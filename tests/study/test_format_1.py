"""What the first release stored must open in every later one. Never regenerate or edit `format_1/`."""

import inspect
import json
import math
from pathlib import Path

import pandas as pd
import pytest

import precision as pr
from precision.report.pages.build import build
from precision.study.script import find

STORED = Path(__file__).with_name("format_1")


def test_a_study_loads_and_is_reported(tmp_path):
    tables = pr.load("kept", STORED)
    first, second = tables["errors"].to_dict("records")
    assert first == {"number": "float32", "x": 1, "slide_px": 0.25, "drawn": True}
    assert math.isnan(second["slide_px"])
    assert tables["findings"].to_numpy().tolist() == [["worst", 0.25, "px", "the largest slide"]]
    page = build(["kept"], STORED, tmp_path)["kept"].read_text(encoding="utf-8")
    for words in "# Does a stored study still open?", "Its method, with ε.", "Run with seed=3", "1/3":
        assert words in page


def test_a_case_file_means_the_same():
    table = pr.measure(STORED / "kept" / "worst.toml", number="exact", pixels=[(1, 0)])
    # The pixel's screen weights are 12/16, 3/16 and 1/16, and the second vertex has w = 2.
    assert dict(zip(table.attribute, table.value, strict=True)) == {"uv.x": 3 / 29, "uv.y": 0.1, "id": 7}


def test_an_error_table_can_be_compared():
    fresh = pr.measure(STORED / "kept" / "worst.toml", number="exact", pixels=[(1, 0)])
    u, v, flat = pr.compare(STORED / "errors.parquet", fresh).attributes
    assert (u.name, u.both, u.truth_differs) == ("uv.x", 1, 0)
    assert (v.difference.value, flat.differ) == (0.1 - 0.09999999403953552, None)


@pytest.mark.parametrize(
    "profile", ["llvmpipe", "softpipe", "vulkan", "based.toml", "plain.toml", "identified.toml"]
)
def test_a_profile_keeps_its_bits(profile, monkeypatch):
    monkeypatch.chdir(STORED / "profiles")
    then = pd.read_parquet("drawn.parquet").query("profile == @profile").drop(columns="profile")
    now = pr.measure("case.toml", profile=profile)[then.columns].astype({"attribute": str})
    pd.testing.assert_frame_equal(now, then.reset_index(drop=True), check_exact=True)


def test_no_built_in_page_needs_a_table_that_was_not_stored():
    for name, tables in json.loads((STORED / "built_in_tables.json").read_text(encoding="utf-8")).items():
        arguments = inspect.signature(find(name).function("report")).parameters.values()
        needed = {a.name for a in arguments if a.default is a.empty and "DataFrame" in str(a.annotation)}
        assert needed <= set(tables), name


def test_a_built_in_study_that_has_since_grown_gets_its_own_page(tmp_path):
    page = build(["split_choices"], STORED, tmp_path)["split_choices"]
    assert "Hardly, if the clipper carries the weight" in page.read_text(encoding="utf-8")
