"""A cure for a fight is only what ends it, in frames that the search never saw too."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.analysis.advising import depth_cures
from precision.scene.arrays import joined
from precision.scene.objects import Bias, DepthBuffer

EXAMPLES = Path(__file__).parents[2] / "examples"
POSTER = EXAMPLES / "symptoms/decal_fights.toml"
PASSES = {  # what a depth prepass and the pass after it might both draw
    "camera": {"eye": [11.3, 2.1, 7.7], "target": [9.1, 1.2, 3.3], "near": 0.3, "far": 200},
    "positions": [[6.7, 0.1, 4.1], [11.9, 0.3, 2.3], [8.9, 3.7, 2.9]],
    "viewport": (80, 60),
    "depth": True,
}


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    monkeypatch.setattr(depth_cures, "FRAMES", 12)


def cures(case, *kinds, **options):
    return {r.kinds[0]: r for r in pr.advise(case, cures=kinds, **options).remedies if r.verdict == "cures"}


def test_three_cures_end_the_fight(tmp_path):
    found = cures(POSTER, "reversed-depth", "near-plane", "depth-bias")
    assert len(found) == 3 and next(iter(found)) == "reversed-depth"
    for remedy in found.values():
        pr.write_case(remedy.case, tmp_path / "cured.toml")
        case = pr.read_case(tmp_path / "cured.toml")
        assert pr.summary(replace(case, camera=case.camera.moved([0.37, 0.2, -1.1]))).verdict == "clean"
    wall, poster = found["depth-bias"].case.objects
    assert wall.bias == Bias() and -8 <= poster.bias.constant < 0
    assert f"glPolygonOffset(0.0, {poster.bias.constant}.0)" in found["depth-bias"].code[0]
    assert "glClipControl" in found["reversed-depth"].code[0]


def test_the_bias_goes_to_the_nearer_of_two_unnamed_surfaces_whichever_comes_first():
    case = pr.read_case(EXAMPLES / "verdicts/decal.toml", depth_buffer="unorm24").take([2, 3, 0, 1])
    biases = cures(case, "depth-bias")["depth-bias"].case.per_triangle("bias")
    assert [bias.constant < 0 for bias in biases] == [True, True, False, False]


def test_only_a_bias_cures_a_decal_in_the_plane():
    def floor(half, name):
        corners = [[-half, 0, half], [half, 0, half], [0.3, 0, -half]]
        camera = {"eye": [0.1, 1.7, 6], "target": [0, 0, 0], "reversed_depth": True}
        return pr.case_from_arrays(
            corners, None, (96, 64), api="d3d", camera=camera, depth_buffer="float32", name=name
        )

    case = joined([floor(3, "floor"), floor(1.1, "decal")])
    assert pr.summary(case, profile="d3d11").order.lucky
    moved = pr.worst(case, profile="d3d11", trials=5, frames=1).case
    found = cures(moved, "near-plane", "depth-bias", profile="d3d11")
    assert list(found) == ["depth-bias"] and found["depth-bias"].case.objects[1].bias.slope > 0


@pytest.mark.parametrize("names", [("ground", "road", "line"), ("", "", "")])
def test_each_layer_gets_more_bias_than_the_one_under_it(names, tmp_path):
    camera = {"eye": [3.1, 1.7, 5.2], "target": [0, 0, 0]}
    corners = [np.array([[-half, 0, half], [half, 0, half], [0.3, 0, -half]]) for half in (4, 2, 1)]
    draw = partial(
        pr.case_from_arrays, attributes=None, viewport=(96, 64), camera=camera, depth_buffer="unorm24"
    )
    case = (
        joined([draw(c, name=n) for c, n in zip(corners, names, strict=True)])
        if any(names)
        else draw(corners)
    )
    pr.write_case(cures(case, "depth-bias")["depth-bias"].case, tmp_path / "cured.toml")
    cured = pr.read_case(tmp_path / "cured.toml")
    ground, road, line = (bias.constant for bias in cured.per_triangle("bias"))
    assert ground == 0 > road == line / 2
    assert pr.summary(replace(cured, camera=cured.camera.moved([0.03, 0.02, -0.01]))).verdict == "clean"


def test_a_test_that_was_not_turned_round_is():
    case = depth_cures.with_reversed_depth(pr.read_case(POSTER), "less")
    assert cures(case, "depth-test")["depth-test"].case.depth_test == "greater"


def test_a_lead_of_less_than_a_step_is_no_cure():
    def wall(depth):
        return pr.case_from_arrays(
            [[-1, -1, depth, 1], [1, -1, depth, 1], [0, 1, depth, 1]], None, (16, 16), api="d3d", depth=True
        )

    steps = (Fraction(n, 10 * 65535) for n in (300006, 300004))
    summary = pr.summary(replace(joined(list(map(wall, steps))), depth_buffer=DepthBuffer("unorm16")))
    assert summary.verdict == "clean" and summary.order.lucky == summary.order.contested > 0


def test_worst_finds_a_fight_that_the_given_frame_does_not_have():
    case = pr.read_case(POSTER)
    lucky = next(
        near
        for near in (replace(case, camera=case.camera.changed(near=n)) for n in np.arange(1, 6, 0.1))
        if pr.summary(near).verdict == "clean"
    )
    assert pr.worst(lucky, move=10, trials=20, frames=1).summary.fights


@pytest.mark.parametrize("budget", [False, True])
def test_compare_names_the_transform_and_the_clipper(budget):
    case = pr.case_from_arrays(**PASSES)
    tables = (pr.measure(case, "float32:fma", budget=budget, fuse_transform=fuse) for fuse in (True, False))
    (found,) = pr.compare(*tables).attributes
    assert (found.causes, found.nearer) == (["transform"], (0, 0)) and found.fight.gap.value >= 0

    corners = [[-0.3, -0.2, -0.75, 0.25], [15, -1, 19, 20], [-10, -1, 49, 50]]
    cases = (pr.case_from_arrays(corners, None, (80, 60), depth_buffer={"clamp": c}) for c in (False, True))
    assert pr.compare(*(pr.measure(c, budget=budget) for c in cases)).attributes[0].causes == ["clipping"]


@pytest.mark.parametrize("reverse", [False, True])
def test_compare_gives_the_offset_for_the_nearer_surface(reverse):
    case = pr.read_case(POSTER)
    case = depth_cures.with_reversed_depth(case, "greater") if reverse else case
    case = replace(case, depth_buffer=DepthBuffer("unorm16" if reverse else "unorm24"))
    wall, poster = pr.measure(case.take([0, 1])), pr.measure(case.take([2, 3]))
    both = poster.merge(wall, on=["x", "y"])
    behind = ((both.stored_x - both.stored_y) * (-1 if reverse else 1)).max()
    for tables, letter in ((wall, poster), "B"), ((poster, wall), "A"):
        (found,) = pr.compare(*tables).attributes
        assert (found.fight.should_win, found.fight.gap.value) == (letter, behind)
        assert found.nearer["AB".index(letter)] == len(both)
