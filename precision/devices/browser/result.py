"""The file that the page saves, as a device. It comes from elsewhere, so all of it is checked."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from precision.devices.browser.jobs import NOPERSPECTIVE, FrameJob, Job, PageJob, imitations
from precision.devices.device import Device
from precision.devices.drawing import DevicePixels
from precision.devices.frames.calls import DTYPES, FrameScript
from precision.devices.layers import Painted
from precision.errors import InputError
from precision.scene.case import Case

FORMAT, VERSION = "precision device result", 1
MAX_BYTES = 500 << 20  # about the longest string that a browser can make
HEAD_BYTES = 1 << 20  # room for all but the drawings

Name = Annotated[str, Field(max_length=2000)]


class Stored(BaseModel):
    """One job's fragments, in little-endian 32-bit words."""

    runs: Base64Bytes  # for each run of pixels: triangle, row, first column, length, hits
    values: Base64Bytes  # for each of their pixels, the bits of each component; or a frame's screen


class DeviceResult(BaseModel):
    format: Literal["precision device result"]
    version: Literal[1]
    renderer: Name
    browser: Name
    missing: list[Name]  # extensions
    drawings: dict[str, Stored]


def parse_result(text: str | bytes, source: object) -> DeviceResult:
    try:
        return DeviceResult.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
    match first["type"], first["loc"]:
        case "json_invalid", _:
            cause = "it is cut short, or is not JSON; save it from the page again"
        case _, () | ("format",):
            cause = "it is not a result that the page of `precision gpu --page` saved"
        case _, ("version",):
            cause = f"its format is not version {VERSION}, which this release of precision reads"
        case _, place:
            cause = f"it is damaged at {'.'.join(map(str, place))[:80]!r}: {first['msg']}"
    raise InputError(f"{source}: {cause}")


class Recorded(Device):
    """A device that has drawn already, in a browser. It can give only what the page asked of it."""

    api = "WebGL"

    def __init__(self, result: DeviceResult, source: object) -> None:
        self.result, self.source, self.renderer = result, source, result.renderer
        self.has_noperspective = NOPERSPECTIVE not in result.missing
        browsers = (("Firefox", "Firefox"), ("Chrome", "Chromium"), ("Version", "Safari"))
        found = (
            f"{name} {m[1]}" for key, name in browsers if (m := re.search(rf"{key}/(\d+)", result.browser))
        )
        self.version = f"2.0 {next(found, 'in an unknown browser')}"

    @property
    def name(self) -> str:
        """ANGLE, which most browsers draw through, puts the device's name inside its own."""
        inner = re.match(
            r"ANGLE \([^,]*, (?:Vulkan [\d.]+ \(|ANGLE Metal Renderer: )?([^(,]+)", self.renderer
        )
        return inner[1].strip() if inner else super().name

    def notes(self, case: Case) -> list[str]:
        return [words for name, words in imitations(case).items() if name in self.result.missing]

    def drawings(self, case: Case, derivatives: Sequence[int] = ()) -> Iterator[DevicePixels]:
        yield self.drawn(Job(case))

    def screen(self, script: FrameScript) -> np.ndarray:
        self.require([job := FrameJob(script)])
        try:
            return np.frombuffer(self.result.drawings[job.digest].values, DTYPES[script.read_as]).reshape(
                *script.size[::-1], 4
            )
        except ValueError:
            raise InputError(
                f"{self.source}: it is damaged: it does not hold one colour for each pixel"
            ) from None

    def require(self, jobs: Sequence[PageJob]) -> None:
        """Make sure that these are drawn."""
        if any(job.digest not in self.result.drawings for job in jobs):
            raise InputError(
                f"{self.source}: it is the result of another case, other options or another release; "
                "give what the page was made with, or make a new page with --page"
            )

    def drawn(self, job: Job) -> DevicePixels:
        self.require([job])
        try:
            drawing = job.drawing(_painted(self.result.drawings[job.digest], job))
            if not np.diff(drawing.key).all():
                raise ValueError("a pixel is listed twice")
        except ValueError as error:
            raise InputError(f"{self.source}: it is damaged: {error}") from None
        return drawing


def _painted(stored: Stored, job: Job) -> Painted:
    if len(stored.runs) % 20:
        raise ValueError("its last run of pixels is cut short")
    triangle, row, x, length, hits = np.frombuffer(stored.runs, "<u4").astype(np.int64).reshape(-1, 5).T
    inside = (triangle < len(job.case)) & (row < job.frame.height) & (x + length <= job.frame.width)
    if not (inside & (hits > 0) & (hits < 128)).all():
        raise ValueError("a run of pixels is not in the case's frame")
    if 4 * length.sum() * len(job.qualifiers) != len(stored.values):
        raise ValueError("it does not hold one value for each pixel")
    run = np.repeat(np.arange(len(x)), length)
    column = x[run] + np.arange(len(run)) - (np.cumsum(length) - length)[run]
    values = np.frombuffer(stored.values, "<f4").reshape(-1, len(job.qualifiers))
    return Painted(triangle[run], column, row[run], hits[run].astype(np.int8), values)


def read_result(path: Path, jobs: Sequence[PageJob]) -> Recorded:
    """The device that saved `path` from the page of `jobs`."""
    limit = min(MAX_BYTES, HEAD_BYTES + sum(job.most_bytes for job in jobs))
    with path.open("rb") as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(
            f"{path}: it is over {limit / 1e6:.1f} MB, more than this page can save; is it from another case?"
        )
    device = Recorded(parse_result(text.removeprefix(b"\xef\xbb\xbf"), path), path)
    device.require(jobs)
    return device
