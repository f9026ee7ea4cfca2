"""The page of far_from_origin."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from precision.report import VISIBLE, Page, readable
from precision.studies.far_from_origin import WAYS
from precision.study.tallies import rows_of

LABELS = WAYS | {"distance_m": "distance from the origin (m)", "worst_slide_px": "slide (px)", "way": "way"}


# fmt: off
def report(page: Page, slides: pd.DataFrame, limits: pd.DataFrame, numbers: Sequence[str]) -> None:
    own = rows_of(slides, number=numbers[0])
    plain = [page[f"holds_{way}_m"] for way in ("world", "chain", "premultiplied")]
    alike = 0 < min(plain) <= max(plain) < min(10 * min(plain), page["farthest_m"])
    wide_wins = 0 < 100 * max(plain) < page["holds_premultiplied64_m"]
    relative_holds = page["holds_camera_relative_m"] == page["farthest_m"]
    page.section("Rounding error", 0)
    page.answer("""In {numbers[0]}, VP·(M·v) holds to about {holds_chain_m} m. With MVP formed in float64 that
        becomes {holds_premultiplied64_m} m, and camera-relative stays within {camera_relative_px} px all the
        way to {farthest_m} m.""", when=wide_wins and relative_holds and page["holds_chain_m"] > 0,
        otherwise="""In {numbers[0]}, VP·(M·v) holds to {holds_chain_m} m, MVP formed in float64 to
        {holds_premultiplied64_m} m, and camera-relative to {holds_camera_relative_m} m, in a sweep that ends
        at {farthest_m} m.""")
    page.faults(own)
    curves = partial(
        page.lines, x="distance_m", y="worst_slide_px", hue="way", thresholds=VISIBLE, labels=LABELS
    )
    curves("slide", "The worst sampled slide of the road's texture in {numbers[0]}.", own)
    page.text("""
        ## What each way loses

        A model matrix alone does not help.
        Vertices in world space hold to {holds_world_m} m, VP·(M·v) to {holds_chain_m} m, and an MVP that is
        formed in {numbers[0]} to {holds_premultiplied_m} m. Each rounds the object's place and the eye's
        place as two large numbers, and only then takes one from the other. What is lost changes as the camera
        moves, which is seen as jitter.""", when=alike)
    page.text("""
        The two cures subtract first and round afterwards. The MVP of an object in view holds only small
        numbers, so one that is formed in float64 loses little when it is rounded, until float64 itself runs
        out. Camera-relative takes the eye from the model's translation. Here that is done exactly; an engine
        that does it in float64 meets float64's limit too.""", when=wide_wins and relative_holds)
    page.text("""
        ## How far each way holds

        In metres, for a surface 2 m from the eye at 1080 rows. The distance grows in proportion to how far
        away the nearest surface is, and shrinks in proportion to the resolution and the zoom.""")
    words = {0: "nowhere", np.inf: "everywhere tried"}
    cells = limits.assign(way=limits.way.map(WAYS))
    cells["cell"] = [words.get(metres) or readable(metres) for metres in limits.holds_to_m]
    page.table(cells.pivot_table("cell", "way", "number", "first", sort=False))
    curves("numbers", "The same in each number type.", slides, col="number")
    page.values["least_m"] = min(plain)
    page.rule("""**Past about {least_m} m from the origin in {numbers[0]}, subtract before you
        round.** Give each object its own origin, and either form MVP in float64 or draw relative to the
        camera.""", when=wide_wins and relative_holds and min(plain) > 0)
