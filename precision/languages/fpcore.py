"""FPCore, the FPBench project's format: each formula becomes a kernel, with its ranges and precondition."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, reduce
from itertools import combinations
from pathlib import Path
from typing import Any

from precision.errors import InputError, unknown
from precision.languages.fpcore_expressions import OPERATIONS, Evaluator, FpcoreSource, literal_of
from precision.languages.s_expressions import Form, Word, parse
from precision.limits import SOURCE_BYTES, no_larger

LOOPS = ("while", "while*", "for", "for*", "tensor", "tensor*")


def read_fpcore(path: str | Path, name: str | None = None) -> FpcoreFormula:
    """The formula with this `:name` in an FPCore file; `name` may be left out if there is only one.

    It is a kernel like any other. `bound` takes its ranges, precondition and precision from it.
    """
    formulas = formulas_in(Path(path), name)
    if len(formulas) > 1:
        listed = ", ".join(repr(formula.name) for formula in formulas)
        raise InputError(f"{path} holds {len(formulas)} formulas; name one of {listed}")
    return formulas[0]


def formulas_in(path: Path, name: str | None = None) -> list[FpcoreFormula]:
    """All of a file's formulas, or those of one name. What one cannot do is refused only when it is used."""
    text = no_larger(path, SOURCE_BYTES).read_text(encoding="utf-8-sig", errors="replace")
    source = FpcoreSource(str(path), text.split("\n"))
    formulas = [FpcoreFormula(form, source, place) for place, form in enumerate(parse(text, str(path)), 1)]
    if not formulas:
        raise InputError(f"{path} holds no (FPCore ...) form")
    if name is not None and name not in (known := [formula.name for formula in formulas]):
        raise InputError(f"{path}: {unknown('formula', name, known)}")
    return [formula for formula in formulas if name in (None, formula.name)]


class FpcoreFormula:
    """One FPCore form. Call it with its inputs by name, as any kernel."""

    def __init__(self, form: Form | Word, source: FpcoreSource, place: int) -> None:
        self._source = source
        match form:
            case ["FPCore", Form() as arguments, *rest]:
                identifier = f"formula {place}"
            case ["FPCore", Word() as identifier, Form() as arguments, *rest]:
                pass
            case _:
                raise source.error(form, "expected (FPCore (inputs) :property value ... expression)")
        self._arguments = arguments
        self._properties, self._body = source.properties(form, rest)
        self.name = self.__name__ = str(self._properties.get(":name", identifier))

    def __repr__(self) -> str:
        return f"<FPCore formula {self.name!r}>"

    @cached_property
    def number(self) -> str:
        return self._source.number(self._properties, "float64")

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {str(argument): () for argument in self._arguments}

    @cached_property
    def ranges(self) -> dict[str, tuple[Any, Any]]:
        """What the precondition says of each input alone. Where it says nothing, the range is infinite."""
        self._check_forms()
        ends: dict[str, list[Any]] = {name: [-math.inf, math.inf] for name in self.shapes}
        precondition: Any = self._properties.get(":pre")
        inputs = set(self.shapes)
        try:
            orderings = list(_orderings(precondition, inputs))
        except InputError as error:
            raise self._source.error(precondition, str(error)) from None
        for low, high in orderings:
            if isinstance(high, str) and not isinstance(low, str):
                ends[high][0] = max(ends[high][0], low)
            elif isinstance(low, str) and not isinstance(high, str):
                ends[low][1] = min(ends[low][1], high)
        return {name: (low, high) for name, (low, high) in ends.items()}

    @cached_property
    def example(self) -> dict[str, Fraction]:
        """The inputs that `:example` gives as plain numbers."""
        pairs = [
            pair for pair in self._properties.get(":example", []) if isinstance(pair, Form) and len(pair) == 2
        ]
        return {
            str(name): x
            for name, value in pairs
            if (x := literal_of(value)) is not None and name in list(self.shapes)
        }

    @property
    def given(self) -> Callable[..., Any] | None:
        """What the precondition says beyond the `ranges`, as a function of the inputs."""
        rest = [part for part in _conjuncts(self._properties.get(":pre")) if not self._is_range(part)]

        def holds(**inputs: Any) -> Any:
            evaluator = Evaluator(self._source, inputs)
            return reduce(operator.and_, (evaluator.condition(part, inputs) for part in rest))

        return holds if rest else None

    def with_body_of(self, text: str) -> str:
        """The text of another formula of the same inputs, with this one's name and precondition."""
        own = [f':name "{self.name.replace(chr(34), chr(39))}"']
        own += [f":pre {_in_full(self._properties[':pre'])}"] if ":pre" in self._properties else []
        return re.sub(r':name "\w*"', lambda _: "\n  ".join(own), text, count=1)

    def _is_range(self, condition: Any) -> bool:
        match condition:
            case ["<=" | ">=" | "==", *terms] if len(terms) in (2, 3):
                others = [str(x) for x in terms if _constant(x) is None]
                return (
                    len(others) == 1 and others[0] in self.shapes and (not terms[2:] or terms[1] == others[0])
                )
        return False

    def _check_forms(self) -> None:
        """Refuse these first, since a fault in the precondition would otherwise hide them."""
        if loop := next(_loops(self._body), None):
            raise self._source.error(loop, f"the loop `{loop[0]}` is not supported")
        for argument in self._arguments:
            if not isinstance(argument, Word):
                raise self._source.error(
                    argument, f"an annotated or array input, {argument}, is not supported"
                )

    def __call__(self, /, **inputs: Any) -> Any:
        self._check_forms()
        if set(inputs) != set(self.shapes):
            raise InputError(
                f"{self.name} takes the inputs {', '.join(self.shapes)}, not {', '.join(inputs)}"
            )
        return Evaluator(self._source, inputs).evaluate(self._body, inputs)


def _in_full(form: Any) -> str:
    return f"({' '.join(map(_in_full, form))})" if isinstance(form, Form) else form


def _loops(form: Any) -> Iterator[Form]:
    if isinstance(form, Form):
        if len(form) > 2 and form[0] in LOOPS:
            yield form
        for part in form:
            yield from _loops(part)


def _conjuncts(condition: Any) -> Iterator[Any]:
    if isinstance(condition, Form) and condition[:1] == ["and"]:
        for part in condition[1:]:
            yield from _conjuncts(part)
    elif condition is not None:
        yield condition


def _orderings(condition: Any, inputs: set[str]) -> Iterator[tuple[Any, Any]]:
    """Each pair low ≤ high that a precondition demands, of inputs (by name) and numbers."""
    match condition:
        case ["and", *parts]:
            for part in parts:
                yield from _orderings(part, inputs)
        case ["let" | "let*", Form() as bindings, body]:
            yield from _orderings(body, inputs - {str(binding[0]) for binding in bindings if binding})
        case ["<" | "<=" | ">" | ">=" | "==" as relation, *terms]:
            known = [str(x) if str(x) in inputs else _constant(x) for x in terms]
            pairs = list(combinations([x for x in known if x is not None], 2))
            yield from pairs if relation[0] != ">" else ()
            yield from (pair[::-1] for pair in pairs if relation[0] != "<")


def _constant(x: Any) -> Fraction | None:
    match x:
        case ["-", a] if (value := _constant(a)) is not None:
            return -value
        case ["+" | "-" | "*" | "/" as name, a, b] if None not in (both := [_constant(a), _constant(b)]):
            return OPERATIONS[name, 2](*both) if name != "/" or both[1] else None
    return literal_of(x)
