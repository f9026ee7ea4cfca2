"""A kernel or an interpolation method as source text, and a method as a kernel."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from precision.errors import InputError, unknown
from precision.graph.export.code import as_code
from precision.graph.export.dialects import GLSL, HLSL, C
from precision.graph.export.fpcore import as_fpcore
from precision.graph.nodes import Graph
from precision.graph.tracing import Shape, trace_kernel
from precision.measuring import Config, fixing
from precision.numbers import names
from precision.numbers.scope import scope
from precision.numbers.value import NotAVector, NumberType
from precision.pipeline.methods import Corners, chosen_method
from precision.pipeline.settings import Framebuffer, Settings

DIALECTS = {"c": C, "glsl": GLSL, "hlsl": HLSL}
LANGUAGES = (*DIALECTS, "fpcore")
# Of a method's inputs.
SHAPES: dict[str, Shape] = dict.fromkeys(["xs", "ys", "ws", "values", "weights"], (3,))
SHAPES |= dict.fromkeys(["x", "y", "width", "height"], ())


def export(
    kernel: Callable[..., Any] | str, to: str, number: str | NumberType | None = None, **options: Any
) -> str:
    """Source text that does what a kernel or a method does, operation for operation.

    Parameters
    ----------
    kernel : a function, a shader or an FPCore formula; or the name of a method, such as "barycentric".
    to : "c", "glsl", "hlsl" or "fpcore".
    number : the type that it computes in; float32, unless an FPCore formula has its own.
    options : for a function, the length of each argument that is a vector, as in `normal=3`. For a method,
        the settings of `pr.measure`.

    >>> print(export(lambda a, b, t: a + t * (b - a), "fpcore").splitlines()[-1])
      (+ a (* t (- b a))))
    """
    if isinstance(kernel, str):
        return export_method(to, Config.of(number=number, method=kernel, **options))
    name = getattr(kernel, "__name__", None) or getattr(kernel, "name", "f").rsplit(".", 1)[0]
    number = names.number(number or getattr(kernel, "number", "float32"))
    if hasattr(kernel, "shapes"):
        kernel, _ = fixing(kernel, options)
        shapes = {name: shape for name, shape in kernel.shapes.items() if name not in options}
    else:
        shapes = _shapes(kernel, options)
    try:
        with scope(integers_as_floats=str(to).strip().lower() == "fpcore"):
            graph = trace_kernel(kernel, number, shapes)
    except NotAVector:
        raise InputError("an argument is used as a vector; give its length, as in normal=3") from None
    return _text(graph, "f" if name == "<lambda>" else name, to, number)


def _shapes(function: Callable[..., Any], lengths: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    parameters = inspect.signature(function).parameters
    for name, length in lengths.items():
        if name not in parameters:
            raise unknown("argument", name, parameters)
        if length not in range(1, 17):
            raise InputError(f"{name} is the length of a vector, from 1 to 16, not {length!r}")
    return {name: (lengths[name],) if name in lengths else () for name in parameters}


def method_kernel(method: str, **settings: Any) -> Callable[..., Any]:
    """An interpolation method as a kernel, for `bound`, `measure_kernel` and the rest.

    It takes three numbers each for the corners' window `xs` and `ys`, clip `ws`, attribute `values` and
    `weights`, then the point `x`, `y` and the viewport's `width` and `height`. The corners of "homogeneous"
    are clip x and y, with y downward. `settings` are those of `pr.measure`.
    """
    return _kernel(Config.of(method=method, **settings).settings)


def _kernel(settings: Settings) -> Callable[..., Any]:
    if settings.method == "unsplit":
        raise InputError(
            "the method unsplit is no formula of the corners, so it cannot be exported or be a kernel"
        )

    def method(
        xs: Any, ys: Any, ws: Any, values: Any, weights: Any, x: Any, y: Any, width: Any, height: Any
    ) -> Any:
        formula = chosen_method(Framebuffer(width, height), settings, refined=settings.slivers == "refined")
        return formula(Corners(*map(tuple, (xs, ys, ws, values, weights))), x, y)  # type: ignore[arg-type]

    method.__name__ = settings.method_name
    method.shapes = SHAPES  # type: ignore[attr-defined]
    return method


def export_method(to: str, config: Config) -> str:
    """The method as a function of one triangle's `Corners` and a window point."""
    graph = trace_kernel(_kernel(config.settings), config.number, SHAPES)
    unused = {node for node in graph.inputs[-2:] if node not in graph.nodes}
    graph = replace(graph, inputs=tuple(node for node in graph.inputs if node not in unused))
    return _text(graph, config.settings.method_name, to, config.number)


def _text(graph: Graph, name: str, to: str, number: NumberType) -> str:
    if (language := str(to).strip().lower()) not in LANGUAGES:
        raise unknown("language", to, LANGUAGES)
    if language == "fpcore":
        return as_fpcore(graph, name, number)
    return as_code(graph, name, DIALECTS[language])
