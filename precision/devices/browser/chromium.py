"""The page, opened in a headless Chromium on this machine."""

import html
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from precision.devices.browser.jobs import PageJob
from precision.devices.browser.page import page_text
from precision.devices.browser.result import DeviceResult, Recorded, parse_result
from precision.errors import InputError

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
USUAL_PLACES = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)
HEADLESS = (
    "--headless",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    # Drawing the browser's own interface would take most of the time.
    "--disable-extensions",
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--virtual-time-budget=100000000",  # waits out the page's pauses, without spending their time
)
# For each driver: Chromium's flags, its environment, and a word of the renderer that they should give.
BROWSER_DRIVERS: dict[str, tuple[tuple[str, ...], dict[str, str], str]] = {
    "swiftshader": (("--use-angle=swiftshader", "--enable-unsafe-swiftshader"), {}, "SwiftShader"),
    "webgl-llvmpipe": (
        ("--use-gl=angle", "--use-angle=gles-egl", "--ignore-gpu-blocklist", "--enable-gpu"),
        {"EGL_PLATFORM": "surfaceless", "LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "llvmpipe"},
        "llvmpipe",
    ),
}
TIMEOUT_SECONDS = 900


def find_chromium() -> str:
    chosen = os.environ.get("PRECISION_CHROMIUM")
    for name in [chosen] if chosen else [*PROGRAMS, *map(os.path.expandvars, USUAL_PLACES)]:
        if program := shutil.which(name):
            return program
    if chosen:
        raise InputError(f"PRECISION_CHROMIUM is {chosen}, which is not a program")
    raise InputError(
        "cannot find Chromium, Chrome or Edge; install one, or set PRECISION_CHROMIUM to its path"
    )


def has_sandbox() -> bool:
    """Chromium's sandbox refuses root."""
    return not (hasattr(os, "geteuid") and os.geteuid() == 0)


def document_after(page: str, flags: Sequence[str], environment: dict[str, str]) -> str:
    """The document of a page, once its script has finished."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "page.html")
        path.write_text(page, encoding="utf-8")
        command = [find_chromium(), *HEADLESS, *flags, *["--no-sandbox"] * (not has_sandbox())]
        command += [f"--user-data-dir={Path(folder, 'profile')}", "--dump-dom", f"{path.as_uri()}#dump"]
        try:
            done = subprocess.run(
                command,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"Chromium did not finish within {TIMEOUT_SECONDS} seconds") from None
    if "</html>" not in done.stdout:
        last = done.stderr.strip().rpartition("\n")[2]
        raise InputError(f"Chromium ended with code {done.returncode}, and printed no page. {last}".strip())
    return done.stdout


def text_of(document: str, id: str) -> str:
    """The text in one of the page's elements."""
    found = re.search(rf'<\w+ id="{id}"[^>]*>([^<]*)', document)
    return html.unescape(found[1]) if found else ""


class Chromium(Recorded):
    """One of `BROWSER_DRIVERS`. It starts once for the `jobs`, and again whenever it is given others."""

    def __init__(self, driver: str, jobs: Sequence[PageJob] = ()) -> None:
        self.driver = driver
        super().__init__(self._run(jobs), "Chromium")

    @property
    def name(self) -> str:
        return self.driver

    def _run(self, jobs: Sequence[PageJob]) -> DeviceResult:
        flags, environment, expected = BROWSER_DRIVERS[self.driver]
        document = document_after(page_text(jobs), flags, environment)
        if not (text := text_of(document, "result")):
            raise InputError(f"Chromium on {self.driver}: {text_of(document, 'status')}")
        result = parse_result(text, "Chromium")
        if expected not in result.renderer:
            raise InputError(f"Chromium cannot use {expected}; it draws on {result.renderer}")
        return result

    def require(self, jobs: Sequence[PageJob]) -> None:
        if wanted := [job for job in jobs if job.digest not in self.result.drawings]:
            self.result.drawings |= self._run(wanted).drawings
