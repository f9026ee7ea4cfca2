"""PLY meshes, in text or binary."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from precision.errors import InputError
from precision.limits import check_counts
from precision.scene.formats.polygons import Mesh, assemble_runs, triangulated, within

HEADER_BYTES = 2**24
ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"float": "f4", "double": "f8"}
TYPES |= {np.dtype(code).name: code for code in [*TYPES.values(), "i8", "u8", "f2"]}  # as in `uint8`
# The vertex properties that each attribute goes by. The first set that a file has is taken.
ATTRIBUTES = {
    "uv": ("texture_u texture_v", "u v", "s t", "texture_s texture_t"),
    "normal": ("nx ny nz", "normal_x normal_y normal_z"),
    "color": ("red green blue alpha", "red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b"),
}


class Property(NamedTuple):
    name: str
    type: np.dtype
    length_type: np.dtype | None = None  # if it is a list


@dataclass
class Element:
    """A table of the file. A list property's `values` are those of all rows, one after another."""

    count: int
    properties: list[Property] = field(default_factory=list)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    lengths: dict[str, np.ndarray] = field(default_factory=dict)


def read_ply(path: Path) -> tuple[list[Mesh], list[str]]:
    """The file's faces in order, and what was left out."""
    elements = _elements(path)
    vertex = elements.get("vertex", Element(0))
    if not (xyz := _columns(vertex, "x y z")):
        raise InputError("its vertices have no x, y and z")
    points, attributes = np.column_stack(xyz), {}
    for name, spellings in ATTRIBUTES.items():
        if columns := next(filter(None, (_columns(vertex, names) for names in spellings)), None):
            attributes[name] = np.column_stack([*map(_fraction, columns)] if name == "color" else columns)

    meshes, ignored = [], ["loose edges"] if elements.get("edge", Element(0)).count else []
    if (face := elements.get("face")) and face.count:
        meshes.append(_polygons(face, points, attributes))
        ignored += ["the colours of whole faces"] if "red" in face.values else []
    if (strips := elements.get("tristrips")) and strips.count:
        indices, sizes = _indices(strips, len(points), least=-1)
        for strip in np.split(indices, np.cumsum(sizes)[:-1]):
            meshes.append(Mesh(points, assemble_runs(strip, -1, "strip", "last"), attributes))
    return meshes, ignored


def _columns(element: Element, names: str) -> list[np.ndarray]:
    """All of these properties, or none."""
    scalars = {p.name for p in element.properties if p.length_type is None}
    return [element.values[name] for name in names.split()] if scalars >= {*names.split()} else []


def _fraction(channel: np.ndarray) -> np.ndarray:
    """A colour stored in integers, from 0 to 1."""
    return channel / (65535 if channel.itemsize == 2 else 255) if channel.dtype.kind in "iu" else channel


def _indices(element: Element, vertices: int, least: int = 0) -> tuple[np.ndarray, np.ndarray]:
    name = "vertex_index" if "vertex_index" in element.values else "vertex_indices"
    if name not in element.values:
        raise InputError("its faces have no list vertex_indices")
    indices = element.values[name]
    if len(bad := indices[~((indices >= least) & (indices < vertices) & (indices % 1 == 0))]):
        raise InputError(f"a face points to vertex {bad[0]}, but they run from 0 to {vertices - 1}")
    return indices.astype(np.intp), element.lengths[name]


def _polygons(face: Element, points: np.ndarray, attributes: dict[str, np.ndarray]) -> Mesh:
    corners, sizes = _indices(face, len(points))
    faces = triangulated(points[corners], sizes)
    attributes, present = {name: values[corners] for name, values in attributes.items()}, {}
    if "texcoord" in face.values:  # a pair for each corner, or nothing on a face with no texture
        lengths = face.lengths["texcoord"]
        for k in np.flatnonzero((lengths != 0) & (lengths != 2 * sizes))[:1]:
            raise InputError(f"face {k} has {sizes[k]} corners, but {lengths[k]} numbers in its texcoord")
        textured, uv = np.repeat(lengths != 0, sizes), np.zeros((len(corners), 2))
        uv[textured] = face.values["texcoord"].reshape(-1, 2)
        if textured.any():
            attributes["uv"], present["uv"] = uv, textured[faces[:, 0]]
    return Mesh(points[corners], faces, attributes, present)


def _elements(path: Path) -> dict[str, Element]:
    with path.open("rb") as file:
        start = file.read(HEADER_BYTES)
    header = re.match(rb"(?:\xef\xbb\xbf)?\s*ply\b(.*?)[\r\n][ \t]*end_header[ \t]*", start, re.S | re.I)
    if not header:
        raise InputError("not a PLY file: it has no header from 'ply' to 'end_header'")
    order, elements = _declared(header[1].decode(errors="replace").splitlines())
    check_counts(elements.get("face", Element(0)).count)
    # The header's own line end, since binary data may start with the byte of a line feed or a return.
    body = path.read_bytes()[header.end() :].removeprefix(b"\r").removeprefix(b"\n")
    if order == "=":  # as binary doubles, so that one decoder serves both
        try:
            body = np.array(body.split(), np.float64).tobytes()
        except ValueError as error:
            raise InputError(
                f"its rows hold something that is no number: {str(error)[-60:].split(': b')[-1]}"
            ) from None
    at = 0
    for name, element in elements.items():
        try:
            at = _decode(element, body, at, order)
        except IndexError:
            raise InputError(f"ends before its last {name}") from None
    if at < len(body if order == "=" else body.rstrip(b"\0\r\n ")):
        raise InputError("holds more numbers than its header declares")
    return elements


def _declared(lines: list[str]) -> tuple[str, dict[str, Element]]:
    order, elements, element = None, {}, Element(0)
    for number, line in enumerate(lines, start=1):
        match line.lower().split():
            case ["format", encoding, *_] if encoding in ORDERS:
                order = ORDERS[encoding]
            case ["element", name, count] if count.isdecimal() and len(count) < 19:
                element = elements[name] = Element(int(count))
            case ["property", "list", length, type, name] if length in TYPES and type in TYPES:
                element.properties.append(Property(name, np.dtype(TYPES[type]), np.dtype(TYPES[length])))
            case ["property", type, name] if type in TYPES:
                element.properties.append(Property(name, np.dtype(TYPES[type])))
            case ["format" | "element" | "property", *_]:
                raise InputError(f"line {number}: cannot make sense of {line[:60]!r}")
    if order is None:
        raise InputError("its header has no format line")
    return order, elements


def _decode(element: Element, body: bytes, start: int, order: str) -> int:
    """Fill in the element's values from the bytes at `start`. Gives where they end, or raises IndexError."""

    def view(type: np.dtype) -> np.ndarray:
        """The number that starts at each byte."""
        stored = np.dtype(np.float64) if order == "=" else np.dtype(order + type.char)
        return np.ndarray(max(len(body) - stored.itemsize + 1, 0), stored, body, strides=(1,))

    views = [
        (view(p.type), None if p.length_type is None else view(p.length_type)) for p in element.properties
    ]

    def walked(rows: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Where each property's values start in the first rows, how many there are, and the end."""
        at, found = start, []
        for items, counter in views * rows:
            length = 1 if counter is None else counter.item(at)
            if not 0 <= length <= len(body):
                raise IndexError
            at += 0 if counter is None else counter.itemsize
            found.append((at, int(length)))
            at += int(length) * items.itemsize
        starts, lengths = np.array(found, np.int64).reshape(rows, len(views), 2).T
        return starts, lengths, at

    count = element.count if views else 0
    if count > len(body):
        raise IndexError
    # Most files have rows of one size, so try that before walking them one by one.
    starts, lengths, end = walked(min(count, 1))
    starts, lengths = starts + (end - start) * np.arange(count), lengths.repeat(count, axis=1)
    end = start + (end - start) * count
    counted = (
        (counter, starts[k], lengths[k]) for k, (_, counter) in enumerate(views) if counter is not None
    )
    if end > len(body) or any((counter[at - counter.itemsize] != n).any() for counter, at, n in counted):
        starts, lengths, end = walked(count)
    if end > len(body):
        raise IndexError
    for (name, type, _), (items, _), at, n in zip(element.properties, views, starts, lengths, strict=True):
        values = items[np.repeat(at, n) + within(n) * items.itemsize]
        typed = values.astype(type)
        # Text may hold what its declared integer type cannot. That is kept as typed, and never wrapped.
        element.values[name] = typed if type.kind == "f" or (typed == values).all() else values
        element.lengths[name] = n
    return end
