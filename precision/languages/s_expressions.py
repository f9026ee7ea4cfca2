"""S-expressions, each part with its line."""

import re
from typing import Any

from precision.errors import InputError

DEEPEST = 150
CLOSERS = {"(": ")", "[": "]"}
_TOKEN = re.compile(r'\s+|;.*|(?P<token>"(?:[^"\\]|\\.)*"|[^\s()\[\];"]+|.)')


class Word(str):
    """A name, a number or the text of a string."""

    line = 0


class Form(list[Any]):
    """What lies between a pair of brackets."""

    line = 0
    closer = ""

    def __str__(self) -> str:
        text = f"({' '.join(map(str, self))})"
        return text if len(text) <= 60 else f"{text[:56]} ...)"


def parse(text: str, file: str) -> Form:
    """The expressions at the top of a file."""
    open_forms, line = [Form()], 1
    for match in _TOKEN.finditer(text):
        token = match["token"]
        if token in CLOSERS:
            form = Form()
            form.line, form.closer = line, CLOSERS[token]
            open_forms[-1].append(form)
            open_forms.append(form)
            if len(open_forms) > DEEPEST:
                raise InputError(f"{file}, line {line}: brackets nest past the limit of {DEEPEST}")
        elif token in CLOSERS.values():
            if open_forms.pop().closer != token:
                raise InputError(f"{file}, line {line}: this {token} matches no opening bracket")
        elif token == '"':
            raise InputError(f"{file}, line {line}: this string is never closed")
        elif token:
            word = Word(re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] == '"' else token)
            word.line = line
            open_forms[-1].append(word)
        line += match[0].count("\n")
    if len(open_forms) > 1:
        raise InputError(f"{file}, line {open_forms[-1].line}: this bracket is never closed")
    return open_forms[0]
