"""An expression over numbers, vectors and matrices, and running one on values of any number type."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, ClassVar, NamedTuple
from weakref import WeakValueDictionary

from precision.graph.tracing import Shape
from precision.languages.spirv.floats import FLOATS
from precision.languages.spirv.values import as_vector, each, scalars
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import NumberType, Value, where

_CAPITALIZED = """sqrt sin cos tan asin acos atan atan2 sinh cosh tanh pow exp exp2 log log2 floor ceil fract
    step fma dot cross length distance normalize reflect radians degrees"""
INSTRUCTIONS = {  # by each operation's name here, that of the SPIR-V instruction which gives its meaning
    **{"add": "FAdd", "subtract": "FSub", "multiply": "FMul", "divide": "FDiv", "negate": "FNegate"},
    **{name: f"F{name.title()}" for name in ("abs", "min", "max", "clamp", "mix", "mod", "sign")},
    **{"inversesqrt": "InverseSqrt", "smoothstep": "SmoothStep"},
    **{name: name.title() for name in _CAPITALIZED.split()},
}
PRODUCTS = {(2, 1): "MatrixTimesVector", (1, 2): "VectorTimesMatrix", (2, 2): "MatrixTimesMatrix"}  # by rank
CONDITIONS: dict[str, Callable[..., Any]] = {
    name: meaning.machine if meaning.kind == "logic" else meaning.exact
    for name, meaning in OPERATIONS.items()
    if meaning.decides
}
AXES = "xyzw"


class Misfit(ValueError):
    """An operation does not take operands of these shapes."""


class Leaf(NamedTuple):
    """What a term takes as given: a variable, or a part of the statement that is no arithmetic."""

    text: str
    shape: Shape = ()  # of a matrix: columns, rows
    width: int = 32  # as it is declared; mediump has 32
    uniform: tuple[str, tuple[int, ...]] | None = None  # the input that it is a part of, and which part
    instruction: int = 0  # tells apart those that have no name


class Term:
    """Equal terms are one object. Beside `INSTRUCTIONS` and `CONDITIONS`, an `op` may be:

    "leaf", "number"    the `detail` is a `Leaf` or a `Fraction`
    "swizzle", "cast"   the `detail` is its letters, or a number type
    "vec", "where"      as in a kernel
    "product"           of linear algebra
    "cpu"               its operand, computed from the uniforms in float64
    """

    _made: ClassVar[WeakValueDictionary[tuple[Any, ...], Term]] = WeakValueDictionary()
    op: str
    args: tuple[Term, ...]
    detail: Any
    shape: Shape

    def __new__(cls, op: str, *args: Term, detail: Any = None) -> Term:
        if (term := cls._made.get(key := (op, args, detail))) is None:
            term = super().__new__(cls)
            term.op, term.args, term.detail, term.shape = op, args, detail, _shape(op, args, detail)
            cls._made[key] = term
        return term

    def with_args(self, *args: Term) -> Term:
        return self if args == self.args else Term(self.op, *args, detail=self.detail)

    @cached_property
    def size(self) -> int:
        """Its operations, as if it were written out."""
        return sum(x.size for x in self.args) + bool(self.args)

    @cached_property
    def order(self) -> tuple[int, int]:
        """Sorts terms the same way in every run."""
        return self.size, zlib.crc32(repr((self.op, self.detail, [x.order for x in self.args])).encode())

    @cached_property
    def is_constant(self) -> bool:
        return self.op != "leaf" and all(x.is_constant for x in self.args)

    @cached_property
    def is_uniform(self) -> bool:
        """Whether it is the same all over a draw."""
        return bool(self.detail.uniform) if self.op == "leaf" else all(x.is_uniform for x in self.args)

    @cached_property
    def width(self) -> int:
        """The bits of its declared type; 0 for a literal."""
        if self.op in ("leaf", "cast"):
            return self.detail.width if self.op == "leaf" else int(self.detail.name.removeprefix("float"))
        return max((x.width for x in self.args), default=0)

    def parts(self, stop: Callable[[Term], bool] = lambda _: False) -> Iterator[Term]:
        """Itself and each term within it once, the outermost first. It does not look inside what `stop`s."""
        found, seen = [self], {self}
        for term in found:  # which grows
            yield term
            new = [] if stop(term) else [x for x in dict.fromkeys(term.args) if x not in seen]
            found += new
            seen.update(new)

    def replaced(self, changes: Mapping[Term, Term]) -> Term:
        done = dict(changes)

        def within(term: Term) -> Term:
            if term not in done:
                done[term] = term.with_args(*map(within, term.args))
            return done[term]

        return within(self)

    def __add__(self, other: Term) -> Term:
        return Term("add", self, other)

    def __sub__(self, other: Term) -> Term:
        return Term("subtract", self, other)

    def __mul__(self, other: Term) -> Term:
        return Term("multiply", self, other)

    def __truediv__(self, other: Term) -> Term:
        return Term("divide", self, other)

    def __neg__(self) -> Term:
        return number(-self.detail) if self.op == "number" else Term("negate", self)

    def __repr__(self) -> str:
        if not self.args:
            return self.detail.text if self.op == "leaf" else str(self.detail)
        return f"{self.op}({', '.join(map(repr, self.args))})"


def number(x: Fraction | float) -> Term:
    return Term("number", detail=Fraction(x))


def leaf(text: str, shape: Shape = (), **more: Any) -> Term:
    return Term("leaf", detail=Leaf(text, shape, **more))


def _shape(op: str, args: tuple[Term, ...], detail: Any) -> Shape:
    shapes = [x.shape for x in args]
    match op:
        case "leaf":
            return detail.shape
        case "swizzle":
            if len(shapes[0]) != 1:
                raise Misfit
            return (len(detail),) if detail[1:] else ()
        case "vec":
            return (sum(shape[0] if shape else 1 for shape in shapes),)
        case "product":
            if tuple(map(len, shapes)) not in PRODUCTS or shapes[0][0] != shapes[1][-1]:
                raise Misfit
            return (*shapes[1][:-1], *shapes[0][1:])
    shape = max(shapes, default=())
    is_geometry = op in ("dot", "distance", "cross", "reflect")
    if any(x != shape and (x or is_geometry) for x in shapes) or (op == "cross" and shape != (3,)):
        raise Misfit
    return () if op in ("dot", "distance", "length") else shape


def differing(old: Term, new: Term) -> int | None:
    """The one operand in which two terms differ, if that is all."""
    if (old.op, old.detail, len(old.args)) != (new.op, new.detail, len(new.args)):
        return None
    if old.op == "vec" and len(set(old.args)) == len(set(new.args)) == 1:  # one number, spread
        return 0 if old is not new else None
    places = [i for i, (a, b) in enumerate(zip(old.args, new.args, strict=True)) if a is not b]
    return places[0] if len(places) == 1 else None


class Values(dict[Term, Any]):
    """The value of any term, given those of its leaves. A vector is a tuple, and a matrix a tuple of columns.

    As in GLSL, an operation has the widest type of its operands. Literals alone have the type `plain`.
    """

    def __init__(self, known: Mapping[Term, Any], plain: NumberType) -> None:
        super().__init__(known)
        self.plain = plain

    def __missing__(self, term: Term) -> Any:
        if term.op == "leaf":
            raise KeyError(term)
        value = self[term] = self.result(term)
        return value

    def result(self, term: Term) -> Any:
        op, operands = term.op, tuple(self[x] for x in term.args)
        match op:
            case "number":
                return term.detail
            case "vec":
                return tuple(scalars(operands))
            case "swizzle":
                chosen = tuple(as_vector(operands[0])[AXES.index(axis)] for axis in term.detail)
                return chosen if chosen[1:] else chosen[0]
            case "cast":
                return each(self.plain.like(term.detail).of, *operands)  # type: ignore[attr-defined]
            case "cpu":
                return operands[0]
            case "both" | "either" | "invert":
                return CONDITIONS[op](*operands)
            case "where":
                return each(where, operands[0], *self._alike(operands[1:]))
            case "less" | "less_equal" | "equal":
                return each(CONDITIONS[op], *self._alike(operands))
        name = PRODUCTS[len(term.args[0].shape), len(term.args[1].shape)] if op == "product" else None
        return FLOATS[name or INSTRUCTIONS[op]](*self._alike(operands))

    def _alike(self, operands: tuple[Any, ...]) -> tuple[Any, ...]:
        return each(self.type_of(operands).of, operands)

    def type_of(self, value: Any) -> NumberType:
        types = [x.type for x in scalars(value) if isinstance(x, Value)]
        return reduce(lambda p, q: p if p is q else p.meet(q), types) if types else self.plain
