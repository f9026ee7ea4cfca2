"""The entry points of a file that has several, so that each can be checked."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from precision.languages import HLSL
from precision.languages.glsl import read_source, read_text, without_comments
from precision.languages.glsl_forms import STAGE_NAMES, stages_in
from precision.languages.hlsl.source import entry_points
from precision.languages.spirv.module import Module, SeveralEntries
from precision.languages.spirv.specializing import specialized

WGSL_ENTRY = re.compile(r"@\s*(?:vertex|fragment)\b[^{;]*?\bfn\s+(\w+)")


def entries_of(path: Path, defines: Mapping[str, Any]) -> list[str]:
    """As `read_shader` takes them; none if it has only one."""
    if (suffix := path.suffix.lower()) == ".spv":
        return _of_binary(path)
    code = without_comments(read_text(path))
    if suffix in HLSL:
        names = list(entry_points(code))
    elif suffix == ".wgsl":
        names = WGSL_ENTRY.findall(code)
    else:
        names = list(STAGE_NAMES) if stages_in(code, code, path, defines)[1:] else []
    return names if names[1:] else []


def _of_binary(path: Path) -> list[str]:
    try:
        Module(specialized(read_source(path), {}, str(path)), str(path))
    except SeveralEntries as error:
        return error.choices
    return []
