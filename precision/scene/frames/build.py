"""From a frame's description to the frame, with all that can be checked before its shaders are read."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.graph.accuracy import api_named
from precision.languages.sampling.texture import names_a_file
from precision.limits import MAX_DRAWINGS, MAX_DRAWS, MAX_TARGET_SAMPLES, MAX_TARGETS, check_counts
from precision.numbers.names import number
from precision.scene.frames.frame import DEPTH, Frame, depth_target, has_shaders
from precision.scene.frames.primitives import instance_count, primitives
from precision.scene.frames.schema import MAX_OUTPUTS, SCREEN, Binding, Draw, FrameFile, Pixels, Target
from precision.scene.keys import checked, keys_of, place
from precision.scene.shaders import flattened
from precision.scene.values import checked_array

MISPLACED = {
    key: f"{key!r} belongs at the top of the file, above the first [table]" for key in keys_of(FrameFile)
}
Moved = Callable[[Path], Any]


def frame_from(tables: Mapping[str, Any], folder: Path = Path()) -> Frame:
    """The frame that a case file's tables describe, or the same from Python. Paths start from `folder`."""
    if isinstance(draws := tables.get("draw"), list):
        _limit(len(draws), MAX_DRAWS, "draws")
        tables = {**tables, "draw": _named_draws(draws)}
    frame = with_paths(checked(Frame, tables, hints=MISPLACED), lambda path: (folder / path).resolve())
    frame = replace(frame, target={SCREEN: Target()} | frame.target)
    if frame.depth_buffer:
        raise InputError('depth_buffer: in a frame each target has its own, as depth = "unorm24"')
    if not frame.draw:
        raise InputError("there is nothing to draw: add a [[draw]]")
    _limit(len(frame.draw) * frame.frames, MAX_DRAWINGS, "draws × frames")
    with place("mediump"):
        number(frame.mediump)
    if frame.accuracy:
        api_named(frame.accuracy)
    _check_targets(frame)
    for draw in frame.draw:
        with in_draw(draw):
            _check_draw(frame, draw)
    return frame


def in_draw(draw: Draw) -> Any:
    """A `place` for errors."""
    return place(f"draw {draw.name!r}")


def _limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {things} are past the limit of {limit:,}")


def _named_draws(tables: list[Any]) -> list[Draw]:
    """Each with a name of its own, which is known before its other keys are checked."""
    draws, uses = [], Counter[str]()
    for index, table in enumerate(tables):
        given = table.get("name") if isinstance(table, Mapping) else getattr(table, "name", "")
        name = str(given or index)
        uses[name] += 1
        name += f" ({index})" * (uses[name] > 1)
        with place(f"draw {name!r}"):
            draws.append(replace(checked(Draw, table, hints=MISPLACED), name=name))
    return draws


def with_paths(frame: Frame, moved: Moved) -> Frame:
    """A frame with `moved` of each path, with exact arrays, and with no struct left among its uniforms."""
    targets, textures, draws = {}, {}, []
    for name, target in frame.target.items():
        with place(f"target {name!r}"):
            files = _pictures({"file": target.file, "depth_file": target.depth_file}, moved)
            targets[name] = replace(target, **files)
    for name, table in frame.texture.items():
        textures[name] = replace(table, file=table.file and moved(table.file))
    for draw in frame.draw:
        with in_draw(draw):
            draws.append(_with_paths(draw, moved))
    browser = frame.browser and moved(frame.browser)
    return replace(frame, target=targets, texture=textures, draw=draws, browser=browser)


def _with_paths(draw: Draw, moved: Moved) -> Draw:
    arrays = partial(_arrays, moved=moved)
    shaders = {stage: getattr(draw, stage) for stage in ("vertex", "fragment")}
    with place("textures"):
        textures = {name: _binding(name, x) for name, x in draw.textures.items()}
    return replace(
        draw,
        **{stage: moved(x) for stage, x in shaders.items() if isinstance(x, Path)},
        **arrays({"indices": draw.indices}),
        includes=list(map(moved, draw.includes)),
        uniforms=arrays(flattened(draw.uniforms)),
        vertices=arrays(draw.vertices),
        per_instance=arrays(draw.per_instance),
        textures=textures,
        pixels=draw.pixels and Pixels(**_pictures(vars(draw.pixels), moved)),
    )


def _arrays(given: Mapping[str, Any], moved: Moved) -> dict[str, Any]:
    def array(name: str, x: Any) -> Any:
        if isinstance(x, os.PathLike) or (isinstance(x, str) and names_a_file(x)):
            return moved(checked(Path, x))
        return x if x is None else checked_array(_as_numbers(x), name, finite=False)

    return {name: array(name, x) for name, x in given.items()}


def _pictures(given: Mapping[str, Any], moved: Moved) -> dict[str, Any]:
    """An array of unsigned integers holds codes, as it does in a file, so it keeps its type."""
    codes = {name: x.copy() for name, x in given.items() if holds_codes(x)}
    return _arrays({name: x for name, x in given.items() if name not in codes}, moved) | codes


def holds_codes(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.dtype.kind == "u"


def _as_numbers(x: Any) -> Any:
    """With 1 for true and 0 for false."""
    return list(map(_as_numbers, x)) if isinstance(x, list) else int(x) if isinstance(x, bool) else x


def _binding(sampler: str, given: Any) -> Binding:
    return checked(Binding, given if isinstance(given, Mapping | Binding) else {"texture": given}, sampler)


def _check_targets(frame: Frame) -> None:
    _limit(len(frame.target), MAX_TARGETS, "targets")
    if frame.size(SCREEN) != frame.viewport or frame.screen.color == "none":
        raise InputError("target 'screen': it has the viewport's size, and colours")
    if both := frame.target.keys() & frame.texture.keys():
        raise InputError(f"{min(both)!r} is both a target and a texture; rename one")
    if ambiguous := [name for name in frame.target if name.endswith(DEPTH)]:
        raise InputError(f"target {ambiguous[0]!r}: a name that ends in {DEPTH} means a depth buffer")
    samples = (frame.size(name)[0] * frame.size(name)[1] * frame.samples_in(name) for name in frame.target)
    _limit(sum(samples), MAX_TARGET_SAMPLES, "samples in all targets")


def _check_draw(frame: Frame, draw: Draw) -> None:
    kinds = [key for key in ("clear", "blit", "pixels") if getattr(draw, key)]
    if len(kinds) + bool((draw.vertex or draw.fragment) and not draw.not_modelled) > 1:
        raise InputError("give only one of shaders, clear, blit and pixels; each is a [[draw]] of its own")
    _check_outputs(frame, draw)
    for key in "viewport", "scissor":
        if min((getattr(draw, key) or (0,) * 4)[2:]) < 0 and not (draw.blit and key == "viewport"):
            raise InputError(f"{key}: its width and height cannot be negative")
    for sampler, binding in draw.textures.items():
        if binding.texture[1:] and frame.texture.keys() & binding.texture:
            raise InputError(f"textures: {sampler}: a list names targets, and a texture stands alone")
    for name in frame.reads(draw):
        _check_source(frame, draw, name)
    if has_shaders(draw):
        if not (draw.vertex and draw.fragment):
            raise InputError('it needs both shaders, such as vertex = "lit.vert" and fragment = "lit.frag"')
        check_counts(len(primitives(draw)) * instance_count(draw))


def _check_outputs(frame: Frame, draw: Draw) -> None:
    _limit(len(draw.target), MAX_OUTPUTS, "targets of one draw")
    named = [name for name in draw.target if name]
    if len(set(named)) < len(named) or not (named or draw.depth_target):
        raise InputError("target: name at least one, and none twice")
    for name in *named, depth_target(draw):
        if name not in frame.target:
            raise unknown("target", name, frame.target)
    if len({(frame.size(name), frame.samples_in(name)) for name in (*named, depth_target(draw))}) > 1:
        raise InputError("its targets differ in size or in samples")


def _check_source(frame: Frame, draw: Draw, name: str) -> None:
    owner, is_depth = name.removesuffix(DEPTH), name.endswith(DEPTH)
    if owner not in frame.target:
        known = [*frame.texture, *frame.target]
        raise unknown("target", owner, frame.target) if draw.blit else unknown("texture", name, known)
    target = frame.target[owner]
    if not (target.depth or (draw.blit and target.stencil)) if is_depth else target.color == "none":
        raise InputError(f"it reads the {'depth' if is_depth else 'colour'} of {owner!r}, which has none")
    writes_depth = owner == depth_target(draw) and draw.depth_write and draw.depth_test != "off"
    if writes_depth if is_depth else owner in draw.target:
        raise InputError(f"it reads {name!r}, which it also writes; read a copy, made by a blit")
