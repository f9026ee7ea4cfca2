"""Writing a changed case in the shape of the file that it came from, with that file's ground and meshes."""

import os
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.files import ANY_CASE, write_text
from precision.scene.case import Case
from precision.scene.edits import Edit
from precision.scene.formats.case_file import parse_case_file
from precision.scene.read import not_a_frame
from precision.scene.toml import assignments, section
from precision.scene.write import case_text, opening_lines, remarks


def rewrite_case(
    case: Case,
    source: Path | Case,
    edits: Iterable[Edit],
    path: Path,
    comment: str,
    then: Iterable[Edit] = (),
) -> None:
    """Write `case` as its own frame and camera, the geometry of `source`, and `edits`; and `then` some more.

    The source is a case file, or a case that has none. If the first three parts do not read back as exactly
    `case`, its triangles are written in their place.
    """
    text = None
    with suppress(InputError, ValueError):  # a mesh on another drive
        original = source.read_text(encoding="utf-8-sig") if isinstance(source, Path) else case_text(source)
        tables = tomllib.loads(original, parse_float=Decimal)
        for table in tables, *tables.get("object", ()):
            if "mesh" in table and isinstance(source, Path):
                mesh = (source.parent / table["mesh"].replace("\\", "/")).resolve()
                table["mesh"] = Path(os.path.relpath(mesh, path.parent.resolve())).as_posix()
        tables["edit"] = [*tables.get("edit", ()), *edits]
        mesh_line = assignments({"mesh": tables["mesh"]} if "mesh" in tables else {})
        shaped = "\n".join(
            [*remarks(comment), *mesh_line, *opening_lines(case, path.parent), *_geometry(tables), ""]
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        text = shaped if _same(not_a_frame(parse_case_file(shaped, path.parent, {})), case) else None
    lines = [(text or case_text(case, comment, path.parent)).rstrip(), *_geometry({"edit": then}), ""]
    write_text(path, ANY_CASE, "\n".join(lines))


def _geometry(tables: dict[str, Any]) -> Iterator[str]:
    if "ground" in tables:
        yield from section("[ground]", tables["ground"])
    for key in "triangle", "object", "edit":
        for table in tables.get(key, ()):
            yield from section(f"[[{key}]]", table)


def _same(a: Case, b: Case) -> bool:
    """Whether two cases have the same numbers, and the same settings on one triangle of each object."""

    def numbers(case: Case) -> list[np.ndarray]:
        return [case.positions, case.weights, *(c.values for c in case.components)]

    def settings(case: Case) -> str:
        return case_text(case.take(0 if case.owner is None else np.unique(case.owner, return_index=True)[1]))

    if len(a) != len(b) or len(a.components) != len(b.components) or settings(a) != settings(b):
        return False
    return all(((x == y) | ((x != x) & (y != y))).all() for x, y in zip(numbers(a), numbers(b), strict=True))
