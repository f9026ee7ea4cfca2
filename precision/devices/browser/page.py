"""The page that measures whatever opens it: one HTML file, which needs no server and no network."""

import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from precision.devices.browser.jobs import PageJob
from precision.devices.browser.result import FORMAT, MAX_BYTES, VERSION
from precision.errors import InputError
from precision.files import OutputKind

PROBE_PAGE = OutputKind(
    "a device's page", (".html", ".htm"), rb'<meta name="generator" content="precision gpu">'
)


def page_text(jobs: Sequence[PageJob], subject: str = "", command: str = "", file: str = "") -> str:
    """The page that draws `jobs`. It calls them `subject`, saves as `file`, and shows the next `command`."""
    if sum(job.most_bytes for job in jobs) > 8 * MAX_BYTES:  # a box is seldom an eighth full
        raise InputError(
            f"what this case draws would not fit in a result file of {MAX_BYTES >> 20} MB; "
            "use a smaller viewport, fewer attributes or fewer triangles"
        )
    order = {
        "format": FORMAT,
        "version": VERSION,
        "subject": subject,
        "command": command,
        "file": file,
        "steps": sum(job.steps for job in jobs),
        "imitations": {name: words for job in jobs for name, words in job.imitations.items()},
        "jobs": [job.data() for job in jobs],
    }
    page, style, *scripts = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "painter.js", "player.js", "page.js")
    )
    # Without a "<", no name can end the script element that holds the order.
    data = json.dumps(order).replace("<", r"\u003c")
    return Template(page).substitute(order=data, style=style, script="".join(scripts))
