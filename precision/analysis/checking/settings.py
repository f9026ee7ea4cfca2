"""`precision.toml`: what a project says of its shaders. See docs/guides/gate-in-ci.md."""

import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatch
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

from precision.errors import InputError
from precision.languages import HLSL
from precision.limits import TEXT_BYTES, no_larger
from precision.scene.keys import among, changed, checked, key, place
from precision.scene.schema import Kinds, Sizes, Tolerances

NAME = "precision.toml"
CASE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?\s*(?:viewport\s*=|\[\[\s*(?:draw|triangle|object)\s*\]\])")


@dataclass(frozen=True, kw_only=True)
class ShaderSettings:
    """Paths start from the file's folder."""

    defines: dict[str, Any] = key("Macros by name.", {})
    includes: list[Path] = key("Folders to search for #include.", [])
    preludes: list[Path] = key("GLSL to put first.", [])
    mediump: str | None = key("The number type of mediump.", None)
    accuracy: str | None = key("The API at the edge of which built-ins run.", None)
    inputs: dict[str, Any] = key('Ranges such as "0:3600", for whichever shaders have those inputs.', {})
    ranges: Path | None = key("A captured frame, which gives the inputs of the shaders in it.", None)
    variants: list[dict[str, Any]] = key("Further macros for each way in which it is checked.", [])
    entries: list[str] = key("The stages or functions to check.", [])
    kinds: Kinds = key("By the name of a result.", {})
    tolerance: Tolerances = key("By the name of a result.", {})
    texture_size: Sizes = key("By the name of a result.", {})


@dataclass(frozen=True, kw_only=True)
class Section(ShaderSettings):
    """`[[shaders]]`: what holds for only some of them."""

    files: list[str] = key('Patterns, such as ["water/*.frag"].')


@dataclass(frozen=True, kw_only=True)
class ProjectSettings(ShaderSettings):
    exclude: list[str] = key("Patterns of what is not checked.", [])
    fail_above: Fraction | None = key("The slide that fails, in pixels.", None)
    shaders: list[Section] = key("Later ones add to the earlier.", [])
    folder: Path | None = None  # None if there is no file

    def matches(self, path: Path, patterns: list[str]) -> bool:
        """Whether any fits the path, or a folder that it is in."""
        own = Path(os.path.relpath(path, self.folder))
        names = [each.as_posix() for each in (own, *own.parents)]
        cleaned = (Path(pattern.replace("\\", "/")).as_posix() for pattern in patterns)
        return any(fnmatch(name, pattern) for pattern in cleaned for name in names)

    def excludes(self, path: Path) -> bool:
        return bool(self.exclude) and self.matches(path, self.exclude)

    def sections_of(self, path: Path) -> list[Section]:
        return [each for each in self.shaders if self.matches(path, each.files)]

    def of_shader(self, path: Path) -> ShaderSettings:
        """The keys at the top, with those of each section that the shader is in."""
        from precision.languages.stated import parsed_input

        found, folder = ShaderSettings(), self.folder or Path()
        # In the other languages, `defines` name their own constants.
        has_macros = _language(path) in (".glsl", ".hlsl")
        top = self if has_macros else replace(self, defines={}, variants=[])
        for table in (top, *self.sections_of(path)):
            for name, x in among(ShaderSettings, changed(table)).items():
                if name in ("includes", "preludes"):
                    x = [*getattr(found, name), *(folder / each for each in x)]
                elif name == "ranges":
                    x = folder / x
                elif name == "inputs":
                    x = {each: parsed_input(each, _text(given), folder) for each, given in x.items()}
                found = replace(found, **{name: getattr(found, name) | x if isinstance(x, dict) else x})
        preludes = [each for each in found.preludes if _language(each) == _language(path)]
        return replace(found, preludes=preludes, includes=found.includes if has_macros else [])


def _text(given: Any) -> str:
    """A list is of components, or of rows."""
    return (
        ",".join(map(_text, given))
        if isinstance(given, list)
        else str(int(given) if isinstance(given, bool) else given)
    )


def _language(path: Path) -> str:
    suffix = path.suffix.lower()
    return ".hlsl" if suffix.startswith(HLSL) else suffix if suffix in (".spv", ".wgsl") else ".glsl"


def is_case(path: Path) -> bool:
    """Whether a TOML file seems to be one, among those of other programs."""
    with path.open("rb") as file:
        return CASE.search(file.read(TEXT_BYTES)) is not None


def settings_for(path: Path) -> ProjectSettings:
    """Those of the nearest folder above a file that has any."""
    for folder in Path(os.path.abspath(path)).parents:
        if (file := folder / NAME).is_file() and not is_case(file):
            is_near = not path.is_absolute()
            return _settings(
                Path(os.path.relpath(file)) if is_near else file, file.stat().st_mtime_ns, Path.cwd()
            )
    return ProjectSettings()


@lru_cache(16)
def _settings(file: Path, *_: object) -> ProjectSettings:
    with place(file):
        try:
            tables = tomllib.loads(no_larger(file, TEXT_BYTES).read_text("utf-8-sig"), parse_float=str)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}") from None
        settings = replace(checked(ProjectSettings, tables), folder=file.parent)
        if settings.fail_above is not None and settings.fail_above < 0:
            raise InputError("fail_above: must be 0 or more")
        return settings


def unused_inputs(shaders: Iterable[tuple[Path, Collection[str]]]) -> Iterator[str]:
    """A line for each name under `inputs` that is meant for some of the shaders, and that none of them has.

    Each shader comes with the names of its own inputs.
    """
    known: dict[tuple[Path, str], set[str]] = {}
    for path, inputs in shaders:
        settings = settings_for(path)
        for name in (name for table in (settings, *settings.sections_of(path)) for name in table.inputs):
            known.setdefault((Path(os.path.abspath(settings.folder or "")) / NAME, name), set()).update(
                inputs
            )
    for (file, name), theirs in known.items():
        from precision.languages.stated import matching  # slow to import

        if not matching(name, theirs):
            hint = "".join(
                f" (did you mean {each!r}?)" for each in get_close_matches(name, sorted(theirs), n=1)
            )
            shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
            yield f"{shown}: inputs: no shader that was judged has {name!r}{hint}"
