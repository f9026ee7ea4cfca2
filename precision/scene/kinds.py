"""What each output is for, guessed from its name where the case does not say.

See docs/reference/verdict.md.
"""

import re
from itertools import pairwise

import numpy as np

from precision.numbers.literal import floats
from precision.scene.outputs import Component, Output, Result

WORDS = {  # in order of precedence
    "integer": "id ids idx index indices layer blendindices",
    "texture": "uv uvs uvw st texcoord texcoords texturecoord texturecoords texturecoordinates",
    "color": "color colors colour colours col tint red green blue alpha rgb rgba albedo",
    "direction": "normal normals norm nrm tangent tangents bitangent binormal dir direction",
}
QUANTITIES = "position pos world depth distance dist height velocity motion"  # outputs that are no colour
TEXTURE_SIZE = 4096  # where none is given


def kind_of(output: Output) -> str:
    return output.kind or _named_kind(output) or _unnamed_kind(output)


def _words(c: Output) -> set[str]:
    words = [word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+", c.attribute)]
    return {*words, *map("".join, pairwise(words)), *(["uv"] if c.texture_size else [])}


def _named_kind(c: Output) -> str | None:
    if isinstance(c, Component) and c.qualifier == "depth":
        return "depth"
    words = _words(c)
    return next((kind for kind, names in WORDS.items() if words.intersection(names.split())), None)


def _unnamed_kind(c: Output) -> str:
    if isinstance(c, Result) and _words(c).isdisjoint(QUANTITIES.split()):
        return c.usual_kind
    return "integer" if isinstance(c, Component) and _is_label(c) else "value"


def _is_label(c: Component) -> bool:
    """Whether this is a scalar that is a whole constant on every triangle, and not only 0 or 1."""
    if c.name != c.attribute:
        return False
    values = c.values[c.given]
    constant = c.qualifier == "flat" or (values == values[:, :1]).all()
    return bool(constant and _whole(values) and ((values != 0) & (values != 1)).any())


def _whole(values: np.ndarray) -> bool:
    nearest = floats(values)
    return bool(np.isfinite(nearest).all() and (nearest == np.floor(nearest)).all())


def passes_whole(c: Component) -> bool:
    """Whether this is a flat integer. A GPU carries one in an integer register, so nothing rounds it."""
    return c.qualifier == "flat" and (c.kind or _named_kind(c)) in (None, "integer") and _whole(c.values)
