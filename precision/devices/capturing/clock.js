// The app's time and chance. In a window its clock runs; otherwise it moves only by `Clock.step`.

const realNow = performance.now.bind(performance);
export const realFrame = globalThis.requestAnimationFrame.bind(globalThis);
const CREEP_MS = 2 ** -10; // a stopped clock still gains this at each look, so that a busy wait ends

export class Clock {
  constructor(running, startMs) {
    this.running = running;
    this.setMs = startMs; // the time when stopped; the lead over real time when running
    this.frameMs = startMs; // what the last animation callbacks were told
    this.looks = 0;
    this.callbacks = new Map();
    this.lastId = 0;
  }

  now() {
    return this.setMs + (this.running ? realNow() : CREEP_MS * this.looks++);
  }

  // Time never runs backward.
  moveTo(ms) {
    this.setMs = Math.max(this.setMs, this.running ? ms - realNow() : ms);
    this.looks = 0;
  }

  animate() {
    this.frameMs = this.now();
    for (const id of [...this.callbacks.keys()]) {
      const callback = this.callbacks.get(id); // an earlier one may have cancelled it
      this.callbacks.delete(id);
      try {
        callback?.(this.frameMs);
      } catch (error) {
        reportError(error);
      }
    }
  }

  install() {
    const epochMs = Date.now();
    const date = () => epochMs + Math.floor(this.now());
    performance.now = () => this.now();
    globalThis.Date = new Proxy(Date, {
      construct: (type, given, as) => Reflect.construct(type, given.length ? given : [date()], as),
    });
    Date.now = date;
    globalThis.requestAnimationFrame = (callback) => {
      this.callbacks.set(++this.lastId, callback);
      return this.lastId;
    };
    globalThis.cancelAnimationFrame = (id) => void this.callbacks.delete(id);
    if (!this.running) Math.random = seededRandom();
  }
}

// Marsaglia's xorshift128, so that two captures show the same scene.
function seededRandom() {
  let [x, y, z, w] = [123456789, 362436069, 521288629, 88675123];
  return () => {
    const t = x ^ (x << 11);
    [x, y, z, w] = [y, z, w, w ^ (w >>> 19) ^ t ^ (t >>> 8)];
    return (w >>> 0) / 2 ** 32;
  };
}
