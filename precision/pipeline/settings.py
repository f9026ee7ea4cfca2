"""What is drawn into, and every choice that a rasterizer makes along the way."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

from precision.errors import InputError, unknown
from precision.numbers.literal import exact_scalar

METHODS = (
    "barycentric",
    "difference",
    "plane",
    "incremental",
    "homogeneous",
    "unsplit",
    "spans<N>",
    "affine",
)
FRUSTUM = ("near", "far", "left", "right", "bottom", "top")
MAX_SUBPIXEL_BITS = 32

CHOICES: dict[str, tuple[Any, ...]] = {
    "transform": ("chain", "premultiplied", "premultiplied64", "camera-relative"),
    "slivers": ("refined", "plain"),
    "anchor": (0, 1, 2, "origin", "first_pixel", "corner"),
    "mix_from": ("inside", "outside", "nearer", "first"),
    "mix": ("difference", "weighted"),
    "carry_weight": (True, False),
    "noperspective_mix": ("screen", "clip", "projected"),
    "flat_from": ("triangle", "piece"),
    "setup_from": ("snapped", "unsnapped"),
    "fuse_transform": (True, False),
    "planes_visited": ("all", "crossed"),
    "hub": ("first", "provoking"),
    "window_y": ("down", "with_clip_y"),
    "vertex_divide": ("quotient", "reciprocal"),
    "viewport_map": ("scale_first", "shift_first"),
    "fuse_cut_vertices": (True, False),
    "snap_origin": ("corner", "first_pixel"),
    "snap_rounding": ("even", "away", "floor"),
    "coverage": ("top_left", "bottom_left", "scanlines"),
    "vertex_order": ("given", "winding", "rows"),
    "gradients": ("quotient", "reciprocal", "scaled_edges"),
    "stepping": ("pixel", "quad"),
    "pixel_divide": ("quotient", "reciprocal"),
    "weight_as": ("denominator", "varying"),
    "depth_as_varying": (True, False),
    "depth_rules": ("api", "llvmpipe"),
    "sample_w": ("own", "centre"),
    "derivatives": ("coarse", "fine"),
}


@dataclass(frozen=True)
class Frame:
    """The viewport and the API's conventions."""

    width: int
    height: int
    y_up: bool = True
    zero_to_one: bool = False  # the depth range; otherwise it is −w ≤ z ≤ w
    provoking: int = 2  # the vertex that gives a flat value
    samples: int = 1  # in each pixel
    depth_clamp: bool = False  # if so, the near and far planes clip nothing


@dataclass(frozen=True)
class Settings:
    """The pipeline's choices. docs/pipeline.md describes each."""

    transform: str = "chain"  # how the model matrix and the camera meet a vertex

    method: str | Callable[..., Any] = "barycentric"
    slivers: str = (
        "refined"  # "refined" corrects the weights of a very thin piece, whose edge functions cancel
    )
    anchor: int | str = 0  # the vertex that plane equations start from, "origin", "first_pixel" or "corner"

    planes: tuple[str, ...] = FRUSTUM  # clipped against in this order; "w" is w ≥ epsilon
    guard_band: Any = 1  # the four side planes lie at ±guard_band·w
    epsilon: Any = Fraction(1, 100_000)
    mix_from: str = "inside"  # the end of a cut edge that its new vertex is measured from
    mix: str = "difference"  # a + t(b − a), or "weighted": (1 − t)a + tb
    carry_weight: bool = True  # if not, the clipper's new vertices get weight 1
    noperspective_mix: str = "screen"  # "clip" mixes it like a smooth attribute, which is wrong
    flat_from: str = "triangle"  # "piece" takes each piece's own provoking vertex, which is wrong
    split: str = "fan"  # "fan", "fan<k>" from vertex k, "strip", or "nth<k>" of all triangulations

    subpixel_bits: int | None = None
    setup_from: str = "snapped"  # the positions that interpolation uses; coverage uses the snapped ones

    # The finer choices, in which real rasterizers differ. docs/hardware.md describes each.
    fuse_transform: bool = True  # whether a type with :fma fuses the vertex transform
    planes_visited: str = "all"  # or only those that a given vertex has "crossed"
    hub: str = "first"  # a clipped piece starts with its fan's hub, or has it as its "provoking" vertex
    window_y: str = "down"  # "with_clip_y" counts rows from the bottom where y is up
    vertex_divide: str = "quotient"  # x/w, or "reciprocal": x·(1/w)
    viewport_map: str = "scale_first"  # x·W/2 + W/2, or "shift_first": (x + 1)·W/2
    fuse_cut_vertices: bool = True  # whether :fma fuses the viewport map of the clipper's new vertices
    snap_origin: str = "corner"  # "first_pixel" takes ½ off before snapping
    snap_rounding: str = "even"  # ties to even, ties "away" from zero, or "floor"
    coverage: str = "top_left"  # edge functions with this tie rule or "bottom_left", or walked "scanlines"
    vertex_order: str = "given"  # for set-up: turned to one "winding", or sorted by "rows"
    gradients: str = "quotient"  # divided by the area, times its "reciprocal", or from "scaled_edges"
    stepping: str = "pixel"  # planes are evaluated at each pixel, or once a "quad" and stepped
    pixel_divide: str = "quotient"  # top/bottom, or "reciprocal": top·(1/bottom)
    weight_as: str = "denominator"  # k/w stands in for 1/w, or k is one more "varying" to divide by
    depth_as_varying: bool = True  # whether window depth is rounded to the varyings' type too
    depth_rules: str = "api"  # for the bias's unit and the buffer's rounding; or "llvmpipe"
    sample_w: str = "own"  # "centre" divides a centroid or sample value by its pixel centre's 1/w: wrong
    derivatives: str = (
        "coarse"  # the mip level is one for a quad, or "fine": from each pixel's row and column
    )

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices or isinstance(value, float):
                raise unknown(name, value, map(str, choices))
            object.__setattr__(self, name, choices[choices.index(value)])  # it may be NumPy's
        if not (callable(self.method) or _is_method(self.method)):
            raise unknown("method", self.method, METHODS)
        if isinstance(self.planes, str) or not isinstance(self.planes, Collection):
            raise InputError(f"planes must be a list such as ['near', 'far'], not {self.planes!r}")
        for plane in self.planes:
            if plane not in (*FRUSTUM, "w"):
                raise unknown("clip plane", plane, (*FRUSTUM, "w"))
        if not re.fullmatch(r"fan\d{0,6}|strip|nth\d{1,6}", str(self.split)):
            raise unknown("split", self.split, ("fan", "fan<k>", "strip", "nth<k>"))
        if not 1 <= _number("guard_band", self.guard_band) < float("inf"):
            raise InputError(f"guard_band must be finite and at least 1, not {self.guard_band}")
        if not 0 <= _number("epsilon", self.epsilon) < float("inf"):
            raise InputError(f"epsilon must be finite and not negative, not {self.epsilon}")
        bits = self.subpixel_bits
        if bits is not None and not (_is_whole(bits) and 0 <= bits <= MAX_SUBPIXEL_BITS):
            raise InputError(
                f"subpixel bits must be a whole number from 0 to {MAX_SUBPIXEL_BITS}, not {bits}"
            )
        if bits is not None and self.method == "homogeneous":
            raise InputError(
                "the homogeneous method projects no vertex, so it has nothing to snap to subpixels"
            )
        object.__setattr__(self, "planes", tuple(self.planes))
        object.__setattr__(self, "subpixel_bits", None if bits is None else int(bits))

    @property
    def method_name(self) -> str:
        return self.method if isinstance(self.method, str) else getattr(self.method, "__name__", "custom")

    def for_samples(self, count: int) -> "Settings":
        """Under multisampling, what began at the first pixel's centre begins at its corner."""
        if count == 1:
            return replace(self, sample_w="own")
        anchor = "corner" if self.anchor == "first_pixel" else self.anchor
        return replace(self, anchor=anchor, snap_origin="corner")

    def describe(self) -> dict[str, Any]:
        """Every setting as plain JSON data."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        numbers = {name: str(values[name]) for name in ("guard_band", "epsilon")}
        return values | numbers | {"method": self.method_name, "planes": list(self.planes)}


def _number(name: str, value: Any) -> Fraction | float:
    try:
        return exact_scalar(value)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_method(name: object) -> bool:
    return bool(re.fullmatch(r"spans[1-9]\d{0,4}", str(name))) or (name in METHODS and name != "spans<N>")


DEFAULTS = Settings()
