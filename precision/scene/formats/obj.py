"""Wavefront OBJ meshes. Each corner of a face picks its own position, texture coordinate and normal."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from precision.errors import InputError
from precision.limits import check_counts
from precision.scene.formats.polygons import Mesh, triangulated, within

ABSENT, NOWHERE = -1, 2**62
LISTS = ("v", "vt", "vn")  # in the order of a corner's indices
LEAST_FIELDS = {"v": 3, "vt": 1, "vn": 3, "f": 3, "l": 0, "p": 0, "curv": 0, "surf": 0}
BLOCK = 2**21  # characters at a time
WINDOWS_NAN = re.compile(r"1\.#(ind|qnan|snan)\d*|nan\(\w*\)")  # how printf shows a flat face's normal there
CONTINUED = re.compile(r"^[ \t]*(?:v[tn]?|f)[ \t](?:.*\\[ \t]*\n)+", re.M)  # a name may end in a \ too


def read_obj(path: Path) -> tuple[list[Mesh], list[str]]:
    """The file's faces in order, and what was left out."""
    read: dict[str, list[np.ndarray]] = defaultdict(list)
    so_far, triangles, ignored = dict.fromkeys(LISTS, 0), 0, []
    for block in _blocks(path):
        for name, width in zip(LISTS, (3, 2, 3), strict=True):
            read[name].append(block.numbers(block.lines[name], range(width)))
        read["colored"].append(colored := block.fields[block.lines["v"]] >= 6)
        read["color"].append(np.zeros((len(colored), 3)))
        read["color"][-1][colored] = block.numbers(block.lines["v"][colored], range(3, 6))
        read["sizes"].append(sizes := block.fields[block.lines["f"]])
        read["lines"].append(block.first + block.lines["f"])
        read["corners"].append(block.corners(so_far))
        so_far = {name: so_far[name] + len(block.lines[name]) for name in LISTS}
        check_counts(triangles := triangles + int((sizes - 2).sum()))
        if any(len(rows) for keyword, rows in block.lines.items() if not LEAST_FIELDS[keyword]):
            ignored = ["points, lines and curves"]
    if not triangles:
        return [], ignored

    listed = {name: np.concatenate(read.pop(name)) for name in list(read)}
    (v, vt, vn), sizes = listed["corners"].T, listed["sizes"]
    for name, index in ("v", v), ("vt", vt):
        if (beyond := index >= len(listed[name])).any():
            line = np.repeat(listed["lines"], sizes)[beyond][0]
            raise InputError(f"line {line}: this face points to nothing among the {name} lines")
    if (vn >= len(listed["vn"])).any():
        vn = np.where(vn < len(listed["vn"]), vn, ABSENT)
        ignored.append("normals that it does not list")
    points = listed["v"][v]
    faces = triangulated(points, sizes)

    colored = np.where(listed["colored"][v], v, ABSENT)
    sources = {
        "uv": (listed["vt"], vt),
        "normal": (listed["vn"], vn),
        "color": (listed["color"], colored),
    }
    present = {name: (index[faces] != ABSENT).all(axis=1) for name, (_, index) in sources.items()}
    attributes = {name: rows[index] for name, (rows, index) in sources.items() if present[name].any()}
    return [Mesh(points, faces, attributes, present)], ignored


def _blocks(path: Path) -> Iterator["_Block"]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:  # only names and comments are not ASCII
        first = 1
        while text := file.read(BLOCK):
            while "\\" in text[text.rfind("\n", 0, -1) + 1 :] or not text.endswith("\n"):
                text += file.readline() or "\n"
            if "\0" in text:
                raise InputError("not UTF-8 text; save the file as UTF-8")
            yield _Block(text, first)
            first += text.count("\n")


def _plain(text: str) -> str:
    """In lower case, with no comments, and each statement on the last of its lines."""

    def in_one_line(lines: re.Match[str]) -> str:
        return "\n" * lines[0].count("\n") + lines[0].replace("\\", " ").replace("\n", " ")

    text = (text if text.isascii() else re.sub(r"[^\S\n]", " ", text)).lower()
    if "#" in text or "(" in text:
        text = re.sub("#.*", "", WINDOWS_NAN.sub("nan", text))
    return CONTINUED.sub(in_one_line, text) if "\\" in text else text


class _Block:
    """Whole lines of the file, cut into words. `lines` has those of each keyword, counted from `first`."""

    def __init__(self, text: str, first: int) -> None:
        self.first = first
        self._text = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([_plain(text)]), "\n").values)
        words = pc.ascii_split_whitespace(self._text)
        self._words, self._starts = words.values, words.offsets.to_numpy().astype(np.int64)
        self.fields = np.diff(self._starts) - 1
        keywords = pc.index_in(self._words.take(self._starts[:-1]), pa.array(LEAST_FIELDS))
        self.lines = {
            keyword: np.flatnonzero(keywords.fill_null(-1).to_numpy() == i)
            for i, keyword in enumerate(LEAST_FIELDS)
        }
        for keyword, lines in self.lines.items():
            if len(short := lines[self.fields[lines] < LEAST_FIELDS[keyword]]):
                raise self._senseless(short[0])

    def numbers(self, lines: np.ndarray, fields: range) -> np.ndarray:
        """Some fields of some lines, with 0 past the end of a line."""
        numbers, counts = np.zeros((len(lines), len(fields))), self.fields[lines]
        for column, field in enumerate(fields):
            has = counts > field
            words = self._words.take(self._starts[lines[has]] + 1 + field)
            numbers[has, column] = self._parsed(words, pa.float64(), lines[has])
        return numbers

    def corners(self, so_far: dict[str, int]) -> np.ndarray:
        """The rows that each `v/vt/vn` points to. Indices count from 1, or back from the end of the list."""
        sizes = self.fields[self.lines["f"]]
        line = np.repeat(self.lines["f"], sizes)
        parts = pc.split_pattern(self._words.take(self._starts[line] + 1 + within(sizes)), "/")
        starts, typed = parts.offsets.to_numpy(), pc.binary_length(parts.values).to_numpy() > 0
        rows = np.full((len(line), 3), ABSENT)
        for k, name in enumerate(LISTS):
            has = np.flatnonzero(np.diff(starts) > k)
            has = has[typed[starts[has] + k]] if k else has
            index = self._parsed(parts.values.take(starts[has] + k), pa.int64(), line[has])
            row = index - 1
            if (back := index < 0).any():
                row[back] += 1 + so_far[name] + np.searchsorted(self.lines[name], line[has[back]])
            # Some exporters write 0 for none.
            rows[has, k] = np.where((row >= 0) | ((index == 0) & (k > 0)), row, NOWHERE)
        return rows

    def _parsed(self, words: pa.Array, type: pa.DataType, lines: np.ndarray) -> np.ndarray:
        def parsed(count: int) -> np.ndarray | None:
            try:
                return pc.ascii_ltrim(words[:count], "+").cast(type).to_numpy()
            except pa.ArrowInvalid:
                return None

        if (numbers := parsed(len(words))) is None:
            bad = bisect_left(range(len(words)), True, key=lambda last: parsed(last + 1) is None)
            raise self._senseless(lines[bad])
        return numbers

    def _senseless(self, line: int) -> InputError:
        return InputError(f"line {self.first + line}: cannot make sense of {self._text[line].as_py()[:60]!r}")
