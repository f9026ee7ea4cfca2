"""Run NumPy code over many samples: as it stands when the job is small, as one compiled loop when not.

Arguments and results are arrays in nested lists and tuples. Both ways give the same bits.
"""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.numbers.wire import Step, Wire

Body = Callable[[Any, Any], Any]

LANES = 4  # samples per turn of a compiled loop: enough independent work to hide the latency of each step
CHUNK = 2**14  # samples per NumPy call, so that temporaries stay in cache
FEW = 2**11  # below this, recording the steps costs more than running them
# In steps × samples, the NumPy work that takes as long as starting numba, and as compiling one more loop.
FIRST_COMPILE, NEXT_COMPILE = 4e8, 5e7

_work_done: Counter[str] = Counter()


def mapped(function: Callable[..., Any], *trees: Any) -> Any:
    """`function` of each array or wire in trees of one shape; other leaves pass through."""
    first = trees[0]
    if isinstance(first, list | tuple):
        branches = [mapped(function, *branch) for branch in zip(*trees, strict=True)]
        return getattr(type(first), "_make", type(first))(branches)
    return function(*trees) if isinstance(first, np.ndarray | np.generic | Wire) else first


def plain(body: Body, shared: Any, streams: Any, group: np.ndarray | None, size: int) -> Any:
    """`body(shared, streams)` on `size` samples, each taking the `shared` elements of its `group`."""
    with np.errstate(all="ignore"):
        result = body(mapped(lambda x: x.reshape(()) if x.size == 1 else x[group], shared), streams)
    return mapped(lambda x: np.broadcast_to(x, size).copy(), result)  # a result may be an input, unchanged


def fused(body: Body, shared: Any, streams: Any, group: np.ndarray | None, size: int) -> Any:
    """As `plain`, compiled once this body has had enough work to pay for it."""
    policy = os.environ.get("PRECISION_COMPILE", "auto")
    if policy != "never" and size >= (LANES if policy == "always" else FEW):
        loop = _Loop(body, shared, streams, group)
        _work_done[loop.key] += len(loop.steps) * size
        enough = NEXT_COMPILE if "numba" in sys.modules else FIRST_COMPILE
        if policy == "always" or _work_done[loop.key] >= enough:
            return loop.run(size)

    def chunk(start: int) -> Any:
        part = slice(start, start + CHUNK)
        groups = None if group is None else group[part]
        return plain(body, shared, mapped(lambda x: x[part], streams), groups, min(CHUNK, size - start))

    return mapped(lambda *parts: np.concatenate(parts), *map(chunk, range(0, size or 1, CHUNK)))


def threads() -> int:
    """How many cores a compiled loop uses."""
    setting = os.environ.get("PRECISION_THREADS")
    if setting is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"PRECISION_THREADS must be a whole number from 1 up, not {setting!r}")
    return int(setting)


class _Loop:
    """A body's machine steps, and the arrays that its loads and stores name by position."""

    def __init__(self, body: Body, shared: Any, streams: Any, group: np.ndarray | None) -> None:
        self.steps: list[Step] = []
        self.arrays = [np.ascontiguousarray([] if group is None else group, np.int64)]
        self.streams = [] if group is None else self.arrays[:]
        shared = mapped(lambda x: self._load("broadcast" if x.size == 1 else "gather", x), shared)
        self.outputs = mapped(self._store, body(shared, mapped(lambda x: self._load("load", x), streams)))
        self.key = hashlib.sha256(repr(self.steps).encode()).hexdigest()

    def _load(self, operation: str, array: np.ndarray) -> Wire:
        self.arrays.append(np.ascontiguousarray(array))
        if operation == "load":
            self.streams.append(array)
        return Wire(self.steps, Step(operation, array.dtype.name, (len(self.arrays) - 1,)))

    def _store(self, x: Any) -> Wire:
        if not isinstance(x, Wire):
            x = self._load("broadcast", x)
        self.arrays.append(np.empty(0, x.dtype))
        return Wire(self.steps, Step("store", x.dtype.name, (len(self.arrays) - 1, x.position)))

    def run(self, size: int) -> Any:
        from precision.numbers.compiler import compiled

        def allocate(store: Wire) -> np.ndarray:
            slot = self.steps[store.position].operands[0]
            self.arrays[slot] = np.empty(size, store.dtype)
            return self.arrays[slot]

        if any(stream.shape != (size,) for stream in self.streams):  # the loop itself checks no bounds
            raise ValueError(f"every stream must hold {size} samples")
        results, loop = mapped(allocate, self.outputs), compiled(self.key, self.steps)
        addresses = np.array([array.ctypes.data for array in self.arrays], np.uint64)
        parts = min(threads(), 1 + size // 2**16)
        cuts = [size * part // parts for part in range(parts + 1)]
        with ThreadPoolExecutor(parts) as pool:
            others = pool.map(loop, [addresses] * parts, cuts[1:-1], cuts[2:])
            loop(addresses, cuts[0], cuts[1])
            list(others)
        return results
