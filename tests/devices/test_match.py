"""The profiles against the real drivers: the same coverage, and every bit of every value."""

from itertools import product
from typing import get_args

import numpy as np
import pytest

import precision as pr
from precision.devices.drawing import match, predict
from precision.devices.families import FAMILIES, at_pixels, sample_case
from precision.measuring.config import Config, draw
from precision.pipeline.profiles import PROFILES
from precision.scene.schema import DepthRange, Provoking, YAxis

CONVENTIONS = list(product(*map(get_args, (DepthRange, YAxis, Provoking))))
EACH = 60


@pytest.mark.parametrize(("depth_range", "y_axis", "provoking"), CONVENTIONS)
def test_every_bit_of_600_triangles(device, options, depth_range, y_axis, provoking, record_property):
    seed = CONVENTIONS.index((depth_range, y_axis, provoking))
    size = (32, 32) if seed % 3 else (37, 29)
    case = sample_case(EACH, 10 + seed, size, depth_range=depth_range, y_axis=y_axis, provoking=provoking)
    drawn, config = device.draw(case), Config.of(**options)
    found = match(drawn, predict(case, config))
    assert found.identical == found.pixels

    pieces, visible = draw(case, config).pieces, np.unique(drawn.key // (size[0] * size[1]))
    clipped = np.intersect1d(visible, pieces.source[pieces.is_cut.any(axis=1)])
    assert len(visible) >= 500
    assert 3 * len(clipped) >= len(visible)
    assert set(visible // EACH) == set(range(len(FAMILIES)))
    assert np.isnan(drawn.values).any()  # the drivers' noperspective fault is among what was matched
    record_property("counts", (len(case), len(visible), len(clipped), found.pixels))


def test_far_from_the_origin(device, options):
    random = np.random.default_rng(0)
    corners = [4070, 0] + random.random((50, 3, 2)) * [20, 8]
    positions = at_pixels(corners, (4090, 8)) * (1 + random.random((50, 3, 1)))
    case = pr.case_from_arrays(positions, {"u": random.random((50, 3))}, (4090, 8))
    found = match(device.draw(case), predict(case, Config.of(**options)))
    assert found.identical == found.pixels > 300


def test_each_setting_of_the_profile_is_needed(device, options):
    """So these triangles do exercise it."""
    case = sample_case(EACH, 3, (37, 29))
    drawn, defaults = device.draw(case), Config.of().describe()
    number = options["number"]
    flipped = number.removesuffix(":ftz") if number.endswith(":ftz") else f"{number}:ftz"
    changes = {name: defaults[name] for name in PROFILES[device.name]} | {"number": flipped}
    # These need a camera, many samples, a depth buffer or a rarer triangle, or depend on the build.
    for name in (
        "fuse_transform",
        "planes_visited",
        "snap_origin",
        "snap_rounding",
        "sample_w",
        "depth_rules",
    ):
        changes.pop(name, None)
    del changes["slivers"]  # plane equations have no weights to refine; it is there for another --method
    changes["subpixel_bits"] = 9
    if ":fma" not in number:
        changes.pop("fuse_cut_vertices", None)
    if device.name == "softpipe":
        del changes["setup_from"]  # it does not snap
    for name, value in changes.items():
        assert match(drawn, predict(case, Config.of(**options | {name: value}))).rate < 1, name
