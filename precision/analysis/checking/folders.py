"""Which files `precision check` takes."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from precision.analysis.checking.settings import NAME, is_case, settings_for
from precision.errors import InputError
from precision.languages import SHADERS
from precision.limits import SOURCE_BYTES

NOT_THE_PROJECTS = ("node_modules", "site-packages")
INCLUDED = re.compile(rb'(?m)^\s*#\s*include\s*["<](?:[^">\n]*[/\\])?([^">\n]+)')
ENTRY = re.compile(rb"\bmain(?:Image)?\s*\(|\bSV_", re.IGNORECASE)
COMPUTES = re.compile(rb"@\s*compute\b|\[\s*numthreads\b|\blocal_size_x")
DRAWS = re.compile(rb"(?i)@\s*(?:vertex|fragment)\b|\b(?:SV_(?:Target|Position|Depth)|gl_Position|gl_Frag)")


def files_in(paths: Sequence[Path]) -> list[Path]:
    """Each shader and case once, but for what the settings exclude, and what is only a part of others."""
    found = {file.resolve(): file for path in paths for file in (_within(path) if path.is_dir() else [path])}
    files = [file for file in found.values() if not (_is_settings(file) or settings_for(file).excludes(file))]
    sources = {file: _source(file) for file in files if file.suffix.lower() in SHADERS}
    keys = {file: settings_for(file).of_shader(file) for file in sources}
    parts = {os.fsdecode(name) for source in sources.values() for name in INCLUDED.findall(source)}
    parts |= {prelude.name for each in keys.values() for prelude in each.preludes}

    def is_part(file: Path) -> bool:
        return (
            file in sources and file.name in parts and not (keys[file].entries or ENTRY.search(sources[file]))
        )

    if not found:
        raise InputError(f"there is no shader or case in {', '.join(map(str, paths))}")
    return [file for file in files if not is_part(file)]


def _within(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in NOT_THE_PROJECTS
        )
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(_is_wanted, files)


def _is_wanted(file: Path) -> bool:
    """Of a file that was not named. A compute shader has no picture to judge."""
    if (suffix := file.suffix.lower()) not in SHADERS:
        return suffix == ".toml" and _may_be_case(file)
    return not COMPUTES.search(source := _source(file)) or bool(DRAWS.search(source))


def _may_be_case(file: Path) -> bool:
    """One that cannot be read is kept, so that it is reported."""
    with suppress(OSError):
        return is_case(file)
    return True


def _is_settings(file: Path) -> bool:
    return file.name == NAME and not _may_be_case(file)


def _source(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as source:
        return source.read(SOURCE_BYTES)
    return b""
