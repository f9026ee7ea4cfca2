import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.colors import to_rgb
from PIL import Image

from precision import InputError
from precision.report.figures import style
from precision.report.figures.lines import lines
from precision.report.figures.maps import CHECKS, STATES, heat_map, scene
from precision.report.figures.plots import plot
from precision.report.pages.markdown import escape, fill
from precision.report.wording import readable

SAMPLES = pd.DataFrame(
    {
        "number": "float32",
        "w": [1, 1, 1, 10, 100, 100],
        "error_px": [1.0, 2.0, -9.0, 0.0, np.nan, np.inf],
    }
)


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_a_line_plot_shows_worst_median_zero_and_nan():
    figure = lines(SAMPLES, x="w", y="error_px", units={"error_px": "px"}, thresholds={"half a pixel": 0.5})
    (axes,) = figure.axes
    ticks = {
        label.get_text(): at for label, at in zip(axes.get_yticklabels(), axes.get_yticks(), strict=True)
    }
    worst, median, _, lost, threshold = axes.lines
    np.testing.assert_array_equal(worst.get_ydata(), [9, ticks["exactly 0"], np.nan])
    assert (median.get_ydata()[0], threshold.get_ydata()[0]) == (2, 0.5)
    assert lost.get_xydata().tolist() == [[100, ticks["NaN, ∞"]]]
    assert legend(figure) == ["float32\n× 2 NaN or ∞", "worst", "median", "half a pixel"]
    assert axes.get_ylabel() == "error (px)"


def test_a_summary_brings_its_own_count_of_nan():
    table = pd.DataFrame({"method": ["a", "b"], "worst": [1.0, 2.0], "median": 0.5, "nans": [0, 7]})
    assert legend(lines(table, x="method", y="worst", median="median", nonfinite="nans"))[0] == "× 7 NaN or ∞"


def test_a_number_type_looks_the_same_in_any_company():
    def look(numbers):
        table = pd.DataFrame({"number": numbers, "x": 1, "y": 1})
        figure = lines(table, x="x", y="y")
        key = figure.legends[0].get_lines()[legend(figure).index("e5m7")]
        return key.get_color(), key.get_marker()

    assert look(["e5m7"]) == look(["float32", "float64", "e5m7"])


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-1e250, 1e250) | st.sampled_from([np.nan, np.inf, 0.0]), min_size=1, max_size=4),
    st.booleans(),
)
def test_every_point_is_inside_the_axes(values, log):
    figure = lines(pd.DataFrame({"x": range(len(values)), "y": values}), x="x", y="y", log="xy" * log)
    (axes,) = figure.axes
    points = np.vstack([line.get_xydata() for line in axes.lines])
    points = points[np.isfinite(points).all(axis=1)]
    assert len(points) == len(values)
    for column, (low, high) in zip(points.T, (axes.get_xlim(), axes.get_ylim()), strict=True):
        assert ((low <= column) & (column <= high)).all()


def test_every_state_of_a_pixel_has_its_own_colour_in_the_saved_picture():
    table = pd.DataFrame(
        {
            "x": [0, 4, 8, 12, 16, 20, 28, 28],
            "y": 0,
            "error": [0, np.nan, np.nan, 1e-3, 1e-3, 1e-6, 1.0, 1e-6],
            "status": ["ok", "nonfinite", "missed", "extra", "double", "ok", "ok", "ok"],
        }
    )
    with style.theme():
        figure = heat_map(table)
        picture = style.png(figure)
        assert picture == style.png(heat_map(table))
    cells = [tuple(colour) for colour in figure.axes[0].images[0].get_array()[0]]
    assert len(set(cells)) == len(cells) == 8  # the pixel with two rows shows its worse one
    assert (cells[0], cells[6]) == (to_rgb(STATES["exact"][1]), (1, 1, 1))
    assert "NaN or ∞ (1)" in legend(figure)
    saved = np.unique(np.asarray(Image.open(io.BytesIO(picture)).convert("RGB")).reshape(-1, 3), axis=0)
    assert all(np.abs(saved - 255 * np.array(cell)).max(axis=1).min() < 12 for cell in cells)


def test_panels_share_one_colour_scale():
    table = pd.DataFrame({"number": list("aabb"), "x": [0, 1, 0, 1], "y": 0, "error": [1, 10, 10, 100]})
    first, second = (axes.images[0].get_array()[0] for axes in heat_map(table, col="number").axes[:2])
    assert tuple(first[1]) == tuple(second[0]) != tuple(second[1])


def test_a_scene_is_checkered_with_row_0_on_top():
    table = pd.DataFrame(
        {"x": [0, 1, 0, 1], "y": [0, 0, 1, 1], "u": [0.5, -0.5, 0.5, np.nan], "v": [0, 0, 1, 1]}
    )
    (axes,) = scene(table, frame=(4, 4)).axes
    expected = [[CHECKS[0], CHECKS[1]], [CHECKS[1], to_rgb(STATES["nonfinite"][1])]]
    np.testing.assert_allclose(axes.images[0].get_array(), expected)
    assert axes.get_ylim() == (4, 0)


def test_a_log_axis_of_ones_own_has_plain_ticks():
    with style.theme():
        axes = style.blank(1, 1).subplots()
        axes.loglog([2, 8], [1e-9, 1e-5])
        style.png(axes.figure)
    assert "10⁻⁷" in [tick.get_text() for tick in axes.get_yticklabels()]
    assert "4" in [tick.get_text() for tick in axes.get_xticklabels(minor=True)]


def test_a_wrong_column_is_named():
    with pytest.raises(InputError, match="did you mean 'error_px'"):
        lines(SAMPLES, x="w", y="error")


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.51949, "0.519"), (-13.26, "−13.3"), (4096.0, "4,096"), (1e-38, "10⁻³⁸"), (-6.04e9, "−6.04 × 10⁹"),
     (-0.0, "0"), (np.nan, "NaN"), (2**60 + 1, "1,152,921,504,606,846,977")],
)  # fmt: skip
def test_numbers_read_well(value, text):
    assert readable(value) == text


def test_templates_and_users_text():
    assert fill("{a} or {a:.0%}, {{a}}, {q16.16}", {"a": 0.25, "q16.16": 2}) == "0.25 or 25%, {a}, 2"
    assert escape("a_b | <i> $x$ *_y_*") == r"a_b \| \<i\> \$x\$ \*\_y\_\*"
    with pytest.raises(InputError, match="unknown finding 'b'"):
        fill("{b}", {"a": 1})


def test_faults_go_by_their_own_names():
    table = pd.DataFrame({"number": "float16", "x": [1, 2, 3], "y": [1, np.nan, np.inf]})
    table["status"] = ["double", "missed", "nonfinite"]
    for figure in lines(table, x="x", y="y"), plot(table, "scatterplot", value="y", x="x", hue="number"):
        assert legend(figure) == ["float16\n× 1 NaN or ∞\n× 1 missed\n× 1 drawn twice"]


def test_a_seaborn_plot_loses_no_point():
    (axes,) = plot(SAMPLES, "scatterplot", value="error_px", x="w", hue="number").axes
    heights, (low, high) = axes.collections[0].get_offsets()[:, 1], axes.get_ylim()
    assert len(heights) == len(SAMPLES) and ((low < heights) & (heights < high)).all()


def test_a_column_that_only_has_a_faults_name_is_no_fault():
    table = pd.DataFrame({"number": "float32", "x": [1, 2], "y": 1.0, "double": 1e-16, "extra": "a note"})
    assert legend(lines(table, x="x", y="y")) == ["float32"]
