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
LATEST_WORDS = "sample|buffer|shared|patch|precise|fma|frexp|ldexp"
OLD_LOOKUPS = {
    f"texture{shape}{kind}{suffix}": f"texture{kind}"
    for shape in ("2D", "3D", "Cube", "2DRect")
    for kind in ("", "Proj", "Lod", "ProjLod", "Grad", "ProjGrad")
    for suffix in ("", "EXT")
}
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
COMMENT = r"//[^\n]*|/\*.*?\*/|\A\ufeff"


class Dialect(NamedTuple):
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
    sources = [
        f'#line 1 "{name}"\n{_modernized(code, whole, dialect)}\n'
        for name, code in zip(names, codes, strict=True)
    ]
    sources[0] = _header(whole, dialect, path, defines) + sources[0]
    binary = _glslang(program, tuple(sources), dialect, path)
    return Module(binary, names[0], dict(zip(names, map(_with_line_feeds, texts.values()), strict=True)))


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
def _glslang(program: str, sources: tuple[str, ...], dialect: Dialect, path: Path) -> bytes:
    # Desktop GLSL keeps its precision qualifiers only under Vulkan's rules, which -R relaxes.
    targets = [["-G"], ["-V"]] if dialect.is_es else [["-V", "-R"], ["-G"]]
    options = ["--aml", "--amb", "-g", "-S", dialect.stage, "0.glsl", "-o", "shader.spv"]
    with TemporaryDirectory() as folder:
        for i, source in enumerate(sources):
            Path(folder, f"{i}.glsl").write_bytes(source.encode(errors="replace"))
        made, complaints = Path(folder, "shader.spv"), []
        for target in targets:
            command = [os.path.abspath(program), *target, *options]
            try:
                run = subprocess.run(command, cwd=folder, capture_output=True, timeout=SECONDS, check=False)
            except subprocess.TimeoutExpired:
                raise InputError(f"{path}: glslang did not finish in {SECONDS} s") from None
            if not run.returncode and made.exists():
                return made.read_bytes()
            complaints.append((run.stdout + run.stderr).decode(errors="replace"))
    errors = re.findall(r"ERROR: (.*\S)", complaints[0]) or [f"glslang failed: {complaints[0].strip()}"]
    first = re.sub(r"^0\.glsl:\d+: ", "", errors[0].replace(RENAMED, ""))
    raise InputError(first if re.match(r".+:\d+: ", first) else f"{path}: {first}")


def _dialect(code: str, path: Path) -> Dialect:
    declared = VERSION.search(code)
    version = int(declared[1]) if declared else 100 if QUALIFIER.search(code) else 110
    stages = [STAGES[suffix.lower()] for suffix in path.suffixes if suffix.lower() in STAGES]
    stage = stages[-1] if stages else "vert" if "gl_Position" in code else "frag"
    return Dialect(version, version == 100 or bool(declared and declared[2]), stage)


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


def _modernized(code: str, whole: str, dialect: Dialect) -> str:
    """One file's code in a version that SPIR-V can be made of. `whole` is that of all the files."""
    version = dialect.version
    code = re.sub(r"\b__VERSION__\b", str(version), VERSION.sub("", code, 1))
    taken = re.findall(rf"\b(?:float|int|vec[234]|mat[234])\s+({LATEST_WORDS})\b", whole)
    if version < 130:
        taken += LATER_WORDS.split() if version < 120 else ["texture", "sample", "buffer", "inverse", "round"]
        code = re.sub(rf"#[ \t]*extension[ \t]+{BUILT_IN_SINCE}.*", "", code)
    elif version >= (310 if dialect.is_es else 430):
        return code
    return re.sub(rf"\b({'|'.join(set(taken))})\b", rf"\1{RENAMED}", code) if taken else code


def _header(code: str, dialect: Dialect, path: Path, defines: Mapping[str, Any]) -> str:
    """What goes before the modernized code: its version, and what stands in for the words of its own."""
    version, is_es, stage = dialect
    macros = {"average": f"average{RENAMED}"}  # glslang knows it as a function of one vendor's
    macros |= {"samplerExternalOES": "sampler2D"}  # a camera's or a video's frame
    extensions, declarations = ["GL_GOOGLE_include_directive"], []
    if version < 300:
        extensions.append("GL_EXT_shader_non_constant_global_initializers")
        macros |= OLD_LOOKUPS | {"attribute": "in", "varying": "in" if stage == "frag" else "out"}
        macros |= {"gl_FragDepthEXT": "gl_FragDepth"}
        words = set(re.findall(r"\w+", " ".join([code, *map(str, defines.values())])))
        for name, declaration in (RETIRED | MEDIUMP_IN_ES_100 if is_es else RETIRED).items():
            if name in words and (stage == "frag" or "Frag" not in name):
                macros[name] = f"g{RENAMED}{name[1:]}"
                declarations.append(declaration.format(name).replace("mediump", "mediump" * is_es))
    for name, value in defines.items():
        if not re.fullmatch(r"\w+(\([\w, ]*\))?", name) or "\n" in str(value):
            raise InputError(f"{path}: {name!r} cannot be defined as {value!r}")
        macros[name] = str(int(value) if isinstance(value, bool) else value)
    lines = [
        f"#version {max(version, 310)} es" if is_es else f"#version {max(version, 450)}",
        *(f"#extension {name} : enable" for name in extensions),
        *(f"#define {name} {value}" for name, value in macros.items()),
        *declarations,
    ]
    return "\n".join([*lines, ""])
