// Shortcuts on any keyboard layout, and keeping the focus out of their way.

import { $ } from "./dom.js";

/** What a key types if that is ASCII, and otherwise what its place types on a US keyboard. */
function shortcutName({ key, code, shiftKey }) {
  const [, digit] = code.match(/^Digit(\d)$/) ?? [];
  if (digit && !shiftKey) return digit; // AZERTY has punctuation there.
  if (/^[ -~]$/.test(key)) return key.toLowerCase();
  if (code === "Slash" && shiftKey) return "?";
  // A key that is remapped, as to Escape, has a name. An input method names every key "Process".
  const typesText = key === "Process" || !/^[A-Z]\w+$/.test(key);
  return typesText && code.startsWith("Key") ? code.at(-1).toLowerCase() : key;
}

/** `shortcuts()` gives the actions of the moment, by key. One that `repeats` goes on while it is held. */
export function onShortcut(shortcuts) {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if ($("dialog[open]")) return;
    if (target.matches("input:not([type=checkbox]), select")) {
      // No name begins with a space, so in an empty field that key is free to record.
      const records = key === " " && target.matches("input") && !target.value;
      const done = key === "Enter" && target.matches("input") && !target.form;
      if (records || done || key === "Escape") target.blur();
      if (!records) return;
    } else if ([" ", "Enter"].includes(key) && target.matches("a, button, input, summary")) {
      // A key held on a bin would delete one take after another.
      return void (event.repeat && event.preventDefault());
    }
    const action = shortcuts()[shortcutName(event)];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || action.repeats) action();
  });
}

// After a click by pointer, Space should record and not press the same button again. This comes
// before the button's own handler, so that a dialog has nowhere to hand the focus back to.
addEventListener(
  "click",
  ({ detail }) => {
    const focused = document.activeElement;
    if (detail > 0 && focused.matches("a, button, [type=checkbox]") && !$("dialog[open]"))
      focused.blur();
  },
  { capture: true },
);
