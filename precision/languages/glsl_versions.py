"""Any version of GLSL, reworded into one that SPIR-V can be made of. Every line keeps its number."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from precision.errors import InputError
from precision.languages.spirv.module import RENAMED

# GLSL ES 1.00 and early desktop GLSL are compiled as a later version, in which these names are taken.
LATER_WORDS = """texture sample buffer shared smooth flat centroid patch filter active common partition
    resource coherent precise layout uint round roundEven trunc inverse transpose determinant outerProduct
    sinh cosh tanh asinh acosh atanh modf isnan isinf fma frexp ldexp textureSize textureLod texelFetch"""
# Later versions are compiled as 3.10 or 4.50. These names are free before that, if the shader declares them.
LATEST_WORDS = r"""sample buffer shared patch precise fma frexp ldexp bitCount bitfield\w+ find[LM]SB
    uaddCarry usubBorrow [iu]mulExtended (?:un)?pack[SU]norm4x8 textureGather\w*"""
# The functions of vendors' extensions, which glslang knows in every version.
VENDORS_WORDS = r"""average(?:Rounded)? absoluteDifference (?:add|subtract)Saturate
    count(?:Lead|Trail)ingZeros (?:min|max|mid)3 (?:un)?pack(?:8|16|32|64) sampler"""
OLD_LOOKUPS = {
    f"texture{shape}{kind}{suffix}": f"texture{kind}"
    for shape in ("2D", "3D", "Cube", "2DRect")
    for kind in ("", "Proj", "Lod", "ProjLod", "Grad", "ProjGrad")
    for suffix in ("", "EXT")
}
OUR_MACROS = ["VULKAN", "GL_SPIRV"]  # that glslang defines only because we ask it for SPIR-V
ES_MACROS = ["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"]
ES_DEFAULTS = "precision {} int; precision lowp sampler2D; precision lowp samplerCube;"
ES_UNDECLARED = ("float", "sampler3D", "sampler2DArray", "sampler2DShadow")  # highp, until the shader says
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
# As in `#define TERRAIN;`. Browsers define the macro, and glslang drops it unless a space follows its name.
UNSPACED_MACRO = re.compile(r"^([ \t]*#[ \t]*define[ \t]+\w+)(?=[^\w\s(\\])", re.MULTILINE)
QUALIFIER = re.compile(r"\b(lowp|mediump|highp)\b")
LATER_CODE = re.compile(r"\b(?:texture(?:Lod|Size|Grad)?|texelFetch|mainImage)\s*\(")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](.+?)[">]', re.MULTILINE)


class GlslVersion(NamedTuple):
    version: int
    is_es: bool
    stage: str  # "vert" or "frag"
    overloads: bool = False  # a built-in function, as GLSL ES may only in 1.00
    mixes: bool = False  # the words of GLSL 1.20 with later ones, as drivers and engines let it
    hidden: frozenset[str] = frozenset()  # variables with the name of a built-in function or a reserved word

    @property
    def compiled_as_es(self) -> bool:
        return self.is_es and not self.overloads

    @property
    def has_old_words(self) -> bool:
        return self.version < 300 or self.mixes

    def after(self, error: str) -> "GlslVersion | None":
        """What to try if glslang refuses a name that WebGL allows."""
        if self.version == 100 and not self.overloads and "function name is redeclaration" in error:
            return self._replace(overloads=True)
        taken = re.search(r"'(\w+)' : (?:redefinition|Reserved word)", error)
        return (
            self._replace(hidden=self.hidden | {taken[1]}) if taken and taken[1] not in self.hidden else None
        )


def dialects_of(code: str, stage: str) -> list[GlslVersion]:
    """Those that it may be in, the likeliest first. With no `#version`, a qualifier suggests GLSL ES."""
    if declared := VERSION.search(code):
        own = GlslVersion(int(declared[1]), declared[1] == "100" or bool(declared[2]), stage)
        return [own] if own.is_es else [own, own._replace(version=max(own.version, 330), mixes=True)]
    is_es = bool(QUALIFIER.search(code))
    old = GlslVersion(100 if is_es else 110, is_es, stage)
    later = [GlslVersion(300, True, stage, mixes=True)] * is_es + [GlslVersion(330, False, stage, mixes=True)]
    return [*later, old] if LATER_CODE.search(code) and "__VERSION__" not in code else [old, *later]


def new_words(code: str, dialect: GlslVersion) -> dict[str, str]:
    """What replaces each word of the code that means something else to our compiler.

    They are no macros, since the shader could see those, and may define its own of the same names.
    """
    version, is_es = dialect.version, dialect.is_es
    free = VENDORS_WORDS.split() + LATEST_WORDS.split() * (version < (310 if is_es else 430))
    taken = re.findall(
        rf"\b(?:void|float|u?int|bool|[iub]?vec\d|mat\d|sampler\w+)\s+({'|'.join(free)})\b", code
    )
    if version < 130:
        taken += LATER_WORDS.split() if version < 120 else ["texture", "sample", "buffer", "inverse", "round"]
    words = {word: word + RENAMED for word in taken}
    words |= {word: RENAMED + word for word in OUR_MACROS + ["GL_core_profile"] * (version < 150)}
    words |= {"__VERSION__": str(version), "samplerExternalOES": "sampler2D"}  # a video's frame
    if dialect.has_old_words:
        words |= OLD_LOOKUPS | {"attribute": "in", "varying": _varying(dialect)}
        words |= {name: f"g{RENAMED}{name[1:]}" for name in _retired(dialect)}
        words |= {"gl_FragDepthEXT": "gl_FragDepth"}
    if dialect.overloads:
        words |= {macro: RENAMED + macro for macro in ES_MACROS}
    used = set(re.findall(r"\w+", code))
    return {word: new for word, new in words.items() if word in used}


def _varying(dialect: GlslVersion) -> str:
    return "in" if dialect.stage == "frag" else "out"


def _retired(dialect: GlslVersion) -> dict[str, str]:
    """The declaration of each built-in that we must declare."""
    known = RETIRED | MEDIUMP_IN_ES_100 if dialect.version == 100 else RETIRED
    words = {"mediump": "mediump" * dialect.is_es, "varying": _varying(dialect)}
    return {
        name: _reworded(declaration.replace("layout(location = 0) " * dialect.mixes, ""), words)
        for name, declaration in known.items()
        if dialect.has_old_words and (dialect.stage == "frag" or "Frag" not in name)
    }


def _reworded(code: str, words: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), code)


def modernized(code: str, words: Mapping[str, str], dialect: GlslVersion) -> str:
    """One file's code in a version that SPIR-V can be made of."""
    code = UNSPACED_MACRO.sub(r"\1 ", code)
    code = VERSION.sub("", code)
    for name in dialect.hidden:
        code = re.sub(rf"\b{name}\b(?!\s*\()", name + RENAMED, code)
    if dialect.version < 130 or dialect.mixes:
        code = re.sub(rf"#[ \t]*extension[ \t]+{BUILT_IN_SINCE}.*", "", code)
    return "".join(part if INCLUDE.match(part) else _reworded(part, words) for part in code.splitlines(True))


def header(
    words: Mapping[str, str],
    dialect: GlslVersion,
    path: Path,
    defines: Mapping[str, Any],
    declarations: str,
    files: Sequence[int],
) -> str:
    """What includes the modernized `files`: their version, macros, and the declarations that they lack."""
    version = dialect.version
    lines = [
        f"#version {max(version, 310)} es" if dialect.compiled_as_es else f"#version {max(version, 450)}"
    ]
    lines.append("#extension GL_GOOGLE_include_directive : enable")
    if dialect.has_old_words:
        lines.append("#extension GL_EXT_shader_non_constant_global_initializers : enable")
    if dialect.compiled_as_es:
        lines += [f"precision highp {type};" for type in ES_UNDECLARED]
    if dialect.overloads:  # desktop GLSL allows that, and is told what ES takes for granted
        lines += [f"#define {RENAMED}{macro} 1" for macro in ES_MACROS]
        lines.append(ES_DEFAULTS.format("mediump" if dialect.stage == "frag" else "highp"))
    for name, value in defines.items():
        if not re.fullmatch(r"\w+(\([\w, ]*\))?", name) or "\n" in str(value):
            raise InputError(f"{path}: {name!r} cannot be defined as {value!r}")
        lines.append(_reworded(f"#define {name} {int(value) if isinstance(value, bool) else value}", words))
    lines += [
        declaration.format(words[name]) for name, declaration in _retired(dialect).items() if name in words
    ]
    return "\n".join([*lines, declarations, *(f'#include "{number}.glsl"' for number in files), ""])
