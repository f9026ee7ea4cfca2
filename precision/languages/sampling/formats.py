"""The formats of texels. An array of integers holds a format's codes; one of floats holds the values."""

from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from precision.errors import InputError
from precision.numbers.targets import srgb_decoded

BLACK = (0.0, 0.0, 0.0, 1.0)  # the channels that a texture or a target lacks


class TexelFormat(NamedTuple):
    dtype: str
    white: int = 1  # the code that stands for 1


FORMATS = {
    "unorm8": TexelFormat("uint8", 2**8 - 1),
    "unorm16": TexelFormat("uint16", 2**16 - 1),
    "unorm24": TexelFormat("uint32", 2**24 - 1),
    "snorm8": TexelFormat("int8", 2**7 - 1),
    "snorm16": TexelFormat("int16", 2**15 - 1),
    "srgb8": TexelFormat("uint8", 2**8 - 1),
    **{f"float{bits}": TexelFormat(f"float{bits}") for bits in (16, 32, 64)},
    **{f"{sign}int{bits}": TexelFormat(f"{sign}int{bits}") for sign in ("u", "") for bits in (8, 16, 32)},
}


def format_of(dtype: np.dtype, whole: bool = False) -> str:
    """Unsigned integers of 8 or 16 bits are fractions of their largest, unless they are read `whole`."""
    if dtype.kind == "u" and dtype.itemsize <= 2 and not whole:
        return f"unorm{8 * dtype.itemsize}"
    return dtype.name if dtype.name in FORMATS else "float64"


@cache
def linear_of_srgb() -> np.ndarray:
    """The float64 nearest to what each of the 256 codes stands for."""
    return np.array([srgb_decoded(Fraction(code, 255)) for code in range(256)])


def values_of(texels: np.ndarray, format: str) -> np.ndarray:
    """What texels stand for, as float64. Their last axis is the channels."""
    white = FORMATS[format].white
    if texels.dtype.kind == "f" or white == 1:
        return texels.astype(np.float64)
    values = np.maximum(texels / white, -1)
    if format == "srgb8":
        values[..., :3] = linear_of_srgb()[texels[..., :3]]
    return values


@cache
def meanings_of(format: str) -> np.ndarray:
    """What each pattern of a format's 8 or 16 bits stands for."""
    dtype = np.dtype(FORMATS[format].dtype)
    codes = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    with np.errstate(invalid="ignore"):
        return values_of(codes[:, None], format).ravel()


def srgb_encoded(linear: np.ndarray) -> np.ndarray:
    """Both run from 0 to 1."""
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def as_rgba(values: Any, dtype: Any = np.float64) -> np.ndarray:
    """With `BLACK` for the channels that the last axis lacks."""
    *shape, given = np.shape(values)
    whole = np.tile(np.array(BLACK, dtype), (*shape, 1))
    whole[..., :given] = values
    return whole


def nearest_texels(values: np.ndarray, format: str) -> np.ndarray:
    """Values rounded to a format, in its own dtype."""
    dtype, white = FORMATS[format]
    if format.startswith("float"):
        with np.errstate(over="ignore"):
            return values.astype(dtype)
    values = np.nan_to_num(values)
    if white > 1:
        values = np.clip(values, -1 if format.startswith("snorm") else 0, 1)
    codes = np.floor(values * white + 0.5)
    if format == "srgb8":
        codes[..., :3] = np.floor(srgb_encoded(values[..., :3]) * white + 0.5)
    return codes.astype(dtype)


def stored_as(texels: np.ndarray, format: str) -> np.ndarray:
    """Given texels in a format's own dtype. What it cannot hold is refused."""
    dtype, white = FORMATS[format]
    own = format_of(texels.dtype)
    if format.startswith("float"):
        return texels if texels.dtype == dtype else nearest_texels(values_of(texels, own), format)
    if white > 1 and texels.dtype.kind == "f":
        if not (-format.startswith("snorm") <= texels.min() <= texels.max() <= 1):
            raise InputError(f"the values of {format} are from {-format.startswith('snorm')} to 1")
        return nearest_texels(texels.astype(np.float64), format)
    if white > 1 and own.startswith("unorm") and texels.dtype != dtype:  # a picture of another depth
        return nearest_texels(values_of(texels, own), format.replace("srgb", "unorm"))
    least, most = np.iinfo(dtype).min, white if white > 1 else np.iinfo(dtype).max
    if texels.min() < least or texels.max() > most or (texels != np.floor(texels)).any():
        raise InputError(f"the texels of {format} must be whole numbers from {least} to {most}")
    return texels.astype(dtype, copy=False)
