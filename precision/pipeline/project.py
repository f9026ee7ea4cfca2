"""From clip space to the window: divide by w, map to the viewport, snap to subpixels."""

from typing import NamedTuple

from precision.numbers.functions import cast
from precision.numbers.value import Value, floor, mul_add, multiply_then_add, where
from precision.pipeline.settings import DEFAULTS, Framebuffer, Settings
from precision.pipeline.vertices import Triangles


class Window(NamedTuple):
    """Positions in pixels, with y growing downward unless `rows_run_up`, and depth from 0 to 1."""

    x: Value
    y: Value
    depth: Value


def rows_run_up(frame: Framebuffer, settings: Settings) -> bool:
    """Whether window y grows towards the top of the picture, as it does in OpenGL."""
    return frame.y_up and settings.window_y == "with_clip_y"


def project(position: Value, frame: Framebuffer, settings: Settings = DEFAULTS, fuse: bool = True) -> Window:
    x, y, z, w = (position[..., i] for i in range(4))
    if settings.vertex_divide == "quotient":
        device_x, device_y, device_z = x / w, y / w, z / w
    else:
        per_w = 1 / w
        device_x, device_y, device_z = x * per_w, y * per_w, z * per_w
    scaled = mul_add if fuse else multiply_then_add
    half_width, half_height = frame.width / 2, frame.height / 2
    turned = frame.y_up and not rows_run_up(frame, settings)
    if settings.viewport_map == "scale_first":
        window_x = scaled(device_x, half_width, half_width)
        window_y = scaled(device_y, -half_height if turned else half_height, half_height)
    else:
        window_x = (device_x + 1) * half_width
        window_y = (1 - device_y if turned else device_y + 1) * half_height
    depth = device_z if frame.zero_to_one else scaled(device_z, 0.5, 0.5)
    return Window(window_x, window_y, depth)


def project_pieces(pieces: Triangles, frame: Framebuffer, settings: Settings) -> Window:
    """A clipper that projects its new vertices itself may not fuse as the vertex stage does."""
    window = project(pieces.position, frame, settings)
    if settings.fuse_cut_vertices or not pieces.position.type.fused:
        return window
    by_clipper = project(pieces.position, frame, settings, fuse=False)
    return Window(*(where(pieces.is_cut, cut, given) for cut, given in zip(by_clipper, window, strict=True)))


def snap(coordinate: Value, bits: int, rounding: str = "even") -> Value:
    """A multiple of 2^−bits. Hardware converts to fixed point, so nothing else is rounded."""
    steps = cast(coordinate, "float64" if coordinate.type.compiles else "exact") * 2**bits  # all exact
    below = floor(steps)
    halfway = 2 * below + 1
    tie_goes_up = steps > 0 if rounding == "away" else below != 2 * floor(below / 2)
    up = (steps > below) & ((2 * steps > halfway) | ((2 * steps == halfway) & tie_goes_up))
    whole = below if rounding == "floor" else where(up, below + 1, below)
    return coordinate.type.of(whole / 2**bits)


def snapped(coordinate: Value, settings: Settings) -> Value:
    """A window coordinate as coverage sees it."""
    if settings.subpixel_bits is None:
        return coordinate
    if settings.snap_origin == "corner":
        return snap(coordinate, settings.subpixel_bits, settings.snap_rounding)
    return snap(coordinate - 0.5, settings.subpixel_bits, settings.snap_rounding) + 0.5
