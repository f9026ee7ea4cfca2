"""Proven bounds beside those of FPTaylor and Gappa, and beside the worst error found.

Gappa runs here if it is installed. With the folder of FPBench's .fpcore files and a peers.csv (columns file,
name, number, fptaylor, gappa), those formulas are bounded too. Times are processor seconds on one core.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel

CASES = "triangle", "floor", "horizon", "symptoms/floor_shakes", "symptoms/huge_floor_shakes"
GAPPA_SECONDS = 20
GAPPA_TYPES = {"float32": "ieee_32", "float64": "ieee_64"}
GAPPA_FORMS = {
    **{"add": "{} + {}", "subtract": "{} - {}", "multiply": "{} * {}", "divide": "{} / {}"},
    **{"negate": "-{}", "absolute": "|{}|", "sqrt": "sqrt({})"},
}


def lerp(a: Any, b: Any, t: Any) -> Any:
    return a + t * (b - a)


def perspective(a: Any, b: Any, t: Any, u: Any, v: Any) -> Any:
    p, q = (1 - t) / u, t / v
    return (p * a + q * b) / (p + q)


def perspective3(a: Any, b: Any, c: Any, u: Any, v: Any, w: Any, s: Any, t: Any) -> Any:
    p, q, r = (1 - s - t) / u, s / v, t / w
    return (p * a + q * b + r * c) / (p + q + r)


def clip(a: Any, b: Any, d: Any, e: Any) -> Any:
    return a + d / (d - e) * (b - a)


def linear_depth(z: Any) -> Any:
    return 50 / (500 - z * "499.9")


def normalize(x: Any, y: Any, z: Any) -> Any:
    return x / pr.sqrt(x * x + y * y + z * z)


def ggx(n: Any, a: Any) -> Any:
    d = n * n * (a * a - 1) + 1
    return a * a / ("3.14159" * (d * d))


GRAPHICS: dict[Callable[..., Any], dict[str, tuple[Any, Any]]] = {
    lerp: {"a": (0, 64), "b": (0, 64), "t": (0, 1)},
    perspective: {"a": (0, 64), "b": (0, 64), "t": (0, 1), "u": (1, 100), "v": (1, 100)},
    perspective3: dict.fromkeys("abc", (0, 1))
    | dict.fromkeys("uvw", (1, 16))
    | dict.fromkeys("st", (0, 0.5)),
    clip: {"a": (-500, 500), "b": (-500, 500), "d": ("0.01", 1000), "e": (-1000, "-0.01")},
    linear_depth: {"z": (0, "0.9999")},
    normalize: {"x": (-1, 1), "y": (-1, 1), "z": (0.25, 1)},
    ggx: {"n": (0, 1), "a": ("0.05", 1)},
}


def gappa_script(function: Callable[..., Any], number: str, inputs: dict[str, Any]) -> str | None:
    """The formula twice, rounded and real, with no hints. None if Gappa lacks one of its operations."""
    ranges = Ranges.of(function, pr.number(number), inputs)
    graph = trace_kernel(function, pr.number(number), ranges.shapes)
    lines, real, rounded = [f"@rnd = float<{GAPPA_TYPES[number]}, ne>;"], {}, {}
    for i, node in enumerate(graph.nodes):
        real[node], rounded[node] = f"r{i}", f"c{i}"
        if node.operation in GAPPA_FORMS:
            form = GAPPA_FORMS[node.operation]
            lines.append(f"r{i} = {form.format(*map(real.get, node.operands))};")
            lines.append(f"c{i} = rnd({form.format(*map(rounded.get, node.operands))});")
        elif node.operands:
            return None
        else:
            if node.operation == "constant":
                top, bottom = node.constant.item().as_integer_ratio()
                lines.append(f"r{i} = {top}{f' / {bottom}' * (bottom > 1)};")
            lines.append(f"c{i} = rnd(r{i});")
    known = [
        (real[node], *ends) for node, ends in zip(graph.inputs, ranges.ends, strict=True) if node in real
    ]
    box = " /\\ ".join(f"{name} in [{float(low)!r}, {float(high)!r}]" for name, low, high in known)
    (output,) = graph.outputs
    return "\n".join([*lines, f"{{ {box} -> |{rounded[output]} - {real[output]}| in ? }}\n"])


def gappa(script: str | None) -> tuple[float, float]:
    """Its bound, and its time."""
    if script is None or not shutil.which("gappa"):
        return math.nan, math.nan
    start = sum(os.times()[2:4])
    try:
        said = subprocess.run(
            ["gappa"], input=script, capture_output=True, text=True, timeout=GAPPA_SECONDS
        ).stderr
    except subprocess.TimeoutExpired:
        said = ""
    match = re.search(r"Results:.*\| in \[.*, (\d+)(?:b(-?\d+))?(?: \{.*\})?\]", said, re.DOTALL)
    return math.ldexp(int(match[1]), int(match[2] or 0)) if match else math.nan, sum(os.times()[2:4]) - start


def row(function: Callable[..., Any], number: str, inputs: dict[str, Any]) -> dict[str, Any]:
    start = time.process_time()
    proof = pr.bound(
        function, number, time_limit=120, **inputs
    )  # so that a busy machine gives the same bounds
    ours = {"bound": proof.error, "found": proof.found, "seconds": time.process_time() - start}
    theirs = dict(zip(("gappa", "gappa_s"), gappa(gappa_script(function, number, inputs)), strict=True))
    return {"name": function.__name__, **ours, "stopped": proof.stopped, **theirs}


def verdict(target: str, figure: str, met: bool) -> None:
    print(f"{'met   ' if met else 'MISSED'}  {target}: {figure}")


def graphics() -> pd.DataFrame:
    table = pd.DataFrame([row(function, "float32", inputs) for function, inputs in GRAPHICS.items()])
    table["bound/found"] = table.bound / table.found
    print(table.to_string(index=False, float_format="{:.3g}".format))
    worst = table["bound/found"].max()
    verdict("graphics formulas within 2.5 times the worst error found", f"at most {worst:.2f}", worst <= 2.5)
    return table


def fpbench(folder: Path) -> pd.DataFrame:
    peers = pd.read_csv(folder / "peers.csv")
    table = pd.DataFrame(
        [row(pr.read_fpcore(folder / x.file, x.name), x.number, {}) for x in peers.itertuples()]
    )
    table["best peer"] = pd.concat([peers.fptaylor, peers.gappa, table.gappa], axis=1).min(axis=1)
    table["bound/peer"] = ratio = table.bound / table["best peer"]
    print(table.to_string(index=False, float_format="{:.3g}".format))
    ratio, mean = ratio.dropna(), float(np.exp(np.log(ratio.dropna()).mean()))
    verdict(
        f"{len(ratio)} within 1.05 times the better peer", f"at most {ratio.max():.3f}", ratio.max() <= 1.05
    )
    verdict("geometric mean below 1", f"{mean:.3f}", mean < 1)
    rest = table[table["best peer"].isna()]
    finite, none = np.isfinite(rest.bound).sum(), np.isinf(rest.found).sum()
    figure = f"{finite} of {len(rest)}, and for {none} a witness that there is none"
    verdict("a finite bound for the rest", figure, finite + none == len(rest))
    return table


def cases() -> None:
    rows = []
    for name in CASES:
        start = time.process_time()
        proof = pr.bound(Path(__file__).parents[1] / "examples" / f"{name}.toml", time_limit=300)
        found, seconds = proof.table.found_slide_px.max(), time.process_time() - start
        rows.append((name, proof.slide_px, found, proof.slide_px / found, len(proof.decisions), seconds))
    table = pd.DataFrame(rows, columns=["case", "slide_px", "found", "bound/found", "decisions", "seconds"])
    print(table.to_string(index=False, float_format="{:.3g}".format))
    worst = table["bound/found"].max()
    verdict("cases within 16 times the worst slide of other roundings", f"at most {worst:.1f}", worst <= 16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="FPBench's .fpcore files, and peers.csv")
    folder = parser.parse_args().folder
    os.environ["PRECISION_THREADS"] = "1"
    pr.bound(lerp, "float32", **GRAPHICS[lerp])  # loads the compiled interval arithmetic
    tables = [graphics(), fpbench(folder)] if folder else [graphics()]
    if not folder:
        print("FPBench skipped: give its folder, as in `make bench FPBENCH=folder`")
    seconds = pd.concat(tables).seconds
    figure = f"median {seconds.median():.2f} s, longest {seconds.max():.1f} s"
    verdict("a median under 1 s, and none over 30 s", figure, seconds.median() < 1 and seconds.max() <= 30)
    cases()


if __name__ == "__main__":
    main()
