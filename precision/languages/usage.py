"""Which of a module's inputs it reads, and what it first does with each."""

from collections import defaultdict
from collections.abc import Iterable

from precision.languages.spirv.interface import Port
from precision.languages.spirv.module import Instruction, Module

PASSING = {"Load", "CopyObject", "VectorShuffle", "CompositeExtract", "FNegate", "SampledImage", "Image"}
PASSING |= {"Hold", "FConvert"}
Access = tuple[int, tuple[int | None, ...]]  # a variable, and the indices into it; None for one that varies


def uses_of(module: Module, ports: Iterable[Port]) -> dict[str, set[str]]:
    """By the name of each input that is read: the instructions that take it, or one of these words:
    "coordinate", "divisor", "exponent"."""
    origins: dict[int, Access] = {id: (id, ()) for id in module.variables}
    uses = defaultdict[Access, set[str]](set)
    for each in (each for function in module.functions.values() for each in function.instructions):
        for position, id in enumerate(each.ids):
            if id not in origins:
                continue
            variable, path = origins[id]
            if each.op.endswith("AccessChain") and not position:
                origins[each.id] = variable, (*path, *map(module.constants.get, each.ids[1:]))
            elif each.op in PASSING and (each.op, position) != ("SampledImage", 1):  # which is the sampler
                origins[each.id] = origins[id]
            else:
                uses[origins[id]].add(_use(each, position))
    found = defaultdict[str, set[str]](set)
    for port in ports:
        for (variable, path), words in uses.items():
            if variable == port.variable and all(i in (None, j) for i, j in zip(path, port.path)):  # noqa: B905
                found[port.name] |= words
    return dict(found)


def _use(instruction: Instruction, position: int) -> str:
    if position == 1 and instruction.op.startswith("ImageSample"):
        return "coordinate"
    if position == 1 and instruction.op in ("FDiv", "FMod", "SDiv", "UDiv", "SMod", "UMod"):
        return "divisor"
    return "exponent" if position == 1 and instruction.op == "Pow" else instruction.op
