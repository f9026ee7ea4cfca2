"""`precision measure` on a large mesh and on many attributes, beside one full-frame triangle."""

import os
import tempfile
from pathlib import Path

from scaling import FULL_FRAME, command
from sphere import WRITERS, sphere_case

MANY = """
viewport = [480, 270]
[[triangle]]
positions = [[-1, -1, 0, 1], [9, -3, 0, 3], [-7, 21, 0, 7]]
[triangle.attributes]
"""


def with_attributes(folder: Path, count: int) -> Path:
    path = folder / f"attributes{count}.toml"
    lines = (f"a{i} = [{i}.1, 5.3, -{i}.7]\n" for i in range(count))
    path.write_text(MANY + "".join(lines), encoding="utf-8")
    return path


def row(name: str, found: tuple[float, float], against: float, target: str) -> None:
    print(f"| {name} | {found[0]:.1f} | {found[0] / against:.2f} | {found[1]:.0f} | {target} |", flush=True)


def main(folder: Path) -> None:
    frame, smaller = folder / "frame.toml", sphere_case(folder, 100_000, "glb")
    frame.write_text(FULL_FRAME, encoding="utf-8")
    print("| `precision measure` | seconds | ratio | peak MB | target |\n|---|--:|--:|--:|---|")
    one = min(command("measure", frame) for _ in range(3))
    row("one triangle, 1920 × 1080", one, one[0], "")

    command("measure", sphere_case(folder, 1_000_000, "glb"))  # compiles the loops
    for kind in WRITERS:
        found = command("measure", sphere_case(folder, 1_000_000, kind))
        row(f"1,000,000 triangles from .{kind}", found, one[0], "6 times the first row; 1,500 MB")

    plain = command("measure", smaller)
    row("100,000 triangles", plain, plain[0], "")
    page = command("measure", smaller, "--html", folder / "page.html")
    row("with `--html`", page, plain[0], f"twice the row above and 3 s: {2 + 3 / plain[0]:.2f}; 1,000 MB")

    few = command("measure", with_attributes(folder, 32))
    row("32 attributes, 480 × 270", few, few[0], "")
    row("320 attributes", command("measure", with_attributes(folder, 320)), few[0], "10 times the row above")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PRECISION_CACHE"] = scratch
        main(Path(scratch))
