"""Whatever happens to a run, the earlier results still open and the next run ends right."""

import errno
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pandas as pd
import psutil
import pytest

import precision as pr
from precision.study import fingerprint, folder

ALL = [0, 10, 20, 30, 40, 50]
DOUBLED = ("--set", "scale=2")
RUN_DOUBLED = ("run", "sweep.py", *DOUBLED, "--out", "data")


def shard_files():
    return sorted(Path("data").glob(".precision/sweep/shards/*/*/*.shard"))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def old(bench):
    """The files that an earlier run left in data/."""
    bench("run", "sweep.py", "--quick", "--out", "data")
    bench.calls()
    return bench.files()


def test_one_job_many_jobs_and_the_script_itself_give_the_same_bytes(bench):
    expected = bench.reference()
    hold = bench.flag("hold-0")  # so that the first shard finishes last
    process = bench.start("sweep.py", "--jobs", "2")
    bench.worker_on(50)
    hold.unlink()
    assert (process.wait(), bench.files()) == (0, expected)


def test_workers_run_one_thread_each(bench):
    study = "def study(): return {'t': pandas.DataFrame({'n': [os.environ['PRECISION_THREADS']]})}"
    bench.write("threads.py", f"import os, pandas\n{study}")
    bench("run", "threads.py", "--jobs", "2")
    assert pr.load("threads")["t"]["n"][0] == "1"


def worst():
    return pr.load("sweep")["findings"]["value"][0]


@pytest.mark.parametrize(
    "reading",
    ["pd.read_parquet('in.parquet')['v'][0]", "pr.load('source')['t']['v'][0]", "int(os.environ['V'])"],
)
def test_a_rerun_follows_its_input_however_that_is_read(bench, monkeypatch, reading):
    bench.edit("sweep.py", "x * scale", reading)
    bench.edit("sweep.py", "QUICK =", "import precision as pr\nQUICK =")
    bench.write("source.py", "import pandas\ndef study(): return {'t': pandas.read_parquet('in.parquet')}")

    def set_input(value):
        pd.DataFrame({"v": [value]}).to_parquet("in.parquet")
        bench("run", "source.py")
        monkeypatch.setenv("V", str(value))

    for value, options in (1, ()), (2, ()), (3, ("--resume",)):
        set_input(value)
        bench("run", "sweep.py", *options)
        assert (bench.calls(), worst(), shard_files()) == (ALL, value, [])
    bench.interrupt("sweep.py")
    set_input(0)
    line = bench.refuses("run", "sweep.py")
    assert all(words in line for words in ("3 of 6 shards", "--resume", "--fresh"))
    assert (bench.calls(), worst(), len(shard_files())) == ([], 3, 3)
    bench("run", "sweep.py", "--fresh")
    assert (bench.calls(), worst()) == (ALL, 0)


@pytest.mark.parametrize("edited", ["sweep.py", "helpers/factor.py", "the package"])
def test_shards_of_other_code_are_never_resumed(bench, monkeypatch, edited):
    bench.write("helpers/factor.py", "FACTOR = 1.0")
    bench.edit("sweep.py", "QUICK =", "from helpers.factor import FACTOR\nQUICK =")
    bench.interrupt("sweep.py")
    if edited == "the package":
        monkeypatch.setattr(fingerprint, "package_digest", lambda: "edited")
    else:
        bench.edit(edited, "= 1.0", "= 2 - 1.0")
    assert "the code has changed" in bench.refuses("run", "sweep.py", "--resume")
    assert len(shard_files()) == 3
    bench("run", "sweep.py")
    assert (bench.calls(), shard_files()) == (ALL, [])


def test_mending_what_runs_after_the_shards_loses_none(bench):
    bench.edit("sweep.py", "summary = errors.groupby", "summary = errors.grupby")
    assert "grupby" in bench.refuses("run", "sweep.py") and bench.calls() == ALL
    bench.edit("sweep.py", "grupby", "groupby")
    assert "6 of 6 shards" in bench.refuses("run", "sweep.py")
    bench("run", "sweep.py", "--resume")
    assert bench.calls() == [] and len(pr.load("sweep")["summary"]) == 2


def test_only_a_built_in_study_that_reads_nothing_resumes_by_itself(bench, monkeypatch):
    monkeypatch.setattr("precision.studies.__path__", [str(Path.cwd())])
    monkeypatch.setitem(sys.modules, "precision.studies.sweep", None)  # so that it is forgotten afterwards
    del sys.modules["precision.studies.sweep"]
    monkeypatch.setattr(fingerprint, "package_digest", fingerprint.package_digest.__wrapped__)
    monkeypatch.setattr("precision.study.run.package_digest", lambda: "")
    bench.interrupt("sweep")
    assert "--resume" in bench.refuses("run", "sweep")
    monkeypatch.setattr("precision.studies.SELF_CONTAINED", {"sweep"})
    bench("run", "sweep")
    assert bench.calls() == ALL[3:]


def test_the_package_digest_follows_its_source(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "built_in_folder", lambda: tmp_path)
    digests = []
    for text in (b"x = 1\n", b"x = 1\r\n", b"x = 2\n"):
        (tmp_path / "module.py").write_bytes(text)
        digests.append(fingerprint.package_digest.__wrapped__())
    assert digests[0] == digests[1] != digests[2]


def test_truncated_and_damaged_shards_are_measured_again(bench):
    expected = bench.reference()
    bench.interrupt("sweep.py")
    cut, damaged, _ = shard_files()
    cut.write_bytes(cut.read_bytes()[:-30])
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    bench("run", "sweep.py", "--resume")
    assert (bench.calls(), bench.files()) == ([0, 10, 30, 40, 50], expected)


def test_a_shard_that_raises_names_its_parameters_and_spares_other_studies(bench, old):
    bench.write("other.py", "import pandas\ndef study(scale=1): return {'t': pandas.DataFrame({'a': [1]})}")
    bench.edit("sweep.py", "    (x,) =", "    1 / (batch.start - 30)\n    (x,) =")
    line = bench.refuses(*RUN_DOUBLED, "other.py")
    assert "sweep.py, line 32, in shard 4 of 6 (scale=2.0; batch=range(30, 40)): ZeroDivisionError" in line
    assert (bench.files(), bench.calls(), len(pr.load("other")["t"])) == (old, ALL[:4], 1)
    assert "Traceback" in bench(*RUN_DOUBLED, "--traceback", "--resume", code=2).err


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_killed_or_interrupted_run_resumes_and_leaves_no_worker(bench, old, how):
    expected, hold = bench.reference(*DOUBLED), bench.flag("hold-30")
    process = bench.start("-m", "precision", *RUN_DOUBLED, "--jobs", "2", start_new_session=True)
    worker = psutil.Process(bench.worker_on(30))
    bench.until(lambda: len(shard_files()) == 5)
    (os.kill if how == "SIGKILL" else os.killpg)(process.pid, getattr(signal, how))
    errors = process.communicate()[1]  # returns once every worker has let go of stderr
    assert "Traceback" not in errors
    assert how == "SIGKILL" or (process.returncode == 130 and "--resume" in errors)
    bench.until(lambda: has_ended(worker))
    assert bench.files() == old
    hold.unlink()
    bench("run", "sweep.py", "--quick", "--out", "data")  # another run in between costs no shard
    bench.calls()
    bench(*RUN_DOUBLED, "--resume")
    assert (bench.calls(), bench.files()) == ([30], expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_while_workers_start_gives_no_traceback(bench):
    wait = "if __name__ == '__mp_main__':\n Path(os.environ['CALLS'], 'started').touch()\n"
    wait += " while Path(os.environ['CALLS'], 'hold-0').exists(): time.sleep(0.02)\n"
    bench.edit("sweep.py", "QUICK =", f"{wait}QUICK =")
    hold = bench.flag("hold-0")
    process = bench.start("sweep.py", "--quick", "--jobs", "2", start_new_session=True)
    bench.until(hold.with_name("started").exists)
    os.killpg(process.pid, signal.SIGINT)
    hold.unlink()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130


@pytest.mark.parametrize("can_exchange", [True, False], ids=["exchange", "two renames"])
def test_a_kill_at_any_file_operation_leaves_old_or_new_tables(bench, old, monkeypatch, can_exchange):
    """A copy of the folder, taken before each operation, is what kill -9 would leave there."""
    options = (*DOUBLED, "--set", "samples=20")
    mine = {"notes.txt": b"mine"}
    old, new = old | mine, bench.reference(*options) | mine
    bench.write("data/sweep/notes.txt", "mine")
    moments, copying = [], []
    if not can_exchange:
        monkeypatch.setattr(folder, "exchange", lambda a, b: False)

    def after_a_copy(operation):
        def wrapped(*arguments, **keywords):
            if not copying:
                copying.append(True)
                moments.append(shutil.copytree("data", f"moment{len(moments)}"))
                copying.clear()
            return operation(*arguments, **keywords)

        return wrapped

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir", "mkdir", "link", "fsync"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        bench("run", "sweep.py", *options, "--out", "data")

    between = [moment for moment in moments if not Path(moment, "sweep").exists()]
    assert len(moments) > 20
    assert len(between) == (0 if can_exchange and sys.platform != "win32" else 1)
    for moment in moments:
        assert moment in between or bench.files(f"{moment}/sweep") in (old, new)
        assert len(pr.load("sweep", moment)["errors"]) in (20, 40)
        bench("run", "sweep.py", *options, "--out", moment, "--resume")
        assert bench.files(f"{moment}/sweep") == new
        assert not list(Path(moment).rglob("*.partial"))


def test_a_full_disk_at_any_write_loses_nothing(bench, old, monkeypatch):
    expected = bench.reference(*DOUBLED)
    for allowed in range(10):  # six shards, then four files
        writes = count()

        def fsync(descriptor, writes=writes, allowed=allowed):
            if next(writes) == allowed:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            assert bench.refuses(*RUN_DOUBLED, "--fresh").endswith(": No space left on device")
        assert bench.files() == old
    bench.calls()
    bench(*RUN_DOUBLED, "--resume")
    assert (bench.calls(), bench.files()) == ([], expected)


def test_a_write_that_the_system_cuts_short_loses_nothing(bench, old):
    resource = pytest.importorskip("resource")
    options = ("run", "sweep.py", "--set", "samples=3000", "--set", "size=300", "--out", "data")
    # Room for a shard, but not for the table.
    limited = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (20_000, 20_000))"
    process = bench.start("-B", "-c", f"{limited}; import precision.cli; precision.cli.main()", *options)
    assert process.communicate()[1].endswith("errors.parquet: File too large\n")
    assert (process.returncode, bench.files()) == (2, old)
    assert "reusing 10 of 10" in bench(*options, "--resume").err


def test_a_dead_worker_is_replaced(bench):
    expected, hold = bench.reference("--set", "samples=20"), bench.flag("hold-10")
    process = bench.start("sweep.py", "--jobs", "2", "--set", "samples=20")
    psutil.Process(bench.worker_on(10)).kill()
    hold.unlink()
    assert (process.wait(), bench.files("trials/sweep")) == (0, expected)


def test_a_shard_that_kills_every_worker_is_named(bench, old):
    bench.flag("die-10")
    line = bench.refuses(*RUN_DOUBLED, "--set", "samples=20", "--jobs", "2")
    assert "batch=range(10, 20)): its worker process died" in line
    assert bench.files() == old


def test_a_second_run_on_one_folder_waits_for_the_first(bench):
    expected, hold = bench.reference(*DOUBLED), bench.flag("hold-30")
    first = bench.start("sweep.py")
    bench.worker_on(30)
    second = bench.start("-m", "precision", *RUN_DOUBLED)
    bench.hear(second, "waiting for another run")
    bench.hear(first, "3/6 shards")
    hold.unlink()
    assert (first.wait(), second.wait(), bench.files()) == (0, 0, expected)
