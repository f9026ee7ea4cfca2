"""A SPIR-V binary as plain data: its types, constants, variables and functions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from precision.errors import InputError
from precision.graph.source import Site
from precision.languages.spirv.opcodes import BUILT_INS, LEADING_IDS, NO_RESULT, OPCODES
from precision.languages.spirv.values import Double

MAGIC = 0x07230203
RELAXED_PRECISION, BUILT_IN, LOCATION, ROUNDING_MODE = 0, 11, 30, 39  # decorations
INTERPOLATIONS = {13: "noperspective", 14: "flat", 16: "centroid"}  # and those of a varying
INVARIANT, NO_CONTRACTION = 18, 42
DEBUG_INFO, DEBUG_SOURCE, DEBUG_LINE = (
    "NonSemantic.Shader.DebugInfo.100",
    35,
    103,
)  # and two of its instructions
ROUNDING_MODES = ("", "rtz", "rup", "rdn")  # as suffixes of a number type
PIXEL_CENTER_INTEGER, ORIGIN_UPPER_LEFT, FLUSH_TO_ZERO, ROUND_TO_ZERO = 6, 7, 4460, 4463  # execution modes
# What makes each row of a matrix a column of SPIR-V's: HLSL and Slang, and where the source's language was
# stripped, DXC and Slang as generators. RowMajor and ColMajor tell only how a buffer is laid out.
ROW_LANGUAGES, ROW_GENERATORS = (5, 11), (14, 40)
STAGES = {0: "vertex", 4: "fragment"}
STORAGE = {0: "uniform", 1: "in", 2: "uniform", 3: "out", 9: "uniform", 12: "uniform"}  # all else is "local"
BUILT_IN_NAMES = {0: "gl_Position", 1: "gl_PointSize", 15: "gl_FragCoord", 17: "gl_FrontFacing"}
IMAGES = {(1, 0, 0): "2d", (2, 0, 0): "3d", (3, 0, 0): "cube", (1, 1, 0): "array"}  # by Dim, Arrayed, MS
BUILT_IN_NAMES |= {22: "gl_FragDepth"}
# Of those that Slang leaves with no name.
NAMELESS = {7: "SV_PrimitiveID", 18: "SV_SampleIndex", 42: "gl_VertexIndex", 43: "gl_InstanceIndex"}
NAMELESS |= {4424: "base_vertex", 4425: "base_instance"}
RENAMED = "_prcsn"  # ends a name that had to be changed for the compiler's sake
BY_ADDRESS = 5349  # a storage class
LONGEST_ARRAY = 2**16

Place = int | tuple[int, int]  # what can have a name and a precision: an id, or a member of a struct type


@dataclass(frozen=True, eq=False)
class Type:
    kind: str  # "bool", "int", "float", "vector", "matrix", "array", "struct", "pointer", "image", ...
    id: int = 0
    parts: tuple[Type, ...] = ()  # each component, column, element or member; or what is pointed to
    width: int = 0
    signed: bool = False
    image: str = ""  # of an image: "2d", "cube", "3d", "array" or "other"
    whole: bool = False  # of an image: that its texels are integers
    shadow: bool = False  # of an image: that its lookups compare depths

    @property
    def flat(self) -> bool:
        """Whether it is an image of two dimensions, with no layers."""
        return self.image == "2d"

    @property
    def scalar(self) -> Type:
        """What a vector, a matrix or an array is made of."""
        return self.parts[0].scalar if self.parts and self.kind != "struct" else self

    def zero(self, zeros: Sequence[Any] = (False, 0, 0.0)) -> Any:
        if self.parts:
            return tuple(part.zero(zeros) for part in self.parts)
        return dict(zip(("bool", "int", "float"), zeros, strict=True)).get(self.kind)


@dataclass(eq=False)
class Instruction:
    op: str  # a built-in function has its own name here, and not "ExtInst"
    type: Type
    id: int  # 0 if it has no result
    operands: tuple[int, ...]
    site: Site

    @cached_property
    def ids(self) -> tuple[int, ...]:
        """The operands that are values."""
        if self.op.startswith("Image"):  # a mask comes between the fixed operands and the optional ones
            fixed = 3 if "Dref" in self.op or "Gather" in self.op else 2
            return self.operands[:fixed] + self.operands[fixed + 1 :]
        return self.operands[::2] if self.op == "Phi" else self.operands[: LEADING_IDS.get(self.op)]

    def reading(self, newer: Mapping[int, int]) -> Instruction:
        """With other values in place of some."""
        marked = replace(self, operands=tuple(range(len(self.operands))))
        places = set(marked.ids)
        operands = (newer.get(x, x) if i in places else x for i, x in enumerate(self.operands))
        return replace(self, operands=tuple(operands))


@dataclass
class Function:
    id: int
    returns: Type
    parameters: list[Instruction] = field(default_factory=list)
    blocks: dict[int, list[Instruction]] = field(default_factory=dict)  # by label, in the file's order

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks.values() for each in block]

    @cached_property
    def lasting(self) -> set[int]:
        """The results that are used outside the block that makes them."""
        home = {each.id: label for label, block in self.blocks.items() for each in block}
        uses = (
            (label, each, id) for label, block in self.blocks.items() for each in block for id in each.ids
        )
        return {id for label, each, id in uses if id in home and (home[id] != label or each.op == "Phi")}


class EntryPoint(NamedTuple):
    model: int  # its stage, as SPIR-V numbers them
    function: int
    name: str
    interface: list[int]  # its inputs and outputs


class SeveralEntries(InputError):
    choices: list[str]  # by which each can be asked for


def located(site: Site, message: str) -> InputError:
    """An error at a line of the shader."""
    place = PurePath(site.file).name + (f":{site.line}" if site.line else "")
    return InputError(f"{place}: {message}" + (f" (in `{site.code[:120]}`)" if site.code else ""))


class Module:
    """`texts` are the sources by their files' names, where those are not what was compiled.

    `entry` names the entry point, which is needed only if there are several. `prepare` takes out the marks
    that a reader put into the source.
    """

    def __init__(
        self,
        binary: bytes,
        path: str,
        texts: Mapping[str, str] | None = None,
        entry: str | None = None,
        prepare: Callable[[Module], None] = lambda module: None,
    ) -> None:
        self.path = path
        self.types: dict[int, Type] = {}
        self.type_of: dict[int, Type] = {}  # each constant and result
        self.constants: dict[int, Any] = {}
        self.variables: dict[int, Instruction] = {}  # those outside any function
        self.functions: dict[int, Function] = {}
        self.names: dict[Place, str] = {}
        self.relaxed: set[Place] = set()  # what is mediump or lowp
        self.language = ""  # "hlsl" or "wgsl", where it was read from that
        self.halves_are_mediump = False  # if so, `relaxed` alone says what runs in 16 bits
        self.uncontracted: set[Place] = set()  # the results that a compiler may not rewrite
        self.precise: set[Place] = set()  # the variables of which that holds for all that leads to them
        self.library: set[int] = set()  # the functions that the compiler brought
        # Of HLSL: the place that each `Hold` rounds for; each cast's offset; each variable's function.
        self.holds: dict[int, Place] = {}
        self.casts: dict[Place, int] = {}
        self.owners: dict[Place, int] = {}
        self.locations: dict[int, int] = {}
        self.interpolation: dict[Place, set[str]] = {}  # of the varyings that have a qualifier
        self.rounding: dict[Place, str] = {}  # of the results that have a mode of their own
        self.initial: dict[str, Any] = {}  # of uniforms by name, where the compiler dropped the value
        # Whether its GLSL asks for that. The mode does not tell, since Vulkan demands it of every module.
        self.origin_upper_left = False
        self._entries: list[EntryPoint] = []
        self._modes: list[list[int]] = []
        self._declared: set[int] = set()
        self._strings: dict[int, str] = {}
        self.lines = {name: text.split("\n") for name, text in (texts or {}).items()}
        self._site = Site(path, 0)
        try:
            words = np.frombuffer(binary, "<u4" if binary[:1] == b"\x03" else ">u4").tolist()
            self.holds_rows = words[2] >> 16 in ROW_GENERATORS  # whether a matrix is a tuple of its rows
            self._next_id = words[3]
            self._read(_instructions(words))
            prepare(self)
            self._start_at(self._entry_point(entry))
            for function in self.functions.values():
                self._name_results(function)
        except InputError:
            raise
        except (LookupError, ValueError, TypeError, StopIteration):
            raise InputError(f"{path}: this is no whole SPIR-V module with an entry point") from None

    @cached_property
    def takes_derivatives(self) -> bool:
        ops = (each.op for function in self.functions.values() for each in function.instructions)
        return any(op.startswith(("DPd", "Fwidth")) for op in ops)

    @cached_property
    def picks_levels(self) -> bool:
        """Whether a lookup takes its level of detail from derivatives."""
        ops = (each.op for function in self.functions.values() for each in function.instructions)
        return any(op.endswith("ImplicitLod") for op in ops)

    def new_id(self, type: Type) -> int:
        self._next_id += 1
        self.type_of[self._next_id] = type
        return self._next_id

    def has_mode(self, mode: int, *operands: int) -> bool:
        """Whether the entry point has an execution mode."""
        return [self.main.id, mode, *operands] in self._modes

    @property
    def whole_pixel_centres(self) -> bool:
        return self.has_mode(PIXEL_CENTER_INTEGER)

    def _entry_point(self, name: str | None) -> EntryPoint:
        runnable = [each for each in self._entries if each.model in STAGES]
        if self._entries[0] and not runnable:
            raise InputError(f"{self.path}: only vertex and fragment shaders can be run")
        chosen = [each for each in runnable if name in (None, each.name, STAGES[each.model])]
        if len(chosen) != 1:
            listed = ", ".join(f"{each.name} ({STAGES[each.model]})" for each in runnable)
            error = SeveralEntries(f"{self.path}: name one entry point, or its stage, of {listed}")
            names = [each.name for each in runnable]
            error.choices = [x.name if names.count(x.name) == 1 else STAGES[x.model] for x in runnable]
            raise error
        return chosen[0]

    def _start_at(self, entry: EntryPoint) -> None:
        """Keep only the functions, inputs and outputs of one entry point."""
        self.stage, self.main = STAGES[entry.model], self.functions[entry.function]
        if not self._entries[1:]:
            return
        called = [entry.function]
        for id in called:  # which grows
            calls = (each for each in self.functions[id].instructions if each.op == "FunctionCall")
            called += {each.operands[0] for each in calls} - set(called)
        self.functions = {id: self.functions[id] for id in called}
        self.variables = {
            id: each
            for id, each in self.variables.items()
            if id in entry.interface or self.storage(each) not in ("in", "out")
        }

    def _read(self, instructions: Iterator[tuple[str, list[int]]]) -> None:
        for op, words in instructions:
            if op == "Function":
                self._function(words, instructions)
            elif op.startswith("Type"):
                self.types[words[0]] = self._type(op[4:].lower(), *words)
            elif op.startswith(("Constant", "SpecConstant", "Undef")):
                self.constants[words[1]] = self._constant(op.removeprefix("Spec"), words)
            elif op == "Variable":
                self.variables[words[1]] = self._instruction(op, words)
            else:
                self._remark(op, words)

    def _remark(self, op: str, words: list[int]) -> None:
        match op:
            case "String" | "ExtInstImport":
                self._strings[words[0]] = _text(words[1:])
            case "Name" | "MemberName":
                place, rest = _place(op, words)
                self.names[place] = _text(rest).partition("(")[0].replace(RENAMED, "")
            case "Source":
                self.holds_rows |= words[0] in ROW_LANGUAGES
                if words[3:]:
                    text = re.sub(r"\A(// OpModuleProcessed.*\n)+#line 1\n", "", _text(words[3:]))
                    self.lines.setdefault(self._strings[words[2]], text.split("\n"))
            case "Line":
                file, line = self._strings[words[0]], words[1]
                self._site = Site(file, line, "".join(self.lines.get(file, [])[line - 1 : line]).strip())
            case "ExtInst" if self._strings[words[2]] == DEBUG_INFO and words[3] == DEBUG_SOURCE:
                self._strings[words[1]] = self._strings[words[4]]
            case "ExtInst" if self._strings[words[2]] == DEBUG_INFO and words[3] == DEBUG_LINE:
                self._remark("Line", [words[4], self.constants[words[5]]])
            case "EntryPoint":
                name = _text(words[2:])
                self._entries.append(
                    EntryPoint(words[0], words[1], name, words[3 + len(name.encode()) // 4 :])
                )
            case "ExecutionMode":
                self._modes.append(words)
            case "Decorate" | "MemberDecorate":
                place, (decoration, *rest) = _place(op, words)
                if decoration == RELAXED_PRECISION:
                    self.relaxed.add(place)
                elif decoration in (INVARIANT, NO_CONTRACTION):
                    (self.precise if decoration == INVARIANT else self.uncontracted).add(place)
                elif decoration == BUILT_IN and rest[0] in BUILT_IN_NAMES:
                    self.names[place] = BUILT_IN_NAMES[rest[0]]
                elif decoration == BUILT_IN and rest[0] in NAMELESS:
                    self.names.setdefault(place, NAMELESS[rest[0]])
                elif decoration == ROUNDING_MODE:
                    self.rounding[place] = ROUNDING_MODES[rest[0]]
                elif decoration in INTERPOLATIONS:
                    self.interpolation.setdefault(place, set()).add(INTERPOLATIONS[decoration])
                elif decoration == LOCATION and op == "Decorate":
                    self.locations[words[0]] = rest[0]
            case "GroupDecorate" if words[0] in self.relaxed:
                self.relaxed.update(words[1:])

    def _type(self, kind: str, id: int, *words: int) -> Type:
        match kind:
            case "int" | "float":
                return Type(kind, id, width=words[0], signed=kind == "int" and bool(words[1]))
            case "vector" | "matrix" | "array":
                length = self.constants[words[1]] if kind == "array" else words[1]
                if length > LONGEST_ARRAY:
                    raise located(
                        self._site, f"an array of {length:,} is past the limit of {LONGEST_ARRAY:,}"
                    )
                return Type(kind, id, (self.types[words[0]],) * length)
            case "pointer" if words[0] == BY_ADDRESS:
                raise InputError(f"{self.path}: a buffer that is reached by its address is not supported")
            case "struct" | "pointer":
                return Type(kind, id, tuple(self.types[word] for word in words[kind == "pointer" :]))
            case "image":
                image = IMAGES.get((words[1], words[3], words[4]), "other")
                return Type(
                    kind, id, image=image, whole=self.types[words[0]].kind == "int", shadow=words[2] == 1
                )
            case "sampledimage":
                return self.types[words[0]]
        return Type(kind, id)

    def _constant(self, op: str, words: list[int]) -> Any:
        type, digits = self.types[words[0]], words[2:]
        self.type_of[words[1]] = type
        if op == "ConstantOp":
            raise located(self._site, "arithmetic on specialization constants is not supported")
        if op == "ConstantComposite":
            return tuple(self.constants[id] for id in digits)
        if op == "Constant":
            letter = "f" if type.kind == "float" else "i" if type.signed else "u"
            x = np.array(digits, "<u4").view(f"<{letter}{type.width // 8}")[0].item()
            return Double(x) if (type.kind, type.width) == ("float", 64) else x
        return True if op == "ConstantTrue" else type.zero()

    def _function(self, header: list[int], instructions: Iterator[tuple[str, list[int]]]) -> None:
        function = self.functions[header[1]] = Function(header[1], self.types[header[0]])
        block = function.parameters
        for op, words in instructions:
            if op == "FunctionEnd":
                return
            if op == "Label":
                block = function.blocks[words[0]] = []
            elif op in ("Line", "NoLine", "Nop", "LoopMerge", "SelectionMerge"):
                self._remark(op, words)
            elif op != "ExtInst" or not self._strings[words[2]].startswith("NonSemantic."):
                block.append(self._instruction(op, words))
            else:
                self._remark(op, words)
        raise ValueError

    def _instruction(self, op: str, words: list[int]) -> Instruction:
        if op in NO_RESULT or op.isdigit():
            return Instruction(op, Type("void"), 0, tuple(words), self._site)
        type, id, *operands = words
        self.type_of[id] = self.types[type]
        if op == "Variable":
            self._declared.add(id)
        if op == "ExtInst":
            library, number, *operands = operands
            known = BUILT_INS if self._strings[library] == "GLSL.std.450" else {}
            op = known.get(number, f"{number} of {self._strings[library]}")
        return Instruction(op, self.types[type], id, tuple(operands), self._site)

    def _name_results(self, function: Function) -> None:
        """Give each instruction the variable that its result ends up in, or else its function's name."""
        own, made = self.names.get(function.id, "main"), {each.id: each for each in function.instructions}
        goes_to: dict[Place, str] = {}
        for each in reversed(function.instructions):
            name = goes_to.get(each.id, own)
            if each.op in ("BranchConditional", "Switch"):
                name = goes_to.get(each.ids[0], "the condition")
            if each.op == "Store":
                target = self._stored_in(each.operands[0], made)
                name = goes_to.get(target, own) if self.is_temporary(target) else self.names[target]
            if each.op == "Hold":
                name = self.names.get(self.holds[each.id], name)
            goes_to |= dict.fromkeys(each.ids, name)
            if each.op == "FunctionCall":
                pairs = zip(each.ids[1:], self.functions[each.ids[0]].parameters, strict=True)
                goes_to |= {argument: self.names.get(formal.id, name) for argument, formal in pairs}
            each.site = each.site._replace(variable=name, function=own)

    def _stored_in(self, pointer: int, made: dict[int, Instruction]) -> Place:
        """The variable; or the member, such as gl_Position, of a block that has no name."""
        indices: Sequence[int] = ()
        while pointer in made and made[pointer].op.endswith("AccessChain"):
            pointer, *indices = made[pointer].operands
        if indices and self.names.get(pointer) == "" and self.type_at(pointer).kind == "struct":
            return self.type_at(pointer).id, self.constants[indices[0]]
        return pointer

    def is_temporary(self, id: Place) -> bool:
        """Whether the compiler made this variable, for an argument or the result of `?:`."""
        return self.names.get(id, "") in ("", "param")

    def type_at(self, place: Place) -> Type:
        """What a variable, a parameter or a member holds, or a function returns."""
        if isinstance(place, tuple):
            return self.types[place[0]].parts[place[1]]
        type = self.functions[place].returns if place in self.functions else self.type_of[place]
        return type.parts[0] if type.kind == "pointer" else type

    def is_variable(self, id: int) -> bool:
        return id in self._declared

    def storage(self, variable: Instruction) -> str:
        return STORAGE.get(variable.operands[0], "local")


def _instructions(words: list[int]) -> Iterator[tuple[str, list[int]]]:
    if words[0] != MAGIC:
        raise ValueError
    at = 5
    while at < len(words):
        length, code = divmod(words[at], 2**16)
        if not 0 < length <= len(words) - at:
            raise ValueError
        yield OPCODES.get(code, str(code)), words[at + 1 : at + length]
        at += length


def _place(op: str, words: list[int]) -> tuple[Place, list[int]]:
    return ((words[0], words[1]), words[2:]) if op.startswith("Member") else (words[0], words[1:])


def _text(words: list[int]) -> str:
    return np.array(words, "<u4").tobytes().partition(b"\0")[0].decode(errors="replace")
