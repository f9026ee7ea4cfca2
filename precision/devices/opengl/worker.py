"""The process that holds a driver: Mesa picks one for each process, and a crash ends only this one.

It answers each pickled request on stdin with a pickled reply on stdout.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from precision.devices.frames.calls import FrameScript
from precision.devices.opengl.context import has_clip_control, open_context
from precision.errors import InputError


def serve(driver: str | None = None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # whatever a driver prints stays out of the replies

        def reply(result: Any) -> None:
            pickle.dump(result, replies)
            replies.flush()

        try:
            context = open_context(driver)
            from precision.devices.opengl.painter import Painter

            painter = Painter(context)
        except InputError as error:
            return reply(error)
        features = has_clip_control(context), context.version_code >= 450
        reply((context.info["GL_RENDERER"], context.info["GL_VERSION"], *features))
        jobs: dict[str, Callable[..., Any]] = {
            "paint": painter.paint,
            "depth": painter.depth,
            "screen": partial(_screen, driver, context),
        }
        while True:
            try:
                job, *arguments = pickle.load(sys.stdin.buffer)
                reply(jobs[job](*arguments))
            except EOFError:
                return
            except InputError as error:
                reply(error)


def _screen(driver: str | None, usual: Any, script: FrameScript) -> Any:
    """A frame has a context to itself, since it leaves much behind."""
    from precision.devices.opengl.player import Player

    own = open_context(driver)
    try:
        return Player(own).screen(script)
    finally:
        own.release()
        usual.__enter__()


if __name__ == "__main__":
    serve(*sys.argv[1:])
