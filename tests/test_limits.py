"""Input past a limit is refused at once, and running out of memory is one line."""

import json

import numpy as np
import pytest

import precision as pr
from precision import limits
from precision.scene.formats import obj

CASE = 'viewport = [8, 8]\ncamera = {{ eye = [0, 0, 3], target = [0, 0, 0] }}\nmesh = "{}"\n'
TRIANGLE = [[-1, -1, 0, 1], [1, -1, 0, 1], [0, 1, 0, 1]]
PLY = "ply\nformat binary_little_endian 1.0\nelement vertex 3\nelement face 900000000\nend_header\n"
GLTF = {
    "asset": {"version": "2.0"},
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"componentType": 5126, "count": 60_000_000, "type": "VEC3"}],
}


def with_mesh(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    (folder / "case.toml").write_text(CASE.format(name), encoding="utf-8")
    return folder / "case.toml"


@pytest.mark.parametrize(("name", "text"), [("a.ply", PLY), ("a.gltf", json.dumps(GLTF))])
def test_too_many_triangles_are_refused_from_the_header(tmp_path, name, text):
    with pytest.raises(
        pr.InputError, match=f"{name}: .*0,000,000 triangles are past the limit of 16,777,216"
    ):
        pr.read_case(with_mesh(tmp_path, name, text))


def test_an_obj_is_refused_before_its_end_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIANGLES", 10)
    monkeypatch.setattr(obj, "BLOCK", 64)
    with pytest.raises(pr.InputError, match="triangles are past the limit of 10"):
        pr.read_case(with_mesh(tmp_path, "a.obj", "f 1 2 3 4\n" * 50 + "f nonsense\n"))


def test_an_obj_reads_the_same_in_blocks_of_any_size(tmp_path, monkeypatch):
    face = "v 0 0 {0}\nvt 0.5\nv 1 0 +{0} # b\nv 0 1 \\\n {0}\nf -3/-1 \\\n-2/1 \\\n -1/-1/\n"
    path = with_mesh(tmp_path, "a.obj", "".join(map(face.format, range(5))))
    for size in 1, 7, 50, 2**20:
        monkeypatch.setattr(obj, "BLOCK", size)
        assert pr.read_case(path).positions[..., :3].tolist() == [
            [[0, 0, z], [1, 0, z], [0, 1, z]] for z in range(5)
        ]
    monkeypatch.setattr(obj, "BLOCK", 7)
    with pytest.raises(pr.InputError, match="line 18: cannot make sense of 'vt 0 x'"):
        pr.read_case(with_mesh(tmp_path, "a.obj", face.format(0) * 2 + "vt 0 0\nvt 0 x\n"))


def test_too_many_attributes_are_refused():
    with pytest.raises(pr.InputError, match="attribute components are past the limit of 4,096"):
        pr.case_from_arrays(TRIANGLE, {f"a{i}": np.zeros((3, 4)) for i in range(1025)}, (8, 8))


def test_a_file_that_is_too_large_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("precision.scene.formats.mesh.MESH_BYTES", 2**20)
    with pytest.raises(pr.InputError, match=r"a\.obj has 2 MiB, past the limit of 1 MiB"):
        pr.read_case(with_mesh(tmp_path, "a.obj", "\0" * 2**21))
