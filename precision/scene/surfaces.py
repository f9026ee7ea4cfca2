"""Surfaces: the parts of a case that hang together, and giving one of them a depth bias."""

from dataclasses import replace

import numpy as np

from precision.numbers.literal import floats
from precision.scene.case import Case
from precision.scene.objects import Bias, Object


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
        mine = owner == index
        if chosen[mine].all():
            objects[index] = replace(objects[index], bias=bias)
        else:
            owner[mine & chosen] = len(objects)
            objects.append(replace(objects[index], name=f"{objects[index].name} biased".strip(), bias=bias))
    return replace(case, objects=tuple(objects), owner=owner)
