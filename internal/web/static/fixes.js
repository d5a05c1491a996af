// Has the service rewrite the whole kernel.

import { post } from "./api.js";
import { button, html, replace } from "./dom.js";
import { number, sentence } from "./words.js";

/**
 * @param {Subject} subject
 * @param {string} label
 * @param {Record<string, string>} query
 * @param {string} what is done, for the button that undoes it
 */
export function fixButton({ file, options, signal, workbench, panel }, label, query, what) {
  const outcome = html("span", { class: "hint", role: "status" });
  const element = html("p", { class: "rewrite" }, button(label, rewrite), " ", outcome);

  async function rewrite() {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    outcome.textContent = "Working…";
    try {
      const reply = /** @type {FixReply} */ (await post({ path: "/assembly/fix", query: { ...options, ...query }, file }, signal));
      const reasons = reply.kernels.flatMap(({ declined = [], warnings = [] }) => [...warnings.map(({ message }) => message), ...declined.map(({ reason }) => reason)]);
      const why = [...new Set(reasons)].slice(0, 3).map(sentence).join(" ");
      replace(outcome, [reply.diff ? "" : `Nothing was changed. ${why}`]);
      if (reply.diff) {
        const [{ before, after }] = reply.kernels;
        workbench.revise(file, reply.assembly, what);
        panel.notify(`Predicted cycles of a workgroup: ${number(before.prediction.cycles)} before, and ${number(after.prediction.cycles)} now. ${why}`);
      }
    } catch (error) {
      outcome.textContent = sentence(/** @type {Error} */ (error).message);
    }
    element.ariaBusy = "false";
  }
  return element;
}
