// Draws the overview strip and the timeline, and knows what is at each point of them.

import { KINDS, overlap } from "./labels.js";
import { box, drawTrace, outline, prepare, write } from "./pen.js";
import { clamp, clock } from "./times.js";

export const GUTTER = 104;
const LANE = 27;
const RULER = 22;
const LEAST_TRACE = 130;
const EDGE = 6;
const REASON_LANES = { "screen lit": "wake", "near miss": "near", rejected: "rejected", blocked: "blocked", "watch's gesture": "gesture" };
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];

const shorten = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);

export class Timeline {
  constructor(canvas, overview, { recording, motion, view, labels, review }) {
    Object.assign(this, { canvas, overview, motion, view, labels, review, blind: false, edge: null });
    this.decisionLanes = Object.entries(recording.decisions).map(([title, spans]) => {
      return { title, colour: REASON_LANES[title] ?? "context", reasons: title in REASON_LANES, spans: () => spans };
    });
    this.labelLanes = KINDS.map((kind) => ({ title: `${kind}s`, kind, colour: kind, spans: () => labels.ofKind(kind) }));
  }

  get lanes() { return this.blind ? this.labelLanes : [...this.decisionLanes, ...this.labelLanes]; }
  get width() { return this.canvas.clientWidth - GUTTER; }
  get lanesTop() { return this.canvas.clientHeight - this.lanes.length * LANE; }
  x(seconds) { return GUTTER + ((seconds - this.view.fromS) / this.view.widthS) * this.width; }
  seconds(x) { return this.view.fromS + ((x - GUTTER) / this.width) * this.view.widthS; }

  // The editable lane at a point, the label there, and which part of it: "from_s", "to_s" or "body".
  hit(x, y) {
    const lane = x >= GUTTER && this.lanes[Math.floor((y - this.lanesTop) / LANE)];
    if (!lane?.kind) return {};
    const near = lane.spans().filter((each) => this.x(each.from_s) - EDGE < x && x < this.x(each.to_s) + EDGE);
    const label = near.find((each) => each === this.labels.selected) ?? near.at(-1);
    if (!label) return { lane };
    const [left, right] = [this.x(label.from_s), this.x(label.to_s)];
    const grip = Math.min(EDGE, (right - left) / 4);
    return { lane, label, part: x < left + grip ? "from_s" : x > right - grip ? "to_s" : "body" };
  }

  // The watch's decision that is nearest to a moment, in words; empty if none is within a second, or a few pixels.
  why(seconds) {
    let [words, nearestS] = ["", Math.max(1, (EDGE * this.view.widthS) / this.width)];
    for (const lane of this.lanes.filter((each) => each.reasons)) {
      for (const span of lane.spans()) {
        const awayS = Math.max(span.from_s - seconds, seconds - span.to_s, 0);
        if (awayS < nearestS) [words, nearestS] = [`${clock(span.from_s, 1)} ${lane.title}: ${span.name}`, awayS];
      }
    }
    return words;
  }

  draw() {
    const { fromS, toS } = this.view;
    this.canvas.style.minHeight = `${RULER + LEAST_TRACE + this.lanes.length * LANE}px`;
    this.canvas.ariaLabel = `Motion and labels from ${fromS.toFixed(2)} to ${toS.toFixed(2)} s`;
    this.drawOverview();
    const pen = prepare(this.canvas);
    const rangeMg = this.rangeMg();
    const y = (mg) => RULER + ((this.lanesTop - RULER - 8) * (1 - mg / rangeMg)) / 2;

    pen.textAlign = "right";
    for (let mg = -Math.floor(rangeMg / 1000) * 1000; mg <= rangeMg; mg += 1000) {
      box(pen, "line", GUTTER, Math.round(y(mg)), this.width, 1);
      write(pen, "faint", `${mg / 1000} g`, GUTTER - 10, y(mg));
    }
    this.lanes.forEach((lane, row) => {
      if (lane.kind) box(pen, "panel", GUTTER, this.lanesTop + row * LANE + 2, this.width, LANE - 4);
      write(pen, lane.kind ? "ink" : "faint", lane.title, GUTTER - 6, this.lanesTop + (row + 0.5) * LANE);
    });
    pen.textAlign = "left";
    ["x", "y", "z"].forEach((axis, at) => write(pen, axis, axis.toUpperCase(), 46 + 18 * at, 8));

    pen.beginPath();
    pen.rect(GUTTER, 0, this.width, this.canvas.clientHeight);
    pen.clip();
    this.drawRuler(pen);
    this.drawGaps(pen);
    for (const [label, left, width] of this.visible(this.movements())) {
      box(pen, label.kind, left, RULER, width, this.lanesTop - RULER, label === this.labels.selected ? 0.22 : 0.1);
    }
    drawTrace(pen, this.motion, fromS, toS, this.width, (seconds) => this.x(seconds), y, 1.25);
    this.lanes.forEach((lane, row) => (lane.reasons ? this.drawReasons : this.drawLane).call(this, pen, lane, this.lanesTop + row * LANE));
    for (const [, left, width] of this.visible(this.review.current ? [this.review.current] : [])) {
      outline(pen, "wake", left, RULER, width, this.canvas.clientHeight - RULER - 2 * LANE, 2);
    }
    this.drawCursor(pen);
  }

  movements() {
    return [...this.labels.ofKind("look"), ...this.labels.ofKind("gesture")];
  }

  drawCursor(pen) {
    const x = this.x(this.view.cursorS);
    const left = clamp(x - 40, GUTTER, GUTTER + this.width - 80);
    box(pen, "ink", x, RULER - 4, 1, this.canvas.clientHeight, 0.6);
    box(pen, "ink", left, 0, 80, RULER - 4);
    pen.textAlign = "center";
    write(pen, "paper", `${this.view.cursorS.toFixed(2)} s`, left + 40, 9);
  }

  rangeMg() {
    let most = 1000;
    for (let axis = 0; axis < 3; axis++) {
      this.motion.trace(axis, this.view.fromS, this.view.toS, 200, (_, low, high) => (most = Math.max(most, -low, high)));
    }
    return most < 1500 ? 1500 : most < 2500 ? 2500 : 4100;
  }

  visible(spans) {
    return spans
      .filter((span) => this.view.shows(span))
      .map((span) => {
        const left = Math.max(this.x(span.from_s), GUTTER - 4);
        return [span, left, Math.max(Math.min(this.x(span.to_s), GUTTER + this.width + 4) - left, 1.5)];
      });
  }

  drawRuler(pen) {
    const stepS = TICKS_S.find((step) => (step / this.view.widthS) * this.width > 84) ?? this.view.widthS / 8;
    for (let tick = Math.ceil(this.view.fromS / stepS); tick * stepS < this.view.toS; tick++) {
      const x = Math.round(this.x(tick * stepS));
      box(pen, "line", x, 2, 1, this.lanesTop - 2);
      write(pen, "faint", clock(tick * stepS, stepS < 1 ? 1 : 0), x + 5, 8);
    }
  }

  drawGaps(pen) {
    const gaps = this.motion.runs.map((run, at) => ({ from_s: this.motion.runs[at - 1]?.endS ?? 0, to_s: run.startS }));
    for (const [, left, width] of this.visible(gaps)) {
      box(pen, "faint", left, RULER, width, this.lanesTop - RULER, 0.16);
      if (width > 34) write(pen, "faint", "gap", left + 6, RULER + 12);
    }
  }

  // A reason runs on to the next one, with its figures on a second line.
  drawReasons(pen, lane, top) {
    const shown = this.visible(lane.spans());
    shown.forEach(([span, left, width], at) => {
      const lit = lane.colour === "wake";
      box(pen, lane.colour, left, top + 2, width, LANE - 4, lit && width >= 6 ? 0.45 : 0.9);
      const start = left + 4 + (lit ? 0 : width);
      const room = Math.floor(((shown[at + 1]?.[1] ?? GUTTER + this.width) - start) / 6.4);
      if (room < 7) return;
      span.name.replace(/\)$/, "").split(" (").forEach((line, row) => {
        write(pen, row && !lit ? "faint" : "ink", shorten(line, room), start, top + 8 + 12 * row);
      });
    });
  }

  drawLane(pen, lane, top) {
    const middle = top + LANE / 2;
    const dismissed = this.blind ? [] : this.labels.ofKind("dismissed");
    for (const [span, left, width] of this.visible(dismissed.filter((each) => lane.kind === (each.name === "look" ? "look" : "gesture")))) {
      box(pen, "faint", left, top + 4, width, LANE - 8, 0.15);
      if (width > 24) write(pen, "faint", shorten(`no ${span.name}`, Math.floor(width / 7)), left + 4, middle);
    }
    let furthest = null;
    const shown = this.visible(lane.spans()).sort(([a], [b]) => a.from_s - b.from_s);
    for (const [at, [span, left, width]] of shown.entries()) {
      const selected = span === this.labels.selected;
      box(pen, lane.colour, left, top + 4, width, LANE - 8, selected || width < 6 ? 0.9 : span.scored === false ? 0.12 : 0.3);
      // The page makes no overlaps, but a file may bring some, and one label must not hide another.
      if (lane.kind && furthest && overlap(furthest, span)) outline(pen, "bad", left, top + 2, width, LANE - 4, 2);
      if (!(furthest?.to_s > span.to_s)) furthest = span;
      if (selected && this.edge) box(pen, "ink", this.x(span[this.edge]) - 2, top, 4, LANE);
      if (width < 6) continue;
      box(pen, lane.colour, left, top + 4, 2, LANE - 8);
      box(pen, lane.colour, left + width - 2, top + 4, 2, LANE - 8);
      const name = lane.kind !== "look" ? span.name : span.scored ? "look" : "unscored";
      const [room, beside] = [width - 10, (shown[at + 1]?.[1] ?? GUTTER + this.width) - left - width - 8].map((pixels) => Math.floor(pixels / 7));
      if (lane.kind === "gesture" && room < name.length && beside > Math.max(room, 3)) write(pen, "ink", shorten(name, beside), left + width + 4, middle);
      else if (room > 3) write(pen, selected ? "paper" : "ink", shorten(name, room), left + 6, middle);
    }
  }

  drawOverview() {
    const pen = prepare(this.overview);
    const { fromS, toS, durationS } = this.view;
    const height = this.overview.clientHeight;
    const x = (seconds) => GUTTER + (seconds / durationS) * this.width;
    pen.textAlign = "right";
    write(pen, "faint", `all ${clock(durationS)}`, GUTTER - 10, height / 2);
    box(pen, "panel", GUTTER, 0, this.width, height);
    pen.globalAlpha = 0.55;
    drawTrace(pen, this.motion, 0, durationS, this.width, x, (mg) => (height - 8) * (0.5 - clamp(mg / 5000, -0.5, 0.5)), 1);
    for (const label of this.movements()) {
      box(pen, label.kind, x(label.from_s), height - 7, Math.max(x(label.to_s) - x(label.from_s), 2), 7);
    }
    for (const question of this.blind ? [] : this.review.queue) {
      if (!this.review.verdict(question)) box(pen, "wake", x(question.at_s), 0, 2, 7);
    }
    const [left, width] = [x(fromS), Math.max(x(toS) - x(fromS), 4)];
    box(pen, "ink", left, 0, width, height, 0.1);
    outline(pen, "ink", left + 0.5, 0.5, width - 1, height - 1);
  }
}
