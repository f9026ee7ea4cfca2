// One context's frame: its steps, the surfaces that they write, and the bytes that they read.

import { boundTexture, GL, isFace, levelSize, nameOf, noteOf, TEXTURE_KINDS } from "./objects.js";
import { borrowing, readBuffer, readCanvas, readLevel, readRenderbuffer, texelType } from "./readback.js";
import { clipsFromZero, drawKeys, maskKeys, rectangle, scissorIn } from "./state.js";
import {
  attributeColumn,
  canSample,
  interfaceOf,
  levelsOf,
  plainNumbers,
  samplingOf,
  uniformsOf,
} from "./inputs.js";

const MODES = ["points", "lines", "line_loop", "line_strip", "triangles", "triangle_strip", "triangle_fan"];
const UNMODELLED = /\du?i$|^rgba4|^rgb5/; // formats that no target has, so that their texels are always kept
const STAND_IN_BYTES = 2 ** 29; // once a frame holds so many, no more pictures are kept as stand-ins
const COMPARED_PIXELS = 2 ** 29; // read back in all, to see what each draw changes

// An integer argument as WebGL takes it: apps pass fractions, such as half of a width, and null for 0.
const whole = (x) => x | 0;

export class Frame {
  constructor(gl, limits) {
    Object.assign(this, { gl, limits, steps: [], surfaces: [], sources: [], blobs: [], readers: [] });
    Object.assign(this, { canvas: {}, blobIndices: new Map(), bytes: 0, compared: 0, latest: null });
  }

  keep(bytes) {
    if (!this.blobIndices.has(bytes)) {
      if ((this.bytes += bytes.length) > this.limits.bytes) {
        throw new RangeError(
          `its textures and buffers are past the limit of ${this.limits.bytes / 2 ** 20} MiB`,
        );
      }
      this.blobIndices.set(bytes, this.blobs.push(bytes) - 1);
    }
    return this.blobIndices.get(bytes);
  }

  keepImage(image) {
    return image && { type: image.type, size: image.size, blob: this.keep(image.bytes) };
  }

  keepBuffer(buffer) {
    const read = (noteOf(this.gl).buffersRead ??= new WeakMap());
    if (buffer && !read.has(buffer)) read.set(buffer, readBuffer(this.gl, buffer));
    return this.keep(read.get(buffer) ?? new Uint8Array());
  }

  keepSource(text) {
    return this.sources.includes(text) ? this.sources.indexOf(text) : this.sources.push(text) - 1;
  }

  newSurface(description, read) {
    this.readers.push(read);
    return this.surfaces.push({ ...description, before: this.keepImage(read()) }) - 1;
  }

  // The index of one image of a texture or a renderbuffer. At its first use, what it holds is read.
  surfaceOf(object, level = 0, layer = 0) {
    const { gl } = this;
    const note = noteOf(object);
    if (!note.format) return null;
    if (note.drawn?.frame !== this) note.drawn = { frame: this, surfaces: {} };
    const { format, samples = 0, target } = note;
    const read = () => (target ? this.readAttached(object, level, layer) : readRenderbuffer(gl, object));
    const description = { format, samples, size: levelSize(note, level).slice(0, 2) };
    return (note.drawn.surfaces[[level, layer]] ??= this.newSurface(description, read));
  }

  // Any one level, even of a texture whose other levels are missing.
  readAttached(texture, level, layer) {
    const { gl } = this;
    if (!(gl instanceof GL)) return readLevel(gl, texture, { level, layer });
    const { target } = noteOf(texture);
    const bound = boundTexture(gl, target);
    gl.bindTexture(target, texture);
    const range = [GL.TEXTURE_BASE_LEVEL, GL.TEXTURE_MAX_LEVEL].map((
      name,
    ) => [name, gl.getTexParameter(target, name)]);
    for (const [name] of range) gl.texParameteri(target, name, level);
    const image = readLevel(gl, texture, { base: level, layer });
    for (const [name, value] of range) gl.texParameteri(target, name, value);
    gl.bindTexture(target, bound);
    return image;
  }

  canvasSurfaces() {
    const { gl } = this;
    const size = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    if (this.canvas.size !== String(size)) {
      const { alpha, depth, stencil } = gl.getContextAttributes();
      const [samples, bits] = borrowing(gl, () => {
        gl.bindFramebuffer(GL.FRAMEBUFFER, null);
        return [GL.SAMPLES, GL.DEPTH_BITS].map((name) => gl.getParameter(name));
      });
      const depthFormat = stencil ? "depth24_stencil8" : `depth_component${bits}`;
      const color = this.newSurface(
        { format: alpha ? "rgba8" : "rgb8", size, samples },
        () => readCanvas(gl),
      );
      const both = depth || stencil
        ? this.newSurface({ format: depthFormat, size, samples }, () => null)
        : null;
      this.canvas = { size: String(size), color, depth: depth ? both : null, stencil: stencil ? both : null };
    }
    return this.canvas;
  }

  attached(target, point) {
    const ask = (name) =>
      this.gl.getFramebufferAttachmentParameter(target, point, GL[`FRAMEBUFFER_ATTACHMENT_${name}`]);
    const type = ask("OBJECT_TYPE");
    if (!type) return null;
    const object = ask("OBJECT_NAME");
    if (type === GL.RENDERBUFFER) return this.surfaceOf(object);
    const face = ask("TEXTURE_CUBE_MAP_FACE");
    const layer = face
      ? face - GL.TEXTURE_CUBE_MAP_POSITIVE_X
      : this.gl instanceof GL
      ? ask("TEXTURE_LAYER")
      : 0;
    return this.surfaceOf(object, ask("TEXTURE_LEVEL"), layer);
  }

  // The surfaces that are drawn to, or with `reading` read from. A colour output that goes nowhere is null.
  framebuffer(reading = false) {
    const { gl } = this;
    const isWebGL2 = gl instanceof GL;
    const readsOwn = reading && isWebGL2;
    const target = readsOwn ? GL.READ_FRAMEBUFFER : GL.FRAMEBUFFER;
    if (!gl.getParameter(readsOwn ? GL.READ_FRAMEBUFFER_BINDING : GL.FRAMEBUFFER_BINDING)) {
      const { color, depth, stencil } = this.canvasSurfaces();
      return { colors: [color], depth, stencil };
    }
    let points = [readsOwn ? gl.getParameter(GL.READ_BUFFER) : GL.COLOR_ATTACHMENT0];
    if (!reading && (isWebGL2 || noteOf(gl).extensions?.WEBGL_draw_buffers)) {
      const length = gl.getParameter(GL.MAX_DRAW_BUFFERS);
      points = Array.from({ length }, (_, i) => gl.getParameter(GL.DRAW_BUFFER0 + i));
    }
    const colors = points.map((point) => (point ? this.attached(target, point) : null));
    while (colors.at(-1) === null) colors.pop();
    const both = isWebGL2 ? null : this.attached(target, GL.DEPTH_STENCIL_ATTACHMENT);
    const [depth, stencil] = [GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT].map((at) =>
      both ?? this.attached(target, at)
    );
    return { colors, depth, stencil };
  }

  sizeOf({ colors, depth, stencil }) {
    return this.surfaces[[...colors, depth, stencil].find((each) => each !== null)]?.size ?? [];
  }

  // The texture on a unit: the surface that this frame drew it in, or else its texels.
  textureOn(unit, target) {
    const { gl } = this;
    const active = gl.getParameter(GL.ACTIVE_TEXTURE);
    gl.activeTexture(GL.TEXTURE0 + unit);
    const texture = boundTexture(gl, target);
    const note = texture && noteOf(texture);
    const found = { kind: TEXTURE_KINDS[target][0] };
    const sampling = note?.size?.every((n) => n > 0) && samplingOf(gl, target);
    if (sampling && canSample(gl, note.format, sampling)) {
      const hasMips = sampling.mip_filter !== "none";
      const [base, length] = levelsOf(gl, note, hasMips);
      const drawn = note.drawn?.frame === this ? note.drawn.surfaces : {};
      Object.assign(found, { format: note.format, sampling, drawn_in: Object.values(drawn) });
      const places = Object.keys(drawn);
      if (
        places.length && places.every((place) => place.startsWith(`${base},`)) &&
        !UNMODELLED.test(note.format)
      ) {
        const layers = levelSize(note, base)[2];
        found.surfaces = Array.from({ length: layers }, (_, layer) => this.surfaceOf(texture, base, layer));
      } else {
        const read = () =>
          Array.from({ length }, (_, level) => readLevel(gl, texture, { level, base, hasMips }));
        found.levels = ((note.read ??= {})[[base, length]] ??= read()).map((image) => this.keepImage(image));
      }
    }
    gl.activeTexture(active);
    return found;
  }

  add(step) {
    this.latest = null;
    if (this.steps.push(step) > this.limits.steps) {
      throw new RangeError(`it has more than the limit of ${this.limits.steps} draws`);
    }
    return step;
  }

  discards() {
    return this.gl instanceof GL && this.gl.getParameter(GL.RASTERIZER_DISCARD);
  }

  // Called before the draw. Gives what to call after it.
  draw(mode, count, instances, { first = 0, indexType, offset }) {
    const { gl } = this;
    const program = gl.getParameter(GL.CURRENT_PROGRAM);
    if (!program || whole(count) < 1 || whole(instances) < 1 || this.discards()) return;
    const note = noteOf(program);
    const { attributes, uniforms } = (note.interface ??= interfaceOf(gl, program));
    const keepBuffer = (buffer) => this.keepBuffer(buffer);
    const indexBuffer = indexType && gl.getParameter(GL.ELEMENT_ARRAY_BUFFER_BINDING);
    const samplers = uniforms.filter((each) => each.target).flatMap((each) =>
      plainNumbers(gl, program, each).map((unit, i) => ({
        name: each.isArray ? `${each.name}[${i}]` : each.name,
        ...this.textureOn(unit, each.target),
      }))
    );
    const framebuffer = this.enter(this.framebuffer());
    const step = {
      step: "draw",
      framebuffer,
      vertex: this.keepSource(note.sources.vertex),
      fragment: this.keepSource(note.sources.fragment),
      mode: MODES[mode],
      first: whole(first),
      count: whole(count),
      instances: whole(instances),
      indices: indexType && { blob: keepBuffer(indexBuffer), offset: whole(offset), type: nameOf(indexType) },
      attributes: attributes.map(({ name, location, columns, rows, number }) => ({
        name,
        rows,
        number,
        columns: Array.from({ length: columns }, (_, i) => attributeColumn(gl, location + i, keepBuffer)),
      })),
      uniforms: uniformsOf(gl, program, uniforms.filter((each) => !each.target)),
      samplers,
      clip_from_zero: clipsFromZero(gl),
      keys: drawKeys(gl, framebuffer, this.sizeOf(framebuffer)),
    };
    const [surface] = framebuffer.colors;
    const before = this.latest ?? this.words(surface);
    this.hideErrors();
    return () => this.hideErrors() || (this.add(step).changed = this.changedSince(before, surface));
  }

  // Whether WebGL has an error to tell. A draw that it refused draws nothing.
  hideErrors() {
    let found = false;
    for (let error; (error = this.gl.getError()) && error !== GL.CONTEXT_LOST_WEBGL;) found = true;
    return found;
  }

  // Called before each step. When the app moves on from a framebuffer, its pictures are kept, as stand-ins.
  enter(framebuffer) {
    const last = this.steps.at(-1);
    if (last && !last.after && JSON.stringify(last.framebuffer) !== JSON.stringify(framebuffer)) {
      const { colors, depth } = last.framebuffer;
      const read = (surface) =>
        (this.bytes < STAND_IN_BYTES && this.keepImage(this.readers[surface]?.())) || null;
      last.after = { colors: colors.map(read), depth: colors.length ? null : read(depth) };
      this.latest = null;
    }
    return framebuffer;
  }

  // The pixels of a surface as words to compare; null where that would take long.
  words(surface) {
    const { format = "depth", size } = this.surfaces[surface] ?? {};
    if (texelType(format) !== "uint8" || (this.compared += size[0] * size[1]) > COMPARED_PIXELS) return null;
    return new Uint32Array(this.readers[surface]().bytes.buffer);
  }

  // A bit for each pixel that the last draw changed.
  changedSince(before, surface) {
    const after = (this.latest = before && this.words(surface));
    if (!after) return null;
    const bits = new Uint8Array(Math.ceil(after.length / 8));
    for (let i = 0; i < after.length; i++) if (after[i] !== before[i]) bits[i >> 3] |= 128 >> (i & 7);
    return this.keep(bits);
  }

  // `values` has any of color, depth and stencil. With `output`, only that one of the colour outputs is cleared.
  clear(values, output) {
    if (this.discards()) return;
    const framebuffer = this.framebuffer();
    if (values.color && output !== undefined) {
      framebuffer.colors = framebuffer.colors.slice(output, output + 1);
    }
    this.enter(framebuffer);
    const write_mask = this.gl.getParameter(GL.STENCIL_WRITEMASK) & 255;
    const keys = maskKeys(this.gl, this.sizeOf(framebuffer));
    if (write_mask !== 255) keys.stencil = { write_mask };
    this.add({ step: "clear", framebuffer, ...values, keys });
  }

  // Boxes are [x0, y0, x1, y1].
  blit(framebuffer, source_box, box, planes, filter, isScissored) {
    const [color, depth, stencil] = ["COLOR", "DEPTH", "STENCIL"].map((name) =>
      !!(planes & GL[`${name}_BUFFER_BIT`])
    );
    const source = this.framebuffer(true);
    const between = ([x0, y0, x1, y1]) => rectangle([x0, y0, x1 - x0, y1 - y0]);
    const scissor = isScissored ? scissorIn(this.gl, this.sizeOf(framebuffer)) : null;
    this.enter(framebuffer);
    this.add({
      step: "blit",
      source,
      framebuffer,
      rectangle: between(source_box.map(whole)),
      color,
      depth,
      stencil,
      filter: nameOf(filter),
      keys: { viewport: between(box.map(whole)), scissor },
    });
  }

  copy(target, level, layer, place) {
    const [toX, toY, x, y, width, height] = place.map(whole);
    const texture = boundTexture(this.gl, target);
    if (!texture) return;
    const face = isFace(target) ? target - GL.TEXTURE_CUBE_MAP_POSITIVE_X : layer;
    const into = { colors: [this.surfaceOf(texture, level, face)], depth: null, stencil: null };
    const boxAt = (left, bottom) => [left, bottom, left + width, bottom + height];
    this.blit(into, boxAt(x, y), boxAt(toX, toY), GL.COLOR_BUFFER_BIT, GL.NEAREST, false);
  }

  // The frame as plain data, once the app has finished it.
  finished(seconds) {
    const { gl, steps, surfaces, sources } = this;
    const screen = this.canvas.color;
    this.enter(null);
    const picture = this.keepImage(readCanvas(gl));
    const renderer = gl.getParameter(
      gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? GL.RENDERER,
    );
    const blob_sizes = this.blobs.map((bytes) => bytes.length);
    const version = gl instanceof GL ? 2 : 1;
    return { version, renderer, seconds, screen, picture, surfaces, sources, steps, blob_sizes };
  }
}

function clearBuffer(frame, [buffer, output, values, start = 0]) {
  const [name, count] =
    { [GL.COLOR]: ["color", 4], [GL.DEPTH]: ["depth", 1], [GL.STENCIL]: ["stencil", 1] }[buffer];
  const numbers = [...values].slice(start, start + count);
  frame.clear({ [name]: count > 1 ? numbers : numbers[0] }, output);
}

// Each is called before the WebGL function of its name, with the frame and the arguments.
export const STEPS = {
  drawArrays: (frame, [mode, first, count]) => frame.draw(mode, count, 1, { first }),
  drawArraysInstanced: (frame, [mode, first, count, instances]) =>
    frame.draw(mode, count, instances, { first }),
  drawElements: (frame, [mode, count, indexType, offset]) =>
    frame.draw(mode, count, 1, { indexType, offset }),
  drawElementsInstanced: (frame, [mode, count, indexType, offset, instances]) =>
    frame.draw(mode, count, instances, { indexType, offset }),
  drawRangeElements: (frame, [mode, , , ...rest]) => STEPS.drawElements(frame, [mode, ...rest]),
  clear(frame, [planes]) {
    const ask = (
      name,
    ) => (planes & GL[`${name}_BUFFER_BIT`] ? frame.gl.getParameter(GL[`${name}_CLEAR_VALUE`]) : null);
    frame.clear({ color: ask("COLOR") && [...ask("COLOR")], depth: ask("DEPTH"), stencil: ask("STENCIL") });
  },
  clearBufferfv: clearBuffer,
  clearBufferiv: clearBuffer,
  clearBufferuiv: clearBuffer,
  clearBufferfi: (frame, [, , depth, stencil]) => frame.clear({ depth, stencil: whole(stencil) }),
  blitFramebuffer: (frame, given) =>
    frame.blit(
      frame.framebuffer(),
      given.slice(0, 4),
      given.slice(4, 8),
      ...given.slice(8),
      true,
    ),
  copyTexSubImage2D: (frame, [target, level, ...place]) => frame.copy(target, level, 0, place),
  copyTexSubImage3D: (frame, [target, level, x, y, layer, ...rest]) =>
    frame.copy(target, level, layer, [x, y, ...rest]),
  copyTexImage2D: (frame, [target, level, , ...place]) => () =>
    frame.copy(target, level, 0, [0, 0, ...place]),
};
