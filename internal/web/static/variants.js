// Two variants of a kernel, side by side.

import { fileFields, post } from "./api.js";
import { button, html } from "./dom.js";
import { boundsChart, hotLoop } from "./speed.js";
import { later, part, table } from "./widgets.js";
import { count, percent, shape, shortName } from "./words.js";
import { read } from "./workbench.js";

const memoryOptions = ["memory_latency_cycles", "memory_bytes_per_cycle"];

/** @param {Subject} subject */
export function variants(subject) {
  const { file, options, panel, workbench } = subject, values = panel.values();
  const compareWith = (/** @type {string} */ id, /** @type {Record<string, string>} */ launch) =>
    panel.change({ other: id, other_options: String(new URLSearchParams(launch)) });
  const picker = html("input", { type: "file", change: () => openOther().catch((error) => panel.notify(error.message)) });

  async function openOther() {
    if (!picker.files?.length) return;
    const other = await read(picker.files[0]);
    workbench.add(other);
    compareWith(other.id, options.arch ? { arch: options.arch } : {});
  }
  const { undo } = file, other = values.get("other");
  return part("variants", "Compare with a variant",
    html("div", { class: "actions" },
      undo && undo.id !== other && button(`As it was before ${undo.what}`, () => compareWith(undo.id, options)),
      file.id !== other && button("Pin this one, and then edit it or open another", () => compareWith(file.id, options)),
      html("label", {}, "Another file ", picker),
      Boolean(other) && button("Stop comparing", () => compareWith("", {}))),
    Boolean(other) && later("Comparing…", sideBySide(subject, other ?? "", Object.fromEntries(new URLSearchParams(values.get("other_options") ?? "")))));
}

/**
 * @param {Subject} subject
 * @param {string} id of the other file
 * @param {Record<string, string>} launch of the other file
 */
async function sideBySide({ kernel, file, options, signal, workbench }, id, launch) {
  const other = await workbench.fetch(id);
  if (!other) return [html("p", {}, "This browser does not have the file that the link compares with.")];
  // Both run with one memory, or the comparison would be of the memories.
  const query = { ...launch };
  for (const name of memoryOptions) query[name] = options[name] ?? "";
  const { kernels } = /** @type {AssemblyReply} */ (await post({ path: "/assembly/analyze", query, file: other }, signal));
  const theirs = kernels.find(({ name }) => name === kernel.name) ?? kernels.find((one) => !one.function) ?? kernels[0];
  const sides = [
    { name: "This one", kernel, file, options },
    { name: "The other", kernel: theirs, file: other, options: kernels.length > 1 ? { ...query, kernel: theirs.name } : query },
  ];
  const body = { variants: await Promise.all(sides.map(async (side) => ({ name: side.name, audit: await fileFields(side.file), options: side.options }))) };
  const { work, variants: [faster, slower] } = /** @type {Comparison} */ (await post({ path: "/assembly/compare", body }, signal));

  const hot = sides.map((side) => {
    const loop = hotLoop(side.kernel);
    return { breakdown: loop ?? side.kernel.prediction, cycles: loop?.cycles_per_iteration ?? side.kernel.prediction.cycles };
  });
  const span = Math.max(...hot.map(({ cycles }) => cycles));
  const row = (/** @type {string} */ label, /** @type {(one: Kernel) => number | string | undefined} */ figure) =>
    [label, ...sides.map((side) => (figure(side.kernel) ?? "not stated").toLocaleString("en"))];
  return [
    html("p", { class: "lead" }, slower.rank === faster.rank
      ? "The two are too close to call."
      : `${faster.name} is faster: ${slower.name.toLowerCase()} takes ${percent(slower.relative_time - 1)} longer for the same ${work.replace("_", " ")}.`,
    faster.errors > 0 && html("b", { class: "bad" }, ` ${faster.name} has ${count(faster.errors, "error")}, and may be fast only because it is wrong.`)),
    table("Variants", ["", ...sides.map((side) => `${side.name}: ${side.file.name}`)], [
      row("Kernel", (one) => `${shortName(one)} on ${one.arch}`), row("Errors", (one) => one.summary.errors), row("Workgroup", (one) => shape(one.workgroup)),
      row("Workgroups on a unit", (one) => one.prediction.workgroups_per_cu), row("VGPRs", (one) => one.resources.vgprs), row("LDS bytes", (one) => one.resources.lds_bytes),
      row("Conflict cycles", (one) => one.summary.total_conflict_cycles), row("Cycles of a workgroup", (one) => one.prediction.cycles),
    ]),
    html("div", { class: "cards" }, ...sides.map((side, index) =>
      html("figure", { class: "card" }, html("figcaption", {}, `${side.name}: its hot loop`), boundsChart(hot[index].breakdown, hot[index].cycles, span)))),
  ];
}
