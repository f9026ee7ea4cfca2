"""A frame as plain data: read, checked and written back."""

import re
from dataclasses import is_dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.errors import InputError
from precision.scene.frames import schema
from precision.scene.frames.primitives import primitives
from precision.scene.frames.schema import Draw
from precision.scene.write import case_text, write_case

EXAMPLES = Path(__file__).parents[2] / "examples" / "frames"
DRAW = """[[draw]]
name = "wall"
vertex = "a.vert"
fragment = "a.frag"
vertices = { a_position = [[0, 0], [1, 0], [0, 1]] }
"""
WHOLE = f"""viewport = [8, 4]
samples = 4
frames = 2
browser = "browser.png"
notes = ["a note"]
[target."the shadow"]
size = [2, 2]
color = "none"
depth = "unorm16"
stencil = true
depth_file = "depth.npy"
wrap = ["repeat", "clamp"]
[texture.grass]
file = "grass.png"
filter = "trilinear"
[[draw]]
clear = {{ color = [0.1, 0, 0, 1], stencil = 0 }}
scissor = [-1, 0, 2, 2]
{DRAW}
indices = "indices.npy"
per_instance = {{ a_offset = [0.1, 0.2] }}
uniforms = {{ u_on = true, u_time = 3600.1, light = {{ at = [1, 2, 3] }} }}
textures = {{ u_grass = "grass", u_shadow = {{ texture = "the shadow.depth", compare = "less" }} }}
blend = ["one", "one_minus_src_alpha"]
blend_equation = ["add", "max"]
depth_test = "lequal"
stencil = {{ test = "equal", reference = 3 }}
bias = {{ slope = 1.5 }}
color_mask = ""
[[draw]]
not_modelled = "it has transform feedback"
pixels = {{ color = "after.png" }}
"""


@pytest.fixture
def read(tmp_path):
    np.save(tmp_path / "indices.npy", np.uint16([2, 1, 0]))

    def read(text):
        (tmp_path / "frame.toml").write_text(text)
        return pr.read_case(tmp_path / "frame.toml")

    return read


def test_a_frame_is_written_back_whole(read, tmp_path):
    frame = read(WHOLE)
    write_case(frame, tmp_path / "elsewhere" / "copy.toml")
    again = pr.read_case(tmp_path / "elsewhere" / "copy.toml")
    assert case_text(again) == case_text(frame)
    wall = again.draw[again.index("wall")]
    assert wall.uniforms["u_time"] == Fraction("3600.1") and wall.uniforms["light.at"].tolist() == [1, 2, 3]
    assert (wall.depth_test, wall.color_mask, wall.stencil.reference) == ("less-equal", "", 3)
    assert wall.indices == tmp_path / "indices.npy" and wall.textures["u_shadow"].compare == "less"
    assert again.draw[0].clear.stencil == 0 and again.left_out == {"2": "it has transform feedback"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('textures = { u_map = "gras" }', "unknown texture 'gras'"),
        ('textures = { u_map = "screen" }', "it reads 'screen', which it also writes"),
        ('textures = { u_map = "screen.depth" }', "it reads the depth of 'screen', which has none"),
        ("indices = [0, 1, 3]", "vertex 3 is drawn, but a_position has only 3 rows"),
        ("indices = [0, 1, 0.5]", "indices: 0.5 is not the number of a vertex"),
        ('indices = "lost.npy"', "indices: cannot read"),
        ('target = "scren"', "unknown target 'scren'"),
        ("first = 4", "first: there are only 3 vertices"),
        ("blend_color = [1e400, 0, 0, 0]", "blend_color: must be within float32's range"),
        ('blend = ["one"]', "blend: expected 2 factors"),
        ("clear = { depth = 1 }", "give only one of"),
        ("instances = 3\nper_instance = { a = [1, 2] }", "per_instance: a has 2 rows, for 3 instances"),
    ],
)
def test_a_fault_names_its_draw(read, keys, message):
    with pytest.raises(InputError) as error:
        read(f"viewport = [8, 4]\n{DRAW}{keys}")
    assert f"draw 'wall': {message}" in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("topology", "expected"),
    [
        ("strip", [[0, 1, 2], [2, 1, 3], [4, 5, 6]]),
        ("fan", [[0, 1, 2], [0, 2, 3], [4, 5, 6]]),
        ("lines", [[0, 1], [2, 3], [4, 5]]),
        ("line_loop", [[0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [5, 6], [6, 4]]),
    ],
)
def test_topologies_restart(topology, expected):
    assert (
        primitives(Draw(topology=topology, indices=np.array([0, 1, 2, 3, -1, 4, 5, 6]))).tolist() == expected
    )


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_every_example_names_its_command_and_survives_being_written(path, tmp_path):
    assert f"precision measure examples/frames/{path.name}" in path.read_text(encoding="utf-8")
    write_case(frame := pr.read_case(path), tmp_path / "copy.toml")
    assert case_text(pr.read_case(tmp_path / "copy.toml")) == case_text(frame)


def test_the_manual_names_every_key():
    manual = (EXAMPLES.parents[1] / "docs/reference/frames.md").read_text(encoding="utf-8")
    tables = [
        table
        for table in vars(schema).values()
        if is_dataclass(table) and table.__module__ == schema.__name__
    ]
    names = {name for table in tables for name in table.__annotations__ if name.islower()}
    assert [name for name in names if not re.search(rf"[`\[]{name}[`\].]|\b{name} ?=", manual)] == []
