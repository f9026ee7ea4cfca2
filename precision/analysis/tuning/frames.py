"""A fragment shader tuned on the frames that it is drawn in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.frame_shaders import a_moment_later, sharing, with_shader
from precision.analysis.tuning.estimate import Samples
from precision.analysis.tuning.subjects import Subject
from precision.errors import InputError
from precision.graph.derived import fed
from precision.graph.nodes import Graph, Node, behind, constant
from precision.languages.feeds import HIGHP
from precision.languages.shader import Shader
from precision.measuring import Batch
from precision.scene.frames.frame import Frame, has_shaders
from precision.scene.frames.schema import SCREEN
from precision.verdict import (
    CLEAN,
    SHADED_FLOOR,
    Effort,
    FrameInquiry,
    Keeper,
    Purpose,
    Runs,
    Screen,
    Summary,
    areas_in,
    evenly,
    family,
    outputs_of,
)

PIXELS = 4096  # of each draw, that the search has. The judge has every pixel
SEARCHED_DRAWS = 3  # of a frame: the largest. Each has a graph of its own, with its textures and integers
PLACE = ("nth draw", "place x", "place y")  # inputs of a sample, beside the shader's


class DrawInFrame(NamedTuple):
    """A draw that has the shader."""

    frame: int
    draw: int


def over_frames(frames: Sequence[Any], options: Mapping[str, Any], tolerance: float | None) -> "OverFrames":
    """`options` are those of `pr.summary`, and `draw`."""
    if not all(isinstance(each, Frame) for each in frames):
        raise InputError("several cases are tuned together only if each has [[draw]]")
    name = (options := dict(options)).pop("draw", None)
    inquiries = [FrameInquiry.under(each, options) for each in frames]
    index = _largest_draw(inquiries[0]) if name is None else frames[0].index(name)
    if not has_shaders(frames[0].draw[index]):
        raise InputError(f"draw {name} has no shader to tune")
    return OverFrames(inquiries, index, tolerance)


def _largest_draw(inquiry: FrameInquiry) -> int:
    """That whose fragment shader has the most work: its length, times the pixels that it is last to write."""
    renderer = inquiry.renderer
    if not (shaded := [i for i, draw in enumerate(renderer.frame.draw) if has_shaders(draw)]):
        raise InputError("no draw has a shader to tune")
    areas = areas_in(renderer.drawn)
    return max(shaded, key=lambda i: areas[i] * len(renderer.graph(i, "fragment").nodes))


def _moments(inquiry: FrameInquiry, shader: Shader) -> list[FrameInquiry]:
    later = a_moment_later(inquiry.renderer, shader)
    return [inquiry, *([FrameInquiry(inquiry.renderer.of(later), inquiry.threshold_px)] if later else [])]


class OverFrames(Subject):
    """The shader of one draw of the first frame, in every draw of any frame that has the same text."""

    def __init__(self, inquiries: Sequence[FrameInquiry], index: int, tolerance: float | None = None) -> None:
        self.shader = replace(inquiries[0].renderer.shader(index, "fragment"), fixed=None)
        numbered = [
            (n, each) for n, given in enumerate(inquiries, 1) for each in _moments(given, self.shader)
        ]
        self._numbers, self.inquiries = [n for n, _ in numbered], [each for _, each in numbered]
        inquiries = self.inquiries
        self.uses = [
            DrawInFrame(n, i) for n, each in enumerate(inquiries) for i in sharing(each.renderer, self.shader)
        ]
        self.searched, self._runs = list[DrawInFrame](), dict[DrawInFrame, Runs]()
        for n, areas in enumerate(areas_in(each.renderer.drawn) for each in inquiries):
            if not (own := [use for use in self.uses if use.frame == n]):
                raise InputError(f"no draw of frame {self._numbers[n]} has the text of {self.shader.name}")
            self.searched += sorted(own, key=lambda use: -areas[use.draw])[:SEARCHED_DRAWS]
        graphs = [inquiries[n].renderer.graph(i, "fragment") for n, i in self.searched]
        self.inputs = [*PLACE, *dict.fromkeys(name for graph in graphs for name in graph.input_names)]
        floor, names = tolerance or SHADED_FLOOR, [x for x in outputs_of(graphs[0]) if x != "discarded"]
        self.purposes = [
            Purpose(x, family(x), "color", floor, tolerance, False, None, True, True) for x in names
        ]
        parts = [each for n in range(len(inquiries)) for each in self._sampled(n)]
        if not parts:
            raise InputError(f"{self.shader.name} runs on no pixel")
        self.samples = Samples.then(*parts).shuffled()

    def _sampled(self, frame: int, pixels: np.ndarray | None = None) -> list[Samples]:
        """Of one frame's draws: anywhere, or on some pixels of its screen."""
        renderer, random = self.inquiries[frame].renderer, np.random.default_rng(0)
        areas = areas_in(renderer.drawn)

        def wanted(batch: Batch) -> np.ndarray | None:
            if batch.stage != "fragment" or (frame, batch.draw) not in self.searched:
                return None
            if pixels is not None and self._is_aligned(DrawInFrame(frame, batch.draw)):
                return evenly(np.flatnonzero(batch.passed & pixels[batch.y, batch.x]), PIXELS)
            share = PIXELS / max(areas[batch.draw], len(batch.x))
            return np.flatnonzero(batch.passed & (random.random(len(batch.x)) < share))

        renderer.render(pixels=pixels, watch=(keeper := Keeper(wanted)))
        return [
            self._samples(DrawInFrame(frame, draw), runs.take(evenly(np.arange(len(runs)), PIXELS)))
            for (draw, _), runs in keeper.runs.items()
        ]

    def _is_aligned(self, use: DrawInFrame) -> bool:
        """Whether its target's pixels are likely to be the screen's."""
        frame = self.inquiries[use.frame].renderer.frame
        return frame.size(frame.draw[use.draw].target[0] or SCREEN) == frame.viewport

    def _samples(self, use: DrawInFrame, runs: Runs) -> Samples:
        """They have no `places`, so that a few may flip across an edge, as the judge lets them."""
        self._runs.setdefault(use, runs)
        (x, y), outputs = runs.places.T, outputs_of(runs.graph)
        given = dict(zip(runs.graph.input_names, runs.columns, strict=True))
        given |= dict(zip(PLACE, (0 * x + self.searched.index(use), x, y), strict=True))
        inputs = np.array([given.get(name, 0 * x) for name in self.inputs], float)
        truths = runs.true([outputs[purpose.name] for purpose in self.purposes])
        slopes = np.broadcast_to(self._slopes(use)[y, x], truths.shape)
        return Samples(inputs, truths, np.nan * truths, slopes, np.empty((0, len(runs)), int))

    def _slopes(self, use: DrawInFrame) -> np.ndarray:
        """Those of the colours that its target ends with, which is near enough for a search."""
        drawn = self.inquiries[use.frame].renderer.drawn
        target = next(filter(None, drawn.frame.draw[use.draw].target))
        colors = np.clip(drawn.color(target)[..., :3], 0, 1)
        return Screen(colors, colors).slope.max(axis=2)

    def _with(self, shader: Shader, frame: int) -> FrameInquiry:
        inquiry = self.inquiries[frame]
        return inquiry.of(with_shader(inquiry.renderer, self.shader, shader))

    def traced(self, shader: Shader, samples: Samples) -> Graph:
        """One graph for all the draws, which chooses a sample's own."""
        inputs = {name: Node("input", HIGHP, words={"name": name}) for name in self.inputs}
        outputs: list[Node] = []
        names = tuple(purpose.name for purpose in self.purposes)
        renderers = [self._with(shader, n).renderer for n in range(len(self.inquiries))]
        for nth in np.unique(samples.inputs[0]).tolist():
            use = self.searched[int(nth)]
            graph = self._runs[use].with_textures(renderers[use.frame].graph(use.draw, "fragment"))
            own = outputs_of(fed(graph, [inputs[name] for name in graph.input_names]))
            is_earlier = Node("less", HIGHP, (inputs[PLACE[0]], constant(nth, HIGHP)))
            results = [Node("cast", HIGHP, (own[name],)) for name in names]
            pairs = zip(outputs, results, strict=False)
            outputs = [Node("where", HIGHP, (is_earlier, *pair)) for pair in pairs] or results
        return Graph(tuple(inputs.values()), tuple(outputs), tuple(behind(outputs)), names)

    def judged(self, shader: Shader) -> tuple[Summary, Samples]:
        """The verdict on the first frame that is not clean, or else on the last."""
        for n in range(len(self.inquiries)):
            if (summary := (tuned := self._with(shader, n)).summary(Effort.VERDICT)).verdict != CLEAN:
                parts = self._sampled(n, tuned.screen.wrong | (tuned.screen.status > 0)) or [self.samples]
                return summary, Samples.then(*parts)
        return summary, self.samples

    def describe(self, sample: Samples) -> dict[str, Any]:
        nth, *pixel = map(int, sample.inputs[: len(PLACE), 0])
        frame, draw = self.searched[nth]
        where = {"draw": self.inquiries[frame].renderer.frame.draw[draw].name, "pixel": pixel}
        return ({"frame": self._numbers[frame]} if self._numbers[-1] > 1 else {}) | where
