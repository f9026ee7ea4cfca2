"""GLSL as people keep it, made one stage with a `main`: both stages in a file, Shadertoy, or a library.

All code here is without comments, and every line keeps its number.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from precision.errors import InputError, unknown
from precision.languages import STAGES
from precision.languages.spirv.module import RENAMED

STAGE_NAMES = {"vertex": "vert", "fragment": "frag"}
MAIN = re.compile(r"\bvoid\s+main\s*\(")
# A line that starts a stage's part of a file, as in `#type vertex` or `#pragma stage fragment`.
MARKER = re.compile(
    r"^[ \t]*(?:#[ \t]*(?:type|shader|stage|pragma[ \t]+(?:shader_)?stage)[ \t:(]+|#\[)"
    r"(vert|frag|pixel|geom|tess|comp)\w*.*",
    re.MULTILINE | re.IGNORECASE,
)
CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(?:if|elif).*", re.MULTILINE)
STAGE_MACRO = re.compile(
    r"\b_*(?:(?:COMPIL(?:E|ING)|SHADER|STAGE|TYPE|IS)_)*(?:(VERTEX|VERT|VSH?)|FRAGMENT|FRAG|PIXEL|[FP]SH?)"
    r"(?:_?(?:SHADER|STAGE|PROGRAM))?_*\b"
)
FUNCTION = re.compile(r"\b(?!else\b|return\b)(\w+)\s+(?!if\b|for\b|while\b)(\w+)\s*\(([^(){};]*)\)\s*\{")
PARAMETER = re.compile(r"(?P<qualifiers>.*?)(?P<type>\w+)\s+(?P<name>\w+)\s*(?P<size>\[.*\])?", re.DOTALL)
FLOATS = re.compile(r"float|vec\d|mat\d(x\d)?")
SHADERTOY = {
    "iResolution": "vec3 {}",
    **dict.fromkeys(("iTime", "iGlobalTime", "iTimeDelta", "iFrameRate", "iSampleRate"), "float {}"),
    **dict.fromkeys(("iMouse", "iDate"), "vec4 {}"),
    **{f"iChannel{n}": "sampler2D {}" for n in range(4)},
    "iFrame": "int {}",
    "iChannelTime": "float {}[4]",
    "iChannelResolution": "vec3 {}[4]",
}
# What a file that glslang refuses seems to be, by something that it holds.
SIGNS = {
    r"\bshader_type\b": "a Godot shader; give the GLSL that Godot makes of it",
    r"\b(?:CG|HLSL)PROGRAM\b": "Unity's ShaderLab; put its HLSL in a .hlsl file",
    r"\bSV_\w+|\bfloat[234]\s+\w+\s*:": "HLSL; name it .hlsl",
    r"@fragment|@vertex": "WGSL; name it .wgsl",
    r"\blocal_size_x\b|\bEmitVertex\b|\bgl_Tess": "of a stage that is neither vertex nor fragment",
    r"#pragma\s+glslify": "for glslify; give what that makes of it",
    r"\$\{?\w|\{\{|\b__(?!VERSION|LINE|FILE)[A-Z_]+__\b|%\w+%": "a template; fill it in, with -D if you can",
    r"#include\s*<\w+>": "made of an engine's chunks; give a folder that has them with -I",
}


class Whole(NamedTuple):
    """A file as one stage."""

    code: str
    stage: str  # "vert" or "frag"
    macros: tuple[str, ...] = ()  # that select the stage
    before: str = ""  # declarations that it takes for granted
    after: str = ""  # a `main` that calls its entry


def whole(code: str, included: str, path: Path, defines: Collection[str], entry: str | None) -> Whole:
    """`entry` is a stage or a function. What is `included` has the preludes too."""
    everything, is_stage = f"{code}\n{included}", entry in (None, "main", *STAGE_NAMES)
    stages = stages_in(code, everything, path, defines)
    stage = STAGE_NAMES.get(entry or "", stages[-1])
    if stage not in stages:
        raise InputError(
            f"{path}: its only entry point is main ({'fragment' if stage == 'vert' else 'vertex'})"
        )
    macros = tuple(macro for macro, own in _stage_macros(code).items() if own == stage)
    found = Whole(_part(code, stage), stage, () if set(defines) & set(macros) else macros)
    if not is_stage:
        after = _calling(_function(entry or "", everything, path), code)
        return found._replace(before=_shadertoy_uniforms(everything), after=after)
    if MAIN.search(everything) or not (toy := re.search(r"\bvoid\s+mainImage\s*\(", everything)):
        return found
    after = (  # its alpha is never shown
        f"{_at(toy, code)}out highp vec3 fragColor{RENAMED}; void main() {{ highp vec4 color = vec4(0); "
        f"mainImage(color, gl_FragCoord.xy); fragColor{RENAMED} = color.rgb; }}"
    )
    return found._replace(before=_shadertoy_uniforms(everything), after=after)


def stages_in(code: str, everything: str, path: Path, defines: Collection[str] = ()) -> list[str]:
    """Those that a file holds, the fragment stage last. A macro that is defined has chosen already."""
    macros = _stage_macros(code)
    marked = {_marked(marker) for marker in MARKER.finditer(code)} & {"vert", "frag"}
    chosen = {macros[name] for name in defines if name in macros}
    named = [STAGES[suffix.lower()] for suffix in path.suffixes if suffix.lower() in STAGES]
    if both := chosen or marked or (set(STAGE_NAMES.values()) if macros else set()):
        return sorted(both, reverse=True)
    return named[-1:] or ["vert" if "gl_Position" in everything else "frag"]


def _marked(marker: re.Match[str]) -> str:
    return marker[1].lower().replace("pixel", "frag")


def _stage_macros(code: str) -> dict[str, str]:
    if len(MAIN.findall(code)) < 2:
        return {}
    tested = STAGE_MACRO.finditer("\n".join(CONDITIONAL.findall(code)))
    return {macro[0]: "vert" if macro[1] else "frag" for macro in tested}


def _part(code: str, stage: str) -> str:
    """What comes before the first marker is of every stage."""
    lines, is_kept = [], True
    for line in code.split("\n"):
        if marker := MARKER.match(line):
            is_kept = _marked(marker) == stage
        lines.append(line if is_kept and not marker else "")
    return "\n".join(lines)


def _shadertoy_uniforms(code: str) -> str:
    def is_lacking(name: str) -> bool:
        is_declared = re.search(rf"\bdefine\s+{name}\b|\b(?:uniform|const)\b[^;(){{}}=]*\b{name}\b", code)
        return bool(re.search(rf"\b{name}\b", code)) and not is_declared

    return " ".join(f"uniform highp {x.format(name)};" for name, x in SHADERTOY.items() if is_lacking(name))


def _at(found: re.Match[str], code: str) -> str:
    """A directive that puts what follows on the line of a match, if that is in the file itself."""
    line = code.count("\n", 0, found.start()) + 1 if found.start() < len(code) else 1
    return f"#line {line}\n"


def _parameters(function: re.Match[str]) -> Iterator[re.Match[str]]:
    return filter(None, (PARAMETER.fullmatch(each.strip()) for each in function[3].split(",")))


def _signature(function: re.Match[str]) -> str:
    return f"{function[2]}({','.join(each['type'] for each in _parameters(function))})"


def _function(entry: str, code: str, path: Path) -> re.Match[str]:
    """By its name, or where that has several meanings, as `noise(vec3)`."""
    functions = {_signature(each): each for each in FUNCTION.finditer(code)}
    wanted = re.sub(r"\s", "", entry)
    found = [each for signature, each in functions.items() if wanted in (signature, each[2])]
    if not functions:
        raise InputError(f"{path}: it defines no function, and so no {entry!r}")
    if not found:
        raise InputError(
            f"{path}: {unknown('function', entry, dict.fromkeys(x[2] for x in functions.values()))}"
        )
    if found[1:]:
        raise InputError(f"{path}: name one of {', '.join(repr(_signature(each)) for each in found)}")
    return found[0]


def _calling(function: re.Match[str], code: str) -> str:
    """A `main` whose inputs are a function's parameters. What it returns is the output `result`."""
    declared, steps, arguments = [], [], []
    for parameter in _parameters(function):
        type, name, size = parameter["type"], parameter["name"] + RENAMED, parameter["size"] or ""
        qualifiers, is_float = parameter["qualifiers"].split(), FLOATS.fullmatch(type)
        source = f"{'in highp' if is_float and not size else 'uniform'} {type} {name}{size};"
        target = f"{parameter['name']}_out{RENAMED}" if "inout" in qualifiers else name
        if "out" not in qualifiers:
            declared.append(source)
        if "out" in qualifiers or "inout" in qualifiers:
            declared.append(f"out {type} {target}{size};")
        if "inout" in qualifiers:
            steps.append(f"{target} = {name};")
        arguments.append(target)
    call, returned = f"{function[2]}({', '.join(arguments)})", function[1]
    if returned.startswith("mat"):  # which no output can be
        declared.append(f"out highp vec{returned[-1]} result{RENAMED}[{returned[3]}];")
        columns = (f"result{RENAMED}[{i}] = matrix[{i}]" for i in range(int(returned[3])))
        call = f"highp {returned} matrix = {call}; {'; '.join(columns)}"
    elif returned != "void":
        type = returned.replace("bool", "int").replace("bvec", "ivec")
        declared.append(f"out highp {type} result{RENAMED};")
        call = f"result{RENAMED} = {type}({call})"
    return f"{_at(function, code)}{' '.join(declared)} void main() {{ {' '.join(steps)} {call}; }}"


def with_advice(error: InputError, code: str) -> InputError:
    """A compiler's error, with what the file seems to be and what to add."""
    said = str(error)
    seems = next((f"It seems to be {what}" for sign, what in SIGNS.items() if re.search(sign, code)), "")
    if seems and "Missing entry point" not in said:
        return InputError(f"{said}. {seems}")
    advice = []
    if re.search("undeclared identifier|no matching overloaded|unexpected IDENTIFIER", said):
        advice.append("If an engine supplies that, declare it in a file for --prelude, or with -D")
    elif "#include" in said:
        advice.append("Give its folder with -I")
    if not MAIN.search(code) and "mainImage" not in code and (found := FUNCTION.findall(code)):
        names = ", ".join([*dict.fromkeys(name for _, name, _ in found)][:8])
        advice.append(f"It seems to be a library; choose a function with --name, such as {names}")
    return InputError(". ".join([said, *advice]))
