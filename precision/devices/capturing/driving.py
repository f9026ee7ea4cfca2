"""Opening an app in Chromium, waiting until it has loaded, and taking one frame from the recorder."""

import asyncio
import os
import sys
import time
from dataclasses import dataclass
from threading import Thread

from playwright.async_api import Browser, Error, Playwright, async_playwright

from precision.devices.browser.chromium import BROWSER_DRIVERS, find_chromium, has_sandbox
from precision.devices.capturing.app import FRAME_MS, LOADING_FRAME_MS, App, first_line, recorder_script
from precision.devices.capturing.recording import Recording
from precision.errors import InputError
from precision.progress import say

DEFAULT_SECONDS = 1
STRIDES = 12  # frames in which the clock goes from there to the time that is wanted
IDLE_FRAMES = 30  # with no draw, after which the app is taken to draw only when something changes
RECORDING_SECONDS = 240  # for all that follows the first draw


@dataclass(frozen=True)
class Visit:
    url: str
    window: tuple[int, int]
    at: float | None  # seconds on the app's clock
    show: bool
    timeout: float  # seconds until the first draw


async def opened(browser: Browser, visit: Visit, start_ms: float = 0, always: bool = False) -> App:
    """The app, once it has drawn; or in a window, once its page is there."""
    page = await browser.new_page(viewport={"width": visit.window[0], "height": visit.window[1]})
    app, drawing = App(page, start_ms), asyncio.Event()
    await page.expose_function("precisionHasDrawn", lambda *_: drawing.set())
    script = recorder_script(running=visit.show, start_ms=start_ms, always=always)
    await page.add_init_script(script)
    deadline = time.monotonic() + visit.timeout
    try:
        response = await page.goto(visit.url, wait_until="commit", timeout=1000 * visit.timeout)
    except Error as error:
        cause = first_line(error.message).removeprefix("Page.goto: ").partition(" at ")[0]
        raise InputError(f"the page did not load: {cause}") from None
    if visit.show:
        return app
    if response and response.status >= 400:
        raise InputError(f"the page did not load: HTTP {response.status}")
    while not app.total("draws"):
        step = asyncio.create_task(app.step(app.ms + LOADING_FRAME_MS, always))
        await asyncio.wait([step], timeout=deadline - time.monotonic())
        if time.monotonic() >= deadline and not drawing.is_set():
            step.cancel()
            raise InputError(app.why_no_draw(visit.timeout))
        await step
        if app.total("worker") and not (app.total("draws") or app.recorded_workers):
            await app.record_workers(script)
    return app


async def _next_frame(app: App, ms: float, frames: float) -> bool:
    """Record the frame at `ms`, or the first of so many after it that draws on a canvas."""
    await app.step(ms - FRAME_MS, record_next=True)
    while not app.total("area") and frames > 0:
        await app.step(ms, record_next=True)
        ms, frames = app.ms + FRAME_MS, frames - 1
    return bool(app.total("area"))


async def _run_until(app: App, ms: float, record: bool = False) -> None:
    """Let the app load, and bring its clock to `ms` in strides, so that what fades in has done so."""
    await app.settle(ms - 2 * FRAME_MS, record)
    start, end, made = app.ms, ms - 2 * FRAME_MS, app.total("made")
    for stride in range(1, STRIDES + 1):
        await app.step(start + (end - start) * stride / STRIDES, record)
    if app.fetching or app.total("made") != made:
        await app.settle(ms - FRAME_MS, record)
    await app.step(ms, record)


async def unattended(browser: Browser, visit: Visit) -> Recording:
    ms = 1000 * (DEFAULT_SECONDS if visit.at is None else visit.at)
    async with asyncio.timeout(visit.timeout + RECORDING_SECONDS):
        app = await opened(browser, visit)
        await _run_until(app, ms - 2 * FRAME_MS)
        if not await _next_frame(app, ms, IDLE_FRAMES):
            await app.page.close()  # it draws only on demand: load it again, and keep its last frame
            app = await opened(browser, visit, max(0, ms - 1000 * DEFAULT_SECONDS), always=True)
            await _run_until(app, ms, record=True)
            deadline = time.monotonic() + visit.timeout
            while not app.total("area"):
                if time.monotonic() > deadline:
                    raise InputError(app.why_no_draw(visit.timeout))
                await _run_until(app, app.ms + 1000, record=True)
        return await app.recording()


async def _enter_pressed() -> None:
    reader = Thread(target=sys.stdin.readline, daemon=True)  # an executor's thread would outlast Ctrl-C
    reader.start()
    while reader.is_alive():
        await asyncio.sleep(0.05)


async def attended(browser: Browser, visit: Visit) -> Recording:
    app = await opened(browser, visit)
    say("Press Enter here to record the next frame.")
    await _enter_pressed()
    ms = 1000 * (visit.at or 0)
    async with asyncio.timeout(RECORDING_SECONDS):
        await app.step(ms - 2 * FRAME_MS)
        if not await _next_frame(app, ms, IDLE_FRAMES):
            say("The app is not drawing. Make it draw: drag its view, or resize it.")
            if not await _next_frame(app, ms, visit.timeout * 1000 / FRAME_MS):
                raise InputError(app.why_no_draw(visit.timeout).partition("; try")[0])
        return await app.recording()


async def launched(playwright: Playwright, show: bool) -> Browser:
    """A window draws on the machine's GPU. Without one, SwiftShader gives the same picture everywhere."""
    if show and sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise InputError("--show needs a display, and there is none")
    flags = ["--enable-unsafe-swiftshader"] if show else BROWSER_DRIVERS["swiftshader"][0]
    return await playwright.chromium.launch(
        executable_path=find_chromium(), args=flags, headless=not show, chromium_sandbox=has_sandbox()
    )


async def _record(visit: Visit) -> Recording:
    async with async_playwright() as playwright:
        try:
            return await (attended if visit.show else unattended)(
                await launched(playwright, visit.show), visit
            )
        except TimeoutError:
            raise InputError(f"the page gave no whole frame within {RECORDING_SECONDS} seconds") from None
        except Error as error:
            raise InputError(f"Chromium: {first_line(error.message)}") from None


def record(visit: Visit) -> Recording:
    return asyncio.run(_record(visit))
