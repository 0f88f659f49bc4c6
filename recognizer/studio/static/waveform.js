// A long recording's wave: all of it in a strip, and below that a part in which to drag a stretch.

import { REJECT, clock, fill, html, named, svg } from "./dom.js";
import { bars } from "./pictures.js";

const [STRIP_COLUMNS, PART_COLUMNS] = [300, 400];
const [NARROWEST, WIDEST] = [1, 60];
const PIXELS_A_SECOND = 100;
const LEAST_DRAG = 0.1;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const rounded = (seconds) => Math.round(1000 * seconds) / 1000;

function plot(columns) {
  const frame = { class: "wave", viewBox: `0 -1 ${columns} 2`, preserveAspectRatio: "none" };
  return svg("svg", frame, svg("path"));
}

export class Waveform {
  /** `{ start, end }` in seconds, or null. */
  selection = null;
  #start = 0;
  #width;
  #stretches = [];
  #anchor = null; // where a drag began
  #drawn = null; // the part whose peaks are shown or on their way
  #fetching = false;

  /** `peaks(start, end, columns)` fetches a wave; `onSelect()` follows a change of `selection`. */
  constructor({ seconds, pixels, peaks, onSelect }) {
    Object.assign(this, { seconds, peaks, onSelect });
    this.#width = Math.min(Math.max(Math.round(pixels / PIXELS_A_SECOND), 4), seconds);
    [this.whole, this.part] = [plot(STRIP_COLUMNS), plot(PART_COLUMNS)];
    [this.ticks, this.spans] = [html("div"), html("div")];
    this.times = html("span", { class: "small muted" });
    const centre = (event) => this.#move(seconds * this.#share(event) - this.#width / 2);
    const tool = (label, text, onclick) =>
      html("button", { "aria-label": label, title: label, onclick }, text);
    this.node = html(
      "div",
      { class: "capture" },
      this.#surface("strip", "The whole recording", [this.whole, this.ticks], centre, centre),
      this.#surface(
        "part",
        "Waveform",
        [this.part, this.spans],
        (event) => this.#press(event),
        (event) => this.#drag(event),
      ),
      html(
        "div",
        { class: "row spread" },
        this.times,
        html(
          "span",
          { class: "row" },
          tool("Earlier", "←", () => this.step(-1)),
          tool("Later", "→", () => this.step(1)),
          tool("Zoom out", "−", () => this.#zoom(2)),
          tool("Zoom in", "+", () => this.#zoom(0.5)),
        ),
      ),
    );
    this.#paint(this.whole, 0, seconds, STRIP_COLUMNS);
    this.#draw();
  }

  /** The part that is in view. */
  get shown() {
    const end = Math.min(rounded(this.#start + this.#width), this.seconds);
    return { start: rounded(this.#start), end };
  }

  /** Each has its times and `label`, and is `found` or else marked. */
  show(stretches) {
    this.#stretches = stretches;
    const marks = stretches.map((each) => this.#span(each, 0, this.seconds));
    fill(this.ticks, marks, html("span", { class: "view" }));
    this.#draw();
  }

  step(by) {
    this.#move(this.#start + 0.8 * by * this.#width);
  }

  /** Select a stretch, or with null nothing, and bring it into view. */
  select(stretch) {
    this.selection = stretch && { start: stretch.start, end: stretch.end };
    const { start, end } = this.shown;
    if (stretch && (stretch.start < start || stretch.end > end))
      this.#move((stretch.start + stretch.end - this.#width) / 2);
    else this.#draw();
    this.onSelect();
  }

  #surface(kind, label, content, onDown, onDrag) {
    const attributes = { class: `screen ${kind}`, role: "img", "aria-label": label };
    const node = html("div", attributes, content);
    node.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      node.setPointerCapture(event.pointerId);
      onDown(event);
    };
    node.onpointermove = (event) => node.hasPointerCapture(event.pointerId) && onDrag(event);
    return node;
  }

  #share({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  }

  #time(event) {
    return Math.min(rounded(this.#start + this.#width * this.#share(event)), this.shown.end);
  }

  /** A click selects the mark under it. */
  #press(event) {
    const time = (this.#anchor = this.#time(event));
    const mark = this.#stretches.findLast(({ start, end }) => start <= time && time <= end);
    this.selection = mark ? { start: mark.start, end: mark.end } : null;
    this.#draw();
    this.onSelect();
  }

  #drag(event) {
    const [start, end] = [this.#anchor, this.#time(event)].sort((a, b) => a - b);
    if (end - start >= LEAST_DRAG) this.select({ start, end });
  }

  #zoom(factor) {
    const middle = this.#start + this.#width / 2;
    this.#width = Math.min(clamp(factor * this.#width, NARROWEST, WIDEST), this.seconds);
    this.#move(middle - this.#width / 2);
  }

  #move(start) {
    this.#start = clamp(start, 0, this.seconds - this.#width);
    this.#draw();
  }

  #span({ start, end, label, found }, from, width, ...content) {
    const kind = found ? "found" : label === REJECT ? "refused" : label ? "marked" : "selected";
    const place = { "--from": (start - from) / width, "--to": (end - from) / width };
    return html("span", { class: kind, ...place }, content);
  }

  #draw() {
    const { start, end } = this.shown;
    const span = (each) =>
      this.#span(each, start, this.#width, each.label && [named(each.label), each.found && "?"]);
    const visible = [...this.#stretches, this.selection].filter(
      (each) => each && each.end > start && each.start < end,
    );
    fill(this.spans, visible.map(span));
    this.ticks.style.setProperty("--from", start / this.seconds);
    this.ticks.style.setProperty("--to", end / this.seconds);
    this.times.textContent = `${clock(start)} to ${clock(end)} of ${clock(this.seconds)}`;
    this.#follow();
  }

  /** One request at a time, however fast the view moves. */
  async #follow() {
    const { start, end } = this.shown;
    if (this.#fetching || this.#drawn === `${start} ${end}`) return;
    this.#fetching = this.part.ariaBusy = true;
    try {
      await this.#paint(this.part, start, end, PART_COLUMNS);
    } finally {
      this.#fetching = false;
    }
    [this.#drawn, this.part.ariaBusy] = [`${start} ${end}`, false];
    this.#follow();
  }

  async #paint(node, start, end, columns) {
    const peaks = await this.peaks(start, end, columns);
    node.firstChild.setAttribute("d", bars(peaks, { faintest: 0.02 }));
  }
}
