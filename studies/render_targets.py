"""In each render target format, where does a fade stick, and when do layers, highlights and gradients break?

A shader and the blender work in float32, and each result is stored in one channel of the target. R11G11B10
has float11 for red and green and float10 for blue, and RGB10A2 has unorm10. Errors are in *steps* of 1/255
in the value that a shader reads, which for srgb8 is linear light. Stores round to nearest, and nothing is
dithered.

Parameters
----------
numbers
    The channels to try. The page leads with the first.
keeps
    The shares of its brightness that a fade keeps each frame. The findings are of the first.
frames
    How long a fade runs, from white.
doublings
    From 1 to 2 ** doublings equal layers are blended onto black.
samples
    How many colours are blended.
steps
    The error, or the jump in a gradient, that shows.
seed
    Chooses the colours.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.study import Finding, Tables, run_script, uniform
from precision.study.sweeps import require_positive
from precision.study.tallies import rows_of

QUICK = {"frames": 200, "doublings": 5, "samples": 8}
UNITS = {"left_steps": "steps", "worst_steps": "steps", "jump_steps": "steps", "level": "steps"}

CHANNELS = ("unorm8", "srgb8", "unorm10", "float10", "float11", "float16", "float32")
KEEPS = (0.97, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995)
WHITE = 255  # in steps
RAMP = 32  # samples of a gradient in each step


def stored(x: Any, number: str) -> Any:
    """What a shader reads back after writing x."""
    return pr.cast(pr.cast(x, number), "float32")


def fade(x: Any, keep: Any, number: str, frames: int) -> Any:
    for _ in range(frames):
        x = stored(x * keep, number)
    return x


def add(colour: Any, number: str, layers: int) -> Any:
    """Lights or sparks that add up to the colour."""
    target = 0
    for _ in range(layers):
        target = stored(target + colour / layers, number)
    return target


def over(colour: Any, number: str, layers: int) -> Any:
    """Sheets of smoke whose opacities add up to 1."""
    target = 0
    for _ in range(layers):
        target = stored(colour / layers + target * (1 - Fraction(1, layers)), number)
    return target


def through_light(shown: Any, number: str) -> Any:
    """A displayed value, stored as linear light and encoded again for the display."""
    light = pr.where(shown <= 0.04045, shown / 12.92, pr.pow((shown + 0.055) / 1.055, 2.4))
    light = stored(light, number)
    return pr.where(light <= 0.0031308, 12.92 * light, 1.055 * pr.pow(light, Fraction(5, 12)) - 0.055)


def shards(numbers: Sequence[str] = CHANNELS) -> list[dict[str, Any]]:
    return [{"number": number} for number in numbers]


def study(
    number: str,
    keeps: Sequence[float] = KEEPS,
    frames: int = 3600,
    doublings: int = 10,
    samples: int = 200,
    steps: float = 2,
    seed: int = 0,
) -> Tables:
    require_positive(keeps=keeps, frames=frames, doublings=doublings, samples=samples, steps=steps)
    if max(keeps) >= 1:
        raise pr.InputError(f"keeps must be under 1, or nothing fades; got {max(keeps):g}")
    tables = {
        "fades": fades(number, keeps, frames),
        "layers": layers(number, doublings, uniform(seed, samples, 1)[0]),
        "ranges": ranges(number),
        "gradients": gradients(number),
    }
    return {name: pd.DataFrame({"number": number, **table}) for name, table in tables.items()}


def fades(number: str, keeps: Sequence[float], frames: int) -> pd.DataFrame:
    """What is left of white, beside what should be, and whether one more frame would change it."""
    keep = pr.number("float32").of(list(keeps))
    left = fade(1, keep, number, frames)
    return pd.DataFrame(
        {
            "keep": keeps,
            "left_steps": left.floats() * WHITE,
            "true_steps": [float(Fraction(k) ** frames * WHITE) for k in keeps],
            "stuck": (fade(left, keep, number, 1) == left) & (left > 0),
        }
    )


def layers(number: str, doublings: int, colours: np.ndarray) -> pd.DataFrame:
    """The worst error over the colours, against each blend's closed form."""
    rows = []
    for count in (2**n for n in range(doublings + 1)):
        for blend, true_share in (add, 1), (over, float(1 - Fraction(count - 1, count) ** count)):
            drawn = blend(pr.number("float32").of(colours), number, count).floats()
            worst = abs(drawn - colours * true_share).max() * WHITE
            rows.append({"blend": blend.__name__, "layers": count, "worst_steps": worst})
    return pd.DataFrame(rows)


def ranges(number: str) -> pd.DataFrame:
    """The least and the most that is kept of a shader's positive results, and what becomes of more."""
    sizes = np.outer(np.ldexp(1.0, np.arange(-149, 128)), 2 - np.ldexp(1.0, -np.arange(24))).ravel()
    kept = pr.evaluate(partial(stored, number=number), "float32", x=sizes)
    finite = kept[np.isfinite(kept) & (kept > 0)]
    beyond = "not finite" if not np.isfinite(kept[-1]) else "clamped" if kept[-1] < sizes[-1] / 2 else "kept"
    return pd.DataFrame([{"least": finite.min(), "most": finite.max(), "beyond": beyond}])


def gradients(number: str) -> pd.DataFrame:
    """The highest jump between neighbours in a ramp from black to white, up to each displayed level."""
    ramp, parts = np.arange(WHITE * RAMP + 1) / (WHITE * RAMP), []
    for holds, kernel in ("displayed values", stored), ("linear light", through_light):
        shown = kernel(pr.number("float32").of(ramp), number).floats() * WHITE
        jumps = pd.DataFrame({"level": np.ceil(np.round(shown[1:], 3)), "jump_steps": np.diff(shown)})
        jumps = jumps[jumps.jump_steps > 0].groupby("level", as_index=False).max()
        parts.append(jumps.assign(holds=holds))
    return pd.concat(parts, ignore_index=True)


def findings(
    numbers: Sequence[str],
    keeps: Sequence[float],
    steps: float,
    fades: pd.DataFrame,
    layers: pd.DataFrame,
    ranges: pd.DataFrame,
    gradients: pd.DataFrame,
) -> Iterator[Finding]:
    for number in numbers:
        id = "".join(filter(str.isalnum, number))
        left = rows_of(fades, number=number).left_steps.iloc[0]
        yield Finding(f"left_{id}", left, "steps", f"{number}: left by a fade of {keeps[0]:g} a frame")
        worst = rows_of(layers, number=number).groupby("layers").worst_steps.max(skipna=False)
        borne = worst.index[(worst <= steps).cummin()]
        yield Finding(f"layers_{id}", max(borne, default=0), "layers", f"{number}: borne by both blends")
        most = rows_of(ranges, number=number).most.item()
        yield Finding(f"most_{id}", most, "", f"{number}: the most that is kept")
        light = rows_of(gradients, number=number, holds="linear light")
        level = max(light.level[light.jump_steps > steps], default=0)
        yield Finding(f"bands_{id}", level, "steps", f"{number}: brightest band in linear light (0: none)")


if __name__ == "__main__":
    run_script(__file__)
