"""A headless OpenGL context, on the machine's GPU or on a chosen Mesa driver. moderngl only makes it."""

import ctypes
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from precision.errors import InputError

SOFTWARE = ("llvmpipe", "softpipe", "swrast", "software", "basic render")


def _ways() -> Iterator[dict[str, Any]]:
    if sys.platform == "linux":
        for index in range(16):
            yield {"backend": "egl", "device_index": index, "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    yield {}  # the platform's own


def _created(moderngl: Any, way: dict[str, Any]) -> Any:
    context = moderngl.create_context(standalone=True, require=330, **way)
    # moderngl's `info` asks, once, for limits that a plain 3.3 driver does not know. That leaves an error
    # flag set, which would be taken for a fault of the first draw. Reading the flag clears it.
    _ = context.info, context.error
    if sys.platform == "linux":  # PyOpenGL must reach the driver in the same way
        os.environ["PYOPENGL_PLATFORM"] = way.get("backend", "glx")
    return context


def open_context(driver: str | None) -> Any:
    """The first context on `driver`; or without one, on a GPU, and failing that on anything."""
    try:
        import moderngl
    except ImportError:
        raise InputError(
            "drawing through OpenGL needs the gpu extra: pip install moderngl PyOpenGL"
        ) from None
    fallback = None
    for way in _ways():
        try:
            context = _created(moderngl, way)
        except Exception:  # moderngl raises nothing narrower
            continue
        renderer = context.info["GL_RENDERER"].lower()
        if driver in renderer if driver else not any(word in renderer for word in SOFTWARE):
            return context
        fallback = way if fallback is None else fallback
        context.release()
    if driver is None and fallback is not None:
        return _created(moderngl, fallback)
    wanted = f"Mesa's {driver}" if driver else "an OpenGL 3.3 driver"
    remedy = "your GPU's driver, or " if driver is None else ""
    raise InputError(
        f"cannot find {wanted}; install {remedy}Mesa (on Debian: apt install libegl1 libgl1 libgl1-mesa-dri)"
    )


def has_clip_control(context: Any) -> bool:
    return bool(context.version_code >= 450 or "GL_ARB_clip_control" in context.extensions)


def call(context: Any, name: str, types: Sequence[Any], *arguments: Any) -> None:
    """A function that the driver may have only as an extension, from which PyOpenGL does not take it."""
    ctypes.CFUNCTYPE(None, *types)(context.mglo._context.load(name))(*arguments)
