"""`pr.Gpu`: a real rasterizer, kept open for many measurements."""

from typing import Any, Self

import pandas as pd

from precision.devices.describe import facts
from precision.devices.drivers import DRIVERS, open_device
from precision.devices.identify import identify
from precision.devices.table import DeviceMeasurement
from precision.measuring.measurement import CaseLike, Pixels, as_case


class Gpu:
    """The machine's GPU, or the software `driver` named: one of `Gpu.DRIVERS`. Use it in a `with`.

    It has a `name`, such as "llvmpipe", and a `release`, such as "Mesa 22.3.6".

    Example
    -------
    ``with pr.Gpu("llvmpipe") as gpu: table = gpu.measure("examples/triangle.toml")``
    """

    DRIVERS = DRIVERS

    def __init__(self, driver: str | None = None) -> None:
        self.device = open_device(driver)
        self.name, self.release = self.device.name, self.device.release

    def measure(self, case: CaseLike, pixels: Pixels | None = None) -> pd.DataFrame:
        """The table that `pr.measure_gpu` gives."""
        measurement = DeviceMeasurement(as_case(case), self.device)
        return measurement.table(measurement.tiles(pixels))

    def identify(self) -> dict[str, Any]:
        """What `precision gpu --identify --json` prints."""
        return facts(identify(self.device.draw), self.device.renderer, self.device.version)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.device.close()
