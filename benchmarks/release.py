"""This tree beside release 0.1.0, in one run: start-up, one frame, and the rate of a sweep on one job.

    python benchmarks/release.py [CHECKOUT]

Without a checkout of the release, git makes one. Both run in this environment.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from scaling import FULL_FRAME

RELEASE, ROOT = "a2ea61b", Path(__file__).resolve().parents[1]
TRIANGLES = 200_000


def installed(checkout: Path, folder: Path) -> Path:
    """A folder to import from, laid out and compiled as an install would leave it."""
    shutil.copytree(checkout / "precision", folder / "precision")
    shutil.copytree(checkout / "studies", folder / "precision" / "studies", dirs_exist_ok=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder


def from_git(folder: Path) -> Path:
    archive = folder.with_suffix(".zip")
    subprocess.run(["git", "archive", "-o", archive, RELEASE, "precision", "studies"], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder)
    return folder


def seconds(tree: Path, *arguments: object) -> float:
    start, command = time.perf_counter(), [sys.executable, "-m", "precision", *map(str, arguments)]
    subprocess.run(command, cwd=tree, check=True, capture_output=True)
    return time.perf_counter() - start


def main(folder: Path) -> None:
    release = Path(sys.argv[1]) if sys.argv[1:] else from_git(folder / "checkout")
    trees = installed(release, folder / "then"), installed(ROOT, folder / "now")
    (frame := folder / "frame.toml").write_text(FULL_FRAME, encoding="utf-8")

    def row(name: str, target: str, tries: int, *arguments: object) -> None:
        times = [[seconds(tree, *arguments) for tree in trees] for _ in range(tries)]
        then, now = map(min, zip(*times, strict=True))
        print(f"| {name} | {then:.3f} | {now:.3f} | {then / now:.2f}× | {target} |", flush=True)

    print(f"| command | seconds in {RELEASE} | seconds now | as fast | target |\n|---|--:|--:|--:|--:|")
    row("`--help`", "1×", 10, "--help")
    row("`measure`, one triangle at 1920 × 1080", "1×", 3, "measure", frame)
    for tree in trees:  # compiles the loops
        seconds(tree, "run", "random_triangles", "--set", "triangles=25000", "--out", "warm")
    sweep = "run", "random_triangles", "--set", f"triangles={TRIANGLES}", "--jobs", 1, "--out", "data"
    row(f"`random_triangles`, {TRIANGLES:,} on one job", "3×", 1, *sweep)

    then, now = (tree / "data" / "random_triangles" for tree in trees)
    for table in then.glob("*.parquet"):
        pd.testing.assert_frame_equal(*map(pd.read_parquet, (table, now / table.name)), check_exact=True)
    print("\nBoth stored the same values.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PRECISION_CACHE"] = scratch
        main(Path(scratch))
