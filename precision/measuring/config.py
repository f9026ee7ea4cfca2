"""The options of a measurement, and how a case enters the pipeline under them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.numbers import names
from precision.numbers.scope import scope
from precision.numbers.value import NumberType, Value, where
from precision.pipeline.profiles import read_profile
from precision.pipeline.raster import Raster
from precision.pipeline.rasterize import rasterize
from precision.pipeline.settings import Framebuffer, Settings
from precision.pipeline.transform import Matrices, to_clip_space
from precision.pipeline.vertices import Triangles
from precision.scene.case import Case
from precision.scene.outputs import Component

BATCH = 2**13  # triangles at a time, so that a large mesh's temporaries stay small
TYPES = ("number", "storage", "varying", "attribute_storage")
PER_ATTRIBUTE = ("storage", "varying")


@dataclass(frozen=True)
class Config:
    """The arithmetic's type, the types that vertices are stored and results returned in, and the settings."""

    number: NumberType
    storage: NumberType
    varying: NumberType
    settings: Settings
    attribute_storage: NumberType | None = None  # for attributes and weights, where it is not `storage`
    profile: str | None = None  # the name or file that gave the defaults
    by_attribute: Mapping[str, Mapping[str, NumberType]] = field(default_factory=dict)  # for `PER_ATTRIBUTE`
    given_for_all: tuple[str, ...] = field(default=(), compare=False)  # those outrank a case's own types

    @classmethod
    def of(cls, /, profile: str | os.PathLike[str] | None = None, **options: Any) -> "Config":
        """From `pr.measure`'s keywords. An option that is None keeps its default, or the profile's."""
        by_attribute = {}
        for option in PER_ATTRIBUTE:
            options[option], by_name = _types_by_name(options.get(option))
            by_attribute[option] = {name: names.number(type) for name, type in by_name.items()}
        for_all = tuple(option for option in PER_ATTRIBUTE if options[option] is not None)
        return replace(cls._over_profile(profile, options), by_attribute=by_attribute, given_for_all=for_all)

    @classmethod
    def _over_profile(cls, profile: str | os.PathLike[str] | None, options: dict[str, Any]) -> "Config":
        if profile is None:
            return cls._of(options)
        given = {name: value for name, value in options.items() if value is not None}
        defaults = read_profile(profile)
        try:
            cls._of(defaults)
        except InputError as error:
            raise InputError(f"{profile}: {error}") from None
        if _in_lower_case(given.get("method")) == "homogeneous":  # which has no vertex to snap
            defaults.pop("subpixel_bits", None)
        if "storage" in given:
            defaults.pop("attribute_storage", None)
        return replace(cls._of(defaults | given), profile=str(profile))

    @classmethod
    def _of(cls, options: dict[str, Any]) -> "Config":
        known = [*TYPES, *(setting.name for setting in fields(Settings))]
        for name in options.keys() - known:
            raise unknown("option", name, known)
        given = {name: value for name, value in options.items() if value is not None}
        if given.get("subpixel_bits") == "off":  # None cannot say so against a profile
            del given["subpixel_bits"]
        if "method" in given:
            given["method"] = _in_lower_case(given["method"])
        number = names.number(given.pop("number", "float32"))
        storage, varying = (names.number(given.pop(name, number)) for name in ("storage", "varying"))
        attributes = names.number(given.pop("attribute_storage")) if "attribute_storage" in given else None
        return cls(number, storage, varying, Settings(**given), attributes)

    def varying_of(self, component: Component) -> NumberType:
        """The type that one component's result is rounded to."""
        stays = component.qualifier == "depth" and not self.settings.depth_as_varying
        return self._own("varying", component) or (self.number if stays else self.varying)

    def storage_of(self, component: Component) -> NumberType:
        """The type that holds one component at the vertices."""
        return self._own("storage", component) or self.attribute_storage or self.storage

    def _own(self, option: str, c: Component) -> NumberType | None:
        given = self.by_attribute.get(option, {})
        in_case = None if option in self.given_for_all else getattr(c, option)
        return given.get(c.name) or given.get(c.attribute) or (names.number(in_case) if in_case else None)

    def fitting(self, case: Case) -> Case:
        """A user's case, refused if a type was given for an attribute that it does not have."""
        known = dict.fromkeys(name for c in case.components for name in (c.attribute, c.name))
        for option, types in self.by_attribute.items():
            for name in types.keys() - known.keys():
                raise InputError(f"{option}: {unknown('attribute', name, known)}")
        return case

    def describe(self) -> dict[str, Any]:
        """Every option as plain JSON data."""
        types: dict[str, Any] = {name: getattr(getattr(self, name), "name", None) for name in TYPES}
        for option, own in self.by_attribute.items():
            types[option] += "".join(f",{name}={type.name}" for name, type in own.items())
        return {"profile": self.profile} | types | self.settings.describe()


def _types_by_name(given: Any) -> tuple[Any, Mapping[str, Any]]:
    """The type for all and the types by attribute, from a type, a dict or "float16,uv=float32"."""
    if isinstance(given, Mapping):
        return None, given
    if not isinstance(given, str):
        return given, {}
    parts = [part.rpartition("=") for part in given.split(",")]
    for_all = [type for _, equals, type in parts if not equals]
    return for_all[-1] if for_all else None, {name.strip(): type for name, equals, type in parts if equals}


def _in_lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def frame_of(case: Case) -> Framebuffer:
    provoking = 0 if case.provoking == "first" else 2
    y_up, zero_to_one = case.y_axis == "up", case.depth_range == "zero-to-one"
    return Framebuffer(*case.viewport, y_up, zero_to_one, provoking, case.samples, case.clamps_depth)


@scope(stage="input")
def load_triangles(case: Case, config: Config) -> Triangles:
    """A case's vertices stored, read into the type under study and taken to clip space."""
    matrices = None
    if camera := case.camera:
        projection = np.array(camera.projection) if camera.projection else None
        view, eye = np.array(camera.view or camera.rows), np.array(camera.origin)
        matrices = Matrices(projection, view, eye, case.models(), case.owner)
    weights = case.point_weights()
    batches = (slice(start, start + BATCH) for start in range(0, len(case) or 1, BATCH))
    return Triangles.joined([_loaded(case, config, matrices, weights[rows], rows) for rows in batches])


def _loaded(
    case: Case, config: Config, matrices: Matrices | None, weights: np.ndarray, rows: slice
) -> Triangles:
    def stored(exact: np.ndarray, storage: NumberType | None) -> Value:
        return config.number.of((storage or config.storage).of(exact))

    with scope(fields="xyzw"):
        position = stored(case.positions[rows], config.storage)
    if matrices:
        if matrices.models is not None and matrices.owner is not None:
            used, owner = np.unique(matrices.owner[rows], return_inverse=True)
            matrices = matrices._replace(models=matrices.models[used], owner=owner)
        position = to_clip_space(position, matrices, config.settings)
    values = np.dstack([np.empty((len(weights), 3, 0)), *(each.values[rows] for each in case.components)])
    with scope(carries="weight"):
        weight = stored(weights, config.attribute_storage)
    with scope(carries=[component.name for component in case.components]):
        storages = [config.storage_of(c) for c in case.components]
        first, *others = dict.fromkeys(storages or [config.storage])
        attribute = stored(values, first)
        for other in others:
            has_it = np.array([each is other for each in storages])
            attribute = where(has_it, stored(values, other), attribute)
    qualifiers = tuple(c.qualifier for c in case.components)
    source, is_cut = (rows.start + np.arange(len(weights))), np.zeros(weights.shape, bool)
    return Triangles(position, weight, attribute, qualifiers, source, is_cut)


def draw(case: Case, config: Config) -> Raster:
    return rasterize(load_triangles(case, config), frame_of(case), config.settings)
