"""Every kind of cure for a case, by the name that `--cure` takes."""

from collections.abc import Callable, Iterator
from functools import partial

from precision.analysis.advising import case_shader, depth_cures, pipeline_cures, scene_cures, transform_cures
from precision.analysis.advising.cure import Cure, Situation
from precision.analysis.advising.shader_cures import SHADER_KINDS

# In the order in which they are combined: types and settings, then the scene, then the rasterizer.
KINDS: dict[str, Callable[[Situation], Iterator[Cure]]] = {
    "arithmetic": pipeline_cures.plain_arithmetic,
    "storage": pipeline_cures.wider_storage,
    "varying": pipeline_cures.wider_varying,
    "clipper": pipeline_cures.usual_clipper,
    "setting": pipeline_cures.usual_setting,
    "camera-relative": transform_cures.camera_relative,
    "mvp-float64": transform_cures.mvp_in_float64,
    "origins": transform_cures.origins,
    "wrap-time": case_shader.wrap_time,
    "relative": case_shader.relative_varying,
    "precise": partial(case_shader.in_text, "precise"),
    "rewrite": partial(case_shader.in_text, "rewrite"),
    "widen": partial(case_shader.in_text, "widen"),
    "clamp-pow": case_shader.clamp_pow,
    "highp": partial(case_shader.in_text, "highp"),
    "subtract": scene_cures.subtract_offset,
    "subdivide": scene_cures.subdivide_near,
    "subdivide-evenly": scene_cures.subdivide_evenly,
    "directions": scene_cures.directions,
    "ray-cast": scene_cures.ray_cast,
    "reversed-depth": depth_cures.reversed_depth,
    "depth-format": depth_cures.wider_buffer,
    "depth-test": depth_cures.depth_test,
    "near-plane": scene_cures.near_plane,
    "depth-bias": depth_cures.depth_bias,
    "flat": scene_cures.flat,
    "centroid": scene_cures.centroid,
    "bias": scene_cures.bias,
    "anchor": pipeline_cures.anchor,
    "method": pipeline_cures.method,
    "guard-band": pipeline_cures.guard_band,
    "unsnapped": pipeline_cures.unsnapped_setup,
}
# Those that can touch a fault which lies wholly in the shader. A smaller varying rounds better there too.
FOR_A_SHADER = (*SHADER_KINDS, "wrap-time", "relative", "clamp-pow", "subtract", "bias")
