"""The ranges that a shader's inputs have in a captured frame."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.graph.ranges import UNIT
from precision.languages.sampling.texture import Texture
from precision.languages.shader import Shader
from precision.languages.stated import WIDEST_TEXTURE, TextureSize
from precision.languages.usage import uses_of
from precision.measuring import Batch, Config, Renderer
from precision.numbers.literal import floats
from precision.scene.frames.frame import Frame
from precision.scene.read import case_or_frame_in

NEARLY_UNIT = (0.9, 1.01)  # the length of a normal, which interpolation shortens


@dataclass
class Extent:
    """Of one input in one draw: the least and the greatest of each component, and of its length."""

    ends: dict[tuple[int, ...], tuple[float, float]]
    lengths: tuple[float, float] = (np.inf, -np.inf)


class DrawInputs:
    """What each stage of each draw was given."""

    def __init__(self, path: Path) -> None:
        if not isinstance(frame := case_or_frame_in(path, {}), Frame):
            raise InputError(f"{path}: ranges come from a case with [[draw]], such as a capture")
        self.extents: dict[tuple[int, str], dict[str, Extent]] = {}
        self.runs = Counter[tuple[int, str]]()
        self.renderer = Renderer(frame, Config.of())
        self.renderer.render(watch=self._watch)

    def _watch(self, batch: Batch) -> None:
        rows = np.ones(len(batch.instance), bool) if batch.passed is None else batch.passed
        if not rows.any():
            return
        self.runs[batch.draw, batch.stage] += int(rows.sum())
        given: dict[str, dict[tuple[int, ...], np.ndarray]] = {}
        for node, x in zip(
            batch.graph.inputs, batch.inputs, strict=True
        ):  # a pixel comes before its neighbours
            x = floats(np.asarray(x))
            given.setdefault(node.words["input"], {}).setdefault(node.index, x[rows] if x.ndim else x)
        for name, parts in given.items():
            extent = self.extents.setdefault((batch.draw, batch.stage), {}).setdefault(name, Extent({}))
            extent.ends |= {i: _widened(extent.ends.get(i, (np.inf, -np.inf)), x) for i, x in parts.items()}
            extent.lengths = _widened(extent.lengths, np.sqrt(sum(x * x for x in parts.values())))


def _widened(ends: tuple[float, float], x: np.ndarray) -> tuple[float, float]:
    finite = x[np.isfinite(x)]
    return float(finite.min(initial=ends[0])), float(finite.max(initial=ends[1]))


@lru_cache(4)
def _draw_inputs(path: Path, _modified: int) -> DrawInputs:
    return DrawInputs(path)


def captured_inputs(shader: Shader, path: Path) -> dict[str, Any] | None:
    """From the draws that have this shader, or else one with all its inputs. None if there are none."""
    seen = _draw_inputs(path.resolve(), path.stat().st_mtime_ns)
    draws = {key: seen.renderer.shader(*key) for key, _ in seen.runs.most_common() if key[1] == shader.stage}
    read = {name: shader.shapes[name] for name in uses_of(shader.module, shader.inputs.values())}
    same = [key for key, own in draws.items() if own.text and own.text.split() == (shader.text or "").split()]
    if not (keys := same or [key for key, own in draws.items() if read.items() <= own.shapes.items()]):
        return None
    inputs = {name: _as_given(x) for name, x in (draws[keys[0]].fixed or {}).items() if name in read}
    for name in read.keys() - inputs.keys():
        extents = [own[name] for key in keys if name in (own := seen.extents.get(key, {}))]
        inputs[name] = _range(extents, read[name]) if extents else None
    return {name: inputs[name] for name in read if inputs[name] is not None}


def _as_given(x: Texture | np.ndarray) -> Any:
    """Those of the draw that ran most: its integers, and a texture of the size of each of its plain ones."""
    if not isinstance(x, Texture):
        return x.tolist()
    is_plain = x.kind == "2d" and min(x.size[:2]) > 1 and "int" not in x.format
    return TextureSize(*(min(side, WIDEST_TEXTURE) for side in x.size[:2])) if is_plain else None


def _range(extents: list[Extent], shape: tuple[int, ...]) -> Any:
    """Between two matrices lies none that an app would have, so a matrix is that of the first draw."""
    extents = extents[:1] if shape[1:] else extents
    ends = []
    for index in np.ndindex(shape):
        lows, highs = zip(
            *([each.ends[index] for each in extents if index in each.ends] or [(0, 0)]), strict=True
        )
        ends.append((min(lows), max(highs)) if min(lows) <= max(highs) else (0, 0))
    is_unit = all(NEARLY_UNIT[0] <= length <= NEARLY_UNIT[1] for each in extents for length in each.lengths)
    if shape == (3,) and is_unit and any(low < high for low, high in ends):
        return UNIT
    return ends if shape else ends[0]
