"""Numbers, users' text and tables as Markdown."""

import math
import re
from collections.abc import Mapping
from inspect import cleandoc
from numbers import Integral, Real
from typing import Any

import pandas as pd

from precision.errors import unknown
from precision.study.tallies import FAULT_WORDS

FIELD = re.compile(r"\{\{|\}\}|\{([^{}:\s]+)(?::([^{}]*))?\}")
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


def fill(template: str, values: Mapping[str, Any], absent: str | None = None) -> str:
    """Replace each `{name}` or `{name:format}`, and take out the indentation of a triple-quoted string."""

    def field(match: re.Match[str]) -> str:
        name, spec = match.groups()
        if name is None:
            return match[0][0]
        if name not in values:
            if absent is None:
                raise unknown("finding", name, values)
            return absent
        if not spec:
            return readable(values[name])
        text = format(values[name], spec)
        return text.replace("-", "−") if isinstance(values[name], Real) else text

    return FIELD.sub(field, cleandoc(template))


def escape(text: Any) -> str:
    """Text that Markdown shows as it is, on one line."""
    return re.sub(r"([\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(text).split()))


def markdown_table(table: pd.DataFrame) -> str:
    """A table with its numbers made readable, and set to the right."""
    rule = ["--:" if pd.api.types.is_numeric_dtype(kind) else "---" for kind in table.dtypes]
    cells = [[escape(readable(cell)) for cell in row] for row in table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [list(map(escape, table.columns)), rule, *cells])
