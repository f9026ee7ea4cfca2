"""Terms as text, in GLSL, HLSL or Python."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from precision.analysis.rewriting.terms import Term, number
from precision.graph.tracing import Shape
from precision.numbers.literal import nearest_float

CHOICE, LOGIC, COMPARISON, SUM, PRODUCT, PREFIX, WORD = range(7)  # how tightly each binds
OPERATORS = {
    **{"add": ("+", SUM), "subtract": ("-", SUM), "multiply": ("*", PRODUCT), "divide": ("/", PRODUCT)},
    **{"less": ("<", COMPARISON), "less_equal": ("<=", COMPARISON), "equal": ("==", COMPARISON)},
    **{"product": ("*", PRODUCT), "both": ("&&", LOGIC), "either": ("||", LOGIC)},
}
# The arguments that may be single numbers among vectors.
MAY_BE_SINGLE = {"min": (1,), "max": (1,), "clamp": (1, 2), "mix": (2,), "mod": (1,), "step": (0,)}
MAY_BE_SINGLE |= {"smoothstep": (0, 1)}
SMALL_POWERS = {Fraction(1, 2**n) for n in range(1, 16)}
FUNCTIONS = {
    "GLSL": {"atan2": "atan"},
    "HLSL": {"inversesqrt": "rsqrt", "mix": "lerp", "fract": "frac", "fma": "mad"},
    "WGSL": {"inversesqrt": "inverseSqrt"},
    "Python": {"fma": "mul_add"},
}


class Text(NamedTuple):
    text: str
    binding: int = WORD

    def within(self, binding: int) -> str:
        """As an operand of something that binds so tightly."""
        return self.text if self.binding >= binding else f"({self.text})"


def _is_small_power_of_two(term: Term) -> bool:
    """Dividing by such a literal reads better as a product, which float16 can hold too."""
    return term.op == "number" and term.detail in SMALL_POWERS


@dataclass(frozen=True)
class Spelling:
    """`known` has the text of the terms that are written already. `example` is code whose habits it takes."""

    language: str = "GLSL"
    known: Mapping[Term, Text] = field(default_factory=dict)
    example: str = ""
    for_cpu: bool = False  # which takes every digit of a literal

    def __call__(self, term: Term, width: int = 32) -> Text:
        """A literal has the `width` of what it meets."""
        if term in self.known:
            return self.known[term]
        op, width = term.op, term.width or width if self.language != "Python" else 64
        if op == "leaf":
            return Text(term.detail.text)
        if op == "number":
            return Text(self._literal(term.detail, width), PREFIX if term.detail < 0 else WORD)
        if op == "divide" and _is_small_power_of_two(term.args[1]) and term.args[1] not in self.known:
            return self(term.args[0] * number(1 / term.args[1].detail), width)
        args = [self(x, 32 if op == "cast" else width) for x in term.args]
        if op == "product" and self.language == "HLSL":  # whose rows are SPIR-V's columns
            return self._call("mul", args[::-1])
        if op == "less" and term.shape and self.language == "GLSL":
            return self._call("lessThan", [args[0], self._made(term.shape, width, args[1:])])
        if op in ("less", "less_equal") and term.args[0].op == "number":
            symbol = OPERATORS[op][0].replace("<", ">")
            return Text(f"{args[1].within(SUM)} {symbol} {args[0].text}", COMPARISON)
        if op in OPERATORS:
            return self._operator(op, *args)
        match op:
            case "cpu":
                return args[0]
            case "negate" | "invert":
                return Text("~-"[op == "negate"] + args[0].within(WORD), PREFIX)
            case "swizzle":
                return Text(f"{args[0].within(WORD)}.{term.detail}")
        return (
            self._in_python(term, args) if self.language == "Python" else self._in_shader(term, args, width)
        )

    def _in_python(self, term: Term, args: list[Text]) -> Text:
        name = "abs" if term.op == "abs" else f"pr.{FUNCTIONS['Python'].get(term.op, term.op)}"
        return self._call(name, [*args, Text(f'"{term.detail.name}"')] if term.op == "cast" else args)

    def _in_shader(self, term: Term, args: list[Text], width: int) -> Text:
        if term.op == "where" and self.language == "WGSL":
            return self._call("select", args[::-1])
        if term.shape and term.op not in ("vec", "cast", "swizzle"):
            singles = (0,) if term.op == "where" else MAY_BE_SINGLE.get(term.op, ())
            for i, x in enumerate(term.args):
                if not x.shape and i not in singles:
                    args[i] = self._made(term.shape, width, [args[i]])
        if term.op == "where" and term.args[0].shape and self.language == "GLSL":
            return self._call("mix", args[::-1])
        if term.op == "where":
            return Text("{} ? {} : {}".format(*(x.within(LOGIC) for x in args)), CHOICE)
        if term.op in ("vec", "cast"):
            return self._made(
                term.shape, width, args[:1] if len(set(args)) == 1 and not term.args[0].shape else args
            )
        return self._call(FUNCTIONS[self.language].get(term.op, term.op), args)

    def _made(self, shape: Shape, width: int, args: list[Text]) -> Text:
        if self.language == "HLSL" and len(args) == 1:
            return Text(f"({self.type(shape, width)}){args[0].within(PREFIX)}", PREFIX)
        return self._call(self.type(shape, width), args)

    def type(self, shape: Shape, width: int) -> str:
        size = "x".join(map(str, shape))
        if self.language == "HLSL":
            return {16: "half", 32: "float", 64: "double"}[width] + size
        if not shape:
            return {16: "float16_t", 32: "float", 64: "double"}[width]
        prefix = {16: "f16", 32: "", 64: "d"}[width]
        return prefix + (f"mat{size if shape[0] != shape[1] else shape[0]}" if shape[1:] else f"vec{size}")

    def _operator(self, op: str, a: Text, b: Text) -> Text:
        symbol, binding = OPERATORS[op]
        if self.language == "Python" and binding == LOGIC:
            return Text(f"{a.within(SUM)} {symbol[0]} {b.within(SUM)}", LOGIC)
        is_tight = re.search(rf"[\w.)]{'[-+]' if binding == SUM else '[*/]'}[A-Za-z_(.]", self.example)
        gap = "" if is_tight and binding >= SUM and not b.text.startswith("-") else " "
        return Text(f"{a.within(binding)}{gap}{symbol}{gap}{b.within(binding + 1)}", binding)

    def _call(self, name: str, args: list[Text]) -> Text:
        comma = "," if re.search(r",\S", self.example) else ", "
        pad = " " if re.search(r"\w\( ", self.example) else ""
        return Text(f"{name}({pad}{comma.join(x.text for x in args)}{pad})")

    def _literal(self, x: Fraction, width: int) -> str:
        text = repr(nearest_float(x))
        if self.language == "Python" or self.for_cpu:
            return text if self.for_cpu else text.removesuffix(".0")
        if width < 64:
            text = repr(float(str(np.float32(nearest_float(x)))))
        if re.search(r"\d\.(?![\w])", self.example):
            text = re.sub(r"\.0$", ".", text)
        if self.language == "GLSL":
            return text + {16: "hf", 32: "", 64: "lf"}[width]
        habit = re.search(r"\d\.\d*([fh])\b", self.example)
        return text + (habit[1] if habit else "")
