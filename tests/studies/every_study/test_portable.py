"""Stored results use no libm and no BLAS, whose last bits differ between machines."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
FILES = [
    path
    for folder in ("studies", "precision/study")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if path.parent.name != "pages"  # a page stores nothing
]
UNPORTABLE = re.compile(
    r"(arc|a)?(sin|cos|tan)h?2?|sinc|exp(2|m1)?|log(2|10|1p|addexp2?)?|hypot|dist|(float_)?pow(er)?|cbrt|erfc?"
    r"|l?gamma|angle|(geom|log)space|polyfit|linalg|fft|v?dot|vecdot|inner|tensordot|matmul|einsum|cov|corrcoef"
)
LIBRARIES = {"math", "cmath", "numpy", "scipy"}


def unportable(source):
    """The lines that may call libm or BLAS. One that works on ints or Fractions says `# exact`."""
    nodes, lines = list(ast.walk(ast.parse(source))), source.splitlines()
    imports = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules = {a.asname or a.name for a in imports if a.name.partition(".")[0] in LIBRARIES}

    def is_suspect(node):
        match node:
            case ast.Attribute(ast.Name(module), name) if module in modules:
                return UNPORTABLE.fullmatch(name)
            case ast.Attribute(ast.Name("pr"), _):  # ours are correctly rounded
                return False
            case ast.Attribute(_, "dot" | "pow"):
                return True
            case ast.ImportFrom(str(module), names) if module.partition(".")[0] in LIBRARIES:
                return any(map(UNPORTABLE.fullmatch, [*module.split("."), *(a.name for a in names)]))
            case ast.BinOp(op=ast.MatMult()) | ast.AugAssign(op=ast.MatMult() | ast.Pow()):
                return True
            case ast.BinOp(base, ast.Pow(), exponent) | ast.Call(ast.Name("pow"), [base, exponent]):
                return not is_portable_power(ast.unparse(base), ast.unparse(exponent))

    return sorted({n.lineno for n in nodes if is_suspect(n) and "# exact" not in lines[n.lineno - 1]})


def is_portable_power(base, exponent):
    """A square, or a whole number or a Fraction to what looks like a whole power."""
    whole_base = re.fullmatch(r"\d+|2\.0|Fraction\(.*\)", base)
    return exponent == "2" or (whole_base and not re.search(r"\d\.|[^/]/[^/]", exponent))


@pytest.mark.parametrize(
    "source",
    ["x ** 0.3", "x ** n", "2 ** (1 / 3)", "10 ** 0.5", "pow(x, 1.5)", "a @ b", "a.dot(b)",
     "from math import sin", "import math as m; m.exp(x)", "import numpy as np; np.linalg.solve(a, b)",
     "from numpy.linalg import norm"],
)  # fmt: skip
def test_the_guard_finds(source):
    assert unportable(source) == [1]


def test_the_guard_passes_what_is_rounded_alike_everywhere():
    assert unportable("import numpy as np\nfrom math import comb\nnp.sqrt(x**2) / 2**n\na @ b  # exact") == []


def test_no_study_calls_libm_or_blas():
    assert {"near_w0.py", "ground.py", "tallies.py"} <= {path.name for path in FILES}
    found = {path.name: unportable(path.read_text(encoding="utf-8")) for path in FILES}
    assert {name: lines for name, lines in found.items() if lines} == {}
