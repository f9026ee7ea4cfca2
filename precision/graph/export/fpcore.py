"""A graph as an FPCore formula, which other tools for rounding error can read."""

import math
from decimal import Decimal
from fractions import Fraction

from precision.errors import InputError
from precision.graph.export.identifiers import Identifiers
from precision.graph.export.statements import assigned
from precision.graph.nodes import Graph, Node
from precision.numbers.formats import FloatFormat
from precision.numbers.literal import nearest_float
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import NumberType

WORDS = {"absolute": "fabs", "mul_add": "fma", "both": "and", "either": "or", "invert": "not", "where": "if"}
PRECISIONS = {(5, 10): "binary16", (8, 23): "binary32", (11, 52): "binary64", (15, 112): "binary128"}
MODES = {"nearest": "nearestEven", "rtz": "toZero", "rup": "toPositive", "rdn": "toNegative"}


def as_fpcore(graph: Graph, name: str, number: NumberType) -> str:
    identifiers, outer = Identifiers("FPCore"), _context(number)
    title, words = identifiers.new(name), {node: identifiers.new(node.name) for node in graph.inputs}
    arguments = " ".join(words.values())

    def text(node: Node, context: str) -> str:
        if node in words:
            return words[node]
        own = context if node.decides else _context(node.type)
        if node.operation == "constant":
            written = _literal(node.constant.item())
        elif node.operation == "repeat_add":
            i, total = identifiers.new("i"), identifiers.new("total")
            start, step, count = (text(x, own) for x in node.operands)
            written = (
                f"(while (< {i} {count}) ([{i} 0 (+ {i} 1)] [{total} {start} (+ {total} {step})]) {total})"
            )
        elif "bits" in node.operation:
            raise InputError(f"line {node.site.line}: FPCore has no way to take a float's bits")
        elif node.operation in OPERATIONS:
            word = WORDS.get(node.operation) or OPERATIONS[node.operation].text.strip("{}(), ")
            written = f"({word} {' '.join(text(x, own) for x in node.operands)})"
        else:
            raise InputError(f"line {node.site.line}: a lookup in a texture or a table cannot be exported")
        return written if own == context else f"(! {own} {written})"

    bindings = []
    for node in sorted(assigned(graph.nodes, graph.outputs), key=lambda node: node.order):
        value, words[node] = text(node, outer), identifiers.new(node.name)
        bindings.append(f"[{words[node]} {value}]")
    results = " ".join(text(node, outer) for node in graph.outputs)
    body = results if graph.names == ("",) else f"(array {results})"
    if bindings:
        body = "(let* ({})\n    {})".format("\n         ".join(bindings), body)
    return f'(FPCore ({arguments})\n  :name "{title}"\n  {outer}\n  {body})\n'


def _context(number: NumberType) -> str:
    format = number.format
    if number.name == "exact" or number.name.startswith("mp"):
        return ":precision real"
    if not isinstance(format, FloatFormat) or format.flush or number.reciprocal:
        raise InputError(
            f"FPCore has no precision for {number.name}; use a float format with no :ftz or :rcp"
        )
    fields = format.exponent_bits, format.fraction_bits
    precision = PRECISIONS.get(fields, f"(float {fields[0]} {sum(fields) + 1})")
    return f":precision {precision} :round {MODES[format.mode]}"


def _literal(x: Fraction | float) -> str:
    """Exactly the number that was given, since that is what the truth takes."""
    if isinstance(x, float) and not math.isfinite(x):
        return "NAN" if math.isnan(x) else "INFINITY" if x > 0 else "(- INFINITY)"
    short = repr(nearest_float(x)).removesuffix(".0")
    if Decimal(short).is_finite() and Fraction(short) == x:
        return short
    return x.hex() if isinstance(x, float) else str(x)
