"""A frame as a case file that reads back to the same numbers."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.scene.frames.build import holds_codes, with_paths
from precision.scene.frames.frame import Frame
from precision.scene.frames.schema import Binding
from precision.scene.keys import changed
from precision.scene.schema import APIS
from precision.scene.toml import assignments, from_folder, quoted_key, section

LONG = ("uniforms", "textures", "vertices", "per_instance")  # tables of a draw
INLINE = 2  # entries, up to which such a table stays on one line


def frame_lines(frame: Frame, folder: Path) -> list[str]:
    """The lines of a file in `folder`. It names the frame's other files where they are."""
    keys = _plain(with_paths(frame, lambda path: from_folder(folder, path)))
    tables = {kind: keys.pop(kind, {}) for kind in ("target", "texture")}
    draws = keys.pop("draw")
    lines = list(assignments({key: x for key, x in keys.items() if x != APIS[frame.api].get(key)}))
    for kind, by_name in tables.items():
        for name, table in by_name.items():
            lines += section(f"[{kind}.{quoted_key(name)}]", table)
    for draw in draws:
        long = {key: draw.pop(key) for key in LONG if len(draw.get(key, ())) > INLINE}
        lines += section("[[draw]]", draw)
        for key, table in long.items():
            lines += section(f"[draw.{key}]", table)
    return lines


def _plain(x: Any) -> Any:
    """With each table as a dict of the keys that are not at their defaults."""
    if hasattr(x, "module"):
        raise InputError(f"the shader {x.name} is not that of a file, so the frame cannot be written")
    if holds_codes(x):
        raise InputError(f"a case file cannot hold an array of {x.dtype} codes; save it as a .npy file")
    if is_dataclass(x):
        keys = _plain(changed(x))
        return keys["texture"] if isinstance(x, Binding) and len(keys) == 1 else keys
    if isinstance(x, Mapping):
        return {key: _plain(each) for key, each in x.items()}
    if isinstance(x, tuple) and len(x) == 1 and isinstance(x[0], str):
        return x[0]
    if isinstance(x, list | tuple):
        return list(map(_plain, x))
    return x.tolist() if isinstance(x, np.ndarray) else x
