"""Every kind of cure, by the name that `--cure` takes."""

from collections.abc import Callable, Iterator

from precision.analysis.advising import (
    depth_cures,
    pipeline_cures,
    rewrite_cures,
    scene_cures,
    shader_cures,
    transform_cures,
)
from precision.analysis.advising.cure import Cure, Situation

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
    "wrap-time": shader_cures.wrap_time,
    "relative": shader_cures.relative_varying,
    "precise": rewrite_cures.precise,
    "rewrite": rewrite_cures.rewrite,
    "widen": rewrite_cures.widen,
    "clamp-pow": shader_cures.clamp_pow,
    "highp": shader_cures.highp,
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
FOR_A_SHADER = (
    "wrap-time",
    "relative",
    "precise",
    "rewrite",
    "widen",
    "clamp-pow",
    "highp",
    "subtract",
    "bias",
)
