"""The folder of a capture. Its files are numbered, so no name from a page becomes a path."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import move, rmtree
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.files import ANY_CASE
from precision.languages.sampling.texture import Texture
from precision.scene.textures.files import write_texture

CASE, PICTURE, DATA = "frame.toml", "browser.png", "data"
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # what a file manager leaves in a folder that it shows


class CaptureFolder:
    """Each method stores a thing once, and gives its name in the case."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: dict[Any, str] = {}
        self.counts = Counter[str]()
        (path / DATA).mkdir()

    def _number(self, kind: str) -> int:
        self.counts[kind] += 1
        return self.counts[kind]

    def shader(self, text: str, suffix: str) -> str:
        if (text, suffix) not in self.names:
            name = self.names[text, suffix] = f"{self._number(suffix)}{suffix}"
            (self.path / name).write_bytes(text.encode(errors="replace"))
        return self.names[text, suffix]

    def array(self, array: np.ndarray) -> str:
        array = np.ascontiguousarray(array)
        key = array.shape, array.dtype, hashlib.sha256(array.data).digest()
        if key not in self.names:
            name = self.names[key] = f"{DATA}/{self._number('array')}.npy"
            np.save(self.path / name, array)
        return self.names[key]

    def texture(self, texture: Texture) -> tuple[str, dict[str, Any]]:
        """Its name, and its table."""
        name = f"texture{self._number('texture')}"
        table = write_texture(texture, self.path / DATA / name)
        return name, table | {"file": f"{DATA}/{table['file']}"}


def checksum_line(folder: Path) -> str:
    """A comment for the case, by which a later capture tells that no file was edited or added."""
    checksum = 0
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()):
        if name != CASE and not name.endswith(LITTER):
            checksum = zlib.crc32(
                (folder / name).read_bytes(), zlib.crc32(name.encode(errors="replace"), checksum)
            )
    return f"Checksum of the other files: {checksum:08x}"


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds anything but an unedited capture."""
    if file := next(filter(Path.is_file, folder.parents), None):
        raise InputError(f"{folder} cannot be made, since {file} is a file")
    if not folder.exists() or (folder.is_dir() and all(each.name in LITTER for each in folder.iterdir())):
        return
    case = folder / CASE
    is_ours = ANY_CASE.wrote(case) and ANY_CASE.is_unchanged(case)
    if not (is_ours and checksum_line(folder).encode() in case.read_bytes()):
        raise InputError(
            f"{folder} holds something other than an unedited capture; move it, or write elsewhere"
        )


@contextmanager
def replacing(folder: Path) -> Iterator[CaptureFolder]:
    """A new folder that takes the place of `folder` once it is whole."""
    with TemporaryDirectory(".partial") as name:
        draft = Path(name).resolve()
        yield CaptureFolder(draft)
        check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)  # it stays, since a shell may be in it
        for old in folder.iterdir():
            rmtree(old) if old.is_dir() else old.unlink()
        for new in draft.iterdir():
            move(new, folder / new.name)  # which may be on another disk
