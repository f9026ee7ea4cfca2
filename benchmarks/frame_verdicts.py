"""Is a frame's verdict right? It is set beside NVIDIA's FLIP, between the drawn and the true picture.

    python benchmarks/frame_verdicts.py [CASE.toml|FOLDER…]     # by default, examples/frames/

FLIP is a model of what a viewer sees when two pictures are flipped, from 0 to 1 at each pixel. It has no
threshold of its own, so it is taken to see a fault if a thousandth of the pixels reach 0.1. It gets the plain
pictures, with noise by design as it is, and a NaN as black.
"""

import sys
from pathlib import Path

import flip_evaluator
import numpy as np

import precision as pr
from precision.verdict import Effort, FrameInquiry

EXAMPLES = Path(__file__).parents[1] / "examples" / "frames"
SEEN, PERCENTILE = 0.1, 99.9


def flip(inquiry: FrameInquiry) -> float:
    true, drawn = (
        np.nan_to_num(x).astype(np.float32) for x in (inquiry.renderer.true.picture, inquiry.drawn)
    )
    errors, *_ = flip_evaluator.evaluate(true, drawn, "LDR", applyMagma=False)
    return float(np.percentile(errors, PERCENTILE))


def main(paths: list[Path]) -> None:
    print(f"| frame | verdict | FLIP, percentile {PERCENTILE} | |\n|---|---|--:|---|")
    agreed = 0
    for path in paths:
        inquiry = FrameInquiry.under(pr.read_case(path / "frame.toml" if path.is_dir() else path), {})
        summary, score = inquiry.summary(Effort.VERDICT), flip(inquiry)
        agreed += (agrees := bool(summary.shows) == (score >= SEEN))
        verdict = ", ".join(summary.shows) or summary.verdict
        print(f"| {path.stem} | {verdict} | {score:.3f} | {'' if agrees else 'disagrees'} |", flush=True)
    print(f"\nThey agree on {agreed} of {len(paths)}.")


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or sorted(EXAMPLES.glob("*.toml")))
