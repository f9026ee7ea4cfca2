"""The committed tables and reports are what the scripts make today."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import precision as pr
from precision.study.script import built_in, find
from precision.study.store import FINDINGS, read_record, stored_studies

ROOT = Path(__file__).parents[1]
DATA = ROOT / "data"


def precision(*arguments):
    command = [sys.executable, "-m", "precision", *arguments, "--jobs", "2"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", errors="replace")


def record(name, data):
    return read_record(data / name / FINDINGS)


def test_every_study_is_stored_with_its_defaults():
    assert set(built_in()) <= set(stored_studies(DATA))
    assert [name for name in built_in() if record(name, DATA).changed] == []


def test_data_is_under_5_mb():
    assert 0 < sum(path.stat().st_size for name in built_in() for path in (DATA / name).iterdir()) < 5_000_000


@pytest.mark.fresh
def test_a_fresh_run_gives_the_committed_values(tmp_path):
    """One test, so that the run happens once however the tests are spread over processes."""
    names = [name for name in built_in() if not find(name).machine_key]
    result = precision("run", *names, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    faults = [f"{name}: {fault}" for name in names for fault in differences(name, tmp_path)]
    assert not faults, "\n".join(faults)


def differences(name, fresh):
    new, old = record(name, fresh), record(name, DATA)
    if (new.files, new.parameters) != (old.files, old.parameters):
        yield "other files or parameters"
        return
    stored = pr.load(name, DATA)
    for table, frame in pr.load(name, fresh).items():
        try:
            pd.testing.assert_frame_equal(frame, stored[table], check_exact=True, obj=table)
        except AssertionError as error:
            yield str(error)[:400]
    for file in (file for file in new.files if not file.endswith(".parquet")):
        if len({(data / name / file).read_text(encoding="utf-8") for data in (fresh, DATA)}) > 1:
            yield f"{file} differs"


def test_reports_regenerate_from_data_alone(tmp_path):
    """Pages are compared as text. A figure's pixels depend on the version of matplotlib."""
    result = precision("report", *built_in(), "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    for name in built_in():
        drawn, committed = tmp_path / name, ROOT / "reports" / name
        assert len(figures := {path.name for path in drawn.glob("*.png")}) > 0
        assert figures == {path.name for path in committed.glob("*.png")}
        new, old = ((folder / "README.md").read_text(encoding="utf-8") for folder in (drawn, committed))
        assert new == old
