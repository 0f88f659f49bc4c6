// Training with its progress, and the cross-validated confusion matrix.

import { ENOUGH_TAKES } from "./collect.js";
import { $, count, fill, html, named, percent, say, sentence } from "./dom.js";
import { change, state } from "./store.js";
import { TakeGrid } from "./takes.js";

const grid = new TakeGrid($("#cell-takes"));
let shown; // the results that the matrix was drawn from, as JSON
let opened = null; // the cell whose takes are listed

export const startTraining = () => change("POST", "training");

function advice() {
  const few = state.classes.filter(([, takes]) => takes < ENOUGH_TAKES);
  if (state.classes.filter(([, takes]) => takes).length < 2) {
    return [
      "Too few takes. ",
      html("a", { href: "#collect" }, "Collect"),
      " some for at least two classes first.",
    ];
  }
  if (!few.length) return null;
  const listed = few
    .slice(0, 6)
    .map(([label, takes], index) => [index > 0 && ", ", named(label), `\u00a0(${takes})`]);
  return [
    `It learns better from ${ENOUGH_TAKES} takes a class or more. These have fewer: `,
    listed,
    few.length > 6 ? ` and ${few.length - 6} more.` : ".",
    few.some(([, takes]) => !takes) && " A class with none is left out.",
  ];
}

function renderProgress({ phase, tasks }) {
  $("#progress").hidden = phase === "done";
  const [description, done, total] = tasks[0] ?? [];
  const fold = description === "Folds" ? `: part ${done + 1} of ${total}` : "";
  say(
    $("#progress p"),
    phase === "checking"
      ? `The model is ready. Measuring it${fold}…`
      : `${description ?? "Training"}…`,
  );
  if (total) Object.assign($("progress"), { max: total, value: done + 0.5 });
  else $("progress").removeAttribute("value");
}

function cell(truth, answer, takes, rowTotal) {
  if (!takes) return html("td");
  const onclick = (event) => {
    $("#results [aria-pressed=true]")?.setAttribute("aria-pressed", false);
    event.currentTarget.setAttribute("aria-pressed", true);
    opened = { label: truth, answer };
    render();
    $("#cell").scrollIntoView({ block: "nearest" });
  };
  const attributes = {
    class: `${truth === answer ? "hit" : "miss"} ${takes > 0.6 * rowTotal ? "strong" : ""}`,
    "--share": takes / rowTotal,
    "aria-pressed": false,
    "aria-label": `${count(takes, "take")} of ${truth} recognised as ${answer}`,
  };
  return html("td", {}, html("button", { ...attributes, onclick }, takes));
}

function matrix({ labels, confusion }) {
  const heading = (scope, label) => html("th", { scope, title: label }, named(label));
  const rows = confusion.map((row, index) => {
    const total = row.reduce((sum, takes) => sum + takes);
    const cells = row.map((takes, column) => cell(labels[index], labels[column], takes, total));
    return html("tr", {}, heading("row", labels[index]), cells);
  });
  const turned = labels.some((label) => label.length > 6);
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

function report(results) {
  const { right, samples, folds, interval, labels, classes, caveats } = results;
  const explanation =
    `${right.toLocaleString("en")} of ${count(samples, "take")} were recognised by a model that had not seen them ` +
    `(${folds}-fold cross-validation; 95% interval ${interval.map(percent).join(" to ")}). ` +
    "Expect less from other people or devices.";
  const subset =
    labels.length < classes
      ? ` It shows ${labels.length} of ${classes} classes, the most confused first.`
      : "";
  return [
    html(
      "div",
      { class: "score" },
      html("strong", {}, percent(right / samples)),
      html("p", { class: "muted" }, explanation),
    ),
    caveats.map((caveat) => html("p", { class: "notice" }, sentence(caveat))),
    html("div", { class: "scroll" }, matrix(results)),
    html(
      "p",
      { class: "small muted centred" },
      `Rows are labels and columns are answers. Choose a cell to open its takes.${subset}`,
    ),
  ];
}

function render() {
  const { phase, error, outdated, results } = state.training;
  const filled = state.classes.filter(([, takes]) => takes);
  const total = filled.reduce((sum, [, takes]) => sum + takes, 0);
  const standing = !state.trained
    ? ""
    : outdated
      ? " They have changed since training."
      : " The model has learned them.";
  say(
    $("#train-summary"),
    `${count(total, "take")} in ${count(filled.length, "class", "classes")}.${standing}`,
  );
  const tip = advice();
  if (phase === "done") fill($("#train-advice"), tip);
  $("#train-advice").hidden = !tip || phase !== "done";
  $("#train").hidden = phase !== "done";
  say($("#train span"), state.trained ? "Train again" : "Train");
  $("#train").disabled = filled.length < 2;
  const current = state.trained && !outdated;
  $("#train").classList.toggle("primary", !current);
  $("#model-actions a").classList.toggle("primary", current);
  renderProgress(state.training);
  say($("#train-error"), error && sentence(error));
  $("#model-actions").hidden = !state.trained;
  $("#download").download = `${state.name}.hmm`;

  const waiting =
    phase === "done"
      ? "Train to see how often it is right, and what it confuses."
      : "The results will appear here.";
  const wanted = JSON.stringify(results ?? waiting);
  if (wanted !== shown) {
    [shown, opened] = [wanted, null];
    fill($("#results"), results ? report(results) : html("p", { class: "empty" }, waiting));
  }
  $("#cell").hidden = !opened;
  if (opened) {
    fill(
      $("#cell-title"),
      "Takes of “",
      named(opened.label),
      "” recognised as “",
      named(opened.answer),
      "”",
    );
    grid.show(
      { ...opened, models: state.training.models },
      "These takes are no longer in the corpus.",
    );
  }
}

$("#train").onclick = startTraining;
$("#stop").onclick = () => change("DELETE", "training");

export const train = { render, leave() {}, keys: () => ({}) };
