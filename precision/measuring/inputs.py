"""Which of a kernel's inputs are vectors. An array of shape (5, 3) may be five vectors or fifteen numbers.

A kernel that knows, such as a shader, says so in an attribute `shapes`. For a Python function, arrays are
numbers unless it takes one apart or they do not broadcast that way; and matrices if it takes one apart twice.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.graph.nodes import Graph, behind
from precision.graph.tracing import Shape, trace_kernel
from precision.numbers.value import NotAVector, NumberType

Arrays = Mapping[str, np.ndarray]


def fixing(kernel: Any, inputs: Mapping[str, Any], ranges: bool = False) -> tuple[Any, Mapping[str, Any]]:
    """A kernel with what is no number built in, such as a shader's textures, and the other inputs."""
    return kernel.fixing(inputs, ranges) if hasattr(kernel, "fixing") else (kernel, inputs)


def traced_on(function: Callable[..., Any], number: NumberType, arrays: Arrays) -> tuple[Graph, Shape]:
    """The function's graph, and the shape of its samples."""
    function = function.sampled(arrays) if hasattr(function, "sampled") else function
    known = getattr(function, "shapes", None) or {
        name: ()
        for name, kind in getattr(function, "__annotations__", {}).items()
        if kind in (float, "float")
    }
    shapes = {name: tuple(known.get(name, ())) for name in arrays}
    open_ = {name: x.shape for name, x in arrays.items() if name not in known and x.ndim}
    # Once there is any vector, every array of two or more axes that could hold vectors does.
    tables = {name: shape[-1:] for name, shape in open_.items() if shape[1:] and 2 <= shape[-1] <= 4}
    if _samples(arrays, shapes) is None:
        shapes |= tables
    while True:
        try:
            graph = trace_kernel(function, number, shapes)
            break
        except NotAVector as error:
            sources = [node.words.get("input") for node in behind([error.value.data.item()])]
            numbers = [name for name in sources if name in open_ and not shapes[name]]
            matrices = [n for n in sources if n in tables and len(shapes[n]) == 1 and open_[n][-2] <= 4]
            if numbers:
                name = next((name for name in numbers if name in tables), None) or _likeliest(numbers, open_)
                shapes |= {n: shapes[n] or shape for n, shape in tables.items()} | {name: open_[name][-1:]}
            elif len(matrices) == 1:
                shapes[matrices[0]] = open_[matrices[0]][-2:]
            else:
                raise
    return _with_lone_vectors(function, number, arrays, shapes, open_, graph)


def _likeliest(names: list[str], shapes: Mapping[str, Shape]) -> str:
    """Which of the arrays behind a vector is one: that which has 2 to 4 components, or else the shortest."""
    by_size = {shapes[name][-1]: name for name in reversed(names)}
    likely = [name for size, name in by_size.items() if 2 <= size <= 4]
    if len(likely) > 1:
        raise InputError(
            f"input {' or '.join(sorted(likely))} may be the vector; "
            "give one vector as [[…]], or annotate a parameter that is numbers as `float`"
        )
    return likely[0] if likely else by_size[min(by_size, key=lambda size: (size == 1, size))]


def _with_lone_vectors(
    function: Callable[..., Any],
    number: NumberType,
    arrays: Arrays,
    shapes: dict[str, Shape],
    open_: Mapping[str, Shape],
    graph: Graph,
) -> tuple[Graph, Shape]:
    """A list as long as the vectors that it meets is one more vector, unless it could be a number each."""
    lone = {name: shape for name, shape in open_.items() if not shapes[name] and shape in shapes.values()}
    if (samples := _samples(arrays, shapes | lone)) is None:
        listed = ", ".join(f"{name} {x.shape}" for name, x in arrays.items())
        raise InputError(f"the inputs' shapes do not broadcast: {listed}")
    for name, shape in lone.items():
        if samples[-1:] == shape:
            raise InputError(
                f"input {name} may be one vector or {shape[0]} numbers; "
                f"give one vector as [[…]], or annotate the parameter as `{name}: float`"
            )
    return trace_kernel(function, number, shapes | lone) if lone else graph, samples


def _samples(arrays: Arrays, shapes: Mapping[str, Shape]) -> Shape | None:
    """What the arrays broadcast to without their components' axes, if they do."""
    for name, x in arrays.items():
        if shapes[name] and x.shape[-len(shapes[name]) :] != shapes[name]:
            raise InputError(f"input {name} has the shape {x.shape}, which must end in {shapes[name]}")
    with suppress(ValueError):
        return np.broadcast_shapes(*(x.shape[: x.ndim - len(shapes[name])] for name, x in arrays.items()))
    return None
