"""One shader in all the draws of a frame that have it."""

from collections import Counter
from collections.abc import Iterator

from precision.graph.nodes import Graph
from precision.languages.shader import Shader
from precision.measuring import Renderer
from precision.scene.frames.frame import Frame, has_shaders


def sharing(renderer: Renderer, shader: Shader) -> Iterator[int]:
    """The draws that have its text and its macros."""
    for index in (i for i, draw in enumerate(renderer.frame.draw) if has_shaders(draw)):
        own = renderer.shader(index, shader.stage)
        if (own.text or own.path, own.defines) == (shader.text or shader.path, shader.defines):
            yield index


def with_shader(renderer: Renderer, old: Shader, new: Shader) -> Frame:
    frame = renderer.frame
    for index in sharing(renderer, old):
        frame = frame.with_draw(index, **{old.stage: new})
    return frame


def input_names(graph: Graph) -> list[str]:
    """One for each input. A varying comes again for each other pixel of the quad that is read."""
    names, earlier = [], Counter[str]()
    for node in graph.inputs:
        names.append(node.name + f" of neighbour {earlier[node.name]}" * bool(earlier[node.name]))
        earlier[node.name] += 1
    return names
