"""A glTF 2 file: the part of its JSON that says where triangles are, and the arrays in its buffers."""

from __future__ import annotations

import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import unquote

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError
from pydantic.alias_generators import to_camel

from precision.errors import InputError
from precision.limits import MESH_BYTES, no_larger

MAX_COUNT = 2**26  # of an accessor
COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
COMPRESSION = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
# How the names start of the extensions that are either read here or move no triangle.
UNDERSTOOD = (
    *("KHR_mesh_quantization", "EXT_mesh_gpu_instancing", "EXT_mesh_primitive_restart", "KHR_node_"),
    *("KHR_texture_", "EXT_texture_", "MSFT_texture_", "MSFT_packing_", "KHR_materials_", "ADOBE_materials_"),
    *("KHR_lights_", "EXT_lights_", "KHR_animation_", "KHR_interactivity", "KHR_xmp", "KHR_techniques_"),
)

Index = Annotated[int, Field(ge=0, lt=2**53)]
Real = FiniteFloat
T = TypeVar("T")


class Item(BaseModel):
    model_config = ConfigDict(defer_build=True, alias_generator=to_camel)


Model = TypeVar("Model", bound=Item)


class Buffer(Item):
    uri: str | None = None


class BufferView(Item):
    buffer: Index
    byte_offset: Index = 0
    byte_length: Index
    byte_stride: Index = 0


class Span(Item):
    buffer_view: Index | None = None
    byte_offset: Index = 0


class Numbers(Span):
    component_type: int


class Sparse(Item):
    count: Index
    indices: Numbers
    values: Span


class Accessor(Numbers):
    count: Index
    type: str
    normalized: bool = False
    sparse: Sparse | None = None


class Primitive(Item):
    attributes: dict[str, Index] = {}
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Index]] = []


class MeshItem(Item):
    name: str | None = None
    primitives: list[Primitive] = []
    weights: list[Real] = []


class NodeVisibility(Item):
    visible: bool = True


class Instancing(Item):
    attributes: dict[str, Index] = {}


class NodeExtensions(Item):
    visibility: NodeVisibility | None = Field(default=None, alias="KHR_node_visibility")
    instancing: Instancing | None = Field(default=None, alias="EXT_mesh_gpu_instancing")


class SceneNode(Item):
    name: str | None = None
    children: list[Index] = []
    mesh: Index | None = None
    skin: Index | None = None
    weights: list[Real] | None = None
    matrix: Annotated[list[Real], Field(min_length=16, max_length=16)] | None = None
    translation: tuple[Real, Real, Real] = (0, 0, 0)
    rotation: tuple[Real, Real, Real, Real] = (0, 0, 0, 1)
    scale: tuple[Real, Real, Real] = (1, 1, 1)
    extensions: NodeExtensions = Field(default_factory=NodeExtensions)


class Skin(Item):
    joints: list[Index]
    inverse_bind_matrices: Index | None = None


class Scene(Item):
    nodes: list[Index] = []


class TextureTransform(Item):
    offset: tuple[Real, Real] = (0, 0)
    rotation: Real = 0
    scale: tuple[Real, Real] = (1, 1)
    tex_coord: Index | None = None


class TextureExtensions(Item):
    transform: TextureTransform = Field(default_factory=TextureTransform, alias="KHR_texture_transform")


class TextureUse(Item):
    tex_coord: Index = 0
    extensions: TextureExtensions = Field(default_factory=TextureExtensions)


class Document(Item):
    extensions_required: list[str] = []
    scene: Index = 0
    scenes: list[Scene] = []
    nodes: list[SceneNode] = []
    meshes: list[MeshItem] = []
    skins: list[Skin] = []
    materials: list[dict[str, Any]] = []
    accessors: list[Accessor] = []
    buffer_views: list[BufferView] = []
    buffers: list[Buffer] = []


def validated(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as errors:
        error = errors.errors()[0]
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
        cause = "expected a JSON object" if error["type"] == "model_type" else error["msg"].lower()
        raise InputError(f"not valid glTF: {where.removeprefix('.') or 'the file'}: {cause}") from None


def item(items: Sequence[T], index: int, kind: str) -> T:
    if index >= len(items):
        raise InputError(f"points to {kind} {index}, which it does not hold")
    return items[index]


class GltfFile:
    """The checked `document` of a .gltf or .glb file. A buffer is read when it is first needed."""

    def __init__(self, path: Path) -> None:
        data, self._folder = path.read_bytes(), path.parent
        text, *self._binary = _chunks(data) if data.startswith(b"glTF") else [data]
        self._buffers: dict[int, bytes] = {}
        try:
            tree = json.loads(text)
        except (ValueError, RecursionError) as error:
            where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise InputError(f"not valid glTF: its JSON is broken{where}") from None
        if isinstance(tree, dict) and isinstance(tree.get("meshes"), dict):
            raise InputError("is glTF 1; convert it to glTF 2")
        self.document = validated(Document, tree)
        for name in self.document.extensions_required:
            if name in COMPRESSION:
                raise InputError(f"is compressed with {name}; export it without compression")
            if not name.startswith(UNDERSTOOD):
                raise InputError(
                    f"requires the extension {name!r}, which is not read; export it without that"
                )

    def read(self, index: int, *types: str) -> np.ndarray:
        """(count, width): an accessor of one of these types, with a normalized integer as its fraction."""
        accessor = item(self.document.accessors, index, "accessor")
        if accessor.type not in types:
            raise InputError(
                f"accessor {index} is {accessor.type[:20]!r}, where {' or '.join(types)} is needed"
            )
        if accessor.count > MAX_COUNT:
            raise InputError(f"accessor {index} has {accessor.count} items, past the limit of {MAX_COUNT}")
        width = WIDTHS[accessor.type]
        array = self._array(accessor, accessor.component_type, accessor.count, width)
        if sparse := accessor.sparse:
            rows = self._array(
                sparse.indices, sparse.indices.component_type, min(sparse.count, len(array)), 1
            )
            values = self._array(sparse.values, accessor.component_type, len(rows), width)
            array[indices_below(len(array), rows.ravel(), f"sparse accessor {index}")] = values
        if accessor.normalized and array.dtype.kind in "iu":
            return np.maximum(array / np.iinfo(array.dtype).max, -1)
        return array

    def _array(self, span: Span, component_type: int, count: int, width: int) -> np.ndarray:
        if component_type not in COMPONENT_TYPES:
            raise InputError(f"not valid glTF: there is no componentType {component_type}")
        dtype = np.dtype(COMPONENT_TYPES[component_type])
        if span.buffer_view is None or not count:
            return np.zeros((count, width), dtype)
        view = item(self.document.buffer_views, span.buffer_view, "bufferView")
        data = memoryview(self._buffer(view.buffer))[view.byte_offset :][: view.byte_length]
        stride = view.byte_stride or width * dtype.itemsize
        if span.byte_offset + (count - 1) * stride + width * dtype.itemsize > len(data):
            cut_short = len(data) < view.byte_length
            short = f"buffer {view.buffer}" if cut_short else f"bufferView {span.buffer_view}"
            raise InputError(f"{short} ends before the data that it should hold")
        return np.ndarray((count, width), dtype, data, span.byte_offset, (stride, dtype.itemsize)).copy()

    def _buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            self._buffers[index] = self._load(index, item(self.document.buffers, index, "buffer").uri)
        return self._buffers[index]

    def _load(self, index: int, uri: str | None) -> bytes:
        if uri is None:
            if index or not self._binary:
                raise InputError(f"buffer {index} has no uri, and no binary chunk stands for it")
            return self._binary[0]
        if "://" in uri[:16]:
            raise InputError(
                f"buffer {index} is at {uri[:60]!r}; put a copy beside the file, and point to that"
            )
        try:
            if uri.lower().startswith("data:"):
                from urllib.request import urlopen

                return bytes(urlopen(uri).read())
            return no_larger(self._folder / unquote(uri).replace("\\", "/"), MESH_BYTES).read_bytes()
        except InputError:
            raise
        except ValueError:
            raise InputError(f"buffer {index} has a broken uri") from None


def indices_below(count: int, indices: np.ndarray, user: str) -> np.ndarray:
    """`indices`, checked to point to one of `count` items."""
    if len(bad := indices[~((indices >= 0) & (indices < count))]):
        raise InputError(f"{user} points to item {bad[0]}, but there are only {count}")
    return indices.astype(np.intp)


def _chunks(data: bytes) -> list[bytes]:
    """The JSON and, if there is one, the binary chunk of a GLB file."""
    if data[4:8] == b"\1\0\0\0":
        raise InputError("is glTF 1; convert it to glTF 2")
    chunks: list[bytes] = []
    at = 12
    while len(chunks) < 2 and at + 8 <= len(data):
        (size,) = struct.unpack_from("<I", data, at)
        chunks.append(data[at + 8 : at + 8 + size])
        at += 8 + size
    if at > len(data) or not chunks:
        raise InputError("ends before its last chunk; the file is cut short")
    return chunks
