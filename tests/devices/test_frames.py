"""Each key of a draw's state, in our picture and in llvmpipe's. Every picture varies in both x and y."""

import json
from pathlib import Path

import numpy as np
import pytest
from devices.drivers import opened
from shader_runs import needs_glslang

import precision as pr
from precision.devices.browser.jobs import FrameJob
from precision.devices.frames.script import script_of
from precision.measuring import Config, Renderer
from precision.numbers.targets import CHANNELS
from precision.scene.frames.build import frame_from
from precision.scene.frames.schema import EQUATIONS, FACTORS, TESTS

pytestmark = needs_glslang

SIZE = [48, 32]
HEAD = "#version 300 es\nprecision highp float;\n"
SHADERS = {
    "place.vert": """in vec4 a_position, a_color, a_shift; out vec4 v_color; flat out vec4 v_flat;
        void main() { gl_Position = a_position + a_shift; v_color = v_flat = a_color; gl_PointSize = 5.; }""",
    "color.frag": "in vec4 v_color; out vec4 o; void main() { o = v_color; }",
    "flat.frag": "flat in vec4 v_flat; out vec4 o; void main() { o = v_flat; }",
    "window.frag": """out vec4 o; in vec4 v_color; void main() {
        o = vec4(gl_FragCoord.xy / 48.0, (gl_FrontFacing ? 0.7 : 0.3) + 4.0 * dFdy(v_color.r), 1); }""",
    "depth.frag": "out vec4 o; void main() { o = vec4(gl_FragCoord.zw, 0, 1); }",
    "unset.frag": "in vec4 v_color; out vec4 o; vec4 sum; void main() { sum += v_color; o = sum; }",
    "point.frag": "out vec4 o; void main() { o = vec4(gl_PointCoord, 0, 1); }",
    "cut.frag": """in vec4 v_color; out vec4 o;
        void main() { if (v_color.r > 0.6) discard; o = v_color; gl_FragDepth = v_color.g; }""",
    "two.frag": """in vec4 v_color; layout(location = 0) out vec4 a; layout(location = 2) out vec4 b;
        void main() { a = v_color; b = 1.0 - v_color.gbra; }""",
    "block.frag": """in vec4 v_color; out vec4 o;
        layout(std140) uniform Light { float gains[3]; mat3x2 turn; layout(row_major) mat2 other; } light;
        uniform bool u_on; uniform uint u_step; uniform mat2 u_turns[2];
        void main() {
            vec2 turned = u_turns[1] * light.other * light.turn * v_color.rgb;
            o = vec4(turned, u_on ? light.gains[1] * float(u_step) : 0.0, 1);
        }""",
    "show.frag": """uniform highp sampler2D u_map; out vec4 o; void main() {
        vec4 texel = texture(u_map, gl_FragCoord.xy / vec2(48, 32));
        o = vec4(mix(texel.rgb, texel.aaa, 0.313), 1); }""",
    "shadow.frag": """uniform highp sampler2DShadow u_map; out vec4 o;
        void main() { o = vec4(texture(u_map, vec3(gl_FragCoord.xy / vec2(53, 37), 0.8))); }""",
    "cube.frag": """uniform highp samplerCube u_map; out vec4 o;
        void main() { o = textureLod(u_map, vec3(gl_FragCoord.xy / 11.0 - 1.7, 1), 0.0); }""",
}
RANDOM = np.random.default_rng(5)
NOISE = RANDOM.integers(0, 256, (32, 48, 4)) / 255


def triangles(seed, fragment="color.frag", count=12, reach=1.3, **state):
    """Overlapping, in perspective, of both windings, and partly outside."""
    random = np.random.default_rng(seed)
    position = np.column_stack(
        [random.uniform(-reach, reach, (count, 2)), random.random(count), np.ones(count)]
    )
    vertices = {
        "a_position": position * random.uniform(1, 2, (count, 1)),
        "a_color": random.random((count, 4)),
    }
    uniforms = {} if "per_instance" in state else {"a_shift": [0, 0, 0, 0]}
    draw = {"vertex": "place.vert", "fragment": fragment, "vertices": vertices}
    return draw | state | {"uniforms": uniforms | state.get("uniforms", {})}


def filling(fragment, **state):
    vertices = {"a_position": [[-1, -1], [3, -1], [-1, 3]], "a_color": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}
    return triangles(0, fragment, vertices=vertices, **state)


def offscreen(*draws, read="off", shown_by="show.frag", **target):
    """Draws into a target that starts as noise, which is then shown with its alpha."""
    draws = [*({"target": "off"} | draw for draw in draws), filling(shown_by, textures={"u_map": read})]
    return {"target": {"off": {"file": NOISE} | target}, "draw": draws}


def deep(*draws, **target):
    return {"target": {"screen": {"depth": "unorm24", "stencil": True} | target}, "draw": list(draws)}


def stencilled(**stencil):
    """Two draws change the stencil, and each of its values is then shown by its two low bits and its top."""
    marks = [triangles(1, stencil={"on_pass": "increment"}), triangles(2, **stencil)]
    shows = [
        filling("color.frag", color_mask=channel, depth_test="off", blend=["one_minus_dst_color", "zero"],
                stencil={"test": "equal", "reference": bit, "read_mask": bit})
        for channel, bit in zip("rgb", (1, 2, 128), strict=True)
    ]  # fmt: skip
    return deep(*marks, *shows)


def blitted(**keys):
    return {"target": {"off": {"file": NOISE}}, "draw": [triangles(1, target="off"), keys]}


STEPS = ("zero", "replace", "increment", "decrement", "invert", "increment_wrap", "decrement_wrap")
CONSTANT = {"blend_color": [0.2, 0.9, 0.5, 0.7]}
FRAMES = {
    **{f"source {f}": offscreen(triangles(1, count=6, blend=[f, "src_alpha"], **CONSTANT)) for f in FACTORS},
    **{
        f"target {f}": offscreen(triangles(2, count=6, blend=["dst_alpha", f], **CONSTANT))
        for f in FACTORS
        if f != "src_alpha_saturate"
    },
    **{e: offscreen(triangles(1, blend=["src_alpha", "one"], blend_equation=e)) for e in EQUATIONS},
    "alpha apart": offscreen(
        triangles(1, blend=["src_alpha", "one", "one", "dst_alpha"], blend_equation=["subtract", "max"])
    ),
    **{
        f"blend in {color}": offscreen(triangles(3, blend=["src_alpha", "one_minus_src_alpha"]), color=color)
        for color in ("unorm8", "srgb8", "rgb10a2", "r11g11b10", "float16", "float32")
    },
    **{
        f"{n} channels": offscreen(triangles(3, blend=["dst_alpha", "src_color"]), channels=n)
        for n in (1, 2, 3)
    },
    "mask": offscreen(triangles(1, color_mask="ga")),
    "srgb screen": deep(triangles(1), color="srgb8"),
    "float screen": deep(triangles(1), color="float16"),
    "feedback": {
        "frames": 5,
        **deep(triangles(1, blend=["src_alpha", "src_color"]), color="float16", keep=True, depth=None),
    },
    **{f"depth {t}": deep(triangles(4, depth_test=t), clear_depth=0.75) for t in (*TESTS, "off")},
    "depth kept": deep(triangles(4, depth_write=False), triangles(5)),
    "depth range": deep(triangles(4, "depth.frag", depth_range=[0.9, 0.2])),
    "depth written": deep(triangles(4, "cut.frag")),
    "polygon offset": deep(triangles(4), triangles(4, "flat.frag", bias={"constant": 50_000, "slope": -0.5})),
    **{
        f"stencil {s}": stencilled(stencil={"on_pass": s, "on_depth_fail": "invert", "reference": 130})
        for s in STEPS
    },
    **{f"stencil {t}": stencilled(stencil={"test": t, "reference": 1, "on_fail": "invert"}) for t in TESTS},
    "stencil masks": stencilled(
        stencil={"on_pass": "invert", "write_mask": 129}, stencil_back={"on_pass": "zero"}
    ),
    **{f"cull {c}": deep(triangles(6, count=30, cull=c)) for c in ("back", "front", "both")},
    "clockwise": deep(triangles(8, "window.frag", front_face="clockwise")),
    "viewport": deep(triangles(6, "window.frag", viewport=[7, -3, 30, 22])),
    "scissor": deep(triangles(6, scissor=[7, 3, 30, 22])),
    "clear": deep(
        triangles(6),
        {"clear": {"color": [1, 0.5, 0.2, 1], "depth": 0.6}, "scissor": [7, 3, 30, 22], "color_mask": "rg"},
        triangles(7),
    ),
    **{
        f"{api} {name}": {"api": api, **frame}
        for api in ("d3d", "vulkan")
        for name, frame in {
            "window": deep(triangles(6, "window.frag", viewport=[7, 3, 30, 22], scissor=[0, 0, 40, 20])),
            "depth": deep(triangles(6, "depth.frag", cull="back")),
            "flat": deep(triangles(6, "flat.frag", topology="strip")),
            "target": offscreen(triangles(1)),
        }.items()
    },
    **{t: deep(triangles(8, "flat.frag", topology=t, cull="back")) for t in ("list", "strip", "fan")},
    **{t: deep(triangles(8, topology=t, count=5)) for t in ("lines", "line_strip", "line_loop")},
    "points": deep(triangles(8, "point.frag", topology="points", reach=1)),  # drivers differ on those outside
    "a variable starts at 0": deep(triangles(8, "unset.frag")),
    "restart": deep(triangles(8, topology="strip", indices=[3, 1, 4, 5, -1, 9, 2, 6], first=1)),
    "instances": deep(triangles(8, count=3, per_instance={"a_shift": RANDOM.uniform(0, 0.6, (4, 4))})),
    "uniforms": deep(
        triangles(
            8,
            "block.frag",
            uniforms={
                "light": {"gains": [0, 0.1], "turn": RANDOM.random((2, 3)), "other": RANDOM.random((2, 2))},
                "u_on": True,
                "u_step": 7,
                "u_turns": RANDOM.random((2, 2, 2)),
            },
        )
    ),
    "4 samples": deep(triangles(9), samples=4),
    "4 samples, blended and read": offscreen(
        triangles(9, blend=["src_alpha", "one_minus_src_alpha"]), samples=4
    ),
    "two outputs": {
        "target": {"a": {}, "b": {"color": "float16"}},
        "draw": [
            triangles(1, "two.frag", target=["a", "", "b"]),
            filling("show.frag", textures={"u_map": "a"}, color_mask="r"),
            filling("show.frag", textures={"u_map": "b"}, color_mask="gb"),
        ],
    },
    "depth read": offscreen(triangles(4), read="off.depth", depth="unorm16", filter="nearest"),
    "shadow": offscreen(triangles(4), read="off.depth", shown_by="shadow.frag", depth="unorm24"),
    "mips of a target": offscreen(triangles(4), file=None, size=[192, 128], filter="trilinear"),
    "cube of targets": {
        "target": {face: {"size": [16, 16]} for face in "abcdef"},
        "draw": [
            *(triangles(n, target=face) for n, face in enumerate("abcdef")),
            filling("cube.frag", textures={"u_map": list("abcdef")}),
        ],
    },
    "blit": blitted(blit={"source": "off"}, scissor=[7, 3, 30, 22]),
    "blit, mirrored": blitted(blit={"source": "off", "rectangle": [4, 2, 14, 10]}, viewport=[45, 1, -42, 30]),
    "blit, linear": blitted(blit={"source": "off", "rectangle": [4, 2, 20, 17], "filter": "linear"}),
    "blit of depth": {
        "target": {name: {"depth": "unorm24"} for name in ("off", "screen")},
        "draw": [triangles(1, target="off"), {"blit": {"source": "off", "buffers": ["depth"]}}, triangles(2)],
    },
    "pixels": deep(
        triangles(1),
        {"pixels": {"color": NOISE, "depth": NOISE[..., 0], "where": NOISE[..., 1].round()}},
        triangles(2),
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    for name, code in SHADERS.items():
        (folder / name).write_text(HEAD + code)
    return folder


@pytest.fixture(scope="module")
def llvmpipe():
    with opened("llvmpipe") as device:
        yield device


def frame_of(name, folder):
    return frame_from({"viewport": SIZE, "mediump": "float32", **FRAMES[name]}, folder)


def steps_apart(frame, device, profile):
    ours = Renderer(frame, Config.of(profile)).drawn.picture
    return np.rint(255 * abs(device.picture(frame, script_of(frame)) - ours).max(axis=2))


@pytest.mark.parametrize("name", FRAMES)
def test_our_picture_is_llvmpipes(name, folder, llvmpipe, monkeypatch):
    monkeypatch.setitem(CHANNELS, "r11g11b10", ("float11:rtz", "float11:rtz", "float10:rtz"))  # as it stores
    steps = steps_apart(frame_of(name, folder), llvmpipe, "llvmpipe")
    # It blends and filters bytes in 8 bits, with a rounding at each product. GL leaves a line's ends open.
    assert (steps > 2).sum() <= (2 if name.startswith("line") else 0)
    if name.startswith(
        ("depth ", "cull", "polygon", "viewport", "scissor", "clear", "uniforms", "instances")
    ):
        assert steps.max() <= (name == "depth read")


def test_a_browser_carries_out_the_same_calls(folder):
    names = ["uniforms", "instances", "stencil invert", "two outputs", "shadow", "cube of targets", "pixels"]
    frames = [frame_of(name, folder) for name in [*names, "feedback", "4 samples, blended and read"]]
    with opened("swiftshader", lambda: [FrameJob(script_of(frame)) for frame in frames]) as device:
        for frame in frames:
            assert (steps_apart(frame, device, "swiftshader") > 2).sum() == 0


def test_the_command_judges_the_devices_picture(llvmpipe, precision_command):
    trails = next(Path(__file__).parents[2].glob("*/frames/**/trails.toml"))
    found = json.loads(precision_command("gpu", trails, "--driver", "llvmpipe", "--json")[1])
    assert found["verdict"] == "shows" and found["settings"]["method"] == "llvmpipe"


def test_what_a_driver_refuses_names_its_draw(folder, llvmpipe):
    frame = frame_of("blit of depth", folder).with_target("off", depth="unorm16")
    with pytest.raises(pr.InputError, match="draw '1': the OpenGL driver refuses blitFramebuffer"):
        llvmpipe.picture(frame, script_of(frame))
