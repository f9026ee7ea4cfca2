"""FPCore's expressions, run on values."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise
from typing import Any

from precision.errors import InputError
from precision.graph.source import Site
from precision.languages.nans import fmax, fmin
from precision.languages.s_expressions import Form, Word
from precision.numbers import functions as fn, names
from precision.numbers.literal import parse_literal
from precision.numbers.scope import scope
from precision.numbers.value import MAX_POWER, TRACING, Value, floor, mul_add, sqrt, where

Variables = Mapping[str, Any]

PRECISIONS = {
    **{"binary16": "float16", "binary32": "float32", "binary64": "float64", "bfloat16": "bfloat16"},
    **{"binary80": "e15m63", "binary128": "e15m112", "real": "mp2048"},
}
MODES = {"nearestEven": "", "toZero": ":rtz", "toPositive": ":rup", "toNegative": ":rdn"}
AMPLE = "mp2048"  # for a result that FPCore rounds once, and we reach in several steps

OPERATIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): operator.truediv,
    ("-", 1): operator.neg,
    ("fabs", 1): abs,
    ("sqrt", 1): sqrt,
    ("floor", 1): floor,
    ("ceil", 1): fn.ceil,
    ("trunc", 1): fn.trunc,
    ("fmin", 2): fmin,
    ("fmax", 2): fmax,
    ("fdim", 2): lambda x, y: fn.max(x - y, 0),
    ("atan2", 2): fn.atan2,
    ("pow", 2): fn.pow,
    **{(name, 1): getattr(fn, name) for name in "sin cos tan asin acos atan exp exp2 log log2".split()},  # noqa: SIM905
}
COMPOSED: dict[tuple[str, int], Callable[..., Any]] = {
    ("fma", 3): mul_add,
    ("hypot", 2): lambda x, y: sqrt(x * x + y * y),
    ("log10", 1): lambda x: fn.log(x) / fn.log(x.type.of(10)),
    ("log1p", 1): lambda x: fn.log(1 + x),
    ("expm1", 1): lambda x: fn.exp(x) - 1,
    ("sinh", 1): lambda x: (fn.exp(x) - fn.exp(-x)) / 2,
    ("cosh", 1): lambda x: (fn.exp(x) + fn.exp(-x)) / 2,
    ("tanh", 1): lambda x: 1 - 2 / (fn.exp(2 * x) + 1),
}
CONSTANTS: dict[str, Callable[[Value], Value]] = {  # each from the number 1
    "E": fn.exp,
    "LN2": lambda one: fn.log(2 * one),
    "LN10": lambda one: fn.log(10 * one),
    "LOG2E": lambda one: 1 / fn.log(2 * one),
    "LOG10E": lambda one: 1 / fn.log(10 * one),
    "PI": lambda one: 4 * fn.atan(one),
    "PI_2": lambda one: 2 * fn.atan(one),
    "PI_4": fn.atan,
    "M_1_PI": lambda one: 0.25 / fn.atan(one),
    "M_2_PI": lambda one: 0.5 / fn.atan(one),
    "M_2_SQRTPI": lambda one: 1 / sqrt(fn.atan(one)),
    "SQRT2": lambda one: sqrt(2 * one),
    "SQRT1_2": lambda one: sqrt(one / 2),
}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
_NUMBER = re.compile(r"[+-]?\.?\d")


@dataclass(frozen=True)
class FpcoreSource:
    file: str
    lines: list[str]

    def error(self, at: Form | Word, message: str) -> InputError:
        return InputError(f"{self.file}, line {at.line}: {message}")

    def site(self, at: Form | Word, variable: str) -> Site:
        return Site(
            self.file, at.line, self.lines[at.line - 1].strip(), variable, expression=ast.Name(str(at))
        )

    def properties(self, form: Form, items: list[Any]) -> tuple[dict[str, Any], Any]:
        """`:key value ... body`."""
        keys = items[:-1:2]
        if len(items) % 2 == 0 or not all(isinstance(key, Word) and key.startswith(":") for key in keys):
            raise self.error(form, "expected pairs of :property and value, and then one expression")
        return dict(zip(keys, items[1::2], strict=True)), items[-1]

    def number(self, properties: Mapping[str, Any], outer: str) -> str:
        """The name of the number type that `:precision` and `:round` give."""
        base, mode = outer.split(":")[0], outer.removeprefix(outer.split(":")[0])
        match precision := properties.get(":precision"):
            case Word() if precision in PRECISIONS:
                base = PRECISIONS[precision]
            case ["float", Word() as exponent, Word() as bits] if (exponent + bits).isdecimal():
                base = f"e{exponent}m{int(bits) - int(exponent) - 1}"
            case Word() | Form():
                raise self.error(precision, f"the precision {precision} is not supported")
        if (rounding := properties.get(":round")) is not None:
            if str(rounding) not in MODES:
                raise self.error(rounding, f"the rounding {rounding} is not supported")
            mode = MODES[rounding]
        return base if base.startswith("mp") else base + mode


def literal_of(x: Any) -> Fraction | None:
    """The value of a number as FPCore writes it."""
    match x:
        case Word() if _NUMBER.match(x):
            return parse_literal(x)
        case ["digits", Word() as digits, Word() as exponent, Word() as base] if re.fullmatch(
            r"[+-]?\d{1,400} [+-]?\d{1,4} [1-9]\d?", f"{digits} {exponent} {base}"
        ):
            return int(digits) * Fraction(base) ** int(exponent)
    return None


class Evaluator:
    """Runs expressions on values. `number` is the type that each operation is rounded to."""

    def __init__(self, source: FpcoreSource, inputs: Variables) -> None:
        value = next((x for x in inputs.values() if isinstance(x, Value)), None)
        type: Any = value.type if value is not None else TRACING.get(None)
        if type is None:
            raise InputError(
                "run a formula with pr.evaluate or pr.measure_kernel, which give it a number type"
            )
        self.source, self.number, self.variable = source, getattr(type, "number", type), "result"

    def rounded(self, x: Any) -> Value:
        return fn.cast(x, self.number)

    def condition(self, form: Any, variables: Variables) -> Any:
        result = self.evaluate(form, variables)
        if isinstance(result, Value | tuple):
            raise self.source.error(form, f"{form} is a number, where a condition is needed")
        return result

    def value(self, form: Any, variables: Variables) -> Value:
        result = self.evaluate(form, variables)
        if not isinstance(result, Value):
            raise self.source.error(form, f"{form} is not a number, where one is needed")
        return result

    def evaluate(self, form: Any, variables: Variables) -> Any:
        with scope(site=self.source.site(form, self.variable)):
            return self._evaluate(form, variables)

    def _evaluate(self, form: Any, variables: Variables) -> Any:
        try:
            number = literal_of(form)
        except InputError as error:
            raise self.source.error(form, str(error)) from None
        match form:
            case _ if number is not None:
                with scope(expression=f"round {form} to {self.number.name}"):
                    return self.rounded(number)
            case Word() if form in variables:
                return variables[form]
            case "TRUE" | "FALSE":
                return self.rounded(int(form == "TRUE")) > 0
            case Word() if form in CONSTANTS:
                return self._once(CONSTANTS[form], self.rounded(1))
            case Word():
                raise self.source.error(
                    form, f"{form} is neither a variable nor a constant that is supported"
                )
            case ["let" | "let*" as kind, Form() as bindings, body]:
                return self.evaluate(body, self._bound(bindings, variables, in_turn=kind == "let*"))
            case ["if", condition, a, b]:
                test = self.condition(condition, variables)
                a, b = self.evaluate(a, variables), self.evaluate(b, variables)
                return where(test, a, b) if isinstance(a, Value) else (test & a) | (~test & b)
            case ["!", *rest]:
                properties, body = self.source.properties(form, rest)
                outer, self.number = self.number, self._inner_number(properties)
                result, self.number = self.evaluate(body, variables), outer
                return result
            case ["cast", x]:
                return self.rounded(self.value(x, variables))
            case ["array", *parts]:
                return tuple(self.evaluate(part, variables) for part in parts)
            case ["and" | "or" as name, *parts] if parts:
                tests = [self.condition(part, variables) for part in parts]
                return reduce(operator.and_ if name == "and" else operator.or_, tests)
            case ["not", part]:
                return ~self.condition(part, variables)
            case [Word() as name, *parts]:
                return self._call(form, name, parts, variables)
        raise self.source.error(form, f"{form} is not an expression")

    def _inner_number(self, properties: Mapping[str, Any]) -> Any:
        """A precondition is on real numbers, whatever its annotations say."""
        if self.number.name == "exact" or not {":precision", ":round"} & set(properties):
            return self.number
        return names.number(self.source.number(properties, self.number.name))

    def _bound(self, bindings: Form, outer: Variables, in_turn: bool) -> Variables:
        inner, variable = dict(outer), self.variable
        for binding in bindings:
            if not (isinstance(binding, Form) and len(binding) == 2 and isinstance(binding[0], Word)):
                raise self.source.error(binding, f"a binding is [name expression], not {binding}")
            self.variable = str(binding[0])
            inner[binding[0]] = self.evaluate(binding[1], inner if in_turn else outer)
        self.variable = variable
        return inner

    def _call(self, form: Form, name: str, parts: list[Any], variables: Variables) -> Any:
        key = name, len(parts)
        if not (key in OPERATIONS or key in COMPOSED or (name in (*COMPARISONS, "!=") and parts[1:])):
            counts = [count for known, count in (*OPERATIONS, *COMPOSED) if known == name]
            problem = f"does not take {len(parts)} operands" if counts else "is not supported"
            raise self.source.error(form, f"`{name}` {problem}")
        operands = [self.value(part, variables) for part in parts]
        if name == "!=":
            return reduce(operator.and_, (a != b for a, b in combinations(operands, 2)))
        if name in COMPARISONS:
            return reduce(operator.and_, (COMPARISONS[name](a, b) for a, b in pairwise(operands)))
        # Unlike a GPU's, FPCore's pow takes a negative number to a whole power.
        n = literal_of(parts[1]) if name == "pow" else None
        if n == 2:
            return self._operate(lambda x: x * x, operands[0])
        if n is not None and n.denominator == 1 and abs(n) <= MAX_POWER:
            return self._once(lambda x: x ** int(n), operands[0])
        if name == "fma" and self.number.compiles:
            fused = names.number(f"{self.number.name}:fma")
            return self.rounded(self._operate(mul_add, *operands, number=fused))
        if key in COMPOSED:
            return self._once(COMPOSED[key], *operands)
        return self._operate(OPERATIONS[key], *operands)

    def _operate(self, operation: Callable[..., Value], *operands: Value, number: Any = None) -> Value:
        """FPCore rounds a result but never an operand, so a wider operand must not be cast first."""
        tracers: list[Any] = [x.type for x in operands]
        if all(tracer.like(self.number).holds(tracer) for tracer in tracers):
            return operation(*(fn.cast(x, number or self.number) for x in operands))
        return self._once(operation, *operands)

    def _once(self, operation: Callable[..., Value], *operands: Value) -> Value:
        ample = self.number if self.number.name == "exact" else AMPLE
        return self.rounded(operation(*(fn.cast(x, ample) for x in operands)))
