"""The text of a RenderDoc export: its header, its rows, and the float32 that each cell stands for."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass

import numpy as np

from precision.errors import InputError
from precision.numbers.literal import parse_literal
from precision.numbers.names import number
from precision.scene.keys import place

UNREAD = "---"  # an index or a read beyond its buffer
DEFAULT_PLACES = 5

_NO_HEADER = "no line starts with VTX, IDX: this is not a RenderDoc export, or its columns were rearranged"
_HEADER = re.compile(r'\b(?:VTX|Vertex)[" ]*([,;|\t])[\s",;|]*(?:IDX|Index)\b', re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(?=\.?\d)\d*\.?(\d*)(?:e([+-]?\d{1,3}))?|[+-]?(?:nan|inf)|---", re.I | re.ASCII)


@dataclass(frozen=True)
class Export:
    """The vertex rows of an export, still as text, without the VTX and IDX columns."""

    names: list[str]
    cells: list[list[str]]
    lines: list[int]  # where each row is in the file
    vtx: list[str]
    restarts: dict[int, int]  # for each restart, how many vertices come before it, and its line
    cut_short: bool


@dataclass(frozen=True)
class CellValues:
    """What a table's cells mean. Each array is (rows, columns)."""

    values: np.ndarray
    slack: np.ndarray  # how far from its value the float32 that was printed can lie
    unread: np.ndarray
    integer: np.ndarray  # (columns,) bool
    places: int


def parse_table(text: str) -> Export:
    """Split an export into rows, from its header line on."""
    lines = text.split("\n")
    start, header = next(((n, m) for n, line in enumerate(lines) if (m := _HEADER.search(line))), (0, None))
    if header is None:
        raise InputError(_NO_HEADER)
    reader = csv.reader(lines[start:], delimiter=header[1], skipinitialspace=True)
    try:
        rows = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"line {start + reader.line_num}: {error}") from None
    (_, head), *rows = rows
    named = [column for column, name in enumerate(head) if name]
    if len(named) < 2 or head[named[0]].lower() not in ("vtx", "vertex"):
        raise InputError(_NO_HEADER)

    cells: list[list[str]] = []
    numbers, vtx, restarts, cut_short = [], [], {}, False
    for line, row in rows:
        if not any(row) or row == head:
            continue
        vertex, index, *used = (row[column] if column < len(row) else "" for column in named)
        stray = any(row[column] for column in set(range(named[0], len(row))).difference(named))
        if "..." in row or "…" in row:
            cut_short = True
        elif used and used[0].lower() == "restart":
            restarts[len(cells)] = line
        elif used and vertex == UNREAD:
            raise InputError(f"line {line}: RenderDoc had nothing to export, and wrote {used[0]!r}")
        elif len(row) <= named[-1] or stray:
            raise InputError(f"line {line}: its cells do not match the header's {len(named)} names")
        else:
            cells.append([UNREAD] * len(used) if index == UNREAD else used)
            numbers.append(line)
            vtx.append(vertex)
    if header[1] != "," and not any("." in cell for row in cells for cell in row):
        cells = [[cell.replace(",", ".") for cell in row] for row in cells]  # a spreadsheet's decimal commas
    return Export([head[column] for column in named[2:]], cells, numbers, vtx, restarts, cut_short)


def parse_numbers(table: Export) -> CellValues:
    """Round each cell once to float32, and work out what its missing digits could hide."""
    distinct: dict[str, int] = {}  # an export repeats each shared vertex
    index = np.array([[distinct.setdefault(cell, len(distinct)) for cell in row] for row in table.cells])
    texts = list(distinct)

    def where(k: int) -> str:
        row, column = np.argwhere(index == k)[0]
        return f"line {table.lines[row]}, column {table.names[column]!r}"

    matches = []
    for k, text in enumerate(texts):
        if not (match := _NUMBER.fullmatch(text)):
            raise InputError(f"{where(k)}: expected a number, not {text[:40]!r}")
        matches.append(match)
    printed = np.array([float("nan" if text == UNREAD else text) for text in texts])
    decimals = np.array([len(m[1] or "") for m in matches])
    scientific = np.array([m[2] is not None for m in matches])
    exponent = np.array([int(m[2] or 0) for m in matches])

    values = _float32(printed)
    # Going by way of float64 rounds twice, which matters only next to a tie between two float32s.
    near_tie = _float32(np.nextafter(printed, -np.inf)) < _float32(np.nextafter(printed, np.inf))
    for k in np.flatnonzero(near_tie).tolist():
        with place(where(k)):
            values[k] = number("float32").of([parse_literal(texts[k])]).floats()[0]
    for k in np.flatnonzero(np.isinf(values)).tolist():
        if matches[k][1] is not None:
            raise InputError(f"{where(k)}: {texts[k][:40]} is too large for a float32")

    # Trailing zeros are trimmed, so the longest cell tells the setting. A mantissa is printed in full.
    places = max(DEFAULT_PLACES, int(decimals.max()))
    last_digit = 10.0 ** np.minimum(np.where(scientific, exponent - decimals, -places), 39)
    slack = _slack(printed, values, last_digit / 2)

    # A float always has a point, unless a spreadsheet has been at the file, as the positions then show.
    bare = np.array([text.lstrip("+-").isdigit() for text in texts])[index]
    unread = np.array([text == UNREAD for text in texts])[index]
    integer = (bare | unread).all(axis=0) & ~bare[:, :4].any()
    return CellValues(
        values=np.where(integer, printed[index], values[index]),
        slack=np.where(integer, 0, slack[index]),
        unread=unread,
        integer=integer,
        places=places,
    )


def _float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _slack(printed: np.ndarray, values: np.ndarray, half_digit: np.ndarray) -> np.ndarray:
    """The distance from each value to the furthest float32 that would have been printed the same."""
    # Zero is exact, since anything tiny is printed with an exponent.
    lossy = np.isfinite(printed) & (printed != 0)
    printed, value = abs(printed[lossy]), abs(values[lossy]).astype(np.float64)
    reach = half_digit[lossy] + 4 * np.spacing(printed)  # wide enough for the roundings of these sums
    low, high = printed - reach, np.minimum(printed + reach, np.finfo(np.float32).max)
    lowest, highest = _float32(low), _float32(high)
    with np.errstate(over="ignore"):
        lowest = np.where(lowest < low, np.nextafter(lowest, np.inf), lowest)
    highest = np.where(highest > high, np.nextafter(highest, 0), highest)
    slack = np.zeros(len(lossy))
    slack[lossy] = np.maximum(np.maximum(value - lowest, highest - value), 0)
    return slack
