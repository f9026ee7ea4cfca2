"""Which instructions a driver may simplify: those that `precise` and `invariant` do not protect."""

from collections import defaultdict
from functools import lru_cache

from precision.languages.spirv.module import Instruction, Module, Place
from precision.languages.spirv.raising import member_of

SIMPLIFIED = ("FAdd", "FSub", "FNegate", "FMul", "VectorTimesScalar")


@lru_cache(16)
def unprotected(module: Module) -> list[Instruction]:
    instructions = (each for function in module.functions.values() for each in function.instructions)
    protected = module.uncontracted | _leading_to(module, module.precise)
    return [x for x in instructions if x.op in SIMPLIFIED and x.id not in protected]


def _leading_to(module: Module, places: set[Place]) -> set[Place]:
    """All that some variables are computed from. In HLSL that goes into calls, but on Mesa 25 it does not."""
    sources: dict[Place, set[Place]] = defaultdict(set)
    for function in module.functions.values() if places else ():
        chains = {each.id: each for each in function.instructions if each.op.endswith("AccessChain")}
        for each in function.instructions:
            sources[each.id] |= set(each.ids)
            if each.op == "Store":
                target, value = each.ids
                while target in chains:
                    sources[member_of(module, chains[target])].add(value)
                    target = chains[target].ids[0]
                sources[target].add(value)
            elif each.op == "Hold":
                sources[module.holds[each.id]].add(each.id)
            elif module.language != "hlsl":
                continue
            elif each.op == "ReturnValue":
                sources[function.id].add(each.ids[0])
            elif each.op == "FunctionCall":
                for x, parameter in zip(each.ids[1:], module.functions[each.ids[0]].parameters, strict=True):
                    sources[parameter.id].add(x)
                    sources[x] |= {parameter.id} if parameter.type.kind == "pointer" else set()
    found = list(places)
    seen = set(found)
    for place in found:  # which grows
        found += sources[place] - seen
        seen |= sources[place]
    return seen
