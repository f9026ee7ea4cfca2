"""Changing the number type is the main use of a study: each page must follow its data, or give way."""

import re

import pandas as pd
import pytest

import precision as pr
from precision.report import Page
from precision.report.figures import style
from precision.report.pages.build import build
from precision.report.pages.gallery import read_card
from precision.study.run import run
from precision.study.script import built_in, find

NARROW = "float16,bfloat16"
STUDIES = [name for name in built_in() if "numbers" in find(name).parameters and not find(name).machine_key]
# Less than QUICK. These make the costly parts small, and most of those do not depend on the number type.
SMALL = {
    "affine_error": ["ratios=10"],
    "camera_roll": ["rolls=0.01,1"],
    "footprint": ["check_sizes_m=1"],
    "formats": ["triangles=1", "texture_sizes=4096", "depth_ratios=16", "most_fraction_bits=4"],
    "near_w0": ["triangles=1", "samples=2", "decades=16", "epsilon_decades=5"],
    "random_triangles": ["triangles=20", "control_triangles=1", "top=1"],
    "sky_triangle": ["width=32", "sizes=1,64", "texture_width=64", "texture_widths=64"],
    "split_choices": ["triangles=1", "pairs=1"],
    "subdivision": ["counts=1,4", "intervals=16", "target=0.2"],
    "tilted_spans": ["width=138", "height=80", "span_length=24", "banks=0,1,45"],
}
# What a narrow type, or one with no rounding at all, does not bear out.
REFUTED = {
    ("near_w0", NARROW): "Little, unless",
    ("near_w0", "exact"): "Little, unless",
    ("horizon_rows", NARROW): "draws the ground up to the horizon",
    ("split_choices", NARROW): "Hardly",
    ("guard_band", "exact"): "yes",
    ("camera_tilt", NARROW): "Yes",
    ("far_depth", "exact"): "reverse-Z helps",
    ("subpixel", NARROW): "remove that",
    ("random_triangles", "exact"): "but 0%",
    ("affine_error", NARROW): "Only the ratio",
    ("constant_depth", NARROW): "Parallel",
    ("footprint", NARROW): "Far more",
    ("pitfalls", NARROW): "dwarfs",
    ("sky_triangle", NARROW): "Yes",
    ("stepping", NARROW): "drifts",
    ("stepping", "exact"): "drifts",
}


@pytest.mark.parametrize("numbers", [NARROW, "exact"])
@pytest.mark.parametrize("name", STUDIES)
def test_a_page_follows_its_data(name, numbers, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(style, "png", lambda figure: b"")  # the figures are built; painting them is slow
    run([name], quick=True, settings=[f"numbers={numbers}", *SMALL.get(name, [])], out=tmp_path / "data")
    page = build([name], tmp_path / "data", tmp_path / "reports")[name]
    assert not re.search("findings could be computed|default page", said := capsys.readouterr().err), said

    card = read_card(page)
    assert card.answer and card.answer in (tmp_path / "reports/README.md").read_text(encoding="utf-8")
    for verdict in (card.answer.partition("**Faulty samples**")[0], *card.rules):
        assert not re.search(r"(NaN|∞) ?(ulps|px|%|texels|checks|times)|under NaN|not measured", verdict)
        assert "from 0 to 0" not in verdict and REFUTED.get((name, numbers), "\0") not in verdict

    if (name, numbers) == ("horizon_rows", NARROW):
        half = pr.load(name, tmp_path / "data")["frames"].iloc[0]
        assert half["nonfinite"] > half["pixels"] / 2
        count = f"{half['nonfinite']:,} NaN or ∞"
        text = page.read_text(encoding="utf-8")
        assert count in card.answer and f"({count}" in text
        assert re.search(rf"\| slide_float16 \|.* \| float16: {count}", text)
        assert re.search(r"\| faults_float16 \| 70\.7 \| % \|", text)


def page_with(**findings):
    return Page(pd.DataFrame({"id": list(findings), "value": list(findings.values())}), {}, {})


def test_a_sentence_that_does_not_hold_is_left_out():
    page = page_with(worst=float("nan"), least=2.0)
    page.answer("Within {worst} ulps.")
    page.rule("Stay under {least}.", when=page["least"] < 1)
    page.text("## Heading\n\nUp to {worst}.\n\nAt least {least}.")
    assert (page.summary, page.rules, page.blocks) == ("", [], ["## Heading\n\nAt least 2."])
    page.answer("Under 1.", when=page["worst"] < 1, otherwise="At least {least}.")
    assert page.summary == "At least 2."


def test_a_worst_value_has_its_faults_beside_it():
    status = ["ok", "nonfinite", "missed", "outside", "ok", "missed"]
    table = pd.DataFrame(
        {"number": list("aaaabc"), "error": [-3, None, None, None, 9, None], "status": status}
    )
    page = page_with()
    page.worst(table, "error")
    page.faults(table)
    assert page.blocks[0].endswith("| 3 (1 NaN or ∞, 1 missed, of 3) | 9 | no value (1 missed, of 1) |")
    assert page.fault_note == "**Faulty samples** in a: 1 NaN or ∞, 1 missed, of 3; in c: 1 missed, of 1."
