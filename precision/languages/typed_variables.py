"""The variables whose precision can be chosen, where that is a matter of types: in HLSL, WGSL and SPIR-V."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from precision.languages.glsl import without_comments
from precision.languages.hlsl import source
from precision.languages.programs import line_at
from precision.languages.qualifiers import DIRECTIVE, RESULT, Declaration, Key, linked
from precision.languages.spirv.choices import float_places, is_half, narrowings
from precision.languages.spirv.module import BUILT_IN_NAMES, Module, Place, Type
from precision.languages.spirv.raising import member_of

LAYOUT = re.compile(r"_(std140|std430|natural|logical)$")  # Slang's, after the name of a struct in a buffer


class Found(NamedTuple):
    name: str
    places: frozenset[Place]
    declarations: tuple[Declaration, ...]  # with no text to change, one that has just its line
    is_shared: bool = False  # with code that was not compiled


def _places(module: Module) -> dict[Key, list[Place]]:
    """By the function or struct that declares each, and its name. A cast's name is its offset."""
    owners: dict[Place, int] = dict(module.owners)
    for id, function in module.functions.items():
        owners |= dict.fromkeys((x.id for x in (*function.parameters, *function.instructions)), id)
    found: dict[Key, list[Place]] = defaultdict(list)
    for place in float_places(module):
        name = module.names.get(place, "")
        if place in module.casts:
            found["", module.casts[place]].append(place)
        elif place in module.functions:
            found[name, RESULT].append(place)
        elif name and name not in BUILT_IN_NAMES.values():
            owner = module.names.get(place[0] if isinstance(place, tuple) else owners.get(place, 0), "")
            owner = LAYOUT.sub("", owner).removeprefix("SLANG_ParameterGroup_")
            found[re.sub(r"^(GlobalParams|gl_DefaultUniformBlock)$", "", owner), name].append(place)
    return found


def _name(module: Module, key: Key) -> str:
    owner, name = key
    if name == RESULT:
        return owner + RESULT
    return str(name) if owner in ("", module.names.get(module.main.id)) else f"{owner}.{name}"


def in_module(module: Module) -> list[Found]:
    """With no text, each is placed at the first line that uses it."""
    lines: dict[Place, int] = {}
    for function in module.functions.values():
        # naga loads an entry point's inputs before its first line, and makes a struct of them.
        loaded: dict[Place, Place] = {x.id: x.ids[0] for x in function.instructions if x.op == "Load"}
        for each in (x for x in function.instructions if x.site.line and x.op != "Variable"):
            members: list[Place] = []
            if each.op.endswith("AccessChain") or each.op == "CompositeExtract":
                members = [member_of(module, each)]
            for place in (*each.ids, *members, *([function.id] * (each.op == "ReturnValue"))):
                lines.setdefault(loaded.get(place, place), each.site.line)
    casts = defaultdict[int, list[Place]](list)
    for each in narrowings(module):
        casts[each.site.line].append(each.id)

    def placed(key: Key, places: list[Place], line: int) -> Found:
        return Found(_name(module, key), frozenset(places), (Declaration((key,), line, 0, 0, "", False),))

    found = [placed(("", "cast"), places, line) for line, places in casts.items()]
    for key, places in _places(module).items():
        found.append(placed(key, places, min((lines[x] for x in places if x in lines), default=0)))
    return sorted(found, key=lambda each: each.declarations[0].line)


def in_hlsl(module: Module, text: str) -> Iterator[Found]:
    """A uniform that is a float stays one, since its buffer's layout is the program's."""
    code, made = without_comments(text), _places(module)
    _add_ports(module, code, made)
    uniforms = {
        x
        for id, each in module.variables.items()
        if module.storage(each) == "uniform"
        for x in _members(each.type)
    }
    words, functions = _shared(module, code)
    for group in linked(each for each in source.declarations(code) if made.keys() & set(each.keys)):
        keys = list(dict.fromkeys(key for each in group for key in each.keys))
        places = frozenset(place for key in keys for place in made.get(key, ()))
        if any(place in uniforms and not is_half(module, place) for place in places):
            continue
        named = [key for key in keys if isinstance(key[1], str)]
        is_shared = any(owner in functions or name in words for owner, name in named)
        yield Found(", ".join(_name(module, key) for key in named), places, tuple(group), is_shared)


def _members(type: Type) -> Iterator[Place]:
    for i, part in enumerate(type.parts if type.kind == "struct" else type.parts[:1]):
        yield from [(type.id, i)] * (type.kind == "struct")
        yield from _members(part)


def _add_ports(module: Module, code: str, made: dict[Key, list[Place]]) -> None:
    """Slang makes a global of each parameter and result of the entry point, and of each member of those."""
    main = module.names[module.main.id]
    header = " ".join(code[each.start : each.body] for each in source.functions(code) if each.name == main)
    structs = [name for name in source.blocks(code) if re.search(rf"\b{name}\b", header)]
    for id, variable in module.variables.items():
        if module.storage(variable) in ("in", "out") and id in made.get(
            ("", name := module.names.get(id, "")), ()
        ):
            is_parameter = name in re.findall(r"\w+", header)
            keys = [(owner, name.rpartition(".")[2]) for owner in ([main] if is_parameter else structs)]
            for key in [(main, RESULT)] if name == "SV_Target" else keys:
                made[key].append(id)


def _shared(module: Module, code: str) -> tuple[set[str], set[str]]:
    """The words under an `#if` that was not taken, and the functions that code which did not run calls."""
    sites = (each.site for function in module.functions.values() for each in function.instructions)
    lines = {site.line for site in sites if site.file == module.path}
    cuts = [d.end() for d in DIRECTIVE.finditer(code) if d[1].startswith(("if", "el", "endif"))]
    bodies = [each for each in source.functions(code) if each.name in module.names.values()]
    words: set[str] = set()
    for start, end in pairwise(cuts):
        is_within = any(each.body < start and end < each.end for each in bodies)
        is_conditional = not code[:start].rpartition("\n")[2].lstrip("# \t").startswith("endif")
        if is_within and is_conditional and lines.isdisjoint(range(line_at(code, start), line_at(code, end))):
            words |= set(re.findall(r"\w+", code[start:end]))
    uses = {each.name: set(re.findall(r"\w+", code[each.body : each.end])) for each in source.functions(code)}
    functions = list(
        (source.entry_points(code).keys() - {module.names[module.main.id]}) | (words & uses.keys())
    )
    for name in functions:  # which grows
        functions += (uses[name] & uses.keys()) - set(functions)
    globals_ = {
        module.names.get(id, "") for id, x in module.variables.items() if module.storage(x) == "local"
    }
    return words | {word for name in functions for word in uses[name] & globals_}, set(functions)
