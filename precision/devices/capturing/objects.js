// What WebGL cannot be asked later, noted as the app makes it: formats, sizes, sources and doubles.

export const GL = WebGL2RenderingContext;
const NAMES = new Map([[0, "zero"], [1, "one"]]); // of WebGL's constants, in lower case

export function learnNames(owner) {
  for (const name in owner) {
    if (!/^[A-Z]/.test(name) || owner[name] < 0x100 || NAMES.has(owner[name])) continue;
    NAMES.set(owner[name], name.toLowerCase().replace(/_(ext|oes|webgl)$/, ""));
  }
}
learnNames(GL);
export const nameOf = (constant) => NAMES.get(constant) ?? String(constant);

// A case file's word for a constant. It takes all the others by WebGL's own names.
const WORDS = {
  incr: "increment",
  decr: "decrement",
  incr_wrap: "increment_wrap",
  decr_wrap: "decrement_wrap",
  front_and_back: "both",
  clamp_to_edge: "clamp",
  mirrored_repeat: "mirror",
};
export const wordFor = (constant) => WORDS[nameOf(constant)] ?? nameOf(constant).replace(/^func_/, "");

export const notes = new WeakMap();
export function noteOf(object) {
  if (!notes.has(object)) notes.set(object, {});
  return notes.get(object);
}

export const isFace = (target) =>
  target >= GL.TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL.TEXTURE_CUBE_MAP_NEGATIVE_Z;
export const TEXTURE_KINDS = {
  [GL.TEXTURE_2D]: ["2d", GL.TEXTURE_BINDING_2D],
  [GL.TEXTURE_CUBE_MAP]: ["cube", GL.TEXTURE_BINDING_CUBE_MAP],
  [GL.TEXTURE_3D]: ["3d", GL.TEXTURE_BINDING_3D],
  [GL.TEXTURE_2D_ARRAY]: ["array", GL.TEXTURE_BINDING_2D_ARRAY],
};
const wholeTarget = (target) => (isFace(target) ? GL.TEXTURE_CUBE_MAP : target);
export const boundTexture = (gl, target) => gl.getParameter(TEXTURE_KINDS[wholeTarget(target)][1]);

// The sized format that WebGL chooses for an unsized one. Luminance and alpha are read as RGBA.
function sizedFormat(internalFormat, texelType = GL.UNSIGNED_BYTE) {
  const [format, type] = [nameOf(internalFormat), nameOf(texelType)];
  if (format === "depth_component") {
    return type === "unsigned_short" ? "depth_component16" : "depth_component24";
  }
  if (format === "depth_stencil") return "depth24_stencil8";
  if (format === "srgb" || format === "srgb_alpha") return format === "srgb" ? "srgb8" : "srgb8_alpha8";
  if (!["rgb", "rgba", "luminance", "luminance_alpha", "alpha"].includes(format)) return format;
  const packed = {
    unsigned_short_4_4_4_4: "rgba4",
    unsigned_short_5_5_5_1: "rgb5_a1",
    unsigned_short_5_6_5: "rgb565",
  };
  return packed[type] ??
    (format === "rgb" ? "rgb" : "rgba") + ({ float: "32f", half_float: "16f" }[type] ?? "8");
}

function noteTexture(gl, target, level, format, size, levels = Infinity) {
  const texture = boundTexture(gl, target);
  if (!texture) return;
  const note = noteOf(texture);
  const halves = [true, true, target === GL.TEXTURE_3D];
  const atLevel0 = size.map((n, axis) => (halves[axis] ? n << level : n));
  if (level === 0 || !note.size) {
    Object.assign(note, { target: wholeTarget(target), format, size: atLevel0, levels });
  }
  forgetTexels(texture);
}

// The app gave the texture new texels, so it no longer holds what was read from it or drawn into it.
function forgetTexels(texture) {
  if (texture) Object.assign(noteOf(texture), { read: null, drawn: null });
}

export function levelSize({ target, size: [width, height, depth] }, level) {
  const halved = (n) => Math.max(1, n >> level);
  const layers = { [GL.TEXTURE_3D]: halved(depth), [GL.TEXTURE_CUBE_MAP]: 6 }[target] ?? depth;
  return [halved(width), halved(height), layers];
}

const sourceSize = (source) => [
  source.videoWidth ?? source.naturalWidth ?? source.displayWidth ?? source.width,
  source.videoHeight ?? source.naturalHeight ?? source.displayHeight ?? source.height,
  1,
];

export const bytesOf = (data) =>
  ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);

// WebGL 1 cannot read a buffer, so its uploads are copied.
function noteBuffer(gl, target, data, offset) {
  const bindings = {
    [GL.ELEMENT_ARRAY_BUFFER]: GL.ELEMENT_ARRAY_BUFFER_BINDING,
    [GL.ARRAY_BUFFER]: GL.ARRAY_BUFFER_BINDING,
  };
  const buffer = bindings[target] && gl.getParameter(bindings[target]);
  if (!buffer) return forgetBuffers(gl, target !== GL.UNIFORM_BUFFER);
  noteOf(gl).buffersRead?.delete(buffer);
  if (gl instanceof GL) return;
  const note = noteOf(buffer);
  if (offset === undefined) note.copy = bytesOf(data).slice();
  else if (offset + data.byteLength <= note.copy?.length) note.copy.set(bytesOf(data), offset);
}

function forgetBuffers(gl, mayHoldVertices = true) {
  if (mayHoldVertices) noteOf(gl).buffersRead = null;
}

function noteProgram(gl, program) {
  const sources = {};
  for (const shader of gl.getAttachedShaders(program) ?? []) {
    sources[noteOf(shader).stage] = noteOf(shader).compiled;
  }
  notes.set(program, { sources, passed: new Map(), uniforms: new Map() });
}

// The numbers as the app passed them, before WebGL rounds them to float32.
function noteUniform(call, location, given) {
  const { program, name, element } = (location && notes.get(location)) ?? {};
  if (!program) return;
  const [, columns, rows] = call.match(/(\d)x?(\d)?/);
  const isMatrix = call.includes("Matrix");
  const width = isMatrix ? columns * (rows ?? columns) : Number(columns);
  const [list, start = 0, length] = call.endsWith("v") ? given.slice(isMatrix ? 1 : 0) : [given];
  const { passed, uniforms } = noteOf(program);
  uniforms.delete(name);
  if (!passed.has(name)) passed.set(name, []);
  const numbers = passed.get(name);
  const count = length || list.length - start;
  for (let i = 0; i < count; i++) numbers[element * width + i] = Number(list[start + i]);
}

// Each is called after the WebGL function of its name, with the context, the arguments and the result.
export const NOTES = {
  texImage2D(gl, [target, level, format, ...rest]) {
    const hasSize = rest.length > 3;
    const size = hasSize ? [rest[0], rest[1], 1] : sourceSize(rest[2]);
    noteTexture(gl, target, level, sizedFormat(format, rest[hasSize ? 4 : 1]), size);
  },
  texImage3D: (gl, [target, level, format, w, h, d, , , type]) =>
    noteTexture(gl, target, level, sizedFormat(format, type), [w, h, d]),
  texStorage2D: (gl, [target, levels, format, w, h]) =>
    noteTexture(gl, target, 0, nameOf(format), [w, h, 1], levels),
  texStorage3D: (gl, [target, levels, format, w, h, d]) =>
    noteTexture(gl, target, 0, nameOf(format), [w, h, d], levels),
  compressedTexImage2D: (gl, [target, level, format, w, h]) =>
    noteTexture(gl, target, level, nameOf(format), [w, h, 1]),
  compressedTexImage3D: (gl, [target, level, format, w, h, d]) =>
    noteTexture(gl, target, level, nameOf(format), [w, h, d]),
  copyTexImage2D: (gl, [target, level, format, , , w, h]) =>
    noteTexture(gl, target, level, sizedFormat(format), [w, h, 1]),
  generateMipmap(gl, [target]) {
    const texture = boundTexture(gl, target);
    if (texture) noteOf(texture).read = null;
  },
  renderbufferStorage: (gl, [target, ...rest]) =>
    NOTES.renderbufferStorageMultisample(gl, [target, 0, ...rest]),
  renderbufferStorageMultisample(gl, [target, samples, format, w, h]) {
    const renderbuffer = gl.getParameter(GL.RENDERBUFFER_BINDING);
    if (!renderbuffer) return;
    samples &&= gl.getRenderbufferParameter(target, GL.RENDERBUFFER_SAMPLES);
    notes.set(renderbuffer, { format: sizedFormat(format), size: [w, h, 1], samples });
  },
  bufferData: (gl, [target, data]) => noteBuffer(gl, target, data),
  bufferSubData: (gl, [target, offset, data]) => noteBuffer(gl, target, data, offset),
  copyBufferSubData: (gl) => forgetBuffers(gl),
  endTransformFeedback: (gl) => forgetBuffers(gl),
  readPixels: (gl) => forgetBuffers(gl),
  createShader(_gl, [type], shader) {
    if (shader) noteOf(shader).stage = type === GL.VERTEX_SHADER ? "vertex" : "fragment";
  },
  compileShader: (gl, [shader]) => (noteOf(shader).compiled = gl.getShaderSource(shader)),
  linkProgram: (gl, [program]) => noteProgram(gl, program),
  getUniformLocation(_gl, [program, spelled], location) {
    const [, name, element = 0] = String(spelled).match(/^(.*?)(?:\[(\d+)\])?$/s);
    if (location) notes.set(location, { program, name, element: Number(element) });
  },
};
for (const call of ["texSubImage2D", "texSubImage3D", "compressedTexSubImage2D", "compressedTexSubImage3D"]) {
  NOTES[call] = (gl, [target]) => forgetTexels(boundTexture(gl, target));
}
for (
  const call of Object.getOwnPropertyNames(GL.prototype).filter((name) => /^uniform(Matrix)?\d/.test(name))
) {
  NOTES[call] = (_gl, [location, ...given]) => noteUniform(call, location, given);
}
