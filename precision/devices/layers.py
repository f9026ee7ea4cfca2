"""Each triangle is judged on its own, but those that share no pixel can be drawn and read back together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from precision.pipeline.raster import Raster

MARGIN = 0.125  # pixels: as far as snapping to 3 bits can move a vertex
GRID = 2048  # the most cells a side in the map of what is taken
MAX_TRIANGLES = 2**19  # in a batch, so that float32 can count them
MAX_PIXELS = 2**23  # in a batch, so that memory can hold them

Box = tuple[int, int, int, int]  # x, y, width and height, with OpenGL's rows


class Layer(NamedTuple):
    """A run of triangles that are expected to share no pixel, and to stay within a box."""

    first: int
    stop: int
    box: Box


class Painted(NamedTuple):
    """Fragments, with OpenGL's rows."""

    triangle: np.ndarray
    x: np.ndarray  # the column, or under multisampling the sample's own x
    row: np.ndarray
    hits: np.ndarray
    values: np.ndarray  # (fragments, components) float32


def pixel_boxes(raster: Raster, count: int) -> np.ndarray:
    """The left, right, low and high bounds of the pixels that each triangle should draw, in OpenGL's rows."""
    frame, (left, right, top, bottom) = raster.frame, raster.boxes()
    low, high = (frame.height - bottom, frame.height - top) if frame.y_up else (top, bottom)
    boxes, half = [], MARGIN + (0.5 if frame.samples == 1 else 1)  # a sample may be anywhere in its pixel
    for least, most, size in (left, right, frame.width), (low, high, frame.height):
        first, stop = np.full(count, float(size)), np.zeros(count)
        np.minimum.at(first, raster.pieces.source, np.ceil(least - half))
        np.maximum.at(stop, raster.pieces.source, np.floor(most + half))
        boxes += [first.clip(0, size), stop.clip(0, size)]
    return np.array(boxes, np.int64).T


def batches(boxes: np.ndarray) -> Iterator[tuple[np.ndarray, list[Layer]]]:
    """Runs of consecutive triangles: their numbers in drawing order, and the layers of that order."""
    start = 0
    while start < len(boxes):
        depth = _stacked(boxes[start : start + MAX_TRIANGLES])
        order = start + np.argsort(depth, kind="stable")
        stops = np.cumsum(np.bincount(depth)).tolist()
        runs = zip([0, *stops], stops, strict=False)
        yield order, [Layer(first, stop, _around(boxes[order[first:stop]])) for first, stop in runs]
        start += len(depth)


def _stacked(boxes: np.ndarray) -> np.ndarray:
    """The first layer that has room for each box, for as many boxes as fit in 64 layers."""
    cell = 1 + int(boxes.max()) // GRID
    side = 1 + int(boxes.max()) // cell
    taken = np.zeros((side, side), np.uint64)  # a bit for each layer
    depths, pixels = [], 0
    for box in boxes:
        left, right, low, high = box.tolist()
        depth = 0
        if left < right and low < high:
            cells = taken[low // cell : -(-high // cell), left // cell : -(-right // cell)]
            used = int(np.bitwise_or.reduce(cells, axis=None))
            depth = (used ^ (used + 1)).bit_length() - 1
            if depth == 64 or pixels > MAX_PIXELS:
                break
            cells |= np.uint64(1 << depth)
            pixels += (right - left) * (high - low)
        depths.append(depth)
    return np.array(depths)


def _around(boxes: np.ndarray) -> Box:
    left, right, low, high = boxes[(boxes[:, 0] < boxes[:, 1]) & (boxes[:, 2] < boxes[:, 3])].T
    if not len(left):
        return 0, 0, 1, 1
    return int(left.min()), int(low.min()), int(right.max() - left.min()), int(high.max() - low.min())
