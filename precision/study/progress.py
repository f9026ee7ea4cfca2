"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

FIRST_LINE_SECONDS, LINE_SECONDS = 2, 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(total: int, done: int, things: str) -> Iterator[Callable[[str], None]]:
    """Give a function to call, with a study's name, for each of the `things` finished."""
    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), MofNCompleteColumn(), TextColumn(things), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, over, start = bar.add_task("", total=total, completed=done), threading.Event(), time.monotonic()

    def log() -> None:
        pause = FIRST_LINE_SECONDS
        while not console.is_terminal and not over.wait(pause):
            state, seconds, pause = bar.tasks[0], time.monotonic() - start, LINE_SECONDS
            say(f"{state.completed}/{total} {things} after {seconds:.0f} s {state.description}".strip())

    logger = threading.Thread(target=log, daemon=True)
    logger.start()
    if console.is_terminal:
        bar.start()
    try:
        yield lambda study: bar.update(task, advance=1, description=f"({study})")
    finally:
        over.set()
        logger.join()  # so that no line of it comes after the result
        if console.is_terminal:
            bar.stop()
