import json
import math
import re
import subprocess
import sys
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Literal
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, strategies as st

import precision as pr
from precision.study import batches, uniform
from precision.study.parameters import declared_by
from precision.study.script import find

DOCS = Path(__file__).parents[2] / "docs"
GRID = np.array([1.0, 2.0])


def example(
    count: int = 1,
    height: Fraction = Fraction(1),
    far: float = 1.0,
    names: Sequence[str] = ("a",),
    size: tuple[int, int] = (1, 2),
    bits: Sequence[int | None] = (None,),
    end: Literal["inside", "outside"] = "inside",
    flag=False,
    offsets=(1, 2),
    grid=GRID,
):
    pass


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("count", "1e6", 1_000_000),
        ("count", "1_000", 1000),
        ("height", "0.1", Fraction(1, 10)),
        ("height", "1/3", Fraction(1, 3)),
        ("far", "2", 2.0),
        ("far", "inf", math.inf),
        ("names", "float32", ("float32",)),
        ("names", "['float32:fma', q16.16]", ("float32:fma", "q16.16")),
        ("size", "3, 4", (3, 4)),
        ("bits", "None,8", (None, 8)),
        ("end", "outside", "outside"),
        ("flag", "True", True),
        ("offsets", "3,0.5", (3, 0.5)),
        ("grid", "3", (3.0,)),
    ],
)
def test_a_setting_is_read_by_its_type(name, text, value):
    assert repr(declared_by(example)[name].parse(text)) == repr(value)


@pytest.mark.parametrize(
    "setting",
    ["count=1.5", "count=", "count=1e999999999", "far=nan", "far=1e400", "height=1/0", "names=", "size=1",
     "bits=x", "end=middle", "flag=maybe"],
)  # fmt: skip
def test_a_bad_setting_is_named(setting):
    name, text = setting.split("=")
    with pytest.raises(pr.InputError, match=f"^--set {re.escape(setting)}: .*default"):
        declared_by(example)[name].parse(text)


@given(st.integers(1, 50), st.integers(1, 50), st.integers(1, 5))
def test_a_sample_has_the_same_numbers_in_any_batch(total, size, count):
    whole = uniform(7, total, count, "a")
    assert np.array_equal(np.hstack([uniform(7, batch, count, "a") for batch in batches(total, size)]), whole)
    assert ((whole >= 0) & (whole < 1)).all()
    assert not np.isin(uniform(7, total, count, "b"), whole).any()
    assert not np.isin(uniform(8, total, count, "a"), whole).any()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "nothing"], "unknown study 'nothing'"),
        (["run", "nothing.py"], "nothing.py: no such"),
        (["run", "sweep.py", "--set", "sample=3"], "did you mean 'samples'"),
        (["run", "sweep.py", "--set", "samples"], "name=value"),
        (["run", "sweep.py", "--set", "samples=0"], "no shards"),
        (["run", "sweep.py", "--jobs", "0"], "--jobs"),
        (["run", "sweep.py", "--jobs", "many"], "--jobs"),
        (["run", "sweep.py", "--out", "sweep.py"], "sweep.py"),
        (["run", "--quik"], "--quick"),
        (["report"], "run `precision run` first"),
    ],
)
def test_bad_input_is_one_line(bench, arguments, words):
    assert words in bench.refuses(*arguments)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("def study(:", "line 1"),
        ("import nothing_of_the_kind", "bad.py, line 1, on import: ModuleNotFoundError"),
        ("x = 1", "needs a function named study"),
        ("def study(): return 1", "return a dict"),
        ("def study(): return {}", "no tables"),
        ("def study(n): return {}", "argument of study(): 'n'"),
        ("def study(): return {'../up': ''}", "cannot name a table"),
        ("def study(): raise SystemExit", "SystemExit"),
        ("def shards(): return [{'nn': 1}]\ndef study(n=0): return {}", "did you mean 'n'"),
        (
            "import pandas\ndef study(): return {'t': pandas.DataFrame({'c': [1, 'a']})}",
            "column 'c' of table 't'",
        ),
    ],
)
def test_a_faulty_script_is_one_line(bench, script, words):
    bench.write("bad.py", script)
    assert words in bench.refuses("run", "bad.py")
    assert not Path("data/bad").exists()


@pytest.mark.parametrize("error", [MemoryError(), KeyError("x")])
def test_a_crash_is_not_taken_for_a_verdict(bench, monkeypatch, error):
    monkeypatch.setattr("precision.study.run.run", Mock(side_effect=error))
    assert "PRECISION_TRACEBACK" in bench.refuses("run", "sweep.py")
    monkeypatch.setenv("PRECISION_TRACEBACK", "1")
    assert "Traceback" in bench("run", "sweep.py", code=2).err


def test_trials_leave_the_data_folder_alone(bench):
    bench("run", "sweep.py")
    before = bench.files()
    for option, rows in ((["--quick"], 20), (["--set", "samples=15"], 30)):
        assert "precision report sweep.py --data trials" in bench("run", "sweep.py", *option).out
        assert len(pr.load("sweep", "trials")["errors"]) == rows
    assert bench.files() == before
    bench("run", "sweep.py", "--quick", "--out", "data")
    assert len(pr.load("sweep")["errors"]) == 20


def test_a_copy_of_a_built_in_script_does_not_replace_its_tables(bench, monkeypatch):
    monkeypatch.setattr("precision.study.run.built_in", lambda: {"sweep": Path("elsewhere/sweep.py")})
    bench("run", "sweep.py")
    assert Path("trials/sweep").exists()
    assert not Path("data").exists()


def test_tables_survive_a_finding_that_other_parameters_do_not_measure(bench):
    assert "only 1 findings" in bench("run", "sweep.py", "--set", "numbers=float16").err
    assert list(pr.load("sweep", "trials")["findings"]["id"]) == ["worst"]


def test_json_is_all_that_stdout_holds(bench):
    bench.edit("sweep.py", "    (x,) =", "    print('noise')\n    (x,) =")
    (result,) = json.loads(bench("run", "sweep.py", "--json", "--set", "scale=inf").out)
    assert (result["shards"], result["findings"][0]["value"]) == (6, "inf")
    (entry,) = json.loads(bench("list", "sweep.py", "--json").out)
    assert (entry["question"], entry["parameters"]["samples"]) == ("How large is a random number?", 60)


def test_a_scripts_help_explains_its_parameters_and_its_method_does_not(bench):
    shown = subprocess.run([sys.executable, "sweep.py", "--help"], capture_output=True, text=True, check=True)
    for text in " ".join(shown.stdout.split()), " ".join(bench("list", "sweep.py").out.split()):
        assert "How large is a random number?" in text
        assert (
            "scale=1.0 The largest possible. numbers=float32,float64 samples=60 How many numbers, and" in text
        )
    assert "--jobs" in shown.stdout
    assert find("sweep.py").question_and_method[1] == "Some method."


def test_each_script_has_its_own_helpers(bench):
    for name in "ab":
        bench.write(f"{name}/helpers.py", f"VALUE = '{name}'")
        study = (
            "def study():\n import helpers, pandas\n return {'t': pandas.DataFrame({'v': [helpers.VALUE]})}"
        )
        bench.write(f"{name}/{name}.py", study)
    bench("run", "a/a.py", "b/b.py")
    assert [pr.load(name)["t"]["v"][0] for name in "ab"] == ["a", "b"]


def test_modules_beside_a_script_come_first_as_in_python(bench, monkeypatch):
    for folder, value in ("elsewhere", 1), (".", 2):
        for file in "single.py", "package/__init__.py":
            bench.write(f"{folder}/{file}", f"VALUE = {value}")
    bench.write("package/text.txt", "3")
    bench.write("pandas/notes.py", "raise ImportError")
    monkeypatch.syspath_prepend("elsewhere")
    bench.write(
        "mine.py",
        """
import importlib.resources, package, pandas, single
def study():
    text = int(importlib.resources.files(package).joinpath("text.txt").read_bytes())
    return {"t": pandas.DataFrame({"v": [single.VALUE, package.VALUE, text]})}
""",
    )
    bench("run", "mine.py")
    assert pr.load("mine")["t"]["v"].tolist() == [2, 2, 3]


def test_help_and_scripts_import_no_heavy_library():
    code = """
import sys, precision.cli
def loaded(*names): return set(names) & set(sys.modules)
try: precision.cli.main(["run", "--help"])
except SystemExit: assert not loaded("numba", "pandas", "seaborn")
import precision.report, precision.study.run
assert not loaded("seaborn", "matplotlib", "dask")
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_a_verdict_does_not_wait_for_pandas():
    code = """
import sys, precision.cli
try: precision.cli.main(["measure", sys.argv[1], "--viewport", "32x20"])
except SystemExit as exit: assert exit.code == 0 and "pandas" not in sys.modules
"""
    case = DOCS.parent / "examples" / "triangle.toml"
    subprocess.run([sys.executable, "-c", code, case], check=True, capture_output=True)


def test_the_examples_in_the_doc_run_and_agree(bench):
    text = (DOCS / "guides/write-a-study.md").read_text(encoding="utf-8")
    for name, script in zip(
        ("plain", "sharded"), re.findall(r'```python\n(""".*?)```', text, re.S), strict=True
    ):
        bench.write(f"{name}.py", script)
        bench("run", f"{name}.py", "--quick")
        bench("report", f"{name}.py", "--data", "trials")
        assert list(Path("trials/reports", name).glob("*.png"))
    worst = pr.load("plain", "trials")["errors"]["error_texels"].abs().max()
    assert pr.load("sharded", "trials")["findings"]["value"][0] == worst > 0


def test_conclude_can_take_a_table_one_shard_at_a_time(bench):
    bench.write(
        "parts.py",
        """
from collections.abc import Iterator
import pandas as pd
def shards():
    return [{"n": n} for n in (1, 2, 3)]
def study(n):
    return {"rows": pd.DataFrame({"i": range(n)})}
def conclude(rows: Iterator[pd.DataFrame]):
    return {"sizes": pd.DataFrame({"size": [len(part) for part in rows]})}
""",
    )
    bench("run", "parts.py")
    assert pr.load("parts")["sizes"]["size"].tolist() == [1, 2, 3]
