"""Which vertices of a list, strip or fan make each triangle."""

import numpy as np

from precision.scene.case import Provoking

TOPOLOGIES = ("list", "strip", "fan")


def assemble(vertices: np.ndarray, topology: str, provoking: Provoking) -> np.ndarray:
    """(triangles, 3) of `vertices`, all wound alike, each with its provoking vertex at the stated end."""
    if topology == "list":
        return vertices[: len(vertices) // 3 * 3].reshape(-1, 3)
    i = np.arange(len(vertices) - 2)
    odd = i % 2
    if topology == "strip":
        corners = (i, i + 1 + odd, i + 2 - odd) if provoking == "first" else (i + odd, i + 1 - odd, i + 2)
    else:
        corners = (i + 1, i + 2, 0 * i) if provoking == "first" else (0 * i, i + 1, i + 2)
    return vertices[np.stack(corners, axis=1)]


def assemble_runs(indices: np.ndarray, restart: int, topology: str, provoking: Provoking) -> np.ndarray:
    """`assemble` for each run of `indices` between those that equal `restart`."""
    runs = np.split(indices, np.flatnonzero(indices == restart))
    return np.concatenate([assemble(run[run != restart], topology, provoking) for run in runs])
