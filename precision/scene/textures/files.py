"""A `[texture.*]` table as a texture, and the way back."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.files import atomically
from precision.languages.images import read_levels
from precision.languages.sampling.formats import format_of, stored_as
from precision.languages.sampling.texture import SamplerState, Texture
from precision.scene.keys import place
from precision.scene.textures.keys import SamplerKeys, TextureTable


def state_of(keys: SamplerKeys, wrap: str = "repeat") -> SamplerState:
    """`wrap` is the default."""
    within = "nearest" if keys.filter == "nearest" else "linear"
    return SamplerState(
        min_filter=keys.min_filter or within,
        mag_filter=keys.mag_filter or within,
        mip_filter=keys.mip_filter or ("linear" if keys.filter == "trilinear" else "none"),
        wrap=keys.wrap or (wrap, wrap, wrap),
        compare=keys.compare,
        anisotropy=keys.anisotropy,
        lod=keys.lod or SamplerState.lod,
        levels=keys.levels or SamplerState.levels,
    )


def state_keys(state: SamplerState) -> dict[str, Any]:
    """The keys that give this state. They always name the wrap, whose default differs for a target."""
    own, usual = vars(state), vars(SamplerState())
    keys = {name: list(x) if isinstance(x, tuple) else x for name, x in own.items() if x != usual[name]}
    return keys | {"wrap": state.wrap[0] if len(set(state.wrap)) == 1 else list(state.wrap)}


def texture_of(table: TextureTable, folder: Path = Path()) -> Texture:
    """Smaller levels are made if the filter needs them, unless the file is a .npz, which has its own."""
    if (table.file is None) == (table.texels is None):
        raise InputError("give either file or texels")
    has_levels = table.file is not None and table.file.suffix.lower() == ".npz"
    if table.file is None:
        given = [table.texels]
    else:
        given = read_levels(folder / table.file) if has_levels else [folder / table.file]
    is_whole, state = "int" in (table.format or ""), state_of(table)
    read = [Texture.of(level, is_whole, table.kind) for level in given]
    if read[0].kind != table.kind and not read[0].is_one_colour:
        raise InputError(f"an image is a 2d texture; give a {table.kind} one as a .npy or .npz file")
    format = table.format or read[0].format
    with place("format"):
        levels = tuple(stored_as(each.levels[0], format) for each in read)
    texture = Texture(levels, format, read[0].kind)
    return replace(texture if has_levels or state.mip_filter == "none" else texture.with_mips(), state=state)


def write_texture(texture: Texture, stem: Path) -> dict[str, Any]:
    """Write `stem` + .png or .npz, and return the keys of its table."""
    first, *smaller = texture.levels
    is_picture = first.dtype == np.uint8 and first.shape[2:] in ((3,), (4,))
    is_picture &= not smaller and texture.state.mip_filter == "none"
    path = stem.with_name(stem.name + (".png" if is_picture else ".npz"))
    with atomically(path) as file:
        if is_picture:
            from PIL import Image

            Image.fromarray(first).save(file, "PNG")
        else:
            levels: dict[str, Any] = {f"level{n}": level for n, level in enumerate(texture.levels)}
            np.savez_compressed(file, **levels)
    keys = {"file": path.name} | ({} if texture.kind == "2d" else {"kind": texture.kind})
    keys |= {} if texture.format == format_of(first.dtype) else {"format": texture.format}
    return keys | state_keys(texture.state)
