"""Edges that move, texels on an edge, and mip levels."""

from fractions import Fraction

import numpy as np
import pytest
from shader_runs import needs_glslang

import precision as pr
from precision.scene.arrays import joined

SLANTED = [[-1, -1, 0, 1], [9, -3, 0, 3], [-7, 21, 0, 7]]
Y, X = np.indices((64, 64)) + 0.5


def quad(left, top, right, bottom, size=64, attributes=None, **options):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    positions = [[2 * Fraction(x) / size - 1, 1 - 2 * Fraction(y) / size, 0, 1] for x, y in corners]
    attributes = attributes or {"u": [0, 1, 1, 0]}
    return pr.case_from_arrays(positions, attributes, (size, size), faces=[[0, 1, 2], [0, 2, 3]], **options)


def box(left, top, right, bottom, background=np.nan):
    inside = (left < X) & (right > X) & (top < Y) & (bottom > Y)
    return np.where(inside, (X - 8) / 48, background).astype(np.float32)


@pytest.mark.parametrize("background", [np.nan, -1])
def test_a_dump_must_cover_what_the_triangles_do(background):
    def found(case, image):
        return [(s.reason, s.pixels) for s in pr.summary(case, values={"u": image}).symptoms]

    square, bars = quad(8, 8, 56, 56), joined([quad(8, 4, 56, 20), quad(8, 40, 56, 42)])
    too_long = box(8, 8, 56, 56, background)
    assert found(square, too_long) == []
    assert found(square, box(8, 8, 57, 56, background)) == [("edges", 48)]
    too_long[8:56, 56] = 1e6
    assert (
        found(square, too_long)
        == found(quad(8, 8, "56.49", 56, attributes={"u": [0, 1.01, 1.01, 0]}), too_long)
        == [("strays", 48)]
    )
    assert found(square, box(9, 9, 55, 55, background)) == [("edges", 188)]
    assert found(bars, box(8, 4, 56, 20, background)) == [("edges", 96)]


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(("bits", "shows"), [(3, []), (0, ["edges"])])
def test_a_silhouette_shows_once_it_moves_a_tenth_of_a_pixel(bits, shows, samples):
    case = quad("8.55", 8, "40.45", 40, attributes={"color": [0.5] * 4}, samples=samples)
    assert pr.summary(case, subpixel_bits=bits).shows == (shows if samples > 1 else [])
    sloped = pr.case_from_arrays(
        [[-0.9, -0.8, 0, 1], [0.8, -0.7, 0, 1], [0.1, 0.9, 0, 1]], {"color": [1] * 3}, (64, 64)
    )
    assert pr.summary(sloped, subpixel_bits=bits).shows == shows


@pytest.mark.parametrize(("other", "shows"), [(0.5, []), (0.9, ["edges"])])
def test_an_edge_between_two_surfaces_shows_only_if_they_differ(other, shows):
    sides = [[-1, -1, 0, 1], [-1, 1, 0, 1]], [[3, -1, 0, 1], [3, 1, 0, 1]]
    seam = [[-0.3, -1, 0, 1], [0.3, 1, 0, 1]]
    halves = [
        pr.case_from_arrays(side + seam, {"color": [value] * 4}, (64, 64), faces=[[0, 1, 2], [1, 2, 3]])
        for side, value in zip(sides, (0.5, other), strict=True)
    ]
    assert pr.summary(joined(halves), subpixel_bits=0).shows == shows


def test_a_dump_may_have_any_number_of_pixels_that_pass_to_a_neighbour(monkeypatch):
    monkeypatch.setattr("precision.devices.dump.AT_ONCE", 8)
    sides = (0, "20.52", 3), ("20.52", 64, 7)
    case = joined([quad(left, 0, right, 64, attributes={"id": [n] * 4}) for left, right, n in sides])
    assert pr.summary(case, values={"id": np.where(X < 20, 3.0, 7.0)}).verdict == "clean"


@pytest.mark.parametrize(("blend", "shows"), [(False, []), (True, ["seam"])])
def test_pixels_that_are_drawn_twice_show_on_a_blended_surface(blend, shows):
    """The T-junction's vertex is snapped into the large triangle."""
    window = [(4, 4), (60, 32), (4, 60), (60, 4), ("23.2", "13.6")]
    positions = [[Fraction(x) / 32 - 1, 1 - Fraction(y) / 32, 0, 1] for x, y in window]
    faces = [[0, 1, 2], [0, 3, 4], [4, 3, 1]]
    case = pr.case_from_arrays(positions, {"color": [1] * 5}, (64, 64), faces=faces, blend=blend)
    summary = pr.summary(case, subpixel_bits=0)
    assert (summary.picture.doubles > 0, summary.shows) == (True, shows)


@pytest.mark.parametrize("width", [12, 90])
def test_a_sprite_one_pixel_high_on_a_texel_edge_shows(width):
    def shows(top):
        art = {"attributes": {"v": ["0.13", "0.13", "0.14", "0.14"]}, "texture_size": {"v": 100}}
        return pr.summary(quad(3, top, 3 + width, top + 1, 100, **art), subpixel_bits=8).shows

    assert all(shows(top) == [] for top in range(20, 28))
    assert all(shows(top + 0.5) == ["texels"] for top in range(20, 28))


def test_a_constant_coordinate_on_a_texel_edge_is_only_a_suspect():
    case = pr.case_from_arrays(SLANTED, {"uv": [[3 / 8, 5 / 8]] * 3}, (48, 32), texture_size={"uv": 8})
    summary = pr.summary(case)
    assert summary.verdict == "clean"
    assert {(s.reason, s.weight) for s in summary.symptoms} == {("palette", "note")}


@needs_glslang
@pytest.mark.parametrize(
    ("columns", "shows"), [([0, 0, 1, 1, 1, 0, 0, 0], []), ([0, 0, 0, 1, 1, 0, 0, 0], ["texels"])]
)
def test_it_shows_where_the_texture_has_two_colours_there(tmp_path, columns, shows):
    (tmp_path / "a.frag").write_text(
        "#version 300 es\nprecision highp float; in vec2 uv; uniform highp sampler2D map; out vec4 color;\n"
        "void main() { color = texture(map, uv); }"
    )
    shader = {"fragment": tmp_path / "a.frag", "textures": {"map": np.tile(np.float64(columns), (8, 1))}}
    case = pr.case_from_arrays(SLANTED, {"uv": [[3 / 8, 5 / 8]] * 3}, (48, 32), shader=shader)
    assert pr.summary(case).shows == shows


def test_every_level_is_checked_once_a_value_is_far_enough_out_to_spoil_one():
    """Each pixel's value is out by the same tenth of a texel, which a spot check of levels would pass."""
    case = quad(0, 0, 128, 128, 128, {"u": np.array([1, 2, 2, 1]) + 2.0**-10}, texture_size={"u": 128})
    levels = [pr.summary(case, storage=storage).attributes[0].level for storage in ("float32", "e8m2")]
    assert levels[0].checked < levels[1].checked == levels[1].pixels
