"""The reference and an emulated format beside mpmath, Arb, NumPy and APyTypes, on one core, in one run.

Peers get their inputs already converted, and are timed on the arithmetic alone. Our times include taking
float64 arrays in. Each time is the best of several runs in processor time; the slow loops run once.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partialmethod
from typing import Any

import apytypes
import flint
import mpmath
import numpy as np
import pandas as pd

import precision as pr
from precision.graph.reference.certified import TOLERANCE, Reference
from precision.measuring.kernel import bind
from precision.pipeline.methods import Corners, barycentric

FRAME = pr.case_from_arrays(
    [[-1, -1, 0, 1], [9, -3, 0, 3], [-7, 21, 0, 7]],
    {"uv": [[0.1, 0.2], [5.3, 0.7], [0.4, 9.1]]},
    (1920, 1080),
)
INPUTS = [f"{name}{i}" for name in "xywa" for i in range(3)] + ["x", "y"]


class Written:
    """A number that writes each operation on it as a line of Python."""

    def __init__(self, name: str, lines: list[str]) -> None:
        self.name, self.lines = name, lines

    def write(self, operator: str, other: "Written | int") -> "Written":
        if other == 1 and operator == "*":  # a point's weight
            return self
        result = Written(f"v{len(self.lines)}", self.lines)
        self.lines.append(f"{result.name} = {self.name} {operator} {other.name}")
        return result

    __add__, __sub__ = partialmethod(write, "+"), partialmethod(write, "-")
    __mul__, __truediv__ = partialmethod(write, "*"), partialmethod(write, "/")


def written_out() -> tuple[Callable[..., Any], int]:
    """The pipeline's `barycentric` as one flat function, so no peer pays for our calls; and its length."""
    lines, namespace = [], {}
    *corners, x, y = (Written(name, lines) for name in INPUTS)
    result = barycentric(Corners(corners[:3], corners[3:6], corners[6:9], corners[9:], (1, 1, 1)), x, y)
    exec(f"def kernel({', '.join(INPUTS)}): {'; '.join(lines)}; return {result.name}", namespace)
    return namespace["kernel"], len(lines)


kernel, OPERATIONS = written_out()


def samples(count: int) -> dict[str, np.ndarray]:
    """Each sample is a point in a triangle of its own, so nothing can be computed once and shared."""
    rng = np.random.default_rng(0)
    ranges = {"x": (0, 1920), "y": (0, 1080), "w": (0.1, 100), "a": (0, 16)}
    corners = {name: rng.uniform(*span, (3, count)) for name, span in ranges.items()}
    shares = rng.dirichlet([1, 1, 1], count).T
    inputs = {f"{name}{i}": values[i] for name, values in corners.items() for i in range(3)}
    return inputs | {name: (shares * corners[name]).sum(axis=0) for name in "xy"}


def timed(work: Callable[[], Any], runs: int = 7, clock: Any = time.process_time) -> tuple[float, Any]:
    times = []
    for _ in range(runs):
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def loop(make: Callable[[float], Any], inputs: dict[str, np.ndarray]) -> tuple[float, list[Any]]:
    """Time a scalar library on every sample, a batch at a time so that its numbers stay in cache."""
    table, seconds, results = np.stack(list(inputs.values()), axis=1), 0.0, []
    for batch in np.array_split(table, 1 + len(table) // 1000):
        rows = [[make(x) for x in row] for row in batch.tolist()]
        spent, found = timed(lambda rows=rows: [kernel(*row) for row in rows], runs=1)
        seconds += spent
        results += found
    return seconds, results


def same_rows(table: pd.DataFrame) -> tuple[float, np.ndarray]:
    """Time mpmath on the truth, error, ulps and slide of rows of FRAME's table.

    It is given the drawn values and which pixels are covered, and sets up each component's planes once.
    """
    (width, height), (x, y, _, w) = FRAME.viewport, FRAME.positions[0].astype(float).T
    window = np.array([(x + w) * width / 2, (w - y) * height / 2, w])  # x·w, y·w and w of each vertex
    shares = mpmath.matrix(window) ** -1  # row i is the plane of vertex i
    d, e, f = mpmath.ones(1, 3) * shares
    tops = {c.name: tuple(mpmath.matrix(c.values[:1].astype(float)) * shares) for c in FRAME.components}

    def row(a: Any, b: Any, c: Any, x: Any, y: Any, value: Any) -> tuple[float, ...]:
        bottom = d * x + e * y + f
        truth = (a * x + b * y + c) / bottom
        error = value - truth
        ulps = mpmath.ldexp(abs(error), 24 - mpmath.frexp(truth)[1])
        per_x, per_y = a - truth * d, b - truth * e  # the gradient, times `bottom`
        slide = abs(error * bottom) / mpmath.sqrt(per_x * per_x + per_y * per_y)
        return float(truth), float(error), float(ulps), float(slide)

    given = [
        (*tops[r.attribute], *map(mpmath.mpf, (r.x + 0.5, r.y + 0.5, r.value))) for r in table.itertuples()
    ]
    return timed(lambda: np.array([row(*inputs) for inputs in given]), runs=1)


def main(count: int) -> None:
    os.environ["PRECISION_THREADS"] = "1"
    apytypes.reset_thread_pool(1)
    mpmath.mp.prec = flint.ctx.prec = 128
    inputs = samples(count)
    bound = bind(kernel, "float64", inputs)
    print(
        f"{count:,} samples, {OPERATIONS} operations, one core; mpmath's backend is {mpmath.libmp.BACKEND}\n"
    )

    ours = {
        "certified reference": lambda: Reference(bound.graph).pairs(*bound.samples),
        "e7m16": lambda: pr.evaluate(kernel, "e7m16", **inputs),
        "pr.measure_kernel": lambda: pr.measure_kernel(kernel, "float32", **inputs),
        "pr.measure": lambda: pr.measure(FRAME),
    }
    os.environ["PRECISION_COMPILE"] = "always"
    first = {name: timed(work, runs=1)[0] for name, work in ours.items()}
    del os.environ["PRECISION_COMPILE"]
    seconds, results = {}, {}
    for name, work in ours.items():
        seconds[name], results[name] = timed(work)

    arrays = {
        name: apytypes.APyFloatArray.from_float(x, exp_bits=7, man_bits=16) for name, x in inputs.items()
    }
    seconds["APyTypes"], emulated = timed(lambda: kernel(**arrays), runs=3)
    seconds["NumPy float64"], plain = timed(lambda: kernel(**inputs))
    seconds["mpmath"], by_mpmath = loop(mpmath.mpf, inputs)
    seconds["Arb"], by_arb = loop(flint.arb, inputs)

    rows = results["pr.measure"].sample(count // 10, random_state=0, replace=True)
    seconds["mpmath, the same row"], by_row = same_rows(rows)

    assert np.allclose(rows[["truth", "error", "ulps", "slide_px"]], by_row, rtol=1e-6, atol=1e-20)
    hi, lo = results["certified reference"]
    for peer in by_mpmath, by_arb:
        gaps = np.array(
            [float(x - h - low) for x, h, low in zip(peer, hi.tolist(), lo.tolist(), strict=True)]
        )
        assert (abs(gaps) <= TOLERANCE * abs(hi)).all()
    assert np.array_equal(results["e7m16"], emulated.to_numpy(), equal_nan=True)
    assert np.array_equal(plain, pr.evaluate(kernel, "float64", **inputs))
    assert np.array_equal(results["pr.measure_kernel"].truth, hi)
    print("The answers agree: mpmath and Arb to 2^-74, APyTypes and NumPy bit for bit, and the rows.\n")

    sizes = {"pr.measure": len(results["pr.measure"]), "mpmath, the same row": len(rows)}
    each = {name: spent / sizes.get(name, count) * 1e9 for name, spent in seconds.items()}
    print("| work | ns a sample | against | ns a sample | times faster | target | |")
    print("|---|--:|---|--:|--:|--:|---|")
    for work, peer, target in [
        ("certified reference", "mpmath", 1000),
        ("certified reference", "Arb", 90),
        ("certified reference", "NumPy float64", 1),
        ("e7m16", "APyTypes", 15),
        ("pr.measure_kernel", "mpmath", 300),
        ("pr.measure", "mpmath, the same row", 200),
    ]:
        ratio = each[peer] / each[work]
        verdict = "met" if ratio >= target else "MISSED"
        times = f"| {work} | {each[work]:.1f} | {peer} | {each[peer]:,.1f}"
        print(f"{times} | {ratio:.4g} | {target:.4g} | {verdict} |")

    print("\n| work | compile, s | gain from a second core |\n|---|--:|--:|")
    for name, work in ours.items():
        elapsed = []
        for threads in "12":
            os.environ["PRECISION_THREADS"] = threads
            elapsed.append(timed(work, clock=time.perf_counter)[0])
        print(f"| {name} | {first[name] - seconds[name]:.2f} | {elapsed[0] / elapsed[1]:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10**6)
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["PRECISION_CACHE"] = empty_cache
        main(parser.parse_args().samples)
