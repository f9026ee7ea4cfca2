// Reading textures, renderbuffers and buffers, with the app's state left as it was.

import { boundTexture, bytesOf, GL, levelSize, noteOf, notes, TEXTURE_KINDS } from "./objects.js";

const SWITCHES = ["BLEND", "CULL_FACE", "DEPTH_TEST", "DITHER", "SCISSOR_TEST", "STENCIL_TEST"];
const PACKING = { PACK_ALIGNMENT: 4, PACK_ROW_LENGTH: 0, PACK_SKIP_PIXELS: 0, PACK_SKIP_ROWS: 0 };

// How a format's texels are handed over: four numbers each, of this type.
export function texelType(format) {
  if (/\dui$/.test(format)) return "uint32";
  if (/\di$/.test(format)) return "int32";
  return /^depth|\df$|snorm|signed|float|rgb10|11_eac|16$|^rgba4|^rgb5/.test(format) ? "float32" : "uint8";
}

// Runs `work` with plain state, and gives it `later`, which takes what is to be undone at the end.
export function borrowing(gl, work) {
  const undo = [];
  const later = (action) => undo.push(action);
  const set = (name, setter, value) => {
    const before = gl.getParameter(GL[name]);
    later(() => setter(before));
    if (value !== undefined) setter(value);
  };
  const isWebGL2 = gl instanceof GL;
  for (const name of isWebGL2 ? [...SWITCHES, "RASTERIZER_DISCARD"] : SWITCHES) {
    set(name, (on) => (on ? gl.enable(GL[name]) : gl.disable(GL[name])), false);
  }
  for (const name of isWebGL2 ? Object.keys(PACKING) : ["PACK_ALIGNMENT"]) {
    set(name, (value) => gl.pixelStorei(GL[name], value), PACKING[name]);
  }
  if (isWebGL2) {
    if (gl.getParameter(GL.TRANSFORM_FEEDBACK_ACTIVE) && !gl.getParameter(GL.TRANSFORM_FEEDBACK_PAUSED)) {
      gl.pauseTransformFeedback();
      later(() => gl.resumeTransformFeedback());
    }
    set("PIXEL_PACK_BUFFER_BINDING", (buffer) => gl.bindBuffer(GL.PIXEL_PACK_BUFFER, buffer), null);
    set("READ_FRAMEBUFFER_BINDING", (buffer) => gl.bindFramebuffer(GL.READ_FRAMEBUFFER, buffer));
  }
  set(
    "FRAMEBUFFER_BINDING",
    (buffer) => gl.bindFramebuffer(isWebGL2 ? GL.DRAW_FRAMEBUFFER : GL.FRAMEBUFFER, buffer),
  );
  set("VIEWPORT", (box) => gl.viewport(...box));
  set("COLOR_WRITEMASK", (mask) => gl.colorMask(...mask), [true, true, true, true]);
  set("CURRENT_PROGRAM", (program) => gl.useProgram(program));
  set("ARRAY_BUFFER_BINDING", (buffer) => gl.bindBuffer(GL.ARRAY_BUFFER, buffer));
  set("ACTIVE_TEXTURE", (unit) => gl.activeTexture(unit), GL.TEXTURE0);
  set("TEXTURE_BINDING_2D", (texture) => gl.bindTexture(GL.TEXTURE_2D, texture));
  try {
    return work(later, set);
  } finally {
    undo.reverse().forEach((action) => action());
  }
}

function newFramebuffer(gl, later, target = GL.FRAMEBUFFER) {
  const framebuffer = gl.createFramebuffer();
  later(() => gl.deleteFramebuffer(framebuffer));
  gl.bindFramebuffer(target, framebuffer);
}

function newTexture(gl, later) {
  const texture = gl.createTexture();
  later(() => gl.deleteTexture(texture));
  gl.bindTexture(GL.TEXTURE_2D, texture);
  return texture;
}

// A shader that copies one layer of one level, texel for texel. sRGB is encoded again, which recovers its bytes.
function copyingSource(isWebGL2, kind, type, isSrgb) {
  const shared = `
    precision highp float;
    uniform vec2 size;
    uniform int level, layer;
    vec3 direction() {
      vec2 p = 2. * gl_FragCoord.xy / size - 1.;
      return layer == 0 ? vec3(1, -p.y, -p.x) : layer == 1 ? vec3(-1, -p.y, p.x) : layer == 2 ? vec3(p.x, 1, p.y)
        : layer == 3 ? vec3(p.x, -1, -p.y) : layer == 4 ? vec3(p.x, -p.y, 1) : vec3(-p.x, -p.y, -1);
    }
    vec4 srgb(vec4 c) {
      return vec4(mix(12.92 * c.rgb, 1.055 * pow(c.rgb, vec3(1. / 2.4)) - .055, step(.0031308, c.rgb)), c.a);
    }`;
  const encoded = (texel) => (isSrgb ? `srgb(${texel})` : texel);
  const sampler =
    { "2d": "sampler2D", cube: "samplerCube", "3d": "sampler3D", array: "sampler2DArray" }[kind];
  if (!isWebGL2) {
    // At one texel a pixel, the level of detail is the level that is wanted.
    const texel = kind === "cube"
      ? "textureCube(image, direction())"
      : "texture2D(image, gl_FragCoord.xy / size)";
    return `${shared} uniform highp ${sampler} image; void main() { gl_FragColor = ${encoded(texel)}; }`;
  }
  const place = kind === "2d" ? "ivec2(gl_FragCoord.xy)" : "ivec3(gl_FragCoord.xy, layer)";
  const texel = kind === "cube"
    ? "textureLod(image, direction(), float(level))"
    : `texelFetch(image, ${place}, level)`;
  const result = { uint8: encoded(texel), float32: `floatBitsToUint(${texel})` }[type] ?? `uvec4(${texel})`;
  return `#version 300 es
    ${shared}
    uniform highp ${{ uint32: "u", int32: "i" }[type] ?? ""}${sampler} image;
    out highp ${type === "uint8" ? "vec4" : "uvec4"} result;
    void main() { result = ${result}; }`;
}

function copyingProgram(gl, fragment) {
  const programs = (noteOf(gl).copyingPrograms ??= new Map());
  if (!programs.has(fragment)) {
    const program = gl.createProgram();
    const vertex = `${
      gl instanceof GL ? "#version 300 es\nin" : "attribute"
    } vec4 p; void main() { gl_Position = p; }`;
    for (const [type, source] of [[GL.VERTEX_SHADER, vertex], [GL.FRAGMENT_SHADER, fragment]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.bindAttribLocation(program, 0, "p");
    gl.linkProgram(program);
    programs.set(fragment, program);
  }
  return programs.get(fragment);
}

function bindCoveringTriangle(gl, later, set) {
  const arrays = gl instanceof GL ? null : gl.getExtension("OES_vertex_array_object");
  const call = (name, ...given) => (arrays ? arrays[name + "OES"](...given) : gl[name](...given));
  const [array, buffer] = [call("createVertexArray"), gl.createBuffer()];
  later(() => (call("deleteVertexArray", array), gl.deleteBuffer(buffer)));
  set("VERTEX_ARRAY_BINDING", (each) => call("bindVertexArray", each), array);
  gl.bindBuffer(GL.ARRAY_BUFFER, buffer);
  gl.bufferData(GL.ARRAY_BUFFER, new Float32Array([-1, -1, 3, -1, -1, 3]), GL.STATIC_DRAW);
  gl.enableVertexAttribArray(0);
  gl.vertexAttribPointer(0, 2, GL.FLOAT, false, 0, 0);
}

// Nearest filtering and no comparison, whatever the texture says.
function sampleNearest(gl, later, set, texture, hasMips) {
  const { target } = noteOf(texture);
  const filters = [
    [GL.TEXTURE_MIN_FILTER, hasMips ? GL.NEAREST_MIPMAP_NEAREST : GL.NEAREST],
    [GL.TEXTURE_MAG_FILTER, GL.NEAREST],
  ];
  const before = boundTexture(gl, target);
  later(() => gl.bindTexture(target, before));
  gl.bindTexture(target, texture);
  if (gl instanceof GL) {
    const sampler = gl.createSampler();
    later(() => gl.deleteSampler(sampler));
    set("SAMPLER_BINDING", (each) => gl.bindSampler(0, each), sampler);
    for (const [name, value] of filters) gl.samplerParameteri(sampler, name, value);
    return;
  }
  for (const [name, value] of filters) {
    const own = gl.getTexParameter(target, name);
    later(() => (gl.bindTexture(target, texture), gl.texParameteri(target, name, own)));
    gl.texParameteri(target, name, value);
  }
}

// Binds a new framebuffer that holds texels of `type` whole. Gives the format and type that read it.
function bindResult(gl, later, type, width, height) {
  const texture = newTexture(gl, later);
  let reading = [GL.RGBA, type === "uint8" ? GL.UNSIGNED_BYTE : GL.FLOAT];
  if (gl instanceof GL) {
    gl.texStorage2D(GL.TEXTURE_2D, 1, type === "uint8" ? GL.RGBA8 : GL.RGBA32UI, width, height);
    if (type !== "uint8") reading = [GL.RGBA_INTEGER, GL.UNSIGNED_INT];
  } else {
    if (type !== "uint8") {
      ["OES_texture_float", "WEBGL_color_buffer_float"].forEach((name) => gl.getExtension(name));
    }
    gl.texImage2D(GL.TEXTURE_2D, 0, GL.RGBA, width, height, 0, ...reading, null);
  }
  newFramebuffer(gl, later);
  gl.framebufferTexture2D(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.TEXTURE_2D, texture, 0);
  return reading;
}

// One level, counted from the texture's base level, as {type, size, bytes}. Without `layer`, all of its layers.
export function readLevel(gl, texture, { level = 0, base = 0, hasMips = level > 0, layer } = {}) {
  const note = noteOf(texture);
  const type = texelType(note.format);
  const [width, height, depth] = levelSize(note, base + level);
  const layers = layer === undefined ? [...Array(depth).keys()] : [layer];
  return borrowing(gl, (later, set) => {
    const reading = bindResult(gl, later, type, width, height);
    const list = { [GL.UNSIGNED_BYTE]: Uint8Array, [GL.FLOAT]: Float32Array }[reading[1]] ?? Uint32Array;
    const texels = new list(4 * width * height * layers.length);
    const source = copyingSource(
      gl instanceof GL,
      TEXTURE_KINDS[note.target][0],
      type,
      note.format.includes("srgb"),
    );
    const program = copyingProgram(gl, source);
    sampleNearest(gl, later, set, texture, hasMips);
    bindCoveringTriangle(gl, later, set);
    gl.useProgram(program);
    gl.viewport(0, 0, width, height);
    gl.uniform2f(gl.getUniformLocation(program, "size"), width, height);
    gl.uniform1i(gl.getUniformLocation(program, "level"), level);
    layers.forEach((each, i) => {
      gl.uniform1i(gl.getUniformLocation(program, "layer"), each);
      gl.drawArrays(GL.TRIANGLES, 0, 3);
      gl.readPixels(0, 0, width, height, ...reading, texels.subarray(4 * width * height * i));
    });
    return { type, size: [width, height, layers.length], bytes: bytesOf(texels) };
  });
}

function readBytes(gl, width, height) {
  const bytes = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, GL.RGBA, GL.UNSIGNED_BYTE, bytes);
  return { type: "uint8", size: [width, height, 1], bytes };
}

export function readCanvas(gl) {
  return borrowing(gl, () => {
    gl.bindFramebuffer(GL.FRAMEBUFFER, null);
    return readBytes(gl, gl.drawingBufferWidth, gl.drawingBufferHeight);
  });
}

// By way of a texture, so with one value a pixel. Null for a stencil, and for depth in WebGL 1.
export function readRenderbuffer(gl, renderbuffer) {
  const { format, size } = noteOf(renderbuffer);
  const [width, height] = size;
  const isDepth = format.startsWith("depth");
  if (format.startsWith("stencil") || (isDepth && !(gl instanceof GL))) return null;
  const point = isDepth ? GL.DEPTH_ATTACHMENT : GL.COLOR_ATTACHMENT0;
  return borrowing(gl, (later) => {
    newFramebuffer(gl, later);
    gl.framebufferRenderbuffer(GL.FRAMEBUFFER, point, GL.RENDERBUFFER, renderbuffer);
    if (!(gl instanceof GL)) return texelType(format) === "uint8" ? readBytes(gl, width, height) : null;
    const texture = newTexture(gl, later);
    gl.texStorage2D(GL.TEXTURE_2D, 1, GL[format.toUpperCase()], width, height);
    notes.set(texture, { target: GL.TEXTURE_2D, format, size });
    newFramebuffer(gl, later, GL.DRAW_FRAMEBUFFER);
    gl.framebufferTexture2D(GL.DRAW_FRAMEBUFFER, point, GL.TEXTURE_2D, texture, 0);
    const planes = isDepth ? GL.DEPTH_BUFFER_BIT : GL.COLOR_BUFFER_BIT;
    gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, planes, GL.NEAREST);
    return readLevel(gl, texture);
  });
}

export function readBuffer(gl, buffer, start = 0, length = Infinity) {
  if (!(gl instanceof GL)) return noteOf(buffer).copy?.slice() ?? new Uint8Array();
  const before = gl.getParameter(GL.COPY_READ_BUFFER_BINDING);
  gl.bindBuffer(GL.COPY_READ_BUFFER, buffer);
  const size = gl.getBufferParameter(GL.COPY_READ_BUFFER, GL.BUFFER_SIZE);
  const bytes = new Uint8Array(Math.max(0, Math.min(length, size - start)));
  if (bytes.length) gl.getBufferSubData(GL.COPY_READ_BUFFER, start, bytes);
  gl.bindBuffer(GL.COPY_READ_BUFFER, before);
  return bytes;
}
