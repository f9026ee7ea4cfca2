"""What draws a case that is to be judged: our pipeline, or the user's own rasterizer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from precision.errors import InputError
from precision.measuring import Config, Measurement
from precision.scene.case import Case

if TYPE_CHECKING:
    from precision.devices.table import DeviceMeasurement


def measurement_of(
    case: Case, values: Mapping[str, Any] | None, budget: bool, options: Mapping[str, Any]
) -> Measurement | DeviceMeasurement:
    """The case as our pipeline draws it under `options`, or else as the user's `values` have it."""
    if values is None:
        config = Config.of(**options)
        return Measurement(config.fitting(case), config)
    if given := [name for name, value in {"budget": budget or None, **options}.items() if value is not None]:
        raise InputError(
            f"{given[0]} belongs to our own pipeline, which does not run when --values are judged"
        )

    from precision.devices.dump import Dump
    from precision.devices.table import DeviceMeasurement

    dump = Dump(case, values)
    return DeviceMeasurement(replace(dump.case, shading=case.shading), dump)
