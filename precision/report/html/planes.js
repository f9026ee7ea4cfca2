// The pictures and values of a still, unpacked from the planes of bytes that views.py made.

// The steps from each byte to the next, along each row.
async function inflated(text) {
  const letters = atob(text), packed = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) packed[i] = letters.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function unpacked(text, columns) {
  const bytes = await inflated(text);
  for (let start = 0; start < bytes.length; start += columns) {
    for (let i = start + 1; i < start + columns; i++) bytes[i] += bytes[i - 1];
  }
  return bytes;
}

// A picture whose dot i has the colour `color(i)`, as 0xBBGGRR. Its bytes are kept, to be read back.
function pictureOf(width, height, color) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const image = new ImageData(width, height), dots = new Uint32Array(image.data.buffer);
  for (let i = 0; i < dots.length; i++) dots[i] = 0xff000000 | color(i);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return { canvas, bytes: image.data };
}

const withGreen = (red, green, blue) => (red + green & 255) | (green & 255) << 8 | (blue + green & 255) << 16;

export class Still {
  constructor(data, detail) {
    [this.left, this.top, this.columns, this.rows] = data.window;
    Object.assign(this, { data, detail, pictures: {} });
  }

  // The pictures come first, since the page waits for them.
  async loadPictures() {
    if (this.pictures.true) return;
    const width = this.columns * this.detail, height = this.rows * this.detail, dots = width * height;
    const [drawn, change] = await Promise.all(
      [this.data.drawn, this.data.change].map((x) => unpacked(x, width)),
    );
    const picture = (planes) =>
      pictureOf(width, height, (i) => withGreen(planes[i], planes[dots + i], planes[2 * dots + i]));
    for (let i = 0; i < change.length; i++) change[i] += drawn[i];
    Object.assign(this.pictures, { drawn: picture(drawn), true: picture(change) });
  }

  async loadValues(heatColors) {
    if (this.planes) return;
    const { data, columns, rows } = this;
    const texts = [data.present, data.surfaces, ...data.numbers.map((each) => each.planes)];
    const [present, surfaces, ...numbers] = await Promise.all(texts.map((x) => x && inflated(x)));
    const heat = await unpacked(data.heat, columns);
    const palette = heatColors.map(([red, green, blue]) => red | green << 8 | blue << 16);
    this.pictures.error = pictureOf(columns, rows, (i) => palette[heat[i]]);
    this.planes = { present, surfaces, numbers };
  }

  // Of values only a few are ever asked for, so their steps are added up only then.
  byte(steps, plane, pixel) {
    const end = plane * this.columns * this.rows + pixel;
    return steps.subarray(end - pixel % this.columns, end + 1).reduce((sum, step) => sum + step) & 255;
  }

  // The nth float64 at a pixel, of planes that hold so many leading bytes of each.
  number(steps, bytes, n, pixel) {
    const whole = new DataView(new ArrayBuffer(8));
    for (let i = 0; i < bytes; i++) whole.setUint8(i, this.byte(steps, n * bytes + i, pixel));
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
        present: this.byte(present, side, pixel),
        color: [...this.pictures[side ? "true" : "drawn"].bytes.subarray(4 * dot, 4 * dot + 3)],
        surface: surfaces && this.number(surfaces, 4, side, pixel),
      },
    }));
  }
}
