"""The range of values that a triangle truly takes, and how far outside it an extrapolated one lies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from precision.numbers.literal import floats
from precision.scene.case import Case
from precision.scene.outputs import Component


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
    found, output = np.zeros(len(triangle)), case.outputs[index]
    if len(triangle) and isinstance(output, Component) and output.qualifier in ("smooth", "noperspective"):
        span = slice(triangle.min(), triangle.max() + 1)
        low, high = (end[triangle - span.start] for end in vertex_range(case, index, span))
        rows = np.flatnonzero((columns["truth"] < low) | (columns["truth"] > high))
        found[rows] = columns["value"][rows] - np.clip(columns["value"][rows], low[rows], high[rows])
    return found
