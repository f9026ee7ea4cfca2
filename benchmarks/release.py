"""This tree beside two releases, in one run: commands beside 0.2.0, and a sweep on one job beside 0.1.0.

Git gives the releases, and all three run in this environment.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from meshes import with_attributes
from scaling import FULL_FRAME
from sphere import sphere_case

RELEASES, ROOT = {"0.1.0": "a2ea61b", "0.2.0": "05e5c27"}, Path(__file__).resolve().parents[1]
TRIANGLES = 200_000


def installed(checkout: Path, folder: Path) -> Path:
    """A folder to import from, laid out and compiled as an install would leave it."""
    shutil.copytree(checkout / "precision", folder / "precision")
    shutil.copytree(checkout / "studies", folder / "precision" / "studies", dirs_exist_ok=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder


def from_git(commit: str, folder: Path) -> Path:
    archive = folder.with_suffix(".zip")
    subprocess.run(["git", "archive", "-o", archive, commit, "precision", "studies"], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder)
    return folder


def seconds(tree: Path, *arguments: object) -> float:
    start, command = time.perf_counter(), [sys.executable, "-m", "precision", *map(str, arguments)]
    subprocess.run(command, cwd=tree, check=True, capture_output=True)
    return time.perf_counter() - start


def main(folder: Path) -> None:
    trees = {name: installed(from_git(x, folder / x), folder / name) for name, x in RELEASES.items()}
    this = installed(ROOT, folder / "this")
    (frame := folder / "frame.toml").write_text(FULL_FRAME, encoding="utf-8")

    def row(name: str, tries: int, *arguments: object, release: str = "0.2.0", target: str = "1×") -> None:
        """The first try compiles the loops."""
        times = [[seconds(tree, *arguments) for tree in (trees[release], this)] for _ in range(tries)]
        then, now = map(min, zip(*times, strict=True))
        print(f"| {name} | {release} | {then:.2f} | {now:.2f} | {then / now:.2f}× | {target} |", flush=True)

    print("| command | release | seconds then | seconds now | as fast | target |\n|---|---|--:|--:|--:|--:|")
    row("`--help`", 10, "--help")
    for viewport, tries in ("320x200", 5), ("1920x1080", 4), ("7680x4320", 2):
        row(f"`measure`, one triangle at {viewport}", tries, "measure", frame, "--viewport", viewport)
    for count in 32, 320:
        row(f"{count} attributes", 3, "measure", with_attributes(folder, count))
    for count in 100_000, 1_000_000:
        row(f"{count:,} triangles", 3, "measure", sphere_case(folder, count, "glb"))

    for tree in trees["0.1.0"], this:  # compiles the loops
        seconds(tree, "run", "random_triangles", "--set", "triangles=25000", "--out", "warm")
    sweep = "run", "random_triangles", "--set", f"triangles={TRIANGLES}", "--jobs", 1, "--out", "data"
    row(f"`random_triangles`, {TRIANGLES:,} on one job", 1, *sweep, release="0.1.0", target="3×")

    then, now = (tree / "data" / "random_triangles" for tree in (trees["0.1.0"], this))
    for table in then.glob("*.parquet"):
        pd.testing.assert_frame_equal(*map(pd.read_parquet, (table, now / table.name)), check_exact=True)
    print("\nBoth stored the same values.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PRECISION_CACHE"] = scratch
        main(Path(scratch))
