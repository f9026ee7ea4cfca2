import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from stored import stored

import precision as pr
from precision.studies import sky_triangle
from precision.studies.scenes import sky

TABLES, FOUND = stored("sky_triangle")


def unit(azimuth, elevation):
    a, e = np.radians(azimuth), np.radians(elevation)
    return np.stack([np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)], axis=-1)


def worst_lookup(azimuths, elevations, steps=120):
    """In degrees, from plain geometry: the same mix of the corners' directions and of their angles."""
    i, j = np.triu_indices(steps + 1)
    mix = np.stack([i, j - i, steps - j], axis=1) / steps
    ray = mix @ unit(azimuths, elevations)
    chord = ray / np.linalg.norm(ray, axis=1, keepdims=True) - unit(mix @ azimuths, mix @ elevations)
    return np.degrees(2 * np.arcsin(np.linalg.norm(chord, axis=1).max() / 2))


def worst_in_dome(segments):
    cell = 360 / segments
    triangles = [([0, cell, cell / 2], [90 - cell, 90 - cell, 90])]
    for low in cell * np.arange(segments // 4 - 1):
        triangles += [
            ([0, cell, cell], [low, low, low + cell]),
            ([0, cell, 0], [low, low + cell, low + cell]),
        ]
    return max(worst_lookup(*triangle, steps=40) for triangle in triangles)


def test_the_lookup_agrees_with_plain_geometry():
    assert FOUND["angle_lookup_worst"] == pytest.approx(worst_lookup([-40, 40, 0], [5, 5, 50]), rel=1e-3)


def test_the_direction_is_the_ray_to_rounding():
    assert FOUND["truth_off_ray"] == FOUND["direction_worst_rad_exact"] == FOUND["faults"] == 0
    for number, bits in [("float32", 24), ("float64", 53), ("mp128", 128)]:
        assert 0.5 < FOUND[f"direction_worst_rad_{number}"] * 2.0**bits < 8
    assert FOUND["direction_worst_affine"] > 1


def test_the_float32_angle_agrees_with_rays_worked_out_from_the_camera():
    corners = sky.attributes(np.array([[[-40.0, 40, 0]], [[5, 5, 50]]]))
    camera = {"eye": [7, 2, -3], "target": [7, 2.5, -4], "fov_y_degrees": 90}
    case = pr.case_from_arrays(
        np.pad(corners["direction"], [(0, 0), (0, 0), (0, 1)]), corners, (64, 64), camera=camera
    )
    table = pr.measure(case)
    points, value = sky.judged(table), table["value"].to_numpy().reshape(-1, 5)[:, :3]
    right, up, ahead = np.array([[5**0.5, 0, 0], [0, 2, 1], [0, 1, -2]]) / 5**0.5
    ray = ahead + np.outer((points["x"] + 0.5) / 32 - 1, right) + np.outer(1 - (points["y"] + 0.5) / 32, up)
    angle = np.linalg.norm(np.cross(ray, value), axis=1) / (ray * value).sum(axis=1)
    assert len(angle) > 500 and points["direction_rad"].to_numpy() == pytest.approx(angle, abs=1e-14)


def test_the_error_falls_by_the_power_that_the_place_allows():
    powers = {"horizon": 3, "45": 2, "pole": 1, "seam": 0, "unwrapped": 3}
    assert {place: FOUND[f"exponent_{place}"] for place in powers} == pytest.approx(powers, abs=0.02)
    assert FOUND["smallest_seam"] == pytest.approx(180, abs=0.1)


def test_the_dome_is_the_coarsest_that_stays_under_a_texel():
    segments = int(FOUND["segments_angle"])
    assert worst_in_dome(segments) < 360 / 4096 < worst_in_dome(segments - 4)
    needed = TABLES["needed"].query("criterion == 'coordinates'")
    assert (needed["segments"] == needed["texture_width"] / 2).all()  # the tip is out by half a wedge


@settings(max_examples=20)
@given(size=st.floats(1, 60), elevation=st.floats(0, 55))
def test_any_triangle_agrees_with_plain_geometry(size, elevation):
    corners = sky.equilateral(size, elevation)[:, :1]
    assert sky.lookup_errors(corners, "float64")[0, 0] == pytest.approx(
        worst_lookup(*corners[:, 0]), rel=0.03
    )


def test_other_corners_move_the_result():
    corners = {"azimuths": (-20, 25, 0), "elevations": (10, 15, 40)}
    tables = sky_triangle.study(
        ["float32"], ["plane"], **corners, width=160, sizes=[1], texture_width=64, texture_widths=[]
    )
    assert tables["rays"]["lookup_deg"].max() == pytest.approx(worst_lookup(*corners.values()), rel=0.01)
