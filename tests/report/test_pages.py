import json
import re
from pathlib import Path

import pandas as pd
import pytest

from precision import InputError
from precision.cli import main
from precision.report.pages.build import build
from precision.study.run import run

SCRIPT = '''"""What does $x^$ cost?

By counting.
"""
import pandas as pd
from precision.study import Finding

def study(numbers=("float32", "$a^$")):
    frames = [pd.DataFrame({"number": n, "size": [1, 2], "error": [1, 0.25]}) for n in numbers]
    return {"errors": pd.concat(frames)}

def findings(errors):
    yield Finding("least", errors.set_index("number")["error"]["float32"].min(), "px", "the least")

def report(page, errors):
    page.answer("At least {least} px.")
    page.lines("curve", "Down to {least}.", errors, x="size", y="error")
    page.rule("Expect {least} px; see [the method](#method).")
'''
DATA, REPORTS = Path("data"), Path("reports")


def read(path):
    return Path(path).read_text(encoding="utf-8")


def store(name, script=SCRIPT, **options):
    Path(f"{name}.py").write_text(script, encoding="utf-8")
    assert not run([f"{name}.py"], **options)[0].error


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store("cost")


def test_a_page_has_its_parts_and_its_pandas_lines_work():
    page = read(build(["cost.py"], DATA, REPORTS)["cost"])
    for part in (
        r"# What does \$x^\$ cost?",
        "At least 0.25 px.",
        "(curve.png)",
        "Down to 0.25.",
        "By counting.",
    ):
        assert part in page
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    assert len(names["errors"]) == 4


def test_redrawing_one_study_keeps_the_others_in_the_gallery():
    store("my other")
    build(["cost.py"], DATA, REPORTS)
    build(["my other"], DATA, REPORTS)
    gallery = read("reports/README.md")
    assert "- Expect 0.25 px; see [the method](cost/README.md#method). ([cost](cost/README.md))" in gallery
    assert "the least: 0.25 px." in gallery
    targets = re.findall(r"\]\(([^)#]+)", gallery)
    assert {"cost/curve.png", "my%20other/errors_1.png"} <= set(targets)
    assert all((REPORTS / target.replace("%20", " ")).exists() for target in targets)


def test_the_default_page_needs_no_script_and_removes_only_its_own_old_figures():
    build(["cost.py"], DATA, REPORTS)
    Path("cost.py").unlink()
    Path("reports/cost/mine.png").touch()
    build([], DATA, REPORTS)
    assert {path.name for path in Path("reports/cost").iterdir()} == {"README.md", "errors_1.png", "mine.png"}


@pytest.mark.parametrize(
    ("columns", "figures"),
    [
        ({"a": []}, 0),
        ({"words": ["a", "b"]}, 0),
        ({"a": [1.0]}, 1),
        ({"{a}": [None, 1.0], "list": [[1], [2]], "kind": [None, "x"], "flag": [True, False]}, 1),
        ({"x": [0, 1], "y": [0, 0], "error": [0.0, None], "status": ["ok", "missed"]}, 1),
    ],
)
def test_the_default_page_takes_any_table(columns, figures):
    store("odd", f"import pandas\ndef study(): return {{'class': pandas.DataFrame({columns})}}")
    assert "table_class = pd.read_parquet" in read(build(["odd"], DATA, REPORTS)["odd"])
    assert len(list(Path("reports/odd").glob("*.png"))) == figures


@pytest.mark.parametrize("path", ["reports/README.md", "reports/cost/README.md"])
def test_a_readme_of_the_users_is_not_written_over(path):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_bytes(b"mine")
    with pytest.raises(InputError, match="not written by precision"):
        raise build([], DATA, REPORTS)["cost"]
    assert read(path) == "mine"


def test_a_trial_is_drawn_apart_and_says_what_it_lacks(capsys):
    store("cost", settings=["numbers=float16"])
    with pytest.raises(SystemExit, match="0"):
        main(["report", "cost.py", "--data", "trials", "--json"])
    page = read(json.loads(capsys.readouterr().out)["pages"]["cost"])
    assert "Run with numbers=float16" in page
    assert "At least" not in page and "does not bear out" in page
    assert len(pd.read_parquet(re.search(r'"(trials/.*?)"', page)[1])) == 2
    assert not REPORTS.exists()


def test_one_failed_page_spares_the_rest_and_workers_draw_the_same_bytes():
    store("broken", SCRIPT.replace("At least {least}", "{most}"))
    pages = build(["broken.py", "cost.py"], DATA, REPORTS, jobs=2)
    assert "broken.py, line 16, in report: unknown finding 'most'" in str(pages["broken"])
    build(["cost.py"], DATA, Path("serial"))
    for name in ("README.md", "cost/README.md", "cost/curve.png"):
        assert (REPORTS / name).read_bytes() == Path("serial", name).read_bytes()


def test_a_page_may_live_in_a_folder_beside_its_script():
    script, _, report = SCRIPT.partition("def report(")
    store("apart", script)
    page = Path("pages/apart.py")
    page.parent.mkdir()
    page.write_text("raise SystemExit('a page of another program')")
    assert "the least: 0.25 px." in read(build(["apart.py"], DATA, REPORTS)["apart"])
    page.write_text(f"def report({report}")
    assert "At least 0.25 px." in read(build(["apart.py"], DATA, REPORTS)["apart"])
    page.write_text(f"def report({report}".replace("At least {least}", "{most}"))
    assert "pages/apart.py, line 2, in report" in str(build(["apart.py"], DATA, REPORTS)["apart"])
