"""Running a compiler of HLSL or WGSL on a source that has marks put into it."""

import subprocess
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from precision.errors import InputError

SECONDS = 60

Insertion = tuple[int, str]  # an offset in a text, and what goes there


def with_insertions(text: str, insertions: Iterable[Insertion]) -> str:
    """Those at one offset keep their order."""
    parts, last = [], 0
    for offset, new in sorted(insertions, key=lambda each: each[0]):
        parts += [text[last:offset], new]
        last = offset
    return "".join([*parts, text[last:]])


def closing(code: str, start: int) -> int:
    """The offset just past the bracket that closes the one at `start`."""
    depth = 0
    for at in range(start, len(code)):
        depth += (code[at] in "([{") - (code[at] in ")]}")
        if not depth:
            return at + 1
    return len(code)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


@lru_cache(32)
def run(command: tuple[str, ...], files: tuple[tuple[str, str], ...], path: Path) -> tuple[bytes, str]:
    """The shader.spv that a command makes in a folder of `files`, or nothing; and what it said."""
    with TemporaryDirectory() as folder:
        for name, text in files:
            Path(folder, name).write_bytes(text.encode(errors="replace"))
        try:
            ran = subprocess.run(command, cwd=folder, capture_output=True, timeout=SECONDS, check=False)
        except subprocess.TimeoutExpired:
            raise InputError(f"{path}: its compiler did not finish in {SECONDS} s") from None
        made, said = Path(folder, "shader.spv"), (ran.stdout + ran.stderr).decode(errors="replace")
        return made.read_bytes() if made.exists() and not ran.returncode else b"", said
