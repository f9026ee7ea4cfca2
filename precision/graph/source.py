"""Where in the source an operation was asked for: its line, its expression and the variable it goes to."""

import ast
import linecache
import sys
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import NamedTuple


class Site(NamedTuple):
    """One operator or call. Where there is no source to read, as for `exec`, the texts are empty."""

    file: str
    line: int
    code: str = ""  # the whole line
    variable: str = ""  # what the statement assigns, or else the function's name
    function: str = ""
    expression: ast.expr | None = None
    whole: bool = False  # whether the expression is all of that variable, or only a part


Calls = tuple[tuple[CodeType, int], ...]  # each one's code and instruction, innermost first
_OUR_ARITHMETIC = "precision.numbers.", "precision.graph.", "contextlib"


def calls_within(outermost: CodeType) -> Calls:
    """The calls in progress since `outermost` was entered, but for the number types' own."""
    calls = []
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code is not outermost:
        if not frame.f_globals.get("__name__", "").startswith(_OUR_ARITHMETIC):
            calls.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return tuple(calls)


def sites(calls: Calls) -> list[Site]:
    """Outermost first. Source is read only now, so that tracing stays quick."""
    return [_site(code.co_filename, code, offset) for code, offset in reversed(calls)]


@lru_cache(4096)
def _site(file: str, code: CodeType, offset: int) -> Site:
    line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
    line, function = line or code.co_firstlineno, code.co_qualname.split(".<locals>.<")[0].split(".")[-1]
    text = linecache.getline(file, line).strip()
    spans, parents = _syntax("".join(linecache.getlines(file)))
    node = spans.get((line, end_line, column, end_column))
    if isinstance(node, ast.AugAssign):
        expression = ast.BinOp(node.target, node.op, node.value)
        return Site(file, line, text, ast.unparse(node.target), function, expression, True)
    if not isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call):
        return Site(file, line, text, function, function)
    path: list[ast.AST] = [node]
    while not isinstance(path[-1], ast.stmt):
        path.append(parents[path[-1]])
    statement = path.pop()
    target = statement.targets[0] if isinstance(statement, ast.Assign) else getattr(statement, "target", None)
    if isinstance(target, ast.Tuple) and isinstance(values := path[-1], ast.Tuple):  # a, b = …, …
        path.pop()
        target = dict(zip(values.elts, target.elts, strict=False)).get(path[-1])  # type: ignore[call-overload]
    whole = all(isinstance(outer, ast.IfExp) for outer in path[1:])
    if isinstance(target, ast.Name):
        return Site(file, line, text, target.id, function, node, whole)
    return Site(file, line, text, function, function, node)


@lru_cache(32)
def _syntax(source: str) -> tuple[dict[tuple[int | None, ...], ast.AST], dict[ast.AST, ast.AST]]:
    """Each node of a file by its span, and each node's parent."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:  # the file has been edited since it was run
        nodes = []
    spans: dict[tuple[int | None, ...], ast.AST] = {
        (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset): node
        for node in nodes
        if isinstance(node, ast.expr | ast.AugAssign)
    }
    return spans, {child: node for node in nodes for child in ast.iter_child_nodes(node)}
