"""What a shader's variables hold, and choosing between two such things pixel by pixel.

A vector, matrix, array or struct is a tuple; a matrix is a tuple of columns. A scalar is a Python number or
bool while it is the same at every pixel, and otherwise traced. A float literal has no precision until it is
used. Where a shader takes derivatives, a traced scalar is four: see `derivatives.py`.
"""

from collections.abc import Callable, Iterator
from typing import Any

from precision.graph.tracing import Test
from precision.numbers.binary import INT32, UINT32, Integer
from precision.numbers.functions import cast
from precision.numbers.value import TRACING, Value, where


class UnsetFloat(float):
    """A variable that nothing has been stored in. It reads as zero, as in WebGL."""


class UnsetInt(int):
    """Likewise."""


class Double(float):
    """A literal of 64 bits."""


UNSET = (False, UnsetInt(), UnsetFloat())


def each(function: Callable[..., Any], *operands: Any) -> Any:
    """`function` component by component. A scalar goes with every component."""
    sizes = [len(x) for x in operands if isinstance(x, tuple)]
    if not sizes:
        return function(*operands)
    spread = (x if isinstance(x, tuple) else (x,) * sizes[0] for x in operands)
    return tuple(each(function, *parts) for parts in zip(*spread, strict=True))


def scalars(x: Any) -> Iterator[Any]:
    if isinstance(x, tuple):
        for part in x:
            yield from scalars(part)
    else:
        yield x


def as_vector(x: Any) -> tuple[Any, ...]:
    return x if isinstance(x, tuple) else (x,)


def alike(*operands: Any) -> list[Value]:
    """Numbers in the highest precision that any of them has. Literals alone are highp, or doubles."""
    highp = TRACING.get()
    types = {x.type for x in operands if isinstance(x, Value)}
    numbers = {type.number for type in types}  # type: ignore[attr-defined]
    if any(isinstance(x, int) for x in operands) or any(isinstance(number, Integer) for number in numbers):
        # An unsigned literal that is small is traced as signed, until it meets an unsigned number.
        is_unsigned = UINT32 in numbers or any(isinstance(x, int) and x >= 2**31 for x in operands)
        return [cast(x, UINT32 if is_unsigned else INT32) for x in operands]
    if any(isinstance(x, Double) for x in operands):
        return [cast(x, "float64") for x in operands]
    number = highp if highp in types or not types else min(types, key=lambda type: type.spacing(1))  # type: ignore[arg-type]
    return [number.of(x) for x in operands]


def both(p: Any, q: Any) -> Any:
    if isinstance(p, bool) or isinstance(q, bool):
        return False if p is False or q is False else q if p is True else p
    return p & q


def either(p: Any, q: Any) -> Any:
    if isinstance(p, bool) or isinstance(q, bool):
        return True if p is True or q is True else q if p is False else p
    return p | q


def invert(p: Any) -> Any:
    return not p if isinstance(p, bool) else ~p


def choose(condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition holds, and `b` elsewhere."""
    if a is b or isinstance(condition, bool):
        return a if a is b or condition else b
    if isinstance(a, tuple):
        return each(choose, condition, a, b)
    if isinstance(a, bool | Test):
        a, b = _given(condition, True, a), _given(condition, False, b)
        return a if a is b else either(both(condition, a), both(invert(condition), b))
    if not isinstance(a, int | float | Value):
        raise NotImplementedError("a choice between textures or pointers that differs between pixels")
    if type(a) is type(b) and not isinstance(a, Value) and a == b:
        return a
    return where(condition, *alike(a, b))


def _given(condition: Test, holds: bool, p: Any) -> Any:
    """`p` as a bool if it is the condition or its opposite, which is how `&&` and `||` are compiled."""
    if p is condition:
        return holds
    node = condition.data.flat[0]
    is_opposite = isinstance(p, Test) and node.operation == "invert" and node.operands[0] is p.data.flat[0]
    return not holds if is_opposite else p


def element(composite: tuple[Any, ...], index: Any, first: int = 0) -> Any:
    """composite[index − first]. An index that is out of range is clamped, as in WebGL."""
    if isinstance(index, int):
        return composite[max(0, min(index - first, len(composite) - 1))]
    if len(composite) == 1:
        return composite[0]
    half = len(composite) // 2
    lower, upper = element(composite[:half], index, first), element(composite[half:], index, first + half)
    return choose(index < first + half, lower, upper)


def with_element(composite: Any, path: tuple[Any, ...], new: Any) -> Any:
    """`composite` with `new` at the end of a path of indices."""
    if not path:
        return new
    index, *rest = path
    return tuple(
        old if (here := index == i) is False else choose(here, with_element(old, tuple(rest), new), old)
        for i, old in enumerate(composite)
    )
