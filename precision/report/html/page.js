// The page's buttons, and the words around the picture. planes.js and viewer.js come before this file.

const BLINK_MS = 600, STEP_MS = 180;
const FIRST_PAINT_MS = 50; // in which the picture is shown, before its values are unpacked
const LABELS = { drawn: "As drawn", true: "As it should be", error: "Where the error is" };

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const make = (name, ...children) => {
  const element = document.createElement(name);
  element.append(...children);
  return element;
};
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const { views, heat } = JSON.parse(one("#pictures").textContent);

function swatch(color) {
  const element = make("i");
  element.style.background = color;
  return element;
}

function written(x, digits) {
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "NaN" : x > 0 ? "∞" : "−∞";
  const rounded = Number(x.toPrecision(digits)), size = Math.abs(rounded);
  return size && (size < 1e-4 || size >= 10 ** Math.max(digits, 4))
    ? rounded.toExponential()
    : String(rounded);
}

// The cells of the values under the pointer: a label and its words, for each row.
function readout(view, still, cursor) {
  const sides = cursor && still.at(...cursor, view.components);
  if (!sides) return ["", "Point at the picture, or tap it, for its values."];
  const numbers = ({ values, digits }) => values.map((x) => written(x, digits)).join(", ");
  const seen = (side) => {
    const value = side.values ? numbers(side) : view.isColor ? `${side.color.join(", ")} of 255` : "";
    const words = [view.surfaces[side.surface], side.present ? value : "nothing"].filter(Boolean).join(": ");
    return make("span", swatch(`rgb(${side.color})`), words);
  };
  const inputs = view.axes.map((axis, n) => `${axis.name} = ${written(axis.values[cursor[n]], 8)}`);
  const [drawn, truth, error] = sides, hasError = error.values?.every(Number.isFinite);
  const [label, place] = inputs.length ? ["at", inputs.join(", ")] : ["pixel", cursor.join(",")];
  return [
    label,
    place + (hasError ? `: off by ${numbers(error)}` : ""),
    "drawn",
    seen(drawn),
    "true",
    seen(truth),
  ];
}

class Figure {
  mode = "wipe";

  constructor() {
    this.viewer = new Viewer(one("canvas"), () => this.describe());
    for (const view of views) view.stills = view.stills.map((data) => new Still(data, view.detail));
    const onClick = (selector, act) => all(selector).forEach((x) => x.onclick = () => act(x.dataset));
    onClick("[data-view]", ({ view }) => this.open(views[view]));
    onClick("[data-mode]", ({ mode }) => this.compare(mode));
    onClick("[data-zoom]", ({ zoom }) => this.viewer.zoomBy({ in: 2, out: 0.5, fit: 0 }[zoom]));
    onClick("[data-story]", (data) => this.visit(views[data.in], data.story));
    onClick("#play", () => this.play(!this.playing));
    one("#step").oninput = ({ target }) => {
      this.play(false);
      this.showStep(Number(target.value));
    };
    this.listenToHandle(one("#handle"));
  }

  listenToHandle(handle) {
    const { viewer } = this;
    const wipeTo = (share) => {
      viewer.wipe = clamp(share, 0, 1);
      viewer.draw();
    };
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => {
      const axis = viewer.wipeAxis;
      if (handle.hasPointerCapture(event.pointerId)) wipeTo(viewer.spotOf(event)[axis] / viewer.box[axis]);
    };
    handle.onkeydown = (event) => {
      const step = { ArrowLeft: -0.05, ArrowUp: -0.05, ArrowRight: 0.05, ArrowDown: 0.05, Home: -1, End: 1 };
      if (!step[event.key]) return;
      event.preventDefault();
      wipeTo(viewer.wipe + step[event.key]);
    };
  }

  async open(view) {
    const { viewer } = this, key = view.stills[view.key], isFilm = view.stills.length > 1;
    this.view = view;
    this.play(false);
    one("figure").ariaBusy = true;
    await Promise.all(view.stills.map((still) => still.loadPictures()));
    if (this.view !== view) return;
    one("figure").classList.add("live");
    one("#stage").style.setProperty(
      "--aspect",
      view.size[0] * view.stretch[0] / (view.size[1] * view.stretch[1]),
    );
    one("figcaption").textContent = view.caption;
    one("#hot").hidden = !view.shows;
    one("#marks").replaceChildren(...view.marks.map(([words, color]) => make("span", swatch(color), words)));
    one("#film").hidden = !isFilm;
    one("#step").max = view.stills.length - 1;
    all("[data-view]").forEach((x) => x.setAttribute("aria-pressed", views[x.dataset.view] === view));
    this.showStep(view.key);
    const [left, , columns] = key.data.window,
      share = isFilm ? (key.data.cross[0] - left) / columns + 0.25 : null;
    viewer.wipe = viewer.wipeAxis ? 0.5 : clamp(share ?? key.data.middle[0], 0.25, isFilm ? 1 : 0.75);
    viewer.cursor ??= Object.values(key.data.pins)[0]?.map(Math.floor);
    viewer.draw();
    this.play(isFilm && !calm.matches);
    await new Promise((resume) => setTimeout(resume, FIRST_PAINT_MS));
    await Promise.all(view.stills.map((still) => still.loadValues(heat)));
    one("figure").ariaBusy = false;
    viewer.draw();
  }

  async visit(view, story) {
    if (view !== this.view) await this.open(view);
    this.viewer.goTo(view.stills[0].data.pins[story]);
    one("#frame").scrollIntoView({ block: "nearest", behavior: calm.matches ? "instant" : "smooth" });
    one("canvas").focus({ preventScroll: true });
  }

  // Under reduced motion nothing blinks by itself: each press shows the other picture.
  compare(mode) {
    const { viewer } = this;
    const blink = () => {
      viewer.picture = viewer.picture === "drawn" ? "true" : "drawn";
      viewer.draw();
    };
    clearInterval(this.blinking);
    this.mode = mode;
    if (mode === "blink") {
      this.blinking = calm.matches ? null : setInterval(blink, BLINK_MS);
      return blink();
    }
    viewer.picture = mode;
    viewer.draw();
  }

  showStep(step) {
    const still = this.view.stills[step];
    one("#step").value = step;
    one("#label").textContent = still.data.label ?? "";
    this.viewer.show(this.view, still);
  }

  // There and back again, so that the end of the film makes no jump of its own.
  play(on) {
    const last = this.view.stills.length - 1;
    let tick = Number(one("#step").value);
    clearInterval(this.playing);
    this.playing = on &&
      setInterval(() => this.showStep(last - Math.abs(last - ++tick % (2 * last))), STEP_MS);
    one("#play").textContent = on ? "Pause" : "Play";
    one("#readout").setAttribute("aria-live", on ? "off" : "polite");
  }

  describe() {
    const { view, still, cursor, picture, wipe, wipeAxis } = this.viewer, isWiped = picture === "wipe";
    const arrows = wipeAxis ? ["▲ ", " ▼"] : ["◀ ", " ▶"], handle = one("#handle");
    one("#before").textContent = isWiped ? arrows[0] + LABELS.drawn : LABELS[picture];
    one("#after").textContent = isWiped ? LABELS.true + arrows[1] : "";
    one("#scale").hidden = picture !== "error";
    one("#readout").replaceChildren(...readout(view, still, cursor).map((cell) => make("div", cell)));
    all("[data-mode]").forEach((x) => x.setAttribute("aria-pressed", x.dataset.mode === this.mode));
    handle.hidden = !isWiped;
    handle.style.setProperty("--at", `${100 * wipe}%`);
    handle.setAttribute("aria-orientation", wipeAxis ? "vertical" : "horizontal");
    handle.setAttribute("aria-valuenow", Math.round(100 * wipe));
  }
}

for (const command of all(".command")) {
  const [code, button] = command.children;
  button.onclick = async () => {
    getSelection().selectAllChildren(code); // so that it can be copied by hand, where the clipboard is shut
    await navigator.clipboard?.writeText(code.textContent).then(
      () => button.textContent = "Copied",
      () => {},
    );
  };
}
if (views.length) new Figure().open(views[0]);
