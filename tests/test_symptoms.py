"""Each fault of examples/symptoms/: what shows, its cause in the budget, and the cure that ranks first."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.scene.remesh import subdivided

ROOT = Path(__file__).parents[1]
SYMPTOMS = ROOT / "examples" / "symptoms"


def symptom(name):
    return SYMPTOMS / f"{name}.toml"


def worst_row(name, column="slide_px", **options):
    """The table, and its worst row with the budget."""
    table = pr.measure(symptom(name), **options)
    x, y = table.loc[table[column].abs().idxmax(), ["x", "y"]]
    return table, pr.measure(symptom(name), pixels=[(x, y)], budget=True, **options).iloc[0]


def cause(row):
    return row.filter(like="error_").astype(float).abs().idxmax().removeprefix("error_")


def first_cure(name, kind, **options):
    """The top remedy, which must be of this kind, and the table that it gives when measured afresh."""
    best = pr.advise(symptom(name), **options).remedies[0]
    assert (best.kinds, best.verdict, best.verified) == ([kind], "cures", True)
    table = pr.measure(best.case, **(options | best.options))
    assert (
        best.left.slide_px is None or best.left.slide_px == table.slide_px[table.status == "ok"].max() < 0.1
    )
    return best, table


@pytest.mark.parametrize(("name", "least", "most"), [("floor_shakes", 0.1, 1), ("huge_floor_shakes", 3, 100)])
def test_a_floor_shakes_at_the_feet_while_its_largest_error_hides_at_the_horizon(name, least, most):
    table, row = worst_row(name)
    assert least < row.slide_px < most
    assert row.y == 719
    largest = table.loc[table.error.abs().idxmax()]
    assert largest.y == table.y.min()
    assert largest.slide_px < 0.01
    assert cause(row) == "clipping"


def test_a_floor_is_cured_by_subdividing():
    first_cure("floor_shakes", "subdivide")


def test_a_huge_floor_is_cured_by_subdividing_and_one_time_fewer_is_not_enough():
    best, table = first_cure("huge_floor_shakes", "subdivide")
    assert len(table[table.status != "missed"].drop_duplicates(["x", "y"])) == 1280 * 360
    assert best.triangles_added < 500
    times = int(re.search(r"(\d+) times", best.actions[0])[1])
    fewer = subdivided(pr.read_case(symptom("huge_floor_shakes")), times - 1, evenly=False)
    assert pr.summary(fewer).verdict == "shows"


def test_a_grid_trembles_from_arithmetic_on_its_offset():
    table, row = worst_row("grid_trembles", "error")
    assert 0.05 < abs(row.error) < 0.2
    assert abs(row.error_input) <= 0.00625  # 500000.1 is that far from a float32
    assert cause(row) == "arithmetic"
    best, cured = first_cure("grid_trembles", "subtract")
    assert best.actions == ["subtract 500000 from u"]
    assert (table.truth - cured.truth - 500000).abs().max() < 1e-9


def test_tiles_coarsen_in_a_narrow_varying():
    table, row = worst_row("tiles_coarsen", varying="float16")
    assert abs(row.error) * 128 == 0.5
    assert (table.value * 128 // 1 != table.truth * 128 // 1).mean() == 0.25
    assert cause(row) == "output"
    best, cured = first_cure("tiles_coarsen", "varying", varying="float16")
    assert best.options == {"varying": "float32"}
    assert (cured.value * 128 // 1 == cured.truth * 128 // 1).all()


def test_sprites_flicker_because_a_constant_is_not_kept():
    table, row = worst_row("sprites_flicker", "error")
    assert table.ulps.max() <= 2
    assert 0.1 < (table.value // 1 == 17).mean() < 0.5
    assert cause(row) == "arithmetic"
    _, cured = first_cure("sprites_flicker", "flat")
    assert (cured.value == 18).all()


def test_a_sky_breaks_up_for_the_same_reason():
    table, row = worst_row("sky_breaks_up", "error")
    assert (table.error.abs() == 1).mean() > 0.1
    assert cause(row) == "arithmetic"
    best, cured = first_cure("sky_breaks_up", "flat")
    assert best.options == {}
    assert (cured.value == 16777047).all()


def test_a_sprite_takes_wrong_texels_where_the_truth_is_on_their_edges():
    table, row = worst_row("sprite_edge")
    assert (table.truth % 1 == 0).all()
    assert 0.05 < (table.value // 1 != table.truth).mean() < 0.2
    assert cause(row) == "arithmetic"
    best, cured = first_cure("sprite_edge", "bias")
    assert (cured.value // 1 == table.truth).all()
    assert 0 < (cured.truth - table.truth).max() <= 4 * table.error.abs().max()
    assert best.against_original.slide_px > best.left.slide_px  # the shift is counted against it

    full_screen = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
    at_128 = pr.case_from_arrays(full_screen, {"u": [0.5, 256.5, 0.5]}, (128, 128), texture_size={"u": 1})
    assert (pr.measure(at_128).error == 0).all()


def chord_error(first, last):
    """How far a straight line strays from u on the bottom row of texture_bends, between two window x."""
    x = np.arange(0.5, 319)
    x = np.r_[first, x[(first < x) & (x < last)], last]
    u = 256 * x / (3200 - 9 * x)
    return abs(np.interp(x, x[[0, -1]], u[[0, -1]]) - u).max()


@pytest.mark.parametrize(("method", "span"), [("affine", (0, 320)), ("spans16", (304.5, 318.5))])
def test_a_texture_bends_by_its_method_in_any_type(method, span):
    table, row = worst_row("texture_bends", "error", method=method)
    assert table.error[table.y == 199].abs().max() == pytest.approx(chord_error(*span), rel=1e-4)
    assert cause(row) == "method"
    exact = pr.measure(symptom("texture_bends"), "exact", method, pixels=[(row.x, row.y)])
    assert exact.error[0] == pytest.approx(row.error, rel=1e-4)


def test_a_bent_texture_is_cured_by_the_divide():
    best, _ = first_cure("texture_bends", "method", method="affine")
    assert best.options == {"method": "barycentric"}


def test_the_default_clipper_keeps_a_noperspective_varying():
    table, _ = worst_row("noperspective_clipped")
    assert table.truth.min() == pytest.approx(-1 / 3, abs=0.01)
    assert table.error.abs().max() < 2**-22
    assert pr.advise(symptom("noperspective_clipped")).remedies == []

    _, row = worst_row("noperspective_clipped", "error", noperspective_mix="clip")
    assert abs(row.error) == pytest.approx(0.66, abs=0.01)
    assert cause(row) == "clipping"
    first_cure("noperspective_clipped", "clipper", noperspective_mix="clip")


CASES = sorted({*ROOT.glob("examples/**/*.toml")} - {*ROOT.glob("examples/frames/*")})


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_commands_in_an_example_run_on_it(path, precision_command, monkeypatch):
    monkeypatch.chdir(ROOT)
    commands = re.findall(r"^# +precision (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    assert commands
    width, height = pr.read_case(path).viewport
    quick = {"advise": ["--cure", "flat"], "worst": ["--trials", "1", "--frames", "1"]}
    for words in map(shlex.split, commands):
        assert Path(words[1]).samefile(path)
        pixel = f"{width // 2},{height * 3 // 4}"
        code, _, error = precision_command(*words, "--pixel", pixel, *quick.get(words[0], []))
        assert (code, error) == (0, "")


def test_a_mesh_far_from_the_origin_loses_its_digits_in_the_transform():
    table = pr.measure(ROOT / "examples" / "mesh.toml", pixels=[(85, 359)], budget=True)
    assert {cause(row) for _, row in table.iterrows()} == {"input"}
