"""Each key stands once, and every way to give a case fills the same description."""

import inspect
import re
import subprocess
import sys
from dataclasses import dataclass, is_dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import precision as pr
from precision.scene import schema
from precision.scene.edits import EDITS
from precision.scene.keys import changed, checked, key, keys_of
from precision.scene.objects import Bias, Object
from precision.scene.write import case_text

DOCS = Path(__file__).parents[2] / "docs"
SEVERAL_ENTRIES = Path(__file__).parents[1] / "languages" / "slang" / "matrices.spv"
CORNERS = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
TRIANGLE = f"[[triangle]]\npositions = {CORNERS}\nattributes = {{ u = [0, 1, 2] }}\n"
CAPTURE = "VTX, IDX, gl_Position.x, gl_Position.y, gl_Position.z, gl_Position.w, u\n" + "".join(
    f"{i}, {i}, {', '.join(f'{x}.00' for x in [*corner, i])}\n" for i, corner in enumerate(CORNERS)
)
OPTIONS = {
    "viewport": [8, 4],
    "api": "Vulkan",
    "samples": 4,
    "depth": True,
    "reversed_depth": True,
    "depth_buffer": "float32",
    "qualifiers": {"u": "centroid"},
    "texture_size": {"u": 64},
    "kinds": {"u": "Colour"},
    "tolerance": {"u": "1/8"},
}
AS_TOML = """viewport = [8, 4]
api = "Vulkan"
samples = 4
depth = true
reversed_depth = true
depth_buffer = { format = "float32" }
qualifiers = { u = "centroid" }
texture_size = { u = 64 }
kinds = { u = "Colour" }
tolerance = { u = 0.125 }
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="case.toml", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return pr.read_case(tmp_path / name, **options)

    return read


def test_a_file_its_options_arrays_and_a_capture_give_one_case(read):
    case = read(AS_TOML + TRIANGLE)
    u, depth = case.components
    assert (u.sampling, u.texture_size, u.kind, u.tolerance) == ("centroid", 64, "color", Fraction(1, 8))
    assert (case.y_axis, case.samples, case.depth_test, depth.name) == ("down", 4, "greater", "depth")
    for other in (
        read(TRIANGLE, **OPTIONS),
        read(CAPTURE, "draw.csv", topology="list", **OPTIONS),
        pr.case_from_arrays(CORNERS, {"u": [0, 1, 2]}, **OPTIONS),
    ):
        assert case_text(other) == case_text(case)


def test_the_keywords_of_the_public_functions_are_keys():
    def keywords(function):
        return set(inspect.signature(function).parameters)

    options = {name for name, each in keys_of(schema.Capture).items() if each.metadata["option"]}
    assert keywords(pr.read_case) == {"path", *options} == {"path", "topology", *OPTIONS}
    known = {
        *keys_of(schema.CaseDescription),
        *keys_of(Object),
        "positions",
        "attributes",
        "faces",
        "weights",
    }
    assert keywords(pr.case_from_arrays) <= known


def test_the_manual_names_every_key():
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.rglob("*.md"))
    tables = [Bias, *filter(is_dataclass, vars(schema).values())]
    names = {*EDITS, *(name for table in tables for name in keys_of(table))}
    assert [name for name in names if not re.search(rf"[`\[]{name}[`\]]|\b{name} ?=", manual)] == []


def test_an_option_for_a_vector_wins_over_a_component_and_over_an_edit(read):
    text = 'viewport = [8, 4]\ntexture_size = { "uv.x" = 8 }\n' + TRIANGLE.replace("u = ", '"uv.x" = ')
    case = read(
        text + '[[edit]]\nqualifiers = { uv = "flat" }', texture_size={"uv": 16}, qualifiers={"uv": "smooth"}
    )
    assert [(c.texture_size, c.qualifier) for c in case.components] == [(16, "smooth")]


def test_window_depth_takes_no_qualifier(read):
    with pytest.raises(pr.InputError, match="unknown attribute 'depth'"):
        read(TRIANGLE, viewport=(8, 4), depth=True, qualifiers={"depth": "flat"})


def test_numpy_values_serve_as_keys():
    camera = {"eye": np.float32([0, 0.5, 2]), "target": np.zeros(3), "reversed_depth": np.True_}
    case = pr.case_from_arrays(
        np.eye(3), {"u": range(3)}, np.array([8, 4]), camera=camera, samples=np.int64(2)
    )
    assert (case.viewport, case.samples, case.camera.eye) == ((8, 4), 2, (0, 0.5, 2))
    assert case.reversed_depth


def test_a_case_runs_the_fragment_shader_of_a_file_with_several_entry_points():
    def built(**entry):
        move = [[1, 0, 0, 10], [0, 1, 0, 0], [0, 0, 1, 0]]
        shader = {"fragment": SEVERAL_ENTRIES, "uniforms": {"C": {"rows": move}}, **entry}
        return pr.case_from_arrays(CORNERS, {"v.a": [[1, 2, 3]] * 3}, (2, 2), shader=shader)

    for case in built(), built(entry="ps"):
        table = pr.measure(case, "float64").query("attribute == 'entryPointParam_ps.y'")
        assert table.value.tolist() == pytest.approx([20] * 2)
    with pytest.raises(pr.InputError, match="only a fragment shader"):
        built(entry="vs")


@dataclass(frozen=True)
class Sheet:
    wrap: Literal["repeat", "mirror_once"] = key("How it wraps.", "repeat")
    file: Path = key("Its picture.", None)


@dataclass(frozen=True, kw_only=True)
class Larger(schema.CaseFile):
    sheet: dict[str, Sheet] = key("Tables by name.", {})
    layer: list[schema.ShaderTable] = key("A list of tables.", [])


def test_a_new_table_is_one_more_key():
    given = {"viewport": [2, 2], "sheet": {"a": {"wrap": "Mirror-Once", "file": "x\\y.png"}}}
    described = checked(Larger, given | {"layer": [{"fragment": "a.frag", "clamp_pow": ["7"]}]})
    assert described.sheet == {"a": Sheet("mirror_once", Path("x/y.png"))}
    assert changed(described.layer[0]) == {"fragment": Path("a.frag"), "clamp_pow": [7]}
    for wrong, message in [
        ({"sheet": {"a": {"warp": 1}}}, "sheet: 'a': unknown key 'warp' (did you mean 'wrap'?)"),
        ({"layer": [{}]}, "layer[0]: fragment: this key is required"),
        ({"layer": {}}, "start each layer with [[layer]]"),
        ({"layer": [{"fragment": "a", "clamp_pow": [[1]]}]}, "layer[0]: clamp_pow[0]: expected a number"),
    ]:
        with pytest.raises(pr.InputError, match=re.escape(message)):
            checked(Larger, given | wrong)


def test_help_waits_for_neither_the_schema_nor_numpy():
    code = (
        "import sys, precision.cli; assert 'precision.scene.schema' not in sys.modules;"
        "import precision.scene.schema; assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
