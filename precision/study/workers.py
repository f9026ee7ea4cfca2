"""Calling one function on many items, here or in worker processes, as results come."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from precision.errors import InputError

T = TypeVar("T")
Outcomes = Generator[tuple[T, Any], None, None]
"""Each item with its result, or with the InputError that it raised. Other errors end everything."""

MOST_JOBS = 61  # what a process pool can have on Windows


class WorkerDied(InputError):
    """An item ends every process that works on it."""

    def __init__(self, message: str = "its worker process died, and again on retry (out of memory?)") -> None:
        super().__init__(message)


def outcomes(function: Callable[[T], Any], items: Iterator[T], jobs: int) -> Outcomes[T]:
    """`function` of each item, in `jobs` processes. One job means this process."""
    if jobs <= 1:
        yield from ((item, attempt(function, item)) for item in items)
        return
    with closing(_Pool(function, jobs)) as pool:
        for item, future in completed(pool.submit, items, lambda: 2 * jobs):
            if isinstance(future.exception(), BrokenProcessPool):
                # One death fails all that were under way. Alone, each shows whether it was the cause.
                with closing(_Pool(function, 1)) as alone:
                    future = alone.submit(item)
                    wait([future])
            yield (
                item,
                WorkerDied() if isinstance(future.exception(), BrokenProcessPool) else attempt(future.result),
            )


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except InputError as error:
        return error


def completed(
    submit: Callable[[T], Future[Any]], items: Iterator[T], window: Callable[[], int]
) -> Iterator[tuple[T, Future[Any]]]:
    """Finished futures, with at most `window()` under way: memory does not grow with the sweep."""
    running: dict[Future[Any], T] = {}
    while True:
        running |= {submit(item): item for item in islice(items, max(window() - len(running), 0))}
        if not running:
            return
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future


class _Pool:
    """Spawned processes that are replaced if one dies, and that end when this process does."""

    def __init__(self, function: Callable[[Any], Any], jobs: int) -> None:
        self.function, self.jobs = function, jobs
        self.lifeline, self.held = multiprocessing.Pipe(duplex=False)
        self.executor = self._start()

    def _start(self) -> ProcessPoolExecutor:
        spawn = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(self.jobs, spawn, initializer=_serve, initargs=(self.lifeline,))

    def submit(self, item: Any) -> Future[Any]:
        with _ctrl_c_blocked():
            try:
                return self.executor.submit(self.function, item)
            except BrokenProcessPool:
                self.executor = self._start()
                return self.executor.submit(self.function, item)

    def close(self) -> None:
        self.held.close()
        self.executor.shutdown(wait=True)


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A process started meanwhile inherits the block, which covers its imports until `_serve` runs."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(lifeline: Any) -> None:
    def end_with_the_driver() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    os.environ["PRECISION_THREADS"] = "1"  # the cores are taken by other workers
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle
    threading.Thread(target=end_with_the_driver, daemon=True).start()
