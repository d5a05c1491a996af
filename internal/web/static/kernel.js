// The Kernel view: whether a kernel is safe, what bounds its hot loop, and what to change.

import { post } from "./api.js";
import { changes } from "./changes.js";
import { html } from "./dom.js";
import { Listing } from "./listing.js";
import { measurements } from "./measured.js";
import { safety, verdict } from "./safety.js";
import { speed } from "./speed.js";
import { variants } from "./variants.js";
import { chooser, command, warnings } from "./widgets.js";
import { count, shortName } from "./words.js";
import { example, Workbench } from "./workbench.js";

const optionNames = [
  "arch", "workgroup", "kernargs", "dynamic_lds_bytes", "grid", "workgroups_per_cu", "trips", "kernel", "memory_latency_cycles", "memory_bytes_per_cycle",
];

/** @type {Workbench} */
let workbench;

/** @type {View} */
export const kernel = {
  route: "/assembly/analyze",
  example: { file: example.id },
  choices: ["shown", "kind", "line", "buffer", "buffer_layout"],

  setUp(panel) {
    workbench = new Workbench(panel);
  },

  async answer(values, signal, panel) {
    const file = await workbench.show(values, signal);
    if (!file) {
      return {
        headline: `Open ${values.get("file_name") || "the file"} to see what this link is about.`,
        body: [html("p", {}, "A link holds the options, but not the file, and this browser does not have it.")],
      };
    }
    const options = Object.fromEntries([...values].filter(([name, value]) => optionNames.includes(name) && value));
    const call = { path: this.route, query: options, file };
    const reply = /** @type {AssemblyReply} */ (await post(call, signal));
    const { kernels } = reply, hasTargets = new Set(kernels.map(targetOf)).size > 1;

    /** @param {Kernel} one */
    function report(one) {
      const own = { ...options, ...(kernels.length > 1 && { kernel: one.name }), ...(hasTargets && { arch: targetOf(one) }) };
      /** @param {Record<string, string>} more */
      const again = async (more) => {
        const { kernels: found } = /** @type {AssemblyReply} */ (await post({ ...call, query: { ...own, ...more } }, signal));
        return found.find(({ name }) => name === one.name) ?? found[0];
      };
      /** @type {Subject} */
      const subject = {
        kernel: one, file: call.file, options: own, again, signal, panel, workbench,
        isEditable: typeof call.file.content === "string" && !reply.calibration,
        extras: again({ activity: "true", ...(one.summary.total_conflict_cycles > 0 && { layouts: "true", detail: "true" }) }),
        jump: (line, label) => listing.link(line, label),
      };
      const listing = new Listing(subject);
      return [safety(subject), speed(subject), changes(subject), measurements(subject), variants(subject), listing.element];
    }
    const listed = kernels.map((one) => ({
      key: `${one.name}@${targetOf(one)}`,
      label: [
        html("span", { class: "name", title: one.demangled_name ?? one.name }, shortName(one)),
        html("small", {}, hasTargets && `${targetOf(one)}, `, `${count(one.summary.errors, "error")}, ${count(one.summary.total_conflict_cycles, "conflict cycle")}`),
      ],
    }));
    const worst = Math.max(kernels.findIndex(({ summary }) => summary.errors > 0), 0);
    return {
      headline: verdict(kernels, file === example),
      body: [
        file === example && html("p", { class: "hint" }, "This is the page’s example. A link never holds a file, so to see your own, or the one that a link was about, open it."),
        warnings(reply.warnings),
        kernels.length > 0 && chooser("shown", listed, (index) => report(kernels[index]), { panel, first: worst, title: "Kernel" }),
        command(call),
      ],
    };
  },
};

/** @param {Kernel} one */
function targetOf(one) {
  return one.target_id ?? one.arch;
}
