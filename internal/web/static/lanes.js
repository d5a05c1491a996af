// Draws marks in labelled lanes, over an axis of cycles.

import { html, svg } from "./dom.js";
import { number } from "./words.js";

const laneHeight = 16, axisHeight = 18;

/**
 * Round numbers, about four to the axis.
 * @param {number} span
 */
function ticks(span) {
  const power = 10 ** Math.max(Math.floor(Math.log10(span / 4)), 0);
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => span / size <= 5) ?? span;
  return Array.from({ length: Math.ceil((0.92 * span) / step) }, (_, index) => index * step);
}

/**
 * @param {string} label
 * @param {Lane[]} lanes
 * @param {number} cycles of the full width
 */
export function laneChart(label, lanes, cycles) {
  const span = Math.max(cycles, 1), height = lanes.length * laneHeight;
  const share = (/** @type {number} */ part) => `${(100 * part) / span}%`;
  const drawing = svg("svg", { height: height + axisHeight, role: "img", "aria-label": label });
  for (const tick of ticks(span)) {
    drawing.append(svg("line", { class: "rule", x1: share(tick), x2: share(tick), y2: height + 12 }), svg("text", { class: "tick", x: share(tick), dx: 3, y: height + 12 }, number(tick)));
  }
  lanes.forEach(({ marks }, lane) => {
    for (const { start, length, kind, isStall, title } of marks) {
      const inset = isStall ? 6.5 : 1.5;
      drawing.append(svg("rect",
        { class: `mark ${kind}`, x: share(start), width: share(length), y: lane * laneHeight + inset, height: laneHeight - 2 * inset }, svg("title", {}, title)));
    }
  });
  return html("span", { class: "lanes" }, html("span", { class: "labels" }, ...lanes.map((lane) => html("span", {}, lane.label)), html("span", {}, "Cycle")), drawing);
}
