"""Advice and search for scenes with model matrices, or with cameras given as matrices."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.analysis.searching.neighbourhood import STEPS, Neighbourhood

ROAD = pr.read_case(Path(__file__).parents[2] / "examples" / "road.toml")
PIXELS = [(x, y) for x in range(11, 960, 79) for y in range(299, 540, 40)]
BAKED = replace(ROAD, positions=ROAD.world_positions(), objects=(), owner=None)


@pytest.mark.parametrize(
    ("case", "options", "curing"),
    [
        (ROAD, {}, {"camera-relative", "mvp-float64"}),
        (BAKED, {}, {"camera-relative", "origins"}),
        (BAKED, {"transform": "premultiplied64"}, {"camera-relative", "origins"}),
    ],
)
def test_each_cure_is_offered_where_it_works(case, options, curing):
    kinds = ["camera-relative", "mvp-float64", "origins"]
    advice = pr.advise(case, pixels=PIXELS, cures=kinds, **options)
    assert {
        kind for remedy in advice.remedies if remedy.verdict == "cures" for kind in remedy.kinds
    } == curing


@pytest.mark.parametrize("api", ["d3d", "vulkan"])
@pytest.mark.parametrize("form", ["look", "view", "matrix"])
@pytest.mark.parametrize("handedness", ["left", "right"])
def test_any_perspective_camera_turns_about_its_eye(api, form, handedness):
    look = {"eye": [900, 2, -70], "target": [903, 1, -60], "fov_y_degrees": 90, "handedness": handedness}
    case = pr.case_from_arrays(np.eye(3), {"u": [0, 1, 2]}, (64, 64), api=api, camera=look)
    parts = case.camera.factored()
    cameras = {"view": pr.Camera.from_view(parts.view, parts.projection), "matrix": pr.Camera(parts.rows)}
    case = replace(case, camera=cameras.get(form, case.camera))
    upward = 1 if api == "d3d" else -1
    for place, expected in ([STEPS, 0], [-1, 0]), ([0, STEPS], [0, -upward]):
        turned = Neighbourhood(case, np.arange(1), turn=20).at(np.array(place)).camera
        x, y, _, w = (turned.matrix @ [903, 1, -60, 1]).astype(float)
        # What was straight ahead is now 20° off, the other way.
        np.testing.assert_allclose(
            [x / w, y / w], np.tan(np.radians(20)) * np.array(expected), atol=0.04 * (form == "look") + 1e-9
        )
        np.testing.assert_allclose(np.array(turned.eye, float), look["eye"], atol=1e-9)
        assert (turned.view is not None) == (form == "view")


def test_the_transform_is_an_option_as_it_is_for_a_device(precision_command):
    road = Path(__file__).parents[2] / "examples" / "road.toml"
    gated = "measure", road, "--pixel", "700,539", "--fail-above", 0.01
    assert [precision_command(*gated, "--transform", way)[0] for way in ("chain", "camera-relative")] == [
        1,
        0,
    ]
