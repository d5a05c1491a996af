// Explains why the two models give different figures, and which to trust.

import { html } from "./dom.js";
import { count } from "./words.js";

/** @param {string | null} model */
export function otherModel(model) {
  return isHardware(model) ? "rocroller" : "hardware";
}

/** @param {string | null} model */
export function isHardware(model) {
  return model?.toLowerCase() === "hardware";
}

/**
 * @param {string} figures
 * @param {string[]} reasons
 */
function disagreement(figures, reasons) {
  return html("p", { class: "models" }, html("b", {}, `The models disagree: ${figures}. `), reasons.join(" "),
    " Trust hardware, which follows published measurements. Use rocroller only to see what rocRoller would conclude.");
}

/**
 * @param {AccessResult} hardware
 * @param {AccessResult} rocroller
 */
export function accessDisagreement(hardware, rocroller) {
  if (hardware.cycles === rocroller.cycles && hardware.conflict_cycles === rocroller.conflict_cycles) return false;
  const [phases, runs] = [hardware.groups ?? [], rocroller.groups ?? []];
  const reasons = [
    phases.some(({ addresses }) => new Set(addresses.map((address) => address >> 2)).size < addresses.length) &&
      "Some lanes ask for the same word. The hardware broadcasts it to them at once, and rocRoller makes each take a turn.",
    String(phases[0]?.lanes) !== String(runs[0]?.lanes) &&
      `The hardware serves ${count(phases[0]?.lanes.length ?? 0, "lane")} at a time, in phases that were measured, and rocRoller takes runs of ${runs[0]?.lanes.length}.`,
    hardware.misaligned_cycles && "rocRoller does not know that a misaligned wave is served a lane at a time.",
    hardware.cycles > hardware.data_cycles + (hardware.misaligned_cycles ?? 0) && "The port between a SIMD and the LDS takes longer here than the banks do.",
  ].filter((reason) => typeof reason === "string");
  const figure = (/** @type {AccessResult} */ result) => `${count(result.cycles, "cycle")} (${result.conflict_cycles} in conflict)`;
  return disagreement(`${figure(hardware)} under hardware, and ${figure(rocroller)} under rocroller`, reasons);
}

/**
 * @param {ScheduleReply} hardware
 * @param {ScheduleReply} rocroller
 */
export function scheduleDisagreement(hardware, rocroller) {
  return hardware.total_cycles !== rocroller.total_cycles && disagreement(
    `the hardware model’s schedule takes ${count(hardware.total_cycles, "cycle")}, and rocroller’s ${rocroller.total_cycles}`,
    ["Both are timed alike. rocRoller chooses its order by its own costs, which know no broadcast, and it has stricter waits and more nops."]);
}
