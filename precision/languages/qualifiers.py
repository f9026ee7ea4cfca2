"""Where a GLSL text declares its numbers and samplers, and changing just their precision qualifiers.

This is no parser. It looks for a type followed by a name, and the compiled module says what that is.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from precision.languages.glsl import without_comments
from precision.languages.spirv.module import Module, Place

TYPE = re.compile(r"float|u?int|[iu]?vec[234]|mat[234](x[234])?|sampler(2D|3D|Cube|External)\w*")
PRECISIONS = ("lowp", "mediump", "highp")
BEFORE_A_TYPE = (
    *PRECISIONS,
    *("const", "in", "out", "inout", "uniform", "attribute", "varying", "invariant", "precise"),
    *("flat", "smooth", "noperspective", "centroid", "sample"),
)
DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
RESULT = "()"  # as a name: what a function returns
DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(\w*)(.*\\\r?\n)*.*")

Key = tuple[str, str | int]  # a function, struct or block, or ""; and a name, or a parameter's position


class Declaration(NamedTuple):
    keys: tuple[Key, ...]  # `float a, b;` has two, which share a qualifier
    line: int
    start: int  # of its qualifier, or where one would go
    end: int
    qualifier: str  # empty if the default applies
    has_macro: bool  # which may hold its qualifier


def compiled_code(text: str, compile: Callable[[str], Module]) -> tuple[str, set[str]]:
    """The text with blanks for comments, directives and what an `#if` leaves out; and the words left out.

    Only the compiler knows which. So each stretch between conditionals defines a macro, and a variable
    at the end tells of each macro that was defined.
    """
    code = without_comments(text)
    cuts = [d.end() for d in DIRECTIVE.finditer(code) if d[1].startswith(("if", "el", "endif"))]
    first, *stretches = (code[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
    left_out: set[str] = set()
    if stretches:
        marks = {f"prcsn_compiled_{n}": stretch for n, stretch in enumerate(stretches)}
        marked = "".join(f"\n#define {mark.upper()}{stretch}" for mark, stretch in marks.items())
        tellers = "".join(f"\n#ifdef {mark.upper()}\nbool {mark};\n#endif" for mark in marks)
        told = set(compile(first + marked + tellers).names.values())
        left_out = {word for mark in marks.keys() - told for word in re.findall(r"\w+", marks[mark])}
        stretches = [stretch if mark in told else blank(stretch) for mark, stretch in marks.items()]
    return DIRECTIVE.sub(lambda directive: blank(directive[0]), "".join([first, *stretches])), left_out


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def declarations(code: str) -> Iterator[Declaration]:
    """Those of `compiled_code`, but for constants."""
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
            line, has_macro = code.count("\n", 0, start) + 1, _follows_a_macro(words, first, position)
            yield Declaration(tuple(keys), line, start, end, own[0] if own else "", has_macro)


def _follows_a_macro(words: list[str], first: int, position: int | None) -> bool:
    """Whether a declaration's qualifiers come after a word that is none, or among a macro's arguments."""
    if words[first - 1] == ")":
        called = next((j for j in range(first - 1, 0, -1) if words[j] == "("), 0) - 1
        return words[called] != "layout"
    if words[first - 1] in ("(", ","):
        return position is None and words[first - 2] != "for"
    return words[first - 1].isidentifier()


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


def linked(declarations: Iterable[Declaration]) -> list[list[Declaration]]:
    """In groups that must have one precision, since they share a name."""
    groups: dict[Key, list[Declaration]] = {}
    for declaration in declarations:
        others = {each for key in declaration.keys for each in groups.get(key, ())}
        group = sorted([*others, declaration], key=lambda each: each.start)
        groups |= {key: group for each in group for key in each.keys}
    return list({group[0]: group for group in groups.values()}.values())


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
