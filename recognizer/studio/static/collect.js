// Naming classes, and prompting for takes of them.

import { askName } from "./ask.js";
import { classChoices } from "./dialogs.js";
import { $, REJECT, count, fill, html, named, once, say, toast } from "./dom.js";
import { Pad } from "./pad.js";
import { Recorder } from "./recorder.js";
import { NewTake } from "./saving.js";
import { change, classOf, contents, state } from "./store.js";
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

// Classes go by their ids, so that nothing here is upset by a new name.
let selected = ALL; // or DELETED, or a class
let turn = null; // the class whose turn it is, while all are selected
let asked = null; // the class that the prompt shows, to which a take under way belongs
let listed; // what the list of classes shows
const made = []; // each take since the page was opened, for undoing
const grid = new TakeGrid($("#takes"));
const options = { onSample: save, keepGoing: () => $("#hands-free").checked };
const captures = {
  audio: new Recorder({
    ...options,
    anySound: () => asked === REJECT,
    words: () => (asked === REJECT ? Infinity : classOf(asked)?.label.split(/[\s_-]+/).length),
  }),
  ink: new Pad(options),
};

const ids = () => state.classes.map(({ id }) => id);
const prompted = () => (selected === ALL ? turn : selected === DELETED ? null : selected);
export const speaker = () => $("#speaker").value.trim();

/** The class with the fewest takes once `after` has one more; of several, the next in the list. */
function neediest(after = null) {
  const start = ids().indexOf(after) + 1;
  const takes = (each) => each.takes + (each.id === after);
  const order = [...state.classes.slice(start), ...state.classes.slice(0, start)];
  return order.toSorted((one, other) => takes(one) - takes(other))[0]?.id ?? null;
}

async function save(sample, doubt) {
  const take = new NewTake(sample, asked, speaker());
  made.push(take);
  // The next prompt shows at once, since the next take may start before this one is saved.
  if (turn === asked) turn = neediest(asked);
  render();
  const saved = await take.save();
  if (saved && doubt)
    toast(["That take of ", named(saved.label), ` ${doubt}.`], {
      verb: "Delete it",
      action: () => withdraw(take),
    });
}

/** Delete a take of this page's, and prompt for it again. */
async function withdraw(take) {
  // A save that seemed to fail may have reached the disk, so it is seen through first.
  const saved = await take.save();
  if (!saved) return;
  if (!captures[state.kind].busy) turn = take.classId;
  await deleteTake(saved, () => (take.withdrawn = false));
  take.withdrawn = true;
}

let undoing = Promise.resolve();

/** Presses queue up, so that each has a take of its own and one that fails skips none. */
function undo() {
  const candidates = [...made];
  const next = () => {
    const take = candidates.findLast((each) => !each.withdrawn);
    return take && withdraw(take);
  };
  undoing = undoing.then(next, next);
}

function select(choice) {
  // A choice also ends the wait for a take of a class that has been removed.
  if (asked !== null && !classOf(asked)) (captures[state.kind].flush(), (asked = null));
  selected = choice;
  render();
}

function step(by) {
  const next = ids().at((ids().indexOf(prompted()) + by) % ids().length);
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
  const wanted = `${String(selected)} ${contents()}`;
  if (wanted === listed) return;
  listed = wanted;
  fill(
    $("#classes"),
    row(ALL, html("span", {}, "All, in turn"), total),
    state.classes.map(({ id, label, takes }) => row(id, named(label), takes, "class")),
    row(REJECT, named(REJECT), state.rejects, "aside"),
    row(DELETED, html("span", {}, "Deleted"), state.deleted, "aside"),
  );
  $("#history").hidden = !state.history.length;
  fill($("#history ol"), state.history.map(historyRow));
}

function historyRow({ id, time, label, into }) {
  const what = into ? ["Merged ", named(label), " into ", named(into)] : ["Removed ", named(label)];
  const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return html(
    "li",
    {},
    html(
      "span",
      { class: "what small" },
      html("span", {}, what),
      html("span", { class: "muted" }, when),
    ),
    html(
      "button",
      { "aria-label": `Bring back ${label}`, onclick: once(restoring(id, time)) },
      "Undo",
    ),
  );
}

function renderPrompt(wording) {
  const { label = null, takes } = classOf(asked) ?? {};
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

  const classes = ids();
  const [wording, capture] = [WORDING[state.kind], captures[state.kind]];
  // Another tab may merge or remove the class that a take is under way for.
  [selected, turn, asked] = [selected, turn, asked].map((id) => state.merged[id] ?? id);
  if (![ALL, DELETED, REJECT, ...classes].includes(selected)) selected = ALL;
  if (!classes.includes(turn) && !(turn === asked && capture.busy)) turn = neediest();
  const total = state.classes.reduce((sum, { takes }) => sum + takes, state.rejects);
  const removed = asked !== null && !classOf(asked);
  if (!(removed && capture.busy)) {
    // Whoever is still saying that word must not fill another class with it.
    if (removed) capture.stop();
    if (prompted() !== asked) capture.flush();
    asked = prompted();
    renderPrompt(wording);
  }
  renderClasses(total);
  say(
    $("#long-recording"),
    state.kind === "audio" &&
      (state.recordings.length ? "Back to the long recording" : "Mark a long recording"),
  );
  $("#typed-word").hidden = state.kind !== "audio";
  $("#other-kind").textContent = wording.other;
  $("#other-kind").hidden = total + state.deleted > 0;

  if (!capture.node.isConnected) fill($("#collect-capture"), capture.node);
  if (asked === null) capture.stop();
  $("#booth").hidden = selected === DELETED;
  $("#collect-capture").hidden = $("#booth .foot").hidden = asked === null;
  $("#hands-free + span").textContent = wording.handsFree;
  $("#skip").hidden = classes.length < 2;
  $("#go-train").hidden =
    classes.length < state.training.fewest ||
    state.classes.some(({ takes }) => takes < ENOUGH_TAKES);

  $("#class-actions").hidden = !classes.includes(selected);
  if (selected === DELETED) {
    fill($("#takes-title"), "Deleted takes");
    grid.show({ deleted: 1 }, "Deleted takes wait here, out of training, until you restore them.");
  } else {
    fill(
      $("#takes-title"),
      selected === ALL ? "Takes" : ["Takes of ", named(classOf(selected).label)],
    );
    grid.show(
      selected === ALL ? {} : { class: selected },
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
  for (const capture of Object.values(captures)) {
    capture.flush();
    capture.stop();
  }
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
  await change("POST", "classes", { label }).catch((error) => {
    input.value ||= label;
    throw error;
  });
  if (!captures[state.kind].busy) turn = neediest();
  render();
};

$("#typed-word").onsubmit = async (event) => {
  event.preventDefault();
  const [word, language, button] = event.target.elements;
  button.disabled = true; // which also keeps Enter from sending it twice
  const request = change("POST", "words", { word: word.value, language: language.value });
  const said = await request.finally(() => (button.disabled = false));
  word.value = "";
  fill($("#typed-word p"), named(said.label), ` is read as /${said.ipa}/, or [[${said.phonemes}]]`);
};

const restoring =
  (id, time = "") =>
  () =>
    change("POST", `classes/${id}/restore`, undefined, { time }).then(() => select(id));

$("#rename-class").onclick = async () => {
  const { id, label } = classOf(selected);
  const answer = await askName("Rename the class, or merge it into another", {
    choices: classChoices().filter((other) => other.id !== id),
    value: label,
    verbs: { pick: "Merge into", coin: "Rename to" },
    complete: false,
    async act(to) {
      if (to.id) await change("POST", `classes/${id}/merge`, { into: to.id });
      else await change("PATCH", `classes/${id}`, { label: to.label });
      return to;
    },
  });
  if (!answer) return;
  // The dialog has handed the focus back, and Space would open it again.
  $("#rename-class").blur();
  if (!answer.id) return;
  select(answer.id);
  toast(["Merged ", named(label), " into ", named(answer.label)], { action: restoring(id) });
};

$("#remove-class").onclick = once(async () => {
  const { id, label, takes } = classOf(selected);
  await change("DELETE", `classes/${id}`);
  toast(["Removed ", named(label), takes > 0 && ` and its ${count(takes, "take")}`], {
    action: restoring(id),
  });
});

// Each view that makes takes shows the name that they get.
const givers = document.querySelectorAll(".giver");
for (const field of givers) {
  field.value = sessionStorage.speaker ?? "";
  field.oninput = () => {
    sessionStorage.speaker = field.value;
    for (const other of givers) if (other !== field) other.value = field.value;
  };
}

export const collect = {
  render,
  leave,
  busy: () => Object.values(captures).some((capture) => capture.busy),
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
