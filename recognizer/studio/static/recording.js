// A long recording: marking a few stretches by hand, and reviewing the further ones that are found.

import { chooseClass } from "./dialogs.js";
import {
  $,
  REJECT,
  clock,
  count,
  download,
  fill,
  fromClock,
  html,
  named,
  once,
  say,
  sentence,
  showProgress,
  toast,
} from "./dom.js";
import { play } from "./monitor.js";
import { closeRecording, opened, renderOpening } from "./opening.js";
import { Review } from "./review.js";
import { address, change, classOf, contents, request, state, trouble } from "./store.js";
import { Waveform } from "./waveform.js";

const [CHIPS, LONGEST_PLAYED] = [12, 30];
const PHASES = { training: "Learning…", searching: "Searching…" };

let shownId = null; // of the recording that `waveform` and `review` show
let waveform = null;
let review = null;
let reviewing = false; // or else marking by hand
let searches; // how many of them the page has seen the end of
let listed; // what the stretches were fetched for
let marked = [];
let chips; // what the buttons for the classes were made from

const path = (part) => `recordings/${shownId}/${part}`;
const ask = (part, query) => request("GET", path(part), { query });
const editTake = (id, changes) => change("PATCH", `takes/${id}`, changes);
const fields = [...document.querySelectorAll("#stretch input")];

async function hearSelection() {
  const { start, end } = waveform.selection ?? waveform.shown;
  await play(await ask("sound", { start, end: Math.min(end, start + LONGEST_PLAYED) }));
}

const putMark = (stretches, { start, end }, classId) =>
  change("PUT", stretches, undefined, { start, end, class: classId, speaker: $("#voice").value });

/** The stretch stays selected until the studio has it. */
async function mark(stretch, classId) {
  const { id, label, replaced } = await putMark(path("stretches"), stretch, classId);
  if (waveform?.selection?.start === stretch.start) waveform.select(null);
  const action = async () => {
    await editTake(id, { deleted: true });
    for (const old of replaced) await editTake(old.id, { class: old.class, deleted: false });
  };
  toast([replaced.length ? "Marked anew, as " : "Added as a take of ", named(label)], { action });
}

function selectedMark() {
  const { start, end } = waveform?.selection ?? {};
  return marked.find((each) => each.start === start && each.end === end);
}

async function unmark() {
  const { id, label } = selectedMark() ?? {};
  if (!id) return;
  await editTake(id, { deleted: true });
  waveform.select(null);
  toast(["Removed a mark of ", named(label)], { action: () => editTake(id, { deleted: false }) });
}

function newReview() {
  const stretches = path("stretches"); // A verdict may be on its way when another is opened.
  const excerpt = ({ from, to }) => ({ start: from, end: to });
  return new Review({
    picture: (hit) => address(path("spectrogram"), excerpt(hit)),
    sound: async (hit) => URL.createObjectURL(await ask("sound", excerpt(hit))),
    async chooseLabel() {
      const chosen = await chooseClass("What is said here?");
      return chosen && { label: chosen.label, class: chosen.id };
    },
    async save(hit, verdict, before) {
      listed = null; // Whether or not it is saved, the studio has the last word.
      if (verdict) verdict.id = (await putMark(stretches, verdict, verdict.class)).id;
      if (before?.id && before.id !== verdict?.id) await editTake(before.id, { deleted: true });
    },
  });
}

async function list(recording) {
  const wanted = `${shownId} ${contents()} ${JSON.stringify(recording)}`;
  if (wanted === listed || trouble) return;
  listed = wanted;
  const answer = await ask("stretches").catch((error) => {
    listed = null;
    throw error;
  });
  if (wanted !== listed || !waveform) return;
  marked = answer.marked;
  const id = ({ start, end }) => `${recording.searches} ${start} ${end}`;
  const found = answer.found.map((hit) => ({ ...hit, id: id(hit) }));
  const open = found.filter(({ verdict }) => !verdict);
  waveform.show([...open.map((hit) => ({ ...hit, found: true })), ...marked]);
  $("#unmark").hidden = !selectedMark();
  const next = !recording.searches
    ? "Mark two or three of each word, and then find more."
    : open.length
      ? `${count(open.length, "hit awaits", "hits await")} your review.`
      : "Nothing awaits a review. Another search learns from all that you have marked.";
  say($("#hits-summary"), `${count(marked.length, "stretch", "stretches")} marked. ${next}`);
  $("#tasks [value=review]").disabled = !found.length;
  if (!review.show(found)) return void (listed = null);
  if (recording.searches !== searches || !found.length) turnTo(found.length > 0);
  searches = recording.searches;
}

function turnTo(toReview) {
  reviewing = toReview;
  if (!reviewing) review?.stop();
  $("#marking").hidden = !waveform || reviewing;
  $("#review").hidden = !waveform || !reviewing;
  if (reviewing) $(".verdicts").scrollIntoView({ block: "nearest" });
  for (const button of $("#tasks").children)
    button.ariaPressed = (button.value === "review") === reviewing;
}

function renderSelection() {
  const selection = waveform.selection;
  if (!fields.includes(document.activeElement) || !selection) {
    for (const field of fields) field.value = selection?.[field.name] ?? "";
  }
  say($("#time-error"), "");
  $("#mark-as").disabled = !selection;
  $("#unmark").hidden = !selectedMark();
}

function readTimes() {
  const [start, end] = fields.map(({ value }) => Math.round(1000 * fromClock(value)) / 1000);
  if (start < end && end <= waveform.seconds) return waveform.select({ start, end });
  waveform.selection = null;
  $("#mark-as").disabled = $("#unmark").hidden = true;
  const garbled = fields.some(({ value }) => value.trim() && Number.isNaN(fromClock(value + 0)));
  const fault =
    (garbled && "Type a time as 65.2 or 1:05.2.") ||
    ([start, end].some((time) => time > waveform.seconds) &&
      `The recording ends at ${clock(waveform.seconds)}.`) ||
    (start >= end && "The end must come after the start.");
  say($("#time-error"), fault);
}

function renderChips() {
  if (chips === contents()) return;
  chips = contents();
  const chip = (text, action) =>
    html("button", { onclick: once(() => action(waveform.selection)) }, text);
  const markAsOther = async (stretch) => {
    const chosen = await chooseClass("What is said here?");
    if (chosen) await mark(stretch, chosen.id);
  };
  fill(
    $("#mark-as .chips"),
    [...state.classes.slice(0, CHIPS), classOf(REJECT)].map(({ id, label }) =>
      chip(named(label), (stretch) => mark(stretch, id)),
    ),
    chip(state.classes.length > CHIPS ? "Other…" : "A new word…", markAsOther),
  );
}

function begin({ id, seconds }) {
  review?.stop();
  [shownId, searches, marked] = [id, 0, []];
  review = newReview();
  waveform = new Waveform({
    seconds,
    pixels: $("#finding").clientWidth,
    peaks: async (start, end, columns) => (await ask("wave", { start, end, columns })).peaks,
    onSelect: renderSelection,
  });
  fill($("#waveform"), waveform.node);
  fill($("#review"), review.node);
  $("#voice").value = sessionStorage[`speaker ${id}`] ?? "";
  renderSelection();
  turnTo(false);
}

function render() {
  const recording = opened();
  fill($("#recording-title"), recording ? html("bdi", {}, recording.name) : "A long recording");
  say($("#recording-error"), recording?.error && sentence(recording.error));
  $("#finding").hidden = $("#hits-summary").hidden = $("#close-recording").hidden = !recording;
  $("#choose-recording").className = recording ? "quiet" : "primary";
  renderOpening();
  if (!recording) return ((waveform = shownId = null), turnTo(false));
  if (recording.id !== shownId) begin(recording);

  const { phase, tasks, transcript, own } = recording;
  const working = phase in PHASES && !trouble;
  const [, done, total] = (phase === "searching" && tasks[0]) || [];
  if (working) showProgress($("#searching"), PHASES[phase], done, total);
  $("#searching").hidden = !working;
  $("#find").hidden = working;
  $("#find").disabled = !state.classes.some(({ takes }) => takes);
  say($("#find span"), recording.searches ? "Learn and search again" : "Find more");
  fill($("#write-back"), html("bdi", {}, `Save ${own ? "a copy of" : "as"} ${transcript}`));
  renderChips();
  list(recording);
}

/** Verdicts that are on their way come first. */
async function search() {
  if ($("#find").hidden || $("#find").disabled) return;
  await review.saved();
  await change("POST", path("search"));
}

$("#stretch").oninput = readTimes;
$("#voice").oninput = ({ target }) => (sessionStorage[`speaker ${shownId}`] = target.value);
$("#play-stretch").onclick = hearSelection;
$("#unmark").onclick = once(unmark);
$("#find").onclick = once(search);
$("#searching button").onclick = once(() => change("DELETE", path("search")));
$("#write-back").onclick = once(async () => {
  await review.saved();
  download(await ask("transcript"), opened().transcript);
});
$("#close-recording").onclick = once(() => review.saved().then(closeRecording));
for (const button of $("#tasks").children) button.onclick = () => turnTo(button.value === "review");

const MARKING_KEYS = {
  " ": hearSelection,
  Escape: () => waveform.select(null),
  Delete: unmark,
  Backspace: unmark,
  ArrowLeft: () => waveform.step(-1),
  ArrowRight: () => waveform.step(1),
};

export const recording = {
  step: "collect",
  render,
  leave: () => review?.stop(),
  busy: () => review?.busy,
  keys: () => (waveform ? { ...(reviewing ? review.keys : MARKING_KEYS), l: search } : {}),
};
