"""From an app's address to the folder of a case."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from PIL import Image

from precision.devices.capturing.draws import Conversion, Table
from precision.devices.capturing.folder import CASE, PICTURE, check_folder, checksum_line, replacing
from precision.devices.capturing.recording import Recording, unusable
from precision.devices.capturing.serving import served
from precision.errors import InputError
from precision.languages.glsl import INSTALL
from precision.measuring import Config, Renderer
from precision.scene.frames.build import frame_from
from precision.scene.frames.frame import Frame, has_shaders
from precision.scene.write import write_case

WITHOUT_SCHEME = re.compile(r"(localhost|[\w.-]+:\d+)(/.*)?")  # such as localhost:5173


class Captured(NamedTuple):
    case: Path
    frame: Frame
    recording: Recording


def located(app: str) -> str | Path:
    """A URL, or a local page."""
    if re.match("https?://", app, re.I):
        return app
    page = Path(url2pathname(urlsplit(app).path) if app.lower().startswith("file://") else app)
    page = page / "index.html" if page.is_dir() else page
    if page.is_file():
        return page
    if WITHOUT_SCHEME.fullmatch(app):
        return f"http://{app}"
    raise InputError(f"{page}: there is no such page; a URL starts with http:// or https://")


def capture(
    app: str,
    out: Path,
    window: tuple[int, int],
    at: float | None = None,
    show: bool = False,
    timeout: float = 30,
) -> Captured:
    """Record one frame of the app at a URL or in a local page, and write it in the folder `out`."""
    try:
        from precision.devices.capturing.driving import Visit, record
    except ModuleNotFoundError:
        raise InputError('capture needs Playwright: pip install "precision[capture]"') from None
    place = located(app)
    check_folder(out)
    with served(place) if isinstance(place, Path) else nullcontext(place) as url:
        recording = record(Visit(url, window, at, show, timeout))
    # A case gets passed around, so it keeps no password, query or local folder.
    origin = place.name if isinstance(place, Path) else re.sub(r"(?<=//)[^/]*@|[?#].*", "", place)
    return write_capture(recording, out, origin)


@contextmanager
def _distrusting() -> Iterator[None]:
    """A recording may name parts that it lacks, or state sizes that they do not have."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, OverflowError) as error:
        raise unusable(f"its parts do not fit together ({type(error).__name__})") from error


def write_capture(recording: Recording, out: Path, origin: str) -> Captured:
    with replacing(out) as folder:
        with _distrusting():
            Image.fromarray(recording.texels(recording.picture)[0, ::-1, :, :3]).save(folder.path / PICTURE)
            conversion = Conversion(recording, folder)
            tables = conversion.tables({})
        if refused := dict(_refusals(tables, folder.path)):
            with _distrusting():
                tables = conversion.tables(refused)
        heading = f"A frame of {origin} at {recording.seconds:.3f} s, in WebGL {recording.version}"
        comment = f"{heading} on {recording.renderer}.\n{checksum_line(folder.path)}"
        write_case(frame_from(tables, folder.path), folder.path / CASE, comment)
    return Captured(out / CASE, frame_from(tables, out), recording)


def _refusals(tables: Table, folder: Path) -> Iterator[tuple[str, str]]:
    """The draws whose shaders `measure` would refuse, and why. Without glslang, none is known."""
    frame = frame_from(tables, folder)
    renderer = Renderer(frame, Config.of())
    for index, draw in enumerate(frame.draw):
        try:
            if has_shaders(draw):
                renderer.graph(index, "fragment")
        except InputError as error:
            if INSTALL in str(error):
                return
            yield draw.name, str(error).removeprefix(f"draw {draw.name!r}: ").replace(f"{folder}{os.sep}", "")
