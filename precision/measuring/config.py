"""The options of a measurement, and how a case enters the pipeline under them."""

import os
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.numbers import names
from precision.numbers.scope import scope
from precision.numbers.value import NumberType, Value
from precision.pipeline.profiles import read_profile
from precision.pipeline.raster import Raster, rasterize
from precision.pipeline.settings import Frame, Settings
from precision.pipeline.transform import Matrices, to_clip_space
from precision.pipeline.vertices import Triangles
from precision.scene.case import Case, Component

TYPES = ("number", "storage", "varying", "attribute_storage")


@dataclass(frozen=True)
class Config:
    """The arithmetic's type, the types that vertices are stored and results returned in, and the settings."""

    number: NumberType
    storage: NumberType
    varying: NumberType
    settings: Settings
    attribute_storage: NumberType | None = None  # for attributes and weights, where it is not `storage`
    profile: str | None = None  # the name or file that gave the defaults

    @classmethod
    def of(cls, /, profile: str | os.PathLike[str] | None = None, **options: Any) -> "Config":
        """From `pr.measure`'s keywords. An option that is None keeps its default, or the profile's."""
        if profile is None:
            return cls._of(options)
        given = {name: value for name, value in options.items() if value is not None}
        defaults = read_profile(profile)
        try:
            cls._of(defaults)
        except InputError as error:
            raise InputError(f"{profile}: {error}") from None
        if _plain(given.get("method")) == "homogeneous":  # which has no vertex to snap
            defaults.pop("subpixel_bits", None)
        if "storage" in given:
            defaults.pop("attribute_storage", None)
        return replace(cls._of(defaults | given), profile=str(profile))

    @classmethod
    def _of(cls, options: dict[str, Any]) -> "Config":
        known = [*TYPES, *(field.name for field in fields(Settings))]
        for name in options.keys() - known:
            raise unknown("option", name, known)
        given = {name: value for name, value in options.items() if value is not None}
        if given.get("subpixel_bits") == "off":  # None cannot say so against a profile
            del given["subpixel_bits"]
        if "method" in given:
            given["method"] = _plain(given["method"])
        number = names.number(given.pop("number", "float32"))
        storage, varying = (names.number(given.pop(name, number)) for name in ("storage", "varying"))
        attributes = names.number(given.pop("attribute_storage")) if "attribute_storage" in given else None
        return cls(number, storage, varying, Settings(**given), attributes)

    def varying_of(self, component: Component) -> NumberType:
        """The type that one component's result is rounded to."""
        stays = component.qualifier == "depth" and not self.settings.depth_as_varying
        return self.number if stays else self.varying

    def describe(self) -> dict[str, Any]:
        """Every option as plain JSON data."""
        types = {name: getattr(getattr(self, name), "name", None) for name in TYPES}
        return {"profile": self.profile} | types | self.settings.describe()


def _plain(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def frame_of(case: Case) -> Frame:
    provoking = 0 if case.provoking == "first" else 2
    return Frame(*case.viewport, case.y_axis == "up", case.depth_range == "zero-to-one", provoking)


@scope(stage="input")
def load_triangles(case: Case, config: Config) -> Triangles:
    """A case's vertices stored, read into the type under study and taken to clip space."""

    def stored(exact: np.ndarray, storage: NumberType | None) -> Value:
        return config.number.of((storage or config.storage).of(exact))

    with scope(fields="xyzw"):
        position = stored(case.positions, config.storage)
    if case.camera is not None:
        camera = case.camera
        projection = np.array(camera.projection) if camera.projection else None
        view, eye = np.array(camera.view or camera.rows), np.array(camera.origin)
        matrices = Matrices(projection, view, eye, case.models(), case.owner)
        position = to_clip_space(position, matrices, config.settings)
    values = np.stack([component.values for component in case.components], axis=-1)
    with scope(carries="weight"):
        weight = stored(case.point_weights(), config.attribute_storage)
    with scope(carries=[component.name for component in case.components]):
        attribute = stored(values, config.attribute_storage)
    qualifiers = tuple(component.qualifier for component in case.components)
    source, is_cut = np.arange(len(case)), np.zeros((len(case), 3), bool)
    return Triangles(position, weight, attribute, qualifiers, source, is_cut)


def draw(case: Case, config: Config) -> Raster:
    return rasterize(load_triangles(case, config), frame_of(case), config.settings)
