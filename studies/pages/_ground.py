"""What the pages about the checkered ground share."""

from typing import Any

import pandas as pd

from precision.report import Page
from precision.studies.scenes.ground import HEIGHT, VIEWPORT

LABELS = {"below_px": "distance below the horizon (px)", "slide_px": "slide (px)", "error": "error (checks)"}
SEAM: dict[str, Any] = {"color": "#e4002b", "linewidth": 1.2, "linestyle": "--"}


def show(page: Page, name: str, caption: str, pictures: pd.DataFrame, **options: Any) -> Any:
    """Put `picture`'s tables on the page, and return the panels."""
    shares = pictures.assign(dark=pictures["dark_percent"] / 100)
    figure = page.scene(name, caption, shares, check="dark", frame=VIEWPORT, **options)
    figure.axes[0].set_ylim(HEIGHT, 50)  # less sky; the panels share their axes
    figure.set_figwidth(9.6)
    return figure.axes
