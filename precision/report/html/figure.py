"""The picture and its controls. Until page.js fills them in, there is only a small picture."""

from precision.report.html.markup import Markup, tag
from precision.report.html.paint import COOL, HOT
from precision.report.html.views import View

MODES = {"wipe": "Wipe", "blink": "Blink", "error": "Error"}
ZOOMS = {"out": ("−", "Zoom out"), "in": ("+", "Zoom in"), "fit": ("Fit", "Show the whole picture")}
KEYS = "The picture. Arrow keys move from pixel to pixel, + and − zoom, and 0 shows all of it."


def figure(views: list[View]) -> Markup:
    choices = [tag("button", view["name"], data_view=n) for n, view in enumerate(views)]
    stage = [
        tag("img", src=views[0]["preview"], alt="The picture as drawn"),
        tag("canvas", tabindex=0, role="application", aria_label=KEYS),
        tag("div", id="handle", role="slider", tabindex=0, aria_label="Wipe between drawn and true"),
    ]
    film = [tag("button", "Play", id="play"), tag("input", type="range", id="step", min=0, aria_label="Step")]
    modes = [tag("button", words, data_mode=mode) for mode, words in MODES.items()]
    zooms = [tag("button", sign, data_zoom=key, aria_label=words) for key, (sign, words) in ZOOMS.items()]
    return tag(
        "figure",
        _group("What to show", choices, id="views") if choices[1:] else None,
        tag("div", tag("span", "As drawn", id="before"), tag("span", id="after"), id="labels"),
        tag("div", tag("div", *stage, id="stage"), id="frame"),
        tag("div", *film, tag("span", id="label"), id="film", hidden=""),
        tag("div", _group("How to compare", modes), _group("Zoom", zooms), id="tools"),
        tag("div", id="readout", aria_live="polite"),
        _scale(),
        tag("figcaption", views[0]["caption"], class_="aside"),
    )


def _group(label: str, buttons: list[Markup], id: str | None = None) -> Markup:
    return tag("div", *buttons, role="group", aria_label=label, id=id)


def _scale() -> Markup:
    """Of the error map, whose colours are a halving apart."""

    def ramp(colors: list[str]) -> Markup:
        return tag("i", style=f"width: 4em; background: linear-gradient(to right, {', '.join(colors)})")

    cool = tag("span", ramp(COOL), f"too small to show, down to 1/{2 ** (len(COOL) - 1)} of that")
    hot = tag("span", ramp(HOT), f"shows, up to {2 ** (len(HOT) - 1)} times over", id="hot", hidden="")
    return tag("div", cool, hot, tag("span", id="marks"), id="scale", class_="aside", hidden="")
