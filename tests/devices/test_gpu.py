"""`precision gpu`, and the drawing of many triangles as if each were alone."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from devices.drivers import opened

import precision as pr
from precision.devices import layers, submission, table
from precision.devices.drawing import match, predict
from precision.devices.families import at_pixels, sample_case
from precision.measuring.config import Config

EXAMPLES = Path(__file__).parents[2] / "examples"


def measured(device, case, pixels=None):
    measurement = table.DeviceMeasurement(case, device)
    return measurement.table(measurement.tiles(pixels))


def assert_same(a, b):
    pd.testing.assert_frame_equal(*(t.drop(columns=["number", "method"]) for t in (a, b)), check_exact=True)


@pytest.mark.parametrize("pixels", [None, [(3, 4), (20, 11), (31, 31)]])
def test_the_table_is_that_of_measure(device, options, pixels, monkeypatch):
    monkeypatch.setattr(table, "TILE", 500)  # so that tiles and batches end in different places
    monkeypatch.setattr(layers, "MAX_PIXELS", 3000)
    case = sample_case(6, 4)
    assert_same(measured(device, case, pixels), pr.measure(case, pixels=pixels, **options))


def test_any_number_of_attributes_and_a_camera(device, options):
    random = np.random.default_rng(0)
    attributes = {f"a{i}": random.random((3, 3)) for i in range(25)}
    qualifiers = {name: ("smooth", "noperspective", "flat")[i % 3] for i, name in enumerate(attributes)}
    camera = {"eye": [0.1, 1.7, 3], "target": [0, 0, 0]}
    ground = [[0, 0, 1, 1], [-1, 0, -1, 0], [1, 0, -1, 0]]
    case = pr.case_from_arrays(ground, attributes, (40, 24), qualifiers=qualifiers, camera=camera, api="d3d")
    found = match(device.draw(case), predict(case, Config.of(**options)))
    assert found.identical == found.pixels > 100


def test_a_mesh_is_read_back_in_a_few_layers(device, options, monkeypatch):
    corners = np.mgrid[0:64:2, 0:64:2].reshape(2, -1, 1).transpose(1, 2, 0) + 0.3
    halves = np.array([[[0, 0], [2, 0], [0, 2]], [[2, 0], [2, 2], [0, 2]]])
    positions = at_pixels((corners[:, None] + halves).reshape(-1, 3, 2), (70, 70))
    case, seen = pr.case_from_arrays(positions, {"u": [0.1, 0.2, 0.7]}, (70, 70)), []

    def watched(boxes):
        for order, stack in layers.batches(boxes):
            seen.extend(stack)
            yield order, stack

    monkeypatch.setattr(submission, "batches", watched)
    found = match(device.draw(case), predict(case, Config.of(**options)))
    assert found.identical == found.pixels == 64 * 64
    assert len(seen) <= 8


def test_triangles_that_stray_from_their_boxes_lose_nothing(device, monkeypatch):
    case = sample_case(2, 6)
    expected = device.draw(case)
    monkeypatch.setattr(submission, "pixel_boxes", lambda _, count: np.zeros((count, 4), np.int64))
    assert match(device.draw(case), expected).rate == 1


def test_triangles_that_llvmpipe_takes_for_a_rectangle(device, options):
    corners = [[[14, 10], [0, 5], [14, 0]], [[28, 10], [21, 20], [21, 10]], [[0, 15], [14, 15], [7, 15]]]
    positions = np.float32(at_pixels(np.array(corners) + 0.5, (37, 29)))
    case = pr.case_from_arrays(positions, {"u": [0.1, 0.2, 0.7]}, (37, 29))
    found = match(device.draw(case), predict(case, Config.of(**options)))
    assert found.identical == found.pixels > 100


def test_nothing_to_draw(device):
    case = pr.case_from_arrays([[2, 0, 0, 1], [3, 0, 0, 1], [2, 1, 0, 1]], {"u": [0, 1, 2]}, (8, 8))
    assert measured(device, case).empty


def test_a_viewport_past_the_drivers_limit(device):
    case = pr.case_from_arrays([[0, 0, 0, 1], [1, 0, 0, 1], [0, 1, 0, 1]], {"u": [0, 1, 2]}, (32768, 1))
    with pytest.raises(pr.InputError, match="this driver's limit is"):
        device.draw(case)
    assert len(device.draw(sample_case(1)).key)


def test_a_driver_that_dies_gives_one_line():
    with opened("softpipe") as device:
        device._worker.kill()
        with pytest.raises(pr.InputError, match="process ended"):
            device.draw(sample_case(1))


def test_the_command(device, options, precision_command, tmp_path):
    case, out = tmp_path / "case.toml", tmp_path / "drawn.parquet"
    pr.write_case(sample_case(1, 4).take([0, 1]), case)
    code, text, _ = precision_command("gpu", case, "--driver", device.name, "--out", out, "--json")
    result = json.loads(text)
    assert (code, result["settings"]["renderer"]) == (0, device.renderer)
    assert device.version in str(pq.read_schema(out).metadata)
    assert np.array_equal(pd.read_parquet(out).value, pr.measure(case, **options).value, equal_nan=True)
    switches = [f"--set={name}={value}" for name, value in options.items() if value]
    assert (
        result["attributes"]
        == json.loads(precision_command("measure", case, *switches, "--json")[1])["attributes"]
    )


def test_the_default_device_and_fail_above(precision_command):
    opened("llvmpipe").close()
    command = "gpu", EXAMPLES / "floor.toml", "--pixel", "1200,700", "--fail-above"
    code, text, _ = precision_command(*command, 0)
    assert code == 1
    assert "renderer=" in text
    assert precision_command(*command, 1000)[0] == 0


def test_identify_writes_a_profile_for_measure(precision_command, tmp_path):
    opened("softpipe").close()
    code, text, _ = precision_command(
        "gpu", "--identify", "--driver", "softpipe", "--out", tmp_path / "p.toml"
    )
    assert code == 0
    assert "fitted profile   100% match" in text
    assert Config.of(tmp_path / "p.toml").settings.coverage == "scanlines"


@pytest.mark.parametrize(
    ("module", "advice"),
    [
        ("raise ImportError", "pip install"),
        ("def create_context(**_): raise Exception('no display')", "libgl1-mesa-dri"),
    ],
)
def test_one_line_says_what_to_install(module, advice, precision_command, tmp_path, monkeypatch):
    (tmp_path / "moderngl.py").write_text(module, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    code, text, error = precision_command("gpu", EXAMPLES / "triangle.toml")
    assert (code, text, error.count("\n")) == (2, "", 1)
    assert advice in error
    for ci, outcome in ("true", pytest.fail.Exception), ("", pytest.skip.Exception):
        monkeypatch.setenv("CI", ci)
        with pytest.raises(outcome):
            opened("llvmpipe")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a CASE"),
        (["--identify", "case.toml"], "draws its own triangles"),
        (["--identify", "--out", "a.parquet"], "must end in .toml"),
        (["--identify", "--driver", "lvmpipe"], "did you mean 'llvmpipe'"),
    ],
)
def test_bad_arguments(precision_command, arguments, cause):
    code, _, error = precision_command("gpu", *arguments)
    assert code == 2
    assert cause in error


def test_a_plain_opengl_3_3_driver_draws(monkeypatch):
    monkeypatch.setenv("MESA_GL_VERSION_OVERRIDE", "3.3")
    monkeypatch.setenv("MESA_EXTENSION_OVERRIDE", "-GL_ARB_ES2_compatibility")
    case = pr.case_from_arrays([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]], {"u": [0, 1, 2]}, (4, 4))
    with opened("llvmpipe") as device:
        assert device.version.startswith("3.3")
        assert len(device.draw(case).key) == 16


def test_direct3d_conventions_without_clip_control(monkeypatch):
    case = sample_case(6, 4, api="d3d")
    with opened("softpipe") as device:
        native = measured(device, case.take(range(6)))
        assert not device.notes(case)
    monkeypatch.setenv("MESA_EXTENSION_OVERRIDE", "-GL_ARB_clip_control")
    with opened("softpipe") as device:
        assert "no clip control" in table.DeviceMeasurement(case, device).truth.case.notes[-1]
        imitated, cut = measured(device, case.take(range(6))), measured(device, case.take(range(6, 12)))
    depth = native.attribute == "depth"
    assert_same(native[~depth], imitated[~depth])  # nothing cuts these, so z plays no part
    assert imitated.error[depth].abs().max() < 2 * native.error[depth].abs().max() + 2**-23
    assert not cut.status.isin(["missed", "extra"]).any()  # the near plane is at z = 0
