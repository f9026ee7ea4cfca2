"""Work on several cores. NumPy and the compiled loops let go of the interpreter, so threads are enough."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from precision.errors import InputError

T = TypeVar("T")

WORKER = "precision worker"
MAX_TILES = 4  # threads on a frame; each holds a tile in memory


def threads() -> int:
    """How many cores to use. A worker has just its own."""
    if threading.current_thread().name.startswith(WORKER):
        return 1
    setting = os.environ.get("PRECISION_THREADS")
    if setting is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"PRECISION_THREADS must be a whole number from 1 up, not {setting!r}")
    return int(setting)


def ahead(function: Callable[[Any], T], items: Iterable[Any], workers: int) -> Iterator[T]:
    """`map`, computed at most `workers` items ahead of whoever reads it."""
    if workers == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(workers, WORKER) as pool:
        running: deque[Future[T]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > workers:
                yield running.popleft().result()
        yield from (future.result() for future in running)
