"""The llvmpipe profile against the driver's own depth buffer: every stored bit, and every winner."""

import numpy as np
import pytest

import precision as pr
from precision.devices.table import DeviceMeasurement
from precision.pipeline.samples import slots
from precision.scene.arrays import joined
from precision.verdict.judge import assess

VIEWPORT = (61, 47)


@pytest.fixture(autouse=True)
def only_llvmpipe(device):
    if device.name != "llvmpipe":
        pytest.skip("only llvmpipe's depth buffer is modelled")


def scene(seed, count=12, **frame):
    """Triangles in two planes, so that they fight; many are clipped, and most have a bias."""
    rng, parts = np.random.default_rng(seed), []
    planes = rng.uniform([-0.7, -0.7, 0], [0.7, 0.7, 0.9], (2, 3)) * [[1], [rng.choice([1, 1e-3])]]
    for i in range(count):
        x, y, w = rng.uniform(-1.6, 1.6, 3), rng.uniform(-1.6, 1.6, 3), rng.uniform(-0.1, 4, 3)
        z = planes[i % 2] @ [x, y, np.ones(3)]
        terms = [rng.integers(-9, 10), rng.choice([0, 0, 0.37, -2]), rng.choice([0, 0, 1e-3, -1e-3])]
        bias = dict(zip(("constant", "slope", "clamp"), terms, strict=True)) if i % 3 else None
        positions = np.float32(np.stack([x * abs(w), y * abs(w), z * w, w], axis=1))
        parts.append(pr.case_from_arrays(positions, None, VIEWPORT, bias=bias, **frame))
    return joined(parts)


def z_buffer(case, options):
    """Each sample's winner and stored depth, by the plainest loop over our pipeline's fragments."""
    size, sign = VIEWPORT[0] * VIEWPORT[1] * case.samples, 1 if "less" in case.depth_test else -1
    winner, held = np.full(size, -1), np.full(size, float(sign > 0))
    for tile in pr.Drawing(case, **options).tiles():
        samples = tile.fragments.each_sample()
        for t in np.unique(samples.triangle):
            mine = (samples.triangle == t) & (samples.hits > 0)
            at, depth = slots(samples.x[mine], samples.y[mine], VIEWPORT, case.samples), tile.stored[mine]
            passes = (sign * depth < sign * held[at]) | ((depth == held[at]) & ("equal" in case.depth_test))
            winner[at[passes]], held[at[passes]] = t, depth[passes]
    return winner, held


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("clamp", [False, True])
@pytest.mark.parametrize("format", ["unorm16", "unorm24", "float32"])
def test_every_stored_depth_and_every_winner(device, options, format, clamp, samples):
    for seed, test in enumerate(["less", "less-equal", "greater", "greater-equal"]):
        buffer = {"format": format, "test": test, "clamp": clamp}
        case = scene(seed, depth_buffer=buffer, samples=samples, api=["gl", "d3d", "vulkan"][seed % 3])
        image = device.depth_image(case, test, np.ones(len(case), bool))
        winner, stored = z_buffer(case, options)
        assert (winner >= 0).mean() > 0.3 and (image.winner.ravel() == winner).all()
        assert samples > 1 or (image.stored.ravel() == stored).all()


@pytest.mark.parametrize("samples", [1, 4])
def test_the_device_fights_where_the_profile_says(device, options, samples):
    case = pr.read_case("examples/symptoms/decal_fights.toml", samples=samples)
    real, ours = assess(DeviceMeasurement(case, device)), pr.summary(case, **options)
    assert real.shows == ["depth"] and np.array_equal(real.order.wrong_pixels, ours.order.wrong_pixels)
    assert real.fights[0].causes == ["buffer", "projection"]
