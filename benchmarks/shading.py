"""The reference of a kernel with sin, exp2, log2 and pow, beside mpmath and Arb, on one core, in one run."""

import argparse
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import flint
import mpmath
import numpy as np
from peers import timed

import precision as pr
from precision.graph.reference.certified import TOLERANCE, Reference
from precision.measuring.kernel import bind

RANGES = {"u": (0, 1), "time": (0, 600), "distance": (1, 200), "n_dot_h": (0.01, 1), "shininess": (2, 128)}


def shading(f: Any) -> Callable[..., Any]:
    """A rippling highlight seen through fog, and its brightness in stops; with the functions of `f`."""

    def stops(u: Any, time: Any, distance: Any, n_dot_h: Any, shininess: Any) -> Any:
        ripple = (3 + f.sin(40 * u + time)) / 4
        fog = f.exp2(-distance / 64)
        return f.log2(1 + fog * (ripple + f.pow(n_dot_h, shininess)))

    return stops


def main(count: int) -> None:
    os.environ.update(PRECISION_THREADS="1", PRECISION_COMPILE="always")
    mpmath.mp.prec = flint.ctx.prec = 128
    rng = np.random.default_rng(0)
    inputs = {name: rng.uniform(*ends, count) for name, ends in RANGES.items()}
    kernel = bind(shading(pr), "float32", inputs)
    seconds, (hi, lo) = timed(lambda: Reference(kernel.graph).pairs(*kernel.samples))
    ours = seconds / count * 1e9

    print("| work | ns a sample | against | ns a sample | times faster | target | |")
    print("|---|--:|---|--:|--:|--:|---|")
    for name, number, sin, exp, log, target in [
        ("mpmath", mpmath.mpf, mpmath.sin, mpmath.exp, mpmath.log, 150),
        ("Arb", flint.arb, flint.arb.sin, flint.arb.exp, flint.arb.log, 15),
    ]:
        ln2 = log(number(2))  # computed once, which is each library's quickest way to exp2 and log2
        functions = SimpleNamespace(
            sin=sin, exp2=lambda x, e=exp, c=ln2: e(x * c), log2=lambda x, g=log, c=ln2: g(x) / c, pow=pow
        )
        stops = shading(functions)
        rows = [list(map(number, row)) for row in np.stack([*inputs.values()], axis=1)[:5000].tolist()]
        seconds, results = timed(lambda stops=stops, rows=rows: [stops(*row) for row in rows], runs=3)
        gaps = [float(x - h - low) / h for x, h, low in zip(results, hi.tolist(), lo.tolist(), strict=False)]
        assert max(map(abs, gaps)) <= TOLERANCE
        theirs = seconds / len(rows) * 1e9
        times = f"| shading reference | {ours:.0f} | {name} | {theirs:,.0f} | {theirs / ours:.3g}"
        print(f"{times} | {target} | {'met' if theirs / ours >= target else 'MISSED'} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10**6)
    main(parser.parse_args().samples)
