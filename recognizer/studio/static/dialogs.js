// Asking for a class: one that exists, or a new one.

import { askName } from "./ask.js";
import { REJECT } from "./dom.js";
import { change, classOf, state } from "./store.js";

export const classChoices = () => [...state.classes, classOf(REJECT)];

/** Gives `{ id, label }` of the class, which is added if it is new; or null. */
export function chooseClass(title) {
  const verbs = { pick: "Choose", coin: "New class" };
  const act = (answer) => (answer.id ? answer : change("POST", "classes", answer));
  return askName(title, { choices: classChoices(), verbs, act });
}
