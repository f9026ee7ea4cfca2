"""What every real rasterizer has in common: it takes triangles, and returns bits."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from precision.devices.drawing import DevicePixels, joined
from precision.devices.frames.calls import FrameScript
from precision.errors import InputError
from precision.scene.case import Case
from precision.scene.frames.frame import Frame


def require_one_sample(case: Case, source: str) -> None:
    if case.samples > 1:
        raise InputError(
            f"{source} gives one value for a pixel, and the case has {case.samples} samples; use --samples 1"
        )


class DepthImage(NamedTuple):
    """A frame after a device's own depth test. Each array is (rows, columns, samples)."""

    winner: np.ndarray  # a triangle, or −1
    stored: np.ndarray | None  # None where the buffer cannot be read


class Device(ABC):
    """A rasterizer that is not ours. Use it in a `with`."""

    renderer: str  # as the device names itself
    version: str  # of its API and driver
    api = "OpenGL"
    number = "float32"  # the type of its values
    has_noperspective = True
    is_picture = False  # whether it gives only the finished picture, and not every triangle's own pixels
    has_derivatives = False
    has_depth_test = False

    @abstractmethod
    def drawings(self, case: Case, derivatives: Sequence[int] = ()) -> Iterator[DevicePixels]:
        """What each triangle draws, a run of triangles at a time. There is at least one drawing.

        If it `has_derivatives`, the values go on with the fine d/dx and then d/dy of those components.
        """

    def depth_image(self, case: Case, test: str, wanted: np.ndarray) -> DepthImage:
        """The `wanted` triangles drawn in order into the case's depth buffer, each with its bias."""
        raise NotImplementedError

    def screen(self, script: FrameScript) -> np.ndarray:
        """(height, width, 4): what a frame's calls leave on the screen, from window y = 0."""
        raise NotImplementedError

    def picture(self, frame: Frame, script: FrameScript) -> np.ndarray:
        """A frame as it is displayed: (height, width, 3) from 0 to 1, with the top row first."""
        screen = self.screen(script)[:: -1 if frame.rows_run_up else 1, :, :3]
        return screen / 255 if screen.dtype == np.uint8 else screen.astype(np.float64).clip(0, 1)

    def draw(self, case: Case, derivatives: Sequence[int] = ()) -> DevicePixels:
        return joined(self.drawings(case, derivatives))

    def notes(self, case: Case) -> list[str]:
        """What the user should know of how this case is drawn, such as a feature that had to be imitated."""
        return []

    def strays(self, x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
        """Which of these pixels are drawn though no triangle is near. Only a picture can have any."""
        return None

    @property
    def name(self) -> str:
        """The renderer without the details that it puts in brackets: `llvmpipe`."""
        return re.sub(r"\s*\(.*?\)", "", self.renderer).strip()

    def described(self) -> dict[str, str]:
        """As a summary's settings have it."""
        driver = {} if self.is_picture else {"renderer": self.renderer, "version": self.version}
        return {"method": self.name, **driver}

    @property
    def release(self) -> str:
        """The version without the API's own: `Mesa 22.3.6`."""
        return re.sub(r"^\S+\s+(\(.*?\)\s+)?", "", self.version)

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the device holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
