"""The reference and an emulated format beside mpmath, Arb, NumPy and APyTypes, on one core, in one run.

Peers get their inputs already converted, and are timed on the arithmetic alone. Our times include taking
float64 arrays in. Each time is the best of several runs, except the slow loops', which run once.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from typing import Any

import apytypes
import flint
import mpmath
import numpy as np

import precision as pr
from precision.graph.reference.certified import TOLERANCE, Reference
from precision.measuring.kernel import bind

FRAME = pr.case_from_arrays(
    [[-1, -1, 0, 1], [9, -3, 0, 3], [-7, 21, 0, 7]],
    {"uv": [[0.1, 0.2], [5.3, 0.7], [0.4, 9.1]]},
    (1920, 1080),
)


def edge(ax: Any, ay: Any, bx: Any, by: Any, x: Any, y: Any) -> Any:
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax)


def kernel(
    x0: Any, x1: Any, x2: Any, y0: Any, y1: Any, y2: Any, w0: Any, w1: Any, w2: Any,
    a0: Any, a1: Any, a2: Any, x: Any, y: Any,
) -> Any:  # fmt: skip
    e0, e1, e2 = edge(x1, y1, x2, y2, x, y), edge(x2, y2, x0, y0, x, y), edge(x0, y0, x1, y1, x, y)
    area = e0 + e1 + e2
    q0, q1, q2 = e0 / area / w0, e1 / area / w1, e2 / area / w2
    return (q0 * a0 + q1 * a1 + q2 * a2) / (q0 + q1 + q2)


def samples(count: int) -> dict[str, np.ndarray]:
    """Each sample is a point in a triangle of its own, so nothing can be computed once and shared."""
    rng = np.random.default_rng(0)
    ranges = {"x": (0, 1920), "y": (0, 1080), "w": (0.1, 100), "a": (0, 16)}
    corners = {name: rng.uniform(*span, (3, count)) for name, span in ranges.items()}
    shares = rng.dirichlet([1, 1, 1], count).T
    inputs = {f"{name}{i}": values[i] for name, values in corners.items() for i in range(3)}
    return inputs | {name: (shares * corners[name]).sum(axis=0) for name in "xy"}


def timed(work: Callable[[], Any], runs: int = 7) -> tuple[float, Any]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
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


def main(count: int) -> None:
    os.environ["PRECISION_THREADS"] = "1"
    apytypes.reset_thread_pool(1)
    mpmath.mp.prec = flint.ctx.prec = 128
    inputs = samples(count)
    bound = bind(kernel, inputs)
    operations = sum(node.operation != "input" for node in bound.graph.nodes)
    print(
        f"{count:,} samples, {operations} operations, one core; mpmath's backend is {mpmath.libmp.BACKEND}\n"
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

    hi, lo = results["certified reference"]
    for peer in by_mpmath, by_arb:
        gaps = np.array(
            [float(x - h - low) for x, h, low in zip(peer, hi.tolist(), lo.tolist(), strict=True)]
        )
        assert (abs(gaps) <= TOLERANCE * abs(hi)).all()
    assert np.array_equal(results["e7m16"], emulated.to_numpy(), equal_nan=True)
    assert np.array_equal(plain, pr.evaluate(kernel, "float64", **inputs))
    assert np.array_equal(results["pr.measure_kernel"].truth, hi)
    print("The answers agree: mpmath and Arb to 2^-74, APyTypes and NumPy bit for bit.\n")

    sizes = {"pr.measure": len(results["pr.measure"])}
    each = {name: spent / sizes.get(name, count) * 1e9 for name, spent in seconds.items()}
    print("| work | ns a sample | against | ns a sample | times faster | target | |")
    print("|---|--:|---|--:|--:|--:|---|")
    for work, peer, target in [
        ("certified reference", "mpmath", 1000),
        ("certified reference", "Arb", 90),
        ("certified reference", "NumPy float64", 1 / 1.5),
        ("e7m16", "APyTypes", 15),
        ("pr.measure_kernel", "mpmath", 300),
        ("pr.measure", "mpmath", 200),
    ]:
        ratio = each[peer] / each[work]
        verdict = "met" if ratio >= target else "MISSED"
        times = f"| {work} | {each[work]:.1f} | {peer} | {each[peer]:,.1f}"
        print(f"{times} | {ratio:.4g} | {target:.4g} | {verdict} |")

    os.environ["PRECISION_THREADS"] = "2"
    print("\n| work | compile, s | gain from a second core |\n|---|--:|--:|")
    for name, work in ours.items():
        print(f"| {name} | {first[name] - seconds[name]:.2f} | {seconds[name] / timed(work)[0]:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10**6)
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["PRECISION_CACHE"] = empty_cache
        main(parser.parse_args().samples)
