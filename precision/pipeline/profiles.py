"""Profiles: the options that make the one pipeline a given rasterizer. See docs/reference/profiles.md."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from precision.errors import InputError, unknown
from precision.limits import SOURCE_BYTES, no_larger

Options = dict[str, Any]

# A profile stands for one rasterizer's own operations, so none is added to them unless it says so.
_ANY_PROFILE: Options = {"slivers": "plain"}

# No API knows of weights: a program passes one as a varying and divides by it.
_ANY_API: Options = {**_ANY_PROFILE, "weight_as": "varying"}

_SPECIFIED: Options = {**_ANY_API, "depth_as_varying": False}  # gl_FragCoord is highp

_MESA: Options = {
    **_ANY_API,
    "method": "plane",
    "anchor": "first_pixel",
    "fuse_transform": False,
    "planes": ("right", "left", "top", "bottom", "near", "far"),
    "planes_visited": "crossed",
    "mix_from": "nearer",
    "noperspective_mix": "projected",
    "hub": "provoking",
    "window_y": "with_clip_y",
    "vertex_divide": "reciprocal",
    "setup_from": "unsnapped",
}

_LLVMPIPE: Options = {
    **_MESA,
    "number": "float32:fma",
    "fuse_cut_vertices": False,
    "subpixel_bits": 8,
    "snap_origin": "first_pixel",
    "snap_rounding": "even",
    "vertex_order": "winding",
    "gradients": "scaled_edges",
    "depth_rules": "llvmpipe",
    "pixel_divide": "reciprocal",
    "sample_w": "centre",
}

_SOFTPIPE: Options = {
    **_MESA,
    "number": "float32",
    "coverage": "scanlines",
    "vertex_order": "rows",
    "gradients": "reciprocal",
    "stepping": "quad",
}

PROFILES: dict[str, Options] = {
    "llvmpipe": {**_LLVMPIPE, "snap_rounding": "away"},
    "llvmpipe-25": _LLVMPIPE,
    "llvmpipe-26": {**_LLVMPIPE, "number": "float32:fma:ftz"},
    "llvmpipe-x86": {**_LLVMPIPE, "number": "float32:fma:ftz"},
    "llvmpipe-x86-sse": {**_LLVMPIPE, "number": "float32:ftz"},
    "softpipe": _SOFTPIPE,
    "softpipe-x86": {**_SOFTPIPE, "number": "float32:ftz"},
    "swiftshader": {
        **_ANY_API,
        "number": "float32",
        "method": "unsplit",
        "subpixel_bits": 4,
        "planes": ("near", "far", "left", "right", "top", "bottom"),
        "window_y": "with_clip_y",
        "fuse_transform": False,
    },
    "d3d11": {**_SPECIFIED, "number": "float32:ftz", "subpixel_bits": 8, "viewport_map": "shift_first"},
    "vulkan": {**_SPECIFIED, "number": "float32", "subpixel_bits": 4},
    "gles-mediump": {
        **_SPECIFIED,
        "number": "float32",
        "attribute_storage": "mediump",
        "varying": "mediump",
        "subpixel_bits": 4,
    },
}

STANDS_FOR = {
    "llvmpipe": "Mesa 22.3.6 on Arm",
    "llvmpipe-25": "Mesa 25.0.7 on Arm",
    "llvmpipe-26": "Mesa 26.2.6 on Arm",
    "llvmpipe-x86": "Mesa 22.3.6 on x86-64 with FMA",
    "llvmpipe-x86-sse": "Mesa 22.3.6 on x86-64 without FMA",
    "softpipe": "Mesa 22.3.6 and 25.0.7 on Arm",
    "softpipe-x86": "Mesa 22.3.6 on x86-64, and 26.2.6 on Arm",
    "swiftshader": "Chromium 156 on Arm",
    "d3d11": "one device that Direct3D 11 allows",
    "vulkan": "one device that Vulkan allows",
    "gles-mediump": "one device that OpenGL ES allows, with mediump varyings",
}


def read_profile(profile: str | os.PathLike[str]) -> Options:
    """The options of a named profile, or of a profile file."""
    if not isinstance(profile, str | os.PathLike):
        raise InputError(f"a profile is a name such as 'llvmpipe' or a file's path, not {profile!r}")
    if isinstance(profile, str) and profile.strip().lower() in PROFILES:
        return dict(PROFILES[profile.strip().lower()])
    path = Path(profile)
    if not (path.suffix or path.is_file()):
        raise unknown("profile", str(profile), [*PROFILES, "FILE.toml"])
    try:
        options = tomllib.loads(no_larger(path, SOURCE_BYTES).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a profile in UTF-8 TOML: {error}") from None
    options.pop("device", None)  # where it came from, for people to read
    base = options.pop("based_on", None)
    if base is not None and str(base) not in PROFILES:
        raise InputError(f"{path}: based_on: {unknown('profile', base, PROFILES)}")
    return PROFILES.get(base, _ANY_PROFILE) | options


def profile_text(options: Mapping[str, Any], device: Mapping[str, Any]) -> str:
    """A profile file. JSON's strings, numbers and lists are TOML's too."""

    def lines(table: Mapping[str, Any]) -> str:
        values = {key: "off" if value is None else value for key, value in table.items()}
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())

    return f"{lines(options)}\n[device]\n{lines(device)}".replace("\x7f", r"\u007f")  # TOML bars a bare DEL
