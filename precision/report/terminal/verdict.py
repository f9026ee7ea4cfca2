"""A verdict in words: what shows, why, and what looks guilty."""

import math
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from precision.verdict.checks.suspects import Suspect
from precision.verdict.policy import SAMPLER_STEP, VISIBLE_SLIDE_PX
from precision.verdict.purposes import Purpose
from precision.verdict.summary import CLEAN, NOTHING, SHOWS, AttributeSummary, Summary
from precision.verdict.symptom import Cause, Culprit, Symptom, count

SYMPTOMS = {
    "nonfinite": "NaN or infinite values",
    "undefined": "the formula has no value",
    "lost": "a triangle is lost",
    "holes": "holes",
    "strays": "stray pixels",
    "slide": "the picture slides",
    "texels": "wrong texels",
    "constant": "a constant is not kept",
    "integer": "an integer truncates to another",
    "depth": "the wrong surface wins",
    "overshoot": "values far outside their range",
    "level": "the wrong mip level",
}
CAUSES = {
    "input": "storing and transforming the vertices",
    "clipping": "the vertices that the clipper makes",
    "snapping": "snapping to subpixels",
    "method": "the method itself; rounding is not the cause",
    "arithmetic": "the method's rounded arithmetic",
    "output": "rounding to the varying's type",
    "shader": "the shader's own arithmetic",
}
LOSSES = {
    "position": "a clip position overflows",
    "distance": "its distance to a clip plane overflows",
    "cut w": "the clipper's w rounds to 0",
    "given w": "a vertex has w = 0, and no plane clips it away",
    "window": "a window position overflows",
    "edges": "its edge functions overflow",
    "dropped": "rounding clips it away, or leaves it no area",
}
LEADING = 3  # symptoms in the verdict line


def printable(text: object) -> str:
    """Users' text with control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def listed(items: Sequence[object], most: int = 8) -> str:
    more = f" and {len(items) - most:,} more" if items[most:] else ""
    return ", ".join(map(printable, items[:most])) + more


def numbered(triangles: Sequence[int]) -> str:
    return f"triangle{'s' if triangles[1:] else ''} {listed(triangles)}"


def clean(summary: Summary) -> str:
    """The word, with the threshold if that allows a slide which can be seen."""
    lenient = summary.threshold_px > VISIBLE_SLIDE_PX
    return f"Clean, if a slide of {summary.threshold_px:g} px is allowed" if lenient else "Clean"


def verdict_line(summary: Summary) -> str:
    if summary.verdict == NOTHING:
        if summary.picture.pixels:
            return "Nothing is measured: no visible pixel is drawn with a value."
        return "Nothing is drawn, so there is no error to measure."
    if summary.verdict == CLEAN:
        return (
            f"{clean(summary)}: the error does not show on {count(summary.picture.pixels, 'visible pixel')}."
        )
    return symptoms_line(summary)


def symptoms_line(summary: Summary) -> str:
    """The verdict in a sentence, where something shows or is in doubt."""
    weight, opening = ("shows", "The error SHOWS") if summary.verdict == SHOWS else ("doubt", "No verdict")
    found = [symptom_text(summary, symptom) for symptom in summary.symptoms if symptom.weight == weight]
    more = f"; and {len(found) - LEADING:,} more" if found[LEADING:] else ""
    return f"{opening}: {'; '.join(found[:LEADING])}{more}."


def symptom_text(summary: Summary, symptom: Symptom) -> str:
    if symptom.output is None:
        return symptom.text
    return f"{printable(summary.attributes[symptom.output].name)} {symptom.text}"


def culprit_text(c: Culprit) -> str:
    """Such as "length in float16, for d (lamp.frag:7), gives inf"."""
    what = f"rounding to {c.type}" if c.operation == "cast" else f"{c.operation} in {c.type}"
    place = f" ({PurePath(c.file).name}:{c.line})" if c.line else ""
    return printable(f"{what}, for {c.variable}{place}, gives {c.value:.6g}")


def in_units(a: AttributeSummary, size: float) -> str:
    """A difference in a component, in texels if it has them."""
    texels = a.purpose.texture_size
    return f"{size * texels:.3g} texels" if texels else f"{size:.3g}"


def cause_text(a: AttributeSummary, cause: Cause) -> str:
    """A cause in the user's terms, such as "uv is near 3000, where float32's step is 0.25 texel"."""
    on_edges = "pixel centres sit on texel edges, where any error decides. This one is from "
    return on_edges * (list(a.spots) == ["texels"]) + _source(a, cause)


def _source(a: AttributeSummary, cause: Cause) -> str:
    if cause.stage == "vertex":
        return "the vertices themselves hold a NaN or an infinity"
    if cause.stage == "extrapolation":
        return "it is evaluated at a pixel's centre that lies outside its triangle; rounding is not the cause"
    if cause.stage == "clipping" and not cause.rounding:
        return "the way that the clipper mixes it; rounding is not the cause"
    if cause.culprit:
        whose = CAUSES["shader"] if cause.rounding else "even an exact shader has no value here"
        return f"{whose}: {culprit_text(cause.culprit)}"
    if not (coarse := cause.coarse):
        return CAUSES[cause.stage]
    name, size = printable(coarse.name or a.name), f"{float(f'{coarse.size:.3g}'):.9g}"
    subject = {
        "value": f"{name} is near {size}",
        "vertex value": f"{name} reaches {size} at a vertex",
        "position": f"a position reaches {size}",
        "clip position": f"a clip position reaches {size}",
    }[coarse.what]
    in_texels = a.texels and a.kind == "texture" and not coarse.name and coarse.what.endswith("value")
    step = f"{coarse.step * a.texels.size:.3g} texel" if a.texels and in_texels else f"{coarse.step:.3g}"
    return f"{CAUSES[cause.stage]}: {subject}, where {coarse.type}'s step is {step}"


def finding_lines(summary: Summary) -> Iterator[str]:
    """Lost triangles, holes, and what looks guilty."""
    picture = summary.picture
    yield from (f"triangle {lost.triangle} is lost, because {LOSSES[lost.cause]}" for lost in summary.lost)
    if unexplained := picture.lost[len(summary.lost) :]:
        yield f"lost: {numbered(unexplained)}"
    marks = {
        "holes": picture.hole_pixels,
        "strays": picture.stray_pixels,
        "drawn twice": picture.double_pixels,
    }
    for label, pixels in marks.items():
        if len(pixels):
            yield f"{label}: {count(len(pixels), 'pixel')}, the first at {pixels[0, 0]},{pixels[0, 1]}"
    innocent = "rounding is innocent, but " if summary.verdict == CLEAN else ""
    for suspect in summary.suspects:
        yield f"suspect: {innocent if suspect.kind != 'area' else ''}{_suspicion(suspect)}"


def _suspicion(s: Suspect) -> str:
    where = numbered(s.triangles)
    if s.kind == "area":
        return f"only rounding gives {where} an area: rounded to {s.type} it covers {s.pixels:,} pixels"
    if s.kind == "lone w":
        others = " and ".join(f"{w:.4g}" for w in s.w if w != 1)
        return f"one w is exactly 1 beside {others} in {where}; was that vertex divided by its w?"
    cut = f", and the depth planes cut away most of the triangle ({s.cut_share:.0%})" if s.cut_share else ""
    return f"z is not linear in w, as a projection would make it, in {where}{cut}"


def judged_as(purpose: Purpose) -> str:
    """A kind with its floor, such as "color (guessed; floor half an 8-bit step)"."""
    floors = {
        "texture": f"floor 1/256 texel at size {SAMPLER_STEP / purpose.floor:.0f}",
        "color": f"floor {'an' if purpose.is_shaded_color else 'half an'} 8-bit step",
        "direction": f"floor a turn of {math.degrees(purpose.floor):.3g} degrees",
        "value": f"floor {purpose.floor:.3g}",
        "integer": "must truncate to the same number",
        "depth": "must let the right surface win",
    }
    floor = floors[purpose.kind] if purpose.tolerance is None else f"tolerance {purpose.tolerance:.3g}"
    return f"{purpose.kind} ({'guessed; ' if purpose.guessed else ''}{floor})"
