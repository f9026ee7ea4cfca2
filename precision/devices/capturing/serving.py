"""A local page, served to the browser on loopback, since modules and workers do not load from files."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import quote

PROJECT_MARKS = ("node_modules", ".git")
SCRIPT_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}


def project_of(page: Path) -> Path:
    """The folder whose files a page may load."""
    marked = (folder for folder in page.parents if any((folder / mark).exists() for mark in PROJECT_MARKS))
    return next(
        (folder for folder in marked if folder not in (Path.home(), *Path.home().parents)), page.parent
    )


class QuietServer(ThreadingHTTPServer):
    def handle_error(self, *_: Any) -> None:
        """The browser hangs up on what it no longer needs."""


@contextmanager
def served(page: Path) -> Iterator[str]:
    """The page's URL. Hidden files, and lists of folders, are not served."""
    page = page.resolve()
    root = project_of(page)

    class Files(SimpleHTTPRequestHandler):
        extensions_map = SCRIPT_TYPES  # Windows may call a script plain text

        def __init__(self, *given: Any) -> None:
            super().__init__(*given, directory=root)

        def send_head(self) -> Any:
            path = Path(self.translate_path(self.path))
            own = path.relative_to(page.parent if path.is_relative_to(page.parent) else root)
            if not path.exists():  # a built site names its files from its own folder, as in /assets/app.js
                self.directory = str(page.parent)
            if any(part.startswith(".") for part in own.parts):
                return self.send_error(HTTPStatus.NOT_FOUND)
            return super().send_head()

        def list_directory(self, path: Any) -> None:
            self.send_error(HTTPStatus.NOT_FOUND)

        def log_message(self, *_: Any) -> None:
            pass

    with QuietServer(("127.0.0.1", 0), Files) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{quote(page.relative_to(root).as_posix())}"
        finally:
            server.shutdown()
