"""Commands for a user to paste, with the options that they typed."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from precision.verdict import Summary

Options = Mapping[str, Any]  # by their names in `cli/options.py`, with the file's as `path`


def arguments(command: str, options: Options, **more: Any) -> list[str]:
    options = {**options, **more}
    path = options.pop("path").as_posix()
    return ["precision", command, "./" * path.startswith("-") + path, *_words(options)]


def typed(command: str, options: Options, **more: Any) -> str:
    words = arguments(command, options, **more)
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def flag(name: str) -> str:
    return "--set" if name == "setting" else f"--{name.replace('_', '-')}"


def _words(options: Options) -> Iterator[str]:
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                yield flag(name)
            elif value is not None and value is not False:
                yield from (flag(name), value.as_posix() if isinstance(value, Path) else str(value))


def after_measuring(summary: "Summary", options: Options, is_ours: bool, **judging: Any) -> list[str]:
    """What to run once a case is judged. `judging` has the options that `explain` does not take."""
    if not (lead := summary.lead):
        may_be_luck = is_ours and summary.verdict == "clean" and not summary.is_of_frame
        return [typed("worst", options, **judging)] if may_be_luck else []
    pixel = lead.spot and f"{lead.spot.x},{lead.spot.y}"
    if options.get("values"):  # all that can be done with those is to look at them
        looks = [{"html": "page.html"}, *([{"pixel": pixel}] if pixel and not judging["pixel"] else [])]
        return [typed("measure", options, **judging | look) for look in looks]
    if not is_ours:  # ours has causes, and tells whether any rasterizer would do the same
        return [typed("measure", options, **judging)]
    explain = typed("explain", options, pixel=pixel, attribute=summary.name_of(lead) or None)
    return [typed("advise", options, **judging, draw=None), *([explain] if pixel else [])]
