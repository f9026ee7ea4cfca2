import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

from precision.errors import InputError
from precision.numbers.literal import fractions
from precision.scene.arrays import case_from_arrays
from precision.scene.camera import Camera

TILTED = {"eye": ["1.3", 2, -7], "target": [4, "0.5", 3], "fov_y_degrees": 47, "near": "0.1", "far": 500}


def ndc(camera, point):
    x, y, z, w = camera.matrix @ np.array(point, dtype=object)
    return x / w, y / w, z / w


def test_a_camera_along_minus_z_is_the_textbook_projection():
    camera = Camera.look_at([0, 0, 0], [0, 0, "-0.1"], fov_y_degrees=90, near=1, far=3, aspect=2)
    assert camera.matrix.tolist() == [[0.5, 0, 0, 0], [0, 1, 0, 0], [0, 0, -2, -3], [0, 0, -1, 0]]


@pytest.mark.parametrize(("depth_range", "lowest"), [("minus-one-to-one", -1), ("zero-to-one", 0)])
def test_near_and_far_land_exactly_on_the_ends_of_the_depth_range(depth_range, lowest):
    camera = Camera.look_at([0, 0, 5], [0, 0, 0], near="0.1", far=50, aspect=1, depth_range=depth_range)
    assert ndc(camera, [0, 0, Fraction("4.9"), 1])[2] == lowest
    assert ndc(camera, [0, 0, -45, 1])[2] == 1
    endless = camera.changed(far=math.inf, near=2)
    assert ndc(endless, [0, 0, 3, 1])[2] == lowest
    assert ndc(endless, [1, 2, -3, 0])[2] == 1


def test_up_is_up_and_right_is_right_under_either_y_axis():
    for y_axis, sign in ("up", 1), ("down", -1):
        camera = Camera.look_at([0, 0, 0], [0, 0, -1], fov_y_degrees=90, aspect=1, y_axis=y_axis)
        assert ndc(camera, [1, 1, -2, 1])[:2] == (0.5, 0.5 * sign)


def test_a_tilted_camera_is_right_to_100_bits():
    matrix = Camera.look_at(**TILTED, aspect="16/9").matrix
    with gmpy2.context(precision=300):
        zoom = Fraction(*map(int, gmpy2.cot(gmpy2.const_pi() * 47 / 360).as_integer_ratio()))
    axes = np.array([matrix[0, :3] * Fraction(16, 9) / zoom, matrix[1, :3] / zoom, matrix[3, :3]])
    assert abs(axes @ axes.T - np.eye(3, dtype=int)).max() < 2**-97
    assert max(map(abs, ndc(Camera.from_matrix(matrix), [4, Fraction("0.5"), 3, 1])[:2])) < 2**-97


@pytest.mark.parametrize("as_matrix", [False, True])
def test_moving_the_eye_to_the_origin_changes_no_clip_position(as_matrix):
    camera = Camera.look_at(**TILTED, aspect=1)
    camera = Camera.from_matrix(camera.matrix) if as_matrix else camera
    assert camera.eye == (Fraction("1.3"), 2, -7)
    case = case_from_arrays(
        [[0.1, 2, 3], [1, 0, 0, 0], [2, 4, 6, 2]], {"u": [0, 1, 2]}, (8, 8), camera=camera
    )
    relative = case.camera_relative()
    assert relative.camera.eye == (0, 0, 0)
    before, after = (fractions(c.positions[0]) @ c.camera.matrix.T for c in (case, relative))
    assert (before == after).all()


def test_a_matrix_camera_says_what_it_lacks():
    orthographic = Camera.from_matrix(np.eye(4))
    assert orthographic.eye is None
    with pytest.raises(InputError, match="no near to change"):
        orthographic.changed(near=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": TILTED["eye"]}, "target: must differ"),
        ({"up": ["2.7", "-1.5", 10]}, "up: must not"),
        ({"near": 0}, "near: must be greater than 0"),
        ({"far": "0.1"}, "far: must be greater than near"),
        ({"far": "nan"}, "far: must be greater than near"),
        ({"fov_y_degrees": 180}, "less than 180"),
        ({"eye": [0, 1]}, "eye: expected 3 numbers"),
    ],
)
def test_an_impossible_camera_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        Camera.look_at(**TILTED | change, aspect=1)


def test_a_pinhole_draws_a_point_at_its_focal_length_from_the_centre():
    camera = Camera.from_pinhole((640, 480), 500, (300, 200), near=2)
    x, y, z, w = camera.matrix @ [3, -1, 2, 1]
    assert ((1 + x / w) * 320, (1 + y / w) * 240, z / w) == (300 + 500 * 3 / 2, 200 - 500 / 2, -1)
