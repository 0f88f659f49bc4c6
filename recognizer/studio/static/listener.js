// Listening on through talk: the microphone goes to the studio, and each word comes back.

import { fill, html, key, say } from "./dom.js";
import { BLOCK_SECONDS, openMicrophone, toPcm, toWav } from "./microphone.js";
import { Monitor, isPlaying } from "./monitor.js";
import { AWAY, openSocket } from "./store.js";

const REMEMBERED = 60 / BLOCK_SECONDS;
// Seconds kept around a word, so that training hears it as it was heard here.
const [BEFORE, AFTER] = [1.5, 0.8];
const STEP = 0.2; // a cut at a multiple of it gives the frames of the whole stream
const RATES = [
  [0.1, "1 in 10 hours (strict)"],
  [0.5, "1 in 2 hours"],
  [2, "2 an hour"],
  [10, "10 an hour"],
  [30, "30 an hour (eager)"],
];
const USUAL_RATE = 0.5;

export class Listener {
  #microphone = null;
  #attempt = null; // from the press of Listen until it stops
  #socket = null;
  #ending = null; // the socket that was stopped, which may have last words
  #heard = null; // once the studio is ready: the last `blocks`, and how many were `dropped`
  #monitor = new Monitor();

  /** `onWord` gets each detection with a `sound` that has it at `span`, if that is still held. */
  constructor({ starter, onWord }) {
    Object.assign(this, { starter, onWord });
    this.button = html("button", { class: "primary record", onclick: () => this.#toggle() });
    this.falseAlarms = html(
      "select",
      { onchange: () => (this.falseAlarms.blur(), this.reconnect()) },
      RATES.map(([value, text]) => html("option", { value }, text)),
    );
    this.falseAlarms.value = USUAL_RATE;
    this.note = html("p", { class: "notice", role: "alert", hidden: "" });
    this.node = html(
      "div",
      { class: "capture" },
      this.#monitor.screen,
      html("div", { class: "row" }, this.button, this.#monitor.level),
      html("label", { class: "row muted" }, "False alarms for each word", this.falseAlarms),
      html(
        "p",
        { class: "small muted" },
        "Allow more if it misses words. Only what you mark is saved.",
      ),
      this.note,
    );
    this.keys = { " ": () => this.#toggle(), Escape: () => this.stop() };
    this.stop();
  }

  /** The studio still answers the sound that it has, so a word that has just ended is not lost. */
  stop(cause = "") {
    if (this.#heard && this.#socket.readyState === WebSocket.OPEN) {
      this.#socket.onclose = null;
      this.#socket.send("end");
      this.#ending = this.#socket;
      this.#socket = null;
    }
    this.#disconnect();
    this.#microphone?.close();
    this.#microphone = this.#attempt = null;
    this.#monitor.clear();
    this.#show("Press Listen, and talk as you like. It picks out the words that it knows.");
    say(this.note, cause);
  }

  /** If it is listening, go on with the model and the rate as they now are. */
  reconnect() {
    this.#ending?.close();
    if (!this.#microphone) return;
    this.#disconnect();
    this.#show("Getting ready…");
    const query = { starter: this.starter(), false_alarms: this.falseAlarms.value };
    const heard = { rate: this.#microphone.rate, blocks: [], dropped: 0 };
    this.#socket = openSocket("listen", { ...query, rate: heard.rate });
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data), heard);
    this.#socket.onclose = () => this.stop(AWAY);
  }

  #disconnect() {
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#socket = this.#heard = null;
  }

  async #toggle() {
    if (this.#attempt) return this.stop();
    const attempt = (this.#attempt = Symbol());
    say(this.note, "");
    this.#show("Waiting for the microphone…");
    try {
      const microphone = await openMicrophone(
        (block) => this.#hear(block),
        () => this.stop("The microphone was disconnected."),
      );
      if (this.#attempt !== attempt) return microphone.close();
      this.#microphone = microphone;
      this.reconnect();
    } catch (error) {
      this.stop(error.message);
    }
  }

  #show(hint) {
    this.node.classList.toggle("listening", this.#attempt !== null);
    fill(this.button, this.#attempt ? "Stop" : "Listen", key("Space"));
    say(this.#monitor.hint, hint);
  }

  #hear(block) {
    if (!this.#heard) return;
    // What the page plays must not be heard as said.
    if (isPlaying()) block.samples.fill(0);
    this.#monitor.measure(block);
    this.#monitor.extend(block);
    this.#socket.send(toPcm([block]));
    if (this.#heard.blocks.push(block) <= REMEMBERED) return;
    this.#heard.blocks.shift();
    this.#heard.dropped++;
  }

  #receive({ ready, error, onset, ...word }, heard) {
    if (error) return this.stop(`Listening stopped: ${error}.`);
    if (ready) this.#heard = heard;
    // A sound that lasts is listed once, at its end. Until then the hint names it.
    if (this.#heard === heard) this.#show(onset ? `Hearing ${word.label}…` : "Listening…");
    if (!ready && !onset) this.onWord({ ...word, ...this.#cut(word, heard) });
  }

  #cut({ start, end }, { rate, blocks, dropped }) {
    const length = blocks[0].samples.length / rate;
    const first = Math.round((STEP * Math.floor(Math.max(start - BEFORE, 0) / STEP)) / length);
    if (first < dropped) return {};
    const kept = blocks.slice(first - dropped, Math.round((end + AFTER) / length) - dropped);
    const span = { start: start - first * length, end: end - first * length };
    return { sound: toWav(kept, rate), span };
  }
}
