"""Slang's module, put back as its source is written: with its variables, names, lines and precisions.

Slang keeps no variable that it can do without, but its debug information has a store for each assignment.
That store, and each cast, becomes a `Hold`: an instruction of ours, which rounds as a variable would.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

from precision.graph.source import Site
from precision.languages.hlsl import source
from precision.languages.spirv.choices import lowered
from precision.languages.spirv.module import Function, Instruction, Module, Place
from precision.languages.spirv.raising import member_of

CAST = "prcsn_cast"  # the function that marks one
DEBUG = "_dbgvar_"  # before the name of a variable that only a debugger would read
OUTPUT = "entryPointParam_"


def as_written(module: Module, files: Mapping[str, tuple[str, str]], code: str) -> None:
    """`files` gives the name and the text of each that was compiled, and `code` is all of them."""
    module.language, module.origin_upper_left, module.halves_are_mediump = "hlsl", True, True
    lines = {compiled: (name, re.split(r"\r\n?|\n", text)) for compiled, (name, text) in files.items()}

    def placed(site: Site) -> Site:
        name, own = lines.get(PurePath(site.file.replace("\\", "/")).name, (module.path, []))
        return Site(name, site.line * bool(own), "".join(own[site.line - 1 : site.line]).strip())

    markers = {id for id in module.functions if module.names.get(id) == CAST}
    written = {each.name for each in source.functions(code)}
    module.functions = {id: _with_holds(module, x, markers) for id, x in module.functions.items()}
    module.functions = {id: x for id, x in module.functions.items() if id not in markers}
    for id, function in module.functions.items():
        if module.names.get(id, "").rpartition(".")[2] not in written:
            module.library.add(id)
        for each in function.instructions:
            each.site = placed(each.site)
            if each.op != "Variable":  # Slang names a result after some variable that it is in
                module.names.pop(each.id, None)
    _rename(module)
    precise = set(re.findall(r"\bprecise\s+(?:\w+\s+)*?(\w+)\s*[=;:,(\[)]", code))
    module.precise |= {place for place, name in module.names.items() if name.split(".")[-1] in precise}
    module.relaxed = set(lowered(module, {})[0])


def _with_holds(module: Module, function: Function, markers: set[int]) -> Function:
    # Each pointer into a debugger's variable, with the place that it points to.
    debug: dict[Place, Place] = {}
    newer: dict[int, int] = {}  # the Hold that stands for a result from there on

    def rewritten(block: list[Instruction]) -> Iterator[Instruction]:
        loose: dict[int, Instruction] = {}  # the block's results that no variable holds yet
        for each in block:
            each = each.reading(newer)
            target = each.operands[0] if each.operands else 0
            if each.op == "Variable" and module.names.get(each.id, "").startswith(DEBUG):
                module.names[each.id], debug[each.id] = module.names[each.id].removeprefix(DEBUG), each.id
                module.owners[each.id] = function.id
            elif each.op == "AccessChain" and target in debug:
                debug[each.id] = debug.get(place := member_of(module, each), place)
            elif each.op == "Store" and target in debug:
                if (made := loose.pop(each.ids[1], None)) and made.type.scalar.kind == "float":
                    id = newer[made.id] = module.new_id(made.type)
                    module.holds[id] = debug[target]
                    yield Instruction("Hold", made.type, id, (made.id,), each.site)
            elif each.op == "FunctionCall" and target in markers:
                module.holds[each.id], module.casts[each.id] = each.id, module.constants[each.operands[2]]
                loose[each.id] = each
                yield replace(each, op="Hold", operands=each.operands[1:2])
            else:
                loose[each.id] = each
                yield each

    return replace(function, blocks={label: list(rewritten(x)) for label, x in function.blocks.items()})


def _rename(module: Module) -> None:
    """The members of a cbuffer are global names, and a result with no name is known by its semantic."""
    for id, variable in module.variables.items():
        name, type = module.names.get(id, ""), module.names.get(variable.type.parts[0].id, "")
        if type.startswith(("SLANG_ParameterGroup_", "GlobalParams", "EntryPointParams")):
            module.names[id] = ""
        elif name in ("base_vertex", "base_instance"):  # which Slang takes from Vulkan's indices
            module.initial[name] = 0
        elif name.startswith(OUTPUT):
            module.names[id] = name.partition(".")[2] or "SV_Target"
