"""Why a symptom shows in a frame: the stage without which it does not, and what makes that one's error large.

See docs/reference/diagnosis.md.
"""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from precision.numbers import names
from precision.numbers.targets import CHANNELS
from precision.scene.frames.schema import SCREEN
from precision.verdict.blame import Blame, blame, together
from precision.verdict.frames.redraws import Redraws, Stage
from precision.verdict.frames.shader_causes import ShaderRun, worst_fragment, worst_vertex
from precision.verdict.symptom import Cause, count, figure

NAMED = 3  # stages; more are counted
STAGES = {
    "vertex": "the vertex shader of draw {}",
    "raster": "clipping, snapping and interpolating draw {}",
    "fragment": "the fragment shader of draw {}",
    "blend": "the blending of draw {}",
    "color": "the store to target {}",
    "depth": "the depth buffer of target {}",
    "texture": "the format of texture {}",
}


class Finding(NamedTuple):
    cause: Cause
    guilty: list[Stage]  # the largest first
    run: ShaderRun | None = None  # where the cause is in a shader


def stage_text(stage: Stage) -> str:
    return STAGES[stage[0]].format(stage[1])


def rounding_cause(redraws: Redraws, suspects: list[Stage]) -> Finding | None:
    found: Blame[Stage] = blame(suspects, redraws.error_with)
    if not found.guilty:
        return None
    (kind, name), *others = guilty = found.guilty
    frame, run = redraws.renderer.frame, None
    # If the first needs the others' errors to do any harm, it is looked at with them.
    rounding = (
        guilty[:1] if redraws.error_with(guilty[:1]) else guilty if redraws.error_with(guilty) else suspects
    )
    if kind == "vertex":
        run = worst_vertex(redraws, rounding, frame.index(name))
    elif kind == "fragment" and (fragment := worst_fragment(redraws, rounding, frame.index(name))):
        run = fragment[1]
    plain = Cause(kind, True, stage_text(guilty[0]) + _details(redraws, rounding, kind, name))
    lead, named = (run and run.cause(kind)) or plain, list(map(stage_text, others))
    text = together(lead.text, named, "stage")
    if len(guilty) > NAMED:
        text = f"no single stage, but {len(guilty):,} together; the largest is {lead.text}"
    cause = replace(lead, text=text, others=(*lead.others, *named), removed=found.removed, within=name)
    return Finding(cause, guilty, run)


def formula_cause(redraws: Redraws) -> Finding | None:
    """Why pixels have no value even with no rounding."""
    if not (fragment := worst_fragment(redraws, [], None)):
        return None
    name, cause = (
        redraws.renderer.frame.draw[fragment[0]].name,
        fragment[1].cause("fragment", has_truth=False),
    )
    return cause and Finding(replace(cause, within=name), [], fragment[1])


def _details(redraws: Redraws, rounding: list[Stage], kind: str, name: str) -> str:
    """To follow the name of a stage that is no shader."""
    frame, bits = redraws.renderer.frame, redraws.renderer.config.settings.subpixel_bits
    if kind == "color":
        return _of_a_store(redraws, name)
    if kind == "depth":
        return f", which is {frame.target[name].depth}{_of_a_fight(redraws, name)}"
    if kind == "texture":
        return f", which is {frame.texture[name].format}"
    snaps = f", with {bits} subpixel bits" * (kind == "raster" and bits is not None)
    return f", in {redraws.renderer.config.number.name}{snaps}" if kind in ("raster", "blend") else ""


def _of_a_store(redraws: Redraws, name: str) -> str:
    frame = redraws.renderer.frame
    format, true = frame.target[name].color, redraws.render([]).color(name)[..., :3]
    true = true[redraws.pixels] if name == SCREEN else true
    type, sizes = names.number(CHANNELS[format][0]), abs(true[np.isfinite(true)])
    largest = float(sizes.max(initial=0))
    if not abs(type.of(largest).floats() - largest) <= largest / 16 and largest > 1:
        return f", whose format {format} overflows at {figure(largest)}"
    if format == "r11g11b10" and (true < 0).any():
        return f", whose format {format} holds no negative number"
    step = figure(type.spacing(Fraction(largest))) if "float" in type.name else f"1/{type.top:,}"  # type: ignore[attr-defined]
    near = f" near {figure(largest)}" * ("float" in type.name)
    text = f", whose format {format} has steps of {step}{near}"
    if frame.frames > 1 and frame.target[name].keep:
        return f"{text}: in each of {count(frame.frames, 'frame')}, a change of under half a step is lost"
    return text


def _of_a_fight(redraws: Redraws, name: str) -> str:
    screen, spot = redraws.screen, redraws.spot
    if name != SCREEN or screen.writer is None or screen.true_writer is None:
        return ""
    won, should = (each[spot.y, spot.x] for each in (screen.writer, screen.true_writer))
    if won == should or min(won, should) < 0:
        return ""
    return f", and cannot tell that draw {screen.names[should]} is nearer than draw {screen.names[won]}"
