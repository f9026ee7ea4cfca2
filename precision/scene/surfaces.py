"""Surfaces: the parts of a case that hang together, and giving one a depth bias or an origin of its own."""

from dataclasses import replace

import numpy as np

from precision.numbers.literal import floats, fractions
from precision.scene.case import Case
from precision.scene.matrices import product, translation
from precision.scene.objects import Bias, Object
from precision.scene.values import checked_array


def owners(case: Case) -> np.ndarray:
    return np.zeros(len(case), np.intp) if case.owner is None else case.owner


def connected_parts(case: Case) -> np.ndarray:
    """For each triangle, the first of those in its object that shared vertices join it to."""
    corners = np.column_stack([floats(case.positions).reshape(-1, 4) + 0.0, np.repeat(owners(case), 3)])
    vertex = np.unique(corners, axis=0, return_inverse=True)[1].reshape(-1, 3)
    part = np.arange(len(case))
    while True:
        least = np.full(vertex.max() + 1, len(case))
        np.minimum.at(least, vertex, part[:, None])
        joined = part.copy()
        np.minimum.at(joined, part, least[vertex].min(axis=1))
        while (joined != joined[joined]).any():
            joined = joined[joined]
        if (joined == part).all():
            return part
        part = joined


def with_bias(case: Case, chosen: np.ndarray, bias: Bias) -> Case:
    """`case` with a bias for the triangles of a mask. Part of an object becomes a draw of its own."""
    objects, owner = list(case.objects or [Object()]), owners(case).copy()
    for index in np.unique(owner[chosen]):
        members = owner == index
        if chosen[members].all():
            objects[index] = replace(objects[index], bias=bias)
        else:
            owner[members & chosen] = len(objects)
            objects.append(replace(objects[index], name=f"{objects[index].name} biased".strip(), bias=bias))
    return replace(case, objects=tuple(objects), owner=owner)


def own_origins(case: Case) -> np.ndarray:
    """(objects, 3) whole numbers: the middle of each object that lies far out for its size, or 0."""
    with np.errstate(all="ignore"):  # a direction is nowhere
        points = floats(case.positions[..., :3]) / floats(case.positions[..., 3:])
    points[~np.isfinite(points)] = np.nan
    low, high = np.full((2, len(case.objects) or 1, 3), np.nan)
    np.fmin.at(low, owners(case), np.fmin.reduce(points, axis=1))
    np.fmax.at(high, owners(case), np.fmax.reduce(points, axis=1))
    middle = np.nan_to_num(np.rint(low / 2 + high / 2))
    far = abs(middle).max(axis=1) > (high / 2 - low / 2).max(axis=1) * 4
    return np.where(far[:, None], middle, 0)


def with_own_origins(case: Case) -> Case:
    """The same picture, with `own_origins` moved exactly from the positions into the model matrices."""
    case.require_camera()
    origins, owner = fractions(own_origins(case)), owners(case)
    positions = fractions(case.positions)
    positions[..., :3] -= positions[..., 3:] * origins[owner, None]
    objects = list(case.objects or [Object()])
    for index in np.flatnonzero((origins != 0).any(axis=1)):
        model, step = objects[index].model, translation(origins[index])
        objects[index] = replace(objects[index], model=step if model is None else product(model, step))
    moved = replace(
        case, positions=checked_array(positions, "positions"), objects=tuple(objects), owner=owner
    )
    return moved.as_an_engine()
