"""What an HLSL text holds: its functions, entry points, declarations and casts.

This is no parser. It finds their places in `code`, which is a text with blanks for its comments.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from precision.languages.programs import closing, line_at
from precision.languages.qualifiers import DIRECTIVE, RESULT, Declaration, Key

TYPE = r"\b(?P<stem>float|half|min16float|min10float)(?:[1-4](?:x[1-4])?)?\b"
NUMBER = r"(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?"
HEADER = re.compile(r"(?P<returns>[\w>]+)\s+(?P<name>\w+)\s*\([^{};]*\)\s*(?::\s*\w+\s*)?\{")
BLOCK = re.compile(r"\b(?:struct|cbuffer)\s+(\w+)[^{};()]*(?:\([^()]*\)\s*)?\{")
ATOM = re.compile(rf"[ \t]*(?:{NUMBER}\w?|\.?\w+|(?P<bracket>[(\[]))")
# What a rasterizer reads in 32 bits, whatever the shader says.
FIXED_FUNCTION = re.compile(r"\s*:\s*(SV_Position|SV_Depth\w*|VPOS|DEPTH)\b", re.IGNORECASE)


class SourceFunction(NamedTuple):
    name: str
    returns: str
    start: int
    body: int  # the offset of its brace
    end: int


class Cast(NamedTuple):
    """`half3(…)`, `(float)x`, or a literal such as `2.0f`: whatever says its own precision."""

    start: int
    end: int
    stem: tuple[int, int] | None  # where its type is named


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_directives(code: str) -> str:
    return DIRECTIVE.sub(lambda directive: blank(directive[0]), code)


def functions(code: str) -> Iterator[SourceFunction]:
    code, end = without_directives(code), 0
    while header := HEADER.search(code, end):
        end = closing(code, header.end() - 1)
        yield SourceFunction(header["name"], header["returns"], header.start(), header.end() - 1, end)


def blocks(code: str) -> dict[str, tuple[int, int]]:
    """Where each struct and constant buffer starts and ends."""
    return {each[1]: (each.start(), closing(code, each.end() - 1)) for each in BLOCK.finditer(code)}


def entry_points(code: str) -> dict[str, str]:
    """The stage of each function that nothing calls, and that gives a colour, a depth or a position."""
    structs = {name: code[start:end] for name, (start, end) in blocks(code).items()}
    found, every = {}, list(functions(code))
    called = {name for each in every for name in re.findall(r"(\w+)\s*\(", code[each.body : each.end])}
    for function in (each for each in every if each.name not in called):
        parameters, _, semantic = code[function.start : function.body].rpartition(")")
        given = " ".join([function.returns, semantic, *re.findall(r"\b(?:in)?out\b[^,]*", parameters)])
        given += " ".join(structs.get(word, "") for word in re.findall(r"\w+", given))
        if re.search(r":\s*(SV_)?Position\d?\b", given, re.IGNORECASE):
            found[function.name] = "vertex"
        elif re.search(r":\s*(SV_Target|SV_Depth|COLOR)", given, re.IGNORECASE):
            found[function.name] = "fragment"
    return found


def casts(code: str) -> Iterator[Cast]:
    for found in re.finditer(rf"{TYPE}\s*\(", code):
        yield Cast(found.start(), closing(code, found.end() - 1), found.span("stem"))
    for found in re.finditer(rf"\(\s*{TYPE}\s*\)[ \t]*[-+]?", code):
        end = found.end()
        while atom := ATOM.match(code, end):
            end = closing(code, atom.end() - 1) if atom["bracket"] else atom.end()
        if end > found.end():
            yield Cast(found.start(), end, found.span("stem"))
    for found in re.finditer(rf"(?<![\w.]){NUMBER}[fF]\b", code):
        yield Cast(*found.span(), None)


def declarations(code: str) -> Iterator[Declaration]:
    """Each with the stem of its type as its qualifier. A cast has its offset for a name.

    A cast in a declaration goes with what is declared, and any other with the casts of its line.
    """
    code = without_directives(code)
    owners = [(name, *span) for name, span in blocks(code).items()]
    owners += [(each.name, each.start, each.end) for each in functions(code)]
    statements: list[tuple[int, int, tuple[Key, ...]]] = []

    def declared(keys: tuple[Key, ...], start: int, end: int) -> Declaration:
        return Declaration(keys, line_at(code, start), start, end, code[start:end], False)

    for found in re.finditer(rf"{TYPE}\s+(?P<name>\w+)\s*(?P<call>\()?", code):
        owner = next((name for name, start, end in reversed(owners) if start <= found.start() < end), "")
        names, end = _names(code, found.start("name"))
        keys = ((found["name"], RESULT),) if found["call"] else tuple((owner, name) for name in names)
        after = closing(code, found.end() - 1) if found["call"] else found.end("name")
        if not FIXED_FUNCTION.match(code, after):
            statements += [] if found["call"] else [(found.start(), end, keys)]
            yield declared(keys, *found.span("stem"))
    for cast in casts(code):
        if cast.stem:
            own = next((keys for start, end, keys in statements if start < cast.start < end), None)
            of_line: Key = ("", f"cast:{line_at(code, cast.start)}")
            yield declared((*(own or [of_line]), ("", cast.start)), *cast.stem)


def _names(code: str, at: int) -> tuple[list[str], int]:
    """Those of a declaration such as `a = 1, b[2];` or of one parameter; and where it ends."""
    names = re.findall(r"^\w+", code[at : at + 256])
    while at < len(code) and code[at] not in ";)}":
        if code[at] == ",":
            if not (name := re.compile(r",\s*(\w+)\s*[=,;:\[]").match(code, at)):
                break
            names.append(name[1])
        at = closing(code, at) if code[at] in "([{" else at + 1
    return names, at
