// Opening a long recording and its transcript. A tab keeps its recording until another has been read.

import { $, fill, html, once, showProgress, toast } from "./dom.js";
import { announce, change, onChange, refresh, request, state } from "./store.js";

const PIECE_BYTES = 2 * 2 ** 20;

let opening = null; // its `id`, the `share` that is sent, and what follows `onRead`
let uploaded; // the id of the last recording that this page has opened
let offered; // what the list of recordings was made from

const withId = (id) => state.recordings.find((each) => each.id === id);
const isTranscript = ({ name }) => /\.(eaf|textgrid)$/i.test(name);
const close = (id) => change("DELETE", `recordings/${id}`);

/** This tab's recording, if it has one. */
export const opened = () => withId(sessionStorage.recording);

export const closeRecording = () => close(sessionStorage.recording);

async function send(file, path, query, onPiece = () => true) {
  for (let offset = 0; offset < file.size || !offset; offset += PIECE_BYTES) {
    const body = file.slice(offset, offset + PIECE_BYTES);
    await request("PUT", path, { query: { ...query, offset }, body });
    if (!onPiece((offset + body.size) / file.size)) return;
  }
}

async function attach(file, id) {
  const query = { name: file.name, size: file.size, upload: crypto.randomUUID() };
  await send(file, `recordings/${id}/transcript`, query);
  await refresh();
}

/** `file` is the user's, or only the `name` of one of the corpus's own. */
async function open(file, transcript) {
  opening?.onRead?.();
  const own = (opening = { id: crypto.randomUUID(), share: 0 });
  const [path, before] = [`recordings/${own.id}`, opened()];
  try {
    await change("PUT", path, { name: file.name, size: file.size });
    location.hash = "recording";
    const onPiece = (share) => ((own.share = share), announce(), opening === own);
    if (file.size) await send(file, `${path}/content`, {}, onPiece);
    if (opening === own)
      await new Promise((resolve) => ((own.onRead = resolve), refresh().then(announce)));
    if (opening !== own) return;
    const { error } = withId(own.id) ?? { error: "The studio was stopped; open the file again" };
    if (error) throw new Error(`${error}.`);
    if (transcript) await attach(transcript, own.id);
    sessionStorage.recording = own.id;
    // A tab that is duplicated, or goes on with another's recording, does not close that.
    const mine = before && before.id === uploaded;
    uploaded = own.id;
    if (mine) await close(before.id);
  } finally {
    if (opening === own) opening = null;
    announce();
    if (sessionStorage.recording !== own.id && withId(own.id)) await close(own.id);
  }
}

onChange(() => (withId(opening?.id)?.phase ?? "done") === "done" && opening?.onRead?.());

function openFiles(files) {
  const [transcripts, sounds] = [true, false].map((x) =>
    files.filter((f) => isTranscript(f) === x),
  );
  if (transcripts.length > 1 || sounds.length > 1)
    toast("Open one recording at a time, with its transcript if it has one.", { bad: true });
  else if (sounds.length) open(sounds[0], transcripts[0]);
  else if (opened()) attach(transcripts[0], opened().id);
  else toast("Open the recording with its transcript, or before it.", { bad: true });
}

/** Recordings that the studio has open for other tabs, and those of the corpus itself. */
async function offer() {
  const wanted = JSON.stringify([state.session, state.recordings.map((x) => [x.id, x.seconds])]);
  if (wanted === offered) return;
  offered = wanted;
  const { names } = await request("GET", "recordings");
  const button = (text, action) => html("button", { onclick: once(action) }, html("bdi", {}, text));
  const resume = (id) => ((sessionStorage.recording = id), announce());
  const group = (title, buttons) =>
    buttons.length > 0 && [
      html("p", { class: "small muted" }, title),
      html("div", { class: "row" }, buttons),
    ];
  fill(
    $("#recordings"),
    group(
      "In this corpus",
      names.map((name) => button(name, () => open({ name }))),
    ),
    group(
      "Open in another tab, or left open",
      state.recordings.map(({ id, name, seconds }) =>
        seconds
          ? button(`Go on with ${name}`, () => resume(id))
          : button(`Close ${name}`, () => close(id)),
      ),
    ),
  );
}

export function renderOpening() {
  $("#opening").hidden = !opening;
  $("#no-recording").hidden = Boolean(opening || opened());
  if (!$("#no-recording").hidden) offer();
  const sending = withId(opening?.id)?.phase === "arriving";
  const text = sending ? "Opening the recording…" : "Reading the recording…";
  showProgress($("#opening"), text, opening?.share, sending ? 1 : 0);
}

$("#choose-recording").onclick = () => $("#recording-file").click();
$("#recording-file").onchange = ({ target }) => {
  const files = [...target.files];
  target.value = "";
  if (files.length) openFiles(files);
};

// Left to the browser, a dropped file would take the page's place.
const hasFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
});
