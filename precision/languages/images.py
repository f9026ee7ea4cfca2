"""An image file's texels, with every bit that it stores."""

import math
import re
import warnings
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from precision.errors import InputError
from precision.limits import ARRAY_BYTES, no_larger

MOST_TEXELS = 8192 * 16384
# Its kind, and then the width, the height and the number for white.
NETPBM_HEADER = re.compile(rb"P([2356])" + rb"(?:\s|#[^\r\n]*+)+(\d{1,9})" * 3 + rb"\s")


class StoredTexels(NamedTuple):
    texels: np.ndarray
    white: int | None = None  # the number that stands for 1, if the file says


def read_texels(path: Path) -> StoredTexels:
    """From a .npy array or an image. An image's grey is in all of red, green and blue."""
    try:
        suffix = no_larger(path, ARRAY_BYTES).suffix.lower()
        if suffix == ".npy":
            return StoredTexels(np.load(path))
        if suffix in (".pgm", ".ppm", ".pnm") and (header := NETPBM_HEADER.match(path.read_bytes())):
            return _netpbm(path, header)
        return StoredTexels(_image(path))
    except InputError:
        raise
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is cut short, or neither an image nor a .npy array"
        raise InputError(f"cannot read {path}: {cause}") from None


def read_levels(path: Path) -> list[np.ndarray]:
    """The arrays level0, level1 and so on of a .npz file."""
    try:
        with ZipFile(path) as file:
            names = [f"level{n}.npy" for n in range(len(file.namelist()))]
            if not names or set(names) != set(file.namelist()):
                found = ", ".join(name.removesuffix(".npy") for name in file.namelist()) or "nothing"
                raise InputError(f"{path.name} must hold the arrays level0, level1 and so on, not {found}")
            if sum(each.file_size for each in file.infolist()) > ARRAY_BYTES:
                raise InputError(f"{path.name} unpacks to more than the limit of {ARRAY_BYTES >> 20:,} MiB")
            return [np.lib.format.read_array(file.open(name)) for name in names]
    except InputError:
        raise
    except (OSError, ValueError, EOFError, BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is cut short, or no .npz file of arrays"
        raise InputError(f"cannot read {path}: {cause}") from None


def _check_size(path: Path, texels: int) -> None:
    if texels > MOST_TEXELS:
        raise InputError(f"{path.name} has {texels:,} texels, past the limit of {MOST_TEXELS:,}")


def _netpbm(path: Path, header: re.Match[bytes]) -> StoredTexels:
    """Libraries round its numbers to a scale of 255 or 65535."""
    kind, width, height, white = map(int, header.groups())
    _check_size(path, width * height)
    if not 0 < white < 2**16:
        raise ValueError
    body, shape = header.string[header.end() :], (height, width, 3 if kind in (3, 6) else 1)
    if kind in (2, 3):  # as text
        numbers = np.array(re.sub(rb"#[^\r\n]*", b"", body).split()[: math.prod(shape)], np.float64)
    else:
        numbers = np.frombuffer(body, "u1" if white < 256 else ">u2", math.prod(shape))
    return StoredTexels(np.broadcast_to(numbers.reshape(shape), (height, width, 3)), white)


def _image(path: Path) -> np.ndarray:
    import OpenImageIO as oiio

    _check_whole(path)
    straight_alpha = oiio.ImageSpec()
    straight_alpha["oiio:UnassociatedAlpha"] = 1
    if not (file := oiio.ImageInput.open(str(path), straight_alpha)):
        raise ValueError(oiio.geterror())
    with closing(file):
        spec = file.spec()
        _check_size(path, spec.image_pixels())
        if (texels := file.read_image(oiio.UNKNOWN)) is None:
            raise ValueError(file.geterror())
    is_grey = spec.nchannels == 1 or spec.alpha_channel == 1
    return texels[..., [0, 0, *range(spec.nchannels)]] if is_grey else texels


def _check_whole(path: Path) -> None:
    """OpenImageIO fills up a JPEG that is cut short, and lets libpng print a line of its own for a PNG."""
    from PIL import Image

    not_for_pillow = Image.UnidentifiedImageError, Image.DecompressionBombError
    with suppress(*not_for_pillow), warnings.catch_warnings(action="ignore"):
        Image.open(path, formats=("PNG", "JPEG")).load()  # which closes the file
