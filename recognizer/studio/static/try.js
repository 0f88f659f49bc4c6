// Trying a model live, and turning its mistakes into takes.

import { speaker } from "./collect.js";
import { addDetection, ageDetections, clearDetections } from "./detections.js";
import { chooseClass } from "./dialogs.js";
import { $, REJECT, count, fill, html, named, once, percent, say, toast } from "./dom.js";
import { Listener } from "./listener.js";
import { Pad } from "./pad.js";
import { alignment, colour } from "./pictures.js";
import { Recorder } from "./recorder.js";
import { NewTake } from "./saving.js";
import { change, classOf, contents, request, state, trouble } from "./store.js";
import { CANNOT_SPOT, startTraining, trainingErrors } from "./train.js";

const OWN = "";
const CHIPS = 8;
const BEHIND = {
  outdated: "The takes have changed since training.",
  unknown: "There is no record of which takes this model learned.",
};
const pad = new Pad({ onSample: recognize, live: true });
const listener = new Listener({ starter: () => starter, onWord: showDetection });
// For each kind of model: one sample at a time, and then going on.
const MODES = {
  audio: [
    { name: "One word", capture: new Recorder({ onSample: recognize }) },
    { name: "Keep listening", capture: listener },
  ],
  ink: [
    { name: "One symbol", capture: pad },
    { name: "A string", capture: pad, strings: true },
  ],
};

let starter = null; // the starter model's name, or OWN
let model = null; // its description
let described; // which model that was asked for
let latest = null; // the last sample, so that a slow answer cannot replace a newer one
let correctable = null; // the answer on show and its sample, until that is added to the corpus
let offered; // the state of the corpus that its corrections were drawn from
let names = "";
let mode = null; // one of the model's MODES

async function recognize(sample) {
  latest = sample;
  offerCorrection(null);
  if (!sample) return showAnswer(null);
  const question = () => JSON.stringify([described, mode.name, $("#leftward input").checked]);
  const asked = question();
  const wanted = () => sample === latest && asked === question();
  const right_to_left = $("#leftward input").checked ? 1 : "";
  $("#trial").ariaBusy = true;
  try {
    const answer = await request("POST", mode.strings ? "read" : "recognize", {
      query: { starter, right_to_left },
      body: sample,
      patience: Infinity,
    });
    if (wanted()) (mode.strings ? showString : showAnswer)(answer, sample);
  } catch (error) {
    if (wanted()) showAnswer(null);
    throw error;
  }
}

function showVerdict(label, detail) {
  const word = () =>
    label === null
      ? html("p", { class: "word unknown" }, "Unknown")
      : html("p", { class: "word" }, html("bdi", {}, label));
  for (const place of [$("#verdict"), $("#short-verdict")]) {
    fill(place, word(), html("p", { class: "muted" }, detail));
  }
}

function showDetection(word) {
  showVerdict(word.label, `${percent(word.confidence)} confident`);
  addDetection(word, starter === OWN);
}

function showString({ label, confidence, symbols }, { strokes }) {
  showAnswer(null);
  showVerdict(label, label === null ? "A symbol is in doubt" : `${percent(confidence)} confident`);
  pad.mark(symbols, strokes);
  const row = ({ label, strokes, confidence }, index) =>
    html(
      "li",
      { class: "symbol" },
      named(label),
      html(
        "span",
        { class: "small muted" },
        `${strokes.length > 1 ? "strokes" : "stroke"} ${strokes.map((number) => number + 1).join(", ")}`,
      ),
      html("span", { class: "bar", "--filled": confidence, "--tint": colour(index) }),
      html("span", {}, percent(confidence)),
    );
  fill($("#alternatives"), symbols.map(row));
}

function showAnswer(answer, sample) {
  pad.mark([]);
  $("#trial").ariaBusy = false;
  $("#alignment").hidden = !answer;
  offerCorrection(answer && starter === OWN ? { answer, sample } : null);
  if (!answer) {
    fill($("#short-verdict"), html("p", { class: "muted" }, "The answer will appear here."));
    const awaited = mode?.capture === listener ? "Each word that it hears" : "The best answers";
    fill($("#verdict"), html("p", { class: "empty" }, `${awaited} will appear here.`));
    return fill($("#alternatives"));
  }
  const { label, alternatives, threshold } = answer;
  const detail =
    label === null
      ? `Nothing reached ${percent(threshold)} confidence`
      : `${percent(alternatives[0].confidence)} confident`;
  showVerdict(label, detail);
  showPath(answer, alternatives[0]);
}

/** The model speaks of the classes as they were when it learned them; this, as they are now. */
function offerCorrection(trial) {
  [correctable, offered] = [trial, contents()];
  $("#correction").hidden = !trial;
  if (!trial) return;
  const ids = [
    ...trial.answer.alternatives.map((each) => each.class),
    ...state.classes.map(({ id }) => id),
  ];
  const likely = [...new Set(ids)].filter((id) => id !== REJECT && classOf(id));
  const chip = ({ id, label }) =>
    html("button", { onclick: once(() => addTake(trial.sample, id)) }, named(label));
  const other = async () => {
    const chosen = await chooseClass("What was it?");
    if (chosen) await addTake(trial.sample, chosen.id);
  };
  fill(
    $("#correction"),
    html("p", { class: "small muted" }, "Wrong or unsure? Add it to the corpus as:"),
    html(
      "div",
      { class: "chips" },
      [...likely.slice(0, CHIPS), REJECT].map(classOf).map(chip),
      html("button", { onclick: other }, "Other…"),
    ),
  );
}

function showPath(answer, chosen) {
  const row = (path, index) => {
    const attributes = {
      "aria-pressed": path === chosen,
      "data-key": `answer${index}`,
      onclick: () => showPath(answer, path),
    };
    const bar = html("span", { class: "bar", "--filled": path.confidence });
    return html(
      "li",
      {},
      html(
        "button",
        attributes,
        named(path.label),
        bar,
        " ",
        html("span", {}, percent(path.confidence)),
      ),
    );
  };
  fill($("#alternatives"), answer.alternatives.map(row));
  fill($("#alignment-title"), "Alignment with “", named(chosen.label), "”");
  fill($("#alignment > div"), alignment(answer.picture, chosen));
}

async function addTake(sample, classId) {
  pad.clear();
  latest = null;
  offerCorrection(null);
  const take = await new NewTake(sample, classId, speaker()).save();
  if (take)
    toast(["Added as a take of ", named(take.label)], {
      action: () => change("PATCH", `takes/${take.id}`, { deleted: true }),
    });
}

/** Show another model. The last one's answer goes, and its sample is put to this one. */
async function describe(wanted) {
  if (described) ageDetections();
  described = wanted;
  showAnswer(null);
  const description = await request("GET", "model", { query: { starter } }).catch((error) => {
    described = null;
    throw error;
  });
  if (wanted !== described) return;
  model = description;
  const { kind, classes, labels: some, credit } = model;
  $("#try-title").textContent = kind === "ink" ? "Draw something" : "Say something";
  $("#trial").dataset.model = kind;
  const listed = some.map((label, index) => [index > 0 && " · ", named(label)]);
  fill(
    $("#vocabulary"),
    classes > some.length
      ? [`It knows ${count(classes, "class", "classes")}: `, listed, " …"]
      : listed,
  );
  say($("#credit"), credit);
  renderMode();
  listener.reconnect();
  await recognize(latest);
}

function renderMode() {
  const modes = MODES[model.kind];
  if (!modes.includes(mode)) {
    leave();
    mode = modes[0];
  }
  const chip = (each) => {
    const onclick = () => {
      if (each === mode) return;
      leave();
      clearDetections();
      mode = each;
      renderMode();
      recognize(each.capture === pad ? latest : null);
    };
    return html(
      "button",
      { "aria-pressed": each === mode, "data-key": each.name, onclick },
      each.name,
    );
  };
  fill($("#modes"), modes.map(chip));
  $("#leftward").hidden = !mode.strings;
  $("#trial").classList.toggle("strings", Boolean(mode.strings));
  const unable = mode.capture === listener && !model.spots;
  if (unable) listener.stop();
  say($("#cannot-spot"), unable && CANNOT_SPOT);
  $("#try-capture").hidden = unable;
  if (!mode.capture.node.isConnected) fill($("#try-capture"), mode.capture.node);
}

function choose(name) {
  leave();
  pad.clear();
  clearDetections();
  [starter, model, described] = [name, null, null];
  $("#model").value = sessionStorage.model = name;
  $("#try-giver").hidden = name !== OWN;
  fill($("#try-capture"));
  fill($("#modes"));
  recognize(null);
}

function render() {
  const { model: own, standing, phase } = state.training;
  say($("#try-error"), trainingErrors());
  const available = [...(own ? [OWN] : []), ...state.starters];
  $("#no-model").hidden = available.length > 0;
  $("#trial").hidden = !available.length;
  if (!available.length) return leave();
  if (names !== JSON.stringify(available)) {
    // A reload keeps the choice, and a model that has just been trained is tried at once.
    const kept = !names && available.includes(sessionStorage.model);
    names = JSON.stringify(available);
    fill(
      $("#model"),
      available.map((value) =>
        html("option", { value }, value === OWN ? "Your own" : `Starter: ${value}`),
      ),
    );
    choose(kept ? sessionStorage.model : available[0]);
  }
  const wanted = starter === OWN ? own : starter;
  if (wanted !== described && !trouble) describe(wanted);
  if (offered !== contents()) offerCorrection(correctable);
  const training = phase === "training" && !trouble;
  $("#outdated").hidden = starter !== OWN || !(training || standing in BEHIND);
  $("#outdated button").hidden = training;
  say($("#outdated span"), training ? "Training a new model…" : BEHIND[standing]);
}

function leave() {
  mode?.capture.stop();
}

$("#model").onchange = (event) => (choose(event.target.value), render());
$("#leftward input").onchange = () => recognize(latest);
$("#outdated button").onclick = startTraining;

const keys = () => (model && !$("#try-capture").hidden ? mode.capture.keys : {});

export const trial = { render, leave, keys };
