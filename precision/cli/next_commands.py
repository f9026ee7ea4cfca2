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


def typed(command: str, options: Options, **more: Any) -> str:
    options = {**options, **more}
    path = options.pop("path").as_posix()
    words = ["precision", command, "./" * path.startswith("-") + path, *_flags(options)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _flags(options: Options) -> Iterator[str]:
    for name, given in options.items():
        flag = "--set" if name == "setting" else f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                yield flag
                yield from (
                    () if value is True else [value.as_posix() if isinstance(value, Path) else str(value)]
                )


def after_measuring(summary: "Summary", options: Options, is_ours: bool, **judging: Any) -> list[str]:
    """What to run once a case is judged. `judging` has the options that `explain` does not take."""
    lead = next((s for s in summary.symptoms if s.weight == "shows"), None)
    if not is_ours:  # ours has causes, and tells whether any rasterizer would do the same
        return [typed("measure", options, **judging)] if lead else []
    if not lead:
        return [typed("worst", options, **judging)] if summary.verdict == "clean" else []
    commands = [typed("advise", options, **judging)]
    if spot := lead.spot:
        attribute = None if lead.output is None else summary.attributes[lead.output].name
        commands.append(typed("explain", options, pixel=f"{spot.x},{spot.y}", attribute=attribute))
    return commands
