"""Reading a case from a file."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from precision.errors import InputError
from precision.languages import SHADERS
from precision.limits import TEXT_BYTES, no_larger
from precision.scene.case import Case
from precision.scene.formats.capture import parse_capture
from precision.scene.formats.case_file import parse_case_file
from precision.scene.formats.mesh import MESH_SUFFIXES
from precision.scene.frames.frame import Frame
from precision.scene.keys import among, place
from precision.scene.schema import Capture, UsesTable
from precision.scene.uses import with_uses

CAPTURE_SUFFIXES = (".csv", ".tsv")
SHADER_CODE = re.compile(r"\)[\w\s:]*\{[^}]*;")  # the start of a function's body


def read_case(
    path: str | os.PathLike[str],
    *,
    viewport: Sequence[int] | None = None,
    api: str | None = None,
    topology: str | None = None,
    texture_size: Mapping[str, Any] | None = None,
    qualifiers: Mapping[str, str] | None = None,
    kinds: Mapping[str, str] | None = None,
    tolerance: Mapping[str, Any] | None = None,
    depth: bool = False,
    samples: int | None = None,
    depth_buffer: str | None = None,
    reversed_depth: bool = False,
) -> Any:
    """Read a TOML case file, or a RenderDoc vertex-output export if the name ends in `.csv`.

    The result is a `Case`, or a `Frame` if the file has `[[draw]]`.

    Parameters
    ----------
    viewport, api : a capture needs both. They replace a case file's own keys.
    topology : "list", "strip" or "fan". A capture needs it.
    texture_size, qualifiers, kinds, tolerance : by attribute name. They win over a case file's own.
    depth : measure window depth too, as `depth = true` in a case file does.
    samples, depth_buffer, reversed_depth : the samples in a pixel, the depth buffer's format, and whether a
        nearer surface has the greater depth. They replace a case file's own.
    """
    if not isinstance(path, str | os.PathLike):
        kind = type(path).__name__
        raise InputError(f"expected a file's path, not {kind}; for arrays, use pr.case_from_arrays")
    return case_or_frame_in(Path(path), among(Capture, locals()))


def case_in(path: Path, options: Mapping[str, Any]) -> Case:
    """`case_or_frame_in`, for what works only on triangles."""
    return not_a_frame(case_or_frame_in(path, options))


def not_a_frame(case: Case | Frame) -> Case:
    if isinstance(case, Frame):
        raise InputError("this does not work on a case with [[draw]]; `precision measure` judges one")
    return case


def case_or_frame_in(path: Path, options: Mapping[str, Any]) -> Case | Frame:
    """The case in a file, under some keys of `Capture`. Those that are None or False were not given."""
    given = {key: x for key, x in options.items() if x is not None and x is not False}
    if isinstance(given.get("depth_buffer"), str):
        given["depth_buffer"] = {"format": given["depth_buffer"]}
    suffix = path.suffix.lower()
    with place(path):
        if suffix in MESH_SUFFIXES:
            raise InputError(f'a mesh needs a camera: write a case file with mesh = "{path.name}" in it')
        if suffix in SHADERS:
            raise InputError(f'this needs a case: write a case file with [shader] fragment = "{path.name}"')
        if suffix == ".rdc":
            raise InputError("open this capture in RenderDoc, and export the Mesh Viewer's VS Output to CSV")
        if suffix in CAPTURE_SUFFIXES:
            return parse_capture(_text(path), given)
        if suffix != ".toml" and "viewport" not in (text := _text(path)) and SHADER_CODE.search(text):
            raise InputError("it seems to be a shader; give it the suffix .frag, .vert, .hlsl or .wgsl")
        if str(given.pop("topology", "list")).lower() != "list":
            raise InputError("--topology is for RenderDoc captures (.csv); a case file lists its triangles")
        # These come last, so that `uv` wins over the file's `uv.x`, and over its edits.
        uses = {key: given.pop(key) for key in among(UsesTable, given)}
        case = parse_case_file(_text(path), path.parent, given)
        if isinstance(case, Case):
            return with_uses(case, **uses)
        if said := [key for key, x in uses.items() if x]:
            raise InputError(f"{said[0]}: a case with [[draw]] is judged by its picture, and takes none")
        return case


def _text(path: Path) -> str:
    try:
        return no_larger(path, TEXT_BYTES).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: not UTF-8 text; save the file as UTF-8") from None
