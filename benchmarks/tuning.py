"""How the time of `tune` grows with a shader's variables, and how it stands to one `measure`. CPU seconds.

Cases with a shader may be named on the command line, and are timed too.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import precision as pr
from precision.graph.ranges import Ranges
from precision.measuring import samples_of
from precision.numbers.names import number
from precision.verdict import assess_alone

SIZES = (23, 203)  # variables
INPUTS = {"x": (0, 1), "time": (0, 100)}
STEPS = {  # the nth variable from the one before, or two more variables
    "roundings add up": "float t{n} = t{last} * 0.99 + 0.01 * sin(x * {n}.0 + time / 100.0);",
    "time drives all": "float t{n} = t{last} * 0.9 + 0.1 * sin(x * 3.0 + time * {n}.0 / 64.0);",
    "pairs overflow": "float a{n} = 300.0 + x; float t{n} = 300.0 + time; t0 = t0 * 0.5 + a{n} * t{n} / 4e5;",
}


def source(step: str, variables: int) -> str:
    steps = (variables - 4) // step.count("float")
    lines = [step.format(n=n, last=n - 1) for n in range(1, steps + 1)]
    head = "#version 300 es\nprecision highp float;\nin float x; uniform float time; out vec4 color;"
    result = "t0" if "t0 =" in step else f"t{steps}"
    return "\n".join([head, "void main() { float t0 = x;", *lines, f"color = vec4({result});", "}"])


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def measure(shader: Any) -> None:
    float32 = number("float32")
    ranges = Ranges.of(shader, float32, INPUTS)
    assess_alone(shader, float32, ranges.named(samples_of(shader, float32, ranges)), {})


def row(name: str, tuning: Any, seconds: float, measuring: float, growth: str = "") -> None:
    assert tuning.passes
    counts = f"{len(tuning.mediump) + len(tuning.highp)} | {len(tuning.highp)}"
    print(f"| {name} | {counts} | {seconds:.2f} | {seconds / measuring:.1f} | {growth} |", flush=True)


def main(folder: Path) -> None:
    print("| shader | variables | kept highp | seconds | times one measure | growth, for each variable |")
    print("|---|--:|--:|--:|--:|--:|")
    path = folder / "chain.frag"
    path.write_text(source(STEPS["time drives all"], 6))
    pr.tune(path, **INPUTS)  # so that no row pays for the imports
    for name, step in STEPS.items():
        each = []
        for size in SIZES:
            path.write_text(source(step, size))
            seconds, tuning = timed(pr.tune, path, **INPUTS)
            each.append(seconds / size)
            measuring = timed(measure, tuning.shader)[0]
            row(name, tuning, seconds, measuring, f"{each[-1] / each[0]:.2f}")
    for case in sys.argv[1:]:
        measuring = timed(pr.summary, case)[0]
        seconds, tuning = timed(pr.tune, case)
        row(Path(case).name, tuning, seconds, measuring)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
