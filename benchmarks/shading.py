"""The reference of shading, on one core, in one run: beside mpmath and Arb, and on its hardest inputs."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import flint
import mpmath
import numpy as np
from peers import timed
from three_material import Material

import precision as pr
from precision.graph.program import Program
from precision.graph.reference.certified import TOLERANCE, Reference
from precision.measuring.kernel import bind

RANGES = {"u": (0, 1), "time": (0, 600), "distance": (1, 200), "n_dot_h": (0.01, 1), "shininess": (2, 128)}
FRAME = 640, 360
HASH = """#version 300 es
precision highp float;
in vec2 uv;
out float noise;
void main() { noise = fract(sin(dot(uv, vec2(%s))) * %s); }
"""


def shading(f: Any) -> Callable[..., Any]:
    """A rippling highlight seen through fog, and its brightness in stops; with the functions of `f`."""

    def stops(u: Any, time: Any, distance: Any, n_dot_h: Any, shininess: Any) -> Any:
        ripple = (3 + f.sin(40 * u + time)) / 4
        fog = f.exp2(-distance / 64)
        return f.log2(1 + fog * (ripple + f.pow(n_dot_h, shininess)))

    return stops


def beside_peers(count: int) -> None:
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
        rows = [list(map(number, each)) for each in np.stack([*inputs.values()], axis=1)[:5000].tolist()]
        seconds, results = timed(lambda stops=stops, rows=rows: [stops(*each) for each in rows], runs=3)
        gaps = [float(x - h - low) / h for x, h, low in zip(results, hi.tolist(), lo.tolist(), strict=False)]
        assert max(map(abs, gaps)) <= TOLERANCE
        theirs = seconds / len(rows) * 1e9
        times = f"| shading reference | {ours:.0f} | {name} | {theirs:,.0f} | {theirs / ours:.3g}"
        print(f"{times} | {target} | {'met' if theirs / ours >= target else 'MISSED'} |")


def row(name: str, seconds: float, other: float, most: float) -> None:
    ratio = seconds / other
    outcome = "met" if ratio <= most else "MISSED"
    print(f"| {name} | {seconds:.3f} | {other:.3f} | {ratio:.2f} | ≤ {most} | {outcome} |")


def cost(case: Any) -> float:
    """Of a frame's table, in which no truth may be missing."""
    seconds, table = timed(lambda: pr.measure(case), runs=3)
    assert table.truth.notna().all()
    return seconds


def sine_hash(folder: Path) -> None:
    costs = []
    for name, direction, scale in ("hash", "12.9898, 78.233", 43758.5453), ("smooth", "0.129, 0.078", 0.437):
        (path := folder / f"{name}.frag").write_text(HASH % (direction, scale))
        corners, uv = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]], [[0.1, 0.1], [16, 0.1], [0.1, 9]]
        costs.append(
            cost(pr.case_from_arrays([corners], {"uv": [uv]}, FRAME, shader={"fragment": str(path)}))
        )
    row("the sine hash, over a smooth function of the same operations", *costs, most=2)


def chain_of_blends(count: int) -> None:
    def blends(x: Any, t: Any, fed_back: bool) -> Any:
        a = x
        for i in range(200):
            a = a + t * (x * i - (a if fed_back else x))
        return a

    x, t = np.random.default_rng(0).uniform(0.1, 0.9, (2, count))
    kernels = [bind(lambda x, t, f=f: blends(x, t, f), "float32", {"x": x, "t": t}) for f in (True, False)]
    costs = [timed(lambda k=k: Reference(k.graph).pairs(*k.samples), runs=3)[0] for k in kernels]
    row("200 blends fed back, over 200 that are not", *costs, most=10)


def three(material: Material) -> None:
    for roughness in 0.9, 1:
        flat, curved = (cost(material.ground(roughness, curved, FRAME)) for curved in (False, True))
        row(f"three.js at roughness {roughness}: flat, over curved", flat, curved, most=2)

    random = np.random.default_rng(0).uniform
    shapes = {"vNormal": (3,), "vViewPosition": (3,), "vFogDepth": (), "vMapUv": (2,)}
    inputs = {name: random(0.1, 1, (FRAME[0] * FRAME[1], *shape)) for name, shape in shapes.items()}
    inputs |= {f"{name}_d{axis}": 0 * x for name, x in inputs.items() for axis in "xy"}
    kernel = bind(pr.read_shader(material.path), "float32", inputs | material.uniforms | material.textures)
    program, reference = Program(kernel.graph, kernel.constants), Reference(kernel.graph, kernel.constants)
    drawing, screen, truths = (
        timed(lambda f=f: f(*kernel.samples), runs=3)[0]
        for f in (program, reference.screen, reference.truths)
    )
    row("three.js: the screen, over drawing", screen, drawing, most=4)
    row("three.js: the tables' truth, over drawing", truths, drawing, most=20)


def main(count: int, package: Path | None) -> None:
    os.environ.update(PRECISION_THREADS="1", PRECISION_COMPILE="always")
    beside_peers(count)
    del os.environ["PRECISION_COMPILE"]
    print("\n| work | seconds | the other's | ratio | target | |\n|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        sine_hash(Path(folder))
        chain_of_blends(count // 10)
        if package:
            three(Material(package, Path(folder)))
        else:
            print("\nFor three.js, run `npm install three@0.188.0` and add --three node_modules/three.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10**6)
    parser.add_argument("--three", type=Path, help="the folder of three.js's package")
    main(*vars(parser.parse_args()).values())
