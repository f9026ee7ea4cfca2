"""`[[edit]]` tables, and changed cases that are written in the shape of their own file."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import precision as pr
from precision.scene.edits import edited
from precision.scene.rewrite import rewrite_case
from precision.scene.write import case_text

EXAMPLES = Path(__file__).parents[2] / "examples"
OBJECT = """viewport = [64, 36]
camera = { eye = [9000, 2, 5], target = [9000, 0, 0] }
[[object]]
mesh = "ramp.obj"
model = [[1, 0, 0, -41000], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
[[object]]
positions = [[9000, 0, 0], [9001, 0.1, 0], ["27001/3", 1, 0]]
attributes = { uv = [[0, nan], [1, 0], [0, 1]] }
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "in")
    (tmp_path / "in" / "objects.toml").write_text(OBJECT)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "edits", "kept"),
    [
        ("floor", [{"add": {"uv.x": -5000}}, {"subdivide_near": 7}], "[ground]"),
        ("floor", [{"ray_cast": [640, 700]}], "[ground]"),
        ("floor", [{"whole_plane": [640, 700]}, {"qualifiers": {"uv": "flat"}}], "[ground]"),
        ("mesh", [{"translate": [-50000, 0, 0]}, {"subdivide_evenly": 2}], 'mesh = "../in/ramp.obj"'),
        ("objects", [{"translate": [-9000, 0, 0]}, {"subdivide_evenly": 1}], 'mesh = "../in/ramp.obj"'),
    ],
)
def test_a_changed_case_keeps_its_shape_and_reads_back_exactly(name, edits, kept, folder):
    original, out = folder / "in" / f"{name}.toml", folder / "out" / "new.toml"
    given = pr.read_case(original, viewport=(1280, 721))
    case = edited(replace(given, camera=given.camera.changed(near="0.4")), edits)
    rewrite_case(case, original, edits, out, "changed")
    assert kept in out.read_text()
    assert out.stat().st_size < 1000
    assert case_text(pr.read_case(out)) == case_text(case)


def test_a_change_that_no_edit_describes_is_written_as_triangles(folder):
    case = edited(pr.read_case(EXAMPLES / "floor.toml"), [{"add": {"uv": 1}}])
    rewrite_case(case, EXAMPLES / "floor.toml", [], folder / "new.toml", "")
    assert (folder / "new.toml").read_text().startswith(case_text(case))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("[[edit]]\nsubdivde_near = 1", "did you mean 'subdivide_near'"),
        ("[[edit]]\nsubdivide_evenly = 9", "more than 4096"),
        ("[[edit]]\nadd = { st = 1 }", "edit: add: unknown attribute 'st'"),
        ("[[edit]]\nadd = 1", "add: expected a table of name = value"),
        ("[[edit]]\nray_cast = true", "edit: ray_cast"),
        ("[[edit]]\ntranslate = [1, 2]", "3 numbers"),
        ("[edit]\nadd = { uv = 1 }", "double brackets"),
    ],
)
def test_a_bad_edit_is_named(lines, message, tmp_path):
    (tmp_path / "a.toml").write_text((EXAMPLES / "floor.toml").read_text() + lines)
    with pytest.raises(pr.InputError, match=message):
        pr.read_case(tmp_path / "a.toml")
