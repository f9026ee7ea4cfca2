"""How a large sweep scales: triangles per second, the gain from two jobs, and the driver's peak memory.

    python benchmarks/sweep.py 1000000

Runs `random_triangles` three times in a temporary folder: a quarter of the size with two jobs, which also
fills the cache of compiled loops, then the full size with one job and with two. Times include starting up and
writing the tables. With one job the driver is also the worker. Memory is resident size, read every 20 ms.
"""

import argparse
import filecmp
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

STUDY = "random_triangles"


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    tables: Path


def sweep(triangles: int, jobs: int, folder: Path) -> Run:
    out = folder / f"{triangles}-{jobs}"
    options = ["--set", f"triangles={triangles}", "--jobs", str(jobs), "--out", str(out)]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "precision", "run", STUDY, *options], stdout=subprocess.DEVNULL
    ) as driver:
        while driver.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, driver.memory_info().rss)
            time.sleep(0.02)
    if driver.returncode:
        sys.exit(driver.returncode)
    run = Run(time.perf_counter() - start, peak / 1e6, out / STUDY)
    rate = triangles / run.seconds
    print(f"| {triangles:,} | {jobs} | {run.seconds:.1f} | {rate:,.0f} | {run.peak_mb:.0f} |", flush=True)
    return run


def differing(a: Path, b: Path) -> list[str]:
    names = sorted({path.name for path in (*a.iterdir(), *b.iterdir())})
    _, unequal, absent = filecmp.cmpfiles(a, b, names, shallow=False)
    return unequal + absent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("triangles", type=int, nargs="?", default=200_000)
    triangles = parser.parse_args().triangles
    print("| triangles | jobs | seconds | triangles per second | driver's peak (MB) |\n|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        small, one, two = (
            sweep(*size, Path(name)) for size in [(triangles // 4, 2), (triangles, 1), (triangles, 2)]
        )
        stored, unequal = (
            sum(path.stat().st_size for path in two.tables.iterdir()),
            differing(one.tables, two.tables),
        )
    print(f"\nGain from 2 jobs: {one.seconds / two.seconds:.2f}×")
    print(f"Driver's peak at 4 times the size: {two.peak_mb / small.peak_mb:.2f}×")
    if unequal:
        sys.exit(f"These files differ between 1 and 2 jobs: {', '.join(unequal)}")
    print(f"Both runs stored the same {stored / 1e6:.1f} MB, byte for byte")


if __name__ == "__main__":
    main()
