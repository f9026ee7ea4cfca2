"""How one drawing of a frame differs from another: what is exact, and what is changed."""

from collections.abc import Callable, Container, Hashable, Mapping
from dataclasses import dataclass, field

from precision.graph.nodes import Graph
from precision.measuring.frames.running import Way
from precision.scene.frames.frame import Frame, has_shaders
from precision.scene.frames.primitives import CORNERS

Stage = tuple[str, str]  # a kind, and the name of a draw, a target or a texture
Rewrite = Callable[[Graph], Graph]

DRAW_STAGES = ("vertex", "raster", "fragment", "blend")


class _Everything:
    def __contains__(self, stage: object) -> bool:
        return True


EVERYTHING: Container[Stage] = _Everything()  # is exact, and certified: the true frame


def stages_of(frame: Frame) -> list[Stage]:
    """All that can round in a frame: the textures, the stages of each draw, and the targets."""
    stages = [("texture", name) for name, table in frame.texture.items() if table.format]
    for draw in filter(has_shaders, frame.draw):
        stages += [(kind, draw.name) for kind in DRAW_STAGES if draw.blend or kind != "blend"]
    for name, target in frame.target.items():
        stages += [("color", name)] * (target.color != "none") + [("depth", name)] * bool(target.depth)
    return stages


@dataclass(frozen=True)
class Choices:
    """See `Renderer.render`."""

    frame: Frame
    exact: Container[Stage] = frozenset()
    rewrite: Mapping[tuple[int, str], Rewrite] = field(default_factory=dict)
    shift: tuple[float, float] = (0, 0)

    def way(self, index: int, stage: str) -> Way:
        """How a stage of a draw runs. The places of lines and points are not judged, and stay as drawn."""
        draw = self.frame.draw[index]
        if (stage, draw.name) not in self.exact or (CORNERS[draw.topology] < 3 and stage in DRAW_STAGES[:2]):
            return "drawn"
        return "true" if self.exact is EVERYTHING else "float64"

    def of_stage(self, index: int, stage: str) -> Hashable:
        """All that is chosen for one stage."""
        return self.way(index, stage), self.rewrite.get((index, stage))

    def of_draw(self, index: int) -> Hashable:
        """And for a whole draw."""
        names = (name for binding in self.frame.draw[index].textures.values() for name in binding.texture)
        textures = [(self.frame.texture.get(name), ("texture", name) in self.exact) for name in names]
        return (
            *(self.of_stage(index, stage) for stage in DRAW_STAGES),
            *textures,
            repr(self.shift),
        )  # −1 and −2 hash alike
