"""What a user says of a shader's inputs, with `--input` or in a `// precision:` comment."""

import math
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from precision.errors import InputError, unknown
from precision.graph.ranges import UNIT
from precision.graph.source import Site
from precision.graph.tracing import Shape
from precision.languages.spirv.module import Module, located
from precision.limits import ARRAY_BYTES, no_larger

DIRECTIVE = re.compile(r"(?://|/\*)\s*precision\s*:\s*(.*?)[\s;]*(?:\*/|//|$)", re.IGNORECASE)
ALLOW = re.compile(r"allow\b", re.IGNORECASE)
ASSIGNMENT = re.compile(r"([\w.\[\]*]+)\s*=\s*(\S.*)")
NUMBER = re.compile(r"[-+]?(?:[\d.][\w./^+-]*|inf\w*)|true|false", re.IGNORECASE)  # it is read later
DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
WIDEST_TEXTURE = 4096  # that is made up: it takes 16 bytes to the texel
LOOKS = 4  # different textures that are made up, so that two samplers seldom give the same colour


class TextureSize(NamedTuple):
    """Stands for a texture that is made up."""

    width: int
    height: int


class Guess(NamedTuple):
    """Of an input that was not given."""

    text: str  # as `--input` takes it
    role: str = ""  # such as "time" or "position"


def parsed_input(name: str, text: str, folder: Path = Path()) -> Any:
    """A range as a pair of texts, a list of those, a file, or the size of a texture."""
    if re.search(r"\.[a-z]{3,4}$", text, re.IGNORECASE) and "0x" not in text[:3].lower():
        return folder / text
    if size := re.fullmatch(r"([1-9]\d{0,8})\s*[xX×]\s*([1-9]\d{0,8})", text):
        return TextureSize(*map(int, size.groups()))
    ends = [[end.strip() for end in part.split(":")] for part in text.split(",")]
    if max(map(len, ends)) > 2:
        raise InputError(f"{name} takes LOW:HIGH or VALUE, with commas between components, not {text!r}")
    parts = [UNIT if each[0].lower() == UNIT else (each[0], each[-1]) for each in ends]
    return parts if parts[1:] else parts[0]


def allows(site: Site) -> bool:
    """Whether a line has the comment `// precision: allow`."""
    return "precision" in site.code.lower() and any(map(ALLOW.match, DIRECTIVE.findall(site.code)))


def matching(name: str, known: Iterable[str]) -> list[str]:
    """The inputs that a name stands for. `lights[*].color` is that of every light."""
    pattern = re.compile(re.escape(name).replace(r"\[\*\]", r"\[\d+\]"))
    return list(filter(pattern.fullmatch, known))


def stated_inputs(module: Module, shapes: Mapping[str, Shape], given: Mapping[str, Any]) -> dict[str, Any]:
    """What the source's comments say, under what is `given`."""
    stated = [*_commented(module, shapes), *given.items()]
    return {each: x for name, x in stated for each in matching(name, shapes) or [name]}


def _commented(module: Module, shapes: Mapping[str, Shape]) -> Iterator[tuple[str, Any]]:
    """A comment may name an input of the file's other stage, or one under an `#if` that was not taken."""
    sites = [
        Site(file, number, line.strip())
        for file, lines in reversed(module.lines.items())  # the shader's own come last, and win
        for number, line in enumerate(lines, 1)
    ]
    for site in sites:
        for said in found[1].split(";") if (found := DIRECTIVE.search(site.code)) else ():
            try:
                yield from _assigned(said.strip(), Path(site.file).parent, shapes, sites)
            except InputError as error:
                raise located(site._replace(code=""), str(error)) from None


def _assigned(
    said: str, folder: Path, shapes: Mapping[str, Shape], sites: list[Site]
) -> Iterator[tuple[str, Any]]:
    """Nothing, if it is `allow` or a remark that only starts alike."""
    if not (found := ASSIGNMENT.fullmatch(said)):
        if re.search(r"=|\d\s*:\s*-?\d", said) and not ALLOW.match(said):
            raise InputError("write NAME = LOW:HIGH after `precision:`")
    elif matching(name := found[1], shapes):
        x = parsed_input(name, found[2], folder)
        for part in x if isinstance(x, list) else [x]:
            for end in part if type(part) is tuple else ():
                if not NUMBER.fullmatch(end):
                    raise InputError(f"{name}: {end!r} is no number; start a remark with another //")
        yield name, x
    elif not _is_in_code(name, sites):
        raise unknown("input", name, shapes)


def _is_in_code(name: str, sites: Iterable[Site]) -> bool:
    words = {word for site in sites for word in re.findall(r"\w+", DIRECTIVE.sub("", site.code))}
    return words.issuperset(re.findall(r"[A-Za-z_]\w*", re.sub(r"_d[xy]$", "", name)))


def resolved(name: str, x: Any, shape: Shape, is_texture: bool) -> Any:
    """A size as its texels, a file as its numbers, and what is said of an array's element as said of all."""
    if isinstance(x, TextureSize):
        if not is_texture or max(x) > WIDEST_TEXTURE:
            raise InputError(f"input {name}: a size is for a texture, of up to {WIDEST_TEXTURE} a side")
        return varying_texels(*x, zlib.crc32(name.encode()) % LOOKS)
    if isinstance(x, Path) and not is_texture:
        x = [(each, each) for each in _numbers_in(x)]
        x = x if x[1:] else x[0]
    is_flat = isinstance(x, list) and all(isinstance(part, tuple) for part in x)
    if is_flat and shape[1:] and len(x) == math.prod(shape[1:]):
        return x * shape[0]
    return x


def _numbers_in(path: Path) -> list[Any]:
    """Row by row, from a .npy array or from text."""
    try:
        is_array = no_larger(path, ARRAY_BYTES).suffix.lower() == ".npy"
        content: Any = np.load(path).ravel().tolist() if is_array else path.read_text("utf-8-sig")
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is neither a .npy array nor numbers in UTF-8 text"
        raise InputError(f"cannot read {path}: {cause}") from None
    if not (numbers := content if is_array else list(_cells(content, path))):
        raise InputError(f"{path} holds no number")
    return numbers


def _cells(text: str, path: Path) -> Iterator[str]:
    """Of a table or a JSON list. A line in which nothing starts like a number is a title."""
    for number, line in enumerate(text.replace("\u2212", "-").splitlines(), 1):
        cells = re.findall(r'[^\s;"]+' if ";" in line else r'[^\s,"\[\]]+', line)
        for cell in cells if any(map(DECIMAL.match, cells)) else ():
            if not DECIMAL.fullmatch(cell):
                raise InputError(f"{path}:{number}: {cell!r} is no number such as -1.5 or 2e-3")
            yield cell


@lru_cache(LOOKS)
def varying_texels(width: int, height: int, look: int) -> np.ndarray:
    """One slow wave each way, between 0.1 and 0.9. It tiles, so that only a large error changes a colour."""
    phases = np.arange(4) * 0.29 + look / LOOKS

    def wave(size: int, shift: np.ndarray) -> np.ndarray:
        turns = (np.arange(size)[:, None] / size + shift) % 1
        return (0.05 + 6.4 * (turns * (1 - turns)) ** 2).astype(np.float32)

    return wave(height, 2 * phases + 0.1)[:, None] + wave(width, phases)
