"""The depths that a device's samples bring to the depth test."""

from functools import cached_property

import numpy as np

from precision.devices.device import DepthImage, Device
from precision.measuring import Tile, tested_depth
from precision.numbers import names
from precision.pipeline.depth import stored_depth
from precision.pipeline.samples import slots
from precision.scene.case import Case
from precision.truth import Truth
from precision.verdict import depth_test_of


def depth_notes(device: Device, case: Case) -> list[str]:
    if tested_depth(case) is None or (device.has_depth_test and case.depth_buffer):
        return []
    if device.is_picture:
        return ["These values are those of the winners alone, so they can show no fight."] * (len(case) > 1)
    note = "This device interpolated the depths. Their bias, storage and test follow the specification."
    return [note] * bool(case.depth_buffer or case.has_bias)


class DeviceDepths:
    """From the device's own depth test, or else from its interpolated depth, which is component `index`."""

    def __init__(self, device: Device, sent: Case, truth: Truth, index: int) -> None:
        self.device, self.sent, self.truth, self.index = device, sent, truth, index
        self.buffer, self.test = sent.depth_buffer, depth_test_of(sent, truth.visibility.away)

    @cached_property
    def _image(self) -> DepthImage:
        return self.device.depth_image(self.sent, self.test, self.truth.visibility.opaque & self._unculled)

    @property
    def _unculled(self) -> np.ndarray:
        return self.truth.drawable | (self.truth.culled_winding == 0)

    def stored(self, tile: Tile) -> np.ndarray:
        """For each sample. One that lost the device's own test has NaN, since the buffer never kept it."""
        samples, visibility = tile.fragments.each_sample(), self.truth.visibility
        triangle, x, y = samples[:3]
        depth = tile.outputs[self.index].columns["value"]
        if tile.fragments.samples:  # the device gave it at the centre
            count, centre = len(tile.fragments.samples.x), visibility.depth(*tile.fragments[:3])
            rise = visibility.depth(triangle, x, y) - np.repeat(centre, count)
            depth = np.repeat(depth, count) + visibility.away * rise
        depth = np.where(samples.hits > 0, depth + visibility.biases.astype(float)[triangle], np.nan)
        if not self.buffer:
            return depth
        depth = stored_depth(names.number("float64").of(depth), self.buffer.format)
        if not self.device.has_depth_test:
            return depth
        slot = slots(x, y, self.sent.viewport, self.sent.samples)
        winner, kept = self._image.winner.ravel()[slot], self._image.stored
        clear = float(self.test.startswith("less"))
        inside = depth.clip(*np.nextafter([0, 1], 0.5))  # a winner did not tie with the cleared buffer
        won = inside if kept is None else kept.ravel()[slot]
        tested = np.select([winner == triangle, (winner < 0) & (samples.hits > 0)], [won, clear], np.nan)
        return np.where(visibility.opaque[triangle], tested, depth)  # a blended surface stores nothing
