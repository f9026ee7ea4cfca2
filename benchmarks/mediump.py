"""Mediump shaders on a driver that really computes in float16, beside our model of them, bit for bit.

llvmpipe does from Mesa 25 on; docs/reference/shaders.md says how to unpack it beside an older one. Each
shader is compared twice: with GLSL's formulas for the built-in functions, and with those that this driver
uses.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import precision as pr
from precision.devices.opengl.context import open_context

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from shader_runs import EXAMPLES, on_driver

SAMPLES = 4096
# The driver leaves a lone operation in float32, so each result is multiplied by a uniform that is 1.
TEMPLATE = """#version 300 es
precision mediump float;
in vec3 a; in vec3 b; in vec3 c; uniform float one; out float o;
void main() {{ o = ({}) * one; }}
"""
EXPRESSIONS = [
    *("a.x + b.x", "a.x - b.x", "a.x * b.x", "a.x / b.x", "a.x * b.x + c.x", "sqrt(a.x)", "inversesqrt(a.x)"),
    *(
        "fract(a.x * b.x)",
        "mod(a.x, b.x)",
        "sin(a.x)",
        "cos(a.x)",
        "exp2(a.x)",
        "log2(a.x)",
        "exp(a.x)",
        "log(a.x)",
    ),
    *("pow(a.x, b.x)", "mix(a.x, b.x, c.x)", "smoothstep(-a.x, b.x, c.x)", "dot(a, b)", "length(a)"),
    *("normalize(a).x", "cross(a, b).x", "reflect(a, b).x", "a.x / 3.0", "(a.x + b.x) - b.x"),
]
DRIVER_FORMULAS = {
    "mix(x, y, t)": "((x) + (t) * ((y) - (x)))",
    "pow(x, y)": "exp2((y) * log2(x))",
    "exp(x)": "exp2((x) * 1.442695041)",
    "log(x)": "(log2(x) * 0.693147181)",
    "dot(p, q)": "((p).z * (q).z + (p).y * (q).y + (p).x * (q).x)",
    "length(p)": "sqrt(dot(p, p))",
    "normalize(p)": "((p) * inversesqrt(dot(p, p)))",
    "ramp(p, q, x)": "clamp(((x) - (p)) / ((q) - (p)), 0.0, 1.0)",
    "smoothstep(p, q, x)": "(ramp(p, q, x) * (ramp(p, q, x) * (3.0 - 2.0 * ramp(p, q, x))))",
    "reflect(i, n)": "((i) - dot(n, i) * (n) * 2.0)",
}


def examples(random: np.random.Generator) -> dict[str, tuple[str, dict, dict]]:
    """Each one's source, varyings and uniforms."""
    unit, x = random.random((SAMPLES, 3)), random.uniform(0, 400, SAMPLES)
    text = {path.stem: path.read_text() for path in EXAMPLES.glob("*.frag")}
    water = text["water"].replace("precision highp", "precision mediump")
    return {
        "scroll.frag": (text["scroll"], {"v_u": unit[:, 0]}, {"u_seconds": 150.1}),
        "lamp.frag": (text["lamp"], {"v_to_lamp": np.stack([x, 0 * x + 12, 0 * x + 30], 1)}, {}),
        "rim.frag": (text["rim"], {"v_normal": unit, "v_to_eye": unit[::-1]}, {}),
        "water.frag, all mediump": (
            water,
            {"v_uv": unit[:, :2], "v_to_eye": 20 * unit[::-1]},
            {"u_time": 3.3, "u_sun": [0.3, 0.8, 0.2], "u_deep": [0.1, 0.2, 0.4]},
        ),
    }


def compared(ours: np.ndarray, drawn: np.ndarray) -> str:
    same = (ours == drawn) | (np.isnan(ours) & np.isnan(drawn))
    with np.errstate(all="ignore"):
        ulps = np.where(same, 0, abs(ours - drawn) / np.spacing(abs(drawn).astype(np.float16)))
    return f"{same.mean():7.1%} {(ulps <= 1).mean():7.1%}"


def main() -> None:
    context, random = open_context("llvmpipe"), np.random.default_rng(0)
    print(context.info["GL_VERSION"])
    operands = dict(zip("abc", random.uniform(0.1, 4, (3, SAMPLES, 3)), strict=True))
    third = on_driver(context, TEMPLATE.format("a.x / b.x"), {"a": [[1.0] * 3], "b": [[3.0] * 3]}, {"one": 1})
    if third[0, 0] != np.float16(1 / 3):
        sys.exit("This driver computes mediump in float32, so there is nothing to compare.")
    shaders = {text: (TEMPLATE.format(text), operands, {"one": 1}) for text in EXPRESSIONS} | examples(random)
    print(f"{'':34}{'GLSL formulas':>15}  {'driver formulas':>15}\n{'':34}" + "   same  ≤ 1 ulp " * 2)
    with TemporaryDirectory() as folder:
        path = Path(folder, "shader.frag")
        for name, (text, varyings, uniforms) in shaders.items():
            path.write_text(text)
            inputs = {name: np.float32(x) for name, x in (varyings | uniforms).items()}
            drawn, cells = on_driver(context, text, varyings, uniforms)[:, 0], []
            for defines in {}, DRIVER_FORMULAS:
                first, *_ = pr.evaluate(pr.read_shader(path, defines=defines), "float32", **inputs).values()
                cells.append(compared(first.reshape(SAMPLES, -1)[:, 0], drawn))
            print(f"{name:34}" + "  ".join(cells))


if __name__ == "__main__":
    main()
