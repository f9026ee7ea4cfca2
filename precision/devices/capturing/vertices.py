"""A draw call's vertices, from the bytes of its buffers to the values that its shader gets."""

from typing import Any

import numpy as np

from precision.devices.capturing.recording import Attribute, ConstantColumn, DrawCall, Recording, Stream
from precision.languages.sampling.formats import as_rgba

TYPES = {
    "byte": "i1", "unsigned_byte": "u1", "short": "<i2", "unsigned_short": "<u2", "int": "<i4",
    "unsigned_int": "<u4", "half_float": "<f2", "float": "<f4",
    "int_2_10_10_10_rev": "<i4", "unsigned_int_2_10_10_10_rev": "<u4",
}  # fmt: skip
PACKED_BITS = np.array([10, 10, 10, 2])
RESTART = -1


def rows_of(recording: Recording, stream: Stream, first: int, count: int) -> np.ndarray:
    """So many rows. Those past the buffer's end are 0, as WebGL allows."""
    type, is_packed = np.dtype(TYPES[stream.type]), stream.type.endswith("_rev")
    size = 1 if is_packed else stream.size
    stride, data = stream.stride or size * type.itemsize, recording.blobs[stream.blob]
    start = stream.offset + first * stride
    rows = np.zeros((count, size), type)
    if (held := min(count, (len(data) - start - size * type.itemsize) // stride + 1)) > 0:
        rows[:held] = np.ndarray((held, size), type, data, start, (stride, type.itemsize))
    bits: Any = 8 * type.itemsize
    if is_packed:  # each field is moved to the top, so that its sign comes down with it
        bits = PACKED_BITS
        rows = rows << (32 - bits.cumsum()).astype(type) >> (32 - bits).astype(type)
    if stream.normalized and type.kind != "f":
        return np.maximum(rows / (2.0 ** (bits - (type.kind == "i")) - 1), -1).astype(np.float32)
    return rows


def indices_of(recording: Recording, call: DrawCall) -> np.ndarray | None:
    if call.indices is None:
        return None
    given = rows_of(recording, call.indices, 0, call.count)[:, 0]
    restarts = (given == np.iinfo(given.dtype).max) & (recording.version == 2)
    return np.where(restarts, RESTART, given.astype(np.int64))


def attribute_of(recording: Recording, attribute: Attribute, first: int, count: int) -> np.ndarray:
    """Its value for each of these vertices or instances. A matrix is (count, rows, columns)."""

    def column(source: Stream | ConstantColumn) -> np.ndarray:
        if isinstance(source, ConstantColumn):
            return np.tile(np.array(source.constant, np.float32), (count, 1))[:, : attribute.rows]
        repeats = source.divisor or 1
        rows = rows_of(recording, source, first, -(-count // repeats))[np.arange(count) // repeats]
        return as_rgba(rows, rows.dtype)[:, : attribute.rows]

    columns = list(map(column, attribute.columns))
    return np.stack(columns, axis=-1) if columns[1:] else columns[0]
