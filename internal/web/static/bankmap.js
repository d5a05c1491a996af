// Draws which banks each lane touches, one map for each phase of an access.

import { html, svg } from "./dom.js";
import { isHardware } from "./models.js";
import { chooser } from "./widgets.js";
import { count, ranges, spans } from "./words.js";

const left = 30, top = 16, mapWidth = 448, rowHeight = 13;

/**
 * @param {AccessResult} result
 * @param {string | null} model
 * @param {string} opcode
 * @param {Panel} [panel] that keeps the chosen wave
 */
export function bankMaps({ groups = [], banks }, model, opcode, panel) {
  // Atomics on one word take turns, and rocRoller has all lanes do so.
  const broadcasts = isHardware(model) && /^ds.?(read|write|load|store(?!xchg))/i.test(opcode);
  const waves = [...Map.groupBy(groups, (group) => group.wave)];
  if (waves.length === 0) return html("p", { class: "hint" }, "No lane reaches a bank.");
  const cycles = waves.map(([, phases]) => phases.reduce((sum, phase) => sum + phase.cycles, 0));
  const options = waves.map(([wave], index) => ({ key: String(wave), label: [`Wave ${wave}`, html("small", {}, count(cycles[index], "cycle"))] }));
  return html("div", {},
    html("p", { class: "hint" }, "The LDS serves a wave in phases. Rows are a phase’s lanes and columns are banks. ",
      html("b", { class: "key" }), " is a bank that a lane touches; ", html("b", { class: "key collides" }, "×"), " takes a turn of its own there",
      ...(broadcasts ? ["; ", html("b", { class: "key shares" }), " shares the word of a lane above, and costs nothing."] : ["."])),
    chooser("wave", options, (index) => [
      html("div", { class: "cards" }, ...waves[index][1].map((group, phase) => phaseMap(group, phase, banks.length, broadcasts))),
    ], { panel, first: cycles.indexOf(Math.max(...cycles)), title: "Wave" }));
}

/**
 * @param {Group} group
 * @param {number} phase
 * @param {number} bankCount
 * @param {boolean} broadcasts
 */
function phaseMap(group, phase, bankCount, broadcasts) {
  const width = mapWidth / bankCount, height = rowHeight * group.lanes.length;
  const x = (/** @type {number} */ bank) => left + bank * width;
  const colliding = new Set(group.conflicting_banks);
  const verdict = colliding.size > 0 ? `Lanes collide on ${colliding.size > 1 ? "banks" : "bank"} ${ranges(group.conflicting_banks)}.` : "No lanes collide.";

  const drawing = svg("svg", { class: "bank-map", viewBox: `0 0 ${left + mapWidth + 1} ${top + height}`, role: "img", "aria-label": `Banks of lanes ${ranges(group.lanes)}` },
    ...spans(group.conflicting_banks).map(({ first, length }) => svg("rect", { class: "band", x: x(first), y: top, width: length * width, height })));
  for (let bank = 0; bank < bankCount; bank += 4) {
    drawing.append(svg("path", { class: "rule", d: `M${x(bank)} ${top}v${height}` }), svg("text", { x: x(bank), y: top - 5 }, bank));
  }
  group.lanes.forEach((lane, row) => {
    const y = top + row * rowHeight;
    const shares = broadcasts && group.addresses.findIndex((address) => address >> 2 === group.addresses[row] >> 2) < row;
    const kindAt = (/** @type {number} */ bank) => (shares ? "shares" : colliding.has(bank) ? "collides" : "");
    drawing.append(svg("g", { class: "lane" },
      svg("title", {}, `Lane ${lane}: byte ${group.addresses[row]}, bank ${ranges(group.banks[row])}`),
      svg("rect", { class: "row", y, width: left + mapWidth, height: rowHeight }),
      svg("text", { x: left - 5, y: y + 10, "text-anchor": "end" }, lane),
      ...group.banks[row].flatMap((bank) => [
        svg("rect", { class: `cell ${kindAt(bank)}`, x: x(bank) + 0.4, y: y + 1, width: width - 0.8, height: rowHeight - 2, rx: 1 }),
        kindAt(bank) === "collides" && svg("path", { class: "cross", d: `M${x(bank + 0.5) - 2} ${y + 4.5}l4 4m0 -4l-4 4` }),
      ])));
  });
  return html("figure", { class: "card phase" },
    html("figcaption", {}, `Phase ${phase + 1}${group.pass > 0 ? ", second address" : ""}`,
      html("span", { class: group.cycles > 1 ? "badge warning" : "badge" }, count(group.cycles, "cycle"))),
    drawing, html("p", { class: "hint" }, verdict));
}
