"""In highp, our reading of a shader gives what Mesa draws. The two share no code.

PRECISION_SEEDS=100:5000 tries other random programs than the usual few.
"""

import os

import numpy as np
import pytest
import random_shaders
from shader_runs import needs_glslang, on_driver, written

import precision as pr
from precision.devices.opengl.context import open_context

pytestmark = needs_glslang

HEAD = """#version 300 es
precision highp float; precision highp int;
struct Light { vec3 direction; float power; };
uniform Light lights[2]; uniform mat3x2 m; uniform int turns; uniform bool on; uniform float weights[3];
uniform highp sampler2D image;
in vec4 a; in vec4 b; out vec4 o;
float early(float x, out float twice) { twice = x; if (x > 0.5) return 1.0; twice *= 2.0; return x * x; }
void bump(inout vec4 v, const float by) { if (v.x < 0.2) discard; v.zy += by; }
"""
BODIES = [
    "o = vec4(sin(a.x) + cos(a.y), tan(a.z), asin(b.x) * acos(b.y), atan(a.w) + atan(b.z, b.w));",
    "o = vec4(pow(a.x, b.x), exp(b.y) + exp2(b.z), log(a.y) - log2(a.z), sqrt(a.w) + inversesqrt(a.x));",
    "o = vec4(sinh(b.x) + cosh(b.y), tanh(b.z), asinh(b.w) + acosh(1.0 + a.x), atanh(b.x * 0.9));",
    "o = floor(4.0 * b) + ceil(3.0 * b) + trunc(5.0 * b) + roundEven(floor(b * 16.0) / 2.0) + sign(b);",
    "o = fract(b * 3.0) + mod(b * 5.0, a.x) + modf(b * 4.0, o) + radians(a) + degrees(abs(b)) / 50.0;",
    "o = mix(a, b, a.x) + mix(a, b, lessThan(a, b)) + step(0.5, a) + smoothstep(0.2, 0.7, a);",
    "o = clamp(b, -0.3, 0.4) + min(a, b) * max(a, 0.5);",
    "o = vec4(cross(a.xyz, b.xyz) + normalize(b.wzy), length(a) + distance(a.xy, b.zw) + normalize(b.x));",
    "o = reflect(a, b) + refract(normalize(b), normalize(a), 1.2) + faceforward(a, b, a.wzyx);",
    "o = vec4(m * a.xyz, (b.xy * m).zy) + vec4(transpose(m)[1], (m * mat2x3(a, b.xy))[1][0]);",
    "mat3 k = outerProduct(a.xyz, b.xyz) + mat3(4.0); o = vec4(inverse(k) * b.wzy, determinant(k) / 64.0);",
    "o = vec4(0); for (int i = 0; i < 2; i++) o.xyz += lights[i].power * lights[i].direction * a[i];",
    "float t[4] = float[4](a.x, a.y, b.x, b.y); t[int(a.z * 4.0)] = 9.0; o = vec4(t[0], t[1], t[2], t[3]);",
    "o = vec4(weights[int(a.x * 3.0)], b[int(a.y * 4.0)], lights[int(a.z * 2.0)].power, on ? a.x : b.x);",
    "o = a; o.x = early(a.y, o.w); o.y += b.x > 0.0 && early(a.z, o.z) > 0.1 ? 1.0 : 2.0;",
    "o = a; bump(o, b.x);",
    "o = a; for (int i = 0; i < turns; i++) { if (o.x > 2.) break; if (b[i % 4] < 0.) continue; o *= 1.5; }",
    "o = a; while (o.x < 40.0) { o.x *= 2.0; o.y += 1.0; } do { o.z += 0.5; } while (o.z < 2.0);",
    "o = a; for (float t = 0.0; t < 3.0; t++) for (int j = 0; j < 3; j++) { if (o.x > 3.0) return; o += a; }",
    "o = a; switch (int(b.x * 3.0)) { case -1: o.x = 5.0; case 0: o.y = 6.0; break; default: o = b; }",
    "ivec4 i = ivec4(b * 100.0); o = vec4(i.x / 7, abs(i.y) % 5, (i.z >> 2) + sign(i.x), clamp(i.w, -9, 9));",
    "uint h = uint(a.x * 1e3) * 747796405u + 2891336453u; h = ((h >> ((h >> 28u) + 4u)) ^ h) * 277803737u;"
    "o = vec4(h >> 20, h & 4095u, (~h | 5u) << 8 >> 24, int(h) < 0);",
    "o = vec4(any(greaterThan(b, a)), a != b, a.x > 0.5 ^^ a.y > 0.5, isinf(a.x) || isnan(b.x));",
    "o = textureLod(image, b.xy * 3.0, 0.0) + texelFetch(image, ivec2(a.xy * 3.0), 0);"
    "o.xy += vec2(textureSize(image, 0));",
    "o = textureProjLod(image, vec3(b.xy, 1. + a.x), 0.) + textureLodOffset(image, a.xy, 0., ivec2(1, -2));",
]
UNIFORMS = {"m": [[1, 2, 3], [4, 5, 6]], "turns": 6, "on": 1, "weights": [0.25, 2, 7]}
UNIFORMS |= {"lights[0].direction": [1, 2, 3], "lights[1].direction": [0, -1, 4]}
UNIFORMS |= {"lights[0].power": 0.5, "lights[1].power": 3}
SEEDS = range(*map(int, os.environ.get("PRECISION_SEEDS", "24:36").split(":")))


@pytest.fixture(scope="module")
def context():
    try:
        context = open_context("llvmpipe")
    except pr.InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    yield context
    context.release()


@pytest.mark.parametrize("body", BODIES)
def test_highp_is_what_mesa_draws(context, tmp_path, body):
    random = np.random.default_rng(1)
    a, b = np.float32([random.uniform(0.05, 0.95, (64, 4)), random.uniform(-0.95, 0.95, (64, 4))])
    image, text = random.random((3, 5, 4)), f"{HEAD}void main() {{ {body} }}"
    drawn = on_driver(context, text, {"a": a, "b": b}, UNIFORMS, {"image": image})
    shader, inputs = written(tmp_path, text), {"a": a, "b": b, "image": image, **UNIFORMS}
    # Mesa's inverse sine and cosine are short polynomials, good to 4e-4.
    tolerance = 2e-3 if "asin(" in body else 3e-5
    ours = pr.evaluate(shader, "float32", **inputs)["o"]
    np.testing.assert_allclose(ours, drawn, rtol=tolerance, atol=tolerance)
    table = pr.measure_kernel(shader, "float32", **inputs)
    np.testing.assert_allclose(table.truth[:256], drawn.T.ravel(), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_gives_what_mesa_draws(context, tmp_path, seed):
    text = random_shaders.Program(seed).text
    a, b = np.float32(np.random.default_rng(seed).uniform(-1, 1, (2, 16, 4)))
    drawn = on_driver(context, text, {"a": a, "b": b}, random_shaders.UNIFORMS)
    shader, inputs = written(tmp_path, text), {"a": a, "b": b, **random_shaders.UNIFORMS}

    def differs(number, other):
        """At each sample. The sums of floats are in x and y, and a hash of all else in z and w."""
        return ~np.isclose(pr.evaluate(shader, number, **inputs)["o"], other, 0, 2e-3, True).all(axis=1)

    if (wrong := differs("float32", drawn)).any():  # unless another rounding changes it too, as at a tie
        ours = pr.evaluate(shader, "float32", **inputs)["o"]
        for number in "float32:rup", "float32:rdn", "float32:rtz", "float64":
            wrong &= ~differs(number, ours)
    assert not wrong.any(), text
