"""What is drawn into, and every choice that a rasterizer makes along the way."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, replace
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


def one_of(default: Any, *others: Any) -> Any:
    return field(default=default, metadata={"choices": (default, *others)})


@dataclass(frozen=True)
class Framebuffer:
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
    """The pipeline's choices. docs/reference/pipeline.md describes each."""

    transform: str = one_of("chain", "premultiplied", "premultiplied64", "camera-relative")

    method: str | Callable[..., Any] = "barycentric"
    slivers: str = one_of("refined", "plain")  # a very thin piece's weights, whose edge functions cancel
    anchor: int | str = one_of(0, 1, 2, "origin", "first_pixel", "corner")  # where plane equations start

    planes: tuple[str, ...] = FRUSTUM  # clipped against in this order; "w" is w ≥ epsilon
    guard_band: Any = 1  # the four side planes lie at ±guard_band·w
    epsilon: Any = Fraction(1, 100_000)
    mix_from: str = one_of("inside", "outside", "nearer", "first")  # the end that a cut is measured from
    mix: str = one_of("difference", "weighted")  # a + t(b − a), or (1 − t)a + tb
    carry_weight: bool = one_of(True, False)  # if not, the clipper's new vertices get weight 1
    noperspective_mix: str = one_of("screen", "clip", "projected")  # "clip" mixes it as smooth: wrong
    flat_from: str = one_of("triangle", "piece")  # whose provoking vertex; the piece's is wrong
    split: str = "fan"  # "fan", "fan<k>" from vertex k, "strip", or "nth<k>" of all triangulations

    subpixel_bits: int | None = None
    setup_from: str = one_of("snapped", "unsnapped")  # for interpolation; coverage uses the snapped positions

    # The finer choices, in which real rasterizers differ. docs/reference/profiles.md describes each.
    fuse_transform: bool = one_of(True, False)  # whether a type with :fma fuses the vertex transform
    planes_visited: str = one_of("all", "crossed")  # or only those that a given vertex is outside
    hub: str = one_of("first", "provoking")  # which vertex of a clipped piece is its fan's hub
    window_y: str = one_of("down", "with_clip_y")  # the second counts rows from the bottom where y is up
    vertex_divide: str = one_of("quotient", "reciprocal")  # x/w, or x·(1/w)
    viewport_map: str = one_of("scale_first", "shift_first")  # x·W/2 + W/2, or (x + 1)·W/2
    fuse_cut_vertices: bool = one_of(True, False)  # whether :fma fuses the viewport map of new vertices
    snap_origin: str = one_of("corner", "first_pixel")  # the second takes ½ off before snapping
    snap_rounding: str = one_of("even", "away", "floor")  # ties to even, ties away from zero, or down
    coverage: str = one_of("top_left", "bottom_left", "scanlines")  # a tie rule, or walked edges
    vertex_order: str = one_of("given", "winding", "rows")  # for set-up: turned one way, or sorted by y
    gradients: str = one_of("quotient", "reciprocal", "scaled_edges")  # how they are divided by the area
    stepping: str = one_of("pixel", "quad")  # planes are evaluated at each pixel, or once a quad and stepped
    pixel_divide: str = one_of("quotient", "reciprocal")  # top/bottom, or top·(1/bottom)
    weight_as: str = one_of("denominator", "varying")  # k/w stands in for 1/w, or k is divided by afterwards
    depth_as_varying: bool = one_of(True, False)  # whether window depth is rounded to the varyings' type too
    depth_rules: str = one_of("api", "llvmpipe")  # for the bias's unit and the buffer's rounding
    sample_w: str = one_of("own", "centre")  # the 1/w of a centroid or sample value; the centre's is wrong
    derivatives: str = one_of("coarse", "fine")  # one mip level a quad, or from each pixel's row and column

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
        values = vars(self)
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


CHOICES = {each.name: each.metadata["choices"] for each in fields(Settings) if each.metadata}
DEFAULTS = Settings()
