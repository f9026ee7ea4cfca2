"""Is the verdict right? Ordinary scenes must be clean, and every known symptom must show.

    python benchmarks/verdicts.py [SCENES [FIRST_SEED]]

It prints each alarm and each miss, then both counts. The tests run a few of the same scenes.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import precision as pr
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement
from precision.pipeline.profiles import PROFILES
from precision.report.terminal.verdict import verdict_line
from precision.scene.arrays import joined
from precision.verdict.judge import assess
from precision.verdict.summary import Summary

EXAMPLES = Path(__file__).parents[1] / "examples"
HIGHP = [None, *(name for name in PROFILES if "mediump" not in name)]
VIEWPORTS = (320, 240), (480, 270), (400, 400), (512, 256), (640, 360)

Random = np.random.Generator
Viewports = Sequence[tuple[int, int]]
Mesh = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # positions, normals, uv and faces


def grid(columns: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The uv and faces of a unit square."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1, 1)
    faces = first + np.array([[0, 1, columns + 2], [0, columns + 2, columns + 1]])
    return np.stack([u.ravel(), v.ravel()], axis=1), faces.reshape(-1, 3)


def lathe(outline: np.ndarray, sides: int) -> Mesh:
    """Points (radius, height), turned about the y axis."""
    uv, faces = grid(sides, len(outline) - 1)
    angle = 2 * np.pi * (np.arange(sides + 1) % sides) / sides
    along = np.gradient(outline, axis=0)
    outward = along[:, ::-1] * [1, -1] / np.hypot(*along.T)[:, None]

    def turned(points: np.ndarray) -> np.ndarray:
        radius, height = points.T[:, :, None]
        return np.dstack([radius * np.cos(angle), height + 0 * angle, -radius * np.sin(angle)]).reshape(-1, 3)

    return turned(outline), turned(outward), uv, faces


def sphere(random: Random) -> Mesh:
    angle = np.linspace(0, np.pi, random.integers(6, 20))
    return lathe(np.stack([np.sin(angle).round(12), -np.cos(angle)], axis=1), random.integers(8, 40))


def torus(random: Random) -> Mesh:
    rings = random.integers(6, 16)
    angle, tube = 2 * np.pi * (np.arange(rings + 1) % rings) / rings, random.uniform(0.1, 0.35)
    return lathe(
        np.stack([0.7 + tube * np.cos(angle), tube * np.sin(angle)], axis=1), random.integers(12, 40)
    )


def cylinder(random: Random) -> Mesh:
    radius = random.uniform(0.05, 0.7)
    return lathe(np.array([[0, -1], [radius, -1], [radius, 1], [0, 1]]), random.integers(8, 96))


def cube(random: Random) -> Mesh:
    uv, faces = grid(1, 1)
    sides = [
        np.roll(np.eye(3), axis, axis=1) * [[sign], [1], [sign]] for axis in range(3) for sign in (1, -1)
    ]
    positions = np.concatenate([np.c_[2 * uv - 1, np.ones(4)] @ side for side in sides])
    normals = np.repeat([side[2] for side in sides], 4, axis=0)
    return positions, normals, np.tile(uv, (6, 1)), np.concatenate([faces + 4 * n for n in range(6)])


def placed(random: Random, mesh: Mesh, size: Any, centre: Any, turn: bool, **frame: Any) -> pr.Case:
    """A mesh as an engine holds it: in float32, with uv, normals and a colour that may barely vary."""
    positions, normals, uv, faces = mesh
    rotation = np.linalg.qr(random.normal(size=(3, 3)))[0] if turn else np.eye(3)
    shades = random.choice([0, 0.002, 0.3]) * random.random((len(uv), 3))
    attributes = {
        "uv": np.float32(uv * random.choice([1, 1, 2, 4])),
        "normal": np.float32(normals @ rotation),
        "color": np.float32(0.7 * random.random(3) + shades),
    }
    return pr.case_from_arrays(
        np.float32(positions * size @ rotation + centre), attributes, faces=faces, **frame
    )


def frame_of(random: Random, viewports: Viewports) -> dict[str, Any]:
    return {
        "viewport": viewports[random.integers(len(viewports))],
        "api": random.choice(["gl", "d3d", "vulkan"]),
        "texture_size": {"uv": int(random.choice([256, 1024, 2048]))} if random.random() < 0.6 else None,
    }


def models(random: Random, viewports: Viewports) -> pr.Case:
    """One to three closed meshes, which may overlap or cut through each other, a few metres away."""
    eye = random.normal(size=3)
    eye *= random.uniform(3, 12) / np.linalg.norm(eye)
    frame = frame_of(random, viewports) | {
        "camera": {"eye": eye.round(3), "target": [0, 0, 0], "near": 0.1, "far": 100}
    }
    shapes = random.choice([sphere, torus, cylinder, cube], random.integers(1, 4))
    centres = random.uniform(-1, 1, (len(shapes), 3))
    parts = [
        placed(random, shape(random), 1, at, True, **frame) for shape, at in zip(shapes, centres, strict=True)
    ]
    return joined(parts).with_depth() if random.random() < 0.3 else joined(parts)


def room(random: Random, viewports: Viewports) -> pr.Case:
    """A room from inside, so that its walls are clipped, with a crate on the floor and another thing."""
    half = random.uniform([2, 1.2, 2], [10, 2.5, 10]).round(1)
    eye = (random.uniform(-0.8, 0.8, 3) * half).round(2)
    target = [0, eye[1] if random.random() < 0.5 else -1, 0]
    frame = frame_of(random, viewports) | {"camera": {"eye": eye, "target": target, "near": 0.1, "far": 200}}
    shape = random.choice([sphere, torus, cylinder])
    walls = placed(random, cube(random), half, 0, False, **frame)
    crate = placed(random, cube(random), 0.4, [0, 0.4 - half[1], 0], False, **frame)
    return joined([crate, walls, placed(random, shape(random), 0.5, random.uniform(-1, 1, 3), True, **frame)])


def sprites(random: Random, viewports: Viewports) -> pr.Case:
    """Sprites of an atlas over a full-screen triangle: a texel to a pixel, enlarged, or scaled and turned."""
    frame = frame_of(random, viewports) | {"texture_size": {"uv": 512}}
    size, w = np.array(frame["viewport"]), random.choice([1, 1.7])
    corners = np.array([[0, 0], [2, 0], [0, 2]])
    backdrop = {"uv": corners * size / 512, "color": [[0.9, 0.9, 0.9], [0.9, 0.9, 0.902], [0.5, 0.9, 0.9]]}
    parts = [
        pr.case_from_arrays(np.float32(np.c_[2 * corners - 1, [0.5] * 3, [1] * 3] * w), backdrop, **frame)
    ]
    square, faces = grid(1, 1)
    for _ in range(random.integers(3, 20)):
        texels = square * random.choice([8, 16, 24, 32, 64, 100], 2)
        pixels = texels * random.choice([1, 1, 2, 3]) + random.integers(-20, size)
        if random.random() < 0.4:
            angle, scale = random.uniform(0, 2 * np.pi) * random.integers(2), random.uniform(0.3, 3)
            turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            pixels = scale * texels @ turn + random.uniform(0, size)
        attributes = {
            "uv": (texels + random.integers(0, 400, 2)) / 512,
            "color": np.tile(random.random(3), (4, 1)),
        }
        positions = np.float32(np.c_[2 * pixels / size - 1, [0.5] * 4, [1] * 4])
        parts.append(
            pr.case_from_arrays(positions, attributes, faces=faces, blend=random.random() < 0.5, **frame)
        )
    return joined(parts)


FAMILIES: tuple[Callable[[Random, Viewports], pr.Case], ...] = models, sprites, models, room


def ordinary(seed: int, viewports: Viewports = VIEWPORTS) -> pr.Case:
    return FAMILIES[seed % len(FAMILIES)](np.random.default_rng(seed), viewports)


# A file under examples/, the options that it is drawn with, and a reason for which it must show.
SYMPTOMS: list[tuple[str, dict[str, Any], str]] = [
    ("symptoms/floor_shakes", {}, "slide"),
    ("symptoms/huge_floor_shakes", {}, "slide"),
    ("symptoms/grid_trembles", {}, "slide"),
    ("symptoms/noperspective_clipped", {"noperspective_mix": "clip"}, "slide"),
    ("symptoms/sky_breaks_up", {}, "integer"),
    ("symptoms/sprite_edge", {}, "texels"),
    ("symptoms/sprites_flicker", {}, "integer"),
    ("symptoms/texture_bends", {"method": "affine"}, "slide"),
    ("symptoms/texture_bends", {"method": "spans16"}, "slide"),
    ("symptoms/tiles_coarsen", {"varying": "float16"}, "slide"),
    ("verdicts/sprite_on_background", {}, "texels"),
    ("verdicts/lost_floor", {"planes": ("near",)}, "lost"),
    ("verdicts/phone_floor", {"profile": "gles-mediump"}, "slide"),
    ("verdicts/t_junction", {"subpixel_bits": 4}, "holes"),
    ("verdicts/decal", {}, "depth"),
]


def verdicts(case: pr.Case) -> Iterator[tuple[str, Summary]]:
    """The case under the default pipeline and every highp profile."""
    truth = pr.Truth(case)
    for profile in HIGHP:
        yield profile or "default", assess(Measurement(case, Config.of(profile), truth))


def main(scenes: int = 100, first_seed: int = 0) -> None:
    alarms = misses = 0
    for seed in range(first_seed, first_seed + scenes):
        for profile, summary in verdicts(ordinary(seed)):
            if summary.verdict != "clean":
                alarms += 1
                print(f"seed {seed} under {profile}: {verdict_line(summary)}", flush=True)
        print(f"seed {seed} done", end="\r", file=sys.stderr, flush=True)
    print(f"{alarms} alarms in {scenes * len(HIGHP)} verdicts: {scenes} scenes, {len(HIGHP)} pipelines")
    for name, options, reason in SYMPTOMS:
        if reason not in pr.summary(EXAMPLES / f"{name}.toml", **options).shows:
            misses += 1
            print(f"{name} with {options}: no {reason}")
    print(f"{misses} misses in {len(SYMPTOMS)} known symptoms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
