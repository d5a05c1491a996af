// The first part of a kernel's report: what can give wrong results, and what could not be checked.

import { html } from "./dom.js";
import { findingTable } from "./findings.js";
import { fixButton } from "./fixes.js";
import { part } from "./widgets.js";
import { count, shortName } from "./words.js";

/** @param {Finding} finding */
export function isAboutSafety({ rule }) {
  return ["missing_wait", "hazard", "race", "out_of_bounds", "incomplete"].includes(rule);
}

/**
 * @param {Kernel[]} kernels
 * @param {boolean} isExample
 */
export function verdict(kernels, isExample) {
  const errors = kernels.reduce((sum, one) => sum + one.summary.errors, 0);
  const findings = kernels.flatMap((one) => one.findings).filter(isAboutSafety);
  const doubts = findings.filter(({ rule, severity }) => rule !== "incomplete" && severity === "warning").length;
  const gpus = [...new Set(kernels.map(({ arch }) => arch))].join(", ");
  const subject = kernels.length === 1 ? shortName(kernels[0]) : count(kernels.length, "kernel");
  const isUnsure = kernels.some(({ summary }) => !summary.complete), isGuessed = findings.some(({ rule }) => rule === "incomplete");
  return html("span", {},
    `${isExample ? "The example, " : ""}${subject} on ${gpus}: `,
    html("b", { class: errors > 0 ? "bad" : !isUnsure && doubts === 0 && "good" }, errors > 0 ? `not safe, with ${count(errors, "error")}` : "no error found"),
    doubts > 0 ? `, and ${count(doubts, "possible fault")}.` : ".",
    isUnsure ? " Not everything was understood, so there may be more." : isGuessed && " Some of this rests on a guess.");
}

/**
 * The two sides of a race.
 * @param {Finding} finding
 * @param {Subject} subject
 */
function sides({ line, waves, related }, { kernel, jump }) {
  const side = (/** @type {number} */ wave, /** @type {number} */ at) =>
    html("div", {}, html("b", {}, `Wave ${wave}`), " at ", jump(at), html("code", {}, kernel.rows.find((row) => row.line === at)?.text));
  return line !== undefined && waves?.length === 2 && related && html("div", { class: "race" }, side(waves[0], line), side(waves[1], related[0].line));
}

/** @param {Subject} subject */
export function safety(subject) {
  const findings = subject.kernel.findings.filter(isAboutSafety);
  const curable = findings.filter(({ edits, rule }) => edits && rule !== "incomplete").length;
  return part("safety", "Is it safe?",
    findings.length === 0
      ? html("p", {}, "No missing wait, hazard, race or overrun was found, and everything was understood.")
      : findingTable("Faults", findings, subject, (finding) => sides(finding, subject)),
    curable > 1 && fixButton(subject, "Add all the missing waits and nops", { fixes: "safety" }, "the waits and nops"));
}
