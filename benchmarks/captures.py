"""Captures of real engines: how like the browser's picture ours is, the verdict, and the time that it takes.

    npm install --prefix benchmarks/apps
    python benchmarks/captures.py               # captures the pages there, at 640 × 360
    python benchmarks/captures.py FOLDER…       # or takes these captures

The unit is `precision measure` on one triangle at 1920 × 1080, in the same run. `advise` and `tune` are
given as multiples of the capture's own `measure`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PIL import Image
from scaling import FULL_FRAME

import precision as pr
from precision.devices.capturing.capture import capture
from precision.measuring import Config, Renderer

APPS = Path(__file__).parent / "apps"
VERDICTS = {0: "clean", 1: "shows", 2: "none"}


class Run(NamedTuple):
    code: int
    seconds: float
    peak_mb: float


def run(cache: Path, processor_time: bool, *arguments: object) -> Run:
    command = [sys.executable, "-m", "precision", *map(str, arguments)]
    start, peak, used = time.perf_counter(), 0, 0.0
    process = psutil.Popen(
        command, stdout=subprocess.DEVNULL, env=os.environ | {"PRECISION_CACHE": str(cache)}
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, used = max(peak, process.memory_info().rss), sum(process.cpu_times()[:4])
        time.sleep(0.02)
    return Run(process.returncode, used if processor_time else time.perf_counter() - start, peak / 1e6)


def like_the_browser(case: Path) -> float:
    """The share of the pixels that are within two 8-bit steps of the browser's."""
    frame = replace(pr.read_case(case), mediump="float32")
    ours = np.rint(255 * Renderer(frame, Config.of("swiftshader")).drawn.picture)
    return (abs(ours - np.asarray(Image.open(frame.browser))) <= 2).all(axis=-1).mean()


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a machine that is busy")
    parser.add_argument("--also", nargs="*", default=["advise", "tune"], help="the other commands to time")
    options = parser.parse_args()
    cases = [folder / "frame.toml" for folder in options.folders]
    if not cases and not (APPS / "node_modules").exists():
        return print(f"No captures are measured: run npm install --prefix {APPS}")
    cases = cases or [
        capture(str(page), scratch / page.stem, (640, 360)).case for page in sorted(APPS.glob("*.html"))
    ]

    (triangle := scratch / "triangle.toml").write_text(FULL_FRAME, encoding="utf-8")
    unit = min(run(scratch / "cache", options.cpu, "measure", triangle).seconds for _ in range(3))
    print(f"The unit is {unit:.2f} s. The targets are 97%, 20 units, 40 with an empty cache, and 10×.\n")
    columns = ["capture", "within two steps", "verdict", "units", "empty cache", "peak MB", *options.also]
    print(f"| {' | '.join(columns)} |\n|---{'|--:' * len(columns[1:])}|")
    for number, case in enumerate(cases):
        cache = scratch / f"cache{number}"
        cold, warm = (run(cache, options.cpu, "measure", case, "--fail-above", 0.1) for _ in range(2))
        others = [run(cache, options.cpu, command, case) for command in options.also]
        row = [case.parent.name, f"{like_the_browser(case):.2%}", VERDICTS[warm.code]]
        row += [f"{warm.seconds / unit:.1f}", f"{cold.seconds / unit:.1f}", f"{cold.peak_mb:.0f}"]
        row += ["refused" if each.code == 2 else f"{each.seconds / warm.seconds:.1f}×" for each in others]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
