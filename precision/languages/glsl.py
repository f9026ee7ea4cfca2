"""GLSL to SPIR-V, by Khronos's glslang. Its optimiser would delete roundings, and is never run."""

import math
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from precision.errors import InputError
from precision.languages.glsl_forms import whole, with_advice
from precision.languages.glsl_versions import (
    INCLUDE,
    QUALIFIER,
    VERSION,
    GlslVersion,
    dialects_of,
    header,
    modernized,
    new_words,
)
from precision.languages.spirv.interface import initial_values
from precision.languages.spirv.module import ORIGIN_UPPER_LEFT, RENAMED, Module
from precision.languages.spirv.specializing import specialized
from precision.limits import SOURCE_BYTES, no_larger

SECONDS = 60
INSTALL = (
    "reading GLSL needs glslang: `apt install glslang-tools`, `brew install glslang`, or the Vulkan SDK; "
    "or give a .spv file"
)
PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
SPECIALIZED = re.compile(r"\bconstant_id\b[^)]*\)[\w\s]*?(\w+)\s*=")
COMMENT = r"//(?:\\\r?\n|[^\n])*|/\*.*?\*/|\A\ufeff"


def read_source(path: Path) -> bytes:
    try:
        return no_larger(path, SOURCE_BYTES).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None


def read_text(path: Path) -> str:
    """Every byte is kept, so that `tune` can write the text back as it was."""
    if "\0" in (text := read_source(path).decode(errors="surrogateescape")):
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8, or name SPIR-V .spv")
    return text


def _with_line_feeds(text: str) -> str:
    return re.sub(r"\r(?!\n)", "\n", text)


def without_comments(text: str) -> str:
    """The text with blanks for its comments and its byte order mark, so that all else keeps its place."""
    text = _with_line_feeds(text)
    return re.sub(COMMENT, lambda found: re.sub(r"[^\n]", " ", found[0]), text, flags=re.DOTALL)


def compiled(
    text: str,
    path: Path,
    defines: Mapping[str, Any],
    includes: Sequence[Path],
    preludes: Sequence[Path] = (),
    entry: str | None = None,
) -> Module:
    """The module of `text`, which stands for the file `path`. `entry` is one of its stages or functions."""
    if not (program := shutil.which("glslangValidator") or shutil.which("glslang")):
        raise InputError(f"{path}: {INSTALL}")
    texts, (code, *included) = _gathered(text, path, includes, preludes)
    form = whole(code, "\n".join(included), path, defines, entry)
    own, names = "\n".join([form.code, *included]), [re.sub(r'["\n\r]', "_", x.as_posix()) for x in texts]
    constants = {name: defines[name] for name in SPECIALIZED.findall(own) if name in defines}
    macros = dict.fromkeys(form.macros, 1) | {name: x for name, x in defines.items() if name not in constants}
    firsts = [*(list(texts).index(prelude.resolve()) for prelude in preludes), 0]

    def module_in(dialect: GlslVersion) -> Module:
        words = new_words(" ".join([own, form.after, *macros, *map(str, macros.values())]), dialect)
        sources = [header(words, dialect, path, macros, form.before, firsts)]
        for number, (name, code) in enumerate(
            zip(names, [f"{form.code}\n{form.after}", *included], strict=True)
        ):
            sources.append(_entered(number, name, modernized(code, words, dialect)))
        run = partial(_glslang, program, tuple(sources), dialect.stage, path)
        # Desktop GLSL keeps its precision qualifiers only under Vulkan's rules, which -R relaxes.
        binary, said = run(("-G", "-V") if dialect.compiled_as_es else ("-V -R", "-G"))
        lines = dict(zip(names, map(_with_line_feeds, texts.values()), strict=True))
        module = Module(specialized(binary, constants, names[0]), names[0], lines)
        module.lines = {name: module.lines[name] for name in names}  # and not what glslang was given
        # Those rules drop two things, which OpenGL's keep.
        if "Ignoring initializer for uniform" in said:
            module.initial = initial_values(Module(run(("-G",))[0], names[0]))
        if "origin_upper_left" in own:
            module.origin_upper_left = Module(run(("-G", "-V -R"))[0], names[0]).has_mode(ORIGIN_UPPER_LEFT)
        return module

    refusals = []
    for first in dialects_of(own, form.stage):
        dialect: GlslVersion | None = first
        while dialect:
            try:
                return module_in(dialect)
            except Refusal as error:
                refusal, dialect = error, dialect.after(str(error))
        refusals.append(refusal)
    # The dialect that was meant is likely that in which the compiler got furthest.
    raise with_advice(max(refusals, key=lambda each: each.line), f"{own}\n{form.after}")


class Refusal(InputError):
    """glslang's first error."""

    @property
    def line(self) -> float:
        return int(found[1]) if (found := re.search(r":(\d+): ", str(self))) else math.inf


def _entered(number: int, name: str, code: str) -> str:
    """A file's code under its own name and lines. It stops the compiler if it includes itself without end.

    With a guard a file may be entered a second time, but no third.
    """
    once, twice, seen = (f"{word}{number}{RENAMED}" for word in ("once", "twice", "seen"))
    code = f'#line 1 "{name}"\n{code}\n'
    if PRAGMA_ONCE.search(code):
        return f"#ifndef {seen}\n#define {seen}\n{code}#endif\n"
    if not INCLUDE.search(code):
        return code
    return f"""#ifdef {twice}
#line 1 "{name}"
#error this file includes itself
#else
#ifdef {once}
#define {twice}
#endif
#define {once}
{code}
#ifndef {twice}
#undef {once}
#endif
#undef {twice}
#endif
"""


def with_includes(text: str, path: Path, folders: Sequence[Path]) -> str:
    """One text for a driver, which has no #include. It has no comments."""
    codes, entered = _gathered(text, path, folders)[1], set[int]()

    def expanded(number: int, within: tuple[int, ...]) -> str:
        if number in within or (number in entered and PRAGMA_ONCE.search(codes[number])):
            return ""
        entered.add(number)
        code = PRAGMA_ONCE.sub("", codes[number])
        return re.sub(r'#include "(\d+)\.glsl"', lambda x: expanded(int(x[1]), (*within, number)), code)

    return re.sub(r"#[ \t]*extension[ \t]+GL_GOOGLE_include_directive.*", "", expanded(0, ()))


def _gathered(
    text: str, path: Path, folders: Sequence[Path], preludes: Sequence[Path] = ()
) -> tuple[dict[Path, str], list[str]]:
    """The text of the shader and of all that it includes; and the code of each, in which the nth is `n.glsl`.

    A file that is not found is left to glslang, which knows whether it is needed.
    """
    texts = {path: text} | {prelude.resolve(): read_text(prelude) for prelude in preludes}
    files = list(texts)

    def renamed(directive: re.Match[str], beside: Path) -> str:
        name = directive[1].replace("\\", "/")
        places = ((folder / name).resolve() for folder in (beside, path.parent, *folders))
        if not (file := next(filter(Path.is_file, places), None)):
            return directive[0]
        if file not in texts:
            texts[file] = read_text(file)
            files.append(file)
        return f'#include "{files.index(file)}.glsl"'

    codes = []
    for file in files:  # which grows
        codes.append(INCLUDE.sub(partial(renamed, beside=file.parent), without_comments(texts[file])))
    return texts, codes


@lru_cache(32)
def _glslang(
    program: str, sources: tuple[str, ...], stage: str, path: Path, targets: tuple[str, ...]
) -> tuple[bytes, str]:
    """The binary for the first target that takes the header and the files in `sources`, and the warnings."""
    options = ["--aml", "--amb", "-g", "-S", stage, "header.glsl", "-o", "shader.spv"]
    with TemporaryDirectory() as folder:
        for name, source in zip(["header", *range(len(sources) - 1)], sources, strict=True):
            Path(folder, f"{name}.glsl").write_bytes(source.encode(errors="replace"))
        made, said = Path(folder, "shader.spv"), []
        for target in targets:
            command = [os.path.abspath(program), *target.split(), *options]
            try:
                run = subprocess.run(command, cwd=folder, capture_output=True, timeout=SECONDS, check=False)
            except subprocess.TimeoutExpired:
                raise InputError(f"{path}: glslang did not finish in {SECONDS} s") from None
            said.append((run.stdout + run.stderr).decode(errors="replace"))
            if not run.returncode and made.exists():
                return made.read_bytes(), said[-1]
    errors = re.findall(r"ERROR: (.*\S)", said[0]) or [f"glslang failed: {said[0].strip()}"]
    first = re.sub(r"^header\.glsl:\d+: ", "", errors[0].replace(RENAMED, ""))
    raise Refusal(first if re.match(r".+:\d+: ", first) else f"{path}: {first}")


def check_takes_qualifiers(text: str, path: Path, includes: Sequence[Path], is_vertex: bool) -> None:
    """Refuse a shader that would no longer compile with a precision qualifier in it."""
    code = "\n".join(_gathered(text, path, includes)[1])
    dialect = dialects_of(code, "vert" if is_vertex else "frag")[0]
    # With no version and no qualifier, a vertex shader is as good GLSL ES as it is desktop GLSL.
    may_be_es = dialect.is_es or (is_vertex and not VERSION.search(code))
    if dialect.version < 130 and not may_be_es and not QUALIFIER.search(code):
        raise InputError(
            f"{path}: desktop GLSL before 1.30 has no precision qualifiers; "
            "give it `#version 130`, or for GLSL ES no version and `precision highp float;`"
        )
