"""Reading a case from a file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from precision.errors import InputError
from precision.languages import SHADERS
from precision.limits import TEXT_BYTES, no_larger
from precision.scene.arrays import with_uses
from precision.scene.case import Case
from precision.scene.formats.capture import parse_capture
from precision.scene.formats.case_file import parse_case_file
from precision.scene.formats.mesh import MESH_SUFFIXES
from precision.scene.values import place

CAPTURE_SUFFIXES = (".csv", ".tsv")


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
) -> Case:
    """Read a TOML case file, or a RenderDoc vertex-output export if the name ends in `.csv`.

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
    path = Path(path)
    suffix = path.suffix.lower()
    with place(path):
        if suffix in MESH_SUFFIXES:
            raise InputError(f'a mesh needs a camera: write a case file with mesh = "{path.name}" in it')
        if suffix in SHADERS:
            raise InputError(f'this needs a case: write a case file with [shader] fragment = "{path.name}"')
        if suffix == ".rdc":
            raise InputError("open this capture in RenderDoc, and export the Mesh Viewer's VS Output to CSV")
        text = _text(path)
        given = {
            "viewport": viewport,
            "api": api,
            "samples": samples,
            "depth_buffer": depth_buffer,
            "reversed_depth": reversed_depth or None,
        }
        frame = {key: value for key, value in given.items() if value is not None}
        if suffix in CAPTURE_SUFFIXES:
            case = parse_capture(text, frame, topology, qualifiers, texture_size, depth)
        elif topology is not None and str(topology).lower() != "list":
            raise InputError("--topology is for RenderDoc captures (.csv); a case file lists its triangles")
        else:
            overrides = frame | ({"depth": True} if depth else {})
            case = parse_case_file(text, path.parent, overrides, qualifiers, texture_size)
        return with_uses(case, kinds=kinds, tolerance=tolerance)


def _text(path: Path) -> str:
    try:
        return no_larger(path, TEXT_BYTES).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: not UTF-8 text; save the file as UTF-8") from None
