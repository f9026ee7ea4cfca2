"""Digests of the code that measures a shard. They cannot cover what that code reads."""

import ast
import hashlib
import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from precision.study.script import MODULE, Script, built_in_folder

LIBRARIES = ("numpy", "mpmath", "numba", "pandas", "pyarrow")
AFTER_THE_SHARDS = {"conclude", "findings", "report"}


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
    texts = (_measuring_part(s.text) if name == MODULE else s.text for name, s in script.sources.items())
    return digest(installation.encode(), *texts)


def _measuring_part(text: bytes) -> bytes:
    """A script without what runs after its shards, so that mending a typo there loses none of them."""
    whole, part = ast.parse(text), ast.parse(text)
    part.body = [s for s in part.body if not (isinstance(s, ast.FunctionDef) and s.name in AFTER_THE_SHARDS)]
    is_called = any(isinstance(node, ast.Name) and node.id in AFTER_THE_SHARDS for node in ast.walk(part))
    return ast.dump(whole if is_called else part).encode()
