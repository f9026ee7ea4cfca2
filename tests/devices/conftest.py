import pytest
from devices.drivers import opened

from precision.devices.identify import identify
from precision.devices.opengl.device import MESA_DRIVERS


@pytest.fixture(scope="session", params=MESA_DRIVERS)
def device(request):
    with opened(request.param) as device:
        yield device


@pytest.fixture(scope="session")
def identity(device):
    return identify(device.draw)


@pytest.fixture(scope="session")
def options(device, identity):
    """The driver's named profile, with the three switches that vary between builds of Mesa."""
    switches = {name: identity.options.get(name) for name in ("number", "snap_rounding")}
    return {"profile": device.name, **switches}
