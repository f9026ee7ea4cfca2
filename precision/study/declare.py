"""What a study script hands back."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from precision.errors import InputError

Tables = dict[str, Any]
"""Table name → DataFrame. A name with a suffix, such as `worst.toml`, maps to the text of a file."""


class Finding(NamedTuple):
    """One conclusion of a study, computed from its tables."""

    id: str
    value: Any
    unit: str
    statement: str


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """The findings as rows, in the order given."""
    rows = [(str(id), float(value), str(unit), str(statement)) for id, value, unit, statement in findings]
    table = pd.DataFrame(rows, columns=list(Finding._fields))
    if repeated := list(table["id"][table["id"].duplicated()]):
        raise InputError(f"two findings have the id {repeated[0]!r}")
    return table.astype({"id": "string", "value": "float64", "unit": "string", "statement": "string"})
