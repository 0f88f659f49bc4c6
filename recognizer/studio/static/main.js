// The frame around the three views: moving between them, shortcuts, and errors.

import { collect } from "./collect.js";
import { $, count, fill, html, say, toast } from "./dom.js";
import { onChange, refresh, saveTake, state, unsaved } from "./store.js";
import { startTraining, train } from "./train.js";
import { trial } from "./try.js";

const VIEWS = { collect, train, try: trial };
const PROBLEMS_SHOWN = 100;

const current = () => Object.keys(VIEWS).find((name) => location.hash === `#${name}`) ?? "collect";
const failed = () => [...unsaved].filter((take) => take.failed);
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
  $("#unsaved").hidden = !failed().length;
  say(
    $("#unsaved span"),
    `${count(failed().length, "take")} could not be saved. Keep this page open.`,
  );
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
    $(`nav [href="#${name}"]`).ariaCurrent = name === current() ? "step" : null;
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

addEventListener("keydown", (event) => {
  const { target } = event;
  if (!state || event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox]), select"))
    return void (event.key === "Escape" && target.blur());
  if ([" ", "Enter"].includes(event.key) && target.matches("a, button, input, summary")) return;
  const action = { ...KEYS, ...VIEWS[current()].keys() }[
    event.key.length > 1 ? event.key : event.key.toLowerCase()
  ];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});

// After a click by pointer, Space should record and not press the same button again.
addEventListener("click", ({ detail }) => {
  const focused = document.activeElement;
  if (detail > 0 && focused.matches("a, button, [type=checkbox]") && !$("dialog[open]"))
    focused.blur();
});

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { bad: true }));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

$("#show-keys").onclick = KEYS["?"];
$("#unsaved button").onclick = async () => {
  for (const take of failed()) await saveTake(take);
  await refresh();
};
for (const button of document.querySelectorAll("dialog .close")) {
  button.onclick = () => button.closest("dialog").close();
}

refresh();
