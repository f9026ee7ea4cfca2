"""How near `advise` comes to the known stable forms of formulas from graphics and from a textbook.

    python benchmarks/cures.py [--fpbench FOLDER] [--held-back] [WORD …]

The textbook's formulas are read from FPBench's hamming-ch3.fpcore. Each error is the worst at samples that
`advise` has not seen, against the truth of the formula as given: absolute for a shader, and in ulps
for the textbook. A formula is met if its error is then under what shows, or within 4 times the known form's.
"""

import argparse
import statistics
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

import precision as pr
from precision.analysis.advising.formulas import ULPS
from precision.graph.ranges import Ranges
from precision.languages.stated import parsed_input
from precision.numbers.literal import floats

FOLDER = Path(__file__).with_suffix("")
FLOAT32 = pr.number("float32")
SAMPLES, NEAR = 5000, 4

Table = dict[str, Any]
Problem = tuple[Any, Any, Table, Table]  # the formula as given, its known form, its inputs, and options


def shader_of(entry: Table, body: str, path: Path) -> Any:
    lines = ["#version 300 es", f"precision {entry['precision']} float;"]
    lines += [f"{declaration};" for declaration in entry["inputs"]]
    path.write_text("\n".join([*lines, "out float o;", "void main() {", body.replace("; ", ";\n"), "}", ""]))
    return pr.read_shader(path)


def graphics(entry: Table, folder: Path) -> Problem:
    given, known = (shader_of(entry, entry[each], folder / f"{each}.frag") for each in ("given", "known"))
    inputs = {declaration.split()[-1]: text for declaration, text in entry["inputs"].items()}
    return given, known, inputs, {"tolerance": {"o": entry["tolerance"]}}


def textbook(name: str, entry: Table, folder: Path, fpbench: Path) -> Problem:
    path = folder / "known.fpcore"
    path.write_text(f"(FPCore ({' '.join(entry['inputs'])}) {entry['known']})")
    given = pr.read_fpcore(fpbench / "hamming-ch3.fpcore", f"NMSE {name}")
    return given, pr.read_fpcore(path), entry["inputs"], {}


def row(given: Any, known: Any, inputs: Table, options: Table) -> tuple[Any, ...]:
    """The errors before, after and with the known form; the limit that shows; and the CPU seconds."""
    inputs = {name: parsed_input(name, text) for name, text in inputs.items()}
    start = time.process_time()
    best = pr.advise(given, "float32", **inputs, **options).best
    seconds = time.process_time() - start

    ranges = Ranges.of(given, FLOAT32, inputs)
    samples = ranges.named([floats(x) for x in ranges.sample(SAMPLES, seed=2)])
    samples = samples if options else {name: FLOAT32.of(x).floats() for name, x in samples.items()}
    truth = pr.measure_kernel(given, FLOAT32, **samples).truth.to_numpy()
    unit = 1 if options else np.spacing(abs(truth).astype(np.float32))

    def error(kernel: Any, samples: Table) -> float:
        value = pr.measure_kernel(kernel, FLOAT32, **samples).value.to_numpy()
        return np.nanmax(np.where(np.isfinite(value), abs(value - truth) / unit, np.inf), initial=0)

    before = error(given, samples)
    after = error(best.kernel, best.given(samples)) if best else before
    limit = options["tolerance"]["o"] if options else ULPS
    return before, after, error(known, samples), limit, seconds, best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only formulas with one of these in their names")
    parser.add_argument("--fpbench", type=Path, help="the folder of FPBench's benchmarks")
    parser.add_argument(
        "--held-back", action="store_true", help="the third that is not run while rules are worked on"
    )
    parser.add_argument("--code", action="store_true", help="print each cure")
    asked = parser.parse_args()
    print(f"{'formula':26}{'before':>10}{'after':>10}{'known':>10}{'shows':>8}{'seconds':>9}  met  by")
    for group in ["graphics", "textbook"] if asked.fpbench else ["graphics"]:
        met, times = [], []
        for name, entry in tomllib.loads((FOLDER / f"{group}.toml").read_text()).items():
            is_asked = not asked.words or any(word in name for word in asked.words)
            if entry.get("held_back", False) != asked.held_back or not is_asked:
                continue
            with tempfile.TemporaryDirectory() as folder:
                if group == "graphics":
                    problem = graphics(entry, Path(folder))
                else:
                    problem = textbook(name, entry, Path(folder), asked.fpbench)
                before, after, known, limit, seconds, best = row(*problem)
            met.append(after < limit or after <= NEAR * known)
            times.append(seconds)
            figures = f"{before:10.2g}{after:10.2g}{known:10.2g}{limit:8.2g}{seconds:9.1f}"
            print(
                f"{name:26}{figures}  {'yes' if met[-1] else 'NO':5}{', '.join(best.kinds if best else ())}",
                flush=True,
            )
            if asked.code and best:
                print(*best.actions, *best.code, sep="\n")
        if met:
            print(f"{group}: {sum(met)} of {len(met)} met, median {statistics.median(times):.1f} CPU seconds")


if __name__ == "__main__":
    main()
