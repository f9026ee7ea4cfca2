"""An output replaces only an earlier output of its own kind, and a killed command leaves nothing behind."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest

import precision as pr
from precision import files

ROOT = Path(__file__).parents[1]
RELEASED = Path(__file__).with_name("outputs_0_1")  # written by release 0.1.0; of the page, only its start
PIXEL = ("--pixel", "320,150")
COMMANDS = {
    "errors.parquet": ("measure", "case.toml", *PIXEL, "--out"),
    "page.html": ("measure", "case.toml", *PIXEL, "--html"),
    "comparison.parquet": ("compare", RELEASED / "errors.parquet", RELEASED / "errors.parquet", "--out"),
    "worst.toml": ("worst", "case.toml", *PIXEL, "--trials", "1", "--frames", "2", "--out"),
    "cured.toml": ("advise", "far.toml", "--cure", "subtract", "--out"),
}
REFUSING = [
    *COMMANDS.items(),
    ("errors.parquet", ("gpu", "case.toml", "--out")),
    ("profile.toml", ("gpu", "--identify", "--out")),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_runs_again_over_its_output_of_this_release_or_the_first(name, precision_command):
    shutil.copy(ROOT / "examples/triangle.toml", "case.toml")
    corners, far = [[[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]], {"u": [[1e5, 1e5 + 0.125, 1e5]]}
    pr.write_case(pr.case_from_arrays(corners, far, viewport=(8, 8), texture_size={"u": 128}), "far.toml")
    shutil.copy(RELEASED / name, name)
    if name.endswith(".toml"):  # with no checksum, it may have been edited
        assert precision_command(*COMMANDS[name], name)[0] == 2
        os.remove(name)
        assert precision_command(*COMMANDS[name], name)[0] == 0
    for _ in range(2):
        os.utime(name, (0, 0))
        code, _, errors = precision_command(*COMMANDS[name], name)
        assert code == 0, errors
        assert os.path.getmtime(name) > 0
    if name.endswith(".toml"):
        Path(name).write_bytes(edited := Path(name).read_bytes().replace(b"viewport = [", b"viewport = [1"))
        code, _, errors = precision_command(*COMMANDS[name], name)
        assert (code, Path(name).read_bytes()) == (2, edited) and "edited since" in errors


def test_each_released_output_is_of_one_kind():
    kinds = [files.ERROR_TABLE, files.COMPARISON, files.PAGE, files.FOUND_CASE, files.PROFILE]
    for path in RELEASED.iterdir():
        assert sum(kind.wrote(path) for kind in kinds) == 1, path
    for path in [*ROOT.glob("examples/**/*.toml"), *ROOT.glob("data/near_w0/*"), ROOT / "pyproject.toml"]:
        assert not any(kind.wrote(path) for kind in kinds), path


@pytest.mark.parametrize(("name", "command"), REFUSING)
def test_a_file_of_the_users_is_refused_before_the_case_is_even_read(name, command, precision_command):
    pd.DataFrame({"mine": [1]}).to_parquet("mine.parquet")
    others = [path for path in RELEASED.glob("*.parquet") if path.name != name]
    for source in "mine.parquet", ROOT / "pyproject.toml", ROOT / "examples/floor.toml", *others:
        shutil.copy(source, name)
        code, _, errors = precision_command(*command, name)
        assert (code, Path(name).read_bytes()) == (2, Path(source).read_bytes())
        assert f"{name} was not written by precision" in errors


def test_a_place_that_cannot_be_written_is_refused():
    Path("file").touch()
    Path("folder.html").mkdir()
    for path in "file/page.html", "folder.html":
        with pytest.raises(pr.InputError, match=path):
            files.check_output(Path(path), files.PAGE)


def test_write_case_replaces_only_a_case_that_it_wrote():
    case = pr.read_case(shutil.copy(ROOT / "examples/triangle.toml", "mine.toml"))
    for path in "mine.toml", shutil.copy(ROOT / "pyproject.toml", "pyproject.toml"):
        with pytest.raises(pr.InputError, match="not written by precision"):
            pr.write_case(case, path)
    for _ in range(2):
        pr.write_case(case, "case.toml")


@pytest.mark.parametrize(
    "text", ["viewport = 1\n\nb = 2\n", "viewport = 1\r\nb = 2\r\n", "viewport = 1\nb = 2"]
)
@pytest.mark.parametrize(
    ("change", "is_edit"),
    [
        (lambda content: b"\r\n".join(content.splitlines()), False),
        (lambda content: b"\n".join(content.splitlines()) + b"\n\n", False),
        (lambda content: content.replace(b"2", b"3", 1), True),
        (lambda content: b"# mine\n" + content, True),
        (lambda content: content + b"c = 3\n", True),
        (lambda content: content.rstrip() + b" (keep this one)", True),
        (lambda content: content[: content.index(b"#")], True),
    ],
)
def test_any_edit_keeps_a_file_but_other_line_endings_do_not(text, change, is_edit):
    files.write_text(path := Path("a.toml"), files.ANY_CASE, text)
    assert files.ANY_CASE.encoded(path.read_bytes().decode()) == path.read_bytes()  # one seal, never two
    path.write_bytes(changed := change(path.read_bytes()))
    with pytest.raises(pr.InputError, match="edited since") if is_edit else nullcontext():
        files.write_text(path, files.ANY_CASE, "viewport = 2")
    assert (path.read_bytes() == changed) == is_edit


@pytest.mark.parametrize("death", ["os._exit(0)", "os.fsync = os._exit"], ids=["at work", "in the last copy"])
def test_a_killed_writer_leaves_nothing_for_ever(death):
    writing = f"with atomically(Path('a.parquet')) as file: file.write(bytes(99999)); {death}"
    subprocess.run([sys.executable, "-c", f"from precision.files import *\n{writing}"])
    assert len(os.listdir()) == (death != "os._exit(0)")
    old, recent = Path(f".{'a' * 32}.partial"), Path(f".{'b' * 32}.partial")
    old.touch(), recent.touch(), os.utime(old, (0, 0))
    files.check_output(Path("a.parquet"), files.ERROR_TABLE)
    assert os.listdir() == [recent.name]
