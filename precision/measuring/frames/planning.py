"""Which draws one drawing of a frame needs, and what each reads.

A *buffer* is a target's colours, by its name, or its depth and stencil, by that name with `DEPTH`.
A *version* of one is a hash of all that went into it, so it tells when an earlier drawing's pass will do.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from precision.measuring.frames.choices import Choices
from precision.scene.frames.frame import DEPTH, Frame, depth_target
from precision.scene.frames.schema import SCREEN, Draw

START = -1  # in place of a draw's index: a frame starts, and so does each target that is not kept


class DrawStep(NamedTuple):
    draw: int
    is_last_frame: bool
    reads: Mapping[str, int]  # the version of each buffer
    is_whole: bool = True  # or else it is needed only at the chosen pixels of the screen


def settings_of(frame: Frame) -> Hashable:
    """What every draw depends on."""
    conventions = frame.api, frame.depth_range, frame.y_axis, frame.provoking
    return frame.viewport, frame.samples, frame.mediump, frame.accuracy, *conventions


def _colors(draw: Draw) -> list[str]:
    return [name for name in draw.target if name]


def _tested(frame: Frame, draw: Draw) -> list[str]:
    target = frame.target[depth_target(draw)]
    return [depth_target(draw) + DEPTH] if target.depth or target.stencil else []


def all_steps(choices: Choices) -> list[DrawStep]:
    frame, steps, versions = choices.frame, [], dict[str, int]()
    own = [hash((draw, choices.of_draw(index))) for index, draw in enumerate(frame.draw)]
    for number in range(frame.frames):
        is_last = number == frame.frames - 1
        steps.append(DrawStep(START, is_last, {}))
        for name, target in frame.target.items():
            for kind, buffer in (
                (("color", name), ("depth", name + DEPTH)) if not (number and target.keep) else ()
            ):
                versions[buffer] = hash((settings_of(frame), target, kind, (kind, name) in choices.exact))
        for index, draw in enumerate(frame.draw):
            reads = {buffer: versions[buffer] for buffer in frame.reads(draw)}
            steps.append(DrawStep(index, is_last, reads))
            made_of = own[index], *reads.values(), *(versions[each] for each in _tested(frame, draw))
            for buffer in *_colors(draw), *_tested(frame, draw):
                versions[buffer] = hash((versions[buffer], made_of))
    return steps


def needed_steps(
    frame: Frame, steps: list[DrawStep], whole: bool, is_kept: Callable[[int], bool]
) -> list[DrawStep]:
    """Those that lead to the `whole` of every target, or else to some pixels of the screen.

    A version that `is_kept` can be read as a texture without being drawn again.
    """
    wanted = {name + part: whole for name in (frame.target if whole else [SCREEN]) for part in ("", DEPTH)}
    needed = []
    for step in reversed(steps):
        if step.draw == START:
            wanted = {name: x for name, x in wanted.items() if frame.target[name.removesuffix(DEPTH)].keep}
            needed.append(step)
            continue
        draw = frame.draw[step.draw]
        if not (written := [wanted[x] for x in (*_colors(draw), *_tested(frame, draw)) if x in wanted]):
            continue
        is_whole = any(written)
        needed.append(step._replace(is_whole=is_whole))
        wanted |= dict.fromkeys(_tested(frame, draw), is_whole)
        for buffer, version in step.reads.items():
            if draw.blit:
                wanted[buffer] = wanted.get(buffer, False) or is_whole or not _copies_in_place(frame, draw)
            elif not is_kept(version):
                wanted[buffer] = True
    return needed[::-1]


def needed_in_part(frame: Frame, steps: list[DrawStep]) -> set[str]:
    """The targets of which some `needed_steps` need only the chosen pixels."""
    in_part, whole = {SCREEN}, set[str]()
    for step in (each for each in steps if each.draw != START):
        draw, read = frame.draw[step.draw], {name.removesuffix(DEPTH) for name in step.reads}
        (whole if step.is_whole else in_part).update(_colors(draw), [depth_target(draw)])
        (in_part if draw.blit and not step.is_whole and _copies_in_place(frame, draw) else whole).update(read)
    return in_part - whole


def _copies_in_place(frame: Frame, draw: Draw) -> bool:
    assert draw.blit
    size = frame.size(draw.blit.source)
    start, end = (each or (0, 0, *size) for each in (draw.blit.rectangle, draw.viewport))
    return size == frame.size(depth_target(draw)) and start == end
