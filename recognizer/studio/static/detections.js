// The words that were heard while listening, newest first. A false alarm becomes a take to reject.

import { speaker } from "./collect.js";
import { $, REJECT, fill, html, named, once, percent } from "./dom.js";
import { play } from "./monitor.js";
import { NewTake } from "./saving.js";
import { change } from "./store.js";

const KEPT = 50;

const list = $("#detections");
const arrived = [];
let pointedAt = false;

function row({ label, confidence, sound, span }, correctable) {
  const verdict = html("span", { class: "row" });
  let take = null; // one for this sound, however often it is marked
  const offer = () =>
    fill(verdict, html("button", { "data-key": "verdict", onclick: once(reject) }, "False alarm"));

  const setDeleted = ({ id }, deleted) => change("PATCH", `takes/${id}`, { deleted });

  function showKept(saved) {
    const onclick = once(() => setDeleted(saved, true).then(offer));
    fill(
      verdict,
      html("span", { class: "small muted" }, "Kept to reject"),
      html("button", { class: "quiet", "data-key": "verdict", onclick }, "Undo"),
    );
  }

  async function reject() {
    const again = take !== null;
    if (!take || take.withdrawn) take = new NewTake(sound, REJECT, speaker(), span);
    take.onSaved = showKept;
    const saved = await take.save();
    if (saved && again) await setDeleted(saved, false).then(() => showKept(saved));
  }

  if (sound && correctable) offer();
  const detail = `${new Date().toLocaleTimeString()} · ${percent(confidence)}`;
  return html(
    "li",
    {},
    html("span", { class: "what" }, named(label), html("span", { class: "small muted" }, detail)),
    html(
      "span",
      { class: "row" },
      sound && html("button", { onclick: () => play(sound) }, "Play"),
      verdict,
    ),
  );
}

/** Rows wait while the pointer is on a button, or else a click could land on another word's. */
function release() {
  if (pointedAt) return;
  list.prepend(...arrived.splice(0).reverse());
  while (list.children.length > KEPT) list.lastChild.remove();
}

let patience;

function point(onButton) {
  pointedAt = onButton;
  clearTimeout(patience);
  if (onButton) patience = setTimeout(() => point(false), 2000);
  release();
}

list.onpointermove = list.onpointerdown = ({ target }) => point(target.matches("button"));

export function addDetection(word, correctable) {
  arrived.push(row(word, correctable));
  release();
}

/** The words so far can still be marked, but are not the new model's. */
export function ageDetections() {
  for (const row of [...arrived, ...list.children]) row.classList.add("earlier");
}

export function clearDetections() {
  arrived.length = 0;
  fill(list);
}
