// Asking for a class: one that exists, or a new one.

import { askName } from "./ask.js";
import { REJECT } from "./dom.js";
import { change, classOf, state } from "./store.js";

export const classChoices = () => [...state.classes, classOf(REJECT)];

/** Gives `{ id, label }` of the class, which is added if it is new; or null. */
export async function chooseClass(title) {
  const verbs = { pick: "Choose", coin: "New class" };
  const answer = await askName(title, { choices: classChoices(), verbs });
  return answer && !answer.id ? change("POST", "classes", answer) : answer;
}
