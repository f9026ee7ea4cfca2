"""A shader's kept runs, which `tune` and `advise` try other traces on."""

from pathlib import Path

import numpy as np
from shader_runs import needs_glslang

from precision.measuring import Config, Renderer
from precision.scene.frames.build import frame_from
from precision.verdict import Keeper, Runs, outputs_of

pytestmark = needs_glslang

QUAD = Path(__file__).parents[2] / "examples" / "frames" / "quad.vert"
THREE_TEXTURES = """#version 300 es
precision mediump float;
uniform sampler2D small, large;
uniform samplerCube sky;
in vec2 v_uv;
out vec4 o_color;
void main() { o_color = texture(small, 3. * v_uv) * texture(large, v_uv) * texture(sky, vec3(v_uv, .5)); }
"""


def test_another_trace_keeps_the_levels_and_borders_of_each_texture(tmp_path):
    (tmp_path / "own.frag").write_text(THREE_TEXTURES)
    textures = {}
    for name, shape in {"small": (4, 4), "large": (16, 16), "sky": (6, 2, 2)}.items():
        np.save(
            tmp_path / f"{name}.npy", np.random.default_rng(0).integers(256, size=(*shape, 4), dtype="u1")
        )
        kind = "cube" if name == "sky" else "2d"
        textures[name] = {"file": f"{name}.npy", "kind": kind, "filter": "linear", "mip_filter": "linear"}
    draw = {"vertex": str(QUAD), "fragment": "own.frag", "textures": {name: name for name in textures}}
    draw["vertices"] = {"a_position": [[-1, -1], [3, -1], [-1, 3]]}
    frame = frame_from({"viewport": [8, 8], "texture": textures, "draw": [draw]}, tmp_path)
    renderer = Renderer(frame, Config.of())
    renderer.render(watch=(keeper := Keeper(lambda _: slice(None))))
    runs = keeper.runs[0, "fragment"]
    again = Runs(runs.with_textures(renderer.graph(0, "fragment")), runs.inputs, runs.places)
    first, second = (each.drawn(list(outputs_of(each.graph).values())) for each in (runs, again))
    assert first.any() and (first == second).all()
