"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const hits = all("figure");
const roots = all("input[data-root]");
const save = document.getElementById("save");
const { identity, reject } = document.querySelector("footer").dataset;
const storageKey = `hmm-recognizer ticks ${identity}`;

const verdict = (hit) => hit.querySelector(":checked")?.value;

function tick(hit, value) {
  for (const box of all("input", hit)) box.checked = box.value === value;
}

function update() {
  const ticks = hits.filter(verdict).map((hit) => [hit.id, verdict(hit)]);
  const right = ticks.filter(([, value]) => value === "right").length;
  document.querySelector("output").textContent =
    `${right} right, ${ticks.length - right} wrong, ${hits.length - ticks.length} not ticked`;
  save.disabled = !ticks.length;
  try {
    localStorage.setItem(storageKey, JSON.stringify(Object.fromEntries(ticks)));
  } catch {
    // Without storage, ticks last as long as the page is open.
  }
}

function restore() {
  try {
    const ticks = JSON.parse(localStorage.getItem(storageKey)) ?? {};
    for (const hit of hits) tick(hit, ticks[hit.id]);
  } catch {
    // As above.
  }
}

function row(hit) {
  const { root, file, label, start, end } = hit.dataset;
  // File managers put quotes around a path that they copy.
  const folder = roots[root].value.trim().replace(/^"(.*)"$/, "$1").replace(/(.)[\\/]+$/, "$1");
  // "./" also keeps a spreadsheet from taking a name for a formula.
  const path = `${/^([\\/.]|[a-z]:)/i.test(folder) ? "" : "./"}${folder && `${folder}/`}${file}`;
  const cells = [path, verdict(hit) === "right" ? label : reject];
  return [...cells.map((text) => `"${text.replaceAll('"', '""')}"`), start, end].join(",");
}

save.addEventListener("click", () => {
  const ticked = hits.filter(verdict);
  if (!ticked.every((hit) => roots[hit.dataset.root].reportValidity())) return;
  const text = ["\ufeffpath,label,start,end", ...ticked.map(row), ""].join("\r\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "checked.csv";
  link.click();
});

for (const hit of hits) {
  hit.addEventListener("change", ({ target }) => {
    tick(hit, target.checked ? target.value : "");
    update();
  });
}

for (const button of all("[data-rest]")) {
  button.addEventListener("click", () => {
    const value = button.dataset.rest;
    for (const hit of all("figure", button.closest("section"))) {
      if (!value || !verdict(hit)) tick(hit, value);
    }
    update();
  });
}

document.addEventListener(
  "play",
  ({ target }) => all("audio").forEach((audio) => audio === target || audio.pause()),
  true,
);

restore();
update();
