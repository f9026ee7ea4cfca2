"""A headless OpenGL context, on the machine's GPU or on a chosen Mesa driver."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from precision.errors import InputError
from precision.pipeline.settings import Framebuffer

SOFTWARE = ("llvmpipe", "softpipe", "swrast", "software", "basic render")
LOWER_LEFT, MINUS_ONE_TO_ONE, ZERO_TO_ONE = 0x8CA1, 0x935E, 0x935F
SAMPLES, DEPTH_CLAMP = 0x80A9, 0x864F


def _ways() -> Iterator[dict[str, Any]]:
    if sys.platform == "linux":
        for index in range(16):
            yield {"backend": "egl", "device_index": index, "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    yield {}  # the platform's own


def open_context(driver: str | None) -> Any:
    """The first context on `driver`; or without one, on a GPU, and failing that on anything."""
    context = _find_context(driver)
    # moderngl's `info` asks, once, for limits that a plain 3.3 driver does not know. That leaves an error
    # flag set, which would be taken for a fault of the first draw. Reading the flag clears it.
    _ = context.info, context.error
    return context


def _find_context(driver: str | None) -> Any:
    try:
        import moderngl
    except ImportError:
        raise InputError("drawing through OpenGL needs the gpu extra: pip install moderngl") from None
    fallback = None
    for way in _ways():
        try:
            context = moderngl.create_context(standalone=True, require=330, **way)
        except Exception:  # moderngl raises nothing narrower
            continue
        renderer = context.info["GL_RENDERER"].lower()
        if driver in renderer if driver else not any(word in renderer for word in SOFTWARE):
            return context
        fallback = way if fallback is None else fallback
        context.release()
    if driver is None and fallback is not None:
        return moderngl.create_context(standalone=True, require=330, **fallback)
    wanted = f"Mesa's {driver}" if driver else "an OpenGL 3.3 driver"
    remedy = "your GPU's driver, or " if driver is None else ""
    raise InputError(
        f"cannot find {wanted}; install {remedy}Mesa (on Debian: apt install libegl1 libgl1 libgl1-mesa-dri)"
    )


def has_clip_control(context: Any) -> bool:
    return bool(context.version_code >= 450 or "GL_ARB_clip_control" in context.extensions)


def samples_in_target(context: Any) -> int:
    get_integer = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_void_p)(
        context.mglo._context.load("glGetIntegerv")
    )
    samples = ctypes.c_int()
    get_integer(SAMPLES, ctypes.byref(samples))
    return max(samples.value, 1)


def call(context: Any, name: str, types: Sequence[Any], *arguments: Any) -> None:
    """An OpenGL function that moderngl does not wrap."""
    ctypes.CFUNCTYPE(None, *types)(context.mglo._context.load(name))(*arguments)


def set_conventions(context: Any, frame: Framebuffer) -> None:
    if has_clip_control(context):
        depth_range = ZERO_TO_ONE if frame.zero_to_one else MINUS_ONE_TO_ONE
        call(context, "glClipControl", [ctypes.c_uint] * 2, LOWER_LEFT, depth_range)
    first, last = context.FIRST_VERTEX_CONVENTION, context.LAST_VERTEX_CONVENTION
    context.provoking_vertex = first if frame.provoking == 0 else last
    (context.enable_direct if frame.depth_clamp else context.disable_direct)(DEPTH_CLAMP)
