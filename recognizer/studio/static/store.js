// Talking to the studio, and the latest state that it reported.

import { REJECT, sentence, toast } from "./dom.js";

export const AWAY = "The studio is not answering. Is it still running in the terminal?";

const [BUSY_POLL_MS, IDLE_POLL_MS] = [500, 2000];
const PATIENCE_MS = 30_000;

export let state = null;
/** Why `state` may be out of date, or null. */
export let trouble = null;

const listeners = [];
let [asked, answered] = [0, 0];
let poll;

export const onChange = (listener) => listeners.push(listener);
export const announce = () => listeners.forEach((listener) => listener());

/** It names the page's corpus, so that no other studio acts on it. */
export function address(path, query) {
  const parameters = new URLSearchParams({ ...query, corpus: state?.corpus ?? "" });
  return new URL(`api/${path}?${parameters}`, location.href).href;
}

export const openSocket = (path, query) =>
  new WebSocket(address(path, query).replace("http", "ws"));

/** Gives JSON or a blob. */
export async function request(method, path, { query, body, patience = PATIENCE_MS } = {}) {
  let response, content;
  try {
    response = await fetch(address(path, query), {
      method,
      body: body instanceof Blob ? body : JSON.stringify(body),
      signal: patience < Infinity ? AbortSignal.timeout(patience) : null,
    });
    const isJson = response.headers.get("content-type") === "application/json";
    content = await (isJson ? response.json() : response.blob());
  } catch {
    throw new Error(AWAY);
  }
  if (response.ok) return content;
  throw new Error(sentence(content.error ?? "the studio failed; its terminal has the details"));
}

/** Whatever still says that the studio is away no longer does. */
function retract() {
  for (const node of document.querySelectorAll("#toast span, .notice:not(#trouble)")) {
    if (node.textContent === AWAY)
      node.textContent = "The studio is answering again. Try once more.";
  }
}

/** Fetch the state, now and from then on: another tab may change it, or the studio restart. */
export async function refresh() {
  const turn = ++asked;
  const [fresh, error] = await request("GET", "state").then(
    (answer) => [answer, null],
    ({ message }) => [state, message],
  );
  if (turn < answered) return;
  const changed = JSON.stringify([fresh, error]) !== JSON.stringify([state, trouble]);
  [state, trouble, answered] = [fresh, error, turn];
  const busy = !trouble && [state.training, ...state.recordings].some((x) => x.phase !== "done");
  if (!trouble) retract();
  clearTimeout(poll);
  poll = setTimeout(refresh, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
  if (!state) toast(trouble, { bad: true });
  else if (changed) announce();
}

/** Make a change, and then show its effects. */
export async function change(method, path, body, query) {
  const answer = await request(method, path, { body, query });
  await refresh();
  return answer;
}

/** Why nothing can be changed just now, or null. */
export const hindrance = () => trouble ?? (state.obstacle && sentence(state.obstacle));

/** `{ id, label, takes }` of a class or of the examples to reject; undefined if it was removed. */
export function classOf(id) {
  const now = state.merged[id] ?? id;
  if (now === REJECT) return { id: now, label: REJECT, takes: state.rejects };
  return state.classes.find((each) => each.id === now);
}

/** Changes whenever a class or a take has. */
export const contents = () => `${state.session} ${state.revision}`;
