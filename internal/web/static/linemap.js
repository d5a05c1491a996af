// The bank map of one LDS instruction of a kernel, in a dialog.

import { post } from "./api.js";
import { bankMaps } from "./bankmap.js";
import { button, html } from "./dom.js";
import { later } from "./widgets.js";

/**
 * @param {Subject} subject
 * @param {LDSInstruction} instruction
 */
export function showLineMap(subject, instruction) {
  const dialog = html("dialog", { "aria-label": `Bank map of line ${instruction.line}`, closedby: "any", close: () => dialog.remove() },
    html("h3", {}, `Line ${instruction.line}: `, html("code", {}, instruction.text), button("Close", () => dialog.close())),
    later("Working out the addresses…", maps(subject, instruction)));
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * Addresses are most of a detailed reply, so they are fetched only when a map is opened.
 * @param {Subject} subject
 * @param {LDSInstruction} instruction
 */
async function maps({ kernel, again }, instruction) {
  const { opcode = "", addresses, worst, conflict_cycles: first = 0 } = (await again({ detail: "true" })).lds[kernel.lds.indexOf(instruction)];
  const isLater = (worst?.conflict_cycles ?? 0) > first;
  const accesses = [{ opcode, addresses: isLater ? worst?.addresses : addresses }];
  const body = { arch: kernel.arch, wave_size: kernel.wave_size, model: "hardware", detail: true, accesses };
  const { results: [result] } = /** @type {AnalyzeReply} */ (await post({ path: "/lds/analyze", body }));
  return [isLater && html("p", {}, "This is its worst execution, which is not its first."), bankMaps(result, "hardware", opcode)];
}
