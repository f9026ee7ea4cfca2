"""The devices that this machine can start, by name: `pr.measure_gpu`, and `pr.Gpu` to keep one open."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import pandas as pd

from precision.devices.browser.chromium import BROWSER_DRIVERS, Chromium
from precision.devices.browser.jobs import PageJob
from precision.devices.describe import examine
from precision.devices.device import Device
from precision.devices.opengl.device import MESA_DRIVERS, OpenGL
from precision.devices.table import DeviceMeasurement
from precision.errors import unknown
from precision.measuring import CaseLike, Pixels, as_case

DRIVERS = (*MESA_DRIVERS, *BROWSER_DRIVERS)


def open_device(driver: str | None = None, jobs: Callable[[], Sequence[PageJob]] = tuple) -> Device:
    """One of `DRIVERS`. By default the machine's GPU through OpenGL, or a software driver if it has none.

    A browser is slow to start, so it draws `jobs()` as it does.
    """
    name = None if driver is None else driver.strip().lower()
    if name not in (None, *DRIVERS):
        raise unknown("driver", name, DRIVERS)
    return Chromium(name, jobs()) if name in BROWSER_DRIVERS else OpenGL(name)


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

    def measure(
        self, case: CaseLike, pixels: Pixels | None = None, transform: str | None = None
    ) -> pd.DataFrame:
        """The table that `pr.measure_gpu` gives."""
        measurement = DeviceMeasurement(as_case(case), self.device, transform)
        return measurement.table(measurement.tiles(pixels))

    def identify(self) -> dict[str, Any]:
        """What `precision gpu --identify --json` prints."""
        return examine(self.device).facts()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.device.close()


def measure_gpu(
    case: CaseLike, driver: str | None = None, *, pixels: Pixels | None = None, transform: str | None = None
) -> pd.DataFrame:
    """The error table of a case as a real rasterizer draws it.

    Parameters
    ----------
    case : a case file's path, or a `Case`.
    driver : one of `Gpu.DRIVERS`. By default the machine's GPU, or a software driver if it has none.
    pixels : (x, y) pairs, to measure only those.
    transform : how the matrices meet a vertex on the way to the device, as for `pr.measure`.

    Example
    -------
    ``pr.measure_gpu("examples/triangle.toml").slide_px.max()``
    """
    case = as_case(case)
    with Gpu(driver) as gpu:
        return gpu.measure(case, pixels, transform)
