"""The devices that this machine can start, by name."""

from precision.devices.device import Device
from precision.devices.opengl.device import MESA_DRIVERS, Device as OpenGL
from precision.errors import unknown

DRIVERS = MESA_DRIVERS


def open_device(driver: str | None = None) -> Device:
    """One of `DRIVERS`. By default the machine's GPU through OpenGL, or a software driver if it has none."""
    name = None if driver is None else driver.strip().lower()
    if name not in (None, *DRIVERS):
        raise unknown("driver", name, DRIVERS)
    return OpenGL(name)
