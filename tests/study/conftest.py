import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from precision.cli import main

PATIENCE = 300  # seconds: only a fault waits this long

# Each call leaves a file in $CALLS. A shard waits while $CALLS/hold-<start> exists,
# ends its process if $CALLS/die-<start> does, and is interrupted if $CALLS/stop-<start> does.
SWEEP = '''"""How large is a random number?

Some method.

Parameters
----------
samples, size
    How many numbers,
    and how many to a shard.
scale : float
    The largest possible.
"""
import os, time, uuid
from pathlib import Path
import pandas as pd
from precision.study import Finding, batches, run_script, uniform

QUICK = {"samples": 10}

def shards(samples: int = 60, size: int = 10):
    return [{"batch": batch} for batch in batches(samples, size)]

def study(batch, scale: float = 1.0, numbers=("float32", "float64")):
    calls = Path(os.environ["CALLS"])
    (calls / f"call-{batch.start}-{os.getpid()}-{uuid.uuid4().hex}").touch()
    while (calls / f"hold-{batch.start}").exists():
        time.sleep(0.02)
    if (calls / f"die-{batch.start}").exists():
        os._exit(1)
    if (calls / f"stop-{batch.start}").exists():
        raise KeyboardInterrupt
    (x,) = uniform(0, batch, 1)
    rows = [pd.DataFrame({"number": n, "sample": batch, "error_px": x * scale}) for n in numbers]
    return {"errors": pd.concat(rows)}

def conclude(errors):
    summary = errors.groupby("number")["error_px"].max()
    return {"summary": summary, "worst.toml": f"error = {summary.max()}\\n"}

def findings(summary):
    yield Finding("worst", summary["error_px"].max(), "px", "the largest")
    yield Finding("worst_float32", summary.set_index("number")["error_px"]["float32"], "px", "in float32")

if __name__ == "__main__":
    run_script(__file__)
'''


class Bench:
    """An empty working folder with the script `sweep.py`, and ways to run commands in it."""

    def __init__(self, capsys, calls):
        self.capsys, self.folder_of_calls, self.processes = capsys, calls, []

    def __call__(self, *arguments, code=0):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        output = self.capsys.readouterr()
        assert stop.value.code == code, output.err
        return output

    def refuses(self, *arguments):
        """The one line with which a command fails."""
        lines = self(*arguments, code=2).err.splitlines()
        (line,) = [
            line for line in lines if not re.search(r"^\d+/\d+ \w+ after |: reusing |measuring again$", line)
        ]
        return line

    def start(self, *arguments, **options):
        """Python in a process of its own, which Ctrl-C stops even if this is a background job."""
        command, before = (
            [sys.executable, *arguments],
            signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        self.processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **options))
        signal.signal(signal.SIGINT, before)
        return self.processes[-1]

    def hear(self, process, words):
        """Wait until the process says these words. How many lines of progress come first depends on load."""
        deadline = time.monotonic() + PATIENCE
        while words not in (line := process.stderr.readline()):
            assert line
            assert time.monotonic() < deadline

    def write(self, name, text):
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text(text, encoding="utf-8")

    def edit(self, name, old, new):
        self.write(name, Path(name).read_text(encoding="utf-8").replace(old, new))

    def files(self, folder="data/sweep"):
        return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}

    def flag(self, name):
        (self.folder_of_calls / name).touch()
        return self.folder_of_calls / name

    def calls(self):
        """The first sample of each shard measured since the last time of asking."""
        paths = list(self.folder_of_calls.glob("call-*"))
        for path in paths:
            path.unlink()
        return sorted(int(path.name.split("-")[1]) for path in paths)

    def worker_on(self, start):
        """Wait until a process has begun this shard, and give its id."""
        self.until(lambda: any(self.folder_of_calls.glob(f"call-{start}-*")))
        return int(next(self.folder_of_calls.glob(f"call-{start}-*")).name.split("-")[2])

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def interrupt(self, *arguments):
        """Run until the shard that starts at 30, as if Ctrl-C came then."""
        flag = self.flag("stop-30")
        self("run", *arguments, code=130)
        flag.unlink()
        self.calls()

    def reference(self, *options):
        """The files of an undisturbed run."""
        self("run", "sweep.py", "--out", "reference", *options)
        self.calls()
        return self.files("reference/sweep")


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    for name in ("calls", "work"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setitem(os.environ, "CALLS", str(tmp_path / "calls"))
    bench = Bench(capsys, tmp_path / "calls")
    bench.write("sweep.py", SWEEP)
    yield bench
    for process in bench.processes:
        process.kill()
        process.wait()
        process.stderr.close()
