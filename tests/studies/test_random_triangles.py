import json
import sys
from fractions import Fraction
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from stored import DATA, stored

from precision.studies import random_triangles
from precision.studies.scenes.families import FAMILIES, HEIGHT, WIDTH, covered_pixels, random_case, seeded
from precision.study.run import run
from precision.study.tails import TWO_DIGITS, histogram_of, quantile, rounded_up, share_above
from precision.truth.truth import Truth

FOLDER = DATA / "random_triangles"
TABLES, _ = stored(FOLDER.name)
SAVED = list(TABLES["worst"].query("file != ''").itertuples())
RUN = ["family", "number", "method"]


@pytest.mark.parametrize("row", SAVED, ids=lambda row: row.file)
def test_the_command_in_each_worst_case_reproduces_it(row, precision_command, monkeypatch, tmp_path):
    monkeypatch.chdir(FOLDER)
    command = Path(row.file).read_text(encoding="utf-8").splitlines()[1].removeprefix("# precision ").split()
    code, out, _ = precision_command(*command, "--json", "--out", tmp_path / "pixel.parquet")
    (found,) = pd.read_parquet(tmp_path / "pixel.parquet").itertuples()
    assert code == 0 and json.loads(out) and (found.x, found.y) == (row.x, row.y)
    assert row.slide_px == (np.inf if found.status == "nonfinite" else found.slide_px)


def test_every_family_and_type_has_a_worst_case():
    assert {path.name for path in FOLDER.glob("*.toml")} == {row.file for row in SAVED}
    assert len(list(FOLDER.glob("worst_*.toml"))) == 3 * len(FAMILIES)


def test_duckdb_finds_the_summary_in_the_big_table():
    counted = duckdb.execute(
        """select family, number, method, count(*) as triangles, avg((slide_px > 0.1)::int) as visible_share,
            avg((error_texels > 0.5)::int) as half_texel_share, count_if(status = 'missed') as missed,
            max(slide_px) filter (isfinite(slide_px)) as worst_px, quantile_disc(slide_px, 0.5) as median_px
        from read_parquet(?) group by all""",
        [str(FOLDER / "per_triangle.parquet")],
    ).df()
    counted, summary = (table.set_index(RUN).sort_index() for table in (counted, TABLES["summary"]))
    for column in ("triangles", "visible_share", "half_texel_share", "missed"):
        assert counted[column].tolist() == pytest.approx(summary[column].tolist())
    assert counted["worst_px"].tolist() == rounded_up(summary["worst_px"], TWO_DIGITS).tolist()
    assert summary["median_px"].between(counted["median_px"], 1.3 * counted["median_px"]).all()


def test_the_error_vanishes_with_the_rounding():
    summary = TABLES["summary"].set_index("number")
    worst = summary.groupby("number")["worst_px"].max()
    assert worst["exact"] == 0 < worst["mp128"] < 1e-25 < worst["float64"] < 1e-3 < worst["float32"]
    assert not summary.loc[["exact", "mp128"], ["missed", "extra", "double", "nonfinite"]].to_numpy().any()
    assert not summary["outside"].any()


@settings(max_examples=15)
@given(family=st.sampled_from(list(FAMILIES)), index=st.integers(0, 10**9), seed=st.integers(0, 9))
def test_every_sample_is_a_pixel_centre_inside_the_triangle(family, index, seed):
    one = range(index, index + 1)
    case = random_case(family, one, seed)
    a, b, c = (np.array([Fraction(v) for v in vertex[[0, 1, 3]]]) for vertex in case.positions[0])
    for x, y in zip(*(v[0] for v in covered_pixels(Truth(case), seeded(family, one, seed), 3)), strict=True):
        point = np.array([2 * Fraction(x) / WIDTH - 1, 1 - 2 * Fraction(y) / HEIGHT, 1])
        shares = [np.cross(p, q) @ point / (np.cross(b, c) @ a) for p, q in [(b, c), (c, a), (a, b)]]
        assert x % 1 == y % 1 == 0.5 and min(shares) >= 0


def test_the_families_are_what_they_are_called():
    clip = {family: random_case(family, range(200)).positions for family in FAMILIES}
    inside = {family: (abs(p[..., :2]) <= p[..., 3:]).all(axis=(1, 2)).mean() for family, p in clip.items()}
    assert inside["game"] > 0.7 and inside["huge"] == 0
    assert (abs(clip["near_eye"][:, 0, 3]) < 0.25).all()
    assert (random_case("horizon", range(200)).weights == [1, 0, 0]).all()
    u, v = np.moveaxis(clip["slivers"][:, 1:, [0, 1, 3]] - clip["slivers"][:, :1, [0, 1, 3]], 1, 0)
    assert (np.linalg.norm(np.cross(u, v), axis=1) < (u * u).sum(axis=1) / 32).all()


def test_the_tables_do_not_depend_on_how_the_sweep_is_cut(tmp_path, monkeypatch):
    def files(batch):
        monkeypatch.setattr(random_triangles, "BATCH", batch)
        options = ["triangles=103", "numbers=e7m16", "methods=plane", "control_triangles=0"]
        (done,) = run(["random_triangles"], settings=options, out=tmp_path / str(batch))
        assert not done.error
        return {path.name: path.read_bytes() for path in done.folder.tables.iterdir()}

    assert files(8) == files(5000)
    assert len(pd.read_parquet(tmp_path / "8" / "random_triangles" / "per_triangle.parquet")) == 103


def test_the_study_runs_no_line_per_triangle():
    def lines(triangles):
        count = 0

        def trace(frame, event, argument):
            nonlocal count
            if Path(frame.f_code.co_filename).parent.name != "studies":
                return None
            count += 1
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            random_triangles.study("huge", range(triangles), ["float32"], ["plane"])
        finally:
            sys.settrace(before)
        return count

    assert lines(10) == lines(300) > 0


def test_histograms_keep_zero_infinity_and_nan():
    histogram = histogram_of([0, 0.1, 0.11, np.inf, np.nan])
    np.testing.assert_array_equal(histogram["up_to"], [0, 0.1, 0.13, np.inf, np.nan])
    assert share_above(histogram, 0.1) == 3 / 5 and quantile(histogram, 50) == 0.13
    assert np.isnan(quantile(histogram, 99))
