"""One triangle, and the well-known wrong ways to draw it, each beside its right way."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

import precision as pr
from precision.study import exact
from precision.study.sweeps import dot

INSIDE = np.array([[-9, -9], [9, -8], [2, 9]]) * Fraction(1, 10)  # device x and y
CLIPPED = np.array([[-9, -9], [19, -4], [-2, 17]]) * Fraction(1, 10)
UV, IDS = [[0, 0], [1, 0], [0.5, 1]], (0, 0.5, 1)
OTHERS = ((1, 2), (2, 0), (0, 1))  # for each of three things, the other two
Triple = tuple[Any, Any, Any]


@dataclass(frozen=True)
class Scene:
    """A triangle with two corners at one depth and the third at another, under OpenGL's projection."""

    width: int
    near_depth: Fraction
    far_depth: Fraction
    near_plane: Fraction
    far_plane: Fraction
    spread_deg: Fraction  # between each corner's normal and their mean
    clipped: bool = True  # for the mistakes that need the clipper
    ids: tuple[float, ...] = IDS

    @property
    def depths(self) -> np.ndarray:
        """Each corner's clip z and w."""
        camera = pr.Camera.look_at([0, 0, 0], [0, 0, 1], near=self.near_plane, far=self.far_plane, aspect=1)
        corners = [(0, 0, depth, 1) for depth in (self.near_depth, self.near_depth, self.far_depth)]
        return np.array([[dot(row, corner) for corner in corners] for row in camera.matrix[2:]])

    def case(self, values: Any, qualifier: str = "smooth", clipped: bool = False, **options: Any) -> pr.Case:
        z, w = self.depths
        clip = np.column_stack([(CLIPPED if clipped else INSIDE) * w[:, None], z, w])
        viewport = self.width, self.width * 3 // 4
        return pr.case_from_arrays(clip, {"a": values}, viewport, qualifiers={"a": qualifier}, **options)


class Version(NamedTuple):
    """A case, the pipeline's options, and what a shader then makes of the interpolated normal."""

    case: pr.Case
    options: Mapping[str, Any] = {}
    shader: Callable[[Triple], Triple] | None = None


Versions = tuple[Version, Version]  # right and wrong; the right one's case gives the truth


def with_w(case: pr.Case, w: Any) -> pr.Case:
    """The same corners on screen, with another w to correct by."""
    return replace(case, positions=case.positions / case.positions[..., 3:] * w)


def ndc_z_for_w(scene: Scene) -> Versions:
    case = scene.case(UV)
    return Version(case), Version(with_w(case, case.positions[..., 2:3] / case.positions[..., 3:]))


def w_after_divide(scene: Scene) -> Versions:
    case = scene.case(UV)
    return Version(case), Version(with_w(case, 1))


def cross(p: Triple, q: Triple) -> Triple:
    x, y, z = (p[j] * q[k] - p[k] * q[j] for j, k in OTHERS)
    return x, y, z


def area_weights(corners: list[Triple], point: Triple) -> Triple:
    """The share of a triangle in space that a point in its plane spans with each edge."""
    to = [(x - point[0], y - point[1], z - point[2]) for x, y, z in corners]
    areas = [cross(to[j], to[k]) for j, k in OTHERS]
    x, y, z = (a + b + c for a, b, c in zip(*areas, strict=True))
    share0, share1, share2 = (dot(area, (x, y, z)) / dot((x, y, z), (x, y, z)) for area in areas)
    return share0, share1, share2


def areas_in_view_space(t: pr.Corners, x: Any, y: Any) -> Any:
    """Around the point that the pixel's ray hits. (xw, yw, w) is view space stretched, which keeps shares."""
    depth = 1 / dot([share / w for share, w in zip(pr.screen_weights(t, x, y), t.w, strict=True)], t.k)
    corners = [(xi * w, yi * w, w) for xi, yi, w in zip(t.x, t.y, t.w, strict=True)]
    return dot(area_weights(corners, (x * depth, y * depth, depth)), t.a)


def areas_after_projection(t: pr.Corners, x: Any, y: Any) -> Any:
    """Between the projected corners, with depth as a third coordinate."""
    depth = dot(pr.screen_weights(t, x, y), t.w)
    return dot(area_weights(list(zip(t.x, t.y, t.w, strict=True)), (x, y, depth)), t.a)


def areas_3d(scene: Scene) -> Versions:
    case = scene.case(UV)
    return Version(case, {"method": areas_in_view_space}), Version(case, {"method": areas_after_projection})


def normalised(n: Triple) -> Triple:
    length = pr.sqrt(dot(n, n))
    return n[0] / length, n[1] / length, n[2] / length


def short_normals(scene: Scene) -> Versions:
    out, up = exact.sin(scene.spread_deg), exact.cos(scene.spread_deg)
    case = scene.case([[out * exact.cos(turn), out * exact.sin(turn), up] for turn in (0, 120, 240)])
    return Version(case, shader=normalised), Version(case, shader=lambda n: n)


def depth_twice(scene: Scene) -> Versions:
    z, w = scene.depths
    depths = (z / w + 1) / 2
    return Version(scene.case(depths, "noperspective")), Version(scene.case(depths, "smooth"))


def noperspective_clipped(scene: Scene) -> Versions:
    case = scene.case(UV, "noperspective", scene.clipped)
    return Version(case), Version(case, {"noperspective_mix": "clip"})


def flat_convention(scene: Scene) -> Versions:
    right, wrong = (scene.case(scene.ids, "flat", provoking=vertex) for vertex in ("last", "first"))
    return Version(right), Version(wrong)


def flat_clipped(scene: Scene) -> Versions:
    case = scene.case(scene.ids, "flat", scene.clipped)
    return Version(case), Version(case, {"flat_from": "piece"})


class Pitfall(NamedTuple):
    versions: Callable[[Scene], Versions]
    title: str
    control: str  # a key of CONTROLS


CONTROLS: dict[str, Callable[[Scene], Scene]] = {
    "equal depths": lambda scene: replace(scene, far_depth=scene.near_depth),
    "equal normals": lambda scene: replace(scene, spread_deg=Fraction(0)),
    "equal values": lambda scene: replace(scene, ids=(1, 1, 1)),
    "not clipped": lambda scene: replace(scene, clipped=False),
}
PITFALLS = {
    pitfall.versions.__name__: pitfall
    for pitfall in (
        Pitfall(ndc_z_for_w, "ndc.z in place of w", "equal depths"),
        Pitfall(w_after_divide, "w read after the divide", "equal depths"),
        Pitfall(areas_3d, "weights from 3D areas", "equal depths"),
        Pitfall(depth_twice, "depth corrected twice", "equal depths"),
        Pitfall(short_normals, "normal not renormalised", "equal normals"),
        Pitfall(noperspective_clipped, "noperspective, clipped", "equal depths"),
        Pitfall(flat_convention, "flat, other convention", "equal values"),
        Pitfall(flat_clipped, "flat, taken after clipping", "not clipped"),
    )
}
