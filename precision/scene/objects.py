"""The state of a draw: its object, with a model matrix and a depth bias, and the depth buffer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np

from precision.errors import InputError, unknown
from precision.scene.values import choice, finite_number, flag, place

Cull = Literal["none", "back", "front"]
DepthFormat = Literal["unorm16", "unorm24", "float32"]
DepthTest = Literal["less", "less-equal", "greater", "greater-equal", "off"]
CULLS, DEPTH_FORMATS, DEPTH_TESTS = get_args(Cull), get_args(DepthFormat), get_args(DepthTest)


@dataclass(frozen=True)
class Bias:
    """A depth bias, in the units and signs of the case's API. A `clamp` of 0 sets no limit."""

    constant: Fraction = Fraction(0)
    slope: Fraction = Fraction(0)
    clamp: Fraction = Fraction(0)

    @classmethod
    def of(cls, given: Bias | Mapping[str, Any]) -> Bias:
        """From a table such as `{"constant": 4, "slope": 1}`."""
        numbers = {}
        for key, value in _table(cls, given).items():
            with place(key):
                numbers[key] = finite_number(value)
        return cls(**numbers)


@dataclass(frozen=True, eq=False)
class Object:
    """What the triangles of one draw share. Triangles that were given outside any object have no name."""

    name: str = ""
    model: np.ndarray | None = None  # 4 × 4, exact, from its positions to world space
    bias: Bias = Bias()
    blend: bool = False  # if so, it hides nothing
    cull: Cull = "none"


@dataclass(frozen=True)
class DepthBuffer:
    """How depth is stored and tested."""

    format: DepthFormat = "unorm24"
    test: DepthTest | None = None  # None lets the nearer surface win; see `Case.depth_test`
    clamp: bool = False  # whether depth is clamped to its range, in place of clipping at near and far

    @classmethod
    def of(cls, given: DepthBuffer | Mapping[str, Any] | str) -> DepthBuffer:
        """From a format's name, or a table such as `{"format": "float32", "test": "greater"}`."""
        table = vars(cls()) | ({"format": given} if isinstance(given, str) else _table(cls, given))
        test = table["test"]
        return cls(
            choice("format", table["format"], DEPTH_FORMATS),
            None if test is None else choice("test", str(test).replace("_", "-"), DEPTH_TESTS),
            flag("clamp", table["clamp"]),
        )


def _table(kind: type, given: Any) -> dict[str, Any]:
    """`given` as a dict whose keys are all fields of the dataclass `kind`."""
    known = [field.name for field in fields(kind)]
    table = vars(given) if isinstance(given, kind) else given
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of {', '.join(known)}")
    for key in table:
        if key not in known:
            raise unknown("key", key, known)
    return dict(table)
