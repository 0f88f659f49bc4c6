// Building the page. Text is only ever added as text nodes, so a label cannot become markup.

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

/** Rounded down, so that only certainty reads as 100%. */
export const percent = (share) => `${Math.floor(100 * share + 1e-9)}%`;

let toastTimer;

export function toast(message, { undo, bad = false } = {}) {
  const clear = () => fill($("#toast"));
  const button = undo && html("button", { onclick: () => (clear(), undo()) }, "Undo");
  fill($("#toast"), html("div", { class: bad ? "bad" : null }, html("span", {}, message), button));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clear, bad || undo ? 9000 : 3000);
}

/** Ask for a name, typed or picked from `choices`. Gives null if the dialog is closed. */
export function askName(title, { choices = [], value = "" }) {
  const dialog = $("#ask");
  const input = $("input", dialog);
  return new Promise((resolve) => {
    const answer = (name) => (resolve(name), dialog.close());
    const chip = (label) =>
      html("button", { type: "button", onclick: () => answer(label) }, named(label));
    input.value = value;
    input.oninput = () => {
      const typed = input.value.toLowerCase();
      const matching = choices.filter((label) => labelText(label).toLowerCase().includes(typed));
      fill($(".chips", dialog), matching.slice(0, 40).map(chip));
    };
    input.oninput();
    $("form", dialog).onsubmit = (event) => (event.preventDefault(), answer(input.value.trim()));
    dialog.onclose = () => dialog.open || resolve(null);
    fill($("h2", dialog), title);
    dialog.showModal();
    input.select();
  });
}
