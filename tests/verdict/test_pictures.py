"""The check of a finished picture, on pictures whose slides are known in closed form."""

import numpy as np
import pytest

from precision.verdict import Screen, assess_picture

Y, X = np.mgrid[:96, :128] + 0.5


def grey(values):
    return np.repeat(np.asarray(values, float)[..., None], 3, axis=2)


def judged(picture, dx, dy=0.0, asks_beside=True):
    """`picture(x, y)`, drawn in 8 bits and out of place by dx and dy."""

    def beside(dx, dy, wanted=None):
        return grey(picture(X + dx, Y + dy))

    drawn = np.rint(255 * beside(dx, dy)) / 255
    return assess_picture(Screen(drawn, beside(0, 0), beside=beside if asks_beside else None))


def disc(x, y):
    return np.hypot(x - 60.3, y - 47.1) < 40


def waves(x, y):
    return 0.5 + 0.5 * np.sin(x / 2 + y / 7)


def texels(x, y):
    return np.random.default_rng(0).random((64, 64))[
        (y * 0.3713).astype(int), (x * 0.3713 + y / 97).astype(int)
    ]


@pytest.mark.parametrize("picture", [disc, waves, texels])
@pytest.mark.parametrize("asks_beside", [True, False])
def test_a_picture_shows_once_it_slides(picture, asks_beside):
    assert judged(picture, 1 / 64, asks_beside=asks_beside).verdict == "clean"
    (symptom,) = judged(picture, 0.5, asks_beside=asks_beside).symptoms
    assert symptom.reason == "slide"
    assert float(symptom.text.split()[-2]) == pytest.approx(0.5, abs=0.2)


def test_a_line_of_flips_is_clean_and_an_area_of_them_shows():
    assert judged(lambda x, y: y < 40.5, 0, -1e-6).verdict == "clean"
    assert judged(lambda x, y: np.floor(x + 0.5) % 2, -1e-6).verdict == "shows"


@pytest.mark.parametrize(("steps", "shows"), [(1.9, []), (2.1, ["color"])])
def test_a_flat_colour_needs_only_two_steps(steps, shows):
    true = grey(0 * X + 0.5)
    assert assess_picture(Screen(true + np.array([0, steps / 255, 0]), true)).shows == shows


def test_a_nan_a_hole_and_a_formula_with_no_value_show_on_one_pixel():
    true, one, writer = grey(0 * X + 0.5), (X == 9.5) & (Y == 7.5), np.zeros(X.shape, int)
    screens = {
        "nonfinite": Screen(true, true, writer, names=["wall"], nan=one),
        "undefined": Screen(true, grey(np.where(one, np.nan, 0.5)), writer, names=["wall"]),
        "holes": Screen(true * ~one[..., None], true, writer - one, writer, ["wall"]),
    }
    for reason, screen in screens.items():
        (symptom,) = assess_picture(screen).symptoms
        assert (symptom.reason, symptom.draw, symptom.spot.x, symptom.spot.y) == (reason, "wall", 9, 7)


def test_an_unsettled_truth_is_a_doubt_only_if_it_could_show():
    true, unknown = grey(0 * X), grey(np.where(X < 9, np.nan, 0))
    assert assess_picture(Screen(true, unknown, unsettled=X < 9)).verdict == "unsettled"
    few = assess_picture(Screen(true, true, unsettled=(X < 1) & (Y < 1)))
    assert (few.verdict, [s.weight for s in few.symptoms]) == ("clean", ["note"])
