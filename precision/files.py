"""Writing files: only over our own, and whole or not at all."""

import ctypes
import os
import re
import shutil
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from precision.errors import InputError

SIGNATURE_REACH = 1 << 20  # bytes from either end of a file
ABANDONED_SECONDS = 600
SEAL = "Written by precision, which will not replace this file once it is edited. Checksum:"


class OutputKind(NamedTuple):
    """A kind of file that precision writes. `signature` is a regular expression that only such a file holds.

    A signature goes on matching what earlier releases wrote, so that a command can be run again over it.
    A kind that people edit has a `comment` mark, and ends in a *seal*: a comment with a checksum of the rest.
    """

    name: str
    suffixes: tuple[str, ...]
    signature: bytes = b""
    comment: str = ""

    def wrote(self, path: Path) -> bool:
        """Whether the file at `path` is one of these."""
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(SIGNATURE_REACH)
            file.seek(max(len(start), path.stat().st_size - SIGNATURE_REACH))
            return re.search(self.signature, start + file.read()) is not None

    def is_unchanged(self, path: Path) -> bool:
        """Whether a file still has the seal that it was written with, whatever its line endings are now."""
        if not self.comment:
            return True
        *lines, last = path.read_bytes().rstrip().splitlines() or [b""]
        return last == self._seal(lines)

    def encoded(self, text: str) -> bytes:
        """The file that holds `text`. A seal takes the place of any that the text was read with."""
        content = text.encode(errors="surrogateescape" if self.comment == "//" else "replace")
        if not self.comment:
            return content
        content = re.sub(rf"(?m)^{self.comment} {SEAL} \w+(\r\n|\r|\n|\Z)".encode(), b"", content)
        newline = b"\r\n" if b"\r\n" in content else b"\n"
        content += b"" if content.endswith((b"\n", b"\r")) else newline
        return content + self._seal(content.splitlines()) + newline

    def _seal(self, lines: list[bytes]) -> bytes:
        checksum = zlib.crc32(b"\n".join(lines))
        return f"{self.comment} {SEAL} {checksum:08x}".encode()


ERROR_TABLE = OutputKind("an error table", (".parquet",), rb'"package_version": "[^"]*", "parameters": ')
COMPARISON = OutputKind("a comparison", (".parquet",), rb'"field_name": "flicker_px"')
PAGE = OutputKind("a page", (".html", ".htm"), rb"\A<!doctype html>\s.{0,400}<title>precision: ")
FOUND_CASE = OutputKind(
    "a case", (".toml",), rb"\A# (The worst of |.*, cured: ).*\s+#\s+#\s+precision measure ", "#"
)
ANY_CASE = OutputKind("a case", (".toml",), rb"(?m)^\s*viewport\s*=", "#")
PROFILE = OutputKind(
    "a profile", (".toml",), rb"\n\[device\]\s+renderer = .*\s+version = .*\s+match_rate = ", "#"
)
REPORT = OutputKind("a report", (".md",), rb"<!-- Made by `precision report`")
FIGURE = OutputKind("a figure", (".png",), rb"tEXtSoftware\x00precision")


def check_output(path: Path | None, kind: OutputKind, *inputs: Path | str | None) -> None:
    """Refuse a `path` that cannot be written, or where writing would lose a file. Call it before the work.

    All that may be replaced is an earlier, unedited output of the same `kind` that is none of the `inputs`.
    """
    if path is None:
        return
    target = path.resolve()  # `new/../case.toml` does not exist until its folders are made
    if target.exists() and any(each and Path(each).exists() and target.samefile(each) for each in inputs):
        raise InputError(f"{path} is an input, and would be overwritten; choose another name")
    if path.suffix.lower() not in kind.suffixes:
        raise InputError(f"{path} is to hold {kind.name}, so its name must end in {kind.suffixes[0]}")
    _check_nothing_is_lost(path, kind)
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written: {folder} is not a folder that you can write in")
    _remove_leftovers(path)


def _check_nothing_is_lost(path: Path, kind: OutputKind) -> None:
    target = path.resolve()
    if target.is_dir():
        raise InputError(f"{path}: cannot write it: it is a folder")
    if not target.exists() or (target.is_file() and not target.stat().st_size):
        return
    if not (kind.wrote(target) and kind.is_unchanged(target)):
        since = ", or has been edited since" * bool(kind.comment)
        raise InputError(
            f"{path} was not written by precision as {kind.name}{since}; move it, or write elsewhere"
        )


def write_text(path: Path, kind: OutputKind, text: str) -> None:
    """Write a text. What is there is checked again, since it may have been edited during the work."""
    _check_nothing_is_lost(path, kind)
    with atomically(path) as file:
        file.write(kind.encoded(text))


@contextmanager
def atomically(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once all of it is on the disk. Its folders are made."""
    partial = path.with_name(f"{_partial_prefix(path)}{uuid.uuid4().hex[:24]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=path.parent) as draft:  # the system removes it, however this process ends
            yield draft
            draft.seek(0)
            with partial.open("wb") as file:
                shutil.copyfileobj(draft, file)
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _partial_prefix(path: Path) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}"


def _remove_leftovers(path: Path) -> None:
    """Remove what a kill in mid-copy left: of this file at once, of others once no writer can be at work."""
    for partial in path.parent.glob(f".{'[0-9a-f]' * 32}.partial"):
        with suppress(OSError):
            abandoned = time.time() - partial.stat().st_mtime > ABANDONED_SECONDS
            if abandoned or partial.name.startswith(_partial_prefix(path)):
                partial.unlink()


def exchange(a: Path, b: Path) -> bool:
    """Swap two folders in one step. False where the system or the file system cannot, as on Windows."""
    if sys.platform == "win32":
        return False
    libc, here, swap = ctypes.CDLL(None), -100, 2  # AT_FDCWD; RENAME_EXCHANGE and RENAME_SWAP
    if hasattr(libc, "renameat2"):
        return libc.renameat2(here, bytes(a), here, bytes(b), swap) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(bytes(a), bytes(b), swap) == 0
