"""Progress shows on a terminal after a while, and leaves the output as it would be without it."""

import io
import sys
import time

import pytest

from precision import progress
from precision.progress import Share, counted, watching


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, words):
        end = time.monotonic() + 60
        while words not in self.getvalue():
            assert time.monotonic() < end
            time.sleep(0.001)

    def screen(self):
        lines = []
        for written in self.getvalue().split("\n"):
            line = ""
            for part in written.split("\r"):
                line = part + line[len(part) :]
            lines.append(line.rstrip())
        return lines


@pytest.fixture
def soon(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.001)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0.001)


def test_a_terminal_shows_the_outermost_task_and_keeps_only_the_output(soon, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(sys, "stdout", terminal)
    with watching():
        terminal.wait_for("working after")
        for trial in counted(range(2), "trials", 2):
            with progress.progress(Share("the frame", 10)):
                terminal.wait_for(f"{trial}/2 trials after")
            print("ok", trial)
        with progress.progress(Share("the frame", 8, 2)):
            terminal.wait_for("25% of the frame")
    assert terminal.screen() == ["ok 0", "ok 1", ""]


def test_quick_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 600)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with watching():
        list(counted(range(3), "trials"))
    assert terminal.getvalue() == ""


def test_a_pipe_gets_nothing(soon, capsys):
    with watching():
        time.sleep(0.05)
    assert capsys.readouterr() == ("", "")
