"""Runs a module's functions on traced values, each operation in the precision that its compiler gave it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

from precision.graph.source import Site
from precision.graph.tracing import TooLong
from precision.languages.sampling.texels import floored
from precision.languages.spirv import values
from precision.languages.spirv.derivatives import Quad
from precision.languages.spirv.floats import COMPARISONS, FLOATS, transpose
from precision.languages.spirv.flow import Foresight, PixelGroup, joined
from precision.languages.spirv.integers import INTEGERS, LOGIC, SIGNED, as_integer, on_integers, with_sign
from precision.languages.spirv.module import (
    FLUSH_TO_ZERO,
    ROUND_TO_ZERO,
    Function,
    Instruction,
    Module,
    Place,
    Type,
    located,
)
from precision.languages.spirv.opcodes import BUILT_INS
from precision.languages.spirv.packing import PACKING, bit_cast
from precision.languages.spirv.raising import narrowing_integers
from precision.languages.spirv.textures import Sampler
from precision.languages.spirv.values import (
    UNSET,
    alike,
    both,
    choose,
    each,
    element,
    invert,
    with_element,
)
from precision.numbers import names
from precision.numbers.formats import FloatFormat
from precision.numbers.integers import wrapped
from precision.numbers.scope import WORDS, scope
from precision.numbers.value import TRACING, NumberType, Value

MOST_TURNS, MOST_FIXED_TURNS = 1024, 2**14  # of a loop that pixels leave one by one, and of any other
MOST_INSTRUCTIONS = 500_000
RESULT, DISCARDED, CUT_SHORT = "result", "discarded", "cut short"  # in memory, beside the variables
RETURN = 0  # as a label


@dataclass(frozen=True)
class Pointer:
    variable: int
    type: Type
    place: Place  # whose precision it has
    name: str  # such as "frame.time"
    path: tuple[Any, ...] = ()


class TracedLookup(NamedTuple):
    sampler: Sampler
    coordinate: tuple[Any, ...]
    mask: Any  # the pixels that make it
    site: Site


class Interpreter:
    """`relaxed` is what runs in the type `mediump`. All else runs in the type of the trace.

    On the lines `clamped`, `pow` takes max(x, 0) for its base.
    """

    def __init__(
        self,
        module: Module,
        relaxed: Collection[Place],
        mediump: NumberType,
        quad: Quad,
        foresight: Foresight,
        clamped: Collection[int] = (),
    ) -> None:
        self.clamped = clamped
        self.module, self.relaxed, self.quad, self.foresight = module, relaxed, quad, foresight
        highp: Any = TRACING.get()
        self.highp, self.mediump = highp, highp.like(mediump)
        self.lookups: list[TracedLookup] = []
        self.loads: list[tuple[Any, Site]] = []  # of the shader's inputs
        self.endless: set[int] = set()  # the label of a loop that passed its limit
        self._known: dict[int, Any] = dict(module.constants)
        self._narrowing = narrowing_integers(module)
        self._count = 0

    def run(self, inputs: dict[int, Any]) -> dict[Any, Any]:
        """The memory at the end of `main`, given what the input variables hold."""
        self._inputs, self._pixels = inputs, PixelGroup((), {DISCARDED: False, CUT_SHORT: False})
        for id, variable in self.module.variables.items():
            self._known[id] = self._declare(variable)
        self._call(self.module.main, [])
        return self._pixels.memory

    def _number(self, type: Type, relaxed: bool, id: int = 0) -> NumberType:
        """The type of a float, with the rounding that the module asks for it or for the result `id`."""
        number = self.mediump if relaxed else self.highp
        if (width := type.scalar.width) == 64 or (width == 16 and not self.module.halves_are_mediump):
            number = self.highp.like(names.number(f"float{width}"))
        mode = self.module.rounding.get(id, "rtz" * self.module.has_mode(ROUND_TO_ZERO, width))
        flush = self.module.has_mode(FLUSH_TO_ZERO, width)
        if not (mode or flush) or not isinstance(format := number.number.format, FloatFormat):
            return number
        suffixes = [mode * (format.mode == "nearest"), "ftz" * flush]
        return self.highp.like(names.number(":".join(filter(None, [number.name, *suffixes]))))

    def _rounded(self, x: Any, type: Type, place: Place) -> Any:
        """`x` as a variable holds it."""
        if type.scalar.kind == "float":
            with scope(place=place):
                return each(partial(_stored, self._number(type, place in self.relaxed)), x)
        if type.scalar.kind != "struct":
            return x
        members = enumerate(zip(x, type.parts, strict=True))
        return tuple(self._rounded(part, its, (type.id, i)) for i, (part, its) in members)

    def _declare(self, variable: Instruction) -> Pointer:
        pointer = Pointer(
            variable.id, variable.type.parts[0], variable.id, self.module.names.get(variable.id, "")
        )
        if variable.id not in self._inputs:
            self._pixels.memory[variable.id] = pointer.type.zero(UNSET)
            for id in variable.operands[1:]:
                self._store(pointer, self._value(id))
        return pointer

    def _value(self, id: int) -> Any:
        return self._known[id] if id in self._known else self._pixels.memory[-id]

    def _load(self, pointer: Pointer, site: Site) -> Any:
        if pointer.variable not in self._inputs:
            return reduce(element, pointer.path, self._pixels.memory[pointer.variable])
        found = reduce(element, pointer.path, self._inputs[pointer.variable])
        self.loads.append((found, site))
        with scope(name=pointer.name or site.variable):
            return self._rounded(found, pointer.type, pointer.place)

    def _store(self, pointer: Pointer, x: Any) -> None:
        if pointer.variable in self._inputs:
            raise NotImplementedError("writing to a buffer")
        memory, new = self._pixels.memory, self._rounded(x, pointer.type, pointer.place)
        memory[pointer.variable] = with_element(memory[pointer.variable], pointer.path, new)

    def _within(self, pointer: Pointer, index: Any) -> Pointer:
        type, path = pointer.type, (*pointer.path, index)
        if not type.parts:
            raise NotImplementedError("an array with no fixed length")
        if type.kind != "struct":
            return Pointer(pointer.variable, type.parts[0], pointer.place, pointer.name, path)
        member = self.module.names.get((type.id, index), "")
        name = f"{pointer.name}.{member}".strip(".")
        return Pointer(pointer.variable, type.parts[index], (type.id, index), name, path)

    def _call(self, function: Function, arguments: list[Any]) -> Any:
        """Always run the first block that has pixels waiting, so that they meet as soon as they can."""
        for parameter, x in zip(function.parameters, arguments, strict=True):
            plain = not isinstance(x, Pointer)
            self._known[parameter.id] = self._rounded(x, parameter.type, parameter.id) if plain else x
        order = {label: i for i, label in enumerate([*function.blocks, RETURN])}
        outer, turns = self._pixels, Counter[int]()
        kept, waiting = set(outer.memory), {next(iter(order)): [outer]}
        while (label := min(waiting, key=order.__getitem__)) != RETURN:
            *body, last = function.blocks[label]
            self._pixels = self._joined(waiting.pop(label), function.blocks[label][0].site)
            self._run_block(function, body)
            for target, pixels in list(self._leave(function, last)):
                if order[target] > order[label]:
                    turns[target] = 0
                else:
                    turns[target] += 1
                    if self._is_over(target, pixels, len(outer.turns), turns[target], last.site):
                        target, pixels.memory[CUT_SHORT] = RETURN, True
                self._enter(function, label, target, pixels, kept)
                waiting.setdefault(target, []).append(pixels)
            if not waiting:
                raise located(last.site, "the function never returns")
        self._pixels = PixelGroup(outer.turns, self._joined(waiting[RETURN], last.site).memory)
        return self._pixels.memory.pop(RESULT, function.returns.zero())

    def _joined(self, groups: list[PixelGroup], site: Site) -> PixelGroup:
        if len(groups) == 1:
            return groups[0]
        with scope(site=site):
            try:
                return joined(groups)
            except NotImplementedError as error:
                raise located(site, f"{error} is not supported") from None

    def _is_over(self, loop: int, pixels: PixelGroup, outer: int, turns: int, site: Site) -> bool:
        """Whether every sample has left a loop, and had left it by half as many turns."""
        own = pixels.turns[outer:]
        asks = 2 * len(own) >= turns and self.foresight.may_end(loop, turns)
        if asks and self.foresight.holds_nowhere(pixels.turns[: outer + len(own) // 2]):
            return True
        if min(len(own), turns) > MOST_TURNS or turns > MOST_FIXED_TURNS:
            self.endless.add(loop)
            message = f"this loop is endless, or takes more than {turns - 1:,} turns"
            if own and (stuck := self.foresight.stuck_counter(own[-1])):
                message += f": {stuck}, which would hang a device"
            raise TooLong(str(located(site, message)))
        return False

    def _enter(
        self, function: Function, source: int, target: int, pixels: PixelGroup, kept: set[Any]
    ) -> None:
        if target == RETURN:
            pixels.memory = {key: x for key, x in pixels.memory.items() if key in kept or key == RESULT}
            return
        self._pixels = pixels
        phis = [each for each in function.blocks[target] if each.op == "Phi"]
        pixels.memory |= {-phi.id: self._value(phi.ids[phi.operands[1::2].index(source)]) for phi in phis}

    def _leave(self, function: Function, last: Instruction) -> Iterator[tuple[int, PixelGroup]]:
        """Each label that pixels go on to."""
        rest: PixelGroup | None = self._pixels
        ways: list[tuple[Any, int]] = [(True, RETURN)]
        with scope(site=last.site):
            match last.op, last.operands:
                case "Branch", (label,):
                    ways = [(True, label)]
                case "BranchConditional", (condition, taken, other, *_):
                    ways = [(self._value(condition), taken), (True, other)]
                case "Switch", (selector, default, *cases):
                    pairs = zip(cases[::2], cases[1::2], strict=True)
                    x, type = self._value(selector), self.module.type_of[selector]
                    ways = [
                        *((x == wrapped(word, type.width, type.signed), label) for word, label in pairs),
                        (True, default),
                    ]
                case "ReturnValue", (id,):
                    result = self._rounded(self._value(id), function.returns, function.id)
                    self._pixels.memory[RESULT] = result
                case "Kill" | "TerminateInvocation", _:
                    self._pixels.memory[DISCARDED] = True
        for condition, label in ways:
            if rest is not None:
                here, rest = rest.split(self.foresight.settled(condition))
                yield from [(label, here)] if here else []

    def _run_block(self, function: Function, block: list[Instruction]) -> None:
        self._count += len(block) + 1
        for instruction in block:
            if self._count > MOST_INSTRUCTIONS:
                message = (
                    f"a loop here is endless, or the shader runs over {MOST_INSTRUCTIONS:,} instructions"
                )
                raise TooLong(str(located(instruction.site, message)))
            if instruction.op == "Phi":
                continue
            within = instruction.op.removeprefix("F").lower() if instruction.op in _FORMULAS else ""
            site = WORDS.get()["site"] if function.id in self.module.library else instruction.site
            try:
                with scope(site=site, within=within, instruction=instruction.id):
                    result = self._result(instruction, [self._value(id) for id in self._ids(instruction)])
            except NotImplementedError as error:
                raise located(instruction.site, f"{error} is not supported") from None
            except (ArithmeticError, ValueError) as error:
                if type(error) not in (ZeroDivisionError, OverflowError, ValueError):
                    raise
                raise located(instruction.site, "this integer has no value") from None
            if instruction.id in function.lasting and not isinstance(result, Pointer | Sampler):
                self._pixels.memory[-instruction.id] = result
            else:
                self._known[instruction.id] = result

    def _ids(self, instruction: Instruction) -> tuple[int, ...]:
        if instruction.op[0].isdigit():
            raise NotImplementedError(f"the instruction {instruction.op}")
        return instruction.ids[instruction.op == "FunctionCall" :]

    def _result(self, instruction: Instruction, operands: list[Any]) -> Any:
        op, type, relaxed = instruction.op, instruction.type, instruction.id in self.relaxed
        literals = instruction.operands[len(operands) :]
        if op in SIGNED:
            typed = zip(operands, map(self.module.type_of.__getitem__, instruction.ids), strict=True)
            operands = [each(partial(with_sign, SIGNED[op], its), x) for x, its in typed]
        if op in FLOATS or op.startswith(("DPd", "Fwidth")):
            number = self._number(type.parts[0] if type.kind == "struct" else type, relaxed, instruction.id)
            function = FLOATS.get(op) or partial(each, partial(self.quad.derivative, op))
            integers = sorted(self.module.names[x] for x in self._narrowing.get(instruction.id, ()))
            blamed = {"narrowed_by": integers[0]} if integers and relaxed else {}
            with scope(place=instruction.id, **blamed):
                first, *rest = each(number.of, tuple(operands))
                if op == "Pow" and instruction.site.line in self.clamped:
                    first = FLOATS["FMax"](first, number.of(0))
                return function(first, *rest)
        if op in COMPARISONS:
            return each(lambda *parts: self.foresight.settled(COMPARISONS[op](*alike(*parts))), *operands)
        if op in PACKING:
            return self._rounded(PACKING[op](*operands), type, instruction.id)
        if op == "Bitcast":
            source = self.module.type_of[instruction.ids[0]]
            if len(source.parts) != len(type.parts):
                raise NotImplementedError("a cast of bits between two widths")
            if "float" in (type.scalar.kind, source.scalar.kind):
                return each(partial(bit_cast, source.scalar, type.scalar), *operands)
        if op in ("IEqual", "INotEqual"):  # which may compare the bits of an int and a uint
            a, b = (self.module.type_of[id] for id in instruction.ids)
            operands[1] = each(partial(with_sign, a.scalar.signed, b), operands[1])
        if op in INTEGERS or op in LOGIC:
            return each(LOGIC.get(op) or partial(on_integers, op, type.scalar), *operands)
        match op, operands:
            case "Load", (pointer,):
                return self._load(pointer, instruction.site)
            case "Store", (pointer, x):
                return self._store(pointer, x)
            case "CopyMemory", (pointer, source):
                return self._store(pointer, self._load(source, instruction.site))
            case "AccessChain" | "InBoundsAccessChain", (pointer, *indices):
                return reduce(self._within, indices, pointer)
            case "Variable", _:
                return self._declare(instruction)
            case "FunctionCall", _:
                return self._call(self.module.functions[instruction.operands[0]], operands)
            case "CompositeConstruct", _:
                whole = tuple(values.scalars(tuple(operands)) if type.kind == "vector" else operands)
                return (
                    self._rounded(whole, type, instruction.id) if relaxed or type.kind == "struct" else whole
                )
            case "CompositeExtract" | "VectorExtractDynamic", (composite, *index):
                return reduce(element, index or literals, composite)
            case "CompositeInsert", (new, composite):
                return with_element(composite, literals, new)
            case "VectorInsertDynamic", (composite, new, index):
                return with_element(composite, (index,), new)
            case "VectorShuffle", (a, b):
                return tuple(element(a + b, index) for index in literals)
            case "CopyObject" | "CopyLogical" | "Image" | "SampledImage", (x, *_):
                return x
            case "Hold", (x,):
                return self._rounded(x, type, instruction.id)
            case "Undef", _:
                return type.zero()
            case "Transpose", (matrix,):
                return transpose(matrix)
            case "Select", (condition, a, b):
                return each(choose, condition, a, b)
            case "Any" | "All", (conditions,):
                return reduce(values.either if op == "Any" else values.both, conditions)
            case "Modf", (x, pointer):
                fraction, whole = FLOATS["ModfStruct"](self._rounded(x, type, instruction.id))
                self._store(pointer, whole)
                return fraction
            case "DemoteToHelperInvocation", _:
                return self._pixels.memory.update({DISCARDED: True})
            case "ImageQuerySize" | "ImageQuerySizeLod", (sampler, *lod):
                sizes = each(as_integer, sampler.size_at(*lod), True)
                return sizes[: len(type.parts)] if type.parts else sizes[0]
            case _ if op.startswith(("ImageSample", "ImageFetch", "ImageGather", "ImageDrefGather")):
                return self._look_up(instruction, *operands)
        raise NotImplementedError(f"the instruction {op}")

    def _look_up(self, instruction: Instruction, sampler: Sampler, *operands: Any) -> Any:
        channels, coordinate = sampler.looked_up(instruction, *operands)
        if instruction.op != "ImageFetch":
            made = both(self._pixels.mask(), invert(self._pixels.memory[DISCARDED]))
            self.lookups.append(TracedLookup(sampler, coordinate, made, instruction.site))
        self.loads.append((sampler.colour, instruction.site))
        colour = channels if instruction.type.parts else channels[0]
        if instruction.type.scalar.kind == "int":
            return each(as_integer, each(floored, colour), instruction.type.scalar.signed)
        with scope(name=f"texture({sampler.name})"):
            return self._rounded(colour, instruction.type, instruction.id)


_FORMULAS = {*BUILT_INS.values(), "FMod", "Dot"} - {"Floor", "Fma"}


def _stored(number: Any, x: Any) -> Value:
    """`x` in a type. `tune` needs a cast even where it has that type, since it may come to have another."""
    if "every_store" in WORDS.get() and isinstance(x, Value):
        return Value(number, number.nodes("cast", x.data))
    return number.of(x)
