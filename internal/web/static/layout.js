// The Layout view: a tile before and after padding or swizzling, and the formula to copy.

import { gpuFields, numeric, post } from "./api.js";
import { html } from "./dom.js";
import { formulas, layoutOption } from "./layout-parts.js";
import { tile } from "./tile.js";
import { chooser, command, table, warnings } from "./widgets.js";
import { count, number, sentence } from "./words.js";

/** @type {View} */
export const layout = {
  route: "/lds/optimize",
  example: {
    arch: "gfx942", rows: "64", cols: "64", element_bytes: "2",
    opcode: ["ds_write_b128", "ds_read_b128"], row: ["lane/8", "lane%16"], col: ["lane%8*8", "lane/16*8"], weight: ["1", "4"],
  },
  variations: {
    triton: {
      arch: "gfx942", rows: "128", cols: "64", element_bytes: "2", workgroup_size: "", wave_size: "", direct_load_bytes: "",
      given: ["store", "load"], weight: ["1", "1"], opcode: ["ds_write_b128", "ds_read_b128"], row: ["0", "0"], col: ["0", "0"],
      registers: [
        "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>",
        "#ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 8}>",
      ],
      definitions: "#mma = #ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [16, 16, 16], isTransposed = true}>",
      candidates: "#ttg.swizzled_shared<{vec = 8, perPhase = 2, maxPhase = 8, order = [1, 0]}>",
    },
  },
  choices: ["layout"],

  async answer(values, signal, panel) {
    const sizes = ["rows", "cols", "element_bytes", "max_extra_bytes", "direct_load_bytes"].map((name) => [name, numeric(values.get(name))]);
    const definitions = values.get("definitions")?.trim() || undefined, kinds = values.get("kinds"), own = values.get("candidates")?.trim();
    const problem = { ...gpuFields(values), ...Object.fromEntries(sizes), definitions, accesses: accessesOf(values) };
    const call = { path: this.route, body: { ...problem, kinds: kinds ? [kinds] : undefined, detail: true } };
    const candidates = [/^(#|(cute::)?Swizzle)/i.test(own ?? "") ? { layout: own } : { address: own }];
    const [reply, scored] = /** @type {[OptimizeReply, OptimizeReply | undefined]} */ (
      await Promise.all([post(call, signal), own ? post({ path: this.route, body: { ...problem, candidates } }, signal) : undefined]));

    const headline = html("span");
    /** @param {number} index */
    function show(index) {
      headline.textContent = summary(reply.baseline, reply.layouts[index]);
      return comparison(reply, reply.layouts[index], values);
    }
    return {
      headline,
      body: [
        scored?.candidates && html("p", { class: "lead" }, verdictOn(scored.candidates[0])),
        warnings([...(reply.warnings ?? []), ...(reply.narrower ? [{ code: "narrower", message: reply.narrower.message }] : [])]),
        chooser("layout", reply.layouts.map(layoutOption), show, { panel, title: "Layout" }),
        command(call),
      ],
    };
  },
};

/**
 * @param {URLSearchParams} values
 * @returns {TileAccess[]}
 */
function accessesOf(values) {
  const [opcodes, rows, cols, weights, registers] = ["opcode", "row", "col", "weight", "registers"].map((name) => values.getAll(name));
  return values.getAll("given").map((given, index) => ({
    ...(given ? { [given]: registers[index] } : { opcode: opcodes[index], row: rows[index], col: cols[index] }),
    weight: numeric(weights[index]),
  }));
}

/** @param {Verdict} verdict */
function verdictOn({ valid, reason = "", conflict_cycles: conflicts = 0, extra_bytes: extra = 0 }) {
  return valid ? `Your layout has ${count(conflicts, "conflict cycle")}, and ${count(extra, "extra byte")}.` : `Your layout cannot be used. ${sentence(reason)}`;
}

/**
 * @param {Layout} baseline
 * @param {Layout} chosen
 */
function summary(baseline, chosen) {
  const price = chosen.extra_bytes > 0 ? `for ${count(chosen.extra_bytes, "extra byte")}` : "in the same memory";
  if (baseline.warnings?.some(({ code }) => code === "misaligned")) {
    return `Row-major is misaligned: its ${count(baseline.cycles, "cycle")} become ${number(chosen.cycles)}, ${price}.`;
  }
  if (baseline.conflict_cycles === 0) return "Row-major has no bank conflict.";
  if (chosen.conflict_cycles >= baseline.conflict_cycles) return `This layout does not improve on row-major’s ${count(baseline.conflict_cycles, "conflict cycle")}.`;
  return `${count(baseline.conflict_cycles, "conflict cycle")} fall to ${number(chosen.conflict_cycles)}, ${price}.`;
}

/**
 * @param {OptimizeReply} reply
 * @param {Layout} after
 * @param {URLSearchParams} values
 */
function comparison({ baseline: before, bank_count: bankCount }, after, values) {
  const drawn = { elementBytes: Number(values.get("element_bytes")), bankCount };
  const rows = accessesOf(values).map((access, index) => {
    const weight = Number(access.weight ?? 1);
    const cost = (/** @type {Layout} */ { address, accesses }) => {
      const each = accesses[index].conflict_cycles, text = `${number(each)} × ${number(weight)} = ${number(each * weight)}`;
      return access.opcode ? html("a", { href: bankMapLink(values, access, address), title: "Its bank map" }, text) : text;
    };
    return [html("code", {}, access.opcode ? `${access.opcode} [${access.row}, ${access.col}]` : `Triton’s ${access.store ? "store" : "load"}`), cost(before), cost(after)];
  });
  return [
    warnings([...(before.warnings ?? []), ...(after === before ? [] : (after.warnings ?? []))]),
    html("div", { class: "cards" }, tile("Before: row-major", before, drawn), tile("After", after, drawn)),
    html("div", { class: "cards" }, ...formulas(after, Boolean(values.get("direct_load_bytes")))),
    html("h3", {}, "Each access’s conflict cycles, times its weight"),
    table("Accesses", ["Access", "Before", "After"], [...rows, [html("b", {}, "In all"), number(before.conflict_cycles), number(after.conflict_cycles)]]),
  ];
}

/**
 * @param {URLSearchParams} values
 * @param {TileAccess} access
 * @param {string} layoutAddress a formula of row and col
 */
function bankMapLink(values, { opcode = "", row, col }, layoutAddress) {
  const address = layoutAddress.replace(/\b(row|col)\b/g, (name) => `(${name === "row" ? row : col})`);
  const gpu = [...values].filter(([name]) => name in gpuFields(values));
  return `#access?${new URLSearchParams([...gpu, ...Object.entries({ model: "hardware", opcode, address })])}`;
}
