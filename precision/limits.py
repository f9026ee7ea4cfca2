"""How much input is taken. Each limit is far above real use, and is checked before the work starts."""

from pathlib import Path

from precision.errors import InputError

MAX_TRIANGLES = 2**24
MAX_COMPONENTS = 2**12  # of all attributes together; a vec4 has four
MAX_VALUES = 2**28  # triangles × components
MAX_DRAWS, MAX_TARGETS = 2**16, 2**10  # of a frame
MAX_DRAWINGS = 2**20  # draws × frames
MAX_TARGET_SAMPLES = 2**27  # in all the targets of a frame; a 4K screen with 4 samples has a quarter of that
MESH_BYTES = ARRAY_BYTES = 2**32
TEXT_BYTES = 2**30  # a case file or a capture
SOURCE_BYTES = 2**26  # a shader, an FPCore file or a profile


def check_counts(triangles: int, components: int = 0) -> None:
    for count, limit, things in (
        (triangles, MAX_TRIANGLES, "triangles"),
        (components, MAX_COMPONENTS, "attribute components"),
        (triangles * components, MAX_VALUES, "triangles × attribute components"),
    ):
        if count > limit:
            raise InputError(f"{count:,} {things} are past the limit of {limit:,}")


def no_larger(path: Path, limit: int) -> Path:
    """`path`, unless its file has more bytes than `limit`."""
    if (size := path.stat().st_size) > limit:
        raise InputError(f"{path.name} has {size / 2**20:,.0f} MiB, past the limit of {limit >> 20:,} MiB")
    return path
