"""What follows the fragment shader: the depth and stencil tests, and blending, as in OpenGL ES 3."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from precision.numbers.value import Value, concatenate, where

# Whether a fragment passes, from the sign of its number less the buffer's.
TESTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "never": lambda gap: np.zeros(gap.shape, bool),
    "less": lambda gap: gap < 0,
    "equal": lambda gap: gap == 0,
    "less-equal": lambda gap: gap <= 0,
    "greater": lambda gap: gap > 0,
    "not-equal": lambda gap: gap != 0,
    "greater-equal": lambda gap: gap >= 0,
    "always": lambda gap: np.ones(gap.shape, bool),
}

# The new stencil, from the old one and the reference. Only its low 8 bits are kept.
STENCIL_STEPS: dict[str, Callable[[np.ndarray, int], Any]] = {
    "keep": lambda old, _: old,
    "zero": lambda old, _: 0,
    "replace": lambda _, reference: reference,
    "increment": lambda old, _: np.minimum(old + 1, 255),
    "decrement": lambda old, _: np.maximum(old - 1, 0),
    "invert": lambda old, _: ~old,
    "increment_wrap": lambda old, _: old + 1,
    "decrement_wrap": lambda old, _: old - 1,
}

RGB, ALPHA = np.s_[..., :3], np.s_[..., 3:]


def blended(
    src: Value, dst: Value, constant: Value, factors: Sequence[str], equations: Sequence[str]
) -> Value:
    """Colours along the last axis. The last two factors and the last equation are those of alpha."""
    colors = {"src": src, "dst": dst, "constant": constant}
    rgb = _blended(RGB, colors, factors[:2], equations[0])
    alpha = _blended(ALPHA, colors, factors[-2:], equations[-1])
    return concatenate([rgb, alpha], axis=-1)


def _blended(channels: Any, colors: dict[str, Value], factors: Sequence[str], equation: str) -> Value:
    src, dst = colors["src"][channels], colors["dst"][channels]
    if equation in ("min", "max"):
        return where(src < dst if equation == "min" else src > dst, src, dst)
    new, old = _weighted(src, factors[0], channels, colors), _weighted(dst, factors[1], channels, colors)
    return new + old if equation == "add" else new - old if equation == "subtract" else old - new


def _weighted(color: Value, factor: str, channels: Any, colors: dict[str, Value]) -> Value:
    if factor == "zero":  # which takes nothing from an infinity either
        return color.type.of(np.zeros(color.data.shape))
    if factor == "one" or (factor == "src_alpha_saturate" and channels is ALPHA):
        return color
    if factor == "src_alpha_saturate":
        alpha, room = colors["src"][ALPHA], 1 - colors["dst"][ALPHA]
        return color * where(alpha < room, alpha, room)
    side, part = factor.split("_")[-2:]
    weight = colors[side][channels if part == "color" else ALPHA]
    return color * (1 - weight if factor.startswith("one_minus") else weight)
