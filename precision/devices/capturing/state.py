"""WebGL's fixed state, as the keys of a `[[draw]]`."""

from typing import Any

from precision.devices.capturing.recording import Box, Framebuffer, Masks, State, Stencil
from precision.scene.schema import MAX_VIEWPORT

TOPOLOGIES = {"triangles": "list", "triangle_strip": "strip", "triangle_fan": "fan"}
STENCIL_STEPS = {"incr": "increment", "decr": "decrement"}


def rectangle(box: Box) -> list[int]:
    """Cut to the sizes that a case takes, which no target reaches."""
    return [max(-2 * MAX_VIEWPORT, min(each, 2 * MAX_VIEWPORT)) for each in box]


def scissor_of(box: Box) -> list[int]:
    """The part that can lie in a target."""
    x, y, width, height = box
    x0, y0, x1, y1 = (max(0, min(each, MAX_VIEWPORT)) for each in (x, y, x + width, y + height))
    return from_corners((x0, y0, x1, y1))


def from_corners(box: Box) -> list[int]:
    x0, y0, x1, y1 = box
    return rectangle((x0, y0, x1 - x0, y1 - y0))


def mask_keys(masks: Masks, size: tuple[int, int]) -> dict[str, Any]:
    keys: dict[str, Any] = {"depth_write": masks.depth_mask}
    keys["color_mask"] = "".join(channel for channel, on in zip("rgba", masks.color_mask, strict=True) if on)
    if masks.scissor and masks.scissor != (0, 0, *size):
        keys["scissor"] = scissor_of(masks.scissor)
    return keys


def _stencil(stencil: Stencil) -> dict[str, Any]:
    steps = (
        "_".join(STENCIL_STEPS.get(word, word) for word in each.split("_")) for each in stencil.operations
    )
    keys = stencil.model_dump(exclude={"operations"}) | {"reference": max(0, min(stencil.reference, 255))}
    return keys | dict(zip(("on_fail", "on_depth_fail", "on_pass"), steps, strict=True))


def state_keys(state: State, framebuffer: Framebuffer, size: tuple[int, int]) -> dict[str, Any]:
    """A test is off where the framebuffer has nothing to test against."""
    keys = mask_keys(state, size) | {
        "depth_test": state.depth_test if state.depth_test and framebuffer.depth is not None else "off",
        "depth_range": state.depth_range,
        "cull": {None: "none", "front_and_back": "both"}.get(state.cull, state.cull),
        "alpha_to_coverage": state.alpha_to_coverage,
    }
    if state.viewport != (0, 0, *size):
        keys["viewport"] = rectangle(state.viewport)
    if state.front_face == "cw":
        keys["front_face"] = "clockwise"
    if state.polygon_offset:
        keys["bias"] = dict(zip(("slope", "constant"), state.polygon_offset, strict=True))
    if state.stencil and framebuffer.stencil is not None:
        front, back = map(_stencil, state.stencil)
        keys |= {"stencil": front} | ({} if back == front else {"stencil_back": back})
    if blend := state.blend:
        keys["blend"] = blend.factors[:2] if blend.factors[:2] == blend.factors[2:] else blend.factors
        keys["blend_equation"] = [each.removeprefix("func_") for each in dict.fromkeys(blend.equations)]
        keys["blend_color"] = blend.color
    return keys
