// The Access view: one instruction's cycles and bank maps.

import { gpuFields, numeric, post } from "./api.js";
import { bankMaps } from "./bankmap.js";
import { accessDisagreement, isHardware, otherModel } from "./models.js";
import { command, figures, warnings } from "./widgets.js";
import { count } from "./words.js";

/**
 * @param {string} address
 * @param {string} opcode
 */
const variation = (address, opcode = "ds_read_b128") => ({ address, opcode, offset0: "", offset1: "" });

/** @type {View} */
export const access = {
  route: "/lds/analyze",
  example: { arch: "gfx950", model: "hardware", opcode: "ds_read_b128", address: "64*(lane%16) + 16*(lane/16)" },
  variations: {
    padded: variation("96*(lane%16) + 16*(lane/16)"),
    swizzled: variation("64*(lane%16) + 16*(lane/16 ^ lane/8%2*3)"),
    column: variation("256*lane"),
    broadcast: variation("0", "ds_read_b32"),
  },
  choices: ["wave"],

  async answer(values, signal, panel) {
    const opcode = values.get("opcode") ?? "", model = values.get("model");
    const accesses = [{ opcode, address: values.get("address"), offset0: numeric(values.get("offset0")), offset1: numeric(values.get("offset1")) }];
    const call = { path: this.route, body: { ...gpuFields(values), accesses, detail: true } };
    const price = async (/** @type {Call} */ one) => /** @type {AnalyzeReply} */ (await post(one, signal)).results[0];
    // rocRoller's model does not cover every access, and then there is nothing to disagree with.
    const [result, other] = await Promise.all([price(call), price({ ...call, body: { ...call.body, model: otherModel(model) } }).catch(() => undefined)]);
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
          ["The phases are", result.evidence ?? "rocRoller’s"],
        ]),
        other && (isHardware(model) ? accessDisagreement(result, other) : accessDisagreement(other, result)),
        warnings(result.warnings?.filter(({ code }) => code !== "models_disagree")),
        bankMaps(result, model, opcode, panel),
        command(call),
      ],
    };
  },
};
