"""The committed results of a study."""

from functools import cache
from pathlib import Path

import precision as pr

DATA = Path(__file__).parents[1] / "data"


@cache
def stored(study):
    """Its tables by name, and its findings' values by id."""
    tables = pr.load(study, DATA)
    return tables, tables["findings"].set_index("id")["value"]
