"""`identify` sees pictures only: of real drivers, and of our own pipeline under settings drawn at random."""

from itertools import permutations

import numpy as np
import pytest

from precision.devices import probes
from precision.devices.browser.jobs import Job
from precision.devices.describe import Description
from precision.devices.drawing import predict
from precision.devices.identify import GIVEN, SPLITS, identify
from precision.measuring.config import Config
from precision.pipeline.settings import CHOICES


def test_a_mesa_driver(device, identity, options):
    assert next(iter(identity.named)).startswith(device.name)
    assert next(iter(identity.named.values())).rate == 1
    assert identity.match.rate == 1
    assert identity.guard_band == 1
    assert identity.owned_edges == {"llvmpipe": ["left", "low"], "softpipe": ["right", "low"]}[device.name]
    found, known = Config.of(**identity.options).describe(), Config.of(**options).describe()
    # Nothing can tell the first where nothing is snapped, or the second where ties go to even.
    unseen = (
        {"setup_from"}
        if device.name == "softpipe"
        else {"snap_origin"}
        if known["snap_rounding"] == "even"
        else set()
    )
    assert {name for name in known if found[name] != known[name]} <= {"profile", *unseen}


def test_its_profile_file_reads_back(device, identity, tmp_path):
    path = tmp_path / "device.toml"
    path.write_text(Description(identity, 'a "quoted" \\ name').profile_file(), encoding="utf-8")
    assert Config.of(path).describe() == Config.of(**identity.options).describe() | {"profile": str(path)}


def random_options(seed):
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    pairs = [pick([pair, pair[::-1]]) for pair in [("near", "far"), ("left", "right"), ("bottom", "top")]]
    options = {name: pick(choices) for name, choices in CHOICES.items() if name != "carry_weight"}
    return (
        options
        | GIVEN
        | {
            "number": "float32" + pick(["", ":fma"]) + pick(["", ":ftz"]),
            "method": pick(["barycentric", "difference", "plane", "plane", "plane"]),
            "subpixel_bits": pick([None, None, 2, 4, 5, 6, 8, 8, 10, 12, 16]),
            "guard_band": pick([1, 1, 1.1, 2, 3.7, 8, 100, 1024]),
            "split": pick(SPLITS),
            "planes": sum(pick(list(permutations(pairs))), ()),
        }
    )


@pytest.mark.parametrize("seed", range(8))
def test_our_own_pipeline(seed):
    secret = random_options(seed)
    config = Config.of(**secret)
    identity = identify(lambda case: predict(case, config))
    found = Description(identity).facts()
    assert found["match_rate"] == 1
    assert found["fuses"] == (":fma" in secret["number"])
    assert found["flushes_denormals"] == (":ftz" in secret["number"])
    edges = {"top_left": ["left", "low"], "bottom_left": ["left", "high"], "scanlines": ["right", "low"]}
    assert found["owned_edges"] == edges[secret["coverage"]]
    snapping = ["snap_rounding", "setup_from"] if secret["subpixel_bits"] else []
    for name in ["subpixel_bits", "guard_band", "split", *snapping]:
        assert found[name] == secret[name], name


def test_arithmetic_that_no_candidate_has():
    """What needs no exact values is still found, and the rest is called a guess."""
    config = Config.of("d3d11", number="float32:rtz:ftz", method="plane", guard_band=16, split="fan1")
    identity = identify(lambda case: predict(case, config))
    found = Description(identity).facts()
    names = "subpixel_bits", "snap_rounding", "setup_from", "guard_band", "flushes_denormals"
    assert [found[name] for name in names] == [8, "even", "snapped", 16, True]
    assert found["split"] == "fan1"
    assert found["match_rate"] < 0.5
    words = {line.split()[0]: line for line in Description(identity).lines()}
    assert "a guess" in words["fusing"]
    assert "a guess" not in words["subpixel"]


def test_only_the_fixed_probes_are_drawn_and_imitated_values_are_ignored():
    config, fixed = Config.of("llvmpipe", guard_band=37), {Job(case).digest for case in probes.every_probe()}

    def draw(case):
        assert Job(case).digest in fixed
        drawn = predict(case, config)
        drawn.values[:, [c.qualifier == "noperspective" for c in case.components]] = 0
        return drawn

    identity = identify(draw, noperspective=False)
    assert (identity.match.rate, identity.guard_band) == (1, 37)
