// Trying a model live, and turning its mistakes into takes.

import { speaker } from "./collect.js";
import { $, REJECT, count, fill, html, named, percent, say, toast } from "./dom.js";
import { Pad } from "./pad.js";
import { alignment } from "./pictures.js";
import { Recorder } from "./recorder.js";
import { change, labels, refresh, request, saveTake, state } from "./store.js";
import { chooseLabel } from "./takes.js";
import { startTraining } from "./train.js";

const OWN = "";
const CHIPS = 8;
const captures = {
  audio: new Recorder({ onSample: recognize }),
  ink: new Pad({ onSample: recognize, live: true }),
};

let starter = null; // the starter model's name, or OWN
let model = null; // its description
let described; // which model that was asked for
let latest = null; // the last sample, so that a slow answer cannot replace a newer one
let names = "";

async function recognize(sample) {
  latest = sample;
  $("#correction").hidden = true;
  if (!sample) return showAnswer(null);
  $("#trial").ariaBusy = true;
  try {
    const answer = await request("POST", "recognize", { query: { starter }, body: sample });
    if (sample === latest) showAnswer(answer, sample);
  } catch (error) {
    if (sample === latest) showAnswer(null);
    throw error;
  }
}

function showAnswer(answer, sample) {
  $("#trial").ariaBusy = false;
  $("#alignment").hidden = !answer;
  $("#correction").hidden = !answer || starter !== OWN;
  if (!answer) {
    fill($("#verdict"), html("p", { class: "empty" }, "The best answers will appear here."));
    return fill($("#alternatives"));
  }
  const { label, alternatives, threshold } = answer;
  const detail =
    label === null
      ? `Nothing reached ${percent(threshold)} confidence`
      : `${percent(alternatives[0].confidence)} confident`;
  fill(
    $("#verdict"),
    html(
      "p",
      { class: label === null ? "word unknown" : "word" },
      label === null ? "Unknown" : html("bdi", {}, label),
    ),
    html("p", { class: "muted" }, detail),
  );
  showPath(answer, alternatives[0]);

  const likely = [...new Set([...alternatives.map((each) => each.label), ...labels()])];
  const chip = (name) => html("button", { onclick: () => addTake(sample, name) }, named(name));
  const other = async () => addTake(sample, await chooseLabel("What was it?"));
  fill(
    $("#correction"),
    html("p", { class: "small muted" }, "Wrong or unsure? Add it to the corpus as:"),
    html(
      "div",
      { class: "chips" },
      [...likely.slice(0, CHIPS), REJECT].map(chip),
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

async function addTake(sample, label) {
  if (label === null) return;
  captures.ink.clear();
  fill($("#correction"), html("p", { class: "muted" }, "Adding it…"));
  const take = await saveTake({ sample, label, speaker: speaker() }).finally(
    () => ($("#correction").hidden = true),
  );
  toast(["Added as a take of ", named(label)], {
    undo: () => change("PATCH", `takes/${take.id}`, { deleted: true }),
  });
  await refresh();
}

async function describe(wanted) {
  const description = await request("GET", "model", { query: { starter } });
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
  if (!captures[kind].node.isConnected) fill($("#try-capture"), captures[kind].node);
}

function choose(name) {
  leave();
  captures.ink.clear();
  [starter, model] = [name, null];
  $("#model").value = name;
  fill($("#try-capture"));
  recognize(null);
}

function render() {
  const available = [...(state.trained ? [OWN] : []), ...state.starters];
  $("#no-model").hidden = available.length > 0;
  $("#trial").hidden = !available.length;
  if (!available.length) return;
  if (names !== JSON.stringify(available)) {
    names = JSON.stringify(available);
    fill(
      $("#model"),
      available.map((value) =>
        html("option", { value }, value === OWN ? "Your own" : `Starter: ${value}`),
      ),
    );
    choose(available[0]);
  }
  const { outdated, phase, models } = state.training;
  const wanted = `${starter} ${models}`;
  if (wanted !== described) describe((described = wanted));
  $("#outdated").hidden = starter !== OWN || !(outdated || phase === "training");
  $("#outdated button").hidden = phase === "training";
  say(
    $("#outdated span"),
    phase === "training" ? "Training a new model…" : "The takes have changed since training.",
  );
}

function leave() {
  Object.values(captures).forEach((capture) => capture.stop());
}

$("#model").onchange = (event) => (choose(event.target.value), render());
$("#outdated button").onclick = startTraining;

export const trial = { render, leave, keys: () => (model ? captures[model.kind].keys : {}) };
