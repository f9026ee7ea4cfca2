"""What do multisampling and the mip level cost, and do they raise false alarms?

    python benchmarks/samples.py [SCENES [FIRST_SEED]]

Each cost is a ratio of CPU times within this run. Four samples should take at most 3 times as long as one.
Then the ordinary scenes of verdicts.py are drawn multisampled, and each alarm is printed.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from verdicts import EXAMPLES, ordinary

import precision as pr
from precision.report.terminal.verdict import verdict_line
from precision.scene.read import read_case
from precision.scene.uses import with_qualifiers
from precision.verdict import Effort, assess

LIMIT = 3
PROFILES = None, "d3d11", "vulkan", "llvmpipe"


def seconds(work: Callable[[], object]) -> float:
    """The least CPU time of three runs. The first may compile."""

    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def summed_up(case: pr.Case, levels: bool = True, **options: object) -> None:
    drawing = pr.Drawing(case, **options)
    assess(
        drawing, effort=Effort.SCREEN, for_table=lambda tile: tile if levels else tile._replace(levels=None)
    )


def costs() -> None:
    floor, size = read_case(EXAMPLES / "floor.toml"), [(640, 360)]
    scenes = {"floor": (floor, None), "floor, d3d11": (floor, "d3d11")}
    scenes |= {"models": (ordinary(0, size), None), "room": (ordinary(3, size), None)}
    print(f"{'':<14}{'1 sample':>10}{'4 samples':>11}{'4, centroid':>13}{'mip level':>11}")
    for name, (case, profile) in scenes.items():
        four = replace(case, samples=4)
        one, *others, without = (
            seconds(partial(summed_up, each, levels, profile=profile))
            for each, levels in (
                (case, True),
                (four, True),
                (with_qualifiers(four, {"uv": "centroid"}), True),
                (case, False),
            )
        )
        centre, centroid = (each / one for each in others)
        over = "  OVER THE LIMIT" if max(centre, centroid) > LIMIT else ""
        print(f"{name:<14}{one:>8.2f} s{centre:>10.2f}x{centroid:>12.2f}x{one / without:>10.2f}x{over}")


def alarms(scenes: int, first_seed: int) -> None:
    found = 0
    for seed in range(first_seed, first_seed + scenes):
        samples, profile = (4, 2, 4, 8, 16)[seed % 5], PROFILES[seed // 4 % len(PROFILES)]
        summary = pr.summary(
            replace(ordinary(seed, [(320, 240), (480, 270)]), samples=samples), profile=profile
        )
        if summary.verdict != "clean":
            found += 1
            print(
                f"seed {seed}, {samples} samples, {profile or 'default'}: {verdict_line(summary)}", flush=True
            )
    print(f"{found} alarms in {scenes} multisampled scenes")


def main(scenes: int = 100, first_seed: int = 0) -> None:
    costs()
    alarms(scenes, first_seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
