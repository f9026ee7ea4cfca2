"""Wavefront OBJ meshes. Each corner of a face picks its own position, texture coordinate and normal."""

import re
from pathlib import Path

import numpy as np

from precision.errors import InputError
from precision.scene.formats.polygons import Mesh, triangulated

ABSENT = -1
LISTS = ("v", "vt", "vn")  # in the order of a corner's indices
WINDOWS_NAN = re.compile(r"1\.#(IND|QNAN|SNAN)\d*|nan\(\w*\)")  # how printf shows a flat face's normal there


def read_obj(path: Path) -> tuple[list[Mesh], list[str]]:
    """The file's faces in order, and what was left out."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")  # only names and comments are not ASCII
    if "\0" in text:
        raise InputError("not UTF-8 text; save the file as UTF-8")
    listed: dict[str, list[list[float]]] = {name: [] for name in LISTS}
    colors: list[list[float]] = []
    corners: list[list[int]] = []
    sizes, lines, ignored = [], [], []
    continued = ""
    for number, typed in enumerate([*WINDOWS_NAN.sub("nan", text).split("\n"), ""], start=1):
        line, continued = continued + typed.partition("#")[0].rstrip(), ""
        try:
            match line.lower().split():
                case ["v" | "vt" | "vn" | "f", *_] if line.endswith("\\"):  # a name may end in one too
                    continued = line[:-1] + " "
                case ["v" | "vn" as name, *fields]:
                    x, y, z = map(float, fields[:3])
                    listed[name].append([x, y, z])
                    if name == "v":
                        colors.append([*map(float, fields[3:6])] if len(fields) >= 6 else [])
                case ["vt", u, *fields]:
                    listed["vt"].append([float(u), float(fields[0]) if fields else 0.0])
                case ["f", *fields] if len(fields) >= 3:
                    corners += [_corner(field, listed) for field in fields]
                    sizes.append(len(fields))
                    lines += [number] * len(fields)
                case ["f" | "vt", *_]:
                    raise ValueError
                case ["l" | "p" | "curv" | "surf", *_]:
                    ignored.append("points, lines and curves")
        except ValueError:
            raise InputError(f"line {number}: cannot make sense of {line[:60]!r}") from None
    if not corners:
        return [], ignored

    v, vt, vn = np.array(corners).T
    for name, index in ("v", v), ("vt", vt):
        for k in np.flatnonzero(index >= len(listed[name]))[:1]:
            raise InputError(f"line {lines[k]}: this face points to nothing among the {name} lines")
    if (vn >= len(listed["vn"])).any():
        vn, ignored = (
            np.where(vn < len(listed["vn"]), vn, ABSENT),
            [*ignored, "normals that it does not list"],
        )
    points = np.array(listed["v"])[v]
    faces = triangulated(points, np.array(sizes))

    colored = np.where(np.array([*map(bool, colors)])[v], v, ABSENT)
    sources = {
        "uv": (listed["vt"], vt),
        "normal": (listed["vn"], vn),
        "color": ([color or [0.0] * 3 for color in colors], colored),
    }
    present = {name: (index[faces] != ABSENT).all(axis=1) for name, (_, index) in sources.items()}
    attributes = {
        name: np.array(rows)[index] for name, (rows, index) in sources.items() if present[name].any()
    }
    return [Mesh(points, faces, attributes, present)], ignored


def _corner(field: str, listed: dict[str, list[list[float]]]) -> list[int]:
    """The rows that `v/vt/vn` points to. Indices count from 1, or back from the end of the list so far."""
    rows = [ABSENT] * 3
    for k, (typed, name) in enumerate(zip(field.split("/"), LISTS, strict=False)):
        if typed not in ("", "0") or name == "v":  # some exporters write 0 for none
            index = int(typed)
            row = index - 1 if index >= 0 else len(listed[name]) + index
            rows[k] = row if 0 <= row < 2**62 else 2**62  # past any list
    return rows
