"""Multisampling and derivatives on the real drivers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import precision as pr
from precision.devices.drawing import match, predict
from precision.devices.families import sample_case
from precision.devices.table import DeviceMeasurement
from precision.measuring.config import Config
from precision.scene.read import read_case
from precision.scene.uses import with_qualifiers
from precision.verdict.judge import assess

EXAMPLES = Path(__file__).parents[2] / "examples"
on_llvmpipe = pytest.mark.parametrize("device", ["llvmpipe"], indirect=True)  # softpipe has one sample


def sampled(count, sampling, each=20, **conventions):
    case = replace(sample_case(each, 3, (21, 17), **conventions), samples=count)
    return with_qualifiers(case, dict.fromkeys(("smooth", "noperspective"), sampling) if sampling else None)


@on_llvmpipe
@pytest.mark.parametrize("y_axis", ["up", "down"])
@pytest.mark.parametrize("sampling", [None, "centroid", "sample"])
def test_every_bit_of_every_sample(device, options, sampling, y_axis):
    case = sampled(4, sampling, y_axis=y_axis)
    found = match(device.draw(case), predict(case, Config.of(**options)))
    assert found.identical == found.pixels > 20_000


@on_llvmpipe
@pytest.mark.parametrize("y_axis", ["up", "down"])
@pytest.mark.parametrize(("count", "sampling"), [(1, None), (4, None), (4, "centroid"), (4, "sample")])
def test_every_bit_of_every_derivative(device, options, count, sampling, y_axis):
    case = sampled(count, sampling, y_axis=y_axis, provoking="first")
    case = replace(case, weights=np.ones(case.weights.shape))
    drawn = device.draw(case, [0, 1])
    found = match(drawn, predict(case, Config.of(**options), derivatives=[0, 1]))
    assert found.identical == found.pixels > 5000


@on_llvmpipe
def test_llvmpipe_divides_a_centroid_by_the_centres_w(device, options):
    case = sampled(4, "centroid")
    assert match(device.draw(case), predict(case, Config.of(**options, sample_w="own"))).rate < 0.95


@on_llvmpipe
@pytest.mark.parametrize("pixels", [None, [(x, 8) for x in range(21)]])
@pytest.mark.parametrize("sampling", [None, "centroid", "sample"])
def test_the_table_is_that_of_the_profile(device, options, sampling, pixels):
    case = replace(read_case(EXAMPLES / "triangle.toml", viewport=(21, 17)), samples=4)
    case = case.remapped(np.diag([2, 2, 1, 1]))  # so that it is clipped into pieces
    case = with_qualifiers(case, {c.name: sampling for c in case.components} if sampling else None)
    drawn = DeviceMeasurement(case, device)
    tables = drawn.table(drawn.tiles(pixels)), pr.measure(case, pixels=pixels, **options)
    pd.testing.assert_frame_equal(*(t.drop(columns=["number", "method"]) for t in tables), check_exact=True)


@on_llvmpipe
def test_the_level_is_that_of_the_profile(device, options):
    case = read_case(EXAMPLES / "floor.toml", viewport=(96, 54))
    summaries = assess(DeviceMeasurement(case, device)), pr.summary(case, **options, derivatives="fine")
    (real,), (ours,) = ([a.level for a in summary.attributes if a.level] for summary in summaries)
    assert real.error.worst == pytest.approx(ours.error.worst, rel=1e-6)
    assert (real.pixels, real.wrong, real.horizon) == (ours.pixels, ours.wrong, ours.horizon)


def test_a_count_that_the_driver_lacks_is_refused(device):
    with pytest.raises(pr.InputError, match="no float32 target with 2 samples"):
        device.draw(sampled(2, None, each=1))
    assert len(device.draw(sampled(1, None, each=1)).key)
