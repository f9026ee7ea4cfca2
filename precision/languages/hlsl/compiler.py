"""HLSL to SPIR-V, by Slang with no optimisation.

Slang takes `2.0` for a float, so that `h * 2.0` would be computed in 32 bits, where DXC and FXC give such a
literal no precision. So everything that does say its precision is marked, and `precisions.py` works out each
operation's from those.
"""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from precision.errors import InputError
from precision.languages.glsl import read_text, without_comments
from precision.languages.hlsl import source
from precision.languages.hlsl.precisions import CAST, as_written
from precision.languages.programs import Insertion, run, with_insertions
from precision.languages.qualifiers import DIRECTIVE
from precision.languages.spirv.module import Module
from precision.languages.spirv.specializing import specialized

INSTALL = 'reading HLSL needs Slang: `pip install slangpy`, which the extra "hlsl" has; or give a .spv file'
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
SHAPES = ("", *"1234", *(f"{rows}x{columns}" for rows in "234" for columns in "234"))
STEMS = {"min16float": "half", "min10float": "half", "min16int": "int", "min12int": "int"}
STEMS |= {"min16uint": "uint"}
# Words that Slang lacks: the minimum precisions, and Direct3D 9's textures.
MISSING = {old + shape: f" {new}{shape}" for old, new in STEMS.items() for shape in SHAPES}
for kind, own in {"2D": "2D", "3D": "3D", "CUBE": "Cube"}.items():
    MISSING[f"sampler{kind}"] = f" Sampler{own}"
    MISSING[f"tex{kind}"] = "(s, at) (s).Sample(at)"
MISSING |= {"tex2Dlod": "(s, at) (s).SampleLevel((at).xy, (at).w)", "sampler": " Sampler2D"}
CONSTANT = rf"(?:{source.NUMBER}|\b[A-Z_\d]+\b|[-+*/() \t])+"  # of literals and macros


def library() -> Path | None:
    """Slang's own, in the wheel of slangpy. That is never imported, as it loads all the graphics APIs."""
    spec = find_spec("slangpy")
    found = Path(spec.origin).parent.glob("*slang-compiler*") if spec and spec.origin else ()
    return next((file for file in found if file.suffix not in (".lib", ".a", ".pdb")), None)


def compiled(
    text: str,
    path: Path,
    defines: Mapping[str, Any],
    includes: Sequence[Path],
    preludes: Sequence[Path],
    entry: str | None,
) -> Module:
    """The module of one entry point of `text`, which stands for the file `path`."""
    if not (slang := library()):
        raise InputError(f"{path}: {INSTALL}")
    texts = _gathered({path: text} | {each: read_text(each) for each in preludes}, includes)
    codes = [_for_slang(without_comments(each)) for each in texts.values()]
    whole, names = "\n".join(codes), [each.as_posix() for each in texts]
    name, stage = _entry_point(codes, path, entry)
    codes = [_without_position_input(code, whole, name) for code in codes] if stage == "vertex" else codes
    script = str(Path(__file__).with_name("slangc.py"))
    command = [sys.executable, "-I", "-X", "utf8", script, str(slang), "header.hlsl", "-target", "spirv"]
    command += ("-entry", name, "-stage", stage, "-O0", "-g2", "-enable-effect-annotations")
    command += (f"-I{folder.resolve()}" for folder in (path.parent, *includes))
    header = _header(whole, defines, len(set(preludes)))

    def attempt(versions: Sequence[str]) -> tuple[bytes, str]:
        included = map(partial(_including, list(texts), includes), versions, texts)
        files = [(f"{number}.hlsl", _with_known_types(each, header)) for number, each in enumerate(included)]
        return run(tuple(command), (("header.hlsl", header), *files), path)

    binary, said = attempt([with_insertions(x, _marks(x, is_own=not n)) for n, x in enumerate(codes)])
    if not binary:  # the marks must not be in the message
        plain, said_of_plain = attempt(codes)
        raise _error(said if plain else said_of_plain, names)
    binary = specialized(binary, {}, names[0])
    lines = {f"{number}.hlsl": pair for number, pair in enumerate(zip(names, texts.values(), strict=True))}
    return Module(
        binary, names[0], dict(lines.values()), prepare=partial(as_written, files=lines, code=whole)
    )


def _entry_point(codes: Sequence[str], path: Path, entry: str | None) -> tuple[str, str]:
    """Its name and its stage. Unless one is named, it is the only fragment shader, or the only one at all."""
    stages = source.entry_points("\n".join(reversed(codes)))
    own = {each.name for each in source.functions(codes[0])}
    listed = {name: stage for name, stage in stages.items() if name in own} or stages
    if entry in stages:
        return entry, stages[entry]
    wanted = entry or ("fragment" if "fragment" in listed.values() else "vertex")
    if len(chosen := [name for name, stage in listed.items() if stage == wanted]) == 1:
        return chosen[0], wanted
    if listed:
        choices = ", ".join(f"{name} ({stage})" for name, stage in listed.items())
        raise InputError(f"{path}: name one entry point, or its stage, of {choices}")
    if "numthreads" in codes[0]:
        raise InputError(f"{path}: only vertex and fragment shaders can be run")
    if name := entry or ("main" if "main" in own else None):  # a macro may hide its semantics
        return name, "fragment"
    raise InputError(f"{path}: it has no entry point, which gives SV_Target or SV_Position")


def _for_slang(code: str) -> str:
    """A marked constant is not known when compiling; and Slang wants a location on all varyings, or none."""
    constant = r"\b(?:static\s+const|const\s+static)\b(?!\s+(?:u?int|bool))"
    code = re.sub(constant, lambda found: found[0].replace("const", "     "), code)
    return re.sub(r"\[\[\s*vk::location\s*\([^()]*\)\s*\]\]", lambda found: source.blank(found[0]), code)


def _without_position_input(code: str, whole: str, entry: str) -> str:
    """Direct3D lets a vertex's attribute be SV_Position, and Slang does not. The new name is as long."""
    header = " ".join(whole[each.start : each.body] for each in source.functions(whole) if each.name == entry)
    taken = re.findall(r"[(,]\s*(?:in\s+|const\s+)*(\w+)\s+\w+", header)
    spans = [span for name, span in source.blocks(code).items() if name in taken]
    for each in (each for each in source.functions(code) if each.name == entry):
        inputs = re.finditer(r"[(,](?![^,]*out\b)[^,()]*", code[each.start : each.body])
        spans += [(each.start + found.start(), each.start + found.end()) for found in inputs]
    for start, end in spans:
        code = code[:start] + re.sub(r"(?i)\bSV_Position\b", "IN_POSITION", code[start:end]) + code[end:]
    return code


def _header(code: str, defines: Mapping[str, Any], preludes: int) -> str:
    words = set(re.findall(r"\w+", " ".join([code, *map(str, defines.values())])))
    own = {*defines, *re.findall(r"#[ \t]*define[ \t]+(\w+)", code)}
    own |= {each.name for each in source.functions(code)}
    if "tex2D" not in words:  # then it is the SamplerState of Direct3D 10
        own.add("sampler")
        defines = {"sampler": "SamplerState", **defines}
    lines = [f"#define {word}{MISSING[word]}" for word in sorted(words & MISSING.keys() - own)]
    lines += [f"#define {name} {int(x) if isinstance(x, bool) else x}" for name, x in defines.items()]
    lines += [f'#include "{number}.hlsl"' for number in (*range(1, preludes + 1), 0)]
    return "\n".join([f"T {CAST}<T>(T x, int at) {{ return x; }}", *lines, ""])


def _with_known_types(code: str, header: str) -> str:
    """Slang puts a statement that starts with a macro on that macro's line, so these are spelled out."""

    def known(word: re.Match[str]) -> str:
        meaning = MISSING.get(word[0], "")
        return meaning if meaning and f"#define {word[0]}{meaning}\n" in header else word[0]

    return re.sub(r"\bmin1\w+", known, code)


def _marks(code: str, is_own: bool) -> Iterator[Insertion]:
    """A call around each cast, with its offset if the file `is_own`; and around a variable's constant."""
    bodies = [(each.body, each.end) for each in source.functions(code)]
    computed = [each.span() for each in re.finditer(r"\bstatic\b[^;(){}=]*=[^;]*", code)]
    computed += [each.span() for each in DIRECTIVE.finditer(code) if each[1] == "define"]
    # Slang gives an entry point's first statement no line.
    yield from ((start + 1, f"int {CAST}_first = 0;") for start, _ in bodies)
    around = [(x.start, x.end, f"{CAST}(", f", {x.start if is_own else -1})") for x in source.casts(code)]
    for found in re.finditer(rf"\b(float[1-4]?)\s+\w+\s*=({CONSTANT})(?=[;,])", code):
        around.append((*found.span(2), f"{CAST}({found[1]}(", "), -1)"))
    around = [x for x in around if any(start < x[0] and x[1] <= end for start, end in bodies + computed)]
    around.sort(key=lambda each: (each[0], -each[1]))
    yield from ((end, after) for _, end, _, after in reversed(around))
    yield from ((start, f" {before}") for start, _, before, _ in around)


def _found(name: str, beside: Path, path: Path, folders: Sequence[Path]) -> Path | None:
    places = (folder / name.replace("\\", "/") for folder in (beside.parent, path.parent, *folders))
    return next((place.resolve() for place in places if place.is_file()), None)


def _gathered(texts: dict[Path, str], folders: Sequence[Path]) -> dict[Path, str]:
    """With the text of all that they include. A file that is not found is left to Slang."""
    files = list(texts)
    for file in files:  # which grows
        for name in INCLUDE.findall(without_comments(texts[file])):
            if (found := _found(name, file, files[0], folders)) and found not in texts:
                texts[found] = read_text(found)
                files.append(found)
    return texts


def _including(files: list[Path], folders: Sequence[Path], code: str, file: Path) -> str:
    """The code of a `file`, with the nth of `files` as `n.hlsl`."""

    def renamed(directive: re.Match[str]) -> str:
        found = _found(directive[1], file, files[0], folders)
        return f'#include "{files.index(found)}.hlsl"' if found else directive[0]

    return INCLUDE.sub(renamed, code)


def _error(said: str, names: Sequence[str]) -> InputError:
    said = re.sub(r"(\d+\.hlsl)\((\d+)\): error \d+(: .*)", r"error\3\n\1:\2", said)  # as its lexer writes
    if not (first := re.search(r"error\S*: (.*\S)((?:\n(?!\w+\[E).*)*)", said)):
        return InputError(f"{names[0]}: Slang failed: {' '.join(said.split()[:40]) or 'it crashed'}")
    place, detail = re.search(r"\b(\d+)\.hlsl:(\d+)", first[2]), re.search(r"\| *\^+ (.*\S)", first[2])
    where = f"{names[int(place[1])]}:{place[2]}" if place else names[0]
    return InputError(f"{where}: {detail[1] if detail else first[1]}".rstrip("."))
