"""An origin for each object, so that its vertices are small numbers however far away it stands."""

from dataclasses import replace

import numpy as np

from precision.errors import InputError
from precision.numbers.literal import floats, fractions
from precision.scene.case import Case
from precision.scene.matrices import product, translation
from precision.scene.objects import Object
from precision.scene.values import exact_array


def own_origins(case: Case) -> np.ndarray:
    """(objects, 3) whole numbers: the middle of each object that lies far out for its size, or 0."""
    with np.errstate(all="ignore"):  # a direction is nowhere
        points = floats(case.positions[..., :3]) / floats(case.positions[..., 3:])
    points[~np.isfinite(points)] = np.nan
    low, high = np.full((2, len(case.objects) or 1, 3), np.nan)
    np.fmin.at(low, _owner(case), np.fmin.reduce(points, axis=1))
    np.fmax.at(high, _owner(case), np.fmax.reduce(points, axis=1))
    middle = np.nan_to_num(np.rint(low / 2 + high / 2))
    far = abs(middle).max(axis=1) > (high / 2 - low / 2).max(axis=1) * 4
    return np.where(far[:, None], middle, 0)


def with_own_origins(case: Case) -> Case:
    """The same picture, with `own_origins` moved exactly from the positions into the model matrices."""
    if case.camera is None:
        raise InputError("is in world space, so the case needs a [camera]")
    origins, owner = fractions(own_origins(case)), _owner(case)
    positions = fractions(case.positions)
    positions[..., :3] -= positions[..., 3:] * origins[owner, None]
    objects = list(case.objects or [Object()])
    for index in np.flatnonzero((origins != 0).any(axis=1)):
        model, step = objects[index].model, translation(origins[index])
        objects[index] = replace(objects[index], model=step if model is None else product(model, step))
    moved = replace(case, positions=exact_array(positions, "positions"), objects=tuple(objects), owner=owner)
    return moved.as_an_engine()


def _owner(case: Case) -> np.ndarray:
    return np.zeros(len(case), np.intp) if case.owner is None else case.owner
