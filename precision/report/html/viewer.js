// A picture to pan and zoom, by mouse, finger or keyboard.
// A "place" is [x, y] in pixels from the view's corner, and a "spot" is [x, y] in CSS pixels on the canvas.

const LARGEST_PIXEL = 48; // CSS pixels, when zoomed right in
const GRID_FROM = 12; // CSS pixels to a pixel, from which their borders are drawn
const PLAIN_PIXEL = 4; // CSS pixels, from which one pixel is seen with no ring around it
const RINGS_APART = 16; // CSS pixels at least, or a row of rings would cover what it marks
const LEAST_CURSOR = 7; // CSS pixels across the box around the pixel whose values are shown
const TAP = 6; // CSS pixels that a finger may move, and still tap
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const both = (each) => [each(0), each(1)];

export class Viewer {
  zoom = 1;
  centre = [0, 0];
  picture = "wipe"; // or "drawn", "true" or "error"
  wipe = 0.5; // the share of the canvas that is as drawn
  cursor = null; // a pixel of the screen
  fingers = new Map();

  // `changed` is called after each drawing.
  constructor(canvas, changed) {
    Object.assign(this, { canvas, changed });
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", (event) => this.fingers.delete(event.pointerId));
    canvas.addEventListener("dblclick", (event) => this.zoomBy(4, this.spotOf(event)));
    canvas.addEventListener("wheel", (event) => this.roll(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.type(event));
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  get box() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  get scale() {
    return both((axis) => this.box[axis] / this.view.size[axis] * this.zoom);
  }

  get mostZoom() {
    return Math.max(1, LARGEST_PIXEL * this.zoom / Math.min(...this.scale));
  }

  // A strip is wiped along its length, so that both sides keep all of it.
  get wipeAxis() {
    return this.view.stretch[1] > 1 ? 1 : 0;
  }

  // The point of the screen that is at the view's corner.
  get origin() {
    return both((axis) => this.still.data.window[axis] + this.still.data.shift[axis]);
  }

  spotOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  placeAt(spot) {
    return both((axis) => this.centre[axis] + (spot[axis] - this.box[axis] / 2) / this.scale[axis]);
  }

  spotAt(point) {
    const { origin, centre, scale, box } = this;
    return both((axis) => (point[axis] - origin[axis] - centre[axis]) * scale[axis] + box[axis] / 2);
  }

  show(view, still) {
    const isLike = this.view && both((axis) => this.view.size[axis] === view.size[axis]).every(Boolean);
    Object.assign(this, { view, still });
    if (!isLike) Object.assign(this, { zoom: 1, cursor: null });
    this.draw();
  }

  zoomBy(
    factor,
    spot = this.cursor ? this.spotAt(this.cursor.map((x) => x + 0.5)) : both((a) => this.box[a] / 2),
  ) {
    const before = this.placeAt(spot);
    this.zoom = clamp(this.zoom * factor, 1, this.mostZoom);
    const after = this.placeAt(spot);
    this.centre = both((axis) => this.centre[axis] + before[axis] - after[axis]);
    this.draw();
  }

  // Near enough to see single pixels, with the wipe a little past the point so that it is seen as drawn.
  goTo(point) {
    this.zoom = Math.max(1, this.mostZoom * GRID_FROM / LARGEST_PIXEL);
    this.centre = both((axis) => point[axis] - this.origin[axis]);
    this.cursor = point.map(Math.floor);
    this.draw();
    if (this.zoom > 1) {
      this.wipe = clamp(this.spotAt(point)[this.wipeAxis] / this.box[this.wipeAxis] + 0.15, 0, 1);
    }
    this.draw();
  }

  pointAt(spot) {
    const place = this.placeAt(spot), { window } = this.still.data;
    this.cursor = both((axis) =>
      clamp(Math.floor(this.origin[axis] + place[axis]), window[axis], window[axis] + window[axis + 2] - 1)
    );
    this.draw();
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.fingers.set(event.pointerId, this.spotOf(event));
    this.travel = 0;
  }

  move(event) {
    const now = this.spotOf(event), last = this.fingers.get(event.pointerId);
    if (!last) return this.pointAt(now);
    const other = [...this.fingers].find(([id]) => id !== event.pointerId)?.[1];
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.fingers.set(event.pointerId, now);
    this.travel += apart(now, last);
    if (other) return this.zoomBy(apart(now, other) / (apart(last, other) || 1), other);
    if (this.zoom === 1) return this.pointAt(now);
    this.centre = both((axis) => this.centre[axis] - (now[axis] - last[axis]) / this.scale[axis]);
    this.draw();
  }

  release(event) {
    this.fingers.delete(event.pointerId);
    if (this.travel < TAP) this.pointAt(this.spotOf(event));
  }

  // The wheel scrolls the page, until the picture has been clicked. A pinch on a touchpad comes with Ctrl.
  roll(event) {
    if (!event.ctrlKey && document.activeElement !== this.canvas) return;
    event.preventDefault();
    this.zoomBy(2 ** (-event.deltaY / (event.ctrlKey ? 60 : 240)), this.spotOf(event));
  }

  type(event) {
    const move = MOVES[event.key], factor = { "+": 2, "=": 2, "-": 0.5, "0": 0 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || (!move && factor === undefined)) return;
    event.preventDefault();
    if (!move) return this.zoomBy(factor);
    const from = this.cursor
      ? this.spotAt(this.cursor.map((x) => x + 0.5))
      : both((axis) => this.box[axis] / 2);
    const to = both((axis) => from[axis] + move[axis] * (event.shiftKey ? 10 : 1) * this.scale[axis]);
    if (to.some((x, axis) => x < 0 || x > this.box[axis])) {
      const place = this.placeAt(to);
      this.pointAt(to);
      this.centre = place;
      return this.draw();
    }
    this.pointAt(to);
  }

  draw() {
    if (!this.still) return;
    const { canvas, box, view } = this, context = canvas.getContext("2d");
    const half = both((axis) => view.size[axis] / this.zoom / 2);
    this.centre = both((axis) => clamp(this.centre[axis], half[axis], view.size[axis] - half[axis]));
    [canvas.width, canvas.height] = box.map((x) => Math.round(x * devicePixelRatio));
    canvas.classList.toggle("zoomed", this.zoom > 1);
    context.scale(canvas.width / box[0], canvas.height / box[1]);
    this.drawPicture(context, this.picture === "wipe" ? "true" : this.picture, box);
    if (this.picture === "wipe") {
      this.drawPicture(
        context,
        "drawn",
        both((axis) => box[axis] * (axis === this.wipeAxis ? this.wipe : 1)),
      );
    }
    if (this.zoom > 1 && Math.min(...this.scale) >= GRID_FROM) this.drawGrid(context);
    this.drawMarks(context);
    this.changed();
  }

  drawPicture(context, name, [width, height]) {
    const { left, top, columns, rows, pictures } = this.still, [across, down] = this.scale;
    const image = pictures[name]?.canvas;
    if (!image) return;
    context.save();
    context.beginPath();
    context.rect(0, 0, width, height);
    context.clip();
    context.imageSmoothingEnabled = across * columns * devicePixelRatio < 2 * image.width;
    context.imageSmoothingQuality = "high";
    context.drawImage(image, ...this.spotAt([left, top]), columns * across, rows * down);
    context.restore();
  }

  drawGrid(context) {
    const { box, scale } = this, [left, top] = this.spotAt([0, 0]);
    context.fillStyle = "#80808038";
    for (let x = left % scale[0]; x < box[0]; x += scale[0]) context.fillRect(x - 0.5, 0, 1, box[1]);
    for (let y = top % scale[1]; y < box[1]; y += scale[1]) context.fillRect(0, y - 0.5, box[0], 1);
  }

  drawMarks(context) {
    const { rings, cross, pins } = this.still.data, [across, down] = this.scale;
    const color = getComputedStyle(this.canvas).getPropertyValue("--mark");
    const outline = (trace, ink) => {
      for (const [strokeStyle, lineWidth] of [["#000a", 3.5], [ink, 1.5]]) {
        Object.assign(context, { strokeStyle, lineWidth }).beginPath();
        trace();
        context.stroke();
      }
    };
    const pixel = Math.min(across, down), ringed = [];
    const ring = (point, radius) => context.arc(...this.spotAt(point), radius + pixel * 0.7, 0, 2 * Math.PI);
    for (const [x, y] of pixel < PLAIN_PIXEL ? rings : []) {
      if (ringed.some((other) => Math.hypot((x - other[0]) * across, (y - other[1]) * down) < RINGS_APART)) {
        continue;
      }
      ringed.push([x, y]);
      outline(() => ring([x, y], 4), color);
    }
    if (cross) {
      const [x, y] = this.spotAt(cross);
      outline(
        () => [[x - 12, y, 24, 0], [x, y - 12, 0, 24]].forEach((line) => context.rect(...line)),
        "white",
      );
    }
    Object.assign(context, { font: "bold 12px system-ui", textAlign: "center", textBaseline: "middle" });
    for (const [story, point] of Object.entries(pins).reverse()) {
      const [x, y] = this.spotAt(point), [width, height] = this.box, reach = 19 + pixel * 0.7;
      if (x < 0 || y < 0 || x > width || y > height) continue;
      const badge = [
        x + (x < width - 2 * reach ? 0.7 : -0.7) * reach,
        y + (y > 2 * reach ? -0.7 : 0.7) * reach,
      ];
      outline(() => ring(point, 10), color);
      outline(() => context.arc(...badge, 8, 0, 2 * Math.PI), color);
      context.fillStyle = color;
      context.fill();
      context.fillStyle = "black";
      context.fillText(Number(story) + 1, badge[0], badge[1] + 0.5);
    }
    if (this.cursor) {
      const middle = this.spotAt(this.cursor.map((x) => x + 0.5));
      const size = this.scale.map((side) => Math.max(side, LEAST_CURSOR));
      outline(() => context.rect(...both((axis) => middle[axis] - size[axis] / 2), ...size), "white");
    }
  }
}
