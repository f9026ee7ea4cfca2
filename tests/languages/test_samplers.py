"""Lookups: beside llvmpipe, beside exact rationals, and with texels that change."""

import math
import os
from fractions import Fraction

import numpy as np
import pytest
from sampler_runs import FEATURES, differences, with_llvmpipes_levels
from shader_runs import needs_glslang, written

import precision as pr
from precision.devices.opengl.context import open_context
from precision.graph.compiling import schedule
from precision.graph.derived import reading
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace_kernel
from precision.languages.sampling.formats import FORMATS, nearest_texels, values_of
from precision.languages.sampling.texture import SamplerState, Texture

pytestmark = needs_glslang
NEAREST = SamplerState("nearest", "nearest")
# In 8-bit steps. llvmpipe blends unorm8 with weights of 8 bits and truncates twice, and approximates sRGB.
ITS_OWN_ERROR = {"unorm8": 3, "srgb8": 0.5}


@pytest.fixture(scope="module")
def context():
    try:
        context = open_context("llvmpipe")
    except pr.InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    yield context
    context.release()


@pytest.mark.parametrize("name", [name for name in FEATURES if "anisotropy" not in name])
def test_a_lookup_is_llvmpipes(context, tmp_path, name):
    has_steps = any(word in name for word in ("implicit", "bias", "grad"))
    steps = (with_llvmpipes_levels if has_steps else differences)(context, tmp_path, FEATURES[name])
    assert steps.max() <= ITS_OWN_ERROR.get(name, 0.1)


def graph_of(folder, lookup, texture, sampler="sampler2D"):
    """The graph of one number, from the inputs u and v."""
    text = f"#version 400\nuniform {sampler} t; in float u, v; out float o; void main() {{ o = {lookup}; }}"
    shader, _ = written(folder, text).fixing({"t": texture})
    graph = trace_kernel(shader, pr.number("float32"), {"u": (), "v": ()})
    return graph.only(graph.outputs[0])


def drawn_and_true(graph: Graph, u, v):
    """With no budget for rationals, so a truth is NaN unless the quick passes settle it."""
    u, v = np.broadcast_arrays(np.float64(u), np.float64(v))
    (truth,) = Reference(graph, budget=0).truths(u.copy(), v.copy())
    return Program(graph).floats(u.copy(), v.copy())[0], np.where(truth.settled, truth.hi, np.nan)


def test_a_compiled_loop_reads_every_format(tmp_path, compile_policy):
    values = np.random.default_rng(0).uniform(0, 1, (1, 32, 2))
    texels = {name: nearest_texels(values * (100 if "int" in name else 1), name) for name in FORMATS}
    samplers = "".join(f"uniform sampler2D t{name};" for name in FORMATS)
    lookups = ", ".join(f"texelFetch(t{name}, ivec2(u, 0), 0).y" for name in FORMATS)
    text = f"#version 400\n{samplers} in float u; out float o[15]; void main() {{ o = float[]({lookups}); }}"
    textures = {f"t{name}": Texture((level,), name) for name, level in texels.items()}
    found = pr.evaluate(written(tmp_path, text), "float64", u=np.arange(32), **textures)["o"]
    assert found.T.tolist() == [values_of(level, name)[0, :, 1].tolist() for name, level in texels.items()]


def test_the_truth_of_a_trilinear_lookup_is_that_of_rationals(tmp_path):
    random = np.random.default_rng(1)
    levels = tuple(random.random((8 >> n, 4 >> n, 1)) for n in range(3))
    texture = Texture(levels, state=SamplerState(mip_filter="linear"))
    u, v = random.uniform(0, 2, (2, 50))

    def bilinear(level, *at):
        (x, a), (y, b) = (
            divmod(t * n - Fraction(1, 2), 1) for t, n in zip(at, level.shape[1::-1], strict=True)
        )
        weights = {(0, 0): (1 - a) * (1 - b), (1, 0): a * (1 - b), (0, 1): (1 - a) * b, (1, 1): a * b}
        height, width, _ = level.shape
        return sum(w * Fraction(level[(y + j) % height, (x + i) % width, 0]) for (i, j), w in weights.items())

    def trilinear(u, v):
        n, t = divmod(u, 1)
        return float(bilinear(levels[n], u, v) * (1 - t) + bilinear(levels[n + 1], u, v) * t)

    _, true = drawn_and_true(graph_of(tmp_path, "textureLod(t, vec2(u, v), u).x", texture), u, v)
    assert true.tolist() == list(map(trilinear, map(Fraction, u), map(Fraction, v)))


def test_a_target_changes_with_no_new_loop_and_has_its_own_truth(tmp_path, monkeypatch):
    monkeypatch.setenv("PRECISION_COMPILE", "always")

    def target(x):
        return Texture((np.full((2, 2, 1), round(255 * x), "u1"),), "unorm8", true=(np.full((2, 2, 1), x),))

    graph, u = graph_of(tmp_path, "texture(t, vec2(u, v)).x", target(0.3)), np.linspace(0, 1, 64)
    drawn_and_true(graph, u, 0.4)
    loops = schedule._loop.cache_info().misses
    drawn, true = drawn_and_true(reading(graph, {"t": target(0.71)}), u, 0.4)
    assert (set(drawn), set(true)) == ({float(np.float32(181 / 255))}, {0.71})
    assert schedule._loop.cache_info().misses == loops
    assert set(drawn_and_true(graph, u, 0.4)[1]) == {0.3}


def test_ties_need_no_rationals(tmp_path):
    row = np.arange(1.0, 11)[None, :, None]
    edges = graph_of(tmp_path, "texture(t, vec2(u / 10., v)).x", Texture((row,), state=NEAREST))
    assert drawn_and_true(edges, np.arange(10), 0)[1].tolist() == row.ravel().tolist()
    centres = graph_of(tmp_path, "sqrt(texture(t, vec2((u + 0.5) / 10., v)).x)", Texture((row % 2,)))
    assert drawn_and_true(centres, np.arange(10), 0)[1].tolist() == [1, 0] * 5
    depths = Texture((np.full((2, 2, 1), 2**24 - 1, "u4"),), "unorm24")
    far = graph_of(tmp_path, "texture(t, vec3(u, u, v))", depths, "sampler2DShadow")
    assert drawn_and_true(far, [0.3, 0.3], [1, 7])[1].tolist() == [1, 1]


def test_a_byte_is_truly_its_fraction(tmp_path):
    texture = Texture((np.arange(256, dtype="u1")[None, :, None],), "unorm8", state=NEAREST)
    graph = graph_of(tmp_path, "floor(texture(t, vec2((u + 0.5) / 256., v)).x * 255.)", texture)
    drawn, true = drawn_and_true(graph, np.arange(256), 0)
    assert drawn.tolist() == true.tolist() == list(range(256))


def test_an_infinite_texel_spreads_as_infinity_and_only_where_it_has_weight(tmp_path):
    texture = Texture((np.float16([[[1], [math.inf], [3], [4]]]),), "float16")
    graph = graph_of(tmp_path, "texture(t, vec2(u / 4., v)).x", texture)
    assert drawn_and_true(graph, [0.5, 1, 1.5, 2, 2.5], 0)[0].tolist() == [1, *[math.inf] * 3, 3]


@pytest.mark.parametrize(("anisotropy", "level"), [(1, 3), (2, 2), (4, 1), (16, 0)])
def test_anisotropy_takes_a_finer_level_and_taps_along_the_long_axis(tmp_path, anisotropy, level):
    state = SamplerState(mip_filter="linear", anisotropy=anisotropy)
    lookup = "textureGrad(t, vec2(u, v), vec2(0.25, 0), vec2(0, 1. / 32.)).x"  # 8 texels by 1
    numbered = Texture(tuple(np.full((32 >> n, 32 >> n, 1), float(n)) for n in range(6)), state=state)
    assert drawn_and_true(graph_of(tmp_path, lookup, numbered), [0.5], 0.5)[0].tolist() == [level]
    x, y = np.indices((32, 32, 1))[1::-1] >= 16
    across, down = (Texture((1.0 * each,), state=state).with_mips() for each in (x, y))
    # An edge that is two texels away is within the footprint along x, and along y only if that is blurred.
    assert drawn_and_true(graph_of(tmp_path, lookup, across), [14 / 32], 0.5)[0] > 0
    assert (drawn_and_true(graph_of(tmp_path, lookup, down), [0.5], 14 / 32)[0] > 0) == (anisotropy == 1)


def test_each_pixel_has_its_own_size(tmp_path):
    graph = graph_of(tmp_path, "textureSize(t, int(u)).x", Texture((np.zeros((3, 20, 1)),)).with_mips())
    assert drawn_and_true(graph, np.arange(5), 0)[0].tolist() == [20, 10, 5, 2, 1]


def test_a_sampler_of_integers_never_blends(tmp_path):
    graph = graph_of(tmp_path, "texture(t, vec2(u, v)).x", np.uint8([[3, 200]]), "usampler2D")
    assert drawn_and_true(graph, [0.45, 0.55], 0)[0].tolist() == [3, 200]


def test_one_number_in_a_shadow_sampler_is_a_depth(tmp_path):
    graph = graph_of(tmp_path, "texture(t, vec3(u, u, v))", 0.5, "sampler2DShadow")
    assert drawn_and_true(graph, 0, [0.4, 0.5, 0.6])[0].tolist() == [1, 1, 0]


def test_a_vertex_shader_reads_the_base_level(tmp_path):
    text = "#version 300 es\nuniform highp sampler2DArray t; in vec3 a;"
    text += "void main() { gl_Position = texture(t, a); }"
    layers = np.arange(8.0).reshape(2, 2, 2, 1)
    texture = Texture((layers,), kind="array", state=SamplerState(mip_filter="linear")).with_mips()
    found = pr.evaluate(written(tmp_path, text, "a.vert"), "float32", t=texture, a=[[0.75, 0.25, 1]])
    assert found["gl_Position"].tolist() == [[5, 0, 0, 1]]


def test_a_texture_of_another_kind_is_refused(tmp_path):
    with pytest.raises(pr.InputError, match=r"test.frag:2: a 2d texture in t, which is a cube sampler"):
        graph_of(tmp_path, "texture(t, vec3(u)).x", Texture.of(np.zeros((2, 2))), "samplerCube")
