"""The cure for a page: the very `advise` that the page names, run for as long as it may take."""

import json
import subprocess
import sys

from precision.cli.next_commands import Options, arguments, typed
from precision.progress import Task, progress
from precision.report.html.page import Prescription

LEAST_SECONDS, MEASUREMENTS = 5, 3  # it gets the longer of these


def best_cure(options: Options, measured_seconds: float) -> Prescription:
    """A process of its own is the one way to stop a search at any moment, on every system."""
    seconds, commands = max(LEAST_SECONDS, MEASUREMENTS * measured_seconds), [typed("advise", options)]
    command = [sys.executable, "-P", "-m", *arguments("advise", options), "--json"]
    try:
        with progress(Task("looking for a cure")):
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
        remedies = json.loads(done.stdout)["remedies"]
    except subprocess.TimeoutExpired:
        return Prescription(commands, remark=f"Trying the cures takes over {seconds:.0f} s, so run:")
    except json.JSONDecodeError:  # it has refused, and will say why
        remedies = []
    if not remedies:
        return Prescription(commands, remark="No cure could be tried. For the reason, run:")
    if best := next((r for r in remedies if r["verdict"] in ("cures", "helps")), None):
        return Prescription(commands, best, "For every cure that was tried, run:")
    return Prescription(commands, remark="No known cure helps. For what was tried, run:")
