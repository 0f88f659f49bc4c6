// Asking for a name: one that exists, or a new one.

import { $, REJECT, fill, html, labelText, named, once, say } from "./dom.js";

const CHIPS = 40;

const folded = (text) => text.normalize().toLowerCase().trim().replace(/\s+/g, " ");

const dialog = html("dialog", { "aria-labelledby": "ask-title" });
dialog.innerHTML = `
  <form class="stack">
    <h2 id="ask-title"></h2>
    <input dir="auto" aria-label="Name" placeholder="Type a name" maxlength="1000" autocomplete="off">
    <p class="notice bad" role="alert"></p>
    <div class="chips"></div>
    <div class="row end"><button type="button">Cancel</button><button class="primary"></button></div>
  </form>`;
const [input, cancel, submit] = $("form", dialog).elements;
cancel.onclick = () => dialog.close();
document.body.append(dialog);

/**
 * Gives one of `choices`, which have a `label`; `{ label }` for a new name; or null on closing.
 * That is first put through `act`. If it fails, the dialog says why, and keeps what was typed.
 * Enter takes the choice that was typed, or if `complete` the first that begins so. Its button says
 * which, in one of the `verbs`: to `pick` a choice, `coin` a name, or leave it `blank` if one may.
 */
export function askName(title, { choices, verbs, value = "", complete = true, act = (x) => x }) {
  return new Promise((resolve) => {
    let [acting, closed] = [false, false];
    async function answer(choice) {
      if (acting) return;
      acting = true;
      try {
        resolve(await act(choice));
        if (!closed) dialog.close();
      } catch (error) {
        if (closed) throw error;
        say($(".notice", dialog), error.message);
        acting = false;
      }
    }
    const chip = (choice, ...content) =>
      html("button", { type: "button", onclick: once(() => answer(choice)) }, content);
    const offer = (verb, { label }) => html("bdi", {}, `${verb} “`, named(label), "”");

    function update() {
      const typed = { label: input.value.normalize().trim() };
      const text = folded(typed.label);
      const where = (test) => choices.filter(({ label }) => test(folded(labelText(label)), label));
      const [same] = where(
        (name, label) => label === typed.label || (label === REJECT && name === text),
      );
      // "no" is more likely a new word than the start of "None of these".
      const begun = where(
        (name, label) => name.startsWith(text) && (label !== REJECT || text.length > 3),
      );
      const guess = complete && text && (where((name) => name === text)[0] ?? begun[0]);
      const choice = same || guess || typed;
      const matching = input.value === value ? choices : where((name) => name.includes(text));
      fill(
        $(".chips", dialog),
        matching.slice(0, CHIPS).map((each) => chip(each, named(each.label))),
        guess && !same && chip(typed, offer(verbs.coin, typed)),
      );
      const verb = choice === typed ? verbs.coin : verbs.pick;
      fill(submit, text ? offer(verb, choice) : (verbs.blank ?? verbs.pick));
      submit.disabled = !text && !verbs.blank;
      $("form", dialog).onsubmit = (event) => (event.preventDefault(), answer(choice));
    }

    input.value = value;
    input.oninput = update;
    update();
    dialog.onclose = () => dialog.open || ((closed = true), resolve(null));
    say($(".notice", dialog), "");
    fill($("h2", dialog), title);
    dialog.showModal();
    input.select();
  });
}
