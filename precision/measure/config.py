"""The options of a measurement, and how a case enters the pipeline under them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from precision.errors import unknown
from precision.numbers import names
from precision.numbers.value import NumberType, Value
from precision.pipeline.raster import Raster, rasterize
from precision.pipeline.settings import Frame, Settings
from precision.pipeline.vertices import Triangles, transform
from precision.scene.case import Case


@dataclass(frozen=True)
class Config:
    """The arithmetic's type, the types that vertices are stored and results returned in, and the settings."""

    number: NumberType
    storage: NumberType
    varying: NumberType
    settings: Settings

    @classmethod
    def of(cls, **options: Any) -> "Config":
        """From `pr.measure`'s keywords. An option that is None keeps its default."""
        types, choices = ("number", "storage", "varying"), [field.name for field in fields(Settings)]
        for name in options.keys() - {*types, *choices}:
            raise unknown("option", name, [*types, *choices])
        given = {name: value for name, value in options.items() if value is not None}
        if isinstance(given.get("method"), str):
            given["method"] = given["method"].strip().lower()
        number = names.number(given.pop("number", "float32"))
        storage, varying = (names.number(given.pop(name, number)) for name in ("storage", "varying"))
        return cls(number, storage, varying, Settings(**given))

    def describe(self) -> dict[str, Any]:
        """Every option as plain JSON data."""
        types = {"number": self.number.name, "storage": self.storage.name, "varying": self.varying.name}
        return types | self.settings.describe()


def frame_of(case: Case) -> Frame:
    provoking = 0 if case.provoking == "first" else 2
    return Frame(*case.viewport, case.y_axis == "up", case.depth_range == "zero-to-one", provoking)


def load_triangles(case: Case, config: Config) -> Triangles:
    """A case's vertices stored, read into the type under study and taken to clip space."""

    def stored(exact: np.ndarray) -> Value:
        return config.number.of(config.storage.of(exact))

    position = stored(case.positions)
    if case.camera is not None:
        position = transform(config.number.of(case.camera.matrix), position)
    attribute = stored(np.stack([component.values for component in case.components], axis=-1))
    qualifiers = tuple(component.qualifier for component in case.components)
    source, is_cut = np.arange(len(case)), np.zeros((len(case), 3), bool)
    return Triangles(position, stored(case.point_weights()), attribute, qualifiers, source, is_cut)


def draw(case: Case, config: Config) -> Raster:
    return rasterize(load_triangles(case, config), frame_of(case), config.settings)
