"""The draws that have no shaders: clears, blits, and pixels that are given."""

from collections.abc import Mapping

import numpy as np

from precision.measuring.frames.buffers import Buffers, at_any_sample
from precision.measuring.frames.running import FLOAT64
from precision.scene.frames.frame import Box, Frame, depth_target
from precision.scene.frames.schema import Draw


def copy(frame: Frame, index: int, buffers: Mapping[str, Buffers], box: Box) -> None:
    """Carry out such a draw within a box of its targets."""
    draw = frame.draw[index]
    targets = [buffers[name] for name in draw.target if name and buffers[name].types]
    tested = buffers[depth_target(draw)]
    if draw.clear:
        _clear(draw, index, targets, tested, box)
    elif draw.blit:
        _blit(frame, index, buffers[draw.blit.source], targets, tested, box)
    elif draw.pixels:
        _put(draw, index, targets, tested)


def _clear(draw: Draw, index: int, targets: list[Buffers], tested: Buffers, box: Box) -> None:
    assert draw.clear
    channels = [n for n, name in enumerate("rgba") if name in draw.color_mask]
    for target in targets if draw.clear.color and channels else ():
        color = target.stored(np.array(draw.clear.color, float))
        written = slice(None) if len(channels) == 4 else channels
        target.color[*box.slices, :, written] = color[written]
        if channels != [3]:
            target.writer[box.slices], target.flags[box.slices] = index, 0
    if draw.clear.depth is not None and tested.table.depth and draw.depth_write:
        tested.depth[box.slices] = tested.stored_depth(FLOAT64.of(draw.clear.depth))
        tested.unsettled_depth[box.slices] &= tested.table.stencil and draw.clear.stencil is None
    if draw.clear.stencil is not None and tested.table.stencil:
        mask = draw.stencil.write_mask if draw.stencil else 255
        tested.stencil[box.slices] = tested.stencil[box.slices] & (255 - mask) | draw.clear.stencil & mask


def _put(draw: Draw, index: int, targets: list[Buffers], tested: Buffers) -> None:
    assert draw.pixels
    at = np.s_[:] if draw.pixels.where is None else tested.pixels_in(draw.pixels.where)[..., 0] != 0
    for target in targets[:1] if draw.pixels.color is not None else ():
        target.color[at] = target.stored(target.colors_in(draw.pixels.color)[at])[..., None, :]
        target.writer[at], target.flags[at] = index, 0
    if draw.pixels.depth is not None:
        tested.depth[at] = tested.stored_depth(FLOAT64.of(tested.depths_in(draw.pixels.depth)[at]))[..., None]


def _blit(
    frame: Frame, index: int, source: Buffers, targets: list[Buffers], tested: Buffers, box: Box
) -> None:
    draw = frame.draw[index]
    assert draw.blit
    start, end = Box.of(draw.blit.rectangle, frame, source.name), Box.of(draw.viewport, frame, tested.name)
    x, from_x = _mapped(range(box.left, box.right), end[::2], start[::2], source.shape[1])
    y, from_y = _mapped(range(box.top, box.bottom), end[1::2], start[1::2], source.shape[0])
    to, nearest = np.ix_(y, x), np.ix_(from_y.astype(int), from_x.astype(int))
    kinds = draw.blit.buffers or ["color"]
    for target in targets if "color" in kinds else ():
        color = source.resolved()
        is_linear = draw.blit.filter == "linear"
        color = _between(_between(color, from_y, 0), from_x, 1) if is_linear else color[nearest]
        target.color[to] = target.stored(color)[:, :, None]
        target.flags[to] = at_any_sample(source.flags)[nearest][..., None]
        writer = at_any_sample(source.writer)[nearest]  # a copy leaves the pixel to whatever drew it
        target.writer[to] = np.where(writer < 0, index, writer)[..., None]
    if "depth" in kinds and tested.table.depth:
        tested.depth[to] = tested.stored_depth(FLOAT64.of(source.depth[nearest][..., :1]))
    if "stencil" in kinds and tested.table.stencil:
        tested.stencil[to] = source.stencil[nearest][..., :1]
    if {"depth", "stencil"}.intersection(kinds):
        tested.unsettled_depth[to] |= source.unsettled_depth[nearest]


def _mapped(
    pixels: range, to: tuple[int, ...], of: tuple[int, ...], size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: the pixels between the ends `to`, and where their centres lie between the ends `of`."""
    pixel = np.arange(max(pixels.start, min(to)), min(pixels.stop, max(to)))
    place = of[0] + (pixel + 0.5 - to[0]) * (of[1] - of[0]) / (to[1] - to[0] or 1)
    is_inside = (place >= 0) & (place < size)
    return pixel[is_inside], place[is_inside]


def _between(color: np.ndarray, place: np.ndarray, axis: int) -> np.ndarray:
    below = np.floor(place - 0.5)
    first, second = (color.take((below + step).astype(int), axis, mode="clip") for step in (0, 1))
    weight = (place - 0.5 - below).reshape(-1, *[1] * (2 - axis))
    with np.errstate(invalid="ignore"):
        return np.where(weight == 0, first, first + (second - first) * weight)
