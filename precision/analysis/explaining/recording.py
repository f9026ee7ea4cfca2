"""One triangle drawn by the pipeline itself, as a graph."""

from dataclasses import replace

import numpy as np

from precision.graph.derived import fed
from precision.graph.nodes import Node, behind
from precision.graph.tracing import Tracer
from precision.languages.feeds import HIGHP
from precision.measuring import Budget, Followed, Fragments
from precision.numbers.scalar import EXACT
from precision.numbers.scope import scope
from precision.numbers.value import Value


class TracedTriangle(Followed):
    """The set-up of a budget's only triangle, to which pixels add their own operations."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget.measurement)
        raster, self._shaded = self.raster, dict[str, Node]()
        if self.config.settings.subpixel_bits is not None:
            exact = budget.exact_raster()
            self._tell_snapping(raster.window.x, raster.x, exact.x - exact.window.x)
            self._tell_snapping(raster.window.y, raster.y, exact.y - exact.window.y)

    def _tell_snapping(self, projected: Value, snapped: Value, shift: Value) -> None:
        """Snapping is a staircase, whose slope of 0 explains nothing. Tell it as the budget does.

        The budget snaps the exact projection, by `shift`. So there are two steps: the projection's own error
        is absorbed, as far as the grid hides it, and then comes the shift.
        """
        unshifted = (EXACT.of(snapped.exact()) - shift).data
        for before, after, middle in zip(projected.data.flat, snapped.data.flat, unshifted.flat, strict=True):
            hidden = {"name": f"{before.name}, less the error that snapping hides", "expression": "absorb"}
            between = replace(after, operation="cast", type=EXACT, operands=(before,), words=hidden)
            between.order -= 0.5
            self.run.known[between] = np.array(middle, object)
            self.nodes.append(between)
            after.operation, after.operands = "cast", (between,)
            after.words = {"stage": "snapping", "name": f"{before.name}, snapped", "expression": "snap"}

    def shade(self, component: int, fragment: Fragments) -> Node:
        """The last operation behind one component's value, at a lone fragment."""
        if last := self._results(fragment).get(self.case.outputs[component].name):
            self.nodes += self.run.path(last)
            return last
        return self._varying(component, fragment)

    def _results(self, fragment: Fragments) -> dict[str, Node]:
        """Those of the shader, if any is among the outputs."""
        if not self._shaded and self.case.results:
            shader = self.measurement.shader
            graph = fed(shader.graph, shader.each_input(self._received, fragment, _built_in))
            self._shaded = dict(zip(graph.names, graph.outputs, strict=True))
        return self._shaded

    def _received(self, component: int, fragment: Fragments) -> Node:
        """A varying, in the type that the shader takes it in."""
        name = self.case.components[component].name
        type = self.measurement.shader.traced.type_of(name)
        if self.measurement.whole[component]:
            return Tracer(type).of(self.measurement.shade(component, fragment).exact()[0]).data.item()
        node = self._varying(component, fragment)
        return (
            node
            if node.type is type
            else Node("cast", type, (node,), words={"stage": "shader", "name": name})
        )

    def _varying(self, component: int, fragment: Fragments) -> Node:
        piece, x, y = fragment.piece[0], float(fragment.x[0]), float(fragment.y[0])
        (value,) = self.traced(self.raster.interpolation(component), piece, x, y)
        with scope(stage="output", name="varying"):
            last = self.config.varying_of(self.case.components[component]).of(value).data.item()
        self.nodes += self.run.path(last)
        return last

    def spoiler(self, x: float, y: float) -> Node | None:
        """The first NaN or infinity that was tested on the way to deciding whether a point is drawn."""
        left, right, top, bottom = self.raster.boxes()
        for piece in np.flatnonzero((left <= x) & (x <= right) & (top <= y) & (y <= bottom)):
            self.nodes += behind(
                test.data.item() for test in self.traced(self.raster.coverage(), int(piece), x, y)
            )
        tested = (
            node.operands[0] for node in self.nodes if node.words.get("name") == "finite" and node.operands
        )
        return next((node for node in tested if not self.run.finite(node)), None)


def _built_in(numbers: np.ndarray, name: str) -> Node:
    with scope(stage="shader", name=name):
        return Tracer(HIGHP).of(numbers[0]).data.item()
