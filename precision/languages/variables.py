"""The variables of a GLSL shader whose precision can be chosen, and the shader with a choice made."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from precision.errors import InputError, unknown
from precision.languages.glsl import check_takes_qualifiers
from precision.languages.qualifiers import (
    RESULT,
    Declaration,
    Key,
    compiled_code,
    declarations,
    places,
    rewritten,
)
from precision.languages.shader import Shader
from precision.languages.spirv.module import Module, Place
from precision.languages.spirv.raising import Raisers, narrowing_integers, raisers_of, temporaries


@dataclass(frozen=True)
class Variable:
    """What has one precision: a variable, those of one name in a function, or those of one declaration."""

    name: str  # such as "uv", "a, b", "shade.x", "shade()" for its result, or "Light.color"
    keys: frozenset[Key]
    declarations: tuple[Declaration, ...]
    is_highp: bool  # as the shader is written
    is_in_uncompiled_code: bool  # named under an `#if` that was not taken, where it may need more precision

    @property
    def line(self) -> int:
        return self.declarations[0].line


def variables_of(shader: Shader) -> list[Variable]:
    """In the order of the text. What a macro or an included file declares is left out.

    So are integers, which are exact here, but for mediump ones that make a float mediump.
    """
    if shader.text is None:
        raise InputError(f"{shader.path}: qualifiers can be changed only in GLSL, and this is SPIR-V")
    module, made, groups = shader.module, places(shader.module), dict[Key, list[Declaration]]()
    code, left_out = compiled_code(shader.text, lambda text: shader.with_text(text).module)
    for declaration in declarations(code):
        if made.keys() & set(declaration.keys):
            linked = {each for key in declaration.keys for each in groups.get(key, ())}
            group = [*sorted(linked, key=lambda each: each.start), declaration]
            groups |= {key: group for each in group for key in each.keys}
    found, narrowing = [], set[Place]().union(*narrowing_integers(module).values())
    for group in {group[0]: group for group in groups.values()}.values():
        if any(each.has_macro for each in group):
            continue
        keys = [key for key in dict.fromkeys(key for each in group for key in each.keys) if key in made]
        own = [place for key in keys for place in made[key]]
        if all(module.type_at(place).scalar.kind == "int" and place not in narrowing for place in own):
            continue
        name = ", ".join(_name(module, key, made[key][0]) for key in keys)
        is_named = not left_out.isdisjoint(map(module.names.get, own))
        found.append(Variable(name, frozenset(keys), tuple(group), module.relaxed.isdisjoint(own), is_named))
    repeated = Counter(variable.name for variable in found)
    return [replace(v, name=f"{v.name}:{v.line}") if repeated[v.name] > 1 else v for v in found]


def _name(module: Module, key: Key, place: Place) -> str:
    owner, name = key
    if name == RESULT:
        return owner + RESULT
    own = module.names.get(place, str(name))
    return own if owner in ("", "main") else f"{owner}.{own}"


def text_with(shader: Shader, variables: Iterable[Variable], highp: Collection[Variable]) -> str:
    """The source with just `highp` in highp. A declaration that is right already stays as it is."""
    made, changes = places(shader.module), dict[Declaration, str]()
    for variable in variables:
        wanted = "highp" if variable in highp else "mediump"
        now = {
            "mediump" if place in shader.module.relaxed else "highp"
            for key in variable.keys
            for place in made[key]
        }
        changes |= {each: wanted for each in variable.declarations if now != {wanted}}
    return rewritten(shader.text or "", changes)


def with_highp(shader: Shader, names: Collection[str]) -> Shader:
    """The shader compiled again, with the named variables in highp."""
    if not names:
        return shader
    known = {variable.name: variable for variable in variables_of(shader)}
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise unknown("variable", name, known)
    chosen = [known[name] for name in names]
    return shader.with_text(text_with(shader, chosen, chosen))


def lowest(shader: Shader, variables: Sequence[Variable]) -> tuple[Shader, Raisers]:
    """The shader with all `variables` mediump, and which of them, by their indices, raise each place."""
    check_takes_qualifiers(shader.text or "", shader.path, shader.includes, shader.stage == "vertex")
    low, high = (shader.with_text(text_with(shader, variables, highp)) for highp in ((), variables))
    in_low, in_high = places(low.module), places(high.module)
    # A variable that a macro declares may have the same name as one of these, and does not follow it.
    declared = {
        place: index
        for index, variable in enumerate(variables)
        for key in variable.keys
        for place, raised in zip(in_low[key], in_high[key], strict=False)
        if place in low.relaxed and raised not in high.relaxed
    }
    low = replace(low, relaxed=low.relaxed - temporaries(low.module))
    return low, {
        place: own for place, own in raisers_of(low.module, declared).items() if place in low.relaxed
    }
