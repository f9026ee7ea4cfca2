"""What a vertex shader is run on, and what it gives."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from precision.errors import InputError
from precision.languages.feeds import Feed
from precision.languages.shader import Shader
from precision.measuring.frames.linking import INSTANCE_NUMBER, VERTEX_NUMBER
from precision.numbers.literal import exact_array
from precision.scene.frames.frame import array_of
from precision.scene.frames.primitives import instance_count, primitives
from precision.scene.frames.schema import Draw


class Assembly(NamedTuple):
    """The shader runs once for each vertex that is used, in each instance."""

    vertex: np.ndarray  # (runs,) the number of each run's vertex
    instance: np.ndarray  # (runs,)
    corners: np.ndarray  # (primitives, 1 to 3) runs, one instance after another
    per_instance: int  # primitives

    @classmethod
    def of(cls, draw: Draw, provoking: str) -> "Assembly":
        own, count = primitives(draw, provoking), instance_count(draw)
        used, corners = np.unique(own, return_inverse=True)
        corners = corners.reshape(own.shape) + len(used) * np.arange(count)[:, None, None]
        instance = np.repeat(np.arange(count), len(used))
        return cls(np.tile(used, count), instance, corners.reshape(-1, own.shape[1]), len(own))

    @property
    def bytes(self) -> int:
        return 2 * self.vertex.nbytes + self.corners.nbytes

    def stream(self, draw: Draw, shader: Shader, feed: Feed) -> np.ndarray:
        """One number for each run. The components that an attribute lacks are 0, 0, 0, 1."""
        if feed.input in (*VERTEX_NUMBER, *INSTANCE_NUMBER):
            return (self.vertex if feed.input in VERTEX_NUMBER else self.instance).astype(np.float64)
        if feed.input not in shader.inputs:  # a vertex is in no quad
            return np.zeros(len(self.vertex))
        rows = self.vertex if feed.input in draw.vertices else self.instance
        array, shape = (
            array_of((draw.per_instance | draw.vertices)[feed.input]),
            shader.inputs[feed.input].shape,
        )
        if len(shape) < 2 and (array.shape[1:] in ((1,), (2,), (3,), (4,)) or array.shape[1:] == shape):
            column, array = sum(feed.part), array[:, None] if array.ndim == 1 else array
            if column >= array.shape[1]:
                return np.full(len(rows), float(column == 3))
            return exact_array(array[rows, column])
        if array.shape[1:] != shape:
            raise InputError(f"each row of {feed.input} must have the shape {shape}, not {array.shape[1:]}")
        return exact_array(array[rows, *feed.part])


class Vertices(NamedTuple):
    """The vertex shader's results as float64s, by their names, for each run."""

    assembly: Assembly
    results: Mapping[str, np.ndarray]
    unsettled: np.ndarray

    @property
    def bytes(self) -> int:
        return sum(each.nbytes for each in self.results.values())

    def result(self, name: str | None, default: float = 0.0) -> np.ndarray:
        return self.results.get(name or "", np.broadcast_to(default, len(self.unsettled)))

    @property
    def position(self) -> np.ndarray:
        """(runs, 4) in clip space."""
        return np.stack([self.result(f"gl_Position.{axis}") for axis in "xyzw"], axis=-1)

    @property
    def fill_the_viewport(self) -> bool:
        """Whether they are those of a full-screen pass: none is within the viewport, nor in perspective."""
        x, y, _, w = self.position.T
        return bool(((w == 1) & (abs(x) >= 1) & (abs(y) >= 1)).all())
