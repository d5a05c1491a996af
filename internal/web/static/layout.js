// The Layout view: a tile before and after padding or swizzling, and the formula to copy.

import { gpuFields, numeric, post } from "./api.js";
import { html } from "./dom.js";
import { tile } from "./tile.js";
import { chooser, command, copyable, table, warnings } from "./widgets.js";
import { count, number } from "./words.js";

/** @type {View} */
export const layout = {
  route: "/lds/optimize",
  example: {
    arch: "gfx942", rows: "64", cols: "64", element_bytes: "2",
    opcode: ["ds_write_b128", "ds_read_b128"], row: ["lane/8", "lane%16"], col: ["lane%8*8", "lane/16*8"], weight: ["1", "4"],
  },

  async answer(values, signal) {
    const sizes = ["rows", "cols", "element_bytes", "max_extra_bytes", "direct_load_bytes"].map((name) => [name, numeric(values.get(name))]);
    const call = { path: this.route, body: { ...gpuFields(values), ...Object.fromEntries(sizes), accesses: accessesOf(values), detail: true } };
    const { baseline, layouts, bank_count: bankCount, warnings: notes } = /** @type {OptimizeReply} */ (await post(call, signal));
    const labels = layouts.map((one, index) => [
      `${index + 1}. ${one.kind.replaceAll("_", " ")}`,
      html("small", {}, count(one.conflict_cycles, "conflict cycle"), html("br"), count(one.extra_bytes, "extra byte")),
    ]);
    return {
      headline: headline(baseline, layouts[0]),
      body: [warnings(notes), chooser("layout", labels, (index) => comparison(baseline, layouts[index], bankCount, values)), command(call)],
    };
  },
};

/** @param {URLSearchParams} values */
function accessesOf(values) {
  const [rows, cols, weights] = ["row", "col", "weight"].map((name) => values.getAll(name));
  return values.getAll("opcode").map((opcode, index) => ({ opcode, row: rows[index], col: cols[index], weight: numeric(weights[index]) }));
}

/**
 * @param {Layout} baseline
 * @param {Layout} best
 */
function headline(baseline, best) {
  const price = best.extra_bytes > 0 ? `for ${count(best.extra_bytes, "extra byte")}` : "in the same memory";
  if (baseline.warnings?.some(({ code }) => code === "misaligned")) {
    return `Row-major is misaligned: its ${count(baseline.cycles, "cycle")} become ${number(best.cycles)}, ${price}.`;
  }
  if (baseline.conflict_cycles === 0) return "Row-major has no bank conflict.";
  if (best.conflict_cycles >= baseline.conflict_cycles) return `No layout improves on row-major’s ${count(baseline.conflict_cycles, "conflict cycle")}.`;
  return `${count(baseline.conflict_cycles, "conflict cycle")} fall to ${best.conflict_cycles}, ${price}.`;
}

/**
 * @param {Layout} before
 * @param {Layout} after
 * @param {number} bankCount
 * @param {URLSearchParams} values
 */
function comparison(before, after, bankCount, values) {
  const elementBytes = Number(values.get("element_bytes"));
  const differsInPython = after.address_python !== after.address;
  const rows = accessesOf(values).map((access, index) => [
    html("code", {}, `${access.opcode} [${access.row}, ${access.col}]`),
    ...[before, after].map(({ address, accesses }) =>
      html("a", { href: bankMapLink(values, access, address) }, `${count(accesses[index].cycles, "cycle")}, ${accesses[index].conflict_cycles} in conflict`)),
  ]);
  return [
    warnings(before.warnings),
    html("div", { class: "cards" }, tile("Before: row-major", before, elementBytes, bankCount), tile("After", after, elementBytes, bankCount)),
    html("div", { class: "cards" },
      copyable(differsInPython ? "Byte address, in C" : "Byte address, in C or Python", after.address),
      differsInPython && copyable("In Python", after.address_python),
      after.triton && copyable("In Triton", after.triton)),
    html("h3", {}, "Each access, with a link to its bank map"),
    table("Accesses", ["Access", "Before", "After"], rows),
  ];
}

/**
 * @param {URLSearchParams} values
 * @param {{opcode: string, row: string, col: string}} access
 * @param {string} layoutAddress a formula of row and col
 */
function bankMapLink(values, { opcode, row, col }, layoutAddress) {
  const address = layoutAddress.replace(/\b(row|col)\b/g, (name) => `(${name === "row" ? row : col})`);
  const gpu = [...values].filter(([name]) => name in gpuFields(values));
  return `#access?${new URLSearchParams([...gpu, ...Object.entries({ model: "hardware", opcode, address })])}`;
}
