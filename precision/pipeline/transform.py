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

    camera: np.ndarray  # (4, 4) VP, from world space to clip space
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


def camera_matrix(matrices: Matrices, number: NumberType) -> Value:
    with scope(matrix="the camera's matrix"):
        return number.of(matrices.camera)


def model_matrices(matrices: Matrices, number: NumberType) -> Value:
    with scope(matrix="the model matrix"):
        return number.of(matrices.models)


def premultiplied(matrices: Matrices, number: NumberType, fuse: bool) -> Value:
    """MVP = VP·M for each object, formed in `number`."""
    camera, model = camera_matrix(matrices, number), model_matrices(matrices, number)
    return stack([transform(camera, model[..., column], fuse) for column in range(4)], axis=-1)


def relative_to_eye(matrices: Matrices, triangles: int) -> Matrices:
    """The same transform about the eye. An engine subtracts in a wider type, so here nothing is rounded."""
    camera, eye, models, owner = matrices
    if models is None:
        models, owner = np.eye(4)[None], np.zeros(triangles, np.intp)
    camera, models = fractions(camera), fractions(models)
    camera[:, 3] += camera[:, :3] @ eye
    models[:, :3, 3] -= eye
    return Matrices(camera, 0 * eye, models, owner)


def to_clip_space(position: Value, matrices: Matrices, settings: Settings) -> Value:
    """Positions, (triangles, 3, 4), taken to clip space in the way that `settings.transform` names."""
    number, fuse = position.type, settings.fuse_transform
    if settings.transform == "camera-relative":
        matrices = relative_to_eye(matrices, len(position))
    if matrices.models is None:
        return transform(camera_matrix(matrices, number), position, fuse)
    match settings.transform:
        case "premultiplied":
            mvp = premultiplied(matrices, number, fuse)
        case "premultiplied64":
            mvp = number.of(premultiplied(matrices, cast(0, "float64").type, fuse=False))
        case _:
            world = transform(model_matrices(matrices, number)[matrices.owner, None], position, fuse)
            return transform(camera_matrix(matrices, number), world, fuse)
    return transform(mvp[matrices.owner, None], position, fuse)
