"""The page of `sky_triangle`."""

import math
from typing import Any

import pandas as pd

from precision.report import Page
from precision.studies.sky_triangle import CRITERIA

LABELS = {
    "by_direction": "from the interpolated direction",
    "by_angles": "from interpolated angles",
    "direction_rad": "worst angle from the ray (rad)",
    "lookup_deg": "angle from the ray (degrees)",
    "size_deg": "diameter of its circumcircle (degrees)",
    "coordinates_below_60": "coordinates, below 60°",
    "error_deg": "worst error (degrees)",
}


def report(
    page: Page,
    rays: pd.DataFrame,
    picture: pd.DataFrame,
    by_size: pd.DataFrame,
    domes: pd.DataFrame,
    needed: pd.DataFrame,
    texture_width: int,
) -> None:
    rounding = math.degrees(rays.query("method != 'affine'")["direction_rad"].max())
    is_ray = page["faults"] == 0 and rounding < page["angle_lookup_worst"] / 100
    page.values["direction_rad"] = page[f"direction_worst_rad_{rays['number'].iloc[0]}"]
    page.section("Open questions", 2)
    page.answer(
        """Yes, to {direction_rad} rad in {numbers[0]}, while interpolated angles miss the ray by
        {angle_lookup_worst}°, and need a dome of {segments_angle} segments to stay within a texel of a map
        {texture_width} wide.""",
        when=is_ray,
    )
    page.faults(rays)
    both = picture.melt(["x", "y"], ["by_direction", "by_angles"], "way", "check")
    caption = "Checks of 10° in azimuth and elevation, in float32."
    page.scene("sky", caption, both, check="check", col="way", labels=LABELS)
    page.text("""## The direction is the ray

        Perspective correction gives the mix of the three directions that projects onto the pixel, and that is
        the pixel's ray. In rationals the true direction lands {truth_off_ray} px from its pixel. What the
        pipeline draws is this far from it, in radians; `affine` has no correction:""")
    page.worst(rays, "direction_rad", "method")
    caption = "The worst angle between the interpolated direction and the ray. Each dot is one camera."
    page.plot(
        "rays", caption, rays, "swarmplot", value="direction_rad", x="method", hue="number", labels=LABELS
    )
    page.text(
        """This holds for the direction only. Its length falls to {shortest}, so normalise it for anything but
        a cube map.

        ## Angles are not linear

        Interpolated azimuth and elevation point up to {angle_lookup_worst}° away, or {angle_lookup_texels}
        texels of a map {texture_width} wide. That is the method's error, and no number type removes it.""",
        when=is_ray,
    )
    caption = "The error of a lookup by interpolated angles, in float32."
    page.heat_map("lookup", caption, picture, value="lookup_deg", log=False, labels=LABELS)
    page.text(
        """The error of a small triangle grows as its size to the power {exponent_horizon} on the horizon,
        {exponent_45} at 45° and {exponent_pole} on the pole, where a triangle is out by a fixed share of its
        size. Across the seam, where azimuth jumps from 180° to −180°, the power is {exponent_seam}: even the
        smallest triangle looks {smallest_seam}° away. Letting azimuth run on past 180° cures that, and leaves
        the power {exponent_unwrapped}. No choice of azimuths cures a triangle around the pole.""",
        when=page["exponent_unwrapped"] > page["exponent_pole"] > page["exponent_seam"],
    )
    texel = {f"one texel of {texture_width}": 360 / texture_width}
    shown: dict[str, Any] = {"thresholds": texel, "labels": LABELS}
    caption = """The worst of equilateral triangles, each turned eight ways, in {lookup_number}. The unwrapped
        seam is at elevation 0°."""
    page.lines("by_size", caption, by_size, x="size_deg", y="lookup_deg", hue="place", **shown)
    page.text("""## How fine a dome must be

        Take square cells, vertices doubled along the seam, and at the pole a tip for each wedge that holds
        its middle azimuth. For a map {texture_width} wide, the answer depends on what "one texel" means:

        - **As an angle**, which is what the eye sees: {segments_angle} segments around, or {triangles_angle}
          triangles in the hemisphere. This grows as the square root of the map's width.
        - **As texture coordinates**, up to an elevation of 60°: {segments_coordinates_below_60} segments.
        - **As texture coordinates, up to the pole**, where texels become needles: {segments_coordinates}
          segments and {triangles_coordinates} triangles. The tip is out by half a wedge, so this grows with
          the width itself.""")
    caption = "A dome's worst lookup, in {lookup_number}."
    page.lines("domes", caption, domes, x="segments", y="error_deg", hue="criterion", **shown)
    table = needed.pivot(index="texture_width", columns="criterion", values="segments")[list(CRITERIA)]
    page.table(table.rename(columns=lambda c: f"segments: {LABELS.get(c, c)}").rename_axis("map width"))
    page.rule(
        """**For a sky, interpolate the direction, and find its angles per pixel.** One triangle is then right
        to rounding, where interpolated angles are {angle_lookup_worst}° out.""",
        when=is_ray,
    )
