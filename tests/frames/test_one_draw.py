"""Triangles with a `[shader]` are a short way to write a `[[draw]]`: the same bits, and the same truth."""

from fractions import Fraction

import numpy as np
import pytest
from shader_runs import needs_glslang

import precision as pr
from precision.measuring import Config, Renderer
from precision.scene.frames.build import frame_from

pytestmark = needs_glslang

VIEWPORT = (40, 24)
VERTEX = """#version 330
in vec4 a_position; in vec2 a_uv; in float a_shade; in int a_id;
{0} out vec2 v_uv; flat out float v_shade; flat out int v_id;
void main() {{ gl_Position = a_position; v_uv = a_uv; v_shade = a_shade; v_id = a_id; }}"""
FRAGMENT = """#version 330
{0} in vec2 v_uv; flat in float v_shade; flat in int v_id; out vec4 o; out int o_id;
void main() {{
    o = vec4(v_uv.x * v_shade + gl_FragCoord.y, dFdy(v_uv.x * v_uv.y), gl_FragCoord.z, gl_FrontFacing);
    o_id = v_id & 1023;
}}"""
OUTPUTS = ["v_uv.x", "v_uv.y", "v_shade", "o.x", "o.y", "o.z", "o.w", "o_id"]


@pytest.fixture
def long_form(tmp_path):
    def long_form(positions, uv, qualifier="smooth", shade=None, id=None, viewport=VIEWPORT, **keys):
        for name, text in ("a.vert", VERTEX), ("a.frag", FRAGMENT):
            (tmp_path / name).write_text(text.format(qualifier))
        zeros = np.zeros(len(positions))
        shade, id = (zeros if x is None else x for x in (shade, id))
        vertices = {"a_position": positions, "a_uv": uv, "a_shade": shade, "a_id": id}
        draw = {"vertex": "a.vert", "fragment": "a.frag", "vertices": vertices}
        return frame_from({"viewport": viewport, "draw": [draw], **keys}, tmp_path)

    return long_form


def rows(table):
    table = table.astype({"attribute": str, "status": str}).query("attribute in @OUTPUTS")
    return table.set_index(["attribute", "triangle", "x", "y"]).sort_index()


@pytest.mark.parametrize(
    ("qualifier", "keys", "options"),
    [
        ("smooth", {"api": "gl"}, {}),
        ("smooth", {"api": "d3d"}, {"method": "plane", "subpixel_bits": 8}),
        ("noperspective", {"api": "vulkan"}, {"method": "homogeneous"}),
        ("smooth", {"api": "gl"}, {"profile": "swiftshader"}),
        ("smooth", {"api": "gl", "samples": 4}, {"profile": "llvmpipe"}),
        ("centroid", {"api": "d3d", "samples": 4}, {"storage": "float16"}),
    ],
    ids=str,
)
def test_the_two_forms_agree(long_form, tmp_path, qualifier, keys, options):
    random = np.random.default_rng(1)
    w = random.uniform(-0.5, 3, (12, 1))  # so some are cut at the near plane
    positions = np.hstack([random.normal(size=(12, 2)), random.uniform(0.1, 0.9, (12, 1)) * w - 0.1, w])
    uv, shade, id = random.uniform(0, 50, (12, 2)), random.random(12), random.integers(2**30, size=12)
    frame = long_form(positions, uv, qualifier, shade, id, **keys)
    case = pr.case_from_arrays(
        positions.reshape(4, 3, 4),
        {"v_uv": uv.reshape(4, 3, 2), "v_shade": shade.reshape(4, 3), "v_id": id.reshape(4, 3)},
        viewport=VIEWPORT,
        qualifiers={"v_uv": qualifier, "v_shade": "flat", "v_id": "flat"},
        shader={"fragment": tmp_path / "a.frag"},
        **keys,
    )
    long, short = (rows(pr.measure(each, **options)) for each in (frame, case))
    if qualifier == "centroid":  # a `[shader]` has gl_FragCoord there too
        long, short = (each.drop(["o.x", "o.z"]) for each in (long, short))
    assert len(short) > 1000 and long.index.equals(short.index)
    assert (long.status == short.status).all()
    assert np.array_equal(long.value, short.value, equal_nan=True)
    is_judged = short.status == "ok"
    is_varying = short.index.get_level_values("attribute").str.startswith("v_")
    if qualifier != "centroid":  # a frame's truth is at the centroid of the samples that are truly covered
        assert (long.truth == short.truth)[is_judged & is_varying].all()
        assert np.allclose(long.truth[is_judged], short.truth[is_judged], rtol=1e-9, atol=1e-9)


def test_a_true_varying_is_the_nearest_float64_where_clipping_in_float64_would_lose_it(long_form):
    """A floor that reaches 10¹⁴ behind the eye and to each side. By its plane, uv is a closed form."""
    far, height, near = 2.0**47, 1, 2.0**-4
    floor = [(-far, -far), (far, -far), (0, far)]
    positions = np.array([[x, -height, w - 2 * near, w] for x, w in floor])
    table = rows(pr.measure(long_form(positions, np.array(floor)))).query("truth == truth")
    for axis, name in enumerate(["v_uv.x", "v_uv.y"]):
        truths = table.loc[name].truth
        assert len(truths) == VIEWPORT[0] * VIEWPORT[1] // 2
        for (_, column, row), truth in truths.items():
            x, y = Fraction(2 * column + 1, VIEWPORT[0]) - 1, 1 - Fraction(2 * row + 1, VIEWPORT[1])
            w = -height / y
            assert truth == float((x * w, w)[axis])


@pytest.mark.parametrize(("profile", "first_row"), [(None, 0), ("llvmpipe", 1)])
def test_true_edges_through_pixel_centres_follow_the_rule_for_ties(long_form, profile, first_row):
    """These corners have no float64 in clip space, and are at any w."""
    (width, height), size = (90, 70), 3
    corners = np.array([[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]]) * size
    starts = [(x, y) for x in range(1, width - size - 1, 5) for y in range(1, height - size - 1, 5)]
    positions, expected = [], np.zeros((height, width), bool)
    for n, (left, top) in enumerate(starts):
        w = 1 + Fraction(n, 7)
        for x, y in (corners + np.array([left, top])).tolist():
            positions.append(
                [(Fraction(2 * x + 1, width) - 1) * w, (1 - Fraction(2 * y + 1, height)) * w, 0, w]
            )
        expected[top + first_row : top + first_row + size, left : left + size] = True
    frame = long_form(positions, np.zeros((len(positions), 2)), viewport=(width, height))
    assert np.array_equal(Renderer(frame, Config.of(profile)).true.writer() == 0, expected)
