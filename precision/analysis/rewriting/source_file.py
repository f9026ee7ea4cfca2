"""A shader's text: which of it is code, where its functions are, and adding a uniform to it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from precision.languages.glsl import without_comments
from precision.languages.qualifiers import DIRECTIVE, blank, compiled_code
from precision.languages.shader import Shader

UNREAD = re.compile(r"\b(?:highp|mediump|lowp|precise)\b|[^\x00-\x7f]")


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str  # in the place of what lies between


class ShaderText:
    """Its `code` is the `text` in ASCII, with blanks for comments, directives and precisions."""

    def __init__(self, shader: Shader) -> None:
        self.text = text = shader.text or ""
        if shader.module.language:
            code = DIRECTIVE.sub(lambda found: blank(found[0]), without_comments(text))
        else:  # with both sides of an #if, the braces may not pair
            code, _ = compiled_code(text, lambda marked: shader.with_text(marked).module)
        self.code = UNREAD.sub(lambda found: blank(found[0]), code)

    def line_at(self, offset: int) -> int:
        return self.code.count("\n", 0, offset) + 1

    def blocks(self) -> Iterator[tuple[int, int]]:
        """The span of each outermost pair of braces."""
        depth = start = 0
        for brace in re.finditer("[{}]", self.code):
            start, depth = start if depth else brace.start(), max(depth + (1 if brace[0] == "{" else -1), 0)
            if not depth:
                yield start, brace.end()

    def blocks_on(self, line: int) -> list[tuple[int, int]]:
        return [
            (start, end) for start, end in self.blocks() if self.line_at(start) <= line <= self.line_at(end)
        ]

    def edited(self, edits: Iterable[TextEdit]) -> str:
        """Those at one place keep their order."""
        text = self.text
        for start, end, new in sorted(edits, key=lambda edit: edit.start)[::-1]:
            text = text[:start] + new + text[end:]
        return text

    def with_uniform(self, beside: str, line: int, declaration: str, remark: str) -> tuple[TextEdit, str]:
        """A new uniform where `beside` is declared, or else before the function on a `line` that reads it.

        In a block it comes last, so that no offset changes. The block's name, if it has one, is given too.
        """
        variable = re.split(r"\W", beside)[0]
        name = rf"\b{variable}\b\s*[;,:=\[]"
        for start, end in self.blocks():
            is_instance = re.match(rf"\s*{name}", self.code[end:])
            is_block = re.search(r"\b(uniform|cbuffer)\b", self.code[self._start_of(start) : start])
            if is_block and (is_instance or re.search(name, self.code[start:end])):
                edit = self._after(self.code.rindex(";", start, end), declaration, remark)
                return edit, f"{variable}." if is_instance else ""
        if found := re.search(rf"\buniform\b[^;{{(]*{name}", self.code):
            return self._after(self.code.index(";", found.end() - 1), f"uniform {declaration}", remark), ""
        at = self._start_of(min(self.blocks_on(line), default=(0, 0))[0])
        return TextEdit(at, at, f"uniform {declaration}  // {remark}{self._newline}"), ""

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def _start_of(self, brace: int) -> int:
        """Where the function or the block that opens there begins."""
        header = self.code[max(self.code.rfind(end, 0, brace) for end in ";}") + 1 : brace]
        at = brace - len(header.lstrip())
        return at - len(re.search(r"(?:\w+p[ \t]+)?\Z", self.text[max(at - 20, 0) : at])[0])  # type: ignore[index]

    def _after(self, semicolon: int, declaration: str, remark: str) -> TextEdit:
        """On a line of its own, unless the file has more code on this one."""
        before, after = (
            self.text[: semicolon + 1].split("\n")[-1],
            re.split("[\r\n]", self.text[semicolon + 1 :])[0],
        )
        if self.code[semicolon + 1 :][: len(after)].strip() or "/*" in after:
            return TextEdit(semicolon + 1, semicolon + 1, f" {declaration} /* {remark} */")
        at, indent = semicolon + 1 + len(after), before[: len(before) - len(before.lstrip())]
        return TextEdit(at, at, f"{self._newline}{indent}{declaration}  // {remark}")
