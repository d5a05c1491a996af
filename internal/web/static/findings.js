// Gathers what was found in a kernel into one list.

import { causes, count } from "./words.js";

/**
 * Worst first: what can give wrong results, then what costs most cycles, then notes.
 * @param {Kernel} kernel
 * @returns {Finding[]}
 */
export function findingsOf(kernel) {
  const ranks = ["error", "cost", "note"];
  return [...racesAndOverruns(kernel), ...waits(kernel), ...hazards(kernel), ...accesses(kernel), ...stalls(kernel)].sort((a, b) =>
    ranks.indexOf(a.severity) - ranks.indexOf(b.severity) || (b.cycles ?? 0) - (a.cycles ?? 0) || a.line - b.line);
}

/** @type {(kernel: Kernel) => Finding[]} */
const racesAndOverruns = (kernel) => kernel.findings.filter(({ rule }) => rule === "race" || rule === "out_of_bounds").map(({ line, source, rule, severity, message }) => ({
  line, source, kind: rule.replaceAll("_", " "), severity: severity === "error" ? "error" : "note", text: `${message}.`,
}));

/** @type {(kernel: Kernel) => Finding[]} */
const waits = (kernel) => kernel.waits.map(({ line, source, kind, message, fix }) => ({
  line, source, fix, kind: `${kind.replace("_", " ")} wait`, severity: kind === "missing" ? "error" : "note", text: `${message}.`,
}));

/** @type {(kernel: Kernel) => Finding[]} */
const hazards = (kernel) => kernel.hazards.map(({ line, source, producer_line: producer, nops, fix, severity, message }) => ({
  line, source, fix, kind: "hazard", severity: severity === "error" ? "error" : "note",
  text: nops ? `Needs ${count(nops, "more wait state")} after line ${producer}.` : `${message}.`,
}));

/** @type {(kernel: Kernel) => Finding[]} */
const accesses = (kernel) => kernel.lds.flatMap(({ line, source, status, reason, ways, conflict_cycles: cycles, warnings = [] }) => {
  /** @type {Finding[]} */
  const found = warnings.map(({ code, message }) => ({ line, source, kind: code.replaceAll("_", " "), severity: "note", text: message }));
  if (cycles) found.push({ line, source, kind: "conflict", severity: "cost", cycles, text: `${ways}-way, ${count(cycles, "conflict cycle")}.` });
  if (reason) found.push({ line, source, kind: `${status} address`, severity: "note", text: reason });
  return found;
});

/** @type {(kernel: Kernel) => Finding[]} */
const stalls = (kernel) => kernel.rows.flatMap(({ line, source, stall_cycles: cycles, cause, waits_for_line: awaited }) =>
  cause && cycles > 0
    ? [{ line, source, kind: "stall", severity: "cost", cycles, text: `${count(cycles, "cycle")}, ${causes[cause]}${awaited ? ` (line ${awaited})` : ""}.` }]
    : []);
