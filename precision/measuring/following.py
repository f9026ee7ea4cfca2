"""One triangle set up by the pipeline itself, as a graph."""

from dataclasses import fields, replace
from typing import Any

from precision.graph.following import Follower, Run
from precision.graph.nodes import Node
from precision.graph.tracing import Tracer, call
from precision.measuring.config import load_triangles
from precision.measuring.measurement import Measurement
from precision.numbers.scope import scope
from precision.numbers.value import NumberType, Value
from precision.pipeline.raster import Formula
from precision.pipeline.rasterize import rasterize


class Followed:
    """The set-up of a measurement's only triangle, along the branches that it takes."""

    def __init__(self, measurement: Measurement) -> None:
        self.run = Run()
        self.case, config = measurement.case, measurement.config
        self.measurement = measurement
        self.nodes: list[Node] = []
        self.follower = follower = Follower(config.number, self.run, self.nodes)
        types: dict[str, Any] = {field.name: getattr(config, field.name) for field in fields(config)}
        followers: dict[str, Any] = {
            name: follower.like(x) for name, x in types.items() if isinstance(x, NumberType)
        }
        self.config = config
        triangles = call(follower, load_triangles, self.case, replace(config, **followers))
        self.raster = call(follower, rasterize, triangles, measurement.raster.frame, config.settings)

    def traced(self, formula: Formula, piece: int, x: Any, y: Any) -> list[Any]:
        """The very graph that measuring runs, on this triangle's set-up."""
        tracer = Tracer(self.config.number)
        inputs = [Value(tracer, value[piece].data) for value in formula.shared()]
        for name, coordinate in ("pixel_x", x), ("pixel_y", y):
            with scope(name=name):
                inputs.append(call(tracer, tracer.of, coordinate))
        result = call(tracer, formula.flat, *inputs)
        return list(result) if isinstance(result, tuple) else [call(tracer, tracer.of, result)]
