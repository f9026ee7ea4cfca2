"""The examples in the README, the docs and the docstrings run as written, and links lead somewhere."""

import ast
import doctest
import re
import runpy
import shlex
import shutil
import sys
import textwrap
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from capturing.browser import need_browser
from devices.drivers import opened
from shader_runs import needs_glslang

import precision as pr

ROOT = Path(__file__).parents[1]
PAGES = sorted(p.relative_to(ROOT).as_posix() for p in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TUTORIAL = "docs/guides/run-a-study.md"
EXAMPLE = re.compile(r"^Examples?(?::|\n-{3,})\n(.*?)(?=^\w+\n---|^[A-Z]\w+:$|\Z)", re.M | re.S)


def fenced(page):
    """The language and the text of each code block, even of one that is indented in a list."""
    found = re.findall(r"^ *```(\w+)\n(.*?)^ *```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    return [(language, textwrap.dedent(text)) for language, text in found]


def docstring_examples():
    """Each docstring that has an example, with its module."""
    for folder, package in ("precision", "precision"), ("studies", "precision.studies"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            module = ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts])
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                    text = ast.get_docstring(node) or ""
                    if ">>>" in text or EXAMPLE.search(text):
                        name = f"{module}:{getattr(node, 'name', '')}"
                        yield pytest.param(module.removesuffix(".__init__"), text, id=name)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in "examples", "data":
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns(".*"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


def skip_if_it_lacks_a_program(example):
    (lacks_glslang,) = needs_glslang.args
    if lacks_glslang and re.search(r"precision capture|\.frag|\.vert|examples/shaders/", example):
        pytest.skip("glslang is missing")
    if "precision capture" in example:
        need_browser()
    if re.search(r"measure_gpu|Gpu\(|precision gpu", example):
        opened(None).close()  # or skip


def execute(example, names):
    skip_if_it_lacks_a_program(example)
    exec(example, names)


def check_session(session, precision_command):
    """Each command prints the lines under it, in that order. "…" stands for anything within a line."""
    for example in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, *shown = example.splitlines()
        skip_if_it_lacks_a_program(command)
        _, output, error = precision_command(*shlex.split(command)[1:])
        printed = iter(output.splitlines())
        for line in shown:
            pattern = re.escape(line).replace("…", ".*")
            assert line == "…" or any(re.fullmatch(pattern, other) for other in printed), (
                line,
                output,
                error,
            )


@pytest.mark.parametrize("page", [page for page in PAGES if fenced(page) and page != TUTORIAL])
def test_examples_run_and_print_what_they_show(page, checkout, precision_command):
    """A block may go on from those above it. One that is marked `text` is not run."""
    names = {"__name__": "example"}
    for language, text in fenced(page):
        if language == "python":
            execute(text, names)
        elif language == "console":
            check_session(text, precision_command)
        elif language == "sh":
            for line in re.findall(r"^precision .*", text, re.M):
                skip_if_it_lacks_a_program(line)
                assert precision_command(*shlex.split(line, comments=True)[1:])[0] == 0, line


def test_the_tutorial_can_be_followed_from_nothing(checkout, precision_command, monkeypatch):
    shutil.rmtree("data")
    names = {}
    for language, text in fenced(TUTORIAL):
        if language == "python":
            exec(text, names)
            continue
        for program, first, *rest in (shlex.split(line, comments=True) for line in text.splitlines()):
            if program == "precision":
                assert precision_command(first, *rest)[0] == 0
                continue
            monkeypatch.setattr(sys, "argv", [first, *rest])
            with pytest.raises(SystemExit, match="0"):
                runpy.run_path(str(ROOT / first), run_name="__main__")
    for path in re.findall(r"\b(?:trials|reports)/[\w/]+\.\w+", (ROOT / TUTORIAL).read_text("utf-8")):
        assert Path(path).exists()


@pytest.mark.parametrize(("module", "docstring"), list(docstring_examples()))
def test_docstring_examples_run(module, docstring, checkout):
    names = {"pr": pr, "np": np, "pd": pd} | vars(import_module(module))
    if ">>>" in docstring:
        skip_if_it_lacks_a_program(docstring[docstring.index(">>>") :])
        test = doctest.DocTestParser().get_doctest(docstring, names, module, None, 0)
        assert not doctest.DocTestRunner().run(test).failed
    else:
        execute(textwrap.dedent(EXAMPLE.search(docstring)[1]).replace("``", ""), names)


def anchors(page):
    """What may follow # in a link to `page`: its headings, spelled as GitHub does."""
    prose = re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(start, link):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_lead_somewhere():
    pages = [*(ROOT / page for page in PAGES), *ROOT.glob("reports/**/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^):]+)\)", page.read_text("utf-8"))
    ]
    assert [(str(page), link) for page, link in links if not leads_somewhere(page, link)] == []


def test_pages_that_the_code_names_exist():
    folders = "precision", "studies", "benchmarks", "examples", "tests"
    files = [
        path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".toml")
    ]
    named = {
        name for path in files for name in re.findall(r"docs/[\w/-]+\.md[#\w-]*", path.read_text("utf-8"))
    }
    assert named
    assert [name for name in named if not leads_somewhere(ROOT / "README.md", name)] == []


def test_files_that_the_developers_page_names_exist():
    named = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", (ROOT / "docs/development.md").read_text("utf-8"))
    assert named
    assert [
        name for name in named if not ((ROOT / name).exists() or (ROOT / "precision" / name).exists())
    ] == []
