"""A RenderDoc vertex-output export as a case."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.scene.arrays import with_triangles
from precision.scene.build import case_of
from precision.scene.case import Case
from precision.scene.formats.capture_table import CellValues, Export, parse_numbers, parse_table
from precision.scene.formats.polygons import assemble
from precision.scene.keys import checked
from precision.scene.schema import Capture, Provoking

NEEDED = {"viewport": "--viewport WxH", "api": "--api gl|d3d|vulkan", "topology": "--topology list|strip|fan"}
_PER_PRIMITIVE = " (Per-Prim)"
_CLIP_POSITION = re.compile(r"(.*[._])?(sv|gl)_position0?|_sig\d+\._child0|_position", re.IGNORECASE)
# Names that vertex buffers go by. Only the first kind never names a varying.
_INPUT = re.compile(r"(in[._].*|_input\d+|a_.*|attrib(ute)?\d+|position0?)(\.[xyzw])?", re.IGNORECASE)
_NOT_POSITION = re.compile(r"normal|tangent|colou?r|texcoord|blend|weight|joint|bone", re.IGNORECASE)


def parse_capture(text: str, given: Mapping[str, Any]) -> Case:
    """The draw that `text` lists. `given` has the keys of `Capture`, which an export leaves out."""
    table = parse_table(text)
    if not table.cells:
        raise InputError("there is a header, but no vertex follows it")
    names = _column_names(table)
    numbers = parse_numbers(table)
    notes = _check_position(names, numbers, given.get("api"))
    if missing := [option for key, option in NEEDED.items() if key not in given]:
        hint = " (its restart row suggests a strip)" if table.restarts and "topology" not in given else ""
        raise InputError(f"a capture does not record how it was drawn; give {', '.join(missing)}{hint}")
    described = checked(Capture, given)
    faces = _faces(table, described.topology, described.provoking)
    return case_of(described, lambda empty: _with_rows(empty, table, names, numbers, faces, notes))


def _with_rows(
    empty: Case, table: Export, names: list[str], numbers: CellValues, faces: np.ndarray, notes: list[str]
) -> Case:
    lost = numbers.unread[faces, :4].any(axis=(1, 2))
    faces = faces[~lost]
    positions = np.where(numbers.unread, 0, numbers.values)[:, :4]
    for row, column in np.argwhere(~np.isfinite(positions))[:1]:
        cell = f"line {table.lines[row]}, column {names[column]!r}"
        raise InputError(f"{cell}: a position must be finite, not {table.cells[row][column]}")
    case = with_triangles(
        empty, positions, dict(zip(names[4:], numbers.values.T[4:], strict=True)), faces=faces
    )

    slack = numbers.slack[faces]
    components = []
    for column, component in enumerate(case.components, start=4):
        flat = numbers.integer[column] or table.names[column].endswith(_PER_PRIMITIVE)
        present = ~numbers.unread[faces, column].any(axis=1)
        if not present.all():
            notes.append(f"{component.name} is left out of {(~present).sum()} triangles, where it reads ---.")
        if present.any():
            component = replace(component, qualifier="flat" if flat else "smooth")
            present, lossy = None if present.all() else present, _unless_zero(slack[..., column])
            components.append(replace(component, present=present, slack=lossy))

    if lost.any():
        notes.append(f"{lost.sum()} triangles are left out: a vertex of each lies beyond its buffer (---).")
    if table.cut_short:
        notes.append("RenderDoc cut the table short (...), so the rest of the draw is not measured.")
    if flats := [c.name for c in components if c.qualifier == "flat"]:
        notes.append(f"Integer and per-primitive varyings are flat by default: {', '.join(flats)}.")
    if any(re.search("(clip|cull)distance", name, re.IGNORECASE) for name in names):
        notes.append("Clip and cull distances are measured like any varying, and cut nothing away.")
    if not components:
        notes.append("The capture has no varyings, so window depth is measured.")
    if slack.any():
        notes.append(_lost_digits(numbers))
    notes.append("A capture starts at clip positions, so damage done before them cannot be seen in it.")
    case = replace(
        case, components=tuple(components), notes=tuple(notes), position_slack=_unless_zero(slack[..., :4])
    )
    return case if components else case.with_depth()


def _column_names(table: Export) -> list[str]:
    names = []
    for column, name in enumerate(table.names, start=3):
        name = name.removesuffix(_PER_PRIMITIVE)
        name = re.sub(r" ([0-3])$", lambda m: "." + "xyzw"[int(m[1])], name)  # v0.x numbers the components
        name = re.sub(r"\.[XYZW]$", lambda m: m[0].lower(), name)
        if not name or name in names:
            raise InputError(f"header: column {column} " + (f"repeats {name!r}" if name else "has no name"))
        names.append(name)
    return names


def _check_position(names: list[str], numbers: CellValues, api: str | None) -> list[str]:
    """Refuse a table that does not start with a clip position. Gives a note where that is only inferred."""
    stem = names[0].removesuffix(".x") if names else ""
    if names[:4] != [f"{stem}.{axis}" for axis in "xyzw"]:
        raise InputError(
            f"columns 3 to 6 are {', '.join(names[:4]) or 'missing'}, not a clip position's x, y, z, w, "
            "so this looks like a VS Input export; export VS Output, or the last stage before the rasterizer"
        )
    if _CLIP_POSITION.fullmatch(stem):
        return []
    # A SPIR-V compiler may call the position anything, so here the other evidence has to decide.
    w = numbers.values[~numbers.unread[:, 3], 3]
    if (
        str(api).lower() == "d3d"
        or _NOT_POSITION.search(stem)
        or any(_INPUT.fullmatch(name) for name in names)
        or (np.isin(w, (0, 1, -1)).all() and "output" not in stem.lower())
    ):
        raise InputError(
            f"{stem!r} does not look like a clip position, so this looks like a VS Input export; export "
            f"VS Output, or if this is it, rename {stem!r} to gl_Position in the header"
        )
    return [f"{stem} is taken as the clip position, which holds only if this is a VS Output export."]


def _faces(table: Export, topology: str, provoking: Provoking) -> np.ndarray:
    count = len(table.cells)
    runs = np.split(np.arange(count), list(table.restarts))
    if topology == "list":
        # A restart is legal in a list, but a run that it leaves unfinished is far more likely a strip's.
        for run, line in zip(runs, table.restarts.values(), strict=False):
            if len(run) % 3:
                raise InputError(
                    f"line {line}: a restart row after {len(run)} vertices means a strip or a fan, "
                    "but --topology is list"
                )
        if len(runs[-1]) % 3 and not table.cut_short:
            raise InputError(
                f"{len(runs[-1])} vertices are not a whole number of triangles; is --topology list right?"
            )
    for row in range(1, count):
        before, here = table.vtx[row - 1 : row + 1]
        if not (before.isdecimal() and here.isdecimal()) or row in table.restarts:
            continue
        # Whole triangles can be deleted from a list; any other gap or order would join the wrong vertices.
        whole = topology == "list" and row % 3 == 0 and (float(here) - float(before)) % 3 == 1
        if float(here) != float(before) + 1 and not whole:
            raise InputError(
                f"line {table.lines[row]}: VTX {here} follows {before}; keep the rows as exported"
            )
    return np.concatenate([assemble(run, topology, provoking) for run in runs])


def _unless_zero(slack: np.ndarray) -> np.ndarray | None:
    return slack if slack.any() else None


def _lost_digits(numbers: CellValues) -> str:
    lossy = numbers.slack > 0
    with np.errstate(over="ignore"):
        ulps = numbers.slack[lossy] / np.spacing(abs(numbers.values[lossy]).astype(np.float32))
    return (
        f"This export shows at most {numbers.places} decimal places, so {lossy.sum()} of its {lossy.size} "
        f"numbers may differ from the GPU's, by up to {ulps.max():,.0f} float32 ulps. For every digit, set "
        'Tools > Settings > General > "Maximum decimal places on float values" to 13 or more in RenderDoc, '
        "and export again."
    )
