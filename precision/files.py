"""File operations that happen whole or not at all."""

import ctypes
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def exchange(a: Path, b: Path) -> bool:
    """Swap two folders in one step. False where the system or the file system cannot, as on Windows."""
    if sys.platform == "win32":
        return False
    libc, here, swap = ctypes.CDLL(None), -100, 2  # AT_FDCWD; RENAME_EXCHANGE and RENAME_SWAP
    if hasattr(libc, "renameat2"):
        return libc.renameat2(here, bytes(a), here, bytes(b), swap) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(bytes(a), bytes(b), swap) == 0
