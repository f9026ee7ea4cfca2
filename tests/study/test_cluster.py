"""A real scheduler and real workers on loopback, started as the docs say."""

import json
import socket
from pathlib import Path

import psutil
import pytest

from precision.study import cluster, shards
from precision.study.run import _plan

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def start_dask(bench, *arguments):
    """Started in another folder, where there is no script."""
    return bench.start("-m", "dask", *arguments, *LOOPBACK, cwd=bench.folder_of_calls)


def test_a_cluster_gives_the_same_bytes_through_every_failure(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_LOGGING__DISTRIBUTED", "critical")
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    bench.write("helpers.py", "FACTOR = 3")
    bench.write(bench.folder_of_calls / "helpers.py", "FACTOR = 2  # an old copy on the workers' path")
    bench.edit("sweep.py", "    (x,) =", "    from helpers import FACTOR\n    (x,) =")
    bench.edit("sweep.py", "x * scale", "x * FACTOR * float(1 / scale)")
    expected, contact = bench.reference(), tmp_path / "scheduler.json"
    scheduler = start_dask(bench, "scheduler", "--port", "0", "--scheduler-file", str(contact))
    bench.until(lambda: contact.exists() and contact.read_bytes().endswith(b"}"))
    address = json.loads(contact.read_bytes())["address"]
    on_cluster = ("sweep.py", "--scheduler", address)

    # No worker yet; then one dies in mid-shard. The script is gone by the time they start.
    hold = bench.flag("hold-20")
    run = bench.start("-m", "precision", "run", *on_cluster)
    bench.hear(run, "waiting for a worker")
    script = Path("sweep.py").rename("hidden")
    for _ in range(2):
        start_dask(bench, "worker", address, "--nthreads", "1", "--no-nanny")
    psutil.Process(bench.worker_on(20)).kill()
    hold.unlink()
    assert (run.wait(), bench.files()) == (0, expected)
    script.rename("sweep.py")

    assert "(scale=0.0; batch=range(" in bench.refuses("run", *on_cluster, "--set", "scale=0")

    bench.calls()
    hold = bench.flag("hold-50")
    run = bench.start("-m", "precision", "run", *on_cluster, "--fresh")
    bench.worker_on(50)
    scheduler.kill()
    errors = run.communicate()[1]
    assert errors.endswith(
        f"the cluster at {address} was lost; finished shards are kept, and --resume goes on\n"
    )
    assert "Traceback" not in errors, errors
    assert (run.returncode, bench.files()) == (2, expected)
    hold.unlink()
    assert "reusing" in bench("run", "sweep.py", "--resume").err
    assert bench.files() == expected


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_an_unreachable_scheduler_is_one_line(bench, monkeypatch, listening):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in bench.refuses(
            "run", "sweep.py", "--scheduler", address
        )
    assert not Path("data").exists()


def test_a_worker_with_other_source_refuses(bench, monkeypatch):
    (run,) = _plan(["sweep.py"], False, {}, None)
    monkeypatch.setenv("PRECISION_THREADS", "1")
    monkeypatch.setattr(shards, "package_digest", lambda: "other")
    with pytest.raises(ValueError, match="other source"):
        shards.measure_afar(run.shards[0])
