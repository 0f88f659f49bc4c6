// New takes on their way to the disk. Each is held until the studio has it, or the user gives it up.

import { chooseClass } from "./dialogs.js";
import { $, count, once, say } from "./dom.js";
import { AWAY, classOf, hindrance, onChange, refresh, request } from "./store.js";

const SLOW_MS = 1000;

export const unsaved = new Set();

let lastTime = 0;

/** Such as 20260314-091502-118-9f3a61c2. The names sort in the order of making. */
function newName() {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const time = new Date(lastTime).toISOString().replace(/[-:]/g, "").replace(/[T.Z]/g, "-");
  return time + crypto.randomUUID().slice(0, 8);
}

export class NewTake {
  name = newName(); // by which the studio knows a take that it has already
  error = null; // of the last attempt
  slow = false;
  withdrawn = false;
  onSaved = null; // called with the saved take, whoever has had it saved
  #attempt = null;

  /** A sample is a WAV blob or `{ strokes }`. A `span` is the take's `{ start, end }` within it. */
  constructor(sample, classId, speaker, span = {}) {
    Object.assign(this, { sample, classId, speaker, span });
  }

  /** Gives the saved take, or null if the page now shows why not. It is safe to call at any time. */
  save() {
    return (this.#attempt ??= this.#send());
  }

  async #send() {
    const query = { name: this.name, class: this.classId, speaker: this.speaker, ...this.span };
    const timer = setTimeout(() => ((this.slow = true), render()), SLOW_MS);
    [this.slow, this.error] = [this.error !== null, null];
    unsaved.add(this);
    render();
    try {
      const take = await request("POST", "takes", { query, body: this.sample });
      unsaved.delete(this);
      this.sample = null;
      this.onSaved?.(take);
      return take;
    } catch ({ message }) {
      [this.error, this.#attempt] = [message, null];
      return null;
    } finally {
      clearTimeout(timer);
      render();
      refresh();
    }
  }
}

const failed = () => [...unsaved].filter((take) => take.error);
const homeless = () => failed().filter((take) => !classOf(take.classId));

function render() {
  const slow = [...unsaved].filter((take) => take.slow && !take.error).length;
  say($("#saving"), slow && `Still saving ${count(slow, "take")}… Keep this page open.`);
  $("#unsaved").hidden = !failed().length;
  $("#save-as").hidden = !homeless().length;
  const causes = new Set(failed().map((take) => take.error));
  for (const shownElsewhere of [AWAY, hindrance()]) causes.delete(shownElsewhere);
  const summary = `${count(failed().length, "take")} could not be saved.`;
  say($("#unsaved span"), [summary, ...causes, "Keep this page open."].join(" "));
}

const saveAll = (takes) => Promise.all(takes.map((take) => take.save()));

$("#save-again").onclick = once(() => saveAll(failed()));

$("#save-as").onclick = async () => {
  const lost = homeless()[0].classId;
  const takes = homeless().filter((take) => take.classId === lost);
  const chosen = await chooseClass(`A class for ${count(takes.length, "take")}`);
  if (!chosen) return;
  for (const take of takes) take.classId = chosen.id;
  await saveAll(takes);
};

$("#discard").onclick = () => {
  const takes = failed();
  if (!confirm(`Discard ${count(takes.length, "unsaved take")} for good?`)) return;
  for (const take of takes) {
    take.withdrawn = true;
    unsaved.delete(take);
  }
  render();
};

onChange(render);
