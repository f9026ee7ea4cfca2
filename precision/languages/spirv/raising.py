"""What else becomes highp when some declarations do, by GLSL's rule and with no new compilation.

An operation has the highest precision among its operands. One whose operands have none takes its consumer's.
"""

from collections import defaultdict
from collections.abc import Mapping

from precision.languages.spirv.module import Function, Instruction, Module, Place

Raisers = dict[Place, frozenset[int]]  # for each place, the variables of which any one makes it highp


def raisers_of(module: Module, declared: Mapping[Place, int]) -> Raisers:
    """`declared` numbers the variables, members and functions that may become highp."""
    raisers: Raisers = defaultdict(frozenset, {place: frozenset([n]) for place, n in declared.items()})
    for function in module.functions.values():
        _forward(module, function, raisers)
        _backward(module, function, raisers)
    return raisers


def narrowing_integers(module: Module) -> dict[int, set[Place]]:
    """For each float result that is mediump only because some integers are, those integers."""
    instructions = (each for function in module.functions.values() for each in function.instructions)
    narrow = [x for x in instructions if x.id in module.relaxed and x.type.scalar.kind == "float"]
    if not any(x.op in ("ConvertSToF", "ConvertUToF") for x in narrow):
        return {}
    places = [x for x in module.names if x in module.relaxed and not module.is_temporary(x)]
    integers = {place for place in places if module.type_at(place).scalar.kind == "int"}
    raisers = raisers_of(module, {place: n for n, place in enumerate(places)})
    causes = {x.id: {places[n] for n in raisers[x.id]} for x in narrow}
    return {id: own for id, own in causes.items() if own and own <= integers}


def temporaries(module: Module) -> set[Place]:
    """What the compiler keeps the result of `?:` or `return` in. That is rounded before, or after."""
    variables = (
        each.id for f in module.functions.values() for each in f.instructions if each.op == "Variable"
    )
    return {id for id in variables if id not in module.names}


def _forward(module: Module, function: Function, raisers: Raisers) -> None:
    for each in function.instructions:
        if each.op == "Store":
            target, value = each.ids
            if target not in module.names and module.is_variable(target):
                raisers[target] |= raisers[value]
        elif each.op == "FunctionCall":
            called, *arguments = each.ids
            for argument, parameter in zip(arguments, module.functions[called].parameters, strict=True):
                if module.names.get(argument) == "param":
                    raisers[argument] |= raisers[parameter.id]
        if each.id and each.type.scalar.kind != "bool":
            for source in _sources(module, each):
                raisers[each.id] |= raisers[source]


def _sources(module: Module, instruction: Instruction) -> tuple[Place, ...]:
    """What an instruction takes its precision from."""
    op, ids = instruction.op, instruction.ids
    if op.endswith("AccessChain") or op == "CompositeExtract":
        return (member_of(module, instruction),)
    return ids[:1] if op.startswith(("Image", "FunctionCall", "VectorExtract")) else ids


def member_of(module: Module, instruction: Instruction) -> Place:
    """The innermost struct member on the path of an access chain or an extraction, or else its base."""
    base, *indices = instruction.operands
    place: Place = base
    if not (type := module.type_of.get(base)):  # the result of an instruction that is not known
        return place
    if instruction.op != "CompositeExtract":
        type, indices = type.parts[0], [module.constants.get(id, 0) for id in indices]
    for index in indices:
        if not type.parts:  # an array with no fixed length
            break
        place, type = (
            ((type.id, index), type.parts[index]) if type.kind == "struct" else (place, type.parts[0])
        )
    return place


def _backward(module: Module, function: Function, raisers: Raisers) -> None:
    free: set[int] = set()  # results that have no precision of their own
    for each in function.instructions:
        from_none = each.op not in ("Load", "FunctionCall", "Variable") and all(
            id in free or id in module.constants for id in each.ids
        )
        if from_none or each.type.scalar.kind == "bool":
            free.add(each.id)
    for each in reversed(function.instructions):
        (consumer,) = {"Store": each.operands[:1], "ReturnValue": (function.id,)}.get(each.op, (each.id,))
        if each.id not in free or each.type.scalar.kind != "bool":
            for id in free.intersection(each.ids):
                raisers[id] |= raisers[consumer]
