"""The state of a draw: its object, with a model matrix and a depth bias, and the depth buffer."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from precision.scene.keys import key

DepthTest = Literal["less", "less-equal", "greater", "greater-equal", "off"]


@dataclass(frozen=True)
class Bias:
    """A depth bias, in the units and signs of the case's API."""

    constant: Fraction = key("Steps of the depth buffer.", Fraction(0))
    slope: Fraction = key("The factor of depth's change per pixel.", Fraction(0))
    clamp: Fraction = key("The limit of the two together, or 0 for none.", Fraction(0))


@dataclass(frozen=True, eq=False)
class Object:
    """What the triangles of one draw share."""

    name: str = key("What reports call it. Triangles outside any object have no name.", "")
    model: Any = key("An exact 4 × 4 matrix, from its positions to world space.", None)
    bias: Bias = key("Its depth bias.", Bias())
    blend: bool = key("Whether it hides nothing behind it.", False)
    cull: Literal["none", "back", "front"] = key("Which of its faces are not drawn.", "none")


@dataclass(frozen=True)
class DepthBuffer:
    """How depth is stored and tested."""

    format: Literal["unorm16", "unorm24", "float32"] = key("How depth is stored.", "unorm24")
    test: DepthTest | None = key("By default the nearer surface wins.", None)
    clamp: bool = key("Whether depth is clamped to its range, and not clipped at near and far.", False)
