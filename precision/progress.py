"""Progress on stderr: a line that redraws itself on a terminal, or a line now and then in a log.

Work says how far it is with `progress`. Whether that is shown is up to whoever is `watching`.
"""

import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any, TextIO, TypeVar

T = TypeVar("T")

QUIET_SECONDS, REDRAW_SECONDS, LOG_SECONDS = 2.0, 0.2, 10.0


@dataclass(eq=False)
class Task:
    things: str
    total: int | None = None
    done: int = 0
    note: str = ""

    def advance(self, note: str = "") -> None:
        self.done, self.note = self.done + 1, note

    def __str__(self) -> str:
        count = f"{self.done}/{self.total}" if self.total else str(self.done or "")
        return f"{count} {self.things}".strip()


class Share(Task):
    """A task whose counts mean nothing to a user."""

    def __str__(self) -> str:
        return f"{100 * self.done // (self.total or 1)}% of {self.things}"


_tasks: list[Task] = []
_watchers: list["_Watcher"] = []


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(task: Task) -> Iterator[Task]:
    """Of the tasks under way, the outermost is shown."""
    _tasks.append(task)
    try:
        yield task
    finally:
        _tasks.remove(task)


def counted(items: Iterable[T], things: str, total: int | None = None) -> Iterator[T]:
    with progress(Task(things, total)) as task:
        for item in items:
            yield item
            task.advance()


@contextmanager
def watching(in_logs: bool = False) -> Iterator[None]:
    """Show progress once this has taken a while: on a terminal and, if `in_logs`, anywhere."""
    on_terminal = bool(sys.stderr and sys.stderr.isatty())
    if _watchers or not (on_terminal or in_logs):
        yield
        return
    watcher = _Watcher(sys.stderr, on_terminal)
    with ExitStack() as stack:
        if on_terminal:
            stack.enter_context(redirect_stdout(_Erasing(sys.stdout, watcher)))
            stack.enter_context(redirect_stderr(_Erasing(sys.stderr, watcher)))
        _watchers.append(watcher)
        stack.callback(_watchers.clear)
        watcher.start()
        stack.callback(watcher.stop)
        yield


class _Watcher(threading.Thread):
    def __init__(self, stream: TextIO, on_terminal: bool) -> None:
        super().__init__(daemon=True)
        self.stream, self.on_terminal, self.shown, self.in_mid_line = stream, on_terminal, "", False
        self.lock, self.over = threading.RLock(), threading.Event()

    def run(self) -> None:
        start, pause = time.monotonic(), QUIET_SECONDS
        while not self.over.wait(pause):
            task, seconds = next(iter(_tasks), Task("working")), time.monotonic() - start
            line = f"{task} after {seconds:.0f} s" + (f" ({task.note})" if task.note else "")
            if self.on_terminal:
                self.show(line[: shutil.get_terminal_size().columns - 1])
            else:
                print(line, file=self.stream, flush=True)
            pause = REDRAW_SECONDS if self.on_terminal else LOG_SECONDS

    def show(self, line: str) -> None:
        with self.lock:
            if line != self.shown and not self.in_mid_line:
                self.stream.write(f"\r{line:{len(self.shown)}}\r")
                self.stream.flush()
                self.shown = line

    def stop(self) -> None:
        self.over.set()
        self.join()  # so that no line of it comes after the result
        self.show("")


class _Erasing:
    """A stream that takes the line of progress away before it is written to."""

    def __init__(self, stream: TextIO, watcher: _Watcher) -> None:
        self._stream, self._watcher = stream, watcher

    def write(self, text: str) -> int:
        with self._watcher.lock:
            self._watcher.show("")
            if text and self._stream.isatty():
                self._watcher.in_mid_line = not text.endswith("\n")
            return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
