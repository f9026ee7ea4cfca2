"""A case's attributes as pictures: at each pixel the fragment that is seen, as drawn and in truth."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from precision.analysis.picturing.shot import (
    LARGEST,
    MARKS,
    MOST_SHOTS,
    Crop,
    Shot,
    Side,
    overview_of,
    pins_of,
    worst_components,
)
from precision.measuring import NONFINITE, Measurement, Pixels, Source, Tile, textures
from precision.scene.case import Case
from precision.scene.surfaces import connected_parts, owners
from precision.truth import Truth
from precision.verdict import (
    LEVEL_ERROR,
    Noise,
    Summary,
    excess,
    for_the_verdict,
    over_floor,
    sampled_error,
    size_of,
)

AROUND_CHOSEN = 96, 60  # pixels that are pictured where only some were judged
NO_FIGHT = -2  # in place of a rival, since −1 is the cleared buffer
TRUE_LEAD = 1e-12  # in depth: given to the true front, so that float64's own rounding decides nothing


def case_shots(source: Source, summary: Summary, pixels: Pixels | None = None) -> list[Shot]:
    """The worst attributes, with a colour first if the fault is in it."""
    viewport, pins = source.truth.case.viewport, pins_of(summary)
    centre = next(iter([*pins.values(), *(() if pixels is None else pixels)]), np.array(viewport) // 2)
    window = Crop.around(centre, LARGEST if pixels is None else AROUND_CHOSEN, viewport)
    chosen = dict(list(worst_components(summary).items())[:MOST_SHOTS])
    is_part = window[2:] != tuple(viewport)
    shots = [replace(shot, pins=pins, is_part=is_part) for shot in shots_in(window, source, summary, chosen)]
    if is_part and pixels is None:
        coarse, step = overview_of(viewport)
        wholes = (replace(whole, pins=pins) for whole in shots_in(coarse, source, summary, chosen, step))
        shots = [replace(s, overview=w.as_overview(step)) for s, w in zip(shots, wholes, strict=True)]
    return sorted(shots, key=lambda shot: not (shot.is_color and (shot.shows or _differs(shot))))


def _differs(shot: Shot) -> bool:
    with np.errstate(invalid="ignore"):
        return bool((abs(shot.drawn.values - shot.true.values)[:, shot.marks > 0] > 1 / 255).any())


def shots_in(
    window: Crop, source: Source, summary: Summary, chosen: Mapping[str, int], step: int = 1
) -> list[Shot]:
    """Of the `chosen` attributes. The summary says which surfaces win wrongly, so the two cannot disagree."""
    truth, case, noise = source.truth, source.truth.case, None
    if isinstance(source, Measurement):
        # The verdict gives the truth the noise that was drawn, which would hide a fault in the noise itself.
        noise = None if {"collapsed", "blocks"} & set(summary.shows) else Noise.in_picture(truth)
        source = for_the_verdict(source, noise, summary.threshold_px)
    screen = ShotBuffer(truth, window, summary, list(chosen), step)
    is_small = 8 * step**2 * window.columns * window.rows < case.viewport[0] * case.viewport[1]
    for tile in source.tiles(window.pixels(case.viewport) if is_small else None) if chosen else ():
        screen.add(tile)
    surfaces = _surfaces(case, summary)
    note = "Any noise is as drawn on both sides, since other noise would look alike." if noise else ""
    return [replace(screen.shot(name, index, *surfaces), note=note) for name, index in chosen.items()]


def _surfaces(case: Case, summary: Summary) -> tuple[np.ndarray, list[str]]:
    """Each triangle's object, and their names. With no objects, or a fight inside one, its connected part."""
    if len(case.objects) > 1 and all(fight.front.is_whole for fight in summary.fights):
        return owners(case), [each.name for each in case.objects]
    return np.unique(connected_parts(case), return_inverse=True)[1], []


class NearestFragments:
    """A depth buffer that keeps some numbers with the nearest fragment at each pixel."""

    def __init__(self, numbers: int, pixels: int) -> None:
        self.depth, self.triangle = np.full(pixels, np.inf), np.full(pixels, -1)
        self.numbers = np.full((numbers, pixels), np.nan)

    def add(self, place: np.ndarray, depth: np.ndarray, triangle: np.ndarray, numbers: list) -> None:
        """A fragment whose place is −1 is left out. Of two that are as near, the later wins."""
        rows = np.flatnonzero(place >= 0)
        np.minimum.at(self.depth, place[rows], depth[rows])
        rows = rows[depth[rows] == self.depth[place[rows]]]
        self.triangle[place[rows]] = triangle[rows]
        for kept, column in zip(self.numbers, numbers, strict=True):
            kept[place[rows]] = column[rows]


class ShotBuffer:
    """Some attributes in a window on every `step`th pixel of the screen. Give it each tile with `add`."""

    def __init__(
        self, truth: Truth, window: Crop, summary: Summary, attributes: list[str], step: int
    ) -> None:
        self.truth, self.window, self.summary, outputs = truth, window, summary, truth.case.outputs
        self.step = step
        self.indices = [i for i, output in enumerate(outputs) if output.attribute in attributes]
        pixels, count = window.columns * window.rows, len(self.indices)
        self.drawn, self.true = (
            NearestFragments(2 * count, pixels),
            NearestFragments(count, pixels),
        )  # values and errors; truths
        # One more than there are pixels, for all that is outside the window.
        self.excess = {name: np.zeros(pixels + 1, np.float32) for name in attributes}
        self.marks = {name: np.zeros(pixels + 1, np.int8) for name in attributes}
        self.rival = np.full(pixels + 1, NO_FIGHT)
        for order in filter(None, (a.order for a in summary.attributes)):
            for fight in order.fights:
                self.rival[self._places(fight.samples.x, fight.samples.y)] = fight.samples.rival
            self._mark_everywhere("depth", order.wrong_pixels)
        self._mark_everywhere("doubles", summary.picture.double_pixels)
        self._mark_everywhere("strays", summary.picture.stray_pixels)
        self._mark_everywhere("holes", summary.picture.hole_pixels)

    def _places(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        (column, past_x), (row, past_y) = (np.divmod(each.astype(int), self.step) for each in (x, y))
        return np.where((past_x == 0) & (past_y == 0), self.window.places(column, row), -1)

    def _mark_everywhere(self, reason: str, pixels: np.ndarray) -> None:
        for attribute in self.marks:
            self._mark(attribute, reason, self._places(*pixels.T))

    def _mark(self, attribute: str, reason: str, place: np.ndarray) -> None:
        marks = self.marks[attribute]
        marks[place] = np.maximum(marks[place], MARKS.index(reason))

    def add(self, tile: Tile) -> None:
        fragments, (triangle, x, y) = tile.fragments, tile.fragments.at
        place, columns = self._places(x, y), [tile.outputs[i].columns for i in self.indices]
        depth = np.nan_to_num(self.truth.visibility.depth(triangle, x, y)) - TRUE_LEAD * fragments.visible
        seen, truths = np.where(fragments.visible, place, -1), [self._truth(tile, i) for i in self.indices]
        self.true.add(seen, depth, triangle, truths)

        rival = self.rival[place]
        passes = (fragments.hits > 0) & ((rival == NO_FIGHT) | (rival == triangle))
        numbers = [each[name] for name in ("value", "error") for each in columns]
        self.drawn.add(np.where(passes, place, -1), depth, triangle, numbers)
        self._weigh(tile, seen)

    def _truth(self, tile: Tile, index: int) -> np.ndarray:
        """An overshoot is exact, and still not as it should be."""
        columns = tile.outputs[index].columns
        overshoots = "overshoot" in self.summary.attributes[index].shows
        return columns["truth"] - (np.nan_to_num(columns["overshoot"]) if overshoots else 0)

    def _weigh(self, tile: Tile, seen: np.ndarray) -> None:
        """Keep how far each error is from showing, and mark the decisions that went wrong."""
        found = [self.summary.attributes[i] for i in self.indices]
        errors, truths = ([tile.column(name)[i] for i in self.indices] for name in ("error", "truth"))
        overs = over_floor([a.purpose for a in found], errors, truths, lambda n: tile.slope(self.indices[n]))
        for index, a, over, error, truth in zip(self.indices, found, overs, errors, truths, strict=True):
            judged, name = tile.outputs[index], a.purpose.attribute
            place = np.where(self.truth.case.outputs[index].on(tile.fragments.triangle), seen, -1)
            times = excess(over, error, truth, judged.columns["slide_px"], self.summary.threshold_px)
            np.fmax.at(self.excess[name], place, np.where(judged.has_error, times.clip(0, 1e30), 0))
            self._mark(name, "nonfinite", place[judged.status == NONFINITE])
            for reason in {"texels", "integer", "overshoot", "level"}.intersection(a.shows):
                self._mark(name, reason, place[judged.has_error & self._is_wrong(reason, tile, index)])

    def _is_wrong(self, reason: str, tile: Tile, index: int) -> np.ndarray:
        columns, purpose = tile.outputs[index].columns, self.summary.attributes[index].purpose
        value, truth, size = columns["value"], columns["truth"], purpose.texture_size or 1
        if reason == "overshoot":
            return abs(columns["overshoot"]) > purpose.floor
        if reason == "integer":
            return np.trunc(value) != np.trunc(truth)
        if reason == "texels":
            return np.floor(value * size) != np.floor(truth * size)
        wrong, axes = np.zeros(len(value), bool), textures(self.truth.case).get(purpose.attribute)
        if axes and tile.levels and (levels := tile.levels.of(axes)):
            error = sampled_error(size_of(self.truth.case, axes), levels.columns)
            wrong[levels.rows] = abs(error[levels.places]) > LEVEL_ERROR
        return wrong

    def shot(self, attribute: str, worst: int, surface_of: np.ndarray, surfaces: list[str]) -> Shot:
        outputs, shape = self.truth.case.outputs, (self.window.rows, self.window.columns)
        own = [(n, outputs[i]) for n, i in enumerate(self.indices) if outputs[i].attribute == attribute]
        names = list(dict.fromkeys(output.name for _, output in own))

        def side(layer: NearestFragments, first: int = 0) -> Side:
            """A component comes twice where its qualifier differs between triangles."""
            values, has_value = np.full((len(names), *shape), np.nan), np.zeros(shape, bool)
            for n, output in own:
                given = ((layer.triangle >= 0) & output.on(layer.triangle)).reshape(shape)
                numbers = layer.numbers[first + n].reshape(shape)
                np.copyto(values[names.index(output.name)], numbers, where=given)
                has_value |= given
            return Side(values, has_value, np.append(surface_of, -1)[layer.triangle].reshape(shape))

        is_same = (self.drawn.triangle == self.true.triangle).reshape(shape)
        error = np.where(is_same, side(self.drawn, len(self.indices)).values, np.nan)
        times, marks = (each[attribute][:-1].reshape(shape) for each in (self.excess, self.marks))
        found, sides = self.summary.attributes[worst], (side(self.drawn), side(self.true))
        return Shot(attribute, names, found.kind, self.window, *sides, error, times, marks, found, surfaces)
