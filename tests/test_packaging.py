"""An editable install finds every file by itself. A wheel holds only what pyproject.toml lists."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_holds_every_file_of_the_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
    shipped = set()
    for package in settings["packages"]:
        folder = ROOT / package.replace("precision.studies", "studies").replace(".", "/")
        for pattern in "*.py", *settings["package-data"]["*"]:
            shipped.update(folder.glob(pattern))
    files = {path for name in ("precision", "studies") for path in (ROOT / name).rglob("[!.]*.*")}
    assert len(files) > 100
    assert sorted(path for path in files - shipped if "__pycache__" not in path.parts) == []
