"""The worst attributes of a measured frame, each with all that its part of the page shows."""

from typing import NamedTuple

import numpy as np

from precision.analysis.explaining.explain import Explanation, explanations
from precision.analysis.picturing.cells import CellGrid, Cells, ErrorMap, View
from precision.analysis.picturing.close_up import cells_of, close_up_size, with_partner
from precision.measuring import Measurement, Source
from precision.scene.outputs import Output
from precision.verdict import AttributeSummary, Summary, budget_of

PICTURED = 3  # attributes


class Portrait(NamedTuple):
    found: AttributeSummary  # of the attribute's worst component
    components: list[Output]  # that one, and perhaps one more of its vector
    frame: View | None  # None where only some pixels were measured
    error_map: ErrorMap | None
    pixel: tuple[int, int] | None  # the worst
    close_up: View | None
    explanation: Explanation | None
    budget: dict[str, float] | None  # at the worst slide, or where nothing slides, the worst error


def portraits(measurement: Source, summary: Summary, cells: Cells, whole_frame: bool) -> list[Portrait]:
    """The worst first. `cells` has watched the tiles that `summary` was made from."""
    worst: dict[str, int] = {}
    for index in summary.ranking:
        if summary.attributes[index].pixels:
            worst.setdefault(measurement.truth.case.outputs[index].attribute, index)
    return [_portrait(measurement, summary, cells, i, whole_frame) for i in list(worst.values())[:PICTURED]]


def _portrait(measurement: Source, summary: Summary, cells: Cells, index: int, whole_frame: bool) -> Portrait:
    case, found = measurement.truth.case, summary.attributes[index]
    indices = with_partner(case, index)
    frame, errors = (
        (cells.view(indices, summary), cells.error_map(index, summary)) if whole_frame else (None, None)
    )
    spot = found.slide_px if found.slide_px and found.slide_px.worst else found.error
    budget = budget_of(measurement, index, spot) if spot and isinstance(measurement, Measurement) else None
    portrait = Portrait(found, [case.outputs[i] for i in indices], frame, errors, None, None, None, budget)
    if not (place := cells.first_broken.get(index) or _worst_place(found, summary, whole_frame)):
        return portrait
    triangle, x, y = place
    size = np.minimum(close_up_size(found.seen_slide.worst if found.seen_slide else 0), case.viewport)
    corner = np.clip([x, y] - size // 2, 0, case.viewport - size)
    near = cells_of(measurement, CellGrid(*corner, *size)).view(indices, summary)
    # Values that a device drew have no operations to explain.
    explained = []
    if isinstance(measurement, Measurement):
        explained = explanations(measurement, (x, y), triangle, found.name)
    return portrait._replace(pixel=(x, y), close_up=near, explanation=next(iter(explained), None))


def _worst_place(
    found: AttributeSummary, summary: Summary, whole_frame: bool
) -> tuple[int | None, int, int] | None:
    """Triangle, x and y: where the attribute shows, or a hole or stray, or its worst slide or error."""
    for pixels in summary.picture.hole_pixels, summary.picture.stray_pixels:
        if len(pixels) and not found.spots:
            x, y = pixels[0].tolist()
            return None, x, y
    slide = found.slide_px if found.slide_px and found.slide_px.worst else None
    spot = next(iter(found.spots.values()), None) or slide or found.error
    if not spot or (whole_frame and not spot.worst):  # an exact frame has no worst pixel
        return None
    return spot.triangle, spot.x, spot.y
