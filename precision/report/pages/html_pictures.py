"""The pictures on a page, as PNG: an attribute drawn as a checkerboard, and maps of its error."""

import io
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from PIL import Image, ImageDraw

from precision.analysis.picturing.cells import STATES, ErrorMap, View
from precision.analysis.picturing.close_up import FilmFrame
from precision.report.figures import maps, style
from precision.report.terminal.text import printable
from precision.scene.outputs import Output
from precision.verdict import AttributeSummary

WIDTH = 512  # of a close-up, in screen pixels
CHECK_CELLS = 12  # how wide a check should look, but at most a fifth of its picture
PANELS = ("as computed", "as it should be")
MARK = "#ff9d00"


@dataclass(frozen=True)
class Checks:
    """A checkerboard in one or two components."""

    names: list[str]
    sizes: np.ndarray  # of a check, in each component's units
    # A third of a check keeps their edges off round numbers, where an error of any size would flip them.
    phase: float = 1 / 3
    one_per_pixel: bool = False  # a magnified pixel shows only the check at its centre

    @classmethod
    def fitting(cls, view: View, components: list[Output]) -> "Checks":
        """Checks of a power of two, in texels if there are any, that are easy to see in `view`."""
        width = min(CHECK_CELLS, view.window.columns / 5) * view.window.step
        sizes = []
        for c, slopes in zip(components, _slopes(view).T, strict=True):
            texels, slopes = c.texture_size or 1, slopes[slopes > 0]
            power = np.round(np.log2(np.median(slopes) * width * texels)) if len(slopes) else 0
            sizes.append(2.0 ** np.clip(power, -1000, 1000) / texels)
        return cls([c.name for c in components], np.array(sizes))

    @classmethod
    def showing(cls, found: AttributeSummary, view: View, components: list[Output]) -> "Checks":
        """Checks in which the attribute's first fault can be seen."""
        checks = cls.fitting(view, components)
        if "depth" in found.spots:
            return cls([], np.full(len(components), np.inf))
        match next(iter(found.spots), None):
            case "texels" | "integer" if _zoom(view) < 16:  # too far off to tell single texels apart
                return replace(checks, phase=0)
            case "texels" | "integer":
                return cls(checks.names, 1 / np.array([c.texture_size or 1 for c in components]), 0, True)
            case "constant":
                return cls(checks.names, np.full(len(components), found.spots["constant"].worst), 1 / 3, True)
        return checks

    def __str__(self) -> str:
        if not self.names:
            return "Orange is where the wrong surface wins"
        each = (f"{size:.6g} in {printable(name)}" for name, size in zip(self.names, self.sizes, strict=True))
        return f"{'Checks' if self.names[1:] else 'Stripes'} of {' and '.join(each)}"

    def darkness(self, view: View, computed: bool, zoom: int = 1) -> np.ndarray:
        """(cells, zoom, zoom), 0 to 1. A magnified pixel shows the piece of texture that it stands for."""
        within = ((np.arange(zoom) + 0.5) / zoom - 0.5) * (not self.one_per_pixel)
        across, down = np.moveaxis(np.nan_to_num(view.gradient), -1, 0)[..., None, None]
        with np.errstate(all="ignore"):
            centre = view.truth + view.error if computed else view.truth
            values = centre[..., None, None] + across * within + down * within[:, None]
            dark = np.floor(values / self.sizes[:, None, None] + self.phase).sum(axis=1) % 2
            # Checks too fine to draw fade to their mean, as they would under a mipmap.
            fineness = (_slopes(view) / self.sizes).max(axis=1) * view.window.step / zoom
            return 0.5 + (dark - 0.5) * (1.5 - 2 * fineness).clip(0, 1)[:, None, None]


def scene(view: View, checks: Checks, viewport: tuple[int, int]) -> bytes | None:
    """The whole frame as computed, beside the frame as it should be. None if no cell shows it."""
    seen = ~np.isnan(view.truth[:, 0]) | (view.state > 0)
    if not seen.any():
        return None
    panels = (
        _table(view.window.corners(), view.state * computed, check=checks.darkness(view, computed).ravel())[
            seen
        ]
        for computed in (True, False)
    )
    table = pd.concat([rows.assign(panel=name) for rows, name in zip(panels, PANELS, strict=True)])
    with style.theme():
        return style.png(maps.scene(table, check="check", col="panel", frame=viewport))


def heat_map(errors: ErrorMap, quantity: str, viewport: tuple[int, int]) -> bytes:
    table = _table(errors.pixels, errors.state, **{quantity: errors.worst[quantity]})
    labels = {"slide_px": "slide (pixels)", "error": "absolute error (the attribute's units)"}
    labels |= {"overshoot": "overshoot (the attribute's units)", "level": "error (mip levels)"}
    with style.theme():
        return style.png(maps.heat_map(table, value=quantity, frame=viewport, labels=labels))


def blink(view: View, checks: Checks, pixel: tuple[int, int]) -> list[tuple[str, bytes]]:
    """A close-up as computed and as it should be, each with its label, and with `pixel` outlined."""
    zoom = _zoom(view)
    x, y = np.subtract(pixel, view.window[:2]) * zoom
    images = [_magnified(view, checks, computed) for computed in (True, False)]
    for image in images:
        ImageDraw.Draw(image).rectangle(
            (x, y, x + zoom - 1, y + zoom - 1), outline=MARK if checks.names else "black", width=2
        )
    return list(zip(PANELS, map(_png, images), strict=True))


def following(frame: FilmFrame, checks: Checks) -> bytes:
    """Both close-ups side by side, centred on the frame's point, with a corner of the checks put there."""
    view = frame.view._replace(truth=frame.view.truth - frame.value)
    zoom, (left, top, columns, rows, _) = _zoom(view), view.window
    width, height = (columns - 1) * zoom, (rows - 1) * zoom
    x, y = (round((at - start) * zoom) for at, start in zip(frame.point, (left, top), strict=True))
    both = Image.new("RGB", (2 * width + 8, height), "white")
    for computed, start in (True, 0), (False, width + 8):
        image = _magnified(view, replace(checks, phase=0), computed)
        for reach in (-20, 0), (0, -20):
            ImageDraw.Draw(image).line([x + reach[0], y + reach[1], x - reach[0], y - reach[1]], MARK, 2)
        both.paste(image.crop((x - width // 2, y - height // 2, x + width // 2, y + height // 2)), (start, 0))
    return _png(both)


def magnified(view: View) -> str:
    return f"Each pixel is drawn {_zoom(view)} times as large."


def _zoom(view: View) -> int:
    return round(WIDTH / max(view.window.columns, view.window.rows))


def _magnified(view: View, checks: Checks, computed: bool) -> Image.Image:
    zoom, window = _zoom(view), view.window
    dark = checks.darkness(view, computed, zoom)[..., None]
    colours = np.where(
        np.isnan(dark), to_rgb(maps.SKY), maps.CHECKS[0] + dark * (maps.CHECKS[1] - maps.CHECKS[0])
    )
    for state in ("fight", "stray", "hole", "nonfinite") if computed else ():
        colours[view.state == STATES.index(state)] = to_rgb(maps.STATES[state][1])
    rows = colours.reshape(window.rows, window.columns, zoom, zoom, 3).swapaxes(1, 2)
    return Image.fromarray(np.uint8(255 * rows.reshape(window.rows * zoom, -1, 3)))


def _slopes(view: View) -> np.ndarray:
    return np.nan_to_num(np.hypot(*np.moveaxis(view.gradient, -1, 0)))


def _table(pixels: np.ndarray, state: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {"x": pixels[:, 0], "y": pixels[:, 1], "status": np.array(STATES, object)[state], **columns}
    )


def _png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.quantize(64, dither=Image.Dither.NONE).save(file, "png")
    return file.getvalue()
