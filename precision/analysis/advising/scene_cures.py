"""Cures that change what an application draws: its vertices, their values and its camera."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np

from precision.analysis.advising.cure import (
    CONSTANT,
    GEOMETRY,
    REBUILD,
    TRIANGLES,
    VIEW,
    Cure,
    Situation,
    declarations,
    depth_is_read,
    variable,
)
from precision.errors import InputError
from precision.numbers.literal import floats
from precision.scene.case import Case
from precision.scene.edits import MAX_HALVINGS, Edit, edited
from precision.scene.outputs import Component
from precision.scene.remesh import MAX_NEW_TRIANGLES, NEXT, from_eye
from precision.verdict import BRIGHTEST, CONSTANT_SHARE, SAMPLER_STEP

WEIGHT_DIVIDE = "// fragment shader\nvec2 uv = v_uvk.xy / v_uvk.z;"
RAYS, LARGEST = 2048, 256  # in all directions, and the triangles that they are cast at
NEAR_EDGE = 0.02  # of all directions: what a floor leaves out whose edge is 25 times as far as it is below


def subtract_offset(s: Situation) -> Iterator[Cure]:
    # Not from a constant: an ID less itself is 0, which every method keeps and nobody can use.
    # A colour or a direction less an offset is another one, but a huge number is no colour.
    wrong = {
        c.attribute
        for c, found in s.showing()
        if found.kind not in ("direction", "integer")
        and (found.kind != "color" or abs(s.typical.get(c.name, 0)) > BRIGHTEST)
        and (found.slide_px or "nonfinite" in found.shows)
    }
    read = s.case.shading.reads if s.case.shading else ()  # those are for the kind "relative"
    names = (c.name for c in s.case.components if c.attribute in wrong and c.name not in read)
    if offsets := {name: n for name in names if (n := int(s.typical.get(name, 0)))}:
        words = (f"subtract {n} from {x}" if n > 0 else f"add {-n} to {x}" for x, n in offsets.items())
        comment = "// CPU, in double, for each vertex; the offsets follow the camera, in whole steps"
        lines = (f"{variable(name)} {'-' if n > 0 else '+'}= {abs(n)}.0;" for name, n in offsets.items())
        yield Cure(
            ", ".join(words),
            CONSTANT,
            "\n".join([comment, *lines]),
            edit={"add": {name: -n for name, n in offsets.items()}},
            caveat="A repeating texture looks the same. Anything else needs the offset back in a wider type.",
        )


def subdivide_near(s: Situation) -> Iterator[Cure]:
    for times in range(1, MAX_HALVINGS + 1) if _size_matters(s) else ():
        yield Cure(
            f"subdivide near the eye, {_times(times)}",
            TRIANGLES,
            "// CPU, in double, in view space; neighbours agree on each edge, so no crack opens\n"
            f"for (int i = 0; i < {times}; i++)\n"
            "    for (auto [a, b] : edges(mesh))\n"
            "        if (length(b - a) > length((a + b) / 2.0)) split_at_middle(mesh, a, b);",
            edit={"subdivide_near": times},
            target=GEOMETRY,
        )


def subdivide_evenly(s: Situation) -> Iterator[Cure]:
    for times in (n for n in range(1, 7) if len(s.scene) * 4**n <= MAX_NEW_TRIANGLES and _size_matters(s)):
        yield Cure(
            f"subdivide every triangle into four, {_times(times)}",
            TRIANGLES,
            f"// CPU, in double, {_times(times)} for each triangle a, b, c\n"
            "Vertex ab = (a + b) / 2, bc = (b + c) / 2, ca = (c + a) / 2;\n"
            "emit(a, ab, ca); emit(ab, b, bc); emit(ca, bc, c); emit(ab, bc, ca);",
            edit={"subdivide_evenly": times},
            target=GEOMETRY,
        )


def directions(s: Situation) -> Iterator[Cure]:
    code = (
        "// vertex shader: k is 1 for a point; it is 0 for a direction, whose uv is the change per step\n"
        "gl_Position = view_projection * vec4(position, k);\n"
        f"v_uvk = vec3(uv, k);\n{WEIGHT_DIVIDE}"
    )
    cure = partial(Cure, cost=REBUILD, code=code, caveat="No far edge is left.", target=GEOMETRY)
    edits: dict[str, Edit] = {"replace huge far vertices by directions": {"far_directions": True}}
    if pixel := _worst_pixel(s):
        edits["draw the plane from one near point and four directions"] = {"whole_plane": pixel}
    for action, edit in edits.items():
        yield cure(action, edit=edit, alters=_outgrows(s.case, edit))


def ray_cast(s: Situation) -> Iterator[Cure]:
    if pixel := _worst_pixel(s):
        yield Cure(
            "draw the plane as a ray cast for each pixel",
            REBUILD,
            "// vertex shader of a full-screen triangle; ray is the corner's view ray, one unit deep\n"
            "float k = dot(normal, ray) / dot(normal, point_on_plane - eye);  // 1 / the depth of the hit\n"
            "gl_Position = view_projection * vec4(k * eye + ray, k);\n"
            f"v_uvk = vec3(world_to_uv * vec4(k * eye + ray, k), k);\n{WEIGHT_DIVIDE}",
            edit={"ray_cast": pixel},
            caveat="The plane becomes endless.",
            alters=_outgrows(s.case, {"whole_plane": pixel}),  # which is the same plane, from every side
            target=GEOMETRY,
        )


def _outgrows(case: Case, edit: Edit) -> str:
    """How an edit that makes a surface endless alters what is seen once the camera turns."""
    try:
        share = np.mean(_all_around(case) != _all_around(edited(case, [edit])))
    except InputError:  # it does not fit, as its trial will find
        return ""
    near = f"The surface's edge is near: {share:.0%} of the view all round would change."
    return near if share > NEAR_EDGE else ""


def _all_around(case: Case) -> np.ndarray:
    """For some rays from the eye in all directions, whether each meets one of the largest triangles."""
    rays, corners = np.random.default_rng(0).normal(size=(3, RAYS)), from_eye(case)
    with np.errstate(all="ignore"):
        corners /= np.linalg.norm(corners, axis=2, keepdims=True)
        edges = np.cross(corners, corners[:, NEXT])  # the normal of the plane through each edge and the eye
        volume = (edges[:, 0] * corners[:, 2]).sum(axis=1)
        largest = np.argsort(-np.linalg.norm(edges, axis=2).sum(axis=1))[:LARGEST]
        return (edges[largest] @ rays * volume[largest, None, None] > 0).all(axis=1).any(axis=0)


def near_plane(s: Situation) -> Iterator[Cure]:
    look, far = s.case.camera and s.case.camera.look, s.case.far_depth()
    if far is None:  # no perspective, so no eye for the plane to be near to
        return
    for factor in (2, 4, 16, 64, 256, *(1024, 4096, 16384) * bool(s.summary.fights)):
        near = f"{float(look.near * factor):g}" if look else f"{factor} * near"
        yield Cure(
            "move the near plane " + (f"out to {near}" if look else f"about {factor} times as far"),
            VIEW,
            f"// CPU\nprojection = perspective(fov_y, aspect, {near}, far);",
            change=partial(with_farther_near_plane, factor=factor, far=far),
            caveat="It cuts away whatever comes nearer in any frame, and changes every depth.",
            alters=depth_is_read(s.case),
        )


def flat(s: Situation) -> Iterator[Cure]:
    if names := list(dict.fromkeys(c.attribute for c, _ in s.showing("constant", "integer"))):
        varies = dict.fromkeys(c.attribute for c in s.scene.components if c.attribute in names and _varies(c))
        yield Cure(
            f"declare {', '.join(names)} flat",
            CONSTANT,
            "// vertex shader, and `flat in` in the fragment shader; HLSL says nointerpolation\n"
            + declarations("flat out", s.case, names),
            edit={"qualifiers": dict.fromkeys(names, "flat")},
            caveat="Each triangle takes its provoking vertex's value, so it can no longer vary within one.",
            alters=f"Some triangles, in view or not, need {', '.join(varies)} to vary." * bool(varies),
            changes_values=True,
        )


def centroid(s: Situation) -> Iterator[Cure]:
    """For values that are extrapolated far outside their range, or onto the horizon."""
    showing = [c for c, _ in s.showing("overshoot", "nonfinite") if c.sampling == "centre"]
    if s.case.samples > 1 and (names := list(dict.fromkeys(c.attribute for c in showing))):
        yield Cure(
            f"declare {', '.join(names)} centroid",
            CONSTANT,
            "// vertex shader, and `centroid in` in the fragment shader; HLSL says centroid too\n"
            + declarations("centroid out", s.case, names),
            edit={"qualifiers": dict.fromkeys(names, "centroid")},
            caveat="A quad's pixels are no longer a pixel apart at an edge, so derivatives there are wrong. "
            "For a texture, take them from a second varying without centroid, and use textureGrad.",
        )


def _varies(c: Component) -> bool:
    """Whether it does within any triangle, by more than rounding its vertices would explain."""
    values = floats(c.values[c.given])
    with np.errstate(invalid="ignore"):  # attributes may be infinite
        spread = np.ptp(values, axis=1) > CONSTANT_SHARE * abs(values).max(axis=1)
    return c.qualifier != "flat" and bool(spread.any())


def bias(s: Situation) -> Iterator[Cure]:
    """Powers of two from the first that exceeds the worst error, and last, one that clears the edges."""
    wrong = [(a, a.error.worst, a.texels) for _, a in s.showing("texels") if a.error and a.texels]
    if not wrong:
        return
    sizes = {a.name: texels.size for a, _, texels in wrong}
    least = {a.name: math.frexp(error)[1] for a, error, _ in wrong}
    clear = {name: max(least[name] + 3, math.frexp(SAMPLER_STEP / size)[1]) for name, size in sizes.items()}
    slides = (2.0 ** clear[a.name] / error * a.slide_px.worst for a, error, _ in wrong if a.slide_px)
    is_unseen = max(slides, default=0) < s.summary.threshold_px
    # Rounded vertices leave the truth itself on both sides of an edge, and to agree with that cures nothing.
    is_ragged = any(texels.wrong_share for _, _, texels in wrong)
    for step, sign in () if is_ragged and is_unseen else product(range(3), (1, -1)):
        powers = {name: power + step for name, power in least.items()}
        if all(2.0 ** powers[name] * size <= 1 / 4 for name, size in sizes.items()):
            yield replace(_biased(powers, sizes, sign), changes_values=True)
    if is_unseen:
        yield _biased(clear, sizes, 1)


def _biased(powers: dict[str, int], sizes: dict[str, int], sign: int) -> Cure:
    verb, to, operator = ("add", "to", "+=") if sign > 0 else ("subtract", "from", "-=")
    moves = ", ".join(f"{2.0**power * sizes[name]:.3g} texel in {name}" for name, power in powers.items())
    lines = (f"{variable(name)} {operator} exp2({power}.0);" for name, power in powers.items())
    return Cure(
        f"{verb} a bias of " + ", ".join(f"2^{power} {to} {name}" for name, power in powers.items()),
        CONSTANT,
        "\n".join(["// CPU, for each vertex", *lines]),
        edit={"add": {name: sign * Fraction(2) ** power for name, power in powers.items()}},
        caveat=f"It moves the picture, by {moves}. If a texel is meant to fill a pixel, the two are half a "
        "pixel out of line, and the real cure is to align them.",
    )


def with_farther_near_plane(case: Case, factor: int, far: int) -> Case:
    """Scaling each point's distance from the far plane, z = far·w, leaves that and moves the near one."""
    if case.camera and case.camera.look:
        return replace(case, camera=case.camera.changed(near=case.camera.look.near * factor))
    return case.remapped([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, factor, far - factor * far], [0, 0, 0, 1]])


def _size_matters(s: Situation) -> bool:
    """Whether smaller triangles could help. An error of any size flips a texel's edge or an integer."""
    clipped = any("clipper" in fight.causes for fight in s.summary.fights)
    return not s.summary.shows or clipped or bool(set(s.summary.shows) - {"texels", "integer", "depth"})


def _worst_pixel(s: Situation) -> list[int]:
    """Where the worst slide that shows is, if there is one."""
    slides = [found.seen_slide for _, found in s.showing() if found.seen_slide]
    at = max(slides, key=lambda slide: slide.worst, default=None)
    if at is None and s.summary.picture.lost:  # so nothing slides: take the middle of the bottom row
        return [s.case.viewport[0] // 2, s.case.viewport[1] - 1]
    return [at.x, at.y] if at else []


def _times(n: int) -> str:
    return "once" if n == 1 else f"{n} times"
