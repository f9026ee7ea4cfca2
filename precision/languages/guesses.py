"""An ordinary range for each input that is not given, from its type, its name and its use."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from precision.languages.shader import STEPS, Shader
from precision.languages.spirv.interface import Port, initial_values
from precision.languages.stated import Guess, parsed_input, stated_inputs
from precision.languages.usage import uses_of

SECONDS, REACH, SCREEN, TEXTURE = 3600, 8, (1920, 1080), 512  # an hour; a room; pixels; texels a side
PIXEL_STEP = "0.001"  # of a varying, from one pixel to the next

WORDS = {  # of a name, by role. The first that fits the input's type wins
    "texel": "texel texelsize pixelsize invsize invresolution rcpframe texelstep dxdy delta deltatime dt",
    "time": "time seconds secs clock elapsed timer frame framecount frameindex ticks",
    "texture size": "texturesize texsize inputsize sourcesize imagesize channelresolution",
    "screen": "resolution res viewport screensize viewportsize outputsize windowsize dimensions",
    "coordinate": "uv uvs st texcoord texcoords coord coords coordinate coordinates tex mouse",
    "color": "color colors colour col tint rgb rgba albedo diffuse ambient emissive specular alpha opacity",
    "direction": "normal normals norm nrm tangent bitangent binormal dir direction axis n",
    "position": "position pos vertex eye camera world point origin center centre vec",
    "near": "near znear",
    "far": "far zfar",
    "gamma": "gamma",
    "exponent": "shininess power exponent",
    "least": "min low lower start inner",
    "most": "max high upper end outer",
    "count": "count num samples steps iterations octaves taps size radius levels n",
    "extent": "width height size",
}
RANGES = {
    "texel": "0.001:0.002",
    "time": f"0:{SECONDS}",
    "coordinate": "0:1",
    "color": "0:1",
    "position": f"-{REACH}:{REACH}",
    "near": "0.1",
    "far": "100",
    "gamma": "2.2",
    "exponent": "1:32",
    "least": "0:0.25",
    "most": "0.75:1",
    "count": "4",
    "extent": str(TEXTURE),
}
# Row by row. A turn by the angles of a 3-4-5 triangle, with a move of 20 away from the eye; a camera; both.
TURN = (("0.8", "0", "0.6", "1"), ("0.36", "0.8", "-0.48", "2"), ("-0.48", "0.6", "0.64", "-20"), "0001")
LENS = (("1.5", *"000"), ("0", "2", *"00"), (*"00", "-1", "-0.2"), (*"00", "-1", "0"))
TURN_AND_LENS = (
    ("1.2", "0", "0.9", "1.5"),
    ("0.72", "1.6", "-0.96", "4"),
    ("0.48", "-0.6", "-0.64", "19.8"),
    ("0.48", "-0.6", "-0.64", "20"),
)
BUILT_IN = {
    "gl_FragCoord": Guess("0:{},0:{},0.1:0.9,0.1:1".format(*SCREEN), "pixel"),
    "gl_PointCoord": Guess("0:1", "coordinate"),
}


def guessing(shader: Shader, given: Mapping[str, Any]) -> tuple[Shader, dict[str, Any]]:
    """As `Shader.fixing` over ranges, with a guess for whatever else it reads. The shader lists those."""
    stated = stated_inputs(shader.module, shader.shapes, given)
    known = {*stated, *initial_values(shader.module)}
    guessed = {name: guess for name, guess in _guesses(shader) if name not in known}
    inputs = {name: parsed_input(name, guess.text) for name, guess in guessed.items()}
    return replace(shader, guessed=guessed).fixing(stated | inputs, ranges=True)


def is_of_screen(shader: Shader, name: str) -> bool:
    """Whether an input is the pixel's place, or seems to be the size of the screen."""
    port = shader.inputs.get(name)
    return name == "gl_FragCoord" or bool(port and _guess(port, (), shader.stage).role == "screen")


def _guesses(shader: Shader) -> Iterator[tuple[str, Guess]]:
    for name, uses in uses_of(shader.module, shader.inputs.values()).items():
        port = shader.inputs[name]
        yield name, BUILT_IN.get(name) or _guess(port, uses, shader.stage)
        for axis, step in enumerate(STEPS):
            if name + step in shader.shapes:
                sizes = (PIXEL_STEP if i % 2 == axis else "0" for i in range(math.prod(port.shape)))
                yield name + step, Guess(",".join(sizes), "step")


def _words(name: str) -> set[str]:
    """Of a struct's member, just its own."""
    own = name.rpartition(".")[2]
    words = [word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+", own)]
    return {*words, *map("".join, pairwise(words))}


def _guess(port: Port, uses: Collection[str], stage: str) -> Guess:
    element = port.type
    while element.kind == "array":
        element = element.parts[0]
    words, size = _words(port.name), len(element.parts) or 1
    if port.kind == "image":
        is_plain = port.type.flat and not port.type.whole
        return Guess(f"{TEXTURE}x{TEXTURE}" if is_plain else "1" if port.type.whole else "0.1:0.9", "texture")
    if element.kind == "matrix":
        return Guess(_matrix(port.name.lower(), *port.shape[-2:]), "matrix")
    roles = (role for role, names in WORDS.items() if not words.isdisjoint(names.split()))
    role = next((role for role in roles if _fits(role, port, size)), "") or _role_by_use(port, size, uses)
    if role == "position" and size == 2:  # on a quad, or on the screen
        return Guess("-1:1" if stage == "vertex" and "coordinate" not in uses else "0:1", "coordinate")
    return Guess(_range(role, port, size, uses), role)


def _fits(role: str, port: Port, size: int) -> bool:
    is_uniform, is_float = port.storage == "uniform", port.kind == "float"
    match role:
        case _ if port.kind == "bool":
            return False
        case "time":
            return size == 1
        case "screen" | "texture size":
            return is_uniform
        case "extent":
            return is_uniform and (size == 2 or not is_float)
        case "count":
            return not is_float and size == 1
        case "direction":
            return is_float and size > 1
        case "position":
            return is_float and size > (2 if is_uniform else 1)
        case "near" | "far" | "exponent":
            return is_float and size == 1
    return is_float


def _role_by_use(port: Port, size: int, uses: Collection[str]) -> str:
    if port.kind != "float":
        return ""
    if size == 3 and "Normalize" in uses:
        return "direction"
    if size == 3 and ("Length" in uses or "Distance" in uses):
        return "position"
    if "coordinate" in uses:
        return "coordinate" if size != 3 else "direction"
    return ""


def _range(role: str, port: Port, size: int, uses: Collection[str]) -> str:
    if role in ("screen", "texture size"):
        width, height = SCREEN if role == "screen" else (TEXTURE, TEXTURE)
        rest = [1] if size == 3 else [f"{1 / width:.9g}", f"{1 / height:.9g}"]
        return ",".join(map(str, [width, height, *rest][:size]))
    if role == "direction":
        return "unit,1" if size == 4 else "unit"
    if role in ("position", "coordinate") and size == 4 and (role == "position" or "FDiv" in uses):
        return ",".join([RANGES[role]] * 3 + ["1"])
    if port.kind == "bool":
        return "0:1"
    if port.kind == "int":
        return RANGES.get(role) or ("1:3" if "divisor" in uses else "0:3")
    return RANGES.get(role) or ("0.1:1" if port.storage == "uniform" or "divisor" in uses else "0:1")


def _matrix(name: str, rows: int, columns: int) -> str:
    projects = re.search("proj|mvp|wvp|(?<![a-z])vp|clip", name) and (rows, columns) == (4, 4)
    is_both = re.search("view|vp|model|world|clip", name)
    matrix = TURN if not projects else TURN_AND_LENS if is_both else LENS
    if (rows, columns) == (2, 2):
        return "0.8,-0.6,0.6,0.8"
    return ",".join(x for row in matrix[:rows] for x in row[:columns])
