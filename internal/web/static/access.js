// The Access view: one instruction's cycles and bank maps.

import { gpuFields, numeric, post } from "./api.js";
import { bankMaps } from "./bankmap.js";
import { command, figures, warnings } from "./widgets.js";
import { count } from "./words.js";

/** @type {View} */
export const access = {
  route: "/lds/analyze",
  example: { arch: "gfx950", model: "hardware", opcode: "ds_read_b128", address: "64*(lane%16) + 16*(lane/16)" },

  async answer(values, signal) {
    const accesses = [{
      opcode: values.get("opcode"),
      address: values.get("address"),
      offset0: numeric(values.get("offset0")),
      offset1: numeric(values.get("offset1")),
    }];
    const call = { path: this.route, body: { ...gpuFields(values), accesses, detail: true } };
    const { results: [result] } = /** @type {AnalyzeReply} */ (await post(call, signal));
    const conflicts = result.conflict_cycles > 0;
    return {
      headline: conflicts
        ? `${result.ways}-way bank conflict: ${result.conflict_cycles} of ${count(result.data_cycles, "cycle")} in the banks go to collisions.`
        : `No bank conflict${result.misaligned_cycles ? `, but misalignment adds ${count(result.misaligned_cycles, "cycle")}` : ""}.`,
      body: [
        figures([
          ["Cycles to repeat it", result.cycles],
          ["Cycles in the banks", result.data_cycles],
          ["Conflict cycles", result.conflict_cycles, conflicts],
          result.evidence ? ["The phases are", result.evidence] : ["The phases are", "rocRoller’s"],
        ]),
        warnings(result.warnings),
        bankMaps(result.groups ?? [], result.banks.length),
        command(call),
      ],
    };
  },
};
