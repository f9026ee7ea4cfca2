"""A study with no page of its own gets figures that hide no swept column."""

from itertools import product
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from precision.report.figures.lines import lines
from precision.report.pages.default import _draw


def drawn(table):
    """The caption, the table and the options of the first figure."""
    page = Mock()
    _draw(page, "errors", table, list(table.select_dtypes("number")))
    _, (_, caption, table), options = page.method_calls[0]
    return caption, table, options


def sweep(**columns):
    table = pd.DataFrame(product(*columns.values()), columns=list(columns))
    return table.assign(error=table.select_dtypes("number").prod(axis=1))


def test_a_second_swept_number_has_lines_of_its_own():
    _, table, options = drawn(sweep(offset=[1, 2, 4], ratio=[1, 30_000]))
    heights = [list(line.get_ydata()) for line in lines(table, **options).axes[0].lines]
    assert [1, 2, 4] in heights and [30_000, 60_000, 120_000] in heights


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (sweep(b=[1, 2], a=[1, 2, 3], number=["float32", "e4m3"]), {"x": "a", "hue": "number", "col": "b"}),
        (sweep(a=[1, 2, 3], sample=range(9)).eval("twice = 2 * a"), {"x": "a", "hue": None}),
        (sweep(u=[0] * 50, kind="pq").assign(u=np.arange(100) / 7), {"x": "u", "hue": "kind"}),
        (sweep(name=list("abcdefghijklmno"), a=[1, 2]), {"x": "a", "hue": "name"}),
        (sweep(bits=[4, 8], x=[0, 1], y=[0, 1], status=["ok"]), {"col": "bits"}),
    ],
)
def test_each_swept_column_is_drawn_apart_and_no_other(table, expected):
    caption, _, options = drawn(table)
    assert {k: v for k, v in options.items() if k not in ("y", "log", "value")} == expected
    assert "pooled" not in caption


def test_many_values_are_joined_into_bands():
    _, table, options = drawn(sweep(a=range(1, 41), b=range(1, 31)))
    assert table.groupby(options["hue"]).error.max()[["b = 1 to 3", "b = 28 to 30"]].tolist() == [120, 1200]


def test_the_caption_names_what_is_left_pooled():
    caption, *_ = drawn(sweep(**dict.fromkeys("abcdef", (1, 2))))
    assert caption == "error against a. All values of f are pooled."
