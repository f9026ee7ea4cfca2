"""The precision of each operation, where only declarations have one: in HLSL, or as `tune` would choose.

An operation has the highest precision among its operands, of which a literal has none.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from precision.languages.spirv.module import Instruction, Module, Place
from precision.languages.spirv.raising import Raisers, member_of


def float_places(module: Module) -> Iterator[Place]:
    """Each variable, member, parameter, function and cast of the source that holds floats."""
    own = [each for id, each in module.functions.items() if id not in module.library]
    variables = [x.id for function in own for x in function.instructions if x.op == "Variable"]
    structs = (each for each in module.types.values() if each.kind == "struct")
    places: list[Place] = [
        *module.variables,
        *(id for id in variables if not module.is_temporary(id)),
        *((struct.id, i) for struct in structs for i in range(len(struct.parts))),
        *(function.id for function in own),
        *(x.id for function in own for x in function.parameters),
        *module.holds.values(),
    ]
    return (place for place in dict.fromkeys(places) if module.type_at(place).scalar.kind == "float")


def narrowings(module: Module) -> list[Instruction]:
    """The conversions to 16 bits that the source spells out. HLSL's are among its `casts`."""
    own = (x for id, f in module.functions.items() if id not in module.library for x in f.instructions)
    conversions = (x for x in own if x.op == "FConvert" and module.language != "hlsl")
    return [each for each in conversions if is_half(module, each.id)]


def lowered(module: Module, chosen: Mapping[Place, int]) -> tuple[frozenset[Place], Raisers]:
    """All that is mediump if the `chosen` places are, and which of those, by their numbers, raise each."""
    sources: dict[Place, set[Place]] = defaultdict(set, {place: {place} for place in float_places(module)})
    declared = set(sources)
    instructions = [
        x for id, f in module.functions.items() if id not in module.library for x in f.instructions
    ]
    texels = {each.id for each in instructions if each.op.startswith("Image")}
    independent = texels | {each.id for each in narrowings(module)}  # of their operands' precision
    for each in instructions:
        if each.op == "Store":
            if (target := each.ids[0]) not in declared and module.is_variable(target):
                sources[target] |= sources[each.ids[1]]
        elif each.type.scalar.kind != "float" and each.type.kind != "pointer":
            continue
        elif each.id in independent or (
            each.op == "FConvert" and each.ids[0] in texels and is_half(module, each.id)
        ):
            sources[each.id] = {each.id}
        else:
            sources[each.id] = sources[each.id].union(*(sources[x] for x in _takes_from(module, each)))

    def is_low(place: Place) -> bool:
        return place in chosen or is_half(module, place) or place in module.relaxed

    relaxed = {place for place, own in sources.items() if own and all(map(is_low, own))}
    raisers = {place: frozenset(chosen[x] for x in sources[place] if x in chosen) for place in relaxed}
    if not chosen:  # a library's functions are as their types say
        inner = (
            x
            for id in module.library
            for f in [module.functions[id]]
            for x in (*f.parameters, *f.instructions)
        )
        relaxed |= {each.id for each in inner if each.id and is_half(module, each.id)}
    return frozenset(relaxed), raisers


def is_half(module: Module, place: Place) -> bool:
    scalar = module.type_at(place).scalar
    return (scalar.kind, scalar.width) == ("float", 16)


def _takes_from(module: Module, instruction: Instruction) -> tuple[Place, ...]:
    op, ids = instruction.op, instruction.ids
    if op == "Hold":
        return (module.holds[instruction.id],)
    if op.endswith("AccessChain") or op == "CompositeExtract":
        return (member_of(module, instruction),)
    return ids[:1] if op == "FunctionCall" and ids[0] not in module.library else ids
