"""The verdict, on scenes whose right answer is known."""

import json
import runpy
import shlex
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.pipeline.profiles import PROFILES
from precision.scene.arrays import joined
from precision.verdict.purposes import purposes_of

ROOT = Path(__file__).parents[2]
CASES, SYMPTOMS = ROOT / "examples" / "verdicts", ROOT / "examples" / "symptoms"
SCENES = runpy.run_path(str(ROOT / "benchmarks" / "verdicts.py"))
CAPTURE = "--api d3d --topology list --viewport"
SLANTED = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]


@pytest.fixture
def measure(precision_command):
    def run(line, folder=CASES):
        name, *options = shlex.split(line)
        return precision_command("measure", folder / name, *options)[:2]

    return run


def slanted(attributes, **options):
    return pr.case_from_arrays(SLANTED, attributes, (96, 96), **options)


def quad(left, top, right, bottom, z=0, size=(64, 64), attributes=None, **options):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    positions = [[2 * Fraction(x) / size[0] - 1, 1 - 2 * Fraction(y) / size[1], z, 1] for x, y in corners]
    attributes = attributes or {"color": [0, 1, 1, 0]}
    return pr.case_from_arrays(positions, attributes, size, faces=[[0, 1, 2], [0, 2, 3]], **options)


@pytest.mark.parametrize(
    "line",
    [
        f"cube.csv {CAPTURE} 1280x720",
        "faint_gradient.toml",
        "flat_normal.toml",
        "half_colour.toml --varying float16",
        "wall_depth.toml",
        "full_screen.toml",
        "quad.toml --viewport 512x512",
        "floor_behind_wall.toml",
        "phone_floor.toml --profile gles-mediump --set attribute_storage=float32 --varying float32",
        "t_junction.toml",
    ],
)
def test_no_false_alarm(measure, line):
    code, printed = measure(f"{line} --fail-above 0.1")
    assert (code, printed.split(":")[0]) == (0, "Clean")
    assert "SHOWS" not in printed


@pytest.mark.parametrize("seed", [0, 1, 2, 7])
def test_an_ordinary_scene_is_clean_under_every_highp_profile(seed):
    case = SCENES["ordinary"](seed, viewports=[(256, 192)])
    assert {profile: s.shows for profile, s in SCENES["verdicts"](case) if s.verdict != "clean"} == {}


def test_an_ordinary_room_shows_on_a_rasterizer_that_snaps_a_vertex_behind_the_eye():
    # SwiftShader itself slides this wall by 0.124 px.
    room = SCENES["ordinary"](3, viewports=[(256, 192)])
    summary = pr.summary(room, profile="swiftshader")
    assert {a.cause.stage for a in summary.attributes if a.shows} == {"snapping"}
    assert pr.summary(room, profile="vulkan").verdict == "clean"


@pytest.mark.parametrize(("name", "options", "reason"), SCENES["SYMPTOMS"])
def test_no_known_symptom_is_missed(name, options, reason):
    summary = pr.summary(ROOT / "examples" / f"{name}.toml", **options)
    coarse = "float16" in options.values() or "gles-mediump" in options.values()  # so derivatives suffer too
    assert (summary.verdict, summary.shows) == ("shows", [reason] + ["level"] * coarse)


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("sprite_on_background.toml", 1, "wrong side of a texel's edge on 1,107 pixels"),
        ("looking_away.toml", 2, "Nothing is drawn"),
        ("lost_floor.toml --set planes=near", 1, "cause  the clipper's w rounds to 0"),
        ("quad.toml --viewport 600x600 --number float16", 1, "cause  its edge functions overflow"),
        ("no_area.toml", 2, "rounded to float32 it covers 45,714 pixels"),
        ("odd_w.toml", 0, "Note: one w is exactly 1 beside 100 and 120"),
        ("log_depth.toml", 0, "z is not linear in w"),
        ("log_depth.toml", 0, "the depth planes cut away most of the triangle"),
        (f"cube.csv {CAPTURE} 64x64", 0, "damage done before them cannot be seen"),
    ],
)
def test_the_gate_and_the_words(measure, line, code, words):
    found, printed = measure(f"{line} --fail-above 0.1")
    assert (found, words in printed) == (code, True)


def test_sound_clip_positions_raise_no_suspicion():
    capture = pr.read_case(CASES / "cube.csv", viewport=(64, 64), api="d3d", topology="list")
    assert pr.summary(capture).suspects == pr.summary(slanted({"u": [0, 1, 2]})).suspects == []


@pytest.mark.parametrize("profile", [None, *PROFILES])
def test_a_flat_integer_passes_bit_for_bit(profile):
    case = pr.read_case(CASES / "packed_id.csv", viewport=(64, 64), api="d3d", topology="list")
    rows = pr.measure(case, profile=profile, budget=True).query("attribute == 'ID' and status == 'ok'")
    assert set(rows.value) == {4000000001}
    assert (rows.filter(like="error") == 0).all(axis=None)
    assert pr.summary(case, profile=profile).verdict == "clean"


def test_a_sliver_is_refined_by_default_and_never_in_a_profile(tmp_path):
    case, stored = CASES / "full_screen.toml", tmp_path / "device.toml"
    stored.write_text('number = "float32"\n')
    assert pr.summary(case).worst_slide_px < 2e-4
    assert (
        pr.summary(case, profile=stored).worst_slide_px
        == pr.summary(case, slivers="plain").worst_slide_px
        > 80
    )
    assert (pr.measure(case, "exact", pixels=[(i, i) for i in range(0, 600, 37)]).error == 0).all()


@pytest.mark.parametrize("number", ["float32", "float64"])
def test_a_thin_triangle_slides_no_more_than_a_wide_one(number):
    random, ulp = np.random.default_rng(0), float(np.finfo(number).eps) * 1024
    ends = np.array([[0.5, 0.5], [999.5, 999.5]])  # the diagonal runs through pixel centres
    apex = random.uniform(100, 900, (40, 1)) + np.array([1, -1]) * ulp * 2 ** random.uniform(1, 12, (40, 1))
    window = np.array([[*(ends + np.array([[-1, 1]]) * ulp), a] for a in apex])
    positions = np.dstack([window / 512 - 1, np.zeros((40, 3)), np.ones((40, 3))])
    case = pr.case_from_arrays(positions, {"u": window[..., 0]}, (1024, 1024), api="vulkan")
    worst = {
        slivers: pr.measure(case, number, slivers=slivers).query("status == 'ok'").slide_px.max()
        for slivers in ("refined", "plain")
    }
    assert worst["refined"] < 8 * ulp < 1 < worst["plain"]


def test_other_roundings_reach_what_mesa_draws():
    (u,) = pr.summary(SYMPTOMS / "huge_floor_shakes.toml").attributes
    mesa = pr.summary(SYMPTOMS / "huge_floor_shakes.toml", profile="llvmpipe").worst_slide_px
    assert u.other_roundings.least_px <= u.slide_px.worst < mesa < u.other_roundings.most_px


def test_a_near_miss_counts_and_the_gate_follows_it(measure):
    code, printed = measure("huge_floor_shakes.toml --fail-above 20", SYMPTOMS)
    assert code == 1
    assert "slides 6.23 px here, and" in printed.splitlines()[0]
    assert measure("huge_floor_shakes.toml --fail-above 100", SYMPTOMS)[0] == 0


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("texture", "uv v_uv vUv uv1 TEXCOORD_0 texCoord fragTexCoord st lightmapUV"),
        ("color", "color vColour COLOR0 tint blue"),
        ("direction", "normal worldNormal TANGENT light_dir"),
        ("integer", "id SV_InstanceID texture_layer colorIndex"),
        ("value", "height width fluid distance dirt curve abnormal"),
    ],
)
def test_kinds_are_guessed_from_whole_words(kind, names):
    assert {p.kind for p in purposes_of(slanted(dict.fromkeys(names.split(), (0, 0.5, 1))))} == {kind}


def test_a_whole_constant_is_an_integer_unless_it_is_a_flag_or_a_vector():
    case = slanted({"a": [7] * 3, "b": [1] * 3, "c": [7, 7, 8], "d": [[7, 7]] * 3, "e": [7.5] * 3})
    assert [p.name for p in purposes_of(case) if p.kind == "integer"] == ["a"]


def test_a_direction_is_judged_by_its_turn():
    def shows(vector, **options):
        return pr.summary(slanted({"normal": [vector] * 3}), storage="e5m3", **options).shows

    assert shows([0, 0.9, 0]) == []  # 3% shorter, and not turned
    assert shows([0, 0.9, 1]) == ["constant"]


def test_a_constant_must_be_off_by_a_share_of_its_size():
    case = slanted({"height": [1000.3] * 3})
    assert pr.summary(case).attributes[0].error.worst > 2**-20
    assert (pr.summary(case).shows, pr.summary(case, varying="float16").shows) == ([], ["constant"])


def test_kinds_and_tolerances_override_the_guess(measure, tmp_path):
    def code(options):
        return measure(f"half_colour.toml --viewport 160x90 --varying float16 --fail-above 0.1 {options}")[0]

    assert [code(""), code("--kind color=value"), code("--tolerance color=1e-4")] == [0, 1, 1]
    assert code("--kind color=value --tolerance color=1e-3") == 0
    for bad in "--kind color=hue", "--kind hue=color", "--tolerance color=0", "--tolerance color=nan":
        assert code(bad) == 2

    case = slanted(
        {"glow": [0, 1, 2], "height": [0, 1, 2]}, kinds={"glow": "Colour"}, tolerance={"height": "0.01"}
    )
    pr.write_case(case, tmp_path / "case.toml")
    assert purposes_of(pr.read_case(tmp_path / "case.toml")) == purposes_of(case)
    assert "judged as color (threshold half an 8-bit step): glow" in measure("case.toml", tmp_path)[1]


def test_each_attribute_has_its_own_types(measure, tmp_path):
    values = {"uv": [[0.1, 0.2], [0.3, 0.4], [0.5, 0.7]], "color": [0.1, 0.2, 0.3]}
    case = slanted(values)
    for option in "varying", "storage":
        mixed, narrow = (
            pr.measure(case, **{option: {"color": "float16"}}),
            pr.measure(case, **{option: "float16"}),
        )
        assert (
            mixed.value == np.where(mixed.attribute == "color", narrow.value, pr.measure(case).value)
        ).all()

    path = tmp_path / "case.toml"
    pr.write_case(case, path)
    assert measure("case.toml --fail-above 0.1 --varying color=float16", tmp_path)[0] == 0
    assert measure("case.toml --fail-above 0.1 --varying float16 --varying uv=float32", tmp_path)[0] == 0
    assert measure("case.toml --fail-above 0.1 --varying uv=e5m4", tmp_path)[0] == 1
    assert measure("case.toml --varying colr=float16", tmp_path)[0] == 2
    path.write_text('varying = { uv = "e5m4" }\n' + path.read_text())
    assert measure("case.toml --fail-above 0.1", tmp_path)[0] == 1
    assert measure("case.toml --fail-above 0.1 --varying uv=float32", tmp_path)[0] == 0


def test_the_main_cause_is_given_in_the_users_terms(measure, tmp_path):
    pr.write_case(slanted({"uv": [3000, 3000.25, 3000.5]}, texture_size={"uv": 1024}), tmp_path / "case.toml")
    assert "uv is near 3,000, where float32's step is 0.25 texel" in measure("case.toml", tmp_path)[1]


def test_texel_edges_count_only_at_full_size():
    def shows(texels_a_pixel):
        u = [0.5 * texels_a_pixel + end * 100 * texels_a_pixel for end in (0, 1, 1, 0)]
        return pr.summary(
            quad(0, 0, 100, 100, size=(100, 100), attributes={"u": u}, texture_size={"u": 1})
        ).shows

    assert [shows(n) for n in (1, 2, 3)] == [["texels"], ["texels"], []]


@pytest.mark.parametrize("zoom", [1, 3, 7])
def test_enlarged_pixel_art_shows_only_half_a_pixel_off(zoom):
    def shows(left):
        art = {"attributes": {"u": [0.1, 0.22, 0.22, 0.1]}, "texture_size": {"u": 100}}
        return pr.summary(quad(left, 0, left + 12 * zoom, 40, size=(100, 50), **art)).shows

    assert (shows(3), shows(3.5)) == ([], ["texels"])


def test_tiny_triangles_on_texel_edges_are_judged_together():
    def summary(offset):
        square, faces = SCENES["grid"](20, 20)
        positions = np.c_[(square * 40 + 3) / 25 - 1, np.tile([0, 1], (len(square), 1))]
        uv = {"uv": (square * 40 + offset) / 100}
        return pr.summary(pr.case_from_arrays(positions, uv, (50, 50), faces=faces, texture_size={"uv": 100}))

    assert (summary(0).shows, summary(0.5).shows) == ([], ["texels"])


@pytest.mark.parametrize("name", ["worldPos", "TEXCOORD1"])
def test_a_point_on_a_nearly_level_surface_does_not_slide(name):
    # A float32 quarter turn leaves a level face an ulp or two out of level.
    level = np.float32([[-9, 5, 7], [9, 5 + 1e-6, 7], [0, 5, -7]])
    near, far = (slanted({name: level + np.array([shift, 0, 0])}) for shift in (0, 2**20))
    assert pr.summary(near).verdict == "clean"
    assert pr.summary(near).worst_slide_px > 1
    assert pr.worst(near, trials=1, frames=2).verdict == "clean"
    assert pr.compare(pr.measure(near), pr.measure(near, method="plane")).verdict == "clean"
    assert "slide" in pr.summary(far).shows


def test_a_clean_verdict_names_a_lenient_threshold(measure):
    code, text = measure("floor_shakes.toml --viewport 64x36 --fail-above 5", SYMPTOMS)
    assert (code, text[:39]) == (0, "Clean, if a slide of 5 px is allowed: t")


def test_a_crack_is_a_hole_with_or_without_a_backdrop():
    case = pr.read_case(CASES / "t_junction.toml")
    table = pr.measure(case.take([1, 2, 3]), subpixel_bits=4)
    pixels = {status: set(zip(rows.x, rows.y, strict=True)) for status, rows in table.groupby("status")}
    undrawn = pixels["missed"] - pixels["ok"] - pixels["extra"]
    on_the_seam = {(x, y) for x, y in undrawn if abs((x - 32) * 353.544 / 576 + y - 407.5) < 1}
    for triangles in [1, 2, 3], [0, 1, 2, 3]:
        holes = set(map(tuple, pr.summary(case.take(triangles), subpixel_bits=4).picture.hole_pixels))
        assert holes
        assert holes == {(x, y) for x, y in on_the_seam if 36 < x < 604}


def test_a_moved_silhouette_has_no_holes():
    # Snapping pulls both sides of a gap of 1/8 px off the pixel centres that they truly cover.
    parts = [quad(0, 0, "20.52", 64), quad("20.645", 0, 64, 64)]
    for backdrop in [], [quad(0, 0, 64, 64, z=0.5)]:
        summary = pr.summary(joined(parts + backdrop), subpixel_bits=4)
        assert summary.attributes[0].statuses["missed"] >= 64
        assert (summary.picture.holes, summary.verdict) == (0, "clean")


def test_a_pixel_that_passes_to_a_neighbour_is_no_fault():
    summary = pr.summary(joined([quad(0, 0, "20.52", 64), quad("20.52", 0, 64, 64)]), subpixel_bits=4)
    assert summary.attributes[0].statuses["missed"] >= 64
    assert (summary.picture.holes, summary.picture.doubles, summary.verdict) == (0, 0, "clean")


def test_a_hidden_nan_decides_nothing():
    broken = quad(8, 8, 40, 40, z=0.5, attributes={"color": [np.nan] * 4})
    assert pr.summary(joined([quad(0, 0, 64, 64), broken])).verdict == "clean"
    assert pr.summary(joined([quad(0, 0, 64, 64, blend=True), broken])).shows == ["nonfinite"]


@pytest.mark.parametrize("blend", [False, True])
def test_coplanar_surfaces_fight_and_crossing_ones_do_not(blend):
    def plane(corners, tilt, **state):
        positions = [
            [x, y, Fraction(1, 3) + tilt * (x + y / 3), 1] for x, y in np.array(corners) * Fraction(9, 10)
        ]
        return pr.case_from_arrays(positions, {}, (96, 96), depth=True, **state)

    wall = plane([(-1, -1), (1, -1), (0, 1)], Fraction(1, 7))
    other = [(1, 1), (-1, 1), (0, -1)]
    assert pr.summary(joined([wall, plane(other, Fraction(1, 7), blend=blend)])).shows == ["depth"]
    assert pr.summary(joined([wall, plane(other, Fraction(-1, 7), blend=blend)])).shows == []


def test_many_attributes_make_a_short_summary_with_what_shows_first(measure, tmp_path):
    attributes = {f"a{i}": [[0, 0.5], [1, 0.25], [0.5, 1]] for i in range(20)} | {"far": [1e6, 1e6 + 1, 1e6]}
    pr.write_case(slanted(attributes), tmp_path / "case.toml")
    lines = measure("case.toml", tmp_path)[1].splitlines()
    assert lines[0].startswith("The error SHOWS: far slides")
    assert len(lines) < 35
    result = json.loads(measure("case.toml --json", tmp_path)[1])
    assert (result["verdict"], len(result["attributes"])) == ("shows", 41)
