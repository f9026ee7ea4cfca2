"""A shader's statements as terms, read from its SPIR-V, so that macros and languages make no difference."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.rewriting.terms import AXES, INSTRUCTIONS, PRODUCTS, Misfit, Term, leaf, number
from precision.graph.tracing import Shape
from precision.languages.shader import Shader
from precision.languages.spirv.module import Function, Instruction, Module, Type
from precision.numbers import names

OPERATIONS = {instruction: op for op, instruction in INSTRUCTIONS.items()}
OPERATIONS |= dict.fromkeys(PRODUCTS.values(), "product")
OPERATIONS |= dict.fromkeys(("VectorTimesScalar", "MatrixTimesScalar"), "multiply")
OPERATIONS |= {"NMin": "min", "NMax": "max", "NClamp": "clamp", "CompositeConstruct": "vec"}
WHOLE_VECTORS = ("dot", "cross", "distance", "reflect", "product", "vec")
LONGEST_DEFINITION = 40  # operations: a variable with a longer one is taken as given
LONGEST_VECTOR = 12  # and so is a component of a longer vector, since each would repeat it
LONGEST = 200  # and any longer part of a statement


@dataclass(frozen=True)
class Expression:
    """What an instruction computes, with the definitions of its variables written in."""

    term: Term
    given: Mapping[Term, int] = field(default_factory=dict)  # its leaves and named parts, and the id of each
    names: Mapping[Term, str] = field(default_factory=dict)
    reads: frozenset[int] = frozenset()  # the variables of its leaves
    own: frozenset[int] = frozenset()  # the instructions of this very statement
    inside: frozenset[int] = frozenset()  # and those of the functions that are written into it
    can_move: bool = True  # whether it can be written again elsewhere, having no call or lookup in it

    def without(self, lost: set[str]) -> Expression:
        """Once some variables are overwritten. What they held can still be computed again."""
        return replace(self, names={term: name for term, name in self.names.items() if name not in lost})


class VariablePart(NamedTuple):
    """A variable, or a part of one."""

    variable: int
    text: str  # empty if it cannot be named
    path: tuple[int | None, ...] = ()  # None for an index that is not fixed
    reads: frozenset[int] = frozenset()  # the variables of such indices


def statements_of(shader: Shader, through_calls: bool = False) -> dict[Instruction, Expression]:
    """Each largest stretch of arithmetic, by its last instruction.

    `through_calls`, a function that only computes one expression is written into its callers.
    """

    @cache
    def reader(id: int) -> _Reader:
        return _Reader(
            shader, shader.module.functions[id], lambda called: through_calls and reader(called).result()
        )

    functions = (id for id in shader.module.functions if id not in shader.module.library)
    return {root: found for id in functions for root, found in reader(id).statements()}


def shape_of(type: Type) -> Shape:
    return (len(type.parts), *shape_of(type.parts[0])) if type.parts else ()


def _is_numbers(type: Type) -> bool:
    return type.kind in ("float", "vector", "matrix") and type.scalar.kind == "float"


class _Reader:
    """Goes through one function in the order of its text."""

    def __init__(self, shader: Shader, function: Function, result_of: Callable[[int], Any]) -> None:
        self.module: Module = shader.module
        self.result_of, self.inputs = result_of, {_base(name) for name in shader.inputs}
        self.passed: dict[int, Expression | None] = {}  # what each variable was last given
        self.function, self.ports = function, [p for p in shader.inputs.values() if p.storage == "uniform"]
        self.made = {each.id: each for each in function.instructions}
        self.expressions: dict[int, Expression] = {}
        self.defined: dict[int, Expression] = {}  # the variables whose definitions still hold
        # In HLSL a variable is a name for several results, of which a text can name only the latest.
        self.by_name: dict[str, int] = {}
        self.latest = {self._variable(x.id): x.id for x in function.parameters if x.type.kind != "pointer"}
        self._read_all()

    def _variable(self, id: int) -> int:
        name = self.module.names.get(id) if self.module.language == "hlsl" else None
        return self.by_name.setdefault(name, id) if name else id

    def _holder(self, id: int) -> int | None:
        """The named variable or parameter that a result is the value of."""
        place = self.module.holds.get(id, None if id in self.made or id in self.module.constants else id)
        return self._variable(place) if isinstance(place, int) and place in self.module.names else None

    def _read_all(self) -> None:
        """A definition holds in a block if it arrives by every way there, and no loop changes it."""
        blocks, at_end = list(self.function.blocks.values()), list[dict[int, Expression]]()
        targets = [_targets(block[-1]) for block in blocks]
        for i, label in enumerate(self.function.blocks):
            sources = [j for j, labels in enumerate(targets) if label in labels]
            first, *others = [at_end[j] for j in sources if j < i] or [{}]
            self.defined = {id: x for id, x in first.items() if all(each.get(id) == x for each in others)}
            loop = blocks[i : max(sources, default=-1) + 1]
            self._forget({x for block in loop for each in block for x in self._changed_by(each)})
            for each in blocks[i]:
                self._read(each)
            at_end.append(self.defined)

    def _forget(self, changed: set[int]) -> None:
        lost = {self.module.names.get(id, "") for id in changed}
        self.defined = {
            id: found.without(lost)
            for id, found in self.defined.items()
            if id not in changed and changed.isdisjoint(found.reads)
        }

    def result(self) -> Expression | None:
        """What the function returns, if it has no branch and changes nothing outside it."""
        instructions = self.function.instructions
        stored = {x for each in instructions if each.op != "Hold" for x in self._changed_by(each)}
        is_plain = len(self.function.blocks) == 1 and stored <= self.made.keys()
        found = self.expressions.get(instructions[-1].ids[0]) if is_plain and instructions[-1].ids else None
        return found if found and found.can_move and found.term.args else None

    def _called(self, call: Instruction) -> Expression:
        """The function's result, with the arguments in the place of its parameters."""
        (function, *arguments), names = call.ids, self.module.names
        if not (result := self.result_of(function)):
            raise Misfit
        values = [
            self.passed.get(id) if self.module.is_variable(id) else self._operand(id) for id in arguments
        ]
        parameters = [names.get(x.id) for x in self.module.functions[function].parameters]
        passed, changes, given = dict(zip(parameters, values, strict=True)), {}, {}
        for x in (x for x in result.term.parts() if x.op == "leaf"):
            name, _, axis = x.detail.text.partition(".")
            if (value := passed.get(name)) and value.can_move and axis in ("", *AXES):
                changes[x] = Term("swizzle", value.term, detail=axis) if axis else value.term
            elif name in self.inputs - passed.keys() and "[" not in axis:
                given[x] = result.given[x]
            else:
                raise Misfit
        term = result.term.replaced(changes)
        inside = result.inside.union(each.id for each in self.module.functions[function].instructions)
        own = Expression(term, given | {term: call.id}, {term: f"{names[function]}(…)"}, inside=inside)
        return _combined(term, call.id, [*filter(None, values), own])

    def statements(self) -> Iterator[tuple[Instruction, Expression]]:
        # The compiler stores `color.rgb = …` a component at a time.
        whole = {id: x for id, x in self.expressions.items() if self.made[id].op != "CompositeExtract"}
        inner = {id for root, found in whole.items() for id in found.own - {root}}
        for id, found in whole.items():
            if id in found.own and id not in inner and not found.term.is_constant:
                yield self.made[id], found

    def _changed_by(self, instruction: Instruction) -> list[int]:
        if instruction.op in ("Store", "CopyMemory"):
            return [self._reference(instruction.ids[0]).variable]
        if instruction.op == "Hold":
            return [*filter(None, [self._holder(instruction.id)])]
        is_pure = instruction.op == "FunctionCall" and self.result_of(instruction.ids[0])
        if is_pure or instruction.op not in ("FunctionCall", "Modf"):
            return []
        written = [
            id for id, x in self.module.variables.items() if self.module.storage(x) in ("local", "out")
        ]
        return [*written, *(self._reference(id).variable for id in instruction.ids[1:])]

    def _read(self, instruction: Instruction) -> None:
        if changed := set(self._changed_by(instruction)):
            self._forget(changed)
        if instruction.op == "Store" or (instruction.op == "Hold" and changed):
            target = min(changed) if instruction.op == "Hold" else instruction.ids[0]
            found, self.latest[target] = self.expressions.get(instruction.ids[-1]), instruction.id
            self.passed[target] = found or self._literal_or_none(instruction.ids[-1])
            is_short = found and 0 < found.term.size <= LONGEST_DEFINITION and not found.term.is_constant
            if found and is_short and found.can_move and target not in found.reads:
                self.defined[target] = found.without({self.module.names.get(target, "")})
        elif _is_numbers(instruction.type):
            try:
                self.expressions[instruction.id] = self._expression(instruction)
            except Misfit:
                self.expressions[instruction.id] = self._opaque(instruction.id)

    def _expression(self, instruction: Instruction) -> Expression:
        """Raises `Misfit` for what is no plain arithmetic."""
        op, shape = instruction.op, shape_of(instruction.type)
        if op == "Load":
            return self._loaded(instruction)
        if self._is_unwritten(instruction):
            return self._operand(instruction.ids[0])
        if op == "FunctionCall":
            return self._called(instruction)
        parts = [self._operand(id) for id in instruction.ids]
        args = [x.term for x in parts]
        if op in ("VectorShuffle", "CompositeExtract") and len(set(args)) == 1 and len(args[0].shape) == 1:
            axes = "".join(AXES[i % args[0].shape[0]] for i in instruction.operands[len(args) :])
            term = Term("swizzle", args[0], detail=axes)
        elif op == "FConvert" or instruction.id in self.module.casts:
            term = Term("cast", *args, detail=names.number(f"float{instruction.type.scalar.width}"))
        elif op in OPERATIONS:
            term = Term(OPERATIONS[op], *_simplest(OPERATIONS[op], args))
        else:
            raise Misfit
        if term.shape != shape:
            raise Misfit
        return _combined(term, instruction.id, parts)

    def _is_unwritten(self, instruction: Instruction) -> bool:
        """In HLSL, an implicit conversion; or a cast that converts nothing, as that of a literal."""
        if instruction.id in self.module.casts:
            return not ((inner := self.made.get(instruction.ids[0])) and inner.op == "FConvert")
        return instruction.op == "FConvert" and self.module.language == "hlsl"

    def _operand(self, id: int) -> Expression:
        if not _is_numbers(type := self.module.type_of[id]):
            raise Misfit
        if id in self.module.constants and type.kind != "matrix":
            return Expression(_literal(self.module.constants[id], type.scalar.width))
        if (variable := self._holder(id)) and self.latest.get(variable) == id:
            return self._named(id, VariablePart(variable, self.module.names[variable]))
        return self.expressions.get(id) or self._opaque(id)

    def _literal_or_none(self, id: int) -> Expression | None:
        with suppress(Misfit):
            return self._operand(id) if id in self.module.constants else None
        return None

    def _opaque(self, id: int) -> Expression:
        made, type = self.made.get(id), self.module.type_of[id]
        called = self.module.names.get(made.ids[0], "") if made and made.op == "FunctionCall" else ""
        called = "texture" if made and made.op.startswith("Image") else called
        text = self.module.names.get(id) or f"{called}(…)"
        term = leaf(text, shape_of(type), width=type.scalar.width, instruction=id)
        return Expression(term, {term: id}, can_move=False)

    def _loaded(self, load: Instruction) -> Expression:
        return self._named(load.id, self._reference(load.ids[0]))

    def _named(self, id: int, reference: VariablePart) -> Expression:
        (variable, text, path, indices), type = reference, self.module.type_of[id]
        if not text:
            raise Misfit
        if (found := self.defined.get(variable)) and (not path or _is_component(path, found.term)):
            term = Term("swizzle", found.term, detail=text[-1]) if path else found.term
            names = {x: name for x, name in found.names.items() if "…" not in name}
            names[found.term] = self.module.names[variable]
            return Expression(term, {**found.given, term: id}, names, found.reads)
        ports = (p for p in self.ports if p.variable == variable and path[: len(p.path)] == p.path)
        port = next(ports, None) if None not in path else None
        uniform = port and (port.name, path[len(port.path) :])
        term = leaf(text, shape_of(type), width=type.scalar.width, uniform=uniform)
        return Expression(term, {term: id}, reads=indices | {variable})

    def _reference(self, pointer: int) -> VariablePart:
        chain, module = self.made.get(pointer), self.module
        if not (chain and chain.op.endswith("AccessChain")):
            return VariablePart(
                self._variable(pointer), "" if module.is_temporary(pointer) else module.names[pointer]
            )
        variable, text, path, reads = self._reference(chain.ids[0])
        type, has_name = module.type_of[chain.ids[0]].parts[0], bool(text) or variable in module.variables
        for id in chain.ids[1:]:
            index = module.constants.get(id)
            if type.kind == "struct":
                member = module.names.get((type.id, index or 0))  # naga's wrapper of a uniform has no name
                text += f".{member or index}" * bool(member or type.parts[1:])
            elif index is not None:
                text += f".{AXES[index]}" if type.kind == "vector" else f"[{index}]"
            elif id in self.made and self.made[id].op == "Load":
                counter = self._reference(self.made[id].ids[0])
                text, reads = f"{text}[{counter.text}]", reads | counter.reads | {counter.variable}
                has_name &= bool(counter.text)
            else:
                has_name = False
            type, path = type.parts[index or 0], (*path, index)
        return VariablePart(variable, text.lstrip(".") * has_name, path, reads)


def _is_component(path: tuple[int | None, ...], vector: Term) -> bool:
    return len(vector.shape) == 1 and path[0] is not None and vector.size <= LONGEST_VECTOR


def _targets(last: Instruction) -> Iterable[int]:
    """The labels that a block's last instruction may go to."""
    operands = last.operands
    return {"Branch": operands, "BranchConditional": operands[1:3], "Switch": operands[1::2]}.get(last.op, ())


def _combined(term: Term, id: int, parts: list[Expression]) -> Expression:
    if term.size > LONGEST:
        raise Misfit
    return Expression(
        term,
        {x: id for part in parts for x, id in part.given.items()},
        {x: name for part in parts for x, name in part.names.items()},
        frozenset().union(*(part.reads for part in parts)),
        frozenset([id]).union(*(part.own for part in parts)),
        frozenset().union(*(part.inside for part in parts)),
        all(part.can_move for part in parts),
    )


def _base(name: str) -> str:
    return re.split(r"\W", name)[0]


def _literal(x: Any, width: int) -> Term:
    """As it was typed: the shortest decimal that rounds to it."""
    if isinstance(x, tuple):
        return Term("vec", *(_literal(part, width) for part in x))
    if not np.isfinite(x):
        raise Misfit
    return number(Fraction(str(np.dtype(f"f{width // 8}").type(x))))


def _simplest(op: str, args: list[Term]) -> list[Term]:
    """Undoes the compiler's steps: it spreads a number that meets a vector, and takes `vec4(v, 1)` apart."""
    if op == "vec":
        return _regathered(args)
    plain = [
        x.args[0] if x.op == "vec" and len(set(x.args)) == 1 and not x.args[0].shape else x for x in args
    ]
    return plain if op not in WHOLE_VECTORS and any(x.shape for x in plain) else args


def _regathered(args: list[Term]) -> list[Term]:
    for i, first in enumerate(args):
        if first.op == "swizzle":
            (vector,), size = first.args, first.args[0].shape[0]
            if args[i : i + size] == [Term("swizzle", vector, detail=axis) for axis in AXES[:size]]:
                return [*args[:i], vector, *_regathered(args[i + size :])]
    return args
