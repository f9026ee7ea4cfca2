"""Digests of the code that measures a shard. They cannot cover what that code reads."""

import hashlib
import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from precision.study.script import Script, built_in_folder

LIBRARIES = ("numpy", "mpmath", "numba", "pandas", "pyarrow")


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


@cache
def package_digest() -> str:
    """The package's source, the same in a checkout and in a wheel, whatever the line endings."""
    folders = Path(__file__).resolve().parents[1], built_in_folder()
    files = {path for folder in folders for path in folder.rglob("[!.]*.py")}
    return digest(*sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in files))


def code_digest(script: Script) -> str:
    """The script, the modules beside it, the package, Python and the libraries."""
    installation = repr([package_digest(), sys.version, platform.machine(), *map(version, LIBRARIES)])
    return digest(installation.encode(), *(source.text for source in script.sources.values()))
