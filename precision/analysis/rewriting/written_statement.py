"""Finding a statement in a shader's text, and changing just the part of it that is rewritten."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import tree_sitter_hlsl
from tree_sitter import Language, Node, Parser

from precision.analysis.rewriting.source_file import ShaderText, TextEdit
from precision.analysis.rewriting.spelling import (
    CHOICE,
    FUNCTIONS,
    LOGIC,
    OPERATORS,
    PREFIX,
    WORD,
    Spelling,
    Text,
)
from precision.analysis.rewriting.terms import CONDITIONS, Term, differing, number
from precision.languages.qualifiers import blank

HEADER = "void f()"  # before each body, which is parsed alone
BINDINGS = dict(OPERATORS.values())
CONSTRUCTOR = re.compile(r"(?:float|half|double|min16float|d?vec|f16vec|f32vec)\w*")
PLAIN = {number(x) for x in (-2, -1, -0.5, 0, 0.25, 0.5, 1, 2, 4)}  # the numbers that rules have

Declare = Callable[[Term], tuple[str, str]]  # the type and the name of a new variable for a term


class NotInText(Exception):
    """The statement is not where it can be changed. The message says where it is, if that is known."""


class WrittenTerm(NamedTuple):
    """A term beside the text that it was compiled from."""

    term: Term
    node: Node
    parts: tuple[WrittenTerm, ...] = ()  # for each operand; none if the text does not show them
    score: int = 0  # how many operators and names agree

    def every(self) -> Iterator[WrittenTerm]:
        for part in self.parts:
            yield from part.every()
        yield self


@cache
def _parser() -> Parser:
    """HLSL's grammar reads the statements of GLSL too, and unlike GLSL's own it takes `0.5hf`."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return Parser(Language(tree_sitter_hlsl.language()))


class WrittenStatement:
    """The expression on a `line` that agrees best with a term, whose `names` are its variables."""

    def __init__(
        self, file: ShaderText, language: str, line: int, term: Term, names: Mapping[Term, str]
    ) -> None:
        self.text, self.language, self.names, self._shift = file.text, language, names, len(HEADER)
        bodies = (
            HEADER + blank(file.code[:start]) + file.code[start:end] for start, end in file.blocks_on(line)
        )
        nodes = (
            x for body in bodies for x in _expressions(_parser().parse(body.encode()).root_node, line - 1)
        )
        self.match = max((self._matched(term, node) for node in nodes), key=_merit, default=None)

    def changed(self, new: Term, uniforms: Mapping[Term, str], declare: Declare) -> TextEdit:
        """What puts a new term in the statement's place. A long part that it repeats gets a variable."""
        match, new = self._narrowed(new)
        node, spelling, declarations = _bare(match.node), self._spelling(uniforms), []
        if statement := _statement_around(node):
            for part in _repeated(new, spelling.known):
                type, name = declare(part)
                declarations.append(f"{type} {name} = {spelling(part).text};")
                spelling = replace(spelling, known={**spelling.known, part: Text(name)})
        if _is_assignment(node):
            text = f"{self._source(node.children[0])} = {spelling(new).text}"
        else:
            text = spelling(new).within(_binding_around(node))
        text = (
            f"({text})"
            if text.startswith("-") and self.text[node.start_byte - self._shift - 1] == "-"
            else text
        )
        if "…" in "".join([text, *declarations]):
            raise NotInText
        first, start, end = (x - self._shift for x in ((statement or node).start_byte, *node.byte_range))
        margin = re.search(r"(\r?\n[ \t]*)?\Z", self.text[:first])[0] or " "  # type: ignore[index]
        added = "".join(line + margin for line in declarations)
        return TextEdit(first, end, added + self.text[first:start] + text)

    def _narrowed(self, new: Term) -> tuple[WrittenTerm, Term]:
        """The smallest part of the text that holds all of the change, and what goes there."""
        if not (match := self.match):
            raise NotInText
        while match.parts and (i := differing(match.term, new)) is not None:
            if match.term.args[i] in self.names or (_is_assignment(match.node) and i == 0):
                break
            match, new = match.parts[i], new.args[i]
        if not match.parts and match.term.args and not (match.term in self.names and match.score):
            macro = re.fullmatch(r"(\w+)\s*(\(.*\))?", self._source(_bare(match.node)), re.DOTALL)
            raise NotInText(f"in the macro {macro[1]}" if macro else "")
        return match, new

    def _spelling(self, uniforms: Mapping[Term, str]) -> Spelling:
        """What is not changed is written as it was. A rule's own 2 must not take a constant's name."""
        assert self.match
        found = {x.term: _bare(x.node) for x in self.match.every() if not _is_assignment(x.node)}
        known = {x: Text(self._source(node), _binding(node)) for x, node in found.items() if x not in PLAIN}
        known |= {term: Text(name) for term, name in {**self.names, **uniforms}.items() if "…" not in name}
        return Spelling(self.language, known, self._source(self.match.node))

    def _source(self, node: Node) -> str:
        return self.text[node.start_byte - self._shift : node.end_byte - self._shift]

    def _matched(self, term: Term, written: Node) -> WrittenTerm:
        node = _bare(written)
        word, operands = self._operation(node)
        if term in self.names or term.op == "leaf":
            name = self.names.get(term) or term.detail.text
            if self._source(node) == name or (word and name == f"{word}(…)"):
                return WrittenTerm(term, written, score=1)
        elif term.op == "number":
            return WrittenTerm(term, written, score=int(node.type == "number_literal"))
        elif arranged := self._arranged(term, word, operands):
            tried = (tuple(map(self._matched, term.args, order)) for order in arranged)
            parts = max(tried, key=lambda parts: sum(x.score for x in parts))
            return WrittenTerm(term, written, parts, 2 + sum(x.score for x in parts))
        elif term.op == "cast" and (inner := self._matched(term.args[0], written)).score:  # an implicit one
            return WrittenTerm(term, written, (inner,), inner.score)
        # A constructor that is no operation spreads a number, or only sets a precision.
        if len(operands) == 1 and CONSTRUCTOR.fullmatch(word):
            inner = self._matched(term, operands[0])
            return inner if inner.parts or not term.shape else inner._replace(node=written)
        return WrittenTerm(term, written)

    def _operation(self, node: Node) -> tuple[str, list[Node]]:
        """Its operator or function, and its operands."""
        first, *rest = [x for x in node.children if x.type not in ("(", ")")] or [node]
        match node.type, rest:
            case "binary_expression" | "assignment_expression", [symbol, second]:
                return symbol.type.removesuffix("="), [first, second]
            case "call_expression", [arguments]:
                return self._source(first), arguments.named_children
            case "field_expression", _:
                return ".", [first]
            case "unary_expression" | "cast_expression", [operand]:
                return self._source(first), [operand]
        return "", []

    def _arranged(self, term: Term, word: str, operands: list[Node]) -> list[list[Node]]:
        """The orders in which the written operands may be the term's. None if it is another operation."""
        if word == "saturate" and term.op == "clamp":
            return [operands * 3][: len(operands) == 1]
        own = {"negate": "-", "swizzle": "."}.get(term.op) or FUNCTIONS[self.language].get(term.op, term.op)
        own = OPERATORS[term.op][0] if term.op in OPERATORS else own
        is_made = term.op in ("vec", "cast") and CONSTRUCTOR.fullmatch(word)
        if is_made and len(operands) == 1 and len(set(term.args)) == 1:
            return [operands * len(term.args)]
        if len(operands) != len(term.args) or not (
            is_made or word == own or (word, term.op) == ("mul", "product")
        ):
            return []
        return [operands, operands[::-1]] if term.op in ("multiply", "product") else [operands]


def _expressions(node: Node, row: int) -> Iterator[Node]:
    if node.start_point.row <= row <= node.end_point.row:
        is_plain_store = node.type == "assignment_expression" and node.children[1].type == "="
        if (node.type.endswith("_expression") and not is_plain_store) or node.type == "identifier":
            yield node
        for child in node.named_children:
            yield from _expressions(child, row)


def _merit(match: WrittenTerm) -> tuple[int, bool]:
    """Where nothing agrees, a macro is the likeliest."""
    is_call = match.node.type == "call_expression" and not CONSTRUCTOR.match(
        (match.node.text or b"").decode()
    )
    return match.score, is_call


def _statement_around(node: Node) -> Node | None:
    """If a declaration can go before it, and would hold the same there."""
    while node.parent and node.parent.type != "compound_statement":
        node = node.parent
    is_single = len(node.children_by_field_name("declarator")) < 2
    return (
        node
        if is_single and node.type in ("declaration", "expression_statement", "return_statement")
        else None
    )


def _repeated(term: Term, known: Collection[Term]) -> list[Term]:
    """The new parts that are used twice, or if short three times, the innermost first."""
    new = [x for x in term.parts(stop=known.__contains__) if x.args and x not in known]
    uses = Counter(x for part in new for x in (set(part.args) if part.op == "vec" else part.args))
    is_short = {x: x.op in OPERATORS and not any(y in new for y in x.args) for x in new}
    chosen = (x for x in new if uses[x] > 1 + is_short[x] and x.op not in (*CONDITIONS, "swizzle", "negate"))
    return sorted(chosen, key=lambda x: x.order)


def _bare(node: Node) -> Node:
    return _bare(node.named_children[0]) if node.type == "parenthesized_expression" else node


def _is_assignment(node: Node) -> bool:
    return node.type == "assignment_expression"


def _binding(node: Node) -> int:
    if node.type == "binary_expression":
        return BINDINGS.get(node.children[1].type, CHOICE)
    return {"conditional_expression": CHOICE, "unary_expression": PREFIX, "cast_expression": PREFIX}.get(
        node.type, WORD
    )


def _binding_around(node: Node) -> int:
    """How tightly what takes a node's place must bind."""
    match node.parent and node.parent.type:
        case "binary_expression":
            assert node.parent
            return _binding(node.parent) + (node != node.parent.children[0])
        case "unary_expression" | "cast_expression" | "field_expression" | "subscript_expression":
            return WORD
    return LOGIC if node.parent and node.parent.type == "conditional_expression" else CHOICE
