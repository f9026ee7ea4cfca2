"""The page of `--html` in a real browser, on a phone and on a desktop."""

import base64
import io
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import precision as pr
from precision.cli import best_cure

EXAMPLES = Path(__file__).parents[2] / "examples"
LAMP, DECAL = EXAMPLES / "shaders/lamp.toml", EXAMPLES / "symptoms/decal_fights.toml"
FRAMES = Path(__file__).parents[2] / "examples/frames"
ORDINARY = [[-1, -1, 0, 1], [3, -3, 0, 3], [0, 7, 0, 7]]
NASTY = '</script><b lang=x>$&amp;"地'
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}, "color_scheme": "dark"}

pytestmark = pytest.mark.xdist_group("page")
on_both = pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def opened(browser, precision_command, tmp_path):
    """Run a command and open its page. It must fetch nothing, log no error, and not scroll sideways."""
    pages, complaints = [], []

    def open_page(*command, screen=DESKTOP, **context):
        path = tmp_path / "new" / "page.html"
        assert precision_command(*command, "--html", path)[::2] == (0, "")
        page = browser.new_page(**{"reduced_motion": "reduce", **screen, **context})
        pages.append(page)
        page.on("pageerror", complaints.append)
        page.on("console", complaints.append)
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))
        page.goto(path.as_uri())
        if context.get("java_script_enabled", True):
            page.wait_for_selector("figure[aria-busy=false]")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


def canvas(page):
    url = page.evaluate("document.querySelector('canvas').toDataURL()")
    return np.array(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"), int)


def readout(page):
    cells = page.locator("#readout > div").all_inner_texts()
    return dict(zip(cells[::2], cells[1::2], strict=True))


def hot_dots(image):
    """How many are a strong red, orange, yellow or magenta."""
    hue, saturation, value = np.array(Image.fromarray(np.uint8(image)).convert("HSV")).T / 255
    return (((hue < 0.17) | (hue > 0.8)) & (saturation > 0.75) & (value > 0.75)).sum()


def written_case(tmp_path, attributes, size=(96, 64)):
    pr.write_case(pr.case_from_arrays([ORDINARY], attributes, size), path := tmp_path / "a&amp;.toml")
    return path


def test_the_first_screen_has_the_verdict_the_picture_the_cause_and_the_cure(opened, monkeypatch):
    monkeypatch.setattr(best_cure, "LEAST_SECONDS", 300)
    page = opened("measure", DECAL, screen=PHONE)
    assert "depth lets the wrong surface win on 1,371 pixels" in page.inner_text("h1")
    assert page.inner_text("#cause").lower() == pr.summary(DECAL).symptoms[0].cause.text + "."
    assert page.inner_text("#cure strong").startswith("Reverse depth")
    for size in PHONE["viewport"], DESKTOP["viewport"]:
        page.set_viewport_size(size)
        for box in (page.locator(part).bounding_box() for part in ("h1", "canvas", "#cause", "#cure strong")):
            assert box["y"] + box["height"] <= size["height"] and box["x"] + box["width"] <= size["width"]
    assert page.locator("table:visible").count() == 0


def test_the_light_stops_dead_and_the_source_says_where(opened):
    page = opened("measure", LAMP)
    picture = canvas(page)[..., 0]
    drawn, true = picture[[len(picture) // 4, -2]][:, np.array([200, 280]) * picture.shape[1] // 400]
    distance = np.hypot([200.5, 280.5], np.hypot(12, 30))
    assert true == pytest.approx((1 - distance / 300) * distance / 75 * 255, abs=3)
    assert drawn.tolist() == [pytest.approx(true[0], abs=2), 0]
    assert "length(v_to_lamp)" in page.inner_text(".listing .cause code")
    assert "o_falloff = fade * d" in page.inner_text(".listing .effect code")
    assert page.inner_text("#cure code").startswith("precision advise")


@on_both
def test_both_values_are_under_the_pointer_or_the_finger(opened, tmp_path, screen):
    case = written_case(tmp_path, {"u": [[500000, 500001, 500000]]})
    page, table = opened("measure", case, screen=screen), pr.measure(case).set_index(["x", "y"])
    box = page.locator("canvas").bounding_box()
    point = page.touchscreen.tap if screen is PHONE else page.mouse.move
    point(box["x"] + box["width"] * 60.5 / 96, box["y"] + box["height"] * 40.5 / 64)
    seen, row = readout(page), table.loc[60, 40]
    assert seen["pixel"] == f"60,40: off by {row.error:.3g}"
    assert (seen["drawn"], seen["true"]) == (f"{row.value:.8g}", f"{row.truth:.8g}")


def test_the_keyboard_goes_to_a_symptom_and_on_from_there(opened):
    page = opened("measure", DECAL)
    whole = canvas(page)
    page.press("[data-story]", "Enter")
    seen = readout(page)
    assert [seen["pixel"], seen["drawn"][:4], seen["true"][:6]] == ["181,84", "wall", "poster"]
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Shift+ArrowDown")
    assert readout(page)["pixel"].startswith("182,94")
    assert len(np.unique(canvas(page)[0], axis=0)) < 12 and (canvas(page) != whole).mean() > 0.5
    page.keyboard.press("0")
    page.press("#handle", "Home")
    true = canvas(page)
    page.press("#handle", "End")
    poster = true[len(true) * 100 // 180, true.shape[1] * 145 // 320]
    assert abs(poster - true[len(true) // 2, true.shape[1] * 105 // 320]).max() > 100  # beside the wall
    assert (canvas(page) == poster).all(axis=2).sum() < (true == poster).all(axis=2).sum() / 3


def test_two_fingers_zoom(opened):
    page = opened("measure", DECAL, screen=PHONE)
    box, touches = page.locator("canvas").bounding_box(), page.context.new_cdp_session(page)
    for kind, apart in ("touchStart", 10), ("touchMove", 30), ("touchMove", 60):
        fingers = [{"x": 100 + side * apart, "y": box["y"] + 60} for side in (-1, 1)]
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait_for_selector("canvas.zoomed")
    assert page.evaluate("visualViewport.scale") == 1


def test_a_clean_page_is_short_and_has_no_hot_colours(opened):
    page = opened("measure", EXAMPLES / "triangle.toml", "--viewport", "320x180", screen=PHONE)
    page.click("[data-mode=error]")
    whole = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    assert page.inner_text("h1").startswith("Clean") and whole.height <= 1600
    assert hot_dots(canvas(page)) == 0 and len(np.unique(canvas(page))) > 3
    assert not page.is_visible("#hot")
    faulty = opened("measure", DECAL, screen=PHONE)
    faulty.click("[data-mode=error]")
    assert hot_dots(canvas(faulty)) > 1000


@pytest.mark.parametrize("motion", ["reduce", "no-preference"])
def test_nothing_moves_by_itself_under_reduced_motion(opened, motion):
    page = opened("worst", DECAL, "--trials", 1, "--frames", 3, reduced_motion=motion)
    assert page.inner_text("#play") == ("Play" if motion == "reduce" else "Pause")
    page.click("[data-view='1']")
    page.wait_for_selector("#film", state="hidden")
    page.click("[data-mode=blink]")
    if motion == "reduce":
        page.wait_for_timeout(900)
        assert page.inner_text("#before") == "As drawn"
        page.click("[data-mode=blink]")
    page.wait_for_selector("#before:text-is('As it should be')")


@on_both
def test_users_text_stays_text(opened, tmp_path, screen):
    source = (LAMP.parent / "lamp.frag").read_text("utf-8") + f"// {NASTY} {'x' * 300}\n"
    (tmp_path / "lamp.frag").write_text(source, "utf-8")
    page = opened("measure", tmp_path / "lamp.frag", "--input", "v_to_lamp=0:400,0:100,30", screen=screen)
    assert NASTY in page.inner_text(".listing") and page.locator("b").count() == 0
    assert re.fullmatch(r"v_to_lamp.x = [\d.]+, v_to_lamp.y = [\d.]+", readout(page)["at"])
    assert readout(page)["drawn"] == "NaN"
    page = opened("measure", written_case(tmp_path, {NASTY: [[500000, 500001, 500000]]}), screen=screen)
    assert page.title().endswith("a&amp;.toml") and page.locator("b").count() == 0
    assert NASTY in page.inner_text("h1") and NASTY in page.inner_text("figcaption")


def test_a_shader_that_was_not_run_is_not_called_clean(opened):
    page = opened("gpu", LAMP, "--driver", "swiftshader")
    assert page.inner_text("h1").startswith("The shader lamp.frag was not run.")
    assert page.inner_text("#cure code").startswith("precision measure")
    assert page.locator("body.clean").count() == 0


@on_both
def test_a_frame_lists_its_passes_and_marks_the_one_to_blame(opened, screen):
    page = opened("measure", FRAMES / "packed_depth.toml", screen=screen)
    passes = page.locator("#draws details > summary").all_inner_texts()
    assert [("the cause" in text, text.split()[5]) for text in passes] == [
        (True, "packed"),
        (False, "screen"),
    ]
    spot = pr.summary(FRAMES / "packed_depth.toml").symptoms[0].spot
    drawn, true = (float(readout(page)[side].split()[-1]) for side in ("drawn", "true"))
    assert readout(page)["pixel"].startswith(f"{spot.x},{spot.y}:")
    assert abs(drawn - true) == pytest.approx(255 * spot.worst, abs=0.1)


def test_with_no_script_there_is_still_a_picture(opened):
    page = opened("measure", LAMP, java_script_enabled=False)
    assert page.locator("img").bounding_box()["width"] == 480
    assert page.is_visible("#cause") and not page.is_visible("#tools")
