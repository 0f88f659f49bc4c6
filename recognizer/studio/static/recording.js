// A long recording: marking a few stretches, and deciding on the further ones that are found.

import { speaker } from "./collect.js";
import { chooseClass } from "./dialogs.js";
import {
  $,
  REJECT,
  clock,
  count,
  fill,
  html,
  named,
  once,
  say,
  sentence,
  showProgress,
  toast,
} from "./dom.js";
import { play } from "./monitor.js";
import { announce, change, classOf, contents, refresh, request, state, trouble } from "./store.js";
import { Waveform } from "./waveform.js";

const PIECE_BYTES = 2 * 2 ** 20;
const [CHIPS, HITS_SHOWN, LONGEST_PLAYED] = [12, 8, 30];
const LEAD_IN = 0.2; // seconds on each side, without which a hit is hard to make out
const PHASES = {
  arriving: "The recording has not all arrived. Open it again.",
  reading: "Reading the recording…",
  training: "Learning the takes…",
  searching: "Searching…",
};

let sending = null; // the upload under way: its `id`, and the `share` that is sent
let waveform = null;
let shownId = null; // of the recording that `waveform` shows
let listed; // what the stretches were fetched for
let found = null; // the hits that await a decision; null before a search
let chips; // what the buttons for the classes were made from

const ask = (method, path, query) => request(method, `recordings/${shownId}/${path}`, { query });
const hear = async ({ start, end }) =>
  play(await ask("GET", "sound", { start, end: Math.min(end, start + LONGEST_PLAYED) }));
const hearSelection = () => waveform && hear(waveform.selection ?? waveform.shown);

async function open(file) {
  const upload = (sending = { id: crypto.randomUUID(), share: 0 });
  const path = `recordings/${upload.id}`;
  try {
    await change("PUT", path, { name: file.name, size: file.size });
    location.hash = "recording";
    for (let offset = 0; offset < file.size && sending === upload; offset += PIECE_BYTES) {
      const body = file.slice(offset, offset + PIECE_BYTES);
      await request("PUT", `${path}/content`, { query: { offset }, body });
      upload.share = (offset + body.size) / file.size;
      announce();
    }
    await refresh();
  } catch (error) {
    if (sending === upload) throw error;
  } finally {
    if (sending === upload) sending = null;
    announce();
  }
}

/** The stretch stays selected, or listed, until the studio has it. */
async function mark({ start, end }, classId) {
  const take = await ask("PUT", "stretches", { start, end, class: classId, speaker: speaker() });
  if (waveform?.selection?.start === start) waveform.select(null);
  toast(["Added as a take of ", named(take.label)], {
    action: () => change("PATCH", `takes/${take.id}`, { deleted: true }),
  });
  await refresh();
}

async function markAsOther(stretch) {
  const chosen = await chooseClass("What is said here?");
  if (chosen) await mark(stretch, chosen.id);
}

function audition(hit) {
  waveform.select(hit);
  const start = Math.max(hit.start - LEAD_IN, 0);
  return hear({ start, end: Math.min(hit.end + LEAD_IN, waveform.seconds) });
}

function hitRow(hit) {
  const { label } = classOf(hit.class);
  const button = (text, action) =>
    html("button", { "data-key": `${text} ${hit.start}`, onclick: once(action) }, text);
  return html(
    "li",
    {},
    html(
      "span",
      { class: "what" },
      named(label),
      html("span", { class: "small muted" }, clock(hit.start)),
    ),
    html(
      "span",
      { class: "row" },
      button("Play", () => audition(hit)),
      button("Yes", () => mark(hit, hit.class)),
      button("No", () => mark(hit, REJECT)),
      button("Other…", () => markAsOther(hit)),
    ),
  );
}

async function list() {
  const wanted = `${shownId} ${contents()} ${state.recording.phase} ${state.recording.searches}`;
  if (wanted === listed || trouble) return;
  listed = wanted;
  const answer = await ask("GET", "stretches").catch((error) => {
    listed = null;
    throw error;
  });
  if (wanted !== listed || !waveform) return;
  found = answer.found?.filter((hit) => classOf(hit.class)) ?? null;
  const doubtful = (found ?? []).map((hit) => ({ ...hit, ...classOf(hit.class), found: true }));
  waveform.show([...doubtful, ...answer.marked]);
  fill($("#hits"), found?.slice(0, HITS_SHOWN).map(hitRow));
  const marked = `${count(answer.marked.length, "stretch", "stretches")} marked. `;
  const next = !found
    ? "Mark two or three of each word, and then find more."
    : found.length
      ? `${count(found.length, "more awaits", "more await")} your decision, the likeliest first. “No” keeps it as something to reject.`
      : "Nothing more awaits a decision. Another search learns from all that you have marked.";
  say($("#hits-summary"), marked + next);
}

function renderSelection() {
  const selection = waveform?.selection;
  for (const input of document.querySelectorAll("#stretch input")) {
    if (input !== document.activeElement) input.value = selection?.[input.name] ?? "";
  }
  $("#mark-as").disabled = !selection;
}

function renderChips() {
  if (chips === contents()) return;
  chips = contents();
  const chip = (text, action) =>
    html("button", { onclick: once(() => action(waveform.selection)) }, text);
  fill(
    $("#mark-as .chips"),
    [...state.classes.slice(0, CHIPS), classOf(REJECT)].map(({ id, label }) =>
      chip(named(label), (stretch) => mark(stretch, id)),
    ),
    chip(state.classes.length > CHIPS ? "Other…" : "A new word…", markAsOther),
  );
}

function render() {
  const { id = null, name, seconds, phase, tasks, error } = state.recording ?? {};
  const uploading = phase === "arriving" && sending?.id === id;
  const stalled = phase === "arriving" && !uploading;
  fill($("#recording-title"), id ? html("bdi", {}, name) : "A long recording");
  $("#no-recording").hidden = id !== null;
  $("#close-recording").hidden = id === null;
  say($("#recording-error"), stalled ? PHASES.arriving : error && sentence(error));
  $("#marking").hidden = $("#finding").hidden = !seconds;

  const working = id !== null && phase !== "done" && !stalled && !trouble;
  const [, done, total] = uploading
    ? [null, sending.share, 1]
    : phase === "searching"
      ? (tasks[0] ?? [])
      : [];
  for (const [node, shown] of [
    [$("#opening"), working && !seconds],
    [$("#searching"), working && seconds > 0],
  ]) {
    node.hidden = !shown;
    if (shown)
      showProgress(node, uploading ? "Opening the recording…" : PHASES[phase], done, total);
  }
  $("#find").hidden = working;
  $("#find").disabled = !state.classes.some(({ takes }) => takes);

  if (!seconds) return void (waveform = shownId = found = null);
  if (id !== shownId) {
    [shownId, found] = [id, null];
    waveform = new Waveform({
      seconds,
      pixels: $("#marking").clientWidth,
      peaks: async (start, end, columns) =>
        (await ask("GET", "wave", { start, end, columns })).peaks,
      onSelect: renderSelection,
    });
    fill($("#waveform"), waveform.node);
    fill($("#hits"));
    renderSelection();
  }
  renderChips();
  list();
}

$("#stretch").onchange = () => {
  const [start, end] = [...document.querySelectorAll("#stretch input")].map((x) => x.valueAsNumber);
  if (start >= 0 && start < end && end <= waveform.seconds) return waveform.select({ start, end });
  waveform.selection = null;
  $("#mark-as").disabled = true;
};
$("#play-stretch").onclick = hearSelection;
$("#find").onclick = once(() => change("POST", `recordings/${shownId}/search`));
$("#searching button").onclick = once(() => change("DELETE", `recordings/${shownId}/search`));
$("#close-recording").onclick = async () => {
  sending = null;
  await change("DELETE", `recordings/${state.recording.id}`);
  location.hash = "collect";
};

$("#choose-recording").onclick = () => $("#recording-file").click();
$("#recording-file").onchange = ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) open(file);
};

// Left to the browser, a dropped file would take the page's place.
const hasFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  const { files } = event.dataTransfer;
  if (files.length === 1) open(files[0]);
  else toast("Drop one recording at a time.", { bad: true });
});

export const recording = {
  step: "collect",
  render,
  leave() {},
  keys: () =>
    waveform
      ? {
          " ": hearSelection,
          Escape: () => waveform.select(null),
          ArrowLeft: () => waveform.step(-1),
          ArrowRight: () => waveform.step(1),
        }
      : {},
};
