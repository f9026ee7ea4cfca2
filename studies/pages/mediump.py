"""The page of mediump."""

from collections.abc import Sequence

import pandas as pd

from precision.report import Page, readable
from precision.study.tallies import rows_of

USES = {  # each one's title, its formula, and what its size is
    "repeat": ("repeating texture", "fract(u)", "u"),
    "scroll": ("scrolling texture", "fract(u + t / 4)", "seconds"),
    "wave": ("wave", "sin(u + t) / 2", "seconds"),
    "hash": ("sine hash", "fract(sin(12.9898 * u) * 43758.5453)", "u"),
    "length": ("length", "length(v)", "about its length"),
    "long_vector": ("long vector", "normalize(v)", "about its length"),
    "short_vector": ("short vector", "normalize(v)", "about 1 / its length"),
    "to_light": ("direction to a light 1 m away", "normalize(light - p)", "metres from the origin"),
    "derivative": ("normal from 1 cm pixels", "normalize(vec2(dFdx(p), 0.01))", "metres from the origin"),
    "specular": ("specular highlight", "pow(cosine, n)", "n"),
    "gamma": ("gamma", "pow(c, 1 / 2.2)", "1 / c − 1"),
    "depth": ("distance from depth", "1 / (1 - z)", "distance / near − 1"),
}
LABELS = {name: title for name, (title, _, _) in USES.items()} | {"worst_over_limit": "error / limit"}


def _cell(holds_to: float, ended_by: str) -> str:
    if ended_by == "nothing":
        return "throughout"
    size = readable(holds_to) if holds_to else "nowhere"
    return size if ended_by == "error" else f"{size}, then NaN or ∞"


# fmt: off
def report(page: Page, numbers: Sequence[str], sweep: pd.DataFrame, ranges: pd.DataFrame) -> None:
    own = rows_of(ranges, number=numbers[0]).set_index("use")
    ends = own.ended_by.reindex(list(USES), fill_value="nothing")
    breaks = (ends != "nothing") & (own.holds_to > 0)
    is_short = breaks[["repeat", "scroll", "length"]].all()
    page.section("Rounding error", 9)
    page.answer("""In {numbers[0]}, a coordinate in a texture of {texture_size} texels stays within {texels}
        texel up to {repeat}, a scrolling one for {scroll} s, and `length` holds up to about {length}. Of the
        uses tried, {ended} break within the sweep.""",
        when=is_short, otherwise="In {numbers[0]}, {ended} of the uses tried break within the sweep.")
    page.text("""Each cell is the size up to which every sample is within its limit: {texels} texel, 0.2°
        for a direction, and for a colour {step}, which is also the share that a distance may be off by. Sizes
        go by whole binades from 1/16, and *throughout* is as far as 2 to the power {binades}.""")
    cells = ranges.assign(cell=list(map(_cell, ranges.holds_to, ranges.ended_by)))
    cells = cells.pivot(index="use", columns="number", values="cell").reindex(list(USES), columns=numbers)
    words = pd.DataFrame(USES.values(), list(USES), ["use", "formula", "size"])
    page.table(pd.concat([words, cells.fillna("not run")], axis=1).reset_index(drop=True))
    page.lines(
        "sweep", "The worst sample in each binade, in the first two number types. A cross marks NaN or ∞.",
        sweep[sweep.number.isin(numbers[:2]) & (sweep["size"] <= 2**24)],
        x="size", y="worst_over_limit", col="use", thresholds={"limit": 1}, labels=LABELS,
    )
    page.text("## What ends each range")
    page.text("""
        **Offsets use up the digits.** A coordinate, a time or a position is large, and what matters is a
        small part of it. The error grows with the size, so a wider type only puts off the end:
        in {numbers[1]} the coordinate holds up to {repeat_second} and the scrolling for {scroll_second} s.
        Taking the offset out on the CPU, in double, removes it.""",
        when=is_short and ends["scroll"] == "error" and page["scroll_second"] > page["scroll"])
    overflows = ends["length"] == "NaN or infinity"
    page.text("""
        **Squares overflow.** `length` and `normalize` square their operand, so they last only to the root of
        the type's largest number. Past {length} a length is infinite, and past {long_vector} a normalized
        vector is wrong with no NaN to show for it, since a finite number over infinity is zero.""",
        when=overflows and ends["long_vector"] == "error")
    page.text("""
        **An exponent multiplies the error of its base.** A highlight holds up to a shininess of {specular},
        while gamma, whose exponent is under 1, holds throughout.""",
        when=breaks["specular"] and ends["gamma"] == "nothing")
    page.text("""
        **The sine hash holds nowhere**: it keeps only the digits that rounding has spoiled, so its values
        belong to the type and the device.""", when=page["hash"] == 0)
    page.text("`precision tune` answers the same question for a shader of your own, variable by variable.")
    page.rule("""**Keep coordinates, times and positions out of {numbers[0]}.** A scrolling texture of
        {texture_size} texels holds for {scroll} s, and `length` overflows past about {length}.""",
        when=is_short and overflows and page["scroll"] < 60)
