"""One short script per question."""

# These read no file, setting or device, so an interrupted run resumes by itself. Any other study asks first.
SELF_CONTAINED = {
    "affine_error", "camera_roll", "camera_tilt", "constant_depth", "depth_buffers",
    "edge_samples", "far_depth",
    "far_from_origin", "footprint", "formats", "guard_band", "horizon_rows", "mediump", "near_w0", "pitfalls",
    "proven_bounds", "random_triangles", "render_targets", "sky_triangle", "split_choices", "stepping",
    "subdivision", "subpixel", "tilted_spans",
}  # fmt: skip
