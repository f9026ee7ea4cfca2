"""The page of render_targets."""

from collections.abc import Sequence

import pandas as pd

from precision.report import Page, readable

LABELS = {
    "lost": "share lost each frame",
    "left_steps": "left of white (steps)",
    "worst_steps": "worst error (steps)",
    "jump_steps": "jump (steps)",
    "level": "displayed level (of 255)",
    "add": "added",
    "over": "blended over",
}
BEYOND = {"clamped": ", then clamped", "not finite": ", then ∞ or NaN", "kept": ""}


# fmt: off
def report(
    page: Page, numbers: Sequence[str], keeps: Sequence[float], steps: float,
    fades: pd.DataFrame, layers: pd.DataFrame, ranges: pd.DataFrame, gradients: pd.DataFrame,
) -> None:
    ids = ["".join(filter(str.isalnum, number)) for number in numbers]
    found = pd.DataFrame(
        {what: [page[f"{what}_{id}"] for id in ids] for what in ("left", "layers", "most", "bands")}, numbers
    )
    page.values |= found.iloc[0].to_dict()
    sticks = fades.stuck & (fades.left_steps - fades.true_steps > steps)
    first_sticks = sticks.groupby(fades.number, sort=False, observed=True).first()
    bears_all = found.layers == layers.layers.max()
    shows = {"shows": steps}

    page.section("Rounding error", 10)
    page.answer("""In {numbers[0]}, a trail that keeps {keeps[0]} a frame sticks at {left:.0f} of 255,
        blending holds for {layers} layers, and linear light bands up to level {bands}.""",
        when=first_sticks.iloc[0] and not bears_all.iloc[0] and page["bands"] > 0,
        otherwise="""In {numbers[0]}, a fade leaves {left} of 255 after {frames} frames, and blending holds
        for at least {layers} layers.""")
    page.text("""An error or a jump shows above {steps} steps of 1/255. The fade keeps {keeps[0]} a frame, for
        {frames} frames. Layers are tried in powers of two.""")
    page.table(pd.DataFrame({
        "channel": numbers,
        "a fade sticks at (of 255)": found.left.map(readable).where(first_sticks, "nothing that shows"),
        "layers borne": found.layers.map(readable).where(~bears_all, "all that were tried"),
        "keeps up to": found.most.map(readable) + ranges.set_index("number").beyond.map(BEYOND).astype(str),
        "linear light bands up to level": found.bands.map(readable).where(found.bands > 0, "nowhere"),
    }).reset_index(drop=True))

    page.text("## Fades")
    page.text("""A fade sticks once a frame takes away less than half of the channel's spacing, since the
        store then gives the old value back. The slower the fade, the brighter the ghost that it leaves.""",
        when=sticks.any())
    page.text("""A float's spacing shrinks with its value, so a fade that gets going runs on, but one that is
        too slow for its digits stays at white.""", when=(sticks & (fades.left_steps == 255)).any())
    page.lines(
        "fades", "What is left of white after {frames} frames. Less than 0.001 step is drawn as that.",
        fades.assign(lost=1 - fades.keep, left_steps=fades.left_steps.clip(lower=0.001)),
        x="lost", y="left_steps", thresholds=shows, labels=LABELS,
    )
    page.text("""## Layers

        Equal layers either add up to a colour, or are blended over one another with opacities that add up
        to 1.""")
    page.text("""Equal layers round the same way each time, so their errors add up and do not cancel. A layer
        under half the spacing is lost whole.""", when=not bears_all.all())
    page.lines(
        "layers", "The worst of {samples} colours.",
        layers, x="layers", y="worst_steps", col="blend", thresholds=shows, labels=LABELS,
    )
    page.text("""## Gradients

        A ramp from black to white is stored either as it is displayed, or as linear light that is encoded to
        sRGB afterwards.""")
    page.text("""The encoding stretches the darks, so a spacing that is even in linear light leaves wide gaps
        there.""", when=found.bands.filter(like="unorm").any())
    page.lines(
        "gradients", "The jump up to each level. The ramp's own samples lie 1/32 step apart.",
        gradients, x="level", y="jump_steps", col="holds", thresholds=shows, labels=LABELS,
    )
    page.rule("""**Keep feedback and many faint layers out of {numbers[0]}.** A trail sticks at {left:.0f} of
        255, and blending holds for only {layers} layers.""",
        when=first_sticks.iloc[0] and not bears_all.iloc[0])
    page.rule("""**Clamp light before it goes into float16.** It keeps {most_float16} at most, and an infinity
        spreads through every blur that reads it.""", when="float16" in numbers)
