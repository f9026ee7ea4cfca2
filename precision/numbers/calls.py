"""Marks the calls of built-in functions in a graph, since a device need not follow our formula for them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from typing import Any

from precision.numbers.scope import WORDS, scope
from precision.numbers.value import TRACING


@dataclass(eq=False)
class Call:
    """Every operation traced inside it has it as the word `call`. Only the outermost call counts."""

    name: str  # as in GLSL
    formula: Callable[..., Any]
    arguments: tuple[Any, ...]
    result: Any = None


def built_in(formula: Callable[..., Any], name: str = "") -> Callable[..., Any]:
    """The same function, marked. It changes no result; `graph/accuracy.py` says what a device may do."""

    @wraps(formula)
    def marked(*arguments: Any, **named: Any) -> Any:
        if TRACING.get(None) is None or "call" in WORDS.get():
            return formula(*arguments, **named)
        arguments = signature(formula).bind(*arguments, **named).args if named else arguments
        call = Call(name or formula.__name__.lstrip("_"), formula, arguments)
        with scope(call=call):
            call.result = formula(*arguments)
        return call.result

    return marked
