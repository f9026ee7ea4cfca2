"""What a target holds while a frame is drawn. Every array is (height, width, samples), top row first."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.languages.images import read_texels
from precision.languages.sampling.formats import BLACK, as_rgba
from precision.measuring.frames.running import FLOAT64
from precision.numbers import names
from precision.numbers.literal import exact_array, floats
from precision.numbers.targets import CHANNELS, Normalized, UnsignedFloat
from precision.numbers.value import Value
from precision.pipeline.depth import CODES, stored_depth
from precision.scene.frames.frame import Frame
from precision.scene.keys import place

NAN, UNSETTLED = 1, 2  # flags: a NaN reached the store; the truth was not settled


class Buffers:
    """One target. Each of its arrays takes memory only once it is used. What is exact does not round."""

    def __init__(self, frame: Frame, name: str, exact_color: bool, exact_depth: bool, rules: str) -> None:
        self.frame, self.name, self.table = frame, name, frame.target[name]
        self.exact_color, self.exact_depth, self._rules = exact_color, exact_depth, rules
        self.wanted = np.s_[:, :]  # the rows and the columns, outside which nothing need be right
        self.shape = (*frame.size(name)[::-1], frame.samples_in(name))
        self.types = [names.number(each) for each in CHANNELS.get(self.table.color, ())][
            : self.table.channels
        ]
        self.is_normalized = bool(self.types) and isinstance(self.types[0], Normalized)

    @cached_property
    def color(self) -> np.ndarray:
        """With a last axis of four channels."""
        start = self.table.clear if self.table.file is None else self.colors_in(self.table.file)[:, :, None]
        dtype = np.float64 if self.exact_color else np.float32
        return self._filled((*self.shape, 4), dtype, self.stored(floats(exact_array(start))))

    @cached_property
    def depth(self) -> np.ndarray:
        table = self.table
        start = table.clear_depth if table.depth_file is None else self.depths_in(table.depth_file)[..., None]
        return self._filled(self.shape, np.float64, self.stored_depth(FLOAT64.of(start)))

    @cached_property
    def stencil(self) -> np.ndarray:
        return self._filled(self.shape, np.uint8, self.table.clear_stencil)

    @cached_property
    def writer(self) -> np.ndarray:
        """The last draw to write a colour, or −1."""
        return self._filled(self.shape, np.int32, -1)

    @cached_property
    def flags(self) -> np.ndarray:
        return np.zeros(self.shape, np.uint8)

    @cached_property
    def unsettled_depth(self) -> np.ndarray:
        """(height, width): where the true depth or stencil hangs on a truth that was not settled."""
        return np.zeros(self.shape[:2], bool)

    def _filled(self, shape: tuple[int, ...], dtype: type, start: Any) -> np.ndarray:
        array: np.ndarray = np.zeros(shape, dtype)  # which takes no time or memory until it is written to
        array[self.wanted] = np.broadcast_to(start, shape)[self.wanted]
        return array

    def stored(self, color: np.ndarray) -> np.ndarray:
        """What is read back once float64 colours are written. In truth a NaN stays one."""
        stored = np.empty(color.shape)
        stored[..., len(self.types) :] = BLACK[len(self.types) :]
        for channel, type in enumerate(self.types):
            x = color[..., channel]
            if not self.exact_color:
                x = type.of(x).floats()
            elif isinstance(type, Normalized | UnsignedFloat):
                x = x.clip(0, 1 if self.is_normalized else None)
            stored[..., channel] = x
        return stored

    def stored_depth(self, depth: Value) -> np.ndarray:
        if self.exact_depth:
            return depth.floats().clip(0, 1)
        return stored_depth(depth, self.table.depth or "float32", self._rules)

    def resolved(self) -> np.ndarray:
        """(height, width, 4) float64s: the mean of each pixel's samples, as the format holds it."""
        resolved, samples = np.zeros((*self.shape[:2], 4)), self.color[self.wanted]
        resolved[self.wanted] = samples[:, :, 0]
        if samples.shape[2] > 1:
            numbers = samples.reshape(*samples.shape[:2], 4 * samples.shape[2])
            mixed = (numbers[..., 4:] != numbers[..., :-4]).any(axis=2)
            with np.errstate(invalid="ignore"):
                resolved[self.wanted][mixed] = self.stored(samples[mixed].mean(axis=1, dtype=np.float64))
        return resolved

    def finish(self) -> None:
        """Nothing more is drawn. Keep one colour for each pixel, which takes far less memory."""
        if "color" in vars(self) and self.shape[2] > 1:
            self.color = self.resolved().astype(self.color.dtype, copy=False)[:, :, None]

    def colors_in(self, given: Any) -> np.ndarray:
        """(height, width, 4), from an array or an image. Unsigned integers of 8 or 16 bits are codes."""
        texels = self.pixels_in(given)
        color = as_rgba(_fractions(texels))
        if self.is_normalized:
            self._check_normalized(given, color)
        if self.table.color == "srgb8" and texels.dtype == np.uint8:
            color[..., : min(texels.shape[2], 3)] = self.types[0].levels[texels[..., :3]]  # type: ignore[attr-defined]
        return color

    def depths_in(self, given: Any) -> np.ndarray:
        texels = self.pixels_in(given)[..., 0]
        depths = texels / CODES["unorm24"] if texels.dtype == np.uint32 else _fractions(texels)
        self._check_normalized(given, depths)
        return depths

    def _check_normalized(self, given: Any, values: np.ndarray) -> None:
        if values.min() < 0 or values.max() > 1:
            expected = "values from 0 to 1, or codes as uint8 or uint16"
            raise InputError(f"target {self.name!r}: {_called(given)} must hold {expected}")

    def pixels_in(self, given: Any) -> np.ndarray:
        """(height, width, channels), from an array or a file whose first row is at v = 0."""
        with place(f"target {self.name!r}"):
            texels, white = read_texels(given) if isinstance(given, Path) else (given, None)
            is_full_scale = texels.dtype.kind == "u" and white == np.iinfo(texels.dtype).max
            texels = np.atleast_3d(texels / white if white and not is_full_scale else texels)
            if isinstance(given, Path) and texels.dtype.kind not in "biuf":
                raise InputError(f"{given.name} holds no numbers that a pixel can be, but {texels.dtype}")
            if texels.shape[:2] != self.shape[:2] or texels.shape[2:] > (4,) or texels.ndim > 3:
                raise InputError(f"{_called(given)} must have the shape {self.shape[:2]}, not {texels.shape}")
        return texels[::-1] if self.frame.rows_run_up else texels


def _called(given: Any) -> str:
    return given.name if isinstance(given, Path) else "the array"


def _fractions(texels: np.ndarray) -> np.ndarray:
    is_code = texels.dtype.kind == "u" and texels.itemsize <= 2
    return texels / np.iinfo(texels.dtype).max if is_code else floats(texels)


def by_pixel(array: np.ndarray) -> np.ndarray:
    """A view of a buffer with one axis for its rows and columns."""
    return array.reshape(-1, *array.shape[2:])


def at_any_sample(array: np.ndarray) -> np.ndarray:
    """The greatest of each pixel's samples, many times faster than along so short an axis."""
    return np.maximum.reduce([array[..., sample] for sample in range(array.shape[-1])])
