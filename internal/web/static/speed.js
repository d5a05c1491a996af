// The second part of a kernel's report: what it takes of a compute unit, and what bounds its hot loop.

import { activityChart } from "./activity.js";
import { html } from "./dom.js";
import { bar, figures, later, loopTable, part } from "./widgets.js";
import { causes, count, number, percent, shape, units } from "./words.js";

/**
 * The loop that takes the most time, or the innermost one in it that takes half as much.
 * @param {Kernel} kernel
 */
export function hotLoop({ loops }) {
  const time = (/** @type {Loop} */ loop) => (loop.executions ?? 0) * loop.cycles_per_iteration;
  const most = Math.max(1, ...loops.map(time)), length = (/** @type {Loop} */ loop) => loop.last_line - loop.first_line;
  return loops.filter((loop) => time(loop) >= most / 2).sort((a, b) => length(a) - length(b)).at(0);
}

/**
 * @param {Breakdown} breakdown
 * @param {number} cycles
 * @param {number} span the cycles of a full bar
 */
export function boundsChart({ bounds, bottleneck }, cycles, span = cycles) {
  const row = (/** @type {string} */ label, /** @type {number} */ value, /** @type {string} */ kind) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, bar(value, span, kind)));
  return html("dl", { class: "bounds" },
    row("It takes", cycles, "total"),
    ...Object.entries(bounds).map(([unit, alone]) => row(`${units[unit]} alone`, alone, unit === bottleneck ? "bad" : "")));
}

/** @type {Record<string, string>} */
const bottlenecks = { matrix: "the matrix unit", valu: "the vector ALU", lds: "the LDS", memory: "memory’s bandwidth", issue: "the rate of issue", latency: "latency" };

const limits = { vgprs: "VGPRs", sgprs: "SGPRs", lds: "LDS", waves: "the slots for waves", workgroups: "the slots for workgroups" };

/** @param {Kernel} kernel */
function resources({ resources: has, workgroup }) {
  /** @type {[string, number | undefined, boolean?][]} */
  const amounts = [
    ["VGPRs", has.vgprs], ["SGPRs", has.sgprs], ["LDS bytes", has.lds_bytes], ["Spilled registers", has.spilled_registers || undefined, true],
    ["Waves on a SIMD", has.waves_per_simd], ["Workgroups on a unit", has.workgroups_per_cu],
  ];
  const { vgprs, sgprs, lds_bytes: bytes } = has.give_up ?? {};
  const price = [vgprs && count(vgprs, "VGPR"), sgprs && count(sgprs, "SGPR"), bytes && `${count(bytes, "byte")} of LDS`].filter(Boolean).join(" and ");
  return html("div", { class: "resources" },
    figures([["Workgroup", shape(workgroup)], ...amounts.flatMap(([label, value, isBad]) => (value === undefined ? [] : [/** @type {Figure} */ ([label, value, isBad])]))]),
    html("p", { class: "hint" }, has.limited_by
      ? `Occupancy is limited by ${limits[has.limited_by]}.${price && ` One more workgroup would fit with ${price} less.`}`
      : has.workgroups_per_cu === undefined && "The file does not say what the kernel takes, so one workgroup runs alone."));
}

/** @param {Subject} subject */
export function speed({ kernel, extras, jump }) {
  const loop = hotLoop(kernel), { prediction } = kernel;
  const hot = loop ?? prediction, cycles = loop?.cycles_per_iteration ?? prediction.cycles;
  const stalls = Object.entries(hot.stall_cycles_by_cause).sort(([, a], [, b]) => b - a).slice(0, 3);
  return part("speed", loop ? "What bounds its hot loop?" : "What bounds it?",
    html("p", { class: "lead" },
      ...(loop ? [jump(loop.first_line, loop.label), ` takes ${count(cycles, "cycle")} an iteration`] : [`A workgroup takes ${count(cycles, "cycle")}`]),
      ", and is bound by ", html("b", {}, bottlenecks[hot.bottleneck]), ". ",
      hot.matrix_flops > 0 && `The matrix unit is busy for ${percent(hot.matrix_utilization)} of that. `,
      stalls.length > 0 && `A wave’s longest stalls: ${stalls.map(([cause, stalled]) => `${number(stalled)} ${causes[cause]}`).join(", ")}.`),
    boundsChart(hot, cycles),
    html("p", { class: "hint" }, "Cycles are predicted, not measured. ",
      loop && `A whole workgroup takes ${number(prediction.cycles)}${prediction.trips_assumed ? `, if loops of unknown length make ${kernel.assumptions.default_trips} trips` : ""}. `,
      prediction.seconds !== undefined && `The grid takes ${(1e6 * prediction.seconds).toPrecision(3)} µs at the peak clock.`),
    later("Recording the waves…", extras.then(({ activity }) => [activity && activityChart(activity)])),
    resources(kernel),
    kernel.loops.length > 1 && loopTable(kernel.loops, (one) => jump(one.first_line, one.label)));
}
