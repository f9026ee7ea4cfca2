"""The steps of a recording, as the tables of a frame."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy as np

from precision.devices.capturing.folder import PICTURE, CaptureFolder
from precision.devices.capturing.recording import (
    MAX_VERTICES,
    Attachments,
    BlitCall,
    Call,
    ClearCall,
    ConstantColumn,
    DrawCall,
    Recording,
    SamplerUniform,
    Uniform,
)
from precision.devices.capturing.targets import Targets, reaching_screen
from precision.devices.capturing.texels import texture_of
from precision.devices.capturing.vertices import RESTART, attribute_of, indices_of
from precision.errors import InputError
from precision.scene.keys import checked
from precision.scene.textures.files import state_keys, state_of
from precision.scene.textures.keys import SamplerKeys

Table = dict[str, Any]

INLINE_NUMBERS = 64  # a uniform with more goes in a file
UNBOUND = "unbound"  # the texture of a sampler that has none
LABEL = re.compile(r"^#define SHADER_(?:NAME|TYPE) +(?:vertex:|fragment:)?([A-Za-z][\w-]{0,40})", re.M | re.A)


def as_typed(x: float) -> float | Fraction:
    """A double that is no float32 becomes its shortest decimal, such as 0.1, which rounds back to it."""
    is_double = isinstance(x, float) and math.isfinite(x) and float(np.float32(x)) != x
    return Fraction(repr(x)) if is_double else x


class Conversion:
    """`tables` is the case. Its files go in `folder` as they are needed."""

    def __init__(self, recording: Recording, folder: CaptureFolder) -> None:
        self.recording, self.folder = recording, folder
        self.calls = reaching_screen(recording)
        self.targets = Targets(recording, self.calls, folder)
        self.textures: dict[str, Table] = {}
        self.texture_names: dict[str, str] = {}  # by what the recorder said of each
        draws = [call for call in recording.steps if isinstance(call, DrawCall)]
        self.names = {id(call): f"{self._label(call)}-{n}" for n, call in enumerate(draws, 1)}
        self.clip_from_zero = any(call.clip_from_zero for call in draws)

    def _label(self, call: DrawCall) -> str:
        """Engines name their shaders in a macro. The last is the most particular."""
        return (LABEL.findall(self.recording.sources[call.fragment]) or ["draw"])[-1]

    def tables(self, refused: Mapping[str, str]) -> Table:
        """The browser's pixels stand in for the draws that are `refused`, which gives the reasons by name."""
        screen = self.recording.surfaces[self.recording.screen]
        runs = (list(run) for _, run in groupby(self.calls, lambda call: call.framebuffer))
        draws = [*self._behind_textures(), *(table for run in runs for table in self._run(run, refused))]
        counts = Counter[str]()
        for table in draws:
            if kind := next((key for key in ("clear", "blit", "pixels") if key in table), None):
                counts[kind] += 1
                table.setdefault("name", f"{kind}-{counts[kind]}")
        top = {"viewport": screen.size, "samples": screen.samples or 1, "browser": PICTURE}
        top |= {"depth_range": "zero-to-one"} if self.clip_from_zero else {}
        targets = {
            name: {k: x for k, x in each.items() if x is not None}
            for name, each in self.targets.tables.items()
        }
        return top | {"target": targets, "texture": self.textures, "draw": draws}

    def _behind_textures(self) -> Iterator[Table]:
        """The draws whose results reach the screen only as a texture that was read from the browser."""
        samplers = (each for call in self.calls if isinstance(call, DrawCall) for each in call.samplers)
        formats = {surface: each.format for each in samplers if each.levels for surface in each.drawn_in}
        for call in self.recording.steps:
            written = [formats[surface] for surface in call.framebuffer.surfaces if surface in formats]
            if isinstance(call, DrawCall) and written and not any(call is each for each in self.calls):
                why = f"it draws into a mip level or a format ({written[0]}) that no target has"
                yield {"name": self.names[id(call)], "not_modelled": why}

    def _run(self, calls: list[Call], refused: Mapping[str, str]) -> Iterator[Table]:
        """Steps into one framebuffer. A stand-in comes after them, so that it needs no depth."""
        stand_ins = []
        for call in calls:
            if not any(map(self.targets.name, call.framebuffer.surfaces)):
                continue
            if isinstance(call, ClearCall):
                yield from self._clear(call)
            elif isinstance(call, BlitCall):
                yield from self._blits(call)
            elif why := refused.get(self.names[id(call)]):
                stand_ins += self._stand_in(call, calls[-1], why)
            elif call.clip_from_zero != self.clip_from_zero:
                stand_ins += self._stand_in(call, calls[-1], "other draws have another range of clip z")
            else:
                yield self._draw(call)
        yield from stand_ins

    def _outputs(self, framebuffer: Attachments) -> Table:
        colors = list(map(self.targets.name, framebuffer.colors)) or [""]
        tested = self.targets.name(framebuffer.tested)
        return {"target": colors} | ({"depth_target": tested} if tested and tested != colors[0] else {})

    def _clear(self, call: ClearCall) -> Iterator[Table]:
        framebuffer = call.framebuffer
        values: Table = (
            {"color": call.color} if call.color and any(map(self.targets.name, framebuffer.colors)) else {}
        )
        if call.depth is not None and framebuffer.depth is not None:
            values["depth"] = min(max(call.depth, 0), 1)
        if call.stencil is not None and framebuffer.stencil is not None:
            values["stencil"] = call.stencil & 255
        if values:
            yield self._outputs(framebuffer) | call.keys | {"clear": values}

    def _blits(self, call: BlitCall) -> Iterator[Table]:
        """One for each target that is written."""
        copies = [
            (source, each, ["color"]) for source in call.source.colors for each in call.framebuffer.colors
        ]
        tested = [
            name
            for name in ("depth", "stencil")
            if getattr(call, name) and getattr(call.source, name) is not None
        ]
        for source, into, buffers in [
            *copies * call.color,
            (call.source.tested, call.framebuffer.tested, tested),
        ]:
            if buffers and self.targets.name(source) and self.targets.name(into):
                blit = {"source": self.targets.name(source), "rectangle": call.rectangle}
                blit |= {"filter": call.filter} | ({} if buffers == ["color"] else {"buffers": buffers})
                yield {"target": self.targets.name(into), "blit": blit} | call.keys

    def _stand_in(self, call: DrawCall, last: Call, why: str) -> list[Table]:
        """Where the draw changed a pixel, that is as the browser had it after the `last` step of its run."""
        framebuffer, tables, where = call.framebuffer, [], {}
        width, height = self.recording.surfaces[framebuffer.surfaces[0]].size
        if call.changed is not None:
            bits = np.unpackbits(
                np.frombuffer(self.recording.blobs[call.changed], np.uint8), count=width * height
            )
            where = {"where": self.folder.array(bits.reshape(height, width).astype(bool))}
        if after := last.after:
            colors = [("color", *each) for each in zip(framebuffer.colors, after.colors, strict=True)]
            for key, surface, image in [*colors, ("depth", framebuffer.depth, after.depth)]:
                if image and surface is not None and (target := self.targets.name(surface)):
                    pixels = {key: self.folder.array(self.targets.pixels(surface, image))}
                    tables.append({"target": target, "pixels": pixels | where})
        first, *others = tables or [{}]
        return [{"name": self.names[id(call)], "not_modelled": why} | first, *others]

    def _draw(self, call: DrawCall) -> Table:
        sources = self.recording.sources
        table = {"name": self.names[id(call)]} | self._outputs(call.framebuffer)
        table["vertex"] = self.folder.shader(sources[call.vertex], ".vert")
        table["fragment"] = self.folder.shader(sources[call.fragment], ".frag")
        table["uniforms"] = {each.name: self._uniform(each) for each in call.uniforms}
        table["textures"] = {each.name: self._binding(each) for each in call.samplers}
        return table | {"topology": call.mode} | self._geometry(call) | call.keys

    def _uniform(self, uniform: Uniform) -> Any:
        """Each matrix row by row."""
        numbers = np.array(uniform.values, float if uniform.number == "float" else int)
        numbers = numbers.reshape(-1, uniform.columns, uniform.rows).swapaxes(1, 2)
        numbers = numbers.reshape(-1, *(n for n in (uniform.rows, uniform.columns) if n > 1))
        numbers = numbers if uniform.is_array else numbers[0]
        if numbers.size > INLINE_NUMBERS:
            return self.folder.array(numbers)
        with np.errstate(over="ignore"):
            return np.asarray(np.frompyfunc(as_typed, 1, 1)(numbers)).tolist()

    def _binding(self, sampler: SamplerUniform) -> str | Table:
        if sampler.sampling is None:
            self.textures[UNBOUND] = {"texels": [0, 0, 0, 1]}
            return UNBOUND
        state = state_of(checked(SamplerKeys, sampler.sampling, sampler.name))
        if sampler.surfaces:
            return {"texture": list(map(self.targets.as_texture, sampler.surfaces))} | state_keys(state)
        if (key := sampler.model_dump_json(exclude={"name", "drawn_in"})) not in self.texture_names:
            name, table = self.folder.texture(texture_of(self.recording, sampler, state))
            self.texture_names[key], self.textures[name] = name, table
        return self.texture_names[key]

    def _geometry(self, call: DrawCall) -> Table:
        """Only the vertices that are drawn, unless the shader asks for their numbers."""
        indices = indices_of(self.recording, call)
        used = (
            np.array([call.first, call.first + call.count - 1])
            if indices is None
            else indices[indices != RESTART]
        )
        end = int(used.max(initial=-1)) + 1
        start = 0 if "gl_VertexID" in self.recording.sources[call.vertex] else int(used.min(initial=end))
        if end - start > MAX_VERTICES:
            raise InputError(f"{self.names[id(call)]} spans more than the limit of {MAX_VERTICES:,} vertices")
        table: Table = {"vertices": {}, "per_instance": {}} | (
            {"instances": call.instances} if call.instances > 1 else {}
        )
        for attribute in call.attributes:
            if all(isinstance(column, ConstantColumn) or column.divisor for column in attribute.columns):
                key, first, count = "per_instance", 0, call.instances
            else:
                key, first, count = "vertices", start, end - start
            table[key][attribute.name] = self.folder.array(
                attribute_of(self.recording, attribute, first, count)
            )
        if indices is None:
            return table | {"first": call.first - start, "count": call.count}
        indices = np.where(indices == RESTART, RESTART, indices - start)
        return table | {
            "indices": self.folder.array(indices.astype(np.int16 if end - start < 2**15 else np.int32))
        }
