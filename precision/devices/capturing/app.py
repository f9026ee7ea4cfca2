"""An app in the browser, stepped a frame at a time, and what its recorders have seen."""

import asyncio
import base64
import json
import re
import time
from collections.abc import Collection
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import Error, Frame, Page, Route, Worker
from pydantic import BaseModel, ValidationError

from precision.devices.capturing.recording import MAX_BYTES, MAX_TEXT, Recording, parse_recording, unusable
from precision.errors import InputError
from precision.limits import MAX_DRAWS
from precision.scene.schema import MAX_VIEWPORT

SCRIPTS = ("clock", "objects", "readback", "inputs", "state", "frame", "recorder")
FRAME_MS = 1000 / 60
LOADING_FRAME_MS = 1  # so that loading, however slow, leaves the clock near its start
QUIET_FRAMES = 8  # an app has loaded once it has fetched and made nothing in so many
MAKING_FRAMES = 40  # or after so many with nothing to wait for, if it makes something in every frame
PAUSE_SECONDS = 0.1  # after each of them, for timers, decoders and workers
BUSY_SECONDS = 30  # the longest wait for that, since some apps never stop
CHUNK_BYTES = 2**24


class Status(BaseModel):
    """What the recorder in one document has seen."""

    contexts: int = 0
    draws: int = 0
    made: int = 0  # buffers, textures, programs, and messages to workers
    area: int = 0  # of the canvas that it has a frame of
    webgpu: bool = False
    worker: bool = False
    lost: bool = False  # whether the context of the last draw is lost
    failure: str | None = None


def recorder_script(**settings: Any) -> str:
    """The modules joined in one function, since a module would run only after the page's own scripts."""
    modules = "\n".join(files(__package__).joinpath(f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    body = re.sub(r"(?m)^import [^;]*;|^export ", "", modules)
    settings["limits"] = {"bytes": MAX_BYTES, "steps": MAX_DRAWS, "side": MAX_VIEWPORT}
    return f"((settings) => {{\n{body}\n}})({json.dumps(settings)})"


def first_line(text: str) -> str:
    """Of a text from the page or the browser, made safe to print."""
    return "".join(filter(str.isprintable, text.strip().partition("\n")[0]))[:200]


class App:
    """A page with the recorder in each of its documents."""

    def __init__(self, page: Page, ms: float) -> None:
        self.page, self.ms = page, ms
        self.statuses: dict[Frame | Worker, Status] = {}
        self.recorded_workers: Collection[str] = ()  # their URLs
        self.fetching: set[Any] = set()
        self.troubles: list[str] = []
        page.on("request", self._note_request)
        page.on("requestfinished", lambda request: self.fetching.discard(request))
        page.on("requestfailed", lambda request: self.fetching.discard(request))
        page.on("pageerror", lambda error: self.troubles.append(error.message))
        page.on("response", self._note_response)

    def _note_request(self, request: Any) -> None:
        if request.resource_type not in ("eventsource", "media"):  # these need never end
            self.fetching.add(request)

    def _note_response(self, response: Any) -> None:
        if response.status >= 400 and not response.url.endswith("favicon.ico"):
            self.troubles.append(f"{response.url.partition('?')[0]} gave HTTP {response.status}")

    def total(self, name: str) -> int:
        return sum(getattr(status, name) for status in self.statuses.values())

    async def step(self, ms: float, record_next: bool = False) -> None:
        """Let every document run one frame at this time."""
        self.ms = max(self.ms, ms)

        async def status_of(frame: Frame | Worker) -> Status:
            with suppress(Error, ValidationError):  # it may be on its way to another address
                call = "(given) => precisionRecorder.step(...given)"
                return Status.model_validate(await frame.evaluate(call, [self.ms, record_next]))
            await asyncio.sleep(FRAME_MS / 1000)
            return Status()

        frames: list[Frame | Worker] = [
            *self.page.frames,
            *(each for each in self.page.workers if each.url in self.recorded_workers),
        ]
        self.statuses = dict(zip(frames, await asyncio.gather(*map(status_of, frames)), strict=True))
        if self.page.is_closed():
            raise InputError("the browser was closed before a frame was recorded")
        for status in self.statuses.values():
            if status.failure:
                raise InputError(f"the frame cannot be recorded: {first_line(status.failure)}")

    async def settle(self, latest_ms: float, record: bool = False) -> None:
        """Run frames until the app has stopped loading."""
        quiet, idle, end = 0, 0, time.monotonic() + BUSY_SECONDS
        while quiet < QUIET_FRAMES and idle < MAKING_FRAMES and time.monotonic() < end:
            made = self.total("made")
            await self.step(min(self.ms + LOADING_FRAME_MS, latest_ms), record)
            await asyncio.sleep(PAUSE_SECONDS)
            is_waiting = await self._has_busy_worker() or bool(self.fetching)
            quiet = 0 if is_waiting or self.total("made") != made else quiet + 1
            idle += not is_waiting

    async def _has_busy_worker(self) -> bool:
        """One that is parsing tiles or decoding a mesh is slow to answer."""
        answers = asyncio.gather(
            *(worker.evaluate("0") for worker in self.page.workers), return_exceptions=True
        )
        try:
            await asyncio.wait_for(answers, PAUSE_SECONDS)
        except TimeoutError:
            return True
        return False

    async def record_workers(self, script: str) -> None:
        """Load the page again, with the recorder at the top of its workers' scripts."""

        async def prefixed(route: Route) -> None:
            response = await route.fetch()
            await route.fulfill(response=response, body=f"{script};\n".encode() + await response.body())

        self.recorded_workers = {each.url for each in self.page.workers if each.url.startswith("http")}
        if self.recorded_workers:
            await self.page.route(lambda url: url in self.recorded_workers, prefixed)
            await self.page.reload(wait_until="commit")

    def why_no_draw(self, seconds: float) -> str:
        if not self.statuses:
            return (
                f"the page did not answer in {seconds:g} seconds; if it is only slow, give a longer --timeout"
            )
        if self.total("webgpu") and not self.total("contexts"):
            return "the page uses only WebGPU, and precision records WebGL"
        if self.total("worker") and not self.total("contexts"):
            return "the page hands its canvas to a worker, which is not recorded from a blob or with --show"
        if self.total("lost"):
            return "the page lost its WebGL context"
        what = "drew nothing on a WebGL canvas" if self.total("contexts") else "made no WebGL context"
        if self.troubles:
            return f"the page {what} in {seconds:g} seconds; its first error: {first_line(self.troubles[0])}"
        return (
            f"the page {what} in {seconds:g} seconds; try --show if it needs a click, or a longer --timeout"
        )

    async def recording(self) -> Recording:
        """That of the largest canvas."""
        frame = max(self.statuses, key=lambda each: self.statuses[each].area)
        text = await frame.evaluate(f"String(precisionRecorder.text()).slice(0, {MAX_TEXT + 1})")
        if not isinstance(text, str) or len(text) > MAX_TEXT:
            raise unusable(f"its shaders and state are past the limit of {MAX_TEXT >> 20} MiB")
        recording = parse_recording(text)
        recording.blobs = [await _blob(frame, *each) for each in enumerate(recording.blob_sizes)]
        return recording


async def _blob(frame: Frame | Worker, index: int, size: int) -> bytes:
    chunks = []
    for start in range(0, size, CHUNK_BYTES):
        length = min(CHUNK_BYTES, size - start)
        text = await frame.evaluate(
            "(given) => precisionRecorder.blob(...given)", [index, start, start + length]
        )
        chunks.append(base64.b64decode(text))
        if len(chunks[-1]) != length:
            raise unusable("a buffer is not of the size that it states")
    return b"".join(chunks)
