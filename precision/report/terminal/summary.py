"""A measurement as text or JSON for the terminal."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from precision.measuring import Config
from precision.printing import printable
from precision.report.terminal.text import MOST_ULPS, listed, share, wrapped
from precision.report.terminal.verdict import in_units
from precision.scene.case import Case
from precision.verdict import (
    LOSSES,
    VISIBLE_SLIDE_PX,
    AttributeSummary,
    MipLevel,
    Spot,
    Spread,
    Summary,
    count,
    family,
    numbered,
    stage_cause,
)

if TYPE_CHECKING:
    import pandas as pd

EMPTY = {
    "degenerate": "degenerate (its vertices lie on a line)",
    "edge-on": "edge-on (its plane passes through the eye)",
    "culled": "culled (it faces the way that its object drops)",
    "hidden": "hidden (it covers no sample within the depth range)",
}
CONVENTIONS = {  # OpenGL's, which go without saying, and how any is said
    "depth_range": ("minus-one-to-one", "depth {}"),
    "y_axis": ("up", "y {}"),
    "provoking": ("last", "{} vertex provokes"),
    "samples": (1, "{} samples"),
}
IN_BRIEF = 4  # attributes whose figures a short answer gives


def plain(data: Any) -> Any:
    """Dataclasses and tables as JSON data. JSON has no NaN or infinity, so those become "nan" and "inf"."""
    if is_dataclass(data) and not isinstance(data, type):
        return plain({f.name: getattr(data, f.name) for f in fields(data) if f.repr})
    if hasattr(data, "to_dict"):  # a DataFrame
        return plain(data.to_dict("records"))
    if isinstance(data, Mapping):
        return {str(key): plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [plain(item) for item in data]
    if isinstance(data, PurePath):
        return str(data)
    if hasattr(data, "item"):
        return plain(data.item())
    return str(data) if isinstance(data, float) and not math.isfinite(data) else data


def as_json(data: Any, **more: Any) -> str:
    """With `more` keys after its own."""
    return json.dumps(plain(data) | plain(more) if more else plain(data), indent=2, allow_nan=False)


def case_settings(case: Case) -> dict[str, Any]:
    conventions = {name: getattr(case, name) for name in CONVENTIONS}
    return {"viewport": list(case.viewport), **conventions}


def run_data(name: object, case: Case, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What was run, to open a command's JSON."""
    return {"case": str(name), "settings": {**case_settings(case), **settings}, "notes": case.notes}


def heading(name: object, case: Case, settings: Mapping[str, Any], everything: bool = False) -> Iterator[str]:
    """What was run: the case, its conventions and settings but for defaults, and the reader's notes."""
    width, height = case.viewport
    number = settings["number"]
    facts = [f"{printable(name)}: {count(len(case), 'triangle')} at {width}x{height}, in {number}"]
    for key, (default, words) in CONVENTIONS.items():
        facts += [words.format(getattr(case, key))] * (getattr(case, key) != default)
    yield ", ".join(facts)
    yield from changed_settings(settings, everything)
    yield from (f"note: {printable(note)}" for note in case.notes)


def changed_settings(settings: Mapping[str, Any], everything: bool) -> list[str]:
    profile, number = settings.get("profile"), settings["number"]
    usual = Config.of(profile).describe() | {"profile": None, "number": number}
    usual |= {key: number for key in ("storage", "varying") if not profile}
    changed = {key: x for key, x in settings.items() if everything or x != usual.get(key)}
    return wrapped(" ".join(f"{key}={_setting(x)}" for key, x in changed.items()), "")


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    return "off" if value is None else str(value).lower() if isinstance(value, bool) else printable(value)


def empty_lines(summary: Summary) -> Iterator[str]:
    return (f"{EMPTY[reason]}: {numbered(triangles)}" for reason, triangles in summary.empty.items())


def brief_lines(summary: Summary) -> Iterator[str]:
    """The worst component of each attribute that does not show, and any budgets that were asked for."""
    worst: dict[str, AttributeSummary] = {}
    for index in summary.ranking:
        worst.setdefault(family(summary.attributes[index].name), summary.attributes[index])
    for a in list(worst.values())[:IN_BRIEF]:
        yield from wrapped(f"budget of {a.name}: {budget_text(a.budget)}", "") if a.budget else ()
        yield from (f"banding: {printable(a.name)} has {text}" for text in _banding(a))
    blamed = {word for s in summary.symptoms if s.cause for word in re.findall(r"\w+", s.cause.text)}
    # An error in texels of a texture whose size is a guess would say nothing.
    sized = ((name, a) for name, a in worst.items() if not a.purpose.size_is_guessed)
    clean = {name: (a, a.error) for name, a in sized if a.error and not (a.shows or name in blamed)}
    for name, (a, error) in list(clean.items())[: 0 if summary.shows else IN_BRIEF]:
        slide = f", a slide of {a.seen_slide.worst:.3g} px" if a.seen_slide else ""
        yield f"{printable(a.name)}: worst error {in_units(a, error.worst)}{slide}"
        del clean[name]
    if clean:
        yield f"no error shows in: {listed(list(clean), 5)}"


def full_lines(summary: Summary) -> Iterator[str]:
    """Every figure behind the verdict, with what shows first."""
    yield from (f"triangle {each.triangle} is lost, because {LOSSES[each.cause][1]}" for each in summary.lost)
    if unexplained := summary.picture.lost[len(summary.lost) :]:
        yield f"lost: {numbered(unexplained)}"
    if summary.picture.hidden:
        yield f"behind other triangles, and not judged: {count(summary.picture.hidden, 'fragment')}"
    for a in (summary.attributes[index] for index in summary.ranking):
        yield from ("", *_attribute_lines(a, summary.triangles > 1)) if a.pixels else ()
    if any(attribute.error for attribute in summary.attributes):
        yield from ("", "Each worst is the maximum over the visible pixels measured, not a bound.")


def _attribute_lines(a: AttributeSummary, many: bool) -> Iterator[str]:
    def place(s: Spot) -> str:
        return f"pixel {s.x},{s.y}" + (f" of triangle {s.triangle}" if many else "")

    def spread(s: Spread, unit: str = "") -> str:
        return f"{s.worst:.3g}{unit} at {place(s)}; median {s.median:.3g}, 99th percentile {s.p99:.3g}"

    yield f"{printable(a.name)} ({a.qualifier}): the error {'SHOWS' if a.shows else 'does not show'}"
    if a.slide_px:
        yield f"  worst slide  {spread(a.slide_px, ' px')}"
    if a.slide_px and a.slide_px.worst >= VISIBLE_SLIDE_PX and a.kind not in ("integer", "depth"):
        inside = " inside a triangle" if a.overshoot else ""
        if not a.seen_slide:
            yield f"               but no error{inside} reaches the threshold"
        elif a.seen_slide.worst < a.slide_px.worst:
            yield f"               {a.seen_slide.worst:.3g} px where the error{inside} reaches the threshold"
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
    yield from (f"  banding      {text}" for text in _banding(a))
    if o := a.overshoot:
        (low, high), size = o.vertex_range, in_units(a, o.worst.worst)
        yield f"  overshoot    extrapolated outside its vertices' range on {count(o.pixels, 'pixel')}"
        yield f"               by up to {size} outside {low:.4g} to {high:.4g}, at {place(o.worst)}"
    if a.level:
        yield from _level_lines(a, a.level, place)
    if c := a.constant:
        changed = f"changed on {share(c.changed_share)} of {count(c.pixels, 'pixel')}"
        yield f"  constant     {changed}, too low on {share(c.below_share)}"
    faults = (
        f"{n:,} {name}" for name, n in a.statuses.items() if name != "ok" and (n or name != "unsettled")
    )
    yield f"  pixels       {a.pixels:,}: {', '.join(faults)}"
    if a.budget:
        yield f"  budget       {budget_text(a.budget)}"
    if a.budget and not a.cause:
        cause = stage_cause(a.budget)
        yield f"  main cause   {cause.text if cause else 'none: there is no error'}"


def _banding(a: AttributeSummary) -> Iterator[str]:
    if b := a.banding:
        yield f"{count(b.distinct, 'distinct value')}, where the truth has {b.possible:,}"


def budget_text(budget: Mapping[str, float]) -> str:
    return ", ".join(f"{cause} {error + 0.0:.3g}" for cause, error in budget.items())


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


def as_texts(rows: pd.DataFrame) -> pd.DataFrame:
    """A table for printing, with every digit of the value and the truth."""

    def text(column: str, x: Any) -> Any:
        if isinstance(x, float):
            return repr(x) if column in ("value", "truth") else f"{x:.4g}"
        return printable(x) if isinstance(x, str) else x

    return rows.assign(**{name: [text(name, x) for x in rows[name].tolist()] for name in rows})


def row_lines(rows: pd.DataFrame, pixels: Sequence[tuple[int, int]], reach: float) -> Iterator[str]:
    """A case's table at chosen pixels.

    A slide past `reach` is left out. So is the status `ok`, which says only that a pixel was drawn once.
    """
    if len(rows):
        shown = as_texts(rows.drop(columns=["number", "method"]))
        shown.loc[rows.status == "ok", "status"] = shown.loc[~(rows.slide_px <= reach), "slide_px"] = "-"
        shown.loc[rows.ulps >= (MOST_ULPS if reach < math.inf else reach), "ulps"] = "-"
        yield from shown.to_string(index=False).splitlines()
    found = set(zip(rows["x"], rows["y"], strict=True))
    yield from (f"pixel {x},{y}: no triangle covers or draws it" for x, y in pixels if (x, y) not in found)
