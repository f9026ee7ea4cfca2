import json
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import precision as pr
from precision.analysis.comparing import pair
from precision.scene import remesh
from precision.scene.uses import with_qualifiers

WALL = [["-0.9", "-0.8", "0.3", 1], ["2.7", "-2.9", "2.1", 3], ["0.3", "6.1", "6.3", 7]]


def wall(positions=WALL, viewport=(32, 24), **attributes):
    return pr.case_from_arrays(positions, attributes or {"u": [5000, 5001, 5003]}, viewport, depth=True)


def quad_half(z):
    return [[-1, -1, z, 1], [1, -1, z, 1], [-1, 1, z, 1]]


def named(comparison, name):
    return next(d for d in comparison.attributes if d.name == name)


@pytest.fixture
def files(precision_command, tmp_path):
    pr.write_case(wall(), tmp_path / "wall.toml")
    for name, method in ("a", "barycentric"), ("b", "plane"):
        precision_command(
            "measure", tmp_path / "wall.toml", "--method", method, "--out", tmp_path / f"{name}.parquet"
        )
    return tmp_path / "a.parquet", tmp_path / "b.parquet"


def test_a_table_is_the_same_as_itself():
    table = pr.measure(wall())
    found = pr.compare(table, table.sample(frac=1, random_state=0))
    assert [(d.both, d.differ, d.fight, d.only_a) for d in found.attributes] == [
        (len(table) // 2, None, None, None)
    ] * 2
    assert found.verdict == "clean"


def test_the_figures_are_those_of_a_plain_subtraction():
    a, b = (pr.measure(wall(), method=method) for method in ("barycentric", "plane"))
    found = named(pr.compare(a, b), "u")
    a, b = a[a.attribute == "u"], b[b.attribute == "u"]
    difference = b.value - a.value
    flicker = difference.abs() / (a.error.abs() / a.slide_px)  # over the gradient
    assert found.differ.pixels == (difference != 0).sum() > 0
    assert abs(found.difference.value) == difference.abs().max()
    assert found.flicker_px.value == pytest.approx(flicker.max())
    assert (found.flicker_px.x, found.flicker_px.y) == tuple(a.loc[flicker.idxmax(), ["x", "y"]])


def test_a_wall_fights_with_its_own_subdivision():
    a, b = pr.measure(wall()), pr.measure(remesh.subdivided(wall(), 1, evenly=True))
    fight = named(pr.compare(a, b), "depth").fight
    both = a[a.attribute == "depth"].merge(b[b.attribute == "depth"], on=["x", "y"])
    apart = both[both.value_x != both.value_y]
    assert (fight.coplanar, fight.swapped, fight.tied) == (len(apart), 0, 0)
    assert fight.a_less == (apart.value_x < apart.value_y).sum() > 0
    assert fight.b_less == len(apart) - fight.a_less > 0
    assert asdict(fight.where) == {
        "pixels": len(apart),
        "left": apart.x.min(),
        "top": apart.y.min(),
        "right": apart.x.max(),
        "bottom": apart.y.max(),
    }


@pytest.mark.parametrize(("offset", "fights"), [("1e-9", True), ("1e-5", False)])
def test_a_decal_fights_until_its_offset_is_large_enough(offset, fights):
    decal = np.vectorize(Fraction, otypes=[object])(np.array(WALL, object))
    decal[:, 2] -= decal[:, 3] * Fraction(offset)
    found = named(pr.compare(pr.measure(wall()), pr.measure(wall(decal), method="plane")), "depth")
    assert found.truth_differs == found.both
    if fights:
        assert found.fight.coplanar == 0 < min(found.fight.swapped, found.fight.tied)
    else:
        assert found.fight is None


def test_what_is_in_one_table_only():
    a, b = pr.measure(wall(u=[0, 1, 2], v=[0, 1, 2])), pr.measure(wall(u=[0, 1, 2], w=[0, 1, 2]))
    b.loc[(b.y == 10) & (b.attribute == "u"), ["status", "value"]] = "missed", np.nan
    found = pr.compare(a[a.y < 15], b)
    u, rows = named(found, "u"), a[a.attribute == "u"]
    assert (found.only_a, found.only_b) == (["v"], ["w"])
    assert (u.only_a.pixels, u.only_a.top, u.only_a.bottom) == ((rows.y == 10).sum(), 10, 10)
    assert (u.only_b.pixels, u.only_b.top) == ((rows.y >= 15).sum(), 15)
    assert u.both + u.only_a.pixels + u.only_b.pixels == len(rows) == (found.table().attribute == "u").sum()


def test_the_nearest_triangle_is_the_one_compared():
    front, back = quad_half(0), quad_half(0.5)
    both = pr.measure(wall([front, back], u=[[1] * 3, [2] * 3]), method="difference")
    alone = pr.measure(wall(front, u=[1] * 3), method="difference")
    u = named(pr.compare(both, alone), "u")
    assert (u.differ, u.hidden) == (None, (u.both, 0))
    assert named(pr.compare(both[both.attribute == "u"], alone), "u").differ is None  # it needs no depth
    assert named(pr.compare(both, alone, by_triangle=True), "u").only_a.pixels == u.both


def test_a_table_of_the_first_release_has_its_visibility_worked_out():
    both = pr.measure(wall([quad_half(0), quad_half(0.5)], u=[[1] * 3, [2] * 3]), method="difference")
    old = both.drop(columns="visible")
    old.attrs = {}
    assert named(pr.compare(both, old), "u").differ is None
    assert named(pr.compare(both, old, reversed_depth=True), "u").difference.value == 1
    assert named(pr.compare(both, old[old.attribute == "u"]), "u").difference.value == 1  # the last drawn


@pytest.mark.parametrize(
    ("attributes", "options", "shows"),
    [
        ({"uv": [5000, 5001, 5003]}, {"storage": "float32", "number": "e8m18"}, ["slide"]),
        ({"tint": ["0.5", "0.501", "0.5"]}, {"varying": "float16"}, []),  # a long slide, below the floor
        ({"normal": [[0, 1, 0], ["0.001", 1, 0], [0, 1, "0.001"]]}, {"varying": "float16"}, []),
        ({"id": [18] * 3}, {"method": "difference"}, ["integer"]),
        ({"height": ["1000.3"] * 3}, {"varying": "float16"}, ["constant"]),
    ],
)
def test_a_difference_shows_by_what_the_value_is_for(attributes, options, shows):
    case = pr.case_from_arrays(WALL, attributes, (32, 24))
    found = pr.compare(pr.measure(case), pr.measure(case, **options))
    assert found.attributes[0].differ
    assert (found.attributes[0].shows, found.verdict) == (shows, "shows" if shows else "clean")


def test_texels_that_flip_show():
    sprite = Path(__file__).parents[2] / "examples" / "symptoms" / "sprite_edge.toml"
    assert pr.compare(pr.measure(sprite), pr.measure(sprite, "float64", "plane")).attributes[0].shows == [
        "texels"
    ]


def test_a_hole_shows_and_an_outline_that_moved_does_not():
    a = pr.measure(wall(u=[0, 1, 2]))
    for row, holes in (a[(a.x == 16) & (a.y == 12)], 1), (a[a.y == a.y.min()], 0):
        b = a.copy()
        b.loc[row.index, ["status", "value", "error"]] = "missed", np.nan, np.nan
        found = pr.compare(a, b)
        assert (found.holes, found.verdict) == (holes, "shows" if holes else "clean")


def test_holes_are_those_of_the_verdict():
    cracked = pr.read_case(
        Path(__file__).parents[2] / "examples/verdicts/t_junction.toml", viewport=(160, 120)
    )
    in_front = wall([WALL, [[-1, -1, 0.99, 1], [3, -1, 0.99, 1], [-1, 3, 0.99, 1]]], u=[[0, 1, 2]] * 2)
    for case, is_cracked in (cracked, True), (in_front, False):
        found = pr.compare(pr.measure(case), pr.measure(case, subpixel_bits=1))
        assert found.attributes[0].only_a
        assert found.holes == pr.summary(case, subpixel_bits=1).picture.holes
        assert bool(found.holes) == is_cracked


def test_a_nan_is_counted_and_fails_any_limit():
    found = pr.compare(pr.measure(wall(u=[0, 1, 2])), pr.measure(wall(u=[np.nan, 1, 2])))
    u = named(found, "u")
    assert (u.nonfinite, u.differ.pixels) == ((0, u.both), u.both)
    assert found.verdict == "shows"


def test_a_nan_of_both_tables_is_no_difference():
    found = pr.compare(*[pr.measure(wall(u=[np.nan, 1, 2]))] * 2)
    assert found.verdict == "clean" and named(found, "u").nonfinite == (named(found, "u").both,) * 2


def test_differences_below_float64_are_kept():
    a, b = (
        pr.measure(wall(), "mp100", method, pixels=[(16, 12), (15, 12)])
        for method in ("barycentric", "plane")
    )
    assert (a.value == b.value).all()
    assert 0 < abs(named(pr.compare(a, b), "u").difference.value) < 1e-24


def test_files_in_many_bands_give_what_dataframes_do_in_one(files, precision_command, monkeypatch, tmp_path):
    whole = pr.compare(*(pr.measure(wall(), method=method) for method in ("barycentric", "plane")))
    table = whole.table()
    monkeypatch.setattr(pair, "BAND", 100)
    banded = pr.compare(*files)
    assert len(list(banded.bands())) > 4
    assert banded.attributes == whole.attributes
    assert precision_command("compare", *files, "--out", tmp_path / "both.parquet")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "both.parquet"), table, check_categorical=False)


def test_the_gate_follows_the_verdict(files, precision_command, tmp_path):
    code, out, _ = precision_command("compare", *files, "--fail-above", 1000)
    assert code == 1
    assert "they FIGHT" in out
    for path in files:
        pd.read_parquet(path).query("attribute == 'u'").to_parquet(path)
    flicker = json.loads(precision_command("compare", *files, "--json")[1])["attributes"][0]["flicker_px"]
    limits = flicker["value"] / 2, flicker["value"] * 2
    assert [precision_command("compare", *files, "--fail-above", limit)[0] for limit in limits] == [1, 0]
    for path, rows in zip(files, ("y < 9", "y > 9"), strict=True):
        pd.read_parquet(path).query(rows).to_parquet(path)
    assert precision_command("compare", *files, "--fail-above", 1)[0] == 2


def test_bad_files_get_one_line(files, precision_command, tmp_path):
    a, b = files
    (tmp_path / "cut.parquet").write_bytes(a.read_bytes()[:-100])
    pd.DataFrame({"x": [1]}).to_parquet(tmp_path / "other.parquet")
    pr.measure(wall(viewport=(8, 8))).to_parquet(tmp_path / "small.parquet")
    before = b.read_bytes()
    for arguments, message in [
        ([tmp_path / "none.parquet"], "none.parquet: no such file"),
        ([tmp_path / "wall.toml"], "wall.toml: not a sound table"),
        ([tmp_path / "cut.parquet"], "cut.parquet: not a sound table"),
        ([tmp_path / "other.parquet"], "no column triangle"),
        ([tmp_path / "small.parquet"], "32x24 and 8x8"),
        ([b, "--depth", "z"], "unknown depth attribute"),
        ([b, "--out", b], "is an input"),
    ]:
        code, _, error = precision_command("compare", a, *arguments)
        assert (code, error.count("\n")) == (2, 1)
        assert message in error
    assert b.read_bytes() == before


def test_tables_with_a_row_for_each_sample(precision_command, tmp_path):
    centred = replace(wall(), samples=4)
    case = with_qualifiers(centred, {"u": "sample"})
    a, b = (pr.measure(case, method=method) for method in ("barycentric", "plane"))
    found, differ = pr.compare(a, b), ((a.value != b.value) & (a.attribute == "u")).sum()
    assert (named(found, "u").both, named(found, "u").differ.pixels) == (len(a) // 2, differ)
    assert found.table()["sample"].value_counts().to_dict() == {
        n: (a.coverage == 2**n).sum() for n in range(4)
    }

    mixed = named(pr.compare(pr.measure(centred), a), "u")
    assert (mixed.both, mixed.only_a, mixed.only_b) == (len(a) // 2, None, None)
    with pytest.raises(pr.InputError, match="4 and 2 for each pixel"):
        pr.compare(a, pr.measure(replace(case, samples=2)))

    pr.write_case(case, tmp_path / "wall.toml")
    precision_command("measure", tmp_path / "wall.toml", "--out", tmp_path / "a.parquet")
    assert named(pr.compare(tmp_path / "a.parquet", b), "u").differ.pixels == differ


def test_a_buffer_that_only_one_pass_has_is_no_cause():
    corners = [["-0.3", "-0.2", "-0.75", "0.25"], [15, -1, 19, 20], [-10, -1, 49, 50]]
    clipped = pr.case_from_arrays(corners, None, (80, 60), depth=True)
    clamped = pr.case_from_arrays(corners, None, (80, 60), depth_buffer={"clamp": True})
    assert named(pr.compare(pr.measure(clipped), pr.measure(clamped)), "depth").causes == ["clipping"]


def test_tables_that_cannot_be_paired_are_refused():
    table = pr.measure(wall())
    for other, message in [
        (pd.concat([table, pr.measure(wall(), "float64")]), "more than one number type"),
        (pd.concat([table, table]), "two rows"),
        (pr.measure_points(wall(), 16.25, 12), "whole pixels"),
        (table[:0], "no rows"),
    ]:
        with pytest.raises(pr.InputError, match=message):
            pr.compare(table, other)
