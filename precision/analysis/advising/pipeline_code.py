"""The lines of code behind the cures that change a rasterizer's arithmetic, method or settings."""

from precision.numbers import names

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
