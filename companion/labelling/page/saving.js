// Keeps the page and the label file the same, whichever of them changes and whether or not the server is running.

import { Labels, overlap, without } from "./labels.js";

const POLL_MS = 1500;
const CONFLICT = 409;

class Unanswered extends Error {}

// The server's answer as "json" or "arrayBuffer"; null if the file has changed since the page read it.
export async function ask(name, form, options) {
  let reason = "“companion label” has stopped. Run it again on this file, and your changes will be saved.";
  try {
    const response = await fetch(name, options);
    if (response.status === CONFLICT) return null;
    if (response.ok) return await response[form]();
    reason = await response.text();
  } catch {
    // It is not there, or went while it answered.
  }
  throw new Unanswered(reason);
}

const same = (a, b) =>
  a === b || (a.all_looks_labelled === b.all_looks_labelled && a.labels.length === b.labels.length && !without(a.labels, b.labels).length);

// `theirs`, with the changes that led from `base` to `mine`. Where both put a label in one place, mine stays.
function merge(base, mine, theirs) {
  const added = without(without(mine.labels, base.labels), without(theirs.labels, base.labels));
  const clashing = without(theirs.labels, base.labels).filter((label) => added.some((each) => each.kind === label.kind && overlap(each, label)));
  const kept = without(theirs.labels, [...without(base.labels, mine.labels), ...clashing]);
  const { all_looks_labelled } = mine.all_looks_labelled === base.all_looks_labelled ? theirs : mine;
  return { labels: [...kept, ...added], all_looks_labelled };
}

// Until a change is saved, the browser also keeps it as a draft, which outlasts the tab.
export class Saver {
  constructor(file, motion, { identity, shows }, { onChange, onNews, isBusy }) {
    Object.assign(this, { shows, onChange, onNews, isBusy, draftKey: `draft ${identity}`, problem: "", saves: 0 });
    this.setSaved(file);
    this.labels = new Labels(this.saved, motion, () => (this.keepDraft(), this.sync()));
  }

  start() {
    const draft = JSON.parse(localStorage.getItem(this.draftKey));
    if (draft) {
      const { labels, all_looks_labelled } = merge(draft.base, draft.mine, this.saved);
      Object.assign(this.labels, { items: labels, complete: all_looks_labelled }).commit();
      if (this.unsaved) this.onNews("Changes that had not been saved last time are back.");
      this.keepDraft();
    }
    setInterval(() => this.sync(), POLL_MS);
    addEventListener("focus", () => this.sync());
  }

  get unsaved() {
    return this.sending || !same(this.saved, this.labels.committed);
  }

  setSaved({ revision, ...state }) {
    [this.revision, this.saved] = [revision, state];
  }

  keepDraft() {
    try {
      if (this.unsaved) localStorage.setItem(this.draftKey, JSON.stringify({ base: this.saved, mine: this.labels.committed }));
      else localStorage.removeItem(this.draftKey);
    } catch {
      // With no room for a draft, the page still holds the changes, and asks before it closes.
    }
  }

  async sync() {
    if (this.syncing) return;
    this.syncing = true;
    try {
      if (!this.unsaved && !this.isBusy()) await this.look();
      while (this.unsaved) await this.save();
      this.problem = "";
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      this.problem = error.message;
    } finally {
      this.syncing = false;
      this.onChange();
    }
  }

  // A server that was started again may be blind, or have another model, and the old decisions must then go.
  async look() {
    const [revision, shows] = await ask("revision", "json");
    if (revision !== this.revision) await this.catchUp();
    if (shows !== this.shows && !this.unsaved) location.reload();
  }

  async save() {
    const sent = this.labels.committed;
    this.sending = true;
    const body = JSON.stringify({ ...sent, revision: this.revision });
    const file = await ask("labels", "json", { method: "PUT", body }).finally(() => (this.sending = false));
    if (!file) return this.catchUp();
    this.saves += 1;
    this.adopt(file, sent);
  }

  async catchUp() {
    if (this.adopt(await ask("labels", "json"), this.saved)) {
      this.onNews("The label file was changed elsewhere. The page now shows those changes too.");
    }
  }

  // Takes in what the file holds, where the page expected `base`. Returns whether that changed the page.
  adopt(file, base) {
    this.setSaved(file);
    const merged = same(base, this.saved) ? this.labels.committed : merge(base, this.labels.committed, this.saved);
    const changed = !same(merged, this.labels.committed);
    if (changed) this.labels.restart(merged);
    this.keepDraft();
    return changed;
  }
}
