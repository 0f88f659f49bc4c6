// Building the page. Users' text is only ever added as text nodes, so a label cannot become markup.

export const REJECT = "_reject_";

export const $ = (selector, root = document) => root.querySelector(selector);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value !== null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace a node's content. The keyboard's focus stays with the element of the same `data-key`. */
export function fill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  if (key) $(`[data-key="${CSS.escape(key)}"]`, node)?.focus();
  return node;
}

/** Set a node's text, and hide it if there is none. Screen readers hear only real changes. */
export function say(node, text) {
  node.hidden = !text;
  if (text && node.textContent !== text) node.textContent = text;
}

export const labelText = (label) => (label === REJECT ? "None of these" : label);
export const named = (label) => html("bdi", {}, labelText(label));
export const key = (name) => html("kbd", { "aria-hidden": true }, name);
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const count = (n, one, many = `${one}s`) =>
  `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

/** A click handler that ignores a double click's second half, which may land on another thing. */
export const once = (handler) => (event) => (event.detail > 1 ? undefined : handler(event));

/** Rounded down, so that only certainty reads as 100%. */
export const percent = (share) => `${Math.floor(100 * share + 1e-9)}%`;

/** Such as 2:05.3, or 1:02:05.3. */
export const clock = (seconds) =>
  new Date(1000 * seconds)
    .toISOString()
    .slice(11, 21)
    .replace(/^0(0:0?)?/, "");

/** The seconds in a text such as 65.2, 1:05.2 or 1:02:05,3; or NaN. */
export const fromClock = (text) =>
  /^\s*(\d+:){0,2}(\d+([.,]\d*)?|[.,]\d+)\s*$/.test(text)
    ? text.split(":").reduce((sum, part) => 60 * sum + Number(part.replace(",", ".")), 0)
    : NaN;

/** Fill a node's line of text and its bar, which with no `total` only shows that work goes on. */
export function showProgress(node, text, done, total) {
  say($("p", node), text);
  if (total) Object.assign($("progress", node), { max: total, value: done });
  else $("progress", node).removeAttribute("value");
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let toastTimer;

/** `action` is what the button called `verb` does. */
export function toast(message, { action, verb = "Undo", bad = false } = {}) {
  const clear = () => fill($("#toast"));
  const button = action && html("button", { onclick: once(() => (clear(), action())) }, verb);
  fill($("#toast"), html("div", { class: bad ? "bad" : null }, html("span", {}, message), button));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clear, bad || action ? 9000 : 3000);
}
