// Connects the pointer, the keys and the form to the labels. Users' text is only ever set as text.

import { Labels } from "./labels.js";
import { Motion } from "./motion.js";
import { GUTTER, Timeline, clamp } from "./timeline.js";

const USUAL_HOLD_S = 2;
const CLOSE_VIEW_S = 20;
const DRAG_PIXELS = 3;
const $ = (id) => document.getElementById(id);

function setStatus(text, bad = false) {
  $("status").textContent = text;
  $("status").classList.toggle("bad", bad);
}

async function load(name) {
  const response = await fetch(name);
  if (response.ok) return response;
  const reason = await response.text();
  setStatus(reason, true);
  throw new Error(reason);
}

const recording = await (await load("recording")).json();
const samples = new Int16Array(await (await load("samples")).arrayBuffer());
const labels = new Labels(recording, (state, reason) => {
  const texts = { saving: "Saving…", saved: `Saved to ${recording.labels_file}`, failed: `Not saved. ${reason}` };
  setStatus(texts[state], state === "failed");
});
const motion = new Motion(samples, recording.run_starts, recording.rate_hz);
const timeline = new Timeline($("timeline"), $("overview"), recording, motion, labels);
const sampleS = 1 / recording.rate_hz;
const snap = (seconds) => Number(clamp(Math.round(seconds / sampleS) * sampleS, 0, recording.duration_s).toFixed(3));

let lastWake = null;
let drawQueued = false;
function redraw() {
  if (drawQueued) return;
  drawQueued = true;
  requestAnimationFrame(() => {
    drawQueued = false;
    timeline.draw();
    $("why").textContent = timeline.why(timeline.pointerS ?? labels.selected?.from_s ?? lastWake?.from_s);
  });
}

function refresh() {
  const label = labels.selected;
  const looks = labels.ofKind("look").length;
  const about = [recording.person, recording.wrist && `${recording.wrist} wrist`, `${looks} look${looks === 1 ? "" : "s"}`];
  $("about").textContent = about.filter(Boolean).join(" · ");
  $("complete").checked = labels.complete;
  $("undo").disabled = !labels.canStep(-1);
  $("redo").disabled = !labels.canStep(1);
  $("fields").disabled = !label;
  const source = label?.source ? ` (${label.source})` : "";
  $("kind").textContent = label ? label.kind[0].toUpperCase() + label.kind.slice(1) + source : "No label selected";
  [$("from").value, $("to").value, $("name").value] = label ? [label.from_s, label.to_s, label.name] : ["", "", ""];
  $("name-title").textContent = label?.kind === "look" ? "Scenario" : "Name";
  $("scored").checked = Boolean(label?.scored);
  $("scored").disabled = label?.kind !== "look";
  const names = new Set(labels.ofKind(label?.kind === "context" ? "context" : "scenario").map((each) => each.name));
  $("names").replaceChildren(...[...names].map((name) => new Option(name)));
  redraw();
}

function goTo(span) {
  const widthS = Math.max(Math.min(timeline.widthS, CLOSE_VIEW_S), (span.to_s - span.from_s) * 1.3);
  timeline.show((span.from_s + span.to_s - widthS) / 2, widthS);
}

// Steps through labels of the selected kind; with none selected, through looks if there are any.
function stepLabel(by) {
  const kind = labels.selected?.kind ?? (labels.ofKind("look").length ? "look" : labels.items[0]?.kind);
  const sorted = labels.ofKind(kind).sort((a, b) => (a.from_s - b.from_s) * by);
  const ahead = (each) => (by > 0 ? each.to_s > timeline.fromS : each.from_s < timeline.toS);
  const next = labels.selected ? sorted[sorted.indexOf(labels.selected) + 1] : sorted.find(ahead);
  if (next) goTo((labels.selected = next));
}

function nextUnlabelledWake() {
  const looks = labels.ofKind("look");
  const inView = lastWake && lastWake.to_s > timeline.fromS && lastWake.from_s < timeline.toS;
  const wake = Object.values(recording.decisions)[0].find((each) => {
    const ahead = inView ? each.from_s > lastWake.from_s : each.from_s >= timeline.fromS;
    return ahead && !looks.some((look) => each.from_s > look.from_s - 1 && each.from_s < look.to_s);
  });
  if (!wake) return labels.unsaved || setStatus("No unlabelled wake from here on.");
  labels.selected = null;
  goTo((lastWake = wake));
}

function addLook(atS) {
  const fromS = snap(Math.min(atS, recording.duration_s - sampleS));
  labels.add("look", fromS, snap(fromS + USUAL_HOLD_S));
  labels.commit();
}

function shift(label, start, byS) {
  const lengthS = start.to_s - start.from_s;
  const fromS = snap(Math.min(start.from_s + byS, recording.duration_s - lengthS));
  labels.place(label, fromS, Number((fromS + lengthS).toFixed(3)));
}

function stretch(label, anchorS, pointerS) {
  const [fromS, toS] = [anchorS, snap(pointerS)].sort((a, b) => a - b);
  if (fromS < toS && fromS < recording.duration_s) labels.place(label, fromS, toS);
}

function nudge(by, far) {
  if (!labels.selected) return timeline.show(timeline.fromS + by * timeline.widthS * (far ? 1 : 0.2), timeline.widthS);
  shift(labels.selected, labels.selected, by * sampleS * (far ? 10 : 1));
  labels.commit();
}

const actions = {
  previous: () => stepLabel(-1),
  next: () => stepLabel(1),
  "next-wake": nextUnlabelledWake,
  "zoom-in": () => timeline.zoom(0.5),
  "zoom-out": () => timeline.zoom(2),
  "zoom-all": () => timeline.show(0, recording.duration_s),
  undo: () => labels.step(-1),
  redo: () => labels.step(1),
  add: () => addLook(timeline.pointerS ?? timeline.fromS + timeline.widthS / 2 - USUAL_HOLD_S / 2),
  delete: () => labels.removeSelected(),
};
for (const [id, action] of Object.entries(actions)) $(id).addEventListener("click", () => (action(), refresh()));

const KEYS = { p: "previous", n: "next", w: "next-wake", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "zoom-all", l: "add", delete: "delete", backspace: "delete" };
addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=checkbox])") || event.altKey || drag) return;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    labels.step(key === "y" || event.shiftKey ? 1 : -1);
  } else if (key === "arrowleft" || key === "arrowright") nudge(key === "arrowleft" ? -1 : 1, event.shiftKey);
  else if (key === "escape") labels.selected = null;
  else if (key in KEYS) actions[KEYS[key]]();
  else return;
  event.preventDefault();
  refresh();
});

let drag = null;
$("timeline").addEventListener("pointerdown", (event) => {
  if (event.button) return;
  document.activeElement.blur(); // commits whatever was being typed to the label that it was meant for
  const hit = timeline.hit(event.offsetX, event.offsetY);
  drag = { ...hit, x: event.offsetX, atS: timeline.seconds(event.offsetX), start: { ...hit.label }, moved: false };
  if (hit.lane) labels.selected = hit.label ?? null;
  event.target.setPointerCapture(event.pointerId);
  refresh();
});
$("timeline").addEventListener("pointermove", (event) => {
  const atS = timeline.seconds(event.offsetX);
  timeline.pointerS = event.offsetX >= GUTTER ? snap(atS) : null;
  if (!drag) {
    const { lane, part } = timeline.hit(event.offsetX, event.offsetY);
    event.target.style.cursor = part === "body" ? "move" : part ? "ew-resize" : lane ? "crosshair" : "grab";
  } else if ((drag.moved ||= Math.abs(event.offsetX - drag.x) > DRAG_PIXELS)) {
    if (!drag.lane) timeline.show(timeline.fromS + drag.atS - atS, timeline.widthS);
    else if (drag.part === "body") shift(drag.label, drag.start, atS - drag.atS);
    else if (drag.part) stretch(drag.label, drag.start[drag.part === "to_s" ? "from_s" : "to_s"], atS);
    else {
      const fromS = snap(Math.min(drag.atS, recording.duration_s - sampleS));
      drag.label ??= labels.add(drag.lane.kind, fromS, snap(fromS + sampleS));
      stretch(drag.label, snap(drag.atS), atS);
    }
    return refresh();
  }
  redraw();
});
$("timeline").addEventListener("lostpointercapture", () => {
  const named = drag?.label && !drag.part && drag.label.kind !== "look";
  drag = null;
  labels.commit();
  refresh();
  if (named) $("name").select();
});
$("timeline").addEventListener("pointerleave", () => ((timeline.pointerS = null), redraw()));
$("timeline").addEventListener("wheel", (event) => {
  event.preventDefault();
  const unit = event.deltaMode ? 30 : 1;
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
  if (sideways) timeline.show(timeline.fromS + (sideways * unit * timeline.widthS) / timeline.width, timeline.widthS);
  else timeline.zoom(Math.exp(event.deltaY * unit * 0.003), timeline.seconds(event.offsetX));
  redraw();
}, { passive: false });

for (const type of ["pointerdown", "pointermove"]) {
  $("overview").addEventListener(type, (event) => {
    if (event.buttons !== 1) return;
    event.target.setPointerCapture(event.pointerId);
    const atS = ((event.offsetX - GUTTER) / timeline.width) * recording.duration_s;
    timeline.show(atS - timeline.widthS / 2, timeline.widthS);
    redraw();
  });
}

$("editor").addEventListener("change", () => {
  const label = labels.selected;
  if (!label) return;
  const [fromS, toS] = [$("from").valueAsNumber, $("to").valueAsNumber];
  if (fromS >= 0 && fromS < recording.duration_s && toS > 0) {
    // Typing a start beyond the end moves the label, so that the two can be typed in either order.
    if (fromS + 0.001 <= toS) labels.place(label, fromS, Math.min(toS, recording.duration_s));
    else shift(label, label, fromS !== label.from_s ? fromS - label.from_s : toS - label.to_s);
  }
  if (label.kind === "look") label.scored = $("scored").checked;
  label.name = $("name").value.trim() || (label.kind === "look" ? "" : label.name);
  labels.commit();
  refresh();
});
$("editor").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input")) (event.preventDefault(), event.target.blur());
});
$("complete").addEventListener("change", (event) => {
  labels.complete = event.target.checked;
  labels.commit();
  refresh();
});
addEventListener("beforeunload", (event) => labels.unsaved && event.preventDefault());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
new ResizeObserver(redraw).observe($("timeline"));

document.title = `${recording.name} · labels`;
$("title").textContent = recording.name;
setStatus(`Changes are saved to ${recording.labels_file}`);
refresh();
