"""The known cures. Each kind looks at a symptom and offers a ladder of changes, the mildest first."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from precision.measuring.config import TYPES, Config
from precision.measuring.summary import AttributeSummary, Summary
from precision.numbers.literal import fractions
from precision.pipeline.settings import Settings
from precision.scene import remesh
from precision.scene.camera import Camera
from precision.scene.case import Case, Component

MAX_HALVINGS = 24
MAX_NEW_TRIANGLES = 4096

# What a cure can cost, the cheapest first.
COSTS = CONSTANT, SHADER, BANDWIDTH, TRIANGLES, VIEW, REBUILD, RASTERIZER, UNLIKELY = (
    "a constant or a keyword",
    "a line of code",
    "more bits per value",
    "more triangles",
    "the view of anything nearer",
    "new geometry and a divide in the shader",
    "a rasterizer of your own",
    "a keyword, if it is not really depth",
)


@dataclass(frozen=True)
class Cure:
    """One change: an `edit` of the scene, or other `options` for the pipeline."""

    action: str
    cost: str
    edit: Callable[[Case], Case] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    caveat: str = ""
    changes_values: bool = False  # so it must be judged against the values that were asked for
    kind: str = ""


class Symptom(NamedTuple):
    """A case as it now stands, and what was measured on it."""

    case: Case
    config: Config
    summary: Summary
    typical: Mapping[str, float]  # each component's median true value
    triangles: int  # in the whole scene, of which `case` may be a sample

    @property
    def rasterizer_cost(self) -> str:
        """Whoever names a method, and no real rasterizer, presumably has its code to change."""
        own = not self.config.profile and self.config.settings.method != Settings().method
        return SHADER if own else RASTERIZER

    def is_narrow(self, name: str) -> bool:
        """Whether that one of the configuration's types would gain by becoming the arithmetic's."""
        own, number, one = getattr(self.config, name), self.config.number, Fraction(1)
        return own not in (None, number) and own.spacing(one) >= number.spacing(one)

    def showing(self, *reasons: str) -> list[AttributeSummary]:
        """The interpolated attributes, window depth apart, that show for one of these reasons."""
        mixed = (a for a in self.summary.attributes if a.qualifier in ("smooth", "noperspective"))
        return [a for a in mixed if set(a.shows) & set(reasons)]


def wider_arithmetic(s: Symptom) -> Iterator[Cure]:
    if s.config.number.spacing(Fraction(1)) > Fraction(1, 2**23):
        options = {name: "float32" for name in TYPES if getattr(s.config, name)}
        yield Cure("compute in float32", BANDWIDTH, options=options)


def wider_storage(s: Symptom) -> Iterator[Cure]:
    number = s.config.number
    narrow = (name for name in ("storage", "attribute_storage") if s.is_narrow(name))
    if options := dict.fromkeys(narrow, number.name):
        yield Cure(f"store vertices as {number.name}", BANDWIDTH, options=options)


def wider_varying(s: Symptom) -> Iterator[Cure]:
    if s.is_narrow("varying"):
        yield Cure(
            f"widen the varying to {s.config.number.name}",
            BANDWIDTH,
            options={"varying": s.config.number.name},
        )


def camera_relative(s: Symptom) -> Iterator[Cure]:
    if s.case.camera and any(s.case.camera.eye or ()):
        caveat = "Subtract the eye from each position in a wider type, before it is stored."
        yield Cure("transform relative to the camera", SHADER, Case.camera_relative, caveat=caveat)


def subtract_repeats(s: Symptom) -> Iterator[Cure]:
    # Not from a constant: an ID less itself is 0, which every method keeps and nobody can use.
    varying = (a.name for a in s.showing("slide", "texels", "nonfinite") if not a.constant or a.slide_px)
    if offsets := {name: -int(s.typical[name]) for name in varying if abs(s.typical.get(name, 0)) >= 1}:
        words = (
            f"{'add' if n > 0 else 'subtract'} {abs(n)} {'to' if n > 0 else 'from'} {name}"
            for name, n in offsets.items()
        )
        caveat = (
            "The picture stays the same if the texture repeats; if not, put the offset back in a wider type. "
            "Apply it before the vertices are stored, and follow the camera with it."
        )
        yield Cure(", ".join(words), CONSTANT, partial(_with_offsets, offsets=offsets), caveat=caveat)


def subdivide_near(s: Symptom) -> Iterator[Cure]:
    for times in range(1, MAX_HALVINGS + 1):
        edit = partial(remesh.subdivided, times=times, evenly=False)
        caveat = "Each time, halve the edges that are longer than their distance from the eye."
        yield Cure(f"subdivide near the eye, {_times(times)}", TRIANGLES, edit, caveat=caveat)


def subdivide_evenly(s: Symptom) -> Iterator[Cure]:
    times = 1
    while s.triangles * 4**times <= MAX_NEW_TRIANGLES:
        edit = partial(remesh.subdivided, times=times, evenly=True)
        yield Cure(f"subdivide every triangle into four, {_times(times)}", TRIANGLES, edit)
        times += 1


def directions(s: Symptom) -> Iterator[Cure]:
    caveat = (
        "A direction has weight 0 and holds a rate: divide by the interpolated weight. No far edge is left."
    )
    yield Cure(
        "replace huge far vertices by directions", REBUILD, remesh.far_vertices_as_directions, caveat=caveat
    )
    if slides := [a.slide_px for a in s.summary.attributes if a.slide_px]:
        at = max(slides, key=lambda slide: slide.worst)
        edit = partial(remesh.as_whole_plane, x=at.x, y=at.y)
        yield Cure("draw the plane from one near point and four directions", REBUILD, edit, caveat=caveat)


def flat(s: Symptom) -> Iterator[Cure]:
    if broken := s.showing("constant"):
        chosen = [a.name for a in broken]
        # A constant that is linear on screen is most often a depth, which no API lets be flat.
        cost = CONSTANT if all(a.qualifier == "smooth" for a in broken) else UNLIKELY
        caveat = "Each triangle takes its provoking vertex's value, so it can no longer vary within one."
        edit = partial(_with_components, chosen=chosen, change=lambda c: replace(c, qualifier="flat"))
        yield Cure(f"declare {', '.join(chosen)} flat", cost, edit, caveat=caveat, changes_values=True)


def bias(s: Symptom) -> Iterator[Cure]:
    """Powers of two, from the first that the worst error cannot undo, up to ¼ texel."""
    wrong = [(a.name, a.error.worst, a.texels.size) for a in s.showing("texels") if a.error and a.texels]
    for step in range(6):
        powers = {name: math.frexp(error)[1] + step for name, error, _ in wrong}
        if not wrong or any(Fraction(2) ** powers[name] * size > Fraction(1, 4) for name, _, size in wrong):
            return
        sizes = ", ".join(f"{2.0 ** powers[name] * size:.3g} texel in {name}" for name, _, size in wrong)
        for sign, verb, to in (1, "add", "to"), (-1, "subtract", "from"):
            offsets = {name: sign * Fraction(2) ** power for name, power in powers.items()}
            action = f"{verb} a bias of " + ", ".join(
                f"2^{power} {to} {name}" for name, power in powers.items()
            )
            edit, caveat = partial(_with_offsets, offsets=offsets), f"It moves the picture, by {sizes}."
            yield Cure(action, CONSTANT, edit, caveat=caveat, changes_values=True)


def near_plane(s: Symptom) -> Iterator[Cure]:
    look, far = s.case.camera and s.case.camera.look, s.case.far_depth()
    if far is None:  # no perspective, so no eye for the plane to be near to
        return
    for factor in (2, 4, 16, 64, 256):
        place = f"to {float(look.near * factor):g}" if look else f"about {factor} times as far"
        caveat = "It cuts away whatever comes nearer in any frame, and changes every depth."
        edit = partial(_with_near, factor=factor, far=far)
        yield Cure(f"move the near plane out {place}", VIEW, edit, caveat=caveat)


def clipper(s: Symptom) -> Iterator[Cure]:
    faults = {"noperspective_mix": "clip", "flat_from": "piece", "carry_weight": False}
    wrong = (name for name, fault in faults.items() if getattr(s.config.settings, name) == fault)
    if options := {name: getattr(Settings(), name) for name in wrong}:
        cost = RASTERIZER if s.config.profile else SHADER
        yield Cure("make the clipper keep each attribute's meaning", cost, options=options)


def unsnapped_setup(s: Symptom) -> Iterator[Cure]:
    if s.config.settings.subpixel_bits is not None and s.config.settings.setup_from == "snapped":
        yield Cure("interpolate from unsnapped positions", RASTERIZER, options={"setup_from": "unsnapped"})


def anchor(s: Symptom) -> Iterator[Cure]:
    now = s.config.settings
    if isinstance(now.method, str) and now.method.startswith(("plane", "incremental", "spans")):
        for other in (0, 1, 2, "origin"):
            if other != now.anchor:
                place = "the origin" if other == "origin" else f"vertex {other}"
                yield Cure(
                    f"anchor the plane equations at {place}", s.rasterizer_cost, options={"anchor": other}
                )


def method(s: Symptom) -> Iterator[Cure]:
    now = s.config.settings.method
    for other in ("barycentric", "difference", "plane", "homogeneous"):
        if other != now:
            yield Cure(f"use the {other} method", s.rasterizer_cost, options={"method": other})


def guard_band(s: Symptom) -> Iterator[Cure]:
    now = s.config.settings
    for band in (4, 64, 1024):
        if now.method != "homogeneous" and band > Fraction(now.guard_band):
            yield Cure(f"clip to a guard band of {band} viewports", RASTERIZER, options={"guard_band": band})


# In the order in which they are combined: types, then the scene, then the rasterizer.
KINDS: dict[str, Callable[[Symptom], Iterator[Cure]]] = {
    "arithmetic": wider_arithmetic,
    "storage": wider_storage,
    "varying": wider_varying,
    "clipper": clipper,
    "camera-relative": camera_relative,
    "subtract": subtract_repeats,
    "subdivide": subdivide_near,
    "subdivide-evenly": subdivide_evenly,
    "directions": directions,
    "near-plane": near_plane,
    "flat": flat,
    "bias": bias,
    "anchor": anchor,
    "method": method,
    "guard-band": guard_band,
    "unsnapped": unsnapped_setup,
}


def _times(n: int) -> str:
    return "once" if n == 1 else f"{n} times"


def _with_components(case: Case, chosen: Any, change: Callable[[Component], Component]) -> Case:
    return replace(case, components=tuple(change(c) if c.name in chosen else c for c in case.components))


def _with_offsets(case: Case, offsets: Mapping[str, Fraction | int]) -> Case:
    def moved(c: Component) -> Component:
        weight = fractions(case.point_weights()) if c.qualifier == "smooth" else 1  # a rate has no offset
        return replace(c, values=fractions(c.values) + offsets[c.name] * weight)

    return _with_components(case, offsets, moved)


def _with_near(case: Case, factor: int, far: int) -> Case:
    """Scaling each point's distance from the far plane, z = far·w, leaves that and moves the near one."""
    if case.camera and case.camera.look:
        return replace(case, camera=case.camera.changed(near=case.camera.look.near * factor))
    clip = case.camera.matrix.T if case.camera else fractions(case.positions)
    clip[..., 2] = far * clip[..., 3] + factor * (clip[..., 2] - far * clip[..., 3])
    return replace(case, camera=Camera.from_matrix(clip.T)) if case.camera else replace(case, positions=clip)
