"""A measurement as text or JSON for the terminal. Nothing is markup, so users' names stay as they are."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import pandas as pd

from precision.measuring.summary import AttributeSummary, Spread, Summary
from precision.pipeline.settings import DEFAULTS
from precision.scene.case import Case

SYMPTOMS = {
    "nonfinite": "NaN or infinite values",
    "coverage": "missed, extra or double pixels",
    "slide": "the picture slides",
    "texels": "wrong texels",
    "constant": "a constant is not kept",
}
CAUSES = {
    "input": "storing and transforming the vertices",
    "clipping": "the vertices that the clipper makes",
    "snapping": "snapping to subpixels",
    "method": "the method itself; rounding is not the cause",
    "arithmetic": "the method's rounded arithmetic",
    "output": "rounding to the varying's type",
}
EMPTY = {
    "degenerate": "degenerate (its vertices lie on a line)",
    "edge-on": "edge-on (its plane passes through the eye)",
    "hidden": "hidden (it covers no pixel centre within the depth range)",
}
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
        return plain(asdict(data))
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


def printable(text: object) -> str:
    """Users' text with control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def count(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'' if n == 1 else 's'}"


def share(fraction: float) -> str:
    """A percentage that is 0% or 100% only when it is exactly that."""
    text = f"{100 * fraction:.3g}"
    return ">99.9%" if text == "100" and fraction < 1 else f"{text}%"


def case_settings(case: Case) -> dict[str, Any]:
    conventions = {name: getattr(case, name) for name in ("depth_range", "y_axis", "provoking")}
    return {"viewport": list(case.viewport), **conventions}


def heading(name: object, case: Case, settings: Mapping[str, Any]) -> Iterator[str]:
    """What was run: the case, its conventions, the settings, and the reader's notes."""
    width, height = case.viewport
    conventions = f"depth {case.depth_range}, y {case.y_axis}, {case.provoking} vertex provokes"
    yield f"{printable(name)}: {count(len(case), 'triangle')} at {width}x{height}, {conventions}"
    usual = {key: value for key, value in DEFAULTS.describe().items() if key not in (*HEADLINE, *CLIPPER)}
    usual |= {"profile": None, "attribute_storage": None}
    shown = {key: value for key, value in settings.items() if key not in usual or value != usual[key]}
    words = {key: f"{key}={_setting(value)}" for key, value in shown.items()}
    yield " ".join(words.pop(key) for key in HEADLINE if key in words)
    line = ""
    for word in words.values():
        if len(line) + len(word) > 100:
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
    for reason, triangles in summary.empty.items():
        listed = ", ".join(map(str, triangles[:8])) + (
            f" and {len(triangles) - 8:,} more" if triangles[8:] else ""
        )
        yield f"{EMPTY[reason]}: triangle{'s' if triangles[1:] else ''} {listed}"
    for attribute in summary.attributes:
        if attribute.pixels:
            yield ""
            yield from _attribute_lines(attribute, summary.triangles > 1)
    if any(attribute.error for attribute in summary.attributes):
        yield ""
        yield "Each worst is the maximum over the pixels measured, not a bound."
    elif not any(attribute.pixels for attribute in summary.attributes):
        yield "Nothing is drawn, so there is no error to measure."


def _attribute_lines(a: AttributeSummary, many: bool) -> Iterator[str]:
    def spread(s: Spread, unit: str = "") -> str:
        place = f"pixel {s.x},{s.y}" + (f" of triangle {s.triangle}" if many else "")
        return f"{s.worst:.3g}{unit} at {place}; median {s.median:.3g}, 99th percentile {s.p99:.3g}"

    verdict = (
        "the error SHOWS: " + ", ".join(SYMPTOMS[s] for s in a.shows)
        if a.shows
        else "the error does not show"
    )
    yield f"{printable(a.name)} ({a.qualifier}): {verdict}"
    if a.slide_px:
        yield f"  worst slide  {spread(a.slide_px, ' px')}"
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
    if c := a.constant:
        changed = f"changed on {share(c.changed_share)} of {count(c.pixels, 'pixel')}"
        yield f"  constant     {changed}, too low on {share(c.below_share)}"
    faults = ", ".join(f"{n:,} {status}" for status, n in a.statuses.items() if status != "ok")
    yield f"  pixels       {a.pixels:,}: {faults}"
    if a.budget:
        yield "  budget       " + ", ".join(f"{cause} {error + 0.0:.3g}" for cause, error in a.budget.items())
        yield f"  main cause   {CAUSES[a.largest_cause] if a.largest_cause else 'none: there is no error'}"


def row_lines(rows: pd.DataFrame, pixels: Sequence[tuple[int, int]]) -> Iterator[str]:
    """The table's rows at chosen pixels, with every digit of the value and the truth."""
    if len(rows):
        shown = rows.drop(columns=["number", "method"]).assign(attribute=rows["attribute"].map(printable))
        in_full = dict.fromkeys(("value", "truth"), lambda x: repr(float(x)))
        yield shown.to_string(index=False, formatters=in_full, float_format="{:.4g}".format)
    found = set(zip(rows["x"], rows["y"], strict=True))
    yield from (f"pixel {x},{y}: no triangle covers or draws it" for x, y in pixels if (x, y) not in found)
