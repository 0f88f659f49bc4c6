// A surface for drawing by mouse, pen or finger.

import { fill, html, key, say, svg } from "./dom.js";
import { bounds, colour, line } from "./pictures.js";

const PAUSE_MS = 1200;
const DOT_PIXELS = 4;
const [BOX_MARGIN, LABEL_HEIGHT] = [7, 20];

export class Pad {
  #strokes = [];
  #pointer = null;
  #byPen = false; // whether a pen has had a part in this drawing
  #touches = new WeakSet(); // the strokes that were made by touch
  #pause = null;

  /**
   * A `live` pad gives `onSample` the drawing after every stroke, and null when it is wiped.
   * Another gives it on Save or, if `keepGoing()`, after a pause; and with it any doubt.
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
    // Or else a quick stroke counts as a fling, and the next tap only stops that.
    this.surface.addEventListener("touchmove", (event) => event.preventDefault(), {
      passive: false,
    });
    this.hint = html("span", { class: "hint" }, "Draw here");
    this.note = html("p", { class: "notice", role: "alert", hidden: "" });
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
      this.note,
    );
    this.keys = { Escape: () => this.#keep(0), Backspace: () => this.#keep(-1) };
    if (!live) this.keys.Enter = () => this.#save();
    this.#draw();
  }

  /** Whether there is a drawing that has not been handed over. */
  get busy() {
    return !this.live && this.#strokes.length > 0;
  }

  /** Hand over at once a drawing that only waits for its pause to end. */
  flush() {
    if (this.#pause === null) return;
    this.stop();
    if (!this.#isDot()) return this.#save();
    say(this.note, "That is only a dot. Draw on, clear it, or press Save to keep it.");
  }

  stop() {
    clearTimeout(this.#pause);
    this.#pause = null;
  }

  clear() {
    this.stop();
    [this.#strokes, this.#pointer] = [[], null];
    this.#draw();
  }

  /** Colour, frame and name each symbol's strokes, by their numbers in `read`, until it changes. */
  mark(symbols, read = []) {
    this.#draw();
    if (read.some((stroke, number) => stroke !== this.#strokes[number])) return;
    const paths = [...this.surface.children];
    const frames = symbols.map(({ label, strokes }, index) => {
      for (const number of strokes) paths[number].style.setProperty("--tint", colour(index));
      const box = bounds(strokes.flatMap((number) => this.#strokes[number]));
      const [x, y] = [box.x - BOX_MARGIN, box.y - BOX_MARGIN];
      const [width, height] = [box.width + 2 * BOX_MARGIN, box.height + 2 * BOX_MARGIN];
      const baseline = y > LABEL_HEIGHT ? y - 5 : y + height + LABEL_HEIGHT - 5;
      return svg(
        "g",
        { "--tint": colour(index) },
        svg("rect", { x, y, width, height, rx: 6 }),
        svg("text", { x: x + width / 2, y: baseline }, label),
      );
    });
    // A stroke that is under way stays the last child.
    this.surface.prepend(...frames);
  }

  #down(event) {
    if (event.button !== 0) return;
    // Beside a pen, every touch is the hand that holds it, even one that landed first.
    if (event.pointerType === "touch" && this.#byPen) return;
    if (event.pointerType === "pen") {
      this.#strokes = this.#strokes.filter((stroke) => !this.#touches.has(stroke));
      if (this.#pointer?.pointerType === "touch") this.#pointer = null;
      this.#byPen = true;
    }
    if (this.#pointer) return;
    event.preventDefault();
    document.activeElement.blur();
    this.stop();
    this.surface.setPointerCapture(event.pointerId);
    this.#pointer = event;
    this.#strokes.push([this.#point(event)]);
    if (event.pointerType === "touch") this.#touches.add(this.#strokes.at(-1));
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
    if (this.busy && this.keepGoing()) this.#pause = setTimeout(() => this.flush(), PAUSE_MS);
  }

  #isDot() {
    const { width, height } = bounds(this.#strokes.flat());
    return Math.max(width, height) < DOT_PIXELS;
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
    const [strokes, doubt] = [this.#strokes, this.#isDot() && "is only a dot"];
    this.clear();
    this.onSample({ strokes }, doubt);
  }

  #draw() {
    this.#byPen &&= this.#strokes.length > 0;
    say(this.note, "");
    fill(
      this.surface,
      this.#strokes.map((stroke) => svg("path", { d: line(stroke) })),
    );
    this.hint.hidden = this.#strokes.length > 0;
    for (const button of this.buttons) button.disabled = !this.#strokes.length;
  }
}
