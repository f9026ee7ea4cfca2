"""Derivatives: differences within a quad, the 2 × 2 pixels that a GPU shades together.

A value that differs between pixels holds four numbers: at the pixel itself, across its row, across its
column, and across the diagonal. Only those that a derivative needs are ever computed.
"""

from typing import Any, NamedTuple

from precision.graph.tracing import Test
from precision.languages.spirv.values import choose
from precision.numbers.calls import built_in
from precision.numbers.value import Value


class Quad(NamedTuple):
    """Whether a pixel is in its quad's column of lesser x, and in its row of lesser y."""

    first_column: Any = True
    first_row: Any = True

    @built_in
    def derivative(self, op: str, x: Value) -> Value:
        """A plain derivative is the fine one. A coarse one is that of the first row or column."""
        if not x.data.ndim:
            return x - x
        if op.startswith("Fwidth"):
            return abs(self.derivative(f"DPdx{op[6:]}", x)) + abs(self.derivative(f"DPdy{op[6:]}", x))
        along, across = (self._columns, self._rows) if op.startswith("DPdx") else (self._rows, self._columns)
        first, second = along(across(x)[0] if op.endswith("Coarse") else x)
        return second - first

    def _columns(self, x: Value) -> tuple[Value, Value]:
        return _ordered(self.first_column, x[[0, 0, 2, 2]], x[[1, 1, 3, 3]])

    def _rows(self, x: Value) -> tuple[Value, Value]:
        return _ordered(self.first_row, x[[0, 1, 0, 1]], x[[2, 3, 2, 3]])


def _ordered(is_first: Any, own: Value, other: Value) -> tuple[Value, Value]:
    return choose(is_first, own, other), choose(is_first, other, own)


def steps_of(x: Value) -> tuple[Any, Any]:
    """The fine derivatives in x and in y, but for their signs, which a texture's footprint does not need."""
    return (x[[1, 0, 3, 2]] - x, x[[2, 3, 0, 1]] - x) if x.data.ndim else (0.0, 0.0)


def at_pixel(x: Any) -> Any:
    """A scalar at the pixel itself."""
    return x[0] if isinstance(x, Value | Test) and x.data.ndim else x
