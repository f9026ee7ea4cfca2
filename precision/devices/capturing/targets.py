"""The surfaces of a recording, as a frame's targets."""

from typing import Any

import numpy as np

from precision.devices.capturing.folder import CaptureFolder
from precision.devices.capturing.recording import BlitCall, Call, DrawCall, Image, Recording
from precision.devices.capturing.texels import DEPTHS, stored, target_layout
from precision.scene.frames.frame import DEPTH
from precision.scene.frames.schema import SCREEN


def reads(call: Call) -> list[int]:
    if isinstance(call, DrawCall):
        return [surface for sampler in call.samplers for surface in sampler.surfaces]
    return call.source.surfaces if isinstance(call, BlitCall) else []


def reaching_screen(recording: Recording) -> list[Call]:
    """The steps that can change the picture. Others serve later frames, or the app's own reading."""
    needed, calls = {recording.screen}, list[Call]()
    for call in reversed(recording.steps):
        if needed.intersection(call.framebuffer.surfaces):
            needed.update(call.framebuffer.surfaces, reads(call))
            calls.append(call)
    return calls[::-1]


class Targets:
    """A target for each colour surface. A depth surface joins the first colour that it is used with."""

    def __init__(self, recording: Recording, calls: list[Call], folder: CaptureFolder) -> None:
        self.recording, self.folder = recording, folder
        self.names: dict[int, str] = {}  # of the target that holds each surface
        self.tables: dict[str, dict[str, Any]] = {}
        first_uses: dict[int, Call] = {}
        for call in calls:
            for surface in *reads(call), *call.framebuffer.surfaces:
                first_uses.setdefault(surface, call)
        self.first_uses = first_uses
        self._add(recording.screen)
        for call in calls:
            own = [self._add(surface) for surface in call.framebuffer.colors if surface is not None]
            if (tested := call.framebuffer.tested) is not None:
                self._add(tested, next(filter(None, own), ""))
            for surface in reads(call):
                self._add(surface)

    def name(self, surface: int | None) -> str:
        """Empty for none, and for one whose format no target has."""
        return "" if surface is None else self.names[surface]

    def as_texture(self, surface: int) -> str:
        return self.names[surface] + DEPTH * (self.recording.surfaces[surface].format in DEPTHS)

    def pixels(self, surface: int, image: Image) -> np.ndarray:
        texels = stored(self.recording, image, format := self.recording.surfaces[surface].format)[0]
        return texels[..., 0] if format in DEPTHS else texels

    def _add(self, index: int, beside: str = "") -> str:
        if index in self.names:
            return self.names[index]
        surface = self.recording.surfaces[index]
        name = SCREEN if index == self.recording.screen else f"target{len(self.tables)}"
        table: dict[str, Any] = (
            {} if name == SCREEN else {"size": surface.size, "samples": surface.samples or None}
        )
        if surface.format in DEPTHS or "stencil" in surface.format:
            if beside and "stencil" not in self.tables[beside]:
                name, table = beside, self.tables[beside]
            table.setdefault("color", "none")
            table |= {"depth": DEPTHS.get(surface.format), "stencil": "stencil" in surface.format}
            table |= self._start(index, "clear_depth", "depth_file")
        elif layout := target_layout(surface.format):
            table |= {"color": layout.format, "channels": layout.channels} | self._start(
                index, "clear", "file"
            )
        else:
            name = ""
        if name:
            self.tables[name] = table
        self.names[index] = name
        return name

    def _start(self, index: int, clear_key: str, file_key: str) -> dict[str, Any]:
        """What earlier frames left in a surface, unless this one wipes it first."""
        surface = self.recording.surfaces[index]
        if surface.before is None or self._is_wiped(index):
            return {}
        texels = self.recording.texels(surface.before)[0]
        first = texels[0, 0] / (255 if texels.dtype == np.uint8 else 1)
        if (texels == texels[0, 0]).all() and np.isin(first, (0, 1)).all():
            return {clear_key: int(first[0]) if surface.format in DEPTHS else first.astype(int).tolist()}
        return {file_key: self.folder.array(self.pixels(index, surface.before))}

    def _is_wiped(self, index: int) -> bool:
        call, (width, height) = self.first_uses[index], self.recording.surfaces[index].size
        is_color, keys = index in call.framebuffer.colors, call.keys
        if isinstance(call, DrawCall) or index in reads(call) or keys["scissor"]:
            return False
        if isinstance(call, BlitCall):
            return keys["viewport"] == [0, 0, width, height] and (call.color if is_color else call.depth)
        if is_color:
            return call.color is not None and keys["color_mask"] == "rgba"
        return call.depth is not None and bool(keys["depth_write"])
