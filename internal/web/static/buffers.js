// A kernel's buffers that have conflicts, each before and after a better layout.

import { html } from "./dom.js";
import { formulas, layoutOption } from "./layout-parts.js";
import { tile } from "./tile.js";
import { chooser, copyable, warnings } from "./widgets.js";
import { count, number, sentence } from "./words.js";

/**
 * @param {LDSBuffer[]} buffers
 * @param {Subject} subject
 */
export function bufferLayouts(buffers, subject) {
  const slow = buffers.filter((buffer) => buffer.conflict_cycles > 0);
  const options = slow.map((buffer) => ({
    key: String(buffer.start), label: [`At byte ${number(buffer.start)}`, html("small", {}, count(buffer.conflict_cycles, "conflict cycle"))],
  }));
  return slow.length === 0 ? [] : [html("h4", {}, "Layouts"), chooser("buffer", options, (index) => layoutsOf(slow[index], subject), { panel: subject.panel, title: "Buffer" })];
}

/**
 * @param {LDSBuffer} buffer
 * @param {Subject} subject
 */
function layoutsOf(buffer, { panel, jump }) {
  const { start, bytes, rows, pitch_bytes: pitch, lines, layouts, reason, narrower } = buffer;
  return [
    html("p", {}, `The ${count(bytes, "byte")} from ${number(start)}, read as rows of ${count(pitch, "byte")}, ${number(rows)} to a tile. First used on `, jump(lines[0], `line ${lines[0]}`), ". ",
      reason && sentence(reason), narrower && ` ${sentence(narrower.message)}`),
    warnings(buffer.warnings),
    layouts.length > 0 && chooser("buffer_layout", layouts.map(layoutOption), (index) => beforeAndAfter(buffer, layouts[index]), { panel, title: "Layout" }),
  ];
}

/**
 * @param {LDSBuffer} buffer
 * @param {BufferLayout} layout
 */
function beforeAndAfter(buffer, layout) {
  const [was, is] = [buffer.workgroups_per_cu, layout.workgroups_per_cu], saving = layout.saving_cycles ?? 0;
  const drawn = { elementBytes: buffer.element_bytes, bankCount: buffer.bank_count };
  return [
    html("p", { class: "lead" }, `${count(buffer.conflict_cycles, "conflict cycle")} fall to ${number(layout.conflict_cycles)}, which saves a workgroup ${count(saving, "cycle")}. `,
      is < was ? html("b", { class: "bad" }, `A compute unit would hold ${count(is, "workgroup")}, and not ${was}.`) : "Occupancy stays as it is."),
    warnings(layout.warnings),
    html("div", { class: "cards" }, tile("Before", buffer, drawn), tile("After", layout, drawn)),
    html("div", { class: "cards" }, copyable("A byte’s new offset from its old one, in C", layout.remap), ...formulas(layout, true)),
  ];
}
