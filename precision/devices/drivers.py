"""The devices that this machine can start, by name."""

from collections.abc import Callable, Sequence

from precision.devices.browser.chromium import BROWSER_DRIVERS, Chromium
from precision.devices.browser.jobs import PageJob
from precision.devices.device import Device
from precision.devices.opengl.device import MESA_DRIVERS, OpenGL
from precision.errors import unknown

DRIVERS = (*MESA_DRIVERS, *BROWSER_DRIVERS)


def open_device(driver: str | None = None, jobs: Callable[[], Sequence[PageJob]] = tuple) -> Device:
    """One of `DRIVERS`. By default the machine's GPU through OpenGL, or a software driver if it has none.

    A browser is slow to start, so it draws `jobs()` as it does.
    """
    name = None if driver is None else driver.strip().lower()
    if name not in (None, *DRIVERS):
        raise unknown("driver", name, DRIVERS)
    return Chromium(name, jobs()) if name in BROWSER_DRIVERS else OpenGL(name)
