// A surface for drawing by mouse, pen or finger.

import { fill, html, key, svg } from "./dom.js";
import { line } from "./pictures.js";

const PAUSE_MS = 1200;

export class Pad {
  #strokes = [];
  #pointer = null;
  #pause;

  /**
   * A `live` pad gives `onSample` the drawing after every stroke, and null when it is wiped.
   * Another gives it on Save or, if `keepGoing()`, after a pause.
   */
  constructor({ onSample, live = false, keepGoing = () => false }) {
    Object.assign(this, { onSample, live, keepGoing });
    this.surface = svg("svg", {
      class: "pad ink",
      role: "img",
      "aria-label": "Drawing pad",
      onpointerdown: (event) => this.#down(event),
      onpointermove: (event) => this.#move(event),
      onpointerup: (event) => this.#up(event),
      onpointercancel: (event) => this.#up(event),
    });
    this.hint = html("span", { class: "hint" }, "Draw here");
    this.buttons = [
      !live &&
        html("button", { class: "primary", onclick: () => this.#save() }, "Save", key("Enter")),
      html("button", { onclick: () => this.#keep(0) }, "Clear", key("Esc")),
      html("button", { onclick: () => this.#keep(-1) }, "Undo stroke", key("⌫")),
    ].filter(Boolean);
    this.node = html(
      "div",
      { class: "capture" },
      html("div", { class: "screen" }, this.surface, this.hint),
      html("div", { class: "row" }, this.buttons),
    );
    this.keys = { Escape: () => this.#keep(0), Backspace: () => this.#keep(-1) };
    if (!live) this.keys.Enter = () => this.#save();
    this.#draw();
  }

  stop() {
    clearTimeout(this.#pause);
  }

  clear() {
    this.stop();
    [this.#strokes, this.#pointer] = [[], null];
    this.#draw();
  }

  #down(event) {
    if (event.button !== 0) return;
    if (this.#pointer) {
      // A second finger is ignored, but a pen takes over from the palm that landed before it.
      if (event.pointerType !== "pen" || this.#pointer.pointerType !== "touch") return;
      this.#strokes.pop();
    }
    event.preventDefault();
    document.activeElement.blur();
    this.stop();
    this.surface.setPointerCapture(event.pointerId);
    this.#pointer = event;
    this.#strokes.push([this.#point(event)]);
    this.#draw();
  }

  #move(event) {
    if (event.pointerId !== this.#pointer?.pointerId) return;
    const events = event.getCoalescedEvents?.() ?? [];
    const stroke = this.#strokes.at(-1);
    stroke.push(...(events.length ? events : [event]).map((each) => this.#point(each)));
    this.surface.lastChild.setAttribute("d", line(stroke));
  }

  #up(event) {
    if (event.pointerId !== this.#pointer?.pointerId) return;
    this.#pointer = null;
    if (event.type === "pointercancel") this.#keep(-1);
    else if (this.live) this.#report();
    else if (this.keepGoing()) this.#pause = setTimeout(() => this.#save(), PAUSE_MS);
  }

  #point({ clientX, clientY }) {
    const { left, top } = this.surface.getBoundingClientRect();
    return [clientX - left, clientY - top].map((value) => Math.round(10 * value) / 10);
  }

  #keep(end) {
    this.stop();
    [this.#strokes, this.#pointer] = [this.#strokes.slice(0, end), null];
    this.#draw();
    if (this.live) this.#report();
  }

  #report() {
    this.onSample(this.#strokes.length ? { strokes: [...this.#strokes] } : null);
  }

  #save() {
    if (!this.#strokes.length) return;
    this.#report();
    this.clear();
  }

  #draw() {
    fill(
      this.surface,
      this.#strokes.map((stroke) => svg("path", { d: line(stroke) })),
    );
    this.hint.hidden = this.#strokes.length > 0;
    for (const button of this.buttons) button.disabled = !this.#strokes.length;
  }
}
