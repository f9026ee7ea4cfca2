// Wraps WebGL before the app's scripts run, and answers to app.py as `precisionRecorder`.
// `settings` has `running` and `start_ms` for the clock, `always` to record every frame, and `limits`.

import { Clock, realFrame } from "./clock.js";
import { boundTexture, GL, learnNames, noteOf, NOTES, notes } from "./objects.js";
import { Frame, STEPS } from "./frame.js";

// The extensions that a frame can describe. Without the others, an app does as it does on a device that lacks them.
const EXTENSIONS = new RegExp(
  "compress|_float|texture_filter_anisotropic|debug|lose_context|sRGB|blend_minmax|frag_depth|shader_texture_lod|" +
    "standard_derivatives|element_index_uint|vertex_array_object|fbo_render_mipmap|depth_texture|" +
    "instanced_arrays|WEBGL_draw_buffers|clip_control",
  "i",
);

const MAKING = ["createBuffer", "createTexture", "linkProgram"]; // calls of an app that is still loading
const HIDDEN_MS = 2000; // an iframe that is out of sight gets no frames, and is not waited for longer

const clock = new Clock(settings.running, settings.start_ms);
const status = { contexts: 0, draws: 0, made: 0, webgpu: false, worker: false, failure: null };
let frames = new Map(); // by context, while a frame is recorded
let recording = settings.always;
let recorded = null; // the last frame that drew on a canvas: {data, blobs, area}
let request = null; // what app.py waits for: {ms, recordNext, done}
let inside = false; // whether a WebGL call is the recorder's own

// A fault of the recorder must not reach the app.
function unseen(work) {
  inside = true;
  try {
    return work();
  } catch (error) {
    if (recording) status.failure ??= String(error.message);
  } finally {
    inside = false;
  }
}

// A step changes the textures that are attached, so what was read from them is out of date.
function forgetAttached(gl, call, [target]) {
  if (call.startsWith("copyTex")) noteOf(boundTexture(gl, target)).read = null;
  const framebuffer = gl.getParameter(GL.FRAMEBUFFER_BINDING);
  for (const texture of Object.values((framebuffer && noteOf(framebuffer).textures) ?? {})) {
    if (texture) noteOf(texture).read = null;
  }
}
NOTES.framebufferTexture2D = (gl, [target, point, , texture]) =>
  NOTES.framebufferTextureLayer(gl, [target, point, texture]);
NOTES.framebufferTextureLayer = (gl, [target, point, texture]) => {
  const framebuffer = gl.getParameter(
    target === GL.READ_FRAMEBUFFER ? GL.READ_FRAMEBUFFER_BINDING : GL.FRAMEBUFFER_BINDING,
  );
  if (framebuffer) (noteOf(framebuffer).textures ??= {})[point] = texture;
};

function beforeStep(gl, call, given) {
  // Told at once, since a first frame that compiles every shader may take longer than the wait for it.
  if (call.startsWith("draw") && !status.draws++) globalThis.precisionHasDrawn?.();
  status.lost = gl.isContextLost();
  if (!recording || status.failure || status.lost) return;
  if (!frames.has(gl)) frames.set(gl, new Frame(gl, settings.limits));
  return STEPS[call](frames.get(gl), given);
}

function wrap(owner, name, call, context) {
  const native = owner[name];
  owner[name] = function (...given) {
    if (inside) return native.apply(this, given);
    const gl = context ?? this;
    const after = STEPS[call] && unseen(() => beforeStep(gl, call, given));
    const result = native.apply(this, given);
    unseen(() => {
      status.made += MAKING.includes(call);
      NOTES[call]?.(gl, given, result);
      if (STEPS[call]) forgetAttached(gl, call, given);
      after?.();
    });
    return result;
  };
}

function wrapContexts({ prototype }) {
  for (const call of new Set([...MAKING, ...Object.keys({ ...NOTES, ...STEPS })])) {
    if (call in prototype) wrap(prototype, call, call);
  }
  const { getExtension, getSupportedExtensions } = prototype;
  prototype.getSupportedExtensions = function () {
    return getSupportedExtensions.call(this)?.filter((name) => EXTENSIONS.test(name));
  };
  prototype.getExtension = function (spelled) {
    const extension = EXTENSIONS.test(spelled) ? getExtension.call(this, spelled) : null;
    if (!extension || notes.has(extension)) return extension;
    notes.set(extension, {});
    learnNames(extension);
    const name = getSupportedExtensions.call(this).find((each) =>
      each.toLowerCase() === spelled.toLowerCase()
    );
    (noteOf(this).extensions ??= {})[name] = extension;
    for (const call of ["drawArraysInstanced", "drawElementsInstanced"]) {
      if (`${call}ANGLE` in extension) wrap(extension, `${call}ANGLE`, call, this);
    }
    return extension;
  };
}

// A worker lacks some of the types.
function watch(type, name, notice) {
  if (!type) return;
  const native = type.prototype[name];
  type.prototype[name] = function (...given) {
    notice(...given);
    return native.apply(this, given);
  };
}

// The browser calls these two in turn, before it shows the canvases and wipes them.
function startFrame() {
  realFrame(startFrame);
  realFrame(endFrame);
  if (request) {
    request.started = true;
    clock.moveTo(request.ms);
  }
  if (request || clock.running) clock.animate();
}

function endFrame() {
  const area = ({ gl }) => gl.drawingBufferWidth * gl.drawingBufferHeight;
  const drew = (frame) =>
    frame.steps.some(({ step, framebuffer }) =>
      step !== "clear" && framebuffer.colors[0] === frame.canvas.color
    );
  const [largest] = [...frames.values()].filter(drew).sort((a, b) => area(b) - area(a));
  if (largest && !(recorded?.area > area(largest))) {
    const data = unseen(() => largest.finished(clock.frameMs / 1000));
    if (data) recorded = { data, blobs: largest.blobs, area: area(largest) };
  }
  frames = new Map();
  if (!request?.started) return;
  recording = request.recordNext;
  request.done({ ...status, area: recorded?.area ?? 0 });
  request = null;
}

clock.install();
[WebGLRenderingContext, WebGL2RenderingContext].forEach(wrapContexts);
for (const canvas of [globalThis.HTMLCanvasElement, OffscreenCanvas]) {
  watch(canvas, "getContext", (kind) => {
    status.contexts += /webgl/.test(kind);
    status.webgpu ||= kind === "webgpu";
  });
}
watch(globalThis.Worker, "postMessage", () => status.made++);
watch(globalThis.HTMLCanvasElement, "transferControlToOffscreen", () => (status.worker = true));
if (globalThis.GPU) {
  // An app that has both takes WebGL.
  GPU.prototype.requestAdapter = () => {
    status.webgpu = true;
    return Promise.resolve(null);
  };
}
realFrame(startFrame);

globalThis.precisionRecorder = {
  // Runs one frame of the app at a time, and says whether to record from its end on.
  step: (ms, recordNext) =>
    new Promise((done) => {
      request = { ms, recordNext, done };
      if (globalThis.top !== globalThis) setTimeout(() => done({}), status.contexts ? HIDDEN_MS : 0);
    }),
  text: () =>
    JSON.stringify(recorded.data, (_, x) => (typeof x === "number" && !isFinite(x) ? String(x) : x)),
  async blob(index, start, end) {
    const reader = new FileReader();
    reader.readAsDataURL(new Blob([recorded.blobs[index].subarray(start, end)]));
    await new Promise((done) => (reader.onload = done));
    return reader.result.slice(reader.result.indexOf(",") + 1);
  },
};
