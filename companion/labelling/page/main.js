// Puts the page together, and connects the keys, buttons and fields to what they do.

import { Actions } from "./actions.js";
import { Refusal } from "./labels.js";
import { Motion } from "./motion.js";
import { $, isTyping, listQueues, say, showReview, showSelected, showStatus, showTotals, takeTyped } from "./panels.js";
import { Pointer } from "./pointer.js";
import { drawPose } from "./pose.js";
import { Review } from "./review.js";
import { Saver, ask } from "./saving.js";
import { Timeline } from "./timeline.js";
import { WallClock, clock, parseTime } from "./times.js";
import { View } from "./view.js";

const FAR = 10; // steps at once, with Shift

const asked = [ask("recording", "json"), ask("samples", "arrayBuffer"), ask("labels", "json")];
const [recording, samples, file] = await Promise.all(asked).catch((error) => {
  say("status", error.message, true);
  throw error;
});
const motion = new Motion(new Int16Array(samples), recording.run_starts, recording.rate_hz);
const wallClock = new WallClock(recording.clock, recording.duration_s);
const view = new View(recording.duration_s, recording.rate_hz);
const saver = new Saver(file, motion, recording, {
  onChange: () => showStatus(saver, recording.labels_file),
  onNews: (words) => perform(() => words),
  isBusy: () => pointer.drag || isTyping(),
});
const { labels } = saver;
const review = new Review(recording.questions, labels);
const timeline = new Timeline($("timeline"), $("overview"), { recording, motion, view, labels, review });
const actions = new Actions({ view, labels, review, timeline });
const pointer = new Pointer({ view, labels, timeline }, actions, { perform, redraw, onDrawn: offerName });
const placeKey = `place ${recording.identity}`;

// Every action goes through here. What has left the view is then let go of, so that no key can change it unseen.
function perform(action, { keepNotice = false } = {}) {
  try {
    const words = action();
    if (!keepNotice) say("notice", typeof words === "string" ? words : "");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say("notice", error.message, true);
  }
  if (!labels.selected || !view.shows(labels.selected)) actions.select(null);
  if (timeline.blind || !review.queue.includes(review.current) || !view.shows(review.current)) review.current = null;
  $("review").hidden = $("blind").checked = timeline.blind;
  showTotals(recording, labels);
  showReview(review);
  showSelected(labels);
  showStatus(saver, recording.labels_file);
  redraw();
}

let drawQueued = false;
function redraw() {
  if (drawQueued) return;
  drawQueued = true;
  requestAnimationFrame(() => {
    drawQueued = false;
    timeline.draw();
    say("why", timeline.why(view.pointerS ?? labels.selected?.from_s ?? review.current?.at_s ?? view.markS));
    const pose = drawPose($("pose"), motion.at(view.cursorS), recording.wrist);
    say("pose-words", [clock(view.cursorS, 1), wallClock.at(view.cursorS), pose].filter(Boolean).join("\n"));
  });
}

function offerName() {
  if (labels.selected.kind !== "look") $("name").select();
}

function add(kind) {
  const before = labels.items;
  perform(() => actions.add(kind));
  if (labels.items !== before && !review.current) offerName();
}

function keepPlace() {
  const place = { fromS: view.fromS, widthS: view.widthS, markS: view.markS, askedS: review.current?.at_s, only: review.only };
  localStorage.setItem(placeKey, JSON.stringify({ ...place, blind: timeline.blind && !recording.blind }));
}

function resume() {
  const place = JSON.parse(localStorage.getItem(placeKey));
  timeline.blind = recording.blind || Boolean(place?.blind);
  if (!place) return;
  view.show(place.fromS, place.widthS);
  view.mark(place.markS);
  if (review.questions.some((question) => question.about === place.only)) review.only = place.only;
  review.current = review.queue.find((question) => question.at_s === place.askedS);
}

const doing = (action) => (event) => perform(() => action(event));
const stepsOf = (event) => (event.shiftKey ? FAR : 1);
let series = null; // of one key held down

// Each button's id, its keys, what it does, and whether it goes on while its key is held.
const COMMANDS = [
  ["previous", ["p"], doing(() => actions.stepLabel(-1)), true],
  ["next", ["n"], doing(() => actions.stepLabel(1)), true],
  ["zoom-in", ["+", "="], doing(() => view.zoom(0.5)), true],
  ["zoom-out", ["-"], doing(() => view.zoom(2)), true],
  ["zoom-all", ["0"], doing(() => view.show(0, view.durationS))],
  ["undo", [], doing(() => actions.undo(-1))],
  ["redo", [], doing(() => actions.undo(1))],
  ["add-look", ["l"], () => add("look")],
  ["add-gesture", ["g"], () => add("gesture")],
  ["delete", ["delete", "backspace"], doing(() => actions.remove())],
  ["yes", ["y"], doing(() => actions.answer(true))],
  ["no", ["x"], doing(() => actions.answer(false))],
  ["back", ["b"], doing(() => actions.stepQuestion(-1)), true],
  ["onward", ["w"], doing(() => actions.stepQuestion(1)), true],
  [null, ["c"], () => add("context")],
  [null, ["s"], () => add("scenario")],
  [null, ["arrowleft"], doing((event) => actions.nudge(-stepsOf(event), series)), true],
  [null, ["arrowright"], doing((event) => actions.nudge(stepsOf(event), series)), true],
  [null, ["arrowup"], doing(() => actions.stepLane(-1))],
  [null, ["arrowdown"], doing(() => actions.stepLane(1))],
  [null, [",", "<"], doing((event) => actions.moveCursor(-stepsOf(event))), true],
  [null, [".", ">"], doing((event) => actions.moveCursor(stepsOf(event))), true],
  [null, ["e"], doing(() => actions.pickEdge())],
  [null, ["i"], doing(() => actions.change({ from_s: view.cursorS }))],
  [null, ["o"], doing(() => actions.change({ to_s: view.cursorS }))],
  [null, ["u"], doing(() => actions.toggleScored())],
  [null, ["t"], () => $("go").select()],
  [null, ["enter"], () => $("name").select()],
  [null, ["escape"], doing(() => actions.select(null))],
];

// Keys that are typed into a field stay there, but for these.
function onFieldKey(field, key, undoing) {
  const typed = isTyping(field);
  if (key === "escape" || undoing) field.value = field.dataset.shown ?? "";
  if (key === "enter" || key === "escape" || (undoing && !typed)) field.blur();
  showStatus(saver, recording.labels_file);
  return key === "enter" || key === "escape" || undoing;
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.isComposing || pointer.drag) return;
  const key = event.key?.toLowerCase();
  const control = event.ctrlKey || event.metaKey;
  const undoing = control && (key === "z" || key === "y");
  if (event.target.matches("input:not([type=checkbox])")) {
    const typed = isTyping();
    if (onFieldKey(event.target, key, undoing)) event.preventDefault();
    if (!undoing || typed) return;
  }
  if (!event.repeat) series = {};
  const [, , command, repeats] = COMMANDS.find(([, keys]) => keys.includes(key)) ?? [];
  const native = (key === "enter" && event.target.matches("button")) || (/^(arrow|enter)/.test(key) && event.target.matches("select"));
  if (undoing) perform(() => actions.undo(key === "y" || event.shiftKey ? 1 : -1));
  else if (control || native || !command) return;
  else if (repeats || !event.repeat) command(event);
  event.preventDefault();
});
for (const [id, , command] of COMMANDS.filter(([id]) => id)) {
  // After a click, Enter belongs to the selected label again.
  $(id).addEventListener("click", (event) => (event.detail && event.currentTarget.blur(), command(event)));
}

const FIELDS = {
  go: (field) => actions.goTo(parseTime(field.value), `Give seconds, M:SS or H:MM:SS, up to ${clock(view.durationS)}.`),
  "go-clock": (field) => actions.goTo(wallClock.find(field.value, view.cursorS), "Give a time of day that was recorded, as H:MM or H:MM:SS."),
  queue: (field) => void (review.only = field.value),
  blind: (field) => void (timeline.blind = field.checked),
  complete: (field) => Object.assign(labels, { complete: field.checked }).commit(),
  scored: () => actions.toggleScored(),
};
addEventListener("change", ({ target: field }) => {
  if (field.id in FIELDS) perform(() => FIELDS[field.id](field));
  else if (isTyping(field)) perform(() => actions.change(takeTyped(field, actions.selected, view.durationS)));
  if (field.id.startsWith("go")) field.value = "";
});
addEventListener("input", () => showStatus(saver, recording.labels_file));
addEventListener("beforeunload", (event) => {
  document.activeElement.blur();
  if (saver.unsaved) event.preventDefault();
});
document.addEventListener("visibilitychange", keepPlace);
addEventListener("pagehide", keepPlace);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
new ResizeObserver(redraw).observe($("timeline"));

document.title = `${recording.name} · labels`;
say("title", recording.name);
$("blind").disabled = recording.blind;
$("go-clock").hidden = !wallClock.known;
listQueues(review);
perform(resume);
saver.start();
