"""`precision measure` as a user runs it."""

import json
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import precision as pr
from precision.verdict.checks.sizes import Quantiles

EXAMPLES = Path(__file__).parents[2] / "examples"
TRIANGLE = """viewport = [64, 48]
texture_size = { uv = 100000 }
[[triangle]]
positions = [[-1, -1, 0.5, 2], [9, -8, 19, 20], [0, 3, 4, 5]]
[triangle.attributes]
uv = [[0, 0], [1, 0], [0.5, 1]]
"[red]id" = [7, 7, 7]
"""


@pytest.fixture
def case_file(tmp_path):
    def write(text=TRIANGLE):
        path = tmp_path / "case.toml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


def with_positions(positions):
    return TRIANGLE.replace("[[-1, -1, 0.5, 2], [9, -8, 19, 20], [0, 3, 4, 5]]", positions)


def test_the_summary_is_the_tables(precision_command, case_file, tmp_path):
    out = tmp_path / "new folder" / "errors.parquet"
    code, printed, _ = precision_command("measure", case_file(), "--json", "--out", out, "--subpixel-bits", 4)
    table, result = pd.read_parquet(out), json.loads(printed)
    assert code == 0
    pd.testing.assert_frame_equal(table, pr.measure(case_file(), subpixel_bits=4))
    parameters = json.loads(pq.read_metadata(out).metadata[b"precision"])["parameters"]
    assert [purpose["kind"] for purpose in parameters.pop("purposes")] == ["texture", "texture", "integer"]
    assert parameters == result["settings"]
    assert pq.read_table(out)["slide_px"].null_count == (table.attribute == "[red]id").sum()
    for summary in result["attributes"]:
        rows = table[table.attribute == summary["name"]]
        assert summary["statuses"] == rows.status.value_counts().to_dict()
        rows = rows[rows.status == "ok"]
        size, worst = rows.error.abs(), rows.loc[rows.error.abs().idxmax()]
        median, p99 = np.quantile(size, [0.5, 0.99], method="inverted_cdf")
        assert summary["error"] == {
            "worst": size.max(),
            "triangle": 0,
            "x": worst.x,
            "y": worst.y,
            "median": median,
            "p99": p99,
        }
        if summary["texels"]:
            assert summary["slide_px"]["worst"] == rows.slide_px.max()
            assert (
                summary["texels"]["wrong_share"]
                == (np.floor(rows.value * 1e5) != np.floor(rows.truth * 1e5)).mean()
            )
        else:
            assert summary["constant"]["changed_share"] == (rows.value != 7).mean() > 0
            assert summary["constant"]["below_share"] == (rows.value < 7).mean()


def test_texel_ties_are_decided_exactly(precision_command, case_file):
    # Every truth is a whole number of tenths, which no float64 holds.
    path = case_file(
        "viewport = [30, 2]\ntexture_size = { u = 10 }\n[[triangle]]\n"
        "positions = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]\nattributes = { u = [0.05, 6.05, 0.05] }"
    )
    for number in "exact", "float64":
        texels = json.loads(precision_command("measure", path, "--json", "--number", number)[1])[
            "attributes"
        ][0]["texels"]
        table = pr.measure(path, number)
        below = np.mean(
            [Fraction(v) < Fraction(x + 1, 10) for v, x in zip(table.value, table.x, strict=True)]
        )
        assert (texels["tie_share"], texels["wrong_share"]) == (1, 0)
        assert texels["wrong_tie_share"] == (0 if number == "exact" else below)


def test_text_names_the_settings_and_keeps_users_names(precision_command, case_file):
    code, printed, _ = precision_command(
        "measure", case_file(), "--method", "Plane", "--pixel", "30,20", "--pixel", "0,0"
    )
    assert code == 0
    assert "in float32\nmethod=plane\n" in printed
    assert "SHOWS: [red]id " in printed
    assert repr(float(pr.measure(case_file(), method="plane", pixels=[(30, 20)]).value[0])) in printed
    assert "pixel 0,0: no triangle covers or draws it" in printed


@pytest.mark.parametrize(
    ("positions", "reason"),
    [
        ("[[0, 0, 0, 1], [1, 1, 0, 1], [2, 2, 0, 1]]", "degenerate"),
        ("[[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]", "degenerate"),
        ("[[0, 0, 0, 1], [1, 0, 0.5, 1], [0, 0, 1, 2]]", "edge-on"),
        ("[[0, 0, 0, -1], [1, 0, 0, -1], [0, 1, 0, -1]]", "hidden"),
        ("[[5, 0, 0, 1], [6, 0, 0, 1], [5, 1, 0, 1]]", "hidden"),
    ],
)
@pytest.mark.parametrize("method", ["barycentric", "incremental", "homogeneous"])
def test_a_triangle_with_no_pixel_is_reported_and_is_no_error(
    precision_command, case_file, tmp_path, positions, reason, method
):
    out = tmp_path / "empty.parquet"
    code, printed, _ = precision_command(
        "measure", case_file(with_positions(positions)), "--out", out, "--method", method
    )
    assert code == 0
    assert f"{reason} (" in printed
    assert pd.read_parquet(out).shape == (0, 13)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TRIANGLE + "oops", [], "line 8|end of document"),
        (with_positions("[[0, 0, 0, 1], [1, 1, 0, 1]]"), [], "positions"),
        (with_positions("[[0, 0, 0, nan], [1, 1, 0, 1], [0, 1, 0, 1]]"), [], "positions"),
        (with_positions("[[0, 0, 0, 1e999999999], [1, 1, 0, 1], [0, 1, 0, 1]]"), [], "limit"),
        ("viewprot = 1\n" + TRIANGLE, [], "did you mean 'viewport'"),
        (TRIANGLE, ["--viewport", "32769x2"], "32768"),
        (TRIANGLE, ["--number", "float23"], "unknown number type"),
        (TRIANGLE, ["--number", "mp100000"], "4096"),
        (TRIANGLE, ["--method", "spans0"], "unknown method"),
        (TRIANGLE, ["--pixel", "64,0"], "outside the 64 × 48 viewport"),
        (TRIANGLE, ["--pixel", "3"], "--pixel takes X,Y"),
        (TRIANGLE, ["--subpixel-bits", "99"], "from 0 to 32"),
        (TRIANGLE, ["--set", "anchr=1"], "did you mean 'anchor'"),
        (TRIANGLE, ["--set", "guard_band=wide"], "guard_band"),
        (TRIANGLE, ["--fail-above", "nan"], "--fail-above"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(
    precision_command, case_file, tmp_path, text, options, message
):
    out = tmp_path / "old.parquet"
    precision_command("measure", case_file(), "--out", out, "--pixel", "30,20")
    old = out.read_bytes()
    code, printed, complaint = precision_command("measure", case_file(text), "--out", out, *options)
    assert (code, printed, complaint.count("\n")) == (2, "", 1)
    assert re.search(message, complaint)
    assert out.read_bytes() == old


def test_out_never_replaces_the_case(precision_command, case_file):
    path = case_file()
    assert precision_command("measure", path, "--out", path)[0] == 2
    assert path.read_text(encoding="utf-8") == TRIANGLE


def test_fail_above(precision_command, case_file):
    def code(*options):
        return precision_command("measure", case_file(), "--fail-above", *options)[0]

    flat = "--qualifier", "[red]id=flat"
    assert code(0.01) == 1  # the id truncates to 6
    assert code(0.01, *flat) == 0
    assert code(0.01, *flat, "--method", "affine") == 1
    assert code(1e9, *flat, "--method", "affine") == 0
    assert code(1e9, *flat, "--number", "q4.4") == 1


def test_a_table_too_large_for_memory_is_refused():
    attributes = {f"a{i}": [0, 1, 2] for i in range(64)}
    case = pr.case_from_arrays([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]], attributes, (32768, 32768))
    with pytest.raises(pr.InputError, match="--out"):
        pr.measure(case)
    assert len(pr.measure(case, pixels=[(32767, 32767)])) == 64


def test_tiles_and_threads_do_not_show_in_the_table(monkeypatch):
    monkeypatch.setenv("PRECISION_THREADS", "1")
    whole = pr.measure(EXAMPLES / "mesh.toml")
    monkeypatch.setattr(sys.modules["precision.measuring.measurement"], "TILE", 20000)
    monkeypatch.setattr(sys.modules["precision.measuring.measurement"], "LARGE_FRAME", 0)
    monkeypatch.setenv("PRECISION_THREADS", "3")
    assert pr.measure(EXAMPLES / "mesh.toml").equals(whole)


def test_quantiles_past_the_limit_are_right_to_one_part_in_4096():
    values = np.concatenate([np.zeros(300), np.random.default_rng(0).lognormal(0, 20, 9700)])
    quantiles = Quantiles(limit=2500)
    for part in values.reshape(10, -1):
        quantiles.add(quantiles.read(part))
    expected = np.quantile(values, [0.01, 0.5, 0.99], method="inverted_cdf")
    assert np.allclose(quantiles.at(1, 50, 99), expected, rtol=2**-12, atol=0)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "precision", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "pandas", "seaborn", "matplotlib"}
