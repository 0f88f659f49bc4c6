// Naming classes, and prompting for takes of them.

import { $, REJECT, askName, count, fill, html, named, toast } from "./dom.js";
import { Pad } from "./pad.js";
import { Recorder } from "./recorder.js";
import { change, contents, labels, refresh, saveTake, state } from "./store.js";
import { TakeGrid, deleteTake } from "./takes.js";

export const ENOUGH_TAKES = 5;

const [ALL, DELETED] = [Symbol("all"), Symbol("deleted")];
const WORDING = {
  audio: {
    ask: "Say",
    reject: "Any other word or noise",
    handsFree: "Keep listening, take after take",
    other: "Draw symbols instead",
  },
  ink: {
    ask: "Draw",
    reject: "Any other shape or scribble",
    handsFree: "Save when I pause",
    other: "Record words instead",
  },
};

let selected = ALL; // or DELETED, or a label
let turn = null; // the class whose turn it is, while all are selected
let listed; // what the list of classes shows
const saved = []; // a promise of each take since the page was opened, for undoing
const grid = new TakeGrid($("#takes"));
const options = { onSample: save, keepGoing: () => $("#hands-free").checked };
const captures = {
  audio: new Recorder({ ...options, anySound: () => prompted() === REJECT }),
  ink: new Pad(options),
};

const prompted = () => (selected === ALL ? turn : selected === DELETED ? null : selected);
export const speaker = () => $("#speaker").value.trim();

/** The class with the fewest takes, and of several the first that follows `label`. */
function neediest(label, classes = state.classes) {
  const start = classes.findIndex(([name]) => name === label) + 1;
  const order = [...classes.slice(start), ...classes.slice(0, start)];
  return order.length ? order.reduce((best, next) => (next[1] < best[1] ? next : best))[0] : null;
}

async function save(sample) {
  const label = prompted();
  // The next prompt shows at once, since the next take may start before this one is saved.
  turn = neediest(
    label,
    state.classes.map(([name, takes]) => [name, takes + (name === label)]),
  );
  render();
  const saving = saveTake({ sample, label, speaker: speaker() });
  saved.push(saving);
  await saving;
  await refresh();
}

async function undo() {
  const take = await saved.pop();
  if (!take) return;
  turn = take.label;
  await deleteTake(take);
}

function select(choice) {
  selected = choice;
  render();
}

function step(by) {
  const names = labels();
  const next = names.at((names.indexOf(prompted()) + by) % names.length);
  if (selected === ALL) turn = next;
  select(selected === ALL ? ALL : next);
}

function row(choice, name, takes, kind = null) {
  const attributes = {
    class: kind,
    "aria-pressed": choice === selected,
    "data-key": typeof choice === "symbol" ? choice.description : `class ${choice}`,
    "--filled": Math.min(takes / ENOUGH_TAKES, 1),
    onclick: () => select(choice),
  };
  return html(
    "li",
    {},
    html("button", attributes, name, " ", html("span", { class: "tally" }, takes)),
  );
}

function renderClasses(total) {
  // Progress arrives twice a second, and a button that is replaced mid-click loses the click.
  const wanted = `${typeof selected} ${String(selected)} ${contents()}`;
  if (wanted === listed) return;
  listed = wanted;
  fill(
    $("#classes"),
    row(ALL, html("span", {}, "All, in turn"), total),
    state.classes.map(([name, takes]) => row(name, named(name), takes, "class")),
    row(REJECT, named(REJECT), state.rejects, "aside"),
    row(DELETED, html("span", {}, "Deleted"), state.deleted, "aside"),
  );
}

function renderPrompt(label, wording) {
  const takes = label === REJECT ? state.rejects : new Map(state.classes).get(label);
  const goal = takes < ENOUGH_TAKES ? ` of ${ENOUGH_TAKES}` : "";
  const lines =
    label === null
      ? ["To begin", "Name your classes", "Add each word or symbol that it should tell apart."]
      : label === REJECT
        ? [
            wording.ask,
            wording.reject,
            "These are optional. They teach it when to answer “unknown”.",
          ]
        : [wording.ask, label, `Take ${takes + 1}${goal}`];
  if ($("#prompt").textContent === lines.join("")) return;
  const [before, word, after] = lines;
  const muted = (text) => html("p", { class: "muted" }, text);
  const size = label === word ? "word" : "word plain";
  fill($("#prompt"), muted(before), html("p", { class: size, dir: "auto" }, word), muted(after));
}

function render() {
  $("#welcome").hidden = state.kind !== null;
  $("#workbench").hidden = state.kind === null;
  $("#starter-hint").hidden = !state.starters.length;
  if (state.kind === null) return;

  const names = labels();
  if (![ALL, DELETED, REJECT, ...names].includes(selected)) selected = ALL;
  if (!names.includes(turn)) turn = neediest(null);
  const total = state.classes.reduce((sum, [, takes]) => sum + takes, state.rejects);
  const [label, wording, capture] = [prompted(), WORDING[state.kind], captures[state.kind]];
  renderClasses(total);
  $("#other-kind").textContent = wording.other;
  $("#other-kind").hidden = total + state.deleted > 0;

  renderPrompt(label, wording);
  if (!capture.node.isConnected) fill($("#collect-capture"), capture.node);
  if (label === null) capture.stop();
  $("#booth").hidden = selected === DELETED;
  $("#collect-capture").hidden = $("#booth .foot").hidden = label === null;
  $("#hands-free + span").textContent = wording.handsFree;
  $("#skip").hidden = names.length < 2;
  $("#go-train").hidden =
    names.length < 2 || state.classes.some(([, takes]) => takes < ENOUGH_TAKES);

  $("#class-actions").hidden = !names.includes(selected);
  if (selected === DELETED) {
    fill($("#takes-title"), "Deleted takes");
    grid.show({ deleted: 1 }, "Deleted takes wait here, out of training, until you restore them.");
  } else {
    fill($("#takes-title"), selected === ALL ? "Takes" : ["Takes of ", named(selected)]);
    grid.show(
      selected === ALL ? {} : { label: selected },
      "Each take is saved as you make it, and appears here.",
    );
  }
}

async function chooseKind(kind) {
  leave();
  await change("PUT", "kind", { kind });
  $("#new-class input").focus();
}

function leave() {
  Object.values(captures).forEach((capture) => capture.stop());
}

for (const button of document.querySelectorAll("[data-kind]")) {
  button.onclick = () => chooseKind(button.dataset.kind);
}
$("#other-kind").onclick = () => chooseKind(state.kind === "ink" ? "audio" : "ink");
$("#skip").onclick = () => step(1);

$("#new-class").onsubmit = async (event) => {
  event.preventDefault();
  const input = $("input", event.target);
  const label = input.value.trim();
  input.value = "";
  if (!label) return input.blur();
  await change("POST", "classes", { label });
  turn = neediest(null);
  render();
};

$("#rename-class").onclick = async () => {
  const name = await askName("Rename the class", { value: selected });
  if (name === null) return;
  await change("PATCH", "classes", { label: selected, name });
  select(name.normalize());
};

$("#remove-class").onclick = async () => {
  const [label, takes] = state.classes.find(([name]) => name === selected);
  await change("DELETE", "classes", { label });
  toast([
    "Removed ",
    named(label),
    takes > 0 && `. Its ${count(takes, "take")} can be restored from Deleted.`,
  ]);
};

$("#speaker").value = sessionStorage.speaker ?? "";
$("#speaker").oninput = () => (sessionStorage.speaker = speaker());

export const collect = {
  render,
  leave,
  keys: () =>
    state.kind === null || prompted() === null
      ? {}
      : {
          ...captures[state.kind].keys,
          u: undo,
          ArrowLeft: () => step(-1),
          ArrowRight: () => step(1),
        },
};
