// Draws what the waves of one SIMD do over time.

import { html } from "./dom.js";
import { laneChart } from "./lanes.js";
import { causes, count, units } from "./words.js";

/** @type {Record<string, string>} Stalls are drawn in the colour of what the wave waits for. */
const awaited = {
  command_queue: "lds", data_queue: "lds", wait_lds: "lds", wait_vmem: "memory", wait_smem: "memory", memory_queue: "memory",
  matrix: "matrix", valu: "valu", barrier: "barrier", nop: "scalar", issue: "scalar",
};

/** @param {Activity} activity */
export function activityChart({ loop, cycles, waves }) {
  const hasGroups = waves.some(({ workgroup }) => workgroup > 0);
  const lanes = waves.map(({ workgroup, wave, spans }) => ({
    label: hasGroups ? `Group ${workgroup}, wave ${wave}` : `Wave ${wave}`,
    marks: spans.map(({ start_cycle: start, cycles: length, line, unit, cause = "issue" }) => ({
      start, length, isStall: !unit, kind: unit ?? awaited[cause],
      title: `Line ${line}: ${unit ? `issues to: ${units[unit]}` : causes[cause]}, for ${count(length, "cycle")}`,
    })),
  }));
  const key = (/** @type {string} */ kind, /** @type {string} */ label) => html("span", {}, html("b", { class: `key ${kind}` }), ` ${label}`);
  return html("figure", { class: "card activity" },
    html("figcaption", {}, `The waves of one SIMD, over ${loop ? `two iterations of ${loop}` : "the kernel"}`),
    laneChart("The waves of one SIMD over time", lanes, cycles),
    html("p", { class: "hint legend" }, "Thick marks issue, and thin ones wait for:",
      ...["matrix", "valu", "lds", "memory", "scalar"].map((unit) => key(unit, units[unit])), key("barrier", "Barrier")));
}
