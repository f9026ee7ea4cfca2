"""Set the search of `precision worst` against uniform random sampling, at equal trials.

Both get the same number of trials, pixels a trial and finalists. A ratio is the search's worst slide over
random sampling's under the same seed, both measured on every pixel, so above 1 the search wins.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import precision as pr

EXAMPLES = Path(__file__).parents[1] / "examples"
SCENES = (
    ("floor.toml", {"move": [5, 1, 5], "turn": 10}),
    ("mesh.toml", {"move": 1}),
    ("symptoms/huge_floor_shakes.toml", {"shift": 0.5}),
    ("symptoms/floor_shakes.toml", {"vertex": [1000, 0, 0, 0]}),
    ("symptoms/grid_trembles.toml", {"shift": 0.5}),
    ("triangle.toml", {"vertex": 0.5}),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=8)
    arguments = parser.parse_args()
    rows = []
    for name, ranges in SCENES:
        case = pr.read_case(EXAMPLES / name)
        # Only the slide matters here, and counting wrong texels takes time.
        case = replace(case, components=tuple(replace(c, texture_size=None) for c in case.components))
        search, random = (
            np.array(
                [
                    pr.worst(
                        case, trials=arguments.trials, seed=seed, frames=1, strategy=s, **ranges
                    ).slide_px
                    for seed in range(arguments.seeds)
                ]
            )
            for s in ("search", "random")
        )
        ratio = search / random
        rows.append(
            {
                "case": name,
                "ranges": " ".join(f"{key}={value}" for key, value in ranges.items()),
                "search_px": np.median(search),
                "random_px": np.median(random),
                "ratio": np.median(ratio),
                "least": ratio.min(),
                "most": ratio.max(),
                "wins": (ratio > 1).sum(),
                "losses": (ratio < 1).sum(),
            }
        )
    print(f"{arguments.trials} trials; medians over {arguments.seeds} seeds")
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
