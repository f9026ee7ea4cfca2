"""How `precision measure` on a frame grows with its draws and with its size."""

import os
import tempfile
from pathlib import Path

from scaling import FULL_FRAME, command

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "frames"
DRAW = """
[[draw]]
vertex = '{folder}/quad.vert'
fragment = '{folder}/paint.frag'
vertices = {{ a_position = [[-1, -1], [3, -1], [-1, 3]] }}
uniforms = {{ u_color = [{red}, 0.5, 0.25, 0.5] }}
viewport = {viewport}
blend = ["src_alpha", "one_minus_src_alpha"]
"""


def tiled(folder: Path, draws: int, viewport: tuple[int, int]) -> Path:
    """So many draws, which together shade the same 400 × 250 pixels."""
    across, width, height = {10: (2, 200, 50), 1000: (40, 10, 10)}[draws]
    tiles = ([n % across * width, n // across * height, width, height] for n in range(draws))
    tables = [DRAW.format(folder=EXAMPLES.as_posix(), red=n / draws, viewport=x) for n, x in enumerate(tiles)]
    path = folder / f"{draws}-{viewport[0]}.toml"
    path.write_text(f"viewport = {list(viewport)}\n{''.join(tables)}", encoding="utf-8")
    return path


def measured(path: Path) -> tuple[float, float]:
    """The processor seconds and the peak megabytes of `precision measure`."""
    before = sum(os.times()[2:4])
    _, peak = command("measure", path)
    return sum(os.times()[2:4]) - before, peak


def main(folder: Path) -> None:
    os.environ["PRECISION_CACHE"] = str(folder)
    (triangle := folder / "triangle.toml").write_text(FULL_FRAME, encoding="utf-8")
    unit, _ = min(measured(triangle) for _ in range(3))
    print(f"One unit is {unit:.1f} processor seconds.\n")
    print("| `precision measure` | units | with an empty cache | peak MB |\n|---|--:|--:|--:|")
    cases = {
        f"{draws:,} draws in {size[0]} × {size[1]}": tiled(folder, draws, size)
        for draws in (10, 1000)
        for size in ((640, 360), (1920, 1080))
    }
    for name, path in cases.items():
        os.environ["PRECISION_CACHE"] = tempfile.mkdtemp(dir=folder)
        (cold, _), (warm, peak) = measured(path), measured(path)
        print(f"| {name} | {warm / unit:.1f} | {cold / unit:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
