// Carries out calls (../frames/calls.py) in WebGL 2.
"use strict";

const ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  float16: Uint16Array,
  float32: Float32Array,
  int32: Int32Array,
  uint32: Uint32Array,
};
const BLOCK_LAYOUT = ["BLOCK_INDEX", "OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE", "IS_ROW_MAJOR"];

// deno-lint-ignore no-unused-vars -- page.js, which follows this file in the page, uses it
class Player {
  constructor(gl) {
    this.gl = gl;
    this.objects = {};
    this.blocks = {}; // of each program: their buffers and sizes
    this.draw = "";
  }

  // Yields after each frame, and at last the screen's pixels.
  *replay(script) {
    for (const name of ["OES_texture_float_linear", "EXT_float_blend"]) this.gl.getExtension(name);
    this.play(script.setup);
    for (let n = 0; n < script.frames; n++) {
      this.play(script.frame);
      yield { steps: 1, runs: [], values: [] };
    }
    const pixels = new (script.read_as === "FLOAT" ? Float32Array : Uint8Array)(
      4 * script.size[0] * script.size[1],
    );
    this.play([...script.finish, ["readPixels", 0, 0, ...script.size, "RGBA", script.read_as, pixels]]);
    this.place({ draw: "" });
    yield { steps: 0, runs: [], values: [pixels] };
  }

  play(calls) {
    for (const [name, ...given] of calls) {
      if (this[name]) this[name](given[0]);
      else this.gl[name](...given.map((each) => this.value(each)));
    }
  }

  value(given) {
    if (typeof given === "string") return given.startsWith("@") ? this.objects[given] : this.gl[given];
    if (Array.isArray(given)) return given.map((each) => this.value(each));
    return given?.dtype ? (given.decoded ??= fromBase64(given.bytes, ARRAYS[given.dtype])) : given;
  }

  refuse(what) {
    throw new Error(`${this.draw ? `Draw '${this.draw}': this` : "This"} device ${what}`);
  }

  place({ draw }) {
    const error = this.gl.getError();
    if (error) this.refuse(`refuses its formats or its state, with error 0x${error.toString(16)}.`);
    this.draw = draw;
  }

  need({ extension }) {
    return this.gl.getExtension(extension) ?? this.refuse(`lacks ${extension}.`);
  }

  conventions({ flipped, zero_to_one }) {
    const clip = this.need({ extension: "EXT_clip_control" });
    const depths = zero_to_one ? clip.ZERO_TO_ONE_EXT : clip.NEGATIVE_ONE_TO_ONE_EXT;
    clip.clipControlEXT(flipped ? clip.UPPER_LEFT_EXT : clip.LOWER_LEFT_EXT, depths);
  }

  create({ kind, name }) {
    this.objects[name] = this.gl[`create${kind}`]();
  }

  link({ program, vertex, fragment }) {
    const gl = this.gl, id = this.objects[program];
    const refuse = (log) => this.refuse(`refuses its shaders: ${log.trim().split("\n")[0]}`);
    for (const [stage, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
      const shader = gl.createShader(stage);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) refuse(gl.getShaderInfoLog(shader));
      gl.attachShader(id, shader);
    }
    gl.linkProgram(id);
    if (!gl.getProgramParameter(id, gl.LINK_STATUS)) refuse(gl.getProgramInfoLog(id));
    const length = gl.getProgramParameter(id, gl.ACTIVE_UNIFORM_BLOCKS);
    this.blocks[program] = Array.from({ length }, (_, block) => {
      gl.uniformBlockBinding(id, block, block);
      return [gl.createBuffer(), gl.getActiveUniformBlockParameter(id, block, gl.UNIFORM_BLOCK_DATA_SIZE)];
    });
  }

  attribute({ program, name, type, columns, divisor }) {
    const gl = this.gl, first = gl.getAttribLocation(this.objects[program], name);
    for (let column = 0; first >= 0 && column < columns; column++) {
      gl.enableVertexAttribArray(first + column);
      gl.vertexAttribDivisor(first + column, divisor);
      if (type === "FLOAT") {
        gl.vertexAttribPointer(first + column, 4, gl.FLOAT, false, 16 * columns, 16 * column);
      } else gl.vertexAttribIPointer(first + column, 4, gl[type], 16 * columns, 16 * column);
    }
  }

  uniforms({ program, uniforms }) {
    const gl = this.gl, id = this.objects[program];
    const words = this.blocks[program].map(([, size]) => new Uint32Array(size / 4));
    gl.useProgram(id);
    for (const { name, call, shape: [, columns, rows], values } of uniforms) {
      const location = gl.getUniformLocation(id, name), numbers = this.value(values);
      if (location) gl[call](location, ...(columns > 1 ? [false] : []), numbers);
      const index = location ? [gl.INVALID_INDEX] : gl.getUniformIndices(id, [name]);
      if (index[0] === gl.INVALID_INDEX) continue;
      const [block, offset, arrayStride, matrixStride, byRows] = BLOCK_LAYOUT.map((key) =>
        gl.getActiveUniforms(id, index, gl[`UNIFORM_${key}`])[0]
      );
      const [columnStride, rowStride] = byRows ? [4, matrixStride] : [matrixStride, 4];
      new Uint32Array(numbers.buffer).forEach((word, n) => {
        const row = n % rows,
          column = Math.floor(n / rows) % columns,
          element = Math.floor(n / rows / columns);
        words[block][(offset + element * arrayStride + column * columnStride + row * rowStride) / 4] = word;
      });
    }
    this.blocks[program].forEach(([buffer], block) => {
      gl.bindBufferBase(gl.UNIFORM_BUFFER, block, buffer);
      gl.bufferData(gl.UNIFORM_BUFFER, words[block], gl.DYNAMIC_DRAW);
    });
  }
}
