// Draws the corner of a tile, with each element's bank as a colour and as a number.

import { html, svg } from "./dom.js";
import { count, runs } from "./words.js";

const shownRows = 16, shownBytes = 128;
const left = 18, top = 14, byteWidth = 3.75, rowHeight = 16;

/**
 * @param {string} title
 * @param {{banks: number[][], conflict_cycles: number}} layout
 * @param {{elementBytes: number, bankCount: number}} sizes
 */
export function tile(title, layout, { elementBytes, bankCount }) {
  const rows = layout.banks.slice(0, shownRows).map((row) => row.slice(0, shownBytes / elementBytes));
  const x = (/** @type {number} */ column) => left + column * elementBytes * byteWidth;
  const drawing = svg("svg", { class: "tile", viewBox: `0 0 ${left + shownBytes * byteWidth} ${top + rows.length * rowHeight}`, role: "img", "aria-label": `${title}: each element’s bank` });
  for (let column = 0; column < rows[0].length; column += Math.ceil(16 / elementBytes)) {
    drawing.append(svg("text", { x: x(column), y: top - 4 }, column));
  }
  rows.forEach((banks, row) => {
    const y = top + row * rowHeight;
    drawing.append(svg("text", { x: left - 4, y: y + 11, "text-anchor": "end" }, row));
    for (const { first: bank, index, length } of runs(banks, (previous, next) => previous === next)) {
      drawing.append(
        svg("rect", { x: x(index), y, width: x(index + length) - x(index), height: rowHeight, fill: `oklch(0.84 0.11 ${(360 * bank) / bankCount})` }),
        svg("text", { class: "bank", x: x(index + length / 2), y: y + 11 }, bank));
    }
  });
  return html("figure", { class: "card" },
    html("figcaption", {}, title, html("span", { class: layout.conflict_cycles > 0 ? "badge warning" : "badge" }, count(layout.conflict_cycles, "conflict cycle"))),
    drawing,
    html("p", { class: "hint" }, `The bank of each element, in the first ${count(rows.length, "row")} and ${count(rows[0].length, "column")}.`));
}
