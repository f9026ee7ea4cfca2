"""A shader sees its own macros, comments and includes, and none of what compiling it here needs."""

import pytest
from shader_runs import needs_glslang, written

import precision as pr

pytestmark = needs_glslang

MAIN = "\nout highp float o; void main() { o = K; }"


def result(folder, text, **options):
    (found,) = pr.evaluate(written(folder, text, **options), "float32").values()
    return found.flat[0]


@pytest.mark.parametrize("version", ["100", "120", "300 es", "330"])
def test_no_macro_comes_from_our_own_flags(tmp_path, version):
    names = ["VULKAN", "GL_SPIRV", "average", "varying", "texture2D", "gl_FragColor", "samplerExternalOES"]
    text = f"#version {version}\n#if {' || '.join(f'defined({name})' for name in names)}\n"
    text += "#define K 1.0\n#else\n#define K 2.0\n#endif"
    text += MAIN if version[0] == "3" else "\nvoid main() { gl_FragColor = vec4(K); }"
    assert (result(tmp_path, text), result(tmp_path, text, defines={"VULKAN": 100})) == (2, 1)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_comment_goes_on_after_a_backslash(tmp_path, end):
    lines = ["#version 330", "out float o; void main() { o = 1.0; // C:\\", "o = 2.0; \\", "o = 3.0;", "}"]
    assert result(tmp_path, end.join(lines)) == 1


def test_a_uniform_keeps_its_initial_value_and_its_precision(tmp_path):
    text = "#version 330\nstruct S { int n; mat2 m; }; uniform S s = S(2, mat2(1, 2, 3, 4));\n"
    text += "uniform mediump float k = 800.1; out float o; void main() { o = k + s.m[0][1] * s.n; }"
    shader = written(tmp_path, text)
    assert (pr.evaluate(shader, "float32")["o"], pr.evaluate(shader, "float32", k=1)["o"]) == (804, 5)


@pytest.mark.parametrize("included", ["test.frag", "other.glsl"])
def test_a_file_that_includes_itself_is_refused(tmp_path, included):
    (tmp_path / "other.glsl").write_text('#include "test.frag"\n#include "other.glsl"')
    with pytest.raises(pr.InputError, match=r"test\.frag:1: .*includes itself"):
        written(tmp_path, f'#version 330\n#include "{included}"\n#include "{included}"{MAIN}')


@pytest.mark.parametrize("guard", ["#pragma once\n{code}", "#ifndef {name}\n#define {name}\n{code}\n#endif"])
def test_guarded_files_may_include_each_other(tmp_path, guard):
    for name, other in "AB", "BA":
        code = f'#include "{other}.glsl"\nconst float k{name} = 2.0;'
        (tmp_path / f"{name}.glsl").write_text(guard.format(name=name, code=code))
    text = "#version 330\n" + '#include "A.glsl"\n#include "B.glsl"\n' * 3 + "#define K kA + kB"
    assert result(tmp_path, text + MAIN) == 4


@pytest.mark.parametrize("name", ["average", "max3", "unpack8", "bitCount", "packUnorm4x8"])
def test_a_shader_may_define_what_its_version_lacks(tmp_path, name):
    text = (
        f"#version 300 es\nhighp uint {name}(highp uint x) {{ return x + 1u; }}\n#define K float({name}(6u))"
    )
    assert result(tmp_path, text + MAIN) == 7
