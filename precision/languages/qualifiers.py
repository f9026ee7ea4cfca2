"""Where a GLSL text declares its floats and samplers, and changing just their precision qualifiers.

This is no parser. It looks for a type followed by a name, and the compiled module says what that is.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from precision.languages.glsl import without_comments
from precision.languages.spirv.module import Module, Place

TYPE = re.compile(r"float|vec[234]|mat[234](x[234])?|sampler(2D|3D|Cube|External)\w*")
PRECISIONS = ("lowp", "mediump", "highp")
BEFORE_A_TYPE = (*PRECISIONS, "const", "in", "out", "inout", "uniform", "attribute", "varying", "flat")
DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
RESULT = "()"  # as a name: what a function returns

Key = tuple[str, str | int]  # a function, struct or block, or ""; and a name, or a parameter's position


class Declaration(NamedTuple):
    keys: tuple[Key, ...]  # `float a, b;` has two, which share a qualifier
    line: int
    start: int  # of its qualifier, or where one would go
    end: int
    qualifier: str  # empty if the default applies


def declarations(text: str) -> Iterator[Declaration]:
    """All but constants, and what is declared in a macro or an included file."""
    code = re.sub(
        r"(?m)^[ \t]*#(.*\\\r?\n)*.*", lambda m: re.sub(r"[^\n]", " ", m[0]), without_comments(text)
    )
    tokens = list(re.finditer(r"\w+|\S", code))
    words = [*(token[0] for token in tokens), "", "", ""]
    owners: list[str] = []  # of the braces that are open
    function, position = "", None
    for i, word in enumerate(words):
        if word == "{":
            is_struct = words[i - 2] == "struct" or (not owners and words[i - 1].isidentifier())
            owners.append(words[i - 1] if is_struct else function)
        elif word == "}":
            owners = owners[:-1]
        elif word == "(" and not owners and words[i - 1] != "layout" and _follows_a_type(words, i - 1):
            function, position = words[i - 1], 0
        elif word in (",", ")") and position is not None:
            position = position + 1 if word == "," else None
        elif TYPE.fullmatch(word) and "precision" not in words[max(i - 2, 0) : i]:
            first = next(j for j in range(i, -1, -1) if words[j - 1] not in BEFORE_A_TYPE)
            name = words.index("]", i) + 1 if words[i + 1] == "[" else i + 1
            keys: list[Key]
            if position is not None:
                keys = [(function, position)]
            elif not words[name].isidentifier() or "const" in words[first:i]:
                continue
            elif words[name + 1] == "(":
                keys = [(words[name], RESULT)]
            else:
                keys = [(owners[-1] if owners else "", each) for each in _names(words, name)]
            own = next((tokens[j] for j in range(first, i) if words[j] in PRECISIONS), None)
            start, end = own.span() if own else (tokens[i].start(),) * 2
            yield Declaration(tuple(keys), code.count("\n", 0, start) + 1, start, end, own[0] if own else "")


def _follows_a_type(words: list[str], i: int) -> bool:
    return words[i].isidentifier() and (words[i - 1].isidentifier() or words[i - 1] == "]")


def _names(words: list[str], first: int) -> Iterator[str]:
    yield words[first]
    depth = 0
    for i in range(first, len(words)):
        depth += DEPTH.get(words[i], 0)
        if depth < 0 or words[i] == ";":
            return
        if words[i] == "," and not depth:
            yield words[i + 1]


def places(module: Module) -> dict[Key, list[Place]]:
    """What the module made of each declaration."""
    found: dict[Key, list[Place]] = {}
    for place, name in module.names.items():
        if isinstance(place, tuple):
            owner = module.names.get(place[0], "").removeprefix("gl_DefaultUniformBlock")
            found.setdefault((owner, name), []).append(place)
        elif place in module.variables:
            found.setdefault(("", name), []).append(place)
    for id, function in module.functions.items():
        own = module.names[id]
        found.setdefault((own, RESULT), []).append(id)
        for position, parameter in enumerate(function.parameters):
            found.setdefault((own, position), []).append(parameter.id)
        for each in function.instructions:
            if each.op == "Variable" and not module.is_temporary(each.id):
                found.setdefault((own, module.names[each.id]), []).append(each.id)
    return found


def rewritten(text: str, qualifiers: Mapping[Declaration, str]) -> str:
    """The text with these qualifiers, and every other character as it was."""
    for declaration in sorted(qualifiers, key=lambda each: -each.start):
        new = qualifiers[declaration] + ("" if declaration.qualifier else " ")
        text = text[: declaration.start] + new + text[declaration.end :]
    return text
