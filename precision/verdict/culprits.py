"""Why one output of a graph is wrong at one sample: which rounding, and which input makes it large."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from precision.graph.inexact import Inexact
from precision.graph.nodes import Node, behind
from precision.graph.reruns import Real, Reruns
from precision.graph.source import Site
from precision.graph.wraps import period_of
from precision.numbers.literal import nearest_float
from precision.verdict.blame import STAGES, Blame, blame, in_turn, together
from precision.verdict.policy import FAIR_PART, LARGE
from precision.verdict.symptom import Cause, Culprit, count, figure, place_of

STEPS = 200_000  # in rationals, after which a search stops narrowing: a second or two
NAMED = 3  # roundings, inputs or lines; more are counted
OFTEN = 16  # one rounding in more steps than a matrix has entries is in a loop
NOUNS = {"add": "the addition", "subtract": "the subtraction", "multiply": "the multiplication"}
NOUNS |= {"divide": "the division", "mul_add": "the multiply-add"}
KEEP_SIZE = (*NOUNS, "cast", "negate", "absolute", "floor", "sqrt", "exp", "exp2", "pow")  # of an operand
GUARDS = "{} hides that, but such a guard holds only on some devices: Direct3D promises it, and GLSL does not"


class Inquest:
    """Into one output, at inputs that are `given` exactly. `of_shift` tells of a node that has that word.

    The `dice` are hashes that are noise by design. They count as right as they were drawn, if that is finite.

    A suspect is one rounding as the source has it: in every component, and in every turn of a loop. A step
    that was exact as drawn stays so, as an operation on a highp operand would.

    A rerun's finite results are Fractions, so a float among them is a NaN or an infinity.
    """

    def __init__(
        self,
        output: Node,
        given: Mapping[Node, np.ndarray],
        dice: Sequence[Node] = (),
        of_shift: Callable[[Node], Cause] | None = None,
    ) -> None:
        self.output, self.reruns, self.of_shift = output, Reruns(output, given), of_shift
        thrown = self.reruns.as_drawn()[0] if dice else {}
        self.reruns.pinned = {x: thrown[x] for x in dice if not isinstance(thrown.get(x, math.nan), float)}
        self.true, (self.drawn, rounding) = self.reruns.results(()), self.reruns.as_drawn()
        self.suspects: dict[Hashable, list[Node]] = {}
        for node in sorted(rounding, key=lambda node: node.order):
            self.suspects.setdefault(_as_written(node), []).append(node)
        self.fault, period = self._fault(), period_of(output)
        self.period = period and Reruns(period, given).results(())[period]

    def error_with(self, rounding: Sequence[Hashable]) -> float:
        results = self.reruns.results({node for suspect in rounding for node in self.suspects[suspect]})
        value, truth = results[self.output], self.true[self.output]
        if self.fault:
            return self._error_in_operand(results, self.fault)
        if isinstance(value, float):
            return math.inf
        if self.period and isinstance(self.period, Fraction):
            truth += self.period * round((value - truth) / self.period)
        return nearest_float(abs(value - truth))

    def _error_in_operand(self, results: Mapping[Node, Any], fault: Node) -> float:
        """Any nudge takes a divisor off 0. A cause must also bring it most of the way back to its truth."""
        operand = fault.operands[1 if fault.operation == "divide" else 0]
        is_spoiled = isinstance(results[self.output], float)
        if not isinstance(truth := self.true.get(operand), Fraction) or truth == self.drawn[operand]:
            return float(is_spoiled)
        value = self.drawn[operand] if is_spoiled else results.get(operand, truth)
        if isinstance(value, float):
            return math.inf
        return nearest_float(abs((value - truth) / (self.drawn[operand] - truth)))

    def cause(self, has_truth: bool = True) -> Cause | None:
        """None if there is no error. A guard can give a value to an output that has no truth."""
        if not has_truth or isinstance(self.true[self.output], float):
            return self._no_value()
        found = blame(list(self.suspects), self.error_with, lambda: self.reruns.steps < STEPS)
        if not found.guilty:
            return None
        found = self._with_other_built_ins(found)
        nodes = [max(self.suspects[suspect], key=self._own_error) for suspect in found.guilty]
        first, *others = culprits = [self._culprit(node, self.drawn) for node in nodes]
        if self.of_shift and "shift" in nodes[0].words:
            lead = self.of_shift(nodes[0])
        else:
            lead = Cause("shader", True, self.rounding_of(nodes[0]), culprit=first)
        if found.singled_out and len(culprits) <= NAMED:
            texts = [each.text for each in culprits]
            named = [
                f"another {x.removeprefix('the ')}" if x in texts[:n] else x for n, x in enumerate(texts)
            ]
            text = together(lead.text, named[1:], "rounding")
        else:
            text = _many(found, culprits, lead.text)
        if fault := self.fault:
            culprit = self._culprit(fault, self.drawn)
            lead = replace(lead, culprit=culprit)
            if culprit.text != first.text:
                text = f"{_no_value_for(culprit, fault, self.drawn)}, which rounding gave it: {text}"
        return replace(lead, text=text, others=tuple(others), removed=found.removed)

    def _with_other_built_ins(self, found: Blame[Hashable]) -> Blame[Hashable]:
        """Under an API's accuracy, a cure must deal with each built-in whose allowance is a fair part."""
        inexact = [x for x, (node, *_) in self.suspects.items() if isinstance(node.type, Inexact)]
        if found.guilty[0] not in inexact or not math.isfinite(largest := self.error_with(found.guilty[:1])):
            return found
        tried = (x for x in inexact if x not in found.guilty and self.reruns.steps < STEPS)
        more = [x for x in tried if self.error_with([x]) >= FAIR_PART * largest]
        return found._replace(guilty=[*found.guilty, *more][: max(NAMED, len(found.guilty))])

    def rounding_of(self, node: Node) -> str:
        """In words, with why it is large."""
        return self._culprit(node, self.drawn).text + self._details(node)

    def _exact(self, node: Node) -> Real:
        """A node's result as it was drawn, before its own rounding."""
        return self.reruns.step(node, self.drawn, rounds=False)

    def _own_error(self, node: Node) -> Real:
        drawn = self.drawn[node]
        return math.inf if isinstance(drawn, float) else abs(drawn - self._exact(node))

    def _fault(self) -> Node | None:
        """The operation that spoils the output, if it does so on operands outside its domain."""
        if not isinstance(self.drawn[node := self.output], float):
            return None
        while spoiled := [x for x in self._taken(node) if isinstance(self.drawn[x], float)]:
            node = spoiled[0]
        return node if node.operands and isinstance(self._exact(node), float) else None

    def _taken(self, node: Node) -> Sequence[Node]:
        """Its operands; of a `where`, that which it chose as drawn."""
        if node.operation == "where":
            return [node.operands[1 if self.drawn[node.operands[0]] else 2]]
        return node.operands

    def _details(self, node: Node) -> str:
        """Why a rounding is large, to follow its name."""
        type, step = node.type, node.type.spacing(exact := Fraction(self._exact(node)))
        is_tiny = step > abs(exact) / LARGE and abs(exact) < 1
        if (
            isinstance(type, Inexact)
            and not isinstance(self.drawn[node], float)
            and self._own_error(node) > step
        ):
            off = figure(self._own_error(node))
            return f", which {type.api.name} allows to be off by {off} at {figure(exact)}"
        if isinstance(self.drawn[node], float) or is_tiny:
            text = f", which {'underflows' if is_tiny else 'overflows'} {type.name} at {figure(exact)}"
        else:
            size = "which reaches" if node.words.get("within") and not _is_named(node) else "near"
            text = f", {size} {figure(exact)}, where {type.name}'s step is {figure(step)}"
        if (times := len(self.suspects.get(_as_written(node), ()))) > OFTEN:
            text += f", {times:,} times over"
        if integer := node.words.get("narrowed_by"):
            return f"{text}, because {integer} is a mediump int, the default in a fragment shader"
        source = self._source_of_size(node, is_tiny)
        size, is_told = abs(self.drawn[source]), _is_named(node) and source.name.startswith(node.name)
        if _is_named(source) and not is_told and (0 < size < 1 / LARGE if is_tiny else size >= LARGE):
            text += f", because {source.name} is {figure(self.true.get(source, self.drawn[source]))}"
        return text

    def _source_of_size(self, node: Node, is_tiny: bool) -> Node:
        """Go back by the largest operand; by the smallest factor, from a product that underflows."""
        while node.operation in (*KEEP_SIZE, "where") and node not in self.reruns.pinned:
            pick = min if is_tiny and node.operation == "multiply" else max
            operands = node.operands[:1] if node.operation == "divide" else self._taken(node)
            node = pick(operands, key=lambda operand: abs(self.drawn[operand]))
        return node

    def _no_value(self) -> Cause | None:
        """The first operation that has no value even with no rounding, and the inputs that feed it."""
        true = self.true
        if not (node := next((node for node, x in true.items() if isinstance(x, float)), None)):
            return None
        culprit = self._culprit(node, true)
        if not node.operands:
            return Cause("shader", False, f"the data: {node.name} is {figure(true[node])}", None, culprit)
        text = f"the formula, not rounding: {_no_value_for(culprit, node, true)}"
        leaves = (each for each in behind([node]) if not each.operands and each in true and _is_named(each))
        if inputs := list({leaf.name: f"{leaf.name} is {figure(true[leaf])}" for leaf in leaves}.values()):
            more = [count(len(inputs) - NAMED, "more input") + " feed it"] * (len(inputs) > NAMED + 1)
            text += f", where {in_turn(inputs[:NAMED] + more if more else inputs)}"
        if guard := next(filter(self._hides_nan, true), None):
            text += "; " + GUARDS.format(guard.words.get("within") or "a later step")
        return Cause("shader", False, text, None, culprit)

    def _hides_nan(self, node: Node) -> bool:
        if node.operation != "where" or "guards" not in node.words:
            return False
        result, *sides = (self.true.get(each, 0) for each in (node, *node.operands[1:]))
        return result == result and any(side != side for side in sides)

    def _culprit(self, node: Node, results: Mapping[Node, Any]) -> Culprit:
        site, name = node.site, node.name
        if _is_named(node) and "site" not in node.words:  # an input is placed where it is first used
            site = next((each.site for each in results if node in each.operands), Site("", 0))
        operation = node.words.get("within") or (node.operation if node.operands else "cast")
        if "shift" in node.words:
            site, text = Site("", 0), f"{STAGES[node.words['stage']]}, for {name}"
        elif _is_named(node) or operation == "cast":
            is_literal = not _is_named(node) and node.operation == "constant"
            what = f"the constant {nearest_float(node.constant.item()):.6g}" if is_literal else name
            text = f"the rounding of {what or 'a value'}"
        else:
            text = NOUNS.get(operation, f"{operation}()") + (f" for {name}" if name else "")
        text += f" ({place_of(site)})" if site.line else ""
        value = nearest_float(results[node])
        return Culprit(name, site.file, site.line, operation, node.type.name, value, text)


def _no_value_for(culprit: Culprit, node: Node, results: Mapping[Node, Any]) -> str:
    between = " / " if node.operation == "divide" else " and "
    return f"{culprit.text} has no value for {between.join(figure(results[x]) for x in node.operands)}"


def _many(found: Blame[Hashable], culprits: Sequence[Culprit], lead: str) -> str:
    lines = sorted({each.line for each in culprits if each.line})
    span = in_turn(lines) if 0 < len(lines) <= 2 * NAMED else " to ".join(map(str, lines[:1] + lines[-1:]))
    where = f", in line{'s' * (len(lines) > 1)} {span}" if lines else ""
    if not found.singled_out:
        return f"no single rounding was found; it is among {len(culprits):,}{where}, such as {lead}"
    return f"no single rounding, but {len(culprits)} together{where}; the largest is {lead}"


def _is_named(node: Node) -> bool:
    """Whether it is an input or a uniform, or only loads one."""
    return "name" in node.words and node.operation in ("input", "constant", "cast")


def _as_written(node: Node) -> Hashable:
    if _is_named(node):
        return node.words.get("stage"), node.words.get("input", node.name), node.type
    literal = node.constant.item() if node.operation == "constant" else None
    return node.site, node.words.get("instruction"), node.words.get("within") or node.operation, literal


def site_of(output: Node) -> Site:
    """Where in the source an output is made."""
    while not output.site.line and output.operands:
        output = max(output.operands[-2:], key=lambda node: len(node.operands))
    return output.site
