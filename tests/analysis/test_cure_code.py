"""The code that comes with a cure: every setting has some, and the GLSL in it compiles."""

import re
import shutil
import subprocess
from dataclasses import fields

import pytest

import precision as pr
from precision.analysis.advising.kinds import KINDS
from precision.analysis.advising.pipeline_cures import METHODS, USUAL_SETTING
from precision.analysis.advising.trial import Trial, TrialScene
from precision.pipeline.settings import Settings

GLSLANG = shutil.which("glslangValidator") or shutil.which("glslang")
VERTEX = """uniform mat4 view_projection, mvp; uniform mat4x2 world_to_uv;
uniform vec3 eye, normal, point_on_plane; in vec3 position, ray; in vec2 uv; in float k; out vec3 v_uvk;"""
FRAGMENT = "in vec3 v_uvk;"
RASTERIZER = """uniform vec3 lambda, w, a, plane_of_a_over_w, plane_of_1_over_w;
uniform vec4 vertex[3], v0, v1, v2; uniform vec2 pixel, ndc; out float value;"""

needs_glslang = pytest.mark.skipif(not GLSLANG, reason="glslang is not installed")


def check(stage, declarations, body=""):
    source = f"#version 450\n{declarations}\nvoid main() {{\n{body}\n}}\n"
    command = [GLSLANG, "--stdin", "-S", stage]
    run = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert run.returncode == 0, source + run.stdout


def test_every_setting_that_can_be_undone_has_its_code():
    assert set(USUAL_SETTING) == {field.name for field in fields(Settings)} - {"transform", "method"}


@needs_glslang
@pytest.mark.parametrize("method", METHODS)
def test_a_method_compiles(method):
    check("frag", RASTERIZER, METHODS[method])


@needs_glslang
def test_the_shader_lines_of_the_cures_compile():
    corners = [[-1e5, 0, 1e5], [1e5, 0, 1e5], [0, 0, -1e5]]
    attributes = {"my uv": [[0, 0], [9e3, 0], [0, 9e3]], "2nd id": [2049] * 3}
    model = [[1, 0, 0, 5], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    camera = {"eye": [0, "1.7", 0], "target": [3, 0, -10]}
    case = pr.case_from_arrays(corners, attributes, (32, 18), camera=camera, model=model)
    situation = Trial(TrialScene(case, {"varying": "float16"}, None, 0.1, case)).situation
    for kind in "varying", "flat", "mvp-float64", "directions", "ray-cast":
        parts = re.split(r"^// (vert|frag)\w+ shader.*\n", next(KINDS[kind](situation)).code, flags=re.M)[1:]
        assert parts, kind
        for stage, lines in zip(parts[::2], parts[1::2], strict=True):
            if kind in ("varying", "flat"):
                check(stage, lines)
            else:
                check(stage, VERTEX if stage == "vert" else FRAGMENT, lines)
