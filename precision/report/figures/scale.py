"""An axis that has room for what a plain one drops: zeros on a log scale, NaN and infinity."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from precision.report.wording import readable


def floats(column: Any) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)


@dataclass(frozen=True)
class Scale:
    """An axis, with a labelled band below for the zeros of a log scale and one above for NaN and infinity."""

    log: bool
    low: float  # as a power of ten if `log`
    high: float
    has_zero: bool
    beyond_name: str

    @classmethod
    def over(cls, values: np.ndarray, log: bool, beyond_name: str = "NaN, ∞") -> "Scale":
        finite = values[np.isfinite(values)]
        spread = np.log10(np.abs(finite[finite != 0])) if log else finite
        low, high = (spread.min(), spread.max()) if len(spread) else (0, 0)
        low, high = (
            (low, high) if low < high else (low - max(0.5, abs(low) / 8), high + max(0.5, abs(low) / 8))
        )
        return cls(
            log, low, high, log and bool((finite == 0).any()), beyond_name * (len(finite) < len(values))
        )

    def at(self, fraction: float) -> float:
        """The place at a fraction of the way from the lowest value to the highest."""
        position = self.low + fraction * (self.high - self.low)
        return 10.0 ** np.clip(position, -320, 308) if self.log else position

    @property
    def beyond(self) -> float:
        return self.at(1.13)

    def place(self, column: Any) -> np.ndarray:
        values = floats(column)
        placed = np.where(values == 0, self.at(-0.13), np.abs(values)) if self.log else values
        return np.where(np.isfinite(values), placed, self.beyond)

    def mark(self, axes: Axes, which: str, most_ticks: int) -> None:
        axis, band = (axes.xaxis, axes.axvspan) if which == "x" else (axes.yaxis, axes.axhspan)
        limits = self.at(-0.19 if self.has_zero else -0.05), self.at(1.19 if self.beyond_name else 1.05)
        axes.set(**{f"{which}scale": "log" if self.log else "linear", f"{which}lim": limits})
        ticks = {t: readable(t) if self.log else f"{t:g}" for t in self.ticks(most_ticks)}
        if self.has_zero:
            ticks[self.at(-0.13)] = "0" if which == "x" else "exactly 0"
            band(limits[0], self.at(-0.07), color="0.94", linewidth=0, zorder=0.6)
        if self.beyond_name:
            ticks[self.beyond] = self.beyond_name
            band(
                self.at(1.07), limits[1], color="0.94" if which == "x" else "#fdeaea", linewidth=0, zorder=0.6
            )
        axis.set_ticks(list(ticks), list(ticks.values()))
        axis.set_minor_locator(NullLocator())

    def ticks(self, most: int) -> list[float]:
        span = self.high - self.low
        if not self.log or span < 0.7:
            ticks = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(self.at(0), self.at(1))
        else:
            step = next(step for step in (1, 2, 3, 5, 10, 20, 50, 100, 200) if step * most >= span)
            powers = range(math.floor(self.low) // step * step, min(math.ceil(self.high), 308) + 1, step)
            ticks = [float(f"{m}e{p}") for p in powers for m in ((1, 2, 5) if span < 2 else (1,))]
        return [float(f"{tick:.12g}") for tick in ticks if self.at(-0.05) <= tick <= self.at(1.05)]
