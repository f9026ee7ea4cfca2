"""GLSL to SPIR-V, by Khronos's glslang. Its optimiser would delete roundings, and is never run."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from precision.errors import InputError
from precision.languages import STAGES
from precision.languages.spirv.module import RENAMED

SECONDS = 60
INSTALL = (
    "reading GLSL needs glslang: `apt install glslang-tools`, `brew install glslang`, or the Vulkan SDK; "
    "or give a .spv file"
)
# GLSL ES 1.00 and early desktop GLSL are compiled as a later version, in which these names are taken.
LATER_WORDS = """texture sample buffer shared smooth flat centroid patch filter active common partition
    resource coherent precise layout uint round roundEven trunc inverse transpose determinant outerProduct
    sinh cosh tanh asinh acosh atanh modf isnan isinf fma frexp ldexp textureSize textureLod texelFetch"""
OLD_LOOKUPS = {
    f"texture{shape}{kind}{suffix}": f"texture{kind}"
    for shape in ("2D", "3D", "Cube", "2DRect")
    for kind in ("", "Proj", "Lod", "ProjLod", "Grad", "ProjGrad")
    for suffix in ("", "EXT")
}
BUILT_IN_SINCE = r"GL_(OES_standard_derivatives|EXT_shader_texture_lod|EXT_frag_depth|EXT_draw_buffers)"
COMMENT = r"//[^\n]*|/\*.*?\*/"


def without_comments(text: str) -> str:
    """The text with blanks for its comments, so that all else keeps its place."""
    return re.sub(COMMENT, lambda found: re.sub(r"[^\n]", " ", found[0]), text, flags=re.DOTALL)


def compiled(text: str, path: Path, defines: Mapping[str, Any], includes: Sequence[Path]) -> bytes:
    """The SPIR-V of `text`, which stands for the file `path`."""
    if not (program := shutil.which("glslangValidator") or shutil.which("glslang")):
        raise InputError(f"{path}: {INSTALL}")
    code = without_comments(text)
    stages = [STAGES[suffix.lower()] for suffix in path.suffixes if suffix.lower() in STAGES]
    stage = stages[-1] if stages else "vert" if "gl_Position" in code else "frag"
    source, is_es = _modernized(code, stage, path, defines)
    # What an included file holds may have changed since the last time.
    run = _glslang.__wrapped__ if "include" in code else _glslang
    return run(program, source, is_es, stage, path, (path.parent, *includes))


@lru_cache(32)
def _glslang(
    program: str, source: str, is_es: bool, stage: str, path: Path, folders: tuple[Path, ...]
) -> bytes:
    # Desktop GLSL keeps its precision qualifiers only under Vulkan's rules, which -R relaxes.
    dialects = [["-G"], ["-V"]] if is_es else [["-V", "-R"], ["-G"]]
    with TemporaryDirectory() as folder:
        given, made = Path(folder, f"shader.{stage}"), Path(folder, "shader.spv")
        given.write_bytes(source.encode(errors="replace"))
        options = ["--aml", "--amb", "-g", *(f"-I{each.resolve()}" for each in folders)]
        complaints = []
        for dialect in dialects:
            command = [program, *dialect, *options, str(given), "-o", str(made)]
            try:
                run = subprocess.run(command, capture_output=True, timeout=SECONDS, check=False)
            except subprocess.TimeoutExpired:
                raise InputError(f"{path}: glslang did not finish in {SECONDS} s") from None
            if not run.returncode and made.exists():
                return made.read_bytes()
            complaints.append(
                (run.stdout + run.stderr).decode(errors="replace").replace(str(given), str(path))
            )
    errors = re.findall(r"ERROR: (.*\S)", complaints[0]) or [f"glslang failed: {complaints[0].strip()}"]
    first = errors[0].replace(RENAMED, "")
    raise InputError(first if re.match(r".+:\d+: ", first) else f"{path}: {first}")


def file_name(path: Path) -> str:
    """As it stands in the SPIR-V."""
    return re.sub(r'["\n\r]', "_", path.as_posix())


def _modernized(code: str, stage: str, path: Path, defines: Mapping[str, Any]) -> tuple[str, bool]:
    """The source in a version that SPIR-V can be made of, with its own line numbers, and whether it is ES."""
    declared = re.search(r"^[ \t]*#[ \t]*version[ \t]+(\d+)[ \t]*(es)?.*", code, re.MULTILINE)
    version = int(declared[1]) if declared else 100 if re.search(r"\b(lowp|mediump|highp)\b", code) else 110
    is_es = version == 100 or bool(declared and declared[2])
    code = code.replace(declared[0], "", 1) if declared else code
    code = re.sub(r"\b__VERSION__\b", str(version), code)
    macros = {"average": f"average{RENAMED}"}  # glslang knows it as a function of one vendor's
    header = []
    if version < 130:
        taken = "|".join(LATER_WORDS.split()) if version < 120 else "texture|sample|buffer|inverse|round"
        code = re.sub(rf"\b({taken})\b", rf"\1{RENAMED}", code)
        code = re.sub(rf"#[ \t]*extension[ \t]+{BUILT_IN_SINCE}.*", "", code)
        macros |= {"gl_FragDepthEXT": "gl_FragDepth"}
    if version < 300:
        macros |= OLD_LOOKUPS | {"attribute": "in", "varying": "in" if stage == "frag" else "out"}
        for name, length in ("gl_FragColor", ""), ("gl_FragData", "[4]"):
            if re.search(rf"\b{name}\b", code) or (
                not length and version < 130 and "gl_FragData" not in code
            ):
                macros[name] = f"g{RENAMED}{name[1:]}"
                precision = "mediump" if is_es else "highp"
                header += [f"layout(location = 0) out {precision} vec4 {macros[name]}{length};"] * (
                    stage == "frag"
                )
    for name, value in defines.items():
        if not re.fullmatch(r"\w+(\([\w, ]*\))?", name) or "\n" in str(value):
            raise InputError(f"{path}: {name!r} cannot be defined as {value!r}")
        macros[name] = str(int(value) if isinstance(value, bool) else value)
    lines = [
        f"#version {max(version, 310)} es" if is_es else f"#version {max(version, 450)}",
        "#extension GL_GOOGLE_include_directive : enable",
        *(f"#define {name} {value}" for name, value in macros.items()),
        *header,
        f'#line 1 "{file_name(path)}"',
    ]
    return "\n".join([*lines, code, ""]), is_es
