// Talking to the studio, and the latest state that it reported.

import { sentence } from "./dom.js";

const POLL_MS = 500;

export let state = null;
/** Takes that the studio has not acknowledged. They stay here until it does. */
export const unsaved = new Set();

const listeners = [];
let latest = 0;
let poll;

export const onChange = (listener) => listeners.push(listener);
const announce = () => listeners.forEach((listener) => listener());

export async function request(method, path, { query = {}, body } = {}) {
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
      method,
      body: body instanceof Blob ? body : JSON.stringify(body),
    });
  } catch {
    throw new Error("The studio is not answering. Is it still running in the terminal?");
  }
  if (response.ok) return response.json();
  const { error = "the studio failed; its terminal has the details" } = await response
    .json()
    .catch(() => ({}));
  throw new Error(sentence(error), { cause: response.status });
}

export async function refresh() {
  const turn = ++latest;
  const fresh = await request("GET", "state");
  if (turn < latest && state) return;
  state = fresh;
  clearTimeout(poll);
  if (state.training.phase !== "done") poll = setTimeout(refresh, POLL_MS);
  announce();
}

/** Make a change, and then show its effects. */
export async function change(method, path, body) {
  await request(method, path, { body });
  await refresh();
}

/** Save `{ sample, label, speaker }`, where a sample is a WAV blob or `{ strokes }`. */
export async function saveTake(pending) {
  const { sample, label, speaker } = pending;
  pending.failed = false;
  unsaved.add(pending);
  try {
    const take = await request("POST", "takes", { query: { label, speaker }, body: sample });
    unsaved.delete(pending);
    return take;
  } catch (error) {
    // A take that was refused would only be refused again.
    if (error.cause < 500) unsaved.delete(pending);
    pending.failed = true;
    announce();
    throw error;
  }
}

export const labels = () => state.classes.map(([label]) => label);

/** Changes whenever a list of takes might have. */
export const contents = () => JSON.stringify([state.classes, state.rejects, state.deleted]);
