"""How `precision measure` grows with pixels and triangles, and how long it takes to start."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import psutil

import precision as pr

FULL_FRAME = """
viewport = [1920, 1080]
texture_size = { uv = 1024 }
[[triangle]]
positions = [[-1, -1, 0, 1], [9, -3, 0, 3], [-7, 21, 0, 7]]
attributes = { uv = [[0.1, 0.2], [5.3, 0.7], [0.4, 9.1]] }
"""
MESH = """
viewport = [1920, 1080]
texture_size = { uv = 1024 }
camera = { eye = [0.3, 10, 3], target = [0.2, 0, 0], fov_y_degrees = 60 }
ground = { size = [30, 17], centre = [0.2, -2], repeats = 10, subdivisions = 71 }
"""


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one `precision` command."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "precision", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def in_process(path: Path) -> tuple[float, int]:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        rows = len(pr.measure(path))
        times.append(time.perf_counter() - start)
    return min(times), rows


def summary_seconds(path: Path, viewport: str) -> float:
    start = time.perf_counter()
    pr.summary(pr.read_case(path, viewport=viewport.split("x")))
    return time.perf_counter() - start


def second_core(work: Callable[[], object]) -> float:
    times = {}
    for threads in "12":
        with patch.dict(os.environ, PRECISION_THREADS=threads):
            times[threads] = min(timeit.repeat(work, number=1, repeat=3))
    return times["1"] / times["2"]


def main(folder: Path) -> None:
    frame, mesh = folder / "frame.toml", folder / "mesh.toml"
    frame.write_text(FULL_FRAME, encoding="utf-8")
    mesh.write_text(MESH, encoding="utf-8")
    small, large = "2429x1366", "7680x4320"  # one has ten times the other's pixels
    runs = {
        "`--help`": ["--help"],
        "320 × 200, cold": ["measure", frame, "--viewport", "320x200"],
        "320 × 200, warm": ["measure", frame, "--viewport", "320x200"],
        "1920 × 1080, cold": ["measure", frame],
        "1920 × 1080, warm": ["measure", frame],
        large: ["measure", frame, "--viewport", large],
        f"{large} with `--out`": ["measure", frame, "--viewport", large, "--out", folder / "errors.parquet"],
    }
    print("| command | seconds | peak MB |\n|---|--:|--:|")
    for name, arguments in runs.items():
        seconds, megabytes = command(*arguments)
        print(f"| {name} | {seconds:.2f} | {megabytes:.0f} |")
    summary_seconds(frame, small)  # loads the compiled loops
    few, lots = summary_seconds(frame, small), summary_seconds(frame, large)
    print(f"\nWithout start-up, {small} takes {few:.2f} s, and {large} {lots / few:.1f} times as long.")

    (one, one_rows), (many, many_rows) = in_process(frame), in_process(mesh)
    print(
        f"`pr.measure` at 1920 × 1080: one triangle {one:.2f} s ({one_rows:,} rows), "
        f"{len(pr.read_case(mesh)):,} triangles {many:.2f} s ({many_rows:,} rows): "
        f"{many / one:.2f} times as long; the target is at most 5."
    )
    gains = second_core(lambda: pr.measure(frame)), second_core(lambda: summary_seconds(frame, "3840x2160"))
    print(
        f"A second core: `pr.measure` at 1920 × 1080 {gains[0]:.2f}×, `pr.summary` at 3840 × 2160 "
        f"{gains[1]:.2f}×; the target is 1.7×."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PRECISION_CACHE"] = scratch  # empty, so that the first runs are cold
        main(Path(scratch))
