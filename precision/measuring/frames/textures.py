"""What a draw's samplers read: a texture of the frame, or a target as it is at that time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from precision.errors import InputError
from precision.languages.sampling.texture import SamplerState, Texture
from precision.measuring.frames.buffers import UNSETTLED, Buffers, at_any_sample
from precision.scene.frames.frame import DEPTH, Frame
from precision.scene.frames.schema import Binding
from precision.scene.keys import changed
from precision.scene.textures.files import state_of, texture_of
from precision.scene.textures.keys import TextureTable

AS_TEXTURES = {"rgb10a2": "unorm16", "r11g11b10": "float16"}  # each is the nearest that a texture has


def state_in(frame: Frame, binding: Binding) -> SamplerState:
    name = binding.texture[0]
    own = frame.texture.get(name) or frame.target[name.removesuffix(DEPTH)]
    return state_of(
        binding if len(changed(binding)) > 1 else own, "repeat" if name in frame.texture else "clamp"
    )


def given_texture(table: TextureTable, state: SamplerState, is_exact: bool) -> Texture:
    """An exact one has the numbers of its file, where its format would round those."""
    if is_exact and table.format and "int" not in table.format:
        unrounded = given_texture(replace(table, format=None), state, False)
        if unrounded.levels[0].dtype.kind == "f":
            clamps = "norm" in table.format or table.format == "srgb8"
            least = -1 if "snorm" in table.format else 0
            return replace(
                unrounded, levels=tuple(x.clip(least, 1) if clamps else x for x in unrounded.levels)
            )
    return replace(texture_of(replace(table, mip_filter=state.mip_filter)), state=state)  # type: ignore[arg-type]


class Snapshot(NamedTuple):
    """A copy of a buffer, with its first row at v = 0."""

    texels: np.ndarray  # (height, width, channels) float64s
    unsettled: np.ndarray  # (height, width, 1)

    @classmethod
    def of(cls, buffers: Buffers, buffer: str) -> "Snapshot":
        if buffer.endswith(DEPTH):
            texels, unsettled = buffers.depth[:, :, :1], buffers.unsettled_depth
        else:
            texels = buffers.resolved()[..., : len(buffers.types)]
            unsettled = at_any_sample(buffers.flags & UNSETTLED) > 0
        rows = np.s_[:: -1 if buffers.frame.rows_run_up else 1]
        return cls(texels[rows].copy(), unsettled[rows, :, None].copy())

    @property
    def bytes(self) -> int:
        return self.texels.nbytes + self.unsettled.nbytes


def target_texture(
    frame: Frame, binding: Binding, layers: Sequence[np.ndarray], kind: str, is_exact: bool
) -> Texture:
    """From the texels of each of its targets. Smaller levels are made if the filter needs them."""
    name, state = binding.texture[0], state_in(frame, binding)
    target = frame.target[name.removesuffix(DEPTH)]
    format = target.depth if name.endswith(DEPTH) else AS_TEXTURES.get(target.color, target.color)
    if len({each.shape for each in layers}) > 1:
        raise InputError("the targets of one texture must have the same size and channels")
    if kind == "2d" and len(layers) > 1:
        raise InputError("a 2D sampler reads only one target")
    texture = Texture((layers[0] if kind == "2d" else np.stack(layers),), str(format), kind)
    if state.mip_filter != "none":
        texture = replace(texture, format="float64" if is_exact else texture.format).with_mips()
    true = texture.levels if texture.size == (1, 1) else None  # or else its one texel would be built in
    return replace(texture, format=str(format), state=state, true=true)
