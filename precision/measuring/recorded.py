"""What an error table records of its case, for `compare` to read."""

from dataclasses import astuple
from typing import Any

from precision.measuring.fragments import shades_samples
from precision.measuring.kinds import described
from precision.scene.case import Case
from precision.scene.objects import Bias


def recorded(case: Case) -> dict[str, Any]:
    samples = {"shaded_samples": case.samples} if shades_samples(case) else {}
    return {"viewport": list(case.viewport), **samples, **_depth(case), "purposes": described(case)}


def _depth(case: Case) -> dict[str, Any]:
    if all(c.qualifier != "depth" for c in case.components):
        return {}
    biases = dict.fromkeys(each.bias for each in case.objects if each.bias != Bias())
    return {
        "reversed_depth": case.far_depth() not in (1, None),
        "depth_format": case.depth_buffer and case.depth_buffer.format,
        "depth_clamp": case.clamps_depth,
        "depth_bias": [list(map(float, astuple(bias))) for bias in biases],
    }
