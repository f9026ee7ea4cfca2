"""The examples in the README and the docs run as written, and their links lead somewhere."""

import doctest
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *(f"docs/{name}.md" for name in ("numbers", "errors", "pipeline", "cases"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in "examples", "data":
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns(".*"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_python_examples_run(page, checkout):
    examples = blocks(page, "python")
    assert examples
    for example in examples:
        exec(example, {"__name__": "example"})


@pytest.mark.parametrize("page", ["README.md", "docs/errors.md"])
def test_commands_run(page, checkout, precision_command):
    lines = [
        line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("precision ")
    ]
    assert lines
    for line in lines:
        assert precision_command(*shlex.split(line, comments=True)[1:])[0] == 0, line


def test_the_readme_shows_real_output(checkout, precision_command):
    (session,) = blocks("README.md", "console")
    command, *shown = session.splitlines()
    printed = precision_command(*shlex.split(command)[2:])[1].splitlines()
    assert [line for line in shown if line != "…" and line not in printed] == []


@pytest.mark.parametrize("module", ["numbers.names", "numbers.value", "measuring.kernel", "scene.arrays"])
def test_docstring_examples(module):
    failed, tried = doctest.testmod(import_module(f"precision.{module}"))
    assert tried
    assert not failed


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("reports/**/*.md")]
    links = [
        (page, target)
        for page in pages
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    ]
    assert [(str(page), target) for page, target in links if not (page.parent / target).exists()] == []
