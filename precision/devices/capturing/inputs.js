// What a draw's shaders are given: uniforms, textures and vertices.

import { GL, nameOf, noteOf, wordFor } from "./objects.js";
import { readBuffer } from "./readback.js";

const MAX_ANISOTROPY = 16; // that a case takes

// The columns, rows and kind of number of a GLSL type; for a sampler, its texture target as well.
function shapeOf(type) {
  const name = nameOf(type);
  if (name.includes("sampler")) {
    const targets = { cube: GL.TEXTURE_CUBE_MAP, "3d": GL.TEXTURE_3D, array: GL.TEXTURE_2D_ARRAY };
    return {
      columns: 1,
      rows: 1,
      number: "int",
      target: targets[name.match(/cube|3d|array/)] ?? GL.TEXTURE_2D,
    };
  }
  const [, number, form, n = 1, m = n] = name.match(
    /^(float|int|unsigned_int|bool)(?:_(vec|mat)(\d)x?(\d)?)?$/,
  );
  return { columns: form === "mat" ? Number(n) : 1, rows: Number(m), number };
}

// A program's active attributes and uniforms.
export function interfaceOf(gl, program) {
  const active = (count, get) =>
    Array.from({ length: gl.getProgramParameter(program, count) }, (_, i) => {
      const { name, type, size } = get.call(gl, program, i);
      return { name: name.replace(/\[0\]$/, ""), isArray: name.endsWith("[0]"), size, ...shapeOf(type) };
    });
  const attributes = active(GL.ACTIVE_ATTRIBUTES, gl.getActiveAttrib).filter(({ name }) =>
    !name.startsWith("gl_")
  );
  for (const attribute of attributes) attribute.location = gl.getAttribLocation(program, attribute.name);
  const uniforms = active(GL.ACTIVE_UNIFORMS, gl.getActiveUniform);
  const layout = {
    block: GL.UNIFORM_BLOCK_INDEX,
    offset: GL.UNIFORM_OFFSET,
    arrayStride: GL.UNIFORM_ARRAY_STRIDE,
    matrixStride: GL.UNIFORM_MATRIX_STRIDE,
    isRowMajor: GL.UNIFORM_IS_ROW_MAJOR,
  };
  for (const [key, query] of gl instanceof GL && uniforms.length ? Object.entries(layout) : []) {
    gl.getActiveUniforms(program, [...uniforms.keys()], query).forEach((
      value,
      i,
    ) => (uniforms[i][key] = value));
  }
  return { attributes, uniforms };
}

// A uniform's numbers, column by column. Each is the app's own double where WebGL holds its rounding.
export function plainNumbers(gl, program, { name, isArray, size }) {
  const { uniforms, passed } = noteOf(program);
  if (!uniforms.has(name)) {
    const held = Array.from({ length: size }, (_, i) => {
      const value = gl.getUniform(program, gl.getUniformLocation(program, isArray ? `${name}[${i}]` : name));
      return value?.length ? [...value] : [value];
    });
    const doubles = passed.get(name) ?? [];
    uniforms.set(name, held.flat().map((x, i) => (Math.fround(doubles[i]) === x ? doubles[i] : Number(x))));
  }
  return uniforms.get(name);
}

function readBlock(gl, program, block) {
  const ask = (name) => gl.getActiveUniformBlockParameter(program, block, name);
  const [binding, length] = [ask(GL.UNIFORM_BLOCK_BINDING), ask(GL.UNIFORM_BLOCK_DATA_SIZE)];
  const buffer = gl.getIndexedParameter(GL.UNIFORM_BUFFER_BINDING, binding);
  const start = gl.getIndexedParameter(GL.UNIFORM_BUFFER_START, binding);
  const bytes = new Uint8Array(length);
  if (buffer) bytes.set(readBuffer(gl, buffer, start, length));
  return new DataView(bytes.buffer);
}

function blockNumbers(view, { size, columns, rows, number, offset, arrayStride, matrixStride, isRowMajor }) {
  const get = { float: "getFloat32", int: "getInt32" }[number] ?? "getUint32";
  const [columnStride, rowStride] = isRowMajor ? [4, matrixStride] : [matrixStride, 4];
  return Array.from({ length: size * columns * rows }, (_, i) => {
    const [element, column, row] = [Math.floor(i / rows / columns), Math.floor(i / rows) % columns, i % rows];
    return view[get](offset + element * arrayStride + column * columnStride + row * rowStride, true);
  });
}

export function uniformsOf(gl, program, uniforms) {
  const blocks = {};
  const numbersOf = (each) =>
    each.block >= 0
      ? blockNumbers(blocks[each.block] ??= readBlock(gl, program, each.block), each)
      : plainNumbers(gl, program, each);
  return uniforms.map((each) => {
    const { name, isArray, columns, rows, number } = each;
    return { name, is_array: isArray, columns, rows, number, values: numbersOf(each) };
  });
}

// How the texture on the active unit is sampled, in a case's keys. A sampler object overrides its own state.
export function samplingOf(gl, target) {
  const isWebGL2 = gl instanceof GL;
  const sampler = isWebGL2 && gl.getParameter(GL.SAMPLER_BINDING);
  const ask = (name) => (sampler ? gl.getSamplerParameter(sampler, name) : gl.getTexParameter(target, name));
  const wraps = [
    GL.TEXTURE_WRAP_S,
    GL.TEXTURE_WRAP_T,
    ...(target === GL.TEXTURE_3D ? [GL.TEXTURE_WRAP_R] : []),
  ];
  const anisotropy = noteOf(gl).extensions?.EXT_texture_filter_anisotropic?.TEXTURE_MAX_ANISOTROPY_EXT;
  const [min_filter, mip_filter = "none"] = nameOf(ask(GL.TEXTURE_MIN_FILTER)).split("_mipmap_");
  return {
    min_filter,
    mip_filter,
    mag_filter: nameOf(ask(GL.TEXTURE_MAG_FILTER)),
    wrap: wraps.map((axis) => wordFor(ask(axis))),
    anisotropy: anisotropy ? Math.min(Math.floor(ask(anisotropy)), MAX_ANISOTROPY) : 1,
    compare: isWebGL2 && ask(GL.TEXTURE_COMPARE_MODE) ? nameOf(ask(GL.TEXTURE_COMPARE_FUNC)) : null,
    lod: isWebGL2 ? [ask(GL.TEXTURE_MIN_LOD), ask(GL.TEXTURE_MAX_LOD)] : [-1000, 1000],
  };
}

// Floats are filtered only once the app has asked for an extension. Until then such a texture reads as black.
export function canSample(gl, format, { min_filter, mag_filter, mip_filter }) {
  const has = (name) => noteOf(gl).extensions?.[name];
  if (!(min_filter + mag_filter + mip_filter).includes("linear")) return true;
  if (/^r.*32f/.test(format)) return has("OES_texture_float_linear");
  return gl instanceof GL || !format.endsWith("16f") || has("OES_texture_half_float_linear");
}

// The base level of the bound texture, and how many levels a lookup can reach.
export function levelsOf(gl, note, hasMips) {
  const ask = (name, otherwise) => (gl instanceof GL ? gl.getTexParameter(note.target, name) : otherwise);
  const longest = Math.max(...note.size.slice(0, note.target === GL.TEXTURE_3D ? 3 : 2));
  const last = Math.min(Math.floor(Math.log2(longest)), note.levels - 1);
  const base = Math.min(ask(GL.TEXTURE_BASE_LEVEL, 0), last);
  return [base, hasMips ? Math.max(1, Math.min(last, ask(GL.TEXTURE_MAX_LEVEL, last)) - base + 1) : 1];
}

// One column of an attribute: where its values lie in a buffer, or the one value of all vertices.
export function attributeColumn(gl, location, keepBuffer) {
  const ask = (name) => gl.getVertexAttrib(location, GL[`VERTEX_ATTRIB_ARRAY_${name}`]);
  if (!ask("ENABLED")) return { constant: [...gl.getVertexAttrib(location, GL.CURRENT_VERTEX_ATTRIB)] };
  const hasDivisor = gl instanceof GL || noteOf(gl).extensions?.ANGLE_instanced_arrays;
  return {
    blob: keepBuffer(ask("BUFFER_BINDING")),
    offset: gl.getVertexAttribOffset(location, GL.VERTEX_ATTRIB_ARRAY_POINTER),
    stride: ask("STRIDE"),
    size: ask("SIZE"),
    type: nameOf(ask("TYPE")),
    normalized: ask("NORMALIZED"),
    divisor: hasDivisor ? ask("DIVISOR") : 0,
  };
}
