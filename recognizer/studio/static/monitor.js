// Showing what the microphone hears, and playing sounds.

import { html, svg } from "./dom.js";
import { BLOCK_SECONDS, QUIETEST_DB } from "./microphone.js";
import { bars } from "./pictures.js";

export const SHOWN = 3 / BLOCK_SECONDS;

export const player = new Audio();
export const isPlaying = () => !player.paused;

export function play(wav) {
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(wav);
  return player.play().catch((error) => {
    if (error.name !== "AbortError") throw new Error(`It cannot be played: ${error.message}`);
  });
}

/** A `screen` with the last seconds' wave and a `hint` over it, and a `level` meter. */
export class Monitor {
  #peaks = [];
  #wave = svg("path");
  #meter = html("meter", {
    min: QUIETEST_DB,
    max: 0,
    high: -6,
    optimum: -25,
    "aria-label": "Level",
  });

  hint = html("span", { class: "hint", role: "status" });
  level = html("label", { class: "level" }, "Level", this.#meter);
  screen = html(
    "div",
    { class: "screen" },
    svg(
      "svg",
      { class: "wave", viewBox: `0 -1 ${SHOWN} 2`, preserveAspectRatio: "none" },
      this.#wave,
    ),
    this.hint,
  );

  measure({ level }) {
    this.#meter.value = Math.max(level, this.#meter.value - 1.5);
  }

  rest() {
    this.#meter.value = QUIETEST_DB;
  }

  clear() {
    this.rest();
    this.draw([]);
  }

  extend({ peak }) {
    this.draw([...this.#peaks, peak].slice(-SHOWN));
  }

  draw(peaks) {
    this.#peaks = peaks;
    this.#wave.setAttribute("d", bars(peaks, { from: (SHOWN - peaks.length) / 2, faintest: 0.05 }));
  }
}
