// The frame around the three views: moving between them, shortcuts, and errors.

import { collect } from "./collect.js";
import { $, count, fill, html, say, toast } from "./dom.js";
import { onShortcut } from "./keyboard.js";
import { recording } from "./recording.js";
import { unsaved } from "./saving.js";
import { hindrance, onChange, refresh, state } from "./store.js";
import { startTraining, train } from "./train.js";
import { trial } from "./try.js";

const VIEWS = { collect, recording, train, try: trial };
const PROBLEMS_SHOWN = 100;

const current = () => Object.keys(VIEWS).find((name) => location.hash === `#${name}`) ?? "collect";
const leave = () => Object.values(VIEWS).forEach((view) => view.leave());
const go = (name) => (location.hash = name);

const KEYS = {
  1: () => go("collect"),
  2: () => go("train"),
  3: () => go("try"),
  t: () => (go("train"), startTraining()),
  "?": () => $("#keys").showModal(),
};

function render() {
  document.title = `${state.name} · Recognizer studio`;
  $("#corpus-name").textContent = state.name;
  $("#corpus-name").title = state.path;
  say($("#trouble"), hindrance());
  $("#problems").hidden = !state.problems.length;
  say(
    $("#problems summary"),
    `${count(state.problems.length, "thing")} in the corpus cannot be used`,
  );
  fill(
    $("#problems ul"),
    state.problems.slice(0, PROBLEMS_SHOWN).map((line) => html("li", {}, line)),
  );
  for (const name of Object.keys(VIEWS)) {
    $(`#view-${name}`).hidden = name !== current();
  }
  const step = VIEWS[current()].step ?? current();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${step}` ? "step" : null;
  }
  VIEWS[current()].render();
}

onChange(render);

// The microphone is only ever open for a view that can be seen.
document.addEventListener("visibilitychange", leave);
addEventListener("hashchange", () => {
  leave();
  if (state) render();
});

onShortcut(() => (state ? { ...KEYS, ...VIEWS[current()].keys() } : {}));

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { bad: true }));
addEventListener("beforeunload", (event) => {
  if (unsaved.size || collect.busy() || recording.busy()) event.preventDefault();
});

$("#show-keys").onclick = KEYS["?"];
for (const button of document.querySelectorAll("dialog .close")) {
  button.onclick = () => button.closest("dialog").close();
}

refresh();
