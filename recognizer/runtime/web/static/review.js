// Deciding on hits one after another, by keyboard. The studio and `spot --report` both show this.

import { $, REJECT, clock, count, fill, html, key, named, once, percent, say } from "./dom.js";

const NUDGE = 0.02; // seconds, the length of a frame
const SHORTEST = 0.1;
const ORDERS = {
  "Doubts first": () => 0, // as they are given
  "Surest first": (one, other) => other.confidence - one.confidence,
  "In order of time": (one, other) =>
    (one.source ?? "").localeCompare(other.source ?? "") || one.start - other.start,
};
const SAID = { open: "Is this", yes: "Confirmed", no: "Refused", other: "Found as" };
const REFUSAL = { label: REJECT, class: REJECT };
// A button does what the key in its `value` does.
const MARKUP = `
  <section class="card stack" aria-label="This hit">
    <div class="asked" aria-live="polite"></div>
    <div class="excerpt"><img alt="Spectrogram" draggable="false"><i></i><b></b></div>
    <div class="row spread tools">
      <span class="row nudges"><span class="small muted">Start</span>
        <button value="a" aria-label="Start earlier">←</button><button value="s" aria-label="Start later">→</button>
      </span>
      <span class="row hearing"><button value=" ">Play</button><button value="c">In context</button></span>
      <span class="row nudges"><span class="small muted">End</span>
        <button value="d" aria-label="End earlier">←</button><button value="f" aria-label="End later">→</button>
      </span>
    </div>
    <div class="verdicts">
      <button value="y" class="yes">Yes</button><button value="n" class="no">No</button><button value="o">Other…</button>
    </div>
    <div class="row spread">
      <button value="u" class="quiet">Undo</button>
      <span class="row"><button value="ArrowUp" class="quiet">Back</button><button value="ArrowDown" class="quiet">Next</button></span>
    </div>
  </section>
  <section class="card" aria-label="All hits">
    <div class="filters"><select aria-label="Word"></select><select aria-label="Order"></select></div>
    <progress aria-label="Reviewed"></progress>
    <p class="tally small muted" role="status"></p>
    <ol class="queue"></ol>
    <div class="row rest"><button class="quiet">Yes to the rest</button><button class="quiet">No to the rest</button></div>
  </section>`;
const KEY_NAMES = { " ": "Space", ArrowUp: "↑", ArrowDown: "↓" };

const outcome = ({ label, verdict }) =>
  !verdict ? "open" : verdict.label === label ? "yes" : verdict.label === REJECT ? "no" : "other";
const repeating = (action) => Object.assign(action, { repeats: true });

/**
 * A hit has an `id`, a `label`, a `start` and an `end`, a `confidence`, the times `from` and `to`
 * of its excerpt, and a `verdict`: null, or a label with its times.
 */
export class Review {
  #hits = [];
  #current = null; // an id
  #edges = null; // of the current hit, as they have been nudged
  #excerpt = null; // the address of the current hit's sound, once that has been played
  #history = []; // for each step, the ids that it decided with their verdicts before
  #saves = Promise.resolve();
  #unsaved = 0;
  #player = new Audio();
  #playing = null;

  /**
   * `picture(hit)` and `sound(hit)` give addresses, `chooseLabel()` a `{ label }` or null, and
   * `save(hit, verdict, before)` keeps a verdict. All but the first may be asynchronous.
   */
  constructor({ picture, sound, chooseLabel, save }) {
    Object.assign(this, { picture, sound, chooseLabel, save });
    const nudge = (edge, by) => repeating(() => this.#nudge(edge, this.#edges[edge] + by * NUDGE));
    this.keys = {
      " ": () => this.#play(this.#edges),
      c: () => this.#play({ start: this.#hit.from, end: this.#hit.to }),
      y: () => this.#decide([this.#hit]),
      n: () => this.#decide([this.#hit], REFUSAL),
      o: () => this.#other(),
      a: nudge("start", -1),
      s: nudge("start", 1),
      d: nudge("end", -1),
      f: nudge("end", 1),
      u: () => this.#undo(),
      ArrowUp: repeating(() => this.#step(-1)),
      ArrowDown: repeating(() => this.#step(1)),
    };
    this.keys.Enter = this.keys.y;
    this.#build();
  }

  /** Returns false, and shows nothing new, while `hits` may lack verdicts that are on their way. */
  show(hits) {
    if (this.#unsaved) return false;
    this.#hits = hits;
    const [chosen, labels] = [this.word.value, [...new Set(hits.map(({ label }) => label))].sort()];
    const option = (label) => new Option(label, label);
    fill(this.word, new Option("All words", ""), labels.map(option));
    this.word.value = labels.includes(chosen) ? chosen : "";
    if (this.#hit) this.#render();
    else this.#go(this.#open[0] ?? this.#listed[0], false);
    return true;
  }

  /** Resolves once every verdict so far has been saved, or taken back. */
  saved() {
    return this.#saves;
  }

  get busy() {
    return this.#unsaved > 0;
  }

  stop() {
    this.#playing = null;
    this.#player.pause();
    this.screen.style.removeProperty("--played");
  }

  get #hit() {
    return this.#hits.find(({ id }) => id === this.#current);
  }

  get #listed() {
    const { value } = this.word;
    return this.#hits
      .filter(({ label }) => !value || label === value)
      .sort(ORDERS[this.order.value]);
  }

  get #open() {
    return this.#listed.filter(({ verdict }) => !verdict);
  }

  #build() {
    const node = (this.node = html("div", { class: "review" }));
    node.innerHTML = MARKUP;
    [this.word, this.order] = node.querySelectorAll("select");
    [this.screen, this.list] = [$(".excerpt", node), $(".queue", node)];
    for (const button of node.querySelectorAll("button[value]")) {
      const action = this.keys[button.value];
      // A second click would decide on the next hit, unheard.
      button.onclick = action.repeats ? action : once(action);
      button.append(key(KEY_NAMES[button.value] ?? button.value.toUpperCase()));
    }
    const [yes, no] = $(".rest", node).children;
    yes.onclick = once(() => this.#decide(this.#open));
    no.onclick = once(() => this.#decide(this.#open, REFUSAL));
    this.order.append(...Object.keys(ORDERS).map((name) => new Option(name)));
    $(".filters", node).onchange = ({ target }) => {
      target.blur();
      this.#go(this.#open[0] ?? this.#listed[0]);
    };
    this.#dragEdges();
  }

  #dragEdges() {
    let edge;
    const time = ({ clientX }) => {
      const [{ left, width }, { from, to }] = [this.screen.getBoundingClientRect(), this.#hit];
      return from + ((to - from) * (clientX - left)) / width;
    };
    this.screen.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.screen.setPointerCapture(event.pointerId);
      edge = time(event) < (this.#edges.start + this.#edges.end) / 2 ? "start" : "end";
    };
    this.screen.onpointermove = (event) =>
      this.screen.hasPointerCapture(event.pointerId) && this.#nudge(edge, time(event), false);
    this.screen.onpointerup = () => this.#play(this.#edges);
  }

  #nudge(edge, time, hear = true) {
    const [{ from, to }, { start, end }] = [this.#hit, this.#edges];
    const [low, high] =
      edge === "start" ? [from, end - SHORTEST] : [start + SHORTEST, Math.max(to, end)];
    this.#edges[edge] = Math.round(1000 * Math.max(low, Math.min(time, high))) / 1000;
    this.#renderHit();
    if (hear) this.#play(this.#edges);
  }

  #step(by) {
    const listed = this.#listed;
    this.#go(listed[listed.indexOf(this.#hit) + by] ?? this.#hit);
  }

  #go(hit, hear = true) {
    this.stop();
    this.#current = hit?.id;
    if (hit) {
      const { start, end } = hit.verdict ?? hit;
      [this.#edges, this.#excerpt] = [{ start, end }, null];
      $("img", this.screen).src = this.picture(hit);
    }
    this.#render();
    const row = this.list.querySelector("[aria-current=true]");
    if (row) this.list.scrollTop = row.offsetTop - (this.list.clientHeight - row.offsetHeight) / 2;
    if (hit && hear) this.#play(this.#edges);
  }

  async #play({ start, end }) {
    this.stop();
    const [turn, hit, player] = [(this.#playing = Symbol()), this.#hit, this.#player];
    const address = this.#excerpt ?? (await this.sound(hit));
    if (turn !== this.#playing) return;
    if (!this.#excerpt) {
      URL.revokeObjectURL(player.src);
      player.src = this.#excerpt = address;
    }
    player.currentTime = Math.max(start - hit.from, 0);
    await player.play().catch(({ name }) => {
      if (name !== "AbortError") throw new Error("The sound of this hit cannot be played.");
    });
    const follow = () => {
      if (turn !== this.#playing) return;
      const left = end - hit.from - player.currentTime;
      if (left < 0.005 || player.ended) return this.stop();
      this.screen.style.setProperty("--played", player.currentTime / (hit.to - hit.from));
      setTimeout(follow, Math.min(1000 * left, 20));
    };
    follow();
  }

  async #other() {
    const [hit, choice] = [this.#hit, await this.chooseLabel()];
    const same = this.#hits.find(({ id }) => id === hit.id);
    if (choice && same) this.#decide([same], choice);
  }

  /** Without a `choice`, each is confirmed as its own word. */
  #decide(hits, choice) {
    if (!hits.length) return;
    this.#history.push(hits.map(({ id, verdict }) => [id, verdict]));
    for (const hit of hits) {
      // A refusal is of what was found, which would be offered again if the edges had left it.
      const nudged = hit.id === this.#current && choice?.label !== REJECT;
      const { start, end } = nudged ? this.#edges : hit;
      this.#settle(hit, { label: (choice ?? hit).label, class: (choice ?? hit).class, start, end });
    }
    const listed = this.#listed;
    const after = [...listed.splice(listed.indexOf(this.#hit)), ...listed];
    const next = after.find(({ verdict }) => !verdict);
    this.#go(next ?? this.#hit, Boolean(next));
  }

  #undo() {
    let hit;
    for (const [id, verdict] of this.#history.pop()?.reverse() ?? []) {
      if ((hit = this.#hits.find((each) => each.id === id))) this.#settle(hit, verdict);
    }
    if (hit && !this.#listed.includes(hit)) this.word.value = "";
    if (hit) this.#go(hit);
  }

  /** The next hit shows at once. A verdict that cannot be saved is taken back, with the cause. */
  async #settle(hit, verdict) {
    const before = hit.verdict;
    hit.verdict = verdict;
    this.#unsaved++;
    const saved = this.#saves.then(() => this.save(hit, verdict, before));
    this.#saves = saved.catch(() => {});
    try {
      await saved;
    } catch (error) {
      hit.verdict = before;
      this.#go(hit, false);
      throw error;
    } finally {
      this.#unsaved--;
    }
  }

  #renderHit() {
    const [hit, { start, end }] = [this.#hit, this.#edges];
    const line = [`${clock(start)} to ${clock(end)}`, `${percent(hit.confidence)} confident`];
    const other = outcome(hit) === "other" && [", and is ", named(hit.verdict.label)];
    fill(
      $(".asked", this.node),
      html(
        "p",
        { class: "question" },
        `${SAID[outcome(hit)]} `,
        html("strong", {}, named(hit.label)),
        hit.verdict ? other : "?",
      ),
      html(
        "p",
        { class: "small muted" },
        hit.source && [html("bdi", {}, hit.source), " · "],
        line.join(" · "),
      ),
    );
    this.node.dataset.outcome = outcome(hit);
    for (const [name, time] of Object.entries(this.#edges))
      this.screen.style.setProperty(`--${name}`, (time - hit.from) / (hit.to - hit.from));
  }

  #render() {
    this.node.hidden = !this.#hit;
    if (!this.#hit) return;
    this.#renderHit();
    const row = (hit) => {
      const attributes = {
        class: outcome(hit),
        "aria-current": hit.id === this.#current,
        "data-key": hit.id,
        onclick: () => this.#go(hit),
      };
      const label = outcome(hit) === "other" ? hit.verdict.label : hit.label;
      const facts = [clock(hit.start), percent(hit.confidence)].map((text) =>
        html("span", {}, text),
      );
      return html("li", {}, html("button", attributes, named(label), facts));
    };
    const listed = this.#listed;
    fill(this.list, listed.map(row));
    const [open, all] = [this.#open.length, listed.length];
    const refused = listed.filter((hit) => outcome(hit) === "no").length;
    Object.assign($("progress", this.node), { max: all, value: all - open });
    const left = open ? `${count(open, "hit")} to go` : "all done";
    say($(".tally", this.node), `${all - open - refused} confirmed, ${refused} refused, ${left}`);
    $(".rest", this.node).hidden = !open;
    $("button[value=u]", this.node).disabled = !this.#history.length;
  }
}
