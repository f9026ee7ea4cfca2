// The WebGL2 calls: triangles in clip space go in, and every fragment of every triangle comes out.
//
// Each draw fills two targets, neither of floats. An integer one takes the bits of four values. An 8-bit one,
// the census, adds up how often each pixel is drawn, beside the number of the triangle that draws it.
"use strict";

const CLIP_CONTROL = "EXT_clip_control";
const PROVOKING_VERTEX = "WEBGL_provoking_vertex";
const NOPERSPECTIVE = "NV_shader_noperspective_interpolation";

// A batch ends at either limit, so that no watchdog takes the page for hung.
const BATCH_BYTES = 1 << 24;
const BATCH_LAYERS = 128;

function fromBase64(text, Type) {
  const characters = atob(text), bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return new Type(bytes.buffer);
}

// The two shaders that pass on one to four values, with whatever the device lacks imitated.
function shaderSources(qualifiers, job, extensions) {
  const imitated = (qualifier) => qualifier === "noperspective" && !extensions[NOPERSPECTIVE];
  const keyword = (
    qualifier,
  ) => (qualifier === "depth" ? "flat" : imitated(qualifier) ? "smooth" : qualifier);
  const varyings = (way) =>
    qualifiers.map((qualifier, i) => `${keyword(qualifier)} ${way} ${job.varyings} float varied${i};`).join(
      "\n",
    );
  const sent = qualifiers.map(
    (qualifier, i) => `varied${i} = given[${i}]${imitated(qualifier) ? " * position.w" : ""};`,
  );
  const received = qualifiers.map((qualifier, i) =>
    qualifier === "depth" ? "gl_FragCoord.z" : `varied${i}${imitated(qualifier) ? " * gl_FragCoord.w" : ""}`
  );
  const head = `#version 300 es
    ${extensions[NOPERSPECTIVE] ? `#extension GL_${NOPERSPECTIVE} : require` : ""}
    precision highp float;
    precision highp int;`;
  const vertex = `${head}
    layout(location = 0) in vec4 position;
    layout(location = 1) in vec4 given;
    layout(location = 2) in uint triangle;
    flat out uint number;
    ${varyings("out")}
    void main() {
      gl_Position = position;
      ${job.zero_to_one && !extensions[CLIP_CONTROL] ? "gl_Position.z = 2.0 * position.z - position.w;" : ""}
      number = triangle;
      ${sent.join("\n")}
    }`;
  const fragment = `${head}
    uniform mediump float one;
    flat in uint number;
    ${varyings("in")}
    layout(location = 0) out vec4 census;
    layout(location = 1) out uvec4 bits;
    void main() {
      vec4 value = vec4(${[...received, "0.0", "0.0", "0.0"].slice(0, 4).join(", ")});
      ${job.statements}
      bits = floatBitsToUint(value);
      census = vec4(uvec4(1u, number, number >> 8, number >> 16) & 255u) / 255.0;
    }`;
  return [vertex, fragment];
}

// deno-lint-ignore no-unused-vars -- page.js, which follows this file in the page, uses it
class Painter {
  constructor(gl) {
    this.gl = gl;
    this.player = new Player(gl);
    this.extensions = {};
    for (const name of [CLIP_CONTROL, PROVOKING_VERTEX, NOPERSPECTIVE]) {
      this.extensions[name] = gl.getExtension(name);
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
    gl.drawBuffers([gl.COLOR_ATTACHMENT0, gl.COLOR_ATTACHMENT1]);
    gl.disable(gl.DITHER);
    gl.enable(gl.BLEND); // an integer target is never blended
    gl.blendFunc(gl.ONE, gl.ONE);
  }

  // Draws a job, and yields the fragments of one batch after another. A layer is a run of triangles that should
  // share no pixel and stay within a box. One that breaks either promise is drawn again in smaller layers.
  *paint(job) {
    this.garbage = [];
    this.aim(job);
    const passes = this.passes(job), triangles = fromBase64(job.triangle, Uint32Array);
    const waiting = job.layers.map(([first, stop, ...box]) => ({ first, stop, box }));
    const bytes = ({ box }) => passes.length * (4 * job.width * job.height + 16 * box[2] * box[3]);
    while (waiting.length) {
      const batch = [];
      let size = 0;
      while (waiting.length && size < BATCH_BYTES && batch.length < BATCH_LAYERS) {
        batch.push(waiting.pop());
        size += bytes(batch[batch.length - 1]);
      }
      const pictures = this.draw(batch, passes, size, job), found = { runs: [], values: [], steps: 0 };
      batch.forEach((layer, i) => {
        const again = collect(layer, pictures[i], triangles, job, found);
        waiting.push(...again);
      });
      yield found;
    }
    for (const release of this.garbage) release();
  }

  aim({ width, height, zero_to_one, provoking }) {
    const gl = this.gl, lead = this.extensions[PROVOKING_VERTEX];
    const limit = Math.min(
      gl.getParameter(gl.MAX_RENDERBUFFER_SIZE),
      ...gl.getParameter(gl.MAX_VIEWPORT_DIMS),
    );
    if (Math.max(width, height) > limit) {
      throw new Error(`The viewport is ${width} × ${height}, and this device's limit is ${limit}.`);
    }
    [gl.RGBA8, gl.RGBA32UI].forEach((format, i) => {
      const target = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, target);
      gl.renderbufferStorage(gl.RENDERBUFFER, format, width, height);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + i, gl.RENDERBUFFER, target);
      this.garbage.push(() => gl.deleteRenderbuffer(target));
    });
    if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) !== gl.FRAMEBUFFER_COMPLETE) {
      throw new Error(`This device cannot make a ${width} × ${height} target of 32-bit integers.`);
    }
    gl.viewport(0, 0, width, height);
    if (this.extensions[CLIP_CONTROL]) this.player.conventions({ flipped: false, zero_to_one });
    if (lead) {
      lead.provokingVertexWEBGL(
        provoking ? lead.LAST_VERTEX_CONVENTION_WEBGL : lead.FIRST_VERTEX_CONVENTION_WEBGL,
      );
    }
  }

  // A program and its vertices for every four components.
  passes(job) {
    const gl = this.gl, count = job.qualifiers.length, passes = [];
    const turn = job.provoking === 0 && !this.extensions[PROVOKING_VERTEX] ? 1 : 0; // puts the first vertex last
    const position = fromBase64(job.position, Uint32Array),
      attribute = fromBase64(job.attribute, Uint32Array);
    const triangle = fromBase64(job.triangle, Uint32Array);
    for (let first = 0; first < count; first += 4) {
      const qualifiers = job.qualifiers.slice(first, first + 4),
        vertices = new Uint32Array(27 * triangle.length);
      for (let vertex = 0; vertex < 3 * triangle.length; vertex++) {
        const corner = vertex % 3,
          from = vertex - corner + ((corner + turn) % 3),
          start = count * from + first;
        vertices.set(position.subarray(4 * from, 4 * from + 4), 9 * vertex);
        vertices.set(attribute.subarray(start, start + qualifiers.length), 9 * vertex + 4);
        vertices[9 * vertex + 8] = triangle[(vertex - corner) / 3];
      }
      const array = gl.createVertexArray(), buffer = gl.createBuffer();
      gl.bindVertexArray(array);
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
      gl.vertexAttribPointer(0, 4, gl.FLOAT, false, 36, 0);
      gl.vertexAttribPointer(1, 4, gl.FLOAT, false, 36, 16);
      gl.vertexAttribIPointer(2, 1, gl.UNSIGNED_INT, 36, 32);
      for (const location of [0, 1, 2]) gl.enableVertexAttribArray(location);
      this.garbage.push(() => gl.deleteVertexArray(array), () => gl.deleteBuffer(buffer));
      passes.push({ array, program: this.program(shaderSources(qualifiers, job, this.extensions)) });
    }
    return passes;
  }

  program([vertex, fragment]) {
    const { gl, player } = this, name = vertex + fragment;
    if (!(name in player.objects)) {
      player.create({ kind: "Program", name });
      player.link({ program: name, vertex, fragment });
      gl.useProgram(player.objects[name]);
      gl.uniform1f(gl.getUniformLocation(player.objects[name], "one"), 1);
    }
    return player.objects[name];
  }

  // For each layer and pass, the census of the whole frame and the bits within the box. They are read into one
  // buffer, so that the page waits for the device once a batch.
  draw(batch, passes, size, { width, height }) {
    const gl = this.gl, buffer = gl.createBuffer(), bytes = new Uint8Array(size);
    let offset = 0;
    const read = (attachment, box, format, type, Type) => {
      const view = new Type(bytes.buffer, offset, 4 * box[2] * box[3]);
      gl.readBuffer(attachment);
      gl.readPixels(...box, format, type, offset);
      offset += view.byteLength;
      return view;
    };
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer);
    gl.bufferData(gl.PIXEL_PACK_BUFFER, size, gl.STREAM_COPY);
    const pictures = batch.map(({ first, stop, box }) =>
      passes.map(({ array, program }) => {
        gl.useProgram(program);
        gl.bindVertexArray(array);
        gl.clearBufferfv(gl.COLOR, 0, [0, 0, 0, 0]);
        gl.drawArrays(gl.TRIANGLES, 3 * first, 3 * (stop - first));
        return {
          census: read(gl.COLOR_ATTACHMENT0, [0, 0, width, height], gl.RGBA, gl.UNSIGNED_BYTE, Uint8Array),
          bits: read(gl.COLOR_ATTACHMENT1, box, gl.RGBA_INTEGER, gl.UNSIGNED_INT, Uint32Array),
        };
      })
    );
    gl.getBufferSubData(gl.PIXEL_PACK_BUFFER, 0, bytes);
    gl.deleteBuffer(buffer);
    const error = gl.getError();
    if (error === gl.OUT_OF_MEMORY) throw new Error("This device ran out of memory. Try a smaller viewport.");
    if (error || gl.isContextLost()) throw new Error(`WebGL reported error 0x${error.toString(16)}.`);
    return pictures;
  }
}

// Adds a layer's fragments to `found`, or else returns the layers to draw in its place.
// A run is five numbers: triangle, row, first column, length, and how often each of its pixels was drawn.
function collect({ first, stop, box }, pictures, triangles, job, found) {
  const { width, height } = job, count = job.qualifiers.length, [left, low, across, up] = box;
  const { census } = pictures[0], alone = stop - first === 1, runs = [];
  const halves = (
    middle = (first + stop) >> 1,
  ) => [{ first, stop: middle, box }, { first: middle, stop, box }];
  if (pictures.slice(1).some((other) => other.census.some((byte, i) => byte !== census[i]))) {
    if (alone) throw new Error("This device covers different pixels each time that it draws one triangle.");
    return halves();
  }
  let fragments = 0;
  for (let row = 0, i = 0; row < height; row++) {
    for (let x = 0; x < width; x++, i += 4) {
      const hits = census[i];
      if (!hits) continue;
      if (hits > 1 && !alone) return halves();
      if (x < left || x >= left + across || row < low || row >= low + up) {
        return [{ first, stop, box: [0, 0, width, height] }];
      }
      const triangle = alone
        ? triangles[first]
        : census[i + 1] | (census[i + 2] << 8) | (census[i + 3] << 16);
      const run = runs[runs.length - 1];
      if (run && run[0] === triangle && run[1] === row && run[2] + run[3] === x && run[4] === hits) run[3]++;
      else runs.push([triangle, row, x, 1, hits]);
      fragments++;
    }
  }
  const values = new Uint32Array(fragments * count);
  let next = 0;
  for (const [, row, x, length] of runs) {
    const start = (row - low) * across + (x - left);
    for (let pixel = start; pixel < start + length; pixel++) {
      for (let c = 0; c < count; c++) values[next++] = pictures[c >> 2].bits[4 * pixel + (c & 3)];
    }
  }
  found.runs.push(Uint32Array.from(runs.flat()));
  found.values.push(values);
  found.steps += stop - first;
  return [];
}
