import os

import pytest

from precision.devices.gpu import open_device
from precision.errors import InputError


def opened(driver, jobs=tuple):
    """The driver, or a skipped test. CI installs the drivers, so there the test fails."""
    try:
        return open_device(driver, jobs)
    except InputError as error:
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(str(error))
        pytest.skip(str(error))
