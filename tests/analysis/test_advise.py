import json
import os
import shlex
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.analysis.advising import cure, scene_cures, search
from precision.pipeline.methods import affine
from precision.scene import remesh

EXAMPLES = Path(__file__).parents[2] / "examples"
VERDICTS = EXAMPLES / "verdicts"
T = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
GRID = {"u": ["500000.1", "500001.1", "500000.6"]}


def case(attributes, **keys):
    return pr.case_from_arrays(T, attributes, (32, 32), **keys)


def floor(near="0.1"):
    corners = [[-1e5, 0, 1e5], [1e5, 0, 1e5], [1e5, 0, -1e5], [-1e5, 0, -1e5]]
    camera = {"eye": [0, "1.7", 0], "target": [3, 0, -10], "near": near}
    uv = {"u": [0, 1e5, 1e5, 0]}
    return pr.case_from_arrays(corners, uv, (96, 54), faces=[[0, 1, 2], [0, 2, 3]], camera=camera)


def only(monkeypatch, *ladder):
    """Make these the only cures known."""
    monkeypatch.setattr(search, "KINDS", {"mine": lambda symptom: iter(ladder)})


def test_nothing_needs_fixing():
    advice = pr.advise(case({"u": [0, 1, 2]}))
    assert (advice.remedies, advice.best, advice.before.shows) == ([], None, [])


@pytest.mark.filterwarnings("error")
def test_nothing_helps_a_nan_that_was_given(precision_command, tmp_path):
    pr.write_case(case({"u": [np.nan, np.inf, -np.inf]}), tmp_path / "nan.toml")
    code, out, _ = precision_command(
        "advise", tmp_path / "nan.toml", "--out", tmp_path / "cured.toml", "--fail-above", 1000
    )
    assert code == 1
    assert "Nothing helps" in out
    assert "Nothing was written" in out
    assert not (tmp_path / "cured.toml").exists()


def test_a_nan_that_was_given_does_not_block_the_cure_of_another_attribute():
    advice = pr.advise(case({"n": [np.nan, 1, 2]} | GRID), cures=["subtract", "method"])
    clean = pr.advise(case(GRID), cures=["subtract", "method"])
    assert [r.verdict for r in advice.remedies] == [r.verdict for r in clean.remedies] == ["cures", "helps"]
    assert (advice.incurable, advice.summary.attributes[0].statuses["nonfinite"]) == (["n"], 512)
    assert pr.measure(advice.best.case).query("attribute == 'n'").value.isna().sum() == 512


def test_a_wide_type_is_not_widened_to_a_narrower_one():
    advice = pr.advise(case(GRID), storage="float64", varying="float64", cures=["storage", "varying"])
    assert advice.remedies == []


def test_two_faults_get_a_combined_cure_with_nothing_needless_in_it():
    best = pr.advise(case(GRID | {"id": [18] * 3})).best
    assert (best.kinds, best.verdict) == (["subtract", "flat"], "cures")


def test_a_cure_that_only_mends_another_needless_one_is_weeded_too():
    kinds = ["subtract", "subdivide", "method"]
    best = pr.advise(case(GRID), method=lambda t, x, y: t.a[0], cures=kinds).best
    assert (best.kinds, best.verdict) == (["subtract", "method"], "cures")


def test_chosen_pixels_are_not_passed_off_as_the_frame(precision_command):
    _, out, _ = precision_command("advise", EXAMPLES / "floor.toml", "--pixel", "0,0")
    assert "1 chosen pixel alone" in out


def test_bare_arrays_are_pointed_to_their_reader():
    with pytest.raises(pr.InputError, match="case_from_arrays"):
        pr.advise(np.array(T))


def test_a_scene_far_from_the_origin_is_drawn_relative_to_the_camera():
    best = pr.advise(EXAMPLES / "mesh.toml", cures=["subtract", "camera-relative"]).best
    assert (best.kinds, best.verdict) == (["camera-relative"], "cures")
    assert best.case.camera.eye == (0, 0, 0)


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"number": "bfloat16"}, "arithmetic"),
        ({"storage": "e5m4"}, "storage"),
        ({"attribute_storage": "e5m4"}, "storage"),
        ({"subpixel_bits": 0}, "unsnapped"),
        ({"method": lambda t, x, y: affine(t, x, y)}, "method"),
    ],
)
def test_the_options_of_a_remedy_reproduce_its_figures(options, kind):
    positions = [["-0.9", "-0.8", 0, 1], ["2.7", "-2.9", 0, 3], ["0.3", "6.1", 0, 7]]
    given = pr.case_from_arrays(positions, {"u": ["0.1", "1.1", "0.7"]}, (32, 32))
    (best,) = pr.advise(given, cures=[kind], **options).remedies
    table = pr.measure(best.case, **(options | best.options))
    assert best.useful
    assert best.left.slide_px == table.slide_px[table.status == "ok"].max() < 1e-3


def test_a_plane_anchored_at_a_far_vertex_gets_another_anchor():
    positions = [[3e5, -1, 0, 1], [-1, -1, 0, 1], [-1, 1, 0, 1]]
    given = pr.case_from_arrays(positions, {"u": ["100000.1", "0.1", "0.3"]}, (32, 32))
    options = {"method": "plane", "planes": ("near", "far")}
    assert pr.advise(given, cures=["anchor"], **options).best.options == {"anchor": 1}


def test_a_near_plane_that_cuts_pixels_away_does_not_count_as_a_cure(monkeypatch):
    given = floor()
    only(monkeypatch, cure.Cure("near", cure.CONSTANT, "", change=lambda c: floor(near=8)))
    advice = pr.advise(given)
    (remedy,) = advice.remedies
    assert remedy.left.slide_px < advice.before.slide_px / 2
    assert remedy.verdict in ("changes the picture", "does harm")
    assert remedy.pixels_cut == len(pr.measure(given)) - len(pr.measure(floor(near=8))) > 0
    assert advice.best is None


@pytest.mark.parametrize(
    ("api", "z", "w"), [("gl", 2, 0), ("gl", -2, 0), ("d3d", 1, 1), ("d3d", -1, 1)], ids=str
)
def test_the_near_plane_moves_alike_under_any_projection_and_with_reversed_depth(api, z, w):
    look = floor()
    rows = look.camera.matrix
    rows[2] = (z * rows[2] + w * rows[3]) / 2
    keys = {"attributes": {"u": [0, 1, 2]}, "viewport": look.viewport, "api": api}
    matrix = pr.case_from_arrays(look.positions, camera=rows, **keys)
    clip = pr.case_from_arrays(look.positions.astype(int).astype(object) @ rows.T, **keys)
    cuts = [
        len(pr.measure(scene_cures.with_farther_near_plane(c, 64, c.far_depth()), "float64"))
        for c in (look, matrix, clip)
    ]
    assert cuts == [len(pr.measure(floor(near="6.4"), "float64"))] * 3
    assert cuts[0] < len(pr.measure(look, "float64"))


def test_there_is_no_near_plane_to_move_without_perspective():
    flat = pr.case_from_arrays([[-1, -1, 0, 1], [3, -1, 0.5, 1], [-1, 3, 1, 1]], GRID, (32, 32))
    assert pr.advise(flat, cures="near-plane").remedies == []


def test_a_cure_that_makes_nans_does_harm(monkeypatch):
    only(monkeypatch, cure.Cure("overflow", cure.CONSTANT, "", options={"varying": "float16"}))
    (remedy,) = pr.advise(case(GRID)).remedies
    assert (remedy.verdict, remedy.left.slide_px, remedy.left.nonfinite) == ("does harm", None, 512)


def test_flat_is_no_cure_where_the_attribute_varies_on_another_triangle():
    corner = [[-1, 1, 0, 1], [-1, 0.5, 0, 1], [-0.5, 1, 0, 1]]
    given = pr.case_from_arrays([T, corner], {"u": [[18] * 3, [1, 2, 3]]}, (32, 32), kinds={"u": "integer"})
    (remedy,) = pr.advise(given, cures="flat").remedies
    assert remedy.left.shows == []
    assert remedy.against_original.shows == ["integer"]
    assert remedy.verdict == "changes the picture"


def test_a_method_that_is_right_only_for_these_very_numbers_is_called_lucky():
    (remedy,) = pr.advise(EXAMPLES / "symptoms" / "sprite_edge.toml", cures="method").remedies
    assert (remedy.left.shows, remedy.rerolled.shows, remedy.verdict) == ([], ["texels"], "only by luck")


def test_a_large_mesh_is_screened_on_a_sample_and_its_winner_verified_whole(monkeypatch):
    monkeypatch.setattr(search, "SAMPLE", 64)
    mesh = remesh.subdivided(case(GRID), 4, evenly=True)
    advice = pr.advise(mesh, cures=["subtract", "guard-band"])
    best, other = advice.remedies
    assert advice.sample_pixels < 200
    assert (best.verified, len(best.case), other.verified, other.case) == (True, 256, False, None)


@pytest.mark.parametrize(
    "options", [[], ["--profile", "llvmpipe"], ["--method", "plane", "--set", "anchor=1"]]
)
def test_the_cured_file_reproduces_its_figures(options, precision_command, tmp_path):
    given, cured = tmp_path / "floor.toml", tmp_path / "new folder" / "cured.toml"
    pr.write_case(floor(), given)
    kinds = ["--cure", "subtract", "--cure", "subdivide"]
    code, out, _ = precision_command(
        "advise", given, *options, *kinds, "--out", cured, "--json", "--fail-above", 0.1
    )
    advice = json.loads(out)
    assert (code, advice["files"]) == (1, [str(cured)])  # it judges the case as given
    command = shlex.split(cured.read_text(encoding="utf-8").splitlines()[2])[2:]
    code, out, _ = precision_command(*command, "--json", "--fail-above", 0.1)
    assert code == 0
    assert json.loads(out)["attributes"][0]["slide_px"]["worst"] == advice["remedies"][0]["left"]["slide_px"]


@pytest.mark.parametrize("command", ["advise", "worst"])
def test_the_input_is_never_overwritten(command, precision_command, tmp_path):
    given = tmp_path / "grid.toml"
    pr.write_case(case(GRID), given)
    os.link(given, tmp_path / "link.toml")
    before = given.read_bytes()
    for out in (given, tmp_path / "link.toml", tmp_path / "x" / ".." / "grid.toml", tmp_path / "mesh.obj"):
        code, _, error = precision_command(command, given, "--out", out)
        assert (code, error.count("\n")) == (2, 1)
    assert given.read_bytes() == before


def test_names_stay_text(precision_command, tmp_path):
    pr.write_case(case({"[red]\x1b\n{u}": GRID["u"]}), tmp_path / "a.toml")
    code, out, _ = precision_command(
        "advise", tmp_path / "a.toml", "--cure", "subtract", "--out", tmp_path / "b.toml"
    )
    assert code == 0
    assert r"subtract 500000 from [red]\x1b\n{u}" in out
    assert pr.advise(tmp_path / "b.toml").remedies == []


@pytest.mark.parametrize("command", ["advise", "worst"])
def test_set_takes_only_the_settings_of_the_pipeline(command, precision_command):
    code, _, error = precision_command(command, EXAMPLES / "triangle.toml", "--set", "pixels=3")
    assert code == 2
    assert "unknown option 'pixels'" in error


def test_an_unknown_cure_is_refused():
    with pytest.raises(pr.InputError, match="did you mean 'subdivide'"):
        pr.advise(case(GRID), cures=["subdivde"])


@pytest.mark.parametrize("name", ["wall_depth", "faint_gradient", "flat_normal", "floor_behind_wall"])
@pytest.mark.parametrize("profile", [None, "d3d11"])
def test_a_sound_scene_gets_no_advice(name, profile):
    advice = pr.advise(pr.read_case(VERDICTS / f"{name}.toml", viewport=(160, 90)), profile=profile)
    assert (advice.summary.verdict, advice.remedies) == ("clean", [])


def test_the_gate_follows_the_verdict(precision_command):
    def exit_code(path, limit, *options):
        return precision_command("advise", path, "--cure", "flat", "--fail-above", limit, *options)[0]

    assert exit_code(VERDICTS / "wall_depth.toml", 0.1) == 0
    assert exit_code(VERDICTS / "looking_away.toml", 0.1) == 2
    assert exit_code(EXAMPLES / "symptoms" / "sprites_flicker.toml", 1000, "--viewport", "32x32") == 1
    grid = EXAMPLES / "symptoms" / "grid_trembles.toml"
    assert [exit_code(grid, limit, "--viewport", "32x32") for limit in (0.1, 1000)] == [1, 0]


@pytest.mark.parametrize(
    ("options", "own"),
    [({}, False), ({"method": "barycentric"}, True), ({"method": "plane", "profile": "d3d11"}, False)],
)
def test_only_whoever_wrote_the_rasterizer_is_told_to_change_it(options, own):
    kinds = {kind for remedy in pr.advise(case(GRID), **options).remedies for kind in remedy.kinds}
    assert "subtract" in kinds
    assert bool(kinds & {"method", "anchor", "guard-band", "unsnapped"}) == own


@pytest.mark.parametrize(
    ("options", "undone"),
    [
        ({"number": "float32:rcp6"}, {"number": "float32"}),
        ({"number": "float32:fma:rcp6"}, {"number": "float32:fma"}),
        ({"number": "q8.24"}, {"number": "float32"}),
        ({"number": "float32:rcp6", "profile": "llvmpipe"}, {"number": "float32"}),
        ({"subpixel_bits": 0}, {"subpixel_bits": "off"}),
        ({"subpixel_bits": 0, "profile": "d3d11"}, {"subpixel_bits": 8}),
        ({"method": "spans16", "profile": "llvmpipe"}, {"method": "plane"}),
        ({"method": "spans16"}, {"method": "barycentric"}),
        (
            {"number": "float32:rcp6", "subpixel_bits": 0},
            {"number": "float32", "subpixel_bits": "off"},
        ),
    ],
    ids=str,
)
def test_an_approximation_that_the_user_chose_is_undone(options, undone):
    positions = [["-0.9", "-0.8", 0, 1], ["2.7", "-2.9", 0, 3], ["0.3", "6.1", 0, 7]]
    best = pr.advise(pr.case_from_arrays(positions, {"u": ["0.1", "0.9", "0.7"]}, (32, 32)), **options).best
    assert (best.options, best.verdict) == (undone, "cures")


def test_an_endless_floor_gets_plain_pairs_and_each_cure_is_clean_when_measured():
    found = [remedy for remedy in pr.advise(floor()).remedies if remedy.verdict == "cures"]
    assert {("subtract", "subdivide"), ("subtract", "ray-cast")} <= {tuple(r.kinds) for r in found}
    for remedy in found:
        assert remedy.verified
        assert len(remedy.code) == len(remedy.kinds) == 2
        assert pr.summary(remedy.case, **remedy.options).verdict == "clean"


@pytest.mark.parametrize(
    ("options", "kinds"),
    [({"profile": "gles-mediump"}, ["storage", "varying"]), ({"varying": {"uv": "float16"}}, ["varying"])],
)
def test_a_phone_needs_wider_types(options, kinds):
    phone = pr.read_case(VERDICTS / "phone_floor.toml", viewport=(160, 90))
    best = pr.advise(phone, cures=["storage", "varying"], **options).best
    assert (best.kinds, best.verdict) == (kinds, "cures")
    assert "out highp vec2 uv;" in best.code[-1]


def test_a_small_sprite_is_cured_in_front_of_a_large_background():
    corners = [(-1, -1), (-0.8, -1), (-1, -0.8)]  # 50 px a side, and half a texel out
    positions = [
        [[str(x), str(y), 0, 1] for x, y in corners],
        [[-1, -1, 0.9, 1], [3, -1, 0.9, 1], [-1, 3, 0.9, 1]],
    ]
    u = {"u": [[0.5, 50.5, 0.5], [0, 1000, 0]]}
    best = pr.advise(pr.case_from_arrays(positions, u, (500, 500), texture_size={"u": 1}), cures="bias").best
    assert (best.verdict, pr.summary(best.case).verdict) == ("cures", "clean")


def test_a_sprite_half_a_texel_out_is_cured_though_its_vertices_are_rounded():
    corners = np.array([[0, 0], [1, 0], [0, 1]])
    positions = np.float32(np.c_[(corners * 60 + 7.5) / 45 - 1, [0] * 3, [1] * 3])
    uv = {"u": np.float32((corners[:, 0] * 60 + 111) / 500)}
    best = pr.advise(pr.case_from_arrays(positions, uv, (90, 90), texture_size={"u": 500})).best
    table = pr.measure(best.case).query("status != 'missed'")
    assert (best.kinds, best.verdict) == (["bias"], "cures")
    assert (np.floor(table.value * 500) == table.x + 104).all()


@pytest.mark.parametrize(("name", "kept"), [("floor", "[ground]"), ("mesh", "ramp.obj")])
def test_the_cured_file_keeps_its_shape(name, kept, precision_command, tmp_path):
    out = tmp_path / "cured.toml"
    kinds = ["--cure", "subtract", "--cure", "subdivide", "--cure", "camera-relative"]
    _, text, _ = precision_command(
        "advise", EXAMPLES / f"{name}.toml", "--viewport", "640x360", *kinds, "--out", out
    )
    assert text.startswith("The error SHOWS")
    assert "// CPU" in text
    assert kept in out.read_text(encoding="utf-8")
    assert out.stat().st_size < 1000
    assert precision_command("measure", out, "--fail-above", 0.1)[0] == 0


def test_a_cured_capture_keeps_its_own_triangles(precision_command, tmp_path):
    capture, out = tmp_path / "floor.csv", tmp_path / "cured.toml"
    capture.write_text(
        "VTX, IDX, gl_Position.x, gl_Position.y, gl_Position.z, gl_Position.w, u\n"
        "0, 0, -1152000.0, -2.0, -896000.25, -896000.0, -1408000.0\n"
        "1, 1, 1408000.0, -2.0, -640000.25, -640000.0, 332800.0\n"
        "2, 2, 128000.0, -2.0, 1535999.75, 1536000.0, 1305600.0\n"
    )
    how = "--viewport", "64x36", "--api", "gl", "--topology", "list", "--cure", "subdivide"
    assert precision_command("advise", capture, *how, "--out", out, "--fail-above", 0.1)[0] == 1
    assert out.read_text(encoding="utf-8").count("[[triangle]]") == 1
    assert precision_command("measure", out, "--fail-above", 0.1)[0] == 0
