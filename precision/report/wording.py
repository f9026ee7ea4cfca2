"""Numbers and counts of faults, as pages and figures word them."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from precision.study.tallies import FAULT_WORDS

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def readable(value: Any) -> str:
    """A value for prose: three significant digits, or all the digits of a count."""
    if isinstance(value, list | tuple):
        return ", ".join(map(readable, value))
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    if isinstance(value, Integral):
        return f"{value:,}".replace("-", "−")
    x = float(value)
    if not math.isfinite(x):
        return {"nan": "NaN", "inf": "∞", "-inf": "−∞"}[str(x)]
    if abs(x) < 1e6 and (x.is_integer() or abs(x) >= 100):
        return f"{x + 0.0:,.0f}".replace("-", "−")
    if 1e-3 <= abs(x) < 100:
        return f"{x:.3g}".replace("-", "−")
    digits, exponent = f"{x:.2e}".split("e")
    power = f"10{str(int(exponent)).translate(SUPERSCRIPTS)}"
    return power if digits == "1.00" else f"{float(digits):g} × {power}".replace("-", "−")


def fault_words(counts: Mapping[str, Any]) -> str:
    """Counts of faults by name, as in "12 NaN or ∞, 3 missed, of 500". Empty if there are none."""
    faults = [f"{int(counts[name]):,} {words}" for name, words in FAULT_WORDS.items() if counts.get(name)]
    total = [f"of {int(counts['samples']):,}"] if faults and counts.get("samples") else []
    return ", ".join(faults + total)
