"""A measurement as text or JSON for the terminal. Nothing is markup, so users' names stay as they are."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import pandas as pd

from precision.pipeline.settings import DEFAULTS
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.verdict import (
    CAUSES,
    SYMPTOMS,
    cause_text,
    finding_lines,
    in_units,
    judged_as,
    listed,
    numbered,
    printable,
)
from precision.scene.case import Case
from precision.verdict.checks.levels import MipLevel
from precision.verdict.checks.overshoot import Overshoot
from precision.verdict.checks.sizes import Spread
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.summary import AttributeSummary, Summary
from precision.verdict.symptom import Spot, count

EMPTY = {
    "degenerate": "degenerate (its vertices lie on a line)",
    "edge-on": "edge-on (its plane passes through the eye)",
    "culled": "culled (it faces the way that its object drops)",
    "hidden": "hidden (it covers no sample within the depth range)",
}
IN_FULL, IN_BRIEF = 4, 12  # how many components get all their figures, and how many attributes one line
HEADLINE = ("number", "method", "storage", "varying", "subpixel_bits")
CLIPPER = (
    "planes",
    "guard_band",
    "mix_from",
    "split",
)  # the other settings are printed if they are not the default


def plain(data: Any) -> Any:
    """Dataclasses and tables as JSON data. JSON has no NaN or infinity, so those become "nan" and "inf"."""
    if is_dataclass(data) and not isinstance(data, type):
        return plain({f.name: getattr(data, f.name) for f in fields(data) if f.repr})
    if isinstance(data, pd.DataFrame):
        return plain(data.to_dict("records"))
    if isinstance(data, Mapping):
        return {str(key): plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [plain(item) for item in data]
    if hasattr(data, "item"):
        return plain(data.item())
    return str(data) if isinstance(data, float) and not math.isfinite(data) else data


def as_json(data: Any) -> str:
    return json.dumps(plain(data), indent=2, allow_nan=False)


def share(fraction: float) -> str:
    """A percentage that is 0% or 100% only when it is exactly that."""
    text = f"{100 * fraction:.3g}"
    return ">99.9%" if text == "100" and fraction < 1 else f"{text}%"


def case_settings(case: Case) -> dict[str, Any]:
    conventions = {name: getattr(case, name) for name in ("depth_range", "y_axis", "provoking", "samples")}
    return {"viewport": list(case.viewport), **conventions}


def heading(name: object, case: Case, settings: Mapping[str, Any]) -> Iterator[str]:
    """What was run: the case, its conventions, the settings, and the reader's notes."""
    width, height = case.viewport
    conventions = f"depth {case.depth_range}, y {case.y_axis}, {case.provoking} vertex provokes"
    samples = f" with {case.samples} samples" if case.samples > 1 else ""
    yield f"{printable(name)}: {count(len(case), 'triangle')} at {width}x{height}{samples}, {conventions}"
    usual = {key: value for key, value in DEFAULTS.describe().items() if key not in (*HEADLINE, *CLIPPER)}
    usual |= {"profile": None, "attribute_storage": None}
    shown = {key: value for key, value in settings.items() if key not in usual or value != usual[key]}
    words = {key: f"{key}={_setting(value)}" for key, value in shown.items()}
    yield " ".join(words.pop(key) for key in HEADLINE if key in words)
    line = ""
    for word in words.values():
        if line and len(line) + len(word) > 100:
            yield line.rstrip()
            line = ""
        line += f"{word} "
    yield from filter(None, [line.rstrip()])
    yield from (f"note: {printable(note)}" for note in case.notes)


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    return "off" if value is None else str(value).lower() if isinstance(value, bool) else printable(value)


def summary_lines(summary: Summary) -> Iterator[str]:
    """The figures behind the verdict line, with what shows first."""
    yield from finding_lines(summary)
    yield from depth_lines(summary)
    yield from (f"{EMPTY[reason]}: {numbered(triangles)}" for reason, triangles in summary.empty.items())
    if summary.picture.hidden:
        yield f"behind other triangles, and not judged: {count(summary.picture.hidden, 'fragment')}"
    worst_first = [a for a in (summary.attributes[index] for index in summary.ranking) if a.pixels]
    showing, clean = (
        [a for a in worst_first if a.spots],
        [a for a in summary.attributes if a.pixels and not a.spots],
    )
    in_full = showing + clean if len(worst_first) <= IN_FULL else showing[:IN_FULL] or worst_first[:1]
    yield from _kind_lines(showing + clean)
    for attribute in in_full:
        yield ""
        yield from _attribute_lines(attribute, summary.triangles > 1)
    if rest := [a for a in showing + clean if not any(a is printed for printed in in_full)]:
        yield ""
        yield from _brief_lines(rest)
    if any(attribute.error for attribute in summary.attributes):
        yield ""
        yield "Each worst is the maximum over the visible pixels measured, not a bound."


def _kind_lines(attributes: Sequence[AttributeSummary]) -> Iterator[str]:
    kinds: dict[str, dict[str, None]] = {}
    for a in attributes:
        kinds.setdefault(judged_as(a.purpose), {})[a.purpose.attribute] = None
    yield from (f"judged as {kind}: {listed(list(names))}" for kind, names in kinds.items())


def _brief_lines(components: Sequence[AttributeSummary]) -> Iterator[str]:
    """A line for each attribute, or for those of its components that show and those that do not."""
    groups: dict[tuple[str, bool], list[AttributeSummary]] = {}
    for a in components:
        groups.setdefault((a.purpose.attribute, bool(a.spots)), []).append(a)
    for group in list(groups.values())[:IN_BRIEF]:
        slides, errors = (
            [s.worst for a in group if (s := getattr(a, name))] for name in ("slide_px", "error")
        )
        figures = [
            f"; worst error {max(errors):.3g}" if errors else "",
            f", slide {max(slides):.3g} px" if slides else "",
        ]
        if levels := [a.level.error.worst for a in group if a.level and a.level.error]:
            figures.append(f", mip level {max(levels):.3g}")
        if outside := [(a.overshoot.worst.worst, i) for i, a in enumerate(group) if a.overshoot]:
            figures.append(f", overshoot {in_units(group[max(outside)[1]], max(outside)[0])}")
        reasons = list(dict.fromkeys(reason for a in group for reason in a.spots))
        yield f"{listed([a.name for a in group])}: {_verdict(reasons)}{''.join(figures)}"
    if more := [a for group in list(groups.values())[IN_BRIEF:] for a in group]:
        showing = sum(bool(a.spots) for a in more)
        yield f"and {count(len(more), 'more component')}, with {showing:,} that show; --json has them all"


def _verdict(reasons: Sequence[str]) -> str:
    return (
        "the error SHOWS: " + ", ".join(SYMPTOMS[r] for r in reasons)
        if reasons
        else "the error does not show"
    )


def _attribute_lines(a: AttributeSummary, many: bool) -> Iterator[str]:
    def place(s: Spot) -> str:
        return f"pixel {s.x},{s.y}" + (f" of triangle {s.triangle}" if many else "")

    def spread(s: Spread, unit: str = "") -> str:
        return f"{s.worst:.3g}{unit} at {place(s)}; median {s.median:.3g}, 99th percentile {s.p99:.3g}"

    yield f"{printable(a.name)} ({a.qualifier}): {_verdict(a.shows)}"
    if a.cause:
        yield f"  main cause   {cause_text(a, a.cause)}"
    for reason, spot in a.spots.items():
        if reason in a.faults:
            yield f"  shows on     {count(a.faults[reason], 'pixel')} ({reason}), such as {place(spot)}"
    if a.slide_px:
        yield f"  worst slide  {spread(a.slide_px, ' px')}"
    if a.slide_px and a.slide_px.worst >= VISIBLE_SLIDE_PX and a.kind not in ("integer", "depth"):
        inside = " inside a triangle" if a.overshoot else ""
        if not a.seen_slide:
            yield f"               but no error{inside} reaches the floor"
        elif a.seen_slide.worst < a.slide_px.worst:
            yield f"               {a.seen_slide.worst:.3g} px where the error{inside} reaches the floor"
    if others := a.other_roundings:
        between = f"{others.least_px:.3g} to {others.most_px:.3g} px"
        yield f"               {between} over this and {others.tries} other roundings of the picture"
    if a.error:
        yield f"  worst error  {spread(a.error)}"
    if a.ulps:
        yield f"  worst ulps   {spread(a.ulps)}"
    if t := a.texels:
        wrong = f"{share(t.wrong_share)} of pixels fetch the wrong one"
        yield f"  texels       worst error {t.worst_error:.3g} at size {t.size}; {wrong}"
        if t.tie_share:
            ties = f"{share(t.tie_share)} of pixels lie exactly on a texel edge"
            yield f"  texel ties   {ties}; a further {share(t.wrong_tie_share)} go wrong there"
    if b := a.banding:
        yield f"  banding      {count(b.distinct, 'distinct value')}, where the truth has {b.possible:,}"
    if a.overshoot:
        yield from _overshoot_lines(a, a.overshoot, place)
    if a.level:
        yield from _level_lines(a, a.level, place)
    if c := a.constant:
        changed = f"changed on {share(c.changed_share)} of {count(c.pixels, 'pixel')}"
        yield f"  constant     {changed}, too low on {share(c.below_share)}"
    faults = ", ".join(
        f"{n:,} {status}"
        for status, n in a.statuses.items()
        if status != "ok" and (n or status != "unsettled")
    )
    yield f"  pixels       {a.pixels:,}: {faults}"
    if a.budget:
        yield f"  budget       {budget_text(a.budget)}"
    if a.budget and not a.cause:
        yield f"  main cause   {CAUSES[a.largest_cause] if a.largest_cause else 'none: there is no error'}"


def budget_text(budget: Mapping[str, float]) -> str:
    return ", ".join(f"{cause} {error + 0.0:.3g}" for cause, error in budget.items())


def _overshoot_lines(a: AttributeSummary, o: Overshoot, place: Callable[[Spot], str]) -> Iterator[str]:
    (low, high), size = o.vertex_range, in_units(a, o.worst.worst)
    yield f"  overshoot    extrapolated outside its vertices' range on {count(o.pixels, 'pixel')}"
    yield f"               by up to {size} outside {low:.4g} to {high:.4g}, at {place(o.worst)}"


def _level_lines(a: AttributeSummary, m: MipLevel, place: Callable[[Spot], str]) -> Iterator[str]:
    def spread(worst: Spot, wrong: int) -> str:
        often = f"; over 1/4 on {share(wrong / m.pixels)} of pixels" if wrong else ""
        return f"up to {worst.worst:.3g} at {place(worst)}{often}" if worst.worst else "0"

    name = f"{printable(a.purpose.attribute)}, {m.derivatives}"
    yield f"  mip level    of {name}: " + (f"out by {spread(m.error, m.wrong)}" if m.error else "none")
    if m.checked < m.pixels:
        yield f"               in a spot check of {count(m.checked, 'pixel')}; --levels checks all"
    if m.budget and m.error and m.error.worst:
        yield f"               there, unclamped: {budget_text(m.budget)}"
    if m.nan:
        yield f"               no level on {count(m.nan, 'pixel')}, whose quads hold a NaN or an infinity"
    if m.centroid_error:
        yield f"               centroid moves it by {spread(m.centroid_error, m.centroid_wrong)}"
    if m.horizon:
        yield f"  horizon      {count(m.horizon, 'pixel')} have a helper pixel past it, where 1/w <= 0"
    if off := m.horizon_error:
        yield f"               their level is up to {off.worst:.3g} from the true gradient's, at {place(off)}"


def row_lines(rows: pd.DataFrame, pixels: Sequence[tuple[int, int]]) -> Iterator[str]:
    """The table's rows at chosen pixels, with every digit of the value and the truth."""
    if len(rows):
        shown = rows.drop(columns=["number", "method"]).assign(attribute=rows["attribute"].map(printable))
        in_full = dict.fromkeys(("value", "truth"), lambda x: repr(float(x)))
        yield shown.to_string(index=False, formatters=in_full, float_format="{:.4g}".format)
    found = set(zip(rows["x"], rows["y"], strict=True))
    yield from (f"pixel {x},{y}: no triangle covers or draws it" for x, y in pixels if (x, y) not in found)
