"""A frame drawn and in truth, against closed forms and exact rationals. tests/devices/ has real drivers."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from shader_runs import needs_glslang

import precision as pr
from precision.errors import InputError
from precision.measuring import EVERYTHING, Config, Renderer, frame_table
from precision.measuring.frames import linking, running
from precision.scene.frames.build import frame_from

pytestmark = needs_glslang

EXAMPLES = Path(__file__).parents[2] / "examples" / "frames"
HEAD = "#version 300 es\nprecision highp float;\n"
WHOLE = [[-1, -1], [3, -1], [-1, 3]]
PLACE = "in vec4 a_position; out vec2 v_uv; void main() { gl_Position = a_position; v_uv = a_position.xy; }"
PAINT = "uniform vec4 u_color; out vec4 o; void main() { o = u_color; }"
SHOW = "uniform highp sampler2D u_map; in vec2 v_uv; out vec4 o; void main() { o = texture(u_map, v_uv); }"
RAMP = "in vec2 v_uv; out vec4 o; void main() { o = vec4(v_uv * 0.37 + 0.5, 0, 1); }"


@pytest.fixture(scope="module")
def draw(tmp_path_factory):
    """A draw's table, from the text of its shaders."""
    folder, files = tmp_path_factory.mktemp("shaders"), {}

    def file(text, suffix):
        if text not in files:
            files[text] = folder / f"{len(files)}.{suffix}"
            files[text].write_text(HEAD + text)
        return files[text]

    def draw(fragment, positions=WHOLE, vertex=PLACE, **keys):
        shaders = {"vertex": file(vertex, "vert"), "fragment": file(fragment, "frag")}
        return shaders | {"vertices": {"a_position": positions}} | keys

    return draw


def renderer(*draws, viewport=(8, 6), **keys):
    return Renderer(frame_from({"viewport": viewport, "draw": list(draws)} | keys), Config.of())


def example(name):
    return Renderer(pr.read_case(EXAMPLES / f"{name}.toml"), Config.of())


def test_a_fade_sticks_in_8_bits_and_not_in_half_floats():
    trails = example("trails")
    assert np.allclose(trails.drawn.picture * 255, 16)
    assert np.allclose(trails.true.picture, float(Fraction(97, 100) ** 300), rtol=1e-12, atol=0)
    assert trails.of(trails.frame.with_target("screen", color="float16")).drawn.picture.max() < 1 / 255
    assert trails.render({("color", "screen")}).picture.max() < 1 / 255


def test_packed_depth_loses_its_digits_in_the_store():
    packed = example("packed_depth")
    assert round(255 * abs(packed.drawn.picture - packed.true.picture).max()) == 25
    assert 255 * abs(packed.render({("color", "packed")}).picture - packed.true.picture).max() < 0.6


def test_a_vertex_shaders_error_reaches_the_screen_and_the_budget():
    table = frame_table(example("sway"), budget=True, draw="grass")
    tip = table.query("output == 'window.x' and vertex == 2").iloc[0]
    with mpmath.workprec(100):
        single = [mpmath.mpf(float(np.float32(x))) for x in (2.1, 0.2, 0.8)]
        lean = single[1] * mpmath.sin(mpmath.mpf("604800.0167") * single[0]) * 2 * single[2]
    assert tip.truth == pytest.approx(float(320 * (1 + lean)), abs=1e-9)
    assert round(tip.slide_px, 1) == 2.3 and tip.error_vertex == tip.error
    assert {"missed", "extra"} < set(table.status)


def test_the_budget_adds_up_and_names_the_format():
    table = frame_table(example("packed_depth"), pixels=[(100, 3), (7, 0)], budget=True)
    assert np.allclose(table.filter(like="error_").sum(axis=1), table.error, rtol=0, atol=1e-12)
    red = table.query("draw == 'screen' and output == 'red'")
    assert len(red) == 2 and np.allclose(red.error_format, red.error, atol=1e-5)
    assert table.query("output == 'v_uv.x'").truth.tolist() == [7.5 / 512, 100.5 / 512]


def test_a_vertex_shader_that_multiplies_matrices_agrees_with_an_object(draw):
    model = [["0.866", 0, "0.5", "12000.3"], [0, 1, 0, 35], ["-0.5", 0, "0.866", "12000.7"], [0, 0, 0, 1]]
    camera = [["1.3", 0, 0, "-15600.1"], [0, "1.7", 0, -62], [0, 0, "1.01", "-12121.5"], [0, 0, 1, -12000]]
    positions, uv = [[-40, 0, -8], [-4, "0.02", 34], [24, 0, 8]], [[0, 0], [0, 1.5], [2, 0]]
    case = pr.case_from_arrays(
        positions, {"v_uv": uv}, viewport=(64, 48), camera={"matrix": camera}, model=model
    )
    vertex = """uniform mat4 u_camera, u_model; in vec4 a_position; in vec2 a_uv; out vec2 v_uv;
        void main() { gl_Position = u_camera * (u_model * a_position); v_uv = a_uv; }"""
    vertices, uniforms = {"a_position": positions, "a_uv": uv}, {"u_camera": camera, "u_model": model}
    frame = renderer(draw(RAMP, vertex=vertex, vertices=vertices, uniforms=uniforms), viewport=(64, 48))
    ours = frame_table(frame).query("output in ['v_uv.x', 'v_uv.y']").astype({"attribute": str})
    theirs = pr.measure(case).astype({"attribute": str})
    both = ours.merge(theirs, on=["attribute", "x", "y"], suffixes=("", "_object"))
    assert len(both) == len(ours) == len(theirs) > 1000
    assert (both.status.astype(str) == both.status_object.astype(str)).all()
    ok = both.query("status == 'ok'")
    assert (ok.value == ok.value_object).all() and ok.error.abs().max() > 1e-5
    assert np.allclose(ok.truth, ok.truth_object, rtol=0, atol=1e-10)
    assert np.allclose(ok.slide_px, ok.slide_px_object, rtol=1e-3, atol=1e-8)


colors = st.lists(st.fractions(-1, 2, max_denominator=100), min_size=4, max_size=4)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(layers=st.lists(colors, min_size=1, max_size=4))
def test_true_blending_is_that_of_rationals(draw, layers):
    blend = ["src_alpha", "one_minus_src_alpha", "one", "one"]
    frame = renderer(*(draw(PAINT, uniforms={"u_color": color}, blend=blend) for color in layers))
    rgb = [0, 0, 0]
    for layer in layers:
        *color, alpha = (min(max(x, 0), 1) for x in layer)
        rgb = [new * alpha + old * (1 - alpha) for new, old in zip(color, rgb, strict=True)]
    assert np.allclose(frame.true.picture, np.array(rgb, float), rtol=0, atol=1e-15)
    assert abs(frame.drawn.picture - frame.true.picture).max() <= len(layers) * 0.501 / 255


def test_some_pixels_are_those_of_the_whole_whatever_was_drawn_before(draw):
    random = np.random.default_rng(1)
    soup = [draw(RAMP, random.uniform(-1.2, 1.2, (9, 3)), target=name) for name in ("a", "b", "b")]
    frame = renderer(
        soup[0],
        draw(SHOW, target="b", textures={"u_map": "a"}, depth_test="off"),
        *soup[1:],
        {"blit": {"source": "b"}},
        draw(SHOW, textures={"u_map": "a"}, blend=["one", "src_color"]),
        target={"a": {"keep": True, "wrap": "mirror"}, "b": {"depth": "unorm16", "samples": 4}},
        viewport=(24, 16),
        frames=2,
    )
    mask, stages = random.random((16, 24)) < 0.1, frame.stages()
    for exact in (), stages[::2], [("color", "a")], stages, ():
        whole = Renderer(frame.frame, frame.config).render(frozenset(exact)).picture
        assert (frame.render(frozenset(exact), pixels=mask).picture[mask] == whole[mask]).all()
    other = frame.frame.with_draw(0, color_mask="r")
    expected = Renderer(other, frame.config).drawn.picture
    assert (frame.of(other).render(pixels=mask).picture[mask] == expected[mask]).all()
    assert (expected != frame.drawn.picture).any()


def test_draws_that_differ_in_their_uniforms_share_a_trace(draw, monkeypatch):
    traces, trace = [], linking.traced
    monkeypatch.setattr(linking, "traced", lambda *given: traces.append(1) or trace(*given))
    draws = [draw(PAINT, uniforms={"u_color": [x / 8, 0, 0, 1]}, scissor=[x, 0, 1, 6]) for x in range(8)]
    assert (renderer(*draws).true.picture[0, :, 0] == np.arange(8) / 8).all() and len(traces) == 2


def test_a_long_loop_is_followed_as_far_as_any_pixel_goes(draw, monkeypatch):
    monkeypatch.setattr(linking, "SHORT_TRACE", 0)
    count = """out vec4 o; void main() { o = vec4(0);
        for (int i = 0; i < 100000; i++) { if (float(i) > gl_FragCoord.x) break; o.r += 1.0 / 255.0; } }"""
    frame = renderer(draw(count), viewport=(40, 2))
    for picture in frame.drawn.picture, frame.true.picture:
        assert np.allclose(picture[0, :, 0] * 255, np.arange(1, 41), atol=1e-4)


@pytest.mark.parametrize(
    ("formula", "drawn", "true"),
    [
        ("floor(4.0 * x / 2.0) / 4.0", 0.5, 0.5),  # a tie
        ("min(1.0 / (x - 1.0), 0.25)", 0.25, 0.25),  # a pole, which a GPU takes as infinite
        ("sqrt(-x)", np.nan, np.nan),
        ("(x + 1e9) - 1e9", 0, 1),
    ],
)
def test_the_truth_where_the_screen_cannot_tell(draw, formula, drawn, true):
    shader = f"uniform float x; out vec4 o; void main() {{ o = vec4({formula}); }}"
    frame = renderer(draw(shader, uniforms={"x": 1}), target={"screen": {"color": "float32"}})
    np.testing.assert_array_equal([frame.drawn.picture[0, 0, 0], frame.true.picture[0, 0, 0]], [drawn, true])
    assert (frame.drawn.nan() == np.isnan(drawn)).all() and not frame.true.unsettled().any()


def test_a_nan_is_told_though_8_bits_store_it_as_0_and_so_is_a_lost_triangle(draw):
    far = draw(RAMP, [[0, 0], [1e39, 0], [0, 1]], cull="back")
    frame = renderer(draw(PAINT, uniforms={"u_color": ["nan", 0, 0, 1]}, scissor=[0, 0, 2, 6]), far)
    assert not frame.drawn.picture.any() and frame.drawn.nan().sum() == 12 and frame.drawn.lost == {1: 1}
    assert not frame.true.lost and (frame.true.writer() == 1).any()


@pytest.mark.parametrize(("api", "row"), [("gl", 5), ("d3d", 0), ("vulkan", 0)])
def test_the_first_row_of_a_target_and_of_a_scissor_follows_the_api(draw, api, row):
    first = draw(PAINT, target="a", uniforms={"u_color": 1}, scissor=[0, 0, 8, 1])
    fetch = "uniform highp sampler2D u_map; out vec4 o; void main() { o = texelFetch(u_map, ivec2(0), 0); }"
    frame = renderer(first, draw(fetch, textures={"u_map": "a"}), target={"a": {}}, api=api)
    assert np.flatnonzero(frame.drawn.color("a")[:, 0, 0]).tolist() == [row] and frame.drawn.picture.all()


def test_surfaces_of_one_plane_tie_in_truth(draw):
    def slope(seed, color):
        xy = np.array(WHOLE) * np.random.default_rng(seed).integers(1, 9, (3, 1))
        positions = [[x, y, Fraction(3 * x + y, 70)] for x, y in xy.tolist()]
        return draw(PAINT, positions, uniforms={"u_color": color}, depth_test="lequal")

    frame = renderer(slope(1, 0), slope(2, 1), target={"screen": {"depth": "float32"}}, viewport=(40, 30))
    assert frame.true.picture.all() and not frame.drawn.picture.all()


def test_depth_alone_nothing_at_all_and_a_stand_in(draw):
    patch = {"color": np.ones((6, 8, 3)), "where": np.eye(6, 8)}
    frame = renderer(
        draw("void main() {}", [[-1, -1, -0.5], [3, -1, -0.5], [-1, 3, -0.5]]),
        draw(RAMP),
        *(
            draw(RAMP, **keys)
            for keys in ({"count": 0}, {"cull": "both"}, {"instances": 0}, {"viewport": [0] * 4})
        ),
        draw(RAMP, topology="points", count=0),
        draw(RAMP, not_modelled="why", pixels=patch),
        target={"screen": {"depth": "float32"}},
    )
    for rendered in frame.drawn, frame.true:
        assert (rendered.depth() == 0.25).all() and (rendered.picture[::-1, :, 1] == np.eye(6, 8)).all()


@pytest.mark.parametrize(
    ("fragment", "keys", "message"),
    [
        (SHOW, {}, "the input u_map is not given"),
        (PAINT, {"uniforms": {"u_colour": 1}}, "uniforms: unknown input 'u_colour'"),
        (PAINT, {"uniforms": {"u_color": [1, 2]}}, "uniforms: u_color has the shape (4,), not (2,)"),
        (RAMP, {"positions": [0, 0, 1, 0, 0, 1]}, "each row of a_position must have the shape (4,), not ()"),
        (SHOW, {"uniforms": {"u_map": 1}}, "uniforms: u_map belongs in textures"),
        (SHOW, {"textures": {"u_map": "lost"}}, "textures: u_map: cannot read"),
        (RAMP, {"vertex": "in vec4 a_position; out vec2 v_uv; void main() {}"}, "does not write gl_Position"),
    ],
)
def test_a_fault_of_a_draw_is_one_line_with_its_name(draw, fragment, keys, message):
    with pytest.raises(InputError) as error:
        renderer(draw(fragment, name="wall", **keys), texture={"lost": {"file": "lost.png"}}).render(
            EVERYTHING
        )
    assert str(error.value).startswith("draw 'wall': ") and message in str(error.value)


def test_mediump_is_the_frames(draw):
    shader = "uniform mediump float x; out vec4 o; void main() { o = vec4(fract(x)); }"
    frame = renderer(draw(shader, uniforms={"x": 3600.25}))
    assert not frame.drawn.picture.any()
    assert np.allclose(frame.of(replace(frame.frame, mediump="float32")).drawn.picture, 64 / 255)


def test_an_integer_keeps_every_bit_from_its_attribute_to_its_pixel(draw):
    vertex = """in vec4 a_position; in uint a_bytes; flat out uint v_bytes;
        void main() { gl_Position = a_position; v_bytes = a_bytes + uint(gl_VertexID); }"""
    fragment = """flat in highp uint v_bytes; out vec4 o;
        void main() { o = vec4((uvec4(v_bytes) >> uvec4(0, 8, 24, 24)) & 255u) / 255.0; }"""
    vertices = {"a_position": WHOLE, "a_bytes": np.uint32([0, 0, 0xFE000301])}
    frame = renderer(draw(fragment, vertex=vertex, vertices=vertices))
    assert all(np.allclose(each.picture * 255, [3, 3, 254]) for each in (frame.drawn, frame.true))


def test_feedback_through_a_texture_reads_the_drawn_or_the_true_frame_before(draw):
    dim = SHOW.replace("v_uv);", "v_uv) * 0.875;")
    targets = {"screen": {"keep": True, "clear": [1, 1, 1, 1]}, "last": {"size": [1, 1]}}
    frame = renderer(
        {"blit": {"source": "screen"}, "target": "last"},
        draw(dim, textures={"u_map": "last"}),
        target=targets,
        frames=60,
    )
    assert np.allclose(frame.true.picture, 0.875**60, rtol=1e-12, atol=0)
    assert np.allclose(frame.drawn.picture * 255, 4)  # 4 × 7/8 rounds back to 4


@pytest.mark.parametrize(
    ("formula", "is_settled"),
    [
        ("exp(-exp(5e3 * x))", True),
        ("pow(1.0 - exp(-exp(-90.0 * x)), 0.45)", True),
        ("exp(5e3 * x) / exp(4e3 * x)", False),
    ],
)
def test_float64_settles_a_truth_only_where_its_range_makes_no_difference(
    draw, monkeypatch, formula, is_settled
):
    monkeypatch.setattr(running, "SLOW_BUDGET", 0)
    shader = f"out vec4 o; void main() {{ float x = 1.0 + gl_FragCoord.x; o = vec4({formula}); }}"
    true = renderer(draw(shader)).true
    assert (true.unsettled() != is_settled).all() and (not is_settled or true.picture.max() < 1e-12)


OPEN = "exp(5e3 * gl_FragCoord.x + 5e3) / exp(4e3 * gl_FragCoord.x + 4e3)"  # with no budget, never settled
COPY = "uniform highp sampler2D u_map; in vec2 v_uv; out vec4 o;"
COPY += "void main() { o = texture(u_map, v_uv * 0.5 + 0.5); }"


@pytest.mark.parametrize(
    ("statement", "read"),
    [
        (f"o = vec4({OPEN});", "a"),
        (f"gl_FragDepth = {OPEN};", "a.depth"),
        (f"if ({OPEN} > 2.0) discard;", "a"),
    ],
)
def test_an_unsettled_texel_is_followed_to_the_pixels_that_read_it(draw, monkeypatch, statement, read):
    monkeypatch.setattr(running, "SLOW_BUDGET", 0)
    first = draw(f"out vec4 o; void main() {{ o = vec4(1); {statement} }}", target="a", scissor=[1, 0, 3, 2])
    second, last = draw(COPY, textures={"u_map": read}, target="b"), draw(COPY, textures={"u_map": "b"})
    targets = {"a": {"depth": "unorm24"}, "b": {}}
    frame = renderer(first, second, last, target=targets)
    assert np.argwhere(frame.true.unsettled()).tolist() == [[y, x] for y in (4, 5) for x in (1, 2, 3)]
    assert pr.summary(frame.frame).verdict == "unsettled"
    unseen = renderer(first, second, last | {"scissor": [4, 0, 4, 6]}, target=targets)
    assert pr.summary(unseen.frame).verdict == "clean"


@pytest.mark.parametrize(
    ("formula", "is_settled"),
    [("isinf(far) ? 0.25 : 1.0", True), ("0.25 + 1.0 / far", True), ("far / far", False)],
)
def test_an_infinite_uniform_is_settled_where_a_huge_one_gives_the_same(draw, formula, is_settled):
    shader = f"uniform float far; out vec4 o; void main() {{ o = vec4({formula}); }}"
    true = renderer(draw(shader, uniforms={"far": np.inf})).true
    assert (true.unsettled() != is_settled).all() and (not is_settled or (true.picture == 0.25).all())


@pytest.mark.parametrize("option", ["number", "storage", "varying", "mediump"])
@pytest.mark.parametrize("type", ["float64", "exact", "mp40"])
def test_a_type_too_fine_for_the_true_frame_is_refused(option, type):
    with pytest.raises(InputError, match=f"{option}: .* cannot judge {type}"):
        pr.measure(EXAMPLES / "sway.toml", **{option: type})


@pytest.mark.parametrize("color", ["unorm8", "srgb8"])
def test_an_array_of_bytes_holds_codes_as_its_file_does(draw, color):
    codes = np.arange(144, dtype=np.uint8).reshape(6, 8, 3)
    at_start = renderer({"clear": {"depth": 1}}, target={"screen": {"color": color, "file": codes}})
    put_in = renderer({"pixels": {"color": codes}}, target={"screen": {"color": color}})
    for frame in at_start, put_in:
        assert np.allclose(frame.drawn.picture * 255, codes[::-1], atol=1e-4)


def test_a_texel_with_no_value_gives_a_pixel_with_none(draw):
    root = draw("in vec2 v_uv; out vec4 o; void main() { o = vec4(pow(v_uv.x, 2.2)); }", target="a")
    true = renderer(root, draw(COPY, textures={"u_map": "a"}), target={"a": {}}, viewport=(96, 64)).true
    assert (np.isnan(true.picture[..., 0]) == (np.arange(96) < 48)).all() and not true.unsettled().any()


@pytest.mark.parametrize(
    ("formula", "true"), [("min(x, 4.0) / 8.0", 0.5), ("isinf(x) ? 0.25 : x", 0.25), ("x", 1)]
)
def test_an_infinite_texel_is_huge_in_truth(draw, tmp_path, formula, true):
    np.save(tmp_path / "sun.npy", np.float16([[np.inf, 1], [np.inf, 1]]))
    body = f"float x = texture(u_map, v_uv * 0.1 + 0.5).x; o = vec4({formula});"
    sky = draw(SHOW.replace("o = texture(u_map, v_uv);", body), textures={"u_map": "sun"})
    frame = renderer(sky, texture={"sun": {"file": tmp_path / "sun.npy"}})
    assert (frame.true.picture == true).all() and pr.summary(frame.frame).verdict == "clean"


def test_a_shift_moves_a_post_processed_picture_once(draw):
    passes = [draw(COPY, textures={"u_map": "a"}, target="b"), draw(COPY, textures={"u_map": "b"})]
    frame = renderer(draw(RAMP, target="a"), *passes, target={"a": {}, "b": {}})
    still, moved = (
        frame.render(frozenset(frame.stages()), shift=(dx, 0)).picture[3, 4, 0] for dx in (0, 0.1)
    )
    assert 0.1 <= (still - moved) / (0.37 * 2 / 8) < 0.107


def test_a_starting_picture_is_read_with_its_own_white_or_refused(tmp_path):
    def started_with(name):
        screen = {"file": tmp_path / name, "color": "RGBA32F" if "pgm" in name else "RGBA8"}
        return renderer({"clear": {"depth": 1}}, target={"screen": screen}).drawn.picture

    (tmp_path / "grey.pgm").write_text("P2 8 6 1000 " + "250 " * 48)
    assert (started_with("grey.pgm") == 0.25).all()
    for fill, cause in (128, "values from 0 to 1, or codes"), ("a", "no numbers"), (1j, "no numbers"):
        np.save(tmp_path / "start.npy", np.full((6, 8), fill))
        with pytest.raises(InputError, match=f"target 'screen': start.npy .*{cause}"):
            started_with("start.npy")


@pytest.mark.parametrize("source", ["u_color", "0xFF3366CDu"])
def test_an_integer_that_is_the_same_at_every_vertex_keeps_every_bit(draw, source):
    vertex = f"""uniform uint u_color; in vec4 a_position; flat out uint v_color;
        void main() {{ gl_Position = a_position; v_color = {source}; }}"""
    fragment = "flat in highp uint v_color; out vec4 o; void main() { o = vec4(v_color & 255u) / 255.0; }"
    frame = renderer(draw(fragment, vertex=vertex, uniforms={"u_color": 0xFF3366CD}))
    assert np.allclose(255 * frame.drawn.picture, 0xCD) and np.allclose(255 * frame.true.picture, 0xCD)


# It runs behind the eye, so it is clipped and split. Its depth is reversed, with no far plane.
FLOOR = [[x, -1, 0.01, w] for x, w in [(-40, -30), (55, -20), (3, 60)]]


def test_the_centroid_of_a_clipped_piece_is_no_error(draw):
    vertex = PLACE.replace("out vec2", "centroid out vec2").replace("a_position.xy", "a_position.xw")
    fragment = (
        "centroid in vec2 v_uv; out vec4 o; void main() { o = vec4(0.5 + 0.5 * sin(9.0 * v_uv), 0, 1); }"
    )
    frame = renderer(draw(fragment, FLOOR, vertex), viewport=(64, 48), samples=4)
    assert frame.drawn.picture.any() and 255 * abs(frame.drawn.picture - frame.true.picture).max() < 1.5


def test_a_true_bias_in_float32_has_the_unit_of_its_clipped_piece(draw):
    """A thousand steps at the depths that are seen do not lift a road that lies 1% under the floor."""
    road = [[x, 1.01 * y, z, w] for x, y, z, w in FLOOR]
    draws = [
        draw(PAINT, positions, uniforms={"u_color": color}, depth_test="greater", bias={"constant": steps})
        for positions, color, steps in [(FLOOR, [0, 1, 0, 1], 0), (road, [1, 0, 0, 1], 1000)]
    ]
    keys = {"api": "d3d", "target": {"screen": {"depth": "float32", "clear_depth": 0}}}
    frame = renderer(*draws, viewport=(64, 48), **keys)
    assert (frame.true.writer()[30:] == 0).all() and (frame.drawn.writer()[30:] == 0).all()
