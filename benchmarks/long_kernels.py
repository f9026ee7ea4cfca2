"""Kernels of 1,000 and 10,000 operations on 100,000 samples, each in a new process with an empty cache."""

import multiprocessing
import os
import resource
import tempfile
import time
from typing import Any

import numpy as np

import precision as pr


def measured(operations: int, policy: str) -> tuple[float, float]:
    """Processor seconds, and the peak in MB."""

    def series(x: Any, y: Any) -> Any:
        total = x
        for i in range(operations // 4):
            total = total * y + x / (i + 2) - 0.01
        return total

    x, y = np.random.default_rng(0).uniform(0.1, 0.9, (2, 100_000))
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(PRECISION_CACHE=empty, PRECISION_COMPILE=policy, PRECISION_THREADS="1")
        measure_kernel, start = pr.measure_kernel, time.process_time()
        assert set(measure_kernel(series, "float32", x=x, y=y).status) == {"ok"}
        return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = [(1000, "auto"), (10_000, "auto"), (10_000, "never")]
        (short, _), (long, peak), (uncompiled, _) = pool.starmap(measured, runs, chunksize=1)
    print(
        f"10,000 operations take {long:.1f} s, 1,000 take {short:.1f} s, and uncompiled {uncompiled:.1f} s\n"
    )
    print("| 10,000 operations | measured | target | |\n|---|--:|--:|---|")
    for name, figure, most in [
        ("time, over that of 1,000", long / short, 15),
        ("time, over the uncompiled time", long / uncompiled, 1),
        ("peak MB", peak, 1000),
    ]:
        print(f"| {name} | {figure:.3g} | ≤ {most} | {'met' if figure <= most else 'MISSED'} |")
