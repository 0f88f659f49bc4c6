// A grid of takes, each of which can be played, relabelled, deleted or restored.

import { askName } from "./ask.js";
import { chooseClass } from "./dialogs.js";
import { fill, html, labelText, named, once, svg, toast } from "./dom.js";
import { play } from "./monitor.js";
import { thumbnail } from "./pictures.js";
import { change, contents, request, state, trouble } from "./store.js";

const BIN = "M3 5h14M8 5V3h4v2M5 5l1 12h8l1-12M8.5 8.5v5M11.5 8.5v5";

const edit = (take, changes) => change("PATCH", `takes/${take.id}`, changes);

export async function deleteTake(take, onRestored) {
  const { changed } = await edit(take, { deleted: true });
  if (!changed) return toast(["That take of ", named(take.label), " had been deleted already"]);
  toast(["Deleted a take of ", named(take.label)], {
    action: () => edit(take, { deleted: false }).then(onRestored),
  });
}

async function relabel(take) {
  const chosen = await chooseClass("What is this take?");
  if (!chosen) return;
  await edit(take, { class: chosen.id });
  toast(["Relabelled as ", named(chosen.label)], {
    action: take.class && (() => edit(take, { class: take.class })),
  });
}

async function correctSpeaker(take) {
  const answer = await askName("Who gave this take?", {
    choices: state.speakers.map((label) => ({ label })),
    value: take.speaker ?? "",
    verbs: { pick: "Choose", coin: "New name", blank: "No name" },
    act: async ({ label }) => ({ label, ...(await edit(take, { speaker: label })) }),
  });
  if (!answer) return;
  const { changed, speaker } = answer;
  const by = speaker ? ["It is by ", html("bdi", {}, speaker)] : "It has no name";
  const why =
    speaker &&
    !answer.label &&
    ", as the corpus's own file says. Only another name can replace that";
  if (!changed) return toast([by, why || ", as before"], { bad: Boolean(why) });
  toast([by, why || " now"], {
    action: () => edit(take, { speaker: take.speaker ?? "" }),
  });
}

function card(take, place) {
  const { peaks, seconds } = take.picture;
  const button = (verb, action, ...content) => {
    const attributes = {
      class: verb.toLowerCase(),
      title: verb,
      "aria-label": `${verb} take of ${labelText(take.label)}`,
      "data-key": `${verb}${place}`,
      onclick: once(action),
    };
    return html("button", attributes, content);
  };
  const picture = thumbnail(take.picture);
  return html(
    "li",
    { class: "take", title: take.name },
    peaks
      ? button(
          "Play",
          async () => play(await request("GET", `takes/${take.id}/sound`)),
          picture,
          html("span", {}, `${seconds.toFixed(1)} s`),
        )
      : html("div", { class: "drawing" }, picture),
    button("Relabel", () => relabel(take), named(take.label)),
    take.deleted
      ? button("Restore", () => edit(take, { deleted: false }), "Restore")
      : button(
          "Delete",
          () => deleteTake(take),
          svg("svg", { viewBox: "0 0 20 20" }, svg("path", { d: BIN })),
        ),
    html(
      "button",
      {
        class: "speaker",
        title: "Correct who gave it",
        "data-key": `Speaker${place}`,
        onclick: once(() => correctSpeaker(take)),
      },
      take.speaker ? html("bdi", {}, `by ${take.speaker}`) : take.typed ? "typed" : "by whom?",
    ),
  );
}

export class TakeGrid {
  #node;
  #query;
  #shown;
  #page = 0;

  constructor(node) {
    this.#node = node;
  }

  /** List the takes that match `query`, unless neither it nor the corpus has changed. */
  async show(query, emptyText) {
    if (JSON.stringify(query) !== this.#query)
      [this.#query, this.#page] = [JSON.stringify(query), 0];
    const wanted = `${this.#query} ${this.#page} ${contents()}`;
    if (wanted === this.#shown || trouble) return;
    this.#shown = wanted;
    const { takes, page, pages } = await request("GET", "takes", {
      query: { ...query, page: this.#page },
    }).catch((error) => {
      this.#shown = null;
      throw error;
    });
    if (wanted !== this.#shown) return;
    const turn = (text, to) => {
      const onclick = () => ((this.#page = to), this.show(query, emptyText));
      return html(
        "button",
        { onclick, disabled: to < 0 || to >= pages ? "" : null, "data-key": text },
        text,
      );
    };
    fill(
      this.#node,
      takes.length
        ? html("ul", { class: "takes" }, takes.map(card))
        : html("p", { class: "empty" }, emptyText),
      pages > 1 &&
        html(
          "div",
          { class: "row end foot muted" },
          `Page ${page + 1} of ${pages}`,
          turn("Newer", page - 1),
          turn("Older", page + 1),
        ),
    );
  }
}
