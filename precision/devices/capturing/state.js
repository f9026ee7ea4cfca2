// WebGL's fixed state, as the keys of a case's [[draw]]. `size` is that of the framebuffer.

import { GL, noteOf, wordFor } from "./objects.js";

const clamp = (x, least, most) => Math.max(least, Math.min(x, most));
const isWhole = (box, size) => String(box) === String([0, 0, ...size]);

// Cut to the sizes that a case takes, which no target reaches.
export const rectangle = (box) =>
  box.map((x) => clamp(x, -2 * settings.limits.side, 2 * settings.limits.side));

// The part of the scissor that can lie in a target; null if it cuts nothing off.
export function scissorIn(gl, size) {
  const box = [...gl.getParameter(GL.SCISSOR_BOX)], [x, y, width, height] = box;
  if (!gl.getParameter(GL.SCISSOR_TEST) || isWhole(box, size)) return null;
  const [x0, y0, x1, y1] = [x, y, x + width, y + height].map((at) => clamp(at, 0, settings.limits.side));
  return [x0, y0, x1 - x0, y1 - y0];
}

// The state that a clear obeys too.
export const maskKeys = (gl, size) => ({
  scissor: scissorIn(gl, size),
  color_mask: [..."rgba"].filter((_, i) => gl.getParameter(GL.COLOR_WRITEMASK)[i]).join(""),
  depth_write: gl.getParameter(GL.DEPTH_WRITEMASK),
});

// A test is off where the framebuffer has nothing to test against.
export function drawKeys(gl, framebuffer, size) {
  const ask = (name) => gl.getParameter(GL[name]), word = (name) => wordFor(ask(name));
  const viewport = [...ask("VIEWPORT")];
  const keys = {
    ...maskKeys(gl, size),
    viewport: isWhole(viewport, size) ? null : rectangle(viewport),
    depth_test: ask("DEPTH_TEST") && framebuffer.depth !== null ? word("DEPTH_FUNC") : "off",
    depth_range: [...ask("DEPTH_RANGE")],
    cull: ask("CULL_FACE") ? word("CULL_FACE_MODE") : "none",
    front_face: ask("FRONT_FACE") === GL.CW ? "clockwise" : null,
    alpha_to_coverage: ask("SAMPLE_ALPHA_TO_COVERAGE"),
  };
  if (ask("POLYGON_OFFSET_FILL")) {
    keys.bias = { slope: ask("POLYGON_OFFSET_FACTOR"), constant: ask("POLYGON_OFFSET_UNITS") };
  }
  if (ask("STENCIL_TEST") && framebuffer.stencil !== null) {
    const [front, back] = ["STENCIL", "STENCIL_BACK"].map((side) => ({
      test: word(`${side}_FUNC`),
      reference: clamp(ask(`${side}_REF`), 0, 255),
      read_mask: ask(`${side}_VALUE_MASK`) & 255,
      write_mask: ask(`${side}_WRITEMASK`) & 255,
      on_fail: word(`${side}_FAIL`),
      on_depth_fail: word(`${side}_PASS_DEPTH_FAIL`),
      on_pass: word(`${side}_PASS_DEPTH_PASS`),
    }));
    keys.stencil = front;
    if (JSON.stringify(back) !== JSON.stringify(front)) keys.stencil_back = back;
  }
  if (ask("BLEND")) {
    const [color, alpha] = ["RGB", "ALPHA"].map((of) => [word(`BLEND_SRC_${of}`), word(`BLEND_DST_${of}`)]);
    keys.blend = String(color) === String(alpha) ? color : [...color, ...alpha];
    keys.blend_equation = [...new Set([word("BLEND_EQUATION_RGB"), word("BLEND_EQUATION_ALPHA")])];
    keys.blend_color = [...ask("BLEND_COLOR")];
  }
  return keys;
}

export function clipsFromZero(gl) {
  const clip = noteOf(gl).extensions?.EXT_clip_control;
  return Boolean(clip) && gl.getParameter(clip.CLIP_DEPTH_MODE_EXT) === clip.ZERO_TO_ONE_EXT;
}
