"""A glTF scene at rest: each node's primitives as objects, with the node's transform as the model matrix.

What an engine does before the vertex transform is done here in float64, in one fixed order, so that it has
the same bits on every machine.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import mpmath
import numpy as np

from precision.errors import InputError
from precision.limits import check_counts
from precision.scene.formats.gltf_file import (
    GltfFile,
    Primitive,
    SceneNode,
    TextureTransform,
    TextureUse,
    indices_below,
    item,
    validated,
)
from precision.scene.formats.polygons import Mesh, assemble_runs
from precision.scene.keys import place
from precision.scene.matrices import IDENTITY, rank
from precision.scene.objects import Object
from precision.scene.schema import Provoking

TOPOLOGIES = {4: "list", 5: "strip", 6: "fan"}
# Each semantic that is read, its name here, and its accessor's types. Sets after the first are numbered.
ATTRIBUTES = {
    "TEXCOORD": ("uv", ["VEC2"]),
    "NORMAL": ("normal", ["VEC3"]),
    "COLOR": ("color", ["VEC3", "VEC4"]),
}
MAX_INSTANCES = 2**16
REVERSED = {
    "first": [0, 2, 1],
    "last": [1, 0, 2],
}  # a triangle's other winding, with the same provoking vertex

_mp = mpmath.MPContext()


def read_gltf(path: Path, provoking: Provoking) -> tuple[list[Mesh], list[str]]:
    """The primitives of the file's scene, depth first, and what was left out."""
    scene = _Scene(GltfFile(path), provoking)
    meshes, triangles = [], 0
    for mesh in scene.meshes():
        meshes.append(mesh)
        check_counts(triangles := triangles + len(mesh.faces))  # a small file can draw one mesh many times
    return meshes, scene.ignored


class _Scene:
    def __init__(self, file: GltfFile, provoking: Provoking) -> None:
        self.read, self.document, self.provoking = file.read, file.document, provoking
        self.nodes = self.document.nodes or [
            SceneNode(mesh=index) for index in range(len(self.document.meshes))
        ]
        self.ignored: list[str] = []
        self.parents: dict[int, int] = {}
        for index, node in enumerate(self.nodes):
            for child in node.children:
                if child in self.parents:
                    raise InputError(f"node {child} has two parents, but glTF nodes must form a tree")
                self.parents[child] = index
        self._world: dict[int, np.ndarray] = {}

    def meshes(self) -> Iterator[Mesh]:
        document = self.document
        tops = [index for index in range(len(self.nodes)) if index not in self.parents]
        stack = (item(document.scenes, document.scene, "scene").nodes if document.scenes else tops)[::-1]
        while stack:
            index = stack.pop()
            node, world = item(self.nodes, index, "node"), self.world(index)
            if node.extensions.visibility and not node.extensions.visibility.visible:
                self.ignored.append("hidden nodes")
                continue
            if node.mesh is not None:
                with place(f"node {index}"):
                    yield from self._drawn(node, node.mesh, world, f"node {index}")
            stack += node.children[::-1]

    def world(self, index: int) -> np.ndarray:
        """The matrix from a node's space to the world."""
        path: list[int] = []
        above = index
        while above not in self._world and above != -1:
            if len(path) > len(self.nodes):
                raise InputError(f"node {above} is its own ancestor, but glTF nodes must form a tree")
            path.append(above)
            above = self.parents.get(above, -1)
        for step in reversed(path):
            local = _local_matrix(item(self.nodes, step, "node"))
            self._world[step], above = _product(self._world.get(above, IDENTITY), local), step
        return self._world[index]

    def _drawn(self, node: SceneNode, index: int, world: np.ndarray, default_name: str) -> Iterator[Mesh]:
        mesh = item(self.document.meshes, index, "mesh")
        name = node.name or mesh.name or default_name
        objects: dict[tuple[int, bool], Object] = {}
        models = [IDENTITY] if node.skin is not None else [_product(world, m) for m in self._instances(node)]
        for primitive in mesh.primitives:
            if primitive.mode not in TOPOLOGIES or "POSITION" not in primitive.attributes:
                self.ignored.append(
                    "primitives with no position" if primitive.mode in TOPOLOGIES else "points and lines"
                )
                continue
            listed = primitive.attributes["POSITION"] if primitive.indices is None else primitive.indices
            check_counts(len(models) * (item(self.document.accessors, listed, "accessor").count // 3))
            weights = mesh.weights if node.weights is None else node.weights
            points = self._morphed(primitive, "POSITION", ["VEC3"], weights)
            points = points if node.skin is None else self._skinned(points, primitive, node.skin)
            material = (
                {}
                if primitive.material is None
                else item(self.document.materials, primitive.material, "material")
            )
            faces = self._faces(primitive, len(points))
            attributes = self._attributes(primitive, material, weights)
            blend = material.get("alphaMode") in ("BLEND", "MASK")
            for instance, model in enumerate(models):
                if not np.isfinite(model).all() or (model[3] != IDENTITY[3]).any():
                    raise InputError("its transform is not a finite translation, rotation and scale")
                flattens = rank(model) < 4  # no model matrix may, so it is applied here
                kept = None if flattens or (model == IDENTITY).all() else model
                label = name if len(models) == 1 else f"{name}[{instance}]"
                drawn = objects.setdefault((instance, blend), Object(label, kept, blend=blend))
                wound = faces[:, REVERSED[self.provoking]] if _mirrors(model) else faces
                yield Mesh(_applied(model, points) if flattens else points, wound, attributes, object=drawn)

    def _instances(self, node: SceneNode) -> list[np.ndarray]:
        given = node.extensions.instancing.attributes if node.extensions.instancing else {}
        types = {"TRANSLATION": "VEC3", "ROTATION": "VEC4", "SCALE": "VEC3"}
        columns = {key.lower(): self.read(given[key], types[key]) for key in types if key in given}
        if any(len(column) > MAX_INSTANCES for column in columns.values()):
            raise InputError(f"has more than the limit of {MAX_INSTANCES} instances")
        lists = (column.tolist() for column in columns.values())
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=False))
        return [_local_matrix(validated(SceneNode, row)) for row in rows] or [IDENTITY]

    def _faces(self, primitive: Primitive, vertices: int) -> np.ndarray:
        indices = (
            np.arange(vertices)
            if primitive.indices is None
            else self.read(primitive.indices, "SCALAR").ravel()
        )
        # The largest number of the type restarts a strip, unless a careless exporter gave it a vertex.
        restart = max(vertices, 256**indices.itemsize - 1)
        faces = assemble_runs(indices, restart, TOPOLOGIES[primitive.mode], self.provoking)
        return indices_below(vertices, faces, f"accessor {primitive.indices}")

    def _per_vertex(self, primitive: Primitive, index: int, *types: str) -> np.ndarray:
        values = self.read(index, *types).astype(np.float64)
        vertices = item(self.document.accessors, primitive.attributes["POSITION"], "accessor").count
        if len(values) != vertices:
            raise InputError(f"accessor {index} has {len(values)} items, for {vertices} vertices")
        return values

    def _morphed(
        self, primitive: Primitive, semantic: str, types: Sequence[str], weights: list[float]
    ) -> np.ndarray:
        values = self._per_vertex(primitive, primitive.attributes[semantic], *types)
        for weight, target in zip(weights, primitive.targets, strict=False):
            if weight and semantic in target:
                step = self._per_vertex(primitive, target[semantic], *types)[:, : values.shape[1]]
                values[:, : step.shape[1]] += weight * step
        return values

    def _skinned(self, points: np.ndarray, primitive: Primitive, index: int) -> np.ndarray:
        """`points` in world space, as the joints hold them. The node's own transform plays no part."""
        self.ignored.append("the rounding in skinning")
        skin, given = item(self.document.skins, index, "skin"), primitive.attributes
        joints = np.array([self.world(joint) for joint in skin.joints]).reshape(-1, 4, 4)
        if skin.inverse_bind_matrices is not None:
            unbind = self.read(skin.inverse_bind_matrices, "MAT4").reshape(-1, 4, 4).transpose(0, 2, 1)
            count = min(len(joints), len(unbind))
            joints = _product(joints[:count], unbind[:count])
        sets = [
            name[7:]
            for name in sorted(given)
            if name.startswith("JOINTS_") and f"WEIGHTS_{name[7:]}" in given
        ]
        posed = np.zeros_like(points)
        for n in sets:
            chosen, weights = (
                self._per_vertex(primitive, given[f"{kind}_{n}"], "VEC4") for kind in ("JOINTS", "WEIGHTS")
            )
            for joint, weight in zip(
                indices_below(len(joints), chosen, f"JOINTS_{n}").T, weights.T, strict=True
            ):
                posed += weight[:, None] * _applied(joints[joint], points)
        return posed if sets else points

    def _attributes(
        self, primitive: Primitive, material: dict[str, Any], weights: list[float]
    ) -> dict[str, np.ndarray]:
        attributes = {}
        for stem, (name, types) in ATTRIBUTES.items():
            for semantic in sorted(primitive.attributes):
                if match := re.fullmatch(rf"{stem}(?:_0|_([1-9]\d*))?", semantic):
                    attributes[name + (match[1] or "")] = self._morphed(primitive, semantic, types, weights)
        applied: dict[str, TextureTransform] = {}
        for use in _texture_uses(material):
            transform = use.extensions.transform
            name = f"uv{(use.tex_coord if transform.tex_coord is None else transform.tex_coord) or ''}"
            transform.tex_coord = None
            if name in attributes and name not in applied:
                attributes[name], applied[name] = _transformed(attributes[name], transform), transform
            elif name in applied and transform.model_dump() != applied[name].model_dump():
                self.ignored.append("the texture transforms of all but a material's first texture")
        return attributes


def _texture_uses(material: dict[str, Any]) -> Iterator[TextureUse]:
    """The textures of a material and of its extensions, with the base colour's first."""
    found, tables = [], [material]
    for table in tables:
        inner = {key: value for key, value in table.items() if isinstance(value, dict) and key != "extras"}
        found += [(key, value) for key, value in inner.items() if key.endswith("Texture")]
        tables += inner.values()
    found.sort(key=lambda use: use[0] not in ("baseColorTexture", "diffuseTexture"))
    return (validated(TextureUse, use) for _, use in found)


def _transformed(uv: np.ndarray, transform: TextureTransform) -> np.ndarray:
    """Scaled, turned and offset. The turn is counterclockwise in an image whose v grows downward."""
    u, v = (uv * transform.scale).T
    if transform.rotation:
        cos, sin = float(_mp.cos(transform.rotation)), float(_mp.sin(transform.rotation))
        u, v = cos * u + sin * v, cos * v - sin * u
    return np.stack([u, v], axis=1) + transform.offset


def _local_matrix(node: SceneNode) -> np.ndarray:
    if node.matrix:
        return np.array(node.matrix).reshape(4, 4).T
    x, y, z, w = node.rotation
    s = 2 / (x * x + y * y + z * z + w * w or 1)  # a stored quaternion is only nearly of unit length
    rotation = [
        [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
        [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
        [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
    ]
    matrix = np.eye(4)
    matrix[:3, :3] = np.array(rotation) * node.scale
    matrix[:3, 3] = node.translation
    return matrix


def _mirrors(matrix: np.ndarray) -> bool:
    """Whether its determinant is negative, in which case glTF's front faces run clockwise."""
    return bool(np.linalg.slogdet(matrix[:3, :3].astype(np.float64)).sign < 0)


def _applied(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each point under one affine matrix, or under its own."""
    return _product(matrix[..., :3, :3], points[..., None])[..., 0] + matrix[..., :3, 3]


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b`, summed in one fixed order."""
    total = a[..., :1] * b[..., :1, :]
    for k in range(1, a.shape[-1]):
        total = total + a[..., k : k + 1] * b[..., k : k + 1, :]
    return total
