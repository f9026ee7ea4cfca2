"""Within what range does mediump hold, for the common things that a shader does to a varying?

Each use is a small formula with one *size* that can grow: a coordinate, a time, a length, an exponent. It is
sampled in every binade of that size, with inputs that no binary type holds exactly, and with one rounding
for each operation. A type **holds** up to the first binade in which a sample is not finite, or is wrong by
more than the use's limit. A worst error is the worst sample, not a bound. Types that run one number at a
time, such as mp256, get two samples in every eighth binade, and a type that cannot round an irrational
result skips the uses that have one.

Parameters
----------
numbers
    The number types to try. The page is about the first.
binades
    Sizes run from 1/16 up to 2 ** binades.
samples
    How many in each binade.
texture_size, texels
    The texture's width, and by how many texels a coordinate may be wrong.
step
    The error that a colour may have, and the relative error that a distance may. A direction may turn 0.2°.
seed
    Chooses the samples.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import precision as pr
from precision.study import Finding, Tables, run_script, uniform
from precision.study.sweeps import require_positive
from precision.study.tallies import rows_of, summary

QUICK = {"binades": 14, "samples": 4}
UNITS = {"worst_over_limit": "times the limit", "median_over_limit": "times the limit"}

LEAST = -4  # binade
TURN = 0.0035  # 0.2°, in radians
SLANT = (Fraction(2, 7), Fraction(3, 7), Fraction(6, 7))  # a unit vector
NEAR_ONE = Fraction(2**30 - 2, 2**30 - 1)  # times a float64, this gives a number that no binary type holds


class Use(NamedTuple):
    kernel: Callable[..., Any]  # of two numbers
    inputs: Callable[[Any, Any], tuple[Any, Any]]  # those, from the size and a random number in [0, 1)
    judged_as: str  # "texture", "colour", "distance" or "direction"


def along(size: Any, r: Any) -> Any:
    """A vector of about this length."""
    return pr.vec(*(size * axis for axis in SLANT[:2]), size * r)


def ramp_normal(a: Any, b: Any) -> Any:
    """The normal's x on a ramp that rises 1 cm between two pixels, at positions a and b."""
    return pr.normalize(pr.vec(b - a, Fraction(1, 100))).y


USES = {
    "repeat": Use(lambda a, b: pr.fract(a), lambda u, r: (u, r), "texture"),
    "scroll": Use(lambda a, b: pr.fract(b + a / 4), lambda seconds, u: (seconds, u), "texture"),
    "wave": Use(lambda a, b: pr.sin(b + a) / 2, lambda seconds, u: (seconds, u), "colour"),
    "hash": Use(lambda a, b: pr.fract(pr.sin(a * 12.9898) * 43758.5453), lambda u, r: (u, r), "colour"),
    "length": Use(lambda a, b: pr.length(along(a, b)), lambda size, r: (size, r), "distance"),
    "long_vector": Use(lambda a, b: pr.normalize(along(a, b)).y, lambda size, r: (size, r), "direction"),
    "short_vector": Use(lambda a, b: pr.normalize(along(a, b)).y, lambda size, r: (1 / size, r), "direction"),
    "to_light": Use(lambda a, b: pr.normalize(pr.vec(b - a, 1)).x, lambda x, r: (x, x + r), "direction"),
    "derivative": Use(ramp_normal, lambda x, r: (x, x + (1 + r) / 100), "direction"),
    "specular": Use(lambda a, b: pr.pow(a, b), lambda n, r: (n / (n + 2 * r), n), "colour"),
    "gamma": Use(lambda a, b: pr.pow(a, Fraction(5, 11)), lambda size, r: (1 / (1 + size), r), "colour"),
    "depth": Use(lambda a, b: 1 / (1 - a), lambda ratio, r: (ratio / (1 + ratio), r), "distance"),
}
RATIONAL = ("repeat", "scroll", "depth")  # the uses that `exact` can run


def shards(numbers: Sequence[str] = ("float16", "float32", "float64", "mp256")) -> list[dict[str, Any]]:
    return [{"number": number} for number in numbers]


def study(
    number: str,
    binades: int = 56,
    samples: int = 24,
    texture_size: int = 256,
    texels: float = 0.5,
    step: float = 1 / 510,
    seed: int = 0,
) -> Tables:
    require_positive(binades=binades, samples=samples, texture_size=texture_size, texels=texels, step=step)
    samples, stride = (samples, 1) if pr.number(number).compiles else (2, 8)
    lows = np.ldexp(1.0, np.arange(LEAST, binades)[::-stride][::-1]).repeat(samples)
    within, other = uniform(seed, len(lows), 2)
    sizes, others = ([Fraction(x) * NEAR_ONE for x in column] for column in (lows * (1 + within), other))
    limits = {"texture": texels / texture_size, "colour": step, "direction": TURN}
    parts = []
    for name, use in USES.items():
        a, b = use.inputs(np.array(sizes), np.array(others))
        if name not in RATIONAL and not pr.number(number).spacing(Fraction(1)):
            continue
        table = pr.measure_kernel(use.kernel, number, a=a, b=b)
        over_limit = table.error / limits.get(use.judged_as, step * table.truth)
        table = table.assign(use=name, size=2 * lows, over_limit=over_limit)
        parts.append(summary(table, ["use", "size"], over_limit=table.over_limit))
    sweep = pd.concat(parts, ignore_index=True)
    broken = (sweep.nonfinite > 0) | (sweep.worst_over_limit > 1)
    ranges = pd.DataFrame(
        [range_of(rows, broken[rows.index]) for _, rows in sweep.groupby("use", sort=False)]
    )
    return {
        name: pd.DataFrame({"number": number, **t}) for name, t in {"sweep": sweep, "ranges": ranges}.items()
    }


def range_of(binades: pd.DataFrame, broken: pd.Series) -> dict[str, Any]:
    """The size up to which one use holds, or 0, and what ends that."""
    holds, first = binades["size"][~broken.cummax()], binades[broken].head(1)
    end = "nothing" if first.empty else "NaN or infinity" if first.nonfinite.any() else "error"
    return {"use": binades.use.iloc[0], "holds_to": holds.max() if len(holds) else 0.0, "ended_by": end}


def findings(numbers: Sequence[str], ranges: pd.DataFrame) -> Iterator[Finding]:
    for row in ranges[ranges.number.isin(numbers[:2])].itertuples():
        id = row.use + ("" if row.number == numbers[0] else "_second")
        yield Finding(id, row.holds_to, "", f"size up to which {row.use} holds in {row.number} (0: none)")
    for id, number in ("ended", numbers[0]), ("ended_last", numbers[-1]):
        ended = (rows_of(ranges, number=number).ended_by != "nothing").sum()
        yield Finding(id, ended, "uses", f"that break within the sweep, in {number}")


if __name__ == "__main__":
    run_script(__file__)
