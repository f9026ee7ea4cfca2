"""The range of values that a triangle truly takes, and how far outside it an extrapolated one lies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from precision.numbers.literal import floats
from precision.scene.case import Case


def vertex_range(case: Case, index: int, triangles: Any) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of one component on each triangle. Towards a direction it has no limit."""
    component = case.components[index]
    values = floats(component.values[triangles])
    if component.qualifier == "smooth":
        weights = floats(case.weights[triangles])
        with np.errstate(all="ignore"):
            values = values / np.where(weights.any(axis=1, keepdims=True), weights, 1)
    return np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)


def overshoot(case: Case, index: int, triangle: np.ndarray, columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """How far each value is above that range, or below it if negative; 0 where its truth is inside."""
    found = np.zeros(len(triangle))
    if (
        len(triangle)
        and index < len(case.components)
        and case.components[index].qualifier in ("smooth", "noperspective")
    ):
        first = triangle.min()
        low, high = (
            end[triangle - first] for end in vertex_range(case, index, slice(first, triangle.max() + 1))
        )
        rows = np.flatnonzero((columns["truth"] < low) | (columns["truth"] > high))
        found[rows] = columns["value"][rows] - np.clip(columns["value"][rows], low[rows], high[rows])
    return found
