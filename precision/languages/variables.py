"""The variables of a shader whose precision can be chosen, and the shader with a choice made."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace

from precision.errors import InputError, unknown
from precision.languages import typed_variables
from precision.languages.glsl import check_takes_qualifiers, without_comments
from precision.languages.glsl_versions import QUALIFIER
from precision.languages.hlsl.source import declarations as hlsl_declarations, without_directives
from precision.languages.programs import with_insertions
from precision.languages.qualifiers import (
    RESULT,
    Declaration,
    Key,
    compiled_code,
    declarations,
    linked,
    places,
    rewritten,
)
from precision.languages.shader import Shader
from precision.languages.spirv.choices import is_half, lowered
from precision.languages.spirv.module import Module, Place
from precision.languages.spirv.raising import Raisers, narrowing_integers, raisers_of, temporaries

PRECISION_WORDS = {"": ("mediump", "highp"), "hlsl": ("half", "float"), "wgsl": ("f16", "f32")}  # by language


@dataclass(frozen=True)
class Variable:
    """What has one precision: a variable, those of one name in a function, or those of one declaration."""

    name: str  # such as "uv", "a, b", "shade.x", "shade()" for its result, or "Light.color"
    keys: frozenset[Key]
    declarations: tuple[Declaration, ...]
    is_highp: bool  # as the shader is written
    is_in_uncompiled_code: bool  # named under an `#if` that was not taken, where it may need more precision
    places: frozenset[Place] = frozenset()  # where types tell precisions: in HLSL, WGSL and SPIR-V

    @property
    def line(self) -> int:
        return self.declarations[0].line


def declares_no_precision(shader: Shader) -> bool:
    """Whether it is GLSL in which no file has a qualifier."""
    sources = (without_comments("\n".join(lines)) for lines in shader.module.lines.values())
    return bool(shader.text) and not shader.module.language and not any(map(QUALIFIER.search, sources))


def variables_of(shader: Shader) -> list[Variable]:
    """In the order of the text. What a macro or an included file declares is left out.

    So are integers, which are exact here, but for mediump ones that make a float mediump.
    """
    found = _in_glsl(shader) if _is_glsl(shader) else _by_types(shader)
    repeated = Counter(variable.name for variable in found)
    return [replace(v, name=f"{v.name}:{v.line}") if repeated[v.name] > 1 else v for v in found]


def _is_glsl(shader: Shader) -> bool:
    return shader.text is not None and not shader.module.language


def is_written_back(shader: Shader) -> bool:
    """Whether a choice can be made in its text. WGSL would need a conversion at each use."""
    return shader.text is not None and shader.module.language != "wgsl"


def _by_types(shader: Shader) -> list[Variable]:
    module, text = shader.module, shader.text or ""
    found = (
        typed_variables.in_hlsl(module, text)
        if is_written_back(shader)
        else typed_variables.in_module(module)
    )

    def is_low(place: Place) -> bool:
        return place in shader.relaxed or (is_half(module, place) and not module.halves_are_mediump)

    return [
        Variable(name, frozenset(), declared, not any(map(is_low, own)), is_shared, own)
        for name, own, declared, is_shared in found
    ]


def _in_glsl(shader: Shader) -> list[Variable]:
    module, made = shader.module, places(shader.module)
    code, left_out = compiled_code(shader.text or "", lambda text: shader.with_text(text).module)
    found, narrowing = [], set[Place]().union(*narrowing_integers(module).values())
    for group in linked(each for each in declarations(code) if made.keys() & set(each.keys)):
        if any(each.has_macro for each in group):
            continue
        keys = [key for key in dict.fromkeys(key for each in group for key in each.keys) if key in made]
        own = [place for key in keys for place in made[key]]
        if all(module.type_at(place).scalar.kind == "int" and place not in narrowing for place in own):
            continue
        name = ", ".join(_name(module, key, made[key][0]) for key in keys)
        is_named = not left_out.isdisjoint(map(module.names.get, own))
        found.append(Variable(name, frozenset(keys), tuple(group), module.relaxed.isdisjoint(own), is_named))
    return found


def _name(module: Module, key: Key, place: Place) -> str:
    owner, name = key
    if name == RESULT:
        return owner + RESULT
    own = module.names.get(place, str(name))
    return own if owner in ("", "main") else f"{owner}.{own}"


def text_with(shader: Shader, variables: Iterable[Variable], highp: Collection[Variable]) -> str:
    """The source with just `highp` in highp. A declaration that is right already stays as it is."""
    if not _is_glsl(shader):
        return (
            _hlsl_with(shader.text or "", variables, highp) if is_written_back(shader) else shader.text or ""
        )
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


def _hlsl_with(text: str, variables: Iterable[Variable], highp: Collection[Variable]) -> str:
    """A float that is lowered gets the type that the source has for 16 bits already."""
    low, changes = "min16float" if "min16float" in text else "half", dict[Declaration, str]()
    for variable in variables:
        wrong = (x for x in variable.declarations if (x.qualifier == "float") != (variable in highp))
        changes |= dict.fromkeys(wrong, "float" if variable in highp else low)
    return rewritten(text, changes)


def with_choice(shader: Shader, variables: Sequence[Variable], highp: Collection[Variable]) -> Shader:
    """The shader with just `highp` among the `variables` in highp: compiled again, where that can be done."""
    if is_written_back(shader):
        return shader.with_text(text_with(shader, variables, highp))
    others = [v for v in variables_of(shader) if not v.is_highp and v not in variables]
    low, raisers = lowest(shader, every := [*variables, *others])
    raised = {i for i, variable in enumerate(every) if variable in highp}
    return replace(
        low, text=None, relaxed=low.relaxed - {place for place, own in raisers.items() if own & raised}
    )


def told(shader: Shader, raised: Iterable[Variable]) -> str:
    """Such as "a, b highp". Where no text shows the change, each has its line."""
    names = (v.name + f" (line {v.line})" * bool(v.line and not is_written_back(shader)) for v in raised)
    return f"{', '.join(names)} {PRECISION_WORDS[shader.module.language][1]}"


def with_highp(shader: Shader, names: Collection[str]) -> Shader:
    """The shader compiled again, with the named variables in highp."""
    if not names:
        return shader
    known = {variable.name: variable for variable in variables_of(shader)}
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise unknown("variable", name, known)
    chosen = [known[name] for name in names]
    return with_choice(shader, chosen, chosen)


def lowest(shader: Shader, variables: Sequence[Variable]) -> tuple[Shader, Raisers]:
    """The shader with all `variables` mediump, and which of them, by their indices, raise each place."""
    if not _is_glsl(shader):
        module, chosen = copy(shader.module), {x: i for i, v in enumerate(variables) for x in v.places}
        module.halves_are_mediump = True
        relaxed, raisers = lowered(module, chosen)
        return replace(shader, module=module, relaxed=relaxed), raisers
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


def with_precise(shader: Shader, keys: Collection[Key]) -> tuple[str, list[str]]:
    """The text with `precise` on the variables of some functions, and the names of those that it declares."""
    text, code = shader.text or "", without_comments(shader.text or "")
    every = declarations(without_directives(code)) if _is_glsl(shader) else hlsl_declarations(code)
    named = (each for each in every if isinstance(each.keys[-1][1], str))  # and so no cast
    found = [each for each in named if not set(each.keys).isdisjoint(keys)]
    found = [each for each in found if not code[: each.start].rstrip().endswith("precise")]
    names = [str(name) for each in found for _, name in each.keys]
    return with_insertions(text, ((each.start, "precise ") for each in found)), names


def with_invariant(shader: Shader) -> str:
    """The GLSL text with every output invariant."""
    text = shader.text or ""
    if not (main := re.search(r"\bvoid\s+main\s*\(", without_comments(text))):
        raise InputError(f"{shader.name} has no main")
    names = dict.fromkeys(re.split(r"\W", name)[0] for name in shader.outputs)
    return with_insertions(text, [(main.start(), "".join(f"invariant {name}; " for name in names))])
