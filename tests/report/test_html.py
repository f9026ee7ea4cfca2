"""The page: what its pictures hold, and what a browser makes of it."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pytest

import precision as pr
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement
from precision.report.pages.html import write_html
from precision.report.pages.html_pictures import GRAVITY, MOST_CELLS, Pictures, Window

ORDINARY = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
NAME = '<b id=x>$\\frac{&amp;$ [red]"地'
PROBE = """<script>onload = () => { document.body.textContent = JSON.stringify({
  title: document.title, text: document.body.innerText, bold: document.querySelectorAll("b").length,
  headings: [...document.querySelectorAll("h2")].map(h => h.textContent),
  images: [...document.images].map(image => image.naturalWidth),
  fetched: performance.getEntriesByType("resource").length,
  overflows: document.documentElement.scrollWidth > innerWidth }) }</script>"""


def measurement(positions, attributes, size=(48, 32), **options):
    return Measurement(pr.case_from_arrays(positions, attributes, size), Config.of(**options))


def page(folder, *arguments, **options):
    write_html(folder / "page.html", *arguments, **options)
    return (folder / "page.html").read_text(encoding="utf-8")


@pytest.fixture
def chromium():
    if path := shutil.which("chromium") or shutil.which("chromium-browser"):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail("CI must have Chromium")
    pytest.skip("Chromium is not installed")


def test_a_browser_shows_everything_and_names_stay_text(chromium, tmp_path):
    drawn = measurement([ORDINARY], {NAME: [[[500000, 0], [500001, 0], [500000, 1]]]})
    probed = tmp_path / "probed.html"
    probed.write_text(page(tmp_path, drawn, name=NAME) + PROBE, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update dump-dom window-size=1000,800"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [chromium, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, probed.as_uri()], capture_output=True, check=True, timeout=120).stdout
    seen = json.loads(unescape(re.search("<body>(.*)</body>", dom.decode(), re.DOTALL)[1]))

    assert (seen["title"], seen["headings"], seen["bold"]) == (f"precision: {NAME}", [f"{NAME}.x"], 0)
    assert len(seen["images"]) == 4
    assert min(seen["images"]) > 400
    assert (seen["fetched"], seen["overflows"]) == (0, False)
    table = pr.measure(drawn.case)
    worst = table.loc[table.slide_px.idxmax()]
    assert f"The worst pixel: {worst.x},{worst.y}" in seen["text"]
    for words in ("yes: the picture slides", f"{worst.slide_px:.3g} px", "The budget at", "weighted_sum"):
        assert words in seen["text"]


def test_a_large_frame_keeps_the_worst_of_each_cell():
    drawn = measurement([ORDINARY], {"u": [[0, 1, 5]]}, (2000, 12), subpixel_bits=0)
    window = Window.whole(drawn.case.viewport)
    pictures, table = Pictures(drawn, window, drawn.tiles()), drawn.table(drawn.tiles())
    assert window.columns <= MOST_CELLS
    worst = table.groupby(table.y // window.step * window.columns + table.x // window.step).slide_px.max()
    np.testing.assert_array_equal(pictures.worst["slide_px"][worst.index], worst)
    np.testing.assert_array_equal(np.flatnonzero(pictures.gravity >= 0), worst.index)


def test_a_cell_shows_its_one_missed_pixel():
    sliver = [[-1, -1, 0, 1], ["-0.9994", -1, 0, 1], ["-0.9994", 99, 0, 1]]
    drawn = measurement([ORDINARY, sliver], {"u": [[0, 1, 5]] * 2}, (2000, 4), subpixel_bits=1)
    statuses = drawn.table(drawn.tiles([(0, 3)])).status
    assert (
        GRAVITY[Pictures(drawn, Window.whole((2000, 4)), drawn.tiles()).gravity[0]]
        == statuses.cat.codes.max()
    )
    assert "missed" in list(statuses)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearest_triangle_shows(order):
    near, far = ([[-1, -1, z, 1], [3, -1, z, 1], [-1, 3, z, 1]] for z in (-0.5, 0.5))
    drawn = measurement([near, far][::order], {"u": [[1] * 3, [2] * 3][::order]}, (8, 8))
    assert (Pictures(drawn, Window.whole((8, 8)), drawn.tiles()).values == 1).all()


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearest_triangle_shows_under_reversed_depth(order):
    near, far = ([[-w, -w, "0.1", w], [6 * w, -2 * w, "0.1", 2 * w], [-w, 3 * w, "0.1", w]] for w in (1, 5))
    case = pr.case_from_arrays([near, far][::order], {"u": [[0] * 3, [2] * 3][::order]}, (8, 8), api="d3d")
    drawn = Measurement(case, Config.of())
    pictures = Pictures(drawn, Window.whole((8, 8)), drawn.tiles())
    assert not pictures.empty
    assert (pictures.values == 0).all()


def test_a_lost_triangle_is_explained(tmp_path):
    text = page(tmp_path, measurement([np.multiply(ORDINARY, 10000)], {"u": [[0, 1, 5]]}, number="float16"))
    assert "NaN or infinite values" in text
    assert "An overflow comes first" in text


def test_chosen_pixels_are_pictured_only_from_near(tmp_path):
    text = page(tmp_path, measurement([ORDINARY], {"id": [[18] * 3]}, (4000, 4000)), [(2000, 2000)])
    assert text.count("<img") == 1
    assert "The worst pixel: 2000,2000" in text


def test_a_case_that_draws_nothing_says_so(tmp_path):
    assert "Nothing is drawn" in page(
        tmp_path / "new", measurement([np.negative(ORDINARY)], {"u": [[0, 1, 5]]})
    )


def test_another_kind_of_file_is_not_overwritten(tmp_path):
    with pytest.raises(pr.InputError, match=r"must end in \.html"):
        write_html(tmp_path / "case.toml", measurement([ORDINARY], {"u": [[0, 1, 5]]}))
