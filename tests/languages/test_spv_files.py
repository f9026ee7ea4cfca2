"""SPIR-V as other compilers write it."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from shader_runs import HAS_GLSLANG, needs_glslang

import precision as pr
from precision.languages.spirv.opcodes import OPCODES

SLANG = Path(__file__).parent / "slang" / "matrices.spv"
MOVE, POINT, MOVED = np.array([[1, 0, 0, 10], [0, 1, 0, 0], [0, 0, 1, 0]]), [1, 2, 3, 1], [11, 2, 3]
CODES = {name: code for code, name in OPCODES.items()}


def compiled(folder, text, *flags, edit=lambda op, words: [(op, words)]):
    """A fragment shader, with each of its instructions replaced by what `edit` gives."""
    (folder / "a.frag").write_text(text)
    subprocess.run([HAS_GLSLANG, *flags, "-V", "--aml", "--amb", "a.frag"], cwd=folder, check=True)
    rest = np.fromfile(folder / "frag.spv", "<u4").tolist()
    new, rest = rest[:5], rest[5:]
    while rest:
        length, code = divmod(rest[0], 2**16)
        for op, words in edit(OPCODES[code], rest[1:length]):
            new += [(len(words) + 1) << 16 | CODES[op], *words]
        rest = rest[length:]
    np.array(new, "<u4").tofile(folder / "frag.spv")
    return pr.read_shader(folder / "frag.spv")


def test_a_matrix_from_slang_is_given_row_by_row_in_any_layout():
    matrices = {"C.rows": MOVE, "C.columns": MOVE, "C.several": [0 * MOVE, MOVE]}
    _, *moved = pr.evaluate(pr.read_shader(SLANG, entry="vs"), "float32", p=POINT, **matrices).values()
    assert np.array(moved).tolist() == [MOVED] * 3


@needs_glslang
@pytest.mark.parametrize("layout", ["row_major", "column_major"])
def test_so_is_one_from_hlsl_or_glsl(tmp_path, layout):
    hlsl = (
        f"cbuffer C {{ {layout} float3x4 m; }}; float3 main(float4 p : P) : SV_Target {{ return mul(m, p); }}"
    )
    glsl = f"#version 450\nlayout({layout}) uniform C {{ mat4x3 m; }};"
    glsl += "in vec4 p; out vec3 o; void main() { o = m * p; }"
    for shader in compiled(tmp_path, hlsl, "-D", "-Od", "-e", "main"), compiled(tmp_path, glsl):
        (moved,) = pr.evaluate(shader, "float32", m=MOVE, p=POINT).values()
        assert moved.tolist() == MOVED


def test_one_of_several_entry_points_must_be_named():
    for entry in None, "main":
        with pytest.raises(pr.InputError, match=r"one entry point.* vs \(vertex\), ps \(fragment\)"):
            pr.read_shader(SLANG, entry=entry)
    for entry in "ps", "fragment":
        shader = pr.read_shader(SLANG, entry=entry)
        (found,) = pr.evaluate(shader, "float32", **{"v.a": [1, 2, 3], "C.rows": MOVE}).values()
        assert (shader.stage, found.tolist(), "p" in shader.shapes) == ("fragment", [10, 20, 30], False)


@needs_glslang
@pytest.mark.parametrize(
    ("mode", "width", "x", "expected"),
    [(4463, 32, 1, 11184810 / 2**25), (4463, 16, 1, 11184811 / 2**25), (4460, 32, 2.0**-126, 0)],
)
def test_an_execution_mode_rounds_to_zero_or_flushes(tmp_path, mode, width, x, expected):
    def edit(op, words):
        return [(op, words), (op, [words[0], mode, width])] if op == "ExecutionMode" else [(op, words)]

    shader = compiled(
        tmp_path, "#version 450\nin float x; out float o; void main() { o = x / 3.0; }", edit=edit
    )
    assert pr.evaluate(shader, "float32", x=x)["o"] == expected


@needs_glslang
def test_a_conversion_has_its_own_rounding_mode(tmp_path):
    def edit(op, words):
        return [(op, words)] + [("Decorate", [id, 39, 2]) for id in range(1, 30) if op == "ExecutionMode"]

    text = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
    shader = compiled(
        tmp_path, text + "in float x; out float o; void main() { o = float16_t(x); }", edit=edit
    )
    assert pr.evaluate(shader, "float32", x=2048.5)["o"] == 2050


@needs_glslang
@pytest.mark.parametrize(
    ("type", "formula", "old", "new", "expected"),
    [
        ("int", "x >> 28", "ShiftRightArithmetic", "ShiftRightLogical", 15),
        ("uint", "(x >> 28) % 100u", "ShiftRightLogical", "ShiftRightArithmetic", (2**32 - 1) % 100),
        ("int", "x / 0x10000000", "SDiv", "UDiv", 15),
        ("int", "x < 1", "SLessThan", "ULessThan", 0),
        ("uint", "x", "ConvertUToF", "ConvertSToF", -8),
    ],
)
def test_the_instruction_and_not_the_type_says_what_is_signed(tmp_path, type, formula, old, new, expected):
    text = (
        f"#version 450\nin float v; out float o; void main() {{ {type} x = int(v); o = float({formula}); }}"
    )
    shader = compiled(tmp_path, text, edit=lambda op, words: [(new if op == old else op, words)])
    assert pr.evaluate(shader, "float32", v=-8)["o"] == expected
