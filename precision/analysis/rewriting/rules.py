"""The rules of rewriting, as data, and finding where one applies. The tests check each as an identity.

A rule is `left -> right`, perhaps with `if` and a condition, which must hold at every sample. It has:

    a b c d   anything           u v w   vectors         k   anything of uniforms alone
    s t       single numbers     m n     unit vectors    r   a multiple of a square root or a length
    A B       matrices           h       a literal for π/2

On the right, `highest(v)` is a vector's highest component, `largest(v)` that of `abs(v)`, and `scale(v)` a
power of two near that at the samples. TINY and HUGE are the type's least normal number and its largest;
TAU is 2π.
"""

import ast
import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, Protocol

from precision.analysis.rewriting.terms import Term, leaf, number

IN_ANY_BASE = """
    log(a) - log(b) -> log(1 + (a - b) / b)
    log(a / b) -> log(1 + (a - b) / b)
    log(a / b) -> log(a) - log(b) if (a > 0) & (b > 0)
    log(a * b) -> log(a) + log(b) if (a > 0) & (b > 0)
    log(exp(a)) -> a
    exp(log(a)) -> a
    log(1 + exp(a)) -> max(a, 0) + log(1 + exp(-abs(a)))
    log(exp(a) + b) -> a + log(1 + b * exp(-a))
    log(exp(a) - b) -> a + log(1 - b * exp(-a))
    log(exp(a) + exp(b)) -> max(a, b) + log(1 + exp(-abs(a - b)))
    exp(a) - exp(b) -> exp(b) * (exp(a - b) - 1)
    exp(a) * exp(b) -> exp(a + b)
    exp(a) / exp(b) -> exp(a - b)
    a / exp(b) -> a * exp(-b)
    exp(a) / (exp(a) + exp(b)) -> 1 / (1 + exp(b - a))
"""
SCALE = "scale against overflow and underflow"
FROM_ONE = "take what is near 1 as 1 less a small part"
IDENTITIES = {
    "multiply by the conjugate": """
        r - b -> (r * r - b * b) / (r + b)
        b - r -> (b * b - r * r) / (b + r)
        r + b -> (r * r - b * b) / (r - b)
    """,
    "factor a difference of squares": """
        a * a - b * b -> (a - b) * (a + b)
        1 - a * a -> (1 - a) * (1 + a)
        a * a - 1 -> (a - 1) * (a + 1)
        dot(u, u) - dot(v, v) -> dot(u - v, u + v)
        dot(u, u) - s * s -> (length(u) - s) * (length(u) + s)
    """,
    "use a common denominator": """
        a / b - c / d -> (a * d - c * b) / (b * d)
        a / b + c / d -> (a * d + c * b) / (b * d)
        a / b - c -> (a - c * b) / b
        c - a / b -> (c * b - a) / b
        a / b + c -> (a + c * b) / b
    """,
    "regroup": """
        a * b * c -> a * (b * c)
        a * b / c -> a / c * b
        a / b * c -> a * c / b
        a / (b * c) -> a / b / c
        a / b / c -> a / (b * c)
        a / (b / c) -> a * c / b
        (a + k) * b -> a * b + k * b
        (a + b) / c -> a / c + b / c
        (a - b) / c -> a / c - b / c
        A @ (B @ v) -> A @ B @ v
        A @ B @ v -> A @ (B @ v)
        v @ A @ B -> v @ (A @ B)
        A @ u - A @ v -> A @ (u - v)
        dot(u, w) - dot(v, w) -> dot(u - v, w)
        cross(u, v) -> cross(u, v - u)
        mix(a, b, c) -> a + (b - a) * c
        a + (b - a) * c -> mix(a, b, c)
        sqrt(a) * sqrt(b) -> sqrt(a * b)
        sqrt(a * b) -> sqrt(a) * sqrt(b) if (a >= 0) & (b >= 0)
    """,
    "take whole periods off first": """
        fract(a + b) -> fract(a + fract(b))
        fract(a - b) -> fract(a - fract(b))
        mod(a + b, c) -> mod(a + mod(b, c), c)
        sin(a + k) -> sin(a + mod(k, TAU))
        sin(a - k) -> sin(a - mod(k, TAU))
        sin(k - a) -> sin(mod(k, TAU) - a)
        cos(a + k) -> cos(a + mod(k, TAU))
        cos(a - k) -> cos(a - mod(k, TAU))
        cos(k - a) -> cos(mod(k, TAU) - a)
    """,
    "drop a limit that is never reached": """
        max(a, b) -> a if a >= b
        min(a, b) -> a if a <= b
        abs(a) -> a if a >= 0
        clamp(a, b, c) -> a if (a >= b) & (a <= c)
    """,
    "write a built-in out": """
        distance(u, v) -> length(u - v)
        inversesqrt(a) -> 1 / sqrt(a)
        pow(a, 2) -> a * a
        pow(a, 3) -> a * a * a
        pow(a, 4) -> a * a * (a * a)
        pow(a, 0.5) -> sqrt(a)
        tan(a) -> sin(a) / cos(a)
    """,
    SCALE: """
        length(v) -> length(v / max(largest(v), TINY)) * max(largest(v), TINY)
        normalize(v) -> normalize(v / largest(v))
        v / length(v) -> normalize(v)
        v * inversesqrt(dot(v, v)) -> normalize(v)
        sqrt(dot(v, v)) -> length(v)
        sqrt(s * s + t * t) -> length(vec(s, t))
        sqrt(a * a + b) -> abs(a) * sqrt(1 + b / a / a)
        sqrt(a * a - b) -> abs(a) * sqrt(1 - b / a / a)
        cross(u, v) -> cross(u / scale(u), v / scale(v)) * (scale(u) * scale(v))
    """,
    "use an identity of the circular functions": """
        1 - cos(a) -> 2 * (sin(0.5 * a) * sin(0.5 * a))
        cos(a) - 1 -> -2 * (sin(0.5 * a) * sin(0.5 * a))
        1 + cos(a) -> 2 * (cos(0.5 * a) * cos(0.5 * a))
        1 - cos(a) * cos(a) -> sin(a) * sin(a)
        1 - sin(a) * sin(a) -> cos(a) * cos(a)
        sin(a) - sin(b) -> 2 * cos(0.5 * (a + b)) * sin(0.5 * (a - b))
        cos(a) - cos(b) -> -2 * sin(0.5 * (a + b)) * sin(0.5 * (a - b))
        tan(a) - tan(b) -> sin(a - b) / (cos(a) * cos(b))
        atan(a) - atan(b) -> atan2(a - b, 1 + a * b)
        sin(a + b) -> sin(a) * cos(b) + cos(a) * sin(b)
        sin(a - b) -> sin(a) * cos(b) - cos(a) * sin(b)
        cos(a + b) -> cos(a) * cos(b) - sin(a) * sin(b)
        cos(a - b) -> cos(a) * cos(b) + sin(a) * sin(b)
        sin(a) * cos(b) - cos(a) * sin(b) -> sin(a - b)
        cos(a) * cos(b) + sin(a) * sin(b) -> cos(a - b)
        sin(acos(a)) -> sqrt((1 - a) * (1 + a))
        cos(asin(a)) -> sqrt((1 - a) * (1 + a))
        cos(acos(a)) -> a
        sin(asin(a)) -> a
        tan(atan(a)) -> a
        sin(atan(a)) -> a / sqrt(1 + a * a)
        cos(atan(a)) -> 1 / sqrt(1 + a * a)
        sin(a - h) -> -cos(a)
        cos(a - h) -> sin(a)
        sin(h - a) -> cos(a)
        cos(h - a) -> sin(a)
        h - acos(a) -> asin(a)
        sin(2 * atan(a)) -> 2 * a / (1 + a * a)
        cos(2 * atan(a)) -> (1 - a) * (1 + a) / (1 + a * a)
        acos(a) -> 2 * asin(sqrt(0.5 * (1 - a)))
        atan(a / b) -> atan2(a, b) if b >= 0
    """,
    "use an identity of exp and log": IN_ANY_BASE,
    "use an identity of exp2 and log2": IN_ANY_BASE.replace("exp", "exp2").replace("log", "log2"),
    "use an identity of powers": """
        pow(a, c) - pow(b, c) -> pow(b, c) * (exp(c * log(1 + (a - b) / b)) - 1)
        pow(a, c) / pow(b, c) -> pow(a / b, c)
        pow(a, c) * pow(b, c) -> pow(a * b, c)
        pow(pow(a, b), c) -> pow(a, b * c)
        pow(1 + a, b) -> exp(b * log(1 + a))
        pow(1 - a, b) -> exp(b * log(1 - a))
        tanh(a) -> 1 - 2 / (exp(2 * a) + 1)
        sinh(a) / cosh(a) -> 1 - 2 / (exp(2 * a) + 1)
    """,
    "use that a vector has length 1": """
        1 - dot(m, n) * dot(m, n) -> dot(cross(m, n), cross(m, n))
        dot(m, n) * dot(m, n) -> 1 - dot(cross(m, n), cross(m, n))
        1 - dot(m, n) * dot(m, n) -> 0.25 * dot(m - n, m - n) * dot(m + n, m + n)
        dot(m, n) -> 0.5 * dot(m + n, m + n) - 1
        dot(v, n) * dot(v, n) -> dot(v, v) - dot(v - dot(v, n) * n, v - dot(v, n) * n)
        acos(dot(m, n)) -> 2 * atan2(length(m - n), length(m + n))
        normalize(normalize(v)) -> normalize(v)
    """,
    FROM_ONE: """
        cos(a) -> 1 - 2 * (sin(0.5 * a) * sin(0.5 * a))
        sin(a) * sin(b) -> 1 - 2 * (sin(0.5 * (a - b)) * sin(0.5 * (a - b))) - cos(a) * cos(b)
        dot(m, n) -> 1 - 0.5 * dot(m - n, m - n)
    """,
    "use that normalize ignores a positive scale": """
        normalize(v / s) -> normalize(v) if s > 0
        normalize(v * s) -> normalize(v) if s > 0
        normalize(v / s) -> -normalize(v) if s < 0
        normalize(u / s - v) -> normalize(u - v * s) if s > 0
        normalize(v - u / s) -> normalize(v * s - u) if s > 0
        normalize(u / s - v / t) -> normalize(u * t - v * s) if s * t > 0
    """,
}
REPEAT = "take whole repeats of the texture off"
REPEATS = {  # the same but for a whole number
    REPEAT: """
        a + k -> a + fract(k)
        a - k -> a - fract(k)
    """
}
RESCALE = "scale weights so that the largest is 1"
RESCALES = {  # the same but for a positive factor
    RESCALE: """
        exp(v) -> exp(v - highest(v))
        exp2(v) -> exp2(v - highest(v))
        pow(v, s) -> pow(v / largest(v), s)
    """
}
FIT = "clamp the result to what its type holds"
GUARDS = {  # the same wherever the left has a value that its type can hold
    "guard a function's domain": """
        sqrt(a) -> sqrt(max(a, 0))
        pow(a, b) -> pow(max(a, 0), b)
        pow(a, b) -> pow(max(a, TINY), b)
        acos(a) -> acos(clamp(a, -1, 1))
        asin(a) -> asin(clamp(a, -1, 1))
        log(a) -> log(max(a, TINY))
        log2(a) -> log2(max(a, TINY))
        inversesqrt(a) -> inversesqrt(max(a, TINY))
        normalize(v) -> v * inversesqrt(max(dot(v, v), TINY))
        normalize(v) -> where(largest(v) > 0, normalize(v / largest(v)), v)
        atan2(s, t) -> where(abs(s) + abs(t) > 0, atan2(s, t), 0)
    """,
    "guard a divide": """
        a / b -> a / max(b, TINY) if b >= 0
        smoothstep(s, t, a) -> where(s == t, step(s, a), smoothstep(s, t, a))
        a / s -> where(s == 0, 0 * a, a / s)
    """,
    FIT: """
        a -> min(a, HUGE)
        a -> clamp(a, -HUGE, HUGE)
    """,
}
OPERATORS: dict[type, str] = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
OPERATORS |= {ast.MatMult: "product", ast.BitAnd: "both"}
OPERATORS |= {ast.Lt: "less", ast.LtE: "less_equal", ast.Eq: "equal"}
RANKS = dict.fromkeys("st", 0) | dict.fromkeys("uvwmn", 1) | dict.fromkeys("AB", 2)
COMMUTING = ("add", "multiply", "dot", "min", "max")
LIMITERS = ("clamp", "max", "min", "abs")

Pattern = str | Fraction | tuple  # a letter, a number, or an operation and its operands
Letters = Mapping[str, Term]


class RewriteRule(NamedTuple):
    name: str  # what it does, in words
    text: str
    left: Pattern
    right: Pattern
    condition: Pattern | None

    @property
    def is_guard(self) -> bool:
        return self.name in GUARDS


class SampleFacts(Protocol):
    """What is known of terms at the samples."""

    def holds(self, condition: Term) -> bool: ...

    def special(self, name: str, *of: Term) -> Term | None:
        """`highest`, `largest`, `scale`, TINY, HUGE or TAU; None for any other name."""


def _pattern(node: ast.expr) -> Pattern:
    match node:
        case ast.Name(name):
            return name
        case ast.Constant(value):
            return Fraction(str(value))
        case ast.UnaryOp(ast.USub(), operand):
            return -x if isinstance(x := _pattern(operand), Fraction) else ("negate", x)
        case ast.Compare(a, [ast.Gt() | ast.GtE() as op], [b]):
            return "less" if isinstance(op, ast.Gt) else "less_equal", _pattern(b), _pattern(a)
        case ast.BinOp(a, symbol, b) | ast.Compare(a, [symbol], [b]):
            return OPERATORS[type(symbol)], _pattern(a), _pattern(b)
        case ast.Call(ast.Name(name), arguments):
            return name, *map(_pattern, arguments)
    raise ValueError(ast.unparse(node))


def _rule(name: str, text: str) -> RewriteRule:
    left, right, *condition = (
        _pattern(ast.parse(part.strip(), mode="eval").body) for part in text.replace(" if ", "->").split("->")
    )
    return RewriteRule(name, text.strip(), left, right, condition[0] if condition else None)


RULES = [
    _rule(name, text)
    for name, lines in (IDENTITIES | REPEATS | RESCALES | GUARDS).items()
    for text in lines.strip().split("\n")
]


def applications(
    rule: RewriteRule, term: Term, facts: SampleFacts
) -> Iterator[tuple[Term, tuple[Term, ...]]]:
    """What the rule makes of a term, each with the conditions that it rests on. It may raise `Misfit`."""
    if isinstance(rule.left, tuple) and rule.left[0] != term.op:
        return
    for letters, assumed in _matches([(rule.left, term)], {}, facts):
        own = [built(rule.condition, letters, facts)] if rule.condition else []
        if all(map(facts.holds, own)):
            yield built(rule.right, letters, facts), (*assumed, *own)


def built(pattern: Pattern, letters: Letters, facts: SampleFacts) -> Term:
    if isinstance(pattern, Fraction):
        return number(pattern)
    if isinstance(pattern, str):
        return letters.get(pattern) or facts.special(pattern) or leaf(pattern)
    op, *operands = pattern
    args = [built(x, letters, facts) for x in operands]
    return facts.special(op, *args) or (-args[0] if op == "negate" else Term(op, *args))


def _matches(
    pairs: list[tuple[Pattern, Term]], letters: Letters, facts: SampleFacts
) -> Iterator[tuple[Letters, tuple[Term, ...]]]:
    """Each way in which all the patterns fit their terms, with what was assumed."""
    if not pairs:
        yield letters, ()
        return
    (pattern, term), *rest = pairs
    for more, bound, assumed in _ways(pattern, term, letters, facts):
        for found, others in _matches([*more, *rest], bound, facts):
            yield found, (*assumed, *others)


def _ways(pattern: Pattern, term: Term, letters: Letters, facts: SampleFacts) -> Iterator[tuple]:
    """One step of a match: the pairs that are then still to fit, the letters, and what is assumed."""
    if isinstance(pattern, Fraction):
        yield from [([], letters, ())] * (term is number(pattern))
    elif isinstance(pattern, str):
        if letters.get(pattern, term) is not term or RANKS.get(pattern, len(term.shape)) != len(term.shape):
            return
        is_unit = Term("equal", Term("length", term), number(1)) if pattern in "mn" else None
        assumed = (is_unit,) if is_unit and term.op != "normalize" else ()
        if all(map(facts.holds, assumed)) and KINDS.get(pattern, bool)(term):
            yield [], {**letters, pattern: term}, assumed
    elif pattern[0] == term.op:
        orders = [term.args, term.args[::-1]] if term.op in COMMUTING else [term.args]
        for args in dict.fromkeys(orders):
            yield list(zip(pattern[1:], args, strict=True)), letters, ()
    elif term.op in LIMITERS:  # one that never acts hides nothing
        for x in term.args:
            if (
                x.op == pattern[0]
                and x.shape == term.shape
                and facts.holds(is_idle := Term("equal", term, x))
            ):
                yield [(pattern, x)], letters, (is_idle,)


def _has_root(term: Term) -> bool:
    is_product = term.op in ("multiply", "divide", "negate")
    return any(map(_has_root, term.args)) if is_product else term.op in ("sqrt", "length", "distance")


KINDS: dict[str, Callable[[Term], bool]] = {
    "r": _has_root,
    "k": lambda term: term.is_uniform and not term.is_constant,
    "h": lambda term: term.op == "number" and math.isclose(term.detail, math.pi / 2, rel_tol=1e-3),
}
