"""What holds for every study, and the code that they share."""

import math
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stored import DATA, stored

import precision as pr
from precision.report import Page
from precision.report.figures import style
from precision.report.pages import gallery
from precision.studies import far_depth, footprint, guard_band, stepping
from precision.study.pictures import check_at, checks
from precision.study.script import built_in, find
from precision.study.sweeps import bisect
from precision.study.tallies import growth, worst_findings

# Worked out from closed forms and plain geometry, each with its relative tolerance.
REFERENCE = pd.read_csv(Path(__file__).with_name("reference_values.csv"))


@pytest.mark.parametrize("row", list(REFERENCE.itertuples()), ids=lambda row: f"{row.study}.{row.id}")
def test_reference_value(row):
    _, found = stored(row.study)
    assert found[row.id] == pytest.approx(row.value, rel=row.rtol, abs=0)


@pytest.mark.parametrize("name", built_in())
def test_every_parameter_is_explained(name):
    assert find(name).meanings.keys() == find(name).parameters.keys()


def test_a_type_that_failed_everywhere_keeps_its_place():
    table = pd.DataFrame({"number": list("aabb"), "way": "x", "error": [1, np.nan, np.nan, np.nan]})
    assert all(math.isnan(finding.value) for finding in worst_findings(table, "error", "worst", "", ""))


def test_growth_is_the_exponent_or_nan():
    assert growth([1, 4, 9], [-3, -24, -81]) == pytest.approx(1.5, rel=1e-15)
    for xs, ys in ([1, 2], [0, 1]), ([2, 2], [1, 3]), ([1, 2], [1, np.inf]), ([], []):
        assert math.isnan(growth(xs, ys))


def test_bisection_runs_many_searches_at_once():
    assert bisect(lambda x: x * x > [2, 9], np.zeros(2), np.full(2, 4), 40) == pytest.approx([2**0.5, 3])


def test_a_value_that_is_not_finite_never_passes_for_a_check():
    assert list(check_at([-0.5, 0.5, 1e300, np.nan, np.inf], [0, 0, 1, 0, 0])) == [1, 0, 1, 0, 0]
    with pytest.raises(pr.InputError, match="overflows"):
        checks([0], [0], np.array([np.nan]), np.array([0.0]))


@pytest.mark.parametrize(
    ("script", "name", "value"),
    [(far_depth, "triangles", 0), (far_depth, "near", Fraction(-1)), (guard_band, "texture_size", 0),
     (stepping, "spans", [0]), (footprint, "check_sizes_m", [-1])],
)  # fmt: skip
def test_a_senseless_parameter_is_named(script, name, value):
    with pytest.raises(pr.InputError, match=name):
        script.study(**{name: value})


def test_findings_come_from_the_most_precise_type_in_any_order():
    tables, found = stored("footprint")
    rates, bands, limits = (tables[name] for name in ("rates", "bands", "limits"))
    backwards = footprint.findings(["mp256", "float64", "float32"], rates, bands, limits)
    assert {finding.id: finding.value for finding in backwards} == found.to_dict()


def test_the_gallery_runs_by_section_and_place_and_lists_the_chosen_rules(tmp_path):
    for name, section in {
        "a": None,
        "b": ("Open questions",),
        "c": ("Start here", 2),
        "d": ("Start here", 1),
    }.items():
        page = Page(pd.DataFrame({"id": ["x"], "value": [-1.0]}), {"numbers": ["e5m2"]}, {})
        page.rule("{x:.1f} in {numbers[0]}", gallery=name != "b")
        if section:
            page.section(*section)
        card = gallery.Card(question=name, answer="", figures=[], **page.listing)
        (tmp_path / name).mkdir()
        gallery.write_page(tmp_path / name / "README.md", [], card)
    text = gallery.write_gallery(tmp_path).read_text(encoding="utf-8")
    assert re.findall(r"^##+ \[?([\w ]+)", text, re.M) == [
        "Start here", "d", "c", "Open questions", "b", "More studies", "a", "Practical rules",
    ]  # fmt: skip
    assert re.findall(r"^- −1.0 in e5m2 \(\[(\w)", text, re.M) == ["d", "c", "a"]


def test_the_committed_gallery_is_that_of_the_committed_pages(tmp_path):
    reports = DATA.with_name("reports")
    for page in reports.glob("*/README.md"):
        (tmp_path / page.parent.name).mkdir()
        (tmp_path / page.parent.name / page.name).write_bytes(page.read_bytes())
    assert gallery.write_gallery(tmp_path).read_text("utf-8") == (reports / "README.md").read_text("utf-8")


def test_a_line_named_for_a_number_type_has_its_look():
    device, model = style.hue_styles(["llvmpipe", "float32 model"])
    assert model == style.number_style("float32") != device
