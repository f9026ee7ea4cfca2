"""A shader's inputs and outputs, under the names that a user knows them by."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from precision.graph.tracing import Shape, component_name
from precision.languages.spirv.module import Instruction, Module, Place, Type


class Port(NamedTuple):
    """A number, a vector, a matrix, an array of those, or a sampler. Each member of a struct is its own."""

    name: str  # such as "lights[0].color"
    type: Type
    storage: str  # "in", "uniform" or "out"
    variable: int
    place: Place  # where its precision is declared
    path: tuple[int, ...]  # within its variable

    @property
    def kind(self) -> str:
        return self.type.scalar.kind

    @property
    def shape(self) -> Shape:
        """As an array. A matrix is given row by row, and a sampler that is an input is one colour."""
        return (4,) if self.kind == "image" else _shape(self.type)

    def spellings(self, index: Shape) -> list[str]:
        """The names of one scalar, as GLSL has them: `c[0].y` or `c[0][1]`, and a matrix's column first."""
        type, shape = self.type, self.shape
        while type.kind == "array":
            type = type.parts[0]
        if type.kind == "matrix":
            index, shape = (*index[:-2], index[-1], index[-2]), (*shape[:-2], shape[-1], shape[-2])
        within = self.name + "".join(f"[{i}]" for i in index[:-1])
        names = [
            component_name(within, index[-1:], shape[-1:]),
            within + "".join(f"[{i}]" for i in index[-1:]),
        ]
        is_lone = shape[:1] == (1,)  # the one element of an array goes by the array's name too
        return names + [component_name(self.name, index[1:], shape[1:])] * is_lone


def _shape(type: Type) -> Shape:
    if type.kind == "matrix":
        return len(type.parts[0].parts), len(type.parts)
    return (len(type.parts), *_shape(type.parts[0])) if type.parts else ()


def ports(module: Module, storages: Collection[str]) -> Iterator[Port]:
    def within(port: Port) -> Iterator[Port]:
        if port.kind in ("float", "int", "bool") or port.type.kind == "image":
            yield port
            return
        for i, part in enumerate(port.type.parts):
            place = (port.type.id, i) if port.type.kind == "struct" else port.place
            step = f".{module.names.get(place) or i}" if port.type.kind == "struct" else f"[{i}]"
            name = (port.name + step).lstrip(".")
            yield from within(port._replace(name=name, type=part, place=place, path=(*port.path, i)))

    for id, variable in module.variables.items():
        if (storage := module.storage(variable)) in storages:
            yield from within(Port(_name(module, variable), variable.type.parts[0], storage, id, id, ()))


def _name(module: Module, variable: Instruction) -> str:
    """A block with no name of its own lends its members none. A file stripped of names has numbers."""
    storage, id = module.storage(variable), variable.id
    return module.names.get(id, f"{storage}{module.locations.get(id, id)}")


def taken_apart(type: Type, part: Callable[[Shape], Any], index: Shape = ()) -> Any:
    """A port's value as the interpreter holds it, from a function that gives the scalar at each index."""
    if type.kind == "matrix":
        rows, columns = map(range, _shape(type))
        return tuple(tuple(part((*index, row, column)) for row in rows) for column in columns)
    if type.parts:
        return tuple(taken_apart(its, part, (*index, i)) for i, its in enumerate(type.parts))
    return part(index)
