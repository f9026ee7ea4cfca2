"""Why two passes differ: by their budgets if both have one, or else by the settings that they were given."""

from collections.abc import Mapping
from typing import Any

# The settings that act at each stage. Any other is part of the interpolation's arithmetic.
SETTINGS = {
    "transform": "transform fuse_transform",
    "storage": "storage attribute_storage",
    "projection": "reversed_depth depth_range",
    "clipping": "depth_clamp planes guard_band epsilon mix_from mix carry_weight noperspective_mix flat_from "
    "split planes_visited hub fuse_cut_vertices",
    "snapping": "subpixel_bits setup_from snap_origin snap_rounding",
    "method": "method renderer version",
    "number": "number",
    "output": "varying depth_as_varying",
    "buffer": "depth_format depth_bias depth_rules",
}
STAGE_OF = {name: stage for stage, names in SETTINGS.items() for name in names.split()}
NO_SETTINGS = ("viewport", "purposes", "notes", "profile")
DEPTH_ONLY = ("projection", "buffer")


def differing(a: Mapping[str, Any], b: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The settings that both tables record, with A's and B's value, where those differ."""
    found = {name: [a[name], b[name]] for name in a if name in b and name not in NO_SETTINGS}
    # Unless they are given, these two follow the number type.
    follow = [name for name in ("storage", "varying") if found.get(name) == found.get("number")]
    return {name: both for name, both in found.items() if both[0] != both[1] and name not in follow}


def causes_of(settings: Mapping[str, Any], budget: Mapping[str, float], is_depth: bool) -> list[str]:
    """`settings` are those that differ, and `budget` holds the largest difference that each cause makes."""
    stages = list(dict.fromkeys(STAGE_OF.get(name, "arithmetic") for name in settings))
    if None in settings.get("depth_format", ()):  # then depths are compared before either is stored
        stages = [stage for stage in stages if stage != "buffer"]
    stages = [stage for stage in stages if is_depth or stage not in DEPTH_ONLY]
    # A change in one stage gives all later ones other numbers to round, so the first to differ is the cause.
    first = next((cause for cause, size in budget.items() if size), None)
    if first == "input":
        first = next((stage for stage in stages if stage in ("transform", "storage")), first)
    return [first] if first and stages else stages or ["geometry"]
