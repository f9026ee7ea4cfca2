// The pictures and values of a still, unpacked from the planes of bytes that views.py made.

async function unpacked(text, columns) {
  const letters = atob(text), packed = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) packed[i] = letters.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  for (let start = 0; start < bytes.length; start += columns) {
    for (let i = start + 1; i < start + columns; i++) bytes[i] += bytes[i - 1];
  }
  return bytes;
}

// A canvas whose dot i has `level(i, channel)` for its red, green and blue.
function canvasOf(width, height, level) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const image = new ImageData(width, height), data = image.data.fill(255);
  for (let i = 0; i < width * height; i++) {
    for (let channel = 0; channel < 3; channel++) data[4 * i + channel] = level(i, channel);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export class Still {
  constructor(data, detail) {
    [this.left, this.top, this.columns, this.rows] = data.window;
    Object.assign(this, { data, detail, canvases: {} });
  }

  // The pictures come first, since the page waits for them.
  loadPictures() {
    const { data, columns, rows, detail } = this, dots = columns * rows * detail ** 2;
    return this.pictures ??= (async () => {
      const [drawn, change] = await Promise.all(
        [data.drawn, data.change].map((x) => unpacked(x, columns * detail)),
      );
      this.levels = [
        (i, c) => drawn[c * dots + i],
        (i, c) => (drawn[c * dots + i] + change[c * dots + i]) & 255,
      ];
      [this.canvases.drawn, this.canvases.true] = this.levels.map((x) =>
        canvasOf(columns * detail, rows * detail, x)
      );
    })();
  }

  loadValues(heatColors) {
    const { data, columns, rows } = this;
    return this.values ??= (async () => {
      const texts = [data.heat, data.present, data.surfaces, ...data.numbers.map((each) => each.planes)];
      const [heat, present, surfaces, ...numbers] = await Promise.all(
        texts.map((x) => x && unpacked(x, columns)),
      );
      const palette = heatColors.flatMap((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
      this.canvases.error = canvasOf(columns, rows, (i, channel) => palette[3 * heat[i] + channel]);
      this.planes = { present, surfaces, numbers };
    })();
  }

  // The nth float64 at a pixel, of planes that hold so many leading bytes of each.
  number(planes, bytes, n, pixel) {
    const whole = new DataView(new ArrayBuffer(8));
    for (let i = 0; i < bytes; i++) {
      whole.setUint8(i, planes[(n * bytes + i) * this.columns * this.rows + pixel]);
    }
    return whole.getFloat64(0);
  }

  // What is seen at a pixel of the screen, as drawn and in truth, and then the error. Null if it is not known.
  at(x, y, components) {
    const column = x - this.left, row = y - this.top, pixel = row * this.columns + column;
    if (!this.planes || column < 0 || column >= this.columns || row < 0 || row >= this.rows) return null;
    const { present, surfaces, numbers } = this.planes, middle = this.detail >> 1;
    const dot = ((row * this.detail + middle) * this.columns + column) * this.detail + middle;
    return this.data.numbers.map(({ bytes, digits }, side) => ({
      digits,
      values: bytes ? components.map((_, n) => this.number(numbers[side], bytes, n, pixel)) : null,
      ...side < 2 && {
        present: present[side * this.columns * this.rows + pixel],
        color: [0, 1, 2].map((channel) => this.levels[side](dot, channel)),
        surface: surfaces && this.number(surfaces, 4, side, pixel),
      },
    }));
  }
}
