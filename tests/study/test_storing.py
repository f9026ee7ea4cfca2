import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image

import precision as pr
from precision.study import store, uniform
from precision.study.tables import to_arrow

MIXED = """
import pandas as pd
def shards():
    return [{"part": part} for part in range(3)]
def study(part):
    frames = [
        pd.DataFrame({"a": [], "kind": []}),
        pd.DataFrame({"a": [1], "kind": pd.Categorical(["x"])}),
        pd.DataFrame({"a": [float("nan")], "kind": ["y"], "late": [True]}),
    ]
    return {"mixed": frames[part], "_raw": pd.DataFrame({"n": [part]})}
def conclude(_raw):
    return {"total": _raw.sum().to_frame("n")}
"""
DEVICES = """
import pandas as pd
KEEP_ROWS_PER = "device"
def study(devices=("b",), value=1):
    found = [device for device in devices if device != "none"]
    return {"probes": pd.DataFrame({"device": found, "value": value})} if found else {}
def conclude(probes):
    return {"total": pd.DataFrame({"sum": [probes["value"].sum()]})}
"""


def test_tables_are_plain_parquet_with_a_record(bench):
    bench("run", "sweep.py")
    path = "data/sweep/errors.parquet"
    errors = pd.read_parquet(path).query("number == 'float32'")
    assert np.array_equal(errors["error_px"], uniform(0, 60, 1)[0])
    rows = duckdb.sql(f"select count(*), max(error_px) from '{path}'").fetchall()
    assert rows == [(120, errors["error_px"].max())]
    record = json.loads(pq.read_metadata(path).metadata[b"precision"])
    assert (record["format_version"], record["package_version"]) == (1, pr.__version__)
    assert (record["parameters"]["samples"], record["units"]) == (60, {"error_px": "px"})
    assert list(pr.load("sweep")) == ["errors", "summary", "findings"]
    assert (
        Path("data/sweep/worst.toml")
        .read_text(encoding="utf-8")
        .startswith(f"error = {errors['error_px'].max()}\n#")
    )


def test_shards_of_unlike_columns_join_and_nan_stays_nan(bench):
    bench.write("mixed.py", MIXED)
    bench("run", "mixed.py")
    rows = duckdb.sql("select isnan(a), kind, late from 'data/mixed/mixed.parquet'").fetchall()
    assert rows == [(False, "x", None), (True, "y", True)]
    assert sorted(bench.files("data/mixed")) == ["findings.parquet", "mixed.parquet", "total.parquet"]
    assert pr.load("mixed")["total"]["n"][0] == 3


SAMPLES = pd.DataFrame({"a": [1, 3], "b": [5, 6]})


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (SAMPLES[::-1], {"a": [3, 1], "b": [6, 5]}),
        (SAMPLES.set_index("a", drop=False), {"a": [1, 3], "b": [5, 6]}),
        (SAMPLES.agg(["min", "max"]), {"index": ["min", "max"], "a": [1, 3], "b": [5, 6]}),
        (pd.concat({"x": SAMPLES[["a"]]}), {"level_0": ["x", "x"], "a": [1, 3]}),
        (pd.Series({0.5: 7}, name="n"), {"index": [0.5], "n": [7]}),
        (
            SAMPLES.groupby(pd.cut(SAMPLES["a"], [0, 2, 4]), observed=True)["b"].sum(),
            {"a": ["(0, 2]", "(2, 4]"], "b": [5, 6]},
        ),
    ],
)
def test_the_labels_of_rows_are_stored(frame, columns):
    assert to_arrow("t", frame).to_pydict() == columns


def test_an_index_is_not_lost_to_a_column_of_its_name():
    with pytest.raises(pr.InputError, match="two columns named 'a'"):
        to_arrow("t", SAMPLES.groupby("a").agg(a=("b", "size")))


def test_a_table_that_conclude_does_not_ask_for_is_streamed(bench, monkeypatch):
    monkeypatch.setattr(store, "ROW_GROUP", 40)
    monkeypatch.setattr("precision.study.tables.Joined.whole", lambda self: pytest.fail("read whole"))
    bench.edit("sweep.py", "def conclude", "def unused")
    bench.edit("sweep.py", "def findings", "def unused")
    bench("run", "sweep.py")
    assert pq.read_metadata("data/sweep/errors.parquet").num_row_groups == 3


def test_rows_of_absent_devices_are_kept(bench):
    bench.write("devices.py", DEVICES)
    for devices, value, expected in (("b,c", 1, [1, 1]), ("a,b", 2, [2, 2, 1]), ("none", 3, [2, 2, 1])):
        bench("run", "devices.py", "--out", "data", "--set", f"devices={devices}", "--set", f"value={value}")
        tables = pr.load("devices")
        assert (list(tables["probes"]["value"]), tables["total"]["sum"][0]) == (expected, sum(expected))
    Path("data/devices/probes.parquet").write_bytes(b"cut")
    assert "other machines' rows" in bench.refuses("run", "devices.py")


def test_a_rerun_removes_its_old_tables_and_none_of_the_users_files(bench):
    bench("run", "sweep.py")
    bench.write("data/sweep/notes/today.txt", "mine")
    Path("data/sweep/backup.parquet").write_bytes(backup := bench.files()["errors.parquet"])
    bench.edit("sweep.py", "worst.toml", "other.toml")
    bench("run", "sweep.py")
    assert {"worst.toml", "other.toml"} & set(bench.files()) == {"other.toml"}
    assert (bench.files()["backup.parquet"], bench.files("data/sweep/notes")) == (
        backup,
        {"today.txt": b"mine"},
    )


@pytest.mark.parametrize("name", ["errors.parquet", "findings.parquet", "worst.toml"])
def test_a_users_file_in_the_way_is_not_written_over(bench, name):
    Path("data/sweep").mkdir(parents=True)
    pd.DataFrame({"mine": [1]}).to_parquet(f"data/sweep/{name}")
    before = bench.files()
    assert f"{name} was not written by precision" in bench.refuses("run", "sweep.py")
    assert bench.files() == before


@pytest.mark.parametrize("same_machine", [True, False])
def test_a_study_knows_its_own_texts_when_its_tables_are_deleted(bench, same_machine):
    bench("run", "sweep.py", "--out", "data", "--set", f"scale={1 + same_machine}")
    for table in Path("data/sweep").glob("*.parquet"):
        table.unlink()
    if not same_machine:
        shutil.rmtree("data/.precision")
    bench("run", "sweep.py")
    assert bench.files() == bench.reference()


def test_a_users_table_in_place_of_ours_is_not_written_over(bench):
    bench("run", "sweep.py")
    pd.DataFrame({"mine": [1]}).to_parquet("data/sweep/errors.parquet")
    assert "errors.parquet was not written by precision" in bench.refuses("run", "sweep.py")


def test_a_report_of_another_data_folder_stays_in_it(bench):
    printed = bench("run", "sweep.py", "--out", "t3").out
    bench(*printed.rpartition("precision ")[2].split())
    assert Path("t3/reports/sweep/README.md").exists()
    assert not Path("reports").exists()


def test_a_report_replaces_only_its_own_figures(bench):
    bench("run", "sweep.py")
    bench("report")
    page, figure = Path("reports/sweep/README.md"), min(Path("reports/sweep").glob("*.png"))
    page.unlink()
    bench("report")
    Image.new("RGB", (1, 1)).save(figure)
    before = bench.files("reports/sweep")
    assert f"{figure} was not written by precision" in bench.refuses("report")
    assert bench.files("reports/sweep") == before
    bench.edit(page, '"signed":true,', "")  # as release 0.1.0 left it
    bench("report")


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-20])


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[pq.read_metadata(path).row_group(0).column(1).data_page_offset - 3] ^= 1
    path.write_bytes(content)


def from_the_future(path):
    table = pq.read_table(path).replace_schema_metadata({"precision": '{"format_version": 2}'})
    pq.write_table(table, path)


@pytest.mark.parametrize("table", ["errors", "findings"])
@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (Path.unlink, "is missing"),
        (cut_short, "is damaged"),
        (flip_a_byte, "is damaged"),
        (from_the_future, "has format 2"),
    ],
)
def test_an_unreadable_table_says_which_and_what_to_run(bench, table, harm, words):
    bench("run", "sweep.py", "--out", "my data")
    sound, path = bench.files("my data/sweep"), Path(f"my data/sweep/{table}.parquet")
    harm(path)
    line = bench.refuses("report", "--data", "my data")
    assert f"{path} {words}" in line
    assert 'precision run sweep.py --out "my data"' in line
    with pytest.raises(pr.InputError, match=words):
        pr.load("sweep", "my data")
    bench("run", "sweep.py", "--out", "my data")
    assert bench.files("my data/sweep") == sound


def test_a_rerun_keeps_a_case_that_was_edited(bench):
    bench("run", "sweep.py")
    bench.edit("data/sweep/worst.toml", "error", "mine")
    before = bench.files()
    assert "has been edited" in bench.refuses("run", "sweep.py")
    assert bench.files() == before
