"""Run NumPy code over many samples: as it stands when the job is small, as one compiled loop when not.

Arguments and results are arrays in nested lists and tuples. Both ways give the same bits.
"""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Callable, Hashable
from functools import lru_cache, reduce
from itertools import count, pairwise
from operator import and_
from typing import Any

import numpy as np

from precision.graph.compiling import LANES
from precision.numbers.wire import MachineStep, Wire, constant, needed
from precision.threads import ahead, threads

Body = Callable[[Any, Any], Any]

CHUNK = 2**14  # samples per NumPy call, so that temporaries stay in cache
FEW = 2**11  # below this, recording the steps costs more than running them
# In steps × samples, the NumPy work that takes as long as starting numba, and as loading one more loop.
START, COMPILE = 3e8, 3e7
SHORT = 600  # steps, up to which a loop is always compiled whole
LONG, MANY = 3000, 2**21  # and so is one of up to so many steps, once it has had so many samples
SHARE = 2**24  # the steps × samples that are worth another thread
FMA_STEPS = 30  # NumPy has no fused multiply-add, and makes one from this many

ARRAYS: Any = (np.ndarray, np.generic, Wire)  # the leaves of a tree

_work_done: Counter[str] = Counter()


def mapped(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """`function` of each array or wire in trees of one shape; other leaves pass through."""
    if isinstance(tree, ARRAYS):
        return function(tree, *others)
    if not isinstance(tree, list | tuple):
        return tree
    if others:
        branches = [mapped(function, *branch) for branch in zip(tree, *others, strict=True)]
    else:
        branches = [mapped(function, branch) for branch in tree]
    return getattr(type(tree), "_make", type(tree))(branches)


def _layout(tree: Any, arrays: list[np.ndarray]) -> Hashable:
    """All of a tree that a compiled loop depends on. Its arrays are added to the list."""
    if isinstance(tree, ARRAYS):
        arrays.append(tree)
        return tree.dtype.char, tree.size == 1
    if isinstance(tree, list | tuple):
        return type(tree), *[_layout(branch, arrays) for branch in tree]
    return repr(tree)


def plain(body: Body, shared: Any, streams: Any, group: np.ndarray | None, size: int) -> Any:
    """`body(shared, streams)` on `size` samples, each taking the `shared` elements of its `group`."""
    with np.errstate(all="ignore"):
        result = body(mapped(lambda x: x.reshape(()) if x.size == 1 else x[group], shared), streams)
    return mapped(lambda x: np.broadcast_to(x, size).copy(), result)  # a result may be an input, unchanged


def expect(work: float) -> None:
    """Tell of steps × samples to come. If they will pay for starting numba, none of them need wait for it."""
    if work >= START:
        _work_done["expected"] += int(START)


def fused(body: Body, shared: Any, streams: Any, group: np.ndarray | None, size: int, name: Hashable) -> Any:
    """As `plain`, compiled once there is enough work to pay for it. Bodies of one `name` are the same."""
    policy = os.environ.get("PRECISION_COMPILE", "auto")
    if policy != "never" and size >= (LANES if policy == "always" else FEW):
        tables, inputs = list[np.ndarray](), list[np.ndarray]()
        loop = _loop(name, _layout(shared, tables), _layout(streams, inputs))
        if not loop.steps:
            loop.record(body, shared, streams)
        _work_done[loop.key] += loop.cost * size
        started = "numba" in sys.modules or _work_done.total() >= START
        if (policy == "always" or (started and _work_done[loop.key] >= COMPILE)) and loop.can_compile():
            results, sure = loop.run(tables, inputs, group, size, patient=policy == "always")
            if sure is not None and len(redo := np.flatnonzero(~sure)):
                again = mapped(lambda x: x[redo], streams), None if group is None else group[redo], len(redo)
                mapped(lambda x, better: x.put(redo, better), results, _in_chunks(body, shared, *again))
            return results
    return _in_chunks(body, shared, streams, group, size)


def _in_chunks(body: Body, shared: Any, streams: Any, group: np.ndarray | None, size: int) -> Any:
    def chunk(start: int) -> Any:
        part = slice(start, start + CHUNK)
        groups = None if group is None else group[part]
        return plain(body, shared, mapped(lambda x: x[part], streams), groups, min(CHUNK, size - start))

    return mapped(lambda *parts: np.concatenate(parts), *map(chunk, range(0, size or 1, CHUNK)))


class _Loop:
    """A body's machine steps. They name arrays by slot: the groups, then each input, then each output."""

    def __init__(self) -> None:
        self.steps: list[MachineStep] = []
        self._threaded: Callable[..., None] | None = None

    def record(self, body: Body, shared: Any, streams: Any) -> None:
        steps: list[MachineStep] = []
        slots = count(1)

        def load(operation: str, array: np.ndarray) -> Wire:
            return Wire(steps, MachineStep(operation, array.dtype.name, (next(slots),)))

        def store(x: Any) -> Wire:
            x = x if isinstance(x, Wire) else constant(steps, x, x.dtype)
            return Wire(steps, MachineStep("store", x.dtype.name, (next(slots), x.position)))

        shared = mapped(lambda x: load("broadcast" if x.size == 1 else "gather", x), shared)
        results = body(shared, mapped(lambda x: load("load", x), streams))
        sure = [Wire(steps, step) for step in list(steps) if step.operation == "sure"]
        self.outputs = mapped(store, [results, reduce(and_, sure) if sure else None])
        steps = needed(steps)
        self.key = hashlib.sha256(repr(steps).encode()).hexdigest()
        self.cost = sum(FMA_STEPS if step.operation == "fma" else 1 for step in steps)
        self.steps = steps

    def can_compile(self) -> bool:
        """Without the instruction, a fused multiply-add is left to our own exact one, in NumPy."""
        from precision.graph.compiling.compiler import has_fma

        return has_fma() or all(step.operation != "fma" for step in self.steps)

    def _machine_code(self, patient: bool) -> Callable[..., None]:
        """One loop of all the steps is three times as quick, but only a short one is quick to compile."""
        from precision.graph.compiling.compiler import compiled
        from precision.graph.compiling.threaded import Threaded

        pays = patient or _work_done[self.key] >= MANY * self.cost
        if len(self.steps) <= (LONG if pays else SHORT):
            return compiled(self.key, self.steps)
        self._threaded = self._threaded or Threaded(self.steps)
        return self._threaded

    def run(
        self,
        tables: list[np.ndarray],
        inputs: list[np.ndarray],
        group: np.ndarray | None,
        size: int,
        patient: bool,
    ) -> Any:
        """The results, and where they are sure, if any step can be unsure."""
        stores: list[np.ndarray] = []

        def empty(store: Wire) -> np.ndarray:
            stores.append(np.empty(size, store.dtype))
            return stores[-1]

        results = mapped(empty, self.outputs)
        group = np.zeros(size, np.int64) if group is None else group.astype(np.int64, copy=False)
        # The loop itself checks no bounds.
        if any(x.shape != (size,) for x in (group, *inputs)):
            raise ValueError(f"every stream must hold {size} samples")
        rows = [len(x) for x in tables if x.size != 1]
        if rows and not 0 <= group.min() <= group.max() < min(rows):
            raise IndexError("a sample's group is out of range")

        arrays = [np.ascontiguousarray(x) for x in (group, *tables, *inputs, *stores)]
        addresses = np.array([array.ctypes.data for array in arrays], np.uint64)
        loop = self._machine_code(patient)
        parts = min(threads(), 1 + size // FEW, 1 + size * len(self.steps) // SHARE)
        cuts = [size * part // parts for part in range(parts + 1)]
        list(ahead(lambda ends: loop(addresses, *ends), pairwise(cuts), parts))
        return results


@lru_cache(256)
def _loop(name: Hashable, *layouts: Hashable) -> _Loop:
    return _Loop()
