// The Record button with its waveform and level meter. A take ends by itself, at the next pause.

import { fill, html, key, say } from "./dom.js";
import { BLOCK_SECONDS, findWord, openMicrophone, toWav } from "./microphone.js";
import { Monitor, SHOWN, play, player } from "./monitor.js";

const LONGEST = 10 / BLOCK_SECONDS;
const IDLE_MS = 30_000;

export class Recorder {
  #microphone = null;
  #opening = false;
  #blocks = null; // of the take that is under way
  #monitor = new Monitor();
  #last = null;
  #idle;

  /**
   * `keepGoing()` says whether to listen on after a take, `anySound()` whether it needs a word, and
   * `words()` how many it may have. `onSample` gets each take, and any doubt about it.
   */
  constructor({
    onSample,
    keepGoing = () => false,
    anySound = () => false,
    words = () => Infinity,
  }) {
    Object.assign(this, { onSample, keepGoing, anySound, words });
    this.button = html("button", { class: "primary record", onclick: () => this.#toggle() });
    this.replay = html(
      "button",
      { disabled: "", onclick: () => play(this.#last) },
      "Play",
      key("P"),
    );
    this.note = html("p", { class: "notice", role: "alert", hidden: "" });
    this.node = html(
      "div",
      { class: "capture" },
      this.#monitor.screen,
      html("div", { class: "row" }, this.button, this.replay, this.#monitor.level),
      this.note,
    );
    this.keys = {
      " ": () => this.#toggle(),
      Escape: () => this.#listen(false),
      p: () => this.replay.click(),
    };
    // What the page plays must not become a take.
    player.addEventListener("play", () => this.#blocks && this.#listen(false));
    this.stop();
  }

  /** Whether a word has been heard, and not yet handed over. */
  get busy() {
    return this.#word() !== null;
  }

  /** Hand over at once a word that only waits for its pause to end. */
  flush() {
    if (this.busy) this.#finish(this.#word(), this.keepGoing());
  }

  /** Drop any take that is under way, and release the microphone. */
  stop() {
    this.#microphone?.close();
    this.#microphone = null;
    this.#opening = false;
    this.#monitor.rest();
    this.#listen(false);
  }

  async #toggle() {
    if (this.#blocks) return this.#finish(this.#word(), false);
    if (this.#opening) return;
    say(this.note, "");
    player.pause();
    if (!this.#microphone) {
      const attempt = (this.#opening = Symbol());
      say(this.#monitor.hint, "Waiting for the microphone…");
      try {
        const microphone = await openMicrophone(
          (block) => this.#hear(block),
          () => this.#lost(),
        );
        if (this.#opening !== attempt) return microphone.close();
        [this.#microphone, this.#opening] = [microphone, false];
      } catch (error) {
        this.stop();
        return say(this.note, error.message);
      }
    }
    this.#listen(true);
  }

  #word() {
    return findWord((this.#blocks ?? []).map(({ level }) => level));
  }

  #lost() {
    this.stop();
    say(this.note, "The microphone was disconnected.");
  }

  #listen(on) {
    this.#blocks = on ? [] : null;
    this.node.classList.toggle("listening", on);
    fill(this.button, on ? "Stop" : "Record", key("Space"));
    say(
      this.#monitor.hint,
      on ? "Listening…" : !this.#last && "Press Record and speak. It stops when you do.",
    );
    clearTimeout(this.#idle);
    if (!on && this.#microphone) this.#idle = setTimeout(() => this.stop(), IDLE_MS);
  }

  #hear(block) {
    if (!this.#microphone) return;
    this.#monitor.measure(block);
    if (!this.#blocks) return;
    this.#blocks.push(block);
    this.#monitor.extend(block);
    const word = this.#word();
    const full = this.#blocks.length >= LONGEST;
    if (word?.ended || (full && (word || this.anySound()))) this.#finish(word, this.keepGoing());
    else if (!word && !this.anySound() && this.#blocks.length > SHOWN) this.#blocks.shift();
  }

  #finish(word, listenOn) {
    const blocks = word
      ? this.#blocks.slice(word.start, word.stop)
      : this.anySound()
        ? this.#blocks
        : [];
    if (blocks.length) {
      const clipped = blocks.filter(({ peak }) => peak > 0.99).length > 2;
      say(this.note, clipped && "That was too loud for the microphone. Move back a little.");
      this.#last = toWav(blocks, this.#microphone.rate);
      this.replay.disabled = false;
      this.#monitor.draw(blocks.slice(0, SHOWN).map(({ peak }) => peak));
    } else if (!this.keepGoing() || !this.#last) {
      say(
        this.note,
        "No word was heard. Check that the level moves when you speak, or come closer.",
      );
    }
    this.#listen(listenOn);
    const doubt = word?.parts > this.words() && `sounded like ${word.parts} words`;
    if (blocks.length) this.onSample(this.#last, doubt);
  }
}
