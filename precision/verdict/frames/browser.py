"""Whether a captured frame is drawn here as the browser drew it. If not, its verdict may not be the app's."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from precision.languages.images import read_texels
from precision.measuring import Config, Renderer
from precision.scene.frames.frame import Frame
from precision.verdict.frames.picture import STEPS
from precision.verdict.policy import LIKE_BROWSER, PICTURE_FLOOR
from precision.verdict.symptom import Cause, Symptom

WHY = "the case was edited, a fault rounds otherwise there, or a feature is not modelled"


def unlike_browser(frame: Frame, at_hand: Iterable[np.ndarray], counted: np.ndarray) -> Iterator[Symptom]:
    """On the `counted` pixels. If a picture that is `at_hand` is like the browser's, none is drawn."""
    if not (frame.browser and counted.any()):
        return
    browser = read_texels(frame.browser).texels[..., :3]
    if browser.shape[:2] != counted.shape:  # the user has chosen another viewport
        return

    def share(picture: np.ndarray) -> float:
        steps = abs(np.rint(STEPS * picture) - browser)[counted]
        return float((steps <= round(STEPS * PICTURE_FLOOR)).all(axis=1).mean())

    if any(share(picture) >= LIKE_BROWSER for picture in at_hand):
        return
    found = share(Renderer(replace(frame, mediump="float32"), Config.of("swiftshader")).drawn.picture)
    if found < LIKE_BROWSER:
        text = f"even with mediump as float32, only {math.floor(1000 * found) / 10:g}% of our pixels"
        text += f" are within 2 of 255 of {frame.browser.name}"
        yield Symptom("unlike_browser", text, 0, weight="note", cause=Cause("capture", False, WHY))
