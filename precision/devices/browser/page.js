// Draws every job of the order that the page holds, and offers the result as a file.
// Opened as page.html#dump, it also leaves the result in the document, for a headless browser to print.

const element = (id) => document.getElementById(id);
const pause = () => new Promise((resume) => setTimeout(resume));

function toBase64(arrays) {
  const bytes = new Uint8Array(arrays.reduce((sum, array) => sum + array.byteLength, 0)), parts = [];
  let offset = 0;
  for (const array of arrays) {
    bytes.set(new Uint8Array(array.buffer), offset);
    offset += array.byteLength;
  }
  for (let i = 0; i < bytes.length; i += 3 * 4096) {
    parts.push(btoa(String.fromCharCode.apply(null, bytes.subarray(i, i + 3 * 4096))));
  }
  return parts.join("");
}

const context = () =>
  document.createElement("canvas").getContext("webgl2", { antialias: false, depth: false });

async function measure(order, gl) {
  const painter = new Painter(gl), details = gl.getExtension("WEBGL_debug_renderer_info"), drawings = {};
  const renderer = String(gl.getParameter(details ? details.UNMASKED_RENDERER_WEBGL : gl.RENDERER));
  const missing = Object.keys(painter.extensions).filter((name) => !painter.extensions[name]);
  element("renderer").textContent = renderer;
  for (const name of missing.filter((name) => name in order.imitations)) {
    element("notes").appendChild(document.createElement("li")).textContent = order.imitations[name];
  }
  const progress = element("progress");
  progress.max = order.steps;
  for (const job of order.jobs) {
    const runs = [], values = [];
    for (const found of job.frames ? new Player(context()).replay(job) : painter.paint(job)) {
      runs.push(...found.runs);
      values.push(...found.values);
      progress.value += found.steps;
      element("status").textContent = `Drawing: ${
        Math.floor(100 * progress.position)
      }%. Keep this page in view.`;
      await pause();
    }
    drawings[job.digest] = { runs: toBase64(runs), values: toBase64(values) };
  }
  const { format, version } = order;
  return JSON.stringify({ format, version, renderer, browser: navigator.userAgent, missing, drawings });
}

// Each option is a box of its own, so that a line ends between options and not at one's hyphens.
function showCommand(command) {
  command.split(/ (?=--)/).forEach((part, n) => {
    const box = document.createElement("span");
    box.textContent = part;
    element("command").append(n ? " " : "", box);
  });
}

async function main() {
  const order = JSON.parse(element("order").textContent);
  const gl = context();
  element("subject").textContent = order.subject;
  element("status").textContent = "Starting.";
  try {
    if (!gl) throw new Error("This browser has no WebGL2, or has it turned off. Try another browser.");
    await pause();
    const result = await measure(order, gl), file = new Blob([result], { type: "application/json" });
    element("save").href = URL.createObjectURL(file);
    element("save").download = order.file;
    showCommand(order.command);
    element("status").textContent = `Done. The result is ${Math.max(0.1, file.size / 1e6).toFixed(1)} MB.`;
    element("done").hidden = false;
    if (location.hash === "#dump") element("result").textContent = result;
  } catch (error) {
    const lost = "The WebGL context was lost. Close other tabs, reload this page and keep it in view.";
    element("status").textContent = `Nothing was measured. ${
      gl && gl.isContextLost() ? lost : error.message
    }`;
    element("status").className = "failed";
    element("progress").hidden = true;
  }
}

main();
