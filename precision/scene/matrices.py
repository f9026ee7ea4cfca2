"""Exact 4 × 4 matrices that act on column vectors."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.numbers.literal import fractions
from precision.scene.values import checked_array, wrong_shape

IDENTITY = np.eye(4)
IDENTITY.flags.writeable = False


def square_matrix(values: Any, name: str) -> np.ndarray:
    """Four rows of four finite numbers, as an exact array."""
    matrix = checked_array(values, name)
    if matrix.shape != (4, 4):
        raise wrong_shape(name, "4 rows of 4 numbers", matrix)
    return matrix


def invertible_matrix(values: Any, name: str) -> np.ndarray:
    matrix = square_matrix(values, name)
    if rank(matrix) < 4:
        raise InputError(f"{name}: the matrix is singular, so it flattens the scene")
    return matrix


def affine_matrix(values: Any, name: str) -> np.ndarray:
    """An invertible matrix that keeps points points, as a model or a view matrix does."""
    matrix = invertible_matrix(values, name)
    if (matrix[3] != IDENTITY[3]).any():
        hint = "; transpose it, as it was written for row vectors" if (matrix[:3, 3] == 0).all() else ""
        raise InputError(f"{name}: the last row must be 0, 0, 0, 1{hint}")
    return matrix


def rank(matrix: np.ndarray) -> int:
    """The number of independent rows, by exact elimination."""
    rows, count = fractions(matrix), 0
    while len(rows):
        pivot, rows = rows[0], rows[1:]
        for column in np.flatnonzero(pivot != 0)[:1]:
            rows, count = rows - rows[:, column, None] / pivot[column] * pivot, count + 1
    return count


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b` with no rounding."""
    return fractions(a) @ fractions(b)


def translation(offset: Sequence[Fraction | int] | np.ndarray) -> np.ndarray:
    matrix = fractions(IDENTITY)
    matrix[:3, 3] = offset
    return matrix
