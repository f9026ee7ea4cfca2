"""Fragments merged into their targets, in the order of drawing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from precision.measuring.frames.buffers import NAN, UNSETTLED, Buffers, by_pixel
from precision.numbers.value import NumberType
from precision.pipeline.merging import STENCIL_STEPS, TESTS, blended
from precision.scene.frames.frame import depth_target
from precision.scene.frames.schema import Draw, Stencil

# Relative. Two true depths are held in float64, so those of one plane differ by a few hundredths of this.
TRUE_DEPTH_TIE = 2.0**-44


class Layers(NamedTuple):
    """Fragments sorted into layers. A pixel's first is in the first, its second in the second, and so on."""

    pixel: np.ndarray
    rows: list[np.ndarray]

    @classmethod
    def of(cls, pixel: np.ndarray) -> Layers:
        order, count = np.argsort(pixel, kind="stable"), np.arange(len(pixel))
        is_first = np.diff(pixel[order], prepend=-1) > 0
        if is_first.all():
            return cls(pixel, [count])
        rank = count - np.maximum.accumulate(count * is_first)
        return cls(pixel, np.split(order[np.argsort(rank, kind="stable")], np.cumsum(np.bincount(rank))[:-1]))

    def last_of(self, passed: np.ndarray) -> np.ndarray:
        """(fragments, samples): those that pass, with no later one passing at the same sample."""
        if len(self.rows) == 1:
            return passed
        pixels = self.pixel[self.rows[0]]  # in rising order
        is_last, is_taken = passed.copy(), np.zeros((len(pixels), passed.shape[1]), bool)
        for rows in reversed(self.rows):
            at = np.searchsorted(pixels, self.pixel[rows])
            is_last[rows] &= ~is_taken[at]
            is_taken[at] |= passed[rows]
        return is_last


class Merger:
    """One draw's tests and blending. `number` is the type that it blends in."""

    def __init__(self, index: int, draw: Draw, buffers: Mapping[str, Buffers], number: NumberType) -> None:
        self.index, self.draw, self.number = index, draw, number
        self.tested = buffers[depth_target(draw)]
        self.tests_depth = bool(self.tested.table.depth) and draw.depth_test != "off"
        self.tests_stencil = self.tested.table.stencil and bool(draw.stencil or draw.stencil_back)
        self.mask = np.array([channel in draw.color_mask for channel in "rgba"])
        self.outputs = {
            location: buffers[name]
            for location, name in enumerate(draw.target)
            if name and self.mask[: len(buffers[name].types)].any()
        }

    def passing(
        self, layers: Layers, covered: np.ndarray, depth: np.ndarray | None, is_front: np.ndarray
    ) -> np.ndarray:
        """Which of the (fragments, samples) pass both tests. Depth and stencil are written on the way."""
        if not (self.tests_depth or self.tests_stencil):
            return covered
        passed = covered.copy()
        for rows in layers.rows:
            pixel, passes = layers.pixel[rows], covered[rows]
            is_nearer = np.ones_like(passes)
            if depth is not None:
                new, old = depth.take(rows, axis=0), by_pixel(self.tested.depth).take(pixel, axis=0)
                is_nearer = self._depth_test(new, old)
            if self.tests_stencil:
                front, back = self.draw.stencil or Stencil(), self.draw.stencil_back or self.draw.stencil
                for state, side in (front, is_front[rows]), (back or front, ~is_front[rows]):
                    passes[side] = self._stencil_test(state, pixel[side], passes[side], is_nearer[side])
            passed[rows] = passes = passes & is_nearer
            if depth is not None and self.draw.depth_write:
                by_pixel(self.tested.depth)[pixel] = np.where(passes, new, old)
        return passed

    def unsettle(self, pixel: np.ndarray, is_in_doubt: np.ndarray) -> None:
        """Mark all that some fragments could change, if it is not settled whether they pass."""
        if self.tests_depth or self.tests_stencil:
            unsettled = self.tested.unsettled_depth.reshape(-1)
            is_in_doubt = is_in_doubt | unsettled[pixel]
            unsettled[pixel[is_in_doubt]] |= self.draw.depth_write or self.tests_stencil
        for target in self.outputs.values():
            by_pixel(target.flags)[pixel[is_in_doubt]] |= UNSETTLED

    def _depth_test(self, new: np.ndarray, old: np.ndarray) -> np.ndarray:
        gap = new - old
        if self.tested.exact_depth:
            gap[abs(gap) <= TRUE_DEPTH_TIE * old] = 0
        return TESTS[self.draw.depth_test](gap)

    def _stencil_test(
        self, state: Stencil, pixel: np.ndarray, covered: np.ndarray, is_nearer: np.ndarray
    ) -> np.ndarray:
        old = by_pixel(self.tested.stencil)[pixel].astype(np.int16)
        passes = TESTS[state.test]((state.reference & state.read_mask) - (old & state.read_mask))
        steps = state.on_fail, state.on_depth_fail, state.on_pass
        if state.write_mask and set(steps) != {"keep"}:
            failed, hidden, passed = (STENCIL_STEPS[step](old, state.reference) for step in steps)
            new = np.where(passes, np.where(is_nearer, passed, hidden), failed)
            new = (new & state.write_mask) | (old & ~state.write_mask)
            by_pixel(self.tested.stencil)[pixel] = np.where(covered, new, old)
        return covered & passes

    def write(
        self, location: int, layers: Layers, passed: np.ndarray, color: np.ndarray, unsettled: np.ndarray
    ) -> None:
        """Put the (fragments, 4) colours of one output in the samples that passed."""
        target, draw = self.outputs[location], self.draw
        counts = self.mask & (np.arange(4) < min(len(target.types), 3)) | [0, 0, 0, bool(draw.blend)]
        flags = np.isnan(color[:, counts > 0]).any(axis=1) * np.uint8(NAN) | unsettled * np.uint8(UNSETTLED)
        if target.is_normalized:
            color = color.clip(0, 1) if target.exact_color else np.fmin(np.fmax(color, 0), 1)
        is_whole = self.mask[: len(target.types)].all()
        for rows in layers.rows if draw.blend else [np.arange(len(color))]:
            row, sample = np.nonzero(passed.take(rows, axis=0))
            row = rows[row]
            slot = layers.pixel[row] * target.shape[2] + sample
            buffer, old_flags = target.color.reshape(-1, 4), target.flags.reshape(-1)
            if draw.blend:
                mixed = self._blended(target, color.take(row, axis=0), buffer.take(slot, axis=0))
                new = target.stored(mixed)
            else:
                new = target.stored(color).astype(buffer.dtype).take(row, axis=0)
            buffer[slot] = new if is_whole else np.where(self.mask, new, buffer[slot])
            old_flags[slot] = flags[row] | (old_flags[slot] if draw.blend or not is_whole else 0)
            target.writer.reshape(-1)[slot] = self.index

    def _blended(self, target: Buffers, src: np.ndarray, dst: np.ndarray) -> np.ndarray:
        draw, constant = self.draw, np.array(self.draw.blend_color, float)
        assert draw.blend
        constant = constant.clip(0, 1) if target.is_normalized else constant
        of = self.number.of
        return blended(of(src), of(dst), of(constant), draw.blend, draw.blend_equation).floats()
