"""A shader as some cures have left it, with what the CPU must now compute for it."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial, reduce
from itertools import count
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.rewriting.bench import TrueValues
from precision.analysis.rewriting.blame import Statement
from precision.analysis.rewriting.moves import Move
from precision.analysis.rewriting.quick import DOUBLE, quick
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.source_file import ShaderText
from precision.analysis.rewriting.spelling import Spelling, Text
from precision.analysis.rewriting.statements import Expression, statements_of
from precision.analysis.rewriting.terms import Term, Values, differing
from precision.analysis.rewriting.written_statement import NotInText, WrittenStatement
from precision.errors import InputError
from precision.graph.accuracy import api_named
from precision.graph.inexact import Inexact
from precision.graph.nodes import Graph, Node
from precision.languages.shader import Shader
from precision.languages.spirv.derivatives import at_pixel
from precision.languages.spirv.module import Instruction
from precision.languages.spirv.values import each, element, scalars
from precision.numbers.literal import exact_array, floats
from precision.numbers.value import Value

PREFIX = r"^(u_|u(?=[A-Z])|_|)"  # of a uniform's name
NEW_VARIABLES = {"cross": "across", "max": "largest", "sin": "sine", "cos": "cosine", "sqrt": "root"}


class _Reading(NamedTuple):
    expression: Expression
    through_calls: bool
    runs: list[dict[Term, Any]]


@dataclass(frozen=True, eq=False)
class Variant:
    """What cannot be changed in the text is changed as the shader runs, which then has no text."""

    shader: Shader
    before: Variant | None = None  # that which one change was made to; all below is of that change
    kind: str = ""  # as `--cure` takes it
    step: str = ""  # in words
    lines: tuple[str, ...] = ()  # of code that the diff does not show
    caveat: str = ""
    highp: Sequence[str] = ()  # the variables that it raises
    cpu: Mapping[str, Term] = field(default_factory=dict)  # uniforms, each from those of `before`
    unwritten: Mapping[int, Expression] = field(default_factory=dict)  # by instruction; all of them so far

    def then(self, shader: Shader, kind: str, step: str, **more: Any) -> Variant:
        return Variant(shader, self, kind, step, **{"unwritten": self.unwritten, **more})

    @property
    def history(self) -> list[Variant]:
        """From the shader as it was given."""
        return [*self.before.history, self] if self.before else [self]

    @property
    def uniforms(self) -> dict[str, Term]:
        """All that the CPU computes."""
        return {name: term for each in self.history for name, term in each.cpu.items()}

    @property
    def action(self) -> str:
        return "; then ".join(each.step for each in self.history[1:])

    @property
    def caveats(self) -> list[str]:
        return list(
            dict.fromkeys(x for each in self.history for x in re.split(r"(?<=[a-z]\.) ", each.caveat) if x)
        )

    @cached_property
    def diff(self) -> str:
        texts = [each.shader.text for each in self.history if each.shader.text is not None] or [""]
        return diff_of(texts[0], texts[-1], self.shader.name)

    @property
    def code(self) -> str:
        return "\n".join(filter(None, [self.diff, *(line for each in self.history for line in each.lines)]))

    @property
    def language(self) -> str:
        return self.shader.module.language.upper() or "GLSL"

    @property
    def is_written(self) -> bool:
        """Whether it has a text that can be changed."""
        return self.shader.text is not None and self.language != "WGSL"

    has_cpu = is_written

    @cached_property
    def file(self) -> ShaderText:
        return ShaderText(self.shader)

    def given(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The first shader's inputs by name, with the uniforms that the CPU computes. Samples come first."""
        if not self.before:
            return dict(inputs)
        inputs = self.before.given(inputs)
        return inputs | {name: self._computed(name, term, inputs) for name, term in self.cpu.items()}

    def _computed(self, name: str, term: Term, inputs: Mapping[str, Any]) -> np.ndarray:
        def value(uniform: str, path: tuple[int, ...]) -> Any:
            if uniform not in inputs:
                raise InputError(f"the uniform {uniform} is not given")
            port = self.shader.inputs[uniform]
            numbers: Any = floats(exact_array(inputs[uniform]))
            return reduce(element, path, port.built(lambda index: DOUBLE.of(numbers[..., *index])))

        leaves = {x: value(*x.detail.uniform) for x in term.parts() if x.op == "leaf"}
        port = self.shader.inputs[name]
        with np.errstate(all="ignore"):
            parts = np.broadcast_arrays(*(DOUBLE.of(x).data for x in scalars(TrueValues(leaves)[term])))
        found: Any = np.empty((*parts[0].shape, *port.shape))
        for index, part in zip(scalars(port.built(list)), parts, strict=True):
            found[..., *index] = part
        return found

    def statements(self, sample: Callable[[Variant], SampledGraph]) -> tuple[SampledGraph, list[Statement]]:
        readings: dict[Instruction, list[_Reading]] = defaultdict(list)
        for through_calls in (False, True):
            for root, found in statements_of(self.shader, through_calls).items():
                if root.id not in self.unwritten and all(
                    found.term is not x.expression.term for x in readings[root]
                ):
                    readings[root].append(_Reading(found, through_calls, []))

        def recording(instruction: Instruction, result: Any, value: Callable[[int], Any]) -> Any:
            for found, _, runs in readings.get(instruction, ()):
                given = {term: value(id) for term, id in found.given.items() if term is not found.term}
                runs.append({term: each(_node, x) for term, x in (given | {found.term: result}).items()})
            return _changing(self.unwritten, instruction, result, value)

        sampled = sample(replace(self, shader=replace(self.shader, hook=recording, accuracy=None)))
        if self.shader.accuracy:  # the shader's own way makes a copy, in which no statement would be found
            _make_inexact(sampled.graph, self.shader.accuracy)
        used, statements = set(sampled.graph.nodes), []
        for root, own in readings.items():
            for found, through_calls, runs in own:
                if runs := [run for run in runs if not used.isdisjoint(scalars(run[found.term]))]:
                    is_own = partial(_is_of, found.own | found.inside)
                    statement = Statement(found.term, found.names, runs, is_own, root.site, (root.id, found))
                    statements.append(statement._replace(is_last_resort=through_calls))
        return sampled, statements

    def rewritten(self, statement: Statement, move: Move) -> Variant:
        site, (id, expression) = statement.site, statement.handle
        where = f"{PurePath(site.file).name}:{site.line}"
        what = "a result" if site.variable == "main" else site.variable
        step = f"rewrite {what} ({where}): {', '.join(dict.fromkeys(move.steps))}"
        spelling = Spelling(self.language, {term: Text(name) for term, name in statement.names.items()})
        caveat = move.caveat(spelling)
        try:
            shader, cpu = self._written(statement, move.term)
        except NotInText as error:
            if any(x.op == "cpu" for x in move.term.parts()):
                raise InputError("there is nowhere to declare a uniform") from None
            old, new = statement.term, move.term
            while (i := differing(old, new)) is not None and old.args[i] not in statement.names:
                old, new = old.args[i], new.args[i]
            replacement = (
                f"// {where}, {str(error) or f'for {what}'}:",
                f"-{spelling(old).text}",
                f"+{spelling(new).text}",
            )
            unwritten = {**self.unwritten, id: replace(expression, term=move.term)}
            shader = replace(self.shader, text=None, hook=partial(_changing, unwritten))
            return self.then(shader, "rewrite", step, lines=replacement, caveat=caveat, unwritten=unwritten)
        lines = tuple(
            f"{name} = {Spelling(self.language, for_cpu=True)(x).text};  // CPU, in double"
            for name, x in cpu.items()
        )
        return self.then(shader, "rewrite", step, lines=lines, caveat=caveat, cpu=cpu)

    def _written(self, statement: Statement, new: Term) -> tuple[Shader, dict[str, Term]]:
        """The shader compiled from a changed text, and its new uniforms."""
        text, site = self.shader.text or "", statement.site
        if not self.is_written or site.file != self.shader.module.path:
            raise NotInText
        taken = set(re.findall(r"\w+", text))

        def declare(term: Term) -> tuple[str, str]:
            stem = _uniform_name(term) if term.op == "cpu" else NEW_VARIABLES.get(term.op, "t")
            taken.add(name := next(x for n in count(1) if (x := f"{stem}{n if n > 1 else ''}") not in taken))
            return self._type(term, statement), name

        edits, uniforms = [], {}
        for term in (x for x in new.parts() if x.op == "cpu"):
            (type, name), formula = declare(term), Spelling(self.language, for_cpu=True)(term).text
            beside = next(x.detail.text for x in term.parts() if x.op == "leaf")
            edit, block = self.file.with_uniform(
                beside, site.line, f"{type} {name};", f"CPU, in double: {formula}"
            )
            edits.append(edit)
            uniforms[term] = block + name
        written = WrittenStatement(self.file, self.language, site.line, statement.term, statement.names)
        shader = self.shader.with_text(self.file.edited([*edits, written.changed(new, uniforms, declare)]))
        if not shader.inputs.keys() >= set(uniforms.values()):
            raise InputError("a new uniform goes by another name")
        return shader, {name: x.args[0] for x, name in uniforms.items()}

    def _type(self, term: Term, statement: Statement) -> str:
        """As it is declared. It has the highest precision of what it is made from."""
        run, mediump = statement.runs[0], self.shader.mediump
        nodes = [y for x in term.parts(stop=run.__contains__) if x in run for y in scalars(run[x])]
        is_wide = any(isinstance(x, Node) and quick(x.type).epsilon < quick(mediump).epsilon for x in nodes)
        if self.language == "HLSL":
            return Spelling("HLSL").type(term.shape, 32 if is_wide else 16)
        qualifier = "highp " * (is_wide and term.width == 32 and bool(self.shader.relaxed))
        return qualifier + Spelling().type(term.shape, term.width or 32)


def _uniform_name(term: Term) -> str:
    """After the uniforms that it is made from, and in their style: `u_view_model`, or `uViewModel`."""
    own = [re.findall(r"[A-Za-z_]\w*", x.detail.uniform[0])[-1] for x in term.parts() if x.op == "leaf"]
    words = list(dict.fromkeys(re.sub(PREFIX, "", name) for name in own))[:3]
    prefix, words = re.match(PREFIX, own[0])[0], words if words[1:] else [*words, "term"]  # type: ignore[index]
    is_camel = any(re.search("[a-z_][A-Z]", name) for name in own)
    name = "".join(x[:1].upper() + x[1:] for x in words) if is_camel else "_".join(words)
    return prefix + name if prefix else name[:1].lower() + name[1:] if is_camel else name


def diff_of(old: str, new: str, name: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), name, name, lineterm="", n=0)
    return "\n".join(lines)


def _make_inexact(graph: Graph, accuracy: str) -> None:
    """Give a graph that was just traced the built-ins of a device that is as wrong as an API allows."""
    inexact = cache(lambda type: Inexact(type, api_named(accuracy), 0))
    for node in graph.nodes:
        if "place" in node.words and node.type.name in ("float16", "float32"):
            node.type = inexact(node.type)


def _node(x: Any) -> Any:
    return at_pixel(x).data.item() if isinstance(x, Value) else x


def _is_of(instructions: frozenset[int], node: Node) -> bool:
    return node.words.get("instruction") in instructions


def _changing(
    changes: Mapping[int, Expression], instruction: Instruction, result: Any, value: Callable[[int], Any]
) -> Any:
    """An instruction's result, or that of the term that takes its place."""
    if not (change := changes.get(instruction.id)):
        return result
    type = next(x.type for x in scalars(result) if isinstance(x, Value))
    given = {term: result if id == instruction.id else value(id) for term, id in change.given.items()}
    return each(type.of, Values(given, type)[change.term])
