// The bank map of one LDS instruction of a kernel, in a dialog.

import { post } from "./api.js";
import { bankMaps } from "./bankmap.js";
import { html, replace } from "./dom.js";

/**
 * @param {string} arch
 * @param {Kernel} kernel
 * @param {LDSInstruction} instruction
 * @param {() => Promise<LDSInstruction>} withAddresses
 */
export async function showLineMap(arch, kernel, instruction, withAddresses) {
  const content = html("div", { "aria-busy": "true" }, "Working out the addresses…");
  const dialog = html("dialog", { "aria-label": `Bank map of line ${instruction.line}`, closedby: "any", close: () => dialog.remove() },
    html("h3", {}, `Line ${instruction.line}: `, html("code", {}, instruction.text), html("button", { type: "button", click: () => dialog.close() }, "Close")),
    content);
  document.body.append(dialog);
  dialog.showModal();
  try {
    replace(content, [await maps(arch, kernel, await withAddresses())]);
  } catch (error) {
    replace(content, [html("p", { class: "fault", role: "alert" }, /** @type {Error} */ (error).message)]);
  }
  content.ariaBusy = "false";
}

/**
 * @param {string} arch
 * @param {Kernel} kernel
 * @param {LDSInstruction} instruction
 */
async function maps(arch, kernel, { opcode, addresses: lists = [] }) {
  // The lists include the instruction's offsets. So a two-address opcode is asked about twice, with none, and each answer gives one pass.
  const offsets = lists.length > 1 ? { offset0: 0, offset1: 0 } : {};
  const accesses = lists.map((addresses) => ({ opcode, addresses, ...offsets }));
  const body = { arch, wave_size: kernel.wave_size, model: "hardware", detail: true, accesses };
  const { results } = /** @type {AnalyzeReply} */ (await post({ path: "/lds/analyze", body }));
  return bankMaps(results.flatMap(({ groups = [] }, pass) => groups.filter((group) => group.pass === pass)), results[0].banks.length);
}
