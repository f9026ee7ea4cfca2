"""GLSL to SPIR-V, by Khronos's glslang. Its optimiser would delete roundings, and is never run."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from precision.errors import InputError
from precision.languages import STAGES
from precision.languages.spirv.interface import initial_values
from precision.languages.spirv.module import RENAMED, Module
from precision.limits import SOURCE_BYTES, no_larger

SECONDS = 60
INSTALL = (
    "reading GLSL needs glslang: `apt install glslang-tools`, `brew install glslang`, or the Vulkan SDK; "
    "or give a .spv file"
)
# GLSL ES 1.00 and early desktop GLSL are compiled as a later version, in which these names are taken.
LATER_WORDS = """texture sample buffer shared smooth flat centroid patch filter active common partition
    resource coherent precise layout uint round roundEven trunc inverse transpose determinant outerProduct
    sinh cosh tanh asinh acosh atanh modf isnan isinf fma frexp ldexp textureSize textureLod texelFetch"""
# Later versions are compiled as 3.10 or 4.50. These names are free before that, if the shader declares them.
LATEST_WORDS = r"""sample buffer shared patch precise fma frexp ldexp bitCount bitfield\w+ find[LM]SB
    uaddCarry usubBorrow [iu]mulExtended (?:un)?pack[SU]norm4x8 textureGather\w*"""
# The functions of vendors' extensions, which glslang knows in every version.
VENDORS_WORDS = r"""average(?:Rounded)? absoluteDifference (?:add|subtract)Saturate
    count(?:Lead|Trail)ingZeros (?:min|max|mid)3 (?:un)?pack(?:8|16|32|64)"""
OLD_LOOKUPS = {
    f"texture{shape}{kind}{suffix}": f"texture{kind}"
    for shape in ("2D", "3D", "Cube", "2DRect")
    for kind in ("", "Proj", "Lod", "ProjLod", "Grad", "ProjGrad")
    for suffix in ("", "EXT")
}
OUR_MACROS = ["VULKAN", "GL_SPIRV"]  # that glslang defines only because we ask it for SPIR-V
BUILT_IN_SINCE = r"GL_(OES_standard_derivatives|EXT_shader_texture_lod|EXT_frag_depth|EXT_draw_buffers)"
# What SPIR-V has no built-in for: the declaration of each, with {} for its name.
RETIRED = {
    "gl_FragColor": "layout(location = 0) out mediump vec4 {};",
    "gl_FragData": "layout(location = 0) out mediump vec4 {}[4];",
    "gl_TexCoord": "varying vec4 {}[4];",
    "gl_Normal": "in vec3 {};",
    "gl_NormalMatrix": "uniform mat3 {};",
    **dict.fromkeys(("gl_FrontColor", "gl_BackColor"), "out vec4 {};"),
    **dict.fromkeys(("gl_Vertex", "gl_Color", *(f"gl_MultiTexCoord{i}" for i in range(8))), "in vec4 {};"),
    **{f"gl_{name}Matrix": "uniform mat4 {};" for name in ("ModelView", "Projection", "ModelViewProjection")},
}
MEDIUMP_IN_ES_100 = {"gl_FragCoord": "in mediump vec4 {};", "gl_PointSize": "out mediump float {};"}
VERSION = re.compile(r"^[ \t]*#[ \t]*version[ \t]+(\d+)[ \t]*(es)?.*", re.MULTILINE)
QUALIFIER = re.compile(r"\b(lowp|mediump|highp)\b")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](.+?)[">]', re.MULTILINE)
PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
COMMENT = r"//(?:\\\r?\n|[^\n])*|/\*.*?\*/|\A\ufeff"


class GlslVersion(NamedTuple):
    version: int
    is_es: bool
    stage: str  # "vert" or "frag"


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


def compiled(text: str, path: Path, defines: Mapping[str, Any], includes: Sequence[Path]) -> Module:
    """The module of `text`, which stands for the file `path`."""
    if not (program := shutil.which("glslangValidator") or shutil.which("glslang")):
        raise InputError(f"{path}: {INSTALL}")
    texts, codes = _gathered(text, path, includes)
    whole = "\n".join(codes)
    dialect, names = _dialect(whole, path), [re.sub(r'["\n\r]', "_", each.as_posix()) for each in texts]
    words = _new_words(" ".join([whole, *defines, *map(str, defines.values())]), dialect)
    sources = [_header(words, dialect, path, defines)]
    for number, (name, code) in enumerate(zip(names, codes, strict=True)):
        sources.append(_entered(number, name, _modernized(code, words, dialect)))
    run = partial(_glslang, program, tuple(sources), dialect.stage, path)
    # Desktop GLSL keeps its precision qualifiers only under Vulkan's rules, which -R relaxes.
    binary, said = run(("-G", "-V") if dialect.is_es else ("-V -R", "-G"))
    module = Module(binary, names[0], dict(zip(names, map(_with_line_feeds, texts.values()), strict=True)))
    if "Ignoring initializer for uniform" in said:
        module.initial = initial_values(Module(run(("-G",))[0], names[0]))
    return module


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


def _gathered(text: str, path: Path, folders: Sequence[Path]) -> tuple[dict[Path, str], list[str]]:
    """The text of the shader and of all that it includes; and the code of each, in which the nth is `n.glsl`.

    A file that is not found is left to glslang, which knows whether it is needed.
    """
    texts, files = {path: text}, [path]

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
    raise InputError(first if re.match(r".+:\d+: ", first) else f"{path}: {first}")


def _dialect(code: str, path: Path) -> GlslVersion:
    declared = VERSION.search(code)
    version = int(declared[1]) if declared else 100 if QUALIFIER.search(code) else 110
    stages = [STAGES[suffix.lower()] for suffix in path.suffixes if suffix.lower() in STAGES]
    stage = stages[-1] if stages else "vert" if "gl_Position" in code else "frag"
    return GlslVersion(version, version == 100 or bool(declared and declared[2]), stage)


def check_takes_qualifiers(text: str, path: Path, includes: Sequence[Path]) -> None:
    """Refuse a shader that would no longer compile with a precision qualifier in it."""
    code = "\n".join(_gathered(text, path, includes)[1])
    version, is_es, stage = _dialect(code, path)
    # With no version and no qualifier, a vertex shader is as good GLSL ES as it is desktop GLSL.
    if (
        not is_es
        and version < 130
        and not QUALIFIER.search(code)
        and (stage == "frag" or VERSION.search(code))
    ):
        raise InputError(
            f"{path}: desktop GLSL before 1.30 has no precision qualifiers; "
            "give it `#version 130`, or for GLSL ES no version and `precision highp float;`"
        )


def _new_words(code: str, dialect: GlslVersion) -> dict[str, str]:
    """What replaces each word of the code that means something else to our compiler.

    They are no macros, since the shader could see those, and may define its own of the same names.
    """
    version, is_es, _ = dialect
    free = VENDORS_WORDS.split() + LATEST_WORDS.split() * (version < (310 if is_es else 430))
    taken = re.findall(rf"\b(?:void|float|u?int|bool|[iub]?vec\d|mat\d)\s+({'|'.join(free)})\b", code)
    if version < 130:
        taken += LATER_WORDS.split() if version < 120 else ["texture", "sample", "buffer", "inverse", "round"]
    words = {word: word + RENAMED for word in taken}
    words |= {word: RENAMED + word for word in OUR_MACROS + ["GL_core_profile"] * (version < 150)}
    words |= {"__VERSION__": str(version), "samplerExternalOES": "sampler2D"}  # a video's frame
    if version < 300:
        words |= OLD_LOOKUPS | {"attribute": "in", "varying": _varying(dialect)}
        words |= {name: f"g{RENAMED}{name[1:]}" for name in _retired(dialect)}
        words |= {"gl_FragDepthEXT": "gl_FragDepth"}
    used = set(re.findall(r"\w+", code))
    return {word: new for word, new in words.items() if word in used}


def _varying(dialect: GlslVersion) -> str:
    return "in" if dialect.stage == "frag" else "out"


def _retired(dialect: GlslVersion) -> dict[str, str]:
    """The declaration of each built-in that we must declare."""
    known = RETIRED | MEDIUMP_IN_ES_100 if dialect.is_es else RETIRED
    return {
        name: _reworded(declaration, {"mediump": "mediump" * dialect.is_es, "varying": _varying(dialect)})
        for name, declaration in known.items()
        if dialect.version < 300 and (dialect.stage == "frag" or "Frag" not in name)
    }


def _reworded(code: str, words: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), code)


def _modernized(code: str, words: Mapping[str, str], dialect: GlslVersion) -> str:
    """One file's code in a version that SPIR-V can be made of."""
    code = VERSION.sub("", code, 1)
    if dialect.version < 130:
        code = re.sub(rf"#[ \t]*extension[ \t]+{BUILT_IN_SINCE}.*", "", code)
    return "".join(part if INCLUDE.match(part) else _reworded(part, words) for part in code.splitlines(True))


def _header(words: Mapping[str, str], dialect: GlslVersion, path: Path, defines: Mapping[str, Any]) -> str:
    """What includes the modernized code: its version, the user's macros, and the built-ins that it lacks."""
    version, is_es, _ = dialect
    lines = [f"#version {max(version, 310)} es" if is_es else f"#version {max(version, 450)}"]
    lines.append("#extension GL_GOOGLE_include_directive : enable")
    if version < 300:
        lines.append("#extension GL_EXT_shader_non_constant_global_initializers : enable")
    for name, value in defines.items():
        if not re.fullmatch(r"\w+(\([\w, ]*\))?", name) or "\n" in str(value):
            raise InputError(f"{path}: {name!r} cannot be defined as {value!r}")
        lines.append(_reworded(f"#define {name} {int(value) if isinstance(value, bool) else value}", words))
    lines += [
        declaration.format(words[name]) for name, declaration in _retired(dialect).items() if name in words
    ]
    return "\n".join([*lines, '#include "0.glsl"', ""])
