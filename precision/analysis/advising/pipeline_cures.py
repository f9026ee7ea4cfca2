"""Cures that change how a scene is drawn: the number types, and the rasterizer's method and settings."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from fractions import Fraction

from precision.analysis.advising.cure import BANDWIDTH, OWN_CHOICE, Cure, Situation, declarations
from precision.measuring import Config
from precision.numbers import names
from precision.numbers.value import NumberType
from precision.pipeline.settings import Settings

CLIPPER = ("noperspective_mix", "flat_from", "carry_weight")  # settings that can change what a value means

# The lines of code behind the cures.
WITHOUT_SUFFIX = {
    "rcp": "float r = rcp(w);\nr += r * (1.0 - w * r);  // one Newton step doubles the bits; or divide",
    "ftz": "_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);",
    "fma": "#pragma STDC FP_CONTRACT OFF  // in a shader, declare the result `precise`",
    **dict.fromkeys(names.MODES, "fesetround(FE_TONEAREST);"),
}
METHODS = {
    "barycentric": "vec3 q = lambda / w;  // lambda: the edge functions over their sum\n"
    "value = dot(q, a) / (q.x + q.y + q.z);",
    "difference": "vec3 q = lambda / w;\nvalue = a[0] + dot(q, a - a[0]) / (q.x + q.y + q.z);",
    "plane": "vec3 p = vec3(pixel - vertex[0].xy, 1);  // a plane is d/dx, d/dy, value at vertex 0\n"
    "value = dot(plane_of_a_over_w, p) / dot(plane_of_1_over_w, p);",
    "homogeneous": "vec3 b = inverse(mat3(v0.xyw, v1.xyw, v2.xyw)) * vec3(ndc, 1);\n"
    "value = dot(b, a) / (b.x + b.y + b.z);",
}
USUAL_SETTING = {  # each at its default
    "noperspective_mix": "cut.value = mix(a0 * w0, a1 * w1, t) / mix(w0, w1, t);",
    "flat_from": "piece.flat_value = triangle.vertex[provoking].flat_value;  // chosen before clipping",
    "carry_weight": "cut.weight = mix(inside.weight, outside.weight, t);",
    "subpixel_bits": "window_xy = (clip.xy / clip.w + 1) * viewport / 2;  // with no rounding to a grid",
    "mix_from": "float t = d_inside / (d_inside - d_outside);\ncut = inside + t * (outside - inside);",
    "mix": "cut = a + t * (b - a);",
    "planes": "for (Plane plane : {near, far, left, right, bottom, top}) polygon = clip(polygon, plane);",
    "vertex_divide": "ndc = clip.xyz / clip.w;",
    "pixel_divide": "value = top / bottom;",
    "slivers": "lambda -= d * dot(lambda, s - s_pixel) / dot(d, s);  // s along the sliver; d = s - mean(s)",
    "anchor": "plane_value = value_at_v0 + dot(gradient, pixel - v0.xy);",
    "guard_band": "d_left = w + x;  // and so for the other three sides",
    "epsilon": "d_w = w - 1e-5;",
    "split": "for (int i = 2; i < n; i++) emit(polygon[0], polygon[i - 1], polygon[i]);",
    "hub": "emit(polygon[0], polygon[i - 1], polygon[i]);  // the fan's hub stays first",
    "planes_visited": "for (Plane plane : planes) polygon = clip(polygon, plane);  // skip none",
    "setup_from": "value = interpolate(snap(window_xy), pixel);  // the positions that coverage used",
    "fuse_transform": "clip.x = fma(m[3].x, v.w, fma(m[2].x, v.z, fma(m[1].x, v.y, m[0].x * v.x)));",
    "fuse_cut_vertices": "window_xy = fma(ndc, viewport / 2, viewport / 2);  // for the clipper's too",
    "window_y": "window_y = (1 - ndc_y_up) * height / 2;  // row 0 is the top",
    "viewport_map": "window_xy = ndc * (viewport / 2) + viewport / 2;",
    "snap_origin": "snapped = round(window_xy * steps) / steps;  // with no half pixel taken off first",
    "snap_rounding": "snapped = roundEven(window_xy * steps) / steps;",
    "coverage": "inside = e > 0 || (e == 0 && is_top_or_left(edge));  // for each edge function e",
    "vertex_order": "set_up(v0, v1, v2);  // as they come, unsorted",
    "gradients": "gradient = numerators / area;",
    "stepping": "plane_value = value_at_anchor + dot(gradient, pixel - anchor);  // at every pixel",
    "weight_as": "value = dot(lambda, a / w) / dot(lambda, k / w);",
    "depth_as_varying": "depth = Varying(depth);  // rounded like any other",
    "depth_rules": "depth += constant * least_step(format) + slope * max(abs(dz_dx), abs(dz_dy));",
    "sample_w": "value = a_over_w(sample_xy) / one_over_w(sample_xy);  // both at the same point",
    "derivatives": "vec2 across = dFdxCoarse(uv), down = dFdyCoarse(uv);",
}


def plain_arithmetic(s: Situation) -> Iterator[Cure]:
    """Drop each of the number type's suffixes, then all of them, then take float32."""
    cost = OWN_CHOICE if "number" in s.given else s.rasterizer_cost
    base, *suffixes = s.config.number.name.split(":")
    for dropped in [[suffix] for suffix in suffixes] + [suffixes] * (len(suffixes) > 1):
        name = ":".join([base, *(suffix for suffix in suffixes if suffix not in dropped)])
        code = "\n".join(WITHOUT_SUFFIX[suffix[:3]] for suffix in dropped)
        yield Cure(f"compute without :{' and :'.join(dropped)}", cost, code, options={"number": name})
    if _is_coarser(s.config.number, names.number("float32")):
        cost = BANDWIDTH if "number" in s.given else cost
        yield Cure("compute in float32", cost, "precision highp float;", options={"number": "float32"})


def wider_storage(s: Situation) -> Iterator[Cure]:
    number = s.config.number
    if any(_loses(own, number) for own in (s.config.storage, *map(s.config.storage_of, s.case.components))):
        options = dict.fromkeys(["storage", *s.given.keys() & {"attribute_storage"}], number.name)
        code = "glVertexAttribPointer(index, size, GL_FLOAT, GL_FALSE, stride, 0);  // not GL_HALF_FLOAT"
        yield Cure(f"store vertices as {number.name}", BANDWIDTH, code, options=options)


def wider_varying(s: Situation) -> Iterator[Cure]:
    number = s.config.number
    if narrow := [c.name for c in s.case.components if _loses(s.config.varying_of(c), number)]:
        code = "// vertex shader, and `in highp` in the fragment shader\n"
        code += declarations("out highp", s.case, narrow)
        yield Cure(f"widen the varying to {number.name}", BANDWIDTH, code, options={"varying": number.name})


def usual_clipper(s: Situation) -> Iterator[Cure]:
    return _undone(s, CLIPPER)


def usual_setting(s: Situation) -> Iterator[Cure]:
    others = (field.name for field in fields(Settings) if field.name not in (*CLIPPER, "transform"))
    return _undone(s, (name for name in others if name != "method" or s.given.get("profile")))


def anchor(s: Situation) -> Iterator[Cure]:
    now = s.config.settings
    if isinstance(now.method, str) and now.method.startswith(("plane", "incremental", "spans")):
        for other in (other for other in (0, 1, 2, "origin") if other != now.anchor):
            place = "the origin" if other == "origin" else f"vertex {other}"
            point = "vec2(0)" if other == "origin" else f"v{other}.xy"
            code = f"plane_value = value_at_anchor + dot(gradient, pixel - {point});"
            action = f"anchor the plane equations at {place}"
            yield Cure(action, s.rasterizer_cost, code, options={"anchor": other})


def method(s: Situation) -> Iterator[Cure]:
    for other, code in METHODS.items():
        if other != s.config.settings.method:
            yield Cure(f"use the {other} method", s.rasterizer_cost, code, options={"method": other})


def guard_band(s: Situation) -> Iterator[Cure]:
    now = s.config.settings
    for band in (4, 64, 1024):
        if now.method != "homogeneous" and band > Fraction(now.guard_band):
            code = f"d_left = {band}.0 * w + x;  // and so for the other three sides; then scissor"
            action = f"clip to a guard band of {band} viewports"
            yield Cure(action, s.rasterizer_cost, code, options={"guard_band": band})


def unsnapped_setup(s: Situation) -> Iterator[Cure]:
    if s.config.settings.subpixel_bits is not None and s.config.settings.setup_from == "snapped":
        code = "inside = covers(snap(window_xy), pixel);\nvalue = interpolate(window_xy, pixel);"
        action = "interpolate from unsnapped positions"
        yield Cure(action, s.rasterizer_cost, code, options={"setup_from": "unsnapped"})


def _undone(s: Situation, settings: Iterable[str]) -> Iterator[Cure]:
    """Each of these settings that the user changed, put back to the profile's value or the default."""
    usual = Config.of(profile=s.given.get("profile")).settings
    for name in settings:
        if name in s.given and getattr(s.config.settings, name) != (value := getattr(usual, name)):
            value = "off" if value is None else value
            typed = ",".join(value) if isinstance(value, tuple) else str(value).lower()
            code = f"// none: leave {name} out, since the device has {typed} by itself"
            code = code if s.given.get("profile") else USUAL_SETTING[name]
            yield Cure(f"put {name} back to {typed}", OWN_CHOICE, code, options={name: value}, target=name)


def _is_coarser(own: NumberType, other: NumberType) -> bool:
    """Whether `own` has the wider steps, near 1 or near 0."""
    return any(own.spacing(x) > other.spacing(x) for x in (Fraction(1), Fraction(1, 2**60)))


def _loses(own: NumberType, number: NumberType) -> bool:
    """Whether a type for storage or varyings can spoil what the arithmetic's own would keep."""
    return own != number and not _is_coarser(number, own)
