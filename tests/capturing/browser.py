import importlib.util
import os

import pytest

from precision.devices.browser.chromium import find_chromium
from precision.errors import InputError


def need_browser():
    """Skip a test that cannot capture. CI installs what that needs, so there the test fails."""
    try:
        find_chromium()
        if not importlib.util.find_spec("playwright"):
            raise InputError("Playwright is missing")
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
