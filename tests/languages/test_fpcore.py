"""FPCore files as kernels, and the commands that take them."""

import json
import math
from fractions import Fraction
from pathlib import Path

import gmpy2
import numpy as np
import pandas as pd
import pytest

import precision as pr

EXAMPLE = Path(__file__).parents[2] / "examples" / "formulas.fpcore"


@pytest.fixture
def write(tmp_path):
    def written(text):
        (tmp_path / "f.fpcore").write_text(text, encoding="utf-8")
        return tmp_path / "f.fpcore"

    return written


@pytest.mark.parametrize(
    ("text", "oracle"),
    [
        ("(- (* x 0.1) (/ y 3/7))", lambda x, y: x * gmpy2.mpfr("0.1") - y / gmpy2.mpfr(gmpy2.mpq(3, 7))),
        ("(let ([x y] [y x]) (- x y))", lambda x, y: y - x),
        ("(let* ([x y] [y x]) (+ x y))", lambda x, y: y + y),
        (
            "(if (and (< -1 x y 1) (not (!= x x))) (- x) (fabs y))",
            lambda x, y: -x if -1 < x < y < 1 else abs(y),
        ),
        ("(+ (pow x 3) (pow y -2))", lambda x, y: x**3 + y**-2),
        ("(fma x y (- (* x y)))", lambda x, y: gmpy2.fma(x, y, -(x * y))),
        ("(* (hypot x y) PI)", lambda x, y: gmpy2.hypot(x, y) * gmpy2.const_pi()),
        ("(+ (expm1 (* x 1e-9)) (tanh y))", lambda x, y: gmpy2.expm1(x * gmpy2.mpfr("1e-9")) + gmpy2.tanh(y)),
        ("(atan2 (ceil x) (fmax y (digits 3 -2 2)))", lambda x, y: gmpy2.atan2(gmpy2.ceil(x), max(y, 0.75))),
    ],
)
def test_each_operation_rounds_once_as_in_mpfr(write, text, oracle):
    x, y = np.random.default_rng(0).uniform(-2, 2, (2, 20)).astype(np.float32).astype(float)
    with gmpy2.ieee(32):
        expected = [float(oracle(gmpy2.mpfr(a), gmpy2.mpfr(b))) for a, b in zip(x, y, strict=True)]
    formula = pr.read_fpcore(write(f"(FPCore (x y) {text})"))
    assert pr.evaluate(formula, "float32", x=x, y=y).tolist() == expected


def test_a_narrower_operation_rounds_its_result_and_not_its_operands(write):
    formula = pr.read_fpcore(write("(FPCore (x) (! :precision binary16 :round toZero (- x 1)))"))
    assert pr.evaluate(formula, formula.number, x=1 + 2**-20 + 2**-40) == 2**-20


def test_the_precondition_gives_ranges_and_a_condition(write):
    pre = "(and (<= 1/10 x 2) (>= 3 y (- 1)) (< x y) (> z 0))"
    formula = pr.read_fpcore(write(f"\ufeff; é\r\n(FPCore f (x y z) :precision binary32 :pre {pre} (- y x))"))
    assert (formula.name, formula.number) == ("f", "float32")
    assert formula.ranges == {"x": (Fraction(1, 10), 2), "y": (-1, 3), "z": (0, math.inf)}
    proof = pr.bound(formula)
    assert proof.witness["x"] < proof.witness["y"] and proof.error < 2.5 * proof.found


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(FPCore (x)\n (while (< x 1) ([x x (+ x 1)]) x))", "line 2: the loop `while` is not supported"),
        ("(FPCore (x) (erf x))", "`erf` is not supported"),
        ("(FPCore (x) (+ x))", "does not take 1 operands"),
        ("(FPCore (x) (+ x y))", "y is neither a variable"),
        ("(FPCore (x) (+ x (< x 1)))", "is not a number"),
        ("(FPCore (x) (+ x 1.2.3))", "line 1: '1.2.3'"),
        ("(FPCore (x) :pre (<= 0 x 1e999) x)", "line 1: the exponent"),
        ("(FPCore (x) :precision posit16 x)", "the precision posit16"),
        ("(FPCore ((x 3)) x)", "array input"),
        ("(FPCore (x)\n(+ x 1)", "line 1: this bracket is never closed"),
        ("(FPCore (x) (+ x 1]))", "matches no opening bracket"),
        ('(FPCore (x) :name "f x)', "never closed"),
        ("(FPCore (x) :name x)", "pairs of :property"),
        ("(" * 500, "past the limit"),
        ("(FPCore (x) " + "(- " * 140 + "(erf x)" + ")" * 141, "`erf` is not supported"),
        ("", "holds no"),
    ],
)
def test_what_cannot_be_read_is_named(write, precision_command, text, words):
    code, out, err = precision_command("bound", write(text))
    assert (code, out) == (2, "") and words in err and err.count("\n") == 1


def test_bound_lists_each_formula(write, precision_command):
    path = write('(FPCore (x) :name "a" :pre (<= 1 x 2) (/ 1 x)) (FPCore (x) :name "b" (for () () x))')
    code, out, _ = precision_command("bound", path, "--json")
    a, b = json.loads(out)
    assert code == 0 and a["name"] == "a" and a["error"] / 2.5 < a["found"] <= a["error"]
    table = pr.measure_kernel(lambda x: 1 / x, "float64", **a["witness"])
    assert abs(table.error[0]) == pytest.approx(a["found"], abs=0, rel=1e-6)
    assert b["error"] is None and "`for`" in b["skipped"]


def test_a_printed_limit_is_rounded_up(precision_command):
    _, out, _ = precision_command("bound", EXAMPLE, "--name", "lerp")
    assert 1.1444e-05 < pr.bound(pr.read_fpcore(EXAMPLE, "lerp")).error < 1.1445e-05 and "≤ 1.145e-05" in out


def test_measure_samples_the_ranges_with_their_ends(precision_command, tmp_path):
    options = "--name", "lerp", "--input", "t=-1:2", "--input", "a=0.1", "--number", "float16", "--count", 500
    code, out, _ = precision_command("measure", EXAMPLE, *options, "--out", tmp_path / "t.parquet", "--json")
    table = pd.read_parquet(tmp_path / "t.parquet")
    assert code == 0 and len(table) == 500 and set(table["input.a"]) == {0.1}
    assert {(0, -1), (0, 2), (64, -1), (64, 2)} <= set(zip(table["input.b"], table["input.t"], strict=True))
    assert abs(json.loads(out)[0]["outputs"][0]["worst_error"]["error"]) == table.error.abs().max()


def test_explain_names_the_variable_and_its_line(write, precision_command):
    path = write("(FPCore (x) :precision binary16 :example ([x 2048])\n(let ([more (+ x 1)])\n(- more x)))")
    code, out, _ = precision_command("explain", path)
    assert code == 0 and "error -1 " in out and "more" in out and "(+ x 1)   f.fpcore:2" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("bound", EXAMPLE, "--name", "larp"), "did you mean 'lerp'"),
        (("bound", EXAMPLE, "--input", "q=1"), "unknown input 'q'"),
        (("bound", EXAMPLE, "--name", "lerp", "--input", "t=0:1:2"), "LOW:HIGH"),
        (("bound", EXAMPLE, "--name", "lerp", "--input", "t=0:1,0:1"), "input t"),
        (("measure", EXAMPLE, "--pixel", "1,1"), "--pixel is for a case"),
        (
            ("measure", EXAMPLE.with_name("triangle.toml"), "--name", "lerp"),
            "--name is for a shader or an FPCore file",
        ),
    ],
)
def test_a_bad_option_is_named(precision_command, arguments, words):
    code, out, err = precision_command(*arguments)
    assert (code, out) == (2, "") and words in err


def test_a_loop_is_named_before_any_fault_in_the_precondition(tmp_path):
    path = tmp_path / "f.fpcore"
    path.write_text("(FPCore ((! :precision integer n))\n:pre (> n 0)\n(while (< i n) ([i 0 (+ i 1)]) i))")
    with pytest.raises(pr.InputError, match="line 3: the loop `while`"):
        pr.bound(pr.read_fpcore(path))


def test_an_operand_with_more_range_is_not_rounded_to_the_operations_type(tmp_path):
    path = tmp_path / "range.fpcore"
    path.write_text(
        "(FPCore (x) :precision (float 6 8) (! :precision (float 5 26) (/ x 4)))", encoding="utf-8"
    )
    formula = pr.read_fpcore(path)
    assert pr.evaluate(formula, formula.number, x=2**17) == 2**15  # x itself is past 5 bits of exponent


@pytest.mark.parametrize(
    "text", ["(fmax (sqrt x) y)", "(fmax y (sqrt x))", "(fmin (sqrt x) 2)", "(fmin 2 (sqrt x))"]
)
def test_fmin_and_fmax_drop_a_nan(write, text):
    assert pr.evaluate(pr.read_fpcore(write(f"(FPCore (x y) {text})")), "float64", x=-1, y=2) == 2
