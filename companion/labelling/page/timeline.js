// Draws the overview strip and the timeline, and knows what is at each point of them.

export const GUTTER = 104;
const LANE = 32;
const RULER = 22;
const LEAST_VIEW_S = 2;
const EDGE = 6;
const REASON_LANES = { "screen lit": "wake", "near miss": "near", rejected: "rejected", blocked: "blocked" };
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const shorten = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

export function clock(seconds, decimals = 0) {
  const total = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const rest = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export class Timeline {
  constructor(canvas, overview, recording, motion, labels) {
    Object.assign(this, { canvas, overview, motion, labels, durationS: recording.duration_s, pointerS: null });
    this.lanes = [
      ...Object.entries(recording.decisions).map(([title, spans]) => {
        return { title, colour: REASON_LANES[title] ?? "context", reasons: title in REASON_LANES, spans: () => spans };
      }),
      ...["look", "context", "scenario"].map((kind) => {
        return { title: `${kind}s`, kind, colour: kind, spans: () => labels.ofKind(kind) };
      }),
    ];
    this.show(0, Math.min(this.durationS, 60));
  }

  get width() { return this.canvas.clientWidth - GUTTER; }
  get lanesTop() { return this.canvas.clientHeight - this.lanes.length * LANE; }
  get widthS() { return this.toS - this.fromS; }
  x(seconds) { return GUTTER + ((seconds - this.fromS) / this.widthS) * this.width; }
  seconds(x) { return this.fromS + ((x - GUTTER) / this.width) * this.widthS; }

  show(fromS, widthS) {
    const width = Math.min(Math.max(widthS, LEAST_VIEW_S), this.durationS);
    this.fromS = clamp(fromS, 0, this.durationS - width);
    this.toS = this.fromS + width;
  }

  zoom(factor, aboutS = this.fromS + this.widthS / 2) {
    const widthS = clamp(this.widthS * factor, LEAST_VIEW_S, this.durationS);
    this.show(aboutS - ((aboutS - this.fromS) * widthS) / this.widthS, widthS);
  }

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
    let [words, nearestS] = ["", Math.max(1, (EDGE * this.widthS) / this.width)];
    for (const lane of this.lanes.filter((each) => each.reasons)) {
      for (const span of lane.spans()) {
        const awayS = Math.max(span.from_s - seconds, seconds - span.to_s, 0);
        if (awayS < nearestS) [words, nearestS] = [`${clock(span.from_s, 1)} ${lane.title}: ${span.name}`, awayS];
      }
    }
    return words;
  }

  draw() {
    this.drawOverview();
    const pen = prepare(this.canvas);
    const height = this.canvas.clientHeight;
    const rangeMg = this.rangeMg();
    const y = (mg) => RULER + ((this.lanesTop - RULER - 8) * (1 - mg / rangeMg)) / 2;

    pen.textAlign = "right";
    for (let mg = -Math.floor(rangeMg / 1000) * 1000; mg <= rangeMg; mg += 1000) {
      box(pen, "line", GUTTER, Math.round(y(mg)), this.width, 1);
      write(pen, "faint", `${mg / 1000} g`, GUTTER - 10, y(mg));
    }
    this.lanes.forEach((lane, row) => {
      if (lane.kind) box(pen, "panel", GUTTER, this.lanesTop + row * LANE + 2, this.width, LANE - 4);
      write(pen, lane.kind ? "ink" : "faint", lane.title, GUTTER - 10, this.lanesTop + (row + 0.5) * LANE);
    });
    pen.textAlign = "left";
    ["x", "y", "z"].forEach((axis, at) => write(pen, axis, axis.toUpperCase(), 46 + 18 * at, 8));

    pen.beginPath();
    pen.rect(GUTTER, 0, this.width, height);
    pen.clip();
    this.drawRuler(pen);
    this.drawGaps(pen);
    for (const [look, left, width] of this.visible(this.labels.ofKind("look"))) {
      box(pen, "look", left, RULER, width, this.lanesTop - RULER, look === this.labels.selected ? 0.22 : 0.1);
    }
    drawTrace(pen, this.motion, this.fromS, this.toS, this.width, (seconds) => this.x(seconds), y, 1.25);
    this.lanes.forEach((lane, row) => this.drawLane(pen, lane, this.lanesTop + row * LANE));
    if (this.pointerS !== null) {
      const x = this.x(this.pointerS);
      const left = clamp(x - 40, GUTTER, GUTTER + this.width - 80);
      box(pen, "faint", x, RULER, 1, height, 0.6);
      box(pen, "ink", left, 0, 80, RULER - 4);
      pen.textAlign = "center";
      write(pen, "paper", `${this.pointerS.toFixed(2)} s`, left + 40, 9);
    }
  }

  rangeMg() {
    let most = 1000;
    for (let axis = 0; axis < 3; axis++) {
      this.motion.trace(axis, this.fromS, this.toS, 200, (_, low, high) => (most = Math.max(most, -low, high)));
    }
    return most < 1500 ? 1500 : most < 2500 ? 2500 : 4100;
  }

  visible(spans) {
    return spans
      .filter((span) => span.to_s > this.fromS && span.from_s < this.toS)
      .map((span) => {
        const left = Math.max(this.x(span.from_s), GUTTER - 4);
        return [span, left, Math.max(Math.min(this.x(span.to_s), GUTTER + this.width + 4) - left, 1.5)];
      });
  }

  drawRuler(pen) {
    const stepS = TICKS_S.find((step) => (step / this.widthS) * this.width > 84) ?? this.widthS / 8;
    for (let tick = Math.ceil(this.fromS / stepS); tick * stepS < this.toS; tick++) {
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
        write(pen, row ? "faint" : "ink", shorten(line, room), start, top + 10 + 13 * row);
      });
    });
  }

  drawLane(pen, lane, top) {
    if (lane.reasons) return this.drawReasons(pen, lane, top);
    for (const [span, left, width] of this.visible(lane.spans())) {
      const selected = span === this.labels.selected;
      const solid = selected || width < 6;
      box(pen, lane.colour, left, top + 4, width, LANE - 8, solid ? 0.9 : span.scored === false ? 0.12 : 0.3);
      if (width < 6) continue;
      box(pen, lane.colour, left, top + 4, 2, LANE - 8);
      box(pen, lane.colour, left + width - 2, top + 4, 2, LANE - 8);
      const name = lane.kind !== "look" ? span.name : span.scored ? "look" : "unscored";
      const room = Math.floor((width - 12) / 7);
      if (room > 3) write(pen, selected ? "paper" : "ink", shorten(name, room), left + 7, top + LANE / 2);
    }
  }

  drawOverview() {
    const pen = prepare(this.overview);
    const height = this.overview.clientHeight;
    const x = (seconds) => GUTTER + (seconds / this.durationS) * this.width;
    pen.textAlign = "right";
    write(pen, "faint", `all ${clock(this.durationS)}`, GUTTER - 10, height / 2);
    box(pen, "panel", GUTTER, 0, this.width, height);
    pen.globalAlpha = 0.55;
    drawTrace(pen, this.motion, 0, this.durationS, this.width, x, (mg) => (height - 8) * (0.5 - clamp(mg / 5000, -0.5, 0.5)), 1);
    for (const look of this.labels.ofKind("look")) {
      box(pen, "look", x(look.from_s), height - 7, Math.max(x(look.to_s) - x(look.from_s), 2), 7);
    }
    const [left, width] = [x(this.fromS), Math.max(x(this.toS) - x(this.fromS), 4)];
    box(pen, "ink", left, 0, width, height, 0.1);
    pen.strokeStyle = colour("ink");
    pen.strokeRect(left + 0.5, 0.5, width - 1, height - 1);
  }
}

function prepare(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", lineJoin: "bevel" });
}

function drawTrace(pen, motion, fromS, toS, columns, x, y, lineWidth) {
  const dense = (toS - fromS) * motion.rateHz > 2 * columns;
  ["x", "y", "z"].forEach((name, axis) => {
    pen.fillStyle = pen.strokeStyle = colour(name);
    pen.lineWidth = lineWidth;
    pen.beginPath();
    let [lastLow, lastHigh] = [0, 0];
    if (dense) pen.globalAlpha *= 0.7;
    motion.trace(axis, fromS, toS, columns, (seconds, low, high, startsRun) => {
      if (dense) {
        // A bar a column, stretched to meet the last, is far quicker to draw than a zigzag.
        const [top, bottom] = startsRun ? [high, low] : [Math.max(high, lastLow), Math.min(low, lastHigh)];
        pen.fillRect(x(seconds), y(top) - 0.5, 1, y(bottom) - y(top) + 1);
        [lastLow, lastHigh] = [low, high];
      } else if (startsRun) pen.moveTo(x(seconds), y(low));
      else pen.lineTo(x(seconds), y(low));
    });
    if (dense) pen.globalAlpha /= 0.7;
    else pen.stroke();
  });
}

function box(pen, name, x, y, width, height, alpha = 1) {
  Object.assign(pen, { fillStyle: colour(name), globalAlpha: alpha });
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

function write(pen, name, text, x, y) {
  pen.fillStyle = colour(name);
  pen.fillText(text, x, y);
}
