"""A shader's inputs and outputs, under the names that a user knows them by."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import reduce
from typing import Any, NamedTuple

from precision.graph.tracing import Shape, component_name
from precision.languages.spirv.module import Instruction, Module, Place, Type
from precision.languages.spirv.values import element

SLANG_WRAPPER = re.compile("_(Array|MatrixStorage)_")  # a struct that Slang puts around a buffer's member


class Port(NamedTuple):
    """A number, a vector, a matrix, an array of those, or a sampler. Each member of a struct is its own."""

    name: str  # such as "lights[0].color"
    type: Type
    storage: str  # "in", "uniform" or "out"
    variable: int
    place: Place  # where its precision is declared
    path: tuple[int, ...]  # within its variable
    by_columns: bool = False  # whether it is matrices that the module holds column by column

    @property
    def kind(self) -> str:
        return self.type.scalar.kind

    @property
    def shape(self) -> Shape:
        """As an array. A matrix is given row by row, and a sampler that is an input is one colour."""
        return (4,) if self.kind == "image" else self._turned(_shape(self.type))

    def _turned(self, index: Shape) -> Shape:
        """From the module's order to the user's, or back."""
        return (*index[:-2], index[-1], index[-2]) if self.by_columns else index

    def spellings(self, index: Shape) -> list[str]:
        """The names of one scalar as in the source: `c[0].y` or `c[0][1]`; in GLSL, the column first."""
        index, shape = self._turned(index), self._turned(self.shape)
        within = self.name + "".join(f"[{i}]" for i in index[:-1])
        names = [
            component_name(within, index[-1:], shape[-1:]),
            within + "".join(f"[{i}]" for i in index[-1:]),
        ]
        is_lone = shape[:1] == (1,)  # the one element of an array goes by the array's name too
        if self.storage == "in" and "." in self.name:  # a member of HLSL's input struct, by its own name
            names += [name.partition(".")[2] for name in names]
        return names + [component_name(self.name, index[1:], shape[1:])] * is_lone

    def built(self, part: Callable[[Shape], Any]) -> Any:
        """Its value as the interpreter holds it, from a function that gives the scalar at each index."""

        def within(type: Type, index: Shape) -> Any:
            parts = tuple(within(its, (*index, i)) for i, its in enumerate(type.parts))
            return parts or part(self._turned(index))

        return within(self.type, ())


def _shape(type: Type) -> Shape:
    return (len(type.parts), *_shape(type.parts[0])) if type.parts else ()


def _has_matrices(type: Type) -> bool:
    return type.kind == "matrix" or (type.kind == "array" and _has_matrices(type.parts[0]))


def _wraps(module: Module, type: Type) -> bool:
    """Whether it is the struct that naga puts around a uniform."""
    return (
        bool(module.names)
        and type.kind == "struct"
        and len(type.parts) == 1
        and (type.id, 0) not in module.names
    )


def ports(module: Module, storages: Collection[str]) -> Iterator[Port]:
    def within(port: Port) -> Iterator[Port]:
        if port.kind in ("float", "int", "bool") or port.type.kind == "image":
            yield port._replace(by_columns=not module.holds_rows) if _has_matrices(port.type) else port
            return
        own = module.names.get(port.type.id, "")
        for i, part in enumerate(port.type.parts):
            place = (port.type.id, i) if port.type.kind == "struct" else port.place
            inner = port._replace(type=part, place=place, path=(*port.path, i))
            if SLANG_WRAPPER.match(own):
                yield from within(inner._replace(by_columns=bool(re.match("_Matrix.*ColMajor", own))))
            elif not own and _wraps(module, port.type):
                yield from within(inner)
            else:
                step = f".{module.names.get(place) or i}" if port.type.kind == "struct" else f"[{i}]"
                yield from within(inner._replace(name=(port.name + step).lstrip(".")))

    for id, variable in module.variables.items():
        if (storage := module.storage(variable)) in storages:
            yield from within(Port(_name(module, variable), variable.type.parts[0], storage, id, id, ()))


def initial_values(module: Module) -> dict[str, Any]:
    """What the source gives its uniforms, by name."""
    return module.initial | {
        port.name: reduce(element, port.path, module.constants[id])
        for port in ports(module, ("uniform",))
        for id in module.variables[port.variable].operands[1:]
    }


def _name(module: Module, variable: Instruction) -> str:
    """A block with no name of its own lends its members none. A file stripped of names has numbers."""
    storage, id = module.storage(variable), variable.id
    return module.names.get(id, f"{storage}{module.locations.get(id, id)}")
