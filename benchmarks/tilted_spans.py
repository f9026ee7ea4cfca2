"""Time a banked floor drawn along staircases, against rows with a divide per pixel.

Both walks fetch a texel and write it for every pixel, in float32 on one core, from lists of spans made
beforehand. Each is compiled twice: stepping pixel by pixel, and finding a span's texel addresses first, in a
loop that can use SIMD. A ratio is the divide's time over the staircase's, so below 1 the divide is the
faster.
"""

import platform
import time

import numpy as np
import pandas as pd
from numba import njit
from numba.extending import register_jitable

from precision.studies.scenes.banked import BankedFloor
from precision.studies.scenes.edges import Lens
from precision.studies.scenes.walks import Walk, start_row, start_staircase, step_row, step_staircase

FRAMES = ((690, 400), (1920, 1080), (3840, 2160))
BANKS = (0, 1, 2, 5, 10, 20, 30, 45, 60, 75, 90)
EYE_HEIGHT, FAR_LIMIT, TEXELS_PER_M, TEXTURE_SIZE = 1.5, 30, 64, 256
REPEATS, PIXELS_PER_REPEAT = 15, 500_000

compiled = njit(error_model="numpy")
for loop in (start_row, step_row, start_staircase, step_staircase):
    register_jitable(error_model="numpy")(loop)


@compiled
def address(u: float, v: float) -> np.uint32:
    return np.uint32((np.int32(v) & (TEXTURE_SIZE - 1)) * TEXTURE_SIZE + (np.int32(u) & (TEXTURE_SIZE - 1)))


@compiled
def rows_stepped(frame: np.ndarray, texture: np.ndarray, given: tuple) -> None:
    planes, steps, starts, spans, _, _ = given
    duq, dvq, dq = steps
    for n in range(len(spans)):
        base, first, stop = spans[n]
        uq, vq, q = start_row(planes, starts[n, 0], starts[n, 1])
        row = frame[base + first : base + stop]
        for i in range(len(row)):
            u, v, uq, vq, q = step_row(uq, vq, q, duq, dvq, dq)
            row[i] = texture[address(u, v)]


@compiled
def rows_simd(frame: np.ndarray, texture: np.ndarray, given: tuple) -> None:
    planes, steps, starts, spans, _, scratch = given
    duq, dvq, dq = steps
    for n in range(len(spans)):
        base, first, stop = spans[n]
        uq, vq, q = start_row(planes, starts[n, 0], starts[n, 1])
        row = frame[base + first : base + stop]
        for i in range(len(row)):
            t = np.float32(np.int32(i))
            u, v, _, _, _ = step_row(uq + t * duq, vq + t * dvq, q + t * dq, duq, dvq, dq)
            scratch[i] = address(u, v)
        for i in range(len(row)):
            row[i] = texture[scratch[i]]


@compiled
def staircase_stepped(frame: np.ndarray, texture: np.ndarray, given: tuple) -> None:
    planes, steps, starts, spans, offsets, _ = given
    for n in range(len(spans)):
        base, first, stop = spans[n]
        u, v, du, dv = start_staircase(planes, starts[n, 0], starts[n, 1], steps[0], steps[1])
        for offset in offsets[first:stop]:
            frame[np.uint64(base + offset)] = texture[address(u, v)]
            u, v = step_staircase(u, v, du, dv)


@compiled
def staircase_simd(frame: np.ndarray, texture: np.ndarray, given: tuple) -> None:
    planes, steps, starts, spans, offsets, scratch = given
    for n in range(len(spans)):
        base, first, stop = spans[n]
        u, v, du, dv = start_staircase(planes, starts[n, 0], starts[n, 1], steps[0], steps[1])
        stairs = offsets[first:stop]
        for i in range(len(stairs)):
            t = np.float32(np.int32(i))
            scratch[i] = address(u + t * du, v + t * dv)
        for i in range(len(stairs)):
            frame[np.uint64(base + stairs[i])] = texture[scratch[i]]


def arguments(floor: BankedFloor, walk: Walk) -> tuple:
    """What a compiled walk takes after the frame and the texture."""
    lens, surface = floor.lens, floor.surface
    # A ray is linear in its window point; u/w = across · ray, and 1/w = normal · ray / distance.
    (cx, cy), f = lens.centre, lens.focal
    vectors = surface.across * TEXELS_PER_M, surface.ahead * TEXELS_PER_M, surface.normal / surface.distance
    planes = np.array([(x / f, y / f, z - (x * cx + y * cy) / f) for x, y, z in vectors], float)
    steps = planes[:, :2] @ walk.on_screen(1, walk.slope)
    starts = np.stack(walk.on_screen(walk.first, walk.line + walk.ideal[walk.first]), axis=1) + 0.5
    along, across = walk.on_screen(1, lens.width)
    spans = np.stack([walk.line * across, walk.first, walk.stop], axis=1)
    offsets = np.arange(len(walk.stairs)) * along + walk.stairs * across
    scratch = np.empty(len(offsets), np.uint32)
    return (
        tuple(np.float32(planes).flat),
        tuple(np.float32(steps)),
        np.float32(starts),
        spans,
        offsets,
        scratch,
    )


def check(floor: BankedFloor, frame: np.ndarray, drawn: pd.DataFrame) -> None:
    """The loop drew exactly the floor, with the pipeline's texels for the same walk to within one."""
    assert ((frame > 0) == floor.covered.ravel()).all(), "the compiled walk drew other pixels"
    found = np.divmod(frame[drawn["y"] * floor.lens.width + drawn["x"]].astype(int) - 1, TEXTURE_SIZE)
    for texel, name in zip(found, "vu", strict=True):
        gap = (texel - np.trunc(drawn[name] * TEXELS_PER_M) + 1) % TEXTURE_SIZE
        assert (gap <= 2).all(), "the compiled walk fetched other texels"


def seconds(lens: Lens, bank: float) -> list[float]:
    """The best time of each compiled walk, taking turns so that all meet the same noise."""
    floor, some = BankedFloor(lens, EYE_HEIGHT, bank, FAR_LIMIT), slice(None, None, 997)
    texture = np.arange(1, TEXTURE_SIZE * TEXTURE_SIZE + 1, dtype=np.uint32)
    frame = np.zeros(lens.width * lens.height, np.uint32)
    rows = arguments(floor, Walk.over(floor.covered, (1, 0))), floor.by_rows("float64", some, "plane")
    stairs = arguments(floor, floor.walk), floor.by_staircase("float64", some)
    loops = {rows_stepped: rows, rows_simd: rows, staircase_stepped: stairs, staircase_simd: stairs}
    for loop, (given, drawn) in loops.items():
        frame[:] = 0
        loop(frame, texture, given)
        check(floor, frame, drawn)
    best, draws = dict.fromkeys(loops, np.inf), -(-PIXELS_PER_REPEAT // len(floor.span))
    for _ in range(REPEATS):
        for loop, (given, _) in loops.items():
            start = time.perf_counter()
            for _ in range(draws):
                loop(frame, texture, given)
            best[loop] = min(best[loop], time.perf_counter() - start)
    return list(best.values())


def main() -> None:
    print(f"{platform.machine()}: time of a divide per pixel over time of the staircase")
    for width, height in FRAMES:
        print(f"\n{width} x {height}\n bank   both stepped   best of each")
        faster = []
        for bank in BANKS:
            rows, rows_wide, stairs, stairs_wide = seconds(Lens(width, height), bank)
            ratio = min(rows, rows_wide) / min(stairs, stairs_wide)
            print(f"{bank:5} {rows / stairs:14.2f} {ratio:14.2f}", flush=True)
            faster += [str(bank)] * (ratio < 1)
        print(f"banks at which the divide is the faster: {', '.join(faster) or 'none'}")


if __name__ == "__main__":
    main()
