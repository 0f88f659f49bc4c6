// Training with its progress, and the cross-validated confusion matrix.

import { ENOUGH_TAKES } from "./collect.js";
import {
  $,
  REJECT,
  count,
  download,
  fill,
  html,
  labelText,
  named,
  once,
  percent,
  say,
  sentence,
  showProgress,
  toast,
} from "./dom.js";
import { AWAY, announce, change, onChange, request, state, trouble } from "./store.js";
import { TakeGrid } from "./takes.js";

const STANDING = {
  current: "The model has learned them.",
  outdated: "They have changed since training.",
  unknown: "There is no record of which takes the model learned. Train again to be sure.",
};

const PURPOSES = {
  listen: "Print each word that the microphone hears",
  serve: "Offer the model to other programs",
};
const ADVICE_SHOWN = 12;
export const CANNOT_SPOT =
  "This model cannot pick words out of other talk. That needs the default recipe.";

const grid = new TakeGrid($("#cell-takes"));
let shown; // the results that the matrix was drawn from, as JSON
let opened = null; // the cell whose takes are listed
let advised; // the model that the advice on spotting is for
let offered; // the commands on show, as JSON

let failure = null; // of a run that the studio knows nothing of: one it refused, or never finished
let before = null; // the state that was last seen

export async function startTraining() {
  failure = null;
  try {
    await change("POST", "training");
  } catch (error) {
    if (error.message === AWAY) throw error;
    failure = error.message;
    announce();
  }
}

/** All that is wrong with the last training or with the model's file, as text. */
export function trainingErrors() {
  const { error, problem } = state.training;
  return [failure ?? (error && sentence(error)), problem && sentence(problem)]
    .filter(Boolean)
    .join("\n");
}

onChange(() => {
  if (state.training.phase !== "done") failure = null;
  else if (before && before.session !== state.session && before.training.phase !== "done")
    failure = "The studio was stopped before it had finished. Train again.";
  else if (before && before.revision !== state.revision) failure = null;
  before = state;
});

const answerText = (label) => (label === REJECT ? "Unknown" : label);

function advice() {
  const { fewest } = state.training;
  const few = state.classes.filter(({ takes }) => takes < ENOUGH_TAKES);
  if (state.classes.filter(({ takes }) => takes).length < fewest) {
    return [
      "Too few takes. ",
      html("a", { href: "#collect" }, "Collect"),
      ` some for at least ${fewest > 1 ? "two classes" : "one class"} first.`,
    ];
  }
  if (!few.length) return null;
  const listed = few
    .slice(0, 6)
    .map(({ label, takes }, index) => [index > 0 && ", ", named(label), `\u00a0(${takes})`]);
  return [
    `It learns better from ${ENOUGH_TAKES} takes a class or more. These have fewer: `,
    listed,
    few.length > 6 ? ` and ${few.length - 6} more.` : ".",
    few.some(({ takes }) => !takes) && " A class with none is left out.",
  ];
}

function renderProgress({ phase, tasks }) {
  $("#progress").hidden = phase === "done" || trouble !== null;
  const [description, done, total] = tasks[0] ?? [];
  const fold = description === "Folds" ? `: part ${done + 1} of ${total}` : "";
  showProgress(
    $("#progress"),
    phase === "checking"
      ? `The model is ready. Measuring it${fold}…`
      : `${description ?? "Training"}…`,
    done + 0.5,
    total,
  );
}

/** Which words will spot badly. It is worked out once for each model. */
async function renderSpotting({ model, spots }) {
  $("#spotting").hidden = !model || state.kind !== "audio";
  if ($("#spotting").hidden || advised === model || trouble) return;
  advised = model;
  const place = $("#spotting > div");
  if (!spots) return fill(place, html("p", { class: "notice" }, CANNOT_SPOT));
  fill(place);
  const { advice } = await request("GET", "model/advice").catch((error) => {
    advised = null;
    throw error;
  });
  if (advised !== model) return;
  const lines = advice.slice(0, ADVICE_SHOWN).map((line) => html("li", {}, `${line}.`));
  if (advice.length > ADVICE_SHOWN)
    lines.push(html("li", {}, `And ${advice.length - ADVICE_SHOWN} more.`));
  fill(
    place,
    advice.length
      ? [
          html("ul", { class: "notice" }, lines),
          html("p", { class: "small muted" }, "Longer and less alike phrases spot better."),
        ]
      : html("p", { class: "muted" }, "No word is too short, too common or too like another."),
  );
}

function renderCommands({ commands }) {
  $("#use").hidden = !Object.keys(commands).length;
  if (JSON.stringify(commands) === offered) return;
  offered = JSON.stringify(commands);
  const row = ([name, line]) => {
    const onclick = () => navigator.clipboard.writeText(line).then(() => toast("Copied"));
    return html(
      "div",
      { class: "command" },
      html("p", { class: "small muted" }, PURPOSES[name]),
      html("code", {}, line),
      html("button", { "aria-label": `Copy the ${name} command`, onclick }, "Copy"),
    );
  };
  fill($("#use > div"), Object.entries(commands).map(row));
}

function cell(truth, answer, takes, rowTotal) {
  if (!takes) return html("td");
  const onclick = (event) => {
    $("#results [aria-pressed=true]")?.setAttribute("aria-pressed", false);
    event.currentTarget.setAttribute("aria-pressed", true);
    opened = { truth, answer };
    render();
    $("#cell").scrollIntoView({ block: "nearest" });
  };
  const attributes = {
    class: `${truth === answer ? "hit" : "miss"} ${takes > 0.6 * rowTotal ? "strong" : ""}`,
    "--share": takes / rowTotal,
    "aria-pressed": false,
    "aria-label": `${count(takes, "take")} of ${labelText(truth)} recognised as ${answerText(answer)}`,
  };
  return html("td", {}, html("button", { ...attributes, onclick }, takes));
}

function matrix({ labels, confusion, rejects }) {
  const heading = (scope, label) => {
    const text = scope === "col" ? answerText(label) : labelText(label);
    const attributes = { scope, title: text, class: label === REJECT ? "aside" : null };
    return html("th", attributes, html("bdi", {}, text));
  };
  const rows = confusion.slice(0, rejects ? undefined : -1).map((row, index) => {
    const total = row.reduce((sum, takes) => sum + takes);
    const cells = row.map((takes, column) => cell(labels[index], labels[column], takes, total));
    return html("tr", {}, heading("row", labels[index]), cells);
  });
  const turned = labels.slice(0, -1).some((label) => label.length > 6);
  return html(
    "table",
    { class: `matrix ${turned ? "turned" : ""} ${labels.length > 12 ? "dense" : ""}` },
    html(
      "tr",
      {},
      html("td"),
      labels.map((label) => heading("col", label)),
    ),
    rows,
  );
}

function rejection({ unknown, rejects, rejected }) {
  return [
    unknown > 0 &&
      `${count(unknown, "take")} of your classes got “Unknown”, which counts as a miss. `,
    rejects
      ? `It rejected ${rejected.toLocaleString("en")} of ${count(rejects, "take")} of “None of these”.`
      : "To see whether it rejects other things, collect some takes of “None of these”.",
  ];
}

function report(results) {
  const { right, samples, folds, interval, labels, classes, caveats } = results;
  const explanation =
    `${right.toLocaleString("en")} of ${count(samples, "take")} were recognised by a model that had not seen them ` +
    `(${folds}-fold cross-validation; 95% interval ${interval.map(percent).join(" to ")}). ` +
    "Expect less from other people or devices.";
  const subset =
    labels.length - 1 < classes
      ? ` It shows ${labels.length - 1} of ${classes} classes, the most confused first.`
      : "";
  return [
    html(
      "div",
      { class: "score" },
      html("strong", {}, percent(right / samples)),
      html("p", { class: "muted" }, explanation),
    ),
    html("p", { id: "rejection" }, rejection(results)),
    caveats.map((caveat) => html("p", { class: "notice" }, sentence(caveat))),
    html(
      "p",
      { id: "sideways", class: "small muted centred" },
      "← Scroll sideways for more answers →",
    ),
    html("div", { class: "scroll" }, matrix(results)),
    html(
      "p",
      { class: "small muted centred" },
      `Rows are labels and columns are answers. Choose a cell to open its takes.${subset}`,
    ),
  ];
}

function hintAtScrolling() {
  const frame = $("#results .scroll");
  if (frame) $("#sideways").hidden = frame.scrollWidth <= frame.clientWidth;
}

function render() {
  const { phase, model, standing, results, privacy } = state.training;
  const filled = state.classes.filter(({ takes }) => takes);
  const total = filled.reduce((sum, { takes }) => sum + takes, 0);
  say(
    $("#train-summary"),
    `${count(total, "take")} in ${count(filled.length, "class", "classes")}. ${STANDING[standing] ?? ""}`,
  );
  const tip = advice();
  if (phase === "done") fill($("#train-advice"), tip);
  $("#train-advice").hidden = !tip || phase !== "done";
  $("#train").hidden = phase !== "done";
  say($("#train span"), model ? "Train again" : "Train");
  $("#train").disabled = filled.length < state.training.fewest;
  const current = standing === "current";
  $("#train").classList.toggle("primary", !current);
  $("#model-actions a").classList.toggle("primary", current);
  renderProgress(state.training);
  renderSpotting(state.training);
  renderCommands(state.training);
  say($("#train-error"), trainingErrors());
  $("#model-actions").hidden = $("#site").hidden = !model;
  say($("#privacy"), privacy);
  $("#stale").hidden = !results || current;

  const waiting =
    phase !== "done"
      ? "The results will appear here."
      : model
        ? "The model is ready to try, but has not been measured. That happens after each training, if it is not stopped."
        : "Train to see how often it is right, and what it confuses.";
  const wanted = JSON.stringify(results ?? waiting);
  if (wanted !== shown) {
    [shown, opened] = [wanted, null];
    fill($("#results"), results ? report(results) : html("p", { class: "empty" }, waiting));
  }
  hintAtScrolling();
  $("#cell").hidden = !opened;
  if (opened) {
    fill(
      $("#cell-title"),
      "Takes of “",
      named(opened.truth),
      "” recognised as “",
      html("bdi", {}, answerText(opened.answer)),
      "”",
    );
    grid.show({ ...opened, model }, "These takes are no longer in the corpus.");
  }
}

$("#train").onclick = once(startTraining);
$("#download").onclick = async () =>
  download(await request("GET", "model/file"), `${state.name}.hmm`);
$("#site button").onclick = async ({ target }) => {
  const show = (busy, fault) => {
    [target.disabled, $("#site progress").hidden] = [busy, !busy];
    say($("#site .bad"), fault);
  };
  show(true);
  try {
    download(await request("GET", "model/site", { patience: Infinity }), `${state.name}.zip`);
    show(false);
  } catch ({ message }) {
    show(false, message);
  }
};
addEventListener("resize", hintAtScrolling);
$("#stop").onclick = once(() => change("DELETE", "training"));

export const train = { render, leave() {}, keys: () => ({}) };
