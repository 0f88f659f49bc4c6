// The review of `spot --report`. The browser remembers the verdicts, and saves them as a manifest.

import { askName } from "./ask.js";
import { $, REJECT, download, toast } from "./dom.js";
import { onShortcut } from "./keyboard.js";
import { Review } from "./review.js";

const { hits, earlier, cells, identity } = JSON.parse($("#data").textContent);
const storageKey = `hmm-recognizer review ${identity}`;
const roots = document.querySelectorAll("input[data-root]");
const decided = () => [...earlier, ...hits.filter(({ verdict }) => verdict)];

const review = new Review({
  picture: ({ excerpt }) => `${excerpt}.png`,
  sound: ({ excerpt }) => `${excerpt}.wav`,
  chooseLabel() {
    const labels = [...cells.map(([x]) => x), ...decided().map((x) => x.verdict.label), REJECT];
    const choices = [...new Set(labels)].map((label) => ({ label }));
    return askName("What is said here?", { choices, verbs: { pick: "Choose", coin: "New word" } });
  },
  save() {
    $("#save").disabled = !decided().length;
    remembering(() => localStorage.setItem(storageKey, JSON.stringify(hits.map((x) => x.verdict))));
  },
});

function remembering(action) {
  try {
    action();
  } catch {
    // Without storage, verdicts last as long as the page is open.
  }
}

function restore() {
  remembering(() =>
    JSON.parse(localStorage.getItem(storageKey)).forEach((x, at) => (hits[at].verdict = x)),
  );
  review.show(hits);
  $("#save").disabled = !decided().length;
}

function manifestRow({ root, file, verdict: { label, start, end } }) {
  // File managers put quotes around a path that they copy.
  const folder = roots[root].value
    .trim()
    .replace(/^"(.*)"$/, "$1")
    .replace(/(.)[\\/]+$/, "$1");
  // "./" also keeps a spreadsheet from taking a name for a formula.
  const path = `${/^([\\/.]|[a-z]:)/i.test(folder) ? "" : "./"}${folder && `${folder}/`}${file}`;
  const guarded = /^[=+\-@#']/.test(label.normalize("NFKC")) ? `'${label}` : label;
  const texts = [path, new Map(cells).get(label) ?? guarded];
  return [...texts.map((text) => `"${text.replaceAll('"', '""')}"`), start, end].join(",");
}

$("#save").onclick = () => {
  if (!decided().every(({ root }) => roots[root].reportValidity())) return;
  const text = ["\ufeffpath,label,start,end", ...decided().map(manifestRow), ""].join("\r\n");
  download(new Blob([text], { type: "text/csv" }), "checked.csv");
};

$("#review").replaceChildren(review.node);
restore();
addEventListener("storage", restore); // from another tab
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { bad: true }));
onShortcut(() => (hits.length ? review.keys : {}));
