"""The page of `--html`: what its pictures hold, and that it agrees with itself."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.analysis.picturing import cases
from precision.analysis.picturing.cases import case_shots
from precision.analysis.picturing.film import films
from precision.analysis.picturing.shot import MARKS
from precision.cli import best_cure
from precision.pipeline.methods import barycentric
from precision.report.html import views
from precision.report.html.paint import painter
from precision.verdict import assess

EXAMPLES = Path(__file__).parents[2] / "examples"
LAMP, DECAL = EXAMPLES / "shaders/lamp.toml", EXAMPLES / "symptoms/decal_fights.toml"
ORDINARY = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
FULL_SCREEN = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
MEDIUMP = "#version 300 es\nprecision mediump float;\n"


def shots_of(case, **options):
    drawing = pr.Drawing(case, **options)
    return case_shots(drawing, assess(drawing))


def films_of(case, **search):
    found = pr.worst(case, **search)
    return found, films(found, case_shots(pr.Drawing(found.case), found.summary)[0])


@pytest.fixture
def words(precision_command, tmp_path):
    """All the text of a command's page, folded or not."""

    def of(command, case, *options):
        if not isinstance(case, Path):
            pr.write_case(case, tmp_path / "case.toml")
            case = tmp_path / "case.toml"
        assert precision_command(command, case, *options, "--html", tmp_path / "page.html")[::2] == (0, "")
        body = (tmp_path / "page.html").read_text("utf-8").split("<body")[1].split("<script")[0]
        return " ".join(unescape(re.sub("<[^>]*>", " ", body)).split())

    return of


def test_a_shot_holds_the_table():
    case = pr.case_from_arrays([ORDINARY], {"uv": [[[0, 1], [1, 7], [5, 3]]]}, (48, 32))
    (shot,), table = shots_of(case, number="float16"), pr.measure(case, "float16").query("status == 'ok'")
    at = table.attribute.map(shot.components.index).astype(int), table.y, table.x
    for found, column in (shot.drawn.values, "value"), (shot.true.values, "truth"), (shot.error, "error"):
        np.testing.assert_array_equal(found[at], table[column])


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearest_triangle_shows(order):
    near, far = ([[-1, -1, z, 1], [3, -1, z, 1], [-1, 3, z, 1]] for z in (-0.5, 0.5))
    (shot,) = shots_of(pr.case_from_arrays([near, far][::order], {"u": [[1] * 3, [2] * 3][::order]}, (8, 8)))
    assert (shot.true.values == 1).all() and (shot.drawn.values == 1).all()


def test_the_wall_is_drawn_over_the_poster_on_just_the_pixels_that_are_counted():
    (shot,) = shots_of(DECAL)
    is_poster, is_wall = shot.true.surface == shot.surfaces.index("poster"), shot.drawn.surface == 0
    assert (is_poster.sum(), (is_poster & is_wall).sum()) == (1755, 1371)
    np.testing.assert_array_equal(shot.marks == MARKS.index("depth"), is_poster & is_wall)


def test_the_backdrop_shows_through_each_hole():
    (shot,) = shots_of(EXAMPLES / "verdicts/t_junction.toml", subpixel_bits=4)
    holes = shot.marks == MARKS.index("holes")
    assert (
        shot.drawn.values[0, holes].tolist() == [0] * 12 and shot.true.values[0, holes].tolist() == [1] * 12
    )


def test_a_close_up_moves_the_checks_by_the_slide():
    case = pr.case_from_arrays([FULL_SCREEN], {"u": [[0, 192, 0]]}, (96, 64))
    near = shots_of(case, method=lambda *at: barycentric(*at) + 0.375)[0].close_up()
    drawn, true, detail, _ = painter(near).paint(near)
    assert detail == 16 and (drawn != true).any()
    assert abs(drawn[0, :-6].astype(int) - true[0, 6:]).max() <= 1  # ⅜ of a pixel


@pytest.mark.parametrize("slide", [8, 16, 31, 32, 64])
def test_no_jump_hides_in_the_period_of_the_checks(slide):
    case = pr.case_from_arrays([FULL_SCREEN], {"u": [[0, 1280, 0]]}, (640, 8))
    (shot,) = shots_of(case, method=lambda *at: barycentric(*at) + slide)
    drawn, true, *_ = painter(shot).paint(shot)
    assert (abs(drawn.astype(int) - true).max(axis=2) > 30).mean() > 0.1


def test_the_film_of_a_swim_follows_one_point_of_the_surface():
    case = pr.case_from_arrays([np.divide(ORDINARY, [2, 2, 1, 1])], {"u": [[5000, 5001, 5000]]}, (48, 32))
    _, (film,) = films_of(case, shift=3, trials=1, frames=4)
    assert film.swim and len({still.point for still in film.stills}) == 5
    values = [painter(shot).cornered_at(shot, point).origins[0] for _, shot, point in film.stills]
    assert values == pytest.approx([values[0]] * 5, abs=2e-3)


@pytest.mark.parametrize(("case", "reason"), [(LAMP, "nonfinite"), (DECAL, "depth")])
def test_the_film_is_of_the_fault_in_the_headline(case, reason):
    found, (film, *_) = films_of(case, trials=1, frames=2)
    spot, (left, top, *_) = found.summary.symptoms[0].spot, film.key.shot.window
    assert found.summary.shows[0] == reason and not film.swim
    assert MARKS[film.key.shot.marks[spot.y - top, spot.x - left]] == reason


def test_a_fight_has_one_cause_and_one_set_of_figures(words):
    text = words("measure", DECAL).split("Every figure")[0]
    assert text.count("the depth buffer's step, which") == text.count("a true lead in depth of") == 1
    assert "is off by" not in text and "ulps" not in text


def test_a_hole_is_put_down_to_snapping(words):
    text = words("measure", EXAMPLES / "verdicts/t_junction.toml", "--subpixel-bits", 4)
    assert "Snapping to subpixels, which opens a crack" in text and "What decided it: snapping" in text
    assert "is exact" not in text


def test_words_json_and_gate_agree_on_a_shader_that_was_not_run(precision_command, tmp_path):
    np.save(tmp_path / "y.npy", np.full((8, 400), 12, np.float32))
    command = "measure", LAMP, "--values", f"v_to_lamp.y={tmp_path / 'y.npy'}", "--fail-above", 0.1
    code, text, _ = precision_command(*command)
    assert code == 0 and text.startswith("The shader lamp.frag was not run. Its varyings are clean.")
    data = json.loads(precision_command(*command, "--json")[1])
    assert (data["verdict"], data["not_run"]) == ("clean", "lamp.frag")


def test_a_cure_in_the_source_comes_with_its_diff(words, monkeypatch):
    monkeypatch.setattr(best_cure, "LEAST_SECONDS", 300)
    cure = words("measure", LAMP).split(" Cure ")[1]
    assert re.search(r"lamp.frag:\d+ - .*v_to_lamp.* \+ .*v_to_lamp.* With it no error shows", cure)


def test_a_lost_triangle_is_explained(words):
    case = pr.case_from_arrays([np.multiply(ORDINARY, 10000)], {"u": [[0, 1, 5]]}, (48, 32))
    text = words("measure", case, "--number", "float16")
    assert "is lost, because" in text and "An overflow comes first" in text


def test_chosen_pixels_are_pictured_only_from_near(words, tmp_path):
    case = pr.case_from_arrays([ORDINARY], {"id": [[18] * 3]}, (4000, 4000))
    assert "1 chosen pixel alone" in words("measure", case, "--pixel", "2000,2000")
    assert '"window": [1952, 1970, 96, 60]' in (tmp_path / "page.html").read_text("utf-8")


def test_a_case_that_draws_nothing_says_so(words):
    case = pr.case_from_arrays([np.negative(ORDINARY)], {"u": [[0, 1, 5]]}, (48, 32))
    assert "Nothing is drawn" in words("measure", case)


def test_a_page_gives_up_digits_and_then_pixels_to_keep_its_size(monkeypatch):
    shots = shots_of(pr.case_from_arrays([ORDINARY], {"u": [[0, 1, 5]]}, (320, 256)))
    found = []
    for room in 10**7, 200_000, 20_000:
        monkeypatch.setattr(views, "ROOM", room)
        found.append([(v["stills"][0]["numbers"][0]["digits"], v["size"][0]) for v in views.views(shots)])
    whole, (rounded,), (overview, part) = found
    assert whole == [(8, 320)] and 0 < rounded[0] < 8 and rounded[1] == 320
    assert overview[1] == 160 and part[1] < 320


def test_a_large_screen_has_an_overview_with_the_same_values(monkeypatch):
    (whole,) = shots_of(DECAL)
    monkeypatch.setattr(cases, "LARGEST", (100, 60))
    (part,) = shots_of(DECAL)
    assert part.window == (131, 54, 100, 60)
    for overview in part.overview, whole.cut_down((100, 60)).overview:
        np.testing.assert_array_equal(overview.drawn.values, whole.drawn.values[:, ::2, ::2])
        np.testing.assert_array_equal(overview.marks, whole.marks[::2, ::2])
        assert overview.pins == {0: (90, 42)} and overview.axes[0].values[90] == 180


def test_noise_that_collapses_is_pictured_beside_the_true_noise(tmp_path):
    noise = "fract(sin(dot(uv, vec2(12.9898, 78.233))) * 43758.5453)"
    (path := tmp_path / "hash.frag").write_text(
        f"{MEDIUMP} in vec2 uv; out vec4 color; void main() {{ color = vec4(vec3({noise}), 1); }}"
    )
    uv = {"uv": [[[0, 0], [2, 0], [0, 2]]]}
    (shot,) = shots_of(pr.case_from_arrays([FULL_SCREEN], uv, (32, 32), shader={"fragment": path}))
    v, u = (np.indices((32, 32)) + 0.5) / 32
    a, b, c = np.float32([12.9898, 78.233, 43758.5453]).tolist()
    true = np.sin(a * u + b * (1 - v)) * c % 1
    assert shot.true.values[0] == pytest.approx(true, abs=1e-6)
    assert (shot.drawn.values[0] == 0).mean() > 0.9


def test_the_first_finding_is_number_one_and_a_byte_order_mark_is_not_shown(words, tmp_path):
    body = "void main() { uv = p.xy * 1000.0; gl_Position = m * vec4(p, 1); }"
    (path := tmp_path / "v.vert").write_text(
        f"{MEDIUMP} in vec3 p; uniform mat4 m; out vec2 uv; {body}", "utf-8-sig"
    )
    text = words("measure", path)
    assert re.search(r" Cause .*?\. (\d) p\.x = ", text)[1] == "1" and "v.vert #version" in text
