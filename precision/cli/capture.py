"""The command `capture`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from precision.cli.next_commands import typed
from precision.cli.options import parse_pair
from precision.errors import InputError
from precision.printing import printable

MAX_WINDOW = 8192  # pixels on a side
MAX_SECONDS = 10**10  # three centuries, which a JavaScript date still holds


def capture(
    app: Annotated[str, Argument(metavar="URL|PAGE.html", help="A running app, or a local page.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where frame.toml and its files go.")],
    window: Annotated[str, Option(metavar="WxH", help="The size of the browser's page.")] = "640x360",
    at: Annotated[
        float | None, Option(metavar="SECONDS", help="Move the app's clock to this time. Default: 1.")
    ] = None,
    show: Annotated[bool, Option("--show", help="Open a window, and record on Enter.")] = False,
    timeout: Annotated[float, Option(metavar="SECONDS", help="How long to wait for the first draw.")] = 30,
) -> None:
    """Record one WebGL frame of an app in Chromium, as a case."""
    size = parse_pair("--window", "WxH, such as 640x360", window)
    if not 1 <= min(size) <= max(size) <= MAX_WINDOW:
        raise InputError(f"--window takes sides from 1 to {MAX_WINDOW}, not {window}")
    if at is not None and not 0 <= at <= MAX_SECONDS:
        raise InputError(f"--at takes seconds from 0 to {MAX_SECONDS:.0e}, not {at:g}")
    if not 0 < timeout < math.inf:
        raise InputError(f"--timeout takes seconds above 0, not {timeout:g}")

    from precision.devices.capturing.capture import capture
    from precision.scene.frames.frame import has_shaders

    case, frame, recording = capture(app, out, size, at, show, timeout)
    draws = sum(map(has_shaders, frame.draw))
    size_text = "×".join(map(str, frame.viewport))
    print(f"Recorded {draws:,} draw{'s' * (draws != 1)} at {size_text} and {recording.seconds:,.2f} s.")
    for name, why in frame.left_out.items():
        print(printable(f"  {name} is not modelled, and the browser's pixels stand in: {why}"))
    print(printable(f"Next: {typed('measure', {'path': case})}"))
