"""Templates, users' text and tables as Markdown."""

import re
from collections.abc import Mapping
from inspect import cleandoc
from numbers import Real
from typing import Any

import pandas as pd

from precision.errors import unknown
from precision.report.wording import readable

FIELD = re.compile(r"\{\{|\}\}|\{([^{}:\s]+)(?::([^{}]*))?\}")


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
