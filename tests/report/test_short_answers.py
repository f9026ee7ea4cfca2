"""`measure` and `gpu` answer in 30 lines and `explain` in 60, with a next command that works."""

import json
import os
import re
import shlex

import numpy as np
import pytest
from devices.drivers import opened
from shader_runs import needs_glslang

import precision as pr
from precision.verdict.checks.near_misses import NearMissCheck

TRIANGLE = "viewport = [8, 6]\n[[triangle]]\npositions = [[-1, -1, 0, 1], [9, -3, 0, 3], [-2, 6, 0, 2]]\n"
BLUR = """#version 300 es
precision mediump float;
uniform sampler2D u_map; in vec2 v_uv; out vec4 o_color;
void main() {
    for (int i = 0; i < 100; i++) {
        o_color += texture(u_map, v_uv + float(i));
    }
}"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRECISION_COMPILE", "never")


@pytest.fixture
def answer(precision_command):
    def run(line, limit=30):
        code, text, complaint = precision_command(*shlex.split(line))
        assert (code, complaint) == (0, "") and len(text.splitlines()) <= limit
        assert limit > 60 or not re.search(r"floor |\bshares?\b|e\+\d+ ulps|\bok\b", text)
        return text

    return run


def attributes(tmp_path, count):
    values = "".join(f"a{i} = [{10**6 + i}, {10**6 + i + 1}, {10**6 + i}]\n" for i in range(count))
    (tmp_path / "my case.toml").write_text(f"{TRIANGLE}[triangle.attributes]\n{values}")
    return "'my case.toml'"


def commands(text):
    if os.name == "nt":
        pytest.skip("the commands are quoted for cmd")
    return re.findall(r"^(?:Next|  or): precision (.*)", text, re.M)


def test_hundreds_of_attributes(answer, tmp_path):
    case = attributes(tmp_path, 200)
    text = answer(f"measure {case} --budget --pixel 1,1 --pixel 2,2 --out e.parquet")
    assert re.search(r"likewise .* and 1\d\d more", text) and "wrote e.parquet" in text
    assert "of 200 components" in answer(f"explain {case} --pixel 3,3", limit=60)


def test_all_and_json_have_every_symptom_with_its_cause(answer, tmp_path):
    case = attributes(tmp_path, 9)
    symptoms = json.loads(answer(f"measure {case} --json", np.inf))["symptoms"]
    assert len(symptoms) == 9 and all("is near 1,000,000" in s["cause"]["text"] for s in symptoms)
    assert answer(f"measure {case} --all", np.inf).count("\n  cause  ") == 9


def test_values_profiles_and_many_pixels(answer, tmp_path):
    case, pixels = attributes(tmp_path, 20), " ".join(f"--pixel {i % 8},{i // 8}" for i in range(40))
    np.save("zero.npy", np.zeros((6, 8)))
    text = answer(f"measure {case} " + " ".join(f"--values a{i}=zero.npy" for i in range(20)))
    assert "slides farther than the frame is wide" in text
    assert all(command.count("--values") == 20 for command in commands(text))
    case = attributes(tmp_path, 1)
    assert "--profile " in commands(answer(f"measure {case} --profile all"))[0]
    assert answer(f"explain {case} {pixels}", limit=60).count("Cause:") < 8


def test_a_device(answer, tmp_path):
    opened(None).close()
    assert answer(f"gpu {attributes(tmp_path, 12)}").startswith("The error SHOWS")


@needs_glslang
def test_hundreds_of_lookups_in_a_loop_are_one_story(answer, tmp_path):
    (tmp_path / "blur.frag").write_text(BLUR)
    text = answer("measure blur.frag --input v_uv=0:1 --input u_map=0 --count 20")
    assert text.count("cause ") == 1 and re.search(
        r"blur.frag:6; likewise .* and 1?\d\d more", " ".join(text.split())
    )
    assert "Cause: the addition" in answer(commands(text)[0], limit=60)
    shader = '[shader]\nfragment = "blur.frag"\ntextures = { u_map = 0 }'
    (tmp_path / "blur.toml").write_text(
        f"{TRIANGLE}attributes = {{ v_uv = [[0, 0], [1, 0], [0, 1]] }}\n{shader}"
    )
    assert answer("measure blur.toml").count("cause ") <= 2


@needs_glslang
def test_a_bound_of_many_results_tells_the_worst(answer, tmp_path):
    (tmp_path / "blur.frag").write_text(BLUR.replace("100", "10"))
    command = "bound blur.frag --input v_uv=0:1 --input u_map=0 --time-limit 0.2"
    proof = json.loads(answer(f"{command} --json", np.inf))[0]
    text = answer(command)
    assert f"{len(proof['outputs'])} results, " in text and text.endswith("--all has the rest\n")
    assert f"first:\n  {proof['output']}" in text and "and no worse: " in text


@needs_glslang
@pytest.mark.filterwarnings("error")
def test_hundreds_of_inputs(answer, tmp_path):
    (tmp_path / "many.frag").write_text(
        "#version 300 es\nprecision mediump float; uniform vec4 lights[32]; out vec4 o;\n"
        "void main() { o = lights[20] * lights[20] * 9.0;\n"
        "for (int i = 0; i < 32; i++) o += lights[i]; }"
    )
    text = " ".join(answer("measure many.frag --input lights=8:90 --count 50 --out e.parquet").split())
    assert " lights from 8 to 90 " in text and re.search(r"where lights\[20\].* and 28 more", text)


def test_a_near_miss_is_drawn_again_only_if_that_can_be_told(answer, tmp_path, monkeypatch):
    monkeypatch.setattr(NearMissCheck, "_drawn_again", lambda *_: pytest.fail("it slides already"))
    assert "a0 slides" in answer(f"measure {attributes(tmp_path, 1)}")


def test_many_formulas_get_a_line_each_with_faults_first(answer, tmp_path):
    formulas = [f'(FPCore (x) :name "f{i}" :pre (<= 1 x 1) (/ x {39 - i}))' for i in range(40)]
    (tmp_path / "many.fpcore").write_text("\n".join(formulas))
    text = answer("measure many.fpcore --number float16")
    assert text.startswith("f39, in float16: 1 with a value that is NaN") and "40 formulas in all" in text
    assert "--name picks one" in answer(commands(text)[0], limit=60)


def test_the_next_commands_have_the_users_options(answer, tmp_path):
    options = "--method plane --set anchor=1 --kind a0=color --viewport 6x4"
    text = answer(f"measure {attributes(tmp_path, 1)} {options}")
    assert "method=plane anchor=1\n" in text and "guard_band" not in text
    advised, explained = (answer(command, np.inf) for command in commands(text))
    assert advised.count(text.splitlines()[0]) == 1
    assert f"a0 {text.splitlines()[0].split(' a0 ')[1][:-1]}\n" in explained


def test_no_heading_calls_a_slide_ok(answer, tmp_path):
    case = attributes(tmp_path, 1)
    assert "triangle 0: a0 slides" in answer(f"explain {case} --pixel 3,3", limit=60)
    answer(f"measure {case} --pixel 3,3 --html page.html")
    assert "<summary>The worst pixel 3,3, triangle 0: a0 slides" in (tmp_path / "page.html").read_text(
        "utf-8"
    )


def test_one_story_on_many_attributes_hides_no_other(answer, tmp_path):
    attributes = {f"bad{n}": [float("nan"), 1, 2] for n in range(8)} | {"id": [7, 7, 7]}
    attributes |= {
        f"uv{n}": [[90000 + 3000 * n, 0], [90001 + 3000 * n, 0], [90000.5 + 3000 * n, 1]] for n in range(8)
    }
    positions = [[-1, -1, 0.5, 2], [9, -8, 19, 20], [0, 3, 4, 5]]
    pr.write_case(pr.case_from_arrays(positions, attributes, (32, 24)), tmp_path / "a.toml")
    text = answer("measure a.toml")
    assert text.count("is NaN") == 1 and "likewise bad1" in text and " slides " in text
    assert "id truncates" in text and "as for uv" not in text
    assert re.search(r"^And \d+ more symptoms; --all", text, re.M)


@needs_glslang
def test_the_command_after_explaining_guesses_works(answer, tmp_path):
    (tmp_path / "a.frag").write_text("uniform float k; void main() { gl_FragColor = vec4(k / 3.0); }")
    (command,) = commands(answer("explain a.frag", 60))
    answer(command, np.inf)


def test_a_pixel_with_nothing_on_it_says_nothing_of_the_others(answer, tmp_path):
    case = pr.case_from_arrays([[0, 0, 0, 1], [1, 0, 0, 1], [0, 1, 0, 1]], {"u": [0, 1, 2]}, (8, 8))
    pr.write_case(case, tmp_path / "a.toml")
    assert answer("measure a.toml --pixel 0,7").startswith("Nothing is measured: no chosen pixel")
