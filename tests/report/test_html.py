"""The page: what its pictures hold, and what a browser makes of it."""

import io
import json
import os
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pytest
from PIL import Image

import precision as pr
from precision.analysis.picturing.cells import MOST_CELLS, STATES, CellGrid, Cells
from precision.analysis.picturing.close_up import cells_of, film
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement
from precision.pipeline.methods import barycentric
from precision.report.pages import html_pictures
from precision.verdict.judge import assess

ORDINARY = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
NAME = '<b lang=x>$\\frac{&amp;$ [red]"地'
PROBE = """<script>onload = () => { document.body.textContent = JSON.stringify({
  title: document.title, text: document.body.innerText, bold: document.querySelectorAll("b").length,
  headings: [...document.querySelectorAll("h2")].map(h => h.textContent),
  images: [...document.images].map(image => image.naturalWidth),
  films: document.getAnimations().map(film => film.effect.target.children.length),
  fetched: performance.getEntriesByType("resource").length,
  overflows: document.documentElement.scrollWidth > innerWidth }) }</script>"""


def measurement(positions, attributes, size=(48, 32), **options):
    return Measurement(pr.case_from_arrays(positions, attributes, size), Config.of(**options))


def watched(drawn):
    cells = Cells(drawn.truth, CellGrid.whole(drawn.case.viewport))
    return cells, assess(drawn, watch=cells.watch)


@pytest.fixture
def page(precision_command, tmp_path):
    def written(case, *options, command="measure"):
        pr.write_case(case, path := tmp_path / "a&amp;.toml")
        code, _, error = precision_command(command, path, *options, "--html", tmp_path / "new" / "page.html")
        assert (code, error) == (0, "")
        return (tmp_path / "new" / "page.html").read_text(encoding="utf-8")

    return written


@pytest.fixture
def chromium():
    if path := shutil.which("chromium") or shutil.which("chromium-browser"):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail("CI must have Chromium")
    pytest.skip("Chromium is not installed")


def in_browser(chromium, text, tmp_path):
    assert "<script" not in text
    probed = tmp_path / "probed.html"
    probed.write_text(text + PROBE, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update dump-dom window-size=1000,800"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [chromium, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, probed.as_uri()], capture_output=True, check=True, timeout=120).stdout
    return json.loads(unescape(re.search("<body>(.*)</body>", dom.decode(), re.DOTALL)[1]))


def test_a_browser_shows_everything_and_names_stay_text(chromium, page, tmp_path):
    case = measurement([ORDINARY], {NAME: [[[500000, 0], [500001, 0], [500000, 1]]]}).case
    seen = in_browser(chromium, page(case), tmp_path)
    assert seen["title"].endswith("a&amp;.toml")
    assert (seen["headings"], seen["bold"], seen["films"]) == ([f"{NAME}.x"], 0, [2])
    assert len(seen["images"]) == 5
    assert min(seen["images"]) > 400
    assert (seen["fetched"], seen["overflows"]) == (0, False)
    table = pr.measure(case)
    worst = table.loc[table.slide_px.idxmax()]
    assert f"The worst pixel: {worst.x},{worst.y}" in seen["text"]
    assert f"The error SHOWS: {NAME}.x slides {worst.slide_px:.3g} px" in seen["text"]


def test_a_browser_plays_the_swim(chromium, page, tmp_path):
    case = measurement([np.divide(ORDINARY, [2, 2, 1, 1])], {NAME: [[500000, 500001, 500000]]}).case
    seen = in_browser(chromium, page(case, "--trials", 1, "--frames", 4, command="worst"), tmp_path)
    assert (seen["films"], seen["bold"], seen["fetched"], seen["overflows"]) == ([8], 0, 0, False)
    assert f"{NAME}: the swim SHOWS" in seen["text"]


def test_the_blink_moves_the_checks_by_the_slide():
    full_screen = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]
    drawn = measurement([full_screen], {"u": [[0, 96, 0]]}, method=lambda *at: barycentric(*at) + 0.375)
    view = cells_of(drawn, CellGrid(8, 8, 16, 10)).view([0])
    checks = html_pictures.Checks.fitting(view, drawn.case.components)
    computed, true = (
        np.array(Image.open(io.BytesIO(png)).convert("L"))
        for _, png in html_pictures.blink(view, checks, (8, 8))
    )
    assert (computed[-1] != true[-1]).any()
    assert (computed[-1, :-12] == true[-1, 12:]).all()  # ⅜ of a pixel that is 32 wide


def test_the_film_follows_one_point_of_the_surface():
    case = measurement([np.divide(ORDINARY, [2, 2, 1, 1])], {"u": [[5000, 5001, 5000]]}).case
    frames = film(pr.worst(case, shift=3, trials=1, frames=4)).frames
    assert len({frame.point for frame in frames}) == 5
    assert [frame.value[0] for frame in frames] == pytest.approx([frames[0].value[0]] * 5, abs=1e-9)


def test_a_large_frame_keeps_the_worst_of_each_cell():
    drawn = measurement([ORDINARY], {"u": [[0, 1, 5]]}, (2000, 12))
    (cells, summary), table = watched(drawn), drawn.table(drawn.tiles()).query("status == 'ok'")
    errors, step = cells.error_map(0, summary), cells.window.step
    assert cells.window.columns <= MOST_CELLS
    worst = table.groupby([table.y // step * step, table.x // step * step]).slide_px.max()
    np.testing.assert_array_equal(errors.worst["slide_px"], worst)
    np.testing.assert_array_equal(errors.pixels[:, ::-1], worst.index.tolist())


def test_the_map_marks_holes_and_not_pixels_that_passed_to_a_neighbour():
    # A T-junction: snapping opens it, and moves the edge that the two small triangles share.
    corners = np.array([[-1, -1], [1, -1], [1, 0.93], [-1, 1], [0.13, 0.09045]])
    positions = np.c_[corners, np.zeros(5), np.ones(5)][[[0, 1, 2], [0, 4, 3], [4, 2, 3]]]
    drawn = measurement(positions, {"u": positions[..., 0]}, (64, 64), subpixel_bits=0)
    (cells, summary), table = watched(drawn), drawn.table(drawn.tiles())
    errors = cells.error_map(0, summary)
    holes = errors.pixels[errors.state == STATES.index("hole")]
    assert 0 < len(holes) == summary.picture.holes < (table.status == "missed").sum()
    assert not set(map(tuple, holes)) & set(map(tuple, table[table.status != "missed"][["x", "y"]].values))
    assert not np.isnan(errors.worst["error"][errors.state == 0]).any()


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearest_triangle_shows(order):
    near, far = ([[-1, -1, z, 1], [3, -1, z, 1], [-1, 3, z, 1]] for z in (-0.5, 0.5))
    cells, _ = watched(measurement([near, far][::order], {"u": [[1] * 3, [2] * 3][::order]}, (8, 8)))
    assert (cells.view([0]).truth == 1).all()


def test_the_frame_is_judged_once(page, monkeypatch):
    calls, tiles = [], Measurement.map_tiles
    monkeypatch.setattr(
        Measurement,
        "map_tiles",
        lambda self, function, pixels=None, *more: (
            calls.append(pixels) or tiles(self, function, pixels, *more)
        ),
    )
    page(measurement([ORDINARY], {"u": [[0, 1, 5]]}).case)
    assert sum(pixels is None for pixels in calls) == 1


def test_a_lost_triangle_is_explained(page):
    text = page(measurement([np.multiply(ORDINARY, 10000)], {"u": [[0, 1, 5]]}).case, "--number", "float16")
    assert "is lost, because" in text
    assert "An overflow comes first" in text


def test_chosen_pixels_are_pictured_only_from_near(page):
    text = page(measurement([ORDINARY], {"id": [[18] * 3]}, (4000, 4000)).case, "--pixel", "2000,2000")
    assert text.count("<img") == 2
    assert "The worst pixel: 2000,2000" in text


def test_the_budget_is_that_of_the_worst_slide(page):
    case = measurement([ORDINARY], {"u": [[0, 1, 5]]}).case
    table = pr.measure(case, budget=True, varying="float16")
    worst = table.loc[table.slide_px.idxmax()]
    budget = page(case, "--varying", "float16").split("The budget at the worst slide")[1].split("</table>")[0]
    errors = [float(text) for text in re.findall(r'<td class="number">(.*?)<', budget)]
    assert errors == pytest.approx(worst.filter(like="error_").tolist(), rel=0.01)
    assert budget.count("width: 14.00em") == 1


def test_a_case_that_draws_nothing_says_so(page):
    assert "Nothing is drawn" in page(measurement([np.negative(ORDINARY)], {"u": [[0, 1, 5]]}).case)
