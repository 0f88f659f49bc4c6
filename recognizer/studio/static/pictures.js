// Waves and drawings as SVG, plain or coloured by the states of an alignment.

import { html, svg } from "./dom.js";

const COLOURS = [
  "#2563a8",
  "#b85c12",
  "#1a7f64",
  "#b8396b",
  "#6d52b5",
  "#86700c",
  "#12798f",
  "#c0432e",
];
export const colour = (state) => (state < 0 ? "var(--faint)" : COLOURS[state % COLOURS.length]);

/** The first point is repeated so that a dot shows. */
export const line = (points) => `M${points[0]}L${points.join(" ")}`;

/** One bar a peak, a unit apart, between -1 and 1. A wave below `faintest` is not enlarged. */
export function bars(
  peaks,
  { from = 0, faintest = 1e-3, top = Math.max(faintest, ...peaks) } = {},
) {
  const bar = (peak, index) => {
    const height = Math.max(0.012, (0.92 * peak) / top).toFixed(3);
    return `M${from + index + 0.18} -${height}h.64V${height}h-.64z`;
  };
  return peaks.map(bar).join("");
}

export function bounds(points) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    points.reduce(
      ([low, high], p) => [Math.min(low, p[axis]), Math.max(high, p[axis])],
      [Infinity, -Infinity],
    ),
  );
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** A function that centres points of `strokes` in a square from 0 to 100. */
function fitting(strokes) {
  const { x, y, width, height } = bounds(strokes.flat());
  const scale = 100 / (Math.max(width, height) || 1);
  return ([px, py]) => [50 + (px - x - width / 2) * scale, 50 + (py - y - height / 2) * scale];
}

export function thumbnail({ peaks, strokes, error }) {
  if (error) return html("span", { class: "small muted", title: error }, "Cannot be read");
  if (peaks) {
    const attributes = {
      class: "wave",
      viewBox: `0 -1 ${peaks.length} 2`,
      preserveAspectRatio: "none",
    };
    return svg("svg", attributes, svg("path", { d: bars(peaks) }));
  }
  const fit = fitting(strokes);
  const paths = strokes.map((stroke) => svg("path", { d: line(stroke.map(fit)) }));
  return svg("svg", { class: "ink", viewBox: "-8 -8 116 116" }, paths);
}

/** Each stay in a state, with its first frame and the frame after its last. */
function stays(states) {
  const starts = [...states.keys()].filter((frame) => states[frame] !== states[frame - 1]);
  return starts.map((start, index) => ({
    state: states[start],
    start,
    stop: starts[index + 1] ?? states.length,
  }));
}

export function alignment(picture, path) {
  const node = picture.peaks ? overTime(picture, path) : overInk(picture, path);
  const visited = stays(path.states).map(({ state }) => (state < 0 ? "silence" : state + 1));
  node.setAttribute("role", "img");
  node.setAttribute("aria-label", `States in order: ${visited.join(", ")}`);
  return node;
}

function overTime({ peaks, seconds }, { positions, states, units }) {
  const step = positions[1] - positions[0] || 0.01;
  const edges = [...positions, positions.at(-1) + step].map(
    (time) => Math.max(0, time - step / 2) / seconds,
  );
  const span = (kind, start, stop, tint, text) =>
    html(
      "span",
      { class: kind, "--from": edges[start], "--to": Math.min(edges[stop], 1), "--tint": tint },
      text,
    );
  const top = Math.max(1e-3, ...peaks);
  const waves = stays(states).map(({ state, start, stop }) => {
    const [from, to] = [start, stop].map((frame) => Math.round(edges[frame] * peaks.length));
    return svg("path", { d: bars(peaks.slice(from, to), { from, top }), "--tint": colour(state) });
  });
  const band = stays(states).map(({ state, start, stop }) =>
    state < 0
      ? span("silence", start, stop, null, "silence")
      : span("state", start, stop, colour(state), state + 1),
  );
  const frame = { class: "wave", viewBox: `0 -1 ${peaks.length} 2`, preserveAspectRatio: "none" };
  return html(
    "div",
    { class: "timeline" },
    svg("svg", frame, svg("path", { d: bars(peaks), "--tint": colour(-1) }), waves),
    html("div", { class: "band" }, band),
    units.length > 0 &&
      html(
        "div",
        { class: "band" },
        units.map(([name, ...frames]) => span("unit", ...frames, null, name)),
      ),
    html(
      "div",
      { class: "row spread small muted" },
      html("span", {}, "0 s"),
      `${seconds.toFixed(2)} s`,
    ),
  );
}

function overInk({ strokes }, { positions, states, units }) {
  const fit = fitting(strokes);
  const points = positions.map(fit);
  const dot = ([cx, cy], r, state) => svg("circle", { cx, cy, r, "--tint": colour(state) });
  const tags = stays(states).map(({ state, start }) => {
    const [x, y] = points[start];
    return state >= 0 && [dot([x, y], 3.6, state), svg("text", { x, y }, state + 1)];
  });
  const boxes = units.map(([name, start, stop]) => {
    const box = bounds(points.slice(start, stop));
    return [svg("rect", box), svg("text", { class: "unit", x: box.x - 5, y: box.y - 5 }, name)];
  });
  const trace = strokes.map((stroke) => svg("path", { d: line(stroke.map(fit)) }));
  const dots = points.map((point, frame) => dot(point, 1.5, states[frame]));
  return svg("svg", { class: "trace", viewBox: "-9 -9 118 118" }, trace, boxes, dots, tags);
}
