// The labels being edited, with undo. Every committed change is saved at once, in order.

const UNDO_STEPS = 200;

export class Labels {
  constructor(recording, onStatus) {
    this.items = recording.labels;
    this.complete = recording.all_looks_labelled;
    this.selected = null;
    this.revision = recording.revision;
    this.onStatus = onStatus;
    this.history = [this.snapshot()];
    this.position = 0;
    this.saved = this.history[0];
    this.saving = false;
  }

  snapshot() {
    return JSON.stringify({ labels: this.items, all_looks_labelled: this.complete });
  }

  get unsaved() {
    return this.saved !== this.history[this.position];
  }

  ofKind(kind) {
    return this.items.filter((label) => label.kind === kind);
  }

  add(kind, fromS, toS) {
    const label = { kind, from_s: fromS, to_s: toS, name: this.ofKind(kind).at(-1)?.name ?? "unnamed" };
    if (kind === "look") {
      const around = this.ofKind("scenario").find((span) => span.from_s <= fromS && fromS < span.to_s);
      Object.assign(label, { name: around?.name ?? "", source: "edited", scored: true });
    }
    this.items.push(label);
    return (this.selected = label);
  }

  place(label, fromS, toS) {
    if (fromS === label.from_s && toS === label.to_s) return;
    Object.assign(label, { from_s: fromS, to_s: toS }, label.kind === "look" ? { source: "edited" } : {});
  }

  removeSelected() {
    this.items = this.items.filter((label) => label !== this.selected);
    this.selected = null;
    this.commit();
  }

  commit() {
    const now = this.snapshot();
    if (now !== this.history[this.position]) {
      this.history = [...this.history.slice(0, this.position + 1), now].slice(-UNDO_STEPS);
      this.position = this.history.length - 1;
    }
    this.save();
  }

  canStep(by) {
    return this.position + by in this.history;
  }

  step(by) {
    if (!this.canStep(by)) return;
    this.position += by;
    ({ labels: this.items, all_looks_labelled: this.complete } = JSON.parse(this.history[this.position]));
    this.selected = null;
    this.save();
  }

  async save() {
    if (this.saving || !this.unsaved) return;
    this.saving = true;
    this.onStatus("saving");
    try {
      while (this.unsaved) {
        const sending = this.history[this.position];
        const body = JSON.stringify({ ...JSON.parse(sending), revision: this.revision });
        const response = await fetch("labels", { method: "PUT", body });
        const answer = await response.text();
        if (!response.ok) return this.onStatus("failed", answer);
        [this.revision, this.saved] = [answer, sending];
      }
      this.onStatus("saved");
    } catch {
      this.onStatus("failed", "`companion label` has stopped. Run it again and repeat the change.");
    } finally {
      this.saving = false;
    }
  }
}
