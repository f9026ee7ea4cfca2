"""A stock MeshStandardMaterial as three.js generates it, captured in Chromium, and a ground that wears it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import precision as pr
from precision.devices.browser.chromium import BROWSER_DRIVERS, document_after, text_of

PAGE = """<!doctype html><canvas id="c"></canvas><pre id="found"></pre><script type="module">
import * as T from "THREE";
const renderer = new T.WebGLRenderer({canvas: c}), gl = renderer.getContext(), scene = new T.Scene();
const camera = new T.PerspectiveCamera(50, 16 / 9, 0.1, 200), sun = new T.DirectionalLight(0xffffff, 2.5);
const material = new T.MeshStandardMaterial({map: new T.CanvasTexture(document.createElement("canvas"))});
camera.position.set(0, 2.5, 6);
camera.lookAt(0, 0.6, 0);
sun.position.set(3, 6, 2);
scene.fog = new T.Fog(0x88aacc, 6, 40);
scene.add(sun, new T.HemisphereLight(0xffffff, 0x334422, 0.8));
scene.add(new T.Mesh(new T.PlaneGeometry(100, 100), material).rotateX(-Math.PI / 2));
renderer.render(scene, camera);
const {program, fragmentShader} = renderer.info.programs[0], uniforms = {};
for (let i = 0; i < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); i++) {
  const {name} = gl.getActiveUniform(program, i);
  const value = gl.getUniform(program, gl.getUniformLocation(program, name));
  uniforms[name] = value.length ? [...value] : value;
}
const table = renderer.properties.get(material).uniforms.dfgLUT.value.image.data;
found.textContent = JSON.stringify([gl.getShaderSource(fragmentShader), uniforms, [...table]]);
</script>"""
CORNERS = np.array([[-50, -4, 0, 1], [50, -4, 0, 1], [0, 50, 0, 1]])
BULGE = np.array([[-0.5, -0.1, 0], [0.5, -0.1, 0], [0, 0.4, 0]])  # how a curved ground's normals lean


class Material:
    """`package` is the folder that `npm install three@0.188.0` makes. The shader is written into `folder`."""

    def __init__(self, package: Path, folder: Path) -> None:
        flags, environment, _ = BROWSER_DRIVERS["swiftshader"]
        page = PAGE.replace("THREE", (package / "build/three.module.js").resolve().as_uri())
        document = document_after(page, [*flags, "--allow-file-access-from-files"], environment)
        source, uniforms, table = json.loads(text_of(document, "found"))
        self.path = folder / "standard.frag"
        self.path.write_text(source, encoding="utf-8")
        self.view, self.projection = (
            np.reshape(uniforms[f"{x}Matrix"], (4, 4)) for x in ("modelView", "projection")
        )
        self.textures = {
            "map": np.random.default_rng(0).random((64, 64, 4)),
            "dfgLUT": np.array(table, np.uint16).view(np.float16).astype(float).reshape(16, 16, -1),
        }
        ours = pr.read_shader(self.path).inputs.keys() - self.textures.keys()
        self.uniforms = {name: x for name, x in uniforms.items() if name in ours}

    def ground(self, roughness: float, curved: bool, viewport: tuple[int, int]) -> Any:
        eye = np.float32(CORNERS @ self.view)
        attributes = {
            "vNormal": np.float32(([0, 0, 1] + curved * BULGE) @ self.view[:3, :3]),
            "vViewPosition": -eye[:, :3],
            "vFogDepth": -eye[:, 2],
            "vMapUv": CORNERS[:, :2] / 10 + 5,
        }
        uniforms = self.uniforms | {"roughness": float(np.float32(roughness))}
        return pr.case_from_arrays(
            [np.float32(eye @ self.projection)],
            {name: [x] for name, x in attributes.items()},
            viewport,
            shader={"fragment": str(self.path), "uniforms": uniforms, "textures": self.textures},
        )
