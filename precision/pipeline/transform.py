"""The vertex transform: the ways in which a model matrix and a camera can meet a vertex."""

from typing import NamedTuple

import numpy as np

from precision.numbers.functions import cast
from precision.numbers.literal import fractions
from precision.numbers.scope import scope
from precision.numbers.value import NumberType, Value, mul_add, multiply_then_add, stack
from precision.pipeline.settings import Settings


class Matrices(NamedTuple):
    """What takes a case's positions to clip space, as exact arrays."""

    projection: np.ndarray | None  # (4, 4) P, or None where `view` is all of VP
    view: np.ndarray  # (4, 4) V
    eye: np.ndarray  # (3,)
    models: np.ndarray | None  # (objects, 4, 4) M, or None for positions in world space
    owner: np.ndarray | None  # (triangles,) each one's object


@scope(fields="xyzw")
def transform(matrix: Value, position: Value, fuse: bool = True) -> Value:
    """A 4 × 4 matrix times each position, summed in the order of its columns."""
    x, y, z, w = (position[..., i, None] for i in range(4))
    added = mul_add if fuse else multiply_then_add
    from_x = matrix[..., 0] * x
    from_xy = added(matrix[..., 1], y, from_x)
    from_xyz = added(matrix[..., 2], z, from_xy)
    transformed = added(matrix[..., 3], w, from_xyz)
    return transformed


def product(a: Value, b: Value, name: str, fuse: bool) -> Value:
    """The matrix a·b, for one `b` or for many."""
    columns = []
    for column in range(4):
        with scope(name=f"column {column} of {name}"):
            columns.append(transform(a, b[..., column], fuse))
    return stack(columns, axis=-1)


def loaded(matrix: np.ndarray, name: str, number: NumberType) -> Value:
    with scope(matrix=f"the {name} matrix"):
        return number.of(matrix)


def view_projection(matrices: Matrices, number: NumberType, fuse: bool) -> Value:
    """VP, formed in `number`."""
    if matrices.projection is None:
        return loaded(matrices.view, "camera's", number)
    projection = loaded(matrices.projection, "projection", number)
    return product(projection, loaded(matrices.view, "view", number), "VP", fuse)


def premultiplied(matrices: Matrices, number: NumberType, fuse: bool) -> Value:
    """MVP = VP·M for each triangle, formed in `number`."""
    vp = view_projection(matrices, number, fuse)
    if matrices.models is None:
        return vp
    mvp = product(vp, loaded(matrices.models, "model", number), "MVP", fuse)
    return mvp[matrices.owner, None]


def relative_to_eye(matrices: Matrices, triangles: int) -> Matrices:
    """The same transform about the eye. An engine subtracts in a wider type, so here nothing is rounded."""
    projection, view, eye, models, owner = matrices
    if models is None:
        models, owner = np.eye(4)[None], np.zeros(triangles, np.intp)
    view, models = fractions(view), fractions(models)
    view[:, 3] += view[:, :3] @ eye
    models[:, :3, 3] -= eye
    return Matrices(projection, view, 0 * eye, models, owner)


def to_clip_space(position: Value, matrices: Matrices, settings: Settings) -> Value:
    """Positions, (triangles, 3, 4), taken to clip space in the way that `settings.transform` names."""
    number, fuse = position.type, settings.fuse_transform
    if settings.transform == "camera-relative":
        matrices = relative_to_eye(matrices, len(position))
    if settings.transform == "premultiplied":
        matrix = premultiplied(matrices, number, fuse)
    elif settings.transform == "premultiplied64":
        float64 = cast(0, "float64").type  # which is traced too, when `number` is
        matrix = number.of(premultiplied(matrices, float64, fuse=False))
    else:
        matrix = view_projection(matrices, number, fuse)
        if matrices.models is not None:
            model = loaded(matrices.models, "model", number)[matrices.owner, None]
            world = transform(model, position, fuse)
            position = world
    clip = transform(matrix, position, fuse)
    return clip
