// The Kernel view: an assembly file's conflicts, findings and stalls.

import { post } from "./api.js";
import { html } from "./dom.js";
import { exampleKernel } from "./example-kernel.js";
import { findingsOf } from "./findings.js";
import { showLineMap } from "./linemap.js";
import { badge, explanation, listing } from "./listing.js";
import { chooser, command, figures, loopTable, table, warnings } from "./widgets.js";
import { count, number } from "./words.js";

const shownFindings = 200;

/** @type {View} */
export const kernel = {
  route: "/assembly/analyze",
  example: { assembly: exampleKernel },
  stored: "assembly",

  async answer(values, signal) {
    const file = values.get("assembly") ?? "";
    const call = (/** @type {string[][]} */ ...more) => {
      const query = new URLSearchParams([...[...values].filter(([name, value]) => name !== "assembly" && value), ...more]);
      return { path: this.route + (query.size > 0 ? `?${query}` : ""), body: file };
    };
    const { arch, kernels, warnings: notes } = /** @type {AssemblyReply} */ (await post(call(), signal));

    /** @param {Kernel} one */
    function show(one) {
      // Addresses are most of a detailed reply, so they are fetched only when a map is opened.
      const named = kernels.length > 1 ? [["kernel", one.name]] : [];
      const detailed = async () => /** @type {AssemblyReply} */ (await post(call(["detail", "true"], ...named))).kernels[0];
      return report(one, file.split("\n"), (instruction) =>
        showLineMap(arch, one, instruction, async () => (await detailed()).lds[one.lds.indexOf(instruction)]));
    }
    const labels = kernels.map(({ name, summary }) => [name, html("small", {}, count(summary.conflict_cycles, "conflict cycle"))]);
    return {
      headline: headline(arch, kernels),
      body: [warnings(notes), chooser("kernel", labels, (index) => show(kernels[index])), command(call())],
    };
  },
};

/**
 * @param {string} arch
 * @param {Kernel[]} kernels
 */
function headline(arch, kernels) {
  const total = (/** @type {"conflict_cycles" | "missing_waits" | "hazards"} */ name) => kernels.reduce((sum, one) => sum + one.summary[name], 0);
  const subject = kernels.length > 1 ? count(kernels.length, "kernel") : kernels[0].name || "This fragment";
  const caveat = kernels.every((one) => one.summary.complete) ? "" : " Not everything was understood, so there may be more.";
  return `${subject} on ${arch}: ${count(total("conflict_cycles"), "conflict cycle")}, ${count(total("missing_waits"), "missing wait")} and ${count(total("hazards"), "hazard")}.${caveat}`;
}

/**
 * @param {Kernel} one
 * @param {string[]} lines
 * @param {(instruction: LDSInstruction) => void} showBanks
 */
function report(one, lines, showBanks) {
  const findings = findingsOf(one);
  const { element, goTo } = listing(lines, one, findings, showBanks);
  const jump = (/** @type {number} */ line, label = `Line ${line}`) => html("button", { type: "button", class: "link", click: () => goTo(line) }, label);
  return [
    figures([
      ["Cycles, each block once", one.total_cycles],
      ["Of which stalled", one.rows.reduce((sum, row) => sum + row.stall_cycles, 0)],
      ["Conflict cycles", one.summary.conflict_cycles, one.summary.conflict_cycles > 0],
      ["Workgroup", one.workgroup.join(" × ")],
    ]),
    warnings(one.warnings),
    findings.length > 0 && worstFirst(findings, jump),
    loopTable(one.loops, (loop) => jump(loop.first_line, loop.label)),
    html("h3", {}, "Listing"),
    element,
  ];
}

/**
 * @param {Finding[]} findings
 * @param {(line: number) => Child} jump
 */
function worstFirst(findings, jump) {
  const kinds = [.../** @type {const} */ ([["all", findings]]), ...Map.groupBy(findings, (finding) => finding.kind)];
  const labels = kinds.map(([kind, list]) => [`${kind} · ${number(list.length)}`]);
  return html("div", { class: "findings" }, html("h3", {}, "Worst first"), chooser("kind", labels, (index) => {
    const [, list] = kinds[index];
    return [
      table("Findings", ["Where", "What", "Detail"], list.slice(0, shownFindings).map((finding) => [jump(finding.line), badge(finding), explanation(finding)])),
      list.length > shownFindings && html("p", { class: "hint" }, `These are the worst ${shownFindings}; the listing has the rest.`),
    ];
  }));
}
