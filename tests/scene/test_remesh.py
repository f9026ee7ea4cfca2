"""New triangles must show the picture that the old ones did, exactly."""

from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import assume, given, settings, strategies as st

import precision as pr
from precision.scene import remesh

CAMERA = {"eye": [0, "1.7", 0], "target": [3, 0, -10]}
coordinate = st.integers(-40, 40).map(lambda n: Fraction(n, 7))
triangles = st.lists(st.tuples(coordinate, coordinate, st.just(0), coordinate), min_size=3, max_size=3)


def picture(case):
    """The true values at each truly covered pixel, once for each triangle that covers it."""
    table = pr.measure(case, "float64", "homogeneous")
    covered = table[table.status != "extra"]
    return covered[["attribute", "y", "x", "truth"]].sort_values(["attribute", "y", "x"], ignore_index=True)


def floor(size, **keys):
    corners = [[-size, 0, size], [size, 0, size], [size, 0, -size], [-size, 0, -size]]
    attributes = {"u": [x + 2 * z for x, _, z in corners], "id": [4] * 4}
    return pr.case_from_arrays(
        corners,
        attributes,
        (24, 14),
        faces=[[0, 1, 2], [0, 2, 3]],
        camera=CAMERA,
        qualifiers={"id": "flat"},
        **keys,
    )


@settings(max_examples=20)
@given(triangles, st.booleans(), st.sampled_from(["gl", "vulkan"]), st.sampled_from([[1, 1, 1], [1, 0, 0]]))
def test_subdividing_keeps_every_kind_of_attribute(positions, evenly, api, weights):
    attributes = {"s": [1, 5, -3], "n": [2, 0, 7], "f": [4, 5, 6]}
    qualifiers = {"n": "noperspective", "f": "flat"}
    case = pr.case_from_arrays(
        positions, attributes, (13, 11), qualifiers=qualifiers, weights=weights, api=api, depth=True
    )
    try:
        smaller = remesh.subdivided(case, 2, evenly)
    except pr.InputError:
        assume(False)
    assert len(smaller) == 16 if evenly else 1 < len(smaller) <= 16
    pd.testing.assert_frame_equal(picture(smaller), picture(case), check_exact=True)


def test_subdividing_near_the_eye_leaves_no_t_junction():
    case = remesh.subdivided(floor(1000), 6, evenly=False)
    edges = {(tuple(t[i]), tuple(t[i - 1])) for t in case.positions for i in range(3)}
    lone = [(p, q) for p, q in edges if (q, p) not in edges]
    assert all(any(p[axis] == q[axis] in (-1000, 1000) for axis in (0, 2)) for p, q in lone)
    assert 20 < len(case) < 200
    pd.testing.assert_frame_equal(picture(case), picture(floor(1000)), check_exact=True)


def test_a_new_vertex_in_the_plane_of_the_eye_cannot_hold_a_noperspective_value():
    positions = [[-1, -1, 0, 1], [1, -1, 0, 1], [0, 1, 0, -1]]
    case = pr.case_from_arrays(positions, {"a": [0, 0, 1]}, (8, 8), qualifiers={"a": "noperspective"})
    with pytest.raises(pr.InputError, match="w = 0"):
        remesh.subdivided(case, 1, evenly=True)


def test_a_whole_plane_replaces_both_halves_of_a_floor():
    case = floor(10**6)
    plane = remesh.as_whole_plane(case, 12, 12)
    assert plane.weights.tolist() == [[1, 0, 0]] * 4
    pd.testing.assert_frame_equal(picture(plane), picture(case), check_exact=True)


def test_far_vertices_become_directions():
    positions = [[0, 0, -3], [-3e6, 0, -4e6], [4e6, 0, -3e6]]
    case = pr.case_from_arrays(positions, {"ahead": [3, 4e6, 3e6]}, (24, 14), camera=CAMERA)
    wedge = remesh.far_vertices_as_directions(case)
    assert wedge.weights.tolist() == [[1, 0, 0]]
    pd.testing.assert_frame_equal(picture(wedge), picture(case), check_exact=True)


@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_a_ray_cast_is_one_full_screen_triangle_with_the_same_picture(api):
    case = floor(10**6, api=api)
    cast = remesh.as_ray_cast(case, 12, 12)
    clip = cast.positions[0] @ cast.camera.matrix.T
    assert sorted(map(tuple, clip[:, [0, 1, 3]])) == [(-1, -1, 1), (-1, 3, 1), (3, -1, 1)]
    pd.testing.assert_frame_equal(picture(cast), picture(case), check_exact=True)
    with pytest.raises(pr.InputError, match="shows no triangle"):
        remesh.as_ray_cast(case, 12, 0)


def test_new_triangles_keep_their_turn_to_draw():
    big, small = [[-9, -9, 0, 1], [9, -9, 0, 1], [0, 9, 0, 1]], [[0, 0, 0, 1], [0.1, 0, 0, 1], [0, 0.1, 0, 1]]
    case = pr.case_from_arrays([big, small], {"id": [[1] * 3, [2] * 3]}, (8, 8))
    assert remesh.subdivided(case, 1, evenly=False).components[0].values[:, 0].tolist() == [1, 1, 1, 1, 2]
